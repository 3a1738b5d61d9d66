"""Limits on the time and memory of one view. Each names itself when it is passed."""

import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from vaultindex.calls.call import current_call
from vaultindex.errors import VaultError
from vaultindex.formats.bases import syntax

MAX_SECONDS = 20
MAX_ROWS = 1_000_000
"""Rows that one step may make or hold."""
MAX_ITEMS = 1_000_000
"""Items of one list."""
MAX_CHARACTERS = 5_000_000
"""Of one text."""
MAX_MEGABYTES = 500
"""By which the process may grow during one view."""
MAX_DEPTH = syntax.MAX_DEPTH
"""Of the brackets and calls in an expression."""
MAX_REGEX_SECONDS = 1

_STEPS_BETWEEN_CHECKS = 1000
_SECONDS_BETWEEN_MEMORY_CHECKS = 0.1
_ADVICE = "Narrow the query, or simplify it."

Item = TypeVar("Item")


class LimitError(VaultError):
    """Ends the whole view, unlike an error in one row's expression."""


class Limits:
    """Make one for each view, and `spend` in every loop whose length the user controls."""

    def __init__(self) -> None:
        now = time.monotonic()
        self._deadline = now + MAX_SECONDS
        self._next_memory_check = now + _SECONDS_BETWEEN_MEMORY_CHECKS
        self._first_memory: int | None = None
        self._steps_left = _STEPS_BETWEEN_CHECKS
        self._check_cancelled = current_call().check_cancelled

    def spend(self, steps: int = 1) -> None:
        """A step is about a microsecond of work, or a hundred bytes."""
        self._steps_left -= steps
        if self._steps_left < 0:
            self.check()

    def check(self) -> None:
        self._steps_left = _STEPS_BETWEEN_CHECKS
        self._check_cancelled()
        now = time.monotonic()
        if now > self._deadline:
            raise LimitError(f"The query passed the time limit of {MAX_SECONDS} s. {_ADVICE}")
        if now > self._next_memory_check:
            self._next_memory_check = now + _SECONDS_BETWEEN_MEMORY_CHECKS
            self._check_memory()

    def _check_memory(self) -> None:
        import psutil  # Most views end before the first check, and never pay for the import.

        used = psutil.Process().memory_info().rss
        self._first_memory = self._first_memory or used
        if used - self._first_memory > MAX_MEGABYTES << 20:
            raise LimitError(f"The query passed the memory limit of {MAX_MEGABYTES} MB. {_ADVICE}")

    def check_rows(self, count: int, step: str) -> None:
        if count > MAX_ROWS:
            raise LimitError(f"{step} passed the limit of {MAX_ROWS:,} rows. {_ADVICE}")

    def check_list(self, length: float, added: int | None = None) -> None:
        """Call it before making the list, or before adding `added` items to it."""
        if length > MAX_ITEMS:
            raise LimitError(f"A list passed the limit of {MAX_ITEMS:,} items. {_ADVICE}")
        self.spend(int(length) if added is None else added)

    def check_text(self, length: float) -> None:
        """Call it before making the text."""
        if length > MAX_CHARACTERS:
            raise LimitError(f"A text passed the limit of {MAX_CHARACTERS:,} characters. {_ADVICE}")
        self.spend(int(length) // 100)

    def join(self, texts: list[str], separator: str = "") -> str:
        self.spend(len(texts))
        self.check_text(sum(map(len, texts)) + len(separator) * len(texts))
        return separator.join(texts)

    def batches(self, items: Iterable[Item], size: int = 500) -> Iterator[list[Item]]:
        """`items` a few at a time, with the limits checked between."""
        remaining = iter(items)
        while batch := list(islice(remaining, size)):
            self.check()
            yield batch


def too_deep() -> LimitError:
    return LimitError(f"The expression is nested deeper than the limit of {MAX_DEPTH} levels.")


def runaway_regex() -> LimitError:
    """For the TimeoutError of a pattern that was run with `timeout=MAX_REGEX_SECONDS`."""
    return LimitError(
        f"A regular expression passed the limit of {MAX_REGEX_SECONDS} s for one text. "
        "Avoid repeating a repetition, as (a+)+ does."
    )
