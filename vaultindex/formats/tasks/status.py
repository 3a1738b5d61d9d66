"""Change a task's status as the Tasks plugin does: dates, next occurrence and deletion."""

import re
from datetime import date
from typing import NamedTuple

from vaultindex.errors import VaultError
from vaultindex.formats.tasks.fields import FIELD_ORDER, field_text, read_task, with_field
from vaultindex.formats.tasks.line import FIELDS, TaskLine
from vaultindex.formats.tasks.next_occurrence import next_occurrence
from vaultindex.formats.tasks.recurrence import is_read_whole, normalise_rule, parse_rule
from vaultindex.formats.tasks.settings import Status, TaskSettings, real_date

_USUAL_SYMBOLS = {"DONE": "x", "TODO": " ", "IN_PROGRESS": "/", "CANCELLED": "-"}
_OTHER_NAMES = {
    "COMPLETE": "DONE",
    "COMPLETED": "DONE",
    "INCOMPLETE": "TODO",
    "CANCELED": "CANCELLED",
}
_DATAVIEW_RULE = re.compile(r"[\[(] *repeat::")


class Outcome(NamedTuple):
    lines: list[str]
    """What replaces the task's line."""
    caveat: str | None = None


class _NoOccurrence(Exception):
    """Says why."""


def change_status(
    line: str, asked: str, today: date, settings: TaskSettings, has_children: bool = False
) -> Outcome:
    """`asked` is "toggle", a symbol, or a status's type or name."""
    task = read_task(line, settings)
    toggles = asked.strip().lower() == "toggle"
    old = task.status
    new = settings.status(old.next_symbol) if toggles else _status_named(asked, settings)
    if len(new.symbol) != 1:
        raise VaultError(f'The status "{old.name}" has no next symbol. Name the status to set.')
    if not task.passes_global_filter or (new == old and not toggles):
        return Outcome([line[: task.symbol_column] + new.symbol + line[task.symbol_column + 1 :]])

    stamps: dict[str, str | None] = {}
    for name, kind, is_on in (
        ("done", "DONE", settings.set_done_date),
        ("cancelled", "CANCELLED", settings.set_cancelled_date),
    ):
        if old.type == kind != new.type:
            line = with_field(line, name, None, settings)
        elif old.type != kind:
            stamps[name] = today.isoformat() if new.type == kind and is_on else None
    changed = _rebuilt(line, new, stamps, settings)
    if new.type != "DONE" or old.type == "DONE":
        return Outcome([changed])

    deletes = task.on_completion == "delete"
    if not any(field[0] == "recurrence" for field in task.trailing):
        if deletes and has_children:
            return Outcome([changed], "The task was not deleted, because items are nested in it.")
        return Outcome([] if deletes else [changed], _about_unread_rule(task.description, settings))
    try:
        following = _next_line(line, _recurring_status(new, settings), today, settings)
    except _NoOccurrence as why:
        return Outcome([changed], f"There is no next occurrence: {why}.")
    if deletes:
        return Outcome([following])
    return Outcome(
        [changed, following] if settings.recurrence_on_next_line else [following, changed]
    )


def _about_unread_rule(description: str, settings: TaskSettings) -> str | None:
    as_emoji = FIELDS["recurrence"][0] in description
    as_field = bool(_DATAVIEW_RULE.search(description))
    if not (as_emoji or as_field):
        return None
    if as_field if settings.dataview else as_emoji:
        return "It does not recur: a rule counts only at the line's end."
    name = "Dataview" if settings.dataview else "emoji"
    example = field_text("recurrence", "every day", settings).strip()
    return f'It does not recur: this vault\'s Tasks format is {name}, where a rule is "{example}".'


def _status_named(asked: str, settings: TaskSettings) -> Status:
    name = asked.strip() or " "
    if len(name) == 3 and name[::2] == "[]":
        name = name[1]
    if len(name) == 1 and name.isprintable():
        return settings.status(name)
    kind = name.upper().replace(" ", "_").replace("-", "_")
    kind = _OTHER_NAMES.get(kind, kind)
    statuses = [settings.status(_USUAL_SYMBOLS.get(kind, " ")), *settings.statuses.values()]
    fitting = [status for status in statuses if status.type == kind]
    fitting += [status for status in statuses if status.name.lower() == name.lower()]
    if not fitting:
        known = ", ".join(f"[{each.symbol}] {each.name}" for each in settings.statuses.values())
        raise VaultError(
            f'This vault has no status "{name[:40]}". Use done, todo, in_progress, cancelled, '
            f"toggle, or a symbol. Its Tasks settings define: {known}."
        )
    return fitting[0]


def _recurring_status(done: Status, settings: TaskSettings) -> Status:
    """The first TODO status in the cycle that follows `done`, or else the first in progress."""
    cycle = [done]
    for _ in settings.statuses:
        cycle.append(settings.status(cycle[-1].next_symbol or " "))
    open_ones = (each for kind in ("TODO", "IN_PROGRESS") for each in cycle if each.type == kind)
    return next(open_ones, settings.status(" "))


def _next_line(line: str, status: Status, today: date, settings: TaskSettings) -> str:
    task = read_task(line, settings)
    for name, value in _next_dates(task, today, settings).items():
        line = with_field(line, name, value, settings)
    for name in ("done", "cancelled", "created", "id", "depends_on"):
        line = with_field(line, name, None, settings)
    created = today.isoformat() if settings.set_created_date else None
    return _rebuilt(line, status, {"created": created}, settings, keep_block_link=False)


def _next_dates(task: TaskLine, today: date, settings: TaskSettings) -> dict[str, str | None]:
    written = task.reference_date(settings)
    reference = real_date(written) if written else today
    if reference is None:
        raise _NoOccurrence(f"{written} is not a date")
    text = [value for name, value, _, _ in task.trailing if name == "recurrence"][-1]
    rule = parse_rule(text)
    if rule is None:
        raise _NoOccurrence(f'the Tasks plugin cannot read the rule "{text[:100]}"')
    day = next_occurrence(rule, today if rule.when_done else reference)
    if day is None:
        raise _NoOccurrence("the rule has run out")
    dates: dict[str, str | None] = {}
    for name in ("start", "scheduled", "due"):
        if old := real_date(getattr(task, name)):
            try:
                dates[name] = (old + (day - reference)).isoformat()
            except OverflowError:
                raise _NoOccurrence("it is outside the calendar") from None
    if settings.remove_scheduled_on_recurrence and (task.start or task.due):
        dates["scheduled"] = None
    return dates


def _rebuilt(
    line: str,
    status: Status,
    changes: dict[str, str | None],
    settings: TaskSettings,
    keep_block_link: bool = True,
) -> str:
    """In the plugin's order and spelling, but with the fields that it would drop or garble."""
    task = read_task(line, settings)
    fields = [(name, value) for name, value in changes.items() if value]
    fields += (field[:2] for field in reversed(task.trailing) if field[0] not in ("tag", *changes))
    fields.sort(key=lambda field: FIELD_ORDER.index(field[0]))
    marker = line[: task.symbol_column - 1].rstrip()
    parts = [f"{marker} [{status.symbol}] {task.description}"]
    parts += (field_text(name, _tidied(name, value), settings) for name, value in fields)
    if task.block_link and keep_block_link:
        parts.append(f" {task.block_link}")
    if line.endswith("  "):
        parts.append(line[len(line.rstrip(" ")) :])
    return "".join(parts)


def _tidied(name: str, value: str) -> str:
    if name == "recurrence":
        return (is_read_whole(value) and normalise_rule(value)) or value.strip()
    if name == "on_completion" and value.lower() in ("keep", "delete"):
        return value.lower()
    return value.replace(" ", "")
