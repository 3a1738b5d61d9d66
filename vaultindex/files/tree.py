"""Which files belong to the vault: not hidden, not ignored, and not behind a link."""

import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from vaultindex.errors import VaultError
from vaultindex.files.content import UNSETTLED, stamp_of
from vaultindex.files.ignoring import STRAY_PROBLEM, is_stray_ignore_file
from vaultindex.files.kinds import is_note
from vaultindex.files.paths import (
    finds_other_spellings,
    is_evicted,
    is_utf8,
    join,
    long_path,
    name_behind_placeholder,
)
from vaultindex.files.presence import root_status
from vaultindex.files.settings import Settings


class Listing(NamedTuple):
    folder: str
    stamps: dict[str, int] | None
    """By file name; None if the folder cannot be read."""
    problems: dict[str, str]


def root_identity(root: Path) -> tuple[int, int]:
    status = root_status(root)
    return status.st_dev, status.st_ino


class Tree:
    """A short-lived view: it remembers what it has learnt about folders."""

    def __init__(self, root: Path, settings: Settings) -> None:
        self._root = root
        self._prefix = os.path.join(root, "")
        self._settings = settings
        self._folders = {"": True}
        self._names = lru_cache(maxsize=16)(self._list_names)

    def is_folder(self, path: str) -> bool:
        # From the top down, since folders can nest deeper than calls.
        unknown, folder = [], path
        while folder not in self._folders:
            unknown.append(folder)
            folder = folder.rpartition("/")[0]
        for folder in reversed(unknown):
            status = self._status(folder, is_folder=True)
            self._folders[folder] = bool(
                status and stat.S_ISDIR(status.st_mode) and not _is_junction(status)
            )
        return self._folders[path]

    def stamp(self, path: str) -> int | None:
        """None if the vault has no such file."""
        if "." not in path.rpartition("/")[2]:
            return None
        try:
            status = self._status(path, is_folder=False)
        except OSError:
            return UNSETTLED
        if status and stat.S_ISREG(status.st_mode):
            return stamp_of(status)
        if not status and self._admits(path, False) and is_evicted(self._root, path):
            return UNSETTLED
        return None

    def problem_of(self, path: str) -> dict[str, str]:
        """For a path that is no file of the vault."""
        folder, _, name = path.rpartition("/")
        if not is_stray_ignore_file(folder, name):
            return self._link_problem(path)
        is_there = self.is_folder(folder) and os.path.lexists(long_path(self._prefix + path))
        return {path: STRAY_PROBLEM} if is_there else {}

    def _link_problem(self, path: str) -> dict[str, str]:
        """Obsidian follows a link that leaves the vault, so its owner sees notes that we do not."""
        file = long_path(self._prefix + path)
        is_link = os.path.islink(file) or (sys.platform == "win32" and _is_junction_at(file))
        if not is_link or Path(os.path.realpath(file)).is_relative_to(self._root):
            return {}
        is_folder = os.path.isdir(file)
        if not (is_folder or is_note(path)) or not self._admits(path, is_folder):
            return {}
        what = "the folder that it leads to" if is_folder else "the folder of the note"
        return {path: f"This is a link, and is not followed. Serve {what} as a second vault."}

    def _admits(self, path: str, is_folder: bool) -> bool:
        folder, _, name = path.rpartition("/")
        return (
            not name.startswith(".")
            and is_utf8(name)
            and not self._settings.ignores(path, is_folder)
            and self.is_folder(folder)
        )

    def _status(self, path: str, is_folder: bool) -> os.stat_result | None:
        if not self._admits(path, is_folder):
            return None
        try:
            status = os.lstat(long_path(self._prefix + path))
            folder, _, name = path.rpartition("/")
            return None if self._blurs_names and name not in self._names(folder) else status
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError:
            if is_folder:
                return None
            raise

    @cached_property
    def _blurs_names(self) -> bool:
        return finds_other_spellings(self._root)

    def _list_names(self, folder: str) -> frozenset[str]:
        return frozenset(os.listdir(long_path(self._prefix + folder)))

    def walk(self, top: str, before_listing: Callable[[str], None]) -> Iterator[Listing]:
        folders = [top]
        while folders:
            folder = folders.pop()
            before_listing(folder)
            try:
                yield self._list(folder, folders)
            except (FileNotFoundError, NotADirectoryError):
                root_identity(self._root)
            except OSError as error:
                problem = f"The folder cannot be read: {error.strerror}."
                if not folder:
                    raise VaultError(f"{self._root}: {problem} Check its permissions.") from error
                yield Listing(folder, None, {folder: problem})

    def _list(self, folder: str, subfolders: list[str]) -> Listing:
        stamps: dict[str, int] = {}
        problems: dict[str, str] = {}
        ignores = self._settings.ignores if self._settings.ignores_anything else None
        prefix = join(folder, "")
        with _entries(self._prefix + folder) as entries:
            for entry in entries:
                name = entry.name
                if name[0] == ".":
                    if is_stray_ignore_file(folder, name):
                        problems[prefix + name] = STRAY_PROBLEM
                    name = name_behind_placeholder(name)
                    if name[0] != "." and (stamp := self.stamp(prefix + name)) is not None:
                        stamps[name] = stamp
                    continue
                is_file = entry.is_file(follow_symlinks=False)
                is_folder = not is_file and entry.is_dir(follow_symlinks=False)
                if ignores and ignores(prefix + name, is_folder):
                    continue
                if not (name.isascii() or is_utf8(name)):
                    if is_folder or is_note(name):
                        shown = prefix + os.fsencode(name).decode(errors="backslashreplace")
                        problems[shown] = "The name is not UTF-8. Rename it."
                elif is_file and "." in name:
                    try:
                        stamps[name] = stamp_of(entry.stat())
                    except OSError:
                        stamps[name] = UNSETTLED
                elif is_folder and (
                    os.name == "posix" or not _is_junction(entry.stat(follow_symlinks=False))
                ):
                    subfolders.append(prefix + name)
                elif not is_file:
                    problems |= self._link_problem(prefix + name)
        return Listing(folder, stamps, problems)


@contextmanager
def _entries(folder: str) -> Iterator[Iterator[os.DirEntry[str]]]:
    if sys.platform == "win32":
        with os.scandir(long_path(folder)) as entries:
            yield entries
        return
    # By descriptor, the system does not walk the whole path again for each file.
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        with os.scandir(descriptor) as entries:
            yield entries
    finally:
        os.close(descriptor)


def _is_junction_at(file: str) -> bool:
    with suppress(OSError):
        return _is_junction(os.lstat(file))
    return False


def _is_junction(status: os.stat_result) -> bool:
    """Windows' other kind of link to a folder."""
    return getattr(status, "st_reparse_tag", 0) == 0xA0000003
