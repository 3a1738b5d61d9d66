"""Move a task, with all that is nested in it, to another section or note."""

from vaultindex.calls.call import remark
from vaultindex.calls.shortening import some
from vaultindex.changes.applying import ChangedMeanwhile
from vaultindex.errors import VaultError
from vaultindex.formats.markdown.containment import with_rules_apart
from vaultindex.formats.markdown.definitions import definitions, uses
from vaultindex.formats.markdown.links import anchor_key
from vaultindex.formats.markdown.note import parse_note
from vaultindex.formats.markdown.records import Note
from vaultindex.formats.tasks.fields import read_task
from vaultindex.formats.tasks.settings import TaskSettings
from vaultindex.formats.tasks.twins import without_margin
from vaultindex.index.rows.links import LinkResolver
from vaultindex.notes.carried_links import relinked_lines
from vaultindex.notes.links import remark_on_lost_anchors
from vaultindex.tasks import placement
from vaultindex.tasks.adding import add_lines
from vaultindex.tasks.relinking import follow_blocks
from vaultindex.tasks.results import Task, written_tasks
from vaultindex.tasks.tracking import Place, Splice, Target, tracker_of
from vaultindex.text.folding import fold_case
from vaultindex.text.lines import filled_range, splice, split_lines, with_lf
from vaultindex.vault import Vault


def move_task(vault: Vault, path: str, note: Note, own_lines: range, target: Target) -> list[Task]:
    """`own_lines` are the task's line, and that of its next occurrence if it has just got one."""
    lines = note.text.split("\n")
    last = next(item.last_line for item in note.list_items if item.line == own_lines[-1])
    moved = range(own_lines.start, filled_range(lines, 0, last)[1] + 1)
    block = _outdented(lines[moved.start - 1 : moved.stop - 1])
    tasks = [box.text for box in note.checkboxes if box.line in moved]
    is_other_note = target.path != path
    if is_other_note and any(link.line in moved for link in note.links):
        block = vault.read(lambda db: relinked_lines(LinkResolver(db), block, path, target.path))

    ids = (block_id.id for block_id in note.block_ids if block_id.id_line in moved)
    anchors = {anchor_key(f"^{id}") for id in ids} if is_other_note else set()

    used = _definitions_used(block, note.text) if is_other_note else {}
    left_behind: list[str] = []

    def check(target_text: str) -> None:
        left_behind[:] = _undefined(used, target_text, target.path)
        if anchors and (taken := anchors & _block_anchors(parse_note(target_text))):
            raise VaultError(
                f'"{target.path}" has a block {min(taken)} too, so links could lead to the wrong '
                "one. Change one of the two ids first."
            )

    # Adding comes first, because a heading may be given by its line.
    added = add_lines(vault, target, block, len(tasks), check)
    if not is_other_note and added.splice.start.line <= moved.start:
        moved = range(moved.start + added.splice.added, moved.stop + added.splice.added)
    source = note if is_other_note else added.note
    rest, start = _remove(vault, path, source, moved, added.start, target)

    result = added.note if is_other_note else rest
    if anchors:
        relinked = follow_blocks(vault, anchors - _block_anchors(rest), path, target.path)
        if relinked:
            remark(f"Files whose links follow the moved block: {len(relinked)}.")
        if target.path in relinked:
            result = parse_note(relinked[target.path])
        remark_on_lost_anchors(vault, path, note.text, rest.text)
    if left_behind:
        remark(f'The definition of {some(left_behind)} stays in "{path}". Copy it to the new note.')
    _remark_on_dates_by_name(tasks, path, start.path, vault.settings().tasks)
    if nested := len(moved) - len(own_lines):
        remark(f"Lines nested in it that moved too: {nested}.")
    shown = range(start.line, start.line + len(own_lines))
    return written_tasks(
        vault, start.path, [b for b in result.checkboxes if b.line in shown], result
    )


def _remark_on_dates_by_name(lines: list[str], path: str, to: str, settings: TaskSettings) -> None:
    old, new = settings.filename_date(path), settings.filename_date(to)
    if old == new:
        return
    tasks = (read_task(line, settings) for line in lines)
    if any(t.passes_global_filter and not (t.due or t.scheduled or t.start) for t in tasks):
        remark(
            "A task without dates is scheduled by its note's name, so the move changed that date "
            f"from {old or 'none'} to {new or 'none'}. Give `scheduled` to set it."
        )


def _block_anchors(note: Note) -> set[str]:
    return {anchor_key(f"^{block_id.id}") for block_id in note.block_ids}


def _definitions_used(block: list[str], text: str) -> dict[str, str]:
    """Those of the block's footnotes and reference links, unless they move with it."""
    moved = "\n".join(block)
    labels = {fold_case(label) for _, label in uses(moved)} - definitions(moved).keys()
    return {label: meaning for label, meaning in definitions(text).items() if label in labels}


def _undefined(used: dict[str, str], text: str, path: str) -> list[str]:
    """The labels that the new note lacks. One that means something else there is refused."""
    there = definitions(text) if used else {}
    for label, meaning in used.items():
        if there.get(label, meaning) != meaning:
            raise VaultError(
                f'"{path}" defines [{label[:80]}] too, so the task would refer to the wrong text. '
                "Change one of the two labels first."
            )
    return [f"[{label[:80]}]" for label in used if label not in there]


def _remove(
    vault: Vault, path: str, note: Note, lines: range, copy: Place, target: Target
) -> tuple[Note, Place]:
    """The note without the lines, and where their `copy` then is."""

    def change(old: str) -> str:
        nonlocal copy
        if with_lf(old) != note.text:
            raise ChangedMeanwhile(path)
        new = with_rules_apart(splice(old, lines.start - 1, lines.stop - 1, []), old)
        shift = len(split_lines(new)) - len(split_lines(old))
        if copy.path == path and copy.line > lines.start:
            copy = Place(path, copy.line + shift)
        removal = Splice(Place(path, lines.start), len(lines), len(lines) + shift, copy, target)
        tracker_of(vault.change_set()).record(old, new, removal)
        return new

    written = vault.edit(path, change, verbatim=True)
    return placement.check_structure(note, written.text, lines, written=range(0), tasks=0), copy


def _outdented(block: list[str]) -> list[str]:
    """Without the first line's indentation and quote marks. Deeper lines keep the difference."""
    margin = block[0].removesuffix(without_margin(block[0]))
    width = len(margin.expandtabs(4))
    outdented = []
    for line in block:
        if line.startswith(margin):
            outdented.append(line.removeprefix(margin))
        else:
            text = without_margin(line)
            outdented.append(line.removesuffix(text).expandtabs(4)[width:] + text)
    return outdented
