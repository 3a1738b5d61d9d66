"""Edit many files at once, for a move or a rename, and report the places that were left."""

import sqlite3
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

from vaultindex.calls.call import current_call, remark
from vaultindex.calls.shortening import leading
from vaultindex.changes.applying import ChangedMeanwhile
from vaultindex.errors import VaultError
from vaultindex.files.kinds import kind_of
from vaultindex.formats.link_edit import links_of
from vaultindex.formats.replacing import Renamer, Replaced
from vaultindex.formats.tasks.settings import DEFAULT_PRESETS
from vaultindex.text.folding import fold_case
from vaultindex.vault import Vault

_WITH_QUERIES = """
    SELECT path FROM files WHERE id IN (
        SELECT file_id FROM notes_with_queries
        UNION SELECT file_id FROM note_properties WHERE key_folded = 'kanban-plugin')
    UNION ALL SELECT path FROM files WHERE kind = 'canvas'
    UNION ALL SELECT path FROM files WHERE kind = 'base'"""
# A file that could not be parsed has no links in the index, whatever it holds.
_PERHAPS_UNPARSED = """
    SELECT DISTINCT files.path FROM file_problems CROSS JOIN files ON id = file_id
    WHERE NOT EXISTS (SELECT 1 FROM note_links WHERE note_links.file_id = id)"""


def files_with_queries(db: sqlite3.Connection) -> set[str]:
    return {path for (path,) in db.execute(_WITH_QUERIES)}


def perhaps_unparsed(db: sqlite3.Connection) -> set[str]:
    return {path for (path,) in db.execute(_PERHAPS_UNPARSED)}


def holds(text: str, clue: str) -> bool:
    """`clue` is case-folded. JSON may have escaped any letter of it."""
    return clue in fold_case(text).replace("%20", " ") or (not clue.isascii() and "\\u" in text)


@dataclass
class BulkEdit:
    """New texts for many files. They are all worked out before the first is staged."""

    vault: Vault
    texts: dict[str, str] = field(default_factory=dict)
    left: set[tuple[str, int]] = field(default_factory=set)
    """The paths and lines that may still use the old name. Line 0 is a file that does not parse."""
    read_texts: dict[str, str] = field(default_factory=dict)
    """What `texts` replace."""
    _unparsed: set[str] = field(default_factory=set)

    def set_aside_unparsed(
        self, paths: Iterable[str], is_concerned: Callable[[str, str], bool]
    ) -> None:
        """Of `paths`, leave out those that do not parse, and report any whose text is concerned."""
        for path in paths:
            text = None
            try:
                text = self.vault.file_text(path, lenient=True).text
                links_of(kind_of(path), text)
            except VaultError:
                self._unparsed.add(path)
                if text is None or is_concerned(path, text):
                    self.left.add((path, 0))

    def rewrite(self, paths: Iterable[str], change: Callable[[str, str], Replaced]) -> None:
        """`change` takes a file's path and its text so far."""
        for path in sorted(set(paths) - self._unparsed):
            current_call().check_cancelled()
            if (text := self.texts.get(path)) is None:
                text = self.vault.file_text(path, lenient=True).text
            try:
                new_text, lines = change(path, text)
            except VaultError as error:
                raise VaultError(f'Nothing was changed. In "{path}": {error}') from None
            self.left.update((path, line) for line in lines)
            if new_text != text:
                self.read_texts.setdefault(path, text)
                self.texts[path] = new_text

    def stage(self) -> None:
        for path in self.texts:
            self.vault.edit_file(path, partial(self._new_text, path))

    def _new_text(self, path: str, present_text: str) -> str:
        if present_text != self.read_texts[path]:
            raise ChangedMeanwhile(path)
        return self.texts[path]

    def places_left(self, moved: Callable[[str], str] = str) -> list[str]:
        return [
            f"{moved(path)}:{line}" if line else moved(path) for path, line in sorted(self.left)
        ]


def remark_on_task_settings(vault: Vault, renamer: Renamer) -> None:
    """The Tasks plugin keeps parts of queries among its settings, which are never written."""
    settings = vault.settings().tasks_or_default
    queries = {"the global query": settings.global_query}
    for name, text in settings.presets.items():
        if text != DEFAULT_PRESETS.get(name):
            queries[f'the preset "{name}"'] = text
    users = [
        name
        for name, text in queries.items()
        if holds(text, renamer.clue) and any(renamer.in_query("tasks", text))
    ]
    if users:
        remark(
            f"In the Tasks plugin's settings, the old name may stand in {' and '.join(users)}. "
            "Change it in Obsidian too."
        )


def listed_places(places: list[str]) -> list[str] | None:
    """For a reply's `not_rewritten`."""
    if not places:
        return None
    remark(
        "The places in not_rewritten may still use the old name. "
        "They could not be rewritten safely: check them."
    )
    return as_many_as_fit(places, "places were not rewritten")


def as_many_as_fit(items: list[str], what: str) -> list[str]:
    budget = current_call().budget
    listed = items if budget is None else leading(items, budget // 4)
    if listed != items:
        remark(f"{len(items)} {what}, of which the first {len(listed)} are listed.")
    return listed
