"""Functions of dates and durations."""

from vaultindex.bases.calling import declare
from vaultindex.bases.files import File
from vaultindex.bases.times import Date, Duration, parse_any_date, parse_duration
from vaultindex.bases.values import EvaluationError
from vaultindex.dates.moment import format_date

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
