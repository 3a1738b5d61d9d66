"""What an agent should know about a project before it starts, within the size of one result."""

from collections.abc import Iterable, Iterator
from sqlite3 import Connection
from typing import Any, NamedTuple

from vaultindex.agent_tasks.queries import UNFINISHED, Filter, TaskIndex, read_tasks
from vaultindex.calls.call import current_call, present, remark, to_json
from vaultindex.calls.shortening import fitting, item_size, json_length, leading, some
from vaultindex.errors import VaultError
from vaultindex.formats.tasks.settings import STATUS_TYPES
from vaultindex.memory.decisions import Decisions
from vaultindex.memory.merging import merged_sessions
from vaultindex.memory.projects import (
    DECISIONS,
    SESSIONS,
    STATE,
    Project,
    newest_sessions,
    remark_if_unknown,
    task_folder,
)
from vaultindex.query.clauses import at_or_under
from vaultindex.text.folding import fold_case
from vaultindex.text.lines import with_lf
from vaultindex.vault import Vault

Item = dict[str, Any]

_UNLIMITED = 2**62
_SMALLEST_TASK = 70
# However old a note is, this much of it stays for as long as it is listed at all.
_LEAST_CONTENT = 240
_LONGEST_TITLE = 200
_MOST_NAMED = 8
_CUT = "[…]"
# The parts in the order in which they get room, each with the share kept for it if it needs that.
_SHARES = {"standing": 0.0, "state": 0.25, "tasks": 0.2, "notes": 0.2, "checkboxes": 0.05}

_OPEN_CHECKBOXES = f"""
SELECT path || ':' || line, description, markdown, count(*) OVER ()
FROM task_notes CROSS JOIN task_lines USING (file_id)
WHERE {{within}} AND +status < {STATUS_TYPES.index("DONE")}
ORDER BY path DESC, line LIMIT ?
"""


class _Note(NamedTuple):
    day: str
    kind: str
    """Its list in the result."""
    fields: Item

    def result(self, content: str) -> Item:
        return self.fields | {"content": content}


class _Listing(NamedTuple):
    """The first items of a list that may be longer."""

    items: list[Item]
    total: int


class _Memory(NamedTuple):
    state_path: str | None
    standing: list[Item]
    notes: list[_Note]
    totals: dict[str, int]
    checkboxes: _Listing
    troubled: list[str]


def project_context(
    vault: Vault, project: Project, sessions: int, decisions: int
) -> dict[str, Any]:
    """Room that one part does not need goes to the others."""
    context: dict[str, Any] = {"project": project.slug, "project_state": ""}
    lists = ("standing_decisions", "open_tasks", "recent_sessions", "recent_decisions")
    context |= {name: [] for name in lists}
    room = (current_call().budget or _UNLIMITED) - len(to_json(context))
    most_tasks = room // _SMALLEST_TASK + 1
    memory = vault.read(lambda db: _look_up(db, project, sessions, decisions, most_tasks))
    tasks = _agent_tasks(vault, project, most_tasks)
    state = _text(vault, memory.state_path) if memory.state_path else ""
    notes = list(_with_texts(vault, memory, room))
    needs = {
        "standing": _size(memory.standing),
        "state": json_length(state),
        "tasks": _size(tasks.items),
        "notes": _size(note.result(text) for note, text in notes),
        "checkboxes": _size(memory.checkboxes.items),
    }

    def room_for(part: str, left: int) -> int:
        later = list(_SHARES)[list(_SHARES).index(part) + 1 :]
        return left - sum(min(needs[other], int(room * _SHARES[other])) for other in later)

    standing = leading(memory.standing, room_for("standing", room))
    left = room - _size(standing)
    shown_state = _shortened(state, room_for("state", left))
    left -= json_length(shown_state)
    shown_tasks = leading(tasks.items, room_for("tasks", left))
    left -= _size(shown_tasks)
    shown_notes = list(_fitted(notes, room_for("notes", left)))
    left -= _size(result for _, result, _ in shown_notes)
    checkboxes = leading(memory.checkboxes.items, left)

    context["project_state"] = shown_state
    context["standing_decisions"] = standing
    context["open_tasks"] = shown_tasks + checkboxes
    shortened = [memory.state_path] if shown_state != state else []
    for note, result, is_whole in shown_notes:
        context[note.kind].append(result)
        if not is_whole:
            shortened.append(result["path"])

    if not tasks.total:
        remark_if_unknown(vault, project)
    _remark_on_left_out(
        (len(standing), len(memory.standing), "standing decisions", ""),
        (len(shown_tasks), tasks.total, "open agent tasks", f'task_list with tag "{project.slug}"'),
        (len(checkboxes), memory.checkboxes.total, "open checkboxes", "query_tasks"),
        (len(context["recent_sessions"]), memory.totals[SESSIONS], "session notes", ""),
        (len(context["recent_decisions"]), memory.totals[DECISIONS], "decisions' texts", ""),
    )
    if shortened:
        remark(f"Shortened at {_CUT}: {some(shortened, _MOST_NAMED)}. read_note gives all of one.")
    if memory.troubled:
        remark(f"These have a problem, such as a merge conflict: {some(memory.troubled, 5)}.")
    return context


def _look_up(db: Connection, project: Project, sessions: int, decisions: int, most: int) -> _Memory:
    decided = Decisions(db, f"{project.folder}/{DECISIONS}").all
    worked = newest_sessions(db, project)
    notes = [
        _Note(day, "recent_sessions", {"path": path, "title": title[:_LONGEST_TITLE]})
        for day, path, title in worked[:sessions]
    ]
    for each in decided[:decisions]:
        fields: Item = {"path": each.path, "title": each.title}
        if not each.stands:
            fields |= each.standing()
        notes.append(_Note(each.day, "recent_decisions", fields))
    notes.sort(key=lambda note: note.day, reverse=True)  # Within a day, each list keeps its order.
    within, parameters = at_or_under("path", project.folder)
    troubled = db.execute(f"SELECT DISTINCT path FROM file_problems WHERE {within}", parameters)
    return _Memory(
        _state_path(db, project),
        [{"path": each.path, "title": each.title} for each in decided if each.stands],
        notes,
        {SESSIONS: len(worked), DECISIONS: len(decided)},
        _open_checkboxes(db, project, most),
        [path for (path,) in troubled],
    )


def _state_path(db: Connection, project: Project) -> str | None:
    path = f"{project.folder}/{STATE}"
    found = db.execute(
        "SELECT path FROM files WHERE path_key = ? ORDER BY path != ?", (fold_case(path), path)
    ).fetchall()
    return found[0][0] if found else None


def _open_checkboxes(db: Connection, project: Project, limit: int) -> _Listing:
    within, parameters = at_or_under("path", project.folder)
    rows = db.execute(_OPEN_CHECKBOXES.format(within=within), (*parameters, limit)).fetchall()
    items = [
        {"id": place, "description": description, "originalMarkdown": markdown}
        for place, description, markdown, _ in rows
    ]
    return _Listing(items, rows[0][-1] if rows else 0)


def _agent_tasks(vault: Vault, project: Project, limit: int) -> _Listing:
    """In progress, then ready, then waiting; each by priority."""

    def tagged(index: TaskIndex) -> _Listing:
        tag, *others = project.tags
        wanted = Filter(UNFINISHED, tag=tag, order="briefing", other_tags=others)
        tasks: list[Item] = list(index.summaries(wanted, limit))
        total = index.count(wanted) if len(tasks) >= limit else len(tasks)
        children = index.open_children([task["id"] for task in tasks])
        return _Listing(
            [task | present(openChildren=children.get(task["id"])) for task in tasks], total
        )

    folder = task_folder(vault)
    return read_tasks(folder, tagged) if folder else _Listing([], 0)


def _size(items: Iterable[Item]) -> int:
    return sum(map(item_size, items))


def _text(vault: Vault, path: str) -> str:
    try:
        return with_lf(vault.file_text(path, lenient=True).text)
    except VaultError as error:
        remark(f"{path} is given without its text: {error}")
        return ""


def _with_texts(vault: Vault, memory: _Memory, room: int) -> Iterator[tuple[_Note, str]]:
    """Reads no more notes than could fit."""
    for note in memory.notes:
        text = _text(vault, note.fields["path"])
        if note.kind == "recent_sessions" and note.fields["path"] in memory.troubled:
            text = merged_sessions(text) or text  # Git's markers cut across the entries.
        if (room := room - _least_size(note, text)) < 0:
            return
        yield note, text


def _least_size(note: _Note, text: str) -> int:
    return item_size(note.result("")) + min(json_length(text), _LEAST_CONTENT)


def _fitted(notes: list[tuple[_Note, str]], room: int) -> Iterator[tuple[_Note, Item, bool]]:
    """The newest notes that fit, each with whether it is whole. The oldest are shortened first."""
    listed = []
    for note, text in notes:
        if _least_size(note, text) > room:
            break
        room -= _least_size(note, text)
        listed.append((note, text))
    for note, text in listed:
        least = min(json_length(text), _LEAST_CONTENT)
        # A day's newest entry is at the end of its session note.
        content = _shortened(text, least + room, keep_end=note.kind == "recent_sessions")
        room = room - (json_length(content) - least) if content == text else 0
        yield note, note.result(content), content == text


def _shortened(text: str, room: int, keep_end: bool = False) -> str:
    if json_length(text) <= room:
        return text
    part = fitting(text, room - len(_CUT), from_end=keep_end)
    return _CUT + part if keep_end else part + _CUT


def _remark_on_left_out(*parts: tuple[int, int, str, str]) -> None:
    """Each part is how many are shown, how many there are, of what, and where the others are."""
    counts = [
        f"{shown} of {total} {name}" + (f" (see {where})" if where else "")
        for shown, total, name, where in parts
        if shown < total
    ]
    if counts:
        remark(f"Showing {'; '.join(counts)}. search_memory finds older notes.")
