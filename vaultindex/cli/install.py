"""The commands that connect other programs to a vault."""

import sys
from difflib import unified_diff
from pathlib import Path

import click

from vaultindex.cli.options import FOLDER, also_vault_option, vault_roots, vaults_argument
from vaultindex.config import Config
from vaultindex.errors import VaultError
from vaultindex.install import clients
from vaultindex.install.service import service as define_service

_WOULD_BE = {"created": "would create", "updated": "would update", "unchanged": "unchanged"}


@click.command()
@click.option("--project", type=FOLDER, default=".", metavar="DIR", help="Default: this folder.")
@click.option(
    "--vault",
    "vaults",
    type=FOLDER,
    multiple=True,
    metavar="FOLDER",
    help="Repeat it for several. Default: OBSIDIAN_VAULT_PATH, or the vault you are in.",
)
@click.option(
    "--client",
    "names",
    multiple=True,
    metavar="NAME...",
    help=f"Any of {', '.join(clients.CLIENTS)}.",
    shell_complete=lambda _, __, typed: [n for n in clients.CLIENTS if n.startswith(typed)],
)
@click.option("--dry-run", is_flag=True, help="Show the changes, and write nothing.")
# click has no option that takes any number of values, so those after the first arrive here.
@click.argument("more_names", nargs=-1, metavar="")
def install(
    project: Path,
    vaults: tuple[Path, ...],
    names: tuple[str, ...],
    dry_run: bool,
    more_names: tuple[str, ...],
) -> None:
    """Connect a project's MCP clients to the vault.

    Adds the server to each client's settings, and the memory habits to its instructions. All else
    in those files is kept. Without --client, it does Cursor, VS Code with Copilot, and any other
    client whose settings the project has.

    \b
    Examples:
      vaultindex install --project ~/code/app --vault ~/Notes
      vaultindex install --vault ~/Notes --client claude-code codex --dry-run
      vaultindex install --vault ~/Notes --client claude-desktop
    """
    if more_names and not names:
        raise click.UsageError(f'"{more_names[0]}" needs --project, --vault or --client before it.')
    chosen = [name for given in names + more_names for name in given.split(",")]
    config = Config.from_environment()
    changes = clients.install(project.expanduser(), vault_roots(vaults), chosen, dry_run, config)
    for change in changes:
        click.echo(f"{_WOULD_BE[change.action] if dry_run else change.action} {change.file}")
        if dry_run:
            old, new = (text.splitlines() for text in (change.old_text, change.text))
            # No context lines: other servers' entries often hold tokens.
            for line in list(unified_diff(old, new, n=0, lineterm=""))[2:]:
                click.echo(f"  {line}")
    if not dry_run and any(change.action != "unchanged" for change in changes):
        click.echo("Restart the clients to load the server.", err=True)


@click.command()
@vaults_argument
@also_vault_option
@click.option(
    "--for",
    "manager",
    type=click.Choice(["systemd", "launchd"]),
    help="The format. Default: this system's.",
)
@click.option("--poll", is_flag=True, help="Watch with --poll.")
def service(
    vaults: tuple[Path, ...], more: tuple[Path, ...], manager: str | None, poll: bool
) -> None:
    """Print a login service that runs `watch`.

    The systemd user unit or launchd agent goes to stdout, and the steps to enable it to stderr.

    \b
    Examples:
      mkdir -p ~/.config/systemd/user
      vaultindex service ~/Notes > ~/.config/systemd/user/vaultindex.service
      vaultindex service ~/Notes ~/Work --for launchd
    """
    if manager is None and sys.platform == "win32":
        raise VaultError("Windows has no such service. Add `vaultindex watch` to Task Scheduler.")
    manager = manager or ("launchd" if sys.platform == "darwin" else "systemd")
    made = define_service(vault_roots(vaults + more), Config.from_environment(poll=poll), manager)
    click.echo(made.definition, nl=False)
    click.echo(made.how_to_enable, err=True)
