"""A Query as one SQL statement, which sorts narrow keys and reads whole rows only for the page."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from typing import NamedTuple

from vaultindex.tasks.query import ordering
from vaultindex.tasks.query.filters import ANY_DUE_DAY, Filter, all_of
from vaultindex.tasks.query.ordering import Key
from vaultindex.tasks.query.parser import Query

GROUP_NAMES = "page.names"

# SQLite drops a LEFT JOIN whose columns are not used.
_FILE = "LEFT JOIN files AS f ON f.id = t.file_id"
_NOTE = f"LEFT JOIN task_notes AS n ON n.file_id = t.file_id {_FILE}"
# What is not worth doing twice: a call into Python, a join, or a statement near SQLite's limits.
_SLOW = re.compile(r"(?:_key|_matches|_tags|fold_case)\(|path_order")
_SHORT_SOURCE = 2000
_SELECTIVE = re.compile(r"t\.file_id IN|BETWEEN \?")


class Sql(NamedTuple):
    text: str
    parameters: tuple[object, ...]


class Select(NamedTuple):
    """The results before paging."""

    columns: str
    source: Sql
    """From FROM to the end of WHERE."""
    order: str
    limit: int | None = None
    first_key: Key | None = None
    """The first of `order`, if every match has to be sorted."""

    def page(self, fields: Iterable[str], offset: int, count: int) -> Sql:
        """`count` results from `offset`, or all of them for -1."""
        if self.limit is not None:
            left = max(self.limit - offset, 0)
            count = left if count < 0 else min(count, left)
        source = self.source if count < 0 else self._contenders(offset + count)
        return Sql(
            f"WITH page AS MATERIALIZED (SELECT {self.columns} {source.text}"
            f" ORDER BY {self.order} LIMIT ? OFFSET ?)"
            f" SELECT {', '.join(fields)} FROM page"
            f" CROSS JOIN task_lines AS t ON t.rowid = page.task {_NOTE}",
            (*source.parameters, count, offset),
        )

    def _contenders(self, places: int) -> Sql:
        """Leave out the rows that lose on the first key, before their other keys are worked out."""
        key, (text, parameters) = self.first_key, self.source
        if key is None or _SLOW.search(key.sql + text) or len(text) > _SHORT_SOURCE:
            return self.source
        last = f"SELECT {key.sql} {text} ORDER BY {key} LIMIT 1 OFFSET ?"
        test = f"coalesce(({key.sql}) {'>=' if key.descending else '<='} ({last}), 1)"
        return Sql(f"{text} AND {test}", (*parameters, *parameters, places))

    def total(self) -> Sql:
        limit = -1 if self.limit is None else self.limit
        text = f"SELECT count(*) FROM (SELECT 1 {self.source.text} LIMIT ?)"
        return Sql(text, (*self.source.parameters, limit))


def compile_listing(filters: Sequence[Filter]) -> Select:
    """In path and line order."""
    where = all_of(filters)
    source = (
        "FROM task_notes AS n INDEXED BY task_notes_by_path"
        f" CROSS JOIN task_lines AS t INDEXED BY tasks_by_file ON t.file_id = n.file_id {_FILE}"
        f" WHERE {where.clause}"
    )
    return Select("t.rowid AS task", Sql(source, where.parameters), "n.path, t.line")


def compile_query(query: Query, scope: Sequence[Filter] = ()) -> Select:
    filters = [*scope, *query.filters]
    keys = [*query.sorts, *ordering.default_order(query.today)]
    narrow = next((each for each in filters if each.narrow), None)
    # Grouping reads every match anyway, unless a limit comes first.
    stops_early = not query.sorts and (not query.groups or query.limit is not None)
    if stops_early and (narrow is None or narrow.due_days != ANY_DUE_DAY):
        tables, where = _by_urgency(filters, query.today)
        order = _listed([keys[0], Key("band"), *keys[1:]])
    else:
        first_key = query.groups[0].order if query.groups else keys[0]
        tables, where = _by_filters(filters, narrow, first_key)
        order = _listed(keys)
    if not query.groups:
        source = Sql(f"FROM {tables} {_NOTE} WHERE {where.clause}", where.parameters)
        return Select("t.rowid AS task", source, order, query.limit, next(iter(query.sorts), None))
    if query.limit is not None:
        kept = f"SELECT t.rowid FROM {tables} {_NOTE} WHERE {where.clause} ORDER BY {order} LIMIT ?"
        where = Filter(f"t.rowid IN ({kept})", (*where.parameters, query.limit))
        tables = "task_lines AS t NOT INDEXED"
    return _grouped(query, tables, where, keys)


def _by_urgency(filters: list[Filter], today: date) -> tuple[str, Filter]:
    """Each task once, in the order of status and band: see urgency_bands in the schema."""
    first_due = max((each.due_days[0] for each in filters), default=ANY_DUE_DAY[0])
    last_due = min((each.due_days[1] for each in filters), default=ANY_DUE_DAY[1])
    in_band = Filter(
        "t.due_day BETWEEN max(first_due + ?, ?) AND min(last_due + ?, ?)"
        f" AND (planned = 0 OR is_scheduled = {ordering.is_scheduled(today)}"
        f" AND starts_later = {ordering.starts_later(today)})",
        (today.toordinal(), first_due, today.toordinal(), last_due),
    )
    tables = (
        "urgency_bands CROSS JOIN task_lines AS t INDEXED BY tasks_by_urgency"
        " USING (status, priority, planned)"
    )
    return tables, all_of([*filters, in_band])


def _by_filters(filters: list[Filter], narrow: Filter | None, key: Key) -> tuple[str, Filter]:
    if narrow is None:
        where = all_of(filters)
        # If most rows are read whole, with their notes, that is quickest in the order they lie in.
        reads_most = _SLOW.search(key.sql) and not _SELECTIVE.search(where.clause)
        return "task_lines AS t" + " NOT INDEXED" * bool(reads_most), where
    # With no statistics, SQLite may take `status` for the better index. Alone, it cannot.
    found = f"t.rowid IN (SELECT rowid FROM task_lines AS t WHERE {narrow.clause})"
    others = (each for each in filters if each is not narrow)
    return "task_lines AS t NOT INDEXED", all_of([Filter(found, narrow.parameters), *others])


def _grouped(query: Query, tables: str, where: Filter, keys: list[Key]) -> Select:
    names, group_keys, tables = [], [], f"{tables} {_NOTE}"
    for level, group in enumerate(query.groups):
        tag = f"tag{level}.value"
        if group.per_tag:
            tables += f" LEFT JOIN json_each(distinct_tags(t.tags)) AS tag{level}"
        names.append(group.name.replace("{tag}", tag))
        # Two names may sort as equals, as "1" and "01" do, and are still two groups.
        key = group.order._replace(sql=group.order.sql.replace("{tag}", tag))
        group_keys += [key, Key(names[-1])] if "sort_key" in key.sql else [key]
    columns = f"t.rowid AS task, json_array({', '.join(names)}) AS names"
    source = f"FROM {tables} WHERE {where.clause}"
    if query.group_limit is None:
        order = _listed([*group_keys, *keys])
        first_key = group_keys[0] if query.limit is None else None
        return Select(columns, Sql(source, where.parameters), order, first_key=first_key)
    named_keys = ", ".join(f"{key.sql} AS key{at}" for at, key in enumerate(group_keys))
    partition = ", ".join(key.sql for key in group_keys)
    ranked = (
        f"FROM (SELECT {columns}, {named_keys},"
        f" row_number() OVER (PARTITION BY {partition} ORDER BY {_listed(keys)}) AS place"
        f" {source}) WHERE place <= ?"
    )
    by_name = [key._replace(sql=f"key{at}") for at, key in enumerate(group_keys)]
    parameters = (*where.parameters, query.group_limit)
    return Select("task, names", Sql(ranked, parameters), _listed([*by_name, Key("place")]))


def _listed(keys: Iterable[Key]) -> str:
    return ", ".join(map(str, keys))
