"""The rows of a note that is an agent task, known by its own name and frontmatter."""

from typing import Any

from vaultindex.calls.call import to_json
from vaultindex.files.slugs import exact_slug
from vaultindex.formats.agent_task.parsing import (
    DEFAULT_PRIORITY,
    FINISHED,
    STATUSES,
    TaskFile,
    id_in_name,
    parse_task_file,
)
from vaultindex.formats.markdown.records import Note
from vaultindex.text.folding import fold_case

TABLES = ("agent_task_files", "agent_task_tags", "agent_task_edges")

_MOST_PROBLEMS = 3

Rows = dict[str, list[tuple[Any, ...]]]


def agent_task_rows(path: str, note: Note) -> Rows:
    folder, _, name = path.rpartition("/")
    named_id = id_in_name(name)
    may_have_subject = note.frontmatter_problem or "subject" in map(str.lower, note.properties)
    if named_id is None and not may_have_subject:
        return {}
    task = parse_task_file(note.text)
    task_id = task.id if named_id is None else named_id
    if task_id is None:
        return {}
    # `01-intro.md` with a subject is somebody's lecture note; a renamed task still has three signs.
    signs = [
        named_id is not None,
        task.id is not None,
        task.subject is not None,
        task.status in STATUSES,
    ]
    if signs.count(True) >= 3:
        return _task_rows(path, folder, task_id, task)
    if named_id is None:
        return {}
    return {
        "agent_task_files": [_file_row(folder, named_id, TaskFile(), startable=False)],
        "file_problems": [(path, note.frontmatter_problem)] if note.frontmatter_problem else [],
    }


def tag_slug(tag: str) -> str:
    """A tag matches in every spelling that would name one project."""
    return exact_slug(tag) or fold_case(tag.strip().removeprefix("#"))


def _task_rows(path: str, folder: str, task_id: int, task: TaskFile) -> Rows:
    status = task.status = task.status or "pending"
    if status not in STATUSES:
        task.problems.append(f'status "{status[:40]}" is none of {", ".join(STATUSES)}.')
    # What could not be read may be a blocker or an owner, so such a task is not handed out.
    startable = status == "pending" and not task.problems
    if task.id not in (None, task_id):
        task.problems.append(f"its name says {task_id} and its id line {task.id}; the name counts.")
    del task.problems[_MOST_PROBLEMS:]
    source = (folder, task_id, status in FINISHED)
    targets = [(False, blocker) for blocker in task.blocked_by]
    if task.parent is not None:
        targets.append((True, task.parent))
    return {
        "agent_task_files": [_file_row(folder, task_id, task, startable)],
        "agent_task_tags": [
            (slug, *source, _priority(task)) for slug in dict.fromkeys(map(tag_slug, task.tags))
        ],
        "agent_task_edges": [
            (to_parent, target, task.uids.get(str(target)), target, *source)
            for to_parent, target in targets
        ],
        "file_problems": [(path, f"Agent task: {problem}") for problem in task.problems],
    }


def _file_row(folder: str, task_id: int, task: TaskFile, startable: bool) -> tuple[Any, ...]:
    """With no status, it stands for a note that is only named like a task."""
    state = (task.status, task.status in FINISHED, startable, _priority(task), task.owner)
    details = to_json(vars(task)) if task.status else None
    texts = (task.subject or "", task.updated or None, to_json(task.tags), details)
    waiting = duplicate = False  # Triggers set them.
    return (folder, task_id, task.uid, *state, *texts, waiting, duplicate)


def _priority(task: TaskFile) -> int:
    return DEFAULT_PRIORITY if task.priority is None else task.priority
