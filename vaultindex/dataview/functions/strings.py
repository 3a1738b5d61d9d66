"""Functions on text. Lengths, positions and patterns count UTF-16 units, as JavaScript's do."""

import re
from collections.abc import Sequence
from functools import partial

from vaultindex.calls.call import remark
from vaultindex.dataview.context import Context
from vaultindex.dataview.failure import Failure
from vaultindex.dataview.functions.overloads import Function, define
from vaultindex.dataview.showing import as_text
from vaultindex.dataview.values import Link, Value
from vaultindex.errors import VaultError
from vaultindex.text.js_values import from_utf16, to_integer, to_utf16, utf16_length
from vaultindex.views.limits import LimitError
from vaultindex.views.patterns import Pattern

# What display() takes out of markdown, in order: a pattern, its flags and what stays.
_MARKUP = (
    (r"\[\[([^|]*?)\]\]", "g", "$1"),
    (r"\[\[.*?\|(.*?)\]\]", "", "$1"),
    (r"^(?:[-*_]\s*){3,}", "gm", ""),
    (r"^(\s*)(?:[*+-]|\d+\.)\s+", "gm", "$1"),
    (r"(\n)={2,}|~{3}.*\n|~~|`{3}.*\n", "g", "$1"),
    (r"<[^>]*>|^[=-]{2,}\s*$", "g", ""),
    (r"\[\^.+?\](?:: .*$)?", "g", ""),
    (r"\s{0,2}\[.*?\]: .*$", "g", ""),
    (r"!\[(.*?)\][\[(].*?[\])]", "g", "$1"),
    (r"\[([^\]]*)\][\[(].*?[\])]", "g", "$1"),
    (r"^(\n)?\s{0,3}>\s?", "gm", "$1"),
    (r"^\s*#{1,6}\s*(?: (.+))? +#+$|^(\n)?\s*#{1,6}\s*(?: (.+))?$", "gm", "$1$2$3"),
    (r"(\*+)(\S)(.*?\S)??\1", "g", "$2$3"),
    (r"(^|\W)(_+)(\S)(.*?\S)??\2($|\W)", "g", "$1$3$4$5"),
    (r"(`{3,})(.*?)\1", "g", "$2"),
    (r"`(.+?)`", "g", "$1"),
    (r"~(.*?)~", "g", "$1"),
)
_MAY_BE_MARKUP = re.compile(r"[-\[*_+=~`<>#]|[0-9]\.")
_SPECIAL = re.compile(r"[\\^$.*+?()\[\]{}|]")
_BOUNDARY = r"(?a:\b)"


def _pattern(context: Context, source: str, flags: str = "g") -> Pattern:
    try:
        return context.pattern(to_utf16(source), flags)
    except LimitError:
        raise
    except VaultError as error:
        raise Failure(f'in "{source[:80]}", {error}') from None


def _regex_test(context: Context, source: str, text: str) -> bool:
    return _pattern(context, source).test(to_utf16(text))


def _regex_match(context: Context, source: str, text: str) -> bool:
    is_anchored = source.startswith("^") or source.endswith("$")
    return _regex_test(context, source if is_anchored else f"^{source}$", text)


def _regex_replace(context: Context, text: str, source: str, template: str) -> str:
    return from_utf16(_pattern(context, source).replace(to_utf16(text), template))


def _split(context: Context, text: str, source: str, most: float = -1) -> list[str]:
    parts: Sequence[str | None]
    if _SPECIAL.search(source):
        parts = _pattern(context, source).split(to_utf16(text))
    else:
        parts = text.split(source) if source else to_utf16(text)
    context.limits.check_list(len(parts))
    return [from_utf16(part or "") for part in parts[: to_integer(most) % 2**32]]


def _replace(context: Context, text: str, old: str, new: str) -> str:
    return from_utf16(context.limits.join(text.split(old) if old else list(to_utf16(text)), new))


def _contains_word(context: Context, text: str, word: str) -> bool:
    context.limits.spend(len(text) // 10)
    return bool(re.search(f"{_BOUNDARY}{re.escape(word)}{_BOUNDARY}", text, re.IGNORECASE))


def _pad(context: Context, text: str, length: float, filler: str = " ", *, left: bool) -> str:
    missing = to_integer(length) - utf16_length(text)
    if missing <= 0 or not filler:
        return text
    context.limits.check_text(length)
    units = to_utf16(filler)
    padding = from_utf16((units * (missing // len(units) + 1))[:missing])
    return padding + text if left else text + padding


def _substring(context: Context, text: str, start: float, end: float = float("inf")) -> str:
    context.limits.spend(len(text) // 100)
    first, last = sorted(max(0, to_integer(position)) for position in (start, end))
    return from_utf16(to_utf16(text)[first:last])


def _truncate(context: Context, text: str, length: float, suffix: str = "...") -> str:
    room = length - utf16_length(suffix)
    if not utf16_length(text) > room:
        return text
    if utf16_length(text) <= length:
        remark("Dataview's truncate() also cuts a text that fits, if it would not with the suffix.")
    return _substring(context, text, 0, room) + suffix


def _display(context: Context, value: Value) -> str:
    if value is None:
        return ""
    if isinstance(value, list):
        return context.limits.join([_display(context, item) for item in value], ", ")
    if isinstance(value, Link):
        if value.display:
            return _display(context, value.display)
        written = as_text(context, value)
        return written[: written.index("[")] + written[:-2].rpartition("|")[2]
    text = as_text(context, value)
    if isinstance(value, str) and _MAY_BE_MARKUP.search(text):
        for source, flags, kept in _MARKUP:
            text = _pattern(context, source, flags).replace(text, kept)
    return text


def _recased(context: Context, text: str, *, upper: bool) -> str:
    context.limits.check_text(len(text))
    return text.upper() if upper else text.lower()


Function("regextest", {"string string": _regex_test}, {2: [0, 1]}, null_gives={2: False})
Function("regexmatch", {"string string": _regex_match}, {2: [0, 1]}, null_gives={2: False})
define("regexreplace", {"string string string": _regex_replace}, 3)
define("replace", {"string string string": _replace}, 3)
Function(
    "split",
    {"string string": _split, "string string number": _split},
    null_gives={2: None, 3: None},
)
define("containsword", {"string string": _contains_word}, 2)
define("lower", {"string": partial(_recased, upper=False)}, 1)
define("upper", {"string": partial(_recased, upper=True)}, 1)
define("startswith", {"string string": lambda _, text, start: text.startswith(start)}, 2)
define("endswith", {"string string": lambda _, text, end: text.endswith(end)}, 2)
_PADDED = ("string number", "string number string")
define("padleft", dict.fromkeys(_PADDED, partial(_pad, left=True)), 2, 3)
define("padright", dict.fromkeys(_PADDED, partial(_pad, left=False)), 2, 3)
define("substring", {"string number": _substring, "string number number": _substring}, 2, 3)
define("truncate", {"string number": _truncate, "string number string": _truncate}, 2, 3)
Function("display", {"*": _display})
