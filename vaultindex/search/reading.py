"""Read a note against a query: where its terms are, and which passage has most of them."""

import sqlite3
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from vaultindex.index.search_rows import beyond_ascii
from vaultindex.markdown.folding import fold_accents
from vaultindex.markdown.frontmatter import split_frontmatter
from vaultindex.search.terms import KIN, Term

_PART_BYTES = 64 * 1024
_MOST_OCCURRENCES = 200


class Occurrence(NamedTuple):
    start: int
    stop: int
    term: int
    """Its position in the list of terms."""
    worth: float


class Text:
    """A text, and its folded copy. The two have the same lines, and nearly the same columns."""

    __slots__ = ("folded", "written")

    def __init__(self, utf8: bytes) -> None:
        self.written = utf8.decode(errors="ignore")
        # As fold_accents, but ten times faster on text that is mostly ASCII.
        self.folded = utf8.lower().decode(errors="ignore")
        if len(self.written) != len(utf8):
            for character in beyond_ascii(utf8):
                if (plain := _plain(character)) != character:
                    self.folded = self.folded.replace(character, plain)

    def occurrences(self, terms: Sequence[Term]) -> list[Occurrence]:
        """In the order of the text."""
        folded, written = self.folded, self.written
        found = []
        for number, term in enumerate(terms):
            for match in islice(term.pattern.finditer(folded), _MOST_OCCURRENCES):
                start, stop = match.span()
                word = match[0]
                after = start + len(term.text)
                if stop > after and _is_hump(written, after) and word.startswith(term.text):
                    word, stop = term.text, after
                if start and folded[start - 1].isalnum() and not _is_hump(written, start):
                    worth = KIN if word[0].isalnum() else term.worth(word)
                else:
                    worth = term.worth(word)
                found.append(Occurrence(start, stop, number, worth))
        found.sort()
        return found

    def find(self, exact: str, start: int = 0) -> int:
        """Where the folded text `exact` is, and not as part of longer words; or -1."""
        folded = self.folded
        while (start := folded.find(exact, start)) >= 0:
            stop = start + len(exact)
            runs_in = exact[0].isalnum() and folded[start - 1 : start].isalnum()
            if not runs_in and not (exact[-1].isalnum() and folded[stop : stop + 1].isalnum()):
                break
            start += 1
        return start


@lru_cache(maxsize=16384)
def _plain(character: str) -> str:
    return "'" if character == "’" else fold_accents(character)


def _is_hump(text: str, at: int) -> bool:
    around = text[at - 1 : at + 2]
    return around[1:2].isupper() and not around.isupper()


class Reading:
    """One note: its names and labels, and its text or, of a long note, the best part."""

    def __init__(self, db: sqlite3.Connection, note: int, terms: Sequence[Term], exact: str):
        self.id = note
        # FTS5 would decode the body, which for a long note costs more than the search.
        self.path, *labels, body = db.execute(
            """SELECT c0, CAST(c1 AS BLOB), CAST(c2 AS BLOB), CAST(c3 AS BLOB), CAST(c4 AS BLOB),
                      CAST(c6 AS BLOB) FROM notes_fts_content WHERE id = ?""",
            [note],
        ).fetchone()
        self.size = len(body)
        self.labels = Text(b"\0".join(labels))
        """Titles, headings, tags and folder, with NUL between them."""
        offset, self.text = _best_part(body, terms, exact)
        self.first_line = body.count(b"\n", 0, offset) + 1
        self.occurrences = self.text.occurrences(terms)

    def prose_start(self) -> int:
        """Where the frontmatter ends in the folded text."""
        frontmatter = split_frontmatter(self.text.folded) if self.first_line == 1 else None
        return frontmatter.end if frontmatter else 0


def _best_part(body: bytes, terms: Sequence[Term], exact: str) -> tuple[int, Text]:
    if len(body) <= _PART_BYTES:
        return 0, Text(body)
    best_merit, best = -1.0, (0, Text(b""))
    for offset, part in _parts(body):
        has_exact = bool(exact) and part.find(exact) >= 0
        merit = sum(
            term.weight * max(map(term.worth, set(term.pattern.findall(part.folded))), default=0)
            for term in terms
        )
        if has_exact:
            return offset, part
        if merit > best_merit:
            best_merit, best = merit, (offset, part)
    return best


def _parts(body: bytes) -> Iterator[tuple[int, Text]]:
    start = 0
    while start < len(body):
        stop = start + _PART_BYTES
        if stop < len(body):
            half = start + _PART_BYTES // 2
            stop = body.rfind(b"\n", half, stop) + 1 or body.rfind(b" ", half, stop) + 1 or stop
        yield start, Text(body[start:stop])
        start = stop


def best_passage(
    occurrences: Sequence[Occurrence], terms: Sequence[Term], width: int
) -> tuple[float, int]:
    """The most weight of distinct terms within `width` characters, and the first one's position."""
    best, best_start = 0.0, 0
    for first, opening in enumerate(occurrences):
        worths = {opening.term: opening.worth}
        for start, _, term, worth in occurrences[first + 1 : first + 24]:
            if start - opening.start > width:
                break
            if worth > worths.get(term, 0):
                worths[term] = worth
        weight = sum(terms[term].weight * worth for term, worth in worths.items())
        if weight > best:
            best, best_start = weight, opening.start
    return best, best_start
