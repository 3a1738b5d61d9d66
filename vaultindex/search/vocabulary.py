"""Weigh a query's words against the vault, and replace those that no note has."""

import re
import sqlite3
from math import log
from typing import NamedTuple

from vaultindex.calls.call import remark
from vaultindex.index.rows.search import GAP, camel_parts
from vaultindex.search.dictionary import is_english, is_same_word, may_be_a_word
from vaultindex.search.spelling import likeness, nearest_spelling
from vaultindex.search.stems import likely_unfinished
from vaultindex.search.stop_words import ENGLISH
from vaultindex.search.syntax import Query, parts_of
from vaultindex.search.terms import VERSION, Term

MOST_WORDS = 64
MOST_TERMS = 24
MOST_CORRECTIONS = 4
COMMON = 3000
"""Counting stops at this many notes."""
_RARE = 5
_BYTES_PER_TOKEN = 6
_MOST_PARTS = 16
_COST_OF_A_PREFIX = 8
_SHORTEST_ID, _SHORTEST_NUMBER = 4, 6
_RUN_TOGETHER = re.compile("([A-Za-z]+)([0-9]+)")
_TRUST_IN_A_CORRECTION = 0.7
_WORTH_SUGGESTING = 0.8
# Below 1, it keeps one rare word, which a question may use by chance, from outweighing the rest.
_RARITY_POWER = 0.6


class Totals(NamedTuple):
    notes: int
    usual_size: float
    """In bytes."""


def totals(db: sqlite3.Connection) -> Totals:
    """Counting would visit every note. FTS5 keeps a record of varints: rows, then their tokens."""
    (record,) = db.execute("SELECT block FROM notes_fts_data WHERE id = 1").fetchone()
    numbers = [0]
    for byte in record:
        numbers[-1] = numbers[-1] << 7 | byte & 0x7F
        if byte < 0x80:
            numbers.append(0)
    notes, tokens, *_ = *numbers, 0
    return Totals(notes, _BYTES_PER_TOKEN * max(1, tokens / max(1, notes)))


class Weighed(NamedTuple):
    terms: list[Term]
    """Those that some note has, in the query's order. Of very many, the rarest."""
    suggestions: list[str]
    """Remarks on real words that no note has, for a search that goes badly without them."""


def weigh(db: sqlite3.Connection, query: Query, notes: int, with_meaning: bool) -> Weighed:
    vocabulary = _Vocabulary(db, notes, query, with_meaning)
    found = [term for word in query.words for term in vocabulary.terms(word)]
    terms = list({term.text: term for term in found}.values())
    rarest = {term.text for term in sorted(terms, key=lambda term: term.notes)[:MOST_TERMS]}
    return Weighed([term for term in terms if term.text in rarest], vocabulary.suggestions)


def counted(db: sqlite3.Connection, term: Term, notes: int, most: int) -> Term:
    """Give the term its weight and its number of notes, which from `most` on is an estimate."""
    term.notes, last, end = db.execute(
        """SELECT count(*), max(rowid), (SELECT max(id) FROM files)
           FROM (SELECT rowid FROM notes_fts WHERE notes_fts MATCH ? LIMIT ?)""",
        [term.match, most],
    ).fetchone()
    if term.notes == most:
        # How soon the count was reached tells how common the word is.
        term.notes = min(notes, most * end // last)
    rarity = log(1 + (notes - term.notes + 0.5) / (term.notes + 0.5))
    term.weight = rarity**_RARITY_POWER
    return term


class _Vocabulary:
    def __init__(self, db: sqlite3.Connection, size: int, query: Query, with_meaning: bool) -> None:
        self._db = db
        self._with_meaning = with_meaning
        self._quoted = " ".join(query.required)
        self._with_past_forms = query.asks_about_the_past
        self._size = size
        self._corrections_left = MOST_CORRECTIONS
        self._words_left = MOST_WORDS
        self._seen: set[str] = set()
        self.suggestions: list[str] = []

    def terms(self, word: str) -> list[Term]:
        """The word itself if the vault has it; else its parts, its completions or a correction."""
        if word in self._seen:
            return []
        self._seen.add(word)
        if self._words_left <= 0:
            remark(f"The query is long: only about its first {MOST_WORDS} words were used.")
            return []
        parts = parts_of(camel_parts(word))
        if len(parts) > _MOST_PARTS:
            return self._terms_of(parts)
        self._words_left -= _COST_OF_A_PREFIX if word.endswith("*") else len(parts)
        term = self._counted(word)
        if VERSION.fullmatch(word) and (with_v := self._counted(f"v{word}")).notes:
            return [term, with_v]
        if not term.notes and len(parts) > 1:
            return self._terms_of(parts)
        if term.notes < _RARE and not term.is_prefix and GAP not in term.text:
            term = self._with_completions(word, term)
        if not term.notes and (ticket := _RUN_TOGETHER.fullmatch(word)):
            term = self._counted(f"{ticket[1]}-{ticket[2]}")
        if term.notes:
            return [term]
        return [] if term.is_prefix or word in self._quoted else self._corrected(word, term)

    def _terms_of(self, parts: list[str]) -> list[Term]:
        return [term for part in parts if part.lower() not in ENGLISH for term in self.terms(part)]

    def _with_completions(self, word: str, term: Term) -> Term:
        shortest = _SHORTEST_NUMBER if word.isdigit() else _SHORTEST_ID
        is_id = len(word) >= shortest and any(map(str.isdigit, word)) and word.isalnum()
        if not (likely_unfinished(term.text) or (is_id and not term.notes)):
            return term
        longer = self._counted(f"{word}*")
        if self._with_meaning and longer.notes > term.notes and is_english(term.text):
            return term  # Or else notes on "cards" would outrank the one that means a car.
        if longer.notes and not term.notes:
            if is_english(term.text):  # A fragment was surely meant so.
                remark(f'No note has "{word}"; searched for "{word}*" instead.')
            return longer
        if term.notes < longer.notes < COMMON:
            term.match = f"({term.match} OR {longer.match})"
        return term

    def _corrected(self, word: str, term: Term) -> list[Term]:
        if not self._corrections_left or not term.text.isalpha():
            return []
        self._corrections_left -= 1
        spelling = nearest_spelling(self._db, term.text)
        if not spelling:
            return []
        shown = spelling.word.upper() if word.isupper() else spelling.word
        is_variant = is_same_word(term.text, spelling.word)
        if not is_variant and may_be_a_word(word, spelling.word, spelling.source):
            if likeness(term.text, spelling.word) >= _WORTH_SUGGESTING:
                self.suggestions.append(f'No note has "{word}". Did you mean "{shown}"?')
            return []
        remark(f'No note has "{word}"; searched for "{shown}" instead.')
        guess = self._counted(spelling.word)
        guess.weight *= _TRUST_IN_A_CORRECTION
        return [guess]

    def _counted(self, word: str) -> Term:
        term = Term.of(word)
        if self._with_past_forms:
            term.include_past_forms()
        return counted(self._db, term, self._size, COMMON)
