"""Keep a caller's text from ending its section, or from hiding what follows it."""

import re
from itertools import pairwise

from vaultindex.formats.markdown.note import parse_note
from vaultindex.formats.markdown.records import Heading, Note
from vaultindex.text.lines import content_lines, splice, with_lf

_UNDERLINE = re.compile(r"[ \t>]*+(?:=++|-++)[ \t]*+$")
_BLOCK_OPENER = re.compile(r"```|~~~|%%|<[!?]|<(?:pre|script|style|textarea)", re.I)
_FENCE_OR_RAW_TAG = re.compile(r"(`{3,}|~{3,})|<(pre|script|style|textarea)", re.I)
_HTML_ENDS = {"<!--": "-->", "<?": "?>", "<![": "]]>", "<!": ">"}


def contained(text: str, level: int = 6) -> str:
    """A caller's text, made unable to end a section of `level`, hide what follows it, or open
    frontmatter. Such headings are escaped, and what is left open is closed. Deeper headings stay.
    """
    original = content_lines(text)
    lines = original.copy()
    if lines and lines[0].startswith("---"):
        lines[0] = "\\" + lines[0]
    # An escaped heading is a paragraph, which can change how the lines below it are read.
    for _ in range(4):
        text = "\n".join(lines)
        note = parse_note(text)
        headings = [each for each in note.headings + note.headings_in_html if each.level <= level]
        if not headings:
            return "\n".join([*lines, *closers_of(text, below="%%")])
        for heading in headings:
            _escape_heading(lines, heading)
    return "\n".join(fenced(original))


def fenced(lines: list[str], language: str = "") -> list[str]:
    """A code block that none of its lines can end."""
    longest = max(map(len, re.findall("`*", "\n".join(lines))))
    fence = "`" * max(3, longest + 1)
    return [fence + language, *lines, fence]


def _escape_heading(lines: list[str], heading: Heading) -> None:
    index = heading.last_line - 1
    line = lines[index]
    at = line.index("#") if heading.line == heading.last_line else _mark_column(line)
    lines[index] = f"{line[:at]}\\{line[at:]}"
    # A rule below would now underline this line.
    while (index := index + 1) < len(lines) and _UNDERLINE.match(line := lines[index]):
        at = _mark_column(line)
        lines[index] = f"{line[:at]}\\{line[at:]}"


def _mark_column(underline: str) -> int:
    return len(underline) - len(underline.lstrip(" \t>"))


def with_rules_apart(text: str, *earlier: str) -> str:
    """Where removing lines has put a rule right below a paragraph, which would make that a heading,
    a blank line parts them. Two that stood together in an `earlier` version stay so.
    """
    known = {pair for version in earlier for pair in _underlined(version).values()}
    if new := {line for line, pair in _underlined(text).items() if pair not in known}:
        for heading in reversed(parse_note(text).headings):
            if heading.last_line in new:
                text = splice(text, heading.last_line - 1, heading.last_line - 1, [""])
    return text


def _underlined(text: str) -> dict[int, tuple[str, str]]:
    """By its number, each line that could be an underline, after the line above it."""
    pairs = enumerate(pairwise(with_lf(text).split("\n")), 2)
    return {line: pair for line, pair in pairs if _UNDERLINE.match(pair[1])}


def closers_of(text: str, below: str = "") -> list[str]:
    """The lines that end a code block, HTML block or comment which `text` leaves open.

    A `%%` within a line opens a comment only if another follows, as one may `below`.
    """
    if not _BLOCK_OPENER.search(text):
        return []
    text = with_lf(text).removesuffix("\n") + "\n"
    note, is_left_open = parse_to_end(text, below)
    if not is_left_open:
        return []
    closers = _block_closer(text, note.body_line)
    is_in_comment = not closers or parse_to_end(f"{text}{closers[0]}\n", below)[1]
    return [*closers, "", "%%"] if is_in_comment else closers


def unclosed_line(text: str) -> int | None:
    """The line that starts the code block, HTML block or comment which `text` leaves open."""
    if not closers_of(text):
        return None
    lines = with_lf(text).split("\n")
    openers = [index for index, line in enumerate(lines) if _BLOCK_OPENER.search(line)]
    return next(at + 1 for at in reversed(openers) if not closers_of("\n".join(lines[:at])))


def forgotten_fence(text: str, hidden: list[int]) -> int | None:
    """The line of a code block that has one of the `hidden` lines, and only a later one's end."""
    lines = with_lf(text).split("\n")
    for block in parse_note(text).code_blocks:
        fence = _FENCE_OR_RAW_TAG.search(lines[block.line - 1])
        has_hidden_line = any(block.line < line <= block.last_line for line in hidden)
        if fence and has_hidden_line and re.search(rf"(?m)^{fence[0]}+\w", block.source):
            return block.line
    return None


def parse_to_end(text: str, below: str = "") -> tuple[Note, bool]:
    """The note's headings, and whether it leaves something open that would hide one more."""
    text = with_lf(text).removesuffix("\n") + "\n"
    note = parse_note(f"{text}\n# end\n\n{below}")
    is_seen = bool(note.headings) and note.headings[-1].line == text.count("\n") + 2
    if is_seen:
        note.headings.pop()
    return note, not is_seen


def _block_closer(text: str, body_line: int) -> list[str]:
    import pyromark

    body = text.split("\n", body_line - 1)[-1] + "\n# end"
    *_, (_, span) = pyromark.events_with_range(body)
    last_block = body.encode()[span["start"] :].decode().lstrip()
    if opener := _FENCE_OR_RAW_TAG.match(last_block):
        return [opener[1] or f"</{opener[2].lower()}>"]
    return [end for start, end in _HTML_ENDS.items() if last_block.startswith(start)][:1]
