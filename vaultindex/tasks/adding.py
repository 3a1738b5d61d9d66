"""Put task lines at the end of a note or a section."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from vaultindex.calls.call import remark
from vaultindex.errors import VaultError
from vaultindex.formats.markdown.appending import append
from vaultindex.formats.markdown.records import Note
from vaultindex.formats.markdown.sections import section_called, sections_of
from vaultindex.formats.tasks.fields import edit_fields
from vaultindex.notes.daily import daily_note
from vaultindex.notes.lookup import find_note_to_add_to
from vaultindex.notes.side_effects import remark_if_new
from vaultindex.tasks import placement
from vaultindex.tasks.results import Task, written_tasks
from vaultindex.tasks.tracking import Place, Splice, Target, tracker_of
from vaultindex.tasks.values import Values
from vaultindex.text.lines import split_lines
from vaultindex.vault import Vault


class Added(NamedTuple):
    start: Place
    note: Note
    splice: Splice
    """It also counts the blank lines and the heading that came with the lines."""


def add_task(vault: Vault, path: str | None, heading: str | None, values: Values) -> list[Task]:
    settings = vault.settings().tasks
    fields = values.fields()
    if settings.set_created_date:
        fields["created"] = values.today.isoformat()
    line = edit_fields(f"- [ ] {settings.global_filter}", values.new_text(), fields, settings)
    if path:
        target = target_named(vault, path, heading, values.today)
    else:
        daily = daily_note(vault, values.today)
        target = Target(daily.path, heading, daily.initial)
    added = add_lines(vault, target, [line], 1, lambda old: values.check_secrets(old, heading))
    boxes = [box for box in added.note.checkboxes if box.line == added.start.line]
    return written_tasks(vault, added.start.path, boxes, added.note)


def target_named(vault: Vault, name: str, heading: str | None, today: date) -> Target:
    """A bare name is the note of that name, wherever it is, rather than a new one at the top."""
    is_link = name.strip().startswith("[[")
    if "#" in name and not is_link:
        return Target(vault.locate_note(name), heading)
    path, linked_heading, initial = find_note_to_add_to(vault, name, today)
    return Target(path, heading or linked_heading, initial)


def add_lines(
    vault: Vault, target: Target, lines: list[str], tasks: int, check: Callable[[str], None]
) -> Added:
    """`tasks` of the lines are tasks. `check` is given the note's text, and may refuse."""
    # In a note that starts now, no heading can have been misspelt.
    is_new = not vault.exists(target.path)
    before, first = "", 0

    def change(old: str) -> str:
        nonlocal before, first
        check(old)
        heading = target.heading or placement.first_kanban_lane(old)
        before = old
        new, first = append(old, "\n".join(lines), heading, create=is_new)
        return new

    written = vault.edit(target.path, change, initial=target.initial, verbatim=True)
    note = placement.check_added(before, written.text, range(first, first + len(lines)), tasks)
    if written.created:
        remark(f'Created the note "{written.path}".')
    remark_if_new(vault, written)
    if target.heading:
        _remark_on_subsection(note, target.heading, first)
    old_lines, new_lines = split_lines(before), split_lines(written.text)
    unchanged = 0
    for old, new in zip(old_lines, new_lines[: first - 1], strict=False):
        if old.rstrip("\r\n") != new.rstrip("\r\n"):
            break
        unchanged += 1
    splice = Splice(Place(written.path, unchanged + 1), 0, len(new_lines) - len(old_lines))
    tracker_of(vault.change_set()).record(before, written.text, splice)
    return Added(Place(written.path, first), note, splice)


def _remark_on_subsection(note: Note, heading: str, line: int) -> None:
    above = [each for each in note.headings if each.line < line]
    if len(above) < 2 or above[-1].text == heading:
        return
    sections = sections_of(note.text, note)
    with suppress(VaultError):  # A heading that was just made may share its name with another.
        asked = section_called(heading, sections)
        if inner := [s.heading for s in sections if asked.start < s.heading.line < line <= s.stop]:
            remark(
                f'The task is under "{inner[-1].text[:200]}", because the section '
                f'"{asked.heading.text[:200]}" ends with that subsection.'
            )
