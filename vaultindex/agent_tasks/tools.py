"""The agent task tools: callers' arguments in, tasks out."""

import re
from contextlib import closing
from functools import partial
from typing import Annotated, Any, Literal

from vaultindex.agent_tasks import lifecycle
from vaultindex.agent_tasks.claiming import claim, claim_next
from vaultindex.agent_tasks.dependencies import Task
from vaultindex.agent_tasks.folder import TaskFolder
from vaultindex.agent_tasks.queries import Filter, TaskIndex, read_tasks
from vaultindex.agent_tasks.updating import Update, update
from vaultindex.calls.call import current_call, present, remark, to_json
from vaultindex.calls.declaration import Ids, Tags, tool
from vaultindex.calls.paging import Window
from vaultindex.calls.shortening import fitting
from vaultindex.errors import VaultError
from vaultindex.formats.agent_task.parsing import METADATA_PREFIX, PRIORITIES
from vaultindex.formats.agent_task.times import in_utc
from vaultindex.redaction.secrets import redact, redact_value
from vaultindex.vault import Vault

_LONGEST_METADATA_KEY = 200
# telos-mcp ends a key at the first colon, and YAML at " #".
_UNFIT_FOR_A_KEY = re.compile(r":|\s#|^\s|\s$|^$")
_LEAST_DESCRIPTION = 1000


@tool("agents", effect="adds")
def task_create(
    vault: Vault,
    subject: Annotated[str, "Short imperative title"],
    description: str = "",
    activeForm: Annotated[str | None, 'Shown while in progress: "Fixing login"'] = None,
    owner: str | None = None,
    blockedBy: Annotated[Ids, "Ids that must be completed first"] = None,
    tags: Tags = None,
    metadata: dict[str, Any] | None = None,
    priority: Annotated[int | None, "0 (urgent) to 4; default 2"] = None,
    parent: int | None = None,
) -> dict[str, object]:
    """Create a durable agent task, kept as its own markdown file. Tag it with the project's slug
    to see it in get_project_context."""
    fields = _fields(subject, activeForm, owner, tags, metadata) | _priority(priority)
    folder = TaskFolder.of(vault)
    return _task_object(
        lifecycle.create(folder, fields, description, blockedBy or [], parent or None)
    )


@tool("agents", effect="changes")
def task_update(
    vault: Vault,
    taskId: int,
    status: Literal["pending", "in_progress", "completed", "cancelled", "deleted"] | None = None,
    subject: str | None = None,
    description: str | None = None,
    activeForm: str | None = None,
    owner: Annotated[str | None, 'To release: "" and status pending'] = None,
    addBlockedBy: Ids = None,
    addBlocks: Ids = None,
    removeBlockedBy: Ids = None,
    tags: Annotated[Tags, "Replaces all tags"] = None,
    metadata: Annotated[dict[str, Any] | None, "Merged; null deletes a key"] = None,
    priority: int | None = None,
    parent: Annotated[int | None, "0 clears"] = None,
    comment: str = "",
) -> dict[str, object]:
    """Change an agent task. Completing it unblocks its dependents; a blocked task cannot start."""
    if status == "deleted":
        return task_delete(vault, taskId)
    fields = _fields(subject, activeForm, owner, tags, metadata) | present(status=status)
    change = Update(
        fields | _priority(priority),
        description,
        add_blocked_by=addBlockedBy or [],
        add_blocks=addBlocks or [],
        remove_blocked_by=removeBlockedBy or [],
        parent=parent,
        comment=redact(comment).strip(),
    )
    return _task_object(update(TaskFolder.of(vault), taskId, change))


@tool("agents")
def task_get(
    vault: Vault, taskId: int, offset: Annotated[int, "Into a long description"] = 0
) -> dict[str, object]:
    """One agent task in full."""
    return _task_object(lifecycle.get(TaskFolder.of(vault), taskId), Window(offset, None).offset)


@tool("agents")
def task_list(
    vault: Vault,
    status: Literal["pending", "in_progress", "completed", "cancelled"] | None = None,
    owner: str | None = None,
    tag: str | None = None,
    ready: Annotated[bool, "Only those that can be claimed"] = False,
    parent: int | None = None,
    order: Literal["id", "priority"] = "id",
    offset: int = 0,
) -> list[dict[str, object]]:
    """List agent tasks. For checkboxes in notes, use query_tasks."""
    folder, window = TaskFolder.of(vault), Window(offset, None)
    wanted = Filter(status, owner and owner.strip(), tag, ready, parent, order)

    def page(index: TaskIndex) -> list[dict[str, object]]:
        with closing(index.summaries(wanted, window.rows_needed(), offset)) as summaries:
            total = None if tag else partial(index.count, wanted)
            tasks = window.page(summaries, total)
        if tag and not tasks and (unknown := index.about_unknown(tag)):
            remark(unknown)
        return tasks

    return read_tasks(folder, page) if folder.exists() else []


@tool("agents", effect="changes")
def task_delete(vault: Vault, taskId: int) -> dict[str, object]:
    """Move an agent task to the trash and drop it from dependencies. Its id is not reused."""
    lifecycle.delete(TaskFolder.of(vault), taskId)
    return {"id": taskId, "deleted": True}


@tool("agents", effect="changes")
def task_claim(
    vault: Vault,
    owner: str,
    taskId: int | None = None,
    tag: Annotated[str, "Your project"] = "",
    take_from: Annotated[str, "The present owner, to take over"] = "",
) -> dict[str, object]:
    """Take an agent task and set it in progress: taskId, or else the most urgent ready one. Of
    several agents claiming at once, exactly one wins."""
    if not (owner := redact(owner).strip()):
        raise VaultError("owner is empty. Give the name of the agent that takes the task.")
    tag, take_from = tag.strip(), redact(take_from).strip()
    if take_from == owner:
        raise VaultError("take_from is the owner itself. Go on with the task, or use another name.")
    folder = TaskFolder.of(vault)
    if taskId is None:
        return _task_object(claim_next(folder, owner, tag, take_from))
    return _task_object(claim(folder, taskId, owner, tag, take_from))


def _priority(priority: int | None) -> dict[str, object]:
    if priority is not None and priority not in PRIORITIES:
        raise VaultError(f"priority is {priority}. Give 0, the most urgent, to 4.")
    return present(priority=priority)


def _fields(
    subject: str | None,
    active_form: str | None,
    owner: str | None,
    tags: list[str] | None,
    metadata: dict[str, Any] | None,
) -> dict[str, Any]:
    """The given arguments as frontmatter. Secrets go now, before any quoting or file name."""
    if subject is not None and not subject.strip():
        raise VaultError("subject is empty. Give the task a short title.")
    fields: dict[str, Any] = {}
    for key, text in {"subject": subject, "owner": owner, "activeForm": active_form}.items():
        if text is not None:
            fields[key] = redact(text).strip() or None
    if tags is not None:
        fields["tags"] = list(dict.fromkeys(redact(tag).strip() for tag in tags if tag.strip()))
    for key, value in (metadata or {}).items():
        text = None if value is None else redact_value({key: value}).popitem()[1]
        fields[_metadata_key(key)] = text if isinstance(text, str | None) else to_json(text)
    return fields


def _metadata_key(key: str) -> str:
    key = redact(key)
    if len(key) > _LONGEST_METADATA_KEY or not key.isprintable() or _UNFIT_FOR_A_KEY.search(key):
        raise VaultError(
            f"{to_json(key[:60])} cannot be a metadata key. Use one line of 1 to "
            f'{_LONGEST_METADATA_KEY} characters, without a colon, " #" or outer spaces.'
        )
    return METADATA_PREFIX + key


def _task_object(task: Task, offset: int = 0) -> dict[str, object]:
    file = task.file
    result = present(
        id=task.id,
        subject=file.subject or "",
        description="",
        status=file.status or "pending",
        priority=file.priority,
        parent=task.parent,
        created=in_utc(file.created),
        updated=in_utc(file.updated),
        owner=file.owner or None,
        activeForm=file.active_form or None,
        blockedBy=task.blocked_by,
        blocks=task.blocks,
        tags=file.tags,
        metadata=file.metadata,
    )
    description = file.description[offset:]
    if budget := current_call().budget:
        description = fitting(description, max(budget - len(to_json(result)), _LEAST_DESCRIPTION))
    if (stop := offset + len(description)) < len(file.description):
        remark(
            f"The description is cut at character {stop} of {len(file.description)}. "
            f"Continue with task_get and offset={stop}."
        )
    return result | {"description": description}
