"""What the index knows about the tasks of one folder."""

import json
from collections.abc import Callable, Collection, Generator
from contextlib import closing
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Any, Literal, NamedTuple, TypeVar

from vaultindex.agent_tasks.folder import TaskFolder
from vaultindex.calls.call import present, remark, to_json
from vaultindex.calls.shortening import some
from vaultindex.errors import VaultError, did_you_mean
from vaultindex.formats.agent_task.parsing import FINISHED, TaskFile
from vaultindex.formats.agent_task.times import in_utc
from vaultindex.index.rows.agent_tasks import tag_slug
from vaultindex.query.clauses import at_or_under

Result = TypeVar("Result")
Order = Literal["id", "priority", "briefing"]

UNFINISHED = "unfinished"

_OPEN_BLOCKERS = """SELECT DISTINCT target FROM agent_task_links
    WHERE file_id = {} AND to_parent = 0 AND NOT target_finished"""
_PARENT = "SELECT target FROM agent_task_links WHERE file_id = {} AND to_parent = 1"
_SUMMARY = f"""task.id, subject, task.status, task.priority, owner, updated, tags, duplicate,
    ({_PARENT.format("task.file_id")}),
    (SELECT json_group_array(target) FROM agent_task_links
     WHERE file_id = task.file_id AND to_parent = 0 AND NOT target_finished)"""
_TASK_AND_FILE = "agent_task_files AS task CROSS JOIN files ON files.id = task.file_id"
_ORDERS: dict[Order, str] = {
    "id": "{0}.id",
    "priority": "{0}.priority, {0}.id",
    "briefing": "task.status != 'in_progress', NOT ready, {0}.priority, {0}.id",
}


class Stored(NamedTuple):
    id: int
    path: str
    file: TaskFile
    file_id: int
    renumbered: dict[int, int]
    """The ids in its file that a repair in another clone has changed, with the new ones."""

    @property
    def is_finished(self) -> bool:
        return self.file.status in FINISHED

    @property
    def listed_blockers(self) -> set[int]:
        """Finished ones too."""
        return {self.renumbered.get(blocker, blocker) for blocker in self.file.blocked_by}


class Filter(NamedTuple):
    status: str | None = None
    """A status, or UNFINISHED."""
    owner: str | None = None
    tag: str | None = None
    ready: bool = False
    """Those that `owner` can claim as its own, or without one, that anybody can."""
    parent: int | None = None
    order: Order = "id"
    other_tags: Collection[str] = ()
    """Slugs that count as `tag`."""


def read_tasks(folder: TaskFolder, work: Callable[["TaskIndex"], Result]) -> Result:
    return folder.vault.read(lambda db: work(TaskIndex(db, folder)))


@dataclass(frozen=True)
class TaskIndex:
    db: Connection
    folder: TaskFolder

    def task(self, task_id: int) -> Stored:
        tasks = self.with_ids([task_id])
        if len(tasks) > 1:
            raise VaultError(
                f"{tasks[0].path} and {tasks[1].path} both have id {task_id}. "
                "Run `vaultindex repair`, which renumbers one and keeps the dependencies."
            )
        if not tasks:
            named = f"SELECT path FROM {_TASK_AND_FILE} WHERE task.folder = ? AND task.id = ?"
            for path in self._column(named, task_id):
                raise VaultError(
                    f"{path} cannot be read as task {task_id}. "
                    "It needs id, subject and status lines between two --- lines."
                )
            raise self.folder.unknown_task(task_id)
        for problem in tasks[0].file.problems:
            remark(f"In {tasks[0].path}, {problem}")
        return tasks[0]

    def with_ids(self, ids: Collection[int]) -> list[Stored]:
        """The tasks among these that exist."""
        return self._tasks(
            "task.folder = ?1 AND task.id IN (SELECT value FROM json_each(?2))", to_json(list(ids))
        )

    def duplicates(self) -> list[Stored]:
        return self._tasks("duplicate")

    def with_stale_ids(self) -> list[Stored]:
        """The tasks that name a duplicate id, or one that has been changed."""
        return self._tasks(
            """task.file_id IN (SELECT file_id FROM agent_task_edges WHERE target != written
               OR target IN (SELECT id FROM agent_task_files WHERE duplicate))"""
        )

    def with_problems(self) -> list[Stored]:
        return self._tasks("task.file_id IN (SELECT file_id FROM file_problems)")

    def linking_to(self, task: Stored, to_parent: bool = False) -> list[Stored]:
        """Its dependents, or its children."""
        linking = """task.file_id IN (SELECT file_id FROM agent_task_links
            WHERE folder = ?1 AND target = ?2 AND to_parent = ?3 AND target_file_id = ?4)"""
        return self._tasks(linking, task.id, to_parent, task.file_id)

    def _tasks(self, condition: str, *parameters: object) -> list[Stored]:
        """`?1` is the folder. The + leaves it to `condition` to choose an index."""
        rows = self.db.execute(
            f"""SELECT task.id, path, details, task.file_id, (
                    SELECT json_group_array(json_array(written, target)) FROM agent_task_edges
                    WHERE file_id = task.file_id AND target != written
                ) FROM {_TASK_AND_FILE}
                WHERE {condition} AND +task.folder = ?1 AND +status IS NOT NULL""",
            (self.folder.name, *parameters),
        )
        return [
            Stored(task_id, path, TaskFile(**json.loads(file)), file_id, dict(json.loads(moved)))
            for task_id, path, file, file_id, moved in sorted(rows)
        ]

    def open_blockers(self, task: Stored) -> list[int]:
        """A blocker whose file cannot be read as a task is not known to be finished."""
        rows = self.db.execute(_OPEN_BLOCKERS.format("?"), (task.file_id,))
        return sorted(row[0] for row in rows)

    def missing_blockers(self, task: Stored) -> set[int]:
        """Those that are not in the folder, unless a subfolder has them as finished."""
        if not task.file.blocked_by:
            return set()
        within, parameters = at_or_under("other.folder", self.folder.name)
        rows = self.db.execute(
            f"""SELECT target FROM agent_task_edges AS edge
                WHERE file_id = ? AND to_parent = 0 AND NOT EXISTS (
                    SELECT 1 FROM agent_task_links
                    WHERE file_id = edge.file_id AND to_parent = 0 AND written = edge.written
                ) AND NOT EXISTS (
                    SELECT 1 FROM agent_task_files AS other
                    WHERE {within} AND other.id = edge.target
                      AND other.finished AND (other.uid = edge.target_uid) IS NOT 0
                )""",
            (task.file_id, *parameters),
        )
        return {target for (target,) in rows}

    def parent(self, task: Stored) -> int | None:
        row = self.db.execute(_PARENT.format("?"), (task.file_id,)).fetchone()
        return row[0] if row else None

    def ids_linking_to(self, task: Stored, to_parent: bool, only_open: bool = False) -> list[int]:
        return self._column(
            "SELECT DISTINCT id FROM agent_task_links WHERE folder = ? AND target = ? "
            "AND to_parent = ? AND target_file_id = ? AND NOT (finished AND ?) ORDER BY id",
            *(task.id, to_parent, task.file_id, only_open),
        )

    def open_children(self, parents: Collection[int]) -> dict[int, list[int]]:
        """By parent, for those that have any."""
        rows = self.db.execute(
            """SELECT DISTINCT target, link.id FROM json_each(?2) AS parent
               CROSS JOIN agent_task_links AS link ON folder = ?1 AND target = parent.value
               WHERE to_parent = 1 AND NOT finished""",
            (self.folder.name, to_json(list(parents))),
        )
        children: dict[int, list[int]] = {}
        for parent, child in sorted(rows):
            children.setdefault(parent, []).append(child)
        return children

    def about_unknown(self, tag: str) -> str | None:
        """What to tell a caller, if no task has this tag."""
        slug = tag_slug(tag)
        if self._column(
            "SELECT 1 FROM agent_task_tags WHERE folder = ? AND slug = ? LIMIT 1", slug
        ):
            return None
        longer = self._column(
            """SELECT DISTINCT value FROM agent_task_tags AS tag
               CROSS JOIN agent_task_files USING (file_id) CROSS JOIN json_each(tags)
               WHERE tag.folder = ?1 AND slug > ?2 AND slug < ?2 || char(0x10FFFF)""",
            slug,
        )
        if nested := [each for each in longer if slug in map(tag_slug, _tags_above(each))]:
            return f'No task has the tag "{tag}". Nested tags are not included: {some(nested)}.'
        known = self._column("SELECT DISTINCT slug FROM agent_task_tags WHERE folder = ?")
        return f'No task has the tag "{tag}".{did_you_mean(slug, known)}'

    def first_downstream(
        self, starts: Collection[int], among: Collection[int], not_through: int
    ) -> int | None:
        """One of `among` that is one of `starts`, or waits for one however indirectly.

        A task waits for its blockers, and a parent for its children.
        """
        if not starts or not among:
            return None
        # CROSS fixes the order of the joins. Some versions of SQLite would scan every edge.
        found = self._column(
            """WITH RECURSIVE reached(id) AS (
                SELECT value FROM json_each(?2)
                UNION
                SELECT edge.id FROM reached CROSS JOIN agent_task_edges AS edge
                ON edge.folder = ?1 AND target = reached.id AND to_parent = 0
                WHERE edge.id != ?4
                UNION
                SELECT target FROM reached
                CROSS JOIN agent_task_files AS task ON task.folder = ?1 AND task.id = reached.id
                CROSS JOIN agent_task_edges AS edge ON edge.file_id = task.file_id AND to_parent = 1
                WHERE target != ?4
            )
            SELECT id FROM reached WHERE id IN (SELECT value FROM json_each(?3)) LIMIT 1""",
            *(to_json(list(starts)), to_json(list(among)), not_through),
        )
        return found[0] if found else None

    def next_id(self, after: int = 0) -> int:
        (highest,) = self._column("SELECT max(id) FROM agent_task_files WHERE folder = ?")
        task_id: int = max((highest or 0) + 1, after + 1, self.folder.first_unused_id())
        # A new task must not inherit the dependents of one whose file was deleted by hand.
        is_named = "SELECT 1 FROM agent_task_edges WHERE folder = ? AND target = ? LIMIT 1"
        while self._column(is_named, task_id):
            task_id += 1
        return task_id

    def most_urgent(self, wanted: Collection[Filter], count: int) -> list[int]:
        """The ids of the first tasks by priority that pass any of the filters."""
        found: list[tuple[int, int]] = []
        for each in wanted:
            source, order, parameters = self._selection(each._replace(order="priority"))
            sql = f"SELECT task.priority, task.id FROM {source} ORDER BY {order} LIMIT :limit"
            found += self.db.execute(sql, parameters | {"limit": count})
        return [task_id for _, task_id in sorted(found)[:count]]

    def latest_in_progress(self, count: int, tag: str = "") -> list[tuple[int, str]]:
        """Ids and owners."""
        source, order, parameters = self._selection(Filter("in_progress", tag=tag))
        sql = f"SELECT task.id, owner FROM {source} ORDER BY {order} DESC LIMIT :limit"
        return self.db.execute(sql, parameters | {"limit": count}).fetchall()

    def summaries(
        self, wanted: Filter, limit: int, offset: int = 0
    ) -> Generator[dict[str, object], None, None]:
        """Tasks as lists show them."""
        source, order, parameters = self._selection(wanted)
        sql = f"SELECT {_SUMMARY} FROM {source} ORDER BY {order} LIMIT :limit OFFSET :offset"
        with closing(self.db.execute(sql, parameters | {"limit": limit, "offset": offset})) as rows:
            yield from map(_summary, rows)

    def count(self, wanted: Filter) -> int:
        source, _, parameters = self._selection(wanted)
        return int(self.db.execute(f"SELECT count(*) FROM {source}", parameters).fetchone()[0])

    def _selection(self, wanted: Filter) -> tuple[str, str, dict[str, object]]:
        """The tables with their WHERE clause, the columns to order by, and the parameters."""
        parameters = {**wanted._asdict(), "folder": self.folder.name, "owner": wanted.owner or ""}
        parameters["tag"] = tag_slug(wanted.tag or "")
        task = "agent_task_files AS task"
        # The first table's index finds the tasks, and the conditions on the others only test them.
        if wanted.parent is not None:
            lead = "task"
            source = f"agent_task_edges AS edge CROSS JOIN {task} USING (file_id)"
            conditions = ["edge.folder = :folder", "target = :parent", "to_parent = 1"]
            if wanted.tag:
                source += " CROSS JOIN agent_task_tags AS tag USING (file_id)"
                conditions.append("slug = :tag")
        elif wanted.other_tags:
            parameters["tags"] = to_json([parameters["tag"], *wanted.other_tags])
            lead = "task"
            tagged = """SELECT DISTINCT file_id FROM agent_task_tags
                WHERE folder = :folder AND slug IN (SELECT value FROM json_each(:tags))"""
            source = f"({tagged}) CROSS JOIN {task} USING (file_id)"
            conditions = ["+task.folder = :folder"]
        elif wanted.tag:
            lead = "tag"
            source = f"agent_task_tags AS tag CROSS JOIN {task} USING (file_id)"
            conditions = ["tag.folder = :folder", "slug = :tag"]
        else:
            lead, source = "task", task
            if wanted.ready:
                by_id = wanted.order == "id"
                source += f" INDEXED BY {'ready' if by_id else 'urgent'}_agent_tasks"
            conditions = ["task.folder = :folder", "+task.status IS NOT NULL"]
        if wanted.ready:
            conditions.append("ready")
        # Most tasks end up finished, so this lets the index of the others answer.
        if wanted.ready or wanted.status not in (None, *FINISHED):
            conditions.append(f"{lead}.finished = 0")
        if wanted.status not in (None, UNFINISHED):
            conditions.append("task.status = :status")
        if wanted.owner or wanted.ready:
            conditions.append("owner = :owner")
        where = " AND ".join(conditions)
        return f"{source} WHERE {where}", _ORDERS[wanted.order].format(lead), parameters

    def _column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.db.execute(sql, (self.folder.name, *parameters))]


def _tags_above(tag: str) -> list[str]:
    return [tag[:at] for at, character in enumerate(tag) if character == "/"]


def _summary(row: tuple[Any, ...]) -> dict[str, object]:
    task_id, subject, status, priority, owner, updated, tags, is_duplicate, parent, blockers = row
    if is_duplicate:
        remark(f"Two files have id {task_id}. Run `vaultindex repair`.")
    return present(
        id=task_id,
        subject=subject,
        status=status,
        priority=priority,
        owner=owner or None,
        parent=parent,
        updated=updated and in_utc(updated),
        blockedBy=[] if blockers == "[]" else sorted(set(json.loads(blockers))),
        tags=json.loads(tags),
    )
