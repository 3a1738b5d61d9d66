"""Functions that make values, convert them and choose between them."""

from dataclasses import replace

from vaultindex.dataview import date_formats
from vaultindex.dataview.context import Context
from vaultindex.dataview.dates import SHORTHANDS, Date, parse_date, shorthand_date
from vaultindex.dataview.durations import parse_duration
from vaultindex.dataview.failure import Failure
from vaultindex.dataview.functions.overloads import (
    ANY_ARGUMENTS,
    FUNCTIONS,
    Function,
    define,
    null,
    same,
)
from vaultindex.dataview.pages import linked_page
from vaultindex.dataview.showing import as_text
from vaultindex.dataview.values import Link, Value, WebLink, is_truthy, type_name
from vaultindex.formats.dataview.literals import NUMBER
from vaultindex.text.js_values import to_integer, trim


def _object(_: Context, *arguments: Value) -> dict[str, Value]:
    names = arguments[::2]
    if len(arguments) % 2 or not all(isinstance(name, str) for name in names):
        raise Failure("object() takes pairs of a name, as text, and a value")
    return dict(zip(names, arguments[1::2], strict=True))


def _date_from_text(context: Context, text: str) -> Date | None:
    return shorthand_date(text, context.now) if text in SHORTHANDS else parse_date(text)


def _date_from_link(context: Context, link: Link) -> Value:
    if date := parse_date(link.display or "") or parse_date(link.path):
        return date
    page = linked_page(context, link)
    return page and page.get("file").get("day")


def _date_in_format(context: Context, text: str, form: str) -> Date:
    if form not in ("x", "X"):
        context.limits.spend(100)
        return date_formats.parse_formatted_date(text, form, context.now)
    number = _first_number(context, text)
    if number is None:
        raise Failure(f'"{text[:80]}" is not a timestamp')
    return Date(to_integer(number) * (1000 if form == "X" else 1))


def _format_date(context: Context, date: Date, form: str) -> str:
    context.limits.check_text(len(form) * 100)
    return context.formatted(date, form)


def _first_number(_: Context, text: str) -> float | None:
    found = NUMBER.search(text)
    return float(found[0]) if found else None


def _link(context: Context, path: str, display: str | None = None, embed: bool = False) -> Link:
    link = Link(path, display=display, embed=embed)
    return link.resolved_to(context.resolve(context.origin, path))


def _meta(_: Context, link: Link) -> dict[str, Value]:
    return {
        "display": link.display,
        "embed": link.embed,
        "path": link.path,
        "subpath": link.subpath,
        "type": link.kind,
    }


def _default(_: Context, value: Value, fallback: Value) -> Value:
    return fallback if value is None else value


Function("object", {ANY_ARGUMENTS: _object})
FUNCTIONS["array"] = Function("list", {ANY_ARGUMENTS: lambda _, *items: list(items)})
Function("string", {"*": as_text})
Function("typeof", {"*": lambda _, value: type_name(value)})
define("number", {"number": same, "string": _first_number}, 1)

define(
    "date",
    {
        "string": _date_from_text,
        "date": same,
        "link": _date_from_link,
        "string string": _date_in_format,
        "null string": null,
    },
    1,
)
define("dur", {"string": lambda _, text: parse_duration(trim(text)), "duration": same}, 1)
define("striptime", {"date": lambda _, date: date.without_time()}, 1)
define("localtime", {"date": lambda _, date: date.local()}, 1)
Function("dateformat", {"date string": _format_date, "null string": null}, maps={2: [0]})
Function(
    "durationformat",
    {
        "duration string": lambda _, duration, form: date_formats.format_duration(duration, form),
        "null string": null,
    },
    maps={2: [0]},
)

define(
    "link",
    {
        "string": _link,
        "link": same,
        "string string": _link,
        "string string boolean": _link,
        "link string": lambda _, link, display: replace(link, display=display),
        "* null": lambda context, target, _: FUNCTIONS["link"](context, target),
    },
    1,
    2,
)
define(
    "embed",
    {
        "link": lambda _, link: replace(link, embed=True),
        "link boolean": lambda _, link, embed: replace(link, embed=embed),
    },
    1,
    2,
)
Function(
    "elink",
    {
        "string string": lambda _, url, display: WebLink(url, display),
        "string null": lambda _, url, __: WebLink(url, url),
        "null *": null,
        "string": lambda _, url: WebLink(url, url),
        "null": null,
    },
    maps={1: [0], 2: [0]},
)
Function("meta", {"link": _meta})

Function("default", {"* *": _default}, maps={2: [0, 1]})
Function("ldefault", {"* *": _default})
Function("choice", {"* * *": lambda _, test, yes, no: yes if is_truthy(test) else no}, {3: [0]})
