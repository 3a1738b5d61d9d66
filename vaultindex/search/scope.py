"""Which notes a search may return, as SQL conditions on `files`."""

import re
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from itertools import islice
from typing import NamedTuple

from vaultindex.dates.local_time import unix_time_of
from vaultindex.errors import VaultError
from vaultindex.query.clauses import Clause, all_of, at_or_under
from vaultindex.query.property_filter import (
    holds_dates,
    orders_by_text,
    property_clause,
    unquoted,
    with_day_resolved,
)
from vaultindex.search.conditions import tag_clause
from vaultindex.search.excluded_files import not_excluded
from vaultindex.text.folding import fold_case

MOST_FILTERS = 100
NOT_EXCLUDED = 'is outside Obsidian\'s "Excluded files"'
_COMPARISON = re.compile(r"!=|<=|>=|==|[=<>]|\s(?:includes|contains)\s|\sexists$", re.IGNORECASE)
_SYNONYMS = {"==": "=", "contains": "includes"}


class Filters(NamedTuple):
    tags: Sequence[str] = ()
    properties: Sequence[str] = ()
    modified_after: str | None = None
    excluded_files: Sequence[str] = ()
    """Obsidian's setting: starts of paths, and /regular expressions/."""
    within: Clause | None = None
    """Any other condition on `files`."""
    notes_only: bool = False


def filter_clauses(
    db: sqlite3.Connection, folder: str, filters: Filters, few: bool
) -> dict[str, Clause]:
    """Each by what it asks of a note.

    `few` says that only the notes matching a query will be tested, rather than all.
    """
    if max(len(filters.tags), len(filters.properties)) > MOST_FILTERS:
        raise VaultError(f"A search takes at most {MOST_FILTERS} tags and as many properties.")
    found = {f'is in "{folder}"': at_or_under("path_key", fold_case(folder))} if folder else {}
    found |= {f'has the tag "{tag}"': tag_clause(tag, few) for tag in filters.tags if tag.strip()}
    found |= {f'has "{condition}"': _property(db, condition) for condition in filters.properties}
    if filters.within:
        found["is in the part searched"] = filters.within
    if filters.modified_after:
        since = _moment(filters.modified_after)
        found[f"was modified since {filters.modified_after}"] = Clause("modified >= ?", [since])
    if excluded := list(not_excluded(db, filters.excluded_files)):
        found[NOT_EXCLUDED] = all_of(excluded)
    return found


def unmet_filters(db: sqlite3.Connection, asked: dict[str, Clause]) -> str | None:
    """A remark for an empty result that is the filters' doing, and not the query's."""
    for count in range(1, len(asked) + 1):
        if not any_passes(db, islice(asked.values(), count)):
            return f"No note {' and '.join(islice(asked, count))[:500]}."
    return None


def any_passes(db: sqlite3.Connection, clauses: Iterable[Clause]) -> bool:
    where, params = all_of([Clause("is_searched"), *clauses])
    return bool(db.execute(f"SELECT 1 FROM files WHERE {where} LIMIT 1", params).fetchall())


def _property(db: sqlite3.Connection, condition: str) -> Clause:
    comparison = _COMPARISON.search(condition := condition.strip())
    if not comparison or not comparison.start():
        raise VaultError(
            f'Cannot read the property filter "{condition[:80]}". Write NAME, one of '
            '= != < <= > >= includes, and VALUE, as in "rating >= 4"; or "NAME exists".'
        )
    operator = comparison[0].strip().lower()
    operator = _SYNONYMS.get(operator, operator)
    name, value = map(unquoted, (condition[: comparison.start()], condition[comparison.end() :]))
    day = with_day_resolved(operator, value, date.today())
    if orders_by_text(operator, day) and holds_dates(db, name):
        raise VaultError(
            f'"{name[:80]}" holds dates, and "{value[:80]}" is not read as one. '
            f'Give a date such as {date.today()} or "3 days ago".'
        )
    sql, params = property_clause(name, operator, value, date.today())
    return Clause(f"id IN ({sql})", params)


def _moment(text: str) -> float:
    """In the machine's time zone, unless the text has its own."""
    from vaultindex.dates.phrases import parse_since

    with suppress(ValueError, OverflowError):
        return unix_time_of(datetime.fromisoformat(text.strip()))
    try:
        return unix_time_of(datetime.combine(parse_since(text, date.today()), time()))
    except (VaultError, ValueError, OverflowError):
        raise VaultError(
            f'modified_after is "{text[:80]}". Give a date such as {date.today()} or "3 days ago", '
            "or a date and time."
        ) from None
