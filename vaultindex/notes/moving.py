"""Move or delete a note, another file or a folder. A move keeps every link leading where it led."""

import posixpath
import re
import sqlite3
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from vaultindex.calls.call import present
from vaultindex.errors import VaultError
from vaultindex.files.kinds import is_note, is_parsed, kind_of
from vaultindex.files.paths import MissingNote, NoteExists, is_at_or_under, respelt
from vaultindex.files.writer import check_new_names
from vaultindex.formats.link_edit import retarget
from vaultindex.formats.markdown.links import RELATIVE, followed, linked_path, path_of
from vaultindex.formats.replacing import Replaced, renamed
from vaultindex.index.rows.links import name_key
from vaultindex.notes.bulk_edit import (
    BulkEdit,
    as_many_as_fit,
    files_with_queries,
    holds,
    listed_places,
    perhaps_unparsed,
    remark_on_task_settings,
)
from vaultindex.notes.editing import check_linkable
from vaultindex.notes.folder_queries import FolderRenamer
from vaultindex.notes.heading_links import follow_headings
from vaultindex.notes.named_in_settings import remark_on_settings
from vaultindex.notes.relinking import Move
from vaultindex.notes.side_effects import remark_on_broken_links
from vaultindex.query.clauses import at_or_under
from vaultindex.redaction.secrets import refuse_secrets
from vaultindex.text.folding import fold_case
from vaultindex.vault import Vault

_EXTENSION = re.compile(r"\.[a-zA-Z][a-zA-Z0-9]{0,5}\Z")
_MENTIONS = """
    SELECT path, line, text FROM file_mentions AS mention JOIN files ON id = file_id
    WHERE mention.name_key = ?"""
_BROKEN_LINKS_WITH_FOLDERS = """
    SELECT path, line, style, target FROM note_links CROSS JOIN files ON id = file_id
    WHERE target_id IS NULL AND instr(target, '/')"""


class Moved(NamedTuple):
    relinked: list[str]
    """The files whose links or queries were rewritten."""
    not_rewritten: list[str]
    """Where the old name may still stand: `path:line`, or the path of a file that is unreadable."""


class _Survey(NamedTuple):
    move: Move
    unparsed: set[str]
    mentions: list[tuple[str, int]]
    with_queries: set[str]
    renamer: FolderRenamer | None


def move_note(vault: Vault, path: str, to: str) -> dict[str, object]:
    old = _existing(vault, path)
    new = _destination(vault, old, to, was_given_as_folder=path.endswith(("/", "\\")))
    moved = move_with_links(vault, old, new)
    return present(
        path=new,
        etag=_etag(vault, new),
        relinked=as_many_as_fit(moved.relinked, "files were relinked"),
        not_rewritten=listed_places(moved.not_rewritten),
    )


def delete_note(vault: Vault, path: str) -> dict[str, object]:
    path = _existing(vault, path)
    etag, count = _etag(vault, path), None
    if vault.files().is_folder(path):
        count = sum(not is_folder for _, is_folder in vault.files().walk(path))
    remark_on_settings(vault, path)
    remark_on_broken_links(vault, path)
    return present(path=path, etag=etag, files=count, trash=vault.trash_located(path))


def move_with_links(vault: Vault, old: str, new: str) -> Moved:
    """Move the file or folder at `old` to `new`, both from `locate`, and rewrite what names it."""
    is_folder = vault.files().is_folder(old)
    move, unparsed, mentions, with_queries, renamer = vault.read(
        lambda db: _survey(db, old, new, is_folder)
    )
    clue = name_key(posixpath.basename(old))

    def relinked(path: str, text: str) -> Replaced:
        new_text, left = retarget(kind_of(path), text, partial(move.respell, path))
        return Replaced(new_text, [link.line for link in left])

    def with_new_folder(path: str, text: str) -> Replaced:
        if renamer and holds(text, renamer.clue):
            return renamed(kind_of(path), text, renamer)
        return Replaced(text, [])

    bulk_edit = BulkEdit(vault, left=set(mentions))
    bulk_edit.set_aside_unparsed(
        unparsed, lambda path, text: is_at_or_under(path, old) or holds(text, clue)
    )
    bulk_edit.rewrite(move.files_to_relink(), relinked)
    bulk_edit.rewrite(with_queries, with_new_folder)
    follow_headings(bulk_edit, move)
    bulk_edit.stage()
    remark_on_settings(vault, old)
    vault.move_located(old, new)
    if renamer:
        remark_on_task_settings(vault, renamer)
    return Moved(sorted(map(move.moved, bulk_edit.texts)), bulk_edit.places_left(move.moved))


def _existing(vault: Vault, path: str) -> str:
    """The file or folder that `path` names. A bare name means the note, if there is one."""
    located, files = vault.locate(path), vault.files()
    if not located:
        raise VaultError(f'"{path}" is the whole vault. Give a file or folder in it.')
    if path.endswith(("/", "\\")):
        if not files.is_folder(located):
            raise _missing(vault, located, only_folders=True)
        return located
    if not is_note(path) and files.exists(located) and not files.is_file(f"{located}.md"):
        return located
    if _EXTENSION.search(path) and files.is_file(located):
        return located
    note = vault.locate_note(path)
    if not files.is_file(note):
        try:
            vault.file_text(note)  # Raises, and says if the note is only in the cloud.
        except MissingNote:
            if is_note(path):
                raise
            raise _missing(vault, located, only_folders=False) from None
    return note


def _missing(vault: Vault, path: str, only_folders: bool) -> MissingNote:
    from vaultindex.notes.similar_paths import similar_folders, similar_paths

    similar = similar_folders if only_folders else similar_paths
    what = "folder" if only_folders else "file or folder"
    return MissingNote(path, lambda: vault.read(lambda db: similar(db, path)), what)


def _destination(vault: Vault, old: str, to: str, was_given_as_folder: bool) -> str:
    refuse_secrets(to, known=old)
    files, to = vault.files(), to.replace("\\", "/")
    is_folder, located = files.is_folder(old), vault.locate(to)
    if to.endswith("/") or to == ".":
        # As with mv, "Old/" to "New/" renames the folder unless the second exists.
        renames = was_given_as_folder and (located == old or not files.exists(located))
        to = to.rstrip("/") if renames else posixpath.join(to, posixpath.basename(old))
    elif files.is_folder(located) and located != old:
        raise VaultError(f'"{to}" is a folder. Give "{to}/" to move into it, or another name.')
    if not is_folder:
        to = _with_extension_of(old, to)
    new = vault.locate(to)
    if new == old:  # It is found in any letter case, so this may be a change of that.
        new = respelt(old, to)
        if new == old:
            raise VaultError(f'"{old}" is already there.')
        return new
    if is_at_or_under(new, old):
        raise VaultError(f'"{old}" cannot be moved into itself.')
    if files.exists(new):
        raise NoteExists(f'"{new}" already exists. Choose another name, or delete it first.')
    check_new_names(files, new)
    if posixpath.basename(new) == posixpath.basename(old):
        check_linkable(files, posixpath.dirname(new))
    else:
        check_linkable(files, new)
    return new


def _with_extension_of(old: str, to: str) -> str:
    """An attachment may get another extension, as from .jpeg to .jpg, but no file another kind."""
    if is_parsed(to):
        if kind_of(to) == kind_of(old):
            return to
        raise VaultError(f'"{old}" cannot become a {kind_of(to)} by a move. Keep its extension.')
    if not is_parsed(old) and _EXTENSION.search(to):
        return to
    return to + posixpath.splitext(old)[1]


def _survey(db: sqlite3.Connection, old: str, new: str, is_folder: bool) -> _Survey:
    move, unparsed = Move(db, old, new), perhaps_unparsed(db)
    if is_folder:
        within, parameters = at_or_under("path", old)
        lookalikes = db.execute(
            f"""SELECT 1 FROM files WHERE (instr(path_key, ?) OR instr(path_key, ?))
                AND NOT ({within}) LIMIT 1""",
            [fold_case(old), fold_case(new), *parameters],
        ).fetchall()
        renamer = FolderRenamer(old, new, is_distinct=not lookalikes)
        return _Survey(
            move, unparsed, _broken_links_into(db, move), files_with_queries(db), renamer
        )
    mentions = [
        (source, line)
        for source, line, text in db.execute(_MENTIONS, (name_key(posixpath.basename(old)),))
        if _ends_with(old, text) and not _ends_with(new, text)
    ]
    return _Survey(move, unparsed, mentions, set(), None)


def _broken_links_into(db: sqlite3.Connection, move: Move) -> list[tuple[str, int]]:
    """Such as to tomorrow's note, or in a template. They go on aiming at the old folder."""
    old, new = fold_case(f"/{move.old}/"), fold_case(f"/{move.new}/")
    places = []
    for source, line, style, target in db.execute(_BROKEN_LINKS_WITH_FOLDERS):
        aim = linked_path(style, target)
        if aim.startswith(RELATIVE):
            aim = "" if move.moved(source) != source else followed(source, aim)
        if old != new and fold_case(f"/{aim.lstrip('/')}").startswith(old):
            places.append((source, line))
    return places


def _ends_with(path: str, mention: str) -> bool:
    return name_key("/" + path).endswith(name_key(path_of(mention)))


def _etag(vault: Vault, path: str) -> str | None:
    if is_parsed(path):
        with suppress(VaultError):  # A note that is too large to read has none.
            return vault.file_text(path, lenient=True).etag
    return None
