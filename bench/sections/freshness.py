"""How soon a change made by another program can be read, and what watching for it costs."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from time import perf_counter, sleep

from bench.client import Client, StdioClient
from bench.generate import generate
from bench.processes import Child
from bench.rig import Outcome, Rig, expect
from bench.systems import Product, own_query, pluck
from bench.workload import unused_day

_BURST = 5000
_edit_numbers = count()


@contextmanager
def daemon(rig: Rig, product: Product) -> Iterator[Child]:
    def watching() -> object:
        child.require_running()
        return json.loads(product.run("status", "--json")[1])["watcher"]["running"]

    with product.start("watch") as child:
        rig.wait_for("the daemon", watching, pause=0.1)
        yield child
        child.require_running()


def time_idle(rig: Rig, watcher: Child) -> None:
    # A daemon that has only just started may still be in its first sweep.
    sleep(rig.limits.idle / 5)
    before, start = watcher.cpu_seconds(), perf_counter()
    sleep(rig.limits.idle)
    share = (watcher.cpu_seconds() - before) / (perf_counter() - start)
    rig.record("daemon: idle CPU", "%", [share * 100])
    rig.record("daemon: idle memory", "MB", [watcher.resident_mb()])


def _edit_trial(rig: Rig, find: Callable[[str, str], list[str]]) -> Callable[[int], Outcome]:
    """Save a note with one more task, and clock `find(due, word)` from the moment it is closed."""
    truth = rig.workload.truth

    def trial(number: int) -> Outcome:
        path, serial = rig.workload.editable_note(number), next(_edit_numbers)
        due, word = unused_day(serial), f"edited{serial}x"
        file = truth.root / path
        task = f"\n\n- [ ] {truth.global_filter} {word} 📅 {due}\n"
        file.write_bytes(file.read_bytes() + task.encode())
        start = perf_counter()
        paths = find(due, word)
        return expect(perf_counter() - start, paths[:1], [path])

    return trial


def _tasks_due(client: Client, due: str) -> list[str]:
    return pluck(client.call("query_tasks", query=own_query(f"due on {due}")).value, "filePath")


def time_edits_alone(rig: Rig, product: Product) -> None:
    with product.start_server() as server:
        client = StdioClient(server)

        def search(_: str, word: str) -> list[str]:
            return pluck(client.call("search_notes", query=word).value, "path")

        rig.time("edit to visible: query", _edit_trial(rig, lambda due, _: _tasks_due(client, due)))
        rig.time("edit to visible: search", _edit_trial(rig, search))


def time_edits_beside_daemon(rig: Rig, product: Product) -> None:
    with product.start_server() as server:
        client = StdioClient(server)
        trial = _edit_trial(rig, lambda due, _: _tasks_due(client, due))
        rig.time("edit to visible: query beside the daemon", trial)

    index = Path(product.run("path")[1].strip())
    with closing(sqlite3.connect(f"{index.as_uri()}?mode=ro", uri=True)) as reader:

        def poll(due: str, _: str) -> list[str]:
            def paths() -> list[str]:
                rows = reader.execute("SELECT path FROM tasks WHERE due = ?", (due,))
                return [path for (path,) in rows]

            return rig.wait_for("the edit to reach the index", paths, pause=0.0002)

        rig.time("edit to visible in plain SQLite", _edit_trial(rig, poll))


def time_burst(rig: Rig, product: Product, watcher: Child) -> None:
    """New notes arrive as fast as they can be written, as in a sync or a checkout."""
    vault = rig.workload.truth
    staged = generate(rig.scratch / "burst", min(_BURST, len(vault.notes) * 5), seed=2)
    files = {vault.root / "Burst" / n: (staged.root / n).read_bytes() for n in staged.notes}
    name = f"burst of {len(files):,} files"
    sql = "SELECT count(*) AS notes FROM notes WHERE path >= 'Burst/' AND path < 'Burst0'"
    peaks: list[float] = []
    with product.start_server() as server:
        client = StdioClient(server)
        client.call("query_sql", sql=sql)

        def trial(_: int) -> Outcome:
            with watcher.peak_memory(peaks):
                start = perf_counter()
                for file, data in files.items():
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_bytes(data)
                rig.record(f"{name}: writing them", "ms", [(perf_counter() - start) * 1000])
                return expect(*client.call("query_sql", sql=sql), [{"notes": len(files)}])

        rig.time(f"{name}: last write to answer", trial, at_most=1, warm_up=False)
    rig.record(f"{name}: daemon's peak memory", "MB", peaks)
