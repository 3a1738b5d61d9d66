"""The query_dataview tool."""

import sqlite3
from collections.abc import Iterator
from typing import Annotated, Any

from vaultindex.calls.declaration import tool
from vaultindex.calls.paging import Window
from vaultindex.notes.seen_twins import remember_ids
from vaultindex.vault import Vault
from vaultindex.views.arguments import this_file


@tool("notes")
def query_dataview(
    vault: Vault,
    query: str,
    file: Annotated[str | None, "The note that `this` means"] = None,
    today: Annotated[str | None, "YYYY-MM-DD[THH:MM]"] = None,
    limit: int | None = None,
    offset: int = 0,
) -> dict[str, Any]:
    """Run a Dataview query (TABLE, LIST, TASK, CALENDAR) over properties and inline fields.

    TABLE author, rating FROM "Books" OR #book WHERE rating > 7 SORT rating DESC LIMIT 10
    Also GROUP BY, FLATTEN, file.* and every function. Task rows fit edit_inline_task.
    """
    # The engine is slow to import, and most sessions never need it.
    from vaultindex.dataview.engine import Engine
    from vaultindex.views.values import read_clock

    now, window = read_clock(today), Window(offset, limit)
    path = this_file(vault, file)

    def answer(db: sqlite3.Connection) -> dict[str, Any]:
        result = Engine(db, vault, path, now).run(query, window)
        if result["type"] == "task":
            remember_ids(vault, db, _task_ids(result["rows"]))
        return result

    return vault.read(answer)


def _task_ids(rows: list[dict[str, Any]]) -> Iterator[str]:
    for row in rows:
        if "rows" in row:
            yield from _task_ids(row["rows"])
        else:
            yield row["id"]
