"""An expression of a base as a syntax tree."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from vaultindex.text.js_values import from_utf16

MAX_LENGTH = 20_000
MAX_DEPTH = 64
"""Of the brackets in an expression, and of the filters within filters."""


@dataclass(frozen=True, slots=True)
class Literal:
    value: str | float | bool | None


@dataclass(frozen=True, slots=True)
class Regex:
    source: str
    flags: str


@dataclass(frozen=True, slots=True)
class Name:
    name: str


@dataclass(frozen=True, slots=True)
class ListOf:
    items: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Member:
    """`subject.key` or `subject[key]`."""

    subject: "Node"
    key: "Node"


@dataclass(frozen=True, slots=True)
class Call:
    subject: "Node | None"
    """None for a global function."""
    name: str
    arguments: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Unary:
    operator: str
    operand: "Node"


@dataclass(frozen=True, slots=True)
class Binary:
    operator: str
    left: "Node"
    right: "Node"


Node = Literal | Regex | Name | ListOf | Member | Call | Unary | Binary


class ParseError(Exception):
    def __init__(self, offset: int, hint: str) -> None:
        super().__init__(hint)
        self.offset = offset


def parse(text: str) -> Node:
    if len(text) > MAX_LENGTH:
        raise ParseError(MAX_LENGTH, f"An expression has a limit of {MAX_LENGTH:,} characters.")
    return _Parser(text).whole()


def parts_of(node: Node) -> tuple[Node, ...]:
    """The nodes directly inside it."""
    match node:
        case ListOf(items) | Call(None, _, items):
            return items
        case Call(subject, _, arguments) if subject:
            return subject, *arguments
        case Member(left, right) | Binary(_, left, right):
            return left, right
        case Unary(_, operand):
            return (operand,)
    return ()


def walk(node: Node) -> Iterator[Node]:
    """The node and all that are in it."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += parts_of(node)


_TOKEN = re.compile(
    r"""[\s\ufeff\u200b]*+(?:
        (?P<number>(?:[0-9]++(?:\.[0-9]*+)?|\.[0-9]++)(?:[eE][+-]?[0-9]++)?)
      | (?P<text>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')
      | (?P<name>(?:[A-Za-z0-9_$]|[^\x00-\x7f\s\ufeff\u200b“”‘’„«»])++)
      | (?P<sign>[=!]==?|[<>]=|&&|\|\||=>|.)
      | (?P<end>))""",
    re.VERBOSE | re.DOTALL,
)
_REGEX = re.compile(r"/((?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*+\])++)/([a-z]*+)")
_ESCAPES = re.compile(r"((?:\\u[0-9a-fA-F]{4})++|\\[bfnrt])|\\([\"'\\/])")
_KEYWORDS = {"true": True, "false": False, "null": None}
_PRECEDENCE = {
    operator: level
    for level, operators in enumerate(("||", "&&", "== !=", "< <= > >=", "+ -", "* / %"), 1)
    for operator in operators.split()
}
_HINTS = {
    "=": "Write == to compare.",
    "===": "Write == to compare.",
    "!==": "Write != to compare.",
    "=>": "Name the item `value`, as in list.filter(value > 2).",
    "?": "Write if(condition, a, b).",
    "{": "Obsidian does not read objects in braces. Keep the object in a property.",
    "#": 'Put a tag in quotes, as in file.hasTag("book").',
    **dict.fromkeys(("&", "and"), "Write && for and."),
    **dict.fromkeys(("|", "or"), "Write || for or."),
    **dict.fromkeys("\"'", "The text has no closing quote."),
    **dict.fromkeys("“”‘’„«»", 'Use straight quotes: "text".'),
}


class _Token(NamedTuple):
    kind: str
    text: str
    start: int


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.depth = 0
        self.token = self._token_at(0)

    def whole(self) -> Node:
        node = self._expression()
        if self.token.kind != "end":
            raise self._unexpected("an operator")
        return node

    def _token_at(self, position: int) -> _Token:
        found = _TOKEN.match(self.text, position)
        assert found is not None
        kind = found.lastgroup or "end"
        return _Token(kind, found[kind], found.start(kind))

    def _advance(self) -> _Token:
        token = self.token
        self.token = self._token_at(token.start + len(token.text))
        return token

    def _accept(self, sign: str) -> bool:
        if self.token.text != sign:
            return False
        self._advance()
        return True

    def _expect(self, sign: str) -> None:
        if not self._accept(sign):
            raise self._unexpected(f'"{sign}"')

    def _unexpected(self, expected: str) -> ParseError:
        kind, text, start = self.token
        if kind == "end":
            return ParseError(len(self.text.rstrip()), f"Expected {expected}, but it ends here.")
        hint = _HINTS.get(text.lower(), "")
        if kind == "name" and not hint:
            hint = 'Write a property whose name has a space as note["due date"].'
        return ParseError(start, f'Expected {expected}, not "{text[:40]}". {hint}'.rstrip())

    def _expression(self, lowest: int = 1) -> Node:
        node = self._operand()
        while (level := _PRECEDENCE.get(self.token.text, 0)) >= lowest:
            node = Binary(self._advance().text, node, self._expression(level + 1))
        return node

    def _operand(self) -> Node:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise ParseError(
                self.token.start, f"It is nested past the limit of {MAX_DEPTH} levels."
            )
        if self.token.text in ("!", "-"):
            node: Node = Unary(self._advance().text, self._operand())
        else:
            node = self._accesses(self._primary())
        self.depth -= 1
        return node

    def _accesses(self, node: Node) -> Node:
        while True:
            if self._accept("["):
                node = Member(node, self._expression())
                self._expect("]")
            elif self._accept("."):
                if self.token.kind != "name":
                    raise self._unexpected("a name after the dot")
                name = self._advance().text
                if self._accept("("):
                    node = Call(node, name, self._items(")"))
                else:
                    node = Member(node, Literal(name))
            else:
                return node

    def _primary(self) -> Node:
        kind, text, start = self.token
        if kind == "number":
            self._advance()
            if text.endswith(".") and self.token.kind == "name":
                hint = f"Put the number in brackets: ({text[:-1]}).{self.token.text}."
                raise ParseError(start, hint)
            return Literal(float(text))
        if kind == "text":
            return Literal(_ESCAPES.sub(_unescaped, self._advance().text[1:-1]))
        if kind == "name":
            self._advance()
            if text in _KEYWORDS:
                return Literal(_KEYWORDS[text])
            return Call(None, text, self._items(")")) if self._accept("(") else Name(text)
        if text == "/" and (found := _REGEX.match(self.text, start)):
            self.token = self._token_at(found.end())
            return Regex(found[1], found[2])
        if self._accept("["):
            return ListOf(self._items("]"))
        if self._accept("("):
            node = self._expression()
            self._expect(")")
            return node
        raise self._unexpected("a value")

    def _items(self, closing: str) -> tuple[Node, ...]:
        items = []
        while not self._accept(closing):
            items.append(self._expression())
            if self.token.text != closing and not self._accept(","):
                raise self._unexpected(f'"," or "{closing}"')
        return tuple(items)


def _unescaped(found: re.Match[str]) -> str:
    if found[2]:
        return found[2]
    return from_utf16(json.loads(f'"{found[1]}"'), "replace")
