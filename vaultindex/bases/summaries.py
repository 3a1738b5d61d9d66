"""The summaries under a view's columns."""

from collections.abc import Callable, Mapping

from vaultindex.bases.conversions import identity, is_empty
from vaultindex.bases.evaluator import Compiler
from vaultindex.bases.files import File, lookup
from vaultindex.bases.functions import aggregates
from vaultindex.bases.functions.numbers import rounded
from vaultindex.bases.operators import calculate
from vaultindex.bases.values import EvaluationError, Value
from vaultindex.errors import did_you_mean
from vaultindex.formats.bases.syntax import Node

Summary = Callable[[list[Value], File], Value]
"""Takes a column's values, and the file to which any other names in it refer."""


def _to_two_places(number: float | None) -> float | None:
    return rounded(number, 2) if number else number


def _range(values: list[Value], row: File) -> Value:
    if (largest := aggregates.largest(values)) is not None:
        return calculate("-", largest, aggregates.smallest(values), row)
    return calculate("-", aggregates.latest(values), aggregates.earliest(values), row)


_BUILT_IN: dict[str, Summary] = {
    "Average": lambda values, row: _to_two_places(aggregates.mean(values)),
    "Min": lambda values, row: aggregates.smallest(values),
    "Max": lambda values, row: aggregates.largest(values),
    "Sum": lambda values, row: aggregates.total(values),
    "Range": _range,
    "Median": lambda values, row: aggregates.median(values),
    "Stddev": lambda values, row: _to_two_places(aggregates.standard_deviation(values)),
    "Earliest": lambda values, row: aggregates.earliest(values),
    "Latest": lambda values, row: aggregates.latest(values),
    "Checked": lambda values, row: float(sum(value is True for value in values)),
    "Unchecked": lambda values, row: float(sum(value is False for value in values)),
    "Empty": lambda values, row: float(sum(map(is_empty, values))),
    "Filled": lambda values, row: float(len(values) - sum(map(is_empty, values))),
    "Unique": lambda values, row: float(len({identity(v) for v in values if not is_empty(v)})),
}


def find_summary(name: str, custom: Mapping[str, Node], compiler: Compiler) -> Summary:
    """The base's own comes before a built-in one of that name."""
    if node := lookup(custom, name):
        variable: list[Value] = [None]
        formula = compiler.compile(node, {"values": variable})

        def summarise(values: list[Value], row: File) -> Value:
            variable[0] = values
            return formula(row)

        return summarise
    built_in: Summary | None = lookup(_BUILT_IN, name)
    if built_in is None:
        suggestion = did_you_mean(name, [*_BUILT_IN, *custom])
        raise EvaluationError(f'There is no summary "{name[:80]}".{suggestion}')
    return built_in
