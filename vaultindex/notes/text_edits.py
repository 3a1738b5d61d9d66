"""`edit_note`'s operations as pure functions of a note's text."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, NamedTuple
from unicodedata import normalize

from vaultindex.calls.call import as_argument
from vaultindex.errors import VaultError
from vaultindex.files.writer import check_write_size
from vaultindex.formats.markdown.appending import append, gap_before, prepend
from vaultindex.formats.markdown.containment import forgotten_fence, unclosed_line
from vaultindex.formats.markdown.frontmatter import split_frontmatter
from vaultindex.formats.markdown.frontmatter_edit import set_properties
from vaultindex.formats.markdown.sections import (
    HASHES,
    RULE,
    Section,
    above_closing_rule,
    find_section,
)
from vaultindex.text.lines import (
    content_lines,
    filled_range,
    line_end_of,
    splice,
    split_lines,
    with_lf,
)

Operation = Literal["append", "prepend", "replace", "set_properties"]

# The first of each is required.
_ARGUMENTS = {
    "append": ("content", "heading"),
    "prepend": ("content", "heading"),
    "replace": ("content", "heading", "find", "all"),
    "set_properties": ("properties",),
}


class Edited(NamedTuple):
    text: str
    removed: str = ""
    times: int | None = None
    """How many times `removed` was replaced, if all its occurrences were."""


@dataclass(frozen=True)
class Edit:
    operation: Operation
    content: str | None = None
    heading: str | None = None
    find: str | None = None
    properties: dict[str, Any] | None = None
    all: bool = False

    def __post_init__(self) -> None:
        taken = _ARGUMENTS[self.operation]
        if getattr(self, taken[0]) is None:
            raise VaultError(f"{self.operation} needs `{taken[0]}`.")
        for name in ("content", "heading", "find", "properties", "all"):
            if getattr(self, name) and name not in taken:
                raise VaultError(
                    f"{self.operation} does not take `{name}`, only {' and '.join(taken)}."
                )
        # Blank is not the same as absent here: it would widen the edit to a section or the note.
        if self.operation == "replace" and self.find == "":
            raise VaultError("`find` is empty. Give the text to replace, or leave it out.")
        if self.all and not self.find:
            raise VaultError("`all` needs `find`, the text to replace everywhere.")

    @property
    def replaces_the_note(self) -> bool:
        return self.operation == "replace" and not (self.find or self.heading)

    def apply(self, text: str) -> Edited:
        content = self.content or ""
        if self.operation == "set_properties":
            return change_properties(text, self.properties or {})
        if self.operation == "append":
            return Edited(append(text, content, self.heading or None).text)
        if self.operation == "prepend":
            return Edited(prepend(text, content, self.heading))
        if self.find:
            return replace_found(text, content, self.find, self.heading, self.all)
        if self.heading:
            return replace_section(text, content, self.heading)
        return Edited(in_line_ends_of(text, content))


def replace_section(text: str, content: str, heading: str) -> Edited:
    """Replace what is under a heading, subsections included. The blank lines around it stay."""
    lines, block = split_lines(text), content_lines(content)
    section = find_section(text, heading)
    _refuse_hidden_sections(text, lines, section)
    title = [line.strip() for line in lines[section.heading.line - 1 : section.start]]
    if [line.strip() for line in block[: len(title)]] == title:
        # read_note gives a section with its heading, and callers send it back that way.
        block = content_lines("\n".join(block[len(title) :]))
    has_rule = bool(block and RULE.match(block[-1]))
    stop = section.stop if has_rule else above_closing_rule(lines, section)
    start, stop = filled_range(lines, section.start, stop)
    new_lines = section.inside(block) + gap_before(lines, stop) if block else []
    return Edited(splice(text, start, stop, new_lines), "".join(lines[start:stop]))


def _refuse_hidden_sections(text: str, lines: list[str], section: Section) -> None:
    """An unclosed block makes the section run on through those that its author sees below it."""
    like_headings = [
        number
        for number, line in enumerate(lines[section.start : section.stop], section.start + 1)
        if (hashes := HASHES.match(line)) and len(hashes[1]) <= section.heading.level
    ]
    if not like_headings:
        return
    line = forgotten_fence(text, like_headings) or unclosed_line(text)
    if line and section.start < line <= section.stop:
        raise VaultError(
            f"Line {line} opens a code block or comment that is not closed, so the sections "
            "below it would be replaced too. Close it with `find`, then try again."
        )


def replace_found(text: str, content: str, find: str, heading: str | None, all: bool) -> Edited:
    """Replace `find`, whatever its line ends and the form of its accents."""
    start, stop = 0, len(text)
    if heading:
        lines, section = split_lines(text), find_section(text, heading)
        start, stop = (sum(map(len, lines[:n])) for n in (section.heading.line - 1, section.stop))
    scope, find = with_lf(text[start:stop]), with_lf(find)
    found = list(islice(_occurrences(scope, find, may_overlap=not all), None if all else 2))
    if not found:
        raise VaultError(
            f'"{find[:200]}" is not in the {"section" if heading else "note"}. '
            "Read it again, and copy the text exactly."
        )
    if len(found) > 1 and not all:
        first, second = (_line_at(text, _offset_in(text, start, at)) for at, _ in found)
        raise VaultError(
            f'"{find[:200]}" occurs more than once, as on lines {first} and {second}. Add the '
            f"text around it, give a heading, or replace each with {as_argument('all', True)}."
        )
    check_write_size(len(found) * (len(content) - len(find)))
    kept, removed = [], ""
    copied, offset, offset_in_scope = 0, start, 0
    for at, end in found:
        match_start = _offset_in(text, offset, at - offset_in_scope)
        offset, offset_in_scope = _offset_in(text, match_start, end - at), end
        kept.append(text[copied:match_start])
        removed, copied = text[match_start:offset], offset
    edited = in_line_ends_of(text, content).join([*kept, text[copied:]])
    return Edited(edited, removed, len(found) if all else None)


def _occurrences(text: str, find: str, may_overlap: bool) -> Iterator[tuple[int, int]]:
    """Where each starts and ends, in order."""
    spellings = {find, normalize("NFC", find), normalize("NFD", find)}
    starts = {spelling: text.find(spelling) for spelling in spellings}
    while starts := {spelling: at for spelling, at in starts.items() if at >= 0}:
        at = min(starts.values())
        end = at + max(len(spelling) for spelling in starts if starts[spelling] == at)
        yield at, end
        resume = at + 1 if may_overlap else end
        for spelling in starts:
            if starts[spelling] < resume:
                starts[spelling] = text.find(spelling, resume)


def change_properties(text: str, properties: dict[str, object]) -> Edited:
    edited = set_properties(text, properties)
    old, new = (split_frontmatter(version) for version in (text, edited))
    if not (old and new):
        return Edited(edited)
    kept = Counter(split_lines(new.source))
    removed = []
    for line in split_lines(old.source):
        kept[line] -= 1
        if kept[line] < 0:
            removed.append(line)
    return Edited(edited, "".join(removed))


def _offset_in(text: str, start: int, count: int) -> int:
    """The offset `count` characters after `start`, counting each CRLF as one."""
    while (pair := text.find("\r\n", start, start + count + 1)) >= 0:
        count -= pair - start + 1
        start = pair + 2
    return start + count


def _line_at(text: str, offset: int) -> int:
    return with_lf(text[:offset]).count("\n") + 1


def in_line_ends_of(text: str, content: str) -> str:
    return with_lf(content).replace("\n", line_end_of(text))
