"""Turn an expression into a Python function of a row."""

from collections.abc import Callable

from vaultindex.calls.call import remark
from vaultindex.dataview import syntax
from vaultindex.dataview.context import Context
from vaultindex.dataview.failure import Failure
from vaultindex.dataview.functions import FUNCTIONS, function_named
from vaultindex.dataview.operators import OPERATORS, field_of, item_of
from vaultindex.dataview.pages import COUNTED_LISTS, FILE_FIELDS, File, Page, page_at
from vaultindex.dataview.syntax import WHOLE_ROW, Constant, Expression, Variable
from vaultindex.dataview.values import Lambda, Row, Scope, Value, is_truthy, type_name
from vaultindex.views.rows import once

Evaluate = Callable[[Row], Value]

THIS = "this"


class Compiler:
    """As in Dataview, nothing short-circuits: an operand that fails always fails its row."""

    def __init__(self, context: Context, is_this_hidden: bool = False) -> None:
        self.context = context
        self.is_this_hidden = is_this_hidden
        """Whether the row may have a `this` of its own, from FLATTEN or a lambda."""

    def varying_names(self, expression: Expression) -> set[str]:
        names = syntax.names_read(expression)
        return names if self.is_this_hidden else names - {THIS}

    def compile(self, expression: Expression) -> Evaluate:
        evaluate = self._compile(expression)
        if isinstance(expression, Constant) or self.varying_names(expression):
            return evaluate
        return once(evaluate)

    def _compile(self, expression: Expression) -> Evaluate:
        match expression:
            case Constant(value):
                return lambda _: value
            case Variable(name) | syntax.Index(Variable("row"), Constant(str(name))):
                return self._variable(name)
            case syntax.Not(operand):
                inner = self.compile(operand)
                return lambda row: not is_truthy(inner(row))
            case syntax.Chain():
                return self._chain(expression)
            case syntax.ListOf(items):
                parts = list(map(self.compile, items))
                return lambda row: [part(row) for part in parts]
            case syntax.ObjectOf(fields):
                named = {name: self.compile(field) for name, field in fields.items()}
                return lambda row: {name: part(row) for name, part in named.items()}
            case syntax.Arrow():
                return self._arrow(expression)
            case syntax.Call():
                return self._call(expression)
            case syntax.Index():
                return self._index(expression)

    def _variable(self, name: str) -> Evaluate:
        if name != THIS:
            return lambda row: row.get(name)
        if not (self.context.origin or self.is_this_hidden):
            remark('`this` is empty, since it means the note with the query. Name it in "file".')
        this: Row = page_at(self.context, self.context.origin) or {}
        if self.is_this_hidden:
            return lambda row: row.get(THIS) if THIS in row.keys() else this  # noqa: SIM118
        return lambda _: this

    def _chain(self, chain: syntax.Chain) -> Evaluate:
        context, first = self.context, self.compile(chain.first)
        rest = [(OPERATORS[symbol], self.compile(operand)) for symbol, operand in chain.rest]
        if all(symbol == "&" for symbol, _ in chain.rest):
            return _all_of([first, *(operand for _, operand in rest)])
        if len(rest) == 1:
            operate, second = rest[0]
            if isinstance(operand := chain.rest[0][1], Constant):
                constant = operand.value
                return lambda row: operate(context, first(row), constant)
            return lambda row: operate(context, first(row), second(row))

        def evaluate(row: Row) -> Value:
            value = first(row)
            for operate, operand in rest:
                value = operate(context, value, operand(row))
            return value

        return evaluate

    def _arrow(self, arrow: syntax.Arrow) -> Evaluate:
        parameters, spend = arrow.parameters, self.context.limits.spend
        body = Compiler(self.context, self.is_this_hidden or THIS in parameters).compile(arrow.body)

        def evaluate(row: Row) -> Lambda:
            def call(*arguments: Value) -> Value:
                spend(2)
                scope = row
                for name, argument in zip(parameters, arguments, strict=False):
                    scope = Scope(scope, name, argument)
                return body(scope)

            return Lambda(call)

        return evaluate

    def _call(self, call: syntax.Call) -> Evaluate:
        context = self.context
        match call:
            case syntax.Call(Variable("length"), [syntax.Index(owner, Constant(str(name)))]):
                if name in COUNTED_LISTS and owner != Variable(WHOLE_ROW):
                    return self._count(owner, name)
        arguments = list(map(self.compile, call.arguments))
        if isinstance(call.function, Variable) and call.function.name in FUNCTIONS:
            function = FUNCTIONS[call.function.name]
            return lambda row: function(context, *[argument(row) for argument in arguments])
        # A bare name is always a built-in function's, even where a field holds a lambda.
        callee = self.compile(
            Constant(call.function.name) if isinstance(call.function, Variable) else call.function
        )

        def evaluate(row: Row) -> Value:
            called, values = callee(row), [argument(row) for argument in arguments]
            if isinstance(called, Lambda):
                return called.call(*values)
            if isinstance(called, str):
                return function_named(called)(context, *values)
            raise Failure(f"a value of type {type_name(called)} cannot be called")

        return evaluate

    def _count(self, owner: Expression, name: str) -> Evaluate:
        """`length(file.inlinks)` and the like, without making the list."""
        context, length = self.context, FUNCTIONS["length"]
        read_owner, is_own_file = self.compile(owner), owner == Variable("file")
        counts = COUNTED_LISTS[name]

        def evaluate(row: Row) -> Value:
            if is_own_file and type(row) is Page:
                return row.batch.part(counts).get(row.file_id, 0)
            file = read_owner(row)
            if type(file) is File:
                return file.batch.part(counts).get(file.file_id, 0)
            return length(context, field_of(context, file, name))

        return evaluate

    def _index(self, index: syntax.Index) -> Evaluate:
        context, container = self.context, self.compile(index.container)
        if isinstance(index.index, Constant) and isinstance(name := index.index.value, str):
            if index.container == Variable("file") and (read := FILE_FIELDS.get(name)):
                return lambda row: (
                    read(File(row.batch, row.file_id))  # The usual case, sooner.
                    if type(row) is Page
                    else field_of(context, container(row), name)
                )
            return lambda row: field_of(context, container(row), name)
        is_whole_row = index.container == Variable(WHOLE_ROW)
        key_of = self.compile(index.index)

        def evaluate(row: Row) -> Value:
            key = key_of(row)
            if key is None:
                return None
            if type_name(key) not in ("string", "number"):
                raise Failure(f"an index must be text or a number, and not {type_name(key)}")
            if is_whole_row and key == THIS:
                return self._variable(THIS)(row)
            value = row if is_whole_row else container(row)
            return field_of(context, value, key) if isinstance(key, str) else item_of(value, key)

        return evaluate


def _all_of(operands: list[Evaluate]) -> Evaluate:
    def evaluate(row: Row) -> bool:
        result = True
        for operand in operands:
            value = operand(row)
            if value is not True and not is_truthy(value):
                result = False
        return result

    return evaluate
