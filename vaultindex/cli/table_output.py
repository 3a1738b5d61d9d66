"""Rows of SQL as a table in a terminal, and as tab-separated lines in a pipe."""

import sys
from typing import Any

import click

from vaultindex.cli.terminal import plain


def print_rows(rows: list[dict[str, Any]]) -> None:
    if not rows:
        return
    header = [plain(name) for name in rows[0]]
    cells = [["" if value is None else plain(str(value)) for value in row.values()] for row in rows]
    if not sys.stdout.isatty():
        click.echo("\n".join("\t".join(line) for line in (header, *cells)))
        return
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(name, overflow="fold") for name in header)
    table = Table(*columns, box=SIMPLE_HEAD, show_edge=False)
    for line in cells:
        table.add_row(*line)
    Console(markup=False, emoji=False, highlight=False).print(table)
