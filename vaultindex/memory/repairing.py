"""Mend what merging two clones of a vault does to its memory."""

from contextlib import suppress
from functools import partial

from vaultindex.agent_tasks.folder import TaskFolder
from vaultindex.agent_tasks.repairing import repair, settle
from vaultindex.calls.call import remark
from vaultindex.errors import VaultError
from vaultindex.files.git import unmerged_versions
from vaultindex.files.kinds import is_note
from vaultindex.formats.conflicts import conflict_lines
from vaultindex.memory.merging import merged_sessions, merged_state
from vaultindex.memory.projects import PROJECTS, SESSIONS, STATE
from vaultindex.text.folding import fold_case
from vaultindex.vault import Vault

_TROUBLED = "SELECT DISTINCT path FROM file_problems WHERE file_id IS NOT NULL"


def repair_memory(vault: Vault) -> list[str]:
    """Stage the repairs, and describe each. What is left for a person is in the remarks."""
    folder = TaskFolder.of(vault)
    done = [outcome for (path,) in vault.rows(_TROUBLED) if (outcome := _settle(vault, path))]
    done += repair(folder)
    for source in {vault, folder.vault} if folder.exists() else {vault}:
        for (path,) in source.rows(_TROUBLED):
            with suppress(VaultError):
                if line := next(conflict_lines(source.file_text(path, lenient=True).text), None):
                    remark(f"{path} has a merge conflict on line {line}. Settle it by hand.")
    return done


def _settle(vault: Vault, path: str) -> str | None:
    projects = fold_case(f"{vault.config.memory_root}/{PROJECTS}/")
    if not fold_case(path).startswith(projects):
        return None
    in_project = fold_case(path).removeprefix(projects).partition("/")[2]
    if in_project == fold_case(STATE):
        versions = unmerged_versions(vault.root, path)
        return settle(vault, path, partial(merged_state, versions=versions))
    if in_project.startswith(fold_case(f"{SESSIONS}/")) and is_note(path):
        return settle(vault, path, merged_sessions)
    return None
