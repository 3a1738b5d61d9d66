"""Remarks on what a write changes beyond the text that it was given."""

import re
import sqlite3
from collections.abc import Iterable
from contextlib import suppress

from vaultindex.calls.call import remark
from vaultindex.calls.shortening import some
from vaultindex.errors import VaultError
from vaultindex.formats.dataview.page import find_fields
from vaultindex.formats.markdown.links import linked_path
from vaultindex.formats.markdown.note import parse_note
from vaultindex.index.lookup import id_of
from vaultindex.index.rows.links import Namesakes, name_key, paths_named
from vaultindex.index.state import is_whole
from vaultindex.query.clauses import at_or_under
from vaultindex.text.folding import fold_case
from vaultindex.text.lines import split_lines, with_lf
from vaultindex.vault import Vault

_NAMED = 5
_DEFINITION = re.compile(r"(?m)^[ >]*+\[([^\[\]\n]++)\]:")
_REFERENCE = re.compile(r"\[(?<!\[\[)([^\[\]\n]++)\](?!\()")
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
    if "]:" not in old_text or not (lost := _defined(old_text) - _defined(new_text)):
        return
    uses = [
        f"[{label[:80]}] on line {number}"
        for number, line in enumerate(split_lines(new_text), 1)
        for label in _REFERENCE.findall(line)
        if fold_case(label) in lost
    ]
    if uses:
        remark(
            f"The edit removed definitions that the note still uses: {some(uses, _NAMED)}. "
            "Add them again from the removed text."
        )


def _defined(text: str) -> set[str]:
    return set(map(fold_case, _DEFINITION.findall(with_lf(text))))


def remark_on_captured_links(vault: Vault, path: str) -> None:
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
