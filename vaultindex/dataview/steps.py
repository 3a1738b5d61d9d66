"""WHERE, SORT, LIMIT, FLATTEN and GROUP BY, each from a stream of rows to another."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice, pairwise
from typing import NamedTuple, TypeVar

from vaultindex.calls.call import remark
from vaultindex.dataview import syntax
from vaultindex.dataview.batches import in_new_batches, in_note
from vaultindex.dataview.comparing import group_key, order_key
from vaultindex.dataview.evaluator import Compiler
from vaultindex.dataview.failure import Failure
from vaultindex.dataview.flattening import Flattener
from vaultindex.dataview.values import Row, Scope, Value, is_truthy, type_name
from vaultindex.errors import VaultError
from vaultindex.text.js_values import from_utf16, to_integer
from vaultindex.views.rows import Leaders, group_rows

Result = TypeVar("Result")

_START, _LONG_TEXT = 6, 20


class Group(dict[str, Value]):
    id: Value = None


class Tally:
    """How one step fared. A row on which it fails is dropped; if all fail, so does the query."""

    def __init__(self, step: str) -> None:
        self.step = step
        self.has_succeeded = False
        self.failures = 0
        self.first_failure = ""

    def results(
        self, rows: Iterable[Row], evaluate: Callable[[Row], Result]
    ) -> Iterator[tuple[Result, Row]]:
        for row in rows:
            try:
                result = evaluate(row)
            except Failure as failure:
                self._count(failure, row)
            else:
                self.has_succeeded = True
                yield result, row
        if self.failures and not self.has_succeeded:
            raise VaultError(f"{self.step} fails on every row. {self.first_failure}")

    def _count(self, failure: Failure, row: Row) -> None:
        self.failures += 1
        if not self.first_failure:
            record = in_note(row)
            where = f'In "{record.path}"' if record else "In the first"
            self.first_failure = from_utf16(f"{where}: {failure.sentence()}", "replace")

    def remark_on_failures(self) -> None:
        if self.failures:
            rows = "a row" if self.failures == 1 else f"{self.failures:,} rows"
            remark(
                f"{self.step} fails on {rows}, which Dataview drops without a word. "
                f"{self.first_failure} default(field, value) gives a missing field a value."
            )


class _Filter(NamedTuple):
    condition: syntax.Expression
    tally: Tally


class Pipeline:
    def __init__(self, compiler: Compiler) -> None:
        self.compiler = compiler
        self.context = compiler.context
        self.tallies: list[Tally] = []
        self.group_names: list[str] = []
        """Of the groups that the rows now are, the innermost first."""
        self.id_names: list[str] = []
        """The last heads a table's first column. Dataview drops a name that is flattened."""

    def tally(self, step: str) -> Tally:
        self.tallies.append(Tally(step))
        return self.tallies[-1]

    def run(self, rows: Iterable[Row], steps: list[syntax.Step], keep: int | None) -> Iterable[Row]:
        """`keep` is how many rows the caller will read at most."""
        filters = {
            position: _Filter(step.condition, self.tally("WHERE"))
            for position, step in enumerate(steps)
            if isinstance(step, syntax.Where)
        }
        for position, (step, following) in enumerate(pairwise([*steps, None])):
            match step:
                case syntax.Where():
                    rows = self._where(rows, *filters[position])
                case syntax.Sort():
                    needed = keep if following is None else None
                    if isinstance(following, syntax.Limit) and self._count(following) >= 0:
                        needed = max(1, self._count(following))
                    rows = self._sort(rows, step, needed)
                case syntax.Limit():
                    rows = _limit(rows, self._count(step))
                case syntax.Flatten(column):
                    rows = self._flatten(rows, column, filters.get(position + 1))
                    if self.id_names[-1:] == [column.name]:
                        self.id_names.pop()
                case syntax.GroupBy(column):
                    rows = self._group(rows, column)
                    self.group_names.append(column.name)
                    self.id_names.append(column.name)
        return rows

    def _count(self, step: syntax.Limit) -> int:
        try:
            count = self.compiler.compile(step.count)({})
        except Failure as failure:
            raise VaultError(f"LIMIT fails: {failure.sentence()}") from None
        if type_name(count) != "number":
            raise VaultError(f"LIMIT takes a number, and this is of type {type_name(count)}.")
        return to_integer(count)

    def _where(
        self, rows: Iterable[Row], condition: syntax.Expression, tally: Tally
    ) -> Iterator[Row]:
        context = self.context
        for value, row in tally.results(rows, self.compiler.compile(condition)):
            compared_null, context.compared_null = context.compared_null, False
            if value is True or is_truthy(value):
                if compared_null:
                    remark(
                        "To Dataview a missing value is less than any other, so `due < date(today)`"
                        " holds without a due date. `due AND due < ...` leaves such rows out."
                    )
                yield row

    def _sort(self, rows: Iterable[Row], step: syntax.Sort, keep: int | None) -> Iterator[Row]:
        context = self.context
        first, *others = map(self.compiler.compile, step.keys)
        leaders = Leaders(step.descending, context.limits, keep)
        tries_starts = keep is not None and not step.descending[0]

        def keys_of(row: Row) -> tuple[Value, ...] | None:
            value = first(row)
            # A text sorts no sooner than its start, whose key is far quicker to make.
            is_long = tries_starts and type(value) is str and len(value) > _LONG_TEXT
            if is_long and not leaders.may_admit(order_key(context, _ascii_start(value))):
                return None
            key = order_key(context, value)
            if not leaders.may_admit(key):
                return None
            if not others:
                return key, row
            return key, *[order_key(context, other(row)) for other in others], row

        for entry, _ in self.tally("SORT").results(rows, keys_of):
            if entry:
                leaders.add(entry)
        yield from in_new_batches(context, leaders.rows())

    def _flatten(
        self, rows: Iterable[Row], column: syntax.Column, following: _Filter | None
    ) -> Iterator[Row]:
        limits, name, made = self.context.limits, column.name, 0
        if isinstance(column.expression, syntax.Index) and "." in name:
            remark(f"FLATTEN {name} repeats each row and leaves that list whole. Add AS.")
        flattener = Flattener(self.compiler, column)
        for items, row in self.tally("FLATTEN").results(rows, flattener.items):
            made += len(items)
            limits.check_rows(made, "FLATTEN")
            for item in items:
                limits.spend()
                yield Scope(row, name, item)
            # Not before: whether it fails on every row depends on the items that it refuses too.
            if following and following.tally.has_succeeded:
                flattener.narrow(following.condition)
                following = None

    def _group(self, rows: Iterable[Row], column: syntax.Column) -> Iterator[Row]:
        context = self.context
        keyed = self.tally("GROUP BY").results(rows, self.compiler.compile(column.expression))
        groups = group_rows(keyed, partial(group_key, context), context.limits)
        groups.sort(key=lambda group: order_key(context, group[0]))
        for key, members in groups:
            context.limits.spend()
            group = Group({"key": key, "rows": members, column.name: key})
            group.id = key
            yield group


def _ascii_start(text: str) -> str:
    start = text[:_START]
    return start if start.isascii() else ""


def _limit(rows: Iterable[Row], count: int) -> Iterator[Row]:
    if count > 0:
        yield from islice(rows, count)
    elif count == 0:
        next(iter(rows), None)  # The steps before may still fail the query.
    else:
        held: deque[Row] = deque()
        for row in rows:
            held.append(row)
            if len(held) > -count:
                yield held.popleft()
