"""Notes' text made safe and useful in a terminal."""

import re
import sys
from pathlib import Path
from unicodedata import east_asian_width

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_ESCAPE = re.compile(r"\x1b\[[0-9;]*m|\x1b\]8;;[^\x1b]*\x1b\\")
# A word with the spaces before it. A link counts as one word, so that it stays clickable.
_WORD = re.compile(r"( *+)((?:\x1b\]8;;file:.*?\x1b\]8;;\x1b\\|[^ ])++)")


def plain(text: str) -> str:
    """One line, with nothing that a terminal would obey."""
    return _CONTROL.sub(" ", text)


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def link_label(link: re.Match[str]) -> str:
    """What Obsidian shows for a match of a wikilink's target and alias."""
    return link[2] or link[1].rpartition("/")[2]


def wrapped(line: str, indent: int) -> str:
    """In a terminal, the styled line broken between words, with the later parts indented."""
    if not sys.stdout.isatty():
        return line
    import shutil

    columns = shutil.get_terminal_size().columns
    parts: list[str] = []
    used = 0
    for gap, word in _WORD.findall(line.rstrip(" ")):
        width = sum(map(_columns_of, _ESCAPE.sub("", word)))
        # A word longer than a line, such as a Chinese sentence, is left to the terminal.
        if parts and used + len(gap) + width > columns >= indent + width:
            parts.append("\n" + " " * indent + word)
            used = indent + width
        else:
            parts.append(gap + word)
            used = (used + len(gap) + width) % columns or columns
    return "".join(parts)


def _columns_of(letter: str) -> int:
    return 2 if east_asian_width(letter) in ("W", "F") else 1


def location(root: Path, path: str, line: int | None = None) -> str:
    """`path:line`, which in a terminal is a link to the file."""
    shown = plain(f"{path}:{line}" if line else path)
    if not sys.stdout.isatty():
        return shown
    return f"\x1b]8;;{(root / path).as_uri()}\x1b\\{shown}\x1b]8;;\x1b\\"
