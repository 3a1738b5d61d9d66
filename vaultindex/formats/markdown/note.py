"""A note's text as records."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Any

from vaultindex.errors import VaultError
from vaultindex.formats.markdown.frontmatter import (
    read_properties,
    split_frontmatter,
    starts_like_frontmatter,
)
from vaultindex.formats.markdown.links import property_links
from vaultindex.formats.markdown.records import Note
from vaultindex.formats.markdown.structure import read_body
from vaultindex.text.folding import fold_case
from vaultindex.text.lines import with_lf

_CREATED_KEYS = ("création", "creation", "created", "date_creation", "date-created", "created_at")
_MODIFIED_KEYS = (
    "modification",
    "modified",
    "updated",
    "date_modification",
    "date-modified",
    "updated_at",
    "modified_at",
)
_DATE = re.compile(r"(?:\[\[)?([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})(?![0-9])")
_TAG_SEPARATOR = re.compile(r"[\s,]+")


def parse_note(text: str) -> Note:
    note = Note(with_lf(text))
    body_start = _read_frontmatter(note)
    read_body(note, note.text[body_start:])
    if len(note.tags) > 1:
        first_spellings: dict[str, str] = {}
        for tag in dict.fromkeys(note.tags):
            first_spellings.setdefault(fold_case(tag), tag)
        note.tags = list(first_spellings.values())
    return note


def frontmatter_problem(text: str) -> str | None:
    """Why what is meant as frontmatter cannot be read."""
    note = Note(with_lf(text))
    if starts_like_frontmatter(text):
        _read_frontmatter(note)
    return note.frontmatter_problem


def _read_frontmatter(note: Note) -> int:
    """Fill in what the frontmatter says, and return where the body starts."""
    block = split_frontmatter(note.text)
    if block is None:
        if starts_like_frontmatter(note.text):
            note.frontmatter_problem = "The frontmatter has no closing --- line."
        return 0
    try:
        note.properties = read_properties(block.source)
    except VaultError as error:
        note.frontmatter_problem = str(error)
        if not starts_like_frontmatter(note.text):
            return 0
    note.body_line = block.lines + 1
    note.links += property_links(block.source)
    for value in _texts(note, "tags"):
        names = (tag.lstrip("#") for tag in _TAG_SEPARATOR.split(value))
        note.tags += (name for name in names if name and not name.isdigit())
    note.aliases += _texts(note, "aliases")
    return block.end


def _texts(note: Note, name: str) -> Iterator[str]:
    """The values of this property, in any letter case, as text."""
    for key, value in note.properties.items():
        if key.lower() == name:
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, str | int | float) and (text := str(item).strip()):
                    yield text


def title_of(note: Note) -> str | None:
    """The `title` property, or else a level 1 heading that comes before all others."""
    opening = note.headings[0] if note.headings else None
    return next(_texts(note, "title"), opening.text if opening and opening.level == 1 else None)


def meta_dates(note: Note) -> tuple[str | None, str | None]:
    """When the frontmatter says the note was created and modified."""
    values = {fold_case(key): value for key, value in note.properties.items()}
    return _first_date(values, _CREATED_KEYS), _first_date(values, _MODIFIED_KEYS)


def _first_date(values: dict[str, Any], keys: tuple[str, ...]) -> str | None:
    for key in keys:
        if key in values and (found := _DATE.match(str(values[key]))):
            try:
                return date(*map(int, found.groups())).isoformat()
            except ValueError:
                continue
    return None
