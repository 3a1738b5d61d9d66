"""Load files outside a transaction, then store them so that an old parse never wins."""

import sqlite3
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path

from vaultindex.files.reading import UNSETTLED
from vaultindex.files.settings import Settings
from vaultindex.files.tree import Tree
from vaultindex.index.loading import Loaded, load_all
from vaultindex.index.scanning import Difference, stored_state
from vaultindex.index.store import store


class Applier:
    def __init__(self, db: sqlite3.Connection, root: Path, settings: Settings) -> None:
        self._db = db
        self._root = root
        self._settings = settings
        self._tasks = settings.tasks_or_default

    def load_here(self, differences: list[Difference]) -> Iterator[list[Loaded]]:
        return load_all(str(self._root), differences, self._tasks)

    def load_in_workers(
        self, batches: Iterable[list[Difference]], processes: int
    ) -> Generator[list[Loaded], None, None]:
        from vaultindex.index.workers import load_in_parallel

        return load_in_parallel(str(self._root), batches, self._tasks, processes)

    def changes_no_answer(self, file: Loaded) -> bool:
        """Whether the index already holds all that was loaded, its stamp aside."""
        row = self._db.execute(
            """SELECT digest, modified, (SELECT problem FROM file_problems WHERE file_id = id)
            FROM files WHERE folder = ? AND name = ?""",
            file.path.rpartition("/")[::2],
        ).fetchone()
        if row is None or file.stamp is None:
            return row is None and file.stamp is None
        if file.failure:
            return bool(row[0] is None and row[2] == file.failure)
        return bool(row[:2] == (file.digest, file.size_and_times[1]))

    def has_new_stamp(self, file: Loaded) -> bool:
        return stored_state(self._db, file.path)[0] != file.stamp

    def apply(self, batch: list[Loaded]) -> None:
        """Call it inside a write transaction."""
        tree = Tree(self._root, self._settings)
        store(self._db, (self._current(file, tree) for file in batch))

    def _current(self, file: Loaded, tree: Tree) -> Loaded:
        """`file` if it still is what the disk holds, and otherwise a new load."""
        stamp = tree.stamp(file.path)
        if stamp is None:
            return Loaded(file.path, None)
        if stamp == file.stamp != UNSETTLED and file.rows is not None:
            return file
        stored_digest = stored_state(self._db, file.path)[1]
        in_hand = stored_digest if file.rows is None or file.failure else file.digest
        (again,) = next(self.load_here([Difference(file.path, True, in_hand)]))
        if again.rows is None and again.stamp is not None and again.digest != stored_digest:
            return again._replace(rows=file.rows, title_and_dates=file.title_and_dates)
        return again
