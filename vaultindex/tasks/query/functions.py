"""The Python functions that a query's SQL may call."""

import json
import re
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

from vaultindex.calls.call import to_json
from vaultindex.formats.tasks.settings import TaskSettings
from vaultindex.index.rows.tasks import searched_description
from vaultindex.query.runner import TimedRunner
from vaultindex.text.collation import sort_key
from vaultindex.text.folding import fold_case

if TYPE_CHECKING:
    from regex import Pattern

MATCH_SECONDS = 1.0
"""For one regular expression on one text. A match cannot be cancelled, so it must be short."""

_LEADING_LINK = re.compile(r"\[\[?+([^\]]*+)\]\]?")
_LEADING_STYLES = [
    re.compile(f"{re.escape(mark)}([^{mark[0]}]++){re.escape(mark)}")
    for mark in ("**", "*", "==", "__", "_")
]
_LAST = "\U0010ffff"
_REMEMBERED = 20_000
"""Results of each function. Tasks share most of their texts, and a hit runs no Python code."""


class Functions:
    def __init__(
        self, runner: TimedRunner, regexes: Mapping[str, "Pattern[str]"], settings: TaskSettings
    ) -> None:
        self._runner = runner
        self._regexes = regexes
        self._settings = settings
        self._caches: list[Any] = []
        self.last_regex = ""
        self.script_results: dict[int, dict[int, Any]] = {}
        """By the script's number, and then by the task's rowid."""

    def define(self) -> None:
        repeating: dict[str, Callable[..., Any]] = {
            "sort_key": sort_key,
            "group_key": _group_key,
            "first_group_key": _first_group_key,
            "score_key": lambda urgency: _group_key(f"{urgency:.2f}"),
            "tag_key": _tag_key,
            "tag_groups": _tag_groups,
            "shown_name": _shown_name,
            "shared_text_matches": self._matches,
            "any_line_matches": self._any_line_matches,
        }
        cached = {name: lru_cache(_REMEMBERED)(each) for name, each in repeating.items()}
        self._caches += cached.values()
        others: dict[str, Callable[..., Any]] = {
            "fold_case": fold_case,
            "unwrapped": _unwrapped,
            "shuffle_key": _shuffle_key,
            "searched_description": partial(searched_description, settings=self._settings),
            "regex_matches": self._matches,
            "script_result": lambda number, rowid: self.script_results[number].get(rowid),
        }
        self._runner.define(cached | others)

    def release(self) -> None:
        """The connection keeps the functions, and with them all that they hold."""
        for function in self._caches:
            function.cache_clear()
        self.script_results.clear()

    def _matches(self, regex: str, text: str) -> bool:
        self.last_regex = regex
        seconds = min(self._runner.seconds_left(), MATCH_SECONDS)
        search = self._regexes[regex].search
        try:  # With the timeout as a keyword, this would take twice as long.
            return search(normalize("NFC", text), None, None, None, False, seconds) is not None
        except TimeoutError:
            self._runner.expire()
            raise

    def _any_line_matches(self, regex: str, lines: str) -> bool:
        return any(self._matches(regex, line) for line in lines.split("\n") if line)


def _tag_key(lines: str, number: int) -> str:
    """Tasks with too few tags come after the others, and those with none last."""
    if not lines:
        return _LAST * 2
    tags = lines.split("\n")
    return sort_key(tags[number - 1]) if number <= len(tags) else _LAST


def _group_key(name: str) -> str:
    """Two names may sort as equals, as "1" and "01" do, and are still two groups."""
    return f"{sort_key(name)}\x01{name}"


def _first_group_key(names: str, descending: bool) -> str:
    keys = map(_group_key, json.loads(names))
    return max(keys) if descending else min(keys)


def _shown_name(name: str) -> str:
    """A group's name without the comments that only order it, and without escapes."""
    if "%%" in name:
        name = re.sub("%%.*?%%", "", name).strip()
    return re.sub(r"\\([\\_])", r"\1", name) if "\\" in name else name


def _tag_groups(lines: str) -> str:
    return to_json(list(dict.fromkeys(lines.split("\n"))) if lines else ["(No tags)"])


def _unwrapped(description: str) -> str:
    """Without the markup of a link, emphasis or highlight that it starts with."""
    if link := _LEADING_LINK.match(description):
        description = link[1].split("|", 1)[-1] + description[link.end() :]
    for style in _LEADING_STYLES if description.startswith(("*", "=", "_")) else ():
        if styled := style.match(description):
            description = styled[1] + description[styled.end() :]
    return description


def _shuffle_key(day: str, description: str) -> int:
    """The plugin's hash, in JavaScript's 32-bit arithmetic, so that a day's order is the same."""
    value = _hashed(_hashed_day(day), description)
    value ^= value >> 9
    return value - 2**32 if value >= 2**31 else value


@lru_cache(1)
def _hashed_day(day: str) -> int:
    return _hashed(9, day)


def _hashed(value: int, text: str) -> int:
    for unit in memoryview(text.encode("utf-16")[2:]).cast("H"):
        value = (value ^ unit) * 9**9 & 0xFFFFFFFF
    return value
