"""Ask the index which notes match, in its own rough order."""

import sqlite3
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vaultindex.calls.call import to_json
from vaultindex.index.rows.links import name_key
from vaultindex.index.rows.search import GAP, spaced
from vaultindex.query.clauses import Clause, all_of
from vaultindex.search.stems import likely_unfinished
from vaultindex.search.syntax import LONGEST_PHRASE, Query, is_capital_stop_word, parts_of
from vaultindex.search.terms import Term, expression, phrase
from vaultindex.search.vocabulary import COMMON

_MOST_LITERALS = 8
_FEW = 100
_MOST_SCANNED = 1000
_EDGE = "[^0-9A-Za-z]"
# The table behind notes_fts, which is quicker to scan.
_TO_SCAN = "(SELECT id AS rowid, c0 AS body, c2 AS title FROM notes_fts_content) AS notes_fts"
_USUAL_SYMBOLS = "#/:,.- "
"""The commonest is last."""


class CandidateSet(NamedTuple):
    """A set of matching notes. Without an FTS5 expression, notes are scanned."""

    match: str
    conditions: Sequence[Clause] = ()


class Candidates:
    def __init__(
        self, db: sqlite3.Connection, query: Query, terms: Sequence[Term], filters: list[Clause]
    ) -> None:
        self._db, self._query, self._terms = db, query, terms
        self._required = [expression(text) for text in query.required if parts_of(text)]
        self._on_text = [_has_text(text) for text in query.required if _needs_symbols(text)]
        self._filters = filters + [_lacks(text) for text in query.excluded]
        # Ranking takes time for each note that matches, and a common word tells little.
        self._rare = [term for term in terms if term.notes < COMMON and not _is_character(term)]
        self._rare = self._rare or sorted(terms, key=lambda term: term.notes)[:1]
        self._runners_up: list[int] = []
        self._bm25 = rank_function(db)

    def newest(self, count: int, offset: int) -> list[int]:
        where, params = all_of([Clause("is_searched"), *self._filters])
        return self._ids(
            f"SELECT id FROM files WHERE {where} ORDER BY modified DESC, id DESC LIMIT ? OFFSET ?",
            [*params, count, offset],
        )

    def best(self, count: int, needed: int) -> list[int]:
        """The notes worth reading: the first `count` of each set, and those the query names.

        `needed` is how many notes will be asked for in all, or -1 for every one.
        """
        found: list[int] = []
        for candidate_set in self._candidate_sets():
            notes = self._notes(candidate_set, needed if needed < 0 else max(count, needed))
            found += notes[:count]
            self._runners_up[:0] = notes[count:]
            if len(notes) < count:  # All of this set, and so of the narrower ones.
                break
        if len(found) >= count:
            found += self._named(count)
        return list(dict.fromkeys(found))

    def with_word(self, word: str, count: int) -> list[int]:
        """The best notes that have the only term as it was typed. This reads their text."""
        best = self._notes(CandidateSet(self._terms[0].match), _MOST_SCANNED)
        return self._first_with(best, [_has_text(word.replace(GAP, ""))], count)

    def rest(self, needed: int) -> Iterator[int]:
        """After `best`: the other matches, from the narrowest set to the widest. Some repeat."""
        yield from self._runners_up
        choices = self._choices()
        if len(choices) > len(self._rare):
            yield from self._notes(CandidateSet(" OR ".join(choices)), needed)
        if self._query.required and parts_of(self._query.exact):
            yield from self._notes(CandidateSet(""), needed)

    def matching(self) -> list[Clause]:
        """The conditions on `files` that every match meets."""
        if not self._query.exact:
            return self._filters
        if not parts_of(self._query.exact):
            widest = next(self._candidate_sets())
        elif self._terms or self._required:
            widest = CandidateSet("" if self._required else " OR ".join(self._choices()))
        else:
            return [Clause("0")]
        return self._in_set(widest)

    def allowed(self) -> list[Clause]:
        """Those that a note must meet to be found by its meaning."""
        if self._required or self._on_text:
            return self._in_set(CandidateSet(""))
        return self._filters

    def _in_set(self, candidate_set: CandidateSet) -> list[Clause]:
        where, params = all_of(self._tests(candidate_set))
        return [
            *self._filters,
            Clause(f"id IN (SELECT rowid FROM notes_fts WHERE {where})", params),
        ]

    def _choices(self) -> list[str]:
        # Longer words come last: `auth` finds "authentication" even where "auth" is common.
        longer = [f"{phrase(term.text)}*" for term in self._terms if _may_be_prefix(term)]
        return [term.match for term in self._terms] + longer

    def _candidate_sets(self) -> Iterator[CandidateSet]:
        """Narrower and narrower: any rare term, every term, their symbols, the whole phrase."""
        terms, exact = self._terms, self._query.exact
        if not parts_of(exact):
            yield CandidateSet("", [_has_text(exact[:LONGEST_PHRASE])])
            yield CandidateSet("", [_has_text(f" {exact[:LONGEST_PHRASE]} ")])
        if not terms:
            return
        yield CandidateSet(" OR ".join(term.match for term in self._rare))
        every = " AND ".join(term.match for term in terms)
        if len(terms) > 1:
            yield CandidateSet(every)
        literals = [_has_text(text) for text in self._query.literals()[:_MOST_LITERALS]]
        if literals:
            yield CandidateSet(every, literals)
        if len(exact) <= LONGEST_PHRASE and len(parts_of(spaced(exact))) > 1:
            yield CandidateSet(phrase(exact), literals)

    def _notes(self, candidate_set: CandidateSet, count: int) -> list[int]:
        matching = self._matching(candidate_set)
        on_text = [*self._on_text, *candidate_set.conditions]
        if not matching:
            return self._select(_TO_SCAN, on_text, "1", count)
        # Ranking a note takes far less time than reading it, so only the best are read.
        ranked = self._select("notes_fts", matching, f"{self._bm25}, 1", -1 if on_text else count)
        return self._first_with(ranked, on_text, count) if on_text else ranked

    def _select(self, table: str, tests: list[Clause], order: str, count: int) -> list[int]:
        where, params = all_of([*self._filters, *tests])
        files = "CROSS JOIN files ON id = notes_fts.rowid" if self._filters else ""
        return self._ids(
            f"SELECT notes_fts.rowid FROM {table} {files} WHERE {where} ORDER BY {order} LIMIT ?",
            [*params, count],
        )

    def _first_with(self, notes: list[int], on_text: list[Clause], count: int) -> list[int]:
        where, params = all_of(on_text)
        return self._ids(
            f"""SELECT value FROM json_each(?) CROSS JOIN {_TO_SCAN} ON notes_fts.rowid = value
                WHERE {where} LIMIT ?""",
            [to_json(notes), *params, count],
        )

    def _named(self, count: int) -> list[int]:
        named = CandidateSet("", [Clause("name_key = ?", [name_key(self._query.exact)])])
        where, params = all_of([*self._filters, *self._tests(named)])
        return self._ids(
            f"""SELECT id FROM files CROSS JOIN notes_fts ON id = notes_fts.rowid
                WHERE {where} LIMIT ?""",
            [*params, count],
        )

    def _tests(self, candidate_set: CandidateSet) -> list[Clause]:
        return [*self._matching(candidate_set), *self._on_text, *candidate_set.conditions]

    def _matching(self, candidate_set: CandidateSet) -> list[Clause]:
        match = " AND ".join(f"({part})" for part in (*self._required, candidate_set.match) if part)
        return [Clause("notes_fts MATCH ?", [match])] if match else []

    def _ids(self, sql: str, params: list[object]) -> list[int]:
        return [note for (note,) in self._db.execute(sql, params)]


def rank_function(db: sqlite3.Connection) -> str:
    """The table's `rank` as a call, which is quicker to sort by."""
    (rank,) = db.execute("SELECT v FROM notes_fts_config WHERE k = 'rank'").fetchone()
    return str(rank).replace("(", "(notes_fts, ")


def _is_character(term: Term) -> bool:
    """One of the many that a CJK sentence has beside its pairs."""
    return len(term.text) == 1 and term.notes > _FEW and not term.text.isascii()


def _may_be_prefix(term: Term) -> bool:
    return len(term.text) > 3 and not term.is_prefix and likely_unfinished(term.text)


def _needs_symbols(text: str) -> bool:
    """`C++` and `#plan`, which the index knows only as `c` and `plan`."""
    if not parts_of(text):
        return True
    text = text.rstrip("*.,;:!?")
    return " " not in text and not (parts_of(text[0]) and parts_of(text[-1]))


def _has_text(text: str) -> Clause:
    """The note has these very characters, in any letter case, and not inside longer words."""
    text = spaced(text[:LONGEST_PHRASE]).strip(GAP)
    if is_capital_stop_word(text) or not parts_of(text):
        # GLOB finds one plain character up to three times faster than instr finds anything.
        plain = [c for c in text if c not in "*?["]
        rarest = min(plain, key=_USUAL_SYMBOLS.find, default="")
        return Clause("body GLOB ? AND instr(body, ?)", [f"*{rarest}*", text])
    is_prefix, text = text.endswith("*"), text.removesuffix("*")
    choices = ["'’" if c == "'" else "".join({c, c.lower()[0], c.upper()[0]}) for c in text]
    # LIKE is quick but folds only ASCII, so it goes first and GLOB checks what it lets through.
    like = "".join("_" if c in "'%" or (c > "~" and c.lower() != c.upper()) else c for c in text)
    glob = "".join("^" if choice == "^" else f"[{choice}]" for choice in choices)
    before = _EDGE if text[0].isalnum() else ""
    after = _EDGE if text[-1].isalnum() and not is_prefix else ""
    whole = "' ' || body || ' ' || notes_fts.title || ' '"
    tests = [Clause(f"{whole} LIKE ?", [f"%{like}%"])]
    if text.isascii() and text.isalnum():  # GLOB is quicker when a plain letter follows its star.
        tests.append(Clause(f"lower({whole}) GLOB ?", [f"*{text.lower()}{after}*"]))
    return all_of([*tests, Clause(f"{whole} GLOB ?", [f"*{before}{glob}{after}*"])])


def _lacks(text: str) -> Clause:
    has: list[Clause] = [Clause("notes_fts MATCH ?", [expression(text)])] if parts_of(text) else []
    where, params = all_of([*has, _has_text(text)] if _needs_symbols(text) else has)
    return Clause(f"id NOT IN (SELECT rowid FROM notes_fts WHERE {where})", params)
