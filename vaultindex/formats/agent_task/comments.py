"""The comments in a task's description: whatever stands under `## Comments`."""

import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from vaultindex.formats.conflicts import later_side, merged_logs, sides
from vaultindex.text.lines import content_lines, line_end_of, with_lf

_HEADING = "## Comments"
_TIMED = re.compile(r"\n(?=- \d{4}-\d\d-\d\dT[\d:]+Z: )")
# Not the markdown parser: to that, a code block left open would hide the comments below it.
_CODE_OR_HEADING = re.compile(r"(?m)^(`{3,}+|~{3,}+)[^`\n]*+$(?s:.*?)^\1|^(?P<heading>##? .*)")
# A line with the blank lines above it and the indented ones below it.
_ENTRY = re.compile(r"\n++.*(?:\n++[ \t].*)*+")


class _Span(NamedTuple):
    """From the end of a heading to the end of the last line of text under it."""

    start: int
    stop: int


def _sections(text: str) -> list[_Span]:
    headings = [found for found in _CODE_OR_HEADING.finditer(text) if found["heading"]]
    stops = [*(heading.start() for heading in headings), len(text)][1:]
    return [
        _Span(heading.end(), heading.end() + len(text[heading.end() : stop].rstrip()))
        for heading, stop in zip(headings, stops, strict=True)
        if heading[0].lower().split() == _HEADING.lower().split()
    ]


def _entries(text: str) -> list[str]:
    return [entry for span in _sections(text) for entry in _ENTRY.findall(text, *span)]


def has_comments(description: str) -> bool:
    return bool(_entries(description))


def _with_section(text: str) -> tuple[str, _Span]:
    """The text, with a heading for comments if it had none, and the place of the last ones."""
    if sections := _sections(text):
        return text, sections[-1]
    text = f"{text.rstrip()}\n\n{_HEADING}"
    return text, _Span(len(text), len(text))


def new_comment(body: str, comment: str, time: str) -> tuple[int, list[str]]:
    """How many of the body's lines stay above a new comment, and the lines to put there."""
    first, *rest = content_lines(comment)
    new = [f"- {time}: {first}", *(f"  {line}".rstrip() for line in rest)]
    if not (sections := _sections(body)):
        filled = body.rstrip()
        return filled.count("\n") + 1 if filled else 0, ["", _HEADING, "", *new]
    entries = _ENTRY.findall(body, *sections[-1])
    gap = [] if entries and _TIMED.search(entries[-1]) else [""]
    return body.count("\n", 0, sections[-1].stop) + 1, gap + new


def with_comments_of(old: str, description: str) -> str:
    """Add the comments that a new description lacks. Its writer may never have seen them."""
    present = Counter(tuple(entry.split()) for entry in _entries(description))
    lacking = ""
    for entry in _entries(old):
        words = tuple(entry.split())
        if present[words]:
            present[words] -= 1
        else:
            lacking += entry
    if not lacking:
        return description
    description, (_, stop) = _with_section(description)
    return (description[:stop] + lacking + description[stop:]).lstrip("\n")


def with_both_sides_comments(text: str, keys: Collection[str]) -> str | None:
    """Settle a merge conflict, unless the sides differ in more than comments and these keys."""
    tops, logs, ends = [], [], []
    for side, (start, stop) in (_with_section(with_lf(side)) for side in sides(text)):
        untimed, *timed = _TIMED.split(side[start:stop])
        tops.append((side[:start] + untimed).rstrip())
        logs.append([item.rstrip() for item in timed])
        ends.append(side[stop:].rstrip())
    top = later_side(tops[0], tops[1], keys)
    if top is None or not any(logs) or ends[0] != ends[1]:
        return None
    merged = "\n".join([top, "", *merged_logs(*logs)])
    return f"{merged}{ends[0]}\n".replace("\n", line_end_of(text))
