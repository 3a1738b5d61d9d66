"""A note from the index, read against a query."""

import sqlite3
from collections.abc import Iterator, Sequence

from vaultindex.calls.call import current_call
from vaultindex.formats.markdown.frontmatter import split_frontmatter
from vaultindex.index.rows.search import GAP
from vaultindex.search.terms import RESEMBLANCE, Term
from vaultindex.search.text import FoldedText, Occurrence, QueryTerms

_PART_BYTES = 64 * 1024
_OPENING_BYTES = 8 * 1024
# The table behind notes_fts is quicker to read, and bytes are quicker to fold.
_SELECT = """
    SELECT CAST(c0 AS BLOB), c1, CAST(c2 || x'00' || c3 || x'00' || c4 || x'00' || c5 AS BLOB),
           EXISTS (SELECT 1 FROM search_written_lines WHERE file_id = id)
    FROM notes_fts_content WHERE id = ?"""


class MatchedNote:
    """Its labels, and its text or, of a long note, the part that matches best."""

    def __init__(self, db: sqlite3.Connection, note: int, query_terms: QueryTerms) -> None:
        current_call().check_cancelled()
        self.id = note
        body, self.path, labels, self.has_changed_lines = db.execute(_SELECT, [note]).fetchone()
        self.size = min(len(body), _PART_BYTES)
        """Of what is read, so that terms counted in a part are not held against the whole."""
        self.labels = FoldedText(labels)
        """Titles, headings, tags and folder, with NUL between them."""
        offset, self.text = (
            (0, FoldedText(body)) if len(body) <= _PART_BYTES else _best_part(body, query_terms)
        )
        self._skipped_opening = body[:_OPENING_BYTES] if offset else None
        self.first_line = body.count(b"\n", 0, offset) + 1
        line_start = body.rfind(b"\n", 0, offset) + 1
        self.first_column = len(body[line_start:offset].decode(errors="ignore").replace(GAP, ""))
        """Above 0 only where the part starts inside a very long line."""
        self.occurrences = self.text.occurrences(query_terms.terms)
        self.has_lone_word = self.has_as_typed(query_terms.lone_word)

    def has(self, term: Term) -> bool:
        return max(self.text.presence(term), self.labels.presence(term)) > RESEMBLANCE

    def has_as_typed(self, word: str) -> bool:
        return self.text.find(word) >= 0 or self.labels.find(word) >= 0

    def opening(self, terms: Sequence[Term]) -> tuple[int, list[Occurrence]]:
        """Where the text after the frontmatter starts, and the terms from the note's start on."""
        if self._skipped_opening is None:
            return prose_start(self.text), self.occurrences
        text = FoldedText(self._skipped_opening)
        return prose_start(text), text.occurrences(terms)

    def titles(self) -> list[str]:
        """Folded: the file's name, the title and the aliases."""
        return self.labels.folded.partition("\0")[0].split("\n")


def prose_start(text: FoldedText) -> int:
    frontmatter = split_frontmatter(text.folded)
    return frontmatter.end if frontmatter else 0


def _best_part(body: bytes, query_terms: QueryTerms) -> tuple[int, FoldedText]:
    best_score, best = -1.0, (0, FoldedText(b""))
    most = sum(term.weight for term in query_terms.terms)
    for offset, part in _parts(body):
        if part.find(query_terms.exact) >= 0:
            return offset, part
        if best_score >= most:
            if not query_terms.exact:
                break
            continue
        score = sum(term.weight * part.presence(term) for term in query_terms.terms)
        if score > best_score:
            best_score, best = score, (offset, part)
    return best


def _parts(body: bytes) -> Iterator[tuple[int, FoldedText]]:
    start = 0
    while start < len(body):
        current_call().check_cancelled()
        stop = start + _PART_BYTES
        if stop < len(body):
            half = start + _PART_BYTES // 2
            stop = body.rfind(b"\n", half, stop) + 1 or body.rfind(b" ", half, stop) + 1 or stop
        yield start, FoldedText(body[start:stop])
        start = stop
