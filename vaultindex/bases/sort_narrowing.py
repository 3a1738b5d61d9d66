"""SQL that passes every file that could be among a sorted view's first rows."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

from vaultindex.bases.evaluator import BACKLINK_COUNT, Compiler
from vaultindex.bases.files import File, Files, Preload, among, lookup
from vaultindex.bases.narrowing import FILE_TIMES, clock_slack, file_field, time_compared
from vaultindex.bases.values import Value
from vaultindex.formats.bases.definition import Sort
from vaultindex.query.clauses import Clause, first_letters, joined

_COARSE_KEYS = {**FILE_TIMES, "size": "size", "name": first_letters("name")}
_MOST_LINKED = """SELECT target_id, count(*) FROM note_links WHERE target_id IS NOT NULL
                  GROUP BY target_id ORDER BY count(*) DESC LIMIT ?"""


def within_reach(
    where: Clause, sort: Sort, limit: int, test: Callable[[File], bool], compiler: Compiler
) -> Clause:
    """Narrow a view such as "the 20 newest" or "the 20 most linked".

    Any `limit` rows set a bar that the first `limit` must reach. SQL finds some that set it high.
    """
    node, files = sort.property.node(), compiler.files
    if sort.property.kind == "formula":
        node = lookup(compiler.formulas, sort.property.name) or node
    expression = compiler.compile(node)

    def first_values(likely: list[Any]) -> list[Value]:
        inside = joined("AND", [among(row[0] for row in likely), where])
        found = {file.id: file for file in files.scan(inside, Preload())}
        rows = filter(test, (found[row[0]] for row in likely if row[0] in found))
        values = list(map(expression, islice(rows, limit)))
        return values if len(values) == limit and all(values) else []

    if column := FILE_TIMES.get(file_field(node) or ""):
        direction, sign = ("DESC", ">=") if sort.descending else ("ASC", "<=")
        select = f"SELECT id FROM files WHERE {where.sql} ORDER BY {column} {direction} LIMIT ?"
        likely = files.db.execute(select, [*where.parameters, 10 * limit]).fetchall()
        if times := first_values(likely):
            return joined("AND", [where, time_compared(column, sign, times[-1])])
    elif node == BACKLINK_COUNT and sort.descending:
        likely = files.db.execute(_MOST_LINKED, [10 * limit]).fetchall()
        counts = first_values(likely)
        # A file has no more backlinks than links to it, so the list must reach below the bar.
        if counts and likely[-1][1] < (bar := min(counts)):
            most_linked = among(file_id for file_id, links in likely if links >= bar)
            return joined("AND", [where, most_linked])
    return where


def has_coarse_key(sorts: Sequence[Sort]) -> bool:
    return _first_sort(sorts)[0] in _COARSE_KEYS


def _first_sort(sorts: Sequence[Sort]) -> tuple[str, bool]:
    """The field of `file`, if it is one, and whether it descends."""
    if not sorts:
        return "name", False
    return file_field(sorts[0].property.node()) or "", sorts[0].descending


def leading(matches: Clause, sorts: Sequence[Sort], keep: int, files: Files) -> Clause:
    """Those of the matches that a coarse key leaves a chance to be among the first `keep`."""
    field, descending = _first_sort(sorts)
    key = _COARSE_KEYS[field]
    last = files.db.execute(
        f"""SELECT {key} AS coarse FROM files WHERE ({matches.sql}) AND coarse NOT NULL
            ORDER BY coarse {"DESC" if descending else "ASC"} LIMIT 1 OFFSET ?""",
        [*matches.parameters, min(keep, 2**62)],
    ).fetchone()
    if last is None:
        return matches
    bar = last[0]
    if field in FILE_TIMES:
        bar += -clock_slack(bar) if descending else clock_slack(bar)
    reaches = Clause(f"coalesce({key} {'>=' if descending else '<='} ?, 1)", [bar])
    return joined("AND", [matches, reaches])
