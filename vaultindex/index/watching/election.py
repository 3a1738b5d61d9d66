"""One watcher per index, chosen by a lock that the system frees when its holder dies."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from vaultindex.files.atomic import replace_file

_DESCRIBED_WITHIN_SECONDS = 2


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
        with suppress(OSError):
            self._description.unlink()  # The last holder's.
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
        description = {"pid": os.getpid(), "command": command, "mode": mode}
        with suppress(OSError):
            replace_file(self._description, json.dumps(description).encode())

    def holder(self) -> dict[str, Any] | None:
        """What the watcher said of itself; None if there is none."""
        deadline = time.monotonic() + _DESCRIBED_WITHIN_SECONDS
        while not self.take():
            with suppress(OSError, ValueError):
                return dict(json.loads(self._description.read_bytes()))
            if time.monotonic() > deadline:
                return {}
            # The lock was taken a moment ago, by a new watcher or by another who only asks.
            time.sleep(0.001)
        self.give_up()
        return None
