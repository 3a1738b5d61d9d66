"""The steps that a change will take, and how a folder's files look once it has taken them."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from vaultindex.files.access import Access, access_of
from vaultindex.files.content import read_bytes
from vaultindex.files.paths import is_at_or_under, long_path, rebased
from vaultindex.text.folding import fold_case

Action = Literal["write", "move", "make_folder", "remove_folder"]


class Step(NamedTuple):
    root: Path
    action: Action
    path: str
    to: str | None = None
    """Where a move goes. For a write that makes a copy, the file whose mode it takes."""
    old: bytes | None = None
    """None if a write creates the file. A move to the trash keeps the note's bytes here."""
    new: bytes | None = None
    """None if a write removes the file."""
    access: Access | None = None
    """Of the file or folder that goes, or for the one that is made."""


def _read_file(file: str) -> bytes:
    return read_bytes(file)[0]


class Staging:
    """With no steps, it is simply the disk."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.unindexed: list[Step] = []
        """The steps that a preview of the index has yet to see."""
        self._steps: list[Step] = []
        self._contents: dict[str, bytes | None] = {}
        self._folders: dict[str, bool] = {}
        self._moves: list[tuple[str, str]] = []
        self._spellings: dict[str, str] = {}
        self._writes_since_move: dict[str, int] = {}

    @property
    def steps(self) -> list[Step]:
        return [step for step in self._steps if step.action != "write" or step.old != step.new]

    def file(self, path: str) -> Path | None:
        """Where on disk the file is that will be at `path`. None if it is moved away."""
        name = self._file_name(path)
        return Path(name) if name else None

    def _file_name(self, path: str) -> str | None:
        for source, target in reversed(self._moves):
            if is_at_or_under(path, target):
                path = rebased(path, target, source)
            elif is_at_or_under(path, source):
                return None
        return long_path(os.path.join(self.root, path))

    def exists(self, path: str) -> bool:
        return self._is(path, os.path.lexists, if_written=True, if_made=True)

    def is_file(self, path: str) -> bool:
        return self._is(path, os.path.isfile, if_written=True, if_made=False)

    def is_folder(self, path: str) -> bool:
        return self._is(path, os.path.isdir, if_written=False, if_made=True)

    def _is(self, path: str, test: Callable[[str], bool], if_written: bool, if_made: bool) -> bool:
        if path in self._contents:
            return if_written and self._contents[path] is not None
        if path in self._folders:
            return if_made and self._folders[path]
        file = self._file_name(path)
        return file is not None and test(file)

    def names_in(self, folder: str) -> set[str]:
        file = self.file(folder)
        names = set(os.listdir(file)) if file and file.is_dir() else set()
        prefix = f"{folder}/" if folder else ""
        for path in self._spellings.values():
            if path.startswith(prefix):
                names.add(path.removeprefix(prefix).partition("/")[0])
        return {name for name in names if self.exists(prefix + name)}

    def walk(self, top: str) -> Iterator[tuple[str, bool]]:
        """`top` and all under it, each with whether it is a folder. Links are not followed."""
        paths = [top]
        while paths:
            path = paths.pop()
            file = self.file(path)
            is_folder = self.is_folder(path) and not (file and file.is_symlink())
            yield path, is_folder
            if is_folder:
                paths += (f"{path}/{name}" for name in self.names_in(path))

    def spelling(self, path: str) -> str:
        """`path`, with the letter case of any staged file or folder that it names."""
        start = path if self._spellings else ""
        while start and not self.exists(start):
            if (staged := self._spellings.get(fold_case(start))) and self.exists(staged):
                return rebased(path, start, staged)
            start = start.rpartition("/")[0]
        return path

    def is_written(self, path: str) -> bool:
        return path in self._contents

    def read(self, path: str, read_file: Callable[[str], bytes] = _read_file) -> bytes:
        """Raises FileNotFoundError, as the disk does."""
        if path in self._contents:
            data = self._contents[path]
        else:
            file = self._file_name(path)
            data = read_file(file) if file else None
        if data is None:
            raise FileNotFoundError(path)
        return data

    def access(self, path: str) -> Access | None:
        earlier = self._writes_since_move.get(path)
        if earlier is not None and self._steps[earlier].old is None:
            return self._steps[earlier].access
        file = self.file(path)
        return access_of(file) if file else None

    def write(
        self,
        path: str,
        old: bytes | None,
        new: bytes | None,
        like: str | None = None,
        access: Access | None = None,
    ) -> None:
        if old is None:
            self.make_folder(path.rpartition("/")[0])
        earlier = None if access else self._writes_since_move.get(path)
        if new is None:
            access = self.access(path)
        step = Step(self.root, "write", path, like, old, new, access)
        if earlier is None:
            self._writes_since_move[path] = len(self._steps)
            self._add(step, path)
        else:
            first = self._steps[earlier]
            self._steps[earlier] = first._replace(new=new, access=access or first.access)
            self._leave_unindexed(step)
        self._contents[path] = new

    def move(self, path: str, to: str, content: bytes | None = None) -> None:
        """A file, or a folder with all that is in it."""
        self.make_folder(to.rpartition("/")[0])
        access = None if content is None else self.access(path)
        self._add(Step(self.root, "move", path, to, content, access=access), to)
        self._moves.append((path, to))
        self._writes_since_move.clear()
        for staged in (self._contents, self._folders):
            for each in [each for each in staged if is_at_or_under(each, to)]:
                del staged[each]
            for each in [each for each in staged if is_at_or_under(each, path)]:
                moved = rebased(each, path, to)
                staged[moved] = staged.pop(each)  # type: ignore[assignment]
                self._spellings[fold_case(moved)] = moved

    def make_folder(
        self, folder: str, access_for: Callable[[str], Access | None] = lambda folder: None
    ) -> None:
        missing = []
        while folder and not self.exists(folder):
            missing.append(folder)
            folder = folder.rpartition("/")[0]
        for each in reversed(missing):
            self._add(Step(self.root, "make_folder", each, access=access_for(each)), each)
            self._contents.pop(each, None)
            self._folders[each] = True

    def remove_folder_if_empty(self, folder: str) -> None:
        if self.is_folder(folder) and not self.names_in(folder):
            self._add(Step(self.root, "remove_folder", folder, access=self.access(folder)), folder)
            self._folders[folder] = False

    def _add(self, step: Step, path_after: str) -> None:
        self._steps.append(step)
        self._leave_unindexed(step)
        self._spellings[fold_case(path_after)] = path_after

    def _leave_unindexed(self, step: Step) -> None:
        """Only if the index can tell: it has no folders, and no hidden files."""
        if step.action == "move" or (step.action == "write" and "/." not in f"/{step.path}"):
            self.unindexed.append(step)
