"""Paths in a vault: relative, with `/`, and "" for the top."""

import errno
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from vaultindex.errors import VaultError
from vaultindex.text.folding import fold_case

# With room for a temporary file's name beside it.
_SHORT_PATH = 220
_SF_DATALESS = 0x40000000
_RECALL_ON_ACCESS = 0x400000 | 0x40000
_finds_other_spellings: dict[Path, bool] = {}


class MissingNote(VaultError):
    """Looks for similar notes only if it is shown, as callers often just catch it."""

    def __init__(
        self, path: str, find_similar: Callable[[], list[str]], what: str = "note"
    ) -> None:
        self._path, self._what = path, what
        self._find_similar = cache(find_similar)

    def __str__(self) -> str:
        message = f'There is no {self._what} "{self._path}".'
        with suppress(VaultError):
            if similar := self._find_similar():
                message += " Did you mean " + " or ".join(f'"{path}"' for path in similar) + "?"
        return message


class NoteExists(VaultError):
    pass


class NotDownloaded(OSError):
    def __init__(self) -> None:
        super().__init__(errno.ENODATA, "it is in the cloud, and could not be downloaded")


def long_path(file: str | Path) -> str:
    """Windows takes a path of over 259 characters only in its extended form."""
    file = os.fspath(file)
    return extended(file) if sys.platform == "win32" and len(file) > _SHORT_PATH else file


def extended(file: str) -> str:
    import ntpath

    file = ntpath.normpath(file)
    if file.startswith("\\\\?\\"):
        return file
    return "\\\\?\\UNC" + file[1:] if file.startswith("\\\\") else "\\\\?\\" + file


def unextended(file: str) -> str:
    return file.replace("\\\\?\\UNC\\", "\\\\", 1).removeprefix("\\\\?\\")


def on_disk(root: Path, path: str) -> Path:
    """The file at a path in the vault, in a form that the system can open."""
    return Path(long_path(root / path)) if sys.platform == "win32" else root / path


def is_dataless(status: os.stat_result) -> bool:
    """Whether iCloud, OneDrive or Dropbox holds the bytes, and not this machine."""
    return bool(
        getattr(status, "st_flags", 0) & _SF_DATALESS
        or getattr(status, "st_file_attributes", 0) & _RECALL_ON_ACCESS
    )


def is_utf8(name: str) -> bool:
    return name.isascii() or name.encode(errors="replace").decode() == name


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def is_at_or_under(path: str, top: str) -> bool:
    return path == top or path.startswith(top + "/")


def rebased(path: str, old_top: str, new_top: str) -> str:
    return new_top + path[len(old_top) :]


def respelt(path: str, like: str) -> str:
    """`path` with the name that `like` has, if the two names differ only in letter case."""
    folder, _, name = path.rpartition("/")
    new_name = like.rpartition("/")[2]
    return join(folder, new_name) if fold_case(new_name) == fold_case(name) else path


def is_evicted(root: str | Path, path: str) -> bool:
    """Whether iCloud has left a placeholder for a file that it has not downloaded."""
    folder, _, name = path.rpartition("/")
    return os.path.lexists(f"{root}/{folder}/.{name}.icloud")


def name_behind_placeholder(name: str) -> str:
    return name[1:-7] if name.startswith(".") and name.endswith(".icloud") and name[8:] else name


def finds_other_spellings(root: Path) -> bool:
    """Whether the file system opens a name in another letter case or accent form."""
    if sys.platform in ("darwin", "win32"):
        return True
    if root not in _finds_other_spellings:
        with os.scandir(root) as entries:
            name = next((e.name for e in entries if e.name != e.name.swapcase()), "")
        if not name:
            return True
        _finds_other_spellings[root] = os.path.lexists(root / name.swapcase())
    return _finds_other_spellings[root]
