"""The global functions, and those of any value, of numbers, dates, links and files."""

import html
import math
import random

from vaultindex.bases.calling import declare
from vaultindex.bases.conversions import TYPE_NAMES, is_empty, is_truthy, to_text, type_name
from vaultindex.bases.files import File
from vaultindex.bases.operators import as_list, equals, folded_tag
from vaultindex.bases.times import Date, Duration, parse_any_date, parse_duration
from vaultindex.bases.values import (
    URL,
    EvaluationError,
    Html,
    Image,
    Link,
    Url,
    Value,
    as_link,
    parse_link,
)
from vaultindex.dates.moment import format_date
from vaultindex.text.js_values import parse_leading_number, round_half_up, to_fixed, to_integer

_MOST_DIGITS = 100
_LONGEST_FORMAT = 1000


@declare("now")
def _now(*, row: File) -> Date:
    return Date(row.files.now)


@declare("today")
def _today(*, row: File) -> Date:
    return Date(row.files.now).day()


@declare("date")
def _date(input: str | Date) -> Date | None:
    return parse_any_date(input.strip()) if isinstance(input, str) else input


@declare("duration")
def _duration(input: str | Duration, *, row: File) -> Duration | None:
    return parse_duration(input, row.files.now) if isinstance(input, str) else input


@declare("number")
def _number(input: object) -> float | None:
    if input is None:
        return None
    if isinstance(input, float | bool):
        return float(input)
    if isinstance(input, Date):
        return input.milliseconds()
    if not isinstance(input, str):
        raise EvaluationError(f'Unable to convert "{type_name(input)}" to a number.')
    if math.isnan(number := parse_leading_number(input)):
        raise EvaluationError(f'Unable to parse "{input[:200]}" as a number.')
    return number


@declare("list")
def _list(element: object) -> list[Value]:
    return [] if element is None else as_list(element)


@declare("min")
def _min(*inputs: float) -> float:
    return math.nan if any(map(math.isnan, inputs)) else min(inputs, default=math.inf)


@declare("max")
def _max(*inputs: float) -> float:
    return math.nan if any(map(math.isnan, inputs)) else max(inputs, default=-math.inf)


@declare("random")
def _random() -> float:
    return random.random()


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


@declare("link")
def _link(path: str | File, display: object = None, *, row: File) -> Link | Url:
    shown = None if display is None else to_text(display)
    row.files.limits.check_text(len(shown or ""))
    if isinstance(path, File):
        return Link.to(path.path, path.path, row.origin, shown)
    if URL.fullmatch(path):
        url = Url(path)
        url.display = shown
        return url
    link = as_link(path, row.origin)
    return Link(link, link.source, link.display if shown is None else shown)


@declare("file")
@declare("asFile", Link)
def _file(input: str | File, *, row: File) -> File | None:
    if isinstance(input, File):
        return input
    return row.files.at(as_link(input, row.origin).path) if input else None


declare("toString", object)(to_text)
declare("isTruthy", object)(is_truthy)
declare("isEmpty", object)(is_empty)


@declare("isType", object)
def _is_type(value: Value, type: str) -> bool:
    return any(
        TYPE_NAMES.get(kind, "Any").lower() == type.lower() for kind in value.__class__.__mro__
    )


@declare("abs", float)
def _abs(number: float) -> float:
    return abs(number)


@declare("ceil", float)
def _ceil(number: float) -> float:
    return float(math.ceil(number)) if math.isfinite(number) else number


@declare("floor", float)
def _floor(number: float) -> float:
    return float(math.floor(number)) if math.isfinite(number) else number


@declare("round", float)
def rounded(number: float, digits: float | None = None) -> float:
    scale = 10.0 ** max(-_MOST_DIGITS, min(_MOST_DIGITS, to_integer(digits or 0)))
    return round_half_up(number * scale) / scale


@declare("toFixed", float)
def _to_fixed(number: float, precision: float = 0) -> str:
    if not 0 <= to_integer(precision) <= _MOST_DIGITS:
        raise EvaluationError(f"toFixed() digits argument must be between 0 and {_MOST_DIGITS}")
    return to_fixed(number, to_integer(precision))


declare("date", Date)(Date.day)


@declare("format", Date)
def _format(date: Date, format: str) -> str:
    if len(format) > _LONGEST_FORMAT:
        raise EvaluationError(f"A date's format has a limit of {_LONGEST_FORMAT:,} characters.")
    return format_date(date.moment, format or "YYYY-MM-DDTHH:mm:ssZ")


@declare("time", Date)
def _time(date: Date) -> str:
    return date.moment.time().isoformat("seconds")


@declare("relative", Date)
def _relative(date: Date, *, row: File) -> str:
    return date.relative(row.files.now)


@declare("asLink", File)
def _as_link(file: File, display: object = None) -> Link | Url:
    return _link(file, display, row=file)


@declare("hasLink", File)
def _has_link(file: File, otherFile: str | File) -> bool:
    target = as_link(otherFile, file.origin) if isinstance(otherFile, str) else otherFile
    links = file.links()
    file.files.limits.spend(len(links))
    if target.path is not None:
        return any(link.path == target.path for link in links)
    return any(equals(link, target) for link in links)


@declare("linksTo", Link)
def _links_to(link: Link, file: str | File, *, row: File) -> bool:
    source = _file(link, row=row)
    return source is not None and _has_link(source, file)


@declare("hasProperty", File)
def _has_property(file: File, name: str) -> bool:
    return name in file.stored_properties()


@declare("hasTag", File)
def _has_tag(file: File, *values: str | list) -> bool:  # type: ignore[type-arg]
    for value in values:
        for name in as_list(value):
            if (tag := folded_tag(to_text(name))) and file.id in file.files.tagged(tag):
                return True
    return False


@declare("inFolder", File)
def _in_folder(file: File, folder: str) -> bool:
    folder = folder.strip("/")
    return not folder or f"{file.folder}/".startswith(f"{folder}/")
