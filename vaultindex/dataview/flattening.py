"""The items that FLATTEN makes of a row: of `file.lists`, only those that a WHERE may keep."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial

from vaultindex.calls.call import remark
from vaultindex.dataview import note_links
from vaultindex.dataview.batches import Batch
from vaultindex.dataview.conditions import Conditions, required
from vaultindex.dataview.evaluator import Compiler
from vaultindex.dataview.item_narrowing import ItemNarrowing, Kind
from vaultindex.dataview.items import Item
from vaultindex.dataview.pages import COUNTED_LISTS, Page
from vaultindex.dataview.syntax import (
    WHOLE_ROW,
    Column,
    Constant,
    Expression,
    Index,
    Not,
    Variable,
    file_field,
    inside_of,
)
from vaultindex.dataview.values import Row, Value

Lists = Callable[[Batch], Mapping[int, list[Value]]]
"""A part of a batch, with a list for each note."""


class Flattener:
    def __init__(self, compiler: Compiler, column: Column) -> None:
        self._compiler = compiler
        self._column = column
        self._evaluate = compiler.compile(column.expression)
        self._field = file_field(column.expression) or ""
        self._wanted: Lists | None = None
        self._has_dropped = False

    def items(self, row: Row) -> list[Value]:
        if self._wanted and type(row) is Page:
            part, file_id = row.batch.part, row.file_id
            if not self._has_dropped and not part(COUNTED_LISTS[self._field]).get(file_id):
                self._remark_on_dropping()
            return part(self._wanted).get(file_id, [])
        value = self._evaluate(row)
        items = value if isinstance(value, list) else [value]
        if not (items or self._has_dropped):
            self._remark_on_dropping()
        return items

    def narrow(self, where: Expression) -> None:
        """From now on, leave out those of a page's items or links that cannot pass."""
        compiler, name, parts = self._compiler, self._column.name, required(where)
        if compiler.is_this_hidden or name == WHOLE_ROW:
            return
        if self._field == "outlinks" and Not(Index(Variable(name), Constant("file"))) in parts:
            self._wanted = note_links.links_to_no_note
        elif self._field in ("tasks", "lists"):
            on_item = [inner for part in parts if (inner := inside_of(name, part))]
            conditions = Conditions(compiler, on_item, compiler.context.source_size)
            kind: Kind = "tasks" if self._field == "tasks" else "lists"
            self._wanted = partial(_items, ItemNarrowing(conditions, kind))

    def _remark_on_dropping(self) -> None:
        self._has_dropped = True
        remark("FLATTEN dropped the rows whose list is empty, as it does in Dataview.")


def _items(narrowing: ItemNarrowing, batch: Batch) -> dict[int, list[Item]]:
    found = defaultdict(list)
    for row in narrowing.rows(batch.ids):
        item = Item(batch, *row)
        found[item.file_id].append(item)
        batch.rows.append(item)
    return found
