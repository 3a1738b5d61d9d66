"""The commands that connect other programs to a vault."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from difflib import unified_diff
from functools import cache, partial
from pathlib import Path

import click

from vaultindex.catalog import check_vault_names, parse_groups
from vaultindex.cli.options import FOLDER, NoVault, also_vault_option, vault_roots, vaults_argument
from vaultindex.cli.terminal import plain
from vaultindex.config import Config
from vaultindex.errors import VaultError
from vaultindex.install import installing
from vaultindex.install.clients import CLIENTS, clients_named
from vaultindex.install.entry import Arguments, Options, is_portable
from vaultindex.install.installing import Change
from vaultindex.install.locations import claude_desktop_files, known_vaults
from vaultindex.install.service import service as define_service

_WOULD = {"created": "would create", "updated": "would update", "removed": "would remove"}


@click.command()
@click.option("--project", type=FOLDER, default=".", metavar="DIR", help="Default: this folder.")
@click.option(
    "--vault",
    "vaults",
    type=FOLDER,
    multiple=True,
    metavar="FOLDER",
    help="Repeat it for several. Default: the one installed, OBSIDIAN_VAULT_PATH, the vault you "
    "are in, or a choice.",
)
@click.option(
    "--client",
    "names",
    multiple=True,
    metavar="NAME...",
    help=f"Any of {', '.join(CLIENTS)}.",
    shell_complete=lambda _, __, typed: [n for n in CLIENTS if n.startswith(typed)],
)
@click.option(
    "--tools", multiple=True, metavar="GROUPS", help='As for `mcp`. "all" allows editing any note.'
)
@click.option("--read-only/--no-read-only", default=None, help="Leave out every tool that writes.")
@click.option(
    "--portable/--no-portable",
    default=None,
    help="Write no path of this machine, so that the files can be committed.",
)
@click.option(
    "--name", metavar="PROJECT", help="The project's name in memory. Default: the repository's."
)
@click.option(
    "--hooks/--no-hooks",
    default=None,
    help="Load the project's context when a conversation starts.",
)
@click.option("--uninstall", is_flag=True, help="Take back what install did.")
@click.option("--dry-run", is_flag=True, help="Show the changes, and write nothing.")
# click has no option that takes any number of values, so those after the first arrive here.
@click.argument("more_names", nargs=-1, metavar="")
def install(
    project: Path,
    vaults: tuple[Path, ...],
    names: tuple[str, ...],
    tools: tuple[str, ...],
    read_only: bool | None,
    portable: bool | None,
    name: str | None,
    hooks: bool | None,
    uninstall: bool,
    dry_run: bool,
    more_names: tuple[str, ...],
) -> None:
    """Connect your assistants to the vault.

    Adds the server to each client's settings, and the memory habits to its instructions. All else
    in those files is kept. Without --client, it does Cursor, VS Code with Copilot, and any other
    client whose settings the project has. With no vault, it offers those that Obsidian knows.

    \b
    Examples:
      vaultindex install --client claude-desktop --tools all
      vaultindex install --project ~/code/app --vault ~/Notes
      vaultindex install --portable --name shop --hooks --client claude-code codex --dry-run
      vaultindex install --uninstall
    """
    if more_names and not names:
        raise click.UsageError(f'"{more_names[0]}" needs --project, --vault or --client before it.')
    chosen = [client for given in names + more_names for client in given.split(",")]
    clients = clients_named(chosen)
    config, project = Config.from_environment(), project.expanduser()
    if uninstall:
        changes = installing.uninstall(project, chosen, dry_run, config)
        advice = _after_uninstall(changes)
    else:
        options = Options(_groups(tools), read_only, portable, hooks, name)
        needs_vault = not portable or any(not client.settings for client in clients)
        default = cache(partial(_default_vaults, needs_vault))
        changes = installing.install(
            project, _given_vaults(vaults), chosen, dry_run, config, options, default
        )
        advice = _after_install(changes, options, clients_were_named=bool(chosen))
    for change in changes:
        _show(change, dry_run)
    if not (dry_run and changes):
        click.echo("\n".join(advice), err=True)


def _groups(tools: Sequence[str]) -> str | None:
    if not tools:
        return None
    names = ",".join(tools).lower().replace(",", " ").split()
    parse_groups(",".join(names))  # Refuse now what the server would refuse out of sight.
    return ",".join(names)


def _given_vaults(given: Sequence[Path]) -> list[Path]:
    roots = vault_roots(given) if given else []
    check_vault_names([root.name for root in roots])
    return roots


def _default_vaults(needed: bool) -> list[Path]:
    try:
        return vault_roots([])
    except NoVault:
        if not needed:
            return []
        if not (known := known_vaults()):
            raise NoVault("No vault was found. Name its folder with --vault.") from None
    click.echo("Obsidian knows these vaults:", err=True)
    for number, vault in enumerate(known, 1):
        click.echo(f"  {number}  {plain(str(vault))}", err=True)
    if not (sys.stdin and sys.stdin.isatty()):
        raise NoVault(f'Choose one with --vault, as in: --vault "{known[0]}"')
    number = click.prompt("Which one?", 1, type=click.IntRange(1, len(known)), err=True)
    return vault_roots([known[number - 1]])


def _show(change: Change, dry_run: bool) -> None:
    action = _WOULD.get(change.action, change.action) if dry_run else change.action
    click.echo(f"{action} {change.file.path}")
    if dry_run:
        old, new = ((text or "").splitlines() for text in (change.file.text, change.text))
        # No context lines: other servers' entries often hold tokens.
        for line in list(unified_diff(old, new, n=0, lineterm=""))[2:]:
            click.echo(f"  {line}")


def _after_install(
    changes: Sequence[Change], options: Options, clients_were_named: bool
) -> Iterator[str]:
    entries = {change.client: entry for change in changes if (entry := change.entry)}
    yield "\nNext:"
    for client in entries:
        yield f"  {client.title}: {client.next_step}"
    if options.hooks:
        if any(client.hook for client in entries):
            yield "Trust the new hook where a client asks. In Codex, do so with /hooks."
        yield from (f"{client.title} has no hooks." for client in entries if not client.hook)
    portable = {client: entry for client, entry in entries.items() if is_portable(entry)}
    if portable and options.portable is None:
        yield (
            f"The portable entry of {', '.join(client.title for client in portable)} keeps its "
            "command and vault. To replace it with this machine's paths, add --no-portable."
        )
    if any(not Arguments.of(entry).vaults for entry in portable.values()):
        yield "Each person sets OBSIDIAN_VAULT_PATH to their vault, unless the project is in it."
    commands = {entry["command"] for entry in portable.values()}
    if "vaultindex" in commands and not shutil.which("vaultindex"):
        yield "A portable entry needs `vaultindex` on the PATH, where it is not now."
    arguments = {client: Arguments.of(entry) for client, entry in entries.items()}
    read_only = [client.title for client, each in arguments.items() if each.read_only]
    if options.read_only is None and read_only:
        whose = "" if len(read_only) == len(entries) else f" of {', '.join(read_only)}"
        yield f"The server{whose} stays read-only. To allow writes, add --no-read-only."
    elif not any(each.read_only or each.offers("edit") for each in arguments.values()):
        yield "To let the assistant also create, edit and move any note, add --tools all."
    if not clients_were_named and claude_desktop_files()[0].parent.is_dir():
        yield "To connect Claude Desktop too, run this again with --client claude-desktop."


def _after_uninstall(changes: Sequence[Change]) -> Iterator[str]:
    if not changes:
        yield "Nothing was installed here. For Claude Desktop, add --client claude-desktop."
        return
    yield "Restart the clients. The vault and its index were left alone."
    for change in changes:
        if change.entry or change.file.has_hook(change.text):
            yield f"{change.file.path} had an entry before install. Run this again to remove it."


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
