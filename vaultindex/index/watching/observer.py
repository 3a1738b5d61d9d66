"""macOS and Windows: watchdog's observer, whose events arrive a moment after the change."""

import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from vaultindex.index.watching.events import marked_path

_WANTED: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileAttribEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]


def _observer() -> BaseObserver:
    if sys.platform == "win32":
        from watchdog.observers import winapi
        from watchdog.observers.read_directory_changes import WindowsApiObserver

        # Otherwise reading a note, as indexing does, counts as changing it.
        wanted = winapi.WATCHDOG_FILE_NOTIFY_FLAGS & ~winapi.FILE_NOTIFY_CHANGE_LAST_ACCESS
        return WindowsApiObserver(notify_filter=wanted)
    return Observer()


class ObserverEvents(events.FileSystemEventHandler):
    name = "events"
    ordered = False

    def __init__(self, root: Path, wake: Callable[[], None]) -> None:
        self._prefix = os.path.join(root, "")
        self._wake = wake
        self._lock = threading.Lock()
        self._marks: set[str] = set()
        self._observer = _observer()
        self._observer.schedule(self, str(root), recursive=True, event_filter=_WANTED)
        self._observer.start()

    def dispatch(self, event: events.FileSystemEvent) -> None:
        if isinstance(event, events.EventsLostEvent):
            marks = {""}
        else:
            files = filter(None, map(os.fsdecode, (event.src_path, event.dest_path)))
            marks = {path for path in map(self._marked, files) if path is not None}
        if marks:
            with self._lock:
                self._marks |= marks
            self._wake()

    def _marked(self, file: str) -> str | None:
        if not file.startswith(self._prefix):
            return ""
        *folders, name = file.removeprefix(self._prefix).split(os.sep)
        if any(folder.startswith(".") for folder in folders):
            return None
        return marked_path("/".join(folders), name)

    def have_ended(self) -> bool:
        """On macOS they do when the vault or a folder above it is renamed, even for a moment."""
        return not all(emitter.is_alive() for emitter in self._observer.emitters)

    def descriptors(self) -> list[int]:
        return []

    def watch(self, folder: str) -> None:
        """The observer is recursive."""

    def drain(self) -> set[str]:
        with self._lock:
            marks, self._marks = self._marks, set()
        return marks

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()
