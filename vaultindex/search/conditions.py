"""A search in Obsidian's language as an SQL condition on `files`, and running SQL that has one."""

import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from vaultindex.index.rows.search import GAP, normalized
from vaultindex.query.clauses import Clause, all_of, at_or_under
from vaultindex.query.property_filter import property_clause, unquoted
from vaultindex.search.excerpts import Excerpt, shortened, written_lines
from vaultindex.search.matchers import MOST_MATCHES, Matcher, matcher
from vaultindex.search.operators import (
    AllOf,
    AnyOf,
    Comparison,
    Node,
    Not,
    Operator,
    Property,
    Regex,
    Words,
)
from vaultindex.text.folding import fold_case

_ASCII_WORD = re.compile("[0-9A-Za-z]{1,200}")


class Conditions:
    """Builds the conditions of one search. Text is tested in Python, by the SQL `text_matches`."""

    def __init__(self, db: sqlite3.Connection, has_text: str = "is_searched") -> None:
        """`has_text` is the condition for the files whose text counts."""
        self._db = db
        self._has_text = has_text
        self._tests: list[Matcher] = []
        self._shown: list[Matcher] = []
        self._failure: BaseException | None = None

    @contextmanager
    def running(self) -> Iterator[None]:
        """Raise a test's own error, which SQLite replaces with one that says nothing."""
        try:
            yield
        except sqlite3.OperationalError:
            if self._failure:
                raise self._failure from None
            raise

    def clause(self, node: Node, match_case: bool = False, shown: bool = True) -> Clause:
        """`shown` is false under a negation, whose matches are no reason for a hit."""
        match node:
            case AllOf() | AnyOf() | Not():
                shown = shown and not isinstance(node, Not)
                return _logic(node, lambda part: self.clause(part, match_case, shown))
            case Operator("match-case" | "ignore-case" as name, operand):
                return self.clause(operand, name == "match-case", shown)
            case Operator("path" | "file" as name, operand):
                return self._name(name, operand, match_case)
            case Operator("tag", operand):
                return self._tag(operand, shown)
            case Property(name, value):
                return self._property(name, value, match_case)
            case Words() | Regex():
                in_name = self._name("file", node, match_case, whole_words=True)
                return _any_of([in_name, self._content(node, match_case, shown)])
        return self._content(node, match_case, shown)

    def matches(self, note: int) -> list[Excerpt]:
        """The first lines of a note that show why it meets the conditions."""
        select = f"""SELECT c0 FROM notes_fts_content JOIN files USING (id)
                     WHERE id = ? AND {self._has_text}"""
        if not self._shown or not (row := self._db.execute(select, [note]).fetchone()):
            return []
        text = row[0].replace(GAP, "")
        found = sorted({line for each in self._shown for line in each(text) or ()})[:MOST_MATCHES]
        lines = written_lines(self._db, note, 1, text.split("\n")) if found else []
        return [Excerpt(line + 1, shortened(lines[line])) for line in found]

    def _name(
        self, operator: str, node: Node, match_case: bool, whole_words: bool = False
    ) -> Clause:
        if isinstance(node, Words) and not match_case and not (whole_words and node.quoted):
            name = "name_key || iif(is_note, '.md', '')"
            column = "path_key" if operator == "path" else name
            return Clause(f"instr({column}, ?)", [fold_case(node.text)])
        column = "files.path" if operator == "path" else "files.name"
        return self._test(matcher(node, match_case, whole_words), column)

    def _tag(self, node: Node, shown: bool) -> Clause:
        if isinstance(node, AllOf | AnyOf | Not):
            return _logic(node, lambda part: self._tag(part, shown and not isinstance(node, Not)))
        if isinstance(node, Words):
            if shown:
                self._shown.append(matcher(Operator("tag", node)))
            return tag_clause(node.text)
        where, params = self._test(matcher(node), "'#' || tag_folded")
        return Clause(f"files.id IN (SELECT file_id FROM note_tags WHERE {where})", params)

    def _property(self, name: Node, value: Node | None, match_case: bool) -> Clause:
        key = _plain_text(name)
        if key is None:
            tests = [self._test(matcher(name), "key_folded")]
        else:
            tests = [Clause("key_folded = ?", [fold_case(key)])]
        if key is not None and isinstance(value, Comparison):
            select, params = property_clause(key, value.operator, unquoted(value.value))
            tests.append(Clause(f"file_id IN ({select})", params))
        elif value is not None:
            tests.append(self._value(value, match_case))
        where, params = all_of(tests)
        return Clause(f"files.id IN (SELECT file_id FROM note_properties WHERE {where})", params)

    def _value(self, node: Node, match_case: bool) -> Clause:
        match node:
            case AllOf() | AnyOf() | Not():
                return _logic(node, lambda part: self._value(part, match_case))
            case Words("null", quoted=False):
                return Clause("value_folded IS NULL")
            case Words(text, quoted=True):
                if comparison := re.fullmatch(r"([<>]=?)\s*(-?[0-9.]+)", text):
                    is_number = "typeof(value_folded) IN ('integer', 'real')"
                    return Clause(
                        f"{is_number} AND value_folded {comparison[1]} 0 + ?", [comparison[2]]
                    )
                if not match_case:
                    text = fold_case(text)
                    return Clause("ifnull(value_folded, '') || '' IN (?, ?)", [text, f"[[{text}]]"])
        return self._test(matcher(node, match_case), "coalesce(value, value_folded, '') || ''")

    def _content(self, node: Node, match_case: bool, shown: bool) -> Clause:
        matches = matcher(node, match_case)
        if shown:
            self._shown.append(matches)
        # LIKE is many times quicker than a call to Python, and rules most notes out.
        tests: list[Clause] = [Clause("c0 LIKE ?", [pattern]) for pattern in _like_patterns(node)]
        if match_case or not _is_ascii_word(node):
            tests.append(self._test(matches, "c0"))
        where, params = all_of([Clause(self._has_text), *tests])
        return Clause(
            f"EXISTS (SELECT 1 FROM notes_fts_content WHERE id = files.id AND {where})", params
        )

    def _test(self, matches: Matcher, column: str) -> Clause:
        if not self._tests:
            # Defining a function makes SQLite prepare every statement again, so only where needed.
            self._db.create_function("text_matches", 2, self._text_matches)
        self._tests.append(matches)
        return Clause(f"text_matches(?, {column})", [len(self._tests) - 1])

    def _text_matches(self, number: int, text: str) -> bool:
        try:
            return self._tests[number](normalized(text.replace(GAP, ""))) is not None
        except BaseException as error:
            self._failure = error
            raise


def tag_clause(tag: str, few: bool = False) -> Clause:
    """The note has the tag or a child of it. `few` says that only a few notes will be tested."""
    within, params = at_or_under("tag_folded", fold_case(tag).strip().lstrip("#").rstrip("/"))
    tagged = f"SELECT file_id FROM note_tags WHERE {within}"
    return Clause(f"EXISTS ({tagged} AND file_id = id)" if few else f"id IN ({tagged})", params)


def lacks_tag(tag: str) -> Clause:
    where, params = tag_clause(tag)
    return Clause(f"NOT {where}", params)


def _logic(node: AllOf | AnyOf | Not, clause_of: Callable[[Node], Clause]) -> Clause:
    if isinstance(node, Not):
        where, params = clause_of(node.part)
        return Clause(f"NOT ({where})", params)
    clauses = list(map(clause_of, node.parts))
    return all_of(clauses) if isinstance(node, AllOf) else _any_of(clauses)


def _any_of(clauses: list[Clause]) -> Clause:
    return Clause(f"({' OR '.join(sql for sql, _ in clauses)})", all_of(clauses).parameters)


def _is_ascii_word(node: Node) -> bool:
    return isinstance(node, Words) and not node.quoted and bool(_ASCII_WORD.fullmatch(node.text))


def _plain_text(node: Node) -> str | None:
    """Of a property's name, such as `due date`, that is no search of its own."""
    parts = node.parts if isinstance(node, AllOf) else [node]
    words = [part.text for part in parts if isinstance(part, Words)]
    return " ".join(words) if len(words) == len(parts) else None


def _like_patterns(node: Node) -> Iterator[str]:
    """Patterns that every matching text meets. LIKE folds the case of ASCII only."""
    match node:
        case Words(text) if text.isascii():
            yield f"%{text[:200]}%"
        case AllOf(parts):
            for part in parts:
                yield from _like_patterns(part)
        case Operator(name, operand):
            if name.startswith("task"):
                yield "%[_]%"
            if name != "tag":
                yield from _like_patterns(operand)
