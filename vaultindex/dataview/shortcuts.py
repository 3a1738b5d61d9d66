"""SQL that holds wherever a common condition on a file or on a task's text may hold."""

from collections.abc import Callable

from vaultindex.dataview.context import Context
from vaultindex.dataview.dates import Date
from vaultindex.dataview.durations import DAY_MS
from vaultindex.dataview.expression_parser import parse_expression
from vaultindex.dataview.pages import FILE_TIMES, File
from vaultindex.dataview.syntax import Call, Chain, Expression, Variable, file_field
from vaultindex.dataview.values import Link, Value
from vaultindex.formats.dataview.inline_fields import EMOJI_SIGNS
from vaultindex.index.rows.links import name_key
from vaultindex.query.clauses import Clause

Known = Callable[[Expression], Value]
"""The value of an expression that is the same in every row, or else None."""

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "="}
_IN_TEXT = dict.fromkeys(("startswith", "endswith", "econtains"), "contains")
"""Not in a list, of which `startswith` makes another list."""
_TASK_SIGNS = "🔁🔺⏫🔼🔽⏬" + "".join(EMOJI_SIGNS.values())
_UNUSUAL = f"[^ -~{_TASK_SIGNS}]"
_HEADINGS = [parse_expression(f"meta({name}).subpath") for name in ("section", "header")]
_LOWERS_TO_ASCII = "GLOB '*[\u0130\u212a]*'"
_DAY_IN_NAME = "name GLOB '*[0-9][0-9][0-9][0-9]-[0-9][0-9]*' OR name GLOB '*" + "[0-9]" * 8 + "*'"


def _as_test(condition: Expression, known: Known) -> tuple[Expression, str, Value] | None:
    """What is tested, by which function or operator, and against what."""
    match condition:
        case Call(Variable("contains"), [Call(Variable("lower"), [subject]), other]):
            text = known(other)
            return subject, "icontains", text if isinstance(text, str) else None
        case Call(Variable(function), [subject, other]):
            return subject, function, known(other)
        case Chain(left, [(sign, right)]) if sign in _MIRRORED:
            if (value := known(right)) is not None:
                return left, sign, value
            return right, _MIRRORED[sign], known(left)
    return None


def files_for(context: Context, condition: Expression, known: Known) -> Clause | None:
    """A SELECT of the ids of the notes that may pass."""
    if not (parts := _as_test(condition, known)):
        return None
    subject, test, value = parts
    field = file_field(subject)
    if subject == Variable("file") and test == "=" and isinstance(value, File):
        field, value = "path", value.path
    if field == "link" and test == "=" and isinstance(value, Link):
        field, value = "path", context.whole_path(value)
    if field in ("name", "path", "folder"):
        return _by_path(test, value)
    if field in ("tags", "etags") and isinstance(value, str) and value.lstrip("#"):
        found = _mentioning("tags", test, value.removeprefix("#"))
        return _selected("file_id AS id FROM page_details", found)
    if field == "outlinks" and test in ("contains", "econtains") and isinstance(value, Link):
        return _linking_to(context.whole_path(value))
    if field in FILE_TIMES and test in _MIRRORED and isinstance(value, Date):
        return _selected("id FROM files", _near(FILE_TIMES[field], test, value))
    if field == "day" and test in ("=", ">", ">=") and isinstance(value, Date):
        with_field = "SELECT file_id FROM page_details WHERE day NOT NULL"
        return Clause(f"SELECT id FROM files WHERE {_DAY_IN_NAME} UNION ALL {with_field}")
    return None


def pages_by_field_for(context: Context, condition: Expression, known: Known) -> Clause | None:
    """As `files_for`, for a field that must hold some link or text."""
    stored = "CAST(value AS TEXT)"
    match _as_test(condition, known):
        case (Variable(name), "=" | "contains" | "econtains", Link() as link):
            found = _naming(stored, context.whole_path(link))
        case (Variable(name), "contains" | "icontains" as test, str(text)):
            found = _mentioning(stored, test, text)
        case _:
            return None
    if not found:
        return None
    # After a backslash, JSON spells a character otherwise.
    where = f"name = ? AND ({found.sql} OR instr({stored}, '\\'))"
    return _selected("file_id AS id FROM page_fields", Clause(where, [name, *found.parameters]))


def notes_of_items_for(context: Context, condition: Expression, known: Known) -> Clause | None:
    """As `files_for`, for a condition on where an item is, or on its links."""
    match _as_test(condition, known):
        case (Variable("path"), test, value):
            return _by_path(test, value)
        case (Variable("link" | "section" | "header"), "=", Link() as link):
            return _by_path("=", context.whole_path(link))
        case (Variable("outlinks"), "contains" | "econtains", Link() as link):
            found = _naming("'[[' || coalesce(obsidian_target, target)", context.whole_path(link))
            return _selected("file_id AS id FROM note_links", found)
        case (subject, test, str(heading)) if subject in _HEADINGS and heading.split():
            # A link has spaces in place of a heading's punctuation.
            found = _mentioning("text", _IN_TEXT.get(test, test), max(heading.split(), key=len))
            return _selected("file_id AS id FROM note_headings", found)
    return None


def item_text_for(condition: Expression, markdown: str, known: Known) -> Clause | None:
    """A test of an item's `markdown`."""
    match _as_test(condition, known):
        case (Variable("text"), test, value):
            return _mentioning(markdown, _IN_TEXT.get(test, test), value)
        case (Variable("tags"), "econtains", str(tag)) if tag.isascii() and tag.isprintable():
            return _tagged(markdown, tag)
        case (Variable("tags"), test, value):
            return _mentioning(markdown, test, value)
    return None


def _tagged(markdown: str, tag: str) -> Clause:
    """An equal tag that is spelt otherwise has an unusual character, first or after its start."""
    # Looking for one is slow, so only the tags with the same first letter are searched.
    start = tag[:2] if tag[:1] == "#" and tag[1:2].isalnum() else "#"
    return Clause(
        f"instr({markdown}, ?) OR {markdown} GLOB ? OR {markdown} GLOB ?",
        [tag, f"*#{_UNUSUAL}*", f"*{start}*{_UNUSUAL}*"],
    )


def emoji_date_for(name: str, conditions: list[Expression], markdown: str, known: Known) -> str:
    """A test that a task's `markdown` has that date's sign, and a day after it that may pass."""
    sign, *others = list(EMOJI_SIGNS[name])
    for other in others:
        markdown = f"replace({markdown}, '{other}', '{sign}')"
    tests = ["1"]
    for condition in conditions[:2]:
        match _as_test(condition, known):
            case (Variable(), test, Date() as date) if test in _MIRRORED:
                day = f"'{date.wall.date().isoformat()}'"  # Its zone may be a day or two away.
                if "<" not in test:
                    tests.append(f"julianday(day) >= julianday({day}) - 2")
                if ">" not in test:
                    tests.append(f"julianday(day) <= julianday({day}) + 2")
    # A LIMIT keeps SQLite from reading the task again for each use of it.
    return f"""EXISTS (
        SELECT 1 FROM (
            SELECT substr(ltrim(substr(text, instr(text, '{sign}') + 1)), 1, 10) AS day
            FROM (SELECT {markdown} AS text LIMIT 1) WHERE instr(text, '{sign}') LIMIT 1)
        WHERE date(day, '+0 days') IS NOT day OR {" AND ".join(tests)})"""


def _selected(ids: str, where: Clause | None) -> Clause | None:
    return where and Clause(f"SELECT {ids} WHERE {where.sql}", where.parameters)


def _by_path(test: str, value: Value) -> Clause | None:
    return _selected("id FROM files", _mentioning("path", _IN_TEXT.get(test, test), value))


def _mentioning(column: str, test: str, value: Value) -> Clause | None:
    """What is tested is a part of `column`, or a list of its parts."""
    if not (isinstance(value, str) and value.isprintable()):
        return None
    if test == "contains":
        return Clause(f"instr({column}, ?) > 0", [value])
    if test == "icontains" and value.isascii():
        sql = f"instr(lower({column}), ?) > 0 OR {column} {_LOWERS_TO_ASCII}"
        return Clause(sql, [value.lower()])
    if test in ("econtains", "=") and value.isascii():
        return Clause(f"instr({column}, ?) > 0 OR {_is_unusual(column)}", [value])
    return None


def _is_unusual(column: str) -> str:
    """Text beyond printable ASCII, a task's signs aside, may equal one spelt otherwise."""
    if column in ("path", "text"):  # They seldom have signs, and this is several times sooner.
        # JSON escapes control characters, but for 127.
        is_longer = f"length(CAST(json_quote({column}) AS BLOB)) > length({column}) + 2"
        return f"{is_longer} OR instr({column}, char(127))"
    return f"{column} GLOB '*{_UNUSUAL}*'"


def _naming(text: str, path: str) -> Clause | None:
    """`text` may have a `[[link` that leads to `path`."""
    name = name_key(path.rpartition("/")[2])
    if not (path.isascii() and path.isprintable()):
        return None
    # It may also be spelt otherwise, or name no file, as [[#Heading]] does.
    return Clause(
        f"""instr(lower({text}), ?) OR length(CAST({text} AS BLOB)) > length({text})
            OR {text} || ']' GLOB '*[[][[][]#.| ]*'""",
        [name],
    )


def _linking_to(path: str) -> Clause | None:
    """A link that is broken in its own note is looked up again from the query's."""
    if not (path.isascii() and path.isprintable()):
        return None
    return Clause(
        f"""SELECT file_id AS id FROM note_links
            WHERE target_id IN (SELECT id FROM files WHERE path = ? OR {_is_unusual("path")})
            UNION ALL SELECT file_id FROM note_links INDEXED BY inlinks
            WHERE target_id IS NULL OR obsidian_target NOT NULL""",
        [path],
    )


def _near(column: str, sign: str, date: Date) -> Clause:
    """With room for `mday` and `cday`, which leave out the time of day."""
    first, last = ((date.ms + days * DAY_MS) / 1000 for days in (-0.01, 2))
    if sign == "=":
        return Clause(f"{column} BETWEEN ? AND ?", [first, last])
    return Clause(f"{column} <= ?", [last]) if "<" in sign else Clause(f"{column} >= ?", [first])
