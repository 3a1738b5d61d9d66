"""`vaultindex mcp`, and the token that HTTP needs."""

import gc
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vaultindex.calls.declaration import GROUPS
from vaultindex.catalog import Catalog, parse_groups
from vaultindex.cli.daemon_support import (
    log,
    log_to_stderr,
    poll_option,
    progress_log,
    stop_on_sigterm,
)
from vaultindex.cli.options import (
    NoVault,
    also_vault_option,
    open_agent_task_folder,
    open_vaults,
    vaults_argument,
)
from vaultindex.cli.running import GROUPS_WITHOUT_VAULT
from vaultindex.config import Config, Transport
from vaultindex.errors import VaultError
from vaultindex.server.token import bearer_token

if TYPE_CHECKING:
    from mcp.server import Server


def _group_names(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    earlier, comma, start = typed.rpartition(",")
    return [earlier + comma + name for name in (*GROUPS, "all") if name.startswith(start)]


@click.command()
@vaults_argument
@also_vault_option
@click.option(
    "--tools",
    multiple=True,
    metavar="GROUPS",
    shell_complete=_group_names,
    help=f"From {', '.join(GROUPS)}, or all. Default: all but edit.",
)
@click.option("--read-only", is_flag=True, help="Leave out every tool that writes.")
@poll_option
@click.option("--http", is_flag=True, help="Serve Streamable HTTP at /mcp instead of stdio.")
@click.option("--host", help="The address to listen on. Default: 127.0.0.1.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="PORT", help="Default: 3011.")
@click.option("--stateless", is_flag=True, help="Keep no HTTP sessions.")
@click.option("--no-auth", is_flag=True, help="Need no token. On loopback only.")
@click.option(
    "--allow-host", multiple=True, metavar="NAME", help="Accept this name in Host and Origin."
)
def mcp(
    vaults: tuple[Path, ...],
    more: tuple[Path, ...],
    tools: tuple[str, ...],
    read_only: bool,
    poll: bool,
    http: bool,
    host: str | None,
    port: int | None,
    stateless: bool,
    no_auth: bool,
    allow_host: tuple[str, ...],
) -> None:
    """Serve MCP clients, on stdio or HTTP.

    With no vault it serves the agent task tools alone, from TELOS_DIR or ~/.telos.

    \b
    Examples:
      vaultindex mcp ~/Notes
      vaultindex mcp ~/Notes --tools all
      vaultindex mcp ~/Notes --http --port 3011
    """
    log_to_stderr()
    transport = Transport.from_environment(http, host, port, stateless)
    if not transport.http and (host or port is not None or stateless or no_auth or allow_host):
        raise VaultError("--host, --port, --stateless, --no-auth and --allow-host need --http.")
    catalog = _catalog(vaults + more, parse_groups(",".join(tools or ["default"])), read_only, poll)
    _defer_model_building()
    if not transport.http:
        server = _start(catalog)
        from vaultindex.server.stdio import serve_stdio

        serve_stdio(server)
        return
    from vaultindex.server.http import bind, is_loopback, serve_http

    if no_auth and not is_loopback(transport.host):
        raise VaultError(f"--no-auth is for loopback only, not {transport.host}. Drop one of them.")
    secret = None if no_auth else bearer_token(catalog.vaults[0].config.cache_dir)
    stop_on_sigterm()
    with bind(transport.host, transport.port) as listener, suppress(KeyboardInterrupt):
        names = (transport.host, *allow_host)
        serve_http(_start(catalog), listener, names, secret, transport.stateless)


def _defer_model_building() -> None:
    """The SDK defines hundreds of message types, and a server uses a dozen."""
    from pydantic import BaseModel

    BaseModel.model_config["defer_build"] = True


def _start(catalog: Catalog) -> "Server[Any]":
    # The SDK enters this package by a submodule. If the watcher's thread imports it by its own
    # name at that moment, each waits for the other's lock, and Python raises.
    import importlib.resources  # noqa: F401

    for vault in catalog.vaults:
        vault.watch("mcp", progress_log(vault))
    # The SDK is slow to import, and the first sweep runs meanwhile.
    from vaultindex.server.protocol import make_server

    server = make_server(catalog)
    gc.freeze()  # All of this lives as long as the process; collections can skip it.
    gc.set_threshold(5000)  # Requests do leave cycles.
    return server


@click.command()
def token() -> None:
    """Print the bearer token that HTTP clients need.

    \b
    Examples:
      vaultindex token
    """
    click.echo(bearer_token(Config.from_environment().cache_dir))


def _catalog(
    given: tuple[Path, ...], groups: tuple[str, ...], read_only: bool, poll: bool
) -> Catalog:
    try:
        return Catalog(open_vaults(given, poll), groups, read_only)
    except NoVault:
        if "agents" not in groups:
            raise
    folder = open_agent_task_folder(poll)
    log.info("no vault was named or found: serving only the agent tasks in %s", folder.root)
    return Catalog([folder], GROUPS_WITHOUT_VAULT.intersection(groups), read_only)
