"""What the watcher needs from the system's file events."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from vaultindex.files.mounts import remote_file_system
from vaultindex.files.paths import is_utf8, join, name_behind_placeholder


class EventsUnavailable(Exception):
    """The message says why the watcher has to poll."""


class Events(Protocol):
    name: str
    ordered: bool
    """Whether `drain` has every change that finished before it was called."""

    def have_ended(self) -> bool:
        """Whether no more will come, so that they have to be opened again."""

    def descriptors(self) -> list[int]:
        """These become readable when there is something to drain."""

    def watch(self, folder: str) -> None:
        """Called before each folder is listed."""

    def drain(self) -> set[str]:
        """The paths to look at again; "" is the whole vault."""

    def close(self) -> None: ...


def marked_path(folder: str, name: str) -> str | None:
    """The path that an event on this name concerns; None for hidden names."""
    name = name_behind_placeholder(name)
    if name.startswith("."):
        return None
    # A name that is not UTF-8 cannot be stored, only found by a listing.
    return join(folder, name) if is_utf8(name) else folder


def open_events(root: Path, wake: Callable[[], None]) -> Events:
    try:
        if kind := remote_file_system(root):
            raise EventsUnavailable(f"a {kind} mount does not report every change")
        if sys.platform == "linux":
            from vaultindex.index.watching.inotify import InotifyEvents

            return InotifyEvents(root)
        from vaultindex.index.watching.observer import ObserverEvents

        return ObserverEvents(root, wake)
    except OSError as error:
        raise EventsUnavailable(f"file events are not available: {error.strerror}") from error
