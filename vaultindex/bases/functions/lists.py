"""Functions of lists and objects. `reverse` and `slice` take a text too."""

from collections.abc import Iterator

from vaultindex.bases.calling import declare
from vaultindex.bases.conversions import limited_list, ordering_key, to_text
from vaultindex.bases.files import File
from vaultindex.bases.operators import as_list, equals, tag_matches
from vaultindex.bases.values import Tag, Value
from vaultindex.text.js_values import to_integer, utf16_slice


@declare("reverse", str, list)
def _reverse(sequence: Value) -> Value:
    return sequence[::-1]


@declare("slice", str, list)
def _slice(sequence: Value, start: float, end: float | None = None) -> Value:
    stop = None if end is None else to_integer(end)
    if isinstance(sequence, str):
        return utf16_slice(sequence, to_integer(start), stop)
    return sequence[to_integer(start) : stop]


@declare("contains", list)
def _contains(items: list[Value], value: object, *, row: File) -> bool:
    row.files.limits.spend(len(items))
    for item in items:
        if isinstance(item, Tag) and isinstance(value, str):
            if tag_matches(item, value):
                return True
        elif equals(item, value):
            return True
    return False


@declare("containsAll", list)
def _contains_all(items: list[Value], *values: object, row: File) -> bool:
    return all(_contains(items, one, row=row) for value in values for one in as_list(value))


@declare("containsAny", list)
def _contains_any(items: list[Value], *values: object, row: File) -> bool:
    return any(_contains(items, one, row=row) for value in values for one in as_list(value))


@declare("flat", list)
def _flat(items: list[Value], *, row: File) -> list[Value]:
    return limited_list(_leaves(items), row.files.limits)


def _leaves(items: list[Value]) -> Iterator[Value]:
    for item in items:
        if isinstance(item, list):
            yield from _leaves(item)
        else:
            yield item


@declare("join", list)
def _join(items: list[Value], separator: str, *, row: File) -> str:
    return row.files.limits.join(list(map(to_text, items)), separator)


@declare("sort", list)
def _sort(items: list[Value]) -> list[Value]:
    return sorted(items, key=ordering_key)


@declare("unique", list)
def _unique(items: list[Value]) -> list[Value]:
    """By how they are written: two links to one file differ if their labels do."""
    first: dict[tuple[bool, str], Value] = {}
    for item in items:
        first.setdefault((isinstance(item, str), to_text(item)), item)
    return list(first.values())


@declare("keys", dict)
def _keys(mapping: dict[str, Value]) -> list[Value]:
    return list(mapping)


@declare("values", dict)
def _values(mapping: dict[str, Value]) -> list[Value]:
    return list(mapping.values())
