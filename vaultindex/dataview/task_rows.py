"""The rows of a TASK query: tasks as edit_inline_task takes them, or groups of them."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from vaultindex.calls.call import remark
from vaultindex.calls.paging import Window
from vaultindex.calls.shortening import item_size
from vaultindex.dataview.batches import in_new_batches, in_note
from vaultindex.dataview.items import Item
from vaultindex.dataview.showing import Converter, as_text
from vaultindex.dataview.values import Record, Row, Value


def task_page(
    rows: Iterable[Row], group_names: list[str], window: Window, converter: Converter
) -> list[Any]:
    """`group_names` name the levels of groups that `rows` are, the innermost first."""
    writer = _Writer(converter, window.budget)
    return window.page(writer.rows(islice(rows, window.offset, None), group_names))


class _Writer:
    def __init__(self, converter: Converter, budget: int | None) -> None:
        self.converter = converter
        self.budget = budget
        probe = "SELECT 1 FROM page_fields WHERE name = 'visual' LIMIT 1"
        self._may_inherit_visual = bool(converter.context.db.execute(probe).fetchone())

    def rows(self, rows: Iterable[Row], group_names: list[str]) -> Iterator[Any]:
        if group_names:
            return (self._group(row, group_names) for row in rows)
        if self.converter.shown:
            rows = self._outermost(list(rows))
        # FLATTEN ... AS rows can fill a group with anything.
        return (self._task(item, row) for row in rows if isinstance(item := in_note(row), Item))

    def _group(self, row: Row, group_names: list[str]) -> dict[str, Any]:
        *inner_names, name = group_names
        value = row.get("rows")
        listed: list[Value] = value if isinstance(value, list) else [value]
        members = [member for member in listed if isinstance(member, Record | dict)]
        rows, size = [], 0
        for member in self.rows(in_new_batches(self.converter.context, members), inner_names):
            rows.append(member)
            if self.budget and (size := size + item_size(member)) > self.budget * 0.9:
                break
        if size and len(rows) < len(members):
            remark(f"A group shows {len(rows)} of its {len(members)} rows. Give a limit for all.")
        return {"key": self.converter.row(row.get(name)), "rows": rows}

    def _task(self, item: Item, row: Row) -> dict[str, Any]:
        """`row` is the item with the names that FLATTEN has added."""
        self.converter.context.limits.spend(5)
        markdown = item.markdown
        first_line = markdown.partition("\n")[0]
        task: dict[str, Any] = {"id": f"{item.path}:{item.line}", "originalMarkdown": first_line}
        # Most tasks show just their line, and then no field needs to be read.
        may_have_visual = row is not item or self._may_inherit_visual or "visual" in markdown
        if may_have_visual or markdown != first_line:
            visual = row.get("visual") if may_have_visual else None
            text = as_text(self.converter.context, row.get("text") if visual is None else visual)
            if markdown != first_line or text != item.text:
                task["shownMarkdown"] = self.converter.row(f"{item.marker} {text}")
        if self.converter.shown:
            task["children"] = [self._task(child, child) for child in item.children]
        return task

    def _outermost(self, rows: list[Row]) -> Iterator[Row]:
        """The plugin shows a sub-item under its parent, and not again by itself."""
        context = self.converter.context
        inner = {
            (below.file_id, below.line)
            for item in map(in_note, in_new_batches(context, rows))
            if isinstance(item, Item)
            for below in islice(item.with_descendants(), 1, None)
        }
        for row in in_new_batches(context, rows):
            item = in_note(row)
            if not isinstance(item, Item) or (item.file_id, item.line) not in inner:
                yield row
