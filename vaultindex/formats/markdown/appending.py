"""Add text to a note or a section without disturbing what is around it."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from vaultindex.errors import VaultError
from vaultindex.formats.markdown.containment import closers_of, parse_to_end
from vaultindex.formats.markdown.frontmatter import split_frontmatter
from vaultindex.formats.markdown.sections import (
    HASHES,
    QUOTE,
    MissingHeading,
    Section,
    above_closing_rule,
    content_end,
    find_section,
    level_and_name,
    named,
    section_called,
    sections_of,
)
from vaultindex.text.lines import content_lines, filled_range, splice, split_lines

_LIST_ITEM = re.compile(r"[ \t]*+(?:[-*+]|\d{1,9}[.)])(?:\s|$)")
_TABLE_RULE = re.compile(r"[> ]*+(?:\| *+:?-{3,}+:? *+)++\|? *+")
_LONE_BLOCK_ID = re.compile(r"\^[A-Za-z0-9-]++\s*+$")


class Appended(NamedTuple):
    text: str
    line: int
    """Where the added content begins, from 1."""


def append(text: str, content: str, heading: str | None = None, create: bool = False) -> Appended:
    """Add `content` at the end of a section, or of the note. `create` adds a missing heading."""
    lines, block = split_lines(text), _lines_to_add(content)
    section = None
    title: list[str] = []
    may_be_left_open = True
    if heading is not None:
        note, may_be_left_open = parse_to_end(text)
        sections = sections_of(text, note)
        try:
            section = section_called(heading, sections)
        except MissingHeading:
            if not create:
                raise
            section, title = _new_heading(sections, heading)
    stop = above_closing_rule(lines, section) if section else content_end(lines)
    gap = [""]
    if section:
        title, block, gap = map(section.inside, (title, block, gap))
    at = filled_range(lines, 0, stop)[1]
    if not title and (above_id := _end_above_block_id(lines[:at], block)):
        at = stop = above_id

    closers = closers_of(text) if may_be_left_open and stop == len(lines) else []
    under_heading = section is not None and at == section.start == stop
    if closers:
        at, lead = stop, [*closers, ""]
    elif not title and _joins(lines[:at], block, under_heading):
        lead = []
    elif stop == len(lines) and at < stop:
        at, lead = stop, []
    else:
        lead = gap if at else []
    new_lines = [*lead, *title, *block, *gap_before(lines, at)]
    return Appended(splice(text, at, at, new_lines), at + len(lead) + len(title) + 1)


def prepend(text: str, content: str, heading: str | None) -> str:
    """Put `content` first in a section, or first after the frontmatter."""
    lines, block = split_lines(text), _lines_to_add(content)
    frontmatter = split_frontmatter(text)
    start, stop = frontmatter.lines if frontmatter else 0, len(lines)
    gap = [""]
    if heading:
        section = find_section(text, heading)
        start, stop = section.start, section.stop
        block, gap = section.inside(block), section.inside(gap)
    at, end = filled_range(lines, start, stop)
    if at == end:
        block += gap_before(lines, at)
    elif lines[at].lstrip("> ").startswith("|") or not _continues(block, lines[at]):
        block += gap
    return splice(text, at, at, block)


def _end_above_block_id(lines: list[str], block: list[str]) -> int | None:
    """The end of a last table or list that `block` only continues, if its id stands below it."""
    if len(lines) < 3 or lines[-2].strip() or not _LONE_BLOCK_ID.match(lines[-1]):
        return None
    end = filled_range(lines, 0, len(lines) - 1)[1]
    is_one_piece = all(
        _continues(block[:1], line) or (line[:1].isspace() and line.strip()) for line in block
    )
    return end if is_one_piece and _joins(lines[:end], block) else None


def _joins(above: list[str], block: list[str], under_heading: bool = False) -> bool:
    is_a_table = len(block) > 1 and _TABLE_RULE.fullmatch(block[1])
    return not is_a_table and _continues(above, block[0], under_heading)


def _lines_to_add(content: str) -> list[str]:
    if not (block := content_lines(content)):
        raise VaultError("There is nothing to add: the content is empty.")
    return block


def gap_before(lines: Sequence[str], index: int) -> list[str]:
    """A blank line, if `lines[index]` would otherwise run on from text put above it."""
    follows = lines[index] if index < len(lines) else ""
    return [""] if follows.strip() and not HASHES.match(follows) else []


def _new_heading(sections: list[Section], heading: str) -> tuple[Section | None, list[str]]:
    """The section that a missing heading goes in, if it names one, and the heading's lines."""
    level, name = level_and_name(heading)
    parent_name, _, child = name.rpartition(" > ")
    parent = None
    if parent_name and named(sections, parent_name):
        parent = section_called(parent_name, sections)
        if parent.heading.level == 6:
            raise VaultError(f'"{parent_name}" is a heading of level 6, so none can go below it.')
        level, name = parent.heading.level + 1, child
    title = f"{'#' * (level or 2)} {name}"
    if closers_of(title, below="%%"):
        raise VaultError(f'The heading "{name[:200]}" would open a comment. Leave out its %%.')
    return parent, [title, ""]


def _continues(above: list[str], first: str, under_heading: bool = False) -> bool:
    """Whether `first` belongs right below `above`: an item in a list, or a row in a table."""
    if quote := QUOTE.match(first):
        inside = takewhile(lambda line: line.startswith(quote[0]), reversed(above))
        above, first = [line[quote.end() :] for line in inside][::-1], first[quote.end() :]
        under_heading = False
    if first.startswith("|"):
        return bool(above) and above[-1].startswith("|")
    if not _LIST_ITEM.match(first):
        return False
    for line in reversed(above):
        if _LIST_ITEM.match(line):
            return True
        if line[:1].strip():
            break
    return under_heading
