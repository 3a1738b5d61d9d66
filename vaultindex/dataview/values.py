"""The values of Dataview's language.

Null, booleans, numbers, strings and arrays are Python's own. An object is a dict, or a Record that
reads its fields on demand. No value is changed once it is made.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from vaultindex.dataview.dates import Date
from vaultindex.dataview.durations import Duration
from vaultindex.formats.dataview.names import heading_in_link

Value = Any

_UNESCAPED_PIPE = re.compile(r"(?<!\\)\|")


@dataclass(slots=True)
class Link:
    path: str
    is_resolved: bool = False
    """Whether `path` is known to be a file's whole path."""
    kind: Literal["file", "header", "block"] = "file"
    subpath: str | None = None
    display: str | None = None
    embed: bool = False

    @classmethod
    def to(cls, target: str, display: str | None = None, embed: bool = False) -> "Link":
        """`target` may end in `#heading` or `#^block`."""
        if "#^" in target:
            path, block, *_ = target.split("#^")
            return cls(path, False, "block", block, display, embed)
        if "#" in target:
            path, heading, *_ = target.split("#")
            return cls(path, False, "header", heading_in_link(heading), display, embed)
        return cls(target, False, "file", None, display, embed)

    @classmethod
    def parse(cls, written: str) -> "Link":
        """From `[[target|display]]`, with or without `!`."""
        target, *display = _UNESCAPED_PIPE.split(written.lstrip("!")[2:-2], maxsplit=1)
        return cls.to(target.replace("\\|", "|"), next(iter(display), None), written[0] == "!")

    def resolved_to(self, path: str | None) -> "Link":
        if path is None:
            return self
        return Link(path, True, self.kind, self.subpath, self.display, self.embed)


@dataclass(frozen=True, slots=True)
class WebLink:
    url: str
    display: str


@dataclass(frozen=True, slots=True)
class Lambda:
    call: Callable[..., Value]


class Record:
    """An object that reads its fields on demand. It is read like a dict."""

    __slots__ = ()

    def get(self, name: str) -> Value:
        raise NotImplementedError

    def keys(self) -> Iterable[str]:
        raise NotImplementedError


Row = Record | dict[str, Value]


class Scope(Record):
    """A row with one more name: FLATTEN's, or that of a lambda's argument."""

    __slots__ = ("base", "name", "value")

    def __init__(self, base: Row, name: str, value: Value) -> None:
        self.base = base
        self.name = name
        self.value = value

    def get(self, name: str) -> Value:
        return self.value if name == self.name else self.base.get(name)

    def keys(self) -> Iterable[str]:
        return dict.fromkeys([*self.base.keys(), self.name])


_TYPE_NAMES: dict[type, str] = {
    type(None): "null",
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    list: "array",
    Date: "date",
    Duration: "duration",
    Link: "link",
    WebLink: "widget",
    Lambda: "function",
}


def type_name(value: Value) -> str:
    return _TYPE_NAMES.get(type(value), "object")


def is_truthy(value: Value) -> bool:
    if not value:
        return False
    kind = type(value)
    if kind is Date or kind is Duration:
        return bool(value.ms)
    return bool(value.path) if kind is Link else True


def entries(row: Row) -> dict[str, Value]:
    return row if isinstance(row, dict) else {name: row.get(name) for name in row.keys()}  # noqa: SIM118


def file_title(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(".md")
