"""What the watcher needs from the system's file events, and which source gives them."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path

from vaultindex.files.ignoring import is_stray_ignore_file
from vaultindex.files.mounts import remote_file_system
from vaultindex.files.paths import is_utf8, join, name_behind_placeholder

WHOLE_VAULT = ""
MOST_CHANGED_PATHS = 50_000
"""With more than these, a sweep is quicker."""


class EventsUnavailable(Exception):
    """The message says why the watcher has to poll."""


class Events(ABC):
    name: str
    is_synchronous: bool
    """Whether `drain` has every change that finished before it was called."""
    settle_seconds: float
    """An editor's save is several events. The watcher waits this long for all; readers do not."""

    @abstractmethod
    def drain(self) -> set[str]:
        """The files and folders that have changed since the last call."""

    @abstractmethod
    def must_reopen(self) -> bool:
        """Whether changes may go unreported from now on. Asked after each `drain`."""

    @abstractmethod
    def close(self) -> None: ...

    def descriptors(self) -> list[int]:
        """These become readable when there is something to drain. Other sources call `wake`."""
        return []

    def watch(self, folder: str) -> None:  # noqa: B027
        """Called before each folder is listed, for a source that is not recursive."""


def changed_path(folder: str, name: str) -> str | None:
    """The path that an event on this name concerns; None if it is hidden."""
    name = name_behind_placeholder(name)
    is_hidden = name.startswith(".") and not is_stray_ignore_file(folder, name)
    if is_hidden or folder.startswith(".") or "/." in folder:
        return None
    # A name that is not UTF-8 cannot be stored, only found by a listing.
    if not is_utf8(folder):
        return None
    return join(folder, name) if is_utf8(name) else folder


def open_events(root: Path, wake: Callable[[], None]) -> Events:
    try:
        if kind := remote_file_system(root):
            raise EventsUnavailable(f"a {kind} mount does not report every change")
        if sys.platform == "linux":
            from vaultindex.index.watching.inotify import InotifyEvents

            return InotifyEvents(root)
        if sys.platform == "win32":
            from vaultindex.index.watching.windows import WindowsEvents

            return WindowsEvents(root, wake)
        if sys.platform == "darwin":
            from vaultindex.index.watching.macos import MacEvents

            return MacEvents(root, wake)
        raise EventsUnavailable(f"file events are not supported on {sys.platform}")
    except OSError as error:
        raise EventsUnavailable(f"file events are not available: {error.strerror}") from error
