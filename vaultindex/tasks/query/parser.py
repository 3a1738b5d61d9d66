"""Statements to a Query: what to keep, how to order and group it, and how much."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from typing import NamedTuple

from vaultindex.errors import VaultError, did_you_mean
from vaultindex.query.filters import Filter
from vaultindex.tasks.query import ordering
from vaultindex.tasks.query.boolean import COMBINING
from vaultindex.tasks.query.filter_parser import FilterParser, UnknownInstruction, form
from vaultindex.tasks.query.layout import LAYOUT_PARTS, Layout
from vaultindex.tasks.query.ordering import Grouping, Key
from vaultindex.tasks.query.script import Script
from vaultindex.tasks.query.source import Statement, quoted
from vaultindex.tasks.query.suggestions import general_advice, nearest_instruction

MAX_KEYS = 16
"""Keeps an ORDER BY under 64 terms, past which SQLite 3.40 can crash on a LEFT JOIN."""
_NO_LIMIT = 2**62

_BY_FUNCTION = form(r"(sort|group|view columns) by function( reverse)? (.+)")
_ORDERING = form(r"(sort|group|view columns) by (\S++)(.*)")
# The plugin reads only the start of these lines. The last group of each is what it ignores.
_LIMIT = form(r"limit (groups )?(?:to )?([0-9]++)(?: (?:task|result|item)s?\b)?(.*)")
_MODE = form(r"(short|full)(?: mode)?(.*)")
_VISIBILITY = form(rf"(hide|show) ({'|'.join(LAYOUT_PARTS)})s?(.*)")
_SWITCH = form("(explain|ignore global query)(.*)")
_VIEW_LIST = form("view list")
_SYNONYMS = {"starts": "start", "tags": "tag", "tag": "tags"}


class Line(NamedTuple):
    statement: Statement
    reading: str
    filter: Filter | None
    scripts: list[Script]


@dataclass
class Query:
    today: date
    filters: list[Filter] = field(default_factory=list)
    """Without those that have JavaScript, which are in `lines`."""
    sorts: list[Key] = field(default_factory=list)
    groups: list[Grouping] = field(default_factory=list)
    limit: int | None = None
    group_limit: int | None = None
    explain: bool = False
    layout: Layout = field(default_factory=Layout)
    lines: list[Line] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    @property
    def first_key(self) -> Key | None:
        """What places a task's first result, unless that is the default order."""
        return self.groups[0].first if self.groups else next(iter(self.sorts), None)


class _Order(NamedTuple):
    """What follows `sort by` or `group by`."""

    field: str
    reverse: bool
    tag_number: int = 1


def parse_query(
    statements: Iterable[Statement], filter_parser: FilterParser, as_plugin: bool = False
) -> Query:
    """With `as_plugin`, "desc" and the like are ignored after `sort by`, as Obsidian does."""
    parser = _Parser(filter_parser, as_plugin)
    for statement in statements:
        with statement.blamed():
            parser.add(statement)
    parser.query.groups[:0] = parser.columns
    return parser.query


class _Parser:
    def __init__(self, filter_parser: FilterParser, as_plugin: bool = False) -> None:
        self.filter_parser = filter_parser
        self.as_plugin = as_plugin
        self.query = Query(filter_parser.today)
        self.columns: list[Grouping] = []
        self.cautions: list[str] = []

    def add(self, statement: Statement) -> None:
        first_script = len(self.filter_parser.scripts)
        result = self._read_or_suggest(statement.text)
        scripts = self.filter_parser.scripts[first_script:]
        if isinstance(result, Filter):
            line = Line(statement, result.reading, result, scripts)
            if not scripts:
                self.query.filters.append(result)
        else:
            line = Line(statement, result, None, scripts)
        self.query.lines.append(line)
        ignored = self.filter_parser.ignored
        for words in ignored:
            self.cautions.append(f"{quoted(words)} is ignored, as in Obsidian")
        for caution in self.cautions:
            problem = f"{caution}. The line was read as: {line.reading}."
            if any(words.lower().split()[:1] in (["and"], ["or"]) for words in ignored):
                problem += f" {COMBINING}"
            self.query.remarks.append(str(statement.error(problem)))
        ignored.clear()
        self.cautions.clear()

    def _read_or_suggest(self, line: str) -> Filter | str:
        try:
            return self._read(line)
        except UnknownInstruction as unknown:
            text = unknown.args[0]
            what = (
                "this is not an instruction" if text == line else f"{quoted(text)} is not a filter"
            )
            hint = nearest_instruction(text, self._works, 0.7) or general_advice(text)
            raise VaultError(f"{what}.{hint}") from None
        except VaultError as error:
            if "Did you mean" in str(error):
                raise
            raise VaultError(f"{error}{nearest_instruction(line, self._works, 0.85)}") from None

    def _works(self, line: str) -> bool:
        trial = replace(self.filter_parser, ignored=[], scripts=[])
        try:
            _Parser(trial)._read(line)
        except (UnknownInstruction, VaultError):
            return False
        return not trial.ignored

    def _read(self, line: str) -> Filter | str:
        """Give a filter, or else apply the instruction and say how it was read."""
        if re.search("[\ud800-\udfff]", line):
            raise VaultError("it is not valid Unicode text.")
        if match := _BY_FUNCTION.fullmatch(line):
            return self._by_function(match[1].lower(), bool(match[2]), match[3])
        if match := _ORDERING.fullmatch(line):
            return self._ordering(match[1].lower(), match[2].lower(), match[3].lower())
        if _VIEW_LIST.fullmatch(line):
            self.columns = []
            return "no columns"
        if match := _LIMIT.fullmatch(line):
            self._ignore(match[3])
            return self._limit(match[2].lstrip("0"), per_group=bool(match[1]))
        if match := _MODE.fullmatch(line):
            self._ignore(match[2])
            self.query.layout.is_short = match[1].lower() == "short"
            return f"{match[1].lower()} mode, for the layout only"
        if match := _VISIBILITY.fullmatch(line):
            self._ignore(match[3])
            hidden, part = self.query.layout.hidden, " ".join(match[2].lower().split())
            if match[1].lower() == "hide":
                hidden.add(part)
            else:
                hidden.discard(part)
            return f"{match[1].lower()} {part}, for the layout only"
        if match := _SWITCH.fullmatch(line):
            self._ignore(match[2])
            self.query.explain |= match[1].lower() == "explain"
            return " ".join(match[1].lower().split())
        return self.filter_parser.parse_line(line)

    def _ignore(self, rest: str) -> None:
        words = rest.strip()
        if words and not words.startswith("#"):
            self.filter_parser.ignored.append(words)

    def _limit(self, digits: str, per_group: bool) -> str:
        count = int(digits or 0) if len(digits) < 18 else _NO_LIMIT
        if per_group:
            self.query.group_limit = count
            return f"at most {count} tasks in each group"
        self.query.limit = count
        return f"at most {count} tasks"

    def _by_function(self, verb: str, reverse: bool, code: str) -> str:
        if verb == "sort":
            key = ordering.script_sort(self.filter_parser.add_script("sort", code))
            return self._add_sort(key, reverse, "JavaScript")
        grouping = ordering.script_grouping(self.filter_parser.add_script("group", code))
        return self._add_grouping(verb, grouping, reverse, "JavaScript")

    def _ordering(self, verb: str, name: str, rest: str) -> str:
        today = self.query.today
        if verb == "sort":
            keys = ordering.sorts(today)
            order = self._sort_order(list(keys), name, rest)
            if order.field == "tag":
                key = ordering.tag_sort(order.tag_number)
                return self._add_sort(key, order.reverse, f"tag {order.tag_number}")
            return self._add_sort(keys[order.field], order.reverse, order.field)
        groupings = ordering.groupings(today)
        meant = _meant_order(list(groupings), name, rest)
        if meant is None:
            if _SYNONYMS.get(name, name) not in groupings and name not in groupings:
                raise _unknown_field(verb, name, list(groupings))
            raise VaultError(
                f'only "reverse" may follow the field, as in "{verb} by {name} reverse". '
                "Give each field a line of its own."
            )
        return self._add_grouping(verb, groupings[meant.field], meant.reverse, meant.field)

    def _sort_order(self, known: list[str], name: str, rest: str) -> _Order:
        found = _plugin_order(known, name + rest)
        if found is None:
            raise _unknown_field("sort", name, known)
        order, ignored = found
        meant = _meant_order(known, name, rest)
        if meant is None or (self.as_plugin and meant != order):
            self._ignore(ignored)
            return order
        if meant != order:
            self.cautions.append(f"Obsidian ignores {quoted(ignored.strip())}, which counts here")
        return meant

    def _add_sort(self, key: Key, reverse: bool, name: str) -> str:
        if key.sql not in (earlier.sql for earlier in self.query.sorts):
            self.query.sorts.append(key.reversed(reverse))
        _check_count("sort", len(self.query.sorts))
        return f"sorted by {name}, reversed" if reverse else f"sorted by {name}"

    def _add_grouping(self, verb: str, grouping: Grouping, reverse: bool, name: str) -> str:
        grouping = grouping._replace(order=grouping.order.reversed(reverse))
        if verb == "group":
            self.query.groups.append(grouping)
        else:
            self.columns = [grouping]
        _check_count(verb, len(self.query.groups))
        return f"grouped by {name}, reversed" if reverse else f"grouped by {name}"


def _check_count(verb: str, count: int) -> None:
    if count > MAX_KEYS:
        raise VaultError(f"a query has a limit of {MAX_KEYS} different `{verb} by` lines.")


def _unknown_field(verb: str, name: str, known: list[str]) -> VaultError:
    if name == "function":
        return VaultError(f'JavaScript must follow, as in "{verb} by function task.heading".')
    hint = did_you_mean(f"{verb} by {name}", (f"{verb} by {each}" for each in known), 0.85)
    return VaultError(f"the fields are {', '.join(sorted(known))}.{hint}")


def _plugin_order(known: list[str], text: str) -> tuple[_Order, str] | None:
    """The order that `text` starts with, and the rest of it."""
    field = max((name for name in known if text.startswith(name)), key=len, default=None)
    if field is None:
        return None
    rest = text.removeprefix(field)
    reverse = rest.startswith(" reverse")
    rest = rest.removeprefix(" reverse")
    if field == "tag" and (number := re.match(r"\s*+([1-9][0-9]{0,8})", rest)):
        return _Order(field, reverse, int(number[1])), rest[number.end() :]
    return _Order(field, reverse), rest


def _meant_order(known: list[str], name: str, rest: str) -> _Order | None:
    """The order, if every word has one clear meaning."""
    field = name if name in known else _SYNONYMS.get(name, "")
    words = rest.partition("#")[0].split()
    numbers = [word for word in words if field == "tag" and re.fullmatch("[1-9][0-9]{0,8}", word)]
    direction = " ".join(word for word in words if word not in ("date", *numbers[:1]))
    directions = {"": False, "reverse": True, "reversed": True}
    # These two run from high to low, so "descending" could mean either way.
    if field not in ("priority", "urgency"):
        directions |= {"asc": False, "ascending": False, "desc": True, "descending": True}
    if field not in known or direction not in directions:
        return None
    return _Order(field, directions[direction], int(numbers[0]) if numbers else 1)
