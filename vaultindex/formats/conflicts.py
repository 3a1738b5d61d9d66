"""The markers that git leaves in a file when it cannot merge two versions."""

import heapq
import re
from collections.abc import Collection, Iterator, Sequence

from vaultindex.formats.markdown.records import Note
from vaultindex.text.lines import split_lines

_START = "<<<<<<< "
_LINES = r"(?:(?![<=>|]{7}).*\n)*+"
_CONFLICT = re.compile(
    rf"^{_START}.*\n(?P<ours>{_LINES})(?:\|{{7}}.*\n{_LINES})?"
    rf"={{7}}\r?\n(?P<theirs>{_LINES})>{{7}} .*\n?",
    re.MULTILINE,
)


def conflict_lines(text: str) -> Iterator[int]:
    """The line on which each conflict starts."""
    line, counted = 1, 0
    for conflict in _CONFLICT.finditer(text) if _START in text else ():
        line += text.count("\n", counted, conflict.start())
        counted = conflict.start()
        yield line


def conflict_problem(note: Note) -> str | None:
    """A conflict inside a code block is somebody's example."""
    for line in conflict_lines(note.text):
        if not any(code.line < line <= code.last_line for code in note.code_blocks):
            return (
                f"Line {line} starts a git merge conflict. Keep one side, and delete the markers."
            )
    return None


def sides(text: str) -> tuple[str, str]:
    """The whole text as each side has it.

    Git moves the lines that the sides happen to share, such as a heading, out of a conflict. So
    the text between one conflict's markers may be the end of one item and the start of another.
    """
    return _CONFLICT.sub(r"\g<ours>", text), _CONFLICT.sub(r"\g<theirs>", text)


def as_conflict(ours: str, theirs: str) -> str:
    """Two versions of a passage between git's markers. Neither they nor it have a last line end."""
    return "\n".join(filter(None, [f"{_START}ours", ours, "=======", theirs, ">>>>>>> theirs"]))


def has_an_empty_side(text: str) -> bool:
    """As when one side deleted what the other changed."""
    conflicts = _CONFLICT.finditer(text)
    return not all(each["ours"].strip() and each["theirs"].strip() for each in conflicts)


def later_side(ours: str, theirs: str, keys: Collection[str]) -> str | None:
    """The one that sorts last, if they differ only in these `key: value` lines."""
    starts = tuple(f"{key}:" for key in keys)

    def other_lines(side: str) -> list[str]:
        return [line for line in split_lines(side) if not line.startswith(starts)]

    return max(ours, theirs) if other_lines(ours) == other_lines(theirs) else None


def settle_conflicts(text: str, keys: Collection[str]) -> str:
    """Settle those that concern only these `key: value` lines."""

    def settled(conflict: re.Match[str]) -> str:
        later = later_side(conflict["ours"], conflict["theirs"], keys)
        return conflict[0] if later is None else later

    return _CONFLICT.sub(settled, text)


def merged_logs(ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    """The entries of both, with those that they share once. Each starts with its time."""
    return list(heapq.merge(ours, [entry for entry in theirs if entry not in ours]))
