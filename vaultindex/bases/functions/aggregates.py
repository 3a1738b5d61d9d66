"""Functions that make one value of a list's numbers or dates."""

import math
from collections.abc import Callable, Iterable

from vaultindex.bases.calling import declare
from vaultindex.bases.operators import as_date
from vaultindex.bases.times import Date
from vaultindex.bases.values import Value


def _mean(numbers: list[float]) -> float:
    return sum(numbers) / len(numbers)


def _median(numbers: list[float]) -> float:
    return _mean(sorted(numbers)[(len(numbers) - 1) // 2 : len(numbers) // 2 + 1])


def _standard_deviation(numbers: list[float]) -> float:
    mean = _mean(numbers)
    return math.sqrt(_mean([(number - mean) * (number - mean) for number in numbers]))


def _of_numbers(
    name: str, aggregate: Callable[[list[float]], float]
) -> Callable[[list[Value]], float | None]:
    @declare(name, list)
    def run(items: list[Value]) -> float | None:
        numbers = [item for item in items if isinstance(item, float)]
        return aggregate(numbers) if numbers else None

    return run


total = _of_numbers("sum", sum)
mean = _of_numbers("mean", _mean)
median = _of_numbers("median", _median)
smallest = _of_numbers("min", min)
largest = _of_numbers("max", max)
standard_deviation = _of_numbers("stddev", _standard_deviation)


def _dates(items: list[Value]) -> Iterable[Date]:
    return filter(None, map(as_date, items))


@declare("earliest", list)
def earliest(items: list[Value]) -> Date | None:
    return min(_dates(items), key=lambda date: date.moment, default=None)


@declare("latest", list)
def latest(items: list[Value]) -> Date | None:
    return max(_dates(items), key=lambda date: date.moment, default=None)
