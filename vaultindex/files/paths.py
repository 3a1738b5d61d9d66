"""Turn a caller's path into one that is inside the vault and spelt as on disk."""

import os
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from unicodedata import normalize

from vaultindex.errors import VaultError
from vaultindex.files.settings import IGNORE_FILE, Settings
from vaultindex.markdown.folding import fold_case

MAX_NAME_BYTES = 255

_ABSOLUTE = re.compile(r"[/\\]|[a-zA-Z]:[/\\]|~[/\\]")
_UNSAFE_CHARACTERS = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]')
_DEVICE = re.compile(r"(?:con|prn|aux|nul|(?:com|lpt)[0-9¹²³]) *(?=\.|$)", re.IGNORECASE)
_LISTED_AT_MOST = 100
_finds_other_spellings: dict[Path, bool] = {}


class MissingNote(VaultError):
    """Looks for similar notes only if it is shown, as callers often just catch it."""

    def __init__(self, path: str, find_similar: Callable[[], list[str]]) -> None:
        self._path = path
        self._find_similar = cache(find_similar)

    def __str__(self) -> str:
        message = f'There is no note "{self._path}".'
        with suppress(VaultError):
            if similar := self._find_similar():
                message += " Did you mean " + " or ".join(f'"{path}"' for path in similar) + "?"
        return message


class NoteExists(VaultError):
    pass


def is_note(name: str) -> bool:
    return name[-3:].lower() == ".md"


def is_utf8(name: str) -> bool:
    return name.isascii() or name.encode(errors="replace").decode() == name


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def placeholder_of(path: str) -> str:
    """What iCloud leaves in place of a file that it has not downloaded."""
    folder, _, name = path.rpartition("/")
    return join(folder, f".{name}.icloud")


def name_behind_placeholder(name: str) -> str:
    return name[1:-7] if name.startswith(".") and name.endswith(".icloud") and name[8:] else name


def safe_name(text: str, max_bytes: int = 200) -> str:
    """A file name, without extension, that Linux, macOS and Windows all take."""
    name = " ".join(_UNSAFE_CHARACTERS.sub(" ", normalize("NFC", text)).split()).lstrip(". ")
    name = name.encode()[:max_bytes].decode(errors="ignore").rstrip(". ") or "Untitled"
    return _DEVICE.sub(r"\g<0>_", name, 1) if _DEVICE.match(name) else name


def check_new_names(root: Path, path: str) -> None:
    """Refuse to make a file or folder that would not sync to another system."""
    while path and not os.path.lexists(root / path):
        path, _, name = path.rpartition("/")
        if (
            _UNSAFE_CHARACTERS.search(name)
            or _DEVICE.match(name)
            or name.endswith((".", " "))
            or len(name.encode()) > MAX_NAME_BYTES
        ):
            stem = safe_name(name[:-3]) + ".md" if is_note(name) else safe_name(name)
            raise VaultError(f'"{name[:80]}" is not a safe name on every system. Try "{stem}".')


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


def locate(
    root: Path, settings: Settings, asked: str, notes_named: Callable[[str, str], Iterable[str]]
) -> str:
    """`notes_named(folder, name)` gives other spellings without listing a large folder."""
    if _ABSOLUTE.match(asked):
        raise VaultError(f'"{asked}" is an absolute path. Give one relative to the vault.')
    names = re.split(r"[/\\]", asked)
    if "\0" in asked or len(asked) > 4096 or len(names) > 501:
        raise VaultError(
            "A path cannot hold a NUL character, or be over 4,096 characters or 500 folders."
        )
    if ".." in names or (sys.platform == "win32" and ":" in asked):
        raise VaultError(f'"{asked}" leaves the vault. Give a path inside it, without "..".')
    if "\\" in asked and (sys.platform == "win32" or not os.path.lexists(root / asked)):
        asked = asked.replace("\\", "/")
    path, top = "", os.path.join(root, "")
    # Windows has more kinds of link than islink knows, and short names too.
    may_be_linked = sys.platform == "win32"
    for name in asked.split("/"):
        if name not in ("", "."):
            path = join(path, _spelling_on_disk(root, path, name, notes_named))
            may_be_linked = may_be_linked or os.path.islink(top + path)
    if may_be_linked:
        real = Path(os.path.realpath(top + path))
        # Before Python 3.13, realpath gives up at a loop and leaves the links after it unresolved.
        if not real.is_relative_to(root) or real != Path(os.path.realpath(real)):
            raise VaultError(f'"{asked}" is a link that leaves the vault.')
        path = "/".join(real.relative_to(root).parts)
    if settings.hides(path, os.path.isdir(top + path)):
        raise VaultError(f'"{asked}" is hidden, or matched by {IGNORE_FILE}.')
    return path


def _spelling_on_disk(
    root: Path, folder: str, name: str, notes_named: Callable[[str, str], Iterable[str]]
) -> str:
    parent = f"{root}/{folder}/"
    exists = os.path.lexists(parent + name)
    if (exists and not finds_other_spellings(root)) or not os.path.isdir(parent):
        return name
    with os.scandir(parent) as entries:
        limit = _LISTED_AT_MOST if is_note(name) and not exists else None
        names = [entry.name for entry in islice(entries, limit)]
    if len(names) == limit:
        names = list(notes_named(folder, name))
    key = fold_case(name)
    matches = [other for other in names if fold_case(other) == key]
    if name in matches or not matches:
        return name
    composed = [other for other in matches if normalize("NFC", other) == normalize("NFC", name)]
    if len(composed or matches) > 1:
        choices = " or ".join(f'"{join(folder, other)}"' for other in sorted(matches))
        raise VaultError(f'"{join(folder, name)}" could be {choices}. Give the exact spelling.')
    return (composed or matches)[0]
