"""Find a view's first rows, without holding or fully sorting the rest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple

from vaultindex.bases.conversions import is_empty, ordering_key
from vaultindex.bases.evaluator import Compiler
from vaultindex.bases.files import File
from vaultindex.bases.values import Value
from vaultindex.formats.bases.syntax import Node, parse
from vaultindex.text import collation
from vaultindex.views.rows import Leaders

_HELD_AT_ONCE = 1000
_SORTED_AT_ONCE = 100
_LAST = {False: (9, 0), True: (-1, 0)}

Ranked = tuple[int, Any]
"""A file's id, and its first key."""


class Key(NamedTuple):
    of: Callable[[File], Any]
    descending: bool
    node: Node


BY_NAME = Key(lambda row: (collation.sort_key(row.shown_name), row.path), False, parse("file.name"))
"""Every view's last key."""


def sort_key(expression: Callable[[Any], Value], descending: bool) -> Callable[[Any], Any]:
    """Rows without a value come last in either direction."""
    last, of_text = _LAST[descending], lru_cache(_HELD_AT_ONCE)(ordering_key)

    def key(row: object) -> Any:
        value = expression(row)
        if type(value) is str:
            return of_text(value) if value else last
        return last if is_empty(value) else ordering_key(value)

    return key


def first_ids(
    compiler: Compiler, rows: Iterable[Ranked], keys: Sequence[Key], keep: int | None
) -> Iterator[int]:
    """Those of the first `keep` rows, in order. It goes through all of `rows` at once."""
    leaders = _with_best_keys(rows, keys[0].descending, keep)
    compiler.files.limits.check_rows(len(leaders), "Sorting")
    if len(keys) == 1:
        return islice(map(itemgetter(0), leaders), keep)
    return islice(_with_ties_sorted(compiler, leaders, keys, keep), keep)


def _with_best_keys(rows: Iterable[Ranked], descending: bool, keep: int | None) -> list[Ranked]:
    """In order: the first `keep` rows, and all that tie with the last of them."""
    if keep is None:
        return sorted(rows, key=itemgetter(1), reverse=descending)
    held: list[Ranked] = []
    worst, room = None, 2 * keep + _HELD_AT_ONCE

    def prune() -> Any:
        held.sort(key=itemgetter(1), reverse=descending)
        last = held[min(keep, len(held)) - 1][1]
        while held[-1][1] != last:
            held.pop()
        return last

    for row in rows:
        if worst is None or (row[1] >= worst if descending else row[1] <= worst):
            held.append(row)
            if len(held) > room:
                worst = prune()
                room = max(room, 2 * len(held))
    if held:
        prune()
    return held


def _with_ties_sorted(
    compiler: Compiler, rows: list[Ranked], keys: Sequence[Key], keep: int | None
) -> Iterator[int]:
    """Only the rows that the page reaches need their later keys."""
    files, others = compiler.files, keys[1:]
    preload = compiler.preload(*(key.node for key in others))
    start = 0
    while start < len(rows):
        end = start + _SORTED_AT_ONCE
        while end < len(rows) and rows[end][1] == rows[end - 1][1]:
            end += 1
        first_keys = dict(rows[start:end])
        leaders = Leaders([key.descending for key in keys], files.limits, keep)
        for file in files.with_ids(first_keys, preload):
            leaders.add((first_keys[file.id], *[key.of(file) for key in others], file.id))
        yield from leaders.rows()
        start = end
