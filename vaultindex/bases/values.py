"""The values of Bases, and how a property's JSON becomes one.

Null, booleans, text, lists and objects are Python's own, and every number is a float. Links,
tags and the like are kinds of text, as in Obsidian, so that text functions work on them.
"""

import math
import re
from functools import cached_property
from typing import Any, NamedTuple

from vaultindex.bases.times import Date, parse_date
from vaultindex.index.rows.links import LinkResolver
from vaultindex.text.js_values import number_text, parse_number

Value = Any

URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*://\S+|(?:mailto|tel):\S+")
_WIKILINK = re.compile(r"!?\[\[((?:[^\]|]|\](?!\]))++)(?:\|((?:[^\]]|\](?!\]))*+))?\]\]")


class EvaluationError(Exception):
    """Spoils one cell, or one row's filter. Its message is worded as Obsidian's."""


class Origin(NamedTuple):
    """The file that a link is in, from which it is resolved."""

    path: str
    resolver: LinkResolver


class Link(str):
    """Its text is the target, with any `#heading`."""

    source: Origin
    display: str | None
    came_resolved = False

    def __new__(cls, target: str, source: Origin, display: str | None = None) -> "Link":
        link = super().__new__(cls, target)
        link.source = source
        link.display = display
        return link

    @classmethod
    def to(cls, path: str | None, target: str, source: Origin, display: str | None) -> "Link":
        """One that is already known to lead to `path`, or nowhere."""
        link = cls(target, source, display)
        link.path = path
        link.came_resolved = True
        return link

    @cached_property
    def path(self) -> str | None:
        """Of the file that it leads to."""
        return self.source.resolver.resolve(self.source.path, str(self))


class Url(str):
    display: str | None = None


class Tag(str):
    """Its text starts with `#`."""


class Html(str):
    pass


class Image(str):
    """Its text is a path or a URL."""


def parse_link(text: str, source: Origin) -> Link | None:
    found = _WIKILINK.fullmatch(text)
    return Link(found[1].strip(), source, found[2] and found[2].strip()) if found else None


def as_link(text: str, source: Origin) -> Link:
    """From a link, `[[target]]` or a bare target."""
    if isinstance(text, Link):
        return text
    return parse_link(text, source) or Link(text, source)


def property_value(stored: Any, kind: str | None, source: Origin) -> Value:
    """`kind` is the property's type in types.json. A value that does not fit it stays."""
    if stored is None:
        return None
    if kind in ("tags", "aliases", "multitext") and not isinstance(stored, list):
        stored = [stored]
    if kind == "tags":
        return [_tag(item) for item in stored if isinstance(item, str | float)]
    if isinstance(stored, str):
        return _text_value(stored, kind, source)
    if isinstance(stored, list):
        return [property_value(item, "text" if kind == "text" else None, source) for item in stored]
    if isinstance(stored, dict):
        return {key: property_value(item, None, source) for key, item in stored.items()}
    return stored


def _tag(name: str | float) -> Tag:
    return Tag("#" + (name.lstrip("#") if isinstance(name, str) else number_text(name)))


def _text_value(text: str, kind: str | None, source: Origin) -> Value:
    if text.startswith("[["):
        return parse_link(text, source) or text
    if kind == "number" and text.strip() and math.isfinite(number := parse_number(text)):
        return number
    if kind == "checkbox" and text.lower() in ("true", "false"):
        return text.lower() == "true"
    if kind != "text" and (date := parse_date(text)):
        return Date(date.moment) if kind == "datetime" else date
    return text
