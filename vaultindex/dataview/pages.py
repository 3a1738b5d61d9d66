"""A note as a page: its own fields, and the implicit ones under `file`."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from vaultindex.dataview import note_links
from vaultindex.dataview.batches import IN_BATCH, Batch, InNote
from vaultindex.dataview.context import Context
from vaultindex.dataview.dates import Date, date_in_name, parse_date
from vaultindex.dataview.items import Item, list_items, tasks
from vaultindex.dataview.values import Link, Value, file_title
from vaultindex.formats.dataview.page import page_aliases
from vaultindex.index.lookup import file_row

FILE_TIMES = {
    **dict.fromkeys(("mtime", "mday"), "coalesce(modified, 0)"),
    **dict.fromkeys(("ctime", "cday"), "coalesce(created, modified, 0)"),
}
"""Each as a Unix time, from the table `files`."""

_LINKED_PAGES_KEPT = 2000


class Page(InNote):
    __slots__ = ()

    def get(self, name: str) -> Value:
        batch = self.batch
        if name == "file":
            return File(batch, self.file_id)
        if name not in batch.fields:
            batch.load_field(name)
        return batch.fields[name].get(self.file_id)

    def keys(self) -> Iterable[str]:
        return ["file", *self.batch.part(_field_names).get(self.file_id, [])]


class Task(Item):
    """A row of a TASK query, which has its page's fields where it lacks its own."""

    __slots__ = ()

    def inherited(self, name: str) -> Value:
        return Page(self.batch, self.file_id).get(name)

    def keys(self) -> Iterable[str]:
        return dict.fromkeys([*super().keys(), *Page(self.batch, self.file_id).keys()])


class File(InNote):
    __slots__ = ()

    def get(self, name: str) -> Value:
        return FILE_FIELDS[name](self) if name in FILE_FIELDS else None

    def keys(self) -> Iterable[str]:
        return [name for name in FILE_FIELDS if name != "day" or _day(self)]


def page_at(context: Context, path: str) -> Page | None:
    known = context.pages
    if path not in known:
        if len(known) > _LINKED_PAGES_KEPT:
            known.clear()
        found = file_row(context.db, path, "id, is_note")
        known[path] = Page(Batch(context, [found[0]]), found[0]) if found and found[1] else None
    page: Page | None = known[path]
    return page


def linked_page(context: Context, link: Link) -> Page | None:
    path = link.path if link.is_resolved else context.resolve(context.origin, link.path)
    return page_at(context, path) if path else None


def with_parent_tags(tags: Iterable[str]) -> list[str]:
    """Each tag, followed by those that it is under."""
    found: dict[str, None] = {}
    for tag in tags:
        parts = tag.split("/")
        found |= dict.fromkeys("/".join(parts[:count]) for count in range(len(parts), 0, -1))
    return list(found)


def _field_names(batch: Batch) -> dict[int, list[str]]:
    found: dict[int, list[str]] = {}
    for file_id, name in batch.select(
        f"SELECT file_id, name FROM page_fields WHERE file_id {IN_BATCH}"
    ):
        found.setdefault(file_id, []).append(name)
    return found


def _by_file(select: str) -> Callable[[Batch], dict[int, Any]]:
    """A part of a batch with one value for each note that has any."""
    return lambda batch: dict(batch.select(select.format(IN_BATCH)))


_SIZES = _by_file("SELECT id, size FROM files WHERE id {}")
_MODIFIED = _by_file(f"SELECT id, {FILE_TIMES['mtime']} FROM files WHERE id {{}}")
_CREATED = _by_file(f"SELECT id, {FILE_TIMES['ctime']} FROM files WHERE id {{}}")
_TAGS = _by_file("SELECT file_id, tags FROM page_details WHERE file_id {}")
_DAYS = _by_file("SELECT file_id, day FROM page_details WHERE file_id {}")
_FRONTMATTER = _by_file(
    "SELECT file_id, coalesce(frontmatter, json) FROM note_frontmatter"
    " LEFT JOIN page_details USING (file_id) WHERE file_id {}"
)
COUNTED_LISTS: dict[str, Callable[[Batch], dict[int, int]]] = {
    "inlinks": note_links.inlink_counts,
    "outlinks": note_links.outlink_counts,
    "lists": _by_file("SELECT file_id, count(*) FROM list_items WHERE file_id {} GROUP BY 1"),
    "tasks": _by_file("SELECT file_id, count(symbol) FROM list_items WHERE file_id {} GROUP BY 1"),
}


def _time(file: File, times: Callable[[Batch], dict[int, Any]]) -> Date:
    return Date(round(file.batch.part(times)[file.file_id] * 1000))


def _tags(file: File) -> list[str]:
    return [f"#{tag}" for tag in (file.batch.part(_TAGS).get(file.file_id) or "").split()]


def _day(file: File) -> Date | None:
    written = file.batch.part(_DAYS).get(file.file_id)
    return (parse_date(written) if written else None) or date_in_name(file_title(file.path))


def _frontmatter(file: File) -> dict[str, Any]:
    frontmatter: dict[str, Any] = json.loads(file.batch.part(_FRONTMATTER).get(file.file_id, "{}"))
    frontmatter.pop("position", None)
    return frontmatter


FILE_FIELDS: dict[str, Callable[[File], Value]] = {
    "path": lambda file: file.path,
    "folder": lambda file: file.path.rpartition("/")[0],
    "name": lambda file: file_title(file.path),
    "link": lambda file: Link(file.path, True),
    "outlinks": lambda file: [
        link.resolved for link in file.batch.part(note_links.outlinks)[file.file_id]
    ],
    "inlinks": lambda file: file.batch.part(note_links.inlinks)[file.file_id],
    "etags": _tags,
    "tags": lambda file: with_parent_tags(_tags(file)),
    "aliases": lambda file: page_aliases(_frontmatter(file)),
    "lists": lambda file: file.batch.part(list_items).get(file.file_id, []),
    "tasks": lambda file: file.batch.part(tasks).get(file.file_id, []),
    "ctime": lambda file: _time(file, _CREATED),
    "cday": lambda file: _time(file, _CREATED).without_time(),
    "mtime": lambda file: _time(file, _MODIFIED),
    "mday": lambda file: _time(file, _MODIFIED).without_time(),
    "size": lambda file: file.batch.part(_SIZES)[file.file_id],
    "starred": lambda file: file.path in file.batch.context.bookmarks,
    "frontmatter": _frontmatter,
    "ext": lambda file: file.path.rpartition(".")[2],
    "day": _day,
}
