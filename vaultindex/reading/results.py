"""The results of searches, bases and Dataview queries, laid out in markdown."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from vaultindex.calls.call import to_json
from vaultindex.reading.markdown import bullet, contained_line, table
from vaultindex.views.values import link_json

if TYPE_CHECKING:
    from vaultindex.bases.engine import BaseResult
    from vaultindex.search.query_block import BlockResult

NO_RESULTS = "*No results.*"

_LIST_MARKER = re.compile(r"\A[\s>]*+(?:[-*+]|\d++[.)])\s*+")

_Relink = Callable[[str, str], str]
"""Takes text and the path of its note. Gives the text as the note with the query must spell it."""


def value_text(value: Any) -> str:
    """A plain JSON value in a cell or a sentence."""
    if isinstance(value, list):
        return ", ".join(map(_nested_text, value))
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_nested_text(item)}" for key, item in value.items())
    if value is None:
        return ""
    return value if isinstance(value, str) else to_json(value)


def _nested_text(value: Any) -> str:
    return f"({value_text(value)})" if isinstance(value, list | dict) else value_text(value)


def search_lines(result: "BlockResult") -> list[str]:
    lines = []
    for hit in result.hits:
        lines.append(bullet(link_json(hit.path)))
        lines += (bullet(f"{number}: {text}", depth=1) for number, text in hit.matches)
    return (lines or [NO_RESULTS]) + _cut_notice(len(result.hits), result.total, "search_notes")


def base_lines(result: "BaseResult") -> list[str]:
    """Every layout becomes a table, and each group gets its own."""
    width = len(result.headers) - 1 if result.is_grouped else len(result.headers)
    headers, rows = _with_links(result.headers[:width], [row[:width] for row in result.rows])
    paragraphs = []
    if others := [name for name in result.views if name != result.view]:
        paragraphs.append([contained_line(f"View: {result.view}. Others: {', '.join(others)}.")])
    if not rows:
        paragraphs.append([NO_RESULTS])
    elif result.is_grouped:
        summaries = {value_text(each["group"]): each["summaries"] for each in result.groups or ()}
        names = [value_text(row[-1]) for row in result.rows]
        for name, members in groupby(zip(names, rows, strict=True), lambda pair: pair[0]):
            paragraphs.append([_heading(name or "None")])
            paragraphs.append(table(headers, (row for _, row in members)))
            paragraphs.append(_summary_lines("Summary", summaries.get(name), result))
    else:
        paragraphs.append(table(headers, rows))
    if rows:
        label = "Summary of all groups" if result.is_grouped else "Summary"
        paragraphs.append(_summary_lines(label, result.summaries, result))
    return _joined(paragraphs) + _cut_notice(len(rows), result.total, "query_base")


def _with_links(headers: list[str], rows: list[list[Any]]) -> tuple[list[str], list[list[str]]]:
    """The column of file names becomes links. If the view has none, the path's column does."""
    texts = [list(map(value_text, row)) for row in rows]
    names = [row[0].rpartition("/")[2].removesuffix(".md") for row in texts]
    columns = range(1, len(headers))
    linked = next((index for index in columns if [row[index] for row in texts] == names), 0)
    for row, name in zip(texts, names, strict=True):
        row[linked] = link_json(row[0], display=name if "/" in row[0] else None)
    if linked:
        return headers[1:], [row[1:] for row in texts]
    return ["File", *headers[1:]], texts


def dataview_lines(result: dict[str, Any], is_cut: bool, relink: _Relink) -> list[str]:
    """`result` has its values as the plugin displays them."""
    rows = result["rows"]
    if not rows:
        return [NO_RESULTS]
    if result["type"] == "table":
        lines = table(result["headers"], (list(map(value_text, row)) for row in rows))
    elif result["type"] == "task":
        lines = _task_lines(rows, relink)
    elif result["type"] == "calendar":
        lines = [bullet(f"{value_text(day)}: {value_text(link)}") for link, day in rows]
    elif result.get("pairs"):
        lines = [line for key, value in rows for line in _item_lines(value, 0, value_text(key))]
    else:
        lines = [line for value in rows for line in _item_lines(value, 0)]
    return lines + (_cut_notice(len(rows), None, "query_dataview") if is_cut else [])


def _item_lines(value: Any, depth: int, label: str | None = None) -> Iterator[str]:
    """A list or an object under a label is a list of its own, as the plugin shows it."""
    if label is None or not isinstance(value, list | dict):
        text = value_text(value)
        yield bullet(text if label is None else f"{label}: {text}", depth)
        return
    yield bullet(f"{label}:", depth)
    entries = value.items() if isinstance(value, dict) else ((None, item) for item in value)
    for key, item in entries:
        yield from _item_lines(item, depth + 1, key)


def _task_lines(rows: list[dict[str, Any]], relink: _Relink, level: int = 0) -> list[str]:
    if rows and "key" in rows[0]:
        paragraphs = []
        for group in rows:
            paragraphs.append([_heading(value_text(group["key"]), level)])
            paragraphs.append(_task_lines(group["rows"], relink, level + 1))
        return _joined(paragraphs)
    lines = []
    pending = [(task, 0) for task in reversed(rows)]
    while pending:
        task, depth = pending.pop()
        text = _LIST_MARKER.sub("", task.get("shownMarkdown", task["originalMarkdown"]))
        lines.append(bullet(relink(text, task["id"].rpartition(":")[0]), depth))
        pending += [(child, depth + 1) for child in reversed(task.get("children", ()))]
    return lines


def _summary_lines(label: str, summaries: dict[str, Any] | None, result: "BaseResult") -> list[str]:
    if not (summaries and result.summary_names):
        return []
    named = {f"{result.summary_names[key]} of {key}": value for key, value in summaries.items()}
    return [contained_line(f"{label}: {value_text(named)}")]


def _heading(text: str, level: int = 0) -> str:
    return f"{'#' * min(4 + level, 6)} {contained_line(text)}"


def _joined(paragraphs: Sequence[list[str]]) -> list[str]:
    return [line for paragraph in paragraphs if paragraph for line in ("", *paragraph)][1:]


def _cut_notice(shown: int, total: int | None, tool: str) -> list[str]:
    """`total` is None if there are more, but they were not counted."""
    if total is not None and shown >= total:
        return []
    part = f"The first {shown:,}" if total is None else f"{shown:,} of {total:,}"
    return ["", f"*{part}, which is the limit here. `{tool}` gives the rest.*"]
