"""The one step that makes the index equal the disk. Watcher, sweep and write all take it."""

import os
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from vaultindex.files.reading import UNSETTLED
from vaultindex.files.settings import Settings, current_settings
from vaultindex.files.tree import Tree, root_identity
from vaultindex.index.database import BUSY_SECONDS, Busy, Database, outwait_writer, writing
from vaultindex.index.scanning import Difference, Scan, at_or_under
from vaultindex.index.state import (
    complete_state,
    read_progress,
    read_state,
    write_progress,
    write_state,
)

Progress = Callable[[int, int], None]
"""Told how many files are done, and of how many. It may raise to stop the work."""

EVERYTHING = frozenset({""})
BUILD_SIZE = 500
"""From this many files on, one process takes the job and starts workers."""
_BATCH_SIZE = 250
_LONGEST_TRANSACTION = 2.0


class _SettingsChanged(Exception):
    pass


@dataclass(frozen=True)
class Reconciler:
    root: Path
    database: Database
    processes: int

    def reconcile(
        self,
        paths: Collection[str],
        progress: Progress,
        before_listing: Callable[[str], None] = lambda folder: None,
    ) -> int:
        """Bring these files and folders up to date; returns how many files differed.

        An index that is partial, or was made under other settings, is swept whole.
        """
        while True:
            root_identity(self.root)
            with suppress(_SettingsChanged):
                return self.database.run(
                    lambda db: _Pass(self, db, progress).run(paths, before_listing)
                )


class _Pass:
    """One attempt, on one connection and under one state of the settings."""

    def __init__(self, owner: Reconciler, db: sqlite3.Connection, progress: Progress) -> None:
        self._owner = owner
        self._root = owner.root
        self._db = db
        self._progress = progress
        self._settings: Settings = current_settings(owner.root)
        self._goal = complete_state(self._settings)

    def run(self, paths: Collection[str], before_listing: Callable[[str], None]) -> int:
        was_complete = read_state(self._db) == self._goal
        if not was_complete:
            self._adopt_settings()
            paths = EVERYTHING
        elif not paths:
            return 0
        # It may be storing a file that has changed since, which a scan would take for unchanged.
        outwait_writer(self._db)

        def scan() -> Scan:
            return Scan(self._db, Tree(self._root, self._settings), paths, before_listing)

        differences = list(islice(finished := scan(), BUILD_SIZE))
        count = len(differences)
        if count == BUILD_SIZE:
            with self._build_lock():
                count = sum(1 for _ in scan())
                self._build(finished := scan(), count)
        elif differences:
            self._update(differences)
        self._record_problems(finished)
        if not was_complete:
            with self._writing():
                write_state(self._db, self._goal)
        return count

    def _adopt_settings(self) -> None:
        partial = self._goal._replace(complete=False)
        if read_state(self._db) in (partial, self._goal):
            return
        with writing(self._db):
            stored = read_state(self._db)
            if (stored.version, stored.parse_key) != (partial.version, partial.parse_key):
                self._db.execute(
                    f"UPDATE files SET stamp = {UNSETTLED}, digest = NULL WHERE is_note"
                )
            if stored != self._goal:
                write_state(self._db, partial)

    @contextmanager
    def _writing(self, wait: bool = True) -> Iterator[None]:
        with writing(self._db, wait):
            if (
                read_state(self._db)._replace(complete=True) != self._goal
                or complete_state(current_settings(self._root)) != self._goal
            ):
                raise _SettingsChanged
            yield
            # Files only seem deleted while the whole vault is away.
            root_identity(self._root)

    def _update(self, differences: list[Difference]) -> None:
        from vaultindex.index.applying import Applier

        applier = Applier(self._db, self._root, self._settings)
        for batch in applier.load_here(differences):
            urgent = not all(map(applier.changes_no_answer, batch))
            if urgent or any(map(applier.has_new_stamp, batch)):
                try:
                    with self._writing(wait=urgent):
                        applier.apply(batch)
                except Busy:
                    if urgent:
                        raise

    def _build(self, differences: Iterable[Difference], total: int) -> None:
        from vaultindex.index.applying import Applier

        if total < BUILD_SIZE:
            self._update(list(differences))
            return
        applier = Applier(self._db, self._root, self._settings)
        processes = max(1, min(self._owner.processes, os.cpu_count() or 1, total // _BATCH_SIZE))
        remaining = iter(differences)
        batches = iter(lambda: list(islice(remaining, _BATCH_SIZE)), [])
        done, started = 0, time.monotonic()
        self._progress(done, total)
        with closing(applier.load_in_workers(batches, processes)) as loaded:
            for first in loaded:
                # A commit rewrites pages of every index, so a long build commits less often.
                now = time.monotonic()
                commit_at = now + min((now - started) / 2, _LONGEST_TRANSACTION)
                with self._writing():
                    for batch in chain([first], loaded):
                        applier.apply(batch)
                        done = min(done + len(batch), total)
                        if time.monotonic() > commit_at:
                            break
                    write_progress(self._db, done, total)
                self._progress(done, total)

    @contextmanager
    def _build_lock(self) -> Iterator[None]:
        """Spares other processes the same work. Nothing is wrong without it."""
        from filelock import FileLock, Timeout

        lock = FileLock(self._owner.database.folder / "build.lock")
        seen, since = None, time.monotonic()
        while not lock.is_locked and time.monotonic() - since < 2 * BUSY_SECONDS:
            try:
                lock.acquire(timeout=0.1, poll_interval=0.02)
            except Timeout:
                if seen != (seen := read_progress(self._db)):
                    since = time.monotonic()
                self._progress(*seen)
        try:
            yield
        finally:
            lock.release()

    def _record_problems(self, scan: Scan) -> None:
        """Store the problems that belong to no indexed file."""
        found = scan.problems
        if scan.paths == [""] and self._settings.tasks_problem:
            found[self._settings.tasks_file] = self._settings.tasks_problem
        stored: dict[str, str] = {}
        select = "SELECT path, problem FROM file_problems WHERE file_id IS NULL AND"
        for path in scan.paths:
            condition, parameters = at_or_under("path", path)
            stored.update(self._db.execute(f"{select} {condition}", parameters))
        if stored != found:
            with self._writing():
                self._db.executemany(
                    "DELETE FROM file_problems WHERE file_id IS NULL AND path = ?",
                    [(path,) for path in stored | found],
                )
                self._db.executemany("INSERT INTO file_problems VALUES (NULL, ?, ?)", found.items())
