"""Read a note's bytes, and tell its versions apart."""

import errno
import os
import re
import stat
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha1
from pathlib import Path

from vaultindex.errors import VaultError
from vaultindex.files.paths import NotDownloaded, is_dataless, long_path

MAX_NOTE_BYTES = 32 << 20
UNSETTLED = 0

_BINARY = getattr(os, "O_BINARY", 0)
_NO_BLOCK = getattr(os, "O_NONBLOCK", 0)
_NO_FOLLOW = getattr(os, "O_NOFOLLOW", 0)
_UTF16 = re.compile(rb"[^\0]\0[^\0]\0")
_SECOND = 10**9
_SPARE_BYTES = 4096
_IS_POSIX = os.name == "posix"


def read_bytes(file: str | Path, follow: bool = False) -> tuple[bytes, os.stat_result]:
    """The content, and the status from before it was read."""
    try:
        descriptor = _open(file, os.O_RDONLY if follow else os.O_RDONLY | _NO_FOLLOW)
        try:
            status = os.fstat(descriptor)
            return _content(descriptor, status), status
        finally:
            os.close(descriptor)
    except OSError as error:
        # Reading a cloud drive's placeholder downloads the file, if it can.
        if not isinstance(error, FileNotFoundError) and is_dataless(os.stat(long_path(file))):
            raise NotDownloaded from error
        raise


@contextmanager
def open_file(file: Path, flags: int) -> Iterator[int]:
    descriptor = _open(file, flags | _NO_FOLLOW)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def read_all(descriptor: int, start: int = 0) -> bytes:
    os.lseek(descriptor, start, os.SEEK_SET)
    return _content(descriptor, os.fstat(descriptor))


def _open(file: str | Path, flags: int) -> int:
    file = long_path(file)
    if sys.platform == "win32" and flags == os.O_RDONLY:
        return open_shared(file)
    try:
        return os.open(file, flags | _BINARY | _NO_BLOCK)  # A FIFO must not block the open.
    except BlockingIOError:
        return os.open(file, flags | _BINARY)  # Another program has a lease on it, for a moment.


def open_shared(file: str, share_writing: bool = True) -> int:
    """For reading on Windows, where os.open would keep an editor from renaming or deleting it."""
    if sys.platform != "win32":
        raise NotImplementedError
    import _winapi
    import msvcrt

    read, write, delete = 0x1, 0x2, 0x4
    shared = read | write | delete if share_writing else read | delete
    handle = _winapi.CreateFile(file, _winapi.GENERIC_READ, shared, 0, _winapi.OPEN_EXISTING, 0, 0)
    return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)


def _content(descriptor: int, status: os.stat_result) -> bytes:
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "Not a regular file")
    check_size(status.st_size)
    chunks = []
    while chunk := os.read(descriptor, status.st_size + _SPARE_BYTES):  # It may be growing.
        chunks.append(chunk)
    return b"".join(chunks)


def check_size(size: int) -> None:
    if size > MAX_NOTE_BYTES:
        raise VaultError("The note is over the limit of 32 MB. Split it.")


def decode(data: bytes, what: str = "note") -> tuple[str, str | None]:
    """The text without its BOM, as far as it reads, and what is wrong with it."""
    try:
        text, fault = data.decode("utf-8-sig"), _start_of_utf16(data)
    except UnicodeDecodeError as error:
        text, fault = data.decode("utf-8-sig", "replace"), error.start
    if fault is None:
        return text, None
    line = data.count(b"\n", 0, fault) + 1
    return text, f"The {what} is not UTF-8 (line {line}). Save it as UTF-8."


def _start_of_utf16(data: bytes) -> int | None:
    """What PowerShell's `>>` appends passes for UTF-8, with a NUL after each letter."""
    found = b"\0" in data and _UTF16.search(data)
    return found.start() if found else None


def etag_of(data: bytes) -> str:
    return etag_of_chunks([data])


def etag_of_chunks(chunks: Iterable[bytes]) -> str:
    hashed = sha1(usedforsecurity=False)
    for chunk in chunks:
        hashed.update(chunk)
    return hashed.hexdigest()[:15]


def stamp_of(status: os.stat_result) -> int:
    if _IS_POSIX:
        return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)) or 1
    # Windows lists no inodes, and its ctime differs between stat and fstat.
    return hash((status.st_size, status.st_mtime_ns)) or 1


def settled_stamp(status: os.stat_result, read_at: int) -> int:
    """UNSETTLED if a second edit could still fall in the same tick of the file system's clock."""
    for changed in (status.st_mtime_ns, status.st_ctime_ns):
        tick = _SECOND // 20 if changed % _SECOND else 2 * _SECOND
        if changed - tick < time.time_ns() and read_at < changed + tick:
            return UNSETTLED
    return stamp_of(status)
