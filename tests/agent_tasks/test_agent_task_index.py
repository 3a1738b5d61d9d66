import random

import pytest

from tests.support import call, write_files
from vaultindex.agent_tasks.folder import TaskFolder
from vaultindex.agent_tasks.queries import UNFINISHED, Filter, read_tasks


def task_file(number, status, blocked_by=(), more=""):
    lines = f"id: {number}\nsubject: t\nstatus: {status}\nblockedBy: {list(blocked_by)}\n{more}"
    return f"---\n{lines}---\n"


def test_ready_follows_any_sequence_of_outside_edits(make_vault):
    vault, rng, tasks = make_vault(), random.Random(4), {}
    for _ in range(80):
        for number in rng.sample(range(1, 8), rng.randint(1, 3)):
            path = f"AI Memory/Tasks/{number}.md"
            if number in tasks and rng.random() < 0.3:
                del tasks[number]
                (vault.root / path).unlink()
            else:
                status = rng.choice(["pending", "pending", "in_progress", "completed"])
                tasks[number] = status, rng.sample(range(1, 8), rng.randint(0, 2))
                write_files(vault.root, {path: task_file(number, *tasks[number])})
        unfinished = {number for number, (status, _) in tasks.items() if status != "completed"}
        assert [task["id"] for task in call(vault, "task_list", ready=True)] == [
            number
            for number, (status, blockers) in sorted(tasks.items())
            if status == "pending" and unfinished.isdisjoint(blockers)
        ]


def listing(**wanted):
    return lambda index: list(index.summaries(Filter(**wanted), limit=3))


LOOK_UPS = {
    "get": lambda index: index.task(2),
    "next id": lambda index: index.next_id(),
    "claim": lambda index: (index.lowest_ready("a"), index.latest_in_progress(3)),
    "links": lambda index: (index.paths([1]), index.unfinished([1]), index.dependents(2)),
    "cycle": lambda index: index.first_downstream([2], [1], 2),
    "all": listing(),
    "ready": listing(ready=True),
    "ready and pending": listing(ready=True, status="pending"),
    "ready and owned": listing(ready=True, owner="a"),
    "status": listing(status="in_progress"),
    "owner": listing(owner="z"),
    "owner and status": listing(owner="a", status="in_progress"),
    "tag": listing(tag="rare"),
    "tag and status": listing(tag="old", status="pending"),
    "unfinished with a tag": listing(tag="old", status=UNFINISHED),
}


@pytest.fixture
def steps(make_vault):
    """SQLite's instructions for each look-up, with that many completed and blocked tasks."""

    def count(size):
        files = {"1.md": task_file(1, "pending"), "2.md": task_file(2, "pending")}
        for number in range(3, size):
            status, tag = ("pending", "new") if number % 2 else ("completed", "old")
            files[f"{number}.md"] = task_file(number, status, [1], f"owner: a\ntags: [{tag}]\n")
        vault = make_vault({f"AI Memory/Tasks/{name}": text for name, text in files.items()})

        def measure(index):
            ticks = []
            index.db.set_progress_handler(lambda: ticks.append(name), 1)
            for name, look_up in LOOK_UPS.items():  # noqa: B007
                look_up(index)
            index.db.set_progress_handler(None, 1)
            return {name: ticks.count(name) for name in LOOK_UPS}

        return read_tasks(TaskFolder.of(vault), measure)

    return count


def test_no_look_up_grows_with_the_number_of_tasks(steps):
    few = steps(20)
    assert all(few.values())
    assert steps(200) == few
