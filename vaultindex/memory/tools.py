"""The memory tools. Each argument is redacted before it becomes a file name or is formatted."""

import os
import sys
from datetime import UTC, date, datetime
from typing import Annotated, Any

from vaultindex.calls.call import current_call, present, remark
from vaultindex.calls.declaration import Meaning, tool
from vaultindex.calls.paging import Window
from vaultindex.calls.shortening import leading
from vaultindex.dates.phrases import about_bare_weekday, parse_date
from vaultindex.errors import VaultError
from vaultindex.files.git import is_shared, set_merge_driver
from vaultindex.files.names import safe_name
from vaultindex.files.slugs import slugify
from vaultindex.files.writer import Written
from vaultindex.formats.markdown.appending import append
from vaultindex.formats.markdown.containment import contained
from vaultindex.formats.markdown.frontmatter_edit import set_lines
from vaultindex.formats.markdown.sections import find_section
from vaultindex.formats.markdown.yaml_writing import yaml_value
from vaultindex.memory.context import project_context
from vaultindex.memory.decisions import Decisions, as_superseded
from vaultindex.memory.git_snapshot import git_snapshot
from vaultindex.memory.layout import Content, render_sections, title_line
from vaultindex.memory.projects import (
    DECISIONS,
    SESSIONS,
    STATE,
    Project,
    known_projects,
    newest_sessions,
    remark_if_unknown,
)
from vaultindex.memory.searching import search
from vaultindex.memory.state import TITLES, refuse_unclosed_block, standard_titles, with_sections
from vaultindex.notes.daily import periodic_note
from vaultindex.notes.period_settings import Period
from vaultindex.notes.side_effects import remark_if_new
from vaultindex.redaction.secrets import redact, redact_value
from vaultindex.vault import Vault

_DECISION_SLUG_BYTES = 100
_SESSIONS_SEARCHED_FOR_COMMITS = 10


@tool("memory")
def get_project_context(
    vault: Vault,
    project: Annotated[str, "Omit to list the projects"] = "",
    recent_sessions: int = 5,
    recent_decisions: int = 10,
) -> dict[str, Any]:
    """Call before substantial work: a project's state, standing decisions, open tasks and newest
    notes."""
    if min(recent_sessions, recent_decisions) < 0:
        raise VaultError("recent_sessions and recent_decisions cannot be negative.")
    if project.strip():
        named = Project.named(vault, project)
        return project_context(vault, named, recent_sessions, recent_decisions)
    known = known_projects(vault)
    shown = leading(known, (current_call().budget or sys.maxsize) - len('{"projects":[]}'))
    if len(shown) < len(known):
        remark(f"Showing {len(shown)} of {len(known)} projects.")
    return {"projects": shown}


@tool("memory", effect="adds")
def capture_work_session(
    vault: Vault,
    project: str,
    summary: str,
    changes: list[str] | None = None,
    decisions: list[str] | None = None,
    open_questions: list[str] | None = None,
    next_steps: list[str] | None = None,
    repository_path: Annotated[str, "Absolute; adds the branch, commit and changed files"] = "",
) -> dict[str, object]:
    """Call after substantial work: record the session. No trivia or secrets."""
    _require(summary=summary)
    named = _project_to_write(vault, project)
    sections: dict[str, Content] = {
        "Summary": summary,
        "Git": _git_section(vault, named, repository_path.strip()),
        "Changes": changes,
        "Decisions": decisions,
        "Open Questions": open_questions,
        "Next Steps": next_steps,
    }
    body = render_sections(_redacted(sections), level=3)
    now = datetime.now().astimezone()
    entry = f"## {now:%H:%M} {now.tzname()}\n\n{body}"
    path = _session_path(vault, named, now)
    written = vault.edit(path, lambda text: append(text, entry).text, initial="")
    # Overrides a vault's merge=union, which would shuffle two entries' lines into one another.
    set_merge_driver(vault.files_to_change(), written.path.rpartition("/")[0], "*.md", "text")
    named.record_owner(vault)
    return _result(written, "Appended work session")


@tool("memory", effect="adds")
def record_decision(
    vault: Vault,
    project: str,
    title: str,
    context: str,
    decision: str,
    rationale: str = "",
    consequences: list[str] | None = None,
    alternatives: list[str] | None = None,
    related_files: list[str] | None = None,
    supersedes: Annotated[str, "Path or title of the decision it replaces"] = "",
) -> dict[str, object]:
    """Call when a design decision lands: write it as a new note. Never overwrites."""
    _require(title=title, decision=decision)
    named = _project_to_write(vault, project)
    earlier = vault.read(lambda db: Decisions(db, f"{named.folder}/{DECISIONS}"))
    replaced = earlier.to_supersede(supersedes) if supersedes.strip() else None
    title = " ".join(redact(title).split())
    today = datetime.now().date().isoformat()
    sections: dict[str, Content] = {
        "Context": context,
        "Decision": decision,
        "Rationale": rationale,
        "Consequences": consequences,
        "Alternatives Considered": alternatives,
        "Related Files": related_files,
    }
    properties = {"type": "decision", "project": yaml_value(named.slug), "date": today}
    properties |= {"status": "accepted", "tags": "[architecture, decision]"}
    if (order := earlier.next_order(today)) > 1:
        properties["order"] = str(order)
    if replaced:
        properties["supersedes"] = yaml_value(replaced.link)
    body = render_sections(_redacted(sections), level=2)
    text = set_lines(f"\n{contained(title_line(title), level=0)}\n\n{body}\n", properties)

    name = safe_name(f"{today}-{slugify(title) or 'decision'}", _DECISION_SLUG_BYTES).rstrip("-")
    written = _create_numbered(vault, f"{named.folder}/{DECISIONS}/{name}", text)
    named.record_owner(vault)
    if replaced is None:
        return _result(written, "Recorded decision")
    vault.edit(replaced.path, lambda old: as_superseded(old, written.path), verbatim=True)
    return _result(written, f"Recorded decision; it supersedes {replaced.path}")


@tool("memory", effect="changes")
def update_project_state(
    vault: Vault,
    project: str,
    objective: str | None = None,
    current_state: str | None = None,
    architecture: list[str] | None = None,
    completed: list[str] | None = None,
    in_progress: list[str] | None = None,
    blocked: list[str] | None = None,
    next_steps: list[str] | None = None,
    important_files: list[str] | None = None,
    notes: list[str] | None = None,
    replace: Annotated[bool, "Clear the omitted sections"] = False,
) -> dict[str, object]:
    """Set sections of a project's concise current state. An omitted one is kept; an empty one is
    cleared."""
    named = _project_to_write(vault, project)
    contents: list[Content] = [objective, current_state, architecture, completed, in_progress]
    contents += [blocked, next_steps, important_files, notes]
    sections = _redacted(dict(zip(TITLES, contents, strict=True)))
    now = datetime.now().astimezone().isoformat(timespec="seconds")
    properties = {"type": "project-state", "project": yaml_value(named.slug), "updated": now}
    path, blank = f"{named.folder}/{STATE}", "\n# Project State\n"

    omitted = [] if replace else [title for title, content in sections.items() if content is None]

    def change(text: str) -> str:
        refuse_unclosed_block(text, path, named.slug)
        text = set_lines(text if text.strip() else blank, properties)
        return with_sections(text, sections, named.slug, keep=omitted)

    written = vault.edit(path, change, initial=blank, keep_old=True)
    named.record_owner(vault)
    in_note = standard_titles(written.text, sections, named.slug)
    kept = [title for title in omitted if title in in_note]
    old_version = f"; the old version is {written.trashed}" if written.trashed else ""
    return _result(written, f"Updated project state{old_version}") | present(kept=kept or None)


@tool("memory")
def search_memory(
    vault: Vault,
    query: Annotated[str, 'Words or a question; "a phrase", -word, prefix*'] = "",
    project: Annotated[str, "Default: all projects"] = "",
    file: Annotated[str, "Only what names this source file"] = "",
    meaning: Meaning = True,
    limit: Annotated[int | None, "Default 20"] = None,
    offset: int = 0,
) -> list[dict[str, object]]:
    """Search project states, sessions, decisions and agent tasks, best match first."""
    window = Window(offset, limit, default_limit=20)
    named = Project.named(vault, project) if project.strip() else None
    if named:
        remark_if_unknown(vault, named)
    query, file = query.strip(), file.strip()
    return search(vault, query, file, named, window, meaning) if query or file else []


@tool("memory", effect="adds")
def append_daily_note(
    vault: Vault,
    content: str,
    heading: Annotated[str, "Created if missing"] = "",
    date: Annotated[str, 'YYYY-MM-DD or "yesterday"; default today'] = "",
    period: Period = "day",
) -> dict[str, object]:
    """Add markdown to the end of a daily (or `period`'s) note, or of one section of it."""
    _require(content=content)
    today = datetime.now().date()
    path, initial = periodic_note(vault, _day_named(date, today), period)
    content, heading = redact(content), redact(heading).strip()

    def add(text: str) -> str:
        if not heading:
            return append(text, contained(content, level=0)).text
        section = find_section(append(text, "-", heading, create=True).text, heading)
        return append(text, contained(content, section.heading.level), heading, create=True).text

    written = vault.edit(path, add, initial=initial)
    remark_if_new(vault, written)
    return _result(written, "Appended daily note")


def _day_named(text: str, today: date) -> date:
    """A week, month, quarter or year stands for a day inside it."""
    match text.lower().split():
        case [] | ["this", "week" | "month" | "quarter" | "year"]:
            return today
        case ["last", "quarter"]:
            text = "3 months ago"
        case ["next", "quarter"]:
            text = "in 3 months"
    if reading := about_bare_weekday(text, today):
        remark(reading)
    return parse_date(text, today)


def _project_to_write(vault: Vault, name: str) -> Project:
    project = Project.named(vault, name)
    remark_if_unknown(vault, project, only_if_similar=True)
    return project


def _session_path(vault: Vault, project: Project, now: datetime) -> str:
    """The day's note, or in a shared vault one that no other clone or branch writes."""
    folder = f"{project.folder}/{SESSIONS}"
    of_the_day = f"{folder}/{now.date()}.md"
    if not is_shared(vault.root, of_the_day):
        return of_the_day
    # The names sort by time: between time zones, and within a second.
    unique = f"{now.microsecond:05x}{os.urandom(2).hex()}"
    return f"{folder}/{now.astimezone(UTC):%Y-%m-%dT%H%M%SZ}-{unique}.md"


def _git_section(vault: Vault, project: Project, repository_path: str) -> Content:
    if not repository_path:
        return None
    sessions = vault.read(lambda db: newest_sessions(db, project))[:_SESSIONS_SEARCHED_FOR_COMMITS]
    earlier = [(day, vault.file_text(path, lenient=True).text) for day, path, _ in sessions]
    return git_snapshot(repository_path, vault, earlier)


def _create_numbered(vault: Vault, stem: str, text: str) -> Written:
    """Under the first free name of `stem.md`, `stem-2.md` and so on."""
    path, number = f"{stem}.md", 1
    while vault.exists(vault.locate(path)):
        number += 1
        path = f"{stem}-{number}.md"
    return vault.create(path, text)


def _require(**texts: str) -> None:
    for name, text in texts.items():
        if not text.strip():
            raise VaultError(f"{name} is empty, so there is nothing to record.")


def _redacted(sections: dict[str, Content]) -> dict[str, Content]:
    return {title: redact_value(content) for title, content in sections.items()}


def _result(written: Written, message: str) -> dict[str, object]:
    return {"path": written.path, "created": written.created, "message": message}
