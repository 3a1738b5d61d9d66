"""Who the watcher is, asked while others ask too and while it describes itself anew."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.core.processes import daemon
from vaultindex.index.watching.election import Role


def test_the_description_is_whole_while_it_is_rewritten(tmp_path):
    role, done = Role(tmp_path), threading.Event()
    assert role.take()
    role.describe("watch", "starting")

    def keep_describing():
        while not done.is_set():
            role.describe("watch", "polling")

    with ThreadPoolExecutor(1) as pool:
        pool.submit(keep_describing)
        try:
            pids = {Role(tmp_path).holder().get("pid") for _ in range(300)}
        finally:
            done.set()
    assert pids == {os.getpid()}


def test_those_who_ask_at_once_take_neither_each_other_nor_the_dead_for_the_watcher(make_vault):
    vault = make_vault()
    with daemon(vault.root) as process:
        assert vault.index.watcher_description()["pid"] == process.pid
    assert vault.index.watcher_description() is None
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: vault.index.watcher_description(), range(400)))
    assert answers == [None] * 400
