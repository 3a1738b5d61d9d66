"""The tools that list checkbox tasks: all of them, or those that a query finds."""

import json
import re
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Annotated, Literal

from vaultindex.errors import VaultError
from vaultindex.markdown.dates import read_today
from vaultindex.markdown.task_settings import STATUS_TYPES
from vaultindex.tasks.query.compiler import GROUP_NAMES, compile_listing, compile_query
from vaultindex.tasks.query.filter_parser import FilterParser
from vaultindex.tasks.query.filters import Filter, note_dates, status_in
from vaultindex.tasks.query.parser import Query, parse_query
from vaultindex.tasks.query.runner import Runner
from vaultindex.tasks.query.source import QueryFile, quoted, statements
from vaultindex.tasks.results import Task, as_markdown, as_task, task_fields
from vaultindex.tasks.scope import Scope
from vaultindex.tools.call import remark
from vaultindex.tools.declaration import tool
from vaultindex.tools.paging import Window
from vaultindex.vault import Vault

Folder = Annotated[str | None, "Only this folder or note"]
Substrings = Annotated[list[str] | None, "Substrings of the path"]
Format = Literal["json", "markdown"]

_TAG_ALONE = re.compile(r"\s*+#\w")
_SHORTEST = {"json": 190, "markdown": 20}


@tool("tasks")
def list_all_tasks(
    vaults: Sequence[Vault],
    path: Folder = None,
    includePaths: Substrings = None,
    excludePaths: Substrings = None,
    includeNonTasks: bool = False,
    includeFileMetadata: bool = False,
    includeMetaDates: bool = False,
    metaFallbackToFile: bool = True,
    applyGlobalFilter: bool = False,
    responseFormat: Format = "json",
    responseLimit: int | None = None,
    useCache: bool = True,
    offset: int = 0,
) -> list[Task] | str:
    """List the checkbox tasks in the vault's notes, done or not, in path and line order.

    To filter or sort, use query_tasks. includeFileMetadata and includeMetaDates add the note's
    created and modified dates, from the file and from its frontmatter.
    """
    return _Request(
        path or "",
        includePaths or (),
        excludePaths or (),
        includeNonTasks,
        includeFileMetadata,
        includeMetaDates,
        metaFallbackToFile,
        applyGlobalFilter,
        sweep=not useCache,
        today=date.today(),
    ).answer(vaults, Window(offset, responseLimit), responseFormat)


@tool("tasks")
def query_tasks(
    vaults: Sequence[Vault],
    query: str,
    queryFilePath: Annotated[str | None, "The note for {{query.file.*}} placeholders"] = None,
    today: Annotated[str | None, "YYYY-MM-DD, to override the clock"] = None,
    path: Folder = None,
    includePaths: Substrings = None,
    excludePaths: Substrings = None,
    includeNonTasks: bool = False,
    includeFileMetadata: bool = False,
    includeMetaDates: bool = False,
    metaFallbackToFile: bool = True,
    applyGlobalFilter: bool = True,
    responseFormat: Format = "json",
    responseLimit: int | None = None,
    useCache: bool = True,
    offset: int = 0,
) -> list[Task] | str:
    """Find checkbox tasks with an Obsidian Tasks query (any built-in instruction; no JavaScript).

    One instruction per line; all filters must match. Most urgent first unless sorted.
    Status: not done | done | overdue | status.type is IN_PROGRESS | is blocked | is recurring
    Dates: due|scheduled|starts|happens|created|done [before|after|on or before] DATE, as in
    2026-03-20, tomorrow, next friday, this week, in next 7 days, 2026-Q2 | has|no due date
    Text: description|tags|path|folder|filename|heading includes|does not include TEXT (no quotes)
    or regex matches /^x/i | has tag #work
    Also: priority is [above|below] high | property NAME is|includes|before|after VALUE
    (frontmatter) | (due today) OR NOT (has tags) | preset NAME
    Shape: sort by due|priority|description|path [reverse] | group by filename|tags|due|status
    | limit 20 | explain (says how each line was read)
    """
    return _Request(
        path or "",
        includePaths or (),
        excludePaths or (),
        includeNonTasks,
        includeFileMetadata,
        includeMetaDates,
        metaFallbackToFile,
        applyGlobalFilter,
        sweep=not useCache,
        today=read_today(today),
        query=query,
        query_file=queryFilePath,
    ).answer(vaults, Window(offset, responseLimit), responseFormat)


@dataclass(frozen=True)
class _Found:
    tasks: list[Task]
    total: int | None
    """Known if the tasks reach the end, or are cheap to count."""


@dataclass(frozen=True)
class _Request:
    path: str
    include: Sequence[str]
    exclude: Sequence[str]
    non_tasks: bool
    file_dates: bool
    meta_dates: bool
    meta_falls_back: bool
    global_filter: bool
    sweep: bool
    today: date
    query: str | None = None
    query_file: str | None = None

    def answer(self, vaults: Sequence[Vault], window: Window, shape: Format) -> list[Task] | str:
        tasks: list[Task] = []
        totals = []
        skip, needed = window.offset, window.rows_needed(_SHORTEST[shape])
        for scope in self._scopes(vaults):
            count = needed if needed < 0 else needed - len(tasks)
            try:
                found = self._search(scope, skip, count)
            except VaultError as error:
                where = f'In the vault "{scope.vault.name}": ' if len(vaults) > 1 else ""
                raise VaultError(f"{where}{error}") from None
            label = {"vault": scope.vault.name}
            tasks += found.tasks if len(vaults) == 1 else (task | label for task in found.tasks)
            totals.append(found.total)
            skip = 0 if found.total is None else max(skip - found.total, 0)
        total = None if None in totals else partial(sum, filter(None, totals))
        if shape == "json":
            return window.page(tasks, total)
        return as_markdown(window.page(tasks, total, lambda task: len(as_markdown([task])) + 1))

    def _scopes(self, vaults: Sequence[Vault]) -> list[Scope]:
        paths = {vault: vault.locate(self.path) if self.path.strip() else "" for vault in vaults}
        scopes = [
            Scope(vault, path, self.include, self.exclude)
            for vault, path in paths.items()
            if not path or vault.root.joinpath(path).exists()
        ]
        if not scopes:
            raise VaultError(
                f"There is no folder or note {quoted(self.path)}. "
                "To match part of a path, use includePaths."
            )
        return scopes

    def _search(self, scope: Scope, skip: int, count: int) -> _Found:
        vault = scope.vault
        file = _query_file(vault, self.query_file, self.sweep) if self.query_file else None
        name = file.parts()["query.file.filenameWithoutExtension"] if file else ""
        parser = FilterParser(self.today, vault.settings().tasks, self.meta_falls_back, name)
        query = self._parsed(parser, file)
        fields = self._fields(grouped=bool(query.groups))

        def work(db: sqlite3.Connection) -> _Found:
            filters = scope.filters(db, by_path=self.query is None)
            if self.global_filter and parser.settings.global_filter:
                filters.append(Filter("t.counted"))
            if not (self.non_tasks or parser.names_non_tasks):
                filters.append(status_in(*(kind for kind in STATUS_TYPES if kind != "NON_TASK")))
            select = (
                compile_listing(filters) if self.query is None else compile_query(query, filters)
            )
            runner = Runner(db, query, parser)
            rows = runner.rows(select.page(fields.values(), skip, count))
            if len(rows) == count:
                total = runner.cheap_count(select.total())
            elif rows or not skip:
                total = skip + len(rows)
            else:
                # The next vault's page starts where this one's results end.
                total = runner.rows(select.total())[0][0]
            return _Found([as_task(fields, row) for row in rows], total)

        found = vault.read(work, self.sweep)
        for doubt in () if found.tasks else (*parser.doubts, *scope.doubts()):
            remark(doubt)
        return found

    def _parsed(self, parser: FilterParser, file: QueryFile | None) -> Query:
        if self.query is None:
            return Query(self.today)
        query = parse_query(statements(self.query, parser.settings, file), parser)
        if all(map(_TAG_ALONE.match, self.query.strip().split("\n"))):
            remark('A line that starts with # is a comment. For a tag, write "has tag #TAG".')
        if query.explain:
            lines = [f"{line.place}, {quoted(line.text)}: {how}" for line, how in query.readings]
            if self.global_filter and (global_filter := parser.settings.global_filter):
                lines.insert(0, f"Only lines with the global filter {quoted(global_filter)}.")
            remark("\n".join(lines))
        return query

    def _fields(self, grouped: bool) -> dict[str, str]:
        wanted = {"file": self.file_dates, "meta": self.meta_dates}
        dates = {
            f"{source}{kind.title()}Date": sql
            for (source, kind), sql in note_dates(self.meta_falls_back).items()
            if wanted[source]
        }
        return task_fields(**dates, **({"group": GROUP_NAMES} if grouped else {}))


def _query_file(vault: Vault, asked: str, sweep: bool) -> QueryFile:
    path = vault.locate_note(asked)
    folder, _, name = path.rpartition("/")
    select = (
        "SELECT coalesce(json, '{}') FROM files LEFT JOIN note_frontmatter ON file_id = id"
        " WHERE folder = ? AND name = ?"
    )
    found = vault.read(lambda db: db.execute(select, (folder, name)).fetchall(), sweep)
    if not found:
        remark(f"There is no note {quoted(path)}, so placeholders use only its path.")
    return QueryFile(path, json.loads(found[0][0]) if found else {})
