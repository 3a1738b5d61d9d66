"""The filters that SQL decides exactly, so that the evaluator need not see them."""

from collections.abc import Iterator

from vaultindex.bases.evaluator import Compiler
from vaultindex.bases.files import EVERY_FILE, HAS_BACKLINK, HAS_LINK
from vaultindex.bases.narrowing import (
    FILE_TIMES,
    MIRRORED,
    constant_value,
    file_field,
    time_compared,
)
from vaultindex.bases.operators import folded_tag
from vaultindex.bases.times import Date
from vaultindex.formats.bases.definition import Conjunction, Filter, Statement
from vaultindex.formats.bases.syntax import Binary, Call, Literal, Member, Name, Node, Unary, walk
from vaultindex.query.clauses import Clause, at_or_under, joined, joined_if_known, with_tag

_MOST_NODES = 60  # SQLite limits a statement's depth and its parameters.
_IS_NOT_EMPTY = {"links": HAS_LINK, "backlinks": HAS_BACKLINK}


def settled(filter: Filter, compiler: Compiler) -> tuple[Clause, Conjunction]:
    """A condition on the table `files`, and the filters that a file must pass besides."""
    clauses, others, nodes = [], [], 0
    for part in _required(filter):
        size = _size(part)
        if nodes + size <= _MOST_NODES and (clause := _of_filter(part, compiler)):
            clauses.append(clause)
            nodes += size
        else:
            others.append(part)
    return joined("AND", clauses) if clauses else EVERY_FILE, Conjunction("and", tuple(others))


def _required(filter: Filter) -> Iterator[Filter]:
    if isinstance(filter, Statement):
        node = filter.node
        if isinstance(node, Binary) and node.operator == "&&":
            for side in (node.left, node.right):
                yield from _required(Statement(side))
        else:
            yield filter
    elif filter.word == "and":
        for part in filter.filters:
            yield from _required(part)
    elif filter.word == "not":
        yield from (Conjunction("not", (part,)) for part in filter.filters)
    else:
        yield filter


def _size(filter: Filter) -> int:
    if isinstance(filter, Statement):
        return sum(4 if isinstance(node, Unary | Binary) else 1 for node in walk(filter.node))
    return 4 + sum(map(_size, filter.filters))


def _of_filter(filter: Filter, compiler: Compiler) -> Clause | None:
    if isinstance(filter, Statement):
        return _of_node(filter.node, compiler)
    parts = [_of_filter(part, compiler) for part in filter.filters]
    clause = joined_if_known("AND" if filter.word == "and" else "OR", parts)
    return _negated(clause) if filter.word == "not" else clause


def _of_node(node: Node, compiler: Compiler) -> Clause | None:
    match node:
        case Unary("!", operand):
            return _negated(_of_node(operand, compiler))
        case Binary("&&" | "||" as sign, left, right):
            sides = [_of_node(side, compiler) for side in (left, right)]
            return joined_if_known("AND" if sign == "&&" else "OR", sides)
        case Binary("<" | "<=" | ">" | ">=" as sign, left, right):
            return _exact_time_test(left, sign, right, compiler)
        case Binary("!=", left, right):
            return _negated(_of_node(Binary("==", left, right), compiler))
        case Binary("==", Member(Name("file"), Literal("ext")), Literal("md")):
            return Clause("name LIKE '%.md'")
        case Call(Member(Name("file"), Literal(str(name))), "isEmpty", ()) if name in _IS_NOT_EMPTY:
            return Clause(f"NOT {_IS_NOT_EMPTY[name]}")
        case Call(Name("file"), "inFolder", (Literal(str(folder)),)) if folder.isprintable():
            return at_or_under("folder", folder.strip("/"))
        case Call(Name("file"), "hasTag", (Literal(str(tag)),)) if tag.isprintable():
            if name := folded_tag(tag):
                return with_tag(name)
    return None


def _exact_time_test(subject: Node, sign: str, other: Node, compiler: Compiler) -> Clause | None:
    """For `file.mtime > date` and the like, unless a file's time is too near the date to tell."""
    column = FILE_TIMES.get(file_field(subject) or "")
    row = compiler.any_row()
    if not (column and row):
        return None
    date = constant_value(other, compiler, row)
    if not isinstance(date, Date):
        return None
    may_hold, may_not = (time_compared(column, each, date) for each in (sign, MIRRORED[sign]))
    if compiler.files.count(joined("AND", [may_hold, may_not])):
        return None
    return Clause(f"coalesce({may_hold.sql}, 0)", may_hold.parameters)


def _negated(clause: Clause | None) -> Clause | None:
    return clause and Clause(f"NOT ({clause.sql})", clause.parameters)
