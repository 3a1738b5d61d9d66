"""Statements to a Query: what to keep, how to order and group it, and how much."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date

from vaultindex.errors import VaultError, did_you_mean
from vaultindex.tasks.query import ordering
from vaultindex.tasks.query.filter_parser import FilterParser, UnknownInstruction, form
from vaultindex.tasks.query.filters import Filter
from vaultindex.tasks.query.ordering import Grouping, Key
from vaultindex.tasks.query.source import NEEDS_JAVASCRIPT, Statement, quoted
from vaultindex.tasks.query.suggestions import LAYOUT_PARTS, general_advice, nearest_instruction

MAX_KEYS = 16
"""Keeps an ORDER BY under 64 terms, past which SQLite 3.40 can crash on a LEFT JOIN."""
_NO_LIMIT = 2**62

_ORDERING = form(r"(sort|group|view columns) by (\S++)(.*)")
_LIMIT = form(r"limit (groups )?(?:to )?([0-9]++)(?: (?:task|result|item)s?)?(?: #.*)?")
_NO_EFFECT = form(
    rf"(?:short|full|ignore global query|(?:hide|show) (?:{'|'.join(LAYOUT_PARTS)})s?)\b.*"
)
_EXPLAIN = form(r"explain\b.*")
_VIEW_LIST = form("view list")
_SYNONYMS = {"starts": "start", "tags": "tag", "tag": "tags"}


@dataclass
class Query:
    today: date
    filters: list[Filter] = field(default_factory=list)
    sorts: list[Key] = field(default_factory=list)
    groups: list[Grouping] = field(default_factory=list)
    limit: int | None = None
    group_limit: int | None = None
    explain: bool = False
    readings: list[tuple[Statement, str]] = field(default_factory=list)


def parse_query(statements: Iterable[Statement], filter_parser: FilterParser) -> Query:
    parser = _Parser(filter_parser)
    for statement in statements:
        with statement.blamed():
            parser.query.readings.append((statement, parser.read_or_suggest(statement.text)))
    parser.query.groups[:0] = parser.columns
    return parser.query


class _Parser:
    def __init__(self, filter_parser: FilterParser) -> None:
        self.filter_parser = filter_parser
        self.query = Query(filter_parser.today)
        self.columns: list[Grouping] = []

    def read_or_suggest(self, line: str) -> str:
        """Apply one instruction, and say how it was read."""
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
            hint = (
                "" if "Did you mean" in str(error) else nearest_instruction(line, self._works, 0.85)
            )
            raise VaultError(f"{error}{hint}") from None

    def _works(self, line: str) -> bool:
        try:
            return bool(_Parser(self.filter_parser)._read(line))
        except (UnknownInstruction, VaultError):
            return False

    def _read(self, line: str) -> str:
        if re.search("[\ud800-\udfff]", line):
            raise VaultError("it is not valid Unicode text.")
        if match := _ORDERING.fullmatch(line):
            return self._ordering(match[1].lower(), match[2].lower(), match[3].lower())
        if match := _LIMIT.fullmatch(line):
            return self._limit(match[2].lstrip("0"), per_group=bool(match[1]))
        if _EXPLAIN.fullmatch(line):
            self.query.explain = True
        elif _VIEW_LIST.fullmatch(line):
            self.columns = []
        elif not _NO_EFFECT.fullmatch(line):
            self.query.filters.append(self.filter_parser.parse_line(line))
            return self.query.filters[-1].reading
        return "changes nothing in the list"

    def _limit(self, digits: str, per_group: bool) -> str:
        count = int(digits or 0) if len(digits) < 18 else _NO_LIMIT
        if per_group:
            self.query.group_limit = count
            return f"at most {count} tasks in each group"
        self.query.limit = count
        return f"at most {count} tasks"

    def _ordering(self, verb: str, name: str, rest: str) -> str:
        if name == "function":
            raise VaultError(NEEDS_JAVASCRIPT)
        today = self.query.today
        known = list(ordering.sorts(today) if verb == "sort" else ordering.groupings(today))
        field = name if name in known else _SYNONYMS.get(name, "")
        if field not in known:
            hint = did_you_mean(f"{verb} by {name}", (f"{verb} by {each}" for each in known), 0.85)
            raise VaultError(f"the fields are {', '.join(sorted(known))}.{hint}")
        reverse, number = _modifiers(verb, field, rest)
        if verb == "sort":
            key = ordering.tag_sort(number) if field == "tag" else ordering.sorts(today)[field]
            if key.sql not in (earlier.sql for earlier in self.query.sorts):
                self.query.sorts.append(key.reversed(reverse))
        else:
            grouping = ordering.groupings(today)[field]
            grouping = grouping._replace(order=grouping.order.reversed(reverse))
            if verb == "group":
                self.query.groups.append(grouping)
            else:
                self.columns = [grouping]
        if max(len(self.query.sorts), len(self.query.groups)) > MAX_KEYS:
            raise VaultError(f"a query has a limit of {MAX_KEYS} different `{verb} by` lines.")
        position = f" {number}" if field == "tag" else ""
        return f"{'sorted' if verb == 'sort' else 'grouped'} by {field}{position}" + (
            ", reversed" if reverse else ""
        )


def _modifiers(verb: str, field: str, rest: str) -> tuple[bool, int]:
    """Whether to reverse, and which tag. The plugin ignores words here that it does not know."""
    words = rest.partition("#")[0].split()
    numbers = [word for word in words if field == "tag" and re.fullmatch("[1-9][0-9]{0,8}", word)]
    direction = " ".join(word for word in words if word not in ("date", *numbers[:1]))
    directions = {"": False, "reverse": True, "reversed": True}
    # These two run from high to low, so "descending" could mean either way.
    if field not in ("priority", "urgency"):
        directions |= {"asc": False, "ascending": False, "desc": True, "descending": True}
    elif direction not in directions:
        raise VaultError(f'"{verb} by {field}" puts the highest first, and "reverse" the lowest.')
    if direction not in directions:
        raise VaultError(
            f'only "reverse" may follow the field, as in "{verb} by {field} reverse". '
            "Give each field a line of its own."
        )
    return directions[direction], int(numbers[0]) if numbers else 1
