"""Give a file new bytes and keep the file: its creation time, links, attributes and open handles.

Bytes cannot be changed in place all at once. So a stand-in with the new bytes takes the file's
name, the original is rewritten out of sight, and then it takes its name back. Readers, and a kill
at any step, find the old text or the new. Each swap checks that it did not displace a save.
"""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from vaultindex.files.atomic import flush, sync_folder, temporary_copy, temporary_name
from vaultindex.files.content import read_all
from vaultindex.files.sharing import (
    WAIT_SECONDS,
    Claim,
    InUse,
    exclusively,
    remember_own_write,
    without_writers,
)
from vaultindex.files.swapping import CannotSwap, rename_to_free_name, swap, when_free

_PAGE = 4096
_HAND_BACK_SECONDS = 1.0
_QUIET_SECONDS = 0.5


def read_between_saves(name: str) -> bytes:
    """Never the empty or partial text of a save in progress."""
    file, give_up_at = Path(name), time.monotonic() + WAIT_SECONDS
    while time.monotonic() < give_up_at:
        with without_writers(file) as claim:
            data = _read(claim, file)
            if claim.still_holds(file):
                return data
    raise InUse


def rewrite(file: Path, old: bytes, new: bytes) -> bool:
    """False, with nothing written, if the file no longer holds `old`."""
    try:
        with exclusively(file) as claim:
            original = _Original(claim, file, old)
            if not original.is_unchanged(file):
                return False
            if claim.has_appenders and len(new) < len(old):
                _wait_for_quiet(file)
            if claim.leased is not None and old.startswith(new):
                is_written = original.cut(file, len(new))
            elif _takes_one_write(claim, old, new):
                is_written = original.write_last_page(file, new)
            else:
                with temporary_copy(file, new, like=file) as temporary:
                    is_written = _rewrite_behind_stand_in(original, file, temporary, new)
    except FileNotFoundError:
        return False
    if is_written:
        remember_own_write(file)
    return is_written


def remove(file: Path, old: bytes) -> bool:
    """False, with nothing removed, if the file no longer holds `old`."""
    aside = temporary_name(file)
    with exclusively(file) as claim:
        if claim.has_appenders:
            raise InUse
        original = _Original(claim, file, old)
        if not original.is_unchanged(file):
            return False
        # Unlike deleting, moving can be taken back if it catches a save.
        when_free(lambda: os.replace(file, aside))
        if claim.keeps_a_writer_waiting() or not original.is_unchanged(aside):
            rename_to_free_name(aside, file)
            return False
    aside.unlink()
    sync_folder(file.parent)
    return True


def _takes_one_write(claim: Claim, old: bytes, new: bytes) -> bool:
    """A write within one page cannot be cut short, so it needs no stand-in."""
    if len(new) < len(old) or not old.startswith(new[: _last_page(new)]):
        return False
    # Without a lease, only an append is safe from others. On Windows not even that is atomic.
    return claim.leased is not None or (new.startswith(old) and sys.platform != "win32")


def _last_page(data: bytes) -> int:
    return (len(data) - 1) // _PAGE * _PAGE


def _wait_for_quiet(file: Path) -> None:
    """Shortening a file cuts off what is appended in the same instant, so nothing may be coming."""
    size = os.lstat(file).st_size
    time.sleep(_QUIET_SECONDS)
    if os.lstat(file).st_size != size:
        raise InUse


class _Original:
    """The file that is kept. Its methods take the name that it has at the moment."""

    def __init__(self, claim: Claim, file: Path, text: bytes) -> None:
        self.claim = claim
        with claim.opened(file, os.O_RDONLY) as descriptor:
            self.inode = os.fstat(descriptor).st_ino
        self._text = text
        """What it holds, but for what others have appended since."""

    def is_unchanged(self, file: Path) -> bool:
        if _inode(file) != self.inode:
            return False
        found = _read(self.claim, file)
        return found.startswith(self._text) if self.claim.has_appenders else found == self._text

    def write_last_page(self, file: Path, new: bytes) -> bool:
        old, start = self._text, _last_page(new)
        with self.claim.opened(file, os.O_RDWR) as descriptor:
            try:
                if self.claim.leased is None:
                    _append(descriptor, new[len(old) :])
                else:
                    _write_at(descriptor, start, new[start:])
                flush(descriptor)
            except OSError:
                if not self.claim.has_appenders:
                    os.ftruncate(descriptor, len(old))
                    _write_at(descriptor, start, old[start:])
                raise
        # Under a lease nobody has read the edit, so a save that replaced the file lacks it.
        return self.claim.leased is None or _inode(file) == self.inode

    def cut(self, file: Path, size: int) -> bool:
        """Only under a lease. Like a write within one page, it happens wholly or not at all."""
        with self.claim.opened(file, os.O_RDWR) as descriptor:
            os.ftruncate(descriptor, size)
            try:
                flush(descriptor)
            except OSError:
                _write_at(descriptor, size, self._text[size:])
                raise
        return _inode(file) == self.inode

    def overwrite(self, file: Path, text: bytes, durably: bool) -> None:
        """What others append, before or meanwhile, ends up after `text`."""
        with self.claim.opened(file, os.O_RDWR) as descriptor:
            known, growth = len(self._text), len(text) - len(self._text)
            if not read_all(descriptor).startswith(self._text):
                _write_at(descriptor, 0, text)
                os.ftruncate(descriptor, len(text))
            elif growth >= 0:
                # The room is claimed by appending too, so that nobody else's bytes land in it.
                room_start = _append(descriptor, b"\n" * growth) - growth if growth else known
                _write_at(descriptor, 0, text + read_all(descriptor)[known:room_start])
            else:
                _write_at(descriptor, 0, text)
                appended = read_all(descriptor, start=known)
                _write_at(descriptor, len(text), appended)
                os.ftruncate(descriptor, len(text) + len(appended))
            self._text = text
            if durably:
                flush(descriptor)


def _rewrite_behind_stand_in(original: _Original, file: Path, temporary: Path, new: bytes) -> bool:
    stand_in = _inode(temporary)
    remember_own_write(temporary)
    with exclusively(temporary) as claim:
        if not original.is_unchanged(file):
            return False
        try:
            if not _swap_expecting(original.inode, temporary, file, claim):
                return False
        except CannotSwap:
            when_free(lambda: os.replace(temporary, file))
            sync_folder(file.parent)
            return True
    sync_folder(file.parent)
    # Without a lease, a save can slip in before the swap. It stays, unless a later one has come.
    was_saved = original.claim.leased is None and not original.is_unchanged(temporary)
    if was_saved and _read(Claim(), file) == new:
        _swap_expecting(stand_in, temporary, file, original.claim)
        return False
    # The write is made by now. At worst the stand-in stays.
    with suppress(OSError):
        _hand_back(original, stand_in, file, temporary, new)
    return True


def _hand_back(original: _Original, stand_in: int, file: Path, temporary: Path, new: bytes) -> None:
    """Copy the stand-in's text, with whatever was saved to it, and swap the original back in."""
    deadline = time.monotonic() + _HAND_BACK_SECONDS
    while time.monotonic() < deadline:
        with without_writers(file, _HAND_BACK_SECONDS) as claim:
            text = _read(claim, file)
            if _inode(file) != stand_in:
                return
            if claim.has_appenders or not claim.still_holds(file):
                continue
            original.overwrite(temporary, text, durably=text == new)
            if claim.keeps_a_writer_waiting():
                continue
            if not _swap_expecting(stand_in, temporary, file, original.claim):
                return
            sync_folder(file.parent)
            # A program may have found the stand-in by name just before the swap.
            if not claim.keeps_a_writer_waiting() and _read(claim, temporary) == text:
                return
            if not _swap_expecting(original.inode, temporary, file, Claim()):
                return


def _swap_expecting(displaced: int, temporary: Path, file: Path, incoming: Claim) -> bool:
    """Swap the names. If an editor has just put another file there, that one stays: False."""
    put_in = _inode(temporary)
    swap(temporary, file)
    if _inode(temporary) == displaced:
        return True
    if incoming.leased is not None:
        # Those who wait to read the wrong file must not get an outdated text, and save it.
        saved = _read(Claim(), temporary)
        _write_at(incoming.leased, 0, saved)
        os.ftruncate(incoming.leased, len(saved))
    _swap_expecting(put_in, temporary, file, Claim())
    return False


def _inode(file: Path) -> int:
    return os.lstat(file).st_ino


def _read(claim: Claim, file: Path) -> bytes:
    with claim.opened(file, os.O_RDONLY) as descriptor:
        return read_all(descriptor)


def _write_at(descriptor: int, offset: int, data: bytes) -> None:
    os.lseek(descriptor, offset, os.SEEK_SET)
    _write(descriptor, data)


def _append(descriptor: int, data: bytes) -> int:
    """Returns the offset at which `data` ends."""
    if sys.platform == "win32":
        os.lseek(descriptor, 0, os.SEEK_END)
        _write(descriptor, data)
    else:
        import fcntl

        flags = fcntl.fcntl(descriptor, fcntl.F_GETFL)
        fcntl.fcntl(descriptor, fcntl.F_SETFL, flags | os.O_APPEND)
        _write(descriptor, data)
        fcntl.fcntl(descriptor, fcntl.F_SETFL, flags)
    return os.lseek(descriptor, 0, os.SEEK_CUR)


def _write(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]
