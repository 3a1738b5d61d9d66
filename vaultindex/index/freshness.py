"""The freshness promise: before a read, the watcher catches up or the reader sweeps."""

import sqlite3
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from vaultindex.calls.call import current_call
from vaultindex.config import Config
from vaultindex.errors import VaultError
from vaultindex.files.settings import SettingsReader
from vaultindex.index import transactions
from vaultindex.index.database import Database
from vaultindex.index.derived.database import DerivedDatabase
from vaultindex.index.derived.pdf_queue import forget_unused_texts
from vaultindex.index.state import is_whole
from vaultindex.index.sync.reconcile import EVERYTHING, Progress, Reconciler
from vaultindex.index.watching.channel import WatcherClient

if TYPE_CHECKING:
    from vaultindex.index.derived.background import Background
    from vaultindex.index.watching.watcher import Watcher

Result = TypeVar("Result")

_ANSWER_SECONDS = 0.25
_ATTEMPTS = 5


class Freshness:
    def __init__(self, root: Path, config: Config) -> None:
        self.root = root
        self.database = Database(root, config)
        self.derived = DerivedDatabase(self.database.folder)
        self.settings = SettingsReader(root, config)
        self._reconciler = Reconciler(root, self.settings, self.database, config.concurrency)
        self._poll = config.poll
        self._watcher: Watcher | None = None
        self._client = WatcherClient(self.database.folder)
        self.had_to_sweep = False
        """Whether the last read found no watcher that sees every change."""
        self._must_sweep = False
        self._sweep_seconds = 0.0

    def watch(self, command: str, on_progress: Progress | None, background: "Background") -> bool:
        from vaultindex.index.watching.watcher import Watcher

        self._watcher = Watcher(self._reconciler, command, self._poll, on_progress, background)
        return self._watcher.has_role

    def watcher_description(self) -> dict[str, Any] | None:
        from vaultindex.index.watching.election import Role

        self.database.make_folder()
        with self.database.explaining():
            return Role(self.database.folder).holder()

    def close(self) -> None:
        watcher, self._watcher = self._watcher, None
        if watcher:
            watcher.stop()
        self._client.close()
        self.database.close()
        self.derived.close()

    def read(
        self, work: Callable[[sqlite3.Connection], Result], sweep: bool, has_caught_up: bool = False
    ) -> Result:
        """`has_caught_up` is for a call whose earlier read was fresh enough."""

        def on_snapshot(db: sqlite3.Connection) -> list[Result]:
            db.execute("BEGIN")
            return [work(db)] if is_whole(db) else []

        progress = _waiting_caller()
        for _ in range(_ATTEMPTS):
            if sweep or not has_caught_up:
                self._catch_up(sweep, progress)
            if results := self.database.run(on_snapshot):
                return results[0]
            sweep = True
        raise VaultError(f"The index {self.database.path} keeps being reset. Try again.")

    def _catch_up(self, sweep: bool, progress: Progress) -> None:
        is_fresh = not (sweep or self._must_sweep) and self._watcher_catches_up(progress)
        self.had_to_sweep = not is_fresh
        if not is_fresh:
            self.sweep(progress)

    @contextmanager
    def scratch(self) -> Iterator[sqlite3.Connection]:
        """The index, just after a `read`, in a write transaction that will be rolled back."""
        with self.database.connection() as db:
            transactions.begin(db)
            yield db

    def _watcher_catches_up(self, progress: Progress) -> bool:
        if self._watcher and self._watcher.has_role:
            return self._watcher.catch_up(progress)
        # Waiting is never worth more than the sweep that it would save.
        return not self._poll and self._client.catch_up(max(_ANSWER_SECONDS, self._sweep_seconds))

    def sweep(self, progress: Progress) -> int:
        """Compare every file with the index; returns how many differed."""
        was_due, self._must_sweep = self._must_sweep, False
        started = time.monotonic()
        try:
            count = self._reconciler.reconcile(EVERYTHING, progress)
        except BaseException:
            self._must_sweep |= was_due
            raise
        if not count:
            self._sweep_seconds = time.monotonic() - started
        self._forget_unused_texts()
        return count

    def _forget_unused_texts(self) -> None:
        """A watcher does it in the background, but there may be none."""
        with suppress(VaultError):  # The index answers without the second database.
            forget_unused_texts(self.database, self.derived)

    @contextmanager
    def updating(self, paths: Collection[str]) -> Iterator[None]:
        """Around the writing of these notes, which are then indexed."""
        watcher = self._watcher
        if watcher:
            watcher.is_writing = True
        try:
            yield
            self._update(paths)
        finally:
            if watcher:
                watcher.is_writing = False

    def _update(self, paths: Collection[str]) -> None:
        """The write stands whatever happens here."""
        try:
            progress = _waiting_caller()
            if not self.database.run(is_whole):
                self._must_sweep = True  # Finishing a first build is left to the next reader.
            # The watcher has had the events by now, and would only do the same work again.
            elif not self._watcher_catches_up(progress):
                self._reconciler.reconcile(paths, progress)
                self._forget_unused_texts()
        except Exception:  # If it lasts, the next reader meets it and says so.
            self._must_sweep = True

    def checkpoint(self) -> bool:
        """A `Job`. Otherwise every twentieth write or so waits while SQLite copies its log."""
        self.database.run(lambda db: db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall())
        return False


def _waiting_caller() -> Progress:
    call = current_call()
    started = time.monotonic()

    def progress(done: int, total: int) -> None:
        if call.on_progress and total:
            call.on_progress(done, total)
        if call.patience is not None and time.monotonic() - started > call.patience:
            how_far = (
                f"{done:,} of {total:,} files are done" if total else "it is listing the files"
            )
            raise VaultError(f"The index is still being built: {how_far}. Try again shortly.")

    return progress
