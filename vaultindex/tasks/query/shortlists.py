"""Find the tasks that can be on a page, so that a query need not sort every match.

Parts that an index gives are searched in turn until the page is full. Failing that, one pass ranks
the matches by the first key alone. Where many tasks have one value, that key has no more to say,
and what is left of the query is often in the default order, which stops early.
"""

import json
from collections import Counter
from dataclasses import replace
from functools import lru_cache
from itertools import groupby, product
from operator import itemgetter

from vaultindex.query.clauses import Clause
from vaultindex.query.filters import Filter, combine
from vaultindex.query.runner import TimedRunner
from vaultindex.tasks.query import parts
from vaultindex.tasks.query.compiler import (
    as_json_list,
    compile_query,
    select_matches,
    source_of_matches,
)
from vaultindex.tasks.query.filters import among
from vaultindex.tasks.query.ordering import BY_STATUS, Key, most_urgent
from vaultindex.tasks.query.parser import Query

SPARE_RANKS = 300
"""Ranked beyond the page, in the hope of reaching past the tasks that tie with its last."""
GROUP_FILLERS = 1500
"""How many tasks are tried first, to fill the large groups of a query with `limit groups`."""
MOST_SEARCHES = 30
"""Of parts and of ties, in all. Parts within parts would multiply."""
_PROMISING_SHARE = 0.1


def with_few_found(query: Query, runner: TimedRunner) -> Query:
    """If a quick look shows that few tasks pass a filter, or all of them, name those tasks."""
    if _is_narrow(query):
        return query
    for each in query.filters:
        if each.finder and (found := _if_few(each.finder, runner)):
            others = [other for other in query.filters if other is not each]
            return replace(query, filters=[found, *others])
    query = replace(query, filters=[_with_few_named(each, runner) for each in query.filters])
    sorts_all = query.sorts or (query.groups and query.limit is None)
    if sorts_all and (found := _if_few(select_matches(query.filters), runner)):
        return replace(query, filters=[found])
    return query


def _with_few_named(test: Filter, runner: TimedRunner) -> Filter:
    """One side of an OR that tests a heading, say, would have each task's whole row read."""
    if not any(each.finder for each in test.alternatives):
        return test
    sides = [(each.finder and _if_few(each.finder, runner)) or each for each in test.alternatives]
    return combine("OR", sides)


def _if_few(rowids: Clause, runner: TimedRunner) -> Filter | None:
    found = json.loads(runner.rows(as_json_list(rowids, parts.FEW_TASKS))[0][0])
    return among(found) if len(found) < parts.FEW_TASKS else None


def _is_narrow(query: Query) -> bool:
    return any(each.narrow for each in query.filters)


def _with(query: Query, test: Filter) -> Query:
    return replace(query, filters=[test, *query.filters])


def shortlisted(query: Query, needed: int, runner: TimedRunner) -> Query | None:
    """A query of few tasks with the same first `needed` results. None if that saves nothing."""
    if _is_narrow(query) or not query.first_key:
        return None
    try:
        return replace(query, filters=[among(_Shortlist(runner).leaders(query, needed))])
    except _TooManySearches:
        return None


class _TooManySearches(Exception):
    pass


class _Shortlist:
    def __init__(self, runner: TimedRunner) -> None:
        self.runner = runner
        self.searches = 0

    def leaders(self, query: Query, needed: int) -> list[int]:
        """The task of each of the first `needed` results."""
        self.searches += 1
        if self.searches > MOST_SEARCHES:
            raise _TooManySearches
        if query.groups and query.limit is not None:  # The limit is applied before grouping.
            return self.leaders(replace(query, groups=[]), query.limit)
        if query.limit is not None:
            needed = min(needed, query.limit)
        key = query.first_key
        if key and needed and not _is_narrow(query):
            if (found := self._from_parts(query, key, needed)) is not None:
                return found
            if not query.groups and query.sorts == [most_urgent(query.today)]:
                found = self._of_each_status(query, needed)
            else:
                query = _without_full_groups(query, self.runner)
                found = self._from_ranking(query, key, needed)
            if found is not None:
                query = replace(query, filters=[among(found)])
        page = compile_query(query).page(["t.rowid"], 0, needed)
        return [rowid for (rowid,) in self.runner.rows(page)]

    def _from_parts(self, query: Query, key: Key, needed: int) -> list[int] | None:
        """None if the first parts hold too few, as the earliest dates do of open tasks."""
        found: list[int] = []
        for part in parts.parts(key, self.runner):
            if part is None:
                return None
            inside = _with(query, part.filter)
            inside = _without_first_key(inside) if part.is_one_value else inside
            found += self.leaders(inside, needed - len(found))
            if len(found) >= needed:
                break
            if part.is_full_batch and len(found) < needed * _PROMISING_SHARE:
                return None
        return found

    def _of_each_status(self, query: Query, needed: int) -> list[int]:
        """Within a status, the default order is by urgency."""
        unsorted = replace(query, sorts=[])
        queries = (_with(unsorted, Filter(Clause(test))) for test in BY_STATUS.values)
        return [task for each in queries for task in self.leaders(each, needed)]

    def _from_ranking(self, query: Query, key: Key, needed: int) -> list[int] | None:
        """Tasks that hold the leaders. None if `limit groups` leaves too few of those ranked."""
        group_limit = query.group_limit if query.groups else None
        if key.initials and group_limit is None:
            rivals = source_of_matches(query.filters, key.initials)
            query = _with(query, Filter(parts.contenders(key, rivals, needed, self.runner)))
        source, places = source_of_matches(query.filters, key.sql), needed + SPARE_RANKS
        order = f"{key._replace(sql='1')}, status"
        select = f"SELECT {key.sql}, status, t.rowid {source.sql} ORDER BY {order} LIMIT ?"
        ranked = self.runner.rows(Clause(select, (*source.parameters, places)))
        is_cut = len(ranked) == places
        found: list[int] = []
        results = 0  # At least.
        for value, equals in groupby(ranked, key=itemgetter(0)):
            _, statuses, tasks = zip(*equals, strict=True)
            if is_cut and value == ranked[-1][0]:
                # With its least status, the default order need not look through the earlier ones.
                tie = Clause(f"status >= ? AND ({key.sql}) IS ?", (statuses[0], value))
                tied = _with(query, Filter(tie, calls_python=key.calls_python))
                tasks = tuple(self.leaders(_without_first_key(tied), needed - results))
                results += len(tasks)
            else:
                results += len(tasks[:group_limit])
            found += tasks
            if results >= needed:
                return found
        return None if is_cut else found


def _without_first_key(query: Query) -> Query:
    if not query.groups:
        return replace(query, sorts=query.sorts[1:])
    if len(query.groups) > 1:
        return replace(query, groups=query.groups[1:])
    return replace(query, groups=[], limit=query.group_limit, group_limit=None)


def _without_full_groups(query: Query, runner: TimedRunner) -> Query:
    """Under `limit groups`, leave out the tasks whose groups are all filled by the first few.

    That pays where a task has several groups, and the default order gives the first few at once.
    """
    limit = query.group_limit
    if limit is None or query.sorts or not any(group.items for group in query.groups):
        return query
    sizes: Counter[tuple[object, ...]] = Counter()
    columns = [group.items or group.name for group in query.groups]

    def groups_of(values: tuple[str, ...]) -> list[tuple[object, ...]]:
        levels = zip(query.groups, values, strict=True)
        return list(product(*(json.loads(each) if by.items else [each] for by, each in levels)))

    def has_room(*values: str) -> bool:
        return any(sizes[group] < limit for group in groups_of(values))

    ungrouped = compile_query(replace(query, groups=[]))
    kept = []
    for row in runner.rows(ungrouped.page(["t.rowid", *columns], 0, GROUP_FILLERS)):
        if has_room(*row[1:]):
            kept.append(row[0])
            sizes.update(groups_of(row[1:]))
    name = f"has_room{len(columns)}"  # The subgroups of one group may get a test of their own.
    runner.define({name: lru_cache(10_000)(has_room)})
    others = Filter(Clause(f"{name}({', '.join(columns)})"), calls_python=True)
    return with_few_found(_with(query, combine("OR", [others, among(kept)])), runner)
