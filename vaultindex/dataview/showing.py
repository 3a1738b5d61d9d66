"""Values as text, as Dataview writes them, and as plain JSON."""

from datetime import timedelta, timezone
from typing import Any

from vaultindex.dataview.context import Context
from vaultindex.dataview.date_formats import duration_in_words, format_date
from vaultindex.dataview.dates import Date
from vaultindex.dataview.durations import DAY_MS
from vaultindex.dataview.values import Link, Row, Value, entries, file_title, type_name
from vaultindex.text.js_values import from_utf16, number_text
from vaultindex.views import values as plain
from vaultindex.views.limits import MAX_CHARACTERS


def as_text(context: Context, value: Value, is_nested: bool = False) -> str:
    """What `string(value)` gives."""
    kind = type_name(value)
    if kind == "string":
        return str(value)
    if kind == "null":
        return context.settings.null_text
    if kind == "number":
        return number_text(value)
    if kind == "boolean":
        return "true" if value else "false"
    if kind == "date":
        return format_date(value, _date_format(context, value))
    if kind == "duration":
        return duration_in_words(value)
    if kind == "link":
        return _link_text(value)
    if kind == "widget":
        return plain.web_link_json(value.url, value.display)
    if kind == "array":
        text = context.limits.join([as_text(context, item, True) for item in value], ", ")
        return f"[{text}]" if is_nested else text
    if kind == "object":
        pairs = [f"{name}: {as_text(context, item, True)}" for name, item in _in_order(value)]
        return f"{{ {context.limits.join(pairs, ', ')} }}"
    return "<function>"


def _in_order(row: Row) -> list[tuple[str, Value]]:
    """JavaScript lists the keys that are whole numbers first."""

    def place(entry: tuple[str, Value]) -> float:
        name = entry[0]
        is_number = name.isdecimal() and len(name) < 10 and name == str(int(name))
        return int(name) if is_number else float("inf")

    return sorted(entries(row).items(), key=place)


def _date_format(context: Context, date: Date) -> str:
    settings = context.settings
    return settings.date_time_format if date.has_time else settings.date_format


def _link_text(link: Link) -> str:
    target, display = link.path, file_title(link.path)
    if link.kind != "file":
        target += f"#^{link.subpath}" if link.kind == "block" else f"#{link.subpath}"
        display += f" > {link.subpath}"
    target = target.replace("|", "\\|")
    return f"{'!' if link.embed else ''}[[{target}|{link.display or display}]]"


class Converter:
    """Turns a result's values into plain JSON.

    With `shown`, all but lists and objects become the markdown that the plugin displays.
    """

    def __init__(self, context: Context, shown: bool) -> None:
        self.context = context
        self.shown = shown
        self._items = self._characters = 0

    def row(self, value: Value) -> Any:
        """A list can hold one large value many times over, so each row's size is limited."""
        self._items = self._characters = 0
        return self._convert(value)

    def _convert(self, value: Value) -> Any:
        kind = type_name(value)
        if kind == "array":
            self._count(len(value))
            return [self._convert(item) for item in value]
        if kind == "object":
            fields = entries(value)
            self._count(len(fields))
            return {self._text(name): self._convert(item) for name, item in fields.items()}
        result = self._shown(value, kind) if self.shown else self._plain(value, kind)
        return self._text(result) if isinstance(result, str) else result

    def _count(self, items: int) -> None:
        self._items += items
        self.context.limits.check_list(self._items, items)

    def _text(self, text: str) -> str:
        self._characters += len(text)
        if self._characters > MAX_CHARACTERS:
            self.context.limits.check_text(self._characters)
        return from_utf16(text, "replace")

    def _shown(self, value: Value, kind: str) -> str:
        if kind == "date":
            return format_date(value.local(), _date_format(self.context, value))
        return as_text(self.context, value)

    def _plain(self, value: Value, kind: str) -> Any:
        if kind == "number":
            return plain.number_json(value)
        if kind == "date":
            return _date_json(value)
        if kind == "duration":
            return plain.duration_json(value.amounts)
        if kind == "link":
            subpath = f"^{value.subpath}" if value.kind == "block" else value.subpath
            path = self.context.whole_path(value)
            return plain.link_json(path, subpath, value.display, value.embed)
        return as_text(self.context, value) if kind in ("widget", "function") else value


def _date_json(date: Date) -> str:
    """The offset is only given where it is not the machine's."""
    local = date.local()
    if date.zone is None or date.offset_ms == local.offset_ms or abs(date.offset_ms) >= DAY_MS:
        return plain.date_json(local.wall, local.has_time or local.wall.microsecond > 0)
    zone = timezone(timedelta(milliseconds=date.offset_ms))
    return plain.date_json(date.wall.replace(tzinfo=zone), with_time=True)
