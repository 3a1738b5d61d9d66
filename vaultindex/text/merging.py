"""Compare versions of a text by lines, and take one edit back from under later ones."""

import re
from bisect import bisect_left
from collections import Counter
from itertools import islice

from vaultindex.text.aligning import Hunk, hunks
from vaultindex.text.lines import line_end_of, split_lines
from vaultindex.text.nesting import first_orphan, nested_count

_BOM = "\ufeff"
_ITEM_START = re.compile(r"^[\s>]*+(?:[-*+] (?:\[.\] )?)?")


class Overlap(Exception):
    """The lines that the edit wrote have changed since."""

    def __init__(self, line: int, written: list[str], found: list[str]) -> None:
        self.line, self.written, self.found = line, written, found


class Ambiguous(Exception):
    """Lines repeat there, and have changed so that the edit's place could be one of several."""

    def __init__(self, line: int) -> None:
        self.line = line


class Moved(Exception):
    """The lines that the edit wrote are elsewhere in the text now."""

    def __init__(self, line: int) -> None:
        self.line = line


class Orphaned(Exception):
    """A line that was nested since would lose its parent."""

    def __init__(self, parent: str, line: str) -> None:
        self.lines = [parent, line]


def distance(one: bytes, other: bytes) -> int:
    """How many lines only one of them has."""
    lines, other_lines = Counter(one.splitlines()), Counter(other.splitlines())
    return (lines - other_lines).total() + (other_lines - lines).total()


def without_edit(before: str, after: str, current: str) -> str:
    """`current`, which came from `after`, without the edit from `before` to `after`.

    Later edits may touch the edit's lines, as the next item of a list does, but not change them.
    """
    if current == after:
        return before
    old, base, now = (_bare_lines(text) for text in (before, after, current))
    later = _line_by_line(hunks(base, now))
    lines = split_lines(current.removeprefix(_BOM))
    end = line_end_of(current)
    lacks_final_end = bool(lines) and lines[-1] == now[-1]
    if lacks_final_end:
        lines[-1] += end
    for hunk in reversed(_line_by_line(hunks(base, old))):
        restored = old[hunk.other_start : hunk.other_stop]
        if (start := _place_of(hunk, restored, later, base, now)) is not None:
            lines[start : start + hunk.stop - hunk.start] = [line + end for line in restored]
        else:
            _check_gone(base[hunk.start : hunk.stop], restored, later, base, now)
    text = "".join(lines)
    if orphan := first_orphan(base, now, _bare_lines(text)):
        raise Orphaned(*orphan)
    if lacks_final_end:
        text = text.removesuffix("\n").removesuffix("\r")
    return _BOM + text if current.startswith(_BOM) else text


def _bare_lines(text: str) -> list[str]:
    """An editor may have changed the line ends, or added the last."""
    return [line.rstrip("\r\n") for line in split_lines(text.removeprefix(_BOM))]


def _line_by_line(found: list[Hunk]) -> list[Hunk]:
    """So that a line typed between two changed ones is no obstacle."""
    split = []
    for hunk in found:
        count = hunk.stop - hunk.start
        if hunk.is_doubtful or count != hunk.other_stop - hunk.other_start:
            split.append(hunk)
            continue
        for i in range(count):
            start, other_start = hunk.start + i, hunk.other_start + i
            split.append(Hunk(start, start + 1, other_start, other_start + 1))
    return split


def _place_of(
    hunk: Hunk, restored: list[str], later: list[Hunk], base: list[str], now: list[str]
) -> int | None:
    """Where the hunk's lines are in `now`. None if it was taken back by hand."""
    first = bisect_left(later, hunk.start, key=lambda each: each.stop)
    shift = later[first - 1].other_stop - later[first - 1].stop if first else 0
    for other in islice(later, first, None):
        if other.start > hunk.stop:
            break
        found = now[other.other_start : other.other_stop]
        is_in_place = (other.start, other.stop) == (hunk.start, hunk.stop)
        if is_in_place and (
            found == restored or (hunk.start == hunk.stop and _is_put_back(restored, found, base))
        ):
            return None
        if other.start < hunk.stop and hunk.start < other.stop:
            if hunk.is_doubtful or other.is_doubtful:
                raise Ambiguous(other.other_start + 1)
            raise Overlap(other.other_start + 1, base[other.start : other.stop], found)
        if other.start < hunk.start or other.stop == hunk.start < hunk.stop:
            shift = other.other_stop - other.stop
        elif is_in_place:  # Lines were typed where these come back. Sub-items keep their parent.
            shift += nested_count(found, restored[0])
    return hunk.start + shift


def _check_gone(
    written: list[str], restored: list[str], later: list[Hunk], base: list[str], now: list[str]
) -> None:
    """A line that is dragged elsewhere may be indented or ticked there too."""
    words = set(map(_words, written)) - set(map(_words, restored)) - {""}
    if words and (Counter(map(_words, base)) - Counter(map(_words, now))).keys().isdisjoint(words):
        typed = (at for each in later for at in range(each.other_start, each.other_stop))
        raise Moved(next(at for at in typed if _words(now[at]) in words) + 1)


def _words(line: str) -> str:
    return _ITEM_START.sub("", line)


def _is_put_back(removed: list[str], inserted: list[str], base: list[str]) -> bool:
    """Lines that other sections have too may simply be part of a new one."""
    if _has_run(base, removed):
        return inserted[: len(removed)] == removed
    return _has_run(inserted, removed)


def _has_run(lines: list[str], run: list[str]) -> bool:
    return "\n".join(["", *run, ""]) in "\n".join(["", *lines, ""])
