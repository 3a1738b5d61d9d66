"""Connect clients to vaults, and disconnect them.

Every file is worked out before any is written, so one that cannot be read changes nothing.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from vaultindex.calls.habits import habits
from vaultindex.config import Config
from vaultindex.errors import VaultError
from vaultindex.files.writer import explaining
from vaultindex.install.client_files import ClientFile
from vaultindex.install.clients import CLIENTS, Client, clients_named, pinned_name, usual_clients
from vaultindex.install.entry import Arguments, Entry, Options, Server, is_portable
from vaultindex.install.hooks import NOT_QUOTABLE, Hook, hook_command, merge_hook, remove_hook
from vaultindex.install.launch import (
    PATH_VARIABLES,
    launch_command,
    launch_environment,
    vault_arguments,
)
from vaultindex.install.receipts import Receipt, Receipts

_AS_THEY_ARE = Options()
_DEFAULT_NAME = "the repository's name"


class Change(NamedTuple):
    client: Client
    file: ClientFile
    text: str | None
    """None for no file."""

    @property
    def action(self) -> Literal["created", "updated", "removed", "unchanged"]:
        if self.text == self.file.text:
            return "unchanged"
        if self.text is None:
            return "removed"
        return "created" if self.file.text is None else "updated"

    @property
    def entry(self) -> Entry:
        return self.file.entry(self.text)


def install(
    project: Path,
    vaults: Sequence[Path],
    names: Sequence[str],
    dry_run: bool,
    config: Config,
    options: Options = _AS_THEY_ARE,
    default_vaults: Callable[[], Sequence[Path]] = list,
) -> list[Change]:
    """Connect the clients named, or else the usual ones. Without `vaults`, each keeps its own."""
    project = _project_folder(project)
    options = options._replace(name=_project_name(project, options.name))
    receipts = Receipts(config)
    planned: list[Change] = []
    for client in clients_named(names) or usual_clients(project):
        installed = _installed(client, project)
        served = vaults or _kept_vaults(installed) or default_vaults()
        stays_read_only = options.read_only is None and installed.read_only
        own_options = options._replace(read_only=True) if stays_read_only else options
        server = _server(client, project, served, config, own_options)
        planned += _connecting(client, project, server, receipts)
    changes = _checked(planned)
    if dry_run:
        return changes
    # Receipts go first, so that a run that is cut short can be undone.
    made = {change.file.path: _receipt(change, project, receipts) for change in changes}
    with explaining("written", str(receipts.folder)):
        for path, receipt in made.items():
            receipts.write(path, receipt)
    _write(changes)
    return changes


def uninstall(project: Path, names: Sequence[str], dry_run: bool, config: Config) -> list[Change]:
    """From the clients named, or else from all that were connected in this project."""
    project = _project_folder(project)
    receipts = Receipts(config)
    planned = []
    folders: set[Path] = set()
    for client in clients_named(names) or CLIENTS.values():
        for path, table, hook in _files_of(client, project):
            receipt = receipts.read(Path(os.path.realpath(path)))
            is_ours = client.settings or names or (receipt and receipt.project == str(project))
            if not is_ours or not (receipt or _mentions_us(path)):
                continue
            file = ClientFile(path, table, hook)
            planned.append(Change(client, file, file.uninstalled(receipt)))
            if receipt:
                folders.update(map(Path, receipt.folders))
            elif client.settings:
                folders.update(folder for folder in path.parents if project in folder.parents)
    changes = _checked(planned)
    if not dry_run:
        _write(changes)
        for change in planned:
            receipts.remove(change.file.path)
        for folder in sorted(folders, reverse=True):
            with suppress(OSError):
                folder.rmdir()  # Only if it is empty.
    return changes


def _project_folder(project: Path) -> Path:
    if not os.path.isdir(project):
        raise VaultError(f"The project {os.path.abspath(project)} is not a folder.")
    return Path(os.path.realpath(project))


def _project_name(project: Path, asked: str | None) -> str:
    """The one asked for, or else the one that an earlier install pinned."""
    if asked is not None:
        if NOT_QUOTABLE.search(asked) or asked.strip().startswith("-"):
            raise VaultError('--name cannot start with "-" or hold any of " $ ` \\ % !')
        return asked.strip()
    return pinned_name([project])


def _files_of(client: Client, project: Path) -> Iterator[tuple[Path, str | None, Hook | None]]:
    """Each with what ClientFile takes. The server's settings come first."""
    hook = client.hook
    shares_file = hook is not None and hook.file == client.settings
    for path in client.settings_files(project):
        yield path, client.table, hook if shares_file else None
    if hook and not shares_file:
        yield project / hook.file, None, hook
    if client.instructions:
        yield project / client.instructions, None, None


def _mentions_us(path: Path) -> bool:
    """A file that does not is none of our business, even if it is broken."""
    with explaining("read", str(path)):
        return os.path.isfile(path) and b"vaultindex" in path.read_bytes()


def _installed(client: Client, project: Path) -> Arguments:
    """Those of its entry. A project's client that has none yet follows the project's others."""
    others = (each for each in CLIENTS.values() if each.settings and client.settings)
    for each in (client, *others):
        with suppress(VaultError):  # A broken file is reported when it is to be changed.
            file = ClientFile(each.settings_files(project)[0], each.table)
            if entry := file.entry(file.text):
                return Arguments.of(entry)
    return Arguments.of({})


def _kept_vaults(installed: Arguments) -> list[Path]:
    """None of a portable entry."""
    vaults = list(map(Path, installed.vaults))
    if not all(vault.is_absolute() for vault in vaults):
        return []
    if gone := [vault for vault in vaults if not vault.is_dir()]:
        raise VaultError(f"The installed vault {gone[0]} is not a folder. Name it with --vault.")
    return vaults


def _server(
    client: Client, project: Path, vaults: Sequence[Path], config: Config, options: Options
) -> Server:
    keys: Entry = {"type": "stdio"} if client.needs_type else {}
    env = launch_environment(config)
    if not client.settings:
        # Its file is never shared, and it has no useful PATH or working folder.
        options = options._replace(portable=None if options.portable else options.portable)
    if not options.portable:
        return Server(launch_command("mcp"), vault_arguments(vaults), env, options, keys)
    if client.hides_environment:
        keys["env_vars"] = [
            *PATH_VARIABLES,
            "OBSIDIAN_CONFIG_DIR",
            "XDG_CACHE_HOME",
            "XDG_DATA_HOME",
        ]
    env = {name: value for name, value in env.items() if name not in PATH_VARIABLES}
    return Server(["vaultindex", "mcp"], _in_project(client, project, vaults), env, options, keys)


def _in_project(client: Client, project: Path, vaults: Sequence[Path]) -> list[str]:
    """The vaults by their place in the project. One elsewhere is left to OBSIDIAN_VAULT_PATH."""
    real = [Path(os.path.realpath(vault)) for vault in vault_arguments(vaults)]
    if real == [project] and not client.is_editor and (project / ".obsidian").is_dir():
        return []  # The server finds it from any subfolder, where "." would be that subfolder.
    if all(vault.is_relative_to(project) for vault in real):
        start = Path("${workspaceFolder}" if client.is_editor else ".")
        return [(start / vault.relative_to(project)).as_posix() for vault in real]
    if len(real) > 1:
        raise VaultError("--portable takes several vaults only if all are inside the project.")
    return []


def _connecting(
    client: Client, project: Path, server: Server, receipts: Receipts
) -> Iterator[Change]:
    options = server.options
    entry: Entry = {}
    for path, table, hook in _files_of(client, project):
        if hook and not (table or options.hooks or _mentions_us(path)):
            continue
        file = ClientFile(path, table, hook)
        text = file.text
        if table:
            text = file.with_server(server)
            entry = file.entry(text)
            if not (server.vaults or is_portable(entry)):
                raise VaultError(f"{client.title} needs a vault. Name its folder with --vault.")
        receipt = receipts.read(file.path)
        if hook:
            text = _with_hook(file, hook, text, entry, options, receipt)
        elif not table and (advice := _habits_for(Arguments.of(entry), options.name)):
            text = file.with_habits(advice)
        elif not table:
            text = file.without_our_parts(receipt)
        if table or text != file.text or "vaultindex" in (text or ""):
            yield Change(client, file, text)


def _with_hook(
    file: ClientFile,
    hook: Hook,
    text: str | None,
    entry: Entry,
    options: Options,
    receipt: Receipt | None,
) -> str | None:
    """A hook that is there is kept up to date, unless `--no-hooks` takes it out."""
    is_hooked = file.has_hook(text)
    if options.hooks or (is_hooked and options.hooks is None):
        with file.explaining():
            return merge_hook(text or "", hook, hook_command(hook, entry, options.name or ""))
    if not is_hooked:
        return text
    if file.table:
        return remove_hook(text or "", hook, receipt.had_keys if receipt else ())
    return file.without_our_parts(receipt)


def _habits_for(arguments: Arguments, name: str | None) -> str:
    """None of them asks for a tool that the server will not offer."""
    if not arguments.offers("memory"):
        return ""
    lines = habits(with_agent_tasks=arguments.offers("agents")).splitlines(keepends=True)
    if arguments.read_only:
        lines = [line for line in lines if line[0] != "-" or "`get_project_context`" in line]
    text = "".join(lines)
    return text.replace(_DEFAULT_NAME, f'"{name}"') if name else text


def _checked(changes: Iterable[Change]) -> list[Change]:
    """One for each file, which two clients may share."""
    by_path = {change.file.path: change for change in changes}
    for change in by_path.values():
        if change.action != "unchanged":
            change.file.check_writable()
    return list(by_path.values())


def _receipt(change: Change, project: Path, receipts: Receipts) -> Receipt:
    """After a second install too, it leads back to the file as it was before the first."""
    file = change.file
    earlier = receipts.read(file.path)
    original = file.uninstalled(earlier) if earlier else file.text
    needed = [*file.path.parents, receipts.folder, *receipts.folder.parents]
    folders = {str(folder) for folder in needed if not folder.exists()}
    folders.update(earlier.folders if earlier else ())
    had_keys = file.keys_in(original)
    return Receipt.of(project, original, change.text or "", had_keys, sorted(folders))


def _write(changes: Iterable[Change]) -> None:
    for change in changes:
        if change.action != "unchanged":
            change.file.write(change.text)
