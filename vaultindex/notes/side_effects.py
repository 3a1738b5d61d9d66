"""Remarks on what a write changes beyond the text that it was given."""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from vaultindex.calls.call import remark
from vaultindex.calls.shortening import some
from vaultindex.errors import VaultError
from vaultindex.files.writer import Written
from vaultindex.formats.dataview.page import find_fields
from vaultindex.formats.markdown.definitions import definitions, uses
from vaultindex.formats.markdown.frontmatter import split_frontmatter
from vaultindex.formats.markdown.links import linked_path
from vaultindex.formats.markdown.note import frontmatter_problem, parse_note
from vaultindex.index.lookup import id_of
from vaultindex.index.rows.links import Namesakes, name_key, paths_named
from vaultindex.index.state import is_whole
from vaultindex.query.clauses import at_or_under
from vaultindex.text.folding import fold_case
from vaultindex.text.lines import split_lines
from vaultindex.vault import Vault

_NAMED = 5
_MANY_LINES = 10
_LINKS_TO_NOTE = """
    SELECT path, style, target FROM note_links CROSS JOIN files ON id = file_id
    WHERE target_id = :id AND file_id != :id"""


def remark_on_inline_fields(text: str, properties: Iterable[str]) -> None:
    """A query sees an inline field as one more value of the property with its name."""
    if "::" not in text:
        return
    keys = set(map(fold_case, properties))
    before_separators = fold_case("".join(line.rpartition("::")[0] for line in split_lines(text)))
    if not any(key in before_separators for key in keys):
        return
    note = parse_note(text)
    found = [
        (line, field)
        for line, field, on_task in find_fields(note, note.text.split("\n"))
        if line >= note.body_line and not on_task and fold_case(field.key) in keys
    ]
    for line, field in sorted(found)[:_NAMED]:
        remark(
            f'Line {line} has the inline field "{field.key}:: {field.value[:80]}", which stays. '
            "Queries see that value too, until the line is edited."
        )


def remark_on_lost_definitions(old_text: str, new_text: str) -> None:
    """Those of footnotes and reference links, which often stand in a note's last section."""
    if not (lost := definitions(old_text).keys() - definitions(new_text).keys()):
        return
    places = [
        f"[{label[:80]}] on line {number}"
        for number, label in uses(new_text)
        if fold_case(label) in lost
    ]
    if places:
        remark(
            f"The edit removed definitions that the note still uses: {some(places, _NAMED)}. "
            "Add them again from the removed text."
        )


def remark_on_lost_bulk(old_text: str, new_text: str) -> None:
    """A caller who read one page or section may have taken that for the whole note."""
    old, new = len(split_lines(old_text)), len(split_lines(new_text))
    if old - new >= max(_MANY_LINES, old // 4):
        remark(
            f"The whole note was replaced: it had {old:,} lines and now has {new:,}. "
            "If only a part was meant, undo this change."
        )


def remark_on_broken_frontmatter(old_text: str, new_text: str) -> None:
    old = split_frontmatter(old_text)
    if old and old == split_frontmatter(new_text):
        return
    if problem := frontmatter_problem(new_text):
        remark(f"The note's properties cannot be read until this is mended. {problem}")


def remark_if_new(vault: Vault, written: Written) -> None:
    """On a note that this write makes, perhaps from a template."""
    if written.created:
        remark_on_broken_frontmatter("", written.text)
        vault.change_set().when_written.append(partial(_remark_on_captured, vault, written.path))


def _remark_on_captured(vault: Vault, path: str) -> None:
    """Once the note is written: it may fit a link better than the namesake that had it so far."""
    name = name_key(path.rpartition("/")[2])
    with suppress(VaultError):  # The write stands.
        # The write has just updated the index. To catch up again would slow every new note.
        if vault.index.database.run(lambda db: is_whole(db) and len(paths_named(db, name)) > 1):
            for was, sources in vault.read(lambda db: _captured(db, path, name)).items():
                remark(f"Links that now lead to {path} instead of {was}: {_counted(sources)}.")


def _captured(db: sqlite3.Connection, path: str, name: str) -> dict[str, list[str]]:
    others = Namesakes(other for other in paths_named(db, name) if other != path)
    sources: dict[str, list[str]] = {}
    for source, style, target in db.execute(_LINKS_TO_NOTE, {"id": id_of(db, path)}):
        if was := others.find(source, linked_path(style, target)):
            sources.setdefault(was, []).append(source)
    return sources


def remark_on_broken_links(vault: Vault, path: str) -> None:
    """Before the file or folder is deleted."""
    within, parameters = at_or_under("path", path)
    deleted = f"SELECT id FROM files WHERE {within}"
    rows = vault.rows(
        f"""SELECT path FROM note_links CROSS JOIN files ON id = file_id
            WHERE target_id IN ({deleted}) AND file_id NOT IN ({deleted})""",
        [*parameters, *parameters],
    )
    if rows:
        remark(f"Links that this breaks: {_counted([source for (source,) in rows])}.")


def _counted(sources: list[str]) -> str:
    """`sources` has a file's path once for each of its links."""
    return f"{len(sources)}, in {some(sorted(set(sources)), _NAMED)}"
