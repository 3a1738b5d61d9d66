"""What the product and its peers all do: index, start, answer, and take up memory."""

import os
from contextlib import ExitStack, nullcontext
from functools import partial
from time import perf_counter

from bench.client import Client, StdioClient
from bench.figures import Figure
from bench.processes import Failure
from bench.rig import Outcome, Rig
from bench.systems import System
from bench.workload import SEARCH_KINDS, TASK_KINDS

FIRST_INDEX = "first index"
RESTART = "start to first task answer"
TASK_QUERY = "query_tasks"
WORD_SEARCH = "search: a word"
MEMORY = "server memory"


def first_index(rig: Rig, system: System) -> bool:
    """Build the system's index on disk. False if that failed."""
    peaks: list[float] = []
    cpu: list[float] = []

    def trial(_: int) -> Outcome:
        before = _children_cpu()
        with system.start_indexer() as indexer, indexer.peak_memory(peaks):
            seconds, _output = indexer.finish()
        cpu.append((_children_cpu() - before) * 1000)
        # The index is judged by the answers that come from it.
        return Outcome(seconds, None)

    repeats = 3 if "index" in rig.sections else 1
    if rig.time(FIRST_INDEX, trial, system.name, at_least=1, at_most=repeats, warm_up=False).fault:
        return False
    size = system.disk_bytes()
    rig.record(f"{FIRST_INDEX}: CPU", "ms", filter(None, cpu), system.name)
    rig.record(f"{FIRST_INDEX}: peak memory", "MB", peaks, system.name)
    rig.record("index size", "MB", [size / 1e6], system.name)
    rig.record("index size to text", "×", [size / rig.workload.truth.text_bytes], system.name)
    return True


def _children_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system


def serve(rig: Rig, system: System) -> None:
    """Time a server's start, then its answers once it is warm."""
    with ExitStack() as stack:
        client = _start(rig, system, stack)
        if client is None:
            return
        wanted = system.answers & rig.sections
        if "tasks" in wanted:
            _task_queries(rig, system, client)
        if "search" in wanted:
            for kind in SEARCH_KINDS:
                rig.time(f"search: {kind}", partial(_search, system, client, kind), system.name)
        if wanted:
            client.server.require_running()
            rig.record(MEMORY, "MB", [client.server.resident_mb()], system.name)
        if "tasks" in wanted:
            # Pages of 50 may differ in order alone, so compare one whole answer too.
            query = rig.workload.task_query(0, "a week")._replace(limit=1_000_000)
            rig.time(
                "query_tasks, a whole week unpaged",
                lambda _: system.ask_tasks(client, query),
                system.name,
                at_most=1,
                warm_up=False,
            )


def _start(rig: Rig, system: System, stack: ExitStack) -> Client | None:
    """Restart the server a few times. The last one stays up in `stack`."""
    clients: list[Client] = []
    peaks: list[float] = []
    # A search engine with no index on disk builds one at every start.
    builds = not system.keeps_index and "search" in system.answers

    def trial(number: int) -> Outcome:
        stack.close()
        clients.clear()
        server = stack.enter_context(system.start_server())
        with server.peak_memory(peaks) if builds else nullcontext():
            client = StdioClient(server)
            ready = perf_counter() - server.started
            seconds, fault = first_answer(client, number)
        clients.append(client)
        return Outcome(ready + seconds, fault)

    def first_answer(client: Client, number: int) -> Outcome:
        if "tasks" in system.answers:
            return system.ask_tasks(client, rig.workload.task_query(-number, "a week"))
        return system.ask_search(client, rig.workload.search(-number))

    measure = RESTART if "tasks" in system.answers else "start to first search answer"
    repeats = 7 if ("index" if builds else "restart") in rig.sections else 1
    rig.time(
        FIRST_INDEX if builds else measure,
        trial,
        system.name,
        at_least=1 if builds else 3,
        at_most=repeats,
        warm_up=False,
    )
    rig.record(f"{FIRST_INDEX}: peak memory", "MB", peaks, system.name)
    return clients[0] if clients else None


def _task_queries(rig: Rig, system: System, client: Client) -> None:
    figures = [
        rig.time(f"{TASK_QUERY}: {kind}", partial(_tasks, system, client, kind), system.name)
        for kind in TASK_KINDS
    ]
    # As many of each kind, or the quick ones would outvote the slow.
    count = min(len(figure.samples) for figure in figures)
    if not count:
        raise Failure("a kind of task query was never answered")
    samples = [sample for figure in figures for sample in figure.samples[:count]]
    fault = next((figure.fault for figure in figures if figure.fault), None)
    rig.add(Figure(rig.vault, TASK_QUERY, system.name, "ms", samples, fault))


def _tasks(system: System, client: Client, kind: str, number: int) -> Outcome:
    return system.ask_tasks(client, system.rig.workload.task_query(number, kind))


def _search(system: System, client: Client, kind: str, number: int) -> Outcome:
    return system.ask_search(client, system.rig.workload.search(number, kind))
