"""Hand a task to exactly one of the agents that ask for it."""

from vaultindex.agent_tasks.dependencies import Task
from vaultindex.agent_tasks.folder import TaskFolder
from vaultindex.agent_tasks.queries import Filter, TaskIndex, read_tasks
from vaultindex.agent_tasks.updating import Update, update
from vaultindex.calls.call import remark
from vaultindex.errors import VaultError
from vaultindex.formats.agent_task.parsing import TaskFile
from vaultindex.index.rows.agent_tasks import tag_slug

_OWNERS_NAMED = 10
_MOST_SKIPPED = 20


def claim(folder: TaskFolder, task_id: int, owner: str, tag: str, take_from: str) -> Task:
    def check(file: TaskFile) -> None:
        if tag and tag_slug(tag) not in map(tag_slug, file.tags):
            raise VaultError(f'Task {task_id} cannot be claimed: it has no tag "{tag}".')
        status = file.status or "pending"
        is_open = status in ("pending", "in_progress")
        if is_open and file.owner == take_from:
            return
        # Racers may share a name, so not even its owner takes a running task a second time.
        if (status, file.owner, take_from) == ("pending", owner, ""):
            return
        owned = f" and owned by {file.owner}" if file.owner else " and has no owner"
        advice = ""
        if take_from and status == "pending" and file.owner in ("", owner):
            advice = " Leave out take_from."
        elif is_open and file.owner not in ("", owner) and not take_from:
            advice = f" It last changed at {file.updated}; take_from takes it over."
        raise VaultError(f"Task {task_id} cannot be claimed: it is {status}{owned}.{advice}")

    change = Update(
        {"status": "in_progress", "owner": owner},
        comment=f"{owner} took over from {take_from}." if take_from else "",
        check=check,
        needs_children_finished=True,
    )
    return update(folder, task_id, change)


def claim_next(folder: TaskFolder, owner: str, tag: str, take_from: str) -> Task:
    """A task whose file cannot be written is passed over, or it would stop every agent."""

    def candidates(index: TaskIndex) -> list[int]:
        count = _MOST_SKIPPED + 1
        if take_from:
            running = index.most_urgent([Filter("in_progress", take_from, tag)], count)
            return running or index.most_urgent([Filter(None, take_from, tag, ready=True)], count)
        return index.most_urgent([Filter(None, name, tag, True) for name in ("", owner)], count)

    if not folder.exists():
        raise _nothing_ready(owner, tag, take_from, [])
    folder.lock()
    failures = []
    for task_id in read_tasks(folder, candidates):
        try:
            return claim(folder, task_id, owner, tag, take_from)
        except VaultError as error:
            remark(f"Task {task_id} was passed over: {error}")
            failures.append(error)
    if failures:
        raise failures[0]
    if tag and (unknown := read_tasks(folder, lambda index: index.about_unknown(tag))):
        raise VaultError(unknown)
    running = read_tasks(folder, lambda index: index.latest_in_progress(_OWNERS_NAMED, tag))
    raise _nothing_ready(owner, tag, take_from, running)


def _nothing_ready(
    owner: str, tag: str, take_from: str, in_progress: list[tuple[int, str]]
) -> VaultError:
    owners = ", ".join(f"{task_id} ({name or 'no owner'})" for task_id, name in in_progress)
    tagged = f' with the tag "{tag}"' if tag else ""
    wanted = f"is left to take from {take_from}" if take_from else f"is ready for {owner}"
    running = f" In progress: {owners}." if owners else ""
    return VaultError(f"No task{tagged} {wanted}.{running}")
