"""Recognise mounts that other machines can change without an event here."""

import os
import re
import subprocess
import sys
from pathlib import Path

_REMOTE = re.compile(
    r"nfs.*|cifs|smb.*|afpfs|webdav|davfs|.*fuse(?!blk).*|9p|v9fs|drvfs|virtiofs|vboxsf|prl_fs"
    r"|vmhgfs|fakeowner|ceph|glusterfs|lustre|gpfs|afs|ocfs2|gfs2"
)


def remote_file_system(root: Path) -> str | None:
    """The kind of network, FUSE or WSL mount that holds the vault or lies inside it."""
    if sys.platform == "win32":
        import ctypes

        return "network" if ctypes.windll.kernel32.GetDriveTypeW(root.anchor) == 4 else None
    if sys.platform == "linux":
        return remote_kind(root, parse_proc_mounts(Path("/proc/self/mounts").read_bytes()))
    listing = subprocess.run(
        ["/sbin/mount"], capture_output=True, stdin=subprocess.DEVNULL, check=False
    )
    return remote_kind(root, parse_mount_output(listing.stdout))


def parse_proc_mounts(table: bytes) -> dict[Path, str]:
    mounts = {}
    for row in table.splitlines():
        _, point, kind, *_ = row.split(b" ")
        point = re.sub(rb"\\([0-7]{3})", lambda escape: bytes([int(escape[1], 8)]), point)
        mounts[Path(os.fsdecode(point))] = os.fsdecode(kind)
    return mounts


def parse_mount_output(output: bytes) -> dict[Path, str]:
    rows = re.findall(r" on (/.*) \((\w+)[^(]*$", os.fsdecode(output), re.MULTILINE)
    return {Path(point): kind for point, kind in rows}


def remote_kind(root: Path, mounts: dict[Path, str]) -> str | None:
    holder = next((folder for folder in root.parents if folder in mounts), None)
    involved = [point for point in mounts if point.is_relative_to(root)]
    if holder and root not in mounts:
        involved.append(holder)
    return next((mounts[point] for point in involved if _REMOTE.fullmatch(mounts[point])), None)
