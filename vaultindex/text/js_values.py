"""JavaScript's numbers and strings, where they differ from Python's."""

import math
import operator
import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal

_SPACES = (
    "\t\n\v\f\r \xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\ufeff"
)
_DECIMAL = re.compile(r"[+-]?(?:Infinity|(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?)")
_OTHER_BASE = re.compile(r"0(?:[xX][0-9a-fA-F]{1,200}|[oO][0-7]{1,200}|[bB][01]{1,200})")
_EXACT = Context(prec=400)
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def number_text(number: float) -> str:
    """As `String(number)`."""
    number = float(number)
    if number.is_integer() and abs(number) < 2**53:
        return str(int(number))
    if math.isnan(number):
        return "NaN"
    if math.isinf(number):
        return "Infinity" if number > 0 else "-Infinity"
    shortest = Decimal(repr(number)).normalize(_EXACT)
    return format(shortest, "f" if 1e-6 <= abs(number) < 1e21 else "e")


def to_fixed(number: float, digits: int) -> str:
    """As `number.toFixed(digits)`, for 0 to 100 digits."""
    if not abs(number) < 1e21:
        return number_text(number)
    rounded = Decimal(abs(number)).quantize(Decimal(1).scaleb(-digits), ROUND_HALF_UP, _EXACT)
    return f"-{rounded:f}" if number < 0 else f"{rounded:f}"


def made_whole(rounding: Callable[[float], int], number: float) -> float:
    """As `Math.floor` and its like, which leave NaN and the infinities as they are."""
    return float(rounding(number)) if math.isfinite(number) else number


def round_half_up(number: float) -> float:
    """As `Math.round`, which takes -2.5 to -2."""
    if not math.isfinite(number):
        return number
    below = math.floor(number)
    return float(below + 1 if number - below >= 0.5 else below)


def divide(dividend: float, divisor: float) -> float:
    return dividend / divisor if divisor else dividend * math.copysign(math.inf, divisor)


def remainder(dividend: float, divisor: float) -> float:
    """As `%`, which keeps the dividend's sign."""
    return math.nan if not divisor or math.isinf(dividend) else math.fmod(dividend, divisor)


ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": divide,
    "%": remainder,
}


def parse_number(text: str) -> float:
    """As `Number(text)`: 0 for no text, NaN unless all of it is a number."""
    text = trim(text)
    if _DECIMAL.fullmatch(text):
        return float(text)
    if _OTHER_BASE.fullmatch(text):
        return float(int(text, 0))
    return math.nan if text else 0.0


def parse_leading_number(text: str) -> float:
    """As `parseFloat(text)`."""
    found = _DECIMAL.match(trim(text))
    return float(found[0]) if found else math.nan


def to_integer(number: float) -> int:
    """As a count or a position is read: cut towards zero, with NaN as 0."""
    return 0 if math.isnan(number) else int(max(-(2**53), min(2**53, number)))


def trim(text: str) -> str:
    return text.strip(_SPACES)


def utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def utf16_slice(text: str, start: int, end: int | None = None) -> str:
    """As `text.slice(start, end)`. Half of an emoji becomes U+FFFD, which JSON can carry."""
    if text.isascii():
        return text[start:end]
    units = text.encode("utf-16-le", "surrogatepass")
    return units[start * 2 : None if end is None else end * 2].decode("utf-16-le", "replace")


def to_utf16(text: str) -> str:
    """One character for each UTF-16 unit, so that lengths and positions are JavaScript's."""
    return text if text.isascii() else _ASTRAL.sub(_surrogate_pair, text)


def from_utf16(units: str, errors: str = "surrogatepass") -> str:
    """Join the pairs again. With `errors="replace"`, half a pair becomes U+FFFD."""
    if units.isascii() or not _SURROGATE.search(units):
        return units
    return units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", errors)


def _surrogate_pair(character: re.Match[str]) -> str:
    high, low = divmod(ord(character[0]) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)
