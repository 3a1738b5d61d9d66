"""A vault: fresh snapshots of its index to read, and the one path by which notes change."""

import os
import sqlite3
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from vaultindex.calls.call import current_call, remark
from vaultindex.changes.applying import recover
from vaultindex.changes.change_set import ChangeSet, Outcome, current_change_set, make_change
from vaultindex.changes.journal import Journal, Origin
from vaultindex.config import Config
from vaultindex.errors import VaultError
from vaultindex.files import paths, writer
from vaultindex.files.content import decode, etag_of
from vaultindex.files.ignoring import IGNORE_FILE
from vaultindex.files.kinds import is_note, is_parsed, kind_of
from vaultindex.files.locating import locate
from vaultindex.files.locking import folder_lock_if_free
from vaultindex.files.names import data_folder, journal_file
from vaultindex.files.paths import MissingNote
from vaultindex.files.settings import Settings
from vaultindex.files.staging import Staging
from vaultindex.files.writer import Written
from vaultindex.index.freshness import Freshness
from vaultindex.index.lookup import notes_named, similar_notes
from vaultindex.index.sync.reconcile import Progress
from vaultindex.meaning.embeddings import Embeddings
from vaultindex.query.runner import until_cancelled
from vaultindex.redaction.secrets import redact

Result = TypeVar("Result")


class NoteText(NamedTuple):
    path: str
    text: str
    """Without its BOM, with its own line ends."""
    etag: str
    problem: str | None


class Vault:
    """Safe to share between threads."""

    def __init__(self, root: Path, config: Config) -> None:
        self._given_root = Path(os.path.abspath(root))
        self.root = Path(os.path.realpath(root))
        self.name = os.fsencode(self._given_root.name).decode(errors="replace")
        self.config = config
        self.index = Freshness(self.root, config)
        self.index_path = self.index.database.path
        self._companions: dict[Path, Vault] = {}
        self._companions_lock = threading.Lock()
        self._watch_command: str | None = None
        self.journal = Journal(self.root, journal_file(self.root, config))
        self.embeddings = Embeddings(self.index, data_folder(self.root, config) / "meaning.json")
        self.own_changes: set[int] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        for companion in self._companions.values():
            companion.close()
        self.index.close()
        self.journal.close()

    def watch(self, command: str, on_progress: Progress | None = None) -> bool:
        """Be the watcher, now or when the present one ends. Returns whether it is now."""
        from vaultindex.index.derived.background import Background
        from vaultindex.index.derived.pdf_job import PdfJob

        self._watch_command = command
        jobs = [PdfJob(self.index).step_in_background, self.embeddings.step_in_background]
        jobs.append(self.index.checkpoint)
        return self.index.watch(command, on_progress, Background(jobs, self.embeddings.mark))

    def current(self) -> "Vault":
        """This vault, or if its path is a link that has been repointed, the one it leads to now."""
        if self._given_root == self.root:
            return self
        root = Path(os.path.realpath(self._given_root))
        return self if root == self.root else self._companion(root, self._given_root, self.config)

    def companion(self, root: Path) -> "Vault":
        """A folder of agent tasks outside this vault's index."""
        return self._companion(root, root, replace(self.config, telos_dir=root))

    def _companion(self, root: Path, given_root: Path, config: Config) -> "Vault":
        """It has an index of its own, and is watched and closed with this vault."""
        with self._companions_lock:
            if root not in self._companions:
                companion = Vault(given_root, config)
                if self._watch_command:
                    companion.watch(self._watch_command)
                self._companions[root] = companion
            return self._companions[root]

    def settings(self) -> Settings:
        change = current_change_set()
        return change.settings(self.index) if change else self.index.settings.current()

    def read(self, work: Callable[[sqlite3.Connection], Result], sweep: bool = False) -> Result:
        """Run `work` on one snapshot that holds every change finished before this call.

        Within a change, it also holds what has been staged.
        """
        change = current_change_set()
        if change:
            return change.read(self.index, partial(until_cancelled, work))
        return self.index.read(partial(until_cancelled, work), sweep)

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        return self.read(lambda db: db.execute(sql, parameters).fetchall())

    def locate(self, path: str) -> str:
        """The path as it is spelt on disk. Refuses what is outside, hidden or ignored."""

        def on_disk() -> str:
            with writer.explaining("opened", path):
                return locate(self.root, self.settings(), path, self._notes_named)

        change = current_change_set()
        if not change:
            return on_disk()
        return self.files().spelling(change.located(self.index, path, on_disk))

    def exists(self, located: str) -> bool:
        return self.files().exists(located)

    def locate_in_memory(self, path: str) -> str:
        """`path` is relative to the memory folder."""
        try:
            return self.locate(f"{self.config.memory_root}/{path}")
        except VaultError:
            try:
                self.locate(self.config.memory_root)
            except VaultError as error:
                raise VaultError(f"The memory folder, OBSIDIAN_MEMORY_ROOT: {error}") from None
            raise

    def _notes_named(self, folder: str, name: str) -> list[str]:
        return self.read(lambda db: notes_named(db, folder, name))

    def locate_note(self, path: str) -> str:
        if path.rpartition("/")[2].strip() in ("", ".", ".."):
            self.locate(path)
            raise VaultError(f'"{path}" names no note. Give a path such as "Folder/Note.md".')
        located = self.locate(path if is_note(path) else path + ".md")
        if is_parsed(path) and not is_note(path) and not self.exists(located):
            raise VaultError(f'"{path}" names a {kind_of(path)}, and this needs a markdown note.')
        if not is_note(located):
            raise VaultError(f'"{path}" is a link to something that is not a note.')
        return located

    def text(self, path: str, lenient: bool = False) -> NoteText:
        """From disk. `lenient` reads a note that is not UTF-8 as far as it goes."""
        return self.file_text(self.locate_note(path), lenient)

    def file_text(self, path: str, lenient: bool = False) -> NoteText:
        """As `text`, for a file of any kind. `path` is from `locate` or from the index."""
        data = writer.read(self.files(), path)
        if data is None:
            raise self._missing(path)
        text, problem = decode(data)
        if problem and not lenient:
            raise VaultError(f'"{path}": {problem}')
        return NoteText(path, text, etag_of(data), problem)

    def _missing(self, path: str) -> MissingNote:
        return MissingNote(path, lambda: self.read(lambda db: similar_notes(db, path)))

    def change(
        self, action: Callable[[], Result], tool: str, dry_run: bool = False, needs: str = ""
    ) -> Outcome[Result]:
        """Write all that `action` stages, or nothing. It may be run more than once.

        For a command that is no tool, `needs` is the tool that a server must offer to undo it.
        """
        self.index.settings.check_presence()
        origin = Origin(tool, current_call().client or "command line", needs=(needs or tool,))
        outcome = make_change(self.journal, origin, action, dry_run)
        if outcome.change_id:
            self.own_changes.add(outcome.change_id)
        return outcome

    def change_set(self) -> ChangeSet:
        """Only within `change`."""
        change = current_change_set()
        assert change
        return change

    def files(self) -> Staging:
        """The vault's files, with what the present change has staged."""
        change = current_change_set()
        return change.files(self.index) if change else Staging(self.root)

    def files_to_change(self) -> Staging:
        self.change_set().lock(self.root)
        return self.files()

    def recover(self, may_write: bool = True) -> None:
        """Roll back a change whose process was killed. One that is under way is left to finish."""
        with suppress(VaultError):  # A journal that cannot be used stops only writes.
            if not self.journal.unfinished():
                return
            self.settings()
            with folder_lock_if_free(self.root) as is_abandoned:
                if is_abandoned and may_write:
                    recover(self.journal)
                elif is_abandoned and self.journal.unfinished():
                    remark("A change was cut short. Run `vaultindex index` to roll it back.")

    def _staging(self, stage: Callable[[Staging], Result]) -> Result:
        """As part of the present change, or else as a change of its own."""
        if current_change_set():
            return stage(self.files_to_change())
        return self.change(lambda: stage(self.files_to_change()), "edit_note").value

    def edit(
        self,
        path: str,
        change: Callable[[str], str],
        *,
        initial: str | None = None,
        etag: str | None = None,
        keep_old: bool = False,
        verbatim: bool = False,
    ) -> Written:
        """Replace a note's text by `change(text)`.

        A missing note starts from `initial`. `keep_old` copies the old version to the trash.
        `verbatim` is for text that only moves or was redacted already.
        """

        def stage(files: Staging) -> Written:
            located = self.locate_note(path)
            if initial is not None and not files.exists(located):
                located = self._new_path(located)
            written = writer.edit(files, located, change, initial, etag, keep_old, verbatim)
            if written is None:
                raise self._missing(located)
            return written

        return self._staging(stage)

    def edit_file(self, path: str, change: Callable[[str], str]) -> Written:
        """As `edit`, verbatim, for a file of any kind that exists, such as a canvas."""
        located = self.locate(path)
        written = self._staging(lambda files: writer.edit(files, located, change))
        if written is None:
            raise self._missing(located)
        return written

    def create(self, path: str, text: str, verbatim: bool = False) -> Written:
        def stage(files: Staging) -> Written:
            located = self.locate_note(path) if verbatim else self._new_path(path)
            return writer.create(files, located, text, verbatim)

        return self._staging(stage)

    def _new_path(self, path: str) -> str:
        """Located, and without secrets in the names that do not exist yet."""
        located = self.locate_note(path)
        existing, new = located[:-3], ""
        while existing and not self.files().is_folder(existing):
            existing, _, name = existing.rpartition("/")
            new = f"{name}/{new}" if new else name
        redacted = redact(new)
        if redacted == new or self.exists(located):
            return located
        return self.locate_note(paths.join(existing, redacted) + located[-3:])

    def destination(self, path: str, to: str) -> str:
        """Where a move to `to`, a note's whole path, puts the note at `path`."""
        target = self._new_path(to)
        return paths.respelt(path, to) if target == path else target

    def move_located(self, path: str, to: str) -> None:
        """A file of any kind, or a folder. Both paths are from `locate`."""

        def stage(files: Staging) -> None:
            self.refuse_ignored_within(path)
            writer.check_new_names(files, to)
            writer.move(files, path, to)

        self._staging(stage)

    def trash(self, path: str) -> str:
        """Move a note to .trash/, and return its path there."""
        path = self.locate_note(path)
        if not self.files().is_file(path):
            raise self._missing(path)
        return self.trash_located(path)

    def trash_located(self, path: str) -> str:
        def stage(files: Staging) -> str:
            self.refuse_ignored_within(path)
            return writer.trash(files, path)

        return self._staging(stage)

    def refuse_ignored_within(self, path: str) -> None:
        """Moving an ignored note along with its folder could bring it into view."""
        files = self.files()
        if files.is_folder(path) and self.settings().ignores_any(files.walk(path)):
            raise VaultError(f'"{path}" holds something that {IGNORE_FILE} hides, so it stays.')

    def read_hidden(self, path: str) -> str | None:
        """One of the product's own dotfiles, such as `.next_id`."""
        data = writer.read(self.files(), self._hidden_path(path))
        return None if data is None else decode(data)[0]

    def write_hidden(self, path: str, text: str) -> None:
        hidden = self._hidden_path(path)
        self._staging(lambda files: files.write(hidden, writer.read(files, hidden), text.encode()))

    def _hidden_path(self, path: str) -> str:
        folder, _, name = path.rpartition("/")
        return paths.join(self.locate(folder), name)
