"""The figures as tables, for a terminal and as markdown."""

from collections.abc import Iterator
from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from bench.figures import PRODUCT, Figure, Results, quantity
from bench.targets import advantage, judge

_STYLES = {"met": "green", "missed": "bold red", "not measured": "dim"}


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def _tables(results: Results) -> Iterator[Table]:
    for vault, about in results.vaults.items():
        figures = [figure for figure in results.figures.values() if figure.vault == vault]
        others = list(dict.fromkeys(one.system for one in figures if one.system != PRODUCT))
        shared = {figure.measure for figure in figures if figure.system != PRODUCT}
        compared: list[list[str]] = []
        alone: list[list[str]] = []
        for measure in dict.fromkeys(figure.measure for figure in figures):
            ours = results.get(vault, measure)
            row = [measure, *_own_cells(ours)]
            if measure in shared:
                row += [_other_cell(ours, results.get(vault, measure, name)) for name in others]
            (compared if measure in shared else alone).append(row)
        title, header = f"{about['label']} ({about['contents']})", ["Measure", "p50", "p95", "n"]
        yield Table(f"{title}: compared", header + others, compared)
        yield Table(f"{about['label']}: {PRODUCT} alone" if compared else title, header, alone)
    verdicts = [
        [results.vaults[one.vault]["label"], one.title, one.goal, one.reached, one.verdict]
        for one in judge(results)
    ]
    yield Table("Targets", ["Vault", "Measure", "Target", "Reached", "Verdict"], verdicts)
    faults = [
        [results.vaults[one.vault]["label"], one.system, one.measure, " ".join(one.fault.split())]
        for one in results.figures.values()
        if one.fault
    ]
    yield Table("Wrong or missing answers", ["Vault", "System", "Measure", "What"], faults)


def _own_cells(figure: Figure | None) -> list[str]:
    if figure is None:
        return ["", "", ""]
    spread = quantity(figure.p95, figure.unit) if len(figure.samples) > 1 else ""
    return [str(figure), spread, str(len(figure.samples))]


def _other_cell(ours: Figure | None, other: Figure | None) -> str:
    if other and other.samples and ours and ours.samples and ours.p50:
        return f"{other} ({advantage(ours, other)})"
    return str(other or "")


def show(results: Results, console: Console) -> None:
    for title, header, rows in _tables(results):
        if rows:
            table = RichTable(*header, title=Text(title), title_justify="left", box=box.SIMPLE_HEAD)
            for row in rows:
                table.add_row(*(Text(cell, _STYLES.get(cell, "")) for cell in row))
            console.print(table)


def markdown(results: Results) -> str:
    lines = [f"Measured on {machine}." for machine in results.machines]
    for title, header, rows in _tables(results):
        if rows:
            lines += ["", f"### {title}", "", _row(header), "|---" * len(header) + "|"]
            lines += map(_row, rows)
    return "\n".join(lines) + "\n"


def _row(cells: list[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
