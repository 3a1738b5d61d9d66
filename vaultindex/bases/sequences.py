"""The functions of texts, regular expressions, lists and objects."""

import math
import re
from collections.abc import Callable, Iterable, Iterator

from vaultindex.bases.calling import declare
from vaultindex.bases.conversions import limited_list, ordering_key, to_text
from vaultindex.bases.files import File
from vaultindex.bases.operators import as_date, as_list, equals, tag_matches
from vaultindex.bases.times import Date
from vaultindex.bases.values import EvaluationError, Tag, Value
from vaultindex.text.folding import fold_case
from vaultindex.text.js_values import number_text, to_integer, trim, utf16_slice
from vaultindex.views.patterns import Pattern, replace_all

_WORD = re.compile(r"\S+")


@declare("contains", str)
def _text_contains(text: str, value: str) -> bool:
    """In any letter case."""
    return bool(value) and fold_case(value) in fold_case(text)


@declare("containsAll", str)
def _text_contains_all(text: str, *values: str) -> bool:
    return all(_text_contains(text, value) for value in values)


@declare("containsAny", str)
def _text_contains_any(text: str, *values: str) -> bool:
    return any(_text_contains(text, value) for value in values)


@declare("startsWith", str)
def _starts_with(text: str, query: str) -> bool:
    return text.startswith(query)


@declare("endsWith", str)
def _ends_with(text: str, query: str) -> bool:
    return text.endswith(query)


@declare("lower", str)
def _lower(text: str) -> str:
    return text.lower()


@declare("title", str)
def _title(text: str) -> str:
    return _WORD.sub(lambda word: word[0].capitalize(), str(text))


declare("trim", str)(trim)
declare("matches", Tag)(tag_matches)


@declare("repeat", str)
def _repeat(text: str, count: float, *, row: File) -> str:
    if to_integer(count) < 0 or math.isinf(count):
        raise EvaluationError(f"Invalid count value: {number_text(count)}")
    row.files.limits.check_text(len(text) * to_integer(count))
    return text * to_integer(count)


@declare("replace", str)
def _replace(text: str, pattern: str | Pattern, replacement: str, *, row: File) -> str:
    if isinstance(pattern, Pattern):
        return pattern.replace(str(text), replacement)
    return replace_all(text, pattern, replacement, row.files.limits)


@declare("split", str)
def _split(text: str, separator: str | Pattern, n: float | None = None, *, row: File) -> Value:
    parts: list[Value]
    if isinstance(separator, Pattern):
        parts = separator.split(str(text))
    else:
        row.files.limits.check_list(text.count(separator))
        parts = str(text).split(separator) if separator else list(text)
    return parts if n is None or n < 0 else parts[: to_integer(n)]


@declare("reverse", str, list)
def _reverse(sequence: Value) -> Value:
    return sequence[::-1]


@declare("slice", str, list)
def _slice(sequence: Value, start: float, end: float | None = None) -> Value:
    stop = None if end is None else to_integer(end)
    if isinstance(sequence, str):
        return utf16_slice(sequence, to_integer(start), stop)
    return sequence[to_integer(start) : stop]


@declare("matches", Pattern)
def _matches(pattern: Pattern, value: str) -> bool:
    return pattern.test(str(value))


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
def unique(items: list[Value]) -> list[Value]:
    """By how they are written: two links to one file differ if their labels do."""
    first: dict[tuple[bool, str], Value] = {}
    for item in items:
        first.setdefault((isinstance(item, str), to_text(item)), item)
    return list(first.values())


def _mean(numbers: list[float]) -> float:
    return sum(numbers) / len(numbers)


def _median(numbers: list[float]) -> float:
    return _mean(sorted(numbers)[(len(numbers) - 1) // 2 : len(numbers) // 2 + 1])


def _standard_deviation(numbers: list[float]) -> float:
    mean = _mean(numbers)
    return math.sqrt(_mean([(number - mean) * (number - mean) for number in numbers]))


def _of_numbers(
    name: str, aggregate: Callable[[list[float]], float]
) -> Callable[[list[Value]], float | None]:
    @declare(name, list)
    def run(items: list[Value]) -> float | None:
        numbers = [item for item in items if isinstance(item, float)]
        return aggregate(numbers) if numbers else None

    return run


total = _of_numbers("sum", sum)
mean = _of_numbers("mean", _mean)
median = _of_numbers("median", _median)
smallest = _of_numbers("min", min)
largest = _of_numbers("max", max)
standard_deviation = _of_numbers("stddev", _standard_deviation)


def _dates(items: list[Value]) -> Iterable[Date]:
    return filter(None, map(as_date, items))


@declare("earliest", list)
def earliest(items: list[Value]) -> Date | None:
    return min(_dates(items), key=lambda date: date.moment, default=None)


@declare("latest", list)
def latest(items: list[Value]) -> Date | None:
    return max(_dates(items), key=lambda date: date.moment, default=None)


@declare("keys", dict)
def _keys(mapping: dict[str, Value]) -> list[Value]:
    return list(mapping)


@declare("values", dict)
def _values(mapping: dict[str, Value]) -> list[Value]:
    return list(mapping.values())
