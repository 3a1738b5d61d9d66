"""Rows read their fields a batch at a time, and only the fields that are asked for."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

from vaultindex.calls.call import Call, to_json
from vaultindex.dataview.context import Context
from vaultindex.dataview.field_values import field_value
from vaultindex.dataview.values import Record, Row, Scope, Value
from vaultindex.text.js_values import from_utf16

Part = TypeVar("Part")

BATCH_SIZE = 250
IN_BATCH = "IN (SELECT value FROM json_each(:ids))"
"""For `Batch.select`."""
_JSON_START = ord("[")
_FEW = 500
_MOST_SHARED_VALUES = 1000
_SHARE_READ = 0.05
"""Of the vault's notes. After these, a query of most notes reads the rest of a field at once."""
_MOST_SHARED_FIELDS = 8
_MOST_DECODED = 3000
_LONGEST_SHARED_VALUE = 200


class Batch:
    """Some notes, and what has been read of them. What it forgets is read again if needed."""

    def __init__(self, context: Context, ids: list[int]) -> None:
        self.context = context
        self.ids = ids
        self.rows: list[InNote] = []
        """The records that are about to be read, if that is known."""
        self.fields: dict[str, dict[int, Value]] = {}
        self._parts: dict[Callable[[Batch], Any], Any] = {}

    def select(self, sql: str, **parameters: object) -> Iterable[Any]:
        self.context.limits.spend(len(self.ids) + 20)
        return self.context.db.execute(sql, {"ids": to_json(self.ids), **parameters})

    def part(self, load: Callable[["Batch"], Part]) -> Part:
        part: Part | None = self._parts.get(load)
        if part is None:
            part = self._parts[load] = load(self)
        return part

    def load_field(self, name: str) -> None:
        shared = self.context.shared_fields
        if name not in shared:
            reads = self.context.field_reads
            reads[name] += len(self.ids)
            is_large = self.context.source_size > self.context.file_count / 2
            if is_large and reads[name] > max(_FEW, self.context.file_count * _SHARE_READ):
                shared[name] = _whole_field(self.context, name)
        if (values := shared.get(name)) is not None:
            self.fields[name] = values
            return
        stored = self.select(
            "SELECT file_id, field.value FROM json_each(:ids) AS wanted"
            " CROSS JOIN page_fields AS field ON file_id = wanted.value AND name = :name",
            name=from_utf16(name, "replace"),
        )
        self.fields[name] = {
            file_id: self._decoded(file_id, value) if type(value) is bytes else value
            for file_id, value in stored
        }

    def _decoded(self, file_id: int, stored: bytes) -> Value:
        context = self.context
        if stored[0] != _JSON_START:
            return context.day(stored.decode())
        if stored in context.decoded:
            return context.decoded[stored]
        if has_links(stored):
            resolve = partial(context.resolve, self.part(paths)[file_id])
            return field_value(json.loads(stored), resolve)
        value = decoded(context, stored)
        if len(context.decoded) < _MOST_DECODED and len(stored) <= _LONGEST_SHARED_VALUE:
            context.decoded[stored] = value
        return value

    def forget(self) -> None:
        self.rows.clear()
        self.fields.clear()
        self._parts.clear()


def _whole_field(context: Context, name: str) -> dict[int, Value] | None:
    """Every note's value, with each distinct one read once. None unless they are few and short."""
    if len(context.shared_fields) >= _MOST_SHARED_FIELDS:
        return None
    values: dict[int, Value] = {}
    rows = context.db.execute(
        "SELECT value, json_group_array(file_id) FROM page_fields WHERE name = ? GROUP BY value",
        (from_utf16(name, "replace"),),
    )
    with Call().active() as call:
        for count, (stored, ids) in enumerate(rows):
            is_blob = type(stored) is bytes
            is_long = isinstance(stored, str | bytes) and len(stored) > _LONGEST_SHARED_VALUE
            if count > _MOST_SHARED_VALUES or is_long or (is_blob and has_links(stored)):
                return None
            values |= dict.fromkeys(
                json.loads(ids), decoded(context, stored) if is_blob else stored
            )
    # A remark must be about a note that the query reads.
    return None if call.remarks else values


def has_links(stored: bytes) -> bool:
    """Whether a blob of page_fields may mean something else in another note."""
    return stored.count(b"[[") > stored.startswith(b"[[")


def decoded(context: Context, stored: bytes) -> Value:
    """A blob of page_fields that has no links."""
    if stored[0] == _JSON_START:
        return field_value(json.loads(stored.decode()), lambda _: None)
    return context.day(stored.decode())


def paths(batch: Batch) -> dict[int, str]:
    return dict(batch.select(f"SELECT id, path FROM files WHERE id {IN_BATCH}"))


class InNote(Record):
    """A record that reads through a batch which holds its note."""

    __slots__ = ("batch", "file_id")

    def __init__(self, batch: Batch, file_id: int) -> None:
        self.batch = batch
        self.file_id = file_id

    @property
    def path(self) -> str:
        return self.batch.part(paths)[self.file_id]


def in_note(row: Row) -> InNote | None:
    while isinstance(row, Scope):
        row = row.base
    return row if isinstance(row, InNote) else None


def _records(row: Row) -> Iterator[InNote]:
    """The row's own, and those that FLATTEN has named."""
    while type(row) is Scope:
        if isinstance(row.value, InNote):
            yield row.value
        row = row.base
    if isinstance(row, InNote):
        yield row


def in_new_batches(context: Context, rows: Iterable[Row]) -> Iterator[Row]:
    """After a sort, neighbours come from different batches, and each would load a whole one."""
    for some in context.limits.batches(rows, BATCH_SIZE):
        records = [record for row in some for record in _records(row)]
        batch = Batch(context, list({record.file_id for record in records}))
        batch.rows = records
        for record in records:
            record.batch = batch
        yield from some
        batch.forget()
