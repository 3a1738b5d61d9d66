"""Run a query's scripts on tasks, and give their results in a form that SQL can use."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from sys import intern
from typing import Any

from vaultindex.calls.call import remark
from vaultindex.errors import VaultError
from vaultindex.javascript.engine import Engine, open_engine
from vaultindex.tasks.query.script import Script
from vaultindex.tasks.query.source import quoted
from vaultindex.tasks.scripting.data import TaskData
from vaultindex.text.collation import sort_key

SECONDS_PER_TASK = 1e-4
"""Added to the engine's time limit for each task that a script has got through."""

SAMPLE = 100
"""How many tasks a function is tried on, to see what it reads of them."""

_BATCH = 2000
_LIBRARIES = [Path(__file__).with_name(name) for name in ("objects.js", "instructions.js")]


class Scripts:
    def __init__(self, engine: Engine, data: TaskData) -> None:
        self._engine = engine
        self._data = data

    def placeholder(self, code: str) -> str | None:
        text: str | None = self._engine.call("placeholder", code)
        return text

    def compile(self, script: Script) -> None:
        self._engine.call("compile", *script)

    def run(self, script: Script, rowids: Sequence[int]) -> dict[int, Any]:
        """For each task: true or false, a sort key, or a JSON list of group names."""
        self._data.forget_inputs()
        results: dict[int, Any] = {}

        def evaluate(tasks: Sequence[int]) -> None:
            new = [task for task in tasks if task not in results]
            results.update(zip(new, self._results(script, new), strict=True))

        evaluate(rowids[:SAMPLE])
        # Tasks that agree in all that the function has read give the same result, so one stands
        # for them all, unless the function then reads more.
        while script.is_pure and len(rowids) > SAMPLE and (kinds := self._data.alike(rowids)):
            inputs = self._data.inputs()
            evaluate([rowids[places[0]] for places in kinds])
            if self._data.inputs() == inputs:
                shared = _for_sql(script, results)
                return {rowids[at]: shared[rowids[kind[0]]] for kind in kinds for at in kind}
        evaluate(rowids)
        return _for_sql(script, results)

    def _results(self, script: Script, rowids: Sequence[int]) -> Iterator[Any]:
        for start in range(0, len(rowids), _BATCH):
            batch = rowids[start : start + _BATCH]
            answer = self._engine.call("run", script.number, batch)
            if len(answer["results"]) != len(batch):
                raise VaultError("the JavaScript has changed how lists work.")
            self._engine.extend(len(batch) * SECONDS_PER_TASK)
            if answer["problem"]:
                remark(
                    f"The function {quoted(script.code)} failed for some tasks, which are grouped "
                    f"under the error: {answer['problem'][:300]}."
                )
            is_grouping = script.role == "group"
            yield from map(intern, answer["results"]) if is_grouping else answer["results"]


@contextmanager
def open_scripts(data: TaskData, now: datetime) -> Iterator[Scripts]:
    with open_engine(_LIBRARIES, data.questions(), now) as engine:
        data.on_many_tasks = lambda count: engine.extend(count * SECONDS_PER_TASK)
        yield Scripts(engine, data)


def _for_sql(script: Script, results: dict[int, Any]) -> dict[int, Any]:
    if script.role == "sort":
        return dict(zip(results, _sort_keys(results.values()), strict=True))
    return results


def _sort_keys(results: Iterable[tuple[str, Any]]) -> list[Any]:
    """Null comes first, except among moments. Other kinds cannot be mixed."""
    collated = lru_cache(maxsize=10_000)(sort_key)
    kinds = set()
    keys: list[str | float | None] = []
    for kind, value in results:
        kinds.add(kind)
        if kind == "text":
            keys.append(collated(value))
        else:
            keys.append(None if value is None else float(value))
    kinds.discard("null")
    if len(kinds) > 1:
        raise VaultError(f"sort keys must be of one kind, not {' and '.join(sorted(kinds))}.")
    if kinds == {"Moment"}:
        return [math.inf if key is None else key for key in keys]
    return keys
