"""Equality, order and arithmetic, which convert between types much as JavaScript's do."""

import operator
from collections.abc import Callable
from typing import Any

from vaultindex.bases.conversions import limited_list, to_text, type_name
from vaultindex.bases.files import File
from vaultindex.bases.times import Date, Duration, parse_date, parse_duration
from vaultindex.bases.values import EvaluationError, Link, Tag, Value, as_link
from vaultindex.formats.markdown.links import path_of
from vaultindex.index.rows.links import name_key
from vaultindex.text.folding import fold_case
from vaultindex.text.js_values import ARITHMETIC, divide, parse_number

ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def equals(left: Value, right: Value) -> bool:
    if type(left) is type(right) and type(left) in (str, float, bool):
        return bool(left == right)
    if type(left) is Link and type(right) is Link:
        return _names_same_file(left, right)
    if left is None or right is None:
        return left is right
    if isinstance(left, list) or isinstance(right, list):
        left, right = as_list(left), as_list(right)
        return len(left) == len(right) and all(map(equals, left, right))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(equals(left[key], right[key]) for key in left)
    if isinstance(left, Link | File):
        return _names_same_file(left, right)
    if isinstance(right, Link | File):
        return _names_same_file(right, left)
    if isinstance(left, str) and isinstance(right, str):
        if isinstance(left, Tag) or isinstance(right, Tag):
            return folded_tag(left) == folded_tag(right)
        return left == right
    pair = _coerced(left, right)
    if pair is None:
        return False
    left, right = pair
    if isinstance(left, Date):
        if not (left.has_time and right.has_time):
            left, right = left.day(), right.day()
        return bool(left.moment == right.moment)
    return bool(left == right)


def as_list(value: Value) -> list[Value]:
    return value if isinstance(value, list) else [value]


def folded_tag(tag: str) -> str:
    return fold_case(tag).lstrip("#")


def tag_matches(tag: str, wanted: str) -> bool:
    """It is that tag, or is nested in it."""
    return f"{folded_tag(tag)}/".startswith(f"{folded_tag(wanted)}/")


def target_name(target: str) -> str:
    """What the names of all links to one file share. Empty for a link within a note."""
    return name_key(path_of(target).rpartition("/")[2])


def _names_same_file(one: Link | File, other: Value) -> bool:
    if isinstance(one, File):
        if isinstance(other, Link):
            return _names_same_file(other, one)
        return bool(one.path == (other.path if isinstance(other, File) else other))
    if isinstance(other, File):
        return target_name(one) in ("", name_key(other.name)) and one.path == other.path
    if not isinstance(other, str):
        return False
    other = as_link(other, one.source)
    if not (one.came_resolved and other.came_resolved):
        names = target_name(one), target_name(other)
        if all(names) and names[0] != names[1]:
            return False  # The usual case, without a look-up.
    path, other_path = one.path, other.path
    return path == other_path and (path is not None or str(one) == str(other))


def compare(order: Callable[[Any, Any], bool], left: Value, right: Value) -> bool | None:
    """`order` is one of ORDERS. Null has no place in it."""
    if type(left) is type(right) and type(left) in (str, float):
        return order(left, right)
    if type(left) is Date and type(right) is Date:
        return order(left.moment, right.moment)
    if left is None or right is None:
        return None
    if isinstance(left, list) and len(left) == 1:
        return compare(order, left[0], right)
    if isinstance(right, list) and len(right) == 1:
        return compare(order, left, right[0])
    pair = _coerced(left, right)
    if pair is None:
        return False
    left, right = pair
    return order(left.moment, right.moment) if isinstance(left, Date) else order(left, right)


def _coerced(left: Value, right: Value) -> tuple[Value, Value] | None:
    """Two dates, two texts or two numbers; None if the values have nothing in common."""
    if isinstance(left, Date) or isinstance(right, Date):
        left, right = as_date(left), as_date(right)
    elif isinstance(left, Duration):
        left, right = left.length(), _as_length(right, left)
    elif isinstance(right, Duration):
        left, right = _as_length(left, right), right.length()
    elif not (isinstance(left, str) and isinstance(right, str)):
        left, right = _as_number(left), _as_number(right)
    return None if left is None or right is None else (left, right)


def as_date(value: Value) -> Date | None:
    if isinstance(value, str):
        return parse_date(value)
    return value if isinstance(value, Date) else None


def _as_length(value: Value, beside: Duration) -> float | None:
    if isinstance(value, str):
        value = parse_duration(value, beside.start)
    return value.length() if isinstance(value, Duration) else _as_number(value)


def _as_number(value: Value) -> float | None:
    if isinstance(value, str):
        return parse_number(value)
    return float(value) if isinstance(value, float | bool) else None


def calculate(sign: str, left: Value, right: Value, row: File) -> Value:
    if type(left) is float and type(right) is float:
        return ARITHMETIC[sign](left, right)
    if isinstance(left, Date | Duration):
        result = _with_time(sign, left, right, row)
        if result is not None:
            return result
    if sign == "+" and (isinstance(left, str) or isinstance(right, str)):
        return row.files.limits.join([to_text(side) for side in (left, right) if side is not None])
    if left is None or right is None:
        return None
    if sign == "+" and isinstance(left, list) and isinstance(right, list):
        return limited_list(left + right, row.files.limits)
    raise EvaluationError(f"Invalid operator between {type_name(left)} and {type_name(right)}")


def _with_time(sign: str, left: Date | Duration, right: Value, row: File) -> Value:
    """None if the operator does not apply."""
    now = row.files.now
    if isinstance(left, Duration) and isinstance(right, float) and sign in "*/":
        return left.times(right if sign == "*" else divide(1, right))
    if sign not in "+-":
        return None
    if isinstance(right, str):
        right = parse_duration(right, now) or (parse_date(right) if sign == "-" else None)
    if isinstance(right, Duration):
        return left.plus(right if sign == "+" else right.times(-1))
    if isinstance(left, Date) and isinstance(right, Date) and sign == "-":
        return Duration(0, 0, left.milliseconds() - right.milliseconds(), now)
    return None
