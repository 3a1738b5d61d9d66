"""A note as Dataview's page: its tags, aliases and day, and where each field's values come from."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from vaultindex.formats.dataview.inline_fields import (
    LONGEST_LINE,
    InlineField,
    item_fields,
    line_fields,
)
from vaultindex.formats.dataview.literals import DATE
from vaultindex.formats.dataview.names import simple_name
from vaultindex.formats.markdown.records import ListItem, Note
from vaultindex.text.js_values import number_text, trim

Source = str | list[Any]
"""An inline field's text, or a list that holds one frontmatter value."""

_TAG_SEPARATOR = re.compile(r"[,\s]+")
_ALIAS_SEPARATOR = re.compile(",")
_QUOTED_LINK = re.compile(r"""(["'])(?:\[\[[^\[\]]*+\]\]|\[[^\[\]]*+\]\([^\[\]]*\))\1""")


class FoundField(NamedTuple):
    line: int
    field: InlineField
    on_task: bool


def find_fields(note: Note, lines: list[str]) -> Iterator[FoundField]:
    """In Dataview's order: those of list items, then the others. A task's emoji are left out."""
    has_separator = "::" in note.text
    for item in note.list_items:
        is_task = item.symbol is not None
        if (has_separator and "::" in item.text) or not (is_task or item.text.isascii()):
            for field in item_fields(item.text, is_task):
                if not (is_task and field.is_emoji):
                    yield FoundField(_line_of(field, item), field, is_task)
    if has_separator:
        in_lists = _lines_in_lists(note, lines)
        for number, line in enumerate(lines, 1):
            if "::" in line and number not in in_lists and len(line) <= LONGEST_LINE:
                yield from (FoundField(number, field, False) for field in line_fields(line))


def _line_of(field: InlineField, item: ListItem) -> int:
    return item.line + item.text.count("\n", 0, field.start) if item.line_count > 1 else item.line


def _lines_in_lists(note: Note, lines: list[str]) -> set[int]:
    """In a quote, only the items' own lines."""
    numbers: set[int] = set()
    for item in note.list_items:
        if item.parent is None and not lines[item.line - 1].lstrip().startswith(">"):
            numbers.update(range(item.line, item.last_line + 1))
        else:
            numbers.update(range(item.line, item.line + item.line_count))
    return numbers


def field_sources(frontmatter: dict[str, Any], found: list[FoundField]) -> dict[str, list[Source]]:
    """By the keys as they are written."""
    sources: dict[str, list[Source]] = {key: [[value]] for key, value in frontmatter.items()}
    sources.pop("position", None)  # Obsidian once kept its own value there.
    for _, field, on_task in found:
        if not on_task:
            sources.setdefault(field.key, []).append(field.value)
    return sources


def with_simple_names(sources: dict[str, list[Source]]) -> dict[str, list[Source]]:
    """Each field also goes by its simple name, unless a key is written that way."""
    named = dict(sources)
    for key, values in sources.items():
        name = simple_name(key)
        if name and name not in sources:
            named[name] = named.get(name, []) + values
    named.pop("file", None)
    return named


def day_field(sources: dict[str, list[Source]]) -> str | None:
    """The date, as written, of the first `date` or `day` field that has one."""
    for key, (first, *_) in sources.items():
        if key.lower() in ("date", "day"):
            text = first if isinstance(first, str) else first[0]
            if isinstance(text, str) and DATE.fullmatch(text):
                return text
    return None


def page_tags(note: Note, frontmatter: dict[str, Any]) -> list[str]:
    """Without `#`, and once in each spelling: the body's, then those of `tags` and `tag`."""
    tags = note.body_tags.copy()
    for key, value in frontmatter.items():
        if key.lower() in ("tags", "tag"):
            tags += (tag.removeprefix("#") for tag in _split(value, _TAG_SEPARATOR))
    return list(dict.fromkeys(tags))


def loose_link_lines(note: Note) -> list[int]:
    """Obsidian counts `"[[Note]]"` in frontmatter, but not `[[Note]]` or `see [[Note]]`."""
    numbers = {link.line for link in note.links if link.line < note.body_line}
    if not numbers:
        return []
    lines = note.text.split("\n", note.body_line)
    return [number for number in sorted(numbers) if not _QUOTED_LINK.search(lines[number - 1])]


def page_aliases(frontmatter: dict[str, Any]) -> list[str]:
    aliases: list[str] = []
    for key, value in frontmatter.items():
        if key.lower() in ("aliases", "alias") and value:
            if isinstance(value, list):
                aliases += (trim(_as_text(item)) for item in value)
            else:
                aliases += _split(value, _ALIAS_SEPARATOR)
    return list(dict.fromkeys(aliases))


def _split(value: Any, separator: re.Pattern[str]) -> list[str]:
    if isinstance(value, list):
        return [part for item in value if item for part in _split(item, separator)]
    parts = [] if value is None else separator.split(_as_text(value))
    return list(filter(None, map(trim, parts)))


def _as_text(value: Any) -> str:
    """As JavaScript's `String(value)`."""
    if isinstance(value, str):
        return value
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list):
        return ",".join("" if item is None else _as_text(item) for item in value)
    return "[object Object]" if isinstance(value, dict) else number_text(value)
