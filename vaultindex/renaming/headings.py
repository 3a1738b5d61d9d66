"""Rename a heading, and list the queries that test it."""

import re

from vaultindex.errors import VaultError
from vaultindex.files.kinds import kind_of
from vaultindex.formats.markdown.note import parse_note
from vaultindex.formats.markdown.records import Heading
from vaultindex.formats.markdown.sections import HASHES, find_section
from vaultindex.formats.replacing import Replaced, Replacement, renamed, replaced
from vaultindex.formats.strings import Positions
from vaultindex.notes.bulk_edit import (
    BulkEdit,
    files_with_queries,
    holds,
    perhaps_unparsed,
    remark_on_task_settings,
)
from vaultindex.renaming.heading_queries import ABOUT_HEADINGS, HeadingInQueries
from vaultindex.text.folding import fold_case
from vaultindex.text.lines import with_lf
from vaultindex.vault import Vault

_BLOCK_ID = re.compile(r" \^[A-Za-z0-9-]+\Z")


def rename_heading(vault: Vault, path: str, old: str, new: str) -> BulkEdit:
    path, text, *_ = vault.text(path)
    heading = find_section(text, old).heading
    if hashes := HASHES.match(new):
        if len(hashes[1]) != heading.level:
            raise VaultError(f"The heading has level {heading.level}, which a rename keeps.")
        new = new[hashes.end() :].strip()
    if (block_id := _BLOCK_ID.search(heading.text)) and not _BLOCK_ID.search(new):
        new += block_id[0]
    new_text = _with_heading(text, heading, new)
    before, after = parse_note(text).headings, parse_note(new_text).headings
    if after != [each._replace(text=new) if each == heading else each for each in before]:
        raise VaultError(f'"{new}" would not be read back as that heading.')
    in_queries = HeadingInQueries(heading.text, new)

    def listed(source: str, text: str) -> Replaced:
        if ABOUT_HEADINGS.search(text):
            return renamed(kind_of(source), text, in_queries)
        return Replaced(text, [])

    unparsed, with_queries = vault.read(lambda db: (perhaps_unparsed(db), files_with_queries(db)))
    bulk_edit = BulkEdit(vault)
    bulk_edit.set_aside_unparsed(
        unparsed, lambda _, text: holds(text, f"#{fold_case(heading.text)}")
    )
    bulk_edit.rewrite([path], lambda *_: Replaced(new_text, []))
    if new != heading.text:
        bulk_edit.rewrite(with_queries, listed)
        remark_on_task_settings(vault, in_queries)
    return bulk_edit


def _with_heading(text: str, heading: Heading, new: str) -> str:
    source = with_lf(text)
    positions = Positions(source)
    start = positions.offset(heading.line, 0)
    line = source[start : start + positions.length(heading.line)]
    after_marks = line.find("#") + heading.level if heading.line == heading.last_line else 0
    if (column := line.find(heading.text, after_marks)) < 0:
        raise VaultError("That heading spans several lines. Change it with edit_note.")
    start += column
    return replaced(text, [Replacement(start, start + len(heading.text), new)]).text
