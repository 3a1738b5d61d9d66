"""Run one view of a base on a snapshot: filter, sort, limit, group, summarise and page."""

import sqlite3
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from datetime import datetime
from itertools import islice
from operator import attrgetter
from typing import Any, NamedTuple

from vaultindex.bases.alike import results
from vaultindex.bases.conversions import identity, is_empty, is_truthy, to_plain
from vaultindex.bases.evaluator import Compiler, Expression
from vaultindex.bases.files import File, Files, among
from vaultindex.bases.narrowing import narrowed, property_key
from vaultindex.bases.ordering import BY_NAME, Key, Ranked, first_ids, sort_key
from vaultindex.bases.settled import settled
from vaultindex.bases.sort_narrowing import has_coarse_key, leading, within_reach
from vaultindex.bases.summaries import find_summary
from vaultindex.bases.values import EvaluationError, Link, Value
from vaultindex.calls.call import present, remark, to_json
from vaultindex.calls.paging import Window
from vaultindex.errors import VaultError
from vaultindex.files.obsidian import ObsidianConfig
from vaultindex.formats.bases.definition import Base, Filter, Property, Statement, View
from vaultindex.formats.bases.syntax import Node, walk
from vaultindex.query.clauses import Clause, joined
from vaultindex.views.limits import Limits, too_deep
from vaultindex.views.rows import rows_to_keep

_LEFT_OUT = object()
_SMALLEST_ROW = len('["a"],')
_MOST_REMARKS = 5
_MOST_GROUPS = 100
"""With more than these, only the groups on the page are summarised."""


class BaseResult(NamedTuple):
    """Every value is plain JSON. A cell whose formula failed is `{"error": message}`."""

    view: str
    views: list[str]
    layout: str
    """The view's type, such as "table", "cards" or "list"."""
    headers: list[str]
    """"path", the view's columns, and "group" if it is grouped."""
    rows: list[list[Any]]
    is_grouped: bool
    total: int
    """Of rows, on all pages."""
    summaries: dict[str, Any] | None
    """By header."""
    summary_names: dict[str, str] | None
    """What each of them is, such as "Average"."""
    groups: list[dict[str, Any]] | None
    """If it is grouped and has summaries: `{group, count, summaries}` for each group."""

    def as_json(self) -> dict[str, object]:
        return present(
            view=self.view,
            views=self.views,
            headers=self.headers,
            grouped=self.is_grouped or None,
            rows=self.rows,
            summaries=self.summaries,
            summary_names=self.summary_names,
            groups=self.groups,
        )


def property_types(obsidian: ObsidianConfig) -> dict[str, str]:
    """The types that the vault's owner has given to properties."""
    try:
        types = obsidian.json("types.json").get("types")
    except VaultError as error:
        remark(f"Properties' types are taken from their values. {error}")
        return {}
    if not isinstance(types, dict):
        return {}
    return {name: kind for name, kind in types.items() if isinstance(kind, str)}


def run_base(
    db: sqlite3.Connection,
    source: str,
    *,
    types: Mapping[str, str],
    now: datetime,
    window: Window,
    view: str | None = None,
    this: str | None = None,
) -> BaseResult:
    """`source` is the base's YAML, and `this` a file's path as it is spelt in the index."""
    try:
        base = Base(source)
        for fault in base.faults[:_MOST_REMARKS]:
            remark(fault)
        files = Files(db, types, now, Limits())
        compiler = Compiler(files, base.formulas, files.at(this))
        return _Run(base, base.view(view), compiler).on(window)
    except RecursionError:
        raise too_deep() from None


class _Group(NamedTuple):
    value: Value
    ids: list[int]
    rows: list[list[Value]]
    """Each file's values of the summarised properties."""


class _Run:
    def __init__(self, base: Base, view: View, compiler: Compiler) -> None:
        self.base = base
        self.view = view
        self.compiler = compiler
        self.files = compiler.files
        self.errors: dict[tuple[str, str], str] = {}
        """By what failed and why: the first file that it failed on."""
        self.keys = [
            Key(sort_key(self._value(property), descending), descending, property.node())
            for property, descending in view.sort
        ]
        self.keys.append(BY_NAME)
        self.settled, self.unsettled = settled(view.filter, self.compiler)
        self.total = 0

    def on(self, window: Window) -> BaseResult:
        view, keep = self.view, rows_to_keep(window, _SMALLEST_ROW)
        groups: list[_Group] = []
        group_of: dict[int, _Group] = {}
        if view.group_by or view.summaries:
            groups = self._groups()
            ids = self._first_in_groups(groups, keep, group_of)
        else:
            keep = min(filter(None, (keep, view.limit)), default=None)
            ids = self._first_matches(keep)
            self.total = min(self.total, view.limit or self.total)
        page = self._page(islice(ids, window.offset, None), group_of, window)
        if len(groups) > _MOST_GROUPS:
            on_page = islice(group_of.values(), window.offset, window.offset + len(page))
            listed = list({id(group): group for group in on_page}.values())
        else:
            listed = groups
        headers = ["path", *map(self.base.label, view.order)]
        result = BaseResult(
            view.name,
            self.base.view_names,
            view.layout,
            [*headers, "group"] if view.group_by else headers,
            page,
            view.group_by is not None,
            self.total,
            self._summaries(groups) if view.summaries else None,
            dict(zip(self._summary_labels(), view.summaries.values(), strict=True)) or None,
            list(map(self._group_json, listed)) if view.summaries and view.group_by else None,
        )
        for (what, why), path in self.errors.items():
            remark(f'{what}: {why.rstrip(".")}. The first file with this error is "{path}".')
        if not self.total:
            self._remark_on_unknown_properties()
        return result

    def _remark_on_unknown_properties(self) -> None:
        parts = (part for node in _statements(self.view.filter) for part in walk(node))
        names = set(filter(None, map(property_key, parts))) - {"value", "index", "acc", "key"}
        if unknown := sorted(name for name in names if not self.files.has_property(name)):
            remark(
                f"No note has the property {', '.join(map(to_json, unknown[:_MOST_REMARKS]))}. "
                'A base sees only frontmatter, and a name with "-" is written note["due-date"].'
            )

    def _first_matches(self, keep: int | None) -> Iterator[int]:
        """It also counts them all."""
        if keep is None or not has_coarse_key(self.view.sort):
            rows = self._counted(self._matching([self.keys[0].node], self.keys[0].of))
            return first_ids(self.compiler, rows, self.keys, keep)
        matches = self.settled
        if self.unsettled.filters:
            matches = among(file_id for file_id, _ in self._matching([], lambda row: None))
        self.total = self.files.count(matches)
        return self._first_of(matches, keep)

    def _first_of(self, matches: Clause, keep: int | None) -> Iterator[int]:
        if keep and has_coarse_key(self.view.sort):
            matches = leading(matches, self.view.sort, keep, self.files)
        rows = results(self.compiler, matches, [self.keys[0].node], self.keys[0].of)
        return first_ids(self.compiler, rows, self.keys, keep)

    def _counted(self, rows: Iterable[Ranked]) -> Iterator[Ranked]:
        for row in rows:
            self.total += 1
            yield row

    def _groups(self) -> list[_Group]:
        """In order. A view that is not grouped has one, unless it has no rows."""
        view = self.view
        grouping = [view.group_by.property] if view.group_by else []
        group_value = self._value(*grouping) if grouping else lambda row: None
        summarised = list(map(self._value, view.summaries))
        groups: dict[Hashable, _Group] = {}

        def placed(row: File) -> tuple[_Group, list[Value]]:
            value = group_value(row)
            value = None if is_empty(value) else _without_labels(value)
            if (name := identity(value)) not in groups:
                groups[name] = _Group(value, [], [])
            return groups[name], [expression(row) for expression in summarised]

        nodes = [property.node() for property in (*grouping, *view.summaries)]
        if view.limit:  # Obsidian applies it before it groups.
            files = self.files.with_ids(
                self._first_matches(view.limit), self.compiler.preload(*nodes)
            )
            rows: Iterable[tuple[int, Any]] = ((file.id, placed(file)) for file in files)
        else:
            rows = self._matching(nodes, placed)
        for file_id, (group, values) in rows:
            group.ids.append(file_id)
            if summarised:
                group.rows.append(values)
        self.total = sum(len(group.ids) for group in groups.values())
        descending = bool(view.group_by and view.group_by.descending)
        key = sort_key(attrgetter("value"), descending)
        return sorted(groups.values(), key=key, reverse=descending)

    def _first_in_groups(
        self, groups: list[_Group], keep: int | None, group_of: dict[int, _Group]
    ) -> Iterator[int]:
        """It adds each id to `group_of`. A group is sorted only when the page reaches it."""
        for group in groups:
            wanted = None if keep is None else keep - len(group_of)
            if wanted == 0:
                break
            ids = self._first_of(among(group.ids), wanted) if len(group.ids) > 1 else group.ids
            for file_id in ids:
                group_of[file_id] = group
                yield file_id

    def _page(
        self, ids: Iterable[int], group_of: dict[int, _Group], window: Window
    ) -> list[list[Any]]:
        cells = [self._cell(property) for property in self.view.order]
        if self.view.group_by:
            cells.append(lambda row: to_plain(group_of[row.id].value))
        files = self.files.with_ids(
            ids, self.compiler.preload(*map(Property.node, self.view.order))
        )
        rows = ([file.path, *(cell(file) for cell in cells)] for file in files)
        return window.page(rows, lambda: self.total)

    def _note_error(self, what: str, error: EvaluationError, row: File) -> None:
        if len(self.errors) < _MOST_REMARKS:
            self.errors.setdefault((what, str(error)), row.path)

    def _guarded(
        self, what: str, expression: Expression, instead: Callable[[str], Any]
    ) -> Expression:
        def run(row: File) -> Value:
            try:
                return expression(row)
            except EvaluationError as error:
                self._note_error(what, error, row)
                return instead(str(error))

        return run

    def _value(self, property: Property) -> Expression:
        """Null where it fails."""
        if property.kind == "note":
            return lambda row: row.get(property.name)
        expression = self.compiler.compile(property.node())
        return self._guarded(".".join(property), expression, lambda message: None)

    def _cell(self, property: Property) -> Callable[[File], Any]:
        expression = self.compiler.compile(property.node())
        return self._guarded(".".join(property), lambda row: to_plain(expression(row)), _error_cell)

    def _matching(
        self, nodes: list[Node], evaluate: Callable[[File], Any]
    ) -> Iterator[tuple[int, Any]]:
        """As `results`. With a limit, it may leave out files that cannot be among the first."""
        view, rest = self.view, self.unsettled
        what = "As in Obsidian, a file is left out if a filter fails on it"
        test = self._guarded(what, self._test(rest), lambda _: False)
        where = joined("AND", [self.settled, narrowed(rest, self.compiler)])
        if view.limit and view.sort:
            where = within_reach(where, view.sort[0], view.limit, test, self.compiler)
        if not rest.filters:
            return results(self.compiler, where, nodes, evaluate)

        def if_it_passes(row: File) -> Any:
            return evaluate(row) if test(row) else _LEFT_OUT

        rows = results(self.compiler, where, [*nodes, *_statements(rest)], if_it_passes)
        return (row for row in rows if row[1] is not _LEFT_OUT)

    def _test(self, filter: Filter) -> Callable[[File], bool]:
        if isinstance(filter, Statement):
            expression = self.compiler.compile(filter.node)
            return lambda row: is_truthy(expression(row))
        tests = [self._test(part) for part in filter.filters]
        if len(tests) == 1 and filter.word != "not":
            return tests[0]
        # "and" ends at the first filter that is false, the others at the first that is true.
        decisive, answer = filter.word != "and", filter.word == "or"

        def test(row: File) -> bool:
            for part in tests:
                if part(row) is decisive:
                    return answer
            return not answer

        return test

    def _summary_labels(self) -> list[str]:
        labels: list[str] = []
        for property in self.view.summaries:
            label = self.base.label(property)
            labels.append(".".join(property) if label in labels else label)
        return labels

    def _summaries(self, groups: list[_Group]) -> dict[str, Any]:
        summaries: dict[str, Any] = {}
        row = self.compiler.any_row()
        named = zip(self._summary_labels(), self.view.summaries.values(), strict=True)
        for position, (label, name) in enumerate(named):
            values = [each[position] for group in groups for each in group.rows]
            try:
                summary = find_summary(name, self.base.summaries, self.compiler)
                value = row and to_plain(summary(values, row))
            except EvaluationError as error:
                remark(f"The summary of {label}: {error}")
                value = _error_cell(str(error))
            summaries[label] = value
        return summaries

    def _group_json(self, group: _Group) -> dict[str, Any]:
        summaries = self._summaries([group])
        return {"group": to_plain(group.value), "count": len(group.ids), "summaries": summaries}


def _without_labels(value: Value) -> Value:
    """Links to one file make one group, however they are written."""
    if isinstance(value, Link):
        return Link.to(value.path, value.path or value, value.source, None)
    return list(map(_without_labels, value)) if isinstance(value, list) else value


def _error_cell(message: str) -> dict[str, str]:
    return {"error": message}


def _statements(filter: Filter) -> Iterator[Node]:
    if isinstance(filter, Statement):
        yield filter.node
    else:
        for part in filter.filters:
            yield from _statements(part)
