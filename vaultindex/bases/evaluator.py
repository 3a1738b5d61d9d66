"""Turn a syntax tree into a function of a file, once for all of a view's rows."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial

from vaultindex.bases import functions  # noqa: F401  It declares the functions.
from vaultindex.bases.calling import FUNCTIONS, Function, check_count, find_method
from vaultindex.bases.conversions import is_truthy, limited_list, to_text, type_name
from vaultindex.bases.files import File, Files, Preload, lookup
from vaultindex.bases.members import FILE_FIELDS, member
from vaultindex.bases.operators import ORDERS, calculate, compare, equals
from vaultindex.bases.values import EvaluationError, Value
from vaultindex.calls.call import remark
from vaultindex.errors import VaultError
from vaultindex.formats.bases.syntax import (
    Binary,
    Call,
    ListOf,
    Literal,
    Member,
    Name,
    Node,
    Regex,
    Unary,
    parse,
    walk,
)
from vaultindex.views.limits import LimitError
from vaultindex.views.patterns import Pattern
from vaultindex.views.rows import once

Expression = Callable[[File], Value]
Variables = Mapping[str, list[Value]]
"""Such as `value` and `index`. Each is a list of one item, which is set before it is read."""

MAX_FORMULA_DEPTH = 32
BACKLINK_COUNT = parse("file.backlinks.length")
"""It is counted without making the list."""

FUNCTIONS_OF_THE_ROW = ("link", "file", "random")
_find_method: Callable[[type, str], Function | None] = cache(find_method)


class Compiler:
    def __init__(self, files: Files, formulas: Mapping[str, Node], this: File | None) -> None:
        self.files = files
        self.this = this
        self.formulas = formulas
        self._names = {name: name for name in formulas}
        self._compiled: dict[str, Expression] = {}
        self._running: list[tuple[int, str]] = []

    def compile(self, node: Node, variables: Variables | None = None) -> Expression:
        """The function raises EvaluationError where Obsidian would show an error."""
        run = self._compile(node, variables or {})

        def evaluate(row: File) -> Value:
            try:
                return run(row)
            except (OverflowError, ValueError) as error:
                raise EvaluationError("A date is outside the years 1 to 9999.") from error

        return evaluate

    def any_row(self) -> File | None:
        """An expression that is the same for every row still needs one to run on."""
        return self.this or self.files.any_file()

    def preload(self, *nodes: Node) -> Preload:
        """What these expressions, and the formulas in them, will ask of each file."""
        properties = backlink_count = False
        waiting, seen = list(nodes), set()
        while waiting:
            for node in walk(waiting.pop()):
                match node:
                    case Member(Name("formula"), Literal(str(name))) if name not in seen:
                        seen.add(name)
                        waiting.append(lookup(self.formulas, name) or Literal(None))
                    case _ if node == BACKLINK_COUNT:
                        backlink_count = True
                    case Member(_, Literal("properties" | "tags")) | Call(_, "hasProperty"):
                        properties = True
                    case Name(name) if name not in ("file", "formula", "this"):
                        properties = True
        return Preload(properties, backlink_count)

    def _compile(self, node: Node, variables: Variables) -> Expression:
        run: Expression
        match node:
            case Literal(value):
                return lambda row: value
            case Name(name):
                return self._name(name, variables)
            case Regex(source, flags):
                run = partial(self._pattern, source, flags)
            case ListOf(items):
                parts = [self._compile(item, variables) for item in items]
                run = partial(_list, parts)
            case Member():
                return self._member(node, variables)
            case Call():
                run = self._call(node, variables)
            case Unary(sign, operand):
                run = partial(_not if sign == "!" else _negated, self._compile(operand, variables))
            case Binary(sign, left, right):
                run = _binary(sign, self._compile(left, variables), self._compile(right, variables))
        return once(run) if is_constant(node) else run

    def _name(self, name: str, variables: Variables) -> Expression:
        if name in variables:
            variable = variables[name]
            return lambda row: variable[0]
        match name:
            case "file":
                return lambda row: row
            case "note":
                return File.properties
            case "this":
                return self._this
            case "formula":
                return lambda row: {name: self._formula(name, row) for name in self.formulas}
        return lambda row: row.get(name)

    def _this(self, row: File) -> File | None:
        if self.this is None:
            remark("The base uses `this`, which is empty. Give `file`, the note that it is in.")
        return self.this

    def _member(self, node: Member, variables: Variables) -> Expression:
        key = self._compile(node.key, variables)
        match node:
            case Member(Name("file"), Literal(str(name))) if name in FILE_FIELDS:
                return FILE_FIELDS[name]
            case _ if node == BACKLINK_COUNT:
                return File.backlink_count
            case Member(Name("note"), Literal(str(name))):
                return lambda row: row.get(name)
            case Member(Name("note")):
                return lambda row: row.get(to_text(key(row)))
            case Member(Name("formula")):
                return lambda row: self._formula(to_text(key(row)), row)
            case Member(Member(Name("this"), Literal("formula"))):
                return lambda row: self._this(row) and self._formula(to_text(key(row)), self.this)
            case Member(Name("this")):
                return lambda row: _member_of_this(self._this(row), to_text(key(row)))
        subject = self._compile(node.subject, variables)

        def run(row: File) -> Value:
            return member(subject(row), key(row))

        return once(run) if is_constant(node) else run

    def _formula(self, written: str, row: File | None) -> Value:
        name = lookup(self._names, written)
        if name is None or row is None:
            raise EvaluationError(f'Cannot find "{written[:80]}" on type Formulas')
        if name not in row.formulas:
            self._check_running(name, row)
            if name not in self._compiled:
                self._compiled[name] = self._compile(self.formulas[name], {})
            self._running.append((row.id, name))
            try:
                row.formulas[name] = self._compiled[name](row)
            finally:
                self._running.pop()
        return row.formulas[name]

    def _check_running(self, name: str, row: File) -> None:
        if (row.id, name) in self._running:
            cycle = [other for _, other in self._running[self._running.index((row.id, name)) :]]
            raise LimitError(
                f"Infinite loop detected in formula: {' -> '.join([*cycle, name])}. "
                "A formula cannot use itself, so break this cycle."
            )
        if len(self._running) >= MAX_FORMULA_DEPTH:
            raise LimitError(f"Formulas use each other past the limit of {MAX_FORMULA_DEPTH} deep.")

    def _pattern(self, source: str, flags: str, row: File) -> Pattern:
        try:
            return Pattern(source, flags, self.files.limits)
        except VaultError as error:
            raise LimitError(f"In /{source[:80]}/{flags}, {error}") from None

    def _call(self, node: Call, variables: Variables) -> Expression:
        name = node.name.lower()
        if node.subject is None:
            return _global_call(node.name, [self._compile(a, variables) for a in node.arguments])
        subject = self._compile(node.subject, variables)
        if name in ("filter", "map", "reduce"):
            return self._iteration(node, subject, variables)
        arguments = [self._compile(argument, variables) for argument in node.arguments]
        spend = self.files.limits.spend

        def run(row: File) -> Value:
            value = subject(row)
            function = _find_method(type(value), name)
            if function is None:
                return _without_method(node.name, value)
            spend(1 + len(value) // 8 if isinstance(value, str | list) else 1)
            return function.call((value,), [argument(row) for argument in arguments], row)

        return run

    def _iteration(self, node: Call, subject: Expression, outer: Variables) -> Expression:
        """`filter`, `map` or `reduce`, whose first argument is evaluated for each item."""
        name, limits = node.name.lower(), self.files.limits
        value: list[Value] = [None]
        index: list[Value] = [None]
        key: list[Value] = [None]
        accumulated: list[Value] = [None]
        variables: dict[str, list[Value]] = {**outer, "value": value, "index": index}
        variables |= {"acc": accumulated} if name == "reduce" else {"key": key}
        body = [self._compile(argument, variables) for argument in node.arguments[:1]]
        initial = [self._compile(argument, outer) for argument in node.arguments[1:]]

        def results(items: Value, row: File) -> Iterator[Value]:
            entries = items.items() if isinstance(items, dict) else enumerate(items)
            for position, (item_key, item) in enumerate(entries):
                limits.spend()
                value[0], index[0] = item, float(position)
                key[0] = item_key if isinstance(items, dict) else None
                yield body[0](row)

        def run(row: File) -> Value:
            items = subject(row)
            if not isinstance(items, list | dict):
                return _without_method(node.name, items)
            count = 2 if name == "reduce" else 1
            check_count(name, len(node.arguments), count, count)
            if name == "map":
                return limited_list(results(items, row), limits)
            if name == "reduce":
                accumulated[0] = initial[0](row)
                for result in results(items, row):
                    accumulated[0] = result
                return accumulated[0]
            tested = zip(items, results(items, row), strict=True)
            kept = [item for item, result in tested if is_truthy(result)]
            return {item: items[item] for item in kept} if isinstance(items, dict) else kept

        return run


def is_constant(node: Node) -> bool:
    """Whether it is the same for every row."""
    for part in walk(node):
        match part:
            case Name(name) if name != "this":
                return False
            case Call(None, name) if name.lower() in FUNCTIONS_OF_THE_ROW:
                return False
    return True


def _member_of_this(this: File | None, name: str) -> Value:
    if this is None or name == "file":
        return this
    return this.properties() if name == "note" else this.get(name)


def _list(parts: list[Expression], row: File) -> list[Value]:
    return limited_list((part(row) for part in parts), row.files.limits)


def _not(operand: Expression, row: File) -> bool:
    return not is_truthy(operand(row))


def _negated(operand: Expression, row: File) -> float | None:
    value = operand(row)
    if value is None or isinstance(value, float):
        return -value if value else value
    raise EvaluationError(f"Unable to negate {to_text(value)[:80]}")


def _binary(sign: str, left: Expression, right: Expression) -> Expression:
    match sign:
        case "&&":
            return lambda row: is_truthy(left(row)) and is_truthy(right(row))
        case "||":
            return lambda row: is_truthy(left(row)) or is_truthy(right(row))
        case "==":
            return lambda row: equals(left(row), right(row))
        case "!=":
            return lambda row: not equals(left(row), right(row))
    if order := ORDERS.get(sign):
        return lambda row: compare(order, left(row), right(row))
    return lambda row: calculate(sign, left(row), right(row), row)


def _global_call(name: str, arguments: list[Expression]) -> Expression:
    if name.lower() == "if":
        return partial(_if, arguments)
    function = FUNCTIONS.get((None, name.lower()))

    def run(row: File) -> Value:
        if function is None:
            raise EvaluationError(f'Cannot find function "{name}"')
        return function.call((), [argument(row) for argument in arguments], row)

    return run


def _if(arguments: list[Expression], row: File) -> Value:
    check_count("if", len(arguments), 2, 3)
    if is_truthy(arguments[0](row)):
        return arguments[1](row)
    return arguments[2](row) if len(arguments) == 3 else None


def _without_method(name: str, value: Value) -> None:
    """A missing value takes any method, and stays missing."""
    if value is not None:
        raise EvaluationError(f'Cannot find function "{name}" on type {type_name(value)}')
