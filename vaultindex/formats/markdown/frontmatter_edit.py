"""Set and remove frontmatter keys as text, so that every other line keeps its bytes."""

import json
import re
from collections import Counter, deque
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from vaultindex.errors import VaultError
from vaultindex.formats.markdown.frontmatter import (
    read_properties,
    split_frontmatter,
    starts_like_frontmatter,
)
from vaultindex.formats.markdown.json_frontmatter import is_json_object, with_member
from vaultindex.formats.markdown.yaml_comments import only_comments
from vaultindex.formats.markdown.yaml_writing import styled_like, yaml_value
from vaultindex.text.folding import fold_case
from vaultindex.text.lines import line_end_of, split_lines

# Atomic groups, as Python before 3.11.5 mismatches a possessive repeat of a group.
_QUOTED = r""""(?>(?:[^"\\]|\\.)*)"|(?>(?:'[^']*+')+)"""
_KEY = re.compile(rf"""( *+)({_QUOTED}|(?!-\s)[^\s#"'](?>(?:[^:]|:(?=\S))*))[ \t]*+:(?=\s|$)""")
_BEFORE_COMMENT = re.compile(rf"(?:(?<![^\s\[{{,])(?:{_QUOTED})|[^ \t\r\n]|[ \t]++(?!#))*")
_ITEM = re.compile(r" *+- ")
_BLOCK_SCALAR = re.compile(r"[ \t]++[|>]")


class Entry(NamedTuple):
    """A key and its value: `lines[start:stop]`, of which `head` is the part up to the colon."""

    key: str
    head: str
    start: int
    stop: int


def set_lines(text: str, values: Mapping[str, str | None]) -> str:
    """Write each key as the one line `key: value`, or remove it for None.

    The values are YAML already (see `yaml_value`). Nothing is checked, so the other lines need not
    be valid YAML. Comments stay.
    """
    lines, end = _source_lines(text), line_end_of(text)
    if is_json_object("".join(lines)):
        source = "".join(f"{yaml_value(key)}: {value or ''}\n" for key, value in values.items())
        return set_properties(text, read_properties(source))
    entries = _entries(lines)
    by_key = {entry.key: entry for entry in entries}
    new: dict[str, list[str]] = {}
    for key, value in values.items():
        if value is None:
            new[key] = []
        elif entry := by_key.get(key):
            new[key] = with_comments_of(entry, lines, f"{yaml_value(key)}: {value}", end)
        else:
            new[key] = [f"{yaml_value(key)}: {value}{end}"]
    return _with_source(text, replace_entries(lines, entries, new))


def with_comments_of(entry: Entry, lines: list[str], new_line: str, end: str) -> list[str]:
    """`new_line` in place of an entry, with the comment on its line and those among its items.

    The lines may not be YAML, so a value that starts like `#42` is not taken for a comment.
    """
    first, *rest = lines[entry.start : entry.stop]
    after_colon = first[len(entry.head) :].rstrip()
    value = _without_comment(after_colon)
    comment = after_colon[len(value) :]
    if not value.strip() and comment.split()[:1] != ["#"]:
        comment = ""
    below = [] if _BLOCK_SCALAR.match(value) else list(filter(_is_comment, rest))
    return [new_line + comment + end, *below]


def set_properties(text: str, values: Mapping[str, Any], *, keep_comments: bool = False) -> str:
    """Set properties, or remove them for None, in the style that the note already has for them.

    Comments stay, but those of a removed property only with `keep_comments`.
    Refuses frontmatter that cannot be read, and an edit that would not read back as asked.
    """
    lines = _source_lines(text)
    old = read_properties("".join(lines))
    # To Obsidian, `Tags` and `tags` are one property.
    spellings = {fold_case(key): key for key in old}
    wanted = dict(old)
    for key, value in values.items():
        if not key.strip():
            raise VaultError("A property needs a name.")
        name = key if key in old else spellings.get(fold_case(key), key)
        if value is None:
            wanted.pop(name, None)
        else:
            yaml_value(value)  # Refuses what cannot be written, before anything recurses into it.
            wanted[name] = value
    if is_json_object(source := "".join(lines)):
        for key in old | wanted:
            if key not in wanted or not _same(old.get(key), wanted[key]):
                source = with_member(source, key, wanted.get(key))
        edited = _with_source(text, [source])
    else:
        end = line_end_of(text)
        edited = _with_source(text, _edit_mapping(lines, old, wanted, end, keep_comments))
    try:
        if _same(read_properties("".join(_source_lines(edited))), wanted):
            return edited
        cause = "A number may be too long, or the YAML may use anchors or {braces}."
    except VaultError as error:
        cause = str(error)
    raise VaultError(
        f"Setting {', '.join(values)[:200]} would not read back as asked, so nothing was written. "
        f"{cause} Edit it as text instead."
    )


def _same(one: object, other: object) -> bool:
    """Equality that tells `true` from 1."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


def _source_lines(text: str) -> list[str]:
    frontmatter = split_frontmatter(text)
    return split_lines(text)[1 : frontmatter.lines - 1] if frontmatter else []


def _with_source(text: str, source: list[str]) -> str:
    if frontmatter := split_frontmatter(text):
        lines = split_lines(text)
        return "".join([lines[0], *source, *lines[frontmatter.lines - 1 :]])
    if starts_like_frontmatter(text):
        raise VaultError("The frontmatter has no closing --- line. Add it, then try again.")
    fence = "---" + line_end_of(text)
    return "".join([fence, *source, fence, text]) if source else text


def _entries(lines: list[str]) -> list[Entry]:
    """The outermost keys. Comments and blank lines between two of them belong to neither."""
    entries: list[Entry] = []
    indent, in_block_scalar = None, False
    for index, line in enumerate(lines):
        found = _KEY.match(line)
        if found and (indent is None or len(found[1]) <= indent):
            indent = len(found[1])
            in_block_scalar = bool(_BLOCK_SCALAR.match(line, found.end()))
            entries.append(Entry(_key_name(found[2]), found[0], index, index + 1))
        elif entries and line.strip():
            is_scalar_text = in_block_scalar and line[: (indent or 0) + 1].isspace()
            if is_scalar_text or not _is_comment(line):
                entries[-1] = entries[-1]._replace(stop=index + 1)
    return entries


def _key_name(written: str) -> str:
    if written[0] in "\"'":
        with suppress(VaultError):
            return next(iter(read_properties(f"{written}: 0")))
    return written.rstrip(" \t")


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def replace_entries(
    lines: list[str], entries: list[Entry], new: Mapping[str, list[str]]
) -> list[str]:
    """Put each key's new lines where the key was, or else at the end."""
    unplaced = dict(new)
    result: list[str] = []
    copied = 0
    for entry in entries:
        if entry.key in new:
            result += lines[copied : entry.start] + unplaced.pop(entry.key, [])
            copied = entry.stop
    return result + lines[copied:] + [line for added in unplaced.values() for line in added]


def _edit_mapping(
    lines: list[str], old: dict[str, Any], wanted: dict[str, Any], end: str, keep_comments: bool
) -> list[str]:
    entries = _entries(lines)
    by_key = {entry.key: entry for entry in entries}
    indent = re.split("[^ ]", entries[0].head)[0] if entries else ""
    new: dict[str, list[str]] = {key: [] for key in old if key not in wanted}
    for gone in entries:
        if keep_comments and gone.key in new:
            # Any deeper, a comment could become text of a block scalar above it.
            comments = filter(None, only_comments(lines[gone.start : gone.stop]))
            new[gone.key] += (indent + comment.lstrip() for comment in comments)
    for key, value in wanted.items():
        if key in old and _same(old[key], value):
            continue
        if entry := by_key.get(key):
            written = lines[entry.start : entry.stop]
            new[key] = _edit_entry(entry.head, written, old.get(key), value, end)
        else:
            new[key] = [f"{indent}{yaml_value(key)}: {yaml_value(value, bare_dates=True)}{end}"]
    return replace_entries(lines, entries, new)


def _edit_entry(head: str, lines: list[str], old: Any, value: Any, end: str) -> list[str]:
    first, *rest = lines
    after_colon = first[len(head) :]
    written = _without_comment(after_colon)
    if rest and value and not written.strip():
        if isinstance(old, dict) and isinstance(value, dict):
            return [first, *_edit_mapping(rest, old, value, end, keep_comments=True)]
        is_list = isinstance(old, list) and isinstance(value, list)
        if is_list and (items := _edit_items(rest, old, value, end)):
            return [first, *items]
    space = written[: len(written) - len(written.lstrip())] if written.strip() else " "
    return [
        head + space + styled_like(value, written.strip()) + after_colon[len(written) :],
        *filter(None, only_comments(lines)[1:]),
    ]


def _without_comment(line: str) -> str:
    found = _BEFORE_COMMENT.match(line)
    return found[0] if found else line


def _edit_items(lines: list[str], old: list[Any], wanted: list[Any], end: str) -> list[str]:
    """A block list in which the items that stay keep their lines, and the others their comments."""
    dash = next((found[0] for line in lines if (found := _ITEM.match(line))), None)
    if dash is None:
        return []
    items: list[list[str]] = []
    above: list[str] = []
    for line, comment in zip(lines, only_comments(lines), strict=True):
        above.append(line)
        if line.startswith(dash) or line.rstrip() == dash.rstrip():
            items.append([])
        if items and line.strip() and line != comment:
            items[-1] += above
            above = []
    if len(items) != len(old):
        return []
    missing = Counter(map(json.dumps, wanted))
    staying: dict[str, deque[list[str]]] = {}
    result: list[str] = []
    previous = result
    for written, item in zip(map(json.dumps, old), items, strict=True):
        if missing[written]:
            missing[written] -= 1
            staying.setdefault(written, deque()).append(item)
            previous = item
        else:
            previous += filter(None, only_comments(item))
    for value in wanted:
        kept = staying.get(json.dumps(value))
        result += kept.popleft() if kept else [dash + yaml_value(value, bare_dates=True) + end]
    return result
