"""Ask git about a repository that is not trusted to run anything."""

import os
import shutil
import time
from pathlib import Path
from typing import NamedTuple

from vaultindex.files.paths import join
from vaultindex.files.staging import Staging

# `git status` would otherwise start a file-system monitor, hooks and a pager, and take a lock.
_SAFE_OPTIONS = (
    *("--no-pager", "--no-optional-locks"),
    *("-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}"),
)
# A partial clone fetches missing objects through a command that it names. Old versions of git
# know only the second variable.
_SAFE_ENVIRONMENT = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "LC_ALL": "C"}
# `git log` would otherwise run programs that check signatures or convert files.
SAFE_LOG = ("log", "--no-show-signature", "--no-textconv", "--no-ext-diff", "--no-renames")
_ATTRIBUTES = ".gitattributes"


class NoAnswer(Exception):
    """Git is missing, timed out or failed; the message says which."""


class Git:
    def __init__(self, folder: str | Path, seconds: float = 5.0) -> None:
        self.folder = str(folder)
        self.seconds = seconds
        self.deadline = time.monotonic() + seconds
        # GIT_DIR and similar variables would point at another repository than the one asked for.
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith("GIT_")
        }
        self.environment = inherited | _SAFE_ENVIRONMENT

    def ask(self, *arguments: str) -> str:
        """Git's output. Exit status 1 is its way of saying that there is no such thing."""
        import subprocess

        program = shutil.which("git")
        if not program or not os.path.isabs(program):
            raise NoAnswer("git is not on the server's PATH.")
        try:
            done = subprocess.run(
                [program, "-C", self.folder, *_SAFE_OPTIONS, *arguments],
                stdin=subprocess.DEVNULL,  # The server's own stdin carries the protocol.
                capture_output=True,
                env=self.environment,
                timeout=self.deadline - time.monotonic(),
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise NoAnswer(f"git took more than {self.seconds:g} s.") from None
        except (OSError, ValueError) as error:
            raise NoAnswer(f"git could not be run: {error}") from None
        if done.returncode and (done.returncode != 1 or "status" in arguments):
            raise NoAnswer(done.stderr.decode(errors="replace").strip().partition("\n")[0][:200])
        return done.stdout.decode(errors="replace").removesuffix("\n")


def set_merge_driver(files: Staging, folder: str, pattern: str, driver: str) -> None:
    """In a repository, tell git how to merge these files, which every clone changes."""
    path = join(folder, _ATTRIBUTES)
    if not files.exists(path) and is_in_repository(files.root):
        files.write(path, None, f"{pattern} merge={driver}\n".encode())


def is_shared(root: Path, path: str) -> bool:
    """Whether a file at this path would be part of a repository that has a remote."""
    if not is_in_repository(root):
        return False
    git = Git(root)
    try:
        return bool(git.ask("remote")) and not git.ask("check-ignore", "--", f"./{path}")
    except NoAnswer:
        return False


class Unmerged(NamedTuple):
    """A file's versions during a merge. Empty if there is none, as when both sides added it."""

    base: str
    ours: str
    theirs: str
    merged: str
    """What git wrote to the file, with its markers."""


def unmerged_versions(root: Path, path: str) -> Unmerged:
    git = Git(root)

    def version(name: str) -> str:
        try:
            return git.ask("cat-file", "blob", f"{name}:./{path}").removeprefix("\ufeff")
        except NoAnswer:
            return ""

    return Unmerged(*map(version, (":1", ":2", ":3", "AUTO_MERGE")))


def is_in_repository(folder: Path) -> bool:
    return any(os.path.lexists(each / ".git") for each in (folder, *folder.parents))
