"""The conditions that every row of some WHERE clauses meets, and trials of them.

A condition that reads one field is tried, by the evaluator itself, on each distinct value that
the field has in the vault. SQL then selects by those values, so it needs no rules of its own.
"""

from collections.abc import Callable, Iterable
from itertools import chain

from vaultindex.calls.call import Call
from vaultindex.dataview.evaluator import Compiler
from vaultindex.dataview.failure import Failure
from vaultindex.dataview.syntax import Chain, Expression
from vaultindex.dataview.values import Row, Value, is_truthy

SMALLEST_SHARE = 0.2
"""Of the vault's files. A smaller source is evaluated sooner than the vault's values are tried."""
MOST_SHORTCUTS = 8
_MOST_CHOICES = 2
_MOST_VALUES = 5000


class Conditions:
    def __init__(
        self, compiler: Compiler, expressions: Iterable[Expression], source_size: int
    ) -> None:
        self.compiler = compiler
        self.context = compiler.context
        self.is_large = source_size >= self.context.file_count * SMALLEST_SHARE
        self._source_size = source_size
        self._by_names: dict[frozenset[str], list[Expression]] = {}
        for condition in chain(*map(required, expressions)):
            names = frozenset(compiler.varying_names(condition))
            self._by_names.setdefault(names, []).append(condition)

    def lone_names(self) -> list[str]:
        """Those that some condition reads, and nothing besides."""
        return [min(names) for names in self._by_names if len(names) == 1]

    def on(self, *names: str) -> list[Expression]:
        """The conditions that read some of `names`, and no other."""
        wanted = frozenset(names)
        return list(
            chain(*(each for read, each in self._by_names.items() if read and read <= wanted))
        )

    def choices(self, is_tried: Callable[[frozenset[str]], bool]) -> list[list["Conditions"]]:
        """The sides of each OR, unless `is_tried` says of its names that it is tried whole."""
        untried = (each for names, each in self._by_names.items() if not is_tried(names))
        operands = (_operands(condition, "|") for condition in chain(*untried))
        found = [sides for sides in operands if 1 < len(sides) <= MOST_SHORTCUTS]
        return [
            [Conditions(self.compiler, [side], self._source_size) for side in sides]
            for sides in found[:_MOST_CHOICES]
        ]

    def known(self, expression: Expression) -> Value:
        """Its value if that is the same in every row, or else None."""
        if self.compiler.varying_names(expression):
            return None
        with Call().active():
            try:
                return self.compiler.compile(expression)({})
            except Failure:
                return None

    def distinct(self, select: str, *parameters: object) -> list[Value] | None:
        """Without null. None if there are too many to try."""
        rows = self.context.db.execute(f"{select} LIMIT {_MOST_VALUES}", parameters).fetchall()
        return None if len(rows) == _MOST_VALUES else [row[0] for row in rows if row[0] is not None]

    def may_pass(self, conditions: list[Expression], *rows: Iterable[Row]) -> list[bool]:
        """A row that fails, or earns a remark, is left to the query, which tells of it."""
        results = []
        with Call().active() as call:
            tests = list(map(self.compiler.compile, conditions))
            call.remarks.clear()
            for row in chain(*rows):
                self.context.limits.spend(10)
                try:
                    passes = all(is_truthy(test(row)) for test in tests)
                except Failure:
                    passes = True
                results.append(passes or bool(call.remarks))
                call.remarks.clear()
        self.context.compared_null = False
        return results

    def rule_out(self, name: str, value: Value) -> bool:
        """Whether no row passes in which `name` has that value."""
        conditions = self.on(name)
        return bool(conditions) and not self.may_pass(conditions, [{name: value}])[0]


def required(condition: Expression) -> list[Expression]:
    """Conditions that all hold if this one does."""
    return _operands(condition, "&")


def _operands(condition: Expression, sign: str) -> list[Expression]:
    """Of an AND or an OR. `a OR b AND c` means `(a OR b) AND c`."""
    if not isinstance(condition, Chain) or condition.rest[-1][0] != sign:
        return [condition]
    rest, found = list(condition.rest), []
    while rest and rest[-1][0] == sign:
        found += _operands(rest.pop()[1], sign)
    return found + _operands(Chain(condition.first, rest) if rest else condition.first, sign)
