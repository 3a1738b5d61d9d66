"""Which lines of two versions of a text are the same ones, as far as that is certain.

A usual diff picks one of the ways in which repeated lines can be paired. This one leaves them
unpaired, inside a hunk.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, count
from typing import NamedTuple


class Hunk(NamedTuple):
    """Lines `start:stop` of one version stand where the other has `other_start:other_stop`."""

    start: int
    stop: int
    other_start: int
    other_stop: int
    is_doubtful: bool = False
    """Whether some of these lines may be unchanged, though it is not known which."""


def hunks(one: Sequence[str], other: Sequence[str]) -> list[Hunk]:
    found = []
    whole = Hunk(0, len(one), 0, len(other))
    gaps = [whole]
    while gaps:
        gap = gaps.pop()
        lines, other_lines = one[gap.start : gap.stop], other[gap.other_start : gap.other_stop]
        if lines == other_lines:
            continue
        landmarks = _landmarks(lines, other_lines)
        if gap is not whole:
            # A line that is rare only within the gap may be its like in a new section.
            sections, other_sections = _section_numbers(lines), _section_numbers(other_lines)
            landmarks = [(i, j) for i, j in landmarks if sections[i] == other_sections[j]]
        if landmarks:
            gaps += _between(gap, landmarks)
        else:
            found.append(_narrowed(gap, lines, other_lines))
    return sorted(found)


def _landmarks(one: Sequence[str], other: Sequence[str]) -> list[tuple[int, int]]:
    """The places in both of the rarest lines that each has equally often."""
    counts, other_counts = Counter(one), Counter(other)
    rarities = {
        line: (not line.strip(), times)
        for line, times in counts.items()
        if other_counts[line] == times
    }
    rarest = min(rarities.values(), default=None)
    chosen = {line for line, rarity in rarities.items() if rarity == rarest}
    places, other_places = _places(one, chosen), _places(other, chosen)
    keys = list(places)
    matcher = SequenceMatcher(None, keys, list(other_places))
    return [
        (places[key], other_places[key])
        for start, _, size in matcher.get_matching_blocks()
        for key in keys[start : start + size]
    ]


def _places(lines: Sequence[str], chosen: set[str]) -> dict[tuple[str, int], int]:
    """By the line, and how often it came before."""
    seen: defaultdict[str, Iterator[int]] = defaultdict(count)
    return {(line, next(seen[line])): at for at, line in enumerate(lines) if line in chosen}


def _section_numbers(lines: Sequence[str]) -> list[int]:
    return list(accumulate(int(_is_heading(line)) for line in lines))


def _is_heading(line: str) -> bool:
    return line.startswith("#") and line.lstrip("#").startswith(" ")


def _between(gap: Hunk, landmarks: list[tuple[int, int]]) -> Iterator[Hunk]:
    start, other_start = gap.start, gap.other_start
    for at, other_at in landmarks:
        yield Hunk(start, gap.start + at, other_start, gap.other_start + other_at)
        start, other_start = gap.start + at + 1, gap.other_start + other_at + 1
    yield Hunk(start, gap.stop, other_start, gap.other_stop)


def _narrowed(gap: Hunk, one: Sequence[str], other: Sequence[str]) -> Hunk:
    """A gap without landmarks, less the lines at its ends that one edit must have left alone."""
    most = min(len(one), len(other))
    head = next((i for i in range(most) if one[i] != other[i]), most)
    tail = next((i for i in range(most) if one[-1 - i] != other[-1 - i]), most)
    shorter, longer = sorted((one, other), key=len)
    if head + tail > most:
        # Lines were only added or removed, and that may have been anywhere among these.
        repeated, first = shorter[most - tail : head], longer[head]
        is_own_section = _is_heading(first) and first not in shorter
        if is_own_section or not _not_blank(repeated):
            return _trimmed(gap, head, most - head)
        return _trimmed(gap, most - tail, most - head)._replace(is_doubtful=True)
    gone, come = one[head : len(one) - tail], other[head : len(other) - tail]
    if gone and come and (_not_blank(gone) & set(other) or _not_blank(come) & set(one)):
        return gap._replace(is_doubtful=True)  # Several edits explain it as well as one.
    return _trimmed(gap, head, tail)


def _not_blank(lines: Sequence[str]) -> set[str]:
    """It does not matter which blank line is which."""
    return {line for line in lines if line.strip()}


def _trimmed(gap: Hunk, head: int, tail: int) -> Hunk:
    return Hunk(gap.start + head, gap.stop - tail, gap.other_start + head, gap.other_stop - tail)
