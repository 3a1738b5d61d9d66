"""Find in SQL the pages that can pass a query's first WHERE clauses, or lead its SORT."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from vaultindex.dataview.batches import decoded, has_links
from vaultindex.dataview.conditions import MOST_SHORTCUTS, Conditions
from vaultindex.dataview.context import Context
from vaultindex.dataview.expression_parser import parse_expression
from vaultindex.dataview.note_links import all_inlink_counts
from vaultindex.dataview.pages import FILE_TIMES
from vaultindex.dataview.shortcuts import files_for, pages_by_field_for
from vaultindex.dataview.sources import select_ids
from vaultindex.dataview.syntax import (
    WHOLE_ROW,
    Constant,
    Expression,
    Limit,
    Sort,
    Step,
    file_field,
)

MOST_VALUES_PER_ROW = 0.25
_INLINK_COUNT = parse_expression("length(file.inlinks)")


def narrowed_pages(conditions: Conditions, ids: list[int], steps: Sequence[Step]) -> list[int]:
    """Those of `ids` that the steps may keep. Pages that tie stay in their order."""
    if not conditions.is_large:
        return ids
    ids = _by_conditions(conditions, ids)
    for sides in conditions.choices(lambda names: len(names) == 1 and "file" not in names):
        ids = among(ids, set().union(*(_by_conditions(side, ids) for side in sides)))
    return _top_pages(conditions.context, ids, steps)


def _by_conditions(conditions: Conditions, ids: list[int]) -> list[int]:
    for name in conditions.lone_names():
        if name not in ("file", WHOLE_ROW):
            ids = pages_by_field(conditions, ids, name)
    return among(ids, notes_by_file(conditions))


def among(ids: list[int], notes: Collection[int] | None) -> list[int]:
    return ids if notes is None else [file_id for file_id in ids if file_id in notes]


def notes_by_file(conditions: Conditions) -> set[int] | None:
    """Those that may meet the conditions on `file`. None for all."""
    found = [
        set(select_ids(conditions.context, *select))
        for condition in conditions.on("file")[:MOST_SHORTCUTS]
        if (select := files_for(conditions.context, condition, conditions.known))
    ]
    return set.intersection(*found) if found else None


def pages_by_field(conditions: Conditions, ids: list[int], name: str) -> list[int]:
    """Those of `ids` whose value may meet the conditions on that field."""
    context = conditions.context
    for condition in conditions.on(name):
        if shortcut := pages_by_field_for(context, condition, conditions.known):
            return among(ids, set(select_ids(context, *shortcut)))
    values = conditions.distinct("SELECT DISTINCT value FROM page_fields WHERE name = ?", name)
    if values is None or len(values) > len(ids) * MOST_VALUES_PER_ROW:
        return ids
    tried = [value for value in values if not (type(value) is bytes and has_links(value))]
    rows = ({name: decoded(context, value) if type(value) is bytes else value} for value in tried)
    null_may_pass, *may_pass = conditions.may_pass(conditions.on(name), [{}], rows)
    refused = {value for value, passes in zip(tried, may_pass, strict=True) if not passes}
    # A page without the field has no row, so if null passes, select those that do not.
    chosen = [value for value in values if (value in refused) == null_may_pass]
    marks = ", ".join("?" * len(chosen))
    select = f"SELECT file_id AS id FROM page_fields WHERE name = ? AND value IN ({marks})"
    found = set(select_ids(context, select, [name, *chosen]))
    return [file_id for file_id in ids if (file_id in found) != null_may_pass]


def _top_pages(context: Context, ids: list[int], steps: Sequence[Step]) -> list[int]:
    """If the query starts with the newest, largest or most linked few, those alone."""
    match steps:
        case [Sort([key], [descending]), Limit(Constant(float(count))), *_]:
            if 1 <= count < len(ids) and (ranks := _ranks(context, key)):
                # Stable, as SORT is, so that ties keep their order.
                return sorted(ids, key=ranks.__getitem__, reverse=descending)[: int(count)]
    return ids


def _ranks(context: Context, key: Expression) -> dict[int, int] | None:
    db, field = context.db, file_field(key)
    if key == _INLINK_COUNT:
        return defaultdict(int, all_inlink_counts(db))
    if field == "size":
        return dict(db.execute("SELECT id, coalesce(size, -1) FROM files"))
    if field in ("mtime", "ctime"):
        times = db.execute(f"SELECT id, {FILE_TIMES[field]} FROM files")
        return {file_id: round(seconds * 1000) for file_id, seconds in times}
    return None
