"""Filters as SQL that passes every file that could match. The evaluator still decides.

Bases converts freely: "7" > 5, a link equals its text, and a list of one equals its item. So each
clause also passes the values whose fate SQL cannot tell.
"""

import math
import time
from collections.abc import Iterable
from datetime import timedelta

from vaultindex.bases.evaluator import Compiler, is_constant
from vaultindex.bases.files import EVERY_FILE, File
from vaultindex.bases.operators import ORDERS, as_date, folded_tag, target_name
from vaultindex.bases.times import Date
from vaultindex.bases.values import EvaluationError, Link, Value, as_link
from vaultindex.calls.call import to_json
from vaultindex.formats.bases.definition import Filter, Statement
from vaultindex.formats.bases.syntax import Binary, Call, Literal, Member, Name, Node, Unary
from vaultindex.query.clauses import Clause, at_or_under, joined, joined_if_known, with_tag
from vaultindex.text.folding import fold_case
from vaultindex.text.js_values import parse_number

MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "=="}
FILE_TIMES = {"mtime": "modified", "ctime": "coalesce(nullif(created, 0), modified)"}

_CONTAINS = ("contains", "containsAny", "containsAll")
_PATH_FIELDS = ("name", "basename", "fullname", "path", "folder")
_MOST_CLAUSES = 30  # SQLite limits a statement's depth and its parameters.

# In note_properties a link is text that starts with "[", and so is a list in a list.
_LINK_OR_LIST = Clause("value_folded >= '[' AND value_folded < '\\'")
_ANY_TEXT = Clause("value_folded >= ''")


def narrowed(filter: Filter, compiler: Compiler) -> Clause:
    """A condition on the table `files`."""
    row = compiler.any_row()
    return (row and _Narrower(compiler, row).filter(filter, 0)) or EVERY_FILE


def constant_value(node: Node, compiler: Compiler, row: File) -> Value:
    """None unless it is known. Of a `link()`, only the name is the same for every row."""
    parts: tuple[Node, ...] = (node,)
    if isinstance(node, Call) and (node.subject, node.name) == (None, "link"):
        parts = node.arguments
    if not all(map(is_constant, parts)):
        return None
    try:
        return compiler.compile(node)(row)
    except EvaluationError:
        return None


class _Narrower:
    """Each method gives None if it cannot rule out any file."""

    def __init__(self, compiler: Compiler, row: File) -> None:
        self.compiler = compiler
        self.row = row
        self.clauses_left = _MOST_CLAUSES

    def filter(self, filter: Filter, depth: int) -> Clause | None:
        if isinstance(filter, Statement):
            return self._truthy(filter.node, depth)
        if filter.word == "not" or depth > 5:
            return None
        clauses = [self.filter(part, depth + 1) for part in filter.filters]
        return _all(clauses) if filter.word == "and" else joined_if_known("OR", clauses)

    def _truthy(self, node: Node, depth: int) -> Clause | None:
        if isinstance(node, Binary) and node.operator in ("&&", "||") and depth <= 8:
            clauses = [self._truthy(side, depth + 1) for side in (node.left, node.right)]
            return _all(clauses) if node.operator == "&&" else joined_if_known("OR", clauses)
        self.clauses_left -= 1
        if self.clauses_left < 0:
            return None
        match node:
            case Binary(sign, left, right) if sign in MIRRORED:
                return self._compared(left, sign, right) or self._compared(
                    right, MIRRORED[sign], left
                )
            case Call(Member(Name("this"), Literal("file")), "hasLink", (Name("file"),)):
                return self._linked_from_this()
            case Call(subject, name, arguments) if subject and 0 < len(arguments) <= 10:
                values = [self._constant(argument) for argument in arguments]
                clauses = [self._method(subject, name, value) for value in values]
                return _all(clauses) if name == "containsAll" else joined_if_known("OR", clauses)
            case Unary("!", Call(subject, "isEmpty", ())) if subject:
                node = subject
        key = property_key(node)
        return None if key is None else _with_property(key, EVERY_FILE)

    def _constant(self, node: Node) -> Value:
        return constant_value(node, self.compiler, self.row)

    def _compared(self, subject: Node, sign: str, other: Node) -> Clause | None:
        key, field = property_key(subject), file_field(subject)
        value = None if key is None and field is None else self._constant(other)
        if value is None:
            return None
        if key is not None:
            return None if key == "tags" else _property_compared(key, sign, value)
        if field in FILE_TIMES and isinstance(value, Date):
            return time_compared(FILE_TIMES[field], sign, value)
        if sign == "==" and type(value) is str and value != "/":
            if field == "folder":
                return Clause("folder = ?", [value])
            if field == "ext" and value.isascii():
                return Clause("instr(path_key, ?)", [value])
            if field in _PATH_FIELDS:
                return Clause("instr(path, ?)", [value])
        return None

    def _method(self, subject: Node, name: str, value: Value) -> Clause | None:
        if value is None:
            return None
        field = file_field(subject)
        if (field == "file" and name == "hasLink") or (field == "links" and name in _CONTAINS):
            return self._linking_to(value)
        if isinstance(subject, Call) and (subject.subject, subject.name) == (None, "list"):
            subject = subject.arguments[0] if subject.arguments else subject
        if (key := property_key(subject)) is not None and name in _CONTAINS:
            return _property_mentions(key, value)
        if type(value) is not str:
            return None
        if (field == "file" and name == "hasTag") or (field == "tags" and name in _CONTAINS):
            return with_tag(folded_tag(value))
        if field == "file" and name == "inFolder":
            return at_or_under("folder", value.strip("/"))
        if field == "file" and name == "hasProperty":
            return _with_property(fold_case(value), EVERY_FILE)
        if field in _PATH_FIELDS and value != "/":
            if name in _CONTAINS:
                return Clause("instr(path_key, ?)", [fold_case(value)])
            if name in ("startsWith", "endsWith"):
                return Clause("instr(path, ?)", [value])
        return None

    def _linking_to(self, value: Value) -> Clause | None:
        if isinstance(value, File):
            return Clause("id IN (SELECT file_id FROM note_links WHERE target_id = ?)", [value.id])
        target = str(as_link(value, self.row.origin)) if isinstance(value, str) else ""
        if not (name := target_name(target)):
            return None
        # A broken link matches by its text.
        return Clause(
            """id IN (SELECT file_id FROM note_links
                      WHERE target_id IN (SELECT id FROM files WHERE name_key = ?)
                      UNION ALL SELECT file_id FROM note_links
                      WHERE target_id IS NULL AND target = ?
                      UNION ALL SELECT file_id FROM note_links WHERE ? AND obsidian_target = ?)""",
            [name, target, "%" in target, target],
        )

    def _linked_from_this(self) -> Clause | None:
        if self.compiler.this is None:
            return None
        return Clause(
            "id IN (SELECT target_id FROM note_links WHERE file_id = ?)", [self.compiler.this.id]
        )


def property_key(node: Node) -> str | None:
    match node:
        case Name(name) if name not in ("file", "note", "formula", "this"):
            return fold_case(name)
        case Member(Name("note"), Literal(str(name))):
            return fold_case(name)
    return None


def file_field(node: Node) -> str | None:
    match node:
        case Name("file"):
            return "file"
        case Member(Name("file"), Literal(str(name))):
            return name
    return None


def _property_compared(key: str, sign: str, value: Value) -> Clause | None:
    if type(value) is float and abs(value) < 2**53:
        sign = "=" if sign == "==" else sign
        return _with_property(
            key, Clause(f"value_folded {sign} ? AND value_folded < ''", [value]), _ANY_TEXT
        )
    if (date := as_date(value)) and type(value) in (str, Date) and 2 < date.moment.year < 9998:
        # A time zone can move a date by over a day.
        low = (date.moment - timedelta(2)).date().isoformat()
        high = (date.moment + timedelta(3)).date().isoformat()
        if sign in (">", ">="):
            return _with_property(key, Clause("value_folded >= ?", [low]))
        between = Clause(
            "value_folded >= ? AND value_folded < ?",
            [low if sign == "==" else "", high],
        )
        return _with_property(key, between, _LINK_OR_LIST)
    if sign in ORDERS:
        return None
    if value is True:
        return _with_property(key, Clause("value_folded = 1", []), _ANY_TEXT)
    if _is_only_text(value):
        return _with_property(key, Clause("value_folded = ?", [fold_case(value)]), _LINK_OR_LIST)
    return _property_mentions(key, value) if isinstance(value, Link | File) else None


def _property_mentions(key: str, value: Value) -> Clause | None:
    """The property, or an item of it, equals or contains the value."""
    if isinstance(value, Link | File):
        text = target_name(value if isinstance(value, Link) else value.name)
        others = Clause("instr(value_folded, '#')")  # A link within the note names no file.
    elif _is_only_text(value) and _is_only_text(value.lstrip("#")):
        text, others = folded_tag(value), _LINK_OR_LIST
    else:
        return None
    # JSON, in which a nested list is stored, escapes some characters.
    if not text or to_json(text) != f'"{text}"' or (key == "tags" and not _is_only_text(text)):
        return None
    return _with_property(key, Clause(f"(instr(value_folded, ?) OR ({others.sql}))", [text]))


def _is_only_text(value: Value) -> bool:
    """Text that equals no number, boolean or date."""
    return type(value) is str and math.isnan(parse_number(value)) and not as_date(value)


def time_compared(column: str, sign: str, date: Date) -> Clause:
    """== may compare whole days."""
    seconds = date.milliseconds() / 1000
    slack = 2 * 86_400 if sign == "==" else clock_slack(seconds)
    low = -math.inf if sign in ("<", "<=") else seconds - slack
    high = math.inf if sign in (">", ">=") else seconds + slack
    return Clause(f"{column} BETWEEN ? AND ?", [low, high])


def clock_slack(seconds: float) -> float:
    """Times compare by the local clock, which repeats an hour or two when it is put back."""
    hours = 2 * 3600
    if not 86_400 < seconds < 2**31:  # Not every system knows the zone then.
        return hours
    before, after = (time.localtime(seconds + each).tm_gmtoff for each in (-hours, hours))
    return 0.01 if before == after else hours


def _with_property(key: str, *conditions: Clause) -> Clause:
    """One of the conditions holds for a value of the property. Each is a range of the index."""
    select = "SELECT file_id FROM note_properties WHERE key_folded = ? AND "
    sql = " UNION ALL ".join(select + where for where, _ in conditions)
    return Clause(f"id IN ({sql})", [value for _, values in conditions for value in (key, *values)])


def _all(clauses: Iterable[Clause | None]) -> Clause | None:
    known = [clause for clause in clauses if clause]
    return joined("AND", known) if known else None
