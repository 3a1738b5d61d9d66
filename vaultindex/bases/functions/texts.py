"""Functions of texts and regular expressions."""

import math
import re

from vaultindex.bases.calling import declare
from vaultindex.bases.files import File
from vaultindex.bases.operators import tag_matches
from vaultindex.bases.values import EvaluationError, Tag, Value
from vaultindex.text.folding import fold_case
from vaultindex.text.js_values import number_text, to_integer, trim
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


@declare("matches", Pattern)
def _matches(pattern: Pattern, value: str) -> bool:
    return pattern.test(str(value))
