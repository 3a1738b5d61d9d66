"""Dates and ranges as people write them in Tasks queries, in English and some French.

What the plugin's parser (chrono) reads whole means the same here. Where chrono picks a date out of
words that it does not understand, the text is read as meant or refused: see also searching.py.
"""

import re
from collections.abc import Callable
from datetime import date, timedelta
from typing import Literal, TypeVar

from vaultindex.dates.languages import MONTHS, WEEKDAYS
from vaultindex.errors import VaultError
from vaultindex.text.folding import fold_accents

Range = tuple[date, date]
Comparison = Literal["on", "before", "after", "on or before", "on or after"]
Leaning = Literal["nearest", "coming", "past"]
"""Which day "monday" or "5 May" is."""
Result = TypeVar("Result")

_LONGEST = 200
_DAY_EXAMPLES = 'one day, such as 2026-03-20, tomorrow, friday or "in 2 weeks"'
_RANGE_EXAMPLES = (
    'a day or a range, such as 2026-03-20, tomorrow, "next week", "in 2 weeks", 2026-Q2 '
    'or "2026-03-01 2026-03-15"'
)
_MONTH_NUMBERS = {
    **{name.lower()[:size]: n for n, name in enumerate(MONTHS, 1) for size in (9, 3)},
    "sept": 9,
}
_JOURS = ("lundi", "mardi", "mercredi", "jeudi", "vendredi", "samedi", "dimanche")
_WEEKDAY_NUMBERS = {name.lower()[:size]: n for n, name in enumerate(WEEKDAYS) for size in (9, 3)}
_WEEKDAY_NUMBERS |= {"tues": 1, "weds": 2, "thur": 3, "thurs": 3}
_WEEKDAY_NUMBERS |= {name: n for n, name in enumerate(_JOURS)}
_DAYS_FROM_TODAY = {
    **dict.fromkeys(("today", "now", "tonight", "this morning", "this afternoon"), 0),
    **dict.fromkeys(("this evening", "this day", "aujourd'hui", "aujourdhui", "aujourd hui"), 0),
    **dict.fromkeys(("tomorrow", "tmr", "tmrw", "demain"), 1),
    **dict.fromkeys(("yesterday", "last night", "hier"), -1),
    **dict.fromkeys(("apres-demain", "apres demain"), 2),
    **dict.fromkeys(("avant-hier", "avant hier"), -2),
}
_SPELT = "one two three four five six seven eight nine ten eleven twelve"
_COUNTS = {word: count for count, word in enumerate(_SPELT.split(), 1)}
_COUNTS |= {"a": 1, "an": 1, "a couple of": 2, "a couple": 2, "a few": 3, "few": 3, "several": 7}
_UNITS = {
    # Months, then days.
    "day": (0, 1),
    "week": (0, 7),
    "fortnight": (0, 14),
    "month": (1, 0),
    "quarter": (3, 0),
    "year": (12, 0),
}
_STEPS = {"last": -1, "past": -1, "previous": -1, "this": 0, "current": 0, "next": 1}
_FRENCH = (
    (r"\b(?:le |la |les |l')", ""),
    (r"\bsemaine", "week"),
    (r"\bmois\b", "month"),
    (r"\btrimestre", "quarter"),
    (r"\b(?:annee|an(?=s?$| prochain| dernier| passe))", "year"),
    (r"(?<![\w'])jour", "day"),
    (r"\b(?:cette|cet|ce) (\w+)(?:[ -]ci)?", r"this \1"),
    (r"(\w+) prochaine?$|^prochaine? (\w+)", r"next \1\2"),
    (r"(\w+) (?:derniere?|passee?)$|^derniere? (\w+)", r"last \1\2"),
    (r"^dans ", "in "),
    (r"^il y a (.+)", r"\1 ago"),
)

_MONTH = f"(?P<month>{'|'.join(_MONTH_NUMBERS)})"
_WEEKDAY = f"({'|'.join(_WEEKDAY_NUMBERS)})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4})"
_STEP = f"({'|'.join(_STEPS)})"
_AMOUNT = rf"(\d{{1,7}}|{'|'.join(_COUNTS)}) ?({'|'.join(_UNITS)})s?"
_TIME = (
    r"(?: at|t)? ?(?<![\d:])(?:\d\d?(?::\d\d){0,2} ?[ap]m|\d\d?(?::\d\d){1,2})$"
    r"|(?<!this)(?<!last) (?:at )?(?:morning|noon|afternoon|evening|night)$"
)
_NUMERIC_DAY = (
    r"(?<!\S)(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)"
    r"(?:(?P=mark) ?(?P<year>\d{4}|\d\d))?(?!\S)"
)
_CALENDAR_DAYS = (
    rf"{_YEAR}([-/. ])(?P<month>\d\d?|{'|'.join(_MONTH_NUMBERS)})\2(?P<day>\d\d?)",
    rf"{_DAY}(?: of |[-/ ]|){_MONTH}(?:[-/ ]{_YEAR})?",
    rf"{_MONTH}[-/ ]?{_DAY}(?:[-/ ]{_YEAR})?",
    r"(?P<first>\d\d?)/(?P<second>\d\d?)",
    r"(?P<first>\d\d?)([-/.])(?P<second>\d\d?)\2(?P<year>\d{4}|\d\d)",
)


class UnreadableDate(VaultError):
    """The words are no date, as opposed to a date that the calendar lacks."""


def read_today(text: str | None) -> date:
    """A tool's `today` argument. Without one, the date in the machine's time zone."""
    if not text or not text.strip():
        return date.today()
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        raise VaultError(f'"today" must be a date as YYYY-MM-DD, not "{text[:40]}".') from None


def parse_date(text: str, today: date) -> date:
    return _read(text, lambda words: _day(_unambiguous(words), today), _DAY_EXAMPLES)


def about_bare_weekday(text: str, today: date) -> str | None:
    """A remark on which day "friday" or "before friday" means, except in a date to write."""
    words = " ".join(text.lower().split())
    if not (bare := re.fullmatch(f"(?:(?:on|in|or|before|after) )*{_WEEKDAY}", words)):
        return None
    day = _weekday(bare[1], None, today, "nearest")
    return f'"{bare[1]}" was read as the nearest one, {day}. For another, give its date.'


def parse_date_to_write(text: str, today: date, present: date | None = None) -> date:
    """A date that will be stored, so nothing is guessed. "+1 week" counts from `present`."""

    def day(words: str) -> date | None:
        if short := re.fullmatch(r"((?:[+-] ?|in )\d+) ?(d|w|mo?|y)", words):
            words = f"{short[1]} {next(unit for unit in _UNITS if unit.startswith(short[2]))}"
        if present and words.startswith(("+", "-")):
            return _day(words, present)
        return _day(_unambiguous(words), today, "coming")

    return _read(text, day, _DAY_EXAMPLES)


def _unambiguous(words: str) -> str:
    """Dots mean day first. With slashes or dashes, only one order may be possible."""
    if not (numbers := re.search(_NUMERIC_DAY, re.sub(_TIME, "", words))):
        return words
    day, month = int(numbers["first"]), int(numbers["second"])
    if numbers["mark"] != ".":
        if day != month and 0 < day <= 12 and 0 < month <= 12:
            raise VaultError(
                f'"{numbers[0]}" is ambiguous: it may be {day} {MONTHS[month - 1]} or '
                f"{month} {MONTHS[day - 1]}. Write it as YYYY-MM-DD."
            )
        day, month = max(day, month), min(day, month)
    if not 0 < month <= 12:
        raise ValueError(month)
    year = _full_year(numbers["year"]) if numbers["year"] else ""
    named = f"{day} {MONTHS[month - 1].lower()} {year}".rstrip()
    return numbers.string[: numbers.start()] + named + numbers.string[numbers.end() :]


def _full_year(digits: str) -> int:
    if len(digits) == 4:
        return int(digits)
    return int(digits) + (1900 if int(digits) > 50 else 2000)


def parse_since(text: str, today: date) -> date:
    """The first day of a time that has begun: "monday", "this month", "last 7 days"."""

    def start(words: str) -> date | None:
        span = _span(words, today)
        return (span[0] if span and span[0] < span[1] else None) or _day(words, today, "past")

    return _read(text, start, _RANGE_EXAMPLES)


def parse_date_condition(text: str, today: date) -> tuple[Comparison, date, date]:
    """All that follows the field's name in a filter: "on or before next week", "in 3 days"."""

    def condition(words: str) -> tuple[Comparison, date, date] | None:
        comparison: Comparison = "on"
        found = None
        if match := re.fullmatch("((?:on|in) or )?(before|after) (.+)", words):
            words = match[3]
            if match[2] == "before":
                comparison = "on or before" if match[1] else "before"
            else:
                comparison = "on or after" if match[1] else "after"
            # "before next 2 weeks" means before their far end, as in the plugin.
            if far_end := _far_end(words.removeprefix("in "), today):
                found = far_end, far_end
        found = found or _range(words, today)
        return (comparison, *found) if found else None

    return _read(text, condition, _RANGE_EXAMPLES)


def add_months(day: date, months: int) -> date:
    """Stops at the end of a shorter month."""
    if not months:
        return day
    # Most dates need no months, and this import takes longer than a query.
    from dateutil.relativedelta import relativedelta

    return day + relativedelta(months=months)


def _read(text: str, reader: Callable[[str], Result | None], examples: str) -> Result:
    shown = " ".join(text[:_LONGEST].split())
    words = re.sub(r'[\[\]",]|(?<=[a-z])\.|\.$|\bthe\b', " ", fold_accents(shown))
    words = " ".join(re.sub("[\u2010-\u2015]", "-", words).replace("’", "'").split()).strip("'")
    try:
        result = reader(words) if len(text) <= _LONGEST else None
    except (ValueError, OverflowError):
        raise VaultError(f'"{shown}" is not a date in the calendar.') from None
    if result is None:
        raise UnreadableDate(f'Cannot read the date "{shown}". Write {examples}.')
    return result


def _range(words: str, today: date) -> Range | None:
    if found := _span(words, today):
        return found
    words = re.sub("^(?:on|in|from|between) ", "", words)
    for gap in re.finditer(r" (?:to|until|till|through|and|-) | ?\.\. ?", words):
        left, right = _span(words[: gap.start()], today), words[gap.end() :]
        # In "monday to friday", the Friday is the one after that Monday.
        if left and right in _WEEKDAY_NUMBERS:
            return left[0], _weekday(right, None, left[0], leaning="coming")
        if left and (end := _span(right, today)):
            return min(*left, *end), max(*left, *end)
    for gap in re.finditer(" ", words):
        first = _day(words[: gap.start()], today)
        if first and (last := _day(words[gap.end() :], today)):
            return min(first, last), max(first, last)
    return None


def _span(words: str, today: date) -> Range | None:
    bare = re.sub("^(?:on|in|during) ", "", words)
    if far_end := _far_end(bare, today):
        return min(today, far_end), max(today, far_end)
    if period := _period(bare, today):
        return period
    day = _day(words, today) or _day(bare, today)
    return (day, day) if day else None


def _english(words: str) -> str:
    if re.search("semaine|mois|trimestre|an(?:nee|s?\\b)|jour|di\\b|dimanche", words):
        for french, english in _FRENCH:
            words = re.sub(french, english, words)
    return words


def _period(words: str, today: date) -> Range | None:
    """A week, weekend, month, quarter or year of the calendar."""
    words = _english(words)
    if match := re.fullmatch(r"(\d{4})(?:-([qw]?)(\d\d?))?", words):
        year, number = int(match[1]), int(match[3] or 1)
        if match[2] == "w":
            return _around(date.fromisocalendar(year, number, 1), "week")
        if match[2] == "q":
            return _around(date(year, number * 3 - 2, 1), "quarter")
        return _around(date(year, number, 1), "month" if match[3] else "year")
    if match := re.fullmatch(f"{_STEP} (week|weekend|month|quarter|year)", words):
        months, days = _UNITS[match[2].removesuffix("end")]
        step = _STEPS[match[1]]
        return _around(add_months(today, months * step) + timedelta(days * step), match[2])
    if match := re.fullmatch(f"{_MONTH}(?: {_YEAR})?", words):
        return _around(_calendar_day({**match.groupdict(), "day": "1"}, today, "nearest"), "month")
    return None


def _around(day: date, unit: str) -> Range:
    if unit.startswith("week"):
        sunday = day + timedelta(6 - day.weekday())
        return sunday - timedelta(6 if unit == "week" else 1), sunday
    months = _UNITS[unit][0]
    first = date(day.year, day.month - (day.month - 1) % months, 1)
    return first, add_months(date(day.year, 1, 31), first.month + months - 2)


def _far_end(words: str, today: date) -> date | None:
    """Of a stretch that starts or ends today: "next 7 days", "past week", "within 3 days"."""
    if match := re.fullmatch(f"past ({'|'.join(_UNITS)})", words):
        return _shifted(today, f"1 {match[1]}", -1)
    if match := re.fullmatch("(?:within )?(next|last|past|within) (.+)", words):
        return _shifted(today, match[2], _STEPS.get(match[1], 1))
    return None


def _shifted(day: date, amounts: str, sign: int) -> date | None:
    if not re.fullmatch(f"{_AMOUNT}(?: (?:and )?{_AMOUNT})*", amounts):
        return None
    for count, unit in re.findall(_AMOUNT, amounts):
        times = sign * (_COUNTS.get(count) or int(count))
        months, days = _UNITS[unit]
        day = add_months(day, months * times) + timedelta(days * times)
    return day


def _day(words: str, today: date, leaning: Leaning = "nearest") -> date | None:
    words = re.sub(_TIME, "", words.removeprefix("on "))
    if words in _DAYS_FROM_TODAY:
        return today + timedelta(_DAYS_FROM_TODAY[words])
    if re.fullmatch(r"\d{4}-\d\d-\d\d", words):
        return date.fromisoformat(words)
    words = _english(words)
    return _relative_day(words, today, leaning) or _absolute_day(words, today, leaning)


def _relative_day(words: str, today: date, leaning: Leaning) -> date | None:
    if match := re.fullmatch(f"(?:{_STEP} )?{_WEEKDAY}", words):
        return _weekday(match[2], match[1], today, leaning)
    if match := re.fullmatch(f"{_WEEKDAY} (?:of )?{_STEP} week", words):
        return _weekday(match[1], match[2], today, leaning="nearest")
    if match := re.fullmatch(f"(next|last) ({'|'.join(_UNITS)})", words):
        return _shifted(today, f"1 {match[2]}", _STEPS[match[1]])
    if match := re.fullmatch("(start|beginning|end) of (.+)", words):
        period = _period(match[2], today) or _period(f"this {match[2]}", today)
        if period is None:
            return None
        return period[1] if match[1] == "end" else period[0]
    if match := re.fullmatch("(?:in )?(.+?) (from|after|before) (.+)", words):
        origin = _day(match[3], today, leaning)
        amounts = f"1 {match[1]}" if match[1] in _UNITS else match[1]
        return _shifted(origin, amounts, -1 if match[2] == "before" else 1) if origin else None
    if match := re.fullmatch(r"(?:in |after |\+ ?)(.+?)(?:'? time)?|(.+) (?:later|hence)", words):
        return _shifted(today, match[1] or match[2], 1)
    if match := re.fullmatch("- ?(.+)|(.+) (?:ago|earlier|before)", words):
        return _shifted(today, match[1] or match[2], -1)
    return None


def _weekday(name: str, step: str | None, today: date, leaning: Leaning) -> date:
    number = _WEEKDAY_NUMBERS[name]
    ahead = (number - today.weekday()) % 7
    if leaning != "nearest" and step in (None, "this"):
        return today + timedelta(ahead if leaning == "coming" or not ahead else ahead - 7)
    if step is None:
        return today + timedelta(ahead if ahead <= 3 else ahead - 7)
    # Unlike the plugin's ranges, chrono's weeks start on Sunday.
    return today + timedelta((number + 1) % 7 - today.isoweekday() % 7 + 7 * _STEPS[step])


def _absolute_day(words: str, today: date, leaning: Leaning) -> date | None:
    words = re.sub(f"^{_WEEKDAY} | {_WEEKDAY}$", "", words)
    for form in _CALENDAR_DAYS:
        if match := re.fullmatch(form, words):
            return _calendar_day(match.groupdict(), today, leaning)
    return None


def _calendar_day(parts: dict[str, str], today: date, leaning: Leaning) -> date:
    if "first" in parts:
        month, day = int(parts["first"]), int(parts["second"])
        if month > 12:
            month, day = day, month
    else:
        month, day = _MONTH_NUMBERS.get(parts["month"]) or int(parts["month"]), int(parts["day"])
    if year := parts.get("year"):
        return date(_full_year(year), month, day)
    near = [date(today.year + step, month, 1) + timedelta(day - 1) for step in (0, 1, -1)]
    if leaning != "nearest":
        near = [each for each in near if (each >= today if leaning == "coming" else each <= today)]
    nearest = min(near, key=lambda each: abs(each - today))
    return date(nearest.year, month, day)
