"""The commands for a team's memory: context and repair."""

from pathlib import Path

import click

from vaultindex.calls.call import Call
from vaultindex.catalog import CLIENT_BUDGET, Catalog
from vaultindex.cli.hook import HOOK_CHARACTERS, usable_as_hook
from vaultindex.cli.options import NoVault, open_agent_task_folder, open_vault, vault_option
from vaultindex.cli.terminal import plain

# Left for the remarks, which a budget does not count.
_HOOK_RESERVE = 800


@click.command(short_help="Print a project's memory.")
@click.argument("project", required=False)
@vault_option
@usable_as_hook
def context(project: str | None, vault: Path | None) -> None:
    """Print a project's state, decisions, tasks and latest sessions as markdown.

    The project is by default the one that `install --name` pinned here, or else the git
    repository that this is run in.

    \b
    Examples:
      vaultindex context
      vaultindex context shop --vault ~/Notes
    """
    from vaultindex.memory.briefing import as_markdown
    from vaultindex.memory.git_snapshot import project_name

    is_hook = click.get_current_context().params["hook"] is not None
    call = Call(budget=HOOK_CHARACTERS - _HOOK_RESERVE if is_hook else CLIENT_BUDGET)
    arguments = {"project": (project or "").strip() or project_name(Path.cwd())}
    reply = Catalog([open_vault(vault)]).call("get_project_context", arguments, call)
    click.echo("\n".join(map(plain, as_markdown(reply.value, reply.remarks).split("\n"))))


@click.command(short_help="Mend agent tasks and memory after a git merge.")
@vault_option
@click.option("--dry-run", is_flag=True, help="Say what would be mended, and write nothing.")
def repair(vault: Path | None, dry_run: bool) -> None:
    """After a merge, renumber agent tasks that share an id, and settle conflicts in memory.

    \b
    Examples:
      vaultindex repair --dry-run
      vaultindex repair
    """
    from vaultindex.memory.repairing import repair_memory

    try:
        opened = open_vault(vault)
    except NoVault:
        opened = open_agent_task_folder()
    with Call().active() as call:
        outcome = opened.change(lambda: repair_memory(opened), "repair", dry_run, "task_update")
    nothing = "Nothing was repaired." if call.remarks else "Nothing to repair."
    for line in outcome.value or [nothing]:
        click.echo(plain(line))
    if outcome.change_id:
        call.remarks.append(f"This is change {outcome.change_id}.")
    elif outcome.value:
        call.remarks.append("This was a dry run. Nothing was written.")
    for line in call.remarks:
        click.secho(plain(line), err=True, dim=True)
