"""The ignore file: reading it without ever showing too much, and what its patterns match."""

import glob
import os
import re
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from vaultindex.errors import VaultError
from vaultindex.files.atomic import replace_file
from vaultindex.files.content import read_bytes
from vaultindex.files.paths import is_evicted, join, long_path
from vaultindex.files.rewriting import read_between_saves
from vaultindex.text.folding import fold_case

IGNORE_FILE = ".vaultindexignore"
EMPTY_PROBLEM = (
    "The file is empty, as during a save or a download, so its last patterns still hold. "
    "To hide nothing, delete it."
)
STRAY_PROBLEM = f"This file hides nothing. Only {IGNORE_FILE} at the top of the vault is read."
_SAVE_SECONDS = 0.3
_EMPTY_SECONDS = 3.0
_TRAILING_COMMENT = re.compile(r"\s+#(?:\s.*)?$|(?<=[/*])\s+#.*")
_WIKILINK = re.compile(r"(?:[-*] ++)?!?\[\[([^\[\]|]++)(?:\|[^\[\]]*+)?\]\]")


class IgnoreFile:
    """Remembers the last patterns in `copy`, for the moments when the file says nothing."""

    def __init__(self, root: Path, copy: Path) -> None:
        self._root = root
        self._file = os.path.join(root, IGNORE_FILE)
        self._copy = copy
        self._last = b""

    def read(self) -> tuple[bytes, str | None]:
        """The patterns that hold, and a problem."""
        try:
            data, status = read_bytes(self._file, follow=True)
            if not data and self._may_fill_again(status) and (last := self._remembered()):
                return last, EMPTY_PROBLEM
            if not data or data != self._last:
                data = read_between_saves(os.path.realpath(self._file))
        except (FileNotFoundError, NotADirectoryError):
            return self.read() if self._comes_back() else (b"", None)
        except OSError as error:
            raise _unreadable(error.strerror or str(error)) from error
        self._remember(data)
        return data, None

    def _may_fill_again(self, status: os.stat_result) -> bool:
        """Whether it was emptied just now, or seemingly before it was last read: a placeholder."""
        if abs(time.time() - status.st_mtime) < _EMPTY_SECONDS:
            return True
        with suppress(OSError):
            return status.st_mtime < self._copy.stat().st_mtime
        return False

    def _comes_back(self) -> bool:
        """For a file that is missing. Some editors save by moving the old one away first."""
        if os.path.islink(self._file):
            raise _unreadable("it is a link to a file that is missing")
        if is_evicted(self._root, IGNORE_FILE):
            raise _unreadable("it is in iCloud but not on this machine")
        if self._remembered():
            time.sleep(_SAVE_SECONDS)
            if os.path.lexists(self._file):
                return True
            self._remember(b"")
        return False

    def _remember(self, data: bytes) -> None:
        if data != self._remembered():
            with suppress(OSError):
                self._copy.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                replace_file(self._copy, data)
        self._last = data

    def _remembered(self) -> bytes:
        try:
            return read_bytes(self._copy, follow=True)[0]
        except OSError:
            return self._last


def is_stray_ignore_file(folder: str, name: str) -> bool:
    """One in a subfolder, or one that an editor has saved as text."""
    return name == f"{IGNORE_FILE}.txt" or (name == IGNORE_FILE and folder != "")


def _unreadable(cause: str) -> VaultError:
    return VaultError(f"{IGNORE_FILE} cannot be read: {cause}. Until it can, no note is shown.")


def pattern_lines(data: bytes) -> list[str]:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise VaultError(f"{IGNORE_FILE} cannot be used: it is not UTF-8 text. Fix it first.")
    return [line for line in text.splitlines() if line.strip() and line.strip()[0] != "#"]


def matcher(lines: list[str]) -> Callable[[str], bool]:
    """Takes a case-folded path. A folder's ends in "/"."""
    from pathspec import GitIgnoreSpec

    patterns = []
    for line in lines:
        if not (valid := list(filter(_is_valid, _readings(fold_case(line))))):
            raise VaultError(f'{IGNORE_FILE} cannot be used: "{line}" is no pattern. Fix it first.')
        patterns += valid
    return GitIgnoreSpec.from_lines(patterns).match_file


def _readings(line: str) -> list[str]:
    """A line as git reads it, and as the path that someone who does not know git meant by it."""
    typed = _TRAILING_COMMENT.sub("", line).strip()
    if link := _WIKILINK.fullmatch(typed):
        name = glob.escape(link[1].strip(" /"))
        return [f"**/{name}", f"**/{name}.md"]
    negation = "!" if typed.startswith("!") else ""
    path = typed.removeprefix("!").strip().strip("\"'").replace("\\", "/")
    if path.startswith("./"):
        path = path[1:]
    literal = re.sub(r"[\[\]]", r"\\\g<0>", path)
    if "[[" in path:  # No pattern of git's starts a set twice, and Python warns of one.
        return [negation + literal]
    return list(dict.fromkeys([line, negation + path, negation + literal]))


def _is_valid(pattern: str) -> bool:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error):
        return False
    return True


def unmatched_patterns(root: Path, data: bytes) -> list[str]:
    """Those that hide nothing, as a misspelt one does."""
    # Hidden names need no pattern, but a copied .gitignore is full of them.
    lines = [line for line in pattern_lines(data) if not re.match(r"\s*(?:!(?!\[\[)|/?\.\w)", line)]
    waiting = {line: matcher([line]) for line in lines}
    for path in _all_paths(root) if waiting else ():
        waiting = {line: matches for line, matches in waiting.items() if not matches(path)}
        if not waiting:
            break
    return list(waiting)


def names_taken_for_syntax(root: Path, data: bytes) -> list[str]:
    """Lines such as `#Private/` that name a folder, but are a comment or an exception."""
    lines = (line.strip() for line in data.decode("utf-8-sig", "replace").splitlines())
    return [line for line in lines if line[1:] and line[0] in "#!" and os.path.isdir(root / line)]


def _all_paths(root: Path) -> Iterator[str]:
    """Ignored ones too, as a matcher takes them. Most patterns name a folder near the top."""
    folders = deque([""])
    while folders:
        folder = folders.popleft()
        with suppress(OSError), os.scandir(long_path(root / folder)) as entries:
            for entry in entries:
                path = join(folder, entry.name)
                yield fold_case(path) + ("/" if entry.is_dir() else "")
                if entry.name[0] != "." and entry.is_dir(follow_symlinks=False):
                    folders.append(path)
