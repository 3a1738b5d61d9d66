"""Notes' text made safe and useful in a terminal."""

import re
import sys
from pathlib import Path

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    """One line, with nothing that a terminal would obey."""
    return _CONTROL.sub(" ", text)


def location(root: Path, path: str, line: int | None = None) -> str:
    """`path:line`, which in a terminal is a link to the file."""
    shown = plain(f"{path}:{line}" if line else path)
    if not sys.stdout.isatty():
        return shown
    return f"\x1b]8;;{(root / path).as_uri()}\x1b\\{shown}\x1b]8;;\x1b\\"
