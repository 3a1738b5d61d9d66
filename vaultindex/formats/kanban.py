"""The settings at the end of a Kanban board, which name folders, notes, tags and properties."""

import re
from collections.abc import Iterator

from vaultindex.formats.query_links import STRING
from vaultindex.formats.strings import Excerpt

_SETTINGS = re.compile(r"%%\s*+kanban:settings\s*+```[^\n]*+\n")


def board_settings(text: str) -> Iterator[Excerpt]:
    """The values that are text."""
    if "kanban:settings" in text and (opening := _SETTINGS.search(text)):
        for string in STRING.finditer(text, opening.end()):
            if string["closed"] and not text.startswith(":", string.end()):
                yield Excerpt.of_string(string)
