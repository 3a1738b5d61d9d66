"""The one step that makes the index equal the disk. Watcher, sweep and write all take it."""

import sqlite3
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from vaultindex.files.content import UNSETTLED
from vaultindex.files.settings import Settings, SettingsReader
from vaultindex.files.tree import Tree
from vaultindex.index import transactions
from vaultindex.index.database import Database
from vaultindex.index.deferred_indexes import defer_indexes, make_deferred_index
from vaultindex.index.state import complete_state, read_state, read_state_and_problems, write_state
from vaultindex.index.sync.scanning import Scan
from vaultindex.index.transactions import wait_for_commit
from vaultindex.query.clauses import at_or_under

if TYPE_CHECKING:
    from vaultindex.index.sync.storing import Applier

Progress = Callable[[int, int], None]
"""Told how many files are done, and of how many. It may raise to stop the work."""

EVERYTHING = frozenset({""})
BUILD_SIZE = 500
"""From this many files on, one process takes the job and starts workers."""
REBUILD_SIZE = 10_000
"""From this many on, the index counts as partial meanwhile. Links are then resolved once, at the
end, and not again at each commit that adds or removes a file of their name."""


class StartAgain(Exception):
    """The attempt has to be made anew."""


class Attempt:
    """To reconcile on one connection, under one state of the settings."""

    def __init__(self, root: Path, settings: SettingsReader, db: sqlite3.Connection) -> None:
        self.root = root
        self.db = db
        self._reader = settings
        self.settings = settings.current()
        self.wrote_too_long = False
        """Whether others may have stopped waiting for one of its transactions."""
        self._goal = complete_state(self.settings)

    def tree(self) -> Tree:
        return Tree(self.root, self.settings)

    def adopt_settings(self) -> bool:
        """Mark what other settings or another version left. Returns whether the index is whole."""
        partial = self._goal._replace(complete=False)
        if (stored := read_state(self.db)) not in (partial, self._goal):
            with transactions.writing(self.db):
                stored = read_state(self.db)
                if (stored.version, stored.parse_key) != (partial.version, partial.parse_key):
                    self.db.execute(f"UPDATE files SET stamp = {UNSETTLED}, digest = NULL")
                if stored != self._goal:
                    write_state(self.db, partial)
        return stored == self._goal

    @contextmanager
    def writing(self, wait: bool = True) -> Iterator[None]:
        from vaultindex.index.sync.resolving import resolve_links

        with transactions.writing(self.db, wait):
            began = time.monotonic()
            if (
                read_state(self.db)._replace(complete=True) != self._goal
                or complete_state(self._reader.current()) != self._goal
            ):
                raise StartAgain
            yield
            if read_state(self.db).complete:
                resolve_links(self.db)
            self._reader.check_presence()  # Files only seem deleted if the vault is away.
        self.wrote_too_long |= time.monotonic() - began > transactions.LONGEST_WAIT_FOR_COMMIT

    def mark_partial(self) -> None:
        """Only a full pass makes it whole again, so an index that was whole ends the attempt."""
        if read_state(self.db).complete:
            with self.writing():
                write_state(self.db, self._goal._replace(complete=False))
            raise StartAgain

    def defer_indexes(self) -> None:
        with self.writing():
            if not read_state(self.db).complete:
                defer_indexes(self.db)

    def mark_whole(self, between_steps: Callable[[], None]) -> None:
        from vaultindex.index.sync.resolving import resolve_some_links

        while True:
            with self.writing():
                if not make_deferred_index(self.db) and not resolve_some_links(self.db):
                    write_state(self.db, self._goal)
                    return
            between_steps()


class Reconciler(NamedTuple):
    root: Path
    settings: SettingsReader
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

        def run(db: sqlite3.Connection) -> int:
            attempt = Attempt(self.root, self.settings, db)
            was_whole = attempt.adopt_settings()
            if was_whole and not paths:
                return 0
            scan = Scan(db, attempt.tree, paths if was_whole else EVERYTHING, before_listing)
            count = self._store_differences(attempt, scan, progress)
            if attempt.wrote_too_long:
                # Others have scanned without its rows, and missed what changed in them since.
                self._store_differences(attempt, scan, progress)
            if not was_whole:
                attempt.mark_whole(lambda: progress(count, count))
            return count

        while True:
            with suppress(StartAgain):
                return self.database.run(run)

    def is_in_step_with(self, settings: Settings) -> bool:
        """Whether the index is whole, and was made under these settings.

        Another process may have swept while they were being saved, and stored that as a problem.
        """
        state, problems = self.database.run(lambda db: read_state_and_problems(db, settings))
        return state == complete_state(settings) and problems.items() <= settings.problems.items()

    def _store_differences(self, attempt: Attempt, scan: Scan, progress: Progress) -> int:
        # Another process may be storing a file that has changed since. Until it commits, a scan
        # would take that file for unchanged.
        wait_for_commit(attempt.db)
        differences = list(islice(scan, BUILD_SIZE))
        count = len(differences)
        if count == BUILD_SIZE:
            count = self._store_many(attempt, scan, progress)
        elif differences:
            _applier(attempt).update(differences)
        _store_problems(attempt, scan)
        return count

    def _store_many(self, attempt: Attempt, scan: Scan, progress: Progress) -> int:
        from vaultindex.index.sync.building import build, build_lock

        with build_lock(self.database.folder, attempt.db, progress):
            count = sum(1 for _ in scan)
            if count >= REBUILD_SIZE:
                attempt.mark_partial()
            if count < BUILD_SIZE:  # Another process has done most of it meanwhile.
                _applier(attempt).update(list(scan))
            else:
                build(_applier(attempt), scan, count, self.processes, progress)
        return count


def _applier(attempt: Attempt) -> "Applier":
    # The parser takes longer to import than most commands take to run.
    from vaultindex.index.sync.storing import Applier

    return Applier(attempt)


def _store_problems(attempt: Attempt, scan: Scan) -> None:
    """Those that belong to no indexed file."""
    db, settings, found = attempt.db, attempt.settings, scan.problems
    if scan.paths == [""]:
        found |= settings.problems
    stored: dict[str, str] = {}
    select = "SELECT path, problem FROM file_problems WHERE file_id IS NULL AND"
    for path in scan.paths:
        condition, parameters = at_or_under("path", path)
        stored.update(db.execute(f"{select} {condition}", parameters))
    if stored != found:
        with attempt.writing():
            db.executemany(
                "DELETE FROM file_problems WHERE file_id IS NULL AND path = ?",
                [(path,) for path in stored | found],
            )
            db.executemany("INSERT INTO file_problems VALUES (NULL, ?, ?)", found.items())
