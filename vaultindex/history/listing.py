"""The journal as a caller may see it: without the notes that are ignored now."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time
from functools import cached_property

from vaultindex.calls.call import present, remark
from vaultindex.changes.diffs import is_bookkeeping, notable
from vaultindex.changes.journal import KEPT_SECONDS, Entry
from vaultindex.dates.local_time import unix_time_of
from vaultindex.dates.phrases import parse_date
from vaultindex.errors import VaultError
from vaultindex.files.birth import birth_time
from vaultindex.files.content import read_bytes
from vaultindex.files.paths import is_at_or_under, on_disk, rebased
from vaultindex.files.staging import Step
from vaultindex.text.folding import fold_case
from vaultindex.vault import Vault

_MOST_PATHS = 50
_WRITING_SECONDS = 1.0
"""A file that a change makes is born within this time of its entry."""


class History:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._journal = vault.journal
        self._settings = vault.settings()

    def entry(self, change_id: int) -> Entry:
        for entry in self._journal.entries(change_id=change_id):
            return entry
        days = KEPT_SECONDS // (24 * 3600)
        raise VaultError(f"There is no change {change_id}. Changes are kept for {days} days.")

    def concerns_ignored(self, change_id: int, steps: Sequence[Step]) -> bool:
        if not self._settings.ignores_anything:
            return False
        return any(
            any(map(self._is_ignored, names)) or self._is_another_note(change_id, step, names)
            for step, names in self._names(change_id, steps)
        )

    def shown_steps(self, change_id: int, with_bytes: bool) -> list[Step]:
        steps = notable(self._journal.steps(change_id, with_bytes))
        if not self._settings.ignores_anything:
            return steps
        named = self._names(change_id, steps)
        return [step for step, names in named if self._may_show(change_id, step, names)]

    def _names(self, change_id: int, steps: Sequence[Step]) -> Iterator[tuple[Step, list[str]]]:
        """Each step, with every path in the vault that its file has had since."""
        later = self._journal.moves_after(change_id)
        for step, own in moves_after_each(steps):
            moves = [step, *own, *later] if step.action == "move" else [*own, *later]
            names = [step.path, *later_paths(step, step.path, moves)]
            yield step, names if step.root == self._vault.root else []

    def _may_show(self, change_id: int, step: Step, names: list[str]) -> bool:
        if any(map(self._is_ignored, names)):
            return False
        if not names or is_bookkeeping(last := names[-1]):
            return True
        is_accounted_for = self._vault.exists(last) or last in self._removed_paths
        if is_accounted_for and not self._is_another_note(change_id, step, names):
            return True
        remark("Notes that were moved or deleted by hand are left out, as they may be ignored now.")
        return False

    def _is_another_note(self, change_id: int, step: Step, names: list[str]) -> bool:
        """Whether a newer file without its text has its name, as a second "Untitled" does."""
        if step.new is None or not names or is_bookkeeping(names[-1]):
            return False
        file = on_disk(step.root, names[-1])
        written_by = self.entry(change_id).time + _WRITING_SECONDS
        try:
            born = birth_time(str(file), file.lstat())
            if born and born < written_by:
                return False
            data, _ = read_bytes(file)
        except (OSError, VaultError):
            return False
        # An editor that saves by a rename makes a newer file too, but keeps what was written.
        kept = set(step.new.splitlines()) - {b""}
        written = kept - set((step.old or b"").splitlines()) or kept
        return not (written and written.issubset(data.splitlines()))

    @cached_property
    def _removed_paths(self) -> set[str]:
        return self._journal.removed_paths()

    def _is_ignored(self, path: str) -> bool:
        if is_bookkeeping(path):
            return False
        return self._settings.hides(path, self._vault.files().is_folder(path))

    def described(self, entry: Entry, paths: list[str]) -> dict[str, object]:
        return present(
            id=entry.id,
            time=datetime.fromtimestamp(entry.time).isoformat(timespec="seconds"),
            tool=entry.origin.tool,
            client=entry.origin.client,
            paths=paths[:_MOST_PATHS],
            more_paths=max(0, len(paths) - _MOST_PATHS) or None,
            undoes=entry.origin.undoes,
            undone=True if self._journal.undone_by(entry.id) else None,
        )


def moves_after_each(steps: Sequence[Step]) -> Iterator[tuple[Step, list[Step]]]:
    """Each step of a change, with the moves that follow it there."""
    moves = [step for step in steps if step.action == "move"]
    for step in steps:
        if step.action == "move":
            moves = moves[1:]
        yield step, moves


def later_paths(step: Step, path: str, moves: Iterable[Step]) -> Iterator[str]:
    """Each path that the moves gave to the file that `step` had at `path`."""
    for move in moves:
        if move.root == step.root and move.to and is_at_or_under(path, move.path):
            path = rebased(path, move.path, move.to)
            yield path


def concerns(paths: list[str], asked: str) -> bool:
    """`asked` is a note, with or without .md, or a folder. A folder's move concerns its notes."""
    asked = fold_case(asked.replace("\\", "/").strip("/"))
    return any(
        is_at_or_under(path, asked) or is_at_or_under(asked, path) or path == f"{asked}.md"
        for path in map(fold_case, paths)
    )


def moment_of(since: str) -> float:
    try:
        moment = datetime.fromisoformat(since.strip())
    except ValueError:
        moment = datetime.combine(parse_date(since, date.today()), time())
    return unix_time_of(moment)
