"""Functions of numbers."""

import math
import random

from vaultindex.bases.calling import declare
from vaultindex.bases.conversions import type_name
from vaultindex.bases.times import Date
from vaultindex.bases.values import EvaluationError
from vaultindex.text.js_values import (
    made_whole,
    parse_leading_number,
    round_half_up,
    to_fixed,
    to_integer,
)

_MOST_DIGITS = 100


@declare("number")
def _number(input: object) -> float | None:
    if input is None:
        return None
    if isinstance(input, float | bool):
        return float(input)
    if isinstance(input, Date):
        return input.milliseconds()
    if not isinstance(input, str):
        raise EvaluationError(f'Unable to convert "{type_name(input)}" to a number.')
    if math.isnan(number := parse_leading_number(input)):
        raise EvaluationError(f'Unable to parse "{input[:200]}" as a number.')
    return number


@declare("min")
def _min(*inputs: float) -> float:
    return math.nan if any(map(math.isnan, inputs)) else min(inputs, default=math.inf)


@declare("max")
def _max(*inputs: float) -> float:
    return math.nan if any(map(math.isnan, inputs)) else max(inputs, default=-math.inf)


@declare("random")
def _random() -> float:
    return random.random()


@declare("abs", float)
def _abs(number: float) -> float:
    return abs(number)


@declare("ceil", float)
def _ceil(number: float) -> float:
    return made_whole(math.ceil, number)


@declare("floor", float)
def _floor(number: float) -> float:
    return made_whole(math.floor, number)


@declare("round", float)
def rounded(number: float, digits: float | None = None) -> float:
    scale = 10.0 ** max(-_MOST_DIGITS, min(_MOST_DIGITS, to_integer(digits or 0)))
    return round_half_up(number * scale) / scale


@declare("toFixed", float)
def _to_fixed(number: float, precision: float = 0) -> str:
    if not 0 <= to_integer(precision) <= _MOST_DIGITS:
        raise EvaluationError(f"toFixed() digits argument must be between 0 and {_MOST_DIGITS}")
    return to_fixed(number, to_integer(precision))
