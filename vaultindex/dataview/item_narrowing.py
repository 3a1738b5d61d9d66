"""Find in SQL the tasks or list items that can meet some conditions."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any, Literal

from vaultindex.dataview.conditions import MOST_SHORTCUTS, Conditions
from vaultindex.dataview.items import (
    BY_SYMBOL,
    IS_TASK,
    MARKDOWN,
    SELECT_ITEMS,
    is_implicit,
    is_indexed,
    item_rows,
    notes_with_field,
)
from vaultindex.dataview.page_narrowing import among, notes_by_file, pages_by_field
from vaultindex.dataview.shortcuts import emoji_date_for, item_text_for, notes_of_items_for
from vaultindex.dataview.sources import select_ids
from vaultindex.dataview.syntax import WHOLE_ROW
from vaultindex.dataview.values import Value
from vaultindex.formats.dataview.inline_fields import EMOJI_SIGNS
from vaultindex.index.rows.fields import OTHER_DUE
from vaultindex.query.clauses import Clause, is_among, joined

Kind = Literal["task", "tasks", "lists"]
"""The rows of TASK, which have their pages' fields too, or the items of that field of `file`."""

_KINDS_OF_TASK = {
    "item.symbol = ' '": " ",
    "item.symbol IN ('x', 'X')": "x",
    "item.symbol NOT IN (' ', 'x', 'X')": "-",
}
_OF_ITS_NOTE = ("path", "link", "section", "header", "outlinks")
_HAS_LINES = "instr(item.markdown, char(10))"
_HAS_LINK = "EXISTS (SELECT 1 FROM note_links WHERE file_id = item.file_id AND line = item.line)"
_USUAL: dict[str, tuple[Value, str]] = {
    "tags": ([], f"instr({MARKDOWN}, '#')"),
    "outlinks": ([], f"{_HAS_LINK} OR {_HAS_LINES}"),
    "lineCount": (1, _HAS_LINES),
}
"""A field's usual value, and what holds for an item that has another."""
_SIGNS = {"blockId": f"instr({MARKDOWN}, '^')", "parent": "item.parent_line NOT NULL"}
"""What holds for an item that has the field without anyone writing `name::`."""


class ItemNarrowing:
    def __init__(self, conditions: Conditions, kind: Kind, is_side: bool = False) -> None:
        """With `is_side`, the conditions are one side of an OR."""
        self.conditions = conditions
        self.context = conditions.context
        self.kind = kind
        self._needed = {name: self._notes_with(name) for name in self._needed_fields()}
        """The fields without which no item passes, and the notes in which each is written."""
        self.notes = self._notes()
        """Those whose items may pass. None for all."""
        of_task = joined("AND", [self._by_completion(), *self._by_symbol()])
        if kind == "lists":
            of_task = joined("OR", [Clause("item.symbol IS NULL"), of_task])
        self._tests = [of_task, *self._by_text()]
        self._signs = {name: sign for name in self._needed if (sign := self._sign(name))}
        self._days = self._passing_days()
        self._needs_due = self._days is not None and conditions.rule_out("due", None)
        self._notes_with_due = self._pages_with("due") if self._needs_due else set()
        self._choices = [
            [ItemNarrowing(side, kind, is_side=True) for side in sides]
            for sides in ([] if is_side else conditions.choices(_is_tried_whole))
        ]

    def rows(self, ids: list[int]) -> list[Any]:
        """As `item_rows`: those in some notes that may pass."""
        ids = among(ids, self.notes)
        return item_rows(self.context, ids, self._test(ids))

    def rows_by_index(self) -> list[Any] | None:
        """The same for the whole vault, if the index of due dates finds them."""
        if not self._needs_due:
            return None
        rows: list[Any] = []
        for due in self._by_due(None):
            where, parameters = joined("AND", [due, *self._other_tests(None)])
            rows += self.context.db.execute(f"{SELECT_ITEMS} WHERE {where}", parameters)
        return sorted(rows)

    def _test(self, ids: list[int] | None) -> Clause:
        """For the items of those notes, or of all."""
        tests = list(self._other_tests(ids))
        if self._days is not None:
            due = joined("OR", list(self._by_due(ids)))
            # Or else SQLite goes through the index of due dates again for each batch.
            tests.insert(0, Clause(f"+({due.sql})", due.parameters))
        return joined("AND", tests)

    def _other_tests(self, ids: list[int] | None) -> Iterator[Clause]:
        yield from self._tests
        for name, sign in self._signs.items():
            yield joined("OR", [_in_notes("+file_id", self._needed[name], ids), Clause(sign)])
        for sides in self._choices:
            yield joined("OR", [side._test_as_side(ids) for side in sides])

    def _test_as_side(self, ids: list[int] | None) -> Clause:
        in_notes = [] if self.notes is None else [_in_notes("+file_id", self.notes, ids)]
        return joined("AND", [*in_notes, self._test(ids)])

    def _notes(self) -> set[int] | None:
        conditions, context = self.conditions, self.context
        if not conditions.is_large:
            return None
        found = [notes for name, notes in self._needed.items() if not _is_signed(name)]
        if self.kind == "task" and (pages := notes_by_file(conditions)) is not None:
            found.append(pages | self._notes_with("file"))
        for condition in conditions.on(*_OF_ITS_NOTE)[:MOST_SHORTCUTS]:
            if select := notes_of_items_for(context, condition, conditions.known):
                found.append(set(select_ids(context, *select)))
        return set.intersection(*found) if found else None

    def _needed_fields(self) -> list[str]:
        """`due` has a column of its own."""
        names = self.conditions.lone_names()[:MOST_SHORTCUTS] if self.conditions.is_large else []
        return [
            name
            for name in names
            if name not in ("file", "due", WHOLE_ROW) and is_indexed(name)
            if name in _SIGNS or not is_implicit(name)
            if self.conditions.rule_out(name, None)
        ]

    def _notes_with(self, name: str) -> set[int]:
        """Those with an item that has `name:: value`, or whose tasks inherit one that may pass."""
        notes = set(notes_with_field(self.context, name, Clause("1")))
        if self.kind == "task" and (pages := self._pages_with(name)):
            notes.update(pages_by_field(self.conditions, list(pages), name))
        return notes

    def _pages_with(self, name: str) -> set[int]:
        select = "SELECT file_id AS id FROM page_fields WHERE name = ?"
        return set(select_ids(self.context, select, [name]))

    def _passing_symbols(self, symbols: Sequence[str], *names: str) -> list[bool]:
        rows = ({name: BY_SYMBOL[name](symbol) for name in names} for symbol in symbols)
        return self.conditions.may_pass(self.conditions.on(*names), rows)

    def _by_completion(self) -> Clause:
        passes = self._passing_symbols(list(_KINDS_OF_TASK.values()), "checked", "completed")
        if all(passes):
            return IS_TASK
        return Clause(" OR ".join(compress(_KINDS_OF_TASK, passes)) or "0")

    def _by_symbol(self) -> Iterator[Clause]:
        conditions = self.conditions
        if conditions.is_large and conditions.on(*BY_SYMBOL) != conditions.on(
            "checked", "completed"
        ):
            symbols = conditions.distinct("SELECT DISTINCT symbol FROM list_items")
            if symbols is not None:
                passes = self._passing_symbols(symbols, *BY_SYMBOL)
                yield is_among("item.symbol", compress(symbols, passes))

    def _by_text(self) -> Iterator[Clause]:
        conditions = self.conditions
        for name, (usual, otherwise) in _USUAL.items():
            if conditions.rule_out(name, usual):
                yield Clause(otherwise)
        for condition in conditions.on("text", "tags")[:MOST_SHORTCUTS]:
            if test := item_text_for(condition, MARKDOWN, conditions.known):
                yield test
        if self.kind != "task" and not all(map(_is_signed, self._needed)):
            yield Clause(f"instr({MARKDOWN}, '::')")

    def _sign(self, name: str) -> str | None:
        if name in EMOJI_SIGNS:
            return emoji_date_for(name, self.conditions.on(name), MARKDOWN, self.conditions.known)
        return _SIGNS.get(name)

    def _passing_days(self) -> list[str] | None:
        """The values of the column `due` that may pass. None if they were not tried."""
        conditions = self.conditions
        if not (conditions.is_large and (on_due := conditions.on("due"))):
            return None
        days = conditions.distinct("SELECT DISTINCT due FROM list_items WHERE due > ''")
        if days is None:
            return None
        passes = conditions.may_pass(on_due, ({"due": self.context.day(day)} for day in days))
        return [OTHER_DUE, *compress(days, passes)]

    def _by_due(self, ids: list[int] | None) -> Iterator[Clause]:
        """One of them holds for each item that may pass."""
        yield joined("AND", [Clause("item.due NOT NULL"), is_among("item.due", self._days or [])])
        if not self._needs_due:
            yield Clause("item.due IS NULL")
        elif self.kind != "tasks":
            # A task takes its page's field, and a page has those of its other items.
            has_due = _in_notes("file_id", self._notes_with_due, ids)
            yield joined("AND", [Clause("item.due IS NULL"), has_due])


def _in_notes(column: str, notes: set[int], ids: list[int] | None) -> Clause:
    """SQLite reads the list for each statement, so it has only the batch's `ids`, if given."""
    return is_among(column, notes if ids is None else among(ids, notes))


def _is_tried_whole(names: frozenset[str]) -> bool:
    return names == {"due"} or names <= BY_SYMBOL.keys()


def _is_signed(name: str) -> bool:
    return name in EMOJI_SIGNS or name in _SIGNS
