"""Change an agent task's file a line at a time, so that Obsidian and telos-mcp both read it."""

from collections.abc import Collection, Iterable, Mapping

from vaultindex.errors import VaultError
from vaultindex.formats.agent_task.comments import new_comment
from vaultindex.formats.agent_task.parsing import (
    KeyLines,
    comments_of,
    entries_of,
    ids_in,
    key_identity,
    parse_task_file,
)
from vaultindex.formats.conflicts import conflict_lines
from vaultindex.formats.markdown.frontmatter import split_frontmatter
from vaultindex.formats.markdown.frontmatter_edit import Entry, replace_entries
from vaultindex.formats.markdown.yaml_writing import yaml_value
from vaultindex.text.lines import line_end_of, splice, split_lines, with_lf


def with_fields(text: str, fields: Mapping[str, object]) -> str:
    """Give each key one line of valid YAML, or none for None. Comments and other lines stay."""
    lines, fence = _lines_and_fence(text)
    found = entries_of(lines[:fence])[0]
    end = line_end_of(text)
    new_lines = {}
    for key, value in fields.items():
        old = [entry for entry in found if key_identity(entry.key) == key_identity(key)]
        new_lines[key_identity(key)] = [line + end for line in _lines_for(key, value, old)]
    entries = [Entry(key_identity(old.key), old.key, old.start, old.stop) for old in found]
    return "".join(replace_entries(lines[:fence], entries, new_lines) + lines[fence:])


def _lines_for(key: str, value: object, old: list[KeyLines]) -> list[str]:
    """The key's new line, and the comments of the lines that it replaces."""
    lines = [] if value is None else [f"{key}: {_written(key, value)}"]
    for entry in old:
        trailing, below = comments_of(entry)
        if entry is old[0] and lines:
            lines[0] += trailing
        elif trailing:
            lines.append(trailing.strip())
        lines += below
    return lines


def with_ids(text: str, key: str, add: Iterable[int] = (), remove: Collection[int] = ()) -> str:
    """Change the list `blockedBy` or `blocks`. One that cannot be read is not overwritten."""
    lines, fence = _lines_and_fence(text)
    old: list[int] = []
    for entry in entries_of(lines[:fence])[0]:
        if key_identity(entry.key) == key_identity(key):
            try:
                old += ids_in(entry)
            except VaultError as error:
                raise VaultError(f"Mend {key} in the task's file first: {error}") from None
    new = [number for number in dict.fromkeys([*old, *add]) if number not in remove]
    return text if new == old else with_fields(text, {key: new})


def with_uids(text: str, new: Mapping[int, str | None]) -> str:
    """Keep `uids` in step with `blockedBy` and `parent`. `new` has those just linked to."""
    task = parse_task_file(text)
    known = task.uids | {str(task_id): uid for task_id, uid in new.items()}
    linked = map(str, dict.fromkeys([*task.blocked_by, task.parent]))
    uids = {task_id: uid for task_id in linked if (uid := known.get(task_id))}
    if uids == task.uids:
        return text
    return with_fields(text, {"uids": [f"{key}={uid}" for key, uid in uids.items()] or None})


def with_renumbered(text: str, new_ids: Mapping[int, int]) -> str:
    """Name by their present ids the blockers and the parent that have been given new ones."""
    if not new_ids:
        return text
    task = parse_task_file(text)
    blocked_by = list(dict.fromkeys(new_ids.get(old, old) for old in task.blocked_by))
    if blocked_by != task.blocked_by:
        text = with_fields(text, {"blockedBy": blocked_by})
    if task.parent is not None and task.parent in new_ids:
        text = with_fields(text, {"parent": new_ids[task.parent]})
    return with_uids(text, {new: task.uids.get(str(old)) for old, new in new_ids.items()})


def with_comment(text: str, comment: str, time: str) -> str:
    """Add an item below the comments, and leave every other line alone."""
    lines, fence = _lines_and_fence(text)
    above, new = new_comment(with_lf("".join(lines[fence + 1 :])), comment, time)
    at = fence + 1 + above
    return splice(text, at, at, new)


def with_description(text: str, description: str) -> str:
    lines, fence = _lines_and_fence(text)
    body = ["", *description.split("\n")] if description else []
    return splice(text, fence + 1, len(lines), body)


def _written(key: str, value: object) -> str:
    written = yaml_value(value, bare_dates=key in ("created", "updated"))
    if not isinstance(value, str) or written in (value, f'"{value}"'):
        return written
    # telos-mcp strips quotes but knows no escapes, and single quotes may need none.
    return f"'{value}'" if value.isprintable() and "'" not in value else written


def _lines_and_fence(text: str) -> tuple[list[str], int]:
    frontmatter = split_frontmatter(text)
    if frontmatter is None:
        raise VaultError("The task file has lost its frontmatter. Restore the --- lines around it.")
    if next(conflict_lines(frontmatter.source), None):
        raise VaultError("The task file has a git merge conflict. Settle it first.")
    return split_lines(text), frontmatter.lines - 1
