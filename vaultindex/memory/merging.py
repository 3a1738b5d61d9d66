"""Merge the two sides of a conflict in a memory note, by whole sections."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from vaultindex.files.git import Unmerged
from vaultindex.formats.conflicts import (
    as_conflict,
    conflict_lines,
    has_an_empty_side,
    later_side,
    merged_logs,
    settle_conflicts,
    sides,
)
from vaultindex.formats.markdown.sections import sections_of
from vaultindex.memory.state import TITLES
from vaultindex.text.lines import line_end_of, split_lines, with_lf

_STATE_BOOKKEEPING = ("updated",)

_Key = tuple[str, int]
"""A heading, and which of those with its text it is."""


def merged_sessions(text: str) -> str | None:
    """Every entry of both sides, by time. None if they differ above the first entry."""
    (our_top, ours), (their_top, theirs) = map(_split, sides(text))
    if our_top != their_top:
        return None
    return _joined([our_top, *merged_logs(list(ours.values()), list(theirs.values()))], text)


def merged_state(text: str, versions: Unmerged) -> str:
    """Each section as the side that changed it has it. One that both changed stays a conflict."""
    our_top, their_top = (_split(side)[0] for side in sides(text))
    top = later_side(our_top, their_top, _STATE_BOOKKEEPING)
    is_as_git_left_it = with_lf(text).rstrip() == with_lf(versions.merged).rstrip()
    if top is not None and is_as_git_left_it and versions.ours and versions.theirs:
        # Git merges by lines, so its own result may have an item under another's heading.
        return _joined(
            [top, *_merged_sections(versions.base, versions.ours, versions.theirs)], text
        )
    text = settle_conflicts(text, _STATE_BOOKKEEPING)
    # Without a base, nothing tells a section that one side added from one that the other cleared.
    is_uncertain = not versions.base and has_an_empty_side(text)
    if top is None or is_uncertain or not any(conflict_lines(text)):
        return text
    merged = _joined([top, *_merged_sections(versions.base, *sides(text))], text)
    return text if any(conflict_lines(merged)) else merged


def _merged_sections(base: str, our_text: str, their_text: str) -> Iterator[str]:
    before, ours, theirs = (_split(version)[1] for version in (base, our_text, their_text))
    for key in _in_order(list(ours), list(theirs)):
        old, our, their = (sections.get(key, "") for sections in (before, ours, theirs))
        if their in (old, our):
            yield our
        else:
            yield their if our == old else as_conflict(our, their)


def _split(text: str) -> tuple[str, dict[_Key, str]]:
    """The text above the first `#` or `##` section, and each of those."""
    text = with_lf(text)
    lines = split_lines(text)
    headings = [s.heading for s in sections_of(text) if s.heading.level <= 2 and not s.quote]
    starts = [0, *(heading.line - 1 for heading in headings), len(lines)]
    top, *blocks = ("".join(lines[start:stop]).rstrip() for start, stop in pairwise(starts))
    seen: Counter[str] = Counter()
    sections = {}
    for heading, block in zip(headings, blocks, strict=True):
        seen[heading.text] += 1
        sections[heading.text, seen[heading.text]] = block
    return top, sections


def _in_order(ours: list[_Key], theirs: list[_Key]) -> list[_Key]:
    """Each side's order holds. Where both added sections at one place, the standard one does."""

    def rank(key: _Key) -> int:
        return TITLES.index(key[0]) if key[0] in TITLES else len(TITLES)

    keys, place = list(ours), 0
    for key in theirs:
        if key not in ours:
            while place < len(keys) and keys[place] not in theirs and rank(keys[place]) < rank(key):
                place += 1
            keys.insert(place, key)
        place = keys.index(key) + 1
    return keys


def _joined(blocks: list[str], conflicted: str) -> str:
    line_end = line_end_of(sides(conflicted)[0])  # Git's markers may have another.
    return ("\n\n".join(filter(None, blocks)) + "\n").replace("\n", line_end)
