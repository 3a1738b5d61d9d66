"""Real servers and daemons, and a small blocking client for tests that make many calls."""

import json
import os
import subprocess
from contextlib import contextmanager

from tests.support import VAULTINDEX


@contextmanager
def running(*arguments, env=None, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [*VAULTINDEX, *map(str, arguments)],
        env=os.environ | (env or {}),
        encoding="utf-8",
        **(pipes | options),
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def read_log_until(process, text):
    for line in process.stderr:
        if text in line:
            return line
    raise AssertionError(f"the process ended without logging {text!r}")


@contextmanager
def daemon(*arguments, **options):
    with running("watch", *arguments, **options) as process:
        read_log_until(process, "watching")
        yield process


class ToolFailed(Exception):
    pass


class Session:
    def __init__(self, process):
        self.process = process
        self.notifications = []
        client = {"name": "test", "version": "0"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        self.instructions = self.request("initialize", hello)["instructions"]
        self.send({"method": "notifications/initialized"})

    def send(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
        self.process.stdin.flush()

    def request(self, method, params):
        self.send({"id": 1, "method": method, "params": params})
        for line in self.process.stdout:
            if "id" in (message := json.loads(line)):
                return message["result"]
            self.notifications.append(message)
        raise EOFError

    def call(self, tool, /, **arguments):
        params = {"name": tool, "arguments": arguments, "_meta": {"progressToken": 1}}
        result = self.request("tools/call", params)
        if result.get("isError"):
            raise ToolFailed(result["content"][0]["text"])
        return json.loads(result["content"][0]["text"])


@contextmanager
def server(*arguments, **options):
    with running("mcp", *arguments, **{"stderr": subprocess.DEVNULL, **options}) as process:
        yield Session(process)
