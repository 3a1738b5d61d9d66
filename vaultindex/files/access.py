"""Who may use a file, for a new file that stands for it."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_UNCHANGED = -1


class Access(NamedTuple):
    mode: int
    owner: int = _UNCHANGED
    group: int = _UNCHANGED


PRIVATE = Access(0o600)


def access_of(file: Path) -> Access | None:
    """None if there is no such file."""
    with suppress(OSError):
        status = file.stat()
        return Access(stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid)
    return None


def give_access(file: Path, access: Access) -> None:
    if sys.platform == "win32":
        return
    mode = access.mode & ~stat.S_IRWXG  # What one group was allowed is not given to another.
    # Only root may give a file away, and some file systems have neither owners nor modes.
    for owner in (access.owner, _UNCHANGED):
        with suppress(OSError):
            os.chown(file, owner, access.group)
            mode = access.mode
            break
    with suppress(OSError):
        os.chmod(file, mode)
