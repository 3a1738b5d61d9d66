"""The words of a query, weighed against the vault: what to ask FTS5 for, and what each is worth."""

import re
import sqlite3
from dataclasses import dataclass, field
from math import log

from vaultindex.index.search_rows import GAP, camel_parts, needs_variant, spaced
from vaultindex.markdown.folding import fold_accents
from vaultindex.search.spelling import correct
from vaultindex.search.stems import completions, root_of, stem_of
from vaultindex.search.stop_words import stop_words_for
from vaultindex.search.syntax import parts_of
from vaultindex.tools.call import remark

MOST_WORDS = 64
MOST_TERMS = 24
MOST_CORRECTIONS = 4
COMMON = 3000
"""Counting stops at this many notes."""
_RARE = 5
_SHORTEST_PREFIX = 3

# What an occurrence is worth beside one that is spelt as typed.
OTHER_FORM = 0.9
LONGER_WORD = 0.3
OTHER_SYMBOLS = 0.3
KIN = 0.01
GUESS = 0.7


@dataclass
class Term:
    text: str
    """As `comparable` gives it, without a final `*`."""
    match: str
    """An FTS5 expression."""
    pattern: re.Pattern[str]
    """Finds all that might be the term in `comparable` text; `worth` tells."""
    is_prefix: bool = False
    notes: int = 0
    weight: float = 1.0
    _worths: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, word: str) -> "Term":
        text = comparable(word.removesuffix("*"))
        parts = parts_of(text)
        if GAP in text:
            pattern = re.escape(text)
        elif parts == [text]:
            pattern = re.escape(text if word.endswith("*") else root_of(text)) + r"[^\W_]*"
        else:
            loosely = r"[^\W_]{0,9}[\W_]{1,9}".join(re.escape(root_of(part)) for part in parts)
            pattern = rf"{re.escape(text)}[^\W_]*|{loosely}[^\W_]*"
        return cls(text, expression(word), re.compile(pattern), word.endswith("*"))

    def worth(self, found: str) -> float:
        """From 0 to 1, for what `pattern` found at the start of a word."""
        if found == self.text or self.is_prefix:
            return 1.0
        if found not in self._worths:
            self._worths[found] = self._judge(found)
        return self._worths[found]

    def _judge(self, found: str) -> float:
        if not self.text.isalnum():
            return OTHER_SYMBOLS
        if stem_of(found) == stem_of(self.text):
            return OTHER_FORM
        return LONGER_WORD if self.may_be_unfinished and found.startswith(self.text) else KIN

    @property
    def may_be_unfinished(self) -> bool:
        return len(self.text) >= _SHORTEST_PREFIX and self.text.isalpha()


def comparable(text: str) -> str:
    return fold_accents(spaced(text)).strip(GAP)


def phrase(text: str) -> str:
    """Any text as one FTS5 string."""
    return '"' + spaced(text).replace('"', '""') + '"'


def expression(text: str) -> str:
    """The FTS5 expression for a word, a `prefix*` or a phrase, in each way it may be indexed."""
    star = "*" if text.endswith("*") else ""
    text = text.removesuffix("*")
    spellings = [text, camel_parts(text)]
    if not text.isascii() and any(map(needs_variant, text)):
        spellings.append(fold_accents(text))
    choices = [phrase(spelling) + star for spelling in dict.fromkeys(spellings)]
    if star and text.isalpha():
        choices += map(phrase, completions(fold_accents(text)))
    return f"({' OR '.join(choices)})"


def weigh(db: sqlite3.Connection, words: list[str]) -> list[Term]:
    """The terms that some note has, rarest first."""
    vocabulary = _Vocabulary(db)
    found = {term.text: term for word in words[:MOST_WORDS] for term in vocabulary.terms(word)}
    terms = sorted(found.values(), key=lambda term: term.notes)
    if len(words) > MOST_WORDS:
        remark(f"Only the first {MOST_WORDS} words of the query were used.")
    return terms[:MOST_TERMS]


class _Vocabulary:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._size = _note_count(db)
        self._corrections_left = MOST_CORRECTIONS
        self._splits_left = MOST_WORDS

    def terms(self, word: str) -> list[Term]:
        """The word itself if the vault has it; else its parts, its completions or a correction."""
        term = self._counted(word)
        parts = parts_of(camel_parts(word))
        if len(parts) > 1 and not term.notes:
            stop_words = stop_words_for([])
            parts = [part for part in parts if part.lower() not in stop_words][: self._splits_left]
            self._splits_left -= len(parts)
            return [found for part in parts for found in self.terms(part)]
        if word.isalnum() and parts != [word]:
            # Its parts show where a note has `getProjectContext` as `get_project_context`.
            term.pattern = re.compile(r"[\W_]?".join(map(comparable, parts)) + r"[^\W_]*")
        if term.notes < _RARE and not term.is_prefix and GAP not in term.text:
            is_identifier = term.text.isalnum() and not term.text.isdigit() and len(word) > 5
            if term.may_be_unfinished or (is_identifier and not term.notes):
                longer = self._counted(f"{word}*")
                if not term.notes and longer.notes:
                    return [longer]
                term.match, term.notes = longer.match, max(term.notes, longer.notes)
        if term.notes:
            return [term]
        return [] if term.is_prefix else self._corrected(word, term)

    def _corrected(self, word: str, term: Term) -> list[Term]:
        if not self._corrections_left or not term.text.isalpha():
            return []
        self._corrections_left -= 1
        spelling = correct(self._db, term.text)
        if not spelling:
            return []
        shown = spelling.upper() if word.isupper() else spelling
        remark(f'No note has "{word}"; searched for "{shown}" instead.')
        guess = self._counted(spelling)
        guess.weight *= GUESS
        return [guess]

    def _counted(self, word: str) -> Term:
        term = Term.of(word)
        term.notes, last, end = self._db.execute(
            """SELECT count(*), max(rowid), (SELECT max(id) FROM files)
               FROM (SELECT rowid FROM notes_fts WHERE notes_fts MATCH ? LIMIT ?)""",
            [term.match, COMMON],
        ).fetchone()
        if term.notes == COMMON:
            # How soon the count was reached tells how common the word is.
            term.notes = min(self._size, COMMON * end // last)
        term.weight = log(1 + (self._size - term.notes + 0.5) / (term.notes + 0.5))
        return term


def _note_count(db: sqlite3.Connection) -> int:
    """count(*) would visit every note. FTS5 keeps it as the first varint of its averages record."""
    (averages,) = db.execute("SELECT block FROM notes_fts_data WHERE id = 1").fetchone()
    count = 0
    for byte in averages:
        count = count << 7 | byte & 0x7F
        if byte < 0x80:
            break
    return count
