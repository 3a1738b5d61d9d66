"""A JavaScript regular expression, such as /^call/i, translated for the `regex` module."""

import re
from collections.abc import Iterator
from string import ascii_lowercase, ascii_uppercase, digits
from typing import TYPE_CHECKING

from vaultindex.errors import VaultError

if TYPE_CHECKING:
    from regex import Pattern

MAX_LENGTH = 500
MAX_COUNT = 1000

_ESCAPE = (
    r"\\(?:u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|c[a-zA-Z]"
    r"|[pP]\{[\w=]++\}|u\{[0-9a-fA-F]++\}|k<\w++>|[0-9]++|.)"
)
_REPEAT = r"(?:[*+?]|\{(?P<least>[0-9]++)(?:,(?P<most>[0-9]*+))?\})\??"
_TOKEN = re.compile(
    rf"(?P<escape>{_ESCAPE})|(?P<set>\[(?>(?:\\.|[^\]\\])*)\])|(?P<repeat>{_REPEAT})"
    r"|(?P<open>\((?:\?(?:[:=!]|<[=!]|<\w++>))?)|.",
    re.S,
)
_PLAIN = re.compile(r"[0-9A-Za-z #@_:,-]|\\[][/.()*+?$^|]")
_ANCHORED = re.compile(r"\^(\w|\\[dDwWsS.]|\\[pP]\{[\w=]++\}|\[(?>(?:\\.|[^\]\\])*)\])(?![*?]|\{0)")
"""A start that one character must match."""
_SET_ITEM = re.compile(rf"{_ESCAPE}|.", re.S)

# As items of a set. In JavaScript \d and \w are ASCII, and \s is not.
_CLASSES = {"d": "0-9", "w": "0-9A-Za-z_", "s": r"\t-\r\p{Zs}\u2028\u2029\ufeff"}
_CONTROLS = {"t": "\t", "n": "\n", "v": "\v", "f": "\f", "r": "\r", "b": "\b"}
_IN_LINE = r"[^\n\r\u2028\u2029]"
_WORD = "[0-9A-Za-z_]"
_BOUNDARY = f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))"


def compile_literal(literal: str) -> "Pattern[str]":
    source, _, flags = literal[1:].rpartition("/")
    if not (literal.startswith("/") and source):
        raise VaultError("write a regular expression between slashes, as in /^call/ or /^call/i.")
    if len(set(flags) & set("dgimsuvy")) != len(flags):
        raise VaultError(
            "the flags after the last slash can be i, u, m, s, g, d, v and y, once each."
        )
    if len(source) > MAX_LENGTH:
        raise VaultError(f"a regular expression has a limit of {MAX_LENGTH} characters.")
    return compile_pattern(source, flags, may_nest_repeats=False)


def compile_pattern(source: str, flags: str = "", may_nest_repeats: bool = True) -> "Pattern[str]":
    """As `new RegExp(source, flags)`. It may run away, so match it with a timeout."""
    import regex

    try:
        translated = _translate(source, flags, may_nest_repeats)
        return regex.compile(
            rf"\A(?:{translated})" if "y" in flags else translated,
            regex.V1 | regex.I if "i" in flags else regex.V1,
            cache_pattern=False,
        )
    except (regex.error, ValueError, OverflowError, RecursionError) as error:
        reason = getattr(error, "msg", "bad escape or nesting")
        raise VaultError(f"the regular expression is not valid: {reason}.") from None


def required_texts(literal: str) -> list[str]:
    """Texts of which every match holds one, in some letter case. Empty if none is known."""
    source, _, flags = literal[1:].rpartition("/")
    texts = _required(_TOKEN.finditer(source), flags)
    return texts if all(texts) else []


def _required(tokens: Iterator[re.Match[str]], flags: str) -> list[str]:
    """Up to the end of the group. "" is among them if nothing is known."""
    # Each alternative is a row of choices of texts, and the last is a run of plain characters.
    branches = [[[""]]]
    for token in tokens:
        text, choices = token[0], branches[-1]
        if text == ")":
            break
        if text == "|":
            branches.append([[""]])
        elif _is_plain(text, flags):
            choices[-1][0] += text[-1]
        elif token.lastgroup == "repeat":  # What it repeats may be absent.
            if run := choices[-1][0]:
                choices[-1:] = [[run[:-1]], [""]]
            else:
                choices[-2] = [""]
        else:
            inside = _required(tokens, flags) if token.lastgroup == "open" else [""]
            choices += [[""] if text in ("(?!", "(?<!") else inside, [""]]
    best = (max(choices, key=lambda texts: min(map(len, texts))) for choices in branches)
    return [text for texts in best for text in texts]


def _is_plain(token: str, flags: str) -> bool:
    if token.isascii() or len(token) > 1:
        return _PLAIN.fullmatch(token) is not None
    return "i" not in flags or token.lower() == token.upper()  # "µ" and "μ" are one letter to /i.


def impossible_starts(literal: str) -> str:
    """Ranges of ASCII letters and digits, as "0-9a-f", that no matching text starts with."""
    source, _, flags = literal[1:].rpartition("/")
    found = _ANCHORED.match(source)
    if not found or "m" in flags or "|" in source:
        return ""
    first = compile_pattern(found[1], flags.replace("y", ""))
    rows = (digits, ascii_uppercase, ascii_lowercase)
    runs = " ".join(first.sub(" ", row) for row in rows).split()
    return "".join(f"{run[0]}-{run[-1]}" for run in runs)


def _translate(source: str, flags: str, may_nest_repeats: bool) -> str:
    unicode = "u" in flags or "v" in flags
    anchors = {
        ".": "(?s:.)" if "s" in flags else _IN_LINE,
        "^": f"(?<!{_IN_LINE})" if "m" in flags else r"\A",
        "$": f"(?!{_IN_LINE})" if "m" in flags else r"\Z",
    }
    # Version 1 has the nested sets that [\W-] needs; its full case folding is not JavaScript's.
    parts = ["(?-f)"]
    # For each open group, the most copies that a repeat in it asks for; 0 if it has no repeat.
    copies = [0]
    copies_in_last = 0
    previous: str | None = "open"
    for token in _TOKEN.finditer(source):
        text, kind = token[0], token.lastgroup
        if kind == "repeat":
            if previous in ("open", "repeat"):
                raise VaultError(f'the regular expression has nothing for "{text}" to repeat.')
            if text[0] != "?":
                copies[-1] = max(copies[-1], _copies(token, copies_in_last, may_nest_repeats))
        copies_in_last = 0
        if kind == "open":
            copies.append(0)
        elif text == ")" and len(copies) > 1:
            copies_in_last = copies.pop()
            copies[-1] = max(copies[-1], copies_in_last)
        elif text in anchors:
            text = anchors[text]
        elif kind == "set":
            text = _set(text[1:-1], unicode)
        elif kind == "escape":
            text = _escape(text, unicode)
        elif text in "{}]":
            text = re.escape(text)
        elif text == "[":
            raise VaultError('the regular expression has a "[" that is not closed.')
        parts.append(text)
        previous = kind
    return "".join(parts)


def _copies(repeat: re.Match[str], copies_inside: int, may_nest: bool) -> int:
    """Compiling unrolls a count, so counts within counts multiply."""
    if copies_inside and not may_nest:
        raise VaultError(
            "the regular expression repeats a repetition, as (a+)+ does, and could run away."
        )
    copies = max(int(repeat["least"] or 0), 1) * max(copies_inside, 1)
    if copies > MAX_COUNT:
        raise VaultError(f"a count in a regular expression has a limit of {MAX_COUNT}.")
    return copies


def _escape(text: str, unicode: bool) -> str:
    """Outside a set, where \\b, \\1 and \\k<name> have meanings of their own."""
    if text in (r"\b", r"\B"):
        return _BOUNDARY if text == r"\b" else f"(?!{_BOUNDARY})"
    if text[1] in "123456789" or text.startswith(r"\k<"):
        group = text[1:].removeprefix("k<").removesuffix(">")
        # A group that has not matched stands for nothing.
        return rf"(?({group})\g<{group}>)"
    return _item(text, unicode)


def _set(body: str, unicode: bool) -> str:
    negated = body.startswith("^")
    written = _SET_ITEM.findall(body.removeprefix("^"))
    items = [_item(item, unicode) if item != "-" else item for item in written]
    if not items:
        return "(?s:.)" if negated else "(?!)"
    parts, at = [], 0
    while at < len(items):
        first, dash, last, *_ = [*items[at : at + 3], "", ""]
        is_range = dash == "-" and last and not (_is_class(first) or _is_class(last))
        ends = (first, last) if is_range else (first,)
        parts.append("-".join(_literal(end) if end == "-" else end for end in ends))
        at += 3 if is_range else 1
    return _bracketed("".join(parts), negated)


def _bracketed(items: str, negated: bool) -> str:
    return f"[^{items}]" if negated else f"[{items}]"


def _is_class(item: str) -> bool:
    return item.startswith(("[", r"\p", r"\P"))


def _item(text: str, unicode: bool) -> str:
    """One character or class, in a form that means the same inside a set and outside."""
    if len(text) == 1:
        return _literal(text)
    kind, rest = text[1], text[2:]
    if kind.lower() in _CLASSES:
        return _bracketed(_CLASSES[kind.lower()], negated=kind.isupper())
    if rest.startswith("{"):
        if not unicode:
            raise VaultError(f"{text} needs the u flag after the last slash.")
        return _literal(chr(int(rest[1:-1], 16))) if kind == "u" else text
    if kind in "ux" and rest:
        units = bytes.fromhex(rest.replace("\\u", "").zfill(4))
        return _literal(units.decode("utf-16-be", "surrogatepass"))
    if kind == "c" and rest:
        return _literal(chr(ord(rest) % 32))
    if kind in "01234567":
        return _literal(chr(int(text[1:], 8)))
    return _literal(_CONTROLS.get(kind, text[1:]))


def _literal(text: str) -> str:
    return "".join(rf"\U{ord(character):08x}" for character in text)
