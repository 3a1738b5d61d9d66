"""Which task waits for which.

`blockedBy` and `parent` hold the truth, and stay when the other task is finished, so that reopening
it blocks again. `blocks` only mirrors `blockedBy`, for people and for telos-mcp.
"""

from collections.abc import Collection, Iterable
from functools import partial
from typing import NamedTuple

from vaultindex.agent_tasks.folder import TaskFolder
from vaultindex.agent_tasks.queries import Stored, TaskIndex
from vaultindex.calls.call import remark
from vaultindex.calls.shortening import some
from vaultindex.errors import VaultError
from vaultindex.formats.agent_task.editing import with_fields, with_ids, with_renumbered, with_uids
from vaultindex.formats.agent_task.parsing import TaskFile
from vaultindex.index.rows.agent_tasks import tag_slug


class Task(NamedTuple):
    """A task with the dependencies that still hold."""

    id: int
    file: TaskFile
    blocked_by: list[int]
    blocks: list[int]
    parent: int | None


class Links(NamedTuple):
    """A change to the tasks that one task names."""

    add: Collection[Stored] = ()
    remove: Collection[int] = ()
    parent: Stored | None = None
    clears_parent: bool = False

    def applied(self, task: Stored | None, text: str) -> str:
        """`task` is what the index has for this text, unless it is new."""
        if not any(self):
            return text
        text = with_renumbered(text, task.renumbered if task else {})
        linked = list(self.add)
        if self.add or self.remove:
            text = with_ids(text, "blockedBy", [blocker.id for blocker in self.add], self.remove)
        if self.parent:
            text = with_fields(text, {"parent": self.parent.id})
            linked.append(self.parent)
        elif self.clears_parent:
            text = with_fields(text, {"parent": None})
        return with_uids(text, {other.id: other.file.uid for other in linked})


def with_dependencies(index: TaskIndex, task: Stored) -> Task:
    blocks = [] if task.is_finished else index.ids_linking_to(task, to_parent=False)
    return Task(task.id, task.file, index.open_blockers(task), blocks, index.parent(task))


def new_blockers(index: TaskIndex, ids: Iterable[int]) -> list[Stored]:
    blockers = list(map(index.task, dict.fromkeys(ids)))
    for blocker in blockers:
        if blocker.is_finished:
            remark(f"Task {blocker.id} is {blocker.file.status}, so it blocks nothing.")
    return blockers


def open_ids(tasks: Iterable[Stored]) -> set[int]:
    return {task.id for task in tasks if not task.is_finished}


def refuse_cycle(
    index: TaskIndex, task_id: int, waiters: Collection[int], awaited: Collection[int]
) -> None:
    """Refuse if one of the tasks `awaited` by this one waits for one of its `waiters`."""
    if (found := index.first_downstream(waiters, awaited, task_id)) is not None:
        raise VaultError(
            f"That would make a cycle: tasks {task_id} and {found} would wait for each other."
        )


def edit_links(folder: TaskFolder, task: Stored, links: Links) -> None:
    folder.vault.edit(task.path, partial(links.applied, task), verbatim=True)


def edit_mirrors(
    folder: TaskFolder,
    blockers: Iterable[Stored],
    add: Collection[int] = (),
    remove: Collection[int] = (),
) -> None:
    """A mirror changes no answer, so a failure is only a remark."""
    for blocker in blockers:
        try:
            change = partial(with_ids, key="blocks", add=add, remove=remove)
            folder.vault.edit(blocker.path, change, verbatim=True)
        except VaultError as error:
            remark(f"{blocker.path} was not brought up to date, which changes no answer: {error}")


def inherited_tags(parent: Stored | None, own: Collection[str]) -> dict[str, list[str]]:
    """The field for a new child without tags, which its parent's project would never be offered."""
    if parent is None or not parent.file.tags:
        return {}
    if not own:
        return {"tags": parent.file.tags}
    if set(map(tag_slug, own)).isdisjoint(map(tag_slug, parent.file.tags)):
        remark(
            f"This task has none of its parent's tags ({some(parent.file.tags)}), "
            "so claims and contexts for those leave it out."
        )
    return {}
