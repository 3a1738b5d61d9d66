"""Wait for the other programs that have a file open, and keep new ones out for a moment.

Linux has leases for this: one is granted only if nobody else has the file open, and makes whoever
opens it next wait. Elsewhere, all that can be done is to look who is there.
"""

import errno
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from vaultindex.calls.call import current_call
from vaultindex.files.content import open_file
from vaultindex.files.open_files import Writer, writers_of

if sys.platform == "linux":
    import fcntl

WAIT_SECONDS = 5.0
_READERS_SECONDS = 0.25
_RECENT_SECONDS = 5.0
_UNSEEN_WRITER_SECONDS = 1.0
_OPENING_SECONDS = 0.5

Version = tuple[int, int, int]
_own_writes: deque[Version] = deque(maxlen=64)


class InUse(OSError):
    def __init__(self, programs: str = "") -> None:
        super().__init__(
            errno.EBUSY,
            f"{programs or 'another program'} has it open. "
            "Close it there, or let that finish, and try again",
        )


class Claim(NamedTuple):
    leased: int | None = None
    """The descriptor that holds a lease. Opening the file again would wait for that lease."""
    has_appenders: bool = False
    """Whether a program such as `logger >> note` keeps it open, and only adds to its end."""
    version: Version | None = None
    """Without a lease, the file as it was when no writer was found."""

    def still_holds(self, file: Path) -> bool:
        return self.version is None or self.version == _version(os.lstat(file))

    @contextmanager
    def opened(self, file: Path, flags: int) -> Iterator[int]:
        """`file` is the claimed file's present name."""
        if self.leased is not None:
            yield self.leased
        else:
            with open_file(file, flags) as descriptor:
                yield descriptor

    def keeps_a_writer_waiting(self) -> bool:
        if sys.platform != "linux" or self.leased is None:
            return False
        return fcntl.fcntl(self.leased, fcntl.F_GETLEASE) == fcntl.F_UNLCK


@contextmanager
def without_writers(file: Path, seconds: float | None = None) -> Iterator[Claim]:
    """Entered once no program is in the middle of saving the file. Raises InUse after `seconds`."""
    started = time.monotonic()
    while True:
        with ExitStack() as release:
            try:
                claim, is_refused = _lease(file, release, exclusive=False), False
            except BlockingIOError:
                claim, is_refused = None, True
            writers: list[Writer] = []
            if not claim:
                writers, claim = _look_for_writers(file, is_refused)
            if claim:
                yield claim
                return
        if (waited := time.monotonic() - started) > (WAIT_SECONDS if seconds is None else seconds):
            raise InUse(" and ".join(sorted({writer.program for writer in writers})))
        current_call().check_cancelled()
        time.sleep(min(0.001 + waited / 4, 0.1))


@contextmanager
def exclusively(file: Path) -> Iterator[Claim]:
    """As `without_writers`, and where it can be had, with readers kept out too."""
    started = time.monotonic()
    while True:
        with ExitStack() as release:
            try:
                claim = _lease(file, release, exclusive=True)
            except BlockingIOError:
                claim = None
            if claim:
                yield claim
                return
        with without_writers(file, started + WAIT_SECONDS - time.monotonic()) as shared:
            pass
        # A reader that stays, such as `tail -f`, must not keep a note from being edited.
        if shared.leased is None or time.monotonic() - started > _READERS_SECONDS:
            yield Claim(None, shared.has_appenders)
            return


def remember_own_write(file: Path) -> None:
    """Spares the next write to it the search for a writer."""
    with suppress(OSError):
        _own_writes.append(_version(os.lstat(file)))


def _version(status: os.stat_result) -> Version:
    return status.st_ino, status.st_size, status.st_mtime_ns


def _look_for_writers(file: Path, is_refused: bool) -> tuple[list[Writer], Claim | None]:
    """The claim is None if the caller has to wait. `is_refused`: a lease was, so one is there."""
    status = os.lstat(file)
    age = abs(time.time() - status.st_mtime)
    is_known = _version(status) in _own_writes
    # Looking takes a tenth of a second on macOS, so it needs a reason.
    if not is_refused and sys.platform != "win32" and (is_known or age > _RECENT_SECONDS):
        return [], Claim(version=_version(status))
    if writers := writers_of(file):
        only_append = all(writer.appends for writer in writers)
        return writers, Claim(has_appenders=True) if only_append else None
    # It may be another user's program. But a network drive refuses leases for no reason, too.
    if is_refused and not is_known and age < _UNSEEN_WRITER_SECONDS:
        return [], None
    # A save empties the file while it is still opening it, before any list of open files shows it.
    if not (status.st_size or is_known or sys.platform == "win32") and age < _OPENING_SECONDS:
        return [], None
    return [], Claim(version=_version(status))


def _lease(file: Path, release: ExitStack, exclusive: bool) -> Claim | None:
    """None where there are no leases. Raises BlockingIOError while others have the file open."""
    if sys.platform != "linux":
        return None
    with ExitStack() as close:
        descriptor = close.enter_context(open_file(file, os.O_RDWR if exclusive else os.O_RDONLY))
        # Whoever waits for a lease has a signal sent here. Unlike the default, this one is ignored.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        # Most programs have a note open for well under a millisecond.
        for tries_left in reversed(range(20)):
            try:
                fcntl.fcntl(
                    descriptor, fcntl.F_SETLEASE, fcntl.F_WRLCK if exclusive else fcntl.F_RDLCK
                )
                break
            except BlockingIOError:
                if not tries_left:
                    raise
                time.sleep(0.0001)
            except OSError:
                return None  # The file is another user's, or its file system has none.
        release.push(close.pop_all())
    # Closing is not enough while a child process that is starting shares the descriptor.
    release.callback(_give_up_lease, descriptor)
    return Claim(descriptor)


def _give_up_lease(descriptor: int) -> None:
    if sys.platform == "linux":
        with suppress(OSError):  # The system takes it back after 45 s.
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
