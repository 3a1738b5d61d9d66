"""Mend what merging two clones of a vault does to its tasks."""

from collections.abc import Callable, Collection
from functools import partial
from itertools import groupby
from typing import NamedTuple

from vaultindex.agent_tasks.folder import TaskFolder
from vaultindex.agent_tasks.queries import Stored, TaskIndex, read_tasks
from vaultindex.agent_tasks.updating import rename
from vaultindex.calls.call import remark
from vaultindex.calls.shortening import some
from vaultindex.files.git import SAFE_LOG, Git, NoAnswer, is_in_repository
from vaultindex.formats.agent_task.comments import with_both_sides_comments
from vaultindex.formats.agent_task.editing import with_fields, with_uids
from vaultindex.formats.agent_task.parsing import parse_task_file
from vaultindex.formats.conflicts import conflict_lines, settle_conflicts
from vaultindex.vault import Vault

# Lines that two clones change without meaning different things. `blocks` is rebuilt afterwards.
_BOOKKEEPING = ("updated", "blocks")


class _Survey(NamedTuple):
    duplicates: dict[int, list[Stored]]
    """By the id that they share, the oldest first."""
    new_ids: dict[str, int]
    """By path, for all but the oldest."""
    dependents: list[Stored]


def repair(folder: TaskFolder) -> list[str]:
    """Stage the repairs, and describe each. Every clone decides alike, so repairs merge."""
    if not folder.exists():
        return []
    folder.lock()
    troubled = read_tasks(folder, TaskIndex.with_problems)
    merge = partial(with_both_sides_comments, keys=_BOOKKEEPING)
    settled, done = [], []
    for task in troubled:
        if outcome := settle(folder.vault, task.path, merge, _BOOKKEEPING):
            settled.append(task)
            done.append(outcome)
    survey = read_tasks(folder, _survey)
    for task in survey.dependents:
        if _redirect(folder, survey, task):
            done.append(f"Updated the ids that {task.path} names.")
    for task_id, tasks in survey.duplicates.items():
        for task in tasks[1:]:
            new_id = survey.new_ids[task.path]
            folder.vault.edit(task.path, partial(with_fields, fields={"id": new_id}), verbatim=True)
            rename(folder, task.path, folder.path_for(new_id, task.file.subject or ""))
            folder.retire(new_id)
            done.append(f'Task {task_id}, "{task.file.subject}", is now task {new_id}.')

    moved = [task for tasks in survey.duplicates.values() for task in tasks]
    mirrors = {task.id for task in (*settled, *moved)} | set(survey.new_ids.values())
    mirrors |= {blocker for task in moved for blocker in task.listed_blockers}
    _rebuild_mirrors(folder, mirrors)
    return done


def settle(
    vault: Vault, path: str, merge: Callable[[str], str | None], keys: Collection[str] = ()
) -> str | None:
    """Settle all of a note's conflicts by `merge`, or else those that concern only these keys.

    Says what was done, if anything.
    """
    note = vault.text(path, lenient=True)
    text = note.text
    if not any(conflict_lines(text)):
        return None
    simpler = settle_conflicts(text, keys)
    new = (merge(simpler) or simpler) if any(conflict_lines(simpler)) else simpler
    if new == text:
        return None
    vault.edit(path, lambda _: new, etag=note.etag, verbatim=True)
    if any(conflict_lines(new)):
        return f"Merged only a part of {path}."
    return f"Settled the merge conflict in {path}."


def _survey(index: TaskIndex) -> _Survey:
    duplicates = {
        task_id: sorted(tasks, key=lambda task: (task.file.created, task.path))
        for task_id, tasks in groupby(index.duplicates(), key=lambda task: task.id)
    }
    new_ids, last = {}, 0
    for tasks in duplicates.values():
        for task in tasks[1:]:
            new_ids[task.path] = last = index.next_id(after=last)
    return _Survey(duplicates, new_ids, index.with_stale_ids())


def _redirect(folder: TaskFolder, survey: _Survey, task: Stored) -> bool:
    """Give a task's blockers and parent the ids that they will have. Returns whether any differ."""
    uids: dict[int, str | None] = {}

    def final_ids(written: int, key: str) -> list[int]:
        target = task.renumbered.get(written, written)
        uid = task.file.uids.get(str(written))
        meant = {target: uid}
        if rivals := survey.duplicates.get(target):
            chosen = _meant(folder, task, key, uid, rivals)
            meant = {survey.new_ids.get(each.path, each.id): each.file.uid for each in chosen}
        if len(meant) > 1:
            outcome = "is blocked by all" if key == "blockedBy" else "has the first as its parent"
            remark(f"{task.path} may have meant any of {some(meant)}, and now {outcome}. Check it.")
        uids.update(meant)
        return list(meant)

    fields: dict[str, object] = {}
    blockers = [new for old in task.file.blocked_by for new in final_ids(old, "blockedBy")]
    if blockers != task.file.blocked_by:
        fields["blockedBy"] = list(dict.fromkeys(blockers))
    if task.file.parent is not None:
        parent = next(iter(final_ids(task.file.parent, "parent")), None)
        if parent != task.file.parent:
            fields["parent"] = parent
    if fields:
        folder.vault.edit(
            task.path, lambda text: with_uids(with_fields(text, fields), uids), verbatim=True
        )
    return bool(fields)


def _meant(
    folder: TaskFolder, task: Stored, key: str, uid: str | None, rivals: list[Stored]
) -> list[Stored]:
    """Which of the tasks that share an id this one named. Several, if nothing tells."""
    if uid:
        exact = [rival for rival in rivals if rival.file.uid == uid]
        # A task without a uid may have lost it to telos-mcp.
        return exact[:1] or [rival for rival in rivals if rival.file.uid is None]
    if key == "blockedBy":
        rivals = [rival for rival in rivals if task.id in rival.file.blocks] or rivals
    return rivals if len(rivals) == 1 else _known_to_its_author(folder, task, key, rivals)


def _known_to_its_author(
    folder: TaskFolder, task: Stored, key: str, rivals: list[Stored]
) -> list[Stored]:
    """Those that existed in the commit that wrote the task's line, or were added with it."""
    if not is_in_repository(folder.root):
        return rivals
    git = Git(folder.root)
    paths = ("--", *(f":(literal){rival.path}" for rival in rivals))
    try:
        last_change = ("-1", "--format=%H", f"-G^{key}:", "--", f":(literal){task.path}")
        if not (commit := git.ask(*SAFE_LOG, *last_change)):
            return rivals
        present = git.ask("ls-tree", "-z", "--name-only", commit, *paths).split("\0")
        # After a rebase, both are present.
        added_with_it = ("--format=", "--name-only", "-z", "--relative", "--diff-filter=A")
        added = git.ask(*SAFE_LOG, *added_with_it, f"{commit}^!", *paths).split("\0")
    except NoAnswer:
        return rivals
    for known in (added, present):
        if found := [rival for rival in rivals if rival.path in known]:
            return found
    return rivals


def _rebuild_mirrors(folder: TaskFolder, ids: Collection[int]) -> None:
    def dependents(index: TaskIndex) -> dict[str, list[int]]:
        tasks = index.with_ids(ids)
        return {task.path: index.ids_linking_to(task, to_parent=False) for task in tasks}

    for path, blocks in read_tasks(folder, dependents).items():
        file = parse_task_file(folder.vault.text(path, lenient=True).text)
        if sorted(file.blocks) != blocks and not file.problems:
            folder.vault.edit(path, partial(with_fields, fields={"blocks": blocks}), verbatim=True)
