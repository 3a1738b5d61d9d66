"""What scripts may ask of the index: one field at a time, for a batch of tasks or files."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

from vaultindex.calls.call import to_json
from vaultindex.errors import VaultError
from vaultindex.formats.markdown.links import default_display
from vaultindex.formats.tasks.fields import read_task
from vaultindex.formats.tasks.settings import TaskSettings
from vaultindex.index.rows.tasks import DATE_BITS
from vaultindex.javascript.engine import Questions
from vaultindex.query.filters import Filter
from vaultindex.tasks.display import outline, task_text
from vaultindex.tasks.query import ordering
from vaultindex.tasks.query.compiler import select_in_path_order
from vaultindex.tasks.query.filters import PASSES_GLOBAL_FILTER
from vaultindex.tasks.query.layout import Layout
from vaultindex.tasks.query.source import NEEDS_FILE, QueryFile, plugin_properties

_LINKS = """(SELECT json_group_array(json_array(
        line, coalesce(obsidian_target, target), display, style, place = 'properties',
        (SELECT path FROM files WHERE id = target_id AND obsidian_target IS NULL)))
    FROM (SELECT * FROM note_links WHERE {} AND NOT embed ORDER BY position))"""
_COLUMNS = {
    **{name: f"t.{name}" for name in ("description", "markdown", "line", "heading", "symbol")},
    **{name: f"t.{name}" for name in ("status", "priority", "tags", *DATE_BITS)},
    "file": "t.file_id",
    "recurrence": "coalesce(t.recurrence, '')",
    "id": "coalesce(t.task_id, '')",
    "dependsOn": "t.depends_on",
    "links": _LINKS.format("file_id = t.file_id AND line = t.line AND place = 'body'"),
    "happens": f"nullif({ordering.date_order('happens')}, '~')",
}
_FILE_COLUMNS = {
    "path": "t.path",
    "properties": "(SELECT json FROM note_frontmatter WHERE file_id = t.id)",
    "links": _LINKS.format("file_id = t.id AND place IN ('properties', 'body')"),
}
_SELDOM_SHARED = ("t.description", "t.markdown")
_EVERYTHING = "t.rowid"


class TaskData:
    def __init__(
        self,
        db: sqlite3.Connection,
        settings: TaskSettings,
        today: date,
        query_file: QueryFile | None,
        allowed: Sequence[Filter],
    ) -> None:
        self._db = db
        self._settings = settings
        self._query_file = query_file
        self._allowed = allowed
        self._columns = _COLUMNS | {"urgency": ordering.urgency(today)}
        self.on_many_tasks: Callable[[int], None] = lambda count: None
        """Told how many tasks `query.allTasks` has, when a script looks at them."""
        self._asked: set[str] = set()
        self._kept: set[str] = set()
        """What the engine asks for only once, so that any later script may read it unseen."""

    def forget_inputs(self) -> None:
        self._asked.clear()

    def inputs(self) -> set[str]:
        """The SQL for all that scripts have read of their tasks, since `forget_inputs`."""
        return self._asked | self._kept

    def alike(self, rowids: Sequence[int]) -> list[list[int]] | None:
        """The places in `rowids` of the tasks with equal `inputs`. None if hardly any are."""
        inputs = self.inputs()
        if _EVERYTHING in inputs:
            return None
        if not inputs:
            return [list(range(len(rowids)))]
        rows = self._db.execute(
            "SELECT json_group_array(ids.key) FROM json_each(?) AS ids"
            f" CROSS JOIN task_lines AS t ON t.rowid = ids.value GROUP BY {', '.join(inputs)}",
            (to_json(rowids),),
        )
        return sorted(json.loads(places) for (places,) in rows)

    def questions(self) -> Questions:
        return {
            "taskField": self._task_field,
            "fileField": self._file_field,
            "queryFileField": self._query_file_field,
            "allTasks": self._all_tasks,
            "inDependency": self._in_dependency,
            "status": self._settings.status,
            "presets": lambda: dict(self._settings.presets),
        }

    def _all_tasks(self) -> list[int]:
        select = select_in_path_order([PASSES_GLOBAL_FILTER, *self._allowed])
        rowids = [rowid for (rowid,) in self._db.execute(*select)]
        self.on_many_tasks(len(rowids))
        self._kept.add(_EVERYTHING)
        return rowids

    def _in_dependency(self, role: str) -> list[int]:
        column = "blocked" if role == "blocked" else "blocking"
        self._kept.add(f"t.rowid IN (SELECT {column} FROM task_waits)")
        return [rowid for (rowid,) in self._db.execute(f"SELECT DISTINCT {column} FROM task_waits")]

    def _values(self, column: str, table: str, rowids: list[int]) -> list[Any]:
        """In the order of `rowids`."""
        rows = self._db.execute(
            f"SELECT {column} FROM json_each(?) AS ids CROSS JOIN {table} AS t"
            " ON t.rowid = ids.value",
            (to_json(rowids),),
        )
        return [value for (value,) in rows]

    def _task_field(self, name: str, rowids: list[int]) -> list[Any]:
        column = self._columns.get(name, "t.markdown")
        self._asked.add(_EVERYTHING if column in _SELDOM_SHARED else column)
        values = self._values(column, "task_lines", rowids)
        if name == "tags":
            return [lines.split("\n") if lines else [] for lines in values]
        if name == "dependsOn":
            return [json.loads(ids) if ids else [] for ids in values]
        if name == "links":
            return list(map(_links, values))
        if name in self._columns:
            return values
        return [self._from_line(name, line) for line in values]

    def _from_line(self, name: str, line: str) -> str | None:
        """The fields that the index does not hold."""
        task = read_task(line, self._settings)
        block_link = f" {task.block_link}" if task.block_link else ""
        if name == "text":
            return task_text(task, Layout(), self._settings) + block_link
        return {
            "onCompletion": task.on_completion or "",
            "blockLink": block_link,
            "writtenScheduled": task.scheduled,
        }[name]

    def _file_field(self, name: str, file_ids: list[int]) -> list[Any]:
        if name in ("tags", "items"):
            return list(map(self._tags if name == "tags" else self._items, file_ids))
        values = self._values(_FILE_COLUMNS[name], "files", file_ids)
        if name == "path":
            return values
        return list(map(_links if name == "links" else plugin_properties, values))

    def _query_file_field(self, name: str, _ids: list[int]) -> list[Any]:
        file = self._query_file
        if file is None:
            raise VaultError(f"query.file {NEEDS_FILE}")
        if file.file_id is None:
            return [{"path": file.path, "properties": plugin_properties(None)}.get(name, [])]
        return self._file_field(name, [file.file_id])

    def _tags(self, file_id: int) -> list[str]:
        """Those of the properties, then those of the text in their order."""
        (properties,) = self._file_field("properties", [file_id])
        rows = self._db.execute(
            """SELECT '#' || coalesce(tag, tag_folded) AS name
            FROM note_tags LEFT JOIN page_details USING (file_id) WHERE file_id = ?
            ORDER BY instr(' ' || tags || ' ', ' ' || substr(name, 2) || ' ')""",
            (file_id,),
        )
        return list(dict.fromkeys([*properties["tags"], *(name for (name,) in rows)]))

    def _items(self, file_id: int) -> list[dict[str, object]]:
        return [item._asdict() for item in outline(self._db, file_id)]


def _links(rows: str) -> list[dict[str, object]]:
    links: list[dict[str, object]] = []
    for line, target, display, style, in_properties, path in json.loads(rows):
        if style == "markdown":
            written = f"[{display or ''}]({target.replace(' ', '%20')})"
        else:
            written = f"[[{target}|{display}]]" if display else f"[[{target}]]"
        links.append(
            {
                "line": line,
                "inProperties": in_properties,
                "destination": target,
                "destinationPath": path,
                "displayText": display or default_display(target),
                "originalMarkdown": written,
            }
        )
    return links
