"""A condition on a property or an inline field, as SQL. The value decides how to compare."""

import re
import sqlite3
from contextlib import suppress
from datetime import date

from vaultindex.errors import VaultError
from vaultindex.query.clauses import Clause
from vaultindex.text.folding import fold_case

_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]+)?")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}(?:-[0-9]{2}(?:[t ][0-9]{2}:[0-9]{2}(?::[0-9]{2})?)?)?")
_YEAR = re.compile("[0-9]{4}")
_DATE_START = re.compile(r"(?:\[\[)?[0-9]{4}-[0-9]{2}")
_LINK = re.compile(r"\[\[([^\[\]|#]+)(?:[|#][^\[\]]*)?\]\]")

_IS_LINK = r"value_folded >= '[[' AND value_folded < '[\'"
# "[[people/sam.md#bio|Sammy]]" gives "/people/sam]", which then is searched for "/sam]".
_LINK_MARKED = "replace(replace(replace(value_folded, '|', ']'), '#', ']'), '.md]', ']')"
_LINK_TARGET = f"'/' || substr({_LINK_MARKED}, 3, instr({_LINK_MARKED}, ']') - 2)"
# A quoted number is still a number to its author; a date is not.
_IS_NUMBER = (
    "(typeof(value_folded) != 'text' OR "
    "(value_folded GLOB '*[0-9]' AND ltrim(value_folded, '+-') NOT GLOB '*[^0-9.]*'))"
)
_AS_DATE = "replace(ltrim(value_folded, '['), ' ', 't')"
_IS_DATE = f"{_AS_DATE} GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]*'"
_IS_TEXT = "typeof(value_folded) = 'text'"
_HOLDS_DATES = f"SELECT avg({_IS_DATE}) >= 0.5 FROM note_values WHERE key_folded = ? AND {_IS_TEXT}"


def property_clause(name: str, operator: str, value: str = "", today: date | None = None) -> Clause:
    """A SELECT of the `file_id`s whose property, or any item of it, meets the condition.

    `name` may be an inline field, or `parent.child`.
    `operator` is one of = != < <= > >= includes exists.
    `!=` is the opposite of `=`, so it also gives the notes that lack the property.
    With `today`, a value such as "Mon" is a day beside dates, and text beside text.
    """
    if operator == "!=":
        equal, params = property_clause(name, "=", value)
        others = f"SELECT id AS file_id FROM files WHERE is_note AND id NOT IN ({equal})"
        return Clause(others, params)
    key, typed = fold_case(name.strip()), fold_case(value.strip())
    day = with_day_resolved(operator, value, today) if today else value
    tests = [] if orders_by_text(operator, day) else _tests(operator, fold_case(day.strip()))
    if orders_by_text(operator, value):
        tests.append(_text_test(key, operator, typed))
    select = "SELECT file_id FROM note_values WHERE key_folded = ? AND "
    return Clause(
        " UNION ALL ".join(select + test for test, _ in tests),
        [param for _, params in tests for param in (key, *params)],
    )


def _text_test(key: str, operator: str, value: str) -> Clause:
    """Only where text is the rule: a stray `due: soon` among dates is not before "tomorrow"."""
    is_text = f"{_IS_TEXT} AND NOT {_IS_DATE}"
    return Clause(f"NOT ({_HOLDS_DATES}) AND {is_text} AND value_folded {operator} ?", [key, value])


def holds_dates(db: sqlite3.Connection, name: str) -> bool:
    return bool(db.execute(_HOLDS_DATES, [fold_case(name.strip())]).fetchone()[0])


def orders_by_text(operator: str, value: str) -> bool:
    """Whether it is a test of order whose value is not written as a number or a date."""
    value = fold_case(value.strip())
    return operator[0] in "<>" and not (_NUMBER.fullmatch(value) or _DATE_START.match(value))


def unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] in "\"'" else text


def with_day_resolved(operator: str, value: str, today: date) -> str:
    """In a test of order, "tomorrow" or "in 2 weeks" is that day rather than text."""
    if orders_by_text(operator, value):
        from vaultindex.dates.phrases import parse_date

        with suppress(VaultError):
            return parse_date(value, today).isoformat()
    return value


def _tests(operator: str, value: str) -> list[Clause]:
    """Alternatives, kept apart so that each can use the index on values."""
    if operator == "exists":
        return [Clause("1", [])]
    if link := _LINK.fullmatch(value):
        value = link[1].strip().removesuffix(".md")
    if operator == "includes":
        return [Clause("instr(value_folded, ?)", [value])]
    if _DATE.fullmatch(value):
        return [_date_test(operator, value)]
    number = _as_number(value)
    if operator == "=":
        if not value:
            return [Clause("coalesce(value_folded, '') = ''", [])]
        return [
            Clause("value_folded IN (?, ?)", [value, number]),
            Clause(f"{_IS_LINK} AND instr({_LINK_TARGET}, ?)", [f"/{value}]"]),
        ]
    if number is not None:
        test = Clause(f"{_IS_NUMBER} AND CAST(value_folded AS NUMERIC) {operator} ?", [number])
        return [test, _date_test(operator, value)] if _YEAR.fullmatch(value) else [test]
    return [Clause(f"{_IS_TEXT} AND value_folded {operator} ?", [value])]


def _date_test(operator: str, value: str) -> Clause:
    """As precisely as it was asked: 2026-03-01T09:00 is on 2026-03-01."""
    compared = f"substr({_AS_DATE}, 1, {len(value)}) {operator} ?"
    return Clause(f"{_IS_DATE} AND {compared}", [value.replace(" ", "t")])


def _as_number(value: str) -> float | None:
    if not _NUMBER.fullmatch(value):
        return None
    # Long ids lose digits as floats, and SQLite's integers end at 19 digits.
    return int(value) if value.lstrip("+-").isdigit() and len(value) <= 18 else float(value)
