"""Functions of any value, and those that make a list, HTML or an image."""

import html

from vaultindex.bases.calling import declare
from vaultindex.bases.conversions import TYPE_NAMES, is_empty, is_truthy, to_text
from vaultindex.bases.files import File
from vaultindex.bases.operators import as_list
from vaultindex.bases.values import Html, Image, Value, parse_link


@declare("list")
def _list(element: object) -> list[Value]:
    return [] if element is None else as_list(element)


@declare("escapeHTML")
def _escape_html(input: str, *, row: File) -> str:
    escaped = html.escape(input).replace("&#x27;", "&#39;")
    row.files.limits.check_text(len(escaped))
    return escaped


@declare("html")
def _html(input: str) -> Html:
    return Html(input)


@declare("icon")
def _icon(name: str) -> str:
    return str(name)


@declare("image")
def _image(input: str | File, *, row: File) -> Image:
    return Image(input.path if isinstance(input, File) else parse_link(input, row.origin) or input)


declare("toString", object)(to_text)
declare("isTruthy", object)(is_truthy)
declare("isEmpty", object)(is_empty)


@declare("isType", object)
def _is_type(value: Value, type: str) -> bool:
    return any(
        TYPE_NAMES.get(kind, "Any").lower() == type.lower() for kind in value.__class__.__mro__
    )
