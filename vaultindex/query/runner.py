"""Run statements under a time limit, and stop them when the caller gives up."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from time import monotonic
from typing import Any, TypeVar

from vaultindex.calls.call import current_call
from vaultindex.errors import VaultError
from vaultindex.query.clauses import Clause

Result = TypeVar("Result")

_STEPS_BETWEEN_CHECKS = 100_000
"""Where there is no time limit."""
_STEPS = 10_000
"""Of SQLite's, between looks at the clock: about a tenth of a millisecond."""
_CHEAP_LOOKS = 1
# SQLite has no error codes for its limits on the size of a statement.
_SIZE_ERRORS = ("too many", "too large", "stack overflow")


def until_cancelled(work: Callable[[sqlite3.Connection], Result], db: sqlite3.Connection) -> Result:
    """Stops a statement once the caller has given up. `work` may set a handler of its own."""
    check_cancelled = current_call().check_cancelled
    check_cancelled()
    db.set_progress_handler(check_cancelled, _STEPS_BETWEEN_CHECKS)  # What it raises interrupts.
    try:
        return work(db)
    except sqlite3.OperationalError:
        check_cancelled()
        raise
    finally:
        db.set_progress_handler(None, 0)


class TooSlow(Exception):
    """The statements together ran past their time."""


class TimedRunner:
    def __init__(self, db: sqlite3.Connection, seconds: float) -> None:
        self.db = db
        self.seconds = seconds
        """What is left for the next statement."""
        self._deadline = 0.0
        self._check_cancelled = current_call().check_cancelled

    def define(self, functions: Mapping[str, Callable[..., Any]]) -> None:
        """This makes SQLite prepare every statement again, so call it only where needed."""
        for name, function in functions.items():
            self.db.create_function(name, -1, function, deterministic=True)

    def rows(self, statement: Clause) -> list[Any]:
        self._deadline = monotonic() + self.seconds
        try:
            with self._running(statement, lambda: monotonic() > self._deadline) as cursor:
                # The first step does all the searching. Reading a long answer out is not timed.
                self.seconds = self._deadline - monotonic()
                self._stop_when(lambda: False)
                return cursor.fetchall()
        except sqlite3.OperationalError as error:
            self._check_cancelled()
            if monotonic() > self._deadline:
                raise TooSlow from None
            if any(words in str(error) for words in _SIZE_ERRORS):
                raise VaultError(f"The query is more than SQLite can run ({error}).") from None
            raise

    def cheap_count(self, statement: Clause) -> int | None:
        """None if counting would take a noticeable time."""
        looks = count()
        try:
            with self._running(statement, lambda: next(looks) >= _CHEAP_LOOKS) as cursor:
                return int(cursor.fetchall()[0][0])
        except sqlite3.OperationalError as error:
            self._check_cancelled()
            if error.sqlite_errorcode != sqlite3.SQLITE_INTERRUPT:
                raise
            return None

    def seconds_left(self) -> float:
        """For a slow function that a statement calls. Raises if the call is cancelled."""
        self._check_cancelled()
        return max(self._deadline - monotonic(), 0)

    def expire(self) -> None:
        """For a function that timed out: SQLite itself says only that a function failed."""
        self._deadline = 0

    @contextmanager
    def _running(self, statement: Clause, stop: Callable[[], bool]) -> Iterator[sqlite3.Cursor]:
        cursor = self.db.cursor()
        self._stop_when(stop)
        try:
            yield cursor.execute(*statement)
        finally:
            cursor.close()
            self.db.set_progress_handler(None, 0)

    def _stop_when(self, stop: Callable[[], bool]) -> None:
        def should_stop() -> bool:
            self._check_cancelled()  # SQLite takes an exception here as an order to stop.
            return stop()

        self.db.set_progress_handler(should_stop, _STEPS)
