"""Take a change's steps on disk: all of them, or after a failure or a kill, none."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path

from vaultindex.calls.call import Call, current_call, remark
from vaultindex.changes.journal import Journal, Origin
from vaultindex.changes.reverting import Conflict, stage_opposite
from vaultindex.errors import VaultError
from vaultindex.files import writer
from vaultindex.files.atomic import create_file, make_folder, move_file, remove_leftovers
from vaultindex.files.content import read_bytes
from vaultindex.files.locking import folder_lock
from vaultindex.files.paths import on_disk
from vaultindex.files.rewriting import remove, rewrite
from vaultindex.files.staging import Staging, Step

_ROLLBACK_ATTEMPTS = 20


class ChangedMeanwhile(VaultError):
    """Another program changed a file after it was read, so the change must be planned again."""

    def __init__(self, path: str) -> None:
        super().__init__(f'"{path}" keeps being changed by another program. Nothing was written.')


def _uncancellable() -> AbstractContextManager[Call]:
    """Once files are being written, a caller who gives up must not leave them half done."""
    return Call(remarks=current_call().remarks).active()


def apply(journal: Journal, origin: Origin, steps: Sequence[Step]) -> int:
    """Returns the change's id. The caller holds the write lock."""
    change_id = journal.begin(origin, steps)
    taken: dict[int, Step] = {}
    try:
        for position, step in enumerate(steps):
            if position:
                _record_begun(journal, change_id, position, step)
            with _uncancellable():
                _take(step)
            taken[position] = step
        if len(steps) != 1:
            journal.finish(change_id, durably=True)
    except VaultError as error:
        # A failed step has done nothing. After any other exception, `recover` finds out.
        if not _roll_back(journal, change_id, taken):
            journal.abandon(change_id, list(taken))
            raise VaultError(
                f"Change {change_id} is partly written, and was edited before it could be rolled "
                f"back. See list_changes."
            ) from error
        raise
    if len(steps) == 1:
        with suppress(VaultError):  # `recover` can tell by itself that one step was taken.
            journal.finish(change_id, durably=False)
    return change_id


def _record_begun(journal: Journal, change_id: int, position: int, step: Step) -> None:
    # After a power cut a file's bytes show whether it was written, but not whether it was moved.
    journal.set_steps_begun(change_id, position + 1, durably=step.action == "move")


def recover(journal: Journal) -> None:
    """Settle what a killed process left unfinished. The caller holds the write lock."""
    for change_id, begun in journal.unfinished():
        steps = journal.steps(change_id)
        with ExitStack() as locks, _uncancellable():
            for root in {step.root for step in steps if step.root.is_dir()}:
                locks.enter_context(folder_lock(root))
            taken = _steps_taken(steps, begun)
            if len(taken) == len(steps):
                journal.finish(change_id, durably=True)
            elif _roll_back(journal, change_id, taken):
                remark("A change that was cut short has been rolled back.")
            else:
                _finish(journal, change_id, steps, taken)


def _steps_taken(steps: Sequence[Step], begun: int) -> dict[int, Step]:
    taken = dict(enumerate(steps[: max(0, begun - 1)]))
    for position, step in list(enumerate(steps))[len(taken) :]:
        was_begun = position < begun
        if step.action == "move" and not was_begun:
            break
        _tidy_after(step)
        if _shows_on_disk(step, may_be_edited=was_begun):
            taken[position] = step
    return taken


def _tidy_after(step: Step) -> None:
    file = on_disk(step.root, step.path)
    remove_leftovers(file)
    if step.old is not None and step.new is not None:
        with suppress(OSError, VaultError):
            if _is_torn(current := read_bytes(file)[0], step.old, step.new):
                rewrite(file, current, step.new)


def _is_torn(current: bytes, old: bytes, new: bytes) -> bool:
    """A power cut can leave the new bytes at the old length, or zeros where an end was cut off."""
    shorter, longer = sorted((old, new), key=len)
    is_zeroed = len(current) == len(longer) and current.startswith(shorter + b"\0")
    return current not in (old, new) and (current == new[: len(old)] or is_zeroed)


def _shows_on_disk(step: Step, may_be_edited: bool) -> bool:
    from vaultindex.text.merging import distance

    files = Staging(step.root)
    if step.action == "move":
        folder, _, name = step.path.rpartition("/")
        return files.exists(step.to or "") and name not in files.names_in(folder)
    if step.action != "write":
        return files.exists(step.path) == (step.action == "make_folder")
    current = writer.read(files, step.path)
    if not may_be_edited or current is None or step.old is None or step.new is None:
        return current == step.new
    return distance(current, step.new) < distance(current, step.old)


def _roll_back(journal: Journal, change_id: int, taken: dict[int, Step]) -> bool:
    """False, with nothing done, if someone has edited a step's own lines since.

    Taking back only the others could lose text that the change moved from one note to another.
    """
    with _uncancellable():
        trial = {step.root: Staging(step.root) for step in taken.values()}
        try:
            for step in reversed(taken.values()):
                stage_opposite(trial[step.root], step)
        except Conflict:
            return False
        for position, step in reversed(taken.items()):
            _take_opposite(step)
            journal.set_steps_begun(change_id, position, durably=step.action == "move")
    journal.abandon(change_id, [])
    return True


def _finish(
    journal: Journal, change_id: int, steps: Sequence[Step], taken: dict[int, Step]
) -> None:
    """Take the remaining steps, but for those whose files have changed since."""
    standing, left_out = list(taken), []
    for position in range(max(taken) + 1, len(steps)):
        _record_begun(journal, change_id, position, steps[position])
        try:
            _take(steps[position])
            standing.append(position)
        except VaultError:
            left_out.append(f'"{steps[position].path}"')
    journal.abandon(change_id, standing)
    remark(f"Change {change_id} was cut short and then edited, so it has been finished.")
    if left_out:
        remark(f"It leaves out {', '.join(left_out[:20])}, which had changed too. Check there.")


def _take_opposite(step: Step) -> None:
    for attempts_left in reversed(range(_ROLLBACK_ATTEMPTS)):
        files = Staging(step.root)
        stage_opposite(files, step)
        try:
            for opposite in files.steps:
                _take(opposite)
            return
        except ChangedMeanwhile:
            if not attempts_left:
                raise


def _is_written_by_link(file: Path, new: bytes) -> bool:
    """An earlier step may have written the same file under another name."""
    data, status = read_bytes(file)
    return status.st_nlink > 1 and data == new


def _take(step: Step) -> None:
    file = on_disk(step.root, step.path)
    other = on_disk(step.root, step.to or step.path)
    with writer.explaining("moved" if step.action == "move" else "written", step.path):
        try:
            if step.action == "make_folder":
                make_folder(file, step.access)
            elif step.action == "remove_folder":
                with suppress(OSError):  # Something has been put in it.
                    file.rmdir()
            elif step.action == "move":
                move_file(file, other)
            elif step.old is None:
                create_file(file, step.new or b"", other if step.to else None, step.access)
            elif step.new is None:
                if not remove(file, step.old):
                    raise ChangedMeanwhile(step.path)
            elif not rewrite(file, step.old, step.new) and not _is_written_by_link(file, step.new):
                raise ChangedMeanwhile(step.path)
        except (FileExistsError, FileNotFoundError):
            raise ChangedMeanwhile(step.path) from None
