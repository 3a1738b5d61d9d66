"""Functions on numbers."""

import math
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal
from decimal import Context as Precision

from vaultindex.dataview.context import Context
from vaultindex.dataview.failure import Failure
from vaultindex.dataview.functions.overloads import Function, Implementation, define, null
from vaultindex.text.js_values import made_whole, round_half_up, to_fixed, to_integer, to_utf16

_MOST_PLACES = 100
_32_BITS = 0xFFFFFFFF


def _round(_: Context, number: float, places: float | None = None) -> float:
    if places is None or places <= 0:
        return round_half_up(number)
    if to_integer(places) > _MOST_PLACES:
        raise Failure(f"round() keeps at most {_MOST_PLACES} places")
    return float(to_fixed(number, to_integer(places)))


def _whole(function: Callable[[float], int]) -> Implementation:
    return lambda _, number: made_whole(function, number)


def _currency(context: Context, amount: float, code: str = "USD") -> str:
    from babel.numbers import get_currency_precision, get_currency_symbol

    if not (len(code) == 3 and code.isascii() and code.isalpha()):
        raise Failure(f'"{code[:20]}" is not a currency\'s code, such as "EUR"')
    context.limits.spend(20)
    symbol = get_currency_symbol(code.upper(), "en_US")
    if math.isfinite(amount):
        smallest = Decimal(1).scaleb(-get_currency_precision(code.upper()))
        rounded = Decimal(repr(abs(amount))).quantize(smallest, ROUND_HALF_UP, Precision(400))
        space = "\xa0" if symbol[-1].isalpha() else ""
        digits = f"{space}{rounded:,f}"
    else:
        digits = "NaN" if math.isnan(amount) else "∞"
    return f"{'-' if amount < 0 else ''}{symbol}{digits}"


def _hash(context: Context, text: str, variant: float = 0) -> float:
    """The 53-bit hash known as cyrb53, by bryc, which is in the public domain."""
    context.limits.spend(len(text))
    seed = int(variant) & _32_BITS if math.isfinite(variant) else 0
    low, high = 0xDEADBEEF ^ seed, 0x41C6CE57 ^ seed
    for unit in map(ord, to_utf16(text)):
        low = (low ^ unit) * 2654435761 & _32_BITS
        high = (high ^ unit) * 1597334677 & _32_BITS
    low = _mixed(low, high)
    return float((_mixed(high, low) & 0x1FFFFF) << 32 | low)


def _mixed(one: int, other: int) -> int:
    return ((one ^ one >> 16) * 2246822507 ^ (other ^ other >> 13) * 3266489909) & _32_BITS


Function(
    "round",
    {
        "number": _round,
        "number number": _round,
        "number null": _round,
        "null": null,
        "null *": null,
    },
    maps={1: [0], 2: [0]},
)
define("trunc", {"number": _whole(math.trunc)}, 1)
define("floor", {"number": _whole(math.floor)}, 1)
define("ceil", {"number": _whole(math.ceil)}, 1)
Function(
    "currencyformat",
    {"number string": _currency, "null string": null, "number": _currency, "null": null},
    maps={2: [0]},
)
Function(
    "hash",
    {
        "string number": _hash,
        "string string": lambda context, seed, text: _hash(context, seed + text),
        "string string number": lambda context, seed, text, n: _hash(context, seed + text, n),
    },
)
