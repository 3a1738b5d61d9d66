"""The one search behind the tools and the command line.

The index picks a few dozen candidates, which are read and ranked closely. With meaning on, the
nearest notes join them. All other matches follow in the index's order. No step depends on the page
asked for, so pages never overlap.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from vaultindex.calls.call import remark
from vaultindex.calls.paging import Window
from vaultindex.errors import VaultError
from vaultindex.index.rows.search import GAP, spaced
from vaultindex.meaning.embeddings import Embeddings, or_by_words_alone
from vaultindex.query.clauses import Clause
from vaultindex.search.candidates import Candidates
from vaultindex.search.conditions import Conditions, lacks_tag
from vaultindex.search.dictionary import is_english
from vaultindex.search.excerpts import excerpt, excerpt_at
from vaultindex.search.fusion import NEAR_NOTES, Found, fuse, fuse_related, is_plain_word
from vaultindex.search.hits import Hit, hit
from vaultindex.search.matched_note import MatchedNote
from vaultindex.search.operators import take_operators
from vaultindex.search.ranking import score
from vaultindex.search.related import indexed_file, related_scores, telling_terms
from vaultindex.search.scope import NOT_EXCLUDED, Filters, any_passes, filter_clauses, unmet_filters
from vaultindex.search.syntax import Query, parse_query, readable
from vaultindex.search.terms import comparable, phrase
from vaultindex.search.text import QueryTerms
from vaultindex.search.unread_pdfs import read_with_pdfs
from vaultindex.search.vocabulary import totals, weigh
from vaultindex.text.folding import fold_case
from vaultindex.vault import Vault

if TYPE_CHECKING:
    from vaultindex.meaning.comparison import Comparison, Nearness

# How many notes of each set of candidates are read.
READ_FOR_A_WORD = 12
READ_FOR_SEVERAL = 16

_NO_FILTERS = Filters()


def find_notes(
    vault: Vault,
    query: str,
    window: Window,
    folder: str = "",
    filters: Filters = _NO_FILTERS,
    like: str = "",
    meaning: bool = True,
) -> list[Hit]:
    """A page of `{path, title, matching_excerpt, score, line, heading}`, best first.

    `folder` is vault-relative, in any letter case. A query without words lists the newest notes.
    With `like`, a located path, the hits are the matches that are related to that file.
    """

    notes_only = filters.notes_only or not (query.strip() or like)

    def search(db: sqlite3.Connection) -> list[Hit]:
        words, operators, conditions = _read_operators(db, readable(query))
        parsed = parse_query(words)
        with conditions.running():
            few = bool(parsed.exact or like)
            clauses = filter_clauses(db, folder, filters, few) | operators
            within = list(clauses.values())
            within += (lacks_tag(text) for text in parsed.excluded if text.startswith("#"))
            if notes_only:
                within.append(Clause("is_note"))
            embeddings = vault.embeddings if meaning else None
            searching = _Search(db, parsed, within, conditions, embeddings)
            if hits := searching.page(window, like):
                return hits
            if unmet := unmet_filters(db, clauses):
                remark(unmet)
            elif NOT_EXCLUDED in clauses and not (like or window.offset):
                within = [clause for clause in within if clause is not clauses[NOT_EXCLUDED]]
                if searching.has_match(within):
                    remark('Only notes that Obsidian\'s "Excluded files" leaves out match.')
            return []

    return vault.read(search) if notes_only else read_with_pdfs(vault, search)


def _read_operators(
    db: sqlite3.Connection, query: str
) -> tuple[str, dict[str, Clause], Conditions]:
    """The words that are left, and a clause for each operator by what it asks of a note."""
    conditions = Conditions(db)
    try:
        words, operators = take_operators(query, partial(_is_text, db))
        clauses = {f"matches {typed}": conditions.clause(node) for typed, node in operators.items()}
    except VaultError as error:
        remark(f"{error} The query was searched for as words.")
        return query, {}, Conditions(db)
    return words, clauses, conditions


def _is_text(db: sqlite3.Connection, bracketed: str) -> bool:
    """`[ERROR]` is text if no note has such a property, and some note has that text."""
    name = fold_case(bracketed[1:-1].partition(":")[0].strip('" '))
    if db.execute("SELECT 1 FROM note_properties WHERE key_folded = ?", [name]).fetchone():
        return False
    has_text = "SELECT 1 FROM notes_fts WHERE notes_fts MATCH ? AND instr(lower(body), lower(?))"
    return bool(db.execute(has_text, [phrase(bracketed), spaced(bracketed)]).fetchone())


class _Search:
    def __init__(
        self,
        db: sqlite3.Connection,
        query: Query,
        within: list[Clause],
        conditions: Conditions,
        embeddings: Embeddings | None,
    ) -> None:
        self._db, self._query, self._conditions = db, query, conditions
        self._embeddings = embeddings
        self._totals = totals(db)
        with_meaning = bool(embeddings and embeddings.is_on())
        terms, self._suggestions = weigh(db, query, self._totals.notes, with_meaning)
        self._query_terms = QueryTerms.of(query, terms)
        self._candidates = Candidates(db, query, self._query_terms.terms, within)

    def page(self, window: Window, like: str) -> list[Hit]:
        in_order = self._by_score if self._query.exact else self._by_age
        if like:
            in_order = partial(self._by_relation, like)
        return window.page(
            # The one after a full page only shows that more exist.
            {} if shown == window.limit else self._hit(found, bool(self._query.exact or like))
            for shown, found in enumerate(in_order(window))
        )

    def has_match(self, within: list[Clause]) -> bool:
        """By its words, under other filters than its own."""
        candidates = Candidates(self._db, self._query, self._query_terms.terms, within)
        return any_passes(self._db, candidates.matching())

    def _read(self, note: int) -> MatchedNote:
        return MatchedNote(self._db, note, self._query_terms)

    def _by_age(self, window: Window) -> Iterator[Found]:
        for note in self._candidates.newest(window.rows_needed(), window.offset):
            yield Found(self._read(note), 0)

    def _by_relation(self, like: str, window: Window) -> Iterator[Found]:
        self._suggest_spellings(best=None)
        source = indexed_file(self._db, like)
        terms, within = telling_terms(self._db, source), self._candidates.matching()
        scores = related_scores(self._db, source, terms, within)
        with or_by_words_alone():
            if self._embeddings and (comparison := self._embeddings.near_file(self._db, source)):
                scores = fuse_related(scores, comparison, within)
        if not self._query.exact:  # Excerpts then show the note's name, or else shared words.
            name = comparable(PurePosixPath(like).stem)
            self._query_terms = self._query_terms._replace(terms=terms, exact=name)
        for note in sorted(scores, key=lambda note: (-scores[note], note))[window.offset :]:
            yield Found(self._read(note), scores[note])

    def _by_score(self, window: Window) -> Iterator[Found]:
        needed = window.rows_needed()
        if needed > 0:
            needed += window.offset
        comparison = self._comparison() if len(self._query.words) > 1 else None
        ranked = self._ranked(needed)
        self._suggest_spellings(ranked[0].note if ranked else None)
        ranked = self._with_meaning(ranked, comparison)
        yield from ranked[window.offset :]
        seen = {found.note.id for found in ranked}
        # The others are not scored against these, so their scores only continue the order.
        scale = ranked[-1].score * len(ranked) if ranked else 1.0
        for note, passage in self._rest(needed):
            if note not in seen:
                seen.add(note)
                if len(seen) > window.offset:
                    yield Found(self._read(note), scale / len(seen), passage)

    def _suggest_spellings(self, best: MatchedNote | None) -> None:
        """Not if the best note has most of the query's words: the missing one did no harm."""
        if not self._suggestions:
            return
        terms = self._query_terms.terms
        found = sum(map(best.has, terms)) if best else 0
        if 2 * found <= len(terms) + len(self._suggestions):
            for suggestion in self._suggestions:
                remark(suggestion)

    def _rest(self, needed: int) -> Iterator[tuple[int, int | None]]:
        """A lone word is meant as typed, so what is only near it follows all that have it."""
        for note in self._candidates.rest(needed):
            yield note, None
        if len(self._query.words) == 1 and is_plain_word(self._query.words[0]):
            for note, nearness in self._nearness([], self._comparison()).items():
                yield note, nearness.start

    def _with_meaning(self, ranked: list[Found], comparison: "Comparison | None") -> list[Found]:
        by_words = [found.note.id for found in ranked]
        if not (nearness := self._nearness(by_words, comparison)):
            return ranked
        if 2 * len(nearness.keys() & by_words) < len(by_words):
            # Most matches have no vector, so the query is in a language that the model lacks.
            return ranked
        more = self._scored(self._read(note) for note in nearness if note not in by_words)
        return fuse(_best_first(ranked + more), nearness, self._query, self._query_terms)

    def _comparison(self) -> "Comparison | None":
        if self._embeddings:
            with or_by_words_alone():
                return self._embeddings.near_text(self._db, self._query.exact, is_english)
        return None

    def _nearness(
        self, by_words: list[int], comparison: "Comparison | None"
    ) -> "dict[int, Nearness]":
        """Of the nearest notes, in their order, and then of these."""
        if comparison:
            with or_by_words_alone():
                nearest = comparison.nearest(NEAR_NOTES, self._candidates.allowed())
                if nearest and not self._query_terms.terms:
                    remark("No note has these words. These are the nearest in meaning.")
                return comparison.of(nearest + by_words)
        return {}

    def _ranked(self, needed: int) -> list[Found]:
        count = READ_FOR_SEVERAL if len(self._query_terms.terms) > 1 else READ_FOR_A_WORD
        best = self._candidates.best(count, needed)
        notes = [self._read(note) for note in best]
        word = self._query_terms.lone_word
        # Other forms may have crowded the word out. To the index, "东。京" is even one of "东京".
        enough = count if GAP in word else count // 2
        if word and len(notes) >= count and sum(n.has_lone_word for n in notes) < enough:
            more = (note for note in self._candidates.with_word(word, count) if note not in best)
            notes += [self._read(note) for note in more]
        return _best_first(self._scored(notes))

    def _scored(self, notes: Iterable[MatchedNote]) -> list[Found]:
        usual_size = self._totals.usual_size
        return [Found(note, score(note, self._query_terms, usual_size)) for note in notes]

    def _hit(self, found: Found, is_scored: bool) -> Hit:
        note = found.note
        if found.passage is not None:
            shown = excerpt_at(self._db, note.id, found.passage)
        elif not self._query.exact and (matches := self._conditions.matches(note.id)):
            shown = matches[0]
        else:
            shown = excerpt(self._db, note, self._query_terms)
        return hit(self._db, note, shown, found.score if is_scored else None)


def _best_first(found: list[Found]) -> list[Found]:
    return sorted(found, key=lambda each: (-each.score, each.note.path))
