"""What may be done to a note, checked and then staged. The caller has located the paths."""

import codecs
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

from vaultindex.errors import VaultError
from vaultindex.files.atomic import is_read_only
from vaultindex.files.content import MAX_NOTE_BYTES, check_size, decode, etag_of
from vaultindex.files.kinds import is_parsed
from vaultindex.files.names import check_name
from vaultindex.files.paths import NoteExists, is_evicted
from vaultindex.files.rewriting import read_between_saves
from vaultindex.files.sharing import InUse
from vaultindex.files.staging import Staging
from vaultindex.redaction.secrets import redact
from vaultindex.text.folding import fold_case

MAX_WRITE_BYTES = 4 << 20
TRASH = ".trash"


class Written(NamedTuple):
    path: str
    text: str
    etag: str
    created: bool
    trashed: str | None = None
    """Where the old version was kept."""


@contextmanager
def explaining(action: str, path: str) -> Iterator[None]:
    """Turn the system's errors into ones that name the note."""
    try:
        yield
    except OSError as error:
        raise VaultError(f'"{path}" cannot be {action}: {error.strerror or error}.') from error


def check_write_size(size: int) -> None:
    if size > MAX_WRITE_BYTES:
        raise VaultError("That is over the limit of 4 MB in one write. Send it in parts.")


def read(files: Staging, path: str) -> bytes | None:
    """None if there is no such file."""
    return _unless_missing(files, path, lambda: files.read(path))


def read_to_change(files: Staging, path: str) -> bytes | None:
    """As `read`, after any save in progress has ended."""
    return _unless_missing(files, path, lambda: files.read(path, read_between_saves))


def _unless_missing(files: Staging, path: str, read_file: Callable[[], bytes]) -> bytes | None:
    with explaining("read", path):
        try:
            return read_file()
        except InUse as error:
            raise VaultError(f'"{path}" cannot be written: {error.strerror}.') from error
        except (FileNotFoundError, NotADirectoryError):
            _refuse_evicted(files, path)
            return None


def edit(
    files: Staging,
    path: str,
    change: Callable[[str], str],
    initial: str | None = None,
    etag: str | None = None,
    keep_old: bool = False,
    verbatim: bool = True,
) -> Written | None:
    """None if the note is missing and there is no `initial` text."""
    old_data = read_to_change(files, path)
    if old_data is None:
        if initial is None:
            return None
        return create(files, path, change(initial), verbatim, template=initial)
    if etag is not None and etag != etag_of(old_data):
        raise VaultError(f'"{path}" has changed since that etag. Read it again.')
    old, problem = decode(old_data)
    if problem:
        raise VaultError(f'"{path}" cannot be edited. {problem}')
    bom = codecs.BOM_UTF8 if old_data.startswith(codecs.BOM_UTF8) else b""
    new, data = _checked(change(old), old, verbatim, bom)
    if data == old_data:
        return Written(path, old, etag_of(data), False)
    refuse_read_only(files, path)
    trashed = _room_in_trash(files, path) if keep_old else None
    if trashed:
        files.write(trashed, None, old_data, like=path)
    files.write(path, old_data, data)
    return Written(path, new, etag_of(data), False, trashed)


def refuse_read_only(files: Staging, path: str) -> None:
    with explaining("written", path):
        if (file := files.file(path)) and is_read_only(file):
            raise VaultError(f'"{path}" is read-only. Make it writable first.')


def create(files: Staging, path: str, text: str, verbatim: bool, template: str = "") -> Written:
    text, data = _checked(text, template, verbatim, b"")
    _check_free(files, path)
    check_new_names(files, path)
    files.write(path, None, data)
    return Written(path, text, etag_of(data), True)


def move(files: Staging, path: str, to: str) -> None:
    # Where letter case is ignored, a file's new spelling seems taken by the file itself.
    folder, _, name = to.rpartition("/")
    if fold_case(path) != fold_case(to) or name in files.names_in(folder):
        _check_free(files, to)
    files.move(path, to)


def trash(files: Staging, path: str) -> str:
    """The journal keeps a note's text as well, since Obsidian's trash may be emptied."""
    trashed = _room_in_trash(files, path)
    keeps_text = is_parsed(path) and files.is_file(path) and size_of(files, path) <= MAX_NOTE_BYTES
    files.move(path, trashed, read(files, path) if keeps_text else None)
    return trashed


def size_of(files: Staging, path: str) -> int:
    with explaining("read", path):
        file = files.file(path)
        if file and not files.is_written(path):
            return file.stat().st_size
        return len(read(files, path) or b"")


def _check_free(files: Staging, path: str) -> None:
    _refuse_evicted(files, path)
    if files.exists(path):
        raise NoteExists(f'"{path}" already exists.')


def check_new_names(files: Staging, path: str) -> None:
    """Refuse to make a file or folder that would not sync to another system."""
    folder = path
    while folder and not files.exists(folder):
        folder, _, name = folder.rpartition("/")
        check_name(name)
    if folder != path and not files.is_folder(folder):
        raise VaultError(f'"{path}" cannot be written: "{folder}" is a file, not a folder.')


def _refuse_evicted(files: Staging, path: str) -> None:
    if is_evicted(files.root, path):
        raise VaultError(f'"{path}" is in iCloud but not on this machine. Download it first.')


def _checked(new: str, old: str, verbatim: bool, bom: bytes) -> tuple[str, bytes]:
    """The text to write and its bytes: within the limits, and without new secrets."""
    check_write_size(len(new.encode()) - len(old.encode()))
    if not verbatim:
        new = redact(new, known=old)
    data = bom + new.encode()
    check_size(len(data))
    return new, data


def _room_in_trash(files: Staging, path: str) -> str:
    """A free path there, in folders that are as private as those that it leaves."""
    folder, _, name = f"{TRASH}/{path}".rpartition("/")
    if not Path(os.path.realpath(files.root / folder)).is_relative_to(files.root):
        raise VaultError(f"{TRASH} is a link that leaves the vault. Make it a folder.")
    files.make_folder(folder, lambda each: files.access(each.partition("/")[2]))
    stem, extension = os.path.splitext(name)
    stem = f"{stem.encode()[:200].decode(errors='ignore')} {time.strftime('%Y-%m-%d %H%M%S')}"
    for number in count(1):
        if not files.exists(f"{folder}/{name}"):
            break
        name = f"{stem}-{number}{extension}"
    return f"{folder}/{name}"
