"""The commands that call a tool: tasks, search, sql and call."""

import json
import re
from itertools import takewhile
from pathlib import Path
from typing import Any

import click

from vaultindex.catalog import Catalog, all_tools
from vaultindex.cli.options import (
    COUNT,
    NoVault,
    json_option,
    limit_option,
    offset_option,
    open_agent_task_folder,
    open_vault,
    or_stdin,
    vault_option,
)
from vaultindex.cli.running import GROUPS_WITHOUT_VAULT, run_tool
from vaultindex.errors import QueryLineError, VaultError

_OPTION = re.compile(r"--[A-Za-z][\w-]*")
_JSON_ADVICE = """Write them like '{"path": "Inbox.md"}'."""


@click.command()
@click.argument("lines", metavar="[LINE]...", nargs=-1)
@vault_option
@click.option("--today", metavar="DATE", help="Answer as if it were this day.")
@click.option("--file", metavar="NOTE", help="The note that {{query.file...}} refers to.")
@limit_option
@offset_option
@json_option
def tasks(
    lines: tuple[str, ...],
    vault: Path | None,
    today: str | None,
    file: str | None,
    limit: int | None,
    offset: int | None,
    as_json: bool,
) -> None:
    """Run an Obsidian Tasks query.

    Each argument is one line of the query; "-" reads lines from stdin.

    \b
    Examples:
      vaultindex tasks "not done" "due before next week" "group by folder"
      vaultindex tasks overdue --json
    """
    from vaultindex.cli.task_output import print_tasks
    from vaultindex.tasks.tools import query_tasks

    opened = open_vault(vault)
    arguments = {
        "query": "\n".join(map(or_stdin, lines)),
        "today": today,
        "queryFilePath": file,
        "responseLimit": limit,
        "offset": offset,
    }
    show = None if as_json else lambda found: print_tasks(found, opened.root, today)
    try:
        run_tool(Catalog([opened]), query_tasks.__name__, arguments, show)
    except VaultError as error:
        is_unquoted = len(lines) > 1 and not any(" " in line for line in lines)
        if is_unquoted and isinstance(error.__cause__, QueryLineError):
            raise VaultError(
                f"{error} Each argument is one line, so put quotes around it."
            ) from error
        raise


class _Search(click.Command):
    """Takes -word as text, but not a mistyped --option."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        known = [name for each in self.get_params(ctx) for name in each.opts + each.secondary_opts]
        for word in takewhile(lambda word: word != "--", args):
            name = word.partition("=")[0]
            if _OPTION.fullmatch(name) and name not in known and not ctx.resilient_parsing:
                raise click.UsageError(
                    f"No such option '{name}'. To search for that text, put -- before it.", ctx
                )
        return super().parse_args(ctx, ["--help"] if args == ["-h"] else args)


@click.command(
    cls=_Search, context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]}
)
@click.argument("text", nargs=-1)
@vault_option
@click.option("--folder", help="Only notes in this folder.")
@click.option("--tag", "tags", multiple=True, help="Only notes with this tag. Repeatable.")
@click.option("--property", "properties", multiple=True, help='Such as "rating >= 4". Repeatable.')
@click.option("--modified-after", metavar="DATE", help="Only notes changed on or after it.")
@click.option("--like", metavar="NOTE", help="Notes related to this one. Text narrows them.")
@click.option("--meaning/--no-meaning", default=None, help="--no-meaning ranks by words alone.")
@click.option("--limit", type=COUNT, metavar="N", default=20, help="Show at most N. Default: 20.")
@offset_option
@json_option
def search(text: tuple[str, ...], vault: Path | None, as_json: bool, **filters: Any) -> None:
    """Find notes by words or a question.

    "A phrase" in double quotes is required, -word excludes, and word* is a prefix.

    \b
    Examples:
      vaultindex search why did we drop the queue
      vaultindex search '"rate limit" -draft' --folder Projects
      vaultindex search --like Projects/Queue.md
      vaultindex search -- --force
    """
    from vaultindex.cli.search_output import print_hits
    from vaultindex.search.tools import search_notes

    opened = open_vault(vault)
    query = " ".join(text)
    for repeatable in ("tags", "properties"):
        filters[repeatable] = list(filters[repeatable]) or None
    show = None if as_json else lambda hits: print_hits(hits, query, opened.root)
    run_tool(Catalog([opened]), search_notes.__name__, {"query": query or None, **filters}, show)


@click.command()
@click.argument("statement")
@vault_option
@limit_option
@offset_option
@json_option
def sql(
    statement: str, vault: Path | None, limit: int | None, offset: int | None, as_json: bool
) -> None:
    """Run one read-only SQL statement on the index.

    "-" reads the statement from stdin. In a pipe, rows are tab-separated.

    \b
    Examples:
      vaultindex sql "SELECT tag, count(*) AS notes FROM tags GROUP BY tag ORDER BY 2 DESC"
    """
    from vaultindex.cli.table_output import print_rows
    from vaultindex.sql.tools import query_sql

    arguments = {"sql": or_stdin(statement), "limit": limit, "offset": offset}
    show = None if as_json else print_rows
    run_tool(Catalog([open_vault(vault)]), query_sql.__name__, arguments, show)


def _tool_names(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    return [name for name in all_tools() if name.startswith(start)]


def _print_tool(name: str) -> None:
    catalog = Catalog([])
    schema = catalog.schema(name)
    click.echo(f"{catalog.description(name)}\n")
    for key, argument in schema["properties"].items():
        kind = " | ".join(argument.get("enum", [argument["type"]]))
        needed = ", required" if key in schema.get("required", ()) else ""
        line = f"  {click.style(key, bold=True)} ({kind}{needed})"
        click.echo(f"{line}  {argument.get('description', '')}".rstrip())


class _Call(click.Command):
    """`call TOOL --help` explains the tool."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if len(args) == 2 and args[1] in ctx.help_option_names and args[0] in all_tools():
            _print_tool(args[0])
            ctx.exit()
        return super().parse_args(ctx, args)


@click.command(cls=_Call)
@click.argument("tool", required=False, shell_complete=_tool_names)
@click.argument("arguments", metavar="[JSON]", default="{}")
@vault_option
def call(tool: str | None, arguments: str, vault: Path | None) -> None:
    """Call any tool, and print its result.

    JSON is an object of arguments; "-" reads it from stdin. Without TOOL, this lists the tools,
    and TOOL --help explains one.

    \b
    Examples:
      vaultindex call task_create '{"subject": "Add rate limits"}'
      vaultindex call task_list
      vaultindex call edit_note --help
    """
    if tool is None:
        catalog = Catalog([])
        for name in catalog.tools:
            schema = catalog.schema(name)
            required = schema.get("required", ())
            names = [key if key in required else f"{key}?" for key in schema["properties"]]
            click.echo(f"{click.style(name, bold=True)}({', '.join(names)})")
        return
    try:
        values = json.loads(or_stdin(arguments))
    except (ValueError, RecursionError) as error:
        raise VaultError(f"The arguments are not valid JSON: {error}. {_JSON_ADVICE}") from error
    if not isinstance(values, dict):
        raise VaultError(f"The arguments must be a JSON object. {_JSON_ADVICE}")
    try:
        catalog = Catalog([open_vault(vault)])
    except NoVault:
        if tool in all_tools() and GROUPS_WITHOUT_VAULT.isdisjoint(all_tools()[tool].groups):
            raise
        catalog = Catalog([open_agent_task_folder()], GROUPS_WITHOUT_VAULT)
    run_tool(catalog, tool, values)
