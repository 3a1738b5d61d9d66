"""Pieces of SQL with their parameters."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vaultindex.calls.call import to_json

_LETTERS = 4
_LETTERS_FIRST = "[a-zA-Z ]" * _LETTERS + "*"
_MONTH_FIRST = "[12][0-9][0-9][0-9]-[01][0-9]-*"


class Clause(NamedTuple):
    """A condition or a whole statement. `db.execute(*clause)` runs a statement."""

    sql: str
    parameters: Sequence[object] = ()


def all_of(conditions: Sequence[tuple[str, Sequence[object]]]) -> Clause:
    where = " AND ".join(sql for sql, _ in conditions) or "1"
    return Clause(where, [value for _, parameters in conditions for value in parameters])


def joined(word: str, clauses: Sequence[Clause]) -> Clause:
    """By AND or OR."""
    if len(clauses) == 1:
        return clauses[0]
    sql = f" {word} ".join(f"({where})" for where, _ in clauses)
    return Clause(sql, [value for _, values in clauses for value in values])


def joined_if_known(word: str, clauses: Sequence[Clause | None]) -> Clause | None:
    """None if any of them is, or if there are none."""
    known = [clause for clause in clauses if clause]
    return joined(word, known) if known and len(known) == len(clauses) else None


def is_among(column: str, values: Iterable[object]) -> Clause:
    """With one parameter, however many the values are."""
    return Clause(f"{column} IN (SELECT value FROM json_each(?))", [to_json(list(values))])


def first_letters(text: str) -> str:
    """A coarse sort key, or NULL, from a start that sorts alike in SQLite and in Obsidian.

    That is a few ASCII letters and spaces, or a year and a month.
    """
    return (
        f"CASE WHEN {text} GLOB '{_LETTERS_FIRST}' THEN lower(substr({text}, 1, {_LETTERS}))"
        f" WHEN {text} GLOB '{_MONTH_FIRST}' THEN substr({text}, 1, 7) END"
    )


def has_first_letters(text: str) -> str:
    return f"({text} GLOB '{_LETTERS_FIRST}' OR {text} GLOB '{_MONTH_FIRST}')"


def at_or_under(column: str, name: str) -> Clause:
    """A path or a tag is `name`, or starts with `name/`. Everything is under ""."""
    if not name:
        return Clause("1", [])
    # "0" follows "/". The outer range lets an index find both.
    return Clause(
        f"{column} >= ? AND {column} < ? AND ({column} = ? OR {column} >= ?)",
        [name, f"{name}0", name, f"{name}/"],
    )


def with_tag(folded_tag: str) -> Clause:
    """A condition on `files`: it has the tag, or one nested in it."""
    where, parameters = at_or_under("tag_folded", folded_tag)
    return Clause(f"id IN (SELECT file_id FROM note_tags WHERE {where})", parameters)
