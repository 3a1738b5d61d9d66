"""A base's YAML as filters, formulas and views. A fault is reported with its line and column."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import yaml

from vaultindex.errors import VaultError, did_you_mean
from vaultindex.formats.bases.syntax import (
    MAX_DEPTH,
    Literal,
    Member,
    Name,
    Node,
    ParseError,
    parse,
)
from vaultindex.formats.bases.yaml_nodes import (
    fault_at,
    has_tag,
    is_null,
    items_of,
    mapping_of,
    text_of,
)
from vaultindex.text.lines import line_and_column, with_lf

MAX_SIZE = 1 << 20
MAX_FILTERS = 1000
_MOST_VIEWS_CHECKED = 50

_SECTIONS = ("filters", "formulas", "properties", "summaries", "views")
_FILE_LABELS = {
    "file": "file",
    "basename": "file base name",
    "fullname": "file full name",
    "ext": "file extension",
    "folder": "folder",
    "ctime": "created time",
    "mtime": "modified time",
}
_FENCED = re.compile(r"\s*+(`{3,}+|~{3,}+)\w*+ *+(\n.*\n) *+\1\s*+", re.DOTALL)
_LINE_START = re.compile(r"^[ \xa0-]*+(?:[\w.]++:\xa0)?", re.MULTILINE)
_QUOTE_HINT = """Put an expression that starts with ! or a quote, or has ": " or " #", in '...'."""


class Property(NamedTuple):
    """What a column shows: `note.price`, `file.name` or `formula.total`."""

    kind: str
    name: str

    @classmethod
    def named(cls, text: str) -> "Property":
        kind, dot, name = text.partition(".")
        return cls(kind, name) if dot and kind in ("note", "file", "formula") else cls("note", text)

    def node(self) -> Node:
        return Member(Name(self.kind), Literal(self.name))

    def default_label(self) -> str:
        return (
            _FILE_LABELS.get(self.name, f"file {self.name}") if self.kind == "file" else self.name
        )


class Sort(NamedTuple):
    property: Property
    descending: bool


@dataclass(frozen=True)
class Statement:
    node: Node


@dataclass(frozen=True)
class Conjunction:
    word: str
    """`and`, `or`, or `not`, which is true if none of the filters is."""
    filters: tuple["Filter", ...]


Filter = Statement | Conjunction


class View(NamedTuple):
    name: str
    layout: str
    filter: Conjunction
    """With the base's own."""
    order: list[Property]
    sort: list[Sort]
    group_by: Sort | None
    limit: int | None
    summaries: dict[Property, str]


class Base:
    """Only the view that is asked for is read, so a fault in another does not spoil it."""

    def __init__(self, source: str) -> None:
        if len(source) > MAX_SIZE:
            raise VaultError("A base has a limit of 1 MB.")
        self._source = _as_meant(source)
        self._filters_left = MAX_FILTERS
        self.faults: list[str] = []
        """What Obsidian passes over in silence."""
        self._sections = mapping_of(self._root(), "A base")
        for key in self._sections.keys() - _SECTIONS:
            if suggestion := did_you_mean(key, _SECTIONS, cutoff=0.8):
                self.faults.append(f'The base\'s "{key}" is ignored.{suggestion}')
        self.formulas = self._expressions("formulas")
        self.summaries = self._expressions("summaries")
        self.labels = self._labels()
        views = items_of(self._sections.get("views"), '"views"')
        self._views = [mapping_of(view, "A view") for view in views] or [{}]
        self.view_names = [
            text_of(view.get("name"), "A view's name") or _layout(view).title()
            for view in self._views
        ]

    def label(self, property: Property) -> str:
        return self.labels.get(property) or property.default_label()

    def view(self, name: str | None) -> View:
        """By default the first."""
        return self._view_at(self._position(name) if name else 0)

    def all_faults(self) -> list[str]:
        """`faults`, and what keeps any view from running."""
        faults = self.faults.copy()
        for position in range(min(len(self._views), _MOST_VIEWS_CHECKED)):
            try:
                self._view_at(position)
            except VaultError as error:
                faults.append(str(error))
        return list(dict.fromkeys(faults))

    def _view_at(self, position: int) -> View:
        self._filters_left = MAX_FILTERS
        view = self._views[position]
        filters = (self._filter(part.get("filters"), 0) for part in (self._sections, view))
        summaries = mapping_of(view.get("summaries"), '"summaries"')
        return View(
            self.view_names[position],
            _layout(view),
            Conjunction("and", tuple(filter(None, filters))),
            [_property(item) for item in items_of(view.get("order"), '"order"')],
            [_sort(item) for item in items_of(view.get("sort"), '"sort"')],
            None if is_null(view.get("groupBy")) else _sort(view["groupBy"]),
            _limit(view.get("limit")),
            {Property.named(key): text_of(node, "A summary") for key, node in summaries.items()},
        )

    def _position(self, name: str) -> int:
        if name in self.view_names:
            return self.view_names.index(name)
        for position, other in enumerate(self.view_names):
            if other.lower() == name.strip().lower():
                return position
        raise VaultError(
            f'There is no view "{name[:80]}".{did_you_mean(name, self.view_names)} '
            f"The views are: {', '.join(self.view_names)}."
        )

    def _root(self) -> yaml.Node | None:
        try:
            root: yaml.Node | None = yaml.compose(self._source, yaml.CBaseLoader)
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            where = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
            cause = getattr(error, "problem", None) or getattr(error, "reason", "")
            at_tab = mark and self._source[mark.index : mark.index + 1] == "\t"
            hint = "Indent with spaces, not tabs." if at_tab else _QUOTE_HINT
            raise VaultError(f"The base is not valid YAML{where}: {cause}. {hint}") from None
        return root

    def _labels(self) -> dict[Property, str]:
        labels = {}
        for name, node in mapping_of(self._sections.get("properties"), '"properties"').items():
            label = mapping_of(node, "A property's settings").get("displayName")
            labels[Property.named(name)] = text_of(label, '"displayName"')
        return labels

    def _filter(self, node: yaml.Node | None, depth: int) -> Filter | None:
        if node is None or (is_null(node) and not has_tag(node)):
            return None
        self._filters_left -= 1
        if self._filters_left < 0 or depth > MAX_DEPTH:
            limits = f"{MAX_FILTERS:,} filters, nested {MAX_DEPTH} deep"
            raise fault_at(node, f"A view has a limit of {limits}.")
        if isinstance(node, yaml.ScalarNode):
            is_blank = not node.value.strip() and not has_tag(node)
            return None if is_blank else Statement(self._expression(node))
        fields = mapping_of(node, 'A filter that is no expression, such as "and:",')
        if not fields:
            return None
        (word, listed), *others = fields.items()
        if others or word not in ("and", "or", "not"):
            hint = "Nest one in the other." if others else _QUOTE_HINT
            raise fault_at(node, f'A filter has just one of "and", "or" and "not". {hint}')
        items = listed.value if isinstance(listed, yaml.SequenceNode) else [listed]
        filters = tuple(filter(None, (self._filter(item, depth + 1) for item in items)))
        return Conjunction(word, filters) if filters else None

    def _expressions(self, section: str) -> dict[str, Node]:
        """As in Obsidian, one that does not parse is empty."""
        expressions: dict[str, Node] = {}
        parsed: dict[int, Node] = {}  # Aliases could repeat a long one many times.
        for name, node in mapping_of(self._sections.get(section), f'"{section}"').items():
            if id(node) not in parsed:
                parsed[id(node)] = Literal(None)
                try:
                    if text_of(node, "A formula").strip() or has_tag(node):
                        parsed[id(node)] = self._expression(node)
                except VaultError as error:
                    self.faults.append(f'{error} So "{name}" is empty, as in Obsidian.')
            expressions[name] = parsed[id(node)]
        return expressions

    def _expression(self, node: yaml.Node) -> Node:
        if has_tag(node):
            raise fault_at(node, _QUOTE_HINT)
        try:
            return parse(node.value)
        except ParseError as error:
            place = line_and_column(self._source, self._index_in_source(node, error.offset))
            raise VaultError(f"In the base, {place}: {error}") from None

    def _index_in_source(self, node: yaml.Node, offset: int) -> int:
        """Quotes, escapes and indentation stand between the characters of the value."""
        index: int = node.start_mark.index
        style = getattr(node, "style", None)
        if style:
            index = self._source.find("\n", index) if style in "|>" else index + 1
        for position, character in enumerate(node.value[: offset + 1]):
            found = self._source.find(character, index, node.end_mark.index)
            if found >= 0 and not character.isspace():
                index = found if position == offset else found + 1
        return index


def _layout(view: dict[str, yaml.Node]) -> str:
    return text_of(view.get("type"), "A view's type") or "table"


def _property(node: yaml.Node) -> Property:
    return Property.named(text_of(node, "A property"))


def _sort(node: yaml.Node) -> Sort:
    if isinstance(node, yaml.ScalarNode):
        return Sort(_property(node), False)
    fields = mapping_of(node, "A sort")
    property = fields.get("property") or fields.get("column")  # As early versions wrote it.
    if property is None:
        raise fault_at(node, 'Name what to sort or group by, as in "property: file.name".')
    direction = text_of(fields.get("direction"), '"direction"').upper()
    if direction not in ("", "ASC", "DESC"):
        raise fault_at(fields["direction"], '"direction" must be ASC or DESC.')
    return Sort(_property(property), direction == "DESC")


def _limit(node: yaml.Node | None) -> int | None:
    text = text_of(node, '"limit"') or "0"
    if node and not (text.isdecimal() and len(text) < 16):
        raise fault_at(node, '"limit" must be a whole number.')
    return int(text) or None


def _as_meant(source: str) -> str:
    """Without a code block's fences, or the no-break spaces that a web page indents with."""
    source = with_lf(source).removeprefix("\ufeff")
    if fenced := _FENCED.fullmatch(source):
        source = fenced[2]
    if "\xa0" in source:
        source = _LINE_START.sub(lambda start: start[0].replace("\xa0", " "), source)
    return source
