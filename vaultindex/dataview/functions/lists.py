"""Functions on lists and objects."""

from collections.abc import Callable, Iterable
from functools import cmp_to_key, partial, reduce
from itertools import pairwise

from vaultindex.dataview.comparing import are_equal, compare
from vaultindex.dataview.context import Context
from vaultindex.dataview.failure import Failure
from vaultindex.dataview.functions.overloads import ANY_ARGUMENTS, FUNCTIONS, Function, null, same
from vaultindex.dataview.operators import OPERATORS, field_of
from vaultindex.dataview.showing import as_text
from vaultindex.dataview.values import Lambda, Value, is_truthy
from vaultindex.text.js_values import from_utf16, to_integer, to_utf16, utf16_length

Items = list[Value]

_REDUCING = ("+", "-", "*", "/", "&", "|")


def _define_extreme(name: str, keeps_first: Callable[[int], bool]) -> None:
    """min and minby, or max and maxby. Null counts for nothing."""

    def best(context: Context, keyed: Iterable[tuple[Value, Value]]) -> Value:
        best_key = best_item = None
        for key, item in keyed:
            context.limits.spend()
            if key is None:
                continue
            if best_key is None or not keeps_first(compare(context, best_key, key)):
                best_key, best_item = key, item
        return best_item

    def of_values(context: Context, *values: Value) -> Value:
        while len(values) == 1 and isinstance(values[0], list):
            values = tuple(values[0])
        return best(context, zip(values, values, strict=True))

    def by_key(context: Context, items: Items, key: Lambda) -> Value:
        keys = list(map(key.call, items))
        if all(each is None for each in keys):
            return items[0] if items else None
        return best(context, zip(keys, items, strict=True))

    Function(name, {ANY_ARGUMENTS: of_values})
    Function(f"{name}by", {"array function": by_key, "null function": null})


def _reduce_by_operator(context: Context, items: Items, symbol: str) -> Value:
    if items and symbol not in _REDUCING:
        raise Failure(f"reduce() takes a function or one of {' '.join(_REDUCING)}")
    context.limits.spend(len(items))
    return reduce(partial(OPERATORS[symbol], context), items) if items else None


def _reduce_by_function(_: Context, items: Items, function: Lambda) -> Value:
    rest = (item for item in items[1:] if item is not None)
    return reduce(function.call, rest, items[0]) if items else None


def _average(context: Context, items: Items) -> Value:
    total = _reduce_by_operator(context, items, "+")
    return None if total is None else OPERATORS["/"](context, total, len(items))


def _define_contains(name: str, in_text: Callable[[str, str], bool], is_deep: bool) -> None:
    def in_list(context: Context, items: Items, sought: Value) -> bool:
        context.limits.spend(len(items))
        if is_deep:
            return any(FUNCTIONS[name](context, item, sought) for item in items)
        return any(are_equal(context, sought, item) for item in items)

    Function(
        name,
        {
            "array *": in_list,
            "string string": lambda _, text, part: in_text(text, part),
            "object string": lambda _, fields, key: key in fields.keys(),  # noqa: SIM118
            "* *": are_equal,
        },
        maps={2: [1]},
    )


def _define_quantifier(name: str, holds: Callable[[Iterable[bool]], bool]) -> None:
    def of_values(context: Context, values: Items) -> bool:
        context.limits.spend(len(values) // 10)
        return holds(map(is_truthy, values))

    Function(
        name,
        {
            "array": of_values,
            "array function": lambda _, items, test: holds(map(is_truthy, map(test.call, items))),
            ANY_ARGUMENTS: lambda _, *values: holds(map(is_truthy, values)),
        },
    )


def _extract(context: Context, *arguments: Value) -> Value:
    if not arguments:
        return "extract(object, key1, ...) requires at least 1 argument"
    value, *names = arguments
    context.limits.spend()
    if isinstance(value, list):
        return [_extract(context, item, *names) for item in value]
    if not all(isinstance(name, str) for name in names):
        raise Failure("extract() takes names as text")
    return {name: field_of(context, value, name) for name in names}


def _sort(context: Context, items: Items, key: Lambda | None = None, links: bool = True) -> Items:
    def order(left: Value, right: Value) -> int:
        context.limits.spend()
        return compare(context, left, right, resolves_links=links)

    as_key = cmp_to_key(order)
    if key is None or len(items) < 2:
        return sorted(items, key=as_key)
    return sorted(items, key=lambda item: as_key(key.call(item)))


def _unique(context: Context, items: Items) -> Items:
    ordered = _sort(context, items, links=False)
    pairs = pairwise(ordered)
    return ordered[:1] + [item for last, item in pairs if compare(context, last, item, False)]


def _join(context: Context, items: Value, separator: str | None = None) -> str:
    if not isinstance(items, list):
        return as_text(context, items)
    texts = [as_text(context, item) for item in items]
    return from_utf16(context.limits.join(texts, ", " if separator is None else separator))


def _flat(context: Context, items: Items, depth: float = 1) -> Items:
    flat: Items = []
    for item in items:
        inner = _flat(context, item, depth - 1) if isinstance(item, list) and depth >= 1 else [item]
        context.limits.check_list(len(flat) + len(inner), 1)
        flat += inner
    return flat


def _slice(context: Context, items: Items, start: float = 0, end: float | None = None) -> Items:
    context.limits.spend(len(items) // 10)
    return items[to_integer(start) : None if end is None else to_integer(end)]


def _reversed(context: Context, items: Items) -> Items:
    context.limits.spend(len(items) // 10)
    return items[::-1]


def _without_nulls(context: Context, items: Iterable[Value]) -> Items:
    kept = [item for item in items if item is not None]
    context.limits.spend(len(kept) // 10)
    return kept


def _first_value(context: Context, items: Items) -> Value:
    return next(iter(_without_nulls(context, items)), None)


_define_extreme("min", lambda order: order <= 0)
_define_extreme("max", lambda order: order > 0)
Function("sum", {"array": partial(_reduce_by_operator, symbol="+"), "*": same})
Function("product", {"array": partial(_reduce_by_operator, symbol="*"), "*": same})
Function("average", {"array": _average, "*": same})
Function(
    "reduce",
    {"array string": _reduce_by_operator, "array function": _reduce_by_function},
    maps={2: [1]},
    null_gives={2: None},
)

_define_contains("contains", lambda text, part: part in text, is_deep=True)
_define_contains("icontains", lambda text, part: part.lower() in text.lower(), is_deep=True)
_define_contains("econtains", lambda text, part: part in text, is_deep=False)
_define_quantifier("all", all)
_define_quantifier("any", any)
_define_quantifier("none", lambda results: not any(results))

Function("extract", {ANY_ARGUMENTS: _extract})
Function("sort", {"array": _sort, "array function": _sort, "*": same})
Function("unique", {"array": _unique, "null": null})
Function(
    "reverse",
    {
        "array": _reversed,
        "string": lambda _, text: from_utf16(to_utf16(text)[::-1]),
        "*": same,
    },
)
Function(
    "length",
    {
        "array": lambda _, items: len(items),
        "object": lambda _, fields: len(list(fields.keys())),
        "string": lambda _, text: utf16_length(text),
        "null": lambda _, __: 0,
    },
)
Function(
    "nonnull",
    {
        "array": _without_nulls,
        ANY_ARGUMENTS: lambda context, *values: _without_nulls(context, values),
    },
)
Function("firstvalue", {"array": _first_value, "null": null})
Function("join", {"* string": _join, "array null": _join, "*": _join}, maps={2: [1]})
Function(
    "filter",
    {
        "array function": lambda _, items, test: [i for i in items if is_truthy(test.call(i))],
        "null *": null,
    },
)
Function(
    "map",
    {"array function": lambda _, items, change: list(map(change.call, items)), "null *": null},
)
Function("flat", {"array": _flat, "array number": _flat, "null": null})
Function(
    "slice", {"array": _slice, "array number": _slice, "array number number": _slice, "null": null}
)
