"""Hold a run's figures against targets.toml."""

import tomllib
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from bench.figures import PRODUCT, Figure, Results, quantity, rounded

_RULES = ("faster", "within", "plus", "at_most")


class Verdict(NamedTuple):
    vault: str
    title: str
    goal: str
    reached: str = ""
    verdict: str = "not measured"
    load: float = 0
    """The product's figure as a share of the most that it may be."""


def judge(results: Results) -> Iterator[Verdict]:
    targets = tomllib.loads(Path(__file__).with_name("targets.toml").read_text("utf-8"))["target"]
    for vault in results.vaults:
        for target in targets:
            rule = next(rule for rule in _RULES if rule in target)
            if vault not in target[rule]:
                continue
            figures = [
                figure
                for figure in results.figures.values()
                if (figure.vault, figure.system) == (vault, PRODUCT)
                and any(fnmatchcase(figure.measure, pattern) for pattern in target["measures"])
            ]
            verdicts = [_judge(results, target, rule, one, len(figures) > 1) for one in figures]
            if verdicts:
                yield max(verdicts, key=lambda verdict: verdict.load)


def _judge(
    results: Results, target: dict[str, Any], rule: str, ours: Figure, name_it: bool
) -> Verdict:
    amount, against = target[rule][ours.vault], target.get("against", {})
    other = results.get(**{"vault": ours.vault, "measure": ours.measure, **against})
    rival = next(iter(against.values()), "")
    goal = {
        "faster": f"{amount}× faster than {rival}" if amount > 1 else f"no slower than {rival}",
        "within": f"within {amount}× of {rival}",
        "plus": f"{rival} + {amount} {ours.unit}",
        "at_most": f"at most {quantity(amount, ours.unit)}",
    }[rule]
    which = f" ({ours.measure})" if name_it else ""
    unjudged = Verdict(ours.vault, target["title"], goal)
    if ours.fault:
        return unjudged._replace(reached=f"{ours}{which}", verdict="missed", load=float("inf"))
    if not (other and other.samples):
        return unjudged
    if rule == "at_most":
        bound, reached = amount, str(ours)
    elif rule == "plus":
        bound, reached = other.p50 + amount, f"+ {quantity(ours.p50 - other.p50, ours.unit)}"
    elif rule == "within":
        bound, reached = other.p50 * amount, f"{ours.p50 / other.p50:.2f}×"
    else:
        bound, reached = other.p50 / amount, advantage(ours, other)
    verdict = "met" if ours.p50 <= bound else "missed"
    return unjudged._replace(reached=reached + which, verdict=verdict, load=ours.p50 / bound)


def advantage(ours: Figure, other: Figure) -> str:
    """How many times the product's figure goes into another's, rounded down."""
    ratio = other.p50 / ours.p50
    steps = 1 if ratio >= 10 else 10 if ratio >= 1 else 100
    return f"{'> ' if other.gave_up else ''}{rounded(int(ratio * steps) / steps)}×"
