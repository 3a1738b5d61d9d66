"""Find files in the index by path, or by a name that is not spelt quite as on disk."""

import sqlite3
from typing import Any

from vaultindex.files.paths import join
from vaultindex.text.folding import fold_accents, fold_case

_SUGGESTIONS = 3
_CANDIDATES = 300
_CLOSE = 0.6


def file_row(db: sqlite3.Connection, path: str, columns: str) -> tuple[Any, ...] | None:
    """`path` is spelt as on disk."""
    folder, _, name = path.rpartition("/")
    select = f"SELECT {columns} FROM files WHERE folder = ? AND name = ?"
    row: tuple[Any, ...] | None = db.execute(select, (folder, name)).fetchone()
    return row


def id_of(db: sqlite3.Connection, path: str) -> int | None:
    row = file_row(db, path, "id")
    return row[0] if row else None


def notes_named(db: sqlite3.Connection, folder: str, name: str) -> list[str]:
    """The names in `folder` that differ from `name` at most in letter case or accent form."""
    rows = db.execute(
        "SELECT name FROM files WHERE path_key = ? AND +folder = ?",
        (fold_case(join(folder, name)), folder),
    )
    return [found for (found,) in rows]


def similar_notes(db: sqlite3.Connection, path: str) -> list[str]:
    """Notes of the same name elsewhere, or else of a close name."""
    from difflib import SequenceMatcher

    from vaultindex.index.rows.links import name_key

    key = name_key(path.rpartition("/")[2])[:200]
    select = "SELECT path, name_key FROM files WHERE is_note AND"
    candidates = db.execute(f"{select} name_key = ? LIMIT {_CANDIDATES}", (key,)).fetchall()
    if not candidates:
        # Two typos, or two swapped letters, leave one third of the name whole.
        step = max(1, len(key) // 3)
        first, second, third = (key[i * step : (i + 1) * step] or key for i in range(3))
        candidates = db.execute(
            f"""SELECT path, name_key FROM files WHERE is_note AND id IN (
                SELECT id FROM files INDEXED BY files_by_name
                WHERE instr(name_key, ?1) OR instr(name_key, ?2) OR instr(name_key, ?3)
                ORDER BY (instr(name_key, ?1) > 0) + (instr(name_key, ?2) > 0)
                    + (instr(name_key, ?3) > 0) DESC, abs(length(name_key) - ?4)
                LIMIT {_CANDIDATES})""",
            (first, second, third, len(key)),
        ).fetchall()

    def likeness(asked: str, found: str) -> float:
        return SequenceMatcher(None, fold_accents(asked), fold_accents(found)).ratio()

    close = []
    for found, name in candidates:
        score = likeness(key, name)
        if score >= _CLOSE or key in name:
            close.append((-max(score, _CLOSE), -likeness(path, found), found))
    return [found for *_, found in sorted(close)[:_SUGGESTIONS]]
