"""List items and tasks, with their implicit fields."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from operator import itemgetter
from typing import Any

from vaultindex.calls.call import to_json
from vaultindex.dataview.batches import IN_BATCH, Batch, InNote
from vaultindex.dataview.context import Context
from vaultindex.dataview.field_values import inline_value
from vaultindex.dataview.note_links import outlinks
from vaultindex.dataview.values import Link, Value
from vaultindex.formats.dataview.inline_fields import EMOJI_DATES, item_fields
from vaultindex.formats.dataview.literals import TAG, is_day
from vaultindex.formats.dataview.names import heading_in_link
from vaultindex.index.rows.fields import DUE_KEYS
from vaultindex.query.clauses import Clause, is_among, joined
from vaultindex.text.folding import fold_case
from vaultindex.text.js_values import trim, utf16_length

_START = re.compile(r"[\s>]*+([0-9]++[.)]|[*+-]|)\s*+(?:\[.?\])?")
_BLOCK_ID = re.compile(r"(?:^|\s)\^([A-Za-z0-9-]++)$", re.MULTILINE)
_CLOSING = re.compile(r"[\])]")
_POSSIBLE_TAG = re.compile(r"#[^\s,;.:!?'\"`()\[\]{}]+")
TASK_DATES = {
    "created": ("created", "ctime", "cday"),
    "due": DUE_KEYS,
    "completion": ("completed", "completion", "comptime", "compday"),
    "start": ("start",),
    "scheduled": ("scheduled",),
}
BY_SYMBOL: dict[str, Callable[[str], Value]] = {
    "status": lambda symbol: symbol,
    "checked": lambda symbol: symbol != " ",
    "completed": lambda symbol: symbol in "xX",
}
_LONGEST_INDEXED_KEY = 100


class Item(InNote):
    __slots__ = ("due", "line", "symbol")

    def __init__(
        self, batch: Batch, file_id: int, line: int, symbol: str | None, due: str | None
    ) -> None:
        self.batch = batch
        self.file_id = file_id
        self.line = line
        self.symbol = symbol
        self.due = due

    def get(self, name: str) -> Value:
        if self.symbol is not None:
            if name == "due" and self.due:
                return self.batch.context.day(self.due)
            if name in BY_SYMBOL:
                return BY_SYMBOL[name](self.symbol)
            if name == "due" and self.due is None:
                return self.inherited(name)
            if name == "fullyCompleted":
                return all((item.symbol or "x") in "xX" for item in self.with_descendants())
        if name in _IMPLICIT:
            return _IMPLICIT[name](self)
        if name in _IF_PRESENT and (value := _IF_PRESENT[name](self)) is not None:
            return value
        if name in EMOJI_DATES:
            markdown = self.markdown
            has_brackets = "::" in markdown
            if "\n" not in markdown and not (has_brackets and self._may_have(name)):
                # The usual cases, sooner.
                found = EMOJI_DATES[name].search(markdown)
                if not found:
                    return self.inherited(name)
                # It does not count if it touches another date, or a field in brackets.
                before = found.start() - 1
                may_touch = has_brackets and _CLOSING.search(markdown, before)
                if not (may_touch or markdown[before].isdigit()) and is_day(found[1]):
                    return self.batch.context.day(found[1])
        elif not self._may_have(name):
            return self.inherited(name)
        fields = self.fields()
        return fields[name] if name in fields else self.inherited(name)

    def _may_have(self, name: str) -> bool:
        known = self.batch.part(_notes_by_field)
        if name not in known:
            ids = self.batch.ids
            if is_indexed(name):
                ids = notes_with_field(self.batch.context, name, is_among("file_id", ids))
            known[name] = set(ids)
        return self.file_id in known[name] and "::" in self.markdown

    def inherited(self, name: str) -> Value:
        return None

    def keys(self) -> Iterable[str]:
        present = [name for name, read in _IF_PRESENT.items() if read(self) is not None]
        of_task = [] if self.symbol is None else [*BY_SYMBOL, "fullyCompleted"]
        return dict.fromkeys([*_IMPLICIT, *present, *self.fields(), *of_task])

    @property
    def key(self) -> int:
        """As _KEY."""
        return self.file_id << 32 | self.line

    @property
    def markdown(self) -> str:
        key, batch = self.key, self.batch
        if found := batch.part(_markdown_of_rows).get(key):
            return found
        return batch.part(_plain_markdown if self.symbol is None else _task_markdown)[key]

    @property
    def marker(self) -> str:
        """All that comes before the text: the margin, the bullet and any checkbox."""
        return _start(self.markdown)[0].rstrip()

    @property
    def text(self) -> str:
        markdown = self.markdown
        return "\n".join(map(trim, markdown[_start(markdown).end() :].split("\n")))

    @property
    def children(self) -> list["Item"]:
        return self.batch.part(_children).get(self.key, [])

    def with_descendants(self) -> Iterator["Item"]:
        waiting: list[Item] = [self]
        while waiting:
            item = waiting.pop()
            yield item
            waiting += item.children

    def fields(self) -> dict[str, Value]:
        known, key = self.batch.part(_read_fields), self.key
        if key not in known:
            known[key] = self._parse_fields()
        return known[key]

    def _parse_fields(self) -> dict[str, Value]:
        context = self.batch.context
        context.limits.spend(10)
        written: dict[str, list[Value]] = {}
        for field in item_fields(self.text, is_task=self.symbol is not None):
            value = inline_value(field.value, partial(context.resolve, self.path))
            written.setdefault(field.key, []).append(value)
        fields = {key: each[0] if len(each) == 1 else each for key, each in written.items()}
        if self.symbol is not None and written:
            for name, keys in TASK_DATES.items():
                first = next((written[key][0] for key in keys if key in written), None)
                if first:
                    fields[name] = first
        return fields


def _start(markdown: str) -> re.Match[str]:
    found = _START.match(markdown)
    assert found  # Every part of the pattern is optional.
    return found


def _block_id(item: Item) -> str | None:
    found = _BLOCK_ID.findall(item.text)
    return found[-1] if found else None


def _section(item: Item) -> Link:
    headings = item.batch.part(_headings)[item.file_id]
    above = bisect_right(headings, item.line, key=itemgetter(0))
    if not above:
        return Link(item.path, is_resolved=True)
    return Link(item.path, True, "header", heading_in_link(headings[above - 1][1]))


def _link(item: Item) -> Link:
    block_id = _block_id(item)
    return Link(item.path, True, "block", block_id) if block_id else _section(item)


def _line_count(item: Item) -> int:
    return item.markdown.count("\n") + 1


def _outlinks(item: Item) -> list[Link]:
    """Unlike a page's, these keep their paths as written."""
    by_line = item.batch.part(_links_by_line)
    lines = range(item.line, item.line + _line_count(item))
    return [link for line in lines for link in by_line.get((item.file_id, line), [])]


def _position(item: Item) -> dict[str, Value]:
    lines = item.markdown.split("\n")
    return {
        "start": {"line": item.line - 1, "col": _start(lines[0]).start(1)},
        "end": {"line": item.line + len(lines) - 2, "col": utf16_length(lines[-1])},
    }


def _list_line(item: Item) -> int:
    is_quoted = item.markdown.lstrip().startswith(">")
    return -1 if is_quoted else item.batch.part(_list_lines)[item.key] - 1


def _parent(item: Item) -> int | None:
    line = item.batch.part(_parent_lines).get(item.key)
    return line and line - 1


# Dataview counts lines from 0.
_IMPLICIT: dict[str, Callable[[Item], Value]] = {
    "symbol": lambda item: _start(item.markdown)[1],
    "link": _link,
    "section": _section,
    "text": lambda item: item.text,
    "tags": lambda item: list(
        dict.fromkeys(filter(TAG.fullmatch, _POSSIBLE_TAG.findall(item.text)))
    ),
    "line": lambda item: item.line - 1,
    "lineCount": _line_count,
    "list": _list_line,
    "outlinks": _outlinks,
    "path": lambda item: item.path,
    "children": lambda item: item.children,
    "task": lambda item: item.symbol is not None,
    "annotated": lambda item: bool(item.fields()),
    "position": _position,
    "subtasks": lambda item: item.children,
    "real": lambda item: item.symbol is not None,
    "header": _section,
}
_IF_PRESENT: dict[str, Callable[[Item], Value]] = {"parent": _parent, "blockId": _block_id}

_ITEMS = "list_items AS item LEFT JOIN task_lines AS task USING (file_id, line)"
_KEY = "file_id << 32 | line"
MARKDOWN = "coalesce(item.markdown, task.markdown)"
IS_TASK = Clause("item.symbol NOT NULL")
SELECT_ITEMS = f"SELECT file_id, line, item.symbol, item.due FROM {_ITEMS}"


def is_implicit(name: str) -> bool:
    """Whether a task may have it without anyone writing it."""
    return name in (*_IMPLICIT, *_IF_PRESENT, *BY_SYMBOL, "fullyCompleted")


def is_indexed(name: str) -> bool:
    """Whether `notes_with_field` can look it up."""
    return name.isprintable() and 0 < len(name.strip("*_~` ")) == len(name) < _LONGEST_INDEXED_KEY


def notes_with_field(context: Context, name: str, where: Clause) -> list[int]:
    """Those in which an item may have it as `name:: value`. `where` is on `file_id`."""
    keys = is_among("key_folded", map(fold_case, TASK_DATES.get(name, [name])))
    # note_fields leaves out what is in a block of code, which a task of one line cannot hold.
    rows = context.db.execute(
        f"""SELECT file_id FROM note_fields WHERE {where.sql} AND on_task AND {keys.sql}
            UNION
            SELECT file_id FROM list_items WHERE {where.sql} AND instr(markdown, '::')
            AND (symbol NOT NULL OR instr(markdown, ?))""",
        [*where.parameters, *keys.parameters, *where.parameters, name.split()[0]],
    )
    return [file_id for (file_id,) in rows]


def item_rows(context: Context, ids: list[int], test: Clause) -> list[Any]:
    """The arguments of each Item in those notes for which `test` holds, in each note's order."""
    where, parameters = joined("AND", [is_among("file_id", ids), test])
    rows = context.db.execute(f"{SELECT_ITEMS} WHERE {where}", parameters).fetchall()
    context.limits.spend(len(ids) + len(rows))
    rows.sort()
    return rows


def _items_by_note(test: Clause, batch: Batch) -> dict[int, list[Item]]:
    found = defaultdict(list)
    for row in item_rows(batch.context, batch.ids, test):
        found[row[0]].append(Item(batch, *row))
    return found


list_items = partial(_items_by_note, Clause("1"))
tasks = partial(_items_by_note, IS_TASK)


def _column(column: str, condition: str, batch: Batch) -> dict[int, Any]:
    """By the items' keys."""
    select = f"SELECT {_KEY}, {column} FROM {_ITEMS} WHERE file_id {IN_BATCH} AND {condition}"
    return dict(batch.select(select))


_Texts = Callable[[Batch], dict[int, str]]
_Lines = Callable[[Batch], dict[int, int]]
_task_markdown: _Texts = partial(_column, MARKDOWN, IS_TASK.sql)
_plain_markdown: _Texts = partial(_column, "item.markdown", "item.symbol IS NULL")
_list_lines: _Lines = partial(_column, "item.list_line", "1")
_parent_lines: _Lines = partial(_column, "item.parent_line", "item.parent_line NOT NULL")


def _markdown_of_rows(batch: Batch) -> dict[int, str]:
    """After narrowing or a sort, they are few among their notes' items."""
    keys = [row.key for row in batch.rows if isinstance(row, Item)]
    select = f"""SELECT value, {MARKDOWN} FROM json_each(:keys) CROSS JOIN {_ITEMS}
                 WHERE file_id = value >> 32 AND line = value & 0xffffffff"""
    return dict(batch.select(select, keys=to_json(keys)))


def _notes_by_field(_: Batch) -> dict[str, set[int]]:
    return {}


def _children(batch: Batch) -> dict[int, list[Item]]:
    """By the parent's key."""
    found: dict[int, list[Item]] = {}
    parent_lines = batch.part(_parent_lines)
    for row in item_rows(batch.context, batch.ids, Clause("item.parent_line NOT NULL")):
        child = Item(batch, *row)
        found.setdefault(child.file_id << 32 | parent_lines[child.key], []).append(child)
    return found


def _read_fields(_: Batch) -> dict[int, dict[str, Value]]:
    return {}


def _headings(batch: Batch) -> defaultdict[int, list[tuple[int, str]]]:
    found = defaultdict(list)
    for file_id, line, text in batch.select(
        f"SELECT file_id, line, text FROM note_headings WHERE file_id {IN_BATCH} ORDER BY 1, 2"
    ):
        found[file_id].append((line, text))
    return found


def _links_by_line(batch: Batch) -> dict[tuple[int, int], list[Link]]:
    found: dict[tuple[int, int], list[Link]] = {}
    for file_id, links in batch.part(outlinks).items():
        for link in links:
            found.setdefault((file_id, link.line), []).append(link.written)
    return found
