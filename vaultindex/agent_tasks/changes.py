"""Create, update and delete task files.

Each change is decided under the lock. The file that holds the truth is written first, and the
`blocks` mirrors and stale `blockedBy` entries after it, so a crash in between changes no answer.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

from vaultindex.agent_tasks.folder import TaskFolder
from vaultindex.agent_tasks.queries import Stored, TaskIndex, read_tasks, unknown_task
from vaultindex.errors import VaultError
from vaultindex.files.secrets import redact
from vaultindex.markdown.agent_task_file import (
    ID_PATTERN,
    TaskFile,
    parse_task_file,
    trim_description,
    with_description,
    with_fields,
    with_ids,
)
from vaultindex.markdown.folding import fold_accents
from vaultindex.tools.call import remark, to_json

_LONGEST_SLUG = 50
_LONGEST_QUOTED_DESCRIPTION = 2000


class Task(NamedTuple):
    """A task with the dependencies that still hold."""

    id: int
    path: str
    file: TaskFile
    blocked_by: list[int]
    blocks: list[int]


@dataclass(frozen=True)
class Update:
    fields: dict[str, Any] = field(default_factory=dict)
    """Frontmatter keys, free of secrets. None removes one."""
    description: str | None = None
    add_blocked_by: Collection[int] = ()
    add_blocks: Collection[int] = ()
    remove_blocked_by: Collection[int] = ()
    check: Callable[[TaskFile], None] = lambda file: None
    """Raises to refuse. An editor takes no lock, so it runs again on the text that is replaced."""


def get(folder: TaskFolder, task_id: int) -> Task:
    if not folder.exists():
        raise unknown_task(folder, task_id)
    return read_tasks(folder, lambda index: _with_dependencies(index, index.task(task_id)))


def create(
    folder: TaskFolder, fields: dict[str, Any], description: str, blocked_by: Collection[int]
) -> Task:
    def plan(index: TaskIndex) -> tuple[int, list[Stored]]:
        return index.next_id(), _unfinished_blockers(index, blocked_by)

    if blocked_by and not folder.exists():
        raise unknown_task(folder, min(blocked_by))
    folder.make()
    with folder.locked():
        task_id, blockers = read_tasks(folder, plan)
        if not re.fullmatch(ID_PATTERN, str(task_id + 1)):
            raise VaultError(
                f"Ids have at most 15 digits. Lower the highest in {folder.directory}."
            )
        now, blocker_ids = _now(), [blocker.id for blocker in blockers]
        standard = {"id": task_id, "subject": "", "status": "pending", "created": now}
        standard |= {"updated": now, "owner": None, "activeForm": None}
        standard |= {"blockedBy": blocker_ids, "blocks": [], "tags": []}
        text = with_fields("---\n---\n", standard | fields)
        text = with_description(text, trim_description(redact(description)))
        # The counter goes first: a crash then wastes an id, and never gives it out twice.
        folder.count_from(task_id + 1)
        path = _path_for(folder, task_id, fields["subject"])
        written = folder.vault.create(path, text, verbatim=True)
        _tidy(folder, [blocker.path for blocker in blockers], "blocks", add=[task_id])
    return Task(task_id, written.path, parse_task_file(text), sorted(blocker_ids), [])


def update(folder: TaskFolder, task_id: int, change: Update) -> Task:
    with _locked_for(folder, task_id):
        return _carry_out(folder, read_tasks(folder, partial(_plan, task_id, change)))


def delete(folder: TaskFolder, task_id: int) -> None:
    def plan(index: TaskIndex) -> tuple[str, list[str], list[str]]:
        _, path, file = index.task(task_id)
        blockers, dependents = set(file.blocked_by) - {task_id}, set(index.dependents(task_id))
        return path, _paths(index, blockers), _paths(index, dependents - {task_id})

    with _locked_for(folder, task_id):
        path, blockers, dependents = read_tasks(folder, plan)
        folder.retire(task_id)
        folder.vault.trash(path)
        _tidy(folder, dependents, "blockedBy", remove=[task_id])
        _tidy(folder, blockers, "blocks", remove=[task_id])


def utc_text(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class _Plan(NamedTuple):
    change: Update
    task: Task
    """The file as it is, with the dependencies that it will have."""
    new_blockers: list[Stored]
    new_dependents: list[Stored]
    former_blockers: list[str]
    released: list[tuple[int, str]]
    """The tasks that this one stops blocking, because it is completed."""


def _plan(task_id: int, change: Update, index: TaskIndex) -> _Plan:
    task = _with_dependencies(index, index.task(task_id))
    change.check(task.file)
    removed = set(change.remove_blocked_by)
    if both := removed.intersection(change.add_blocked_by):
        raise VaultError(f"Task {min(both)} is in both addBlockedBy and removeBlockedBy.")
    for unlisted in removed.difference(task.file.blocked_by):
        index.task(unlisted)
    blockers = _unfinished_blockers(index, change.add_blocked_by)
    dependents = [index.task(other) for other in dict.fromkeys(change.add_blocks)]
    _refuse_cycle(index, task_id, set(task.file.blocked_by) - removed, change)

    blocked_by = sorted({*task.blocked_by, *(blocker.id for blocker in blockers)} - removed)
    status = change.fields.get("status", task.file.status)
    if blocked_by and status == "in_progress" != task.file.status:
        raise VaultError(
            f"Task {task_id} is blocked by {', '.join(map(str, blocked_by[:20]))}. "
            "Complete that first, or remove it with task_update's removeBlockedBy."
        )
    released, blocks = [], index.dependents(task_id)
    if status == "completed":
        released, blocks, dependents = index.paths(set(blocks) - {task_id}), [], []
    blocks = sorted({*blocks, *(dependent.id for dependent in dependents)})
    task = task._replace(blocked_by=blocked_by, blocks=blocks)
    return _Plan(change, task, blockers, dependents, _paths(index, removed), released)


def _carry_out(folder: TaskFolder, plan: _Plan) -> Task:
    change, task = plan.change, plan.task
    old = task.file
    description = change.description
    if description is not None:
        description = trim_description(redact(description, known=old.description))
    is_replaced = description not in (None, old.description)
    is_archived = is_replaced and len(old.description) > _LONGEST_QUOTED_DESCRIPTION

    def edit(text: str) -> str:
        current = parse_task_file(text)
        change.check(current)
        was = current.fields()
        fields = {key: value for key, value in change.fields.items() if value != was.get(key)}
        text = with_fields(text, fields | {"updated": _now()})
        if current.id != task.id:
            text = with_fields(text, {"id": task.id})
        if plan.new_blockers or change.remove_blocked_by:
            added = [blocker.id for blocker in plan.new_blockers]
            text = with_ids(text, "blockedBy", added, change.remove_blocked_by)
        with suppress(VaultError):  # Only a mirror.
            added = [dependent.id for dependent in plan.new_dependents]
            text = with_ids(text, "blocks", added, dict(plan.released))
        return with_description(text, description or "") if is_replaced else text

    for dependent in plan.new_dependents:
        _relink(folder, dependent.path, "blockedBy", add=[task.id])
    written = folder.vault.edit(task.path, edit, keep_old=is_archived, verbatim=True)
    new = parse_task_file(written.text)
    _tidy(folder, [blocker.path for blocker in plan.new_blockers], "blocks", add=[task.id])
    _tidy(folder, plan.former_blockers, "blocks", remove=[task.id])
    _tidy(folder, [path for _, path in plan.released], "blockedBy", remove=[task.id])
    path = written.path
    if "subject" in change.fields:
        path = _renamed(folder, path, _path_for(folder, task.id, change.fields["subject"]))
    _remark_on_replaced(old, new, is_archived)
    return task._replace(path=path, file=new)


def _with_dependencies(index: TaskIndex, stored: Stored) -> Task:
    blocks = [] if stored.file.status == "completed" else index.dependents(stored.id)
    return Task(*stored, index.unfinished(stored.file.blocked_by), blocks)


def _unfinished_blockers(index: TaskIndex, ids: Iterable[int]) -> list[Stored]:
    blockers = []
    for blocker in map(index.task, dict.fromkeys(ids)):
        if blocker.file.status == "completed":
            remark(f"Task {blocker.id} is completed, so it blocks nothing.")
        else:
            blockers.append(blocker)
    return blockers


def _paths(index: TaskIndex, ids: Collection[int]) -> list[str]:
    return [path for _, path in index.paths(ids)]


def _refuse_cycle(index: TaskIndex, task_id: int, kept: set[int], change: Update) -> None:
    if task_id in (*change.add_blocked_by, *change.add_blocks):
        raise VaultError(f"Task {task_id} cannot block itself: that is a cycle.")
    for starts, blockers in [
        ([task_id, *change.add_blocks], change.add_blocked_by),
        (change.add_blocks, kept),
    ]:
        if (blocker := index.first_downstream(starts, blockers, task_id)) is not None:
            raise VaultError(
                f"That would make a cycle: tasks {task_id} and {blocker} would wait for each other."
            )


@contextmanager
def _locked_for(folder: TaskFolder, task_id: int) -> Iterator[None]:
    if not folder.exists():
        raise unknown_task(folder, task_id)
    with folder.locked():
        yield


def _relink(
    folder: TaskFolder, path: str, key: str, add: Collection[int] = (), remove: Collection[int] = ()
) -> None:
    def edit(text: str) -> str:
        edited = with_ids(text, key, add, remove)
        return text if edited == text else with_fields(edited, {"updated": _now()})

    folder.vault.edit(path, edit, verbatim=True)


def _tidy(folder: TaskFolder, paths: list[str], key: str, **ids: Collection[int]) -> None:
    """The change itself is on disk by now, so a failure here must not invite a retry."""
    for path in paths:
        try:
            _relink(folder, path, key, **ids)
        except VaultError as error:
            remark(f"{key} in {path} was not brought up to date, which changes no answer: {error}")


def _path_for(folder: TaskFolder, task_id: int, subject: str) -> str:
    slug = "-".join(re.findall("[a-z0-9]+", fold_accents(subject)))[:_LONGEST_SLUG].rstrip("-")
    return folder.path(f"{task_id}-{slug}.md" if slug else f"{task_id}.md")


def _renamed(folder: TaskFolder, path: str, to: str) -> str:
    try:
        return path if path == to else folder.vault.move(path, to)
    except VaultError as error:
        remark(f"The file keeps its name, {path}: {error}")
        return path


def _remark_on_replaced(old: TaskFile, new: TaskFile, is_archived: bool) -> None:
    """Nothing is destroyed unseen."""
    was, now = old.fields(), new.fields()
    del was["status"]
    if is_archived:
        remark("The file with the old description is in .trash/.")
    else:
        was["description"], now["description"] = old.description, new.description
    if replaced := {key: value for key, value in was.items() if value and value != now.get(key)}:
        remark(f"Replaced: {to_json(replaced)}")


def _now() -> str:
    return utc_text(datetime.now(UTC))
