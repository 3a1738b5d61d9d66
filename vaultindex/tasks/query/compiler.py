"""A Query as one SQL statement, which sorts narrow keys and reads whole rows only for the page."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from typing import NamedTuple

from vaultindex.index.rows.tasks import NEVER_DUE
from vaultindex.query.clauses import Clause
from vaultindex.query.filters import Filter, where_all
from vaultindex.tasks.query import ordering
from vaultindex.tasks.query.ordering import Key
from vaultindex.tasks.query.parser import Query

GROUP_NAMES = "page.names"

# SQLite drops a LEFT JOIN whose columns are not used.
_FILE = "LEFT JOIN files AS f ON f.id = t.file_id"
NOTE_TABLES = f"LEFT JOIN task_notes AS n ON n.file_id = t.file_id {_FILE}"
_BEYOND_INDEX = re.compile(
    r"\b(?:[nf]\.|t\.(?:heading|status_name|recurrence|task_id|depends_on|is_sub))"
)
"""The columns that tasks_by_urgency lacks."""


class Select(NamedTuple):
    """The results before paging."""

    columns: str
    source: Clause
    """From FROM to the end of WHERE."""
    order: str
    limit: int | None = None
    unordered: Clause | None = None
    """The rows of `source`, if they can be counted sooner in another order."""

    def page_size(self, offset: int, count: int) -> int:
        if self.limit is None:
            return count
        left = max(self.limit - offset, 0)
        return left if count < 0 else min(count, left)

    def page(self, fields: Iterable[str], offset: int, count: int) -> Clause:
        """`count` results from `offset`, or all of them for -1."""
        count = self.page_size(offset, count)
        return Clause(
            f"WITH page AS MATERIALIZED (SELECT {self.columns} {self.source.sql}"
            f" ORDER BY {self.order} LIMIT ? OFFSET ?)"
            f" SELECT {', '.join(fields)} FROM page"
            f" CROSS JOIN task_lines AS t ON t.rowid = page.task {NOTE_TABLES}",
            (*self.source.parameters, count, offset),
        )

    def total(self) -> Clause:
        limit = -1 if self.limit is None else self.limit
        sql, parameters = self.unordered or self.source
        return Clause(f"SELECT count(*) FROM (SELECT 1 {sql} LIMIT ?)", (*parameters, limit))


def compile_listing(filters: Sequence[Filter]) -> Select:
    """In path and line order."""
    tables = (
        "task_notes AS n INDEXED BY task_notes_by_path"
        f" CROSS JOIN task_lines AS t INDEXED BY tasks_by_file ON t.file_id = n.file_id {_FILE}"
    )
    return Select("t.rowid AS task", _source(tables, where_all(filters)), "n.path, t.line")


def source_of_matches(filters: Sequence[Filter], also_read: str = "") -> Clause:
    """From FROM to the end of WHERE, in any order. `also_read` is SQL for each match."""
    tables, where = _by_filters(filters, also_read)
    return _source(f"{tables} {NOTE_TABLES}", where)


def select_matches(filters: Sequence[Filter]) -> Clause:
    """The rowids of all that match, in any order."""
    sql, parameters = source_of_matches(filters)
    return Clause(f"SELECT t.rowid {sql}", parameters)


def select_in_path_order(filters: Sequence[Filter]) -> Clause:
    sql, parameters = select_matches(filters)
    return Clause(f"{sql} ORDER BY n.path, t.line", parameters)


def as_json_list(rowids: Clause, most: int = -1) -> Clause:
    """One value is read several times sooner than a row for each. They come in any order."""
    found = f"WITH found (task) AS ({rowids.sql} LIMIT {most})"
    return Clause(f"{found} SELECT json_group_array(task) FROM found", rowids.parameters)


def compile_query(query: Query, scope: Sequence[Filter] = ()) -> Select:
    filters = [*scope, *query.filters]
    keys = [*query.sorts, *ordering.default_order(query.today)]
    narrow = _first_narrow(filters)
    first_key = query.first_key.sql if query.first_key else ""
    # Grouping reads every match anyway, unless a limit comes first.
    stops_early = not query.sorts and (not query.groups or query.limit is not None)
    if stops_early and (narrow is None or narrow.key_range is not None):
        order = _listed([keys[0], Key("band"), *keys[1:]])
        source, unordered = _by_urgency(filters, query.today)
    else:
        order = _listed(keys)
        source, unordered = source_of_matches(filters, first_key), None
    if not query.groups:
        return Select("t.rowid AS task", source, order, query.limit, unordered)
    if query.limit is None:
        tables, where = _by_filters(filters, first_key)
    else:
        kept = f"t.rowid IN (SELECT t.rowid {source.sql} ORDER BY {order} LIMIT ?)"
        where = Filter(Clause(kept, (*source.parameters, query.limit)))
        tables = "task_lines AS t NOT INDEXED"
    return _grouped(query, tables, where, keys)


def _source(tables: str, where: Filter) -> Clause:
    return Clause(f"FROM {tables} WHERE {where.clause.sql}", where.clause.parameters)


def _cheap_first(filters: Sequence[Filter]) -> Filter:
    """SQLite tests in the order given. A look into a list costs more than a comparison."""
    return where_all(sorted(filters, key=lambda f: (f.calls_python, "SELECT" in f.clause.sql)))


def _first_narrow(filters: Sequence[Filter]) -> Filter | None:
    return next((each for each in filters if each.narrow), None)


def _by_urgency(filters: list[Filter], today: date) -> tuple[Clause, Clause]:
    """Each task once: by status and band (see urgency_bands in the schema), and in any order."""
    due_ranges = [(0, NEVER_DUE), *(each.key_range for each in filters if each.key_range)]
    first_due = max(first for first, _ in due_ranges)
    last_due = min(last for _, last in due_ranges)
    day = today.toordinal()
    in_band = Clause(
        "last_due >= ? AND first_due <= ?"  # This spares most bands their look into the index.
        " AND t.due_day BETWEEN max(first_due + ?, ?) AND min(last_due + ?, ?)"
        # With OR in place of iif, newer versions of SQLite would read the bands out of order.
        f" AND iif(planned = 0, 1, is_scheduled = {ordering.is_scheduled(today)}"
        f" AND starts_later = {ordering.starts_later(today)})",
        (first_due - day, last_due - day, day, first_due, day, last_due),
    )
    # One band for each status, priority and plan, which then stands for all due dates.
    in_range = Clause(
        f"last_due = {NEVER_DUE} AND NOT is_scheduled AND NOT starts_later"
        " AND t.due_day BETWEEN ? AND ?",
        (first_due, last_due),
    )
    tables = (
        "urgency_bands CROSS JOIN task_lines AS t INDEXED BY tasks_by_urgency"
        f" USING (status, priority, planned) {NOTE_TABLES}"
    )
    return (
        _source(tables, _cheap_first([*filters, Filter(in_band)])),
        _source(tables, _cheap_first([*filters, Filter(in_range)])),
    )


def _by_filters(filters: Sequence[Filter], also_read: str) -> tuple[str, Filter]:
    narrow = _first_narrow(filters)
    if narrow is None:
        where = _cheap_first(filters)
        # If most rows are read whole, that is quickest in the order they lie in.
        if not where.selective and _BEYOND_INDEX.search(f"{where.clause.sql} {also_read}"):
            return "task_lines AS t NOT INDEXED", where
        return "task_lines AS t", where
    if narrow.clause.sql.startswith("t.rowid IN"):
        return "task_lines AS t NOT INDEXED", _cheap_first(filters)
    # With no statistics, SQLite may take `status` for the better index. Alone, it cannot.
    sql = f"t.rowid IN (SELECT rowid FROM task_lines AS t WHERE {narrow.clause.sql})"
    found = Filter(Clause(sql, narrow.clause.parameters), calls_python=narrow.calls_python)
    others = (each for each in filters if each is not narrow)
    return "task_lines AS t NOT INDEXED", _cheap_first([found, *others])


def _grouped(query: Query, tables: str, where: Filter, keys: list[Key]) -> Select:
    names, group_keys, tables = [], [], f"{tables} {NOTE_TABLES}"
    for level, group in enumerate(query.groups):
        item = f"item{level}.value"
        if group.items:
            tables += f" CROSS JOIN json_each({group.items}) AS item{level}"
        names.append(group.name.format(item=item))
        group_keys.append(group.order._replace(sql=group.order.sql.format(item=item)))
    columns = f"t.rowid AS task, json_array({', '.join(names)}) AS names"
    source = _source(tables, where)
    if query.group_limit is None:
        return Select(columns, source, _listed([*group_keys, *keys]))
    named_keys = ", ".join(f"{key.sql} AS key{at}" for at, key in enumerate(group_keys))
    partition = ", ".join(key.sql for key in group_keys)
    ranked = Clause(
        f"FROM (SELECT {columns}, {named_keys},"
        f" row_number() OVER (PARTITION BY {partition} ORDER BY {_listed(keys)}) AS place"
        f" {source.sql}) WHERE place <= ?",
        (*source.parameters, query.group_limit),
    )
    by_name = [key._replace(sql=f"key{at}") for at, key in enumerate(group_keys)]
    return Select("task, names", ranked, _listed([*by_name, Key("place")]))


def _listed(keys: Iterable[Key]) -> str:
    return ", ".join(map(str, keys))
