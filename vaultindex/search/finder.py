"""The one search behind the tools and the command line.

The index picks a few dozen candidates, which are read and ranked closely. All other matches follow
in the index's order. Neither step depends on the page asked for, so pages never overlap.
"""

import sqlite3
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from vaultindex.index.search_rows import spaced
from vaultindex.search.candidates import Candidates
from vaultindex.search.excerpts import excerpt
from vaultindex.search.ranking import score
from vaultindex.search.reading import Reading
from vaultindex.search.scope import Scope
from vaultindex.search.stop_words import stop_words_for
from vaultindex.search.syntax import Query, parse_query, parts_of
from vaultindex.search.terms import comparable, weigh
from vaultindex.tools.call import present
from vaultindex.tools.paging import Window

if TYPE_CHECKING:
    from vaultindex.vault import Vault

Hit = dict[str, object]

READ_FOR_A_WORD = 12
READ_FOR_SEVERAL = 20


def find_notes(
    vault: "Vault",
    query: str,
    window: Window,
    folder: str | None = None,
    scope: Scope | None = None,
) -> list[Hit]:
    """A page of `{path, title, matching_excerpt, score, line, heading}`, best first."""
    parsed = parse_query(query)
    within = replace(scope or Scope(), folder=folder or "")
    return vault.read(lambda db: window.page(_Search(db, parsed, within).hits(window)))


class _Search:
    def __init__(self, db: sqlite3.Connection, query: Query, scope: Scope) -> None:
        self._db, self._query = db, query
        filters = scope.conditions(db)
        self._terms = weigh(db, query.words)
        words = query.words if " " in query.exact else [query.exact]
        literals = [
            w
            for w in words
            if not w.endswith("*")
            and (parts_of(w) != [w] or (w.isupper() and w.lower() in stop_words_for([])))
        ][:8]
        self._literal = query.exact if literals or not self._terms else ""
        self._exact = (
            comparable(query.exact)
            if self._literal or len(parts_of(spaced(query.exact))) > 1
            else ""
        )
        self._candidates = Candidates(db, query, self._terms, filters, literals)

    def hits(self, window: Window) -> Iterator[Hit]:
        """From the window's offset on."""
        needed = window.rows_needed()
        if not self._query.exact:
            for note in self._candidates.newest(needed, window.offset):
                yield self._hit(self._read(note), None)
            return
        ranked = self._ranked()
        for points, reading in ranked[window.offset :]:
            yield self._hit(reading, points)
        seen = {reading.id for _, reading in ranked}
        lowest = ranked[-1][0] if ranked else 1.0
        rest = self._candidates.rest(needed if needed < 0 else window.offset + needed + len(seen))
        for note in rest:
            if note not in seen:
                seen.add(note)
                if len(seen) > window.offset:
                    yield self._hit(self._read(note), lowest * max(1, len(ranked)) / len(seen))

    def _ranked(self) -> list[tuple[float, Reading]]:
        count = READ_FOR_SEVERAL if len(self._terms) > 1 else READ_FOR_A_WORD
        notes = [self._read(note) for note in self._candidates.best(count)]
        usual_size = max(1, sum(note.size for note in notes) / max(1, len(notes)))
        scored = [
            (score(note, self._terms, self._exact, self._literal, usual_size), note)
            for note in notes
        ]
        return sorted(scored, key=lambda pair: (-pair[0], pair[1].path))

    def _read(self, note: int) -> Reading:
        return Reading(self._db, note, self._terms, self._exact)

    def _hit(self, note: Reading, points: float | None) -> Hit:
        text, line = excerpt(note, self._terms, self._exact)
        title, heading = self._db.execute(
            """SELECT title, (SELECT text FROM note_headings WHERE file_id = id AND line <= ?
                              ORDER BY line DESC LIMIT 1) FROM files WHERE id = ?""",
            [line, note.id],
        ).fetchone()
        return present(
            path=note.path,
            title=title,
            matching_excerpt=text,
            score=None if points is None else round(points, 3),
            line=line,
            heading=heading,
        )
