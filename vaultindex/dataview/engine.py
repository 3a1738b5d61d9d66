"""Answer a Dataview query, or an inline expression, on one snapshot of the index."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from itertools import chain, islice, takewhile
from typing import Any

from vaultindex.calls.call import remark
from vaultindex.calls.paging import Window
from vaultindex.calls.shortening import item_size, leading
from vaultindex.dataview import syntax
from vaultindex.dataview.batches import BATCH_SIZE, Batch, in_note
from vaultindex.dataview.conditions import Conditions
from vaultindex.dataview.context import Context
from vaultindex.dataview.csv_rows import CsvRow, csv_rows
from vaultindex.dataview.evaluator import THIS, Compiler
from vaultindex.dataview.expression_parser import parse_expression
from vaultindex.dataview.failure import Failure
from vaultindex.dataview.item_narrowing import ItemNarrowing
from vaultindex.dataview.items import IS_TASK, item_rows
from vaultindex.dataview.page_narrowing import among, narrowed_pages
from vaultindex.dataview.pages import Page, Task
from vaultindex.dataview.query_parser import parse_query
from vaultindex.dataview.showing import Converter, as_text
from vaultindex.dataview.sources import Sources
from vaultindex.dataview.steps import Group, Pipeline
from vaultindex.dataview.task_rows import task_page
from vaultindex.dataview.values import Link, Row, Scope, Value
from vaultindex.errors import VaultError
from vaultindex.text.js_values import from_utf16
from vaultindex.vault import Vault
from vaultindex.views.limits import Limits, too_deep
from vaultindex.views.rows import rows_to_keep

_SMALLEST_TASK_ROW = len('{"key":1,"rows":[]}')
_FILE_LINK = syntax.Index(syntax.Variable("file"), syntax.Constant("link"))


class Engine:
    """`file` is the path of the note that `this` means, and `now` the local time."""

    def __init__(
        self, db: sqlite3.Connection, vault: Vault, file: str | None, now: datetime
    ) -> None:
        self.context = Context(db, vault, file or "", now, Limits())

    def run(self, text: str, window: Window | None = None, shown: bool = False) -> dict[str, Any]:
        """`{type, headers?, rows}` in plain JSON.

        With `shown`, values are the text that the plugin displays, tasks have their `children`,
        and `pairs` says whether a list's rows are `[id, value]`.
        """
        if window is None:
            window = Window(0, None)
            window.budget = None
        with _explained():
            query = parse_query(from_utf16(text, "replace"))
            return _Run(self.context, query, shown).answer(window)

    def inline(self, text: str) -> str:
        """What the plugin displays for `= text`."""
        with _explained():
            value = Compiler(self.context).compile(parse_expression(text))({})
            return as_text(self.context, Converter(self.context, shown=True).row(value))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise too_deep() from None
    except Failure as failure:
        message = f"The expression fails: {failure.sentence()}"
        raise VaultError(from_utf16(message, "replace")) from None


class _Run:
    def __init__(self, context: Context, query: syntax.Query, shown: bool) -> None:
        self.context = context
        self.query = query
        self.converter = Converter(context, shown)
        named = [step for step in query.steps if isinstance(step, syntax.Flatten | syntax.GroupBy)]
        self.added_names = {step.column.name for step in named}
        self.compiler = Compiler(context, THIS in self.added_names)
        self.pipeline = Pipeline(self.compiler)
        self.sources = Sources(context)

    def answer(self, window: Window) -> dict[str, Any]:
        query, pipeline = self.query, self.pipeline
        answer: dict[str, Any] = {"type": query.kind}
        ids = self.sources.ids(query.source)
        rows = pipeline.run(self._source_rows(ids), query.steps, self._rows_needed(window))
        if query.kind == "task":
            answer["rows"] = task_page(rows, pipeline.group_names, window, self.converter)
        else:
            if query.kind == "table":
                answer["headers"] = self._headers()
            if query.kind == "list" and self.converter.shown:
                answer["pairs"] = query.shows_id and bool(query.columns)
            cells = islice(self._cells(rows), window.offset, None)
            page = window.page(map(self.converter.row, cells))
            answer["rows"] = [_within(row, window.budget) for row in page[:1]] + page[1:]
        for tally in pipeline.tallies:
            tally.remark_on_failures()
        return answer

    def _rows_needed(self, window: Window) -> int | None:
        """None if rows may be dropped after the last step, so that it is not known."""
        if self.query.kind == "task":
            # Among those that are shown, sub-items are left out.
            return None if self.converter.shown else rows_to_keep(window, _SMALLEST_TASK_ROW)
        # A column that fails drops its row. A bare field cannot, nor one of a page's own `file`.
        if self.sources.csv_paths or "file" in self.added_names:
            return None
        read = (column.expression for column in self.query.columns)
        is_safe = all(isinstance(each, syntax.Variable) or syntax.file_field(each) for each in read)
        return rows_to_keep(window) if is_safe else None

    def _headers(self) -> list[str]:
        id_header = [self.context.settings.id_header, *self.pipeline.id_names][-1]
        names = [column.name for column in self.query.columns]
        return [id_header, *names] if self.query.shows_id else names

    def _cells(self, rows: Iterable[Row]) -> Iterator[Value]:
        query = self.query
        by_name = {column.name: column.expression for column in query.columns}
        if any(by_name[column.name] != column.expression for column in query.columns):
            remark("Columns share a name, so Dataview shows the last one's value in each.")
        expressions = [by_name[column.name] for column in query.columns]
        if query.kind == "calendar":
            expressions.insert(0, _FILE_LINK)
        columns = list(map(self.compiler.compile, expressions))
        has_id = query.kind != "calendar" and query.shows_id
        if query.kind == "list" and not columns:
            has_id = True
        tally = self.pipeline.tally("A column")
        for cells, row in tally.results(rows, lambda row: [column(row) for column in columns]):
            values = [_id_of(row), *cells] if has_id else cells
            yield values[0] if query.kind == "list" and len(values) == 1 else values

    def _source_rows(self, ids: list[int]) -> Iterator[Row]:
        first_steps = takewhile(lambda step: isinstance(step, syntax.Where), self.query.steps)
        filters = [step.condition for step in first_steps if isinstance(step, syntax.Where)]
        conditions = Conditions(self.compiler, filters, len(ids))
        if self.query.kind == "task":
            narrowing = ItemNarrowing(conditions, "task")
            yield from self._narrowed_tasks(ids, narrowing)
            others = self._tasks(ids, partial(self._refused_tasks, narrowing))
        else:
            candidates = ids
            if not self.sources.csv_paths:
                candidates = narrowed_pages(conditions, ids, self.query.steps)
            self.context.source_size = len(candidates)
            yield from self._pages(candidates)
            others = self._pages(_without(ids, candidates))
        # None of the others can pass. But whether a WHERE fails on every row depends on them too.
        tallies = self.pipeline.tallies[: len(filters)]
        while not all(tally.has_succeeded for tally in tallies):
            row = next(others, None)
            if row is None:
                break
            yield row

    def _pages(self, ids: Iterable[int]) -> Iterator[Row]:
        csv_paths = self.sources.csv_paths
        for some in self.context.limits.batches(ids, BATCH_SIZE):
            batch = Batch(self.context, some)
            for file_id in some:
                if file_id in csv_paths:
                    yield from csv_rows(self.context, csv_paths[file_id])
                else:
                    yield Page(batch, file_id)
            batch.forget()

    def _narrowed_tasks(self, ids: list[int], narrowing: ItemNarrowing) -> Iterator[Row]:
        ids = among(ids, narrowing.notes)
        if (rows := narrowing.rows_by_index()) is None:
            return self._tasks(ids, narrowing.rows)
        found = _by_file(rows)
        return self._tasks(among(ids, found), lambda some: chain(*map(found.__getitem__, some)))

    def _refused_tasks(self, narrowing: ItemNarrowing, ids: list[int]) -> Iterator[Any]:
        passed = set(narrowing.rows(ids))
        return (row for row in item_rows(self.context, ids, IS_TASK) if row not in passed)

    def _tasks(
        self, ids: list[int], rows_in: Callable[[list[int]], Iterable[Any]]
    ) -> Iterator[Row]:
        for some in self.context.limits.batches(ids, BATCH_SIZE):
            by_file = _by_file(rows_in(some))
            batch = Batch(self.context, among(some, by_file))
            tasks = [Task(batch, *row) for file_id in batch.ids for row in by_file[file_id]]
            batch.rows += tasks
            yield from tasks
            batch.forget()


def _within(row: Any, budget: int | None) -> Any:
    """A page has one row however large it is, so cut the lists in a row that is too large."""
    if budget is None or not isinstance(row, list) or item_size(row) <= budget:
        return row
    room = budget // (len(row) + 1)
    cut = [leading(cell, room) if isinstance(cell, list) else cell for cell in row]
    if cut != row:
        remark(
            "The lists in this row are cut to fit. Use FLATTEN, or give a limit for all of them."
        )
    return cut


def _by_file(rows: Iterable[Any]) -> dict[int, list[Any]]:
    by_file = defaultdict(list)
    for row in rows:
        by_file[row[0]].append(row)
    return by_file


def _without(ids: list[int], left_out: list[int]) -> Iterator[int]:
    known = set(left_out)
    yield from (file_id for file_id in ids if file_id not in known)


def _id_of(row: Row) -> Value:
    if record := in_note(row):
        return Link(record.path, is_resolved=True)
    while isinstance(row, Scope):
        row = row.base
    return row.id if isinstance(row, Group | CsvRow) else None
