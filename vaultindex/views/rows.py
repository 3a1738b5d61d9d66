"""Sort, group and page a view's rows, holding no more of them than the step needs."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import ge, gt, itemgetter, le, lt
from typing import Any, TypeVar

from vaultindex.calls.paging import Window
from vaultindex.views.limits import Limits

Row = TypeVar("Row")
Key = TypeVar("Key")

_SORTED_AT_ONCE = 300
_KEYS_REMEMBERED = 2000


def once(evaluate: Callable[[Row], Any]) -> Callable[[Row], Any]:
    """For an expression that is the same in every row."""
    results: list[Any] = []

    def remembered(row: Row) -> Any:
        if not results:
            results.append(evaluate(row))
        return results[0]

    return remembered


class Leaders:
    """Sorts tuples of `(*keys, row)` stably, and holds few more than the first `keep` of them."""

    def __init__(self, descending: Sequence[bool], limits: Limits, keep: int | None) -> None:
        self._descending = descending
        self._limits = limits
        self._keep = keep
        self._room = math.inf if keep is None else 2 * keep + _SORTED_AT_ONCE
        self._held: list[tuple[Any, ...]] = []
        self._bar: Any = None
        """The first key of the last row that was kept."""
        # With one key, a tie goes to the earlier row.
        ahead, behind = (gt, lt) if len(descending) == 1 else (ge, le)
        self._reaches = ahead if descending[0] else behind

    def may_admit(self, first_key: Any) -> bool:
        """If not, the row's other keys are not needed."""
        return self._bar is None or self._reaches(first_key, self._bar)

    def add(self, entry: tuple[Any, ...]) -> None:
        self._held.append(entry)
        if len(self._held) > self._room:
            self._sort()
            self._bar = self._held[-1][0] if self._held else None
        if len(self._held) % _SORTED_AT_ONCE == 0:
            self._limits.check()
            self._limits.check_rows(len(self._held), "Sorting")

    def rows(self) -> list[Any]:
        self._limits.check_rows(len(self._held), "Sorting")
        self._sort()
        held, self._held = self._held, []  # The keys can go.
        return [entry[-1] for entry in held]

    def _sort(self) -> None:
        for position in reversed(range(len(self._descending))):
            self._held.sort(key=itemgetter(position), reverse=self._descending[position])
            self._limits.check()
        if self._keep is not None:
            del self._held[self._keep :]


def group_rows(
    keyed: Iterable[tuple[Key, Row]], identity: Callable[[Key], Hashable], limits: Limits
) -> list[tuple[Key, list[Row]]]:
    """Join the rows whose keys have one identity. Groups come in order of first appearance."""
    groups: dict[Hashable, tuple[Key, list[Row]]] = {}
    seen: dict[Hashable, tuple[Key, list[Row]]] = {}  # Many rows share one text or object.
    count = 0
    for batch in limits.batches(keyed):
        count += len(batch)
        limits.check_rows(count, "Grouping")
        for key, row in batch:
            name = key if type(key) is str else id(key)
            if name in seen:
                seen[name][1].append(row)
                continue
            members = groups.setdefault(identity(key), (key, []))[1]
            members.append(row)
            if len(seen) < _KEYS_REMEMBERED:
                seen[name] = (key, members)
    return list(groups.values())


def rows_to_keep(window: Window, smallest_row: int = 2) -> int | None:
    """How many rows, from the first, fill the page and show whether more exist. None for all."""
    needed = window.rows_needed(smallest_row)
    return None if needed < 0 else window.offset + needed
