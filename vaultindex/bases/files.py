"""The vault's files as a base sees them. What a file says is read when it is first asked for."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from vaultindex.bases.times import Date, moment_at, parse_date
from vaultindex.bases.values import Link, Origin, Tag, Value, property_value
from vaultindex.formats.markdown.links import default_display
from vaultindex.index.rows.links import LinkResolver
from vaultindex.query.clauses import Clause, at_or_under, is_among
from vaultindex.text.folding import fold_case
from vaultindex.views.limits import Limits

CACHED_LINK = "place IN ('properties', 'body')"
"""The rows of note_links that Obsidian counts as links."""
EVERY_FILE = Clause("1")

_BACKLINK = f"obsidian_target IS NULL AND {CACHED_LINK}"
HAS_LINK = f"EXISTS (SELECT 1 FROM note_links WHERE file_id = files.id AND {CACHED_LINK})"
HAS_BACKLINK = f"EXISTS (SELECT 1 FROM note_links WHERE target_id = files.id AND {_BACKLINK})"
_FRONTMATTER = "coalesce((SELECT json FROM note_frontmatter WHERE file_id = files.id), '{}')"
_BACKLINK_COUNT = (
    f"(SELECT count(DISTINCT file_id) FROM note_links WHERE target_id = files.id AND {_BACKLINK})"
)
_FIXED_TYPES = {"tags": "tags", "aliases": "aliases", "cssclasses": "multitext"}
_MOST_REMEMBERED = 2000
_MANY_BACKLINKS = 10

read_json = json.JSONDecoder(parse_int=float).raw_decode


Row = tuple[Any, ...]
"""What a File is made from. It starts with the id and the folder, and ends with the frontmatter."""


class Preload(NamedTuple):
    """What to fetch with each file, which is quicker than asking for it file by file."""

    properties: bool = False
    backlink_count: bool = False


def among(ids: Iterable[int]) -> Clause:
    return is_among("id", ids)


class Files:
    """One snapshot of the vault, with the clock and the limits of one view."""

    def __init__(
        self, db: sqlite3.Connection, types: Mapping[str, str], now: datetime, limits: Limits
    ) -> None:
        self.db = db
        self.now = now
        self.limits = limits
        self.types = {name.lower(): kind for name, kind in types.items()} | _FIXED_TYPES
        self.resolver = LinkResolver(db)
        self.backlink_counts: dict[int, int] = {}
        """Of the files that have many, which are slow to count again."""
        self._by_path: dict[str, File | None] = {}
        self._tagged: dict[str, set[int]] = {}

    def scan(self, where: Clause, preload: Preload) -> Iterator["File"]:
        count_backlinks = preload.backlink_count and not self.backlink_counts
        frontmatter = Clause(_FRONTMATTER if preload.properties else "NULL")
        for batch in self.rows(where, frontmatter, count_backlinks):
            for row in batch:
                yield File(self, row)

    def rows(
        self, where: Clause, frontmatter: Clause, count_backlinks: bool = False
    ) -> Iterator[list[Row]]:
        """A few at a time."""
        rows = self.db.execute(
            f"""SELECT id, folder, name, size, modified, created,
                       {_BACKLINK_COUNT if count_backlinks else "NULL"}, {frontmatter.sql}
                FROM files WHERE {where.sql}""",
            [*frontmatter.parameters, *where.parameters],
        )
        return self.limits.batches(rows, 100)

    def count(self, where: Clause) -> int:
        select = f"SELECT count(*) FROM files WHERE {where.sql}"
        return int(self.db.execute(select, where.parameters).fetchone()[0])

    def with_ids(self, ids: Iterable[int], preload: Preload) -> Iterator["File"]:
        """In the order of `ids`."""
        for batch in self.limits.batches(ids, 100):
            found = {file.id: file for file in self.scan(among(batch), preload)}
            yield from map(found.__getitem__, batch)

    def at(self, path: str | None) -> "File | None":
        """`path` is spelt as on disk."""
        if path is None:
            return None
        if path not in self._by_path:
            if len(self._by_path) > _MOST_REMEMBERED:
                self._by_path.clear()
            folder, _, name = path.rpartition("/")
            found = list(self.scan(Clause("folder = ? AND name = ?", [folder, name]), Preload()))
            self._by_path[path] = found[0] if found else None
        return self._by_path[path]

    def any_file(self) -> "File | None":
        return next(self.scan(Clause("id = (SELECT min(id) FROM files)"), Preload()), None)

    def has_property(self, name: str) -> bool:
        """Whether any note has it."""
        select = "SELECT 1 FROM note_properties WHERE key_folded = ?"
        return self.db.execute(select, (fold_case(name),)).fetchone() is not None

    def tagged(self, folded_tag: str) -> set[int]:
        """The ids of the files that have the tag, or one nested in it."""
        if folded_tag not in self._tagged:
            if len(self._tagged) > _MOST_REMEMBERED:
                self._tagged.clear()
            where, parameters = at_or_under("tag_folded", folded_tag)
            select = f"SELECT json_group_array(file_id) FROM note_tags WHERE {where}"
            self._tagged[folded_tag] = set(
                json.loads(self.db.execute(select, parameters).fetchone()[0])
            )
        return self._tagged[folded_tag]


class File:
    __slots__ = (
        *("files", "id", "folder", "name", "size", "modified", "created", "formulas"),
        *("_json", "_backlink_count", "_stored", "_links"),
    )

    def __init__(self, files: Files, row: Row, stored: dict[str, Any] | None = None) -> None:
        self.files = files
        self.id: int
        self.folder: str
        self.name: str
        (
            self.id,
            self.folder,
            self.name,
            self.size,
            self.modified,
            self.created,
            self._backlink_count,
            self._json,
        ) = row
        self.formulas: dict[str, Value] = {}
        """The results so far."""
        self._stored = stored
        self._links: list[tuple[Link, bool]] | None = None

    @property
    def path(self) -> str:
        return f"{self.folder}/{self.name}" if self.folder else self.name

    @property
    def origin(self) -> Origin:
        return Origin(self.path, self.files.resolver)

    @property
    def basename(self) -> str:
        return self.name.rpartition(".")[0] or self.name

    @property
    def extension(self) -> str:
        return self.name[len(self.basename) + 1 :].lower()

    @property
    def shown_name(self) -> str:
        """A note's is without `.md`."""
        return self.name[:-3] if self.name[-3:].lower() == ".md" else self.name

    def time(self, seconds: float | None) -> Date | None:
        return None if seconds is None else Date(moment_at(seconds * 1000))

    def stored_properties(self) -> dict[str, Any]:
        if self._stored is None:
            self._stored = read_json(self._json or self._column(_FRONTMATTER))[0]
        return self._stored

    def get(self, name: str) -> Value:
        """In any letter case."""
        stored = self._stored or self.stored_properties()
        value = stored[name] if name in stored else lookup(stored, name)
        kind = self.files.types.get(name.lower())
        if kind is None:  # The usual cases, sooner.
            if type(value) is str and not value.startswith("[["):
                return parse_date(value) or value
            if value is None or type(value) is float:
                return value
        return property_value(value, kind, self.origin)

    def properties(self) -> dict[str, Value]:
        return {name: self.get(name) for name in self.stored_properties()}

    def tags(self) -> list[Value]:
        """Those of the `tags` property first."""
        select = "SELECT tag_folded, coalesce(tag, tag_folded) FROM note_tags WHERE file_id = ?"
        tags = dict(self.files.db.execute(select, (self.id,)))
        listed = [tags.pop(fold_case(tag[1:]), None) for tag in self.get("tags") or ()]
        return [Tag(f"#{tag}") for tag in (*listed, *tags.values()) if tag]

    def links(self, only_embeds: bool = False) -> list[Link]:
        """In Obsidian's order: in properties, in the text, embedded."""
        if self._links is None:
            rows = self.files.db.execute(
                f"""SELECT coalesce(obsidian_target, target), display, embed,
                           (SELECT path FROM files WHERE id = target_id AND obsidian_target IS NULL)
                    FROM note_links WHERE file_id = ? AND {CACHED_LINK}
                    ORDER BY embed, position""",
                (self.id,),
            )
            self._links = [
                (Link.to(path, target, self.origin, display or default_display(target)), embed)
                for target, display, embed, path in rows
            ]
        return [link for link, embed in self._links if embed or not only_embeds]

    def backlinks(self) -> list[Link]:
        """Obsidian lists them as it came to know them, so the oldest is first."""
        rows = self.files.db.execute(
            f"""SELECT path, name FROM files
                WHERE id IN (SELECT file_id FROM note_links WHERE target_id = ? AND {_BACKLINK})
                ORDER BY coalesce(created, modified), length(path), path""",
            (self.id,),
        )
        return [Link.to(path, path, self.origin, name.rpartition(".")[0]) for path, name in rows]

    def backlink_count(self) -> float:
        if self._backlink_count is None:
            known = self.files.backlink_counts
            self._backlink_count = known.get(self.id) or self._column(_BACKLINK_COUNT)
            if self._backlink_count > _MANY_BACKLINKS:
                known[self.id] = self._backlink_count
        return float(self._backlink_count)

    def _column(self, sql: str) -> Any:
        select = f"SELECT {sql} FROM files WHERE id = ?"
        return self.files.db.execute(select, (self.id,)).fetchone()[0]


def lookup(mapping: Mapping[str, Value], key: str) -> Value:
    """A key in any letter case, the one that is spelt so first."""
    if key in mapping:
        return mapping[key]
    key = key.lower()
    for other in mapping:
        if other.lower() == key:
            return mapping[other]
    return None
