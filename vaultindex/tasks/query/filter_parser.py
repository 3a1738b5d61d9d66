"""One line of a query as a Filter."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING
from unicodedata import normalize

from vaultindex.dates.phrases import UnreadableDate, about_bare_weekday, parse_date_condition
from vaultindex.dates.searching import find_date_condition
from vaultindex.errors import VaultError
from vaultindex.formats.tasks.settings import OPEN_TYPES, STATUS_TYPES, TaskSettings
from vaultindex.index.rows.tasks import DATE_BITS, PRIORITY_ORDER
from vaultindex.query.clauses import Clause
from vaultindex.query.filters import Filter, combine, negate
from vaultindex.query.property_filter import (
    orders_by_text,
    property_clause,
    unquoted,
    with_day_resolved,
)
from vaultindex.tasks.query import filters
from vaultindex.tasks.query.boolean import COMBINING, is_boolean, parse_boolean
from vaultindex.tasks.query.filters import HAPPENS, NOTE_TEXTS, SHARED_TEXTS, TEXTS, Days
from vaultindex.tasks.query.script import Role, Script
from vaultindex.tasks.query.source import TIME_LIMIT, quoted
from vaultindex.text.folding import fold_case

if TYPE_CHECKING:
    from regex import Pattern

MAX_SCRIPTS = 100

_NOT_DONE = filters.status_in(*OPEN_TYPES)
_ISO_DAY = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")
_LOOKS_COMBINED = re.compile(" (?:AND|OR|XOR) ")
_PROPERTY_OPERATORS = {
    "is not": "!=",
    "is": "=",
    "includes": "includes",
    "does not include": "includes",
    "on or before": "<=",
    "on or after": ">=",
    "before": "<",
    "after": ">",
}
_SIGN_WORDS = {sign: words for words, sign in _PROPERTY_OPERATORS.items()} | {"==": "is"}
_SIGN = "[<>=]=?+|!="
_NAME_AND_SIGN = rf"""("[^"]++"|[^"<>=!]++)\s*+({_SIGN})\s*+"""


def _phrases() -> dict[str, Filter]:
    """The filters that take no value."""
    phrases = {
        "done": filters.status_in("DONE", "CANCELLED", "NON_TASK"),
        "not done": _NOT_DONE,
        "todo": filters.status_in("TODO"),
        "in progress": filters.status_in("IN_PROGRESS"),
        "cancelled": filters.status_in("CANCELLED"),
        "not cancelled": negate(filters.status_in("CANCELLED")),
        "exclude sub-items": Filter(Clause("NOT t.is_sub_item"), "is not indented"),
    }

    def add(yes: str, no: str, sql: str, narrow: bool = False) -> None:
        phrases[yes] = Filter(Clause(sql), yes, narrow=narrow)
        phrases[no] = Filter(Clause(f"NOT ({sql})"), no)

    add("has tags", "no tags", "t.tags <> ''")
    add("has tag", "no tag", "t.tags <> ''")
    add("has id", "no id", "t.task_id NOT NULL", narrow=True)
    add("has depends on", "no depends on", "t.depends_on NOT NULL", narrow=True)
    add("is recurring", "is not recurring", "t.recurrence NOT NULL")
    for phrase, name in (("has id", "id"), ("is recurring", "recurrence")):
        phrases[phrase] = filters.by_value(phrases[phrase], SHARED_TEXTS[name])
    add("has happens date", "no happens date", "coalesce(t.due, t.start, t.scheduled) NOT NULL")
    for role in ("blocked", "blocking"):
        tasks = f"t.rowid IN (SELECT {role} FROM task_waits)"
        add(f"is {role}", f"is not {role}", tasks, narrow=True)
    for name in DATE_BITS:
        add(f"has {name} date", f"no {name} date", f"t.{name} NOT NULL")
        invalid = f"{name} date is invalid"
        is_impossible = Clause(f"t.{name} NOT NULL AND NOT {filters.is_real(name)}")
        phrases[invalid] = Filter(is_impossible, invalid)
    return phrases


PHRASES = _phrases()


class UnknownInstruction(Exception):
    """The text is no filter at all, as opposed to a filter with a mistake in it."""


@dataclass
class FilterParser:
    today: date
    settings: TaskSettings
    meta_falls_back: bool = True
    note_name: str = ""
    """Of the note that holds the query, without `.md`."""
    regexes: dict[str, "Pattern[str]"] = field(default_factory=dict)
    """Those met so far, by their text."""
    seconds_compiling: float = 0
    names_non_tasks: bool = False
    doubts: list[str] = field(default_factory=list)
    """What may be why nothing was found."""
    ignored: list[str] = field(default_factory=list)
    """Words that were passed over, as the plugin passes over them."""
    scripts: list[Script] = field(default_factory=list)

    def parse(self, line: str) -> Filter:
        words = " ".join(line.lower().split())
        if words in PHRASES:
            return PHRASES[words]
        for form, read in _FORMS:
            if match := form.fullmatch(line):
                return read(self, *match.groups(""))
        raise UnknownInstruction(line)

    def parse_line(self, line: str) -> Filter:
        return parse_boolean(line, self._operand) if is_boolean(line) else self.parse(line)

    def _operand(self, text: str) -> Filter:
        try:
            return self.parse(text)
        except VaultError as error:
            raise VaultError(f"in {quoted(text)}: {error}") from None

    def _overdue(self) -> Filter:
        late = filters.dated("due", Days.of("before", self.today, self.today))
        return replace(combine("AND", [_NOT_DONE, late]), key_range=late.key_range)

    def _status_type(self, negated: str, name: str) -> Filter:
        kind = re.sub("[ -]", "_", unquoted(name).upper())
        if kind not in STATUS_TYPES:
            raise VaultError(f"a status type is one of {', '.join(STATUS_TYPES)}.")
        self.names_non_tasks |= kind == "NON_TASK"
        return _negated(filters.status_in(kind), negated)

    def _status_name(self, negated: str, name: str) -> Filter:
        if not negated:
            self._notice_status(lambda known: fold_case(known) == fold_case(unquoted(name)))
        found = TEXTS["status.name"].equals(unquoted(name))
        found = _negated(found.read_as(f"status name is {quoted(unquoted(name))}"), negated)
        return filters.by_value(found, SHARED_TEXTS["status.name"])

    def _notice_status(self, is_named: Callable[[str], object]) -> None:
        statuses = self.settings.statuses.values()
        self.names_non_tasks |= any(s.type == "NON_TASK" and is_named(s.name) for s in statuses)

    def _priority(self, relation: str, name: str) -> Filter:
        if name.lower() not in PRIORITY_ORDER:
            raise VaultError(f"a priority is one of {', '.join(PRIORITY_ORDER)}.")
        return filters.priority(relation.lower(), name.lower())

    def _text(self, name: str, operator: str, value: str) -> Filter:
        name = "tags" if name.lower() == "tag" else name.lower()
        is_regex, negated = "regex" in operator.lower(), "not" in operator.lower()
        if is_regex:
            value = normalize("NFC", value.lstrip())
            if value not in self.regexes:
                self.regexes[value] = self._compiled(value)
            found = filters.matches(name, value).read_as(f"{name} matches the regex {value}")
        else:
            # Text pasted from a web page may have no-break spaces where its author typed spaces.
            spellings = dict.fromkeys((value, re.sub("[\u00a0\u202f]", " ", value)))
            tests = [TEXTS[name].includes(each) for each in spellings]
            if name in ("folder", "root") and not negated:
                tests = list(map(filters.by_folder, tests, spellings))
            found = combine("OR", tests)
            found = found.read_as(f"{name} includes {quoted(value)}")
            if _LOOKS_COMBINED.search(value) or (name == "tags" and " " in value):
                self.doubts.append(f"All of {quoted(value)} was sought as text. {COMBINING}")
            elif unquoted(value) != value.strip():
                self.doubts.append(f"The quotes in {value[:200]} were sought too. Leave them out.")
        if name == "tags":
            self._notice_global_filter(value)
        if name == "status.name" and not negated:
            with suppress(TimeoutError):
                self._notice_status(
                    partial(self.regexes[value].search, timeout=0.05)
                    if is_regex
                    else lambda known: fold_case(value) in fold_case(known)
                )
        found = _negated(found, negated)
        if name in SHARED_TEXTS:
            return filters.by_value(found, SHARED_TEXTS[name])
        # Leaving out a folder seldom delays a full page, so there a test of every note is wasted.
        if name in NOTE_TEXTS and (is_regex or not negated):
            is_one_note = value.endswith(".md") and len(value) > 3
            found = filters.in_notes(found, narrow=is_one_note and not negated)
        return replace(found, by_path=name in NOTE_TEXTS)

    def _compiled(self, literal: str) -> "Pattern[str]":
        from vaultindex.text.js_regex import compile_literal

        if self.seconds_compiling > TIME_LIMIT:
            raise VaultError(
                f"compiling the regular expressions up to here ran past the limit of "
                f"{TIME_LIMIT:g} s. Use fewer."
            )
        started = monotonic()
        pattern = compile_literal(literal)
        self.seconds_compiling += monotonic() - started
        return pattern

    def _folder_is(self, folder: str) -> Filter:
        folder = unquoted(folder).strip("/") + "/"
        test = filters.by_folder(TEXTS["folder"].equals(folder), folder)
        return replace(filters.in_notes(test), reading=f"folder is {folder}", by_path=True)

    def _has_tag(self, has: str, tag: str) -> Filter:
        self._notice_global_filter(tag)
        return _negated(filters.has_tag("#" + tag.removeprefix("#")), has.lower() == "no")

    def _notice_global_filter(self, tag: str) -> None:
        global_filter = self.settings.global_filter
        if fold_case(f"#{tag.strip().removeprefix('#')}") == fold_case(global_filter):
            self.doubts.append(f"{global_filter} is the global filter, which is no task's tag.")

    def _days(self, condition: str) -> Days:
        if "<%" in condition:
            raise VaultError("this is template text that was never filled in. Write a date.")
        # A placeholder gives the note's whole name, of which the plugin reads only the date.
        if len(days := _ISO_DAY.findall(self.note_name)) == 1:
            condition = condition.replace(f"{self.note_name}.md", days[0])
            condition = condition.replace(self.note_name, days[0])
        if reading := about_bare_weekday(condition, self.today):
            self.doubts.append(reading)
        try:
            return Days.of(*parse_date_condition(condition, self.today))
        except UnreadableDate:
            found = find_date_condition(condition, self.today)
            if found is None:
                raise
        self.ignored.append(found.ignored)
        return Days.of(found.comparison, found.first, found.last)

    def _date(self, name: str, condition: str) -> Filter:
        name, days = name.lower(), self._days(condition)
        if name == "happens":
            any_date = combine("OR", [filters.dated(each, days) for each in HAPPENS])
            return any_date.read_as(f"due, start or scheduled date is {days.reading}")
        if name == "starts":
            return combine("OR", [filters.dated("start", days), PHRASES["no start date"]])
        return filters.dated(name, days)

    def _note_date(self, source: str, kind: str, condition: str) -> Filter:
        source, kind, days = source.lower(), kind.lower(), self._days(condition)
        value = filters.note_dates(self.meta_falls_back)[source, kind]
        reading = f"{source} {kind} date is {days.reading}"
        return filters.in_notes(Filter(Clause(f"{value} BETWEEN ? AND ?", days.bounds()), reading))

    def _has_property(self, has: str, name: str) -> Filter:
        found = filters.of_files(
            property_clause(unquoted(name), "exists"), f"the note has the property {name}"
        )
        return _negated(found, has.lower() == "no")

    def _property(self, name: str, words: str, value: str) -> Filter:
        words, value = " ".join(words.lower().split()), unquoted(value)
        words = _SIGN_WORDS[words] if re.fullmatch(_SIGN, words) else words
        operator = _PROPERTY_OPERATORS[words]
        verb = f"is {words}" if operator[0] in "<>" else words.replace("does not ", "")
        shown = with_day_resolved(operator, value, self.today)
        reading = f"the note's property {name} {verb} {quoted(shown)}"
        if orders_by_text(operator, shown):
            self.doubts.append(f"{quoted(value)} is no date or number, so only text was compared.")
        notes = property_clause(unquoted(name), operator, value, self.today)
        return _negated(filters.of_files(notes, reading), "does" in words)

    def _has_property_value(self, has: str, name: str, sign: str, value: str) -> Filter:
        return _negated(self._property(name, sign, value), has.lower() == "no")

    def _function(self, code: str) -> Filter:
        number = self.add_script("filter", code)
        clause = Clause(f"script_result({number}, t.rowid)")
        return Filter(clause, f"the JavaScript {quoted(code)} gives true", calls_python=True)

    def add_script(self, role: Role, code: str) -> int:
        """Returns the number by which SQL asks for its results."""
        if len(self.scripts) == MAX_SCRIPTS:
            raise VaultError(f"a query has a limit of {MAX_SCRIPTS} functions.")
        self.scripts.append(Script(len(self.scripts), role, code))
        return self.scripts[-1].number


def _negated(found: Filter, negated: object) -> Filter:
    return negate(found) if negated else found


def form(pattern: str) -> re.Pattern[str]:
    """A regex for an instruction: in any letter case, and a space stands for any spacing."""
    return re.compile(pattern.replace(" ", r"\s++"), re.I | re.S)


_TEXT_NAMES = "|".join(map(re.escape, (*TEXTS, "tag")))
_FORMS: list[tuple[re.Pattern[str], Callable[..., Filter]]] = [
    (form(pattern), read)
    for pattern, read in (
        (
            rf"({_TEXT_NAMES}) (includes?|do(?:es)? not include|regex matches|regex does not match)"
            r"\s(.+)",
            FilterParser._text,
        ),
        (
            rf"({'|'.join(DATE_BITS)}|starts|happens) (?:date )?(?:is )?(.+)",
            FilterParser._date,
        ),
        (r"priority (?:is )?(?:(above|below|not) )?(\S+)", FilterParser._priority),
        (r"status\.type is (not )?(.+)", FilterParser._status_type),
        (r"status\.name is (not )?(.+)", FilterParser._status_name),
        (r"(?:is )?overdue", FilterParser._overdue),
        (r"(has|no) tag (\S+)", FilterParser._has_tag),
        (r"folder is (.+)", FilterParser._folder_is),
        (r"(meta|file) (created|modified) (.+)", FilterParser._note_date),
        (rf"(has|no) property {_NAME_AND_SIGN}(.+)", FilterParser._has_property_value),
        (r"(has|no) property (.+)", FilterParser._has_property),
        (
            rf"""property ("[^"]++"|\S++(?: \S++)*?) (?:is (?=before|after|on or))?"""
            rf"({'|'.join(_PROPERTY_OPERATORS)}|{_SIGN}) (.+)",
            FilterParser._property,
        ),
        (rf"property {_NAME_AND_SIGN}(.+)", FilterParser._property),
        (r"filter by function (.+)", FilterParser._function),
    )
]
