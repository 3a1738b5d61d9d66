"""Writes that leave a file wholly old or wholly new, whenever they are cut short."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from vaultindex.files.access import PRIVATE, Access, access_of, give_access
from vaultindex.files.content import etag_of, read_bytes
from vaultindex.files.swapping import SPARE_SUFFIX, rename_to_free_name, when_free


def is_read_only(file: Path) -> bool:
    """A rename ignores the read-only bit, and so does root, so check it first."""
    is_allowed = os.access(file, os.W_OK)
    try:
        return not (file.stat().st_mode & stat.S_IWUSR and is_allowed)
    except FileNotFoundError:
        return False


def replace_file(file: Path, data: bytes, expected: bytes | None = None) -> bool:
    """Write `file`, keeping its mode. With `expected`, only if it still holds those bytes."""
    with temporary_copy(file, data, like=file) as temporary:
        if expected is not None:
            try:
                if read_bytes(file)[0] != expected:
                    return False
            except FileNotFoundError:
                return False
        when_free(lambda: os.replace(temporary, file))
    sync_folder(file.parent)
    return True


def create_file(
    file: Path, data: bytes, like: Path | None = None, access: Access | None = None
) -> None:
    """Raises FileExistsError rather than overwrite. A copy gets the mode of `like`."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with temporary_copy(file, data, like, access) as temporary:
        try:
            os.link(temporary, file)
        except OSError:
            # FAT and many network shares have no hard links.
            rename_to_free_name(temporary, file)
    sync_folder(file.parent)


def make_folder(folder: Path, access: Access | None) -> None:
    mode = access.mode | stat.S_IRWXU if access else 0o777
    try:
        folder.mkdir(mode)
    except FileExistsError:
        if not folder.is_dir():
            raise
    else:
        if access:
            give_access(folder, access._replace(mode=mode))


def move_file(file: Path, to: Path) -> None:
    """Raises FileExistsError rather than overwrite."""
    to.parent.mkdir(parents=True, exist_ok=True)
    rename_to_free_name(file, to)
    for folder in {file.parent, to.parent}:
        sync_folder(folder)


def temporary_name(file: Path) -> Path:
    """Hidden, and named after the file, so that the next write clears what a killed one left."""
    return file.with_name(f".vaultindex-{etag_of(os.fsencode(file.name))}.tmp")


def remove_leftovers(file: Path) -> None:
    temporary = temporary_name(file)
    for leftover in (temporary, temporary.with_suffix(SPARE_SUFFIX)):
        with suppress(OSError):
            leftover.unlink()


@contextmanager
def temporary_copy(
    file: Path, data: bytes, like: Path | None, access: Access | None = None
) -> Iterator[Path]:
    temporary = temporary_name(file)
    temporary.unlink(missing_ok=True)
    access = access or (access_of(like) if like else None)
    opener = partial(os.open, mode=PRIVATE.mode if access else 0o666)
    try:
        with open(temporary, "xb", opener=opener) as opened:
            if access:
                give_access(temporary, access)
            if access and like:
                from shutil import copystat

                with suppress(OSError):
                    copystat(like, temporary)  # For its flags and attributes.
                    os.utime(temporary)
            opened.write(data)
            opened.flush()
            flush(opened.fileno())
        yield temporary
    finally:
        with suppress(OSError):
            temporary.unlink()


def flush(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        # There fsync leaves the bytes in the drive's cache. Network drives have only fsync.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    # The change is made by now, so nothing here may fail the call. Windows cannot open a folder.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            flush(descriptor)
        finally:
            os.close(descriptor)
