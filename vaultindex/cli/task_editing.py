"""The commands that write a checkbox task: add, done and edit."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from vaultindex.catalog import Catalog
from vaultindex.cli.options import json_option, open_vault, vault_option
from vaultindex.cli.running import run_tool
from vaultindex.cli.terminal import plain
from vaultindex.errors import VaultError
from vaultindex.vault import Vault

_FIELD_OPTIONS = (
    click.option("--due", metavar="DATE", help='Such as 2026-03-20, friday or "in 2 weeks".'),
    click.option("--scheduled", metavar="DATE", help="The day to work on it."),
    click.option("--start", metavar="DATE", help="The first day that it can be done."),
    click.option("--priority", help="highest, high, medium, low or lowest."),
    click.option("--recurrence", metavar="RULE", help='Such as "every week on Monday".'),
)


def _field_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_FIELD_OPTIONS):
        command = option(command)
    return command


@click.command()
@click.argument("text", nargs=-1, required=True)
@vault_option
@click.option("--to", "path", metavar="NOTE", help="Default: today's daily note.")
@click.option("--heading", help="Add it at the end of this section.")
@_field_options
@json_option
def add(text: tuple[str, ...], vault: Path | None, as_json: bool, **options: Any) -> None:
    """Add a task to a note.

    \b
    Examples:
      vaultindex add Call the plumber --due friday
      vaultindex add "Order seeds #garden" --to Home/Garden
    """
    arguments = {"description": " ".join(text), **options}
    _write_task(open_vault(vault), "add_inline_task", arguments, as_json)


@click.command()
@click.argument("task", metavar="PATH:LINE")
@vault_option
@json_option
def done(task: str, vault: Path | None, as_json: bool) -> None:
    """Complete the task that is on that line now.

    \b
    Examples:
      vaultindex done Inbox.md:3
    """
    _edit_task(open_vault(vault), task, {"status": "done"}, as_json)


@click.command()
@click.argument("task", metavar="PATH:LINE")
@vault_option
@_field_options
@click.option("--status", help="todo, in_progress, done, cancelled or a symbol.")
@click.option("--to", "move_to", metavar="NOTE", help="Move it there, with its sub-items.")
@click.option("--heading", help="Move it to the end of this section.")
@json_option
def edit(task: str, vault: Path | None, as_json: bool, **changes: Any) -> None:
    """Reschedule, change or move the task on that line.

    "none" clears a field, and "+1 week" shifts a date.

    \b
    Examples:
      vaultindex edit Inbox.md:3 --due "+1 week"
      vaultindex edit Inbox.md:3 --to today --priority none
    """
    if all(value is None for value in changes.values()):
        raise click.UsageError("Say what to change, such as --due friday.")
    _edit_task(open_vault(vault), task, changes, as_json)


def _edit_task(vault: Vault, task: str, changes: dict[str, Any], as_json: bool) -> None:
    from vaultindex.notes.seen_twins import remember_ids

    path, _, number = task.rpartition(":")
    if not path or not number.isdecimal():
        raise VaultError(f'"{task}" is not a note and a line, such as Inbox.md:3.')
    note = vault.text(path)
    found = vault.rows(
        """SELECT markdown FROM task_lines JOIN task_notes USING (file_id)
           WHERE path = ? AND line = ?""",
        (note.path, min(int(number), 2**53)),
    )
    if not found:
        raise VaultError(f'Line {number} of "{note.path}" is not a task.')
    task = f"{note.path}:{int(number)}"
    vault.read(lambda db: remember_ids(vault, db, [task]))  # The line is meant as it is now.
    arguments = {"id": task, "expected": found[0][0], **changes}
    _write_task(vault, "edit_inline_task", arguments, as_json)


def _write_task(vault: Vault, tool: str, arguments: dict[str, Any], as_json: bool) -> None:
    def show(tasks: list[dict[str, Any]]) -> None:
        for task in tasks:
            place = click.style(plain(task["id"]), dim=True)
            click.echo(f"{plain(task['originalMarkdown'].strip())}  {place}")

    run_tool(Catalog([vault]), tool, arguments, None if as_json else show)
