"""One call for checkbox tasks, answered from each vault in turn."""

import re
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Annotated, Literal

from vaultindex.calls.call import remark
from vaultindex.calls.paging import Window
from vaultindex.errors import VaultError
from vaultindex.formats.tasks.settings import STATUS_TYPES
from vaultindex.query.filters import Filter
from vaultindex.tasks.query.compiler import GROUP_NAMES, compile_listing
from vaultindex.tasks.query.filters import PASSES_GLOBAL_FILTER, note_dates, status_in
from vaultindex.tasks.query.search import Search
from vaultindex.tasks.query.source import quoted
from vaultindex.tasks.results import Task, as_markdown, as_tasks, handed_out, task_fields
from vaultindex.tasks.scope import Scope
from vaultindex.vault import Vault

Substrings = Annotated[list[str] | None, "Substrings of the path"]

_TAG_ALONE = re.compile(r"\s*+#\w")
_SHORTEST = {"json": 190, "markdown": 20}


@dataclass(frozen=True)
class Options:
    """The arguments that both tools take."""

    path: Annotated[str, "Only this folder or note"] = ""
    includePaths: Substrings = None
    excludePaths: Substrings = None
    includeNonTasks: bool = False
    includeFileMetadata: bool = False
    includeMetaDates: bool = False
    metaFallbackToFile: bool = True
    responseFormat: Annotated[Literal["json", "markdown"], "markdown is far shorter"] = "json"
    responseLimit: int | None = None
    useCache: Annotated[bool, "Answers are current either way"] = True
    offset: int = 0


@dataclass(frozen=True)
class _Found:
    tasks: list[Task]
    total: int | None
    """Known if the tasks reach the end, or are cheap to count."""


@dataclass(frozen=True)
class Request:
    options: Options
    global_filter: bool
    now: datetime
    query: str | None = None
    query_file: str | None = None

    def answer(self, vaults: Sequence[Vault]) -> list[Task] | str:
        window = Window(self.options.offset, self.options.responseLimit)
        shape = self.options.responseFormat
        tasks: list[Task] = []
        totals = []
        skip, needed = window.offset, window.rows_needed(_SHORTEST[shape])
        for scope in self._scopes(vaults):
            count = needed if needed < 0 else needed - len(tasks)
            try:
                found = self._search(scope, skip, count)
            except VaultError as error:
                if len(vaults) > 1:
                    error.args = (f'In the vault "{scope.vault.name}": {error}',)
                raise
            label = {"vault": scope.vault.name}
            tasks += found.tasks if len(vaults) == 1 else (task | label for task in found.tasks)
            totals.append(found.total)
            skip = 0 if found.total is None else max(skip - found.total, 0)
        total = None if None in totals else partial(sum, filter(None, totals))
        if shape == "json":
            return window.page(tasks, total)
        return as_markdown(window.page(tasks, total, lambda task: len(as_markdown([task])) + 1))

    def _scopes(self, vaults: Sequence[Vault]) -> list[Scope]:
        asked = self.options.path
        include, exclude = self.options.includePaths or (), self.options.excludePaths or ()
        if self.query_file and len(vaults) > 1:  # A note's query is about that note's vault.
            vaults = [v for v in vaults if v.exists(v.locate_note(self.query_file))] or vaults
        paths = {vault: vault.locate(asked) if asked.strip() else "" for vault in vaults}
        scopes = [
            Scope(vault, path, include, exclude)
            for vault, path in paths.items()
            if not path or vault.root.joinpath(path).exists()
        ]
        if not scopes:
            raise VaultError(
                f"There is no folder or note {quoted(asked)}. "
                "To match part of a path, use includePaths."
            )
        return scopes

    def _search(self, scope: Scope, skip: int, count: int) -> _Found:
        vault, options = scope.vault, self.options
        path = vault.locate_note(self.query_file) if self.query_file else None
        settings = vault.settings().tasks

        def work(db: sqlite3.Connection) -> _Found:
            allowed = scope.configured(db)
            with Search(
                db, settings, self.now, path, options.metaFallbackToFile, allowed
            ) as search:
                return self._page(search, scope, skip, count)

        found = vault.read(work, sweep=not options.useCache)
        return _Found(handed_out(vault, found.tasks), found.total)

    def _page(self, search: Search, scope: Scope, skip: int, count: int) -> _Found:
        if self.query is None:
            select = compile_listing(self._filters(search, scope))
        else:
            self._parse(search, self.query)
            select = search.plan(self._filters(search, scope), skip + count if count >= 0 else -1)
        fields = self._fields(grouped=bool(search.query.groups))
        rows = search.page(select, fields.values(), skip, count)
        if len(rows) == count:
            total = search.cheap_count(select.total())
        elif rows or not skip:
            total = skip + len(rows)
        else:
            # The next vault's page starts where this one's results end.
            total = search.rows(select.total())[0][0]
        if not (rows or skip):
            for doubt in (*search.parser.doubts, *scope.doubts(search.db)):
                remark(doubt)
        scope.remark_on_problems(search.db, search.path_filters())
        return _Found(as_tasks(fields, rows), total)

    def _parse(self, search: Search, source: str) -> None:
        query = search.parse(source)
        if all(map(_TAG_ALONE.match, source.strip().split("\n"))):
            remark('A line that starts with # is a comment. For a tag, write "has tag #TAG".')
        if query.explain:
            remark("\n".join(search.explanation(self.global_filter)))

    def _filters(self, search: Search, scope: Scope) -> list[Filter]:
        filters = scope.filters(search.db, by_path=self.query is None)
        if self.global_filter and search.settings.global_filter:
            filters.append(PASSES_GLOBAL_FILTER)
        if not (self.options.includeNonTasks or search.parser.names_non_tasks):
            filters.append(status_in(*(kind for kind in STATUS_TYPES if kind != "NON_TASK")))
        return filters

    def _fields(self, grouped: bool) -> dict[str, str]:
        wanted = {"file": self.options.includeFileMetadata, "meta": self.options.includeMetaDates}
        dates = {
            f"{source}{kind.title()}Date": sql
            for (source, kind), sql in note_dates(self.options.metaFallbackToFile).items()
            if wanted[source]
        }
        return task_fields(**dates, group=GROUP_NAMES) if grouped else task_fields(**dates)
