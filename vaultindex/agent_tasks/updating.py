"""Change a task: plan it on the index under the lock, then stage the files."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from vaultindex.agent_tasks.dependencies import (
    Links,
    Task,
    edit_links,
    edit_mirrors,
    inherited_tags,
    new_blockers,
    open_ids,
    refuse_cycle,
)
from vaultindex.agent_tasks.folder import TaskFolder
from vaultindex.agent_tasks.queries import Stored, TaskIndex, read_tasks
from vaultindex.calls.call import remark, to_json
from vaultindex.calls.shortening import some
from vaultindex.errors import VaultError
from vaultindex.formats.agent_task.comments import has_comments, with_comments_of
from vaultindex.formats.agent_task.editing import (
    with_comment,
    with_description,
    with_fields,
    with_ids,
)
from vaultindex.formats.agent_task.parsing import (
    FINISHED,
    TaskFile,
    parse_task_file,
    trim_description,
)
from vaultindex.formats.agent_task.times import utc_now
from vaultindex.notes.moving import move_with_links
from vaultindex.redaction.secrets import redact

NO_PARENT = 0

_LONGEST_QUOTED_DESCRIPTION = 2000


@dataclass(frozen=True)
class Update:
    fields: dict[str, Any] = field(default_factory=dict)
    """Frontmatter keys, free of secrets. None removes one."""
    description: str | None = None
    add_blocked_by: Collection[int] = ()
    add_blocks: Collection[int] = ()
    remove_blocked_by: Collection[int] = ()
    parent: int | None = None
    comment: str = ""
    check: Callable[[TaskFile], None] = lambda file: None
    """Raises to refuse. An editor takes no lock, so it runs again on the text that is replaced."""
    needs_children_finished: bool = False


class _Plan(NamedTuple):
    stored: Stored
    result: Task
    """The file as it is, with the dependencies that it will have."""
    links: Links
    new_dependents: list[Stored]
    former_blockers: list[Stored]


def update(folder: TaskFolder, task_id: int, change: Update) -> Task:
    folder.check_exists_for(task_id)
    folder.lock()
    return _stage(folder, change, read_tasks(folder, partial(_plan, task_id, change)))


def _plan(task_id: int, change: Update, index: TaskIndex) -> _Plan:
    task = index.task(task_id)
    change.check(task.file)
    links = _links(index, task, change)
    dependents = [index.task(other) for other in dict.fromkeys(change.add_blocks)]
    _refuse_cycles(index, task, change)

    blocked_by = sorted({*index.open_blockers(task), *open_ids(links.add)} - set(links.remove))
    blocks = sorted({*index.ids_linking_to(task, to_parent=False), *change.add_blocks})
    status = change.fields.get("status", task.file.status)
    if status != task.file.status:
        children = index.ids_linking_to(task, to_parent=True, only_open=True)
        _check_new_status(task_id, change, blocked_by, children)
        _remark_on_dependents(index, task, status)
    if change.fields.get("status") == "in_progress":
        _remark_on_missing_blockers(index, task, links)
    parent = index.parent(task) if change.parent is None else change.parent or None
    result = Task(task_id, task.file, blocked_by, [] if status in FINISHED else blocks, parent)
    return _Plan(task, result, links, dependents, index.with_ids(links.remove))


def _links(index: TaskIndex, task: Stored, change: Update) -> Links:
    removed = set(change.remove_blocked_by)
    if both := removed.intersection(change.add_blocked_by):
        raise VaultError(f"Task {min(both)} is in both addBlockedBy and removeBlockedBy.")
    for unlisted in removed - task.listed_blockers:
        index.task(unlisted)
    parent = index.task(change.parent) if change.parent else None
    blockers = new_blockers(index, change.add_blocked_by)
    return Links(blockers or (), tuple(removed), parent, change.parent == NO_PARENT)


def _refuse_cycles(index: TaskIndex, task: Stored, change: Update) -> None:
    new_waiters = [*change.add_blocks, *([change.parent] if change.parent else [])]
    if task.id in (*change.add_blocked_by, *new_waiters):
        raise VaultError(f"Task {task.id} cannot wait for itself: that is a cycle.")
    refuse_cycle(index, task.id, [task.id, *new_waiters], change.add_blocked_by)
    if new_waiters:
        kept = task.listed_blockers - set(change.remove_blocked_by)
        children = index.ids_linking_to(task, to_parent=True)
        refuse_cycle(index, task.id, new_waiters, [*kept, *children])


def _check_new_status(
    task_id: int, change: Update, blocked_by: list[int], children: list[int]
) -> None:
    status = change.fields["status"]
    if blocked_by and status == "in_progress":
        raise VaultError(
            f"Task {task_id} is blocked by {some(blocked_by)}. "
            "Complete that first, or remove it with task_update's removeBlockedBy."
        )
    if children and change.needs_children_finished:
        raise VaultError(f"Task {task_id} has open children: {some(children)}. Claim one of them.")
    if blocked_by and status == "completed":
        remark(f"Task {task_id} is completed, though it was still blocked by {some(blocked_by)}.")
    if children and status in FINISHED:
        remark(f"Task {task_id} still has open children: {some(children)}.")


def _remark_on_missing_blockers(index: TaskIndex, task: Stored, links: Links) -> None:
    if missing := sorted(index.missing_blockers(task) - set(links.remove)):
        remark(
            f"These blockers of task {task.id} are missing from the task folder, "
            f"and not known to be finished: {some(missing)}. Check before you go on."
        )


def _remark_on_dependents(index: TaskIndex, task: Stored, status: str | None) -> None:
    """Where the caller may not expect what happens to them."""
    is_reopened = task.is_finished and status not in FINISHED
    if not is_reopened and (status != "cancelled" or task.is_finished):
        return
    if dependents := index.ids_linking_to(task, to_parent=False, only_open=True):
        effect = "blocks these again" if is_reopened else "no longer blocks these"
        remark(f"Task {task.id} {effect}: {some(dependents)}.")


def _stage(folder: TaskFolder, change: Update, plan: _Plan) -> Task:
    task, old = plan.stored, plan.stored.file
    description = _new_description(change, old)
    wanted = change.fields | inherited_tags(plan.links.parent, change.fields.get("tags", old.tags))
    is_archived = description is not None and len(old.description) > _LONGEST_QUOTED_DESCRIPTION

    def edit(text: str) -> str:
        current = parse_task_file(text)
        change.check(current)
        was, now = current.fields(), utc_now()
        fields = {key: value for key, value in wanted.items() if value != was.get(key)}
        text = with_fields(text, fields | {"updated": now})
        if current.id != task.id:
            text = with_fields(text, {"id": task.id})
        text = plan.links.applied(task, text)
        with suppress(VaultError):  # `blocks` only mirrors other files.
            text = with_ids(text, "blocks", change.add_blocks)
        if description is not None:
            text = with_description(text, with_comments_of(current.description, description))
        return with_comment(text, change.comment, now) if change.comment else text

    written = folder.vault.edit(task.path, edit, keep_old=is_archived, verbatim=True)
    for dependent in plan.new_dependents:
        edit_links(folder, dependent, Links(add=[task]))
    edit_mirrors(folder, plan.links.add, add=[task.id])
    edit_mirrors(folder, plan.former_blockers, remove=[task.id])
    if "subject" in change.fields:
        rename(folder, task.path, folder.path_for(task.id, change.fields["subject"]))
    new = parse_task_file(written.text)
    _remark_on_replaced(old, new, description is not None, is_archived)
    return plan.result._replace(file=new)


def _new_description(change: Update, old: TaskFile) -> str | None:
    """None if it stays."""
    if change.description is None:
        return None
    description = trim_description(redact(change.description, known=old.description))
    whole = with_comments_of(old.description, description)
    if whole != description and has_comments(description):
        remark("Comments that the description lacked were kept. To remove one, edit the file.")
    return None if whole == old.description else description


def rename(folder: TaskFolder, path: str, to: str) -> None:
    """Links to the task follow it. If one cannot be written, the whole change fails."""
    to = folder.vault.destination(path, to)
    if to == path:
        return
    if folder.vault.exists(to) and folder.vault.locate_note(to) != path:
        remark(f"The file keeps its name, {path}, because {to} exists.")
        return
    moved = move_with_links(folder.vault, path, to)
    if moved.relinked:
        remark(f"Links to {to} were updated in: {some(moved.relinked)}.")
    if moved.not_rewritten:
        remark(f"These may still name {path}: {some(moved.not_rewritten)}.")


def _remark_on_replaced(
    old: TaskFile, new: TaskFile, is_redescribed: bool, is_archived: bool
) -> None:
    """Quote the old values, so that the caller can put them back."""
    was, now = old.fields(), new.fields()
    del was["status"], was["priority"]
    if is_archived:
        remark("The file with the old description is in .trash/.")
    elif is_redescribed:
        was["description"], now["description"] = old.description, new.description
    if replaced := {key: value for key, value in was.items() if value and value != now.get(key)}:
        remark(f"Replaced: {to_json(replaced)}")
