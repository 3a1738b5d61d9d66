"""A file's links as rows, and the rule by which a link finds its file."""

import sqlite3
from bisect import bisect_left
from collections.abc import Iterable
from typing import Any, NamedTuple

from vaultindex.formats.markdown.links import (
    RELATIVE,
    followed,
    linked_anchor,
    linked_path,
    path_of,
)
from vaultindex.formats.markdown.records import Link, Mention
from vaultindex.text.folding import fold_case

TABLES = ("note_links", "file_mentions")

_Spellings = dict[str, str]
"""Files that a link fits equally well, by how it may be spelt. The first is the default."""


class LinkRow(NamedTuple):
    position: int
    line: int
    target: str
    name_key: str
    anchor_key: str | None
    style: str
    place: str
    embed: int
    display: str | None
    obsidian_target: str | None


def name_key(name: str) -> str:
    return fold_case(name).removesuffix(".md")


def linked_name(source: str, path: str) -> str:
    """The `name_key` that a link to `path` asks for; empty for a link within the note."""
    if "/" not in path:
        return name_key(path)
    # A link to a folder must not pass for a link within the note.
    return name_key(_rooted(source, path).rpartition("/")[2]) or "/"


def _rooted(source: str, path: str) -> str:
    return "/" + followed(source, path) if path.startswith(RELATIVE) else path


def link_rows(
    path: str, links: list[Link], mentions: list[Mention]
) -> dict[str, list[tuple[Any, ...]]]:
    mention_rows = {
        (line, text, name_key(path_of(text).rpartition("/")[2])) for line, text in mentions
    }
    return {
        "note_links": [_link_row(path, position, link) for position, link in enumerate(links)],
        "file_mentions": sorted(mention_rows),
    }


def _link_row(source: str, position: int, link: Link) -> tuple[Any, ...]:
    anchored = link.subpath if link.style == "path" else link.target
    row = LinkRow(
        position=position,
        line=link.line,
        target=link.target,
        name_key=linked_name(source, linked_path(link.style, link.target)),
        anchor_key=linked_anchor(anchored) if "#" in anchored else None,
        style=link.style,
        place=link.place,
        embed=int(link.embed),
        display=link.display,
        obsidian_target=link.obsidian_target,
    )
    return tuple(row)  # Workers send rows by marshal, which takes only plain tuples.


class Namesakes:
    """The files that share a `name_key`. After the first, a choice takes no longer for more."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_key: dict[str, list[str]] = {}
        """By the `name_key` of their whole path."""
        for path in paths:
            self._by_key.setdefault(name_key(path), []).append(path)
        self._by_ending: dict[int, dict[str, list[str]]] = {}
        self._shortest: dict[tuple[str, str], _Spellings] = {}

    def is_one_file(self) -> bool:
        return len(self._by_key) == 1 and len(*self._by_key.values()) == 1

    def find(self, source: str, path: str) -> str | None:
        """Obsidian's order: the whole path; else the shortest path that ends that way under the
        linking note's folder; else the shortest anywhere. Of equals, the one spelt as `path` is.
        """
        path = _rooted(source, path)
        key, folder = name_key(path), fold_case(source[: source.rfind("/") + 1])
        parts = key.lstrip("/").count("/") + 1
        if equals := self._by_key.get(key.lstrip("/")) or self._by_key.get(folder + key):
            if len(equals) == 1:
                return equals[0]
            spellings = _spellings(equals, parts)
        elif key.startswith("/"):
            return None
        else:
            spellings = self._shortest_under(folder, key) or self._shortest_under("", key)
        return spellings.get(path.lstrip("/")) or next(iter(spellings.values()), None)

    def _shortest_under(self, folder: str, ending: str) -> _Spellings:
        if (folder, ending) not in self._shortest:
            parts = ending.count("/") + 1
            keys = self._keys_by_ending(parts).get(ending, [])
            # "0" follows "/", so this is the range of keys that start with the folder.
            if folder:
                keys = keys[bisect_left(keys, folder) : bisect_left(keys, folder[:-1] + "0")]
            if not keys:
                return {}
            length = min(map(len, keys))
            paths = [path for key in keys if len(key) == length for path in self._by_key[key]]
            self._shortest[folder, ending] = _spellings(paths, parts)
        return self._shortest[folder, ending]

    def _keys_by_ending(self, parts: int) -> dict[str, list[str]]:
        if parts not in self._by_ending:
            self._by_ending[parts] = {}
            for key in sorted(self._by_key):
                self._by_ending[parts].setdefault(_ending(key, parts), []).append(key)
        return self._by_ending[parts]


def _ending(path: str, parts: int) -> str:
    return "/".join(path.split("/")[-parts:])


def _spellings(paths: list[str], parts: int) -> _Spellings:
    spellings: _Spellings = {}
    for path in sorted(paths, key=_precedence):
        ending = _ending(path, parts)
        spellings.setdefault(ending, path)
        spellings.setdefault(ending.removesuffix(".md"), path)
    return spellings


def _precedence(path: str) -> tuple[str, bool, str]:
    """Of "Plan" and "Plan.md" a link means the note; of "a.png" and "a.png.md", the image."""
    key = name_key(path)
    is_note = path[-3:].lower() == ".md"
    has_extension = "." in key.rpartition("/")[2]
    return key, is_note == has_extension, path


def paths_named(db: sqlite3.Connection, name: str) -> list[str]:
    return [path for (path,) in db.execute("SELECT path FROM files WHERE name_key = ?", (name,))]


class LinkResolver:
    """Resolves any number of links on one snapshot, and reads the files of each name once."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._namesakes: dict[str, Namesakes] = {}

    def resolve(self, source: str, target: str) -> str | None:
        """Where `target` would lead if the note at `source` linked to it."""
        path = path_of(target)
        name = linked_name(source, path)
        if not name:
            return source
        if name not in self._namesakes:
            self._namesakes[name] = Namesakes(paths_named(self._db, name))
        return self._namesakes[name].find(source, path)


def resolve_link(db: sqlite3.Connection, source_path: str, target: str) -> str | None:
    return LinkResolver(db).resolve(source_path, target)
