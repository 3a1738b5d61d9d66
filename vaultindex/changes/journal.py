"""The record of a vault's changes. It is the user's data, so it is never rebuilt or discarded."""

import os
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from vaultindex.errors import VaultError
from vaultindex.files.access import Access
from vaultindex.files.staging import Action, Step

KEPT_SECONDS = 30 * 24 * 3600
MAX_BYTES = 256 << 20

_BUSY_SECONDS = 10
_VERSION_1 = """
    CREATE TABLE changes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        time REAL NOT NULL,         -- Unix time
        tool TEXT NOT NULL,
        client TEXT NOT NULL,
        needs TEXT NOT NULL,        -- the tools that did the writing, with spaces between
        undoes INTEGER,             -- the change that this one takes back
        steps_begun INTEGER         -- NULL once the change is finished
    );
    CREATE INDEX changes_by_time ON changes (time);
    CREATE INDEX unfinished ON changes (id) WHERE steps_begun NOT NULL;
    CREATE INDEX undos ON changes (undoes) WHERE undoes NOT NULL;
    CREATE TABLE steps (
        change_id INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
        position INTEGER NOT NULL,
        root TEXT,                  -- NULL for the vault, else the folder of agent tasks
        action TEXT NOT NULL,       -- write, move, make_folder or remove_folder
        path TEXT NOT NULL,
        to_path TEXT,
        old BLOB,                   -- the file's bytes, compressed by zlib, or NULL for no file
        new BLOB,
        PRIMARY KEY (change_id, position)
    );
    CREATE INDEX moves ON steps (change_id, position) WHERE action = 'move'"""
# Who could use a file or folder that goes, or may use one that is made.
_VERSION_2 = """
    ALTER TABLE steps ADD mode INTEGER;
    ALTER TABLE steps ADD owner_id INTEGER;
    ALTER TABLE steps ADD group_id INTEGER"""
_VERSIONS = (_VERSION_1, _VERSION_2)
FORMAT_VERSION = len(_VERSIONS)


class Origin(NamedTuple):
    tool: str
    client: str
    needs: tuple[str, ...]
    """The tools that a server must offer to take the change back."""
    undoes: int | None = None


class Entry(NamedTuple):
    id: int
    time: float
    origin: Origin


class Journal:
    """Changes are recorded under the vault's lock. Reading needs none."""

    def __init__(self, root: Path, file: Path) -> None:
        self.root = root
        self.file = file
        self._lock = threading.RLock()
        self._db: sqlite3.Connection | None = None
        self._inode: int | None = None

    def begin(self, origin: Origin, steps: Sequence[Step]) -> int:
        """Once this returns, the steps are on disk and can be taken back."""
        with self._writing(durably=True) as db:
            _drop_oldest(db)
            change_id = db.execute(
                "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, 1)",
                (time.time(), origin.tool, origin.client, " ".join(origin.needs), origin.undoes),
            ).lastrowid
            db.executemany(
                "INSERT INTO steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                ((change_id, position, *self._row(step)) for position, step in enumerate(steps)),
            )
        assert change_id
        return change_id

    def set_steps_begun(self, change_id: int, count: int, durably: bool) -> None:
        """It outlives a kill in any case, and a power cut only if it is set durably."""
        with self._writing(durably) as db:
            db.execute("UPDATE changes SET steps_begun = ? WHERE id = ?", (count, change_id))

    def finish(self, change_id: int, durably: bool) -> None:
        with self._writing(durably) as db:
            db.execute("UPDATE changes SET steps_begun = NULL WHERE id = ?", (change_id,))

    def abandon(self, change_id: int, steps_that_stand: Sequence[int]) -> None:
        """End a change of which only the steps at these positions were taken, if any."""
        with self._writing(durably=True) as db:
            db.execute(
                """DELETE FROM steps WHERE change_id = ?
                   AND position NOT IN (SELECT value FROM json_each(?))""",
                (change_id, str(list(steps_that_stand))),
            )
            db.execute("UPDATE changes SET steps_begun = NULL WHERE id = ?", (change_id,))
            if not steps_that_stand:
                db.execute("DELETE FROM changes WHERE id = ?", (change_id,))

    def forget(self) -> int:
        """Erase every finished change. Returns how many there were."""
        with self._writing(durably=True) as db:
            count = db.execute("DELETE FROM changes WHERE steps_begun IS NULL").rowcount
        with self._connected(self._inode_now()) as db:
            db.execute("VACUUM")
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return count

    def unfinished(self) -> list[tuple[int, int]]:
        """Each one's id and the count of its steps that were begun, newest first."""
        return self._rows(
            "SELECT id, steps_begun FROM changes WHERE steps_begun NOT NULL ORDER BY id DESC"
        )

    def entries(self, since: float = 0, change_id: int | None = None) -> Iterator[Entry]:
        """Newest first."""
        before, lowest = (change_id + 1, change_id) if change_id is not None else (2**62, 0)
        while rows := self._rows(
            """SELECT id, time, tool, client, needs, undoes FROM changes
               WHERE id < ? AND id >= ? AND +time >= ? AND steps_begun IS NULL
               ORDER BY id DESC LIMIT 200""",
            (before, lowest, max(since, time.time() - KEPT_SECONDS)),
        ):
            for before, at, tool, client, needs, undoes in rows:
                yield Entry(before, at, Origin(tool, client, tuple(needs.split()), undoes))

    def undone_by(self, change_id: int) -> int | None:
        """An undo that was itself undone does not count."""
        first_undo, is_undone = None, False
        select = "SELECT max(id) FROM changes WHERE undoes = ? AND steps_begun IS NULL"
        while (rows := self._rows(select, (change_id,))) and (change_id := rows[0][0]):
            first_undo, is_undone = first_undo or change_id, not is_undone
        return first_undo if is_undone else None

    def steps(self, change_id: int, with_bytes: bool = True) -> list[Step]:
        columns = "old, new" if with_bytes else "NULL, NULL"
        rows = self._rows(
            f"""SELECT root, action, path, to_path, {columns}, mode, owner_id, group_id
                FROM steps WHERE change_id = ? ORDER BY position""",
            (change_id,),
        )
        return [self._step(*row) for row in rows]

    def moves_after(self, change_id: int) -> list[Step]:
        """Oldest first, without those that were undone, or that undid one of them."""
        rows = self._rows(
            """SELECT id, root, action, path, to_path FROM steps JOIN changes ON id = change_id
               WHERE action = 'move' AND change_id > ?1 AND coalesce(undoes, 0) <= ?1
               ORDER BY change_id, position""",
            (change_id,),
        )
        is_undone = cache(self.undone_by)
        return [self._step(*row) for later_id, *row in rows if not is_undone(later_id)]

    def removed_paths(self) -> set[str]:
        """Of the files that an undo has removed."""
        rows = self._rows(
            """SELECT path FROM changes CROSS JOIN steps ON id = change_id
               WHERE undoes NOT NULL AND action = 'write' AND new IS NULL"""
        )
        return {path for (path,) in rows}

    def close(self) -> None:
        with self._lock:
            if self._db:
                self._db.close()
            self._db = None

    def _row(self, step: Step) -> tuple[object, ...]:
        old, new = (
            None if data is None else zlib.compress(data, 1) for data in (step.old, step.new)
        )
        root = None if step.root == self.root else str(step.root)
        return root, step.action, step.path, step.to, old, new, *(step.access or (None, None, None))

    def _step(
        self,
        root: str | None,
        action: Action,
        path: str,
        to: str | None,
        old: bytes | None = None,
        new: bytes | None = None,
        mode: int | None = None,
        *ids: int,
    ) -> Step:
        old, new = (None if data is None else zlib.decompress(data) for data in (old, new))
        access = None if mode is None else Access(mode, *ids)
        return Step(Path(root) if root else self.root, action, path, to, old, new, access)

    def _rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        if (inode := self._inode_now()) is None:
            return []
        with self._connected(inode) as db:
            return db.execute(sql, parameters).fetchall()

    @contextmanager
    def _writing(self, durably: bool) -> Iterator[sqlite3.Connection]:
        with self._connected(self._inode_now()) as db:
            db.execute(f"PRAGMA synchronous = {'FULL' if durably else 'NORMAL'}")
            db.execute("BEGIN IMMEDIATE")
            with db:
                yield db

    @contextmanager
    def _connected(self, inode: int | None) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                if not self._db or self._inode != inode:
                    self.close()
                    self._db = self._connect()
                yield self._db
            except (sqlite3.Error, OSError) as error:
                self.close()
                raise VaultError(
                    f"The journal {self.file} cannot be used: {getattr(error, 'strerror', error)}. "
                    "Nothing is written without it. Make room for it, move it away if it is "
                    "damaged, or set VAULTINDEX_DATA_DIR to a writable folder."
                ) from error

    def _inode_now(self) -> int | None:
        with suppress(OSError):
            return os.stat(self.file).st_ino
        return None

    def _connect(self) -> sqlite3.Connection:
        if self._inode_now() is None:
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.file.touch(mode=0o600)
        self._inode = self._inode_now()
        db = sqlite3.connect(
            self.file, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            ((version,),) = db.execute("PRAGMA user_version")
            if version > FORMAT_VERSION:
                raise VaultError(
                    f"The journal {self.file} is from a newer vaultindex. Upgrade this one."
                )
            if version == 0:
                _switch_to_wal(db)
            if version < FORMAT_VERSION:
                _upgrade(db)
            db.executescript(
                """PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA fullfsync = ON;
                   PRAGMA journal_size_limit = 4000000;"""
            )
        except BaseException:
            db.close()
            raise
        return db


def _upgrade(db: sqlite3.Connection) -> None:
    db.execute("BEGIN IMMEDIATE")
    with db:
        ((version,),) = db.execute("PRAGMA user_version")  # Another process may have been first.
        for number, script in enumerate(_VERSIONS[version:], version + 1):
            for statement in script.split(";"):
                db.execute(statement)
            db.execute(f"PRAGMA user_version = {number}")


def _switch_to_wal(db: sqlite3.Connection) -> None:
    """If two processes do this at once, SQLite refuses one of them without waiting."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.005)


def _drop_oldest(db: sqlite3.Connection) -> None:
    finished = "FROM changes WHERE steps_begun IS NULL"
    db.execute(f"DELETE {finished} AND time < ?", (time.time() - KEPT_SECONDS,))
    while _bytes_used(db) > MAX_BYTES:
        if not db.execute(f"DELETE {finished} AND id = (SELECT min(id) {finished})").rowcount:
            return


def _bytes_used(db: sqlite3.Connection) -> int:
    pages, free, size = (
        db.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)
