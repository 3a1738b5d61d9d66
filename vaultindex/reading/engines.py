"""Run each kind of query on the render's snapshot. An engine is imported when it is needed."""

import re
import sqlite3
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from vaultindex.calls.call import remark
from vaultindex.calls.paging import Item, Window
from vaultindex.dataview.settings import read_settings
from vaultindex.errors import VaultError
from vaultindex.files.obsidian import ObsidianConfig
from vaultindex.index.rows.links import LinkResolver
from vaultindex.notes.carried_links import relinked_lines
from vaultindex.reading import results
from vaultindex.vault import Vault
from vaultindex.views.values import read_clock

if TYPE_CHECKING:
    from vaultindex.dataview.engine import Engine

MAX_ROWS = 5000
MAX_SEARCH_HITS = 100

_SIGN_OF_A_LINK = re.compile(r"\[\[|\][(:]|(?i:href|src)\s*+=")


class _FirstRows(Window):
    """Makes no remark on a cut, since `read_note`'s offset cannot continue one block."""

    def __init__(self) -> None:
        super().__init__(0, MAX_ROWS)
        self.is_cut = False

    def page(
        self,
        items: Iterable[Item],
        total: Callable[[], int] | None = None,
        size: Callable[[Item], int] | None = None,
    ) -> list[Item]:
        rows = list(islice(items, MAX_ROWS + 1))
        self.is_cut = len(rows) > MAX_ROWS
        return rows[:MAX_ROWS]


class Engines:
    def __init__(self, vault: Vault, db: sqlite3.Connection, today: str | None) -> None:
        self._vault, self._db = vault, db
        self._now = self._now_for_tasks = read_clock(today)
        if today and today.strip() and ":" not in today:
            self._now_for_tasks = self._now.replace(hour=12)  # As query_tasks takes a day alone.
        self._settings = vault.settings()
        self._resolver = LinkResolver(db)
        self.inline_prefix = _inline_prefix(self._settings.obsidian)

    def block(self, language: str, source: str, path: str) -> list[str]:
        """`path` is the note that holds the block."""
        if language == "query":
            return self._search(source)
        if language == "base":
            return self.base(source, path)
        if language == "tasks":
            from vaultindex.tasks.rendering import render_tasks

            return render_tasks(self._db, source, path, self._settings.tasks, self._now_for_tasks)
        window = _FirstRows()
        result = self._dataview(path).run(source, window=window, shown=True)
        return results.dataview_lines(result, window.is_cut, partial(self.relinked, host=path))

    def relinked(self, text: str, path: str, host: str) -> str:
        """Text from the note at `path`, with links that lead to the same files from `host`."""
        if path == host or not _SIGN_OF_A_LINK.search(text):
            return text
        try:
            return "\n".join(relinked_lines(self._resolver, [text], path, host))
        except VaultError as error:
            remark(f'The links from "{path}" stay as written, and may lead elsewhere: {error}')
            return text

    def inline(self, source: str, path: str) -> str:
        return self._dataview(path).inline(source)

    def _dataview(self, path: str) -> "Engine":
        from vaultindex.dataview.engine import Engine

        return Engine(self._db, self._vault, path, self._now)

    def base(self, source: str, this: str, view: str = "") -> list[str]:
        from vaultindex.bases.engine import property_types, run_base

        result = run_base(
            self._db,
            source,
            types=property_types(self._settings.obsidian),
            now=self._now,
            window=_FirstRows(),
            view=view.strip() or None,
            this=this,
        )
        return results.base_lines(result)

    def _search(self, source: str) -> list[str]:
        from vaultindex.search.excluded_files import excluded_files
        from vaultindex.search.query_block import run_query_block

        excluded = excluded_files(self._vault)
        return results.search_lines(run_query_block(self._db, source, excluded, MAX_SEARCH_HITS))


def _inline_prefix(obsidian: ObsidianConfig) -> str:
    """Empty where Obsidian shows `= x` as code: a formula is no query without Dataview."""
    is_off = obsidian.has("community-plugins.json") and obsidian.plugin("dataview") is None
    settings = read_settings(obsidian)
    return settings.inline_prefix if settings.runs_inline_queries and not is_off else ""
