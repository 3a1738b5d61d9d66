"""All that one call writes: staged under the lock, then recorded, applied and indexed together."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from vaultindex.calls.call import current_call
from vaultindex.changes.applying import ChangedMeanwhile, apply, recover
from vaultindex.changes.journal import Journal, Origin
from vaultindex.errors import VaultError
from vaultindex.files.locking import folder_lock
from vaultindex.files.settings import Settings
from vaultindex.files.sharing import WAIT_SECONDS
from vaultindex.files.staging import Staging, Step
from vaultindex.files.writer import explaining
from vaultindex.index.freshness import Freshness

Result = TypeVar("Result")

_FEWEST_ATTEMPTS = 3
_current: ContextVar["ChangeSet | None"] = ContextVar("change set", default=None)


class Outcome(NamedTuple, Generic[Result]):
    value: Result
    steps: list[Step]
    change_id: int | None = None
    """None after a dry run, or if there was nothing to write."""


class ChangeSet:
    """Agent tasks may be kept outside the vault, so it can span two roots, each with an index."""

    def __init__(self, origin: Origin, locks: ExitStack, previews: ExitStack) -> None:
        self.origin = origin
        self.when_written: list[Callable[[], None]] = []
        """Called once the files are written: not after a dry run or a failure."""
        self._locks = locks
        self._locked: set[Path] = set()
        self._preview_stack = previews
        self._stagings: dict[Freshness, Staging] = {}
        self._settings: dict[Freshness, Settings] = {}
        self._previews: dict[Freshness, sqlite3.Connection] = {}
        self._caught_up: set[Freshness] = set()
        self._located: dict[tuple[Freshness, str], str] = {}

    @property
    def steps(self) -> list[Step]:
        return [step for files in self._stagings.values() for step in files.steps]

    def lock(self, folder: Path) -> None:
        """Until the change is written."""
        if folder not in self._locked:
            with explaining("locked", folder.name):
                self._locks.enter_context(folder_lock(folder))
            self._locked.add(folder)
            # Whoever held the lock may have written.
            self._caught_up.clear()
            self._located.clear()

    def files(self, index: Freshness) -> Staging:
        if index not in self._stagings:
            self._stagings[index] = Staging(index.root)
        return self._stagings[index]

    def settings(self, index: Freshness) -> Settings:
        """Read once, so that all of a batch is planned under the same ones."""
        if index not in self._settings:
            self._settings[index] = index.settings.current()
        return self._settings[index]

    def located(self, index: Freshness, path: str, locate: Callable[[], str]) -> str:
        """Looked up once, so that a path means the same file throughout the change."""
        if (index, path) not in self._located:
            self._located[index, path] = locate()
        return self._located[index, path]

    def read(self, index: Freshness, work: Callable[[sqlite3.Connection], Result]) -> Result:
        """On the index as it will be."""
        files = self.files(index)
        if files.unindexed:
            from vaultindex.index.sync.previewing import store_staged

            if index not in self._previews:
                self._read_stored(index, lambda db: None)
                self._previews[index] = self._preview_stack.enter_context(index.scratch())
            store_staged(self._previews[index], files, self.settings(index))
        if index in self._previews:
            return work(self._previews[index])
        return self._read_stored(index, work)

    def _read_stored(
        self, index: Freshness, work: Callable[[sqlite3.Connection], Result]
    ) -> Result:
        result = index.read(work, sweep=False, has_caught_up=index in self._caught_up)
        self._caught_up.add(index)
        return result

    @contextmanager
    def updating_indexes(self) -> Iterator[None]:
        with ExitStack() as updates:
            for index, files in self._stagings.items():
                changed = (step for step in files.steps if step.action in ("write", "move"))
                if paths := {path for step in changed for path in (step.path, step.to) if path}:
                    updates.enter_context(index.updating(paths))
            yield


def current_change_set() -> ChangeSet | None:
    return _current.get()


def make_change(
    journal: Journal, origin: Origin, action: Callable[[], Result], dry_run: bool = False
) -> Outcome[Result]:
    """`action` only stages, so it runs again if another program changes a file meanwhile."""
    call = current_call()
    earlier_remarks = list(call.remarks)
    give_up_at = None
    attempts = 0
    while True:
        try:
            return _attempt(journal, origin, action, dry_run)
        except ChangedMeanwhile:
            attempts += 1
            give_up_at = give_up_at or time.monotonic() + WAIT_SECONDS
            if attempts >= _FEWEST_ATTEMPTS and time.monotonic() > give_up_at:
                raise
            call.remarks[:] = earlier_remarks


def _attempt(
    journal: Journal, origin: Origin, action: Callable[[], Result], dry_run: bool
) -> Outcome[Result]:
    with ExitStack() as locks:
        with ExitStack() as previews:
            change = ChangeSet(origin, locks, previews)
            change.lock(journal.root)
            _recover_first(journal)
            with _staging_into(change):
                value = action()
        steps = change.steps
        # An undo that finds nothing to do is recorded too, so that the next goes further back.
        if dry_run or not (steps or change.origin.undoes):
            return Outcome(value, steps)
        current_call().check_cancelled()  # A caller who gave up waiting may send it again.
        with change.updating_indexes():
            change_id = apply(journal, change.origin, steps)
        for callback in change.when_written:
            callback()
        return Outcome(value, steps, change_id)


def _recover_first(journal: Journal) -> None:
    if journal.unfinished():
        try:
            recover(journal)
        except VaultError as error:
            raise VaultError(
                f"An interrupted change has to be rolled back first. {error}"
            ) from error


@contextmanager
def _staging_into(change: ChangeSet) -> Iterator[None]:
    token = _current.set(change)
    try:
        yield
    finally:
        _current.reset(token)
