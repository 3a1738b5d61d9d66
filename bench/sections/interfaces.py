"""The main calls over HTTP, and the command line as whole processes."""

import json
import secrets
import socket
from contextlib import closing
from http.client import HTTPConnection

from bench.client import HttpClient
from bench.processes import Child
from bench.rig import Outcome, Rig, expect
from bench.systems import Product, own_query, pluck
from bench.trials.reads import ReadTrials
from bench.workload import HIT_LIMIT

_LOOPBACK = "127.0.0.1"
_PROCESSES = 20
_FEW_PROCESSES = 3


def time_http(rig: Rig, product: Product) -> None:
    with socket.create_server((_LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    token = product.env["VAULTINDEX_TOKEN"] = secrets.token_urlsafe()
    with (
        product.start_server("--http", "--host", _LOOPBACK, "--port", str(port)) as server,
        closing(HTTPConnection(_LOOPBACK, port)) as connection,
    ):
        rig.wait_for("the HTTP port", lambda: _connect(server, connection))
        client, work = HttpClient(server, connection, token), rig.workload
        rig.time("HTTP: query_tasks", lambda n: product.ask_tasks(client, work.task_query(n)))
        rig.time("HTTP: search, a word", lambda n: product.ask_search(client, work.search(n)))
        rig.time("HTTP: read_note", ReadTrials(rig, client).read_note)


def _connect(server: Child, connection: HTTPConnection) -> bool:
    server.require_running()
    try:
        connection.connect()
    except ConnectionRefusedError:
        return False
    return True


def time_cli(rig: Rig, product: Product, setting: str) -> None:
    workload = rig.workload

    def tasks(number: int) -> Outcome:
        query = workload.task_query(number)
        lines = own_query(query.text).splitlines()
        seconds, output = product.run("tasks", *lines, "--json", "--limit", str(query.limit))
        return Outcome(seconds, workload.judge_tasks(query, pluck(json.loads(output), "id")))

    def search(number: int) -> Outcome:
        wanted = workload.search(number)
        seconds, output = product.run("search", wanted.text, "--json", "--limit", str(HIT_LIMIT))
        return Outcome(seconds, workload.judge_hits(wanted, pluck(json.loads(output), "path")))

    def sql(_: int) -> Outcome:
        seconds, output = product.run("sql", "SELECT count(*) AS notes FROM notes", "--json")
        return expect(seconds, json.loads(output), [{"notes": len(workload.truth.notes)}])

    def status(_: int) -> Outcome:
        seconds, output = product.run("status", "--json")
        return expect(seconds, json.loads(output)["notes"], len(workload.truth.notes))

    for trial in (tasks, search, sql, status):
        rig.time(f"CLI {setting}: {trial.__name__}", trial, at_most=_PROCESSES, warm_up=False)


def time_other_commands(rig: Rig, product: Product) -> None:
    """Beside the daemon, and in this order: later ones work on the tasks that the first adds."""
    note = "Bench commands.md"
    root = rig.workload.truth.root
    base = root / "Bench commands.base"

    def command(measure: str, wanted: str, *arguments: str) -> None:
        def trial(number: int) -> Outcome:
            seconds, output = product.run(*(each.format(number) for each in arguments))
            return Outcome(seconds, None if wanted in output else f"printed {output!r:.200}")

        rig.time(f"CLI beside the daemon: {measure}", trial, at_most=_FEW_PROCESSES, warm_up=False)

    base.write_bytes(f"filters: file.path == '{note}'".encode())
    product.run("call", "create_note", json.dumps({"path": note, "content": ""}))
    command("add", "Timed", "add", "Timed {}", "--to", note)
    command("read", "Timed", "read", note)
    command("dataview", "Timed", "dataview", f'TASK FROM "{note}"')
    command("base", "Bench commands", "base", base.name)
    command("call", "Bench commands", "call", "outline_note", f'{{{{"path": "{note}"}}}}')
    command("edit", "2200-01-01", "edit", f"{note}:{{}}", "--due", "2200-01-01")
    command("done", "[x]", "done", f"{note}:{{}}")
    command("log", note, "log")
    command("undo", note, "undo")
    for number in range(1, _FEW_PROCESSES + 1):
        (root / f"Bench old {number}.md").write_bytes(f"#bench-command-{number}".encode())
        (root / f"Bench link {number}.md").write_bytes(f"[[Bench old {number}]]".encode())
    command("move", "Bench link", "move", "Bench old {}", "Bench new {}")
    command("rename", "Bench new", "rename", "tag", "bench-command-{}", "bench-renamed-{}")
    product.run("call", "update_project_state", '{"project": "timed", "objective": "Be quick"}')
    command("context", "Be quick", "context", "timed")
    command("repair", "Nothing", "repair", "--dry-run")
