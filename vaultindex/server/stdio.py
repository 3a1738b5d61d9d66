"""Serve one client on stdin and stdout."""

import signal
from typing import Any

import anyio
from mcp.server import Server
from mcp.server.stdio import stdio_server


def serve_stdio(server: Server[Any]) -> None:
    async def serve() -> None:
        async with stdio_server() as (requests, replies):
            await server.run(requests, replies, server.create_initialization_options())

    # A thread blocked on stdin would outlast KeyboardInterrupt. Being killed loses nothing.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    anyio.run(serve)
