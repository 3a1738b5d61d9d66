"""Keep links leading to their headings when an edit of many files changes a heading's text."""

import re
import sqlite3
from collections.abc import Iterator
from functools import partial

from vaultindex.calls.call import to_json
from vaultindex.errors import VaultError
from vaultindex.files.kinds import kind_of
from vaultindex.formats.canvas import card_values
from vaultindex.formats.link_edit import anchor_marks, escaped, links_of
from vaultindex.formats.markdown.links import anchor_key, linked_path
from vaultindex.formats.markdown.note import parse_note
from vaultindex.formats.markdown.records import Heading, Style
from vaultindex.formats.replacing import Replaced, Replacement, lifted, replaced
from vaultindex.formats.strings import Positions
from vaultindex.notes.bulk_edit import BulkEdit
from vaultindex.notes.relinking import Move
from vaultindex.text.folding import fold_case
from vaultindex.text.lines import with_lf

_NOT_IN_LINKS = re.compile(r'[:#|^\\\[\]"`]|%%')
_LINKS_TO_ANCHORS = """
    SELECT linked.path, source.path, style, target
    FROM json_each(?) CROSS JOIN files AS linked ON linked.path = value
    CROSS JOIN note_links ON target_id = linked.id JOIN files AS source ON source.id = file_id
    WHERE linked.is_note AND (anchor_key NOT NULL OR style = 'path')"""

_Link = tuple[str, Style, str]
"""The file that it is in, its style and its target."""


def follow_headings(bulk_edit: BulkEdit, move: Move | None = None) -> None:
    """A heading changes with a tag or link in it too. `move` has already respelt the links."""
    seen: set[str] = set()
    while paths := sorted(bulk_edit.texts.keys() - seen):
        seen.update(paths)
        for path, links in bulk_edit.vault.read(partial(_links_by_note, paths=paths)).items():
            versions = (bulk_edit.read_texts[path], bulk_edit.texts[path])
            before, after = (parse_note(text).headings for text in versions)
            if len(before) == len(after) and _texts(before) != _texts(after):
                change = _HeadingChange(path, before, after, links, move)
                bulk_edit.rewrite((source for source, _, _ in links), change.relinked)


def _links_by_note(db: sqlite3.Connection, paths: list[str]) -> dict[str, list[_Link]]:
    found: dict[str, list[_Link]] = {}
    for path, source, style, target in db.execute(_LINKS_TO_ANCHORS, [to_json(paths)]):
        found.setdefault(path, []).append((source, style, target))
    return found


def _texts(headings: list[Heading]) -> list[str]:
    return [heading.text for heading in headings]


class _HeadingChange:
    def __init__(
        self,
        path: str,
        before: list[Heading],
        after: list[Heading],
        links: list[_Link],
        move: Move | None,
    ) -> None:
        self._before, self._after, self._move = before, after, move
        self._path = move.moved(path) if move else path
        self._links = {self._respelt(*link) for link in links}

    def _respelt(self, source: str, style: Style, target: str) -> tuple[str, str, str]:
        """The link's file, and its path and headings as they are written by now."""
        path = linked_path(style, target)
        if self._move:
            path = self._move.respell(source, style, path)
        return source, path, target.partition("#")[2]

    def relinked(self, source: str, text: str) -> Replaced:
        kind, lf_text = kind_of(source), with_lf(text)
        positions, lines = Positions(lf_text), lf_text.split("\n")
        links = links_of(kind, text)
        found = list(self._in_cards(lf_text)) if kind == "canvas" else []
        for link in links:
            written = source, linked_path(link.style, link.target), link.target.partition("#")[2]
            if link.style == "path" or written not in self._links:
                continue
            line = lines[link.line - 1]
            marks = list(anchor_marks(link).finditer(line, link.start, link.stop))
            ends = [mark.start() for mark in marks[1:]] + [link.stop]
            offset = positions.offset(link.line, 0)
            for index, new in self._new_parts(link.target):
                if len(marks) == link.target.count("#"):
                    start, stop = offset + marks[index].end(), offset + ends[index]
                    found.append(Replacement(start, stop, escaped(new, link, line)))
                else:  # A "#" is written as an escape.
                    found.append(Replacement(offset, offset, None))
        result = replaced(text, found)
        if len(links_of(kind, result.text)) != len(links):
            raise VaultError("The new heading cannot be written in a link here.")
        return result

    def _in_cards(self, canvas: str) -> Iterator[Replacement]:
        for key, subpath, card in card_values(canvas):
            if key == "subpath" and fold_case(str(card.get("file"))) == fold_case(self._path):
                parts = list(re.finditer("(?<=#)[^#]*", subpath.text))
                for index, new in self._new_parts(subpath.text):
                    yield from lifted(subpath, [Replacement(*parts[index].span(), new)])

    def _new_parts(self, target: str) -> Iterator[tuple[int, str]]:
        """Which of the target's `#parts` name a changed heading, and what they become."""
        parts = target.split("#")[1:]
        named = _headings_named(parts, self._before)
        for index, number in enumerate(named):
            if (new := self._after[number].text) != self._before[number].text:
                parts[index] = " ".join(_NOT_IN_LINKS.sub(" ", new).split())
                yield index, parts[index]
        if _headings_named(parts, self._after)[: len(named)] != named:
            raise VaultError(
                f"[[{target}]] would lead to another heading, or to none. Choose another name."
            )


def _headings_named(parts: list[str], headings: list[Heading]) -> list[int]:
    """The place of each part of `#A#B`, as far as they are found: each is later and deeper."""
    named: list[int] = []
    level = 0
    for number, heading in enumerate(headings):
        if len(named) == len(parts):
            break
        wanted = anchor_key(parts[len(named)].strip())
        if wanted and heading.level > level and anchor_key(heading.text) == wanted:
            named.append(number)
            level = heading.level
    return named
