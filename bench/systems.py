"""How each system is started, and how it is asked in its own syntax."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from bench.client import Client, Reply
from bench.figures import PRODUCT
from bench.processes import Child, private_environment
from bench.rig import Outcome, Rig
from bench.workload import HIT_LIMIT, Search, TaskQuery


class System:
    name: ClassVar[str]
    answers: ClassVar[set[str]]
    """Of `tasks` and `search`."""
    keeps_index: ClassVar[bool] = False
    fuzzy: ClassVar[bool] = False

    def __init__(self, rig: Rig, command: Sequence[str]) -> None:
        self.rig = rig
        self.root = rig.workload.truth.root
        self.home = rig.scratch / self.name
        self.env = private_environment(self.home)
        self._command = command

    def start(self, *arguments: str) -> Child:
        return Child([*self._command, *arguments], self.env, self.rig.limits.patience)

    def start_server(self) -> Child:
        return self.start()

    def start_indexer(self) -> Child:
        """Index from nothing, for a system that `keeps_index` on disk."""
        raise NotImplementedError

    def disk_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.home.rglob("*") if path.is_file())

    def ask_tasks(self, client: Client, query: TaskQuery) -> Outcome:
        seconds, ids = self._tasks(client, query)
        return Outcome(seconds, self.rig.workload.judge_tasks(query, ids))

    def ask_search(self, client: Client, search: Search) -> Outcome:
        seconds, paths = self._search(client, search)
        return Outcome(seconds, self.rig.workload.judge_hits(search, paths, self.fuzzy))

    def _tasks(self, client: Client, query: TaskQuery) -> Reply:
        raise NotImplementedError

    def _search(self, client: Client, search: Search) -> Reply:
        raise NotImplementedError

    def _forget(self) -> None:
        shutil.rmtree(self.home)
        self.home.mkdir()


def pluck(items: list[dict[str, Any]], key: str) -> list[Any]:
    return [item[key] for item in items]


def own_query(text: str) -> str:
    """A real vault may have a global query, which the truth knows nothing of."""
    return f"{text}\nignore global query"


class Product(System):
    name = PRODUCT
    answers: ClassVar = {"tasks", "search"}
    keeps_index = True

    def __init__(self, rig: Rig, command: Sequence[str]) -> None:
        super().__init__(rig, command)
        self.env["OBSIDIAN_VAULT_PATH"] = str(self.root)
        self.env["VAULTINDEX_CACHE_DIR"] = str(self.home / "cache")

    def start_server(self, *options: str) -> Child:
        return self.start("mcp", *options)

    def start_indexer(self) -> Child:
        self._forget()
        return self.start("index")

    def run(self, *arguments: str) -> tuple[float, str]:
        with self.start(*arguments) as child:
            return child.finish()

    def _tasks(self, client: Client, query: TaskQuery) -> Reply:
        text = own_query(query.text)
        seconds, tasks = client.call("query_tasks", query=text, responseLimit=query.limit)
        return Reply(seconds, pluck(tasks, "id"))

    def _search(self, client: Client, search: Search) -> Reply:
        seconds, hits = client.call("search_notes", query=search.text, limit=HIT_LIMIT)
        return Reply(seconds, pluck(hits, "path"))


class Optimike(System):
    name = "optimike"
    answers: ClassVar = {"tasks"}

    def start_server(self) -> Child:
        return self.start(str(self.root))

    def _tasks(self, client: Client, query: TaskQuery) -> Reply:
        seconds, tasks = client.call("query_tasks", query=query.text, responseLimit=query.limit)
        # Its paths are absolute, and its lines count from 0.
        ids = [
            f"{Path(task['filePath']).relative_to(self.root).as_posix()}:{task['lineNumber'] + 1}"
            for task in tasks
        ]
        return Reply(seconds, ids)


class Seekstone(System):
    name = "seekstone"
    answers: ClassVar = {"search"}
    fuzzy = True

    def start_server(self) -> Child:
        self.env |= {"SEEKSTONE_VAULT": str(self.root), "SEEKSTONE_READ_ONLY": "1"}
        return self.start()

    def _search(self, client: Client, search: Search) -> Reply:
        seconds, hits = client.call("search", query=search.text, limit=HIT_LIMIT)
        return Reply(seconds, pluck(hits, "path"))


class Qmd(System):
    name = "qmd"
    answers: ClassVar = {"search"}
    keeps_index = True

    def start_server(self) -> Child:
        return self.start("mcp")

    def start_indexer(self) -> Child:
        self._forget()
        return self.start("collection", "add", str(self.root), "--name", "v")

    def _search(self, client: Client, search: Search) -> Reply:
        # A lexical search needs all of its words, so a question is one search per word, which
        # qmd fuses. Any other type of search, or reranking, would download a model.
        searches = [{"type": "lex", "query": word} for word in search.words]
        seconds, found = client.call("query", searches=searches, rerank=False, limit=HIT_LIMIT)
        return Reply(seconds, [file.removeprefix("v/") for file in pluck(found["results"], "file")])


PEERS: dict[str, type[System]] = {peer.name: peer for peer in (Optimike, Seekstone, Qmd)}
