"""A project's context as markdown, for a person or for the start of a conversation."""

import re
from typing import Any

from vaultindex.formats.markdown.frontmatter import split_frontmatter
from vaultindex.memory.layout import title_line

_FENCE_OR_HEADING = re.compile(r"(?ms)^(```|~~~).*?^\1|^(?P<hashes>#{1,6})(?= )")


def as_markdown(context: dict[str, Any], remarks: list[str]) -> str:
    tasks = [task for task in context["open_tasks"] if "status" in task]
    running = [task for task in tasks if task["status"] == "in_progress"]
    checkboxes = [box for box in context["open_tasks"] if "status" not in box]
    state = re.sub(r"\A# Project State\s*", "", _body(context["project_state"]))
    parts = {
        "State": [_lowered(state, 1)],
        "Standing decisions": [f"- {each['title']}" for each in context["standing_decisions"]],
        "In progress": list(map(_task_line, running)),
        "To do, ready tasks first": [_task_line(task) for task in tasks if task not in running],
        "Open checkboxes": [f"- [ ] {box['description']} ({box['id']})" for box in checkboxes],
        "Recent sessions": list(map(_note, context["recent_sessions"])),
        "Recent decisions": list(map(_note, context["recent_decisions"])),
    }
    # Remarks come first, so that a reader that cuts the end still has them.
    blocks = [f"# {context['project']}", *(f"> {remark}" for remark in remarks)]
    for title, lines in parts.items():
        if body := "\n".join(lines).strip():
            blocks += [f"## {title}", body]
    return "\n\n".join(blocks)


def _task_line(task: dict[str, Any]) -> str:
    details = [f"P{task['priority']}"]
    if "owner" in task:
        details.append(task["owner"])
    if task["status"] == "in_progress" and "updated" in task:
        details.append(f"last changed {task['updated']}")
    elif task["status"] not in ("pending", "in_progress"):
        details.append(task["status"])
    if "parent" in task:
        details.append(f"part of {task['parent']}")
    if task["blockedBy"]:
        details.append(f"blocked by {', '.join(map(str, task['blockedBy']))}")
    if "openChildren" in task:
        details.append(f"waits for {', '.join(map(str, task['openChildren']))}")
    return f"- {task['id']}: {task['subject']} ({'; '.join(details)})"


def _note(note: dict[str, Any]) -> str:
    status = f" ({note['status']})" if "status" in note else ""
    body = _body(note["content"]).removeprefix(title_line(note["title"]) + "\n").strip()
    return f"##{title_line(note['title'] + status)}\n\n{_lowered(body, 2)}\n"


def _body(text: str) -> str:
    frontmatter = split_frontmatter(text)
    return text[frontmatter.end if frontmatter else 0 :].strip()


def _lowered(text: str, levels: int) -> str:
    """With its headings below those of the briefing."""

    def lower(found: re.Match[str]) -> str:
        return "#" * min(len(found[0]) + levels, 6) if found["hashes"] else found[0]

    return _FENCE_OR_HEADING.sub(lower, text)
