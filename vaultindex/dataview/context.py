"""What one query runs against: the snapshot, the settings, the clock and its own note."""

import sqlite3
from collections import Counter
from datetime import datetime
from functools import cached_property, lru_cache, partial
from typing import Any

from vaultindex.dataview.date_formats import format_date
from vaultindex.dataview.dates import Date
from vaultindex.dataview.settings import DataviewSettings, bookmarked_paths, read_settings
from vaultindex.dataview.values import Link
from vaultindex.dates.local_time import unix_time_of
from vaultindex.index.rows.links import LinkResolver
from vaultindex.text.collation import sort_key
from vaultindex.text.js_values import from_utf16
from vaultindex.vault import Vault
from vaultindex.views.limits import Limits
from vaultindex.views.patterns import Pattern

_REMEMBERED = 20_000
_MOST_FORMATTED = _MOST_RESOLVED = 2000


class Context:
    def __init__(
        self, db: sqlite3.Connection, vault: Vault, origin: str, now: datetime, limits: Limits
    ) -> None:
        self.db = db
        self.vault = vault
        self.origin = origin
        """The path of the note that holds the query; empty if none does."""
        self.now = now
        self.limits = limits
        self.compared_null = False
        """Whether null was found less than a value, since this was last cleared."""
        self.text_key = lru_cache(_REMEMBERED)(partial(sort_key, numeric=False))
        self.day = lru_cache(_REMEMBERED)(_day)
        self.formatted = lru_cache(_MOST_FORMATTED)(format_date)
        """By the date as an object, of which rows share one for each day."""
        self.source_size = 0
        """How many notes the present query may read."""
        self.field_reads: Counter[str] = Counter()
        """For how many notes each field has been read."""
        self.shared_fields: dict[str, dict[int, Any] | None] = {}
        """Those that are read for the whole vault; None for one that does not suit that."""
        self.decoded: dict[bytes, Any] = {}
        """Values of fields, by how they are stored."""
        self.pages: dict[str, Any] = {}
        """Those that were reached through a link, by path."""
        self.pattern = lru_cache(64)(partial(Pattern, limits=limits))
        self._resolve = lru_cache(_MOST_RESOLVED)(LinkResolver(db).resolve)

    @cached_property
    def settings(self) -> DataviewSettings:
        return read_settings(self.vault.settings().obsidian)

    @cached_property
    def file_count(self) -> int:
        """At most."""
        return int(self.db.execute("SELECT coalesce(max(id), 0) FROM files").fetchone()[0])

    @cached_property
    def bookmarks(self) -> set[str]:
        return bookmarked_paths(self.vault.settings().obsidian)

    def resolve(self, source: str, path: str) -> str | None:
        """The file that `path` leads to, as a link in the note at `source`."""
        if not path:
            return source or None
        if "#" in path:  # As in link("Note#Part"): Dataview looks for a file of that name.
            return None
        self.limits.spend(10)
        return self._resolve(source, from_utf16(path, "replace"))

    def whole_path(self, link: Link) -> str:
        """Or the path as it is written, if it leads nowhere."""
        if link.is_resolved:
            return link.path
        return self.resolve(self.origin, link.path) or link.path


def _day(text: str) -> Date:
    # Several times sooner than `Date.at`.
    return Date(int(unix_time_of(datetime.fromisoformat(text))) * 1000)
