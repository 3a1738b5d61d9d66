"""One watcher per index, chosen by a lock that the system frees when its holder dies."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout


class Role:
    def __init__(self, folder: Path) -> None:
        self._lock_file = folder / "watcher.lock"
        self._description = folder / "watcher.json"
        self._lock = FileLock(self._lock_file, thread_local=False)
        self._inode: int | None = None

    def take(self) -> bool:
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            return False
        self._inode = self._lock_inode()
        return True

    def is_kept(self) -> bool:
        """False once the cache folder has been deleted, since another can then take the role."""
        return self._lock_inode() == self._inode

    def _lock_inode(self) -> int | None:
        with suppress(OSError):
            return self._lock_file.stat().st_ino
        return None

    def give_up(self) -> None:
        self._lock.release()

    def describe(self, command: str, mode: str) -> None:
        with suppress(OSError):
            self._description.write_text(
                json.dumps({"pid": os.getpid(), "command": command, "mode": mode})
            )

    def holder(self) -> dict[str, Any] | None:
        """What the watcher said of itself; None if there is none."""
        if self.take():
            self.give_up()
            return None
        with suppress(OSError, ValueError):
            return dict(json.loads(self._description.read_bytes()))
        return {}
