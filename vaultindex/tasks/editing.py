"""Change a task's line where it stands, and then move it if that is asked."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from vaultindex.calls.call import remark
from vaultindex.errors import VaultError
from vaultindex.formats.markdown.containment import with_rules_apart
from vaultindex.formats.markdown.note import parse_note
from vaultindex.formats.markdown.records import Checkbox, Note
from vaultindex.formats.tasks.fields import edit_fields, read_task
from vaultindex.formats.tasks.settings import OPEN_TYPES, TaskSettings
from vaultindex.formats.tasks.status import Outcome, change_status
from vaultindex.formats.tasks.twins import comparable
from vaultindex.notes.seen_twins import recall_twin
from vaultindex.tasks import placement
from vaultindex.tasks.adding import target_named
from vaultindex.tasks.results import Task, written_tasks
from vaultindex.tasks.tracking import Place, Splice, Target, tracker_of
from vaultindex.tasks.values import Values
from vaultindex.text.lines import splice
from vaultindex.vault import Vault


class _Edited(NamedTuple):
    text: str
    boxes: list[Checkbox]
    """The tasks now in the line's place."""
    note: Note | None
    """None unless it had to be parsed again."""


def edit_task(
    vault: Vault,
    id: str,
    expected: str,
    status: str | None,
    values: Values,
    move_to: str | None = None,
    heading: str | None = None,
) -> list[Task]:
    if not (values.fields() or status or values.changes_text or move_to or heading):
        raise VaultError(
            "There is nothing to change. Give status, description, due, scheduled, start, "
            "priority, recurrence, tags, move_to or heading. To remove a date, priority or "
            'recurrence, give "none": null leaves it as it is.'
        )
    parts = re.fullmatch(r"(?s)(.+):([0-9]{1,9})", id.strip())
    if not parts:
        raise VaultError(f'"{id[:200]}" is not a task id. It looks like "Folder/Note.md:12".')
    asked = Place(vault.locate_note(parts[1]), int(parts[2]))
    target = Target(asked.path, heading)
    if move_to:
        target = target_named(vault, move_to, heading, values.today)
    # The markdown format of a query puts the id after each line.
    expected = expected.rstrip().removesuffix(f"<!-- {parts[0]} -->")

    edit = _Edit(vault, asked, expected, status, values, heading)
    path, edited = edit.stage()
    # In a batch, a sub-item may have gone there already with its parent, and should stay in it.
    is_there = edit.followed and edit.followed.carried_to == (target.path, target.heading)
    if not (edited.boxes and (move_to or heading)) or is_there:
        return written_tasks(vault, path, edited.boxes, edited.note)
    from vaultindex.tasks.moving import move_task

    own_lines = range(edited.boxes[0].line, edited.boxes[-1].line + 1)
    return move_task(vault, path, edited.note or parse_note(edited.text), own_lines, target)


@dataclass
class _Edit:
    vault: Vault
    asked: Place
    expected: str
    status: str | None
    values: Values
    heading: str | None

    def __post_init__(self) -> None:
        self.settings = self.vault.settings().tasks
        self.tracker = tracker_of(self.vault.change_set())
        self.seen = recall_twin(self.vault, str(self.asked), self.expected)
        self.followed = self.tracker.follow(self.asked, self.expected, self.seen, self.settings)
        self.path = self.followed.now.path if self.followed else self.asked.path

    def stage(self) -> tuple[str, _Edited]:
        results = []

        def change(old: str) -> str:
            results.append((old, self._edited(old)))
            return results[0][1].text

        self.vault.edit(self.path, change, verbatim=True)
        ((old, edited),) = results
        if old.count("^") > edited.text.count("^"):
            from vaultindex.notes.links import remark_on_lost_anchors

            remark_on_lost_anchors(self.vault, self.path, old, edited.text)
        return self.path, edited

    def _edited(self, old: str) -> _Edited:
        note = parse_note(old)
        box, first_note, first_line = self._find(old, note)
        lines = note.text.split("\n")
        self.values.check_secrets(old, self.heading)
        outcome = Outcome([_with_values(box.text, self.path, self.values, self.settings)])
        if self.status:
            has_children = placement.has_children(lines, box.line)
            outcome = change_status(
                outcome.lines[0], self.status, self.values.today, self.settings, has_children
            )
        if outcome.lines == [box.text]:
            return _Edited(old, [box], note)
        first_lines = lines if first_note is note else first_note.text.split("\n")
        if _is_repeat(first_lines, self.asked.line, first_line, outcome.lines, self.settings):
            raise VaultError(
                f'This edit has been made already, at "{self.asked}". Nothing was written.'
            )
        self._remark_on(note, box, outcome)
        new = splice(old, box.line - 1, box.line, outcome.lines)
        added = len(outcome.lines)
        if not added and (parted := with_rules_apart(new, old)) != new:
            new, added = parted, 1
        self.tracker.record(old, new, Splice(Place(self.path, box.line), 1, added))
        boxes = [box._replace(line=n, text=text) for n, text in enumerate(outcome.lines, box.line)]
        is_risky = placement.may_change_structure(lines, box.line, outcome.lines)
        if not (is_risky or _has_twin(note, box, boxes)):
            return _Edited(new, boxes, None)
        replaced, written = range(box.line, box.line + 1), range(box.line, box.line + len(boxes))
        return _Edited(
            new, boxes, placement.check_structure(note, new, replaced, written, len(boxes))
        )

    def _find(self, text: str, note: Note) -> tuple[Checkbox, Note, int]:
        """The task, and its note and line before this change edited the note."""
        if self.followed and self.tracker.knows(self.path, text):
            for box in note.checkboxes:
                if box.line == self.followed.now.line:
                    return box, self.followed.first_note, self.followed.first_line
        box = placement.find_task(
            note, self.path, self.asked.line, self.expected, self.seen, self.settings
        )
        return box, note, box.line

    def _remark_on(self, note: Note, box: Checkbox, outcome: Outcome) -> None:
        remark(f"{'Replaced' if outcome.lines else 'Deleted on completion'}: {box.text}")
        if outcome.caveat:
            remark(outcome.caveat)
        old = read_task(box.text, self.settings)
        if not (old.recurrence and old.status.type == "DONE" and outcome.lines):
            return
        if read_task(outcome.lines[0], self.settings).status.type in OPEN_TYPES:
            remark(_about_next_occurrence(note, box, self.path, self.settings))


def _about_next_occurrence(note: Note, box: Checkbox, path: str, settings: TaskSettings) -> str:
    """For a recurring task that is reopened."""
    task = read_task(box.text, settings)
    for other in sorted(note.checkboxes, key=lambda each: abs(each.line - box.line)):
        found = read_task(other.text, settings)
        is_same = (found.description, found.recurrence) == (task.description, task.recurrence)
        if is_same and found.status.type in OPEN_TYPES:
            return (
                f'Its next occurrence stays, at "{path}:{other.line}": {other.text.strip()} '
                "Cancel that one if it is not wanted: completing this task again adds another."
            )
    return "The note has no open next occurrence of it. Completing it again adds one."


def _has_twin(note: Note, replaced: Checkbox, boxes: list[Checkbox]) -> bool:
    texts = {comparable(box.text) for box in boxes}
    return any(comparable(box.text) in texts for box in note.checkboxes if box is not replaced)


def _with_values(line: str, path: str, values: Values, settings: TaskSettings) -> str:
    task = read_task(line, settings)
    present = {"due": task.due, "scheduled": task.scheduled, "start": task.start}
    if not any(present.values()) and (day := settings.filename_date(path)):
        present["scheduled"] = day.isoformat()
    fields = values.fields(present)
    edited = edit_fields(line, values.edited_text(task, settings), fields, settings)
    if "scheduled" in fields and fields["scheduled"] is None:
        _check_not_scheduled_by_name(edited, path, settings)
    return edited


def _check_not_scheduled_by_name(line: str, path: str, settings: TaskSettings) -> None:
    task = read_task(line, settings)
    if not (task.due or task.start) and (day := settings.filename_date(path)):
        raise VaultError(
            f"Nothing was written: without dates, the task is scheduled for {day} by its note's "
            "name. Give it another date instead."
        )


def _is_repeat(
    lines: list[str], asked: int, found: int, new_lines: list[str], settings: TaskSettings
) -> bool:
    """Whether the result is there already, and the line found is a twin or the next occurrence."""

    def is_at(line: int) -> bool:
        return lines[line - 1 : line - 1 + len(new_lines)] == new_lines

    if len(new_lines) == 2 and settings.set_done_date:
        # Without a done date, today's completion looks like any earlier one.
        return is_at(asked) or is_at(found) or is_at(found - 1)
    return bool(new_lines) and asked != found and is_at(asked)
