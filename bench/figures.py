"""What a run measures, and the JSON file that holds it."""

import json
import math
import os
import platform
import sqlite3
import statistics
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import date
from pathlib import Path
from typing import Self

import psutil

PRODUCT = "vaultindex"


@dataclass
class Figure:
    vault: str
    measure: str
    system: str
    unit: str
    samples: list[float] = field(default_factory=list)
    fault: str | None = None
    """The first wrong answer, or why there was none."""
    gave_up: bool = False
    """The time ran out, so the one sample is a lower bound."""

    @property
    def p50(self) -> float:
        return statistics.median(self.samples)

    @property
    def p95(self) -> float:
        return sorted(self.samples)[math.ceil(len(self.samples) * 0.95) - 1]

    def __str__(self) -> str:
        if not self.samples:
            return "failed"
        amount = quantity(self.p50, self.unit)
        return f"> {amount}" if self.gave_up else f"{amount} (wrong)" if self.fault else amount


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 9.95 else f"{value:.1f}" if value >= 1 else f"{value:.2f}"


def quantity(value: float, unit: str) -> str:
    if unit == "ms" and value >= 1000:
        value, unit = value / 1000, "s"
    return rounded(value) + (unit if unit in "%×" else f" {unit}")


def this_machine() -> str:
    return (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, Python {platform.python_version()}, "
        f"SQLite {sqlite3.sqlite_version}, {date.today()}"
    )


@dataclass
class Results:
    machines: list[str] = field(default_factory=list)
    vaults: dict[str, dict[str, str]] = field(default_factory=dict)
    """Each vault's `label` and `contents`, by the name that figures and targets use."""
    figures: dict[tuple[str, str, str], Figure] = field(default_factory=dict)

    def add(self, figure: Figure) -> None:
        self.figures[figure.vault, figure.measure, figure.system] = figure

    def get(self, vault: str, measure: str, system: str = PRODUCT) -> Figure | None:
        return self.figures.get((vault, measure, system))

    def product_faults(self) -> list[Figure]:
        return [one for one in self.figures.values() if one.fault and one.system == PRODUCT]

    def save(self, path: Path) -> None:
        figures = [
            asdict(figure) | ({"p50": figure.p50, "p95": figure.p95} if figure.samples else {})
            for figure in self.figures.values()
        ]
        document = {"machines": self.machines, "vaults": self.vaults, "figures": figures}
        path.write_text(json.dumps(document) + "\n")

    @classmethod
    def load(cls, paths: Iterable[Path]) -> Self:
        """Merge runs. Where two hold the same figure, the later file wins."""
        results = cls()
        for path in paths:
            document = json.loads(path.read_bytes())
            results.machines = list(dict.fromkeys(results.machines + document["machines"]))
            results.vaults |= document["vaults"]
            for figure in document["figures"]:
                results.add(Figure(**{k: v for k, v in figure.items() if k not in ("p50", "p95")}))
        return results
