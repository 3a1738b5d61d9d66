"""The binary operators, and indexing with `.` and `[]`."""

import operator
from collections.abc import Callable

from vaultindex.calls.call import remark
from vaultindex.dataview import durations
from vaultindex.dataview.batches import BATCH_SIZE, in_new_batches
from vaultindex.dataview.comparing import are_equal, compare
from vaultindex.dataview.context import Context
from vaultindex.dataview.dates import Date
from vaultindex.dataview.durations import Duration
from vaultindex.dataview.failure import Failure
from vaultindex.dataview.pages import linked_page
from vaultindex.dataview.showing import as_text
from vaultindex.dataview.values import Record, Value, entries, is_truthy, type_name
from vaultindex.text.js_values import (
    ARITHMETIC,
    divide,
    from_utf16,
    to_integer,
    to_utf16,
)

Operator = Callable[[Context, Value, Value], Value]

_DATE_PARTS: dict[str, Callable[[Date], int]] = {
    "year": lambda date: date.wall.year,
    "month": lambda date: date.wall.month,
    "weekyear": lambda date: date.wall.isocalendar().week,
    "week": lambda date: date.wall.day // 7 + 1,
    "weekday": lambda date: date.wall.isoweekday(),
    "day": lambda date: date.wall.day,
    "hour": lambda date: date.wall.hour,
    "minute": lambda date: date.wall.minute,
    "second": lambda date: date.wall.second,
    "millisecond": lambda date: date.wall.microsecond // 1000,
}
_DURATION_PARTS = {
    name: unit
    for unit, singular in enumerate(durations.UNITS)
    for name in (singular, f"{singular}s")
    if name != "week"
}


def _join_texts(context: Context, left: Value, right: Value) -> str:
    return from_utf16(context.limits.join([as_text(context, left), as_text(context, right)]))


def _repeat(context: Context, text: str, times: float) -> str:
    count = max(0, to_integer(times))
    context.limits.check_text(len(text) * count)
    return text * count


def _join_lists(context: Context, left: list[Value], right: list[Value]) -> list[Value]:
    context.limits.check_list(len(left) + len(right))
    return left + right


def _scaled(duration: Duration, scale: Callable[[float, float], float], by: float) -> Duration:
    if scale is divide and by == 0:
        remark("Dataview makes a duration that is divided by zero empty.")
        return Duration.of(0 for _ in duration.amounts)
    return Duration.of(scale(amount, by) for amount in duration.amounts).normalized()


_OVERLOADS: dict[tuple[str, str, str], Operator] = {
    ("string", "*", "number"): _repeat,
    ("number", "*", "string"): lambda context, times, text: _repeat(context, text, times),
    ("date", "-", "date"): lambda _, later, earlier: later.since(earlier).normalized(),
    ("date", "-", "duration"): lambda _, date, duration: date.plus(-duration),
    ("date", "+", "duration"): lambda _, date, duration: date.plus(duration),
    ("duration", "+", "date"): lambda _, duration, date: date.plus(duration),
    ("duration", "+", "duration"): lambda _, left, right: (left + right).normalized(),
    ("duration", "-", "duration"): lambda _, left, right: (left + -right).normalized(),
    ("duration", "/", "number"): lambda _, duration, by: _scaled(duration, divide, by),
    ("duration", "*", "number"): lambda _, duration, by: _scaled(duration, operator.mul, by),
    ("number", "*", "duration"): lambda _, by, duration: _scaled(duration, operator.mul, by),
    ("array", "+", "array"): _join_lists,
    ("object", "+", "object"): lambda _, left, right: entries(left) | entries(right),
}


def _arithmetic(symbol: str) -> Operator:
    on_numbers = ARITHMETIC[symbol]

    def calculate(context: Context, left: Value, right: Value) -> Value:
        kinds = type_name(left), type_name(right)
        if kinds == ("number", "number"):
            return on_numbers(float(left), float(right))
        if overload := _OVERLOADS.get((kinds[0], symbol, kinds[1])):
            context.limits.spend(10)
            return overload(context, left, right)
        if symbol == "+" and "string" in kinds:
            return _join_texts(context, left, right)
        if kinds == ("null", "null") or (symbol in "+-" and set(kinds) == {"date", "null"}):
            return None
        raise Failure(f"{kinds[0]} {symbol} {kinds[1]} is not defined")

    return calculate


def _ordering(holds: Callable[[float, float], bool]) -> Operator:
    def order(context: Context, left: Value, right: Value) -> bool:
        if type(left) is Date and type(right) is Date and left.ms != right.ms:
            return holds(left.ms, right.ms)
        result = holds(compare(context, left, right), 0)
        if left is None or right is None:
            if result and left is not right:
                context.compared_null = True
        elif type(left) is not type(right) and type_name(left) != type_name(right):
            smaller, larger = sorted((type_name(left), type_name(right)))
            remark(
                f"To Dataview any {larger} is greater than any {smaller}, whatever their values."
            )
        return result

    return order


OPERATORS: dict[str, Operator] = {
    **{symbol: _arithmetic(symbol) for symbol in ARITHMETIC},
    "<": _ordering(operator.lt),
    "<=": _ordering(operator.le),
    ">": _ordering(operator.gt),
    ">=": _ordering(operator.ge),
    "=": are_equal,
    "!=": lambda context, left, right: not are_equal(context, left, right),
    "&": lambda _, left, right: is_truthy(left) and is_truthy(right),
    "|": lambda _, left, right: is_truthy(left) or is_truthy(right),
}


def field_of(context: Context, value: Value, name: str) -> Value:
    if isinstance(value, (Record, dict)):
        return value.get(name)
    kind = type_name(value)
    if kind == "link":
        page = linked_page(context, value)
        return page and page.get(name)
    if kind == "array":
        return _field_of_each(context, value, name)
    if kind == "date":
        return _DATE_PARTS[name](value) if name in _DATE_PARTS else None
    if kind == "duration":
        return value.in_unit(_DURATION_PARTS[name]) if name in _DURATION_PARTS else None
    if kind == "string":
        raise Failure(f'the text "{value[:40]}" has no field "{name[:40]}"')
    return None


def _field_of_each(context: Context, items: list[Value], name: str) -> list[Value]:
    context.limits.spend(len(items))
    # Or else every batch that a large group's rows came from would be read again, and kept.
    rows = in_new_batches(context, items) if len(items) > BATCH_SIZE else items
    fields = [field_of(context, item, name) for item in rows if type(item) is not str]
    if len(fields) < len(items):
        remark("Dataview leaves a list's texts out when it takes a field of each item.")
    return fields


def item_of(value: Value, position: float) -> Value:
    kind = type_name(value)
    if kind in ("object", "link", "date", "duration"):
        raise Failure(f"a value of type {kind} takes a name in brackets, and not a number")
    if kind not in ("array", "string"):
        return None
    items = to_utf16(value) if kind == "string" else value
    return items[int(position)] if 0 <= position < len(items) and position % 1 == 0 else None
