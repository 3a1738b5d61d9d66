"""The few words of a note that show why it was found."""

import re
import sqlite3
from typing import NamedTuple

from vaultindex.index.rows.search import GAP, written_position
from vaultindex.search.matched_note import MatchedNote, prose_start
from vaultindex.search.terms import RESEMBLANCE
from vaultindex.search.text import QueryTerms, best_passage

WIDTH = 220
_LEAD = 70
"""How much may come before the match."""
_NOT_PROSE = 0.4
"""What a match in the properties or in a URL keeps of its worth."""
_END_OF_URL = re.compile(r'[\s)>"]')
_ADDRESS = re.compile(r"(?<=\])\(https?://[^\s)]*\)?")


class Excerpt(NamedTuple):
    line: int
    """That of the match."""
    text: str
    """The note's own words, on one line."""


def excerpt(db: sqlite3.Connection, note: MatchedNote, query_terms: QueryTerms) -> Excerpt:
    indexed = note.text.unfolded
    at = note.text.unfolded_position(_focus(note, query_terms))
    line_start = indexed.rfind("\n", 0, at) + 1
    line = note.first_line + indexed.count("\n", 0, at)
    # Gaps can double the length of the indexed text.
    text = indexed[line_start : at + 4 * WIDTH + 4].replace(GAP, "")
    column = len(indexed[line_start:at].replace(GAP, ""))
    if note.has_changed_lines:
        lines = text.split("\n")
        written = written_lines(db, note.id, line, lines)
        if written[0] != lines[0]:
            column = written_position(written[0], column + (0 if line_start else note.first_column))
        text = "\n".join(written)
    return Excerpt(line, _around(text, column, len(query_terms.exact)))


def excerpt_at(db: sqlite3.Connection, note: int, start: int) -> Excerpt:
    """From that character of the indexed text on."""
    select = "SELECT substr(c0, 1, ?) FROM notes_fts_content WHERE id = ?"
    (indexed,) = db.execute(select, [start + 4 * WIDTH, note]).fetchone()
    line_start = indexed.rfind("\n", 0, start) + 1
    line = indexed.count("\n", 0, start) + 1
    written = "\n".join(written_lines(db, note, line, indexed[line_start:].split("\n")))
    column = written_position(written, len(indexed[line_start:start].replace(GAP, "")))
    text = _around(written[column:], 0, 0)
    return Excerpt(line, f"…{text}" if column else text)


def written_lines(db: sqlite3.Connection, note: int, first: int, indexed: list[str]) -> list[str]:
    """Indexed lines, numbered from `first`, as the note has them."""
    changed = dict(
        db.execute(
            """SELECT line, text FROM search_written_lines
               WHERE file_id = ? AND line BETWEEN ? AND ?""",
            [note, first, first + len(indexed)],
        )
    )
    return [changed.get(n) or line.replace(GAP, "") for n, line in enumerate(indexed, first)]


def shortened(text: str, goes_on: bool = False) -> str:
    """On one line, and cut at the end of a word."""
    text = " ".join(text.split())
    if len(text) <= WIDTH and not goes_on:
        return text
    text = text[:WIDTH]
    word_end = text.rfind(" ", -30)
    return (text[:word_end] if word_end > 0 else text) + "…"


def _around(written: str, at: int, length: int) -> str:
    """`written` starts with the line that has the match."""
    start = 0
    if at > _LEAD:
        start = at - _LEAD
        if (sentence_end := written.rfind(". ", start, at)) >= 0:
            start = sentence_end + 2
        elif (word_end := written.find(" ", start, start + 20)) >= 0:
            start = word_end + 1
    stop = start + 2 * WIDTH
    text = written[start:stop]
    if "://" in text:
        # A link's text says more than its address, unless the address is what matched.
        first, last = at - start, at - start + length
        text = _ADDRESS.sub(lambda u: u[0] if u.end() > first and u.start() <= last else "", text)
    return ("…" if start else "") + shortened(text, goes_on=stop < len(written))


def _focus(note: MatchedNote, query_terms: QueryTerms) -> int:
    """The exact text, or the best passage, or the first words. Prose is preferred."""
    folded, terms = note.text.folded, query_terms.terms
    body = prose_start(note.text) if note.first_line == 1 else 0
    if query_terms.exact:
        places = [
            at for start in (body, 0) if (at := note.text.find(query_terms.exact, start)) >= 0
        ]
        if places:
            return min(places, key=lambda at: _is_in_url(folded, at))
    found = note.occurrences
    if found and (found[0][0] < body or "://" in folded):
        found = [
            (at, stop, term, worth * _NOT_PROSE if at < body or _is_in_url(folded, at) else worth)
            for at, stop, term, worth in found
        ]
    if any(worth > RESEMBLANCE for _, _, _, worth in found):
        return best_passage(found, terms, WIDTH - _LEAD)[1]
    rest = folded[body:].lstrip()
    return len(folded) - len(rest) if rest else 0


def _is_in_url(text: str, at: int) -> bool:
    scheme = text.rfind("://", max(0, at - WIDTH), at)
    return scheme >= 0 and not _END_OF_URL.search(text, scheme, at)
