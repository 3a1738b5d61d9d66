"""A position in a query's text, and the error for the furthest one that a parser reached."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from vaultindex.dataview.hints import hint_for
from vaultindex.errors import VaultError
from vaultindex.formats.dataview import literals
from vaultindex.formats.dataview.names import identifier_at
from vaultindex.text.lines import line_and_column, with_lf
from vaultindex.views.limits import MAX_DEPTH, LimitError, too_deep

Item = TypeVar("Item")

MAX_LENGTH = 50_000

_SPACE = re.compile(r"[\s\ufeff]*")


class Scanner:
    """A parsing method returns None, and leaves the position as it was, if its text is not there.

    Dataview's grammar takes the first alternative that fits and has no word boundaries, which
    a grammar with a lexer cannot copy.
    """

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise LimitError(f"The query is longer than the limit of {MAX_LENGTH:,} characters.")
        self.text = with_lf(text)
        self.position = 0
        self.depth = 0
        self._furthest = 0
        self._expected: list[str] = []

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.position)
        if found:
            self.position = found.end()
        return found

    def take(self, symbol: str) -> bool:
        is_there = self.text.startswith(symbol, self.position)
        if is_there:
            self.position += len(symbol)
        return is_there

    def close(self, bracket: str) -> bool:
        self.skip_space()
        if self.take(bracket):
            return True
        self.expect(f'"{bracket}"')
        return False

    def skip_space(self) -> None:
        self.match(_SPACE)

    def at_end(self) -> bool:
        return self.position == len(self.text)

    def identifier(self) -> str | None:
        name = identifier_at(self.text, self.position)
        self.position += len(name or "")
        return name

    def string(self) -> str | None:
        found = self.match(literals.STRING)
        return literals.string_value(found[0]) if found else None

    def attempt(self, parse: Callable[[], Item | None]) -> Item | None:
        """Go back if `parse` gives up part of the way."""
        start = self.position
        result = parse()
        if result is None:
            self.position = start
        return result

    def separated(self, parse: Callable[[], Item | None]) -> list[Item]:
        """Any number of items with commas between."""
        items: list[Item] = []
        end = self.position
        while (item := parse()) is not None:
            items.append(item)
            end = self.position
            if not self.match(literals.COMMA):
                break
        self.position = end
        return items

    def chain(
        self, operand: Callable[[], Item | None], operators: re.Pattern[str]
    ) -> list[tuple[str, Item]]:
        """What follows a first operand: each operator with its operand."""
        rest: list[tuple[str, Item]] = []
        end = self.position
        while (found := self.match(operators)) and (item := operand()) is not None:
            symbol = found[1].lower()
            rest.append(({"and": "&", "or": "|"}.get(symbol, symbol), item))
            end = self.position
        self.position = end
        return rest

    def go_deeper(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise too_deep()

    @contextmanager
    def keeping_depth(self) -> Iterator[None]:
        depth = self.depth
        yield
        self.depth = depth

    def expect(self, what: str) -> None:
        """Note what would have fitted here."""
        if self.position > self._furthest:
            self._furthest, self._expected = self.position, []
        if self.position == self._furthest and what not in self._expected:
            self._expected.append(what)

    def error(self) -> VaultError:
        at = self._furthest
        found = self.text[at:].partition("\n")[0][:30]
        seen = f'found "{found}"' if found else "found nothing"
        return VaultError(
            f"The query does not parse at {line_and_column(self.text, at)}: expected "
            f"{' or '.join(self._expected)}, and {seen}. {hint_for(self.text, at)}"
        )
