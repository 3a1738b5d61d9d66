"""SIGKILL the writer and the watcher at random moments."""

import random
import re
import sqlite3
import threading
from contextlib import ExitStack, closing, suppress
from itertools import count

from tests.core.processes import daemon, server
from tests.core.snapshots import assert_equals_fresh_build
from tests.support import call


def whole_note(version):
    return f"- [ ] version {version}\n" + f"filler {version}\n" * 2000


def write(session, acknowledged, number):
    session.call("edit_note", path="log.md", operation="append", content=f"- [ ] entry {number}")
    acknowledged["entries"].append(number)
    task = session.call("task_create", subject=f"subject {number}")
    acknowledged["tasks"][str(task["id"])] = number
    etag = session.call("read_note", path="whole.md", limit=1)["etag"]
    replacement = {"operation": "replace", "content": whole_note(number), "etag": etag}
    session.call("edit_note", path="whole.md", **replacement)
    acknowledged["version"] = number


def test_a_kill_at_any_moment_loses_no_acknowledged_write(make_vault, long):
    vault = make_vault({"log.md": "# Log\n", "whole.md": whole_note(0)})
    chance = random.Random(8)
    acknowledged = {"entries": [], "tasks": {}, "version": 0}
    rounds = 500 if long else 4
    for round_ in range(1, rounds + 1):
        with ExitStack() as stack:
            # On odd rounds the writer is the watcher too.
            victims = [] if round_ % 2 else [stack.enter_context(daemon(vault.root))]
            session = stack.enter_context(server(vault.root, "--tools", "all"))
            numbers = count(round_ * 10_000)
            # The first writes import modules, and the kills are meant to fall in writing.
            write(session, acknowledged, next(numbers))
            for victim in [*victims, session.process]:
                timer = threading.Timer(chance.uniform(0, 0.15), victim.kill)
                timer.start()
                stack.callback(timer.join)
            with suppress(EOFError, OSError, ValueError):
                for number in numbers:
                    write(session, acknowledged, number)
            with suppress(BrokenPipeError):
                session.process.stdin.close()

        log = (vault.root / "log.md").read_text()
        assert re.fullmatch(r"# Log\n\n?(- \[ \] entry \d+\n)*", log)
        entries = [int(number) for number in re.findall(r"\d+", log)]
        assert len(entries) == len(set(entries))
        assert set(entries) >= set(acknowledged["entries"])
        text = (vault.root / "whole.md").read_text()
        version = int(text.split()[4])
        assert text == whole_note(version)
        assert version >= acknowledged["version"]
        stored = {str(t["id"]): t["subject"] for t in call_all_tasks(vault)}
        assert all(stored[id_] == f"subject {n}" for id_, n in acknowledged["tasks"].items())
        assert vault.rows("SELECT count(*) FROM tasks") == [(len(entries) + 1,)]
        vault.close()

    assert len(acknowledged["entries"]) >= rounds
    print(f"{rounds} rounds, {len(acknowledged['entries']) + len(acknowledged['tasks'])} writes")
    assert_equals_fresh_build(vault)
    with closing(sqlite3.connect(vault.index_path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        db.execute("INSERT INTO notes_fts (notes_fts) VALUES ('integrity-check')")


def call_all_tasks(vault):
    tasks = []
    while page := call(vault, "task_list", offset=len(tasks)):
        tasks += page
    return tasks
