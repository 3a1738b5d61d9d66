"""Linux: one inotify descriptor, read on request. Events only mark paths."""

import ctypes
import errno
import os
import struct
import sys
from pathlib import Path

from watchdog.observers.inotify_c import InotifyConstants as Flag
from watchdog.observers.inotify_c import (
    WatchDescriptor,
    inotify_add_watch,
    inotify_init,
    inotify_rm_watch,
)

from vaultindex.files.paths import join
from vaultindex.index.watching.events import EventsUnavailable, marked_path

assert sys.platform == "linux"

_HEADER = struct.Struct("iIII")
_WANTED = (
    Flag.IN_MODIFY
    | Flag.IN_ATTRIB
    | Flag.IN_CLOSE_WRITE  # The only sign of a write through mmap.
    | Flag.IN_MOVE
    | Flag.IN_CREATE
    | Flag.IN_DELETE
    | Flag.IN_ONLYDIR
    | Flag.IN_DONT_FOLLOW
    | Flag.IN_EXCL_UNLINK
)
# The listing that follows meets these too, and the parent's events tell when they end.
_FOLDER_FAULTS = (errno.ENOENT, errno.ENOTDIR, errno.EACCES, errno.ENAMETOOLONG)


class InotifyEvents:
    name = "inotify"
    ordered = True

    def __init__(self, root: Path) -> None:
        self._root = root
        self._descriptor = inotify_init()
        if self._descriptor < 0:
            cause = os.strerror(ctypes.get_errno())
            raise EventsUnavailable(f"{cause}; raise fs.inotify.max_user_instances")
        os.set_blocking(self._descriptor, False)
        os.set_inheritable(self._descriptor, False)
        self._folders: dict[int, str] = {}

    def have_ended(self) -> bool:
        return False

    def descriptors(self) -> list[int]:
        return [self._descriptor]

    def watch(self, folder: str) -> None:
        # The root gets a final slash, so it is followed if it has become a link.
        path = os.fsencode(os.path.join(self._root, folder))
        watch = inotify_add_watch(self._descriptor, path, _WANTED)
        if watch >= 0:
            self._folders[watch] = folder
        elif ctypes.get_errno() not in _FOLDER_FAULTS:
            raise EventsUnavailable("the watches ran out; raise fs.inotify.max_user_watches")

    def drain(self) -> set[str]:
        marks: set[str] = set()
        moved_away: set[str] = set()
        while data := self._read():
            offset = 0
            while offset < len(data):
                watch, mask, _, length = _HEADER.unpack_from(data, offset)
                offset += _HEADER.size + length
                name = os.fsdecode(data[offset - length : offset].rstrip(b"\0"))
                if mask & Flag.IN_Q_OVERFLOW:
                    marks.add("")
                elif (folder := self._folders.get(watch)) is None:
                    continue
                elif not name:
                    marks.add(folder)
                    if mask & Flag.IN_IGNORED:
                        del self._folders[watch]
                elif (path := marked_path(folder, name)) is not None:
                    marks.add(path)
                    if mask & Flag.IN_MOVED_FROM and mask & Flag.IN_ISDIR:
                        moved_away.add(join(path, ""))
        if moved_away:
            self._unwatch(tuple(moved_away))
        return marks

    def _read(self) -> bytes:
        try:
            return os.read(self._descriptor, 1 << 16)
        except BlockingIOError:
            return b""

    def _unwatch(self, prefixes: tuple[str, ...]) -> None:
        for watch, folder in list(self._folders.items()):
            if join(folder, "").startswith(prefixes):
                inotify_rm_watch(self._descriptor, WatchDescriptor(watch))
                del self._folders[watch]

    def close(self) -> None:
        os.close(self._descriptor)
