"""Cut the tasks into parts that follow each other in an answer, by the values of its first key.

This reads only indexes and the lists of notes, and knows nothing of the query's filters.
"""

from collections.abc import Iterator
from itertools import groupby, islice
from operator import itemgetter
from typing import NamedTuple

from vaultindex.calls.call import to_json
from vaultindex.query.clauses import Clause, all_of, first_letters, has_first_letters
from vaultindex.query.filters import Filter
from vaultindex.query.runner import TimedRunner
from vaultindex.tasks.query.filters import Column
from vaultindex.tasks.query.ordering import Key

FEW_TASKS = 3000
"""Fewer are sorted sooner than they are searched in parts."""
BATCHES = (400, 1000, 3000)
"""How many tasks with rare values make one part, at each try."""
NOTES_TRIED = (280, 880)
_TASKS_IN_A_NOTE = 5
_RIVALS = 2000
"""How many rows a cut-off for initials is taken from. Any rows give a safe one."""


class Part(NamedTuple):
    filter: Filter
    is_one_value: bool
    is_full_batch: bool = False


class _Run(NamedTuple):
    """Values of a column that have the same key."""

    values: list[str | None]
    tasks: int
    """Roughly."""


def parts(key: Key, runner: TimedRunner) -> Iterator[Part | None]:
    """In order. It ends with None if other tasks follow."""
    if key.column:
        yield from _batched(key.column, _runs(key, key.column, runner))
    elif key.values:
        tests = reversed(key.values) if key.descending else key.values
        yield from (Part(Filter(Clause(test)), is_one_value=True) for test in tests)
    else:
        if key.least and not key.descending:
            yield Part(Filter(Clause(key.least)), is_one_value=True)
        yield None


def contenders(key: Key, source: Clause, places: int, runner: TimedRunner) -> Clause:
    """A cheap test, which fails only for rows that come after `places` others of `source`."""
    if key.initials:
        return _by_initials(key, source, places, runner)
    last = f"SELECT {key.sql} {source.sql} ORDER BY {key} LIMIT 1 OFFSET {places}"
    found = runner.rows(Clause(last, source.parameters))
    return Clause(f"{key.sql} {_up_to(key)} ?", found[0]) if found else Clause("1")


def _by_initials(key: Key, source: Clause, places: int, runner: TimedRunner) -> Clause:
    text = f"{key.initials} COLLATE NOCASE"
    rivals = (
        f"SELECT {text} AS rival {source.sql} AND {has_first_letters(key.initials)}"
        f" LIMIT {_RIVALS + 10 * places}"
    )
    order = Key("rival", key.descending)
    last = f"SELECT rival FROM ({rivals}) ORDER BY {order} LIMIT 1 OFFSET {places}"
    found = runner.rows(Clause(f"SELECT {first_letters('rival')} FROM ({last})", source.parameters))
    if not found:
        return Clause("1")
    (cutoff,) = found[0]
    # A comparison of the first letter rules most rows out, sooner than a pattern does.
    losers = ("a", cutoff[0]) if key.descending else (max("a", chr(ord(cutoff[0]) + 1)), "{")
    closer_look = f"coalesce({first_letters(key.initials)} {_up_to(key)} ?, 1)"
    return Clause(f"({text} < ? OR {text} >= ?) AND {closer_look}", (*losers, cutoff))


def _up_to(key: Key) -> str:
    return ">=" if key.descending else "<="


def _batched(column: Column, runs: Iterator[_Run]) -> Iterator[Part | None]:
    """A common value is a part by itself, and neighbouring rare ones make one together."""
    batch: list[_Run] = []

    def taken(is_full: bool) -> Iterator[Part]:
        if values := [value for run in batch for value in run.values]:
            yield Part(_having(column, values, narrow=True), False, is_full)
        batch.clear()

    for size in BATCHES:
        for run in runs:
            if run.tasks >= FEW_TASKS:
                yield from taken(is_full=False)
                yield Part(_having(column, run.values, narrow=False), is_one_value=True)
                continue
            batch.append(run)
            if sum(each.tasks for each in batch) >= size:
                yield from taken(is_full=True)
                break
        else:
            yield from taken(is_full=False)
            return
    yield None


def _having(column: Column, values: list[str | None], narrow: bool) -> Filter:
    name, known = column.name, [value for value in values if value is not None]
    test = f"{name} IN (SELECT value FROM json_each(?))"
    if column.table != "task_lines":
        test = f"t.file_id IN (SELECT rowid FROM {column.table} WHERE {test})"
    elif None in values:
        test = f"t.{name} IS NULL OR t.{test}"
    else:
        test = f"t.{name} NOT NULL AND t.{test}"
    return Filter(
        Clause(f"({test})", (to_json(known),)), narrow=narrow, selective=None not in values
    )


def _runs(key: Key, column: Column, runner: TimedRunner) -> Iterator[_Run]:
    """In order. Notes have too many values to sort them all, unless the first do not suffice."""
    indexed = f"{column.name} NOT NULL" if column.is_sparse else "1"
    everything = Clause(f"FROM {column.table} AS {column.alias} WHERE {indexed}")
    given = notes = 0
    for count in () if column.table == "task_lines" else NOTES_TRIED:
        if notes >= count:
            continue
        first = all_of([everything, contenders(key, everything, count, runner)])
        for run in islice(_listed_runs(key, column, first, runner), given, None):
            yield run
            given, notes = given + 1, notes + run.tasks // _TASKS_IN_A_NOTE
            if notes >= count:  # From here on the list has gaps.
                break
        else:
            return
    yield from islice(_listed_runs(key, column, everything, runner), given, None)


def _listed_runs(key: Key, column: Column, source: Clause, runner: TimedRunner) -> Iterator[_Run]:
    """The key is worked out on one row for each value."""
    table, alias = column.table, column.alias
    samples = f"SELECT rowid AS one, count(*) AS size {source.sql} GROUP BY {column.name}"
    if column.is_sparse:
        one_null = f"SELECT rowid, {FEW_TASKS} FROM {table} WHERE {column.name} IS NULL LIMIT 1"
        samples += f" UNION ALL SELECT * FROM ({one_null})"
    listed = runner.rows(
        Clause(
            f"SELECT {key.sql}, {alias}.{column.name}, sample.size"
            f" FROM ({samples}) AS sample CROSS JOIN {table} AS {alias} ON {alias}.rowid = one"
            f" ORDER BY {key._replace(sql='1')}",
            source.parameters,
        )
    )
    weight = 1 if table == "task_lines" else _TASKS_IN_A_NOTE
    for _, equals in groupby(listed, key=itemgetter(0)):
        _, values, sizes = zip(*equals, strict=True)
        yield _Run(list(values), weight * sum(sizes))
