"""`vaultindex demo`: the main job, shown on a small vault in a temporary folder."""

import re
import shlex
import time
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from vaultindex.catalog import Catalog
from vaultindex.cli.running import run_tool
from vaultindex.cli.search_output import print_hits
from vaultindex.cli.table_output import print_rows
from vaultindex.cli.task_output import print_tasks
from vaultindex.config import Config
from vaultindex.vault import Vault

_DAYS_FROM_NOW = re.compile(r"\{\{([-+][0-9]+)\}\}")
_QUERY = ["not done", "due before in 7 days", "group by filename"]
_QUESTION = "why did we drop the queue?"
_SQL = "SELECT tag, count(*) AS notes FROM tags GROUP BY tag ORDER BY notes DESC, tag LIMIT 3"


@click.command()
def demo() -> None:
    """See it work on a small temporary vault.

    It watches the vault, queries it, edits a note, and shows the change.

    \b
    Examples:
      vaultindex demo
    """
    with TemporaryDirectory(prefix="vaultindex-") as folder:
        root = Path(folder, "Demo")
        copy_demo_notes(root)
        with Vault(root, Config(cache_dir=Path(folder, "cache"))) as vault:
            vault.watch("demo")
            _tour(vault)


def copy_demo_notes(root: Path) -> None:
    source = Path(__file__).with_name("demo_vault")
    for note in source.rglob("*.md"):
        copy = root / note.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        text = _DAYS_FROM_NOW.sub(
            lambda days: str(date.today() + timedelta(int(days[1]))), note.read_text("utf-8")
        )
        copy.write_text(text, "utf-8")


def _tour(vault: Vault) -> None:
    catalog, root = Catalog([vault]), vault.root

    def show_tasks() -> None:
        _show_command("tasks", *_QUERY)
        query = {"query": "\n".join(_QUERY)}
        run_tool(catalog, "query_tasks", query, lambda tasks: print_tasks(tasks, root, None))

    click.echo(f"Watching {vault.rows('SELECT count(*) FROM notes')[0][0]} notes in {root}")
    show_tasks()
    _show_command("search", _QUESTION)
    search = {"query": _QUESTION, "limit": 2}
    run_tool(catalog, "search_notes", search, lambda hits: print_hits(hits, _QUESTION, root))
    _show_command("sql", _SQL)
    run_tool(catalog, "query_sql", {"sql": _SQL}, print_rows)

    line = f"- [ ] Book the dentist 📅 {date.today() + timedelta(2)}"
    click.secho(f"\nAn editor adds a line to Inbox.md: {line}", bold=True)
    with open(root / "Inbox.md", "a", encoding="utf-8") as note:
        note.write(line + "\n")
    saved = time.perf_counter()
    ((path, number),) = vault.rows("SELECT path, line FROM tasks WHERE description LIKE '%dentist'")
    milliseconds = (time.perf_counter() - saved) * 1000
    click.echo(f"The index has it at {path}:{number}, {milliseconds:.0f} ms later.")
    show_tasks()
    click.echo('\nOn your own notes: vaultindex tasks "not done" --vault FOLDER')


def _show_command(*arguments: str) -> None:
    click.secho("\n$ " + shlex.join(["vaultindex", *arguments]), bold=True)
