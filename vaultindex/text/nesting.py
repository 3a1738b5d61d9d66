"""Which line an indented one belongs to, such as a sub-item or a paragraph in a list item."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

_MARGIN = re.compile(r"(?: *+> ?)*+([ \t]*+)")


def nested_count(lines: Sequence[str], beside: str) -> int:
    """How many of the first lines would belong to the line `beside`, if it stood above them."""
    count = 0
    for number, line in enumerate(lines, 1):
        if (indent := _indent(line)) is not None:
            if indent <= (_indent(beside) or 0):
                break
            count = number
    return count


def first_orphan(
    base: Sequence[str], now: Sequence[str], planned: Sequence[str]
) -> tuple[str, str] | None:
    """A parent and a line nested in it since `base`, which `planned` takes from that parent."""
    pairs, planned_pairs = Counter(_pairs(now)), Counter(_pairs(planned))
    removed, added = Counter(now) - Counter(planned), Counter(planned) - Counter(now)
    # A parent that is only reworded, as by reopening a task, keeps what is nested in it.
    under_added = {line for parent, line in planned_pairs - pairs if parent in added}
    for parent, line in (pairs - Counter(_pairs(base))) & (pairs - planned_pairs):
        if not (parent in removed and line in under_added):
            return parent, line
    return None


def _pairs(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each nested line, after its parent."""
    parents: list[tuple[int, str]] = []
    for line in lines:
        if (indent := _indent(line)) is not None:
            while parents and parents[-1][0] >= indent:
                parents.pop()
            if parents:
                yield parents[-1][1], line
            parents.append((indent, line))


def _indent(line: str) -> int | None:
    """After any quote marks. None for a blank line."""
    margin = _MARGIN.match(line)
    return len(margin[1].expandtabs(4)) if margin and margin.end() < len(line) else None
