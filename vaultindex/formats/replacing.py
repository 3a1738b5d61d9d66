"""Replace a name wherever a note, canvas or base uses it, and change no other byte.

A `Renamer` finds the name in one plain text. This module hands it every text that a file holds,
however it is nested and quoted, and puts the answers back in their places.
"""

from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

from vaultindex.errors import VaultError
from vaultindex.formats.canvas import card_values
from vaultindex.formats.kanban import board_settings
from vaultindex.formats.markdown.frontmatter import split_frontmatter
from vaultindex.formats.markdown.note import parse_note
from vaultindex.formats.markdown.records import CodeBlock, Note
from vaultindex.formats.markdown.references import (
    DEEPEST_ADMONITION,
    QUERY_LANGUAGES,
    TASKS_PROPERTY,
    VERBATIM_HTML,
    inline_query_source,
)
from vaultindex.formats.strings import Excerpt, Positions, YamlScalar, quoted, yaml_scalars
from vaultindex.text.folding import fold_case
from vaultindex.text.lines import split_lines, with_lf


class Replacement(NamedTuple):
    start: int
    stop: int
    """Offsets on one line of a text with LF line ends."""
    new: str | None
    """None where the text may mean the name, but is not safe to change."""


class Replaced(NamedTuple):
    text: str
    lines_left: list[int]


class Renamer:
    clue: str
    """Case-folded. A text without it does not use the name."""

    def in_note(self, note: Note) -> Iterable[Replacement]:
        """Outside its queries."""
        return ()

    def in_query(self, language: str, source: str) -> Iterable[Replacement]:
        return ()

    def in_base(self, scalar: YamlScalar) -> Iterable[Replacement]:
        return self.in_query("base", scalar.excerpt.text)


def renamed(kind: str, text: str, renamer: Renamer) -> Replaced:
    """Raises if a file of that kind with this text does not parse."""
    source = with_lf(text)
    if kind == "note":
        return replaced(text, _in_note(source, renamer, 0))
    if kind == "base":
        return replaced(text, _in_base(source, renamer))
    cards = [value for key, value, _ in card_values(source) if key == "text"]
    return replaced(
        text, [each for card in cards for each in lifted(card, _in_note(card.text, renamer, 0))]
    )


def replaced(text: str, replacements: Iterable[Replacement]) -> Replaced:
    """`text` may have any line ends. Of replacements that overlap, the first counts."""
    in_order = sorted(replacements, key=attrgetter("start"))
    if not in_order:
        return Replaced(text, [])
    positions = Positions(with_lf(text))
    line_starts = [0]
    for line in split_lines(text):
        line_starts.append(line_starts[-1] + len(line))
    parts: list[str] = []
    copied, left = 0, set()
    for start, stop, new in in_order:
        number = positions.line(start)
        shift = line_starts[number - 1] - positions.offset(number, 0)
        if start + shift < copied:
            continue
        if new is None:
            left.add(number)
        else:
            parts += text[copied : start + shift], new
            copied = stop + shift
    return Replaced("".join(parts) + text[copied:], sorted(left))


def lifted(excerpt: Excerpt, replacements: Iterable[Replacement]) -> Iterator[Replacement]:
    """Replacements in an excerpt's text, as replacements in the whole."""
    for start, stop, new in replacements:
        written = None if new is None else quoted(new, excerpt.quoting)
        yield Replacement(excerpt.in_whole(start), excerpt.in_whole(stop), written)


def in_frontmatter(
    note: Note,
    in_scalar: Callable[[YamlScalar], Iterator[Replacement]],
    in_broken: Callable[[str], Iterator[Replacement]],
) -> Iterator[Replacement]:
    """`in_broken` is given frontmatter that is not YAML, such as a template's."""
    frontmatter = split_frontmatter(note.text)
    if not frontmatter or note.body_line == 1:
        return
    start = note.text.index("\n") + 1
    source = Excerpt(note.text, start, start + len(frontmatter.source))
    try:
        found = [
            each
            for scalar in yaml_scalars(source.text)
            for each in lifted(scalar.excerpt, in_scalar(scalar))
        ]
    except VaultError:
        found = list(in_broken(source.text))
    yield from lifted(source, found)


def _in_query_property(note: Note, renamer: Renamer) -> Iterator[Replacement]:
    def in_scalar(scalar: YamlScalar) -> Iterator[Replacement]:
        if scalar.keys == (TASKS_PROPERTY,) and not scalar.is_key:
            yield from renamer.in_query("tasks", scalar.excerpt.text)

    if TASKS_PROPERTY in note.properties:
        yield from in_frontmatter(note, in_scalar, in_broken=lambda source: iter(()))


def _in_board_settings(text: str, renamer: Renamer) -> Iterator[Replacement]:
    """Only listed, as each setting has its own idea of a name."""
    for value in board_settings(text):
        if f"/{renamer.clue}/" in f"/{fold_case(value.text).removeprefix('#')}/":
            yield from lifted(value, [Replacement(0, 0, None)])


def _in_note(text: str, renamer: Renamer, depth: int) -> Iterator[Replacement]:
    note, positions = parse_note(text), Positions(text)
    if note.size_problem:
        raise VaultError(note.size_problem)
    yield from renamer.in_note(note)
    yield from _in_query_property(note, renamer)
    yield from _in_board_settings(text, renamer)
    for block in note.code_blocks:
        inner = list(_in_block(block.language, block.source, renamer, depth))
        yield from _out_of_block(block, inner, positions)
    for query in note.inline_queries:
        language, source = inline_query_source(note, query, positions)
        yield from lifted(source, renamer.in_query(language, source.text))
    for markup in note.html:
        at = positions.offset(markup.line, markup.column)
        for fence in VERBATIM_HTML.finditer(text, at, at + len(markup.text)):
            if fence["fence"]:
                source = Excerpt(text, *fence.span("source"))
                language = fence["language"].lower()
                yield from lifted(source, _in_block(language, source.text, renamer, depth))


def _in_block(language: str, source: str, renamer: Renamer, depth: int) -> Iterable[Replacement]:
    if language == "base":
        try:
            return _in_base(source, renamer)
        except VaultError:
            return [Replacement(0, 0, None)] if renamer.clue in fold_case(source) else []
    if language in QUERY_LANGUAGES:
        return renamer.in_query(language, source)
    if language.startswith("ad-") and depth < DEEPEST_ADMONITION:
        return _in_note(source, renamer, depth + 1)
    return ()


def _out_of_block(
    block: CodeBlock, replacements: list[Replacement], whole: Positions
) -> Iterator[Replacement]:
    own = Positions(block.source if replacements else "")
    for start, stop, new in replacements:
        line = own.line(start)
        # A quote or list puts a prefix before each line of the source, so count from its end.
        end = whole.offset(block.line + line, whole.length(block.line + line))
        shift = end - own.offset(line, own.length(line))
        yield Replacement(start + shift, stop + shift, new)


def _in_base(source: str, renamer: Renamer) -> list[Replacement]:
    found = [
        each
        for scalar in yaml_scalars(source)
        for each in lifted(scalar.excerpt, renamer.in_base(scalar))
    ]
    try:
        # A comma or colon in a new name can end an unquoted value.
        if _count_scalars(replaced(source, found).text) == _count_scalars(source):
            return found
    except VaultError:
        pass
    return [each._replace(new=None) for each in found]


def _count_scalars(source: str) -> int:
    return sum(1 for _ in yaml_scalars(source))
