"""Task filters as SQL over task_lines `t`, task_notes `n` and files `f`.

`status` and `priority` have no table name, which lets the default order test them once for a whole
range of tasks. A filter's `key_range` is a range of `due_day`.
"""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from vaultindex.calls.call import to_json
from vaultindex.dates.phrases import Comparison
from vaultindex.formats.tasks.settings import STATUS_TYPES
from vaultindex.index.rows.tasks import DATE_BITS, PRIORITY_ORDER
from vaultindex.query.clauses import Clause
from vaultindex.query.filters import Filter, Text, combine, where_all

HAPPENS = ("due", "start", "scheduled")
PASSES_GLOBAL_FILTER = Filter(Clause("t.counted"))

_FEW_DAYS = 14


class Column(NamedTuple):
    """One whose value many tasks share."""

    table: str
    alias: str
    name: str
    is_sparse: bool = False
    """Most rows have NULL, and the index leaves those out."""


def task_column(name: str, is_sparse: bool = True) -> Column:
    return Column("task_lines", "t", name, is_sparse=is_sparse)


SHARED_TEXTS = {
    "heading": task_column("heading", is_sparse=False),
    "status.name": task_column("status_name", is_sparse=False),
    "recurrence": task_column("recurrence"),
    "id": task_column("task_id"),
}


def status_in(*types: str) -> Filter:
    """`types` are neighbours in STATUS_TYPES."""
    ranks = [STATUS_TYPES.index(kind) for kind in types]
    reading = f"status type is {' or '.join(types)}"
    return Filter(Clause(f"status BETWEEN {min(ranks)} AND {max(ranks)}"), reading)


def priority(relation: str, name: str) -> Filter:
    operator = {"": "=", "not": "<>", "above": "<", "below": ">"}[relation]
    reading = " ".join(f"priority is {relation} {name}".split())
    return Filter(Clause(f"priority {operator} ?", (PRIORITY_ORDER.index(name),)), reading)


def is_real(field: str) -> str:
    return f"t.real_dates & {DATE_BITS[field]} > 0"


class Days(NamedTuple):
    """The days that a comparison lets through, as ordinals, and its reading."""

    first: int
    last: int
    reading: str

    @classmethod
    def of(cls, comparison: Comparison, first: date, last: date) -> "Days":
        start, stop, end = first.toordinal(), last.toordinal(), date.max.toordinal()
        since, until = (f"{day.isoformat()} ({day:%A})" for day in (first, last))
        return {
            "before": cls(1, start - 1, f"before {since}"),
            "after": cls(stop + 1, end, f"after {until}"),
            "on or before": cls(1, stop, f"on or before {until}"),
            "on or after": cls(start, end, f"on or after {since}"),
            "on": cls(start, stop, f"on {since}" if first == last else f"from {since} to {until}"),
        }[comparison]

    def bounds(self) -> tuple[str, str]:
        if self.first > self.last:
            return "1", "0"
        return date.fromordinal(self.first).isoformat(), date.fromordinal(self.last).isoformat()


def dated(field: str, days: Days) -> Filter:
    return Filter(
        Clause(f"{is_real(field)} AND t.{field} BETWEEN ? AND ?", days.bounds()),
        f"{field} date is {days.reading}",
        narrow=days.last - days.first < _FEW_DAYS,
        selective=True,
        key_range=(days.first, days.last) if field == "due" else None,
    )


def note_dates(fall_back: bool) -> dict[tuple[str, str], str]:
    """The SQL for each of a note's dates, by source and kind."""
    created = "date(coalesce(f.created, f.modified), 'unixepoch', 'localtime')"
    modified = "date(f.modified, 'unixepoch', 'localtime')"
    return {
        ("file", "created"): created,
        ("file", "modified"): modified,
        ("meta", "created"): f"coalesce(f.meta_created, {created if fall_back else 'NULL'})",
        ("meta", "modified"): f"coalesce(f.meta_modified, {modified if fall_back else 'NULL'})",
    }


def of_files(file_ids: Clause, reading: str = "", narrow: bool = False) -> Filter:
    """The tasks in the files that a SELECT gives."""
    select, parameters = file_ids
    clause = Clause(f"t.file_id IN ({select})", tuple(parameters))
    return Filter(clause, reading, narrow=narrow, selective=True)


def in_notes(test: Filter, narrow: bool = False) -> Filter:
    """A test of `f` made once for each note, not for each task."""
    sql, parameters = test.clause
    ids = Clause(f"SELECT id FROM files AS f WHERE {sql}", parameters)
    tasks = (
        f"SELECT t.rowid FROM files AS f CROSS JOIN task_lines AS t ON t.file_id = f.id WHERE {sql}"
    )
    found = of_files(ids, test.reading, narrow)
    return replace(found, calls_python=test.calls_python, finder=Clause(tasks, parameters))


def by_folder(test: Filter, part: str) -> Filter:
    """A test of `f` that fails unless its folder holds `part`. The index of paths goes first."""
    if part == "/":  # That is also the name of the vault's own folder.
        return test
    sql, parameters = TEXTS["path"].includes(part).clause
    by_path = Filter(Clause(f"f.id IN (SELECT id FROM files AS f WHERE {sql})", parameters))
    return where_all([by_path, test])


def by_value(test: Filter, column: Column) -> Filter:
    """A test of one column, which its finder makes once for each distinct value."""
    name, (sql, parameters) = column.name, test.clause
    # A LIMIT keeps SQLite from moving the test ahead of DISTINCT.
    values = f"SELECT DISTINCT {name} FROM task_lines WHERE {name} NOT NULL LIMIT -1"
    passing = f"SELECT {name} FROM ({values}) AS t WHERE {sql}"
    null_passes = f"SELECT 1 FROM (SELECT NULL AS {name}) AS t WHERE {sql}"
    finder = (
        f"SELECT task.rowid FROM ({null_passes}) CROSS JOIN task_lines AS task WHERE {name} IS NULL"
        f" UNION ALL SELECT rowid FROM task_lines WHERE {name} NOT NULL AND {name} IN ({passing})"
    )
    return replace(test, finder=Clause(finder, (*parameters, *parameters)))


def among(rowids: Iterable[int]) -> Filter:
    clause = Clause("t.rowid IN (SELECT value FROM json_each(?))", (to_json(list(rowids)),))
    return Filter(clause, narrow=True)


_FOLDER_KEY = "substr(f.path_key, 1, length(f.path_key) - length(f.name_key) - 3)"
NOTE_TEXTS = {
    "path": Text("f.path", "f.path_key"),
    "filename": Text("f.name", "f.name_key || '.md'"),
    "folder": Text("f.folder || '/'", f"iif(f.folder = '', '/', {_FOLDER_KEY})"),
    "root": Text(
        "substr(f.folder || '/', 1, instr(f.folder || '/', '/'))",
        "iif(f.folder = '', '/', substr(f.path_key, 1, instr(f.path_key, '/')))",
    ),
}
TEXTS = {
    "description": Text(
        "iif(t.description_key IS NULL, t.description, searched_description(t.description))",
        "coalesce(t.description_key, t.description)",
    ),
    "tags": Text("t.tags", "coalesce(t.tags_key, t.tags)"),
    "heading": Text.unfolded("coalesce(t.heading, '')"),
    "status.name": Text.unfolded("t.status_name"),
    "recurrence": Text("coalesce(t.recurrence, '')", "coalesce(t.recurrence, '')"),
    "id": Text("coalesce(t.task_id, '')", "coalesce(t.task_id, '')"),
    **NOTE_TEXTS,
}


def matches(field: str, regex: str) -> Filter:
    """LIKE and GLOB rule most tasks out far sooner than a call into Python does."""
    from vaultindex.text.js_regex import impossible_starts, required_texts

    text, tests = TEXTS[field], []
    if (required := required_texts(regex)) and " " not in required:
        tests.append(combine("OR", [text.includes(each) for each in required]))
    if field != "tags" and (starts := impossible_starts(regex)):
        # An accent in second place would make another letter of the first.
        tests.append(Filter(Clause(f"{text.value} NOT GLOB ?", (f"[{starts}][ -~]*",))))
    functions = {"description": "regex_matches", "tags": "any_line_matches"}
    call = Clause(f"{functions.get(field, 'shared_text_matches')}(?, {text.value})", (regex,))
    return where_all([*tests, Filter(call, calls_python=True)])


def has_tag(tag: str) -> Filter:
    lines = f"char(10) || {TEXTS['tags'].key} || char(10)"
    return Text(lines, lines).includes(f"\n{tag}\n").read_as(f"a tag is exactly {tag}")
