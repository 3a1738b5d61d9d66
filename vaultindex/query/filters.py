"""Conditions with what a planner needs to know of them, and their boolean combinations.

No clause may be NULL, so NOT and XOR need no care.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from vaultindex.query.clauses import Clause
from vaultindex.text.folding import fold_case

_LONGEST_LIKE = 10_000
_WIDEST = 20
_DEEPEST = 4


@dataclass(frozen=True)
class Filter:
    clause: Clause
    """Its parameters are a tuple, so that a repeated filter can be dropped."""
    reading: str = ""
    """The condition in words."""
    narrow: bool = False
    """Few rows match, and an index finds them."""
    selective: bool = False
    """An index may rule out many rows."""
    calls_python: bool = False
    by_path: bool = False
    """It depends only on the file's path."""
    key_range: tuple[int, int] | None = None
    """No row matches whose key, in the index that the planner prefers, is outside this range."""
    finder: Clause | None = None
    """A SELECT of the matches' rowids, which is quicker than testing each row if they are few."""
    alternatives: tuple["Filter", ...] = field(default=(), compare=False)
    """The operands, if it is an OR of a few."""
    depth: int = 0
    """Levels of boolean operators."""

    def read_as(self, reading: str) -> "Filter":
        return replace(self, reading=reading)


def negate(operand: Filter) -> Filter:
    if operand.depth >= _DEEPEST:
        sql = f"{_chain_start(operand)} = 0"
    else:
        sql = f"NOT ({operand.clause.sql})"
    return _made_of(sql, [operand]).read_as(f"NOT ({operand.reading})")


def combine(operator: str, operands: Sequence[Filter]) -> Filter:
    """Join filters by AND, OR or XOR."""
    if len(operands) == 1:
        return operands[0]
    reading = f" {operator} ".join(f"({operand.reading})" for operand in operands)
    if operator != "XOR":
        operands = list(dict.fromkeys(operands))
    deepest = max(operands, key=lambda operand: operand.depth)
    if deepest.depth < _DEEPEST:
        return _joined(operator, operands).read_as(reading)
    # SQLite's parser holds about 30 levels of brackets. `=` and `<>` group to the left, so with
    # the deepest operand first, and the others as a number to compare it with, it needs none.
    others = list(operands)
    others.remove(deepest)
    rest = _joined(operator, others)
    comparison = {"AND": "= 2 -", "OR": "<> 2 *", "XOR": "<>"}[operator]
    sql = f"{_chain_start(deepest)} {comparison} ({rest.clause.sql})"
    return _made_of(sql, [deepest, rest]).read_as(reading)


def where_all(filters: Iterable[Filter]) -> Filter:
    """A WHERE clause, whose terms SQLite's planner can see."""
    where = _joined("AND", list(dict.fromkeys(filters)))
    return replace(where, clause=Clause(f"({where.clause.sql})", where.clause.parameters))


def _chain_start(operand: Filter) -> str:
    return operand.clause.sql if operand.depth > _DEEPEST else f"({operand.clause.sql})"


def _joined(operator: str, operands: Sequence[Filter]) -> Filter:
    joint = " <> " if operator == "XOR" else f" {operator} "
    terms = [operand.clause.sql for operand in operands]
    # An expression may be 1,000 deep, and each operand of a flat list adds a level.
    while len(terms) > 1:
        groups = (terms[at : at + _WIDEST] for at in range(0, len(terms), _WIDEST))
        terms = [joint.join(f"({term})" for term in group) for group in groups]
    narrow = operator == "OR" and all(operand.narrow for operand in operands)
    joined = _made_of(terms[0] if terms else "1", operands, narrow)
    is_short_or = operator == "OR" and len(operands) <= _WIDEST
    return replace(joined, alternatives=tuple(operands)) if is_short_or else joined


def _made_of(sql: str, operands: Sequence[Filter], narrow: bool = False) -> Filter:
    """`sql` holds the operands' clauses, in their order."""
    parameters = tuple(value for operand in operands for value in operand.clause.parameters)
    return Filter(
        Clause(sql, parameters),
        narrow=narrow,
        selective=any(operand.selective for operand in operands),
        calls_python=any(operand.calls_python for operand in operands),
        by_path=all(operand.by_path for operand in operands),
        depth=max((operand.depth for operand in operands), default=0) + 1,
    )


class Text(NamedTuple):
    """A text column: its value, and the same in a form that LIKE compares in any letter case."""

    value: str
    key: str
    key_calls_python: bool = False

    @classmethod
    def unfolded(cls, value: str) -> "Text":
        """One with no folded copy in the index. Only text beyond ASCII costs a Python call."""
        is_ascii = f"length({value}) = length(CAST({value} AS BLOB))"
        return cls(value, f"iif({is_ascii}, {value}, fold_case({value}))", key_calls_python=True)

    def includes(self, needle: str) -> Filter:
        folded = fold_case(needle)
        if len(folded) > _LONGEST_LIKE or "\0" in folded:
            return self._test(f"instr(lower({self.key}), ?) > 0", folded)
        if set(folded) & set("%_\\"):
            escaped = folded.replace("\\", r"\\").replace("%", r"\%").replace("_", r"\_")
            return self._test(rf"{self.key} LIKE ? ESCAPE '\'", f"%{escaped}%")
        return self._test(f"{self.key} LIKE ?", f"%{folded}%")

    def equals(self, text: str) -> Filter:
        return self._test(f"lower({self.key}) = ?", fold_case(text))

    def _test(self, sql: str, parameter: str) -> Filter:
        return Filter(Clause(sql, (parameter,)), calls_python=self.key_calls_python)
