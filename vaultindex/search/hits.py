"""A found note as the caller sees it."""

import sqlite3

from vaultindex.calls.call import present
from vaultindex.search.excerpts import Excerpt
from vaultindex.search.matched_note import MatchedNote

Hit = dict[str, object]

_LONGEST_LABEL = 300
_BEFORE_LINE = "WHERE file_id = ?1 AND line <= ?2 ORDER BY line DESC LIMIT 1"
_LABELS_AT = f"""
    SELECT title, (SELECT page FROM file_parts {_BEFORE_LINE}),
           coalesce((SELECT text FROM note_headings {_BEFORE_LINE}),
                    (SELECT heading FROM file_parts {_BEFORE_LINE}))
    FROM files WHERE id = ?1"""


def hit(db: sqlite3.Connection, note: MatchedNote, excerpt: Excerpt, score: float | None) -> Hit:
    title, page, heading = db.execute(_LABELS_AT, [note.id, excerpt.line]).fetchone()
    return present(
        path=note.path,
        title=title and title[:_LONGEST_LABEL],
        matching_excerpt=excerpt.text,
        score=score and round(score, 3),
        line=excerpt.line,
        page=page,
        heading=heading and heading[:_LONGEST_LABEL],
    )
