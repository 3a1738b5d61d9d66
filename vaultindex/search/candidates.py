"""Ask the index which notes match, in its own rough order, from the closest match outwards."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vaultindex.index.property_filter import Clause
from vaultindex.index.search_rows import spaced
from vaultindex.markdown.folding import fold_case
from vaultindex.search.syntax import LONGEST_PHRASE, Query, parts_of
from vaultindex.search.terms import COMMON, Term, expression, phrase

_MOST_SQL_ROWS = 2**62


class Circle(NamedTuple):
    """A set of matching notes. Without an FTS5 expression, notes are scanned."""

    match: str
    conditions: Sequence[Clause] = ()


class Candidates:
    def __init__(
        self,
        db: sqlite3.Connection,
        query: Query,
        terms: list[Term],
        filters: list[Clause],
        literals: list[str],
    ) -> None:
        self._db, self._query, self._terms = db, query, terms
        self._required = [expression(text) for text in query.required if parts_of(text)]
        self._filters = filters + [_lacks(text) for text in query.excluded]
        self._on_text = [_has_text(text) for text in query.required if _needs_symbols(text)]
        self._literals = literals

    def newest(self, limit: int, offset: int) -> list[int]:
        where, params = _all_of([("is_note", []), *self._filters])
        return self._ids(
            f"SELECT id FROM files WHERE {where} ORDER BY modified DESC, id DESC LIMIT ? OFFSET ?",
            [*params, min(limit, _MOST_SQL_ROWS), min(offset, _MOST_SQL_ROWS)],
        )

    def best(self, count: int) -> list[int]:
        """The notes worth reading: the first of each circle, and those named by the query."""
        found: list[int] = []
        for circle in self._circles():
            notes = self._notes(circle, count)
            found += notes
            if len(notes) < count and circle.match != self._rare():
                break
            if len(notes) < count and self._rare() == self._any(self._terms):
                break
        if len(found) >= count:
            named = ("files.name_key = ?", [fold_case(self._query.exact).removesuffix(".md")])
            found += self._notes(Circle(self._any(self._terms), [named]), count, by_name=True)
        return list(dict.fromkeys(found))

    def rest(self, count: int) -> Iterator[int]:
        """Every match, some more than once; enough of them to give `count` distinct ones."""
        outermost = [
            f"{term.match} OR {phrase(term.text)}*"
            if term.may_be_unfinished and len(term.text) > 3
            else term.match
            for term in self._terms
        ]
        for circle in reversed(list(self._circles())):
            yield from self._notes(circle, count)
        if self._terms:
            yield from self._notes(Circle(" OR ".join(outermost)), count)

    def _rare(self) -> str:
        # Ranking takes time for each note that matches, and a common word tells little.
        return self._any([term for term in self._terms if term.notes < COMMON] or self._terms[:1])

    def _any(self, terms: Sequence[Term]) -> str:
        return " OR ".join(term.match for term in terms)

    def _circles(self) -> Iterator[Circle]:
        """From the widest inwards: any rare term, every term, the phrase, its very characters."""
        terms, exact = self._terms, self._query.exact
        if not terms:
            if not parts_of(exact):
                yield Circle("", [_has_text(exact[:LONGEST_PHRASE])])
            return
        yield Circle(self._rare())
        every = " AND ".join(term.match for term in terms)
        if len(terms) > 1:
            yield Circle(every)
        literals = [_has_text(text) for text in self._literals]
        if literals:
            yield Circle(every, literals)
        if len(exact) <= LONGEST_PHRASE and len(parts_of(spaced(exact))) > 1:
            yield Circle(phrase(exact), literals)

    def _notes(self, circle: Circle, count: int, by_name: bool = False) -> list[int]:
        match = " AND ".join(f"({part})" for part in (*self._required, circle.match) if part)
        matching: list[Clause] = [("notes_fts MATCH ?", [match])] if match else []
        where, params = _all_of([*matching, *self._filters, *self._on_text, *circle.conditions])
        if by_name:
            source = "files CROSS JOIN notes_fts ON id = notes_fts.rowid"
        elif self._filters:
            source = "notes_fts CROSS JOIN files ON id = notes_fts.rowid"
        else:
            source = "notes_fts"
        order = "bm25(notes_fts, 0, 10, 3, 4, 1, 1, 1), " if match and not by_name else ""
        return self._ids(
            f"SELECT notes_fts.rowid FROM {source} WHERE {where} ORDER BY {order}1 LIMIT ?",
            [*params, min(count, _MOST_SQL_ROWS)],
        )

    def _ids(self, sql: str, params: list[object]) -> list[int]:
        return [note for (note,) in self._db.execute(sql, params)]


def _all_of(conditions: Sequence[Clause]) -> Clause:
    return " AND ".join(sql for sql, _ in conditions), [p for _, each in conditions for p in each]


def _needs_symbols(text: str) -> bool:
    """`C++` and `#plan`, which the index knows only as `c` and `plan`."""
    text = text.rstrip("*.,;:!?") or text
    return not parts_of(text) or (
        " " not in text and not (parts_of(text[0]) and parts_of(text[-1]))
    )


def _has_text(text: str) -> Clause:
    if text.isupper() and text.isalpha():
        return "instr(body, ?)", [text]
    escaped = re.sub(r"[\\%_]", r"\\\g<0>", spaced(text).strip("\u200b"))
    # LIKE folds only ASCII, and apostrophes come in two shapes.
    loose = "".join("_" if c == "'" or (c > "~" and c.lower() != c.upper()) else c for c in escaped)
    pattern = f"%{loose if parts_of(text) else escaped}%"
    return r"(notes_fts.title LIKE ? ESCAPE '\' OR body LIKE ? ESCAPE '\')", [pattern, pattern]


def _lacks(text: str) -> Clause:
    has: list[Clause] = [("notes_fts MATCH ?", [expression(text)])] if parts_of(text) else []
    where, params = _all_of([*has, _has_text(text)] if _needs_symbols(text) else has)
    return f"id NOT IN (SELECT rowid FROM notes_fts WHERE {where})", params
