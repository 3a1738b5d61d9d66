"""One query on one snapshot: parse it, run its JavaScript, then its SQL."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

from vaultindex.calls.call import remark
from vaultindex.errors import VaultError
from vaultindex.formats.tasks.settings import TaskSettings
from vaultindex.query.clauses import Clause
from vaultindex.query.filters import Filter
from vaultindex.query.runner import TimedRunner, TooSlow
from vaultindex.tasks.query import parts
from vaultindex.tasks.query.compiler import (
    Select,
    as_json_list,
    compile_query,
    select_in_path_order,
    select_matches,
)
from vaultindex.tasks.query.filter_parser import FilterParser
from vaultindex.tasks.query.filters import among
from vaultindex.tasks.query.functions import MATCH_SECONDS, Functions
from vaultindex.tasks.query.parser import Line, Query, parse_query
from vaultindex.tasks.query.script import Script
from vaultindex.tasks.query.shortlists import shortlisted, with_few_found
from vaultindex.tasks.query.source import TIME_LIMIT, QueryFile, quoted, statements

if TYPE_CHECKING:
    from vaultindex.tasks.scripting.scripts import Scripts

_FIRST_CANDIDATES = 2000
"""How many tasks JavaScript filters are tried on first, in the hope of filling the page."""
_LONGEST_SHORTLIST = 5000
_ALL_FILTERS = -1
"""In place of a script's number, for the tasks that passed every filter."""


class Search(ExitStack):
    """A context manager, which holds the JavaScript engine if the query comes to need it."""

    def __init__(
        self,
        db: sqlite3.Connection,
        settings: TaskSettings,
        now: datetime,
        path: str | None = None,
        meta_falls_back: bool = True,
        allowed: Sequence[Filter] = (),
    ) -> None:
        """`path` is the note that holds the query. `allowed` restricts `query.allTasks`."""
        super().__init__()
        self.db, self.settings, self.now = db, settings, now
        self.file = QueryFile.load(db, path) if path else None
        name = self.file.parts()["query.file.filenameWithoutExtension"] if self.file else ""
        self.parser = FilterParser(now.date(), settings, meta_falls_back, name)
        self.query = Query(now.date())
        self.is_partial = False
        """JavaScript saw only enough tasks to fill the page, so the total is not known."""
        self._allowed = allowed
        self._planned = self.query
        """With the scope among its filters."""
        self._runner = TimedRunner(db, TIME_LIMIT)
        self._functions = Functions(self._runner, self.parser.regexes, settings)
        self.callback(self._functions.release)
        self.enter_context(self._naming_what_is_slow())

    def parse(self, source: str, as_plugin: bool = False) -> Query:
        found = statements(source, self.settings, self.file, self._placeholder)
        self.query = parse_query(found, self.parser, as_plugin)
        for line in self.query.lines:
            for script in line.scripts:
                with line.statement.blamed():
                    self._scripts.compile(script)
        for text in self.query.remarks:
            remark(text)
        self._runner.seconds -= self.parser.seconds_compiling
        return self.query

    def explanation(self, with_global_filter: bool = True) -> list[str]:
        lines = [
            f"{statement.place}, {quoted(statement.text)}: {reading}"
            for statement, reading, _, _ in self.query.lines
        ]
        if with_global_filter and (global_filter := self.settings.global_filter):
            lines.insert(0, f"Only lines with the global filter {quoted(global_filter)}.")
        return lines

    def path_filters(self) -> list[Filter]:
        """Those that a note must pass by its path alone, without regular expressions."""
        found = (line.filter for line in self.query.lines if line.filter)
        return [each for each in found if each.by_path and not each.calls_python]

    def _define_functions(self, scope: Iterable[Filter]) -> None:
        query = self.query
        keys = [*query.sorts, *(group.order for group in query.groups)]
        needs = [each.calls_python for each in (*scope, *query.filters)]
        if self.parser.scripts or any(needs) or any(key.calls_python for key in keys):
            self._functions.define()

    def plan(self, scope: Sequence[Filter], needed: int = -1) -> Select:
        """The statement for the first `needed` results, or for all."""
        self._define_functions(scope)
        if not self.parser.scripts:
            whole = replace(self.query, filters=[*scope, *self.query.filters])
            self._planned = with_few_found(whole, self._runner)
            return compile_query(self._planned)
        matches = self._first_matches(scope, needed)
        if matches is None:
            matches = self._all_matches(scope)
        self.query = self._planned = replace(self.query, filters=self._finding(matches, scope))
        self._run_sorts(matches)
        self._run_groupings(matches)
        return compile_query(self.query)

    def _finding(self, matches: list[int], scope: Sequence[Filter]) -> list[Filter]:
        """A long list of rowids would cost each statement more than the filters do."""
        if len(matches) < parts.FEW_TASKS:
            return [among(matches)]
        if all(script.role != "filter" for script in self.parser.scripts):
            return [*scope, *self.query.filters]
        self._functions.script_results[_ALL_FILTERS] = dict.fromkeys(matches, True)
        return [Filter(Clause(f"script_result({_ALL_FILTERS}, t.rowid) IS 1"), calls_python=True)]

    def page(self, select: Select, fields: Collection[str], offset: int, count: int) -> list[Any]:
        """`count` results of what `plan` gave, from `offset`, or all of them for -1."""
        count = select.page_size(offset, count)
        if count > 0 and offset + count <= _LONGEST_SHORTLIST:
            short = shortlisted(self._planned, offset + count, self._runner)
            select = compile_query(short) if short else select
        return self.rows(select.page(fields, offset, count))

    def rows(self, statement: Clause) -> list[Any]:
        return self._runner.rows(statement)

    def cheap_count(self, statement: Clause) -> int | None:
        """None if counting would take a noticeable time."""
        if self.parser.regexes or self.is_partial:
            return None
        return self._runner.cheap_count(statement)

    @cached_property
    def _scripts(self) -> "Scripts":
        from vaultindex.tasks.scripting.data import TaskData
        from vaultindex.tasks.scripting.scripts import open_scripts

        data = TaskData(self.db, self.settings, self.now.date(), self.file, self._allowed)
        return self.enter_context(open_scripts(data, self.now))

    def _placeholder(self, code: str) -> str | None:
        return self._scripts.placeholder(code)

    def _rowids(self, statement: Clause) -> list[int]:
        return [rowid for (rowid,) in self.rows(statement)]

    def _matches(self, filters: list[Filter]) -> list[int]:
        return sorted(json.loads(self.rows(as_json_list(select_matches(filters)))[0][0]))

    def _first_matches(self, scope: Sequence[Filter], needed: int) -> list[int] | None:
        """Enough to fill the page, if the first tasks in the query's order have them."""
        query = self.query
        if needed < 0 or query.groups:
            return None
        if any(script.role != "filter" or script.has_state for script in self.parser.scripts):
            return None
        if query.limit is not None:
            needed = min(needed, query.limit)
        select = compile_query(replace(query, limit=None), scope)
        candidates = self._rowids(select.page(["t.rowid"], 0, _FIRST_CANDIDATES))
        matches = self._passing(candidates, [line for line in query.lines if line.scripts])
        if len(candidates) < _FIRST_CANDIDATES:
            return matches
        self.is_partial = len(matches) >= needed
        return matches if self.is_partial else None

    def _all_matches(self, scope: Sequence[Filter]) -> list[int]:
        """SQL filters go first, but never ahead of a script that may count the tasks it sees."""
        lines = [line for line in self.query.lines if line.filter]
        stateful = [at for at, line in enumerate(lines) if any(s.has_state for s in line.scripts)]
        split = stateful[0] if stateful else len(lines)
        plain = [line.filter for line in lines[:split] if line.filter and not line.scripts]
        if stateful:
            candidates = self._rowids(select_in_path_order([*scope, *plain]))
        else:
            candidates = self._matches([*scope, *plain])
        scripted = [line for line in lines[:split] if line.scripts]
        return self._passing(candidates, scripted + lines[split:])

    def _passing(self, rowids: list[int], lines: list[Line]) -> list[int]:
        for line in lines:
            assert line.filter
            for script in line.scripts:
                self._run(line, script, rowids)
            results = self._functions.script_results
            if line.scripts and line.filter.depth == 0:  # A function alone on its line.
                rowids = list(filter(results[line.scripts[0].number].get, rowids))
            else:
                passing = set(self._matches([among(rowids), line.filter]))
                rowids = [rowid for rowid in rowids if rowid in passing]
            results.clear()
        return rowids

    def _run_sorts(self, matches: list[int]) -> None:
        for line, script in self._scripts_that("sort"):
            # The plugin works a key out only to compare it, so a lone task cannot fail.
            self._run(line, script, matches if len(matches) > 1 else [])

    def _run_groupings(self, matches: list[int]) -> None:
        groupings = self._scripts_that("group")
        sees_order = any(script.has_state for _, script in groupings)
        if groupings and (self.query.limit is not None or sees_order):
            select = compile_query(replace(self.query, groups=[]))
            matches = self._rowids(select.page(["t.rowid"], 0, -1))
        for line, script in groupings:
            self._run(line, script, matches)

    def _scripts_that(self, role: str) -> list[tuple[Line, Script]]:
        pairs = ((line, script) for line in self.query.lines for script in line.scripts)
        return [(line, script) for line, script in pairs if script.role == role]

    def _run(self, line: Line, script: Script, rowids: list[int]) -> None:
        with line.statement.blamed():
            self._functions.script_results[script.number] = self._scripts.run(script, rowids)

    @contextmanager
    def _naming_what_is_slow(self) -> Iterator[None]:
        try:
            yield
        except TooSlow:
            raise self._too_slow() from None

    def _too_slow(self) -> VaultError:
        limit = f"the limit of {TIME_LIMIT:g} s"
        regex = self._functions.last_regex
        for line in self.query.lines:
            if regex and regex in normalize("NFC", line.statement.text):
                return line.statement.error(
                    f"the regular expression ran past {limit}, or {MATCH_SECONDS:g} s on one "
                    "task. Simplify it."
                )
        return VaultError(f"The query ran past {limit}. Use fewer lines, or narrower filters.")
