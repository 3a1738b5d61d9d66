"""Keep the links to a task's blocks leading to them when it moves."""

import sqlite3

from vaultindex.files.kinds import kind_of
from vaultindex.formats.link_edit import anchor_marks, escaped, links_of
from vaultindex.formats.markdown.records import Style
from vaultindex.formats.replacing import Replaced, Replacement, replaced
from vaultindex.formats.strings import Positions
from vaultindex.index.lookup import id_of
from vaultindex.index.rows.links import LinkResolver
from vaultindex.notes.bulk_edit import BulkEdit
from vaultindex.notes.carried_links import link_spelling
from vaultindex.tasks.tracking import Place, Splice, tracker_of
from vaultindex.text.lines import with_lf
from vaultindex.vault import Vault

_LINKS_TO_ANCHORS = """
    SELECT DISTINCT path, style, target, anchor_key FROM note_links JOIN files ON id = file_id
    WHERE target_id = ? AND anchor_key NOT NULL AND style != 'path'"""

_NewPaths = dict[tuple[Style, str], str]
"""For one file: the path that each link gets, by its style and its target."""


def follow_blocks(vault: Vault, anchors: set[str], old: str, new: str) -> dict[str, str]:
    """Make the links to these blocks of `old` lead to `new`. Returns the changed files' texts."""

    def survey(db: sqlite3.Connection) -> dict[str, _NewPaths]:
        resolver = LinkResolver(db)
        file_id = id_of(db, old)
        found: dict[str, _NewPaths] = {}
        for source, style, target, anchor in db.execute(_LINKS_TO_ANCHORS, [file_id]).fetchall():
            if anchor in anchors:
                spelling = link_spelling(resolver, source, style, new)
                found.setdefault(source, {})[style, target] = spelling
        return found

    new_paths, tracker = vault.read(survey), tracker_of(vault.change_set())

    def change(path: str, text: str) -> Replaced:
        result = _with_new_paths(kind_of(path), text, new_paths[path])
        # No line has moved, so the later calls of a batch can still use their ids.
        tracker.record(text, result.text, Splice(Place(path, 1), 0, 0))
        return result

    bulk_edit = BulkEdit(vault)
    bulk_edit.rewrite(new_paths, change)
    bulk_edit.stage()
    return bulk_edit.texts


def _with_new_paths(kind: str, text: str, new_paths: _NewPaths) -> Replaced:
    lf_text = with_lf(text)
    positions, lines = Positions(lf_text), lf_text.split("\n")
    links, found = links_of(kind, text), []
    for link in links:
        path, line = new_paths.get((link.style, link.target)), lines[link.line - 1]
        if path and (marks := list(anchor_marks(link).finditer(line, link.start, link.stop))):
            # Any headings before the block's id are those of the old note, so they go too.
            start, stop = (positions.offset(link.line, n) for n in (link.start, marks[-1].start()))
            found.append(Replacement(start, stop, escaped(path, link, line)))
    result = replaced(text, found)
    # If no link can hold the new path, they stay, and are reported as broken.
    return result if len(links_of(kind, result.text)) == len(links) else Replaced(text, [])
