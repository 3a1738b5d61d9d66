"""The syntax tree of a query."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from vaultindex.dataview.values import Value


@dataclass(frozen=True)
class Constant:
    value: Value


@dataclass(frozen=True)
class Variable:
    name: str


@dataclass(frozen=True)
class Not:
    operand: "Expression"


@dataclass(frozen=True)
class Chain:
    """Operators of one precedence, applied from left to right."""

    first: "Expression"
    rest: list[tuple[str, "Expression"]]


@dataclass(frozen=True)
class ListOf:
    items: list["Expression"]


@dataclass(frozen=True)
class ObjectOf:
    fields: dict[str, "Expression"]


@dataclass(frozen=True)
class Arrow:
    parameters: list[str]
    body: "Expression"


@dataclass(frozen=True)
class Call:
    function: "Expression"
    arguments: list["Expression"]


@dataclass(frozen=True)
class Index:
    container: "Expression"
    index: "Expression"


Expression = Constant | Variable | Not | Chain | ListOf | ObjectOf | Arrow | Call | Index

WHOLE_ROW = "row"
"""`row.name` and `row["name"]` reach fields that a bare name cannot."""


def file_field(expression: Expression) -> str | None:
    """The `name` of `file.name`."""
    match expression:
        case Index(Variable("file"), Constant(str(name))):
            return name
    return None


def parts_of(expression: Expression) -> Iterator[Expression]:
    """The expressions directly inside it. A function's name is none."""
    match expression:
        case Not(operand) | Arrow(_, operand):
            yield operand
        case Chain(first, rest):
            yield first
            yield from (operand for _, operand in rest)
        case ListOf(items):
            yield from items
        case ObjectOf(fields):
            yield from fields.values()
        case Call(function, arguments):
            if not isinstance(function, Variable):
                yield function
            yield from arguments
        case Index(container, index):
            yield container
            yield index


def names_read(expression: Expression) -> set[str]:
    """The row's fields that it reads. WHOLE_ROW is among them if it may read any."""
    match expression:
        case Variable(name) | Index(Variable("row"), Constant(str(name))):
            return {name}
    names = {name for part in parts_of(expression) for name in names_read(part)}
    if isinstance(expression, Arrow):
        names -= set(expression.parameters) - {WHOLE_ROW}
    return names


def inside_of(name: str, expression: Expression) -> Expression | None:
    """With `field` for each `name.field`. None if it reads the row in any other way."""

    def inside(part: Expression) -> Expression:
        match part:
            case Index(Variable(owner), Constant(str(field))) if owner == name:
                if field not in (WHOLE_ROW, "this"):
                    return Variable(field)
            case Constant() | Variable("this"):
                return part
            case Not(operand):
                return Not(inside(operand))
            case Chain(first, rest):
                return Chain(inside(first), [(sign, inside(each)) for sign, each in rest])
            case ListOf(items):
                return ListOf(list(map(inside, items)))
            case Call(Variable() as function, arguments):
                return Call(function, list(map(inside, arguments)))
            case Index(container, index):
                return Index(inside(container), inside(index))
        raise LookupError

    try:
        return inside(expression)
    except LookupError:
        return None


@dataclass(frozen=True)
class Origin:
    """One of the things that FROM combines."""

    kind: Literal["folder", "tag", "csv", "incoming", "outgoing"]
    name: str


@dataclass(frozen=True)
class Except:
    source: "Source"


@dataclass(frozen=True)
class Combined:
    first: "Source"
    rest: list[tuple[str, "Source"]]


Source = Origin | Except | Combined


@dataclass(frozen=True)
class Column:
    name: str
    expression: Expression


@dataclass(frozen=True)
class Where:
    condition: Expression


@dataclass(frozen=True)
class Sort:
    keys: list[Expression]
    descending: list[bool]


@dataclass(frozen=True)
class Limit:
    count: Expression


@dataclass(frozen=True)
class Flatten:
    column: Column


@dataclass(frozen=True)
class GroupBy:
    column: Column


Step = Where | Sort | Limit | Flatten | GroupBy


@dataclass(frozen=True)
class Query:
    kind: str
    """table, list, task or calendar."""
    shows_id: bool
    columns: list[Column]
    source: Source
    steps: list[Step]
