"""Put loaded files into the tables, inside the caller's transaction."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from types import NoneType
from typing import Any

from vaultindex.index.link_rows import name_key
from vaultindex.index.loading import Loaded
from vaultindex.index.note_rows import TABLES
from vaultindex.markdown.folding import fold_case

_insert_statements: dict[str, str] = {}
# Without an adapter, binding each None fails through three look-ups: a tenth of a build's writing.
sqlite3.register_adapter(NoneType, lambda none: None)


def _id_column(table: str) -> str:
    return "rowid" if table.endswith("_fts") else "file_id"


def _insert_statement(db: sqlite3.Connection, table: str) -> str:
    if table not in _insert_statements:
        columns = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
        columns = list(dict.fromkeys([_id_column(table), *columns]))
        values = ", ".join("?" * len(columns))
        _insert_statements[table] = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({values})"
    return _insert_statements[table]


def store(db: sqlite3.Connection, files: Iterable[Loaded]) -> None:
    outdated: list[tuple[int]] = []
    new_rows: defaultdict[str, list[tuple[Any, ...]]] = defaultdict(list)
    gone: list[tuple[int]] = []
    for file in files:
        folder, _, name = file.path.rpartition("/")
        found = db.execute(
            "SELECT id FROM files WHERE folder = ? AND name = ?", (folder, name)
        ).fetchone()
        if file.stamp is None:
            gone += [found] if found else []
            continue
        if found and file.failure:
            db.execute(
                "UPDATE files SET stamp = ?, digest = NULL WHERE id = ?", (file.stamp, *found)
            )
            db.execute("DELETE FROM file_problems WHERE file_id = ?", found)
            new_rows["file_problems"].append((*found, file.path, file.failure))
            continue
        state = (file.stamp, file.digest, *file.size_and_times)
        if not found:
            keys = (fold_case(file.path), name_key(name), bool(file.rows))
            file_id = db.execute(
                "INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (folder, name, *keys, *state, *file.title_and_dates),
            ).lastrowid
        else:
            (file_id,) = found
            db.execute(
                """UPDATE files SET (stamp, digest, size, modified, created) = (?, ?, ?, ?, ?)
                WHERE id = ?""",
                (*state, file_id),
            )
            if file.rows is None:
                continue
            db.execute(
                "UPDATE files SET (title, meta_created, meta_modified) = (?, ?, ?) WHERE id = ?",
                (*file.title_and_dates, file_id),
            )
            outdated.append(found)
        prefix = (file_id,)
        for table, rows in (file.rows or {}).items():
            if rows:
                new_rows[table] += [prefix + row for row in rows]
    db.executemany("DELETE FROM files WHERE id = ?", gone)
    outdated = sorted(outdated + gone)
    for table in TABLES:
        if outdated:
            db.executemany(f"DELETE FROM {table} WHERE {_id_column(table)} = ?", outdated)
        if rows := new_rows[table]:
            if _id_column(table) == "rowid":
                rows.sort()  # FTS5 writes out a segment whenever the rowid falls.
            db.executemany(_insert_statement(db, table), rows)
