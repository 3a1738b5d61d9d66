"""What renaming a tag and renaming a property share."""

import sqlite3
from collections.abc import Callable

from vaultindex.formats.replacing import Renamer, Replaced
from vaultindex.notes.bulk_edit import (
    BulkEdit,
    files_with_queries,
    holds,
    perhaps_unparsed,
    remark_on_task_settings,
)
from vaultindex.vault import Vault

_WITH_PROBLEMS = "SELECT files.path FROM file_problems CROSS JOIN files ON id = file_id"


def rewrite_vault(
    vault: Vault,
    renamer: Renamer,
    users: Callable[[sqlite3.Connection], set[str]],
    change: Callable[[str, str], Replaced],
) -> BulkEdit:
    """`users` finds the notes that have the name by the index. `change` is as in `rewrite`."""

    def survey(db: sqlite3.Connection) -> tuple[set[str], set[str]]:
        with_problems = {path for (path,) in db.execute(_WITH_PROBLEMS)}
        return users(db) | files_with_queries(db) | with_problems, perhaps_unparsed(db)

    def rewritten(path: str, text: str) -> Replaced:
        if not holds(text, renamer.clue):
            return Replaced(text, [])
        return change(path, text)

    paths, unparsed = vault.read(survey)
    bulk_edit = BulkEdit(vault)
    bulk_edit.set_aside_unparsed(unparsed, lambda _, text: holds(text, renamer.clue))
    bulk_edit.rewrite(paths, rewritten)
    remark_on_task_settings(vault, renamer)
    return bulk_edit
