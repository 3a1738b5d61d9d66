"""The links to and from a note."""

import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from itertools import islice, zip_longest
from typing import NamedTuple

from vaultindex.calls.call import present, remark
from vaultindex.calls.paging import Window
from vaultindex.errors import VaultError
from vaultindex.files import writer
from vaultindex.files.content import decode
from vaultindex.files.kinds import is_parsed, kind_of
from vaultindex.formats.canvas import cards_by_link
from vaultindex.formats.markdown.links import anchor_key
from vaultindex.formats.markdown.note import parse_note
from vaultindex.index.lookup import id_of
from vaultindex.notes.lookup import check_exists, find_note
from vaultindex.text.lines import with_lf
from vaultindex.vault import Vault

_CONTEXT_LENGTH = 200
_LONGEST_TARGET = 1000
_LINKS_IN_REMARK = 10


class _Link(NamedTuple):
    path: str | None
    """Of the file at its other end."""
    line: int
    target: str
    anchor_key: str | None
    """None unless it names a heading or block of a note that exists."""
    target_id: int | None

    @property
    def anchor(self) -> str:
        """As written, except for a canvas's file card, whose target is only a path."""
        return self.target[:_LONGEST_TARGET].partition("#")[2] or self.anchor_key or ""


_COLUMNS = "line, target, iif(linked.is_note, anchor_key, NULL), target_id"
_TO_NOTE = f"""
    SELECT source.path, {_COLUMNS} FROM files AS linked
    CROSS JOIN note_links ON target_id = linked.id JOIN files AS source ON source.id = file_id
    WHERE linked.id = :id"""
_PAGE = "LIMIT :limit OFFSET :offset"
_BACKLINKS = f"{_TO_NOTE} AND file_id != :id ORDER BY source.path, position {_PAGE}"
_TO_ANCHORS = f"{_TO_NOTE} AND anchor_key NOT NULL ORDER BY source.path, position"
_OWN_LINKS = f"""
    SELECT path, {_COLUMNS} FROM note_links LEFT JOIN files AS linked ON id = target_id
    WHERE file_id = :id ORDER BY position {_PAGE}"""


def note_links(vault: Vault, path: str, offset: int = 0) -> dict[str, object]:
    window = Window(offset, None)
    path = find_note(vault, path, attachments=True)[0]
    own_data = b""
    if is_parsed(path):
        own_data = vault.file_text(path, lenient=True).text.encode()
    else:
        check_exists(vault, path)

    def work(db: sqlite3.Connection) -> tuple[list[_Link], list[_Link], set[_Link]]:
        page = {"id": id_of(db, path), "limit": window.rows_needed(40), "offset": offset}
        backlinks = list(map(_Link._make, db.execute(_BACKLINKS, page)))
        links = list(map(_Link._make, db.execute(_OWN_LINKS, page)))
        return backlinks, links, set(_to_missing_anchors(db, backlinks + links))

    @lru_cache(maxsize=1)
    def contexts_in(source: str) -> _Contexts:
        data = None
        # The path is fresh from the index, and locating it would cost more than reading it.
        with suppress(VaultError):  # One unreadable note costs only its context.
            data = writer.read(vault.files(), source)
        return _Contexts(source, data or b"")

    backlinks, links, missing = vault.read(work)
    own = _Contexts(path, own_data)
    # The lists are paged side by side, so that a long one does not hide the other.
    pairs = window.page(
        zip_longest(
            _entries(backlinks, missing, contexts_in), _entries(links, missing, lambda _: own)
        )
    )
    return {
        "backlinks": [backlink for backlink, _ in pairs if backlink],
        "links": [link for _, link in pairs if link],
    }


def remark_on_lost_anchors(vault: Vault, path: str, old_text: str, new_text: str) -> None:
    """After a write to the note: name the links to a heading or block that it no longer has."""
    if set(old_text.splitlines()) <= set(new_text.splitlines()):
        return

    def work(db: sqlite3.Connection) -> list[_Link]:
        links = list(map(_Link._make, db.execute(_TO_ANCHORS, {"id": id_of(db, path)})))
        return _to_missing_anchors(db, links)

    if not (broken := vault.read(work)):
        return
    old = parse_note(old_text)
    had = {anchor_key(heading.text) for heading in old.headings}
    had |= {anchor_key("^" + block.id) for block in old.block_ids}
    if lost := [link for link in broken if link.anchor_key in had]:
        listed = [
            f"[[{_with_anchor(link)}]] in {link.path}:{link.line}"
            for link in lost[:_LINKS_IN_REMARK]
        ]
        if len(lost) > len(listed):
            listed.append(f"and {len(lost) - len(listed)} more, which note_links marks")
        remark(f"These links name a heading or block that is now gone: {'; '.join(listed)}.")


def _with_anchor(link: _Link) -> str:
    return f"{link.target.partition('#')[0]}#{link.anchor}"[:_CONTEXT_LENGTH]


def _to_missing_anchors(db: sqlite3.Connection, links: list[_Link]) -> list[_Link]:
    @cache
    def anchors(file_id: int | None) -> set[str]:
        rows = db.execute("SELECT anchor_key FROM note_anchors WHERE file_id = ?", (file_id,))
        return {key for (key,) in rows}

    return [
        link for link in links if link.anchor_key and link.anchor_key not in anchors(link.target_id)
    ]


class _Contexts:
    """The text around the links of one file: a line of it, or a card of a canvas."""

    def __init__(self, path: str, data: bytes) -> None:
        self._lines: list[bytes] = []
        self._cards: dict[tuple[int, str], list[str]] = {}
        if kind_of(path) == "canvas":
            with suppress(VaultError):
                self._cards = cards_by_link(with_lf(decode(data)[0]))
        else:
            self._lines = data.splitlines()

    def around(self, link: _Link, earlier: int) -> str | None:
        """`earlier` links on its line are like it. None if the file has changed meanwhile."""
        target = link.target[:_LONGEST_TARGET]
        if link.line <= len(self._lines):
            return _context(decode(self._lines[link.line - 1])[0], target, earlier)
        cards = self._cards.get((link.line, link.target), [])
        if earlier >= len(cards):
            return None
        return _context(cards[earlier], target, cards[:earlier].count(cards[earlier]))


def _entries(
    links: list[_Link], to_missing: set[_Link], contexts_in: Callable[[str], _Contexts]
) -> Iterator[dict[str, object]]:
    earlier: Counter[_Link] = Counter()
    for link in links:
        target = link.target[:_LONGEST_TARGET]
        yield present(
            path=link.path,
            target=None if link.path else target,
            missing=f"#{link.anchor}" if link in to_missing else None,
            line=link.line,
            context=contexts_in(link.path or "").around(link, earlier[link]),
        )
        earlier[link] += 1


def _context(line: str, target: str, earlier: int) -> str:
    """The line, or the part of a long one that holds the link, after `earlier` ones like it."""
    line = line.strip()
    if len(line) <= _CONTEXT_LENGTH:
        return line
    written = re.escape(target).replace(r"\ ", "(?: |%20)")
    links = re.finditer(rf"(?:\[\[|\(<?){written}(?: *+[\]|\\)>]| [\"'])", line)
    at = next((link.start() for link in islice(links, earlier, None)), max(0, line.find(target)))
    start = max(0, min(at - _CONTEXT_LENGTH // 3, len(line) - _CONTEXT_LENGTH))
    stop = start + _CONTEXT_LENGTH
    before = "…" if start > 0 else ""
    after = "…" if stop < len(line) else ""
    return before + line[start:stop] + after
