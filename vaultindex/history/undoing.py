"""Stage the opposite of a whole change."""

import re
from collections.abc import Sequence
from contextlib import suppress

from vaultindex.calls.call import current_call, remark, to_json
from vaultindex.calls.shortening import some
from vaultindex.changes.diffs import is_bookkeeping
from vaultindex.changes.journal import Entry
from vaultindex.changes.reverting import Conflict, stage_opposite
from vaultindex.errors import VaultError
from vaultindex.files.content import decode
from vaultindex.files.ignoring import IGNORE_FILE
from vaultindex.files.kinds import is_note
from vaultindex.files.paths import is_at_or_under, rebased
from vaultindex.files.staging import Step
from vaultindex.history.listing import History, later_paths, moves_after_each
from vaultindex.notes.links import remark_on_lost_anchors
from vaultindex.query.clauses import at_or_under
from vaultindex.vault import Vault

_ANCHOR_LINE = re.compile(r"(?m)^#+ .*|\^[\w-]+\s*$")

_Moves = list[tuple[str, str]]
_Aims = dict[tuple[str, str], str]
"""The file that a link leads to, by the link's file and written target."""


def last_change(vault: Vault) -> Entry:
    """The newest that still stands and is no undo, so that undoing again goes further back."""
    is_command = current_call().client is None
    for entry in vault.journal.entries():
        is_own = is_command or entry.id in vault.own_changes
        if is_own and not entry.origin.undoes and not vault.journal.undone_by(entry.id):
            return entry
    if is_command:
        raise VaultError("There is no change to undo.")
    raise VaultError("This server has no change of its own to undo. Give an id from list_changes.")


def stage_undo(vault: Vault, entry: Entry) -> None:
    if undo_id := vault.journal.undone_by(entry.id):
        raise VaultError(f"Change {entry.id} was already undone, by change {undo_id}.")
    steps = vault.journal.steps(entry.id)
    if History(vault).concerns_ignored(entry.id, steps):
        raise VaultError(f"Change {entry.id} may concern a note that {IGNORE_FILE} now hides.")
    later_moves = vault.journal.moves_after(entry.id)
    moves = [
        (step.path, step.to)
        for step in steps
        if step.action == "move" and step.to and step.root == vault.root
    ]
    links = {link for _, to in moves for link in _links_to(vault, to)}
    aims = _aims_of_own_links(vault, moves)
    gone = []
    try:
        for step, own_moves in reversed(list(moves_after_each(steps))):
            followed = _followed(step, own_moves, later_moves)
            if not _stage(vault, followed):
                gone.append(f'"{followed.path}"')
    except Conflict as conflict:
        raise Conflict(
            f"Change {entry.id} was not undone, and nothing was written. {conflict}"
        ) from None
    if gone or not vault.change_set().steps:
        where = f" in {some(gone)}" if gone else ""
        remark(
            f"Nothing was left to take back{where}. What the change wrote has been removed since, "
            "or moved elsewhere, where it stays."
        )
    if links:
        _remark_on_broken(vault, links)
    if aims:
        _remark_on_own_links(vault, moves, aims)
    _remark_on_lost_anchors(vault)


def _remark_on_lost_anchors(vault: Vault) -> None:
    for step in vault.files().steps:
        if step.action == "write" and step.old and step.new and is_note(step.path):
            old, new = decode(step.old)[0], decode(step.new)[0]
            if set(_ANCHOR_LINE.findall(old)) - set(_ANCHOR_LINE.findall(new)):
                remark_on_lost_anchors(vault, step.path, old, new)


def _followed(step: Step, own_moves: Sequence[Step], later_moves: Sequence[Step]) -> Step:
    """An edit is taken back in its note, wherever a later change has put that."""
    if step.action == "move" and step.to:
        path = step.to
    elif step.action == "write" and step.new is not None:
        path = step.path
    else:
        return step
    *_, left_at = path, *later_paths(step, path, own_moves)
    *_, now_at = left_at, *later_paths(step, left_at, later_moves)
    if now_at == left_at:
        is_replaced = any(move.to == left_at for move in later_moves)
        if step.action == "move" and step.old is None and is_replaced:
            raise Conflict(f'"{left_at}" has been replaced since.')
        return step
    if is_bookkeeping(now_at):
        raise Conflict(f'"{left_at}" has been deleted since. Undo that first.')
    if step.action == "move" or left_at != path:
        raise Conflict(f'"{left_at}" has been moved on, to "{now_at}". Undo that first.')
    return step._replace(path=now_at)


def _stage(vault: Vault, step: Step) -> bool:
    """False for a write of which the note shows nothing any more."""
    owner = vault if step.root == vault.root else vault.companion(step.root)
    files = owner.files_to_change()
    for path in (step.path, step.to):
        if path and not is_bookkeeping(path):
            owner.locate(path)  # Refuses a path that has become a link out of the vault.
    if step.action == "move" and step.to:
        owner.refuse_ignored_within(step.to)
    if step.action == "write" and is_bookkeeping(step.path):
        with suppress(Conflict):  # The trash was emptied, or later tasks moved the counter on.
            stage_opposite(files, step)
        return True
    return stage_opposite(files, step)


def _links_to(vault: Vault, path: str) -> list[tuple[str, str]]:
    """The name and written target of each link to this file, or into this folder."""
    within, parameters = at_or_under("path", path)
    return vault.rows(
        f"""SELECT DISTINCT name_key, target FROM note_links
            WHERE target_id IN (SELECT id FROM files WHERE {within})""",
        parameters,
    )


def _remark_on_broken(vault: Vault, links: set[tuple[str, str]]) -> None:
    """Those that were written after the move are not the change's to take back."""
    broken = vault.rows(
        """SELECT path, line, link.name_key, target FROM note_links AS link
           JOIN files ON id = file_id
           WHERE link.name_key IN (SELECT value FROM json_each(?)) AND +target_id IS NULL""",
        (to_json(sorted({name for name, _ in links})),),
    )
    places = sorted({f"{path}:{line}" for path, line, *link in broken if tuple(link) in links})
    if places:
        remark(f"Links written since then to the new name now lead nowhere: {some(places)}.")


def _links_from(vault: Vault, path: str) -> list[tuple[str, int, str, str | None]]:
    """Each link in this file or folder: its file, line and written target, and where it leads."""
    within, parameters = at_or_under("source.path", path)
    return vault.rows(
        f"""SELECT source.path, line, target, linked.path FROM files AS source
            CROSS JOIN note_links ON file_id = source.id
            LEFT JOIN files AS linked ON linked.id = target_id WHERE {within}""",
        parameters,
    )


def _aims_of_own_links(vault: Vault, moves: _Moves) -> _Aims:
    """Where the moved files' links lead before the undo, if that is a file that stays."""

    def moved_back(path: str) -> str:
        for old, new in reversed(moves):
            if is_at_or_under(path, new):
                path = rebased(path, new, old)
        return path

    return {
        (moved_back(source), target): aim
        for _, to in moves
        for source, _, target, aim in _links_from(vault, to)
        if aim and moved_back(aim) == aim
    }


def _remark_on_own_links(vault: Vault, moves: _Moves, aims: _Aims) -> None:
    places = {
        f"{source}:{line}"
        for path, _ in moves
        for source, line, target, aim in _links_from(vault, path)
        if aims.get((source, target), aim) != aim
    }
    if places:
        remark(
            "Links written since then in what moved back no longer lead where they did: "
            f"{some(sorted(places))}."
        )
