"""An agent task's file: `key: value` lines between fences, then the description.

telos-mcp quotes nothing, so its files are often not YAML, or mean something else as YAML
(`metadata_pr: #42`). Each key is therefore read on its own, and a one-line value is its own text
unless it is properly quoted.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from vaultindex.errors import VaultError
from vaultindex.formats.conflicts import conflict_lines
from vaultindex.formats.markdown.frontmatter import read_properties, split_frontmatter
from vaultindex.text.lines import split_lines, with_lf

FINISHED = ("completed", "cancelled")
STATUSES = ("pending", "in_progress", *FINISHED)
PRIORITIES = range(5)
DEFAULT_PRIORITY = 2
METADATA_PREFIX = "metadata_"
# Fifteen digits are the most that a JavaScript client holds exactly.
ID_PATTERN = "[0-9]{1,15}"

_STATUS_SPELLINGS = {"todo": "pending", "done": "completed", "complete": "completed"}
_STATUS_SPELLINGS["canceled"] = "cancelled"
_PRIORITY_WORDS = {"urgent": 0, "highest": 0, "high": 1, "low": 3, "lowest": 4}
_UID = re.compile(r"[\w-]{4,64}")
_ID_AND_UID = re.compile(rf"({ID_PATTERN})=({_UID.pattern})")
_LINKED_ID = re.compile(rf"(?:#|\[*+(?:[^|]*/)?)({ID_PATTERN})(?:[-\]|].*)?")
_NUMBERED_NAME = re.compile(rf"(?!\d{{4}}-\d\d-\d\d(?!\d))({ID_PATTERN})(?:-.*)?\.md", re.I)
_ID = re.compile(rf"#?({ID_PATTERN})")
_KEY_LINE = re.compile(r"""("[^"]*"|'[^']*'|[^\s#:-][^:]*):(.*)""")
_QUOTED = r""""(?>(?:[^"\\]|\\.)*)"|'(?>(?:[^']|'')*)'"""
_QUOTED_VALUE = re.compile(rf"({_QUOTED})(?:\s++#\s.*)?")
_LIST_ITEM = re.compile(rf"\s*+((?:{_QUOTED})(?=\s*+(?:,|$))|[^,]++)")
# A comment starts with "# ", or with any "#" after a list. Elsewhere "#42" is text.
_QUOTED_ITEM_OR_COMMENT = re.compile(
    rf"(?<![^\s\[,])(?:{_QUOTED})|(?P<comment>(?<!\S)#(?!\S)|(?<=\] )#)"
)
_ANY_COMMENT = re.compile(r"\s#")
_ONE_WORD_KEYS = ("status", "created", "updated", "priority", "uid")
_KEYS_WITHOUT_FREE_TEXT = (*_ONE_WORD_KEYS, "id", "blockedby", "blocks", "tags", "parent", "uids")
# These decide who may take a task, and when.
_DECIDING_KEYS = ("status", "owner", "blockedby", "parent", "tags", "priority")


@dataclass
class TaskFile:
    id: int | None = None
    subject: str | None = None
    status: str | None = None
    """One of STATUSES, or as written."""
    created: str = ""
    updated: str = ""
    owner: str = ""
    active_form: str = ""
    blocked_by: list[int] = field(default_factory=list)
    blocks: list[int] = field(default_factory=list)
    priority: int | None = None
    parent: int | None = None
    uid: str | None = None
    """Random, so that it stays unique when clones of a vault hand out the same id."""
    uids: dict[str, str] = field(default_factory=dict)
    """Of its blockers and its parent, by their ids."""
    tags: list[str] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)
    description: str = ""
    problems: list[str] = field(default_factory=list)

    def fields(self) -> dict[str, Any]:
        """What a caller can set, by frontmatter key. An empty owner or activeForm has no line."""
        return {
            "subject": self.subject,
            "status": self.status,
            "owner": self.owner or None,
            "activeForm": self.active_form or None,
            "priority": self.priority,
            "tags": self.tags,
            **{METADATA_PREFIX + name: value for name, value in self.metadata.items()},
        }


class KeyLines(NamedTuple):
    key: str
    value: str
    """What follows the colon on the key's own line."""
    start: int
    more: list[str]
    """The further lines of a block list, a nested value or wrapped text."""

    @property
    def stop(self) -> int:
        return self.start + 1 + len(self.more)


def id_in_name(name: str) -> int | None:
    """The 7 of `7.md` and `7-fix-login.md`. A name that starts with a date has none."""
    numbered = _NUMBERED_NAME.fullmatch(name)
    return int(numbered[1]) if numbered else None


def parse_task_file(text: str) -> TaskFile:
    """Whatever the text says about a task; what cannot be read is in `problems`."""
    frontmatter = split_frontmatter(text)
    if frontmatter is None:
        return TaskFile()
    lines = split_lines(text)
    task = TaskFile(description=trim_description("".join(lines[frontmatter.lines :])))
    entries, strays = entries_of(lines[: frontmatter.lines - 1])
    if conflict := next(conflict_lines("".join(lines[: frontmatter.lines])), None):
        task.problems.append(f"line {conflict} starts a git merge conflict.")
        strays = []
    else:
        task.problems += _contradictions(entries)
    task.problems += [f'line {number} is not "key: value".' for number in strays[:1]]
    for entry in entries:
        try:
            _read_entry(task, entry)
        except VaultError as error:
            task.problems.append(f"{entry.key} on line {entry.start + 1} cannot be read: {error}")
    return task


def _contradictions(entries: list[KeyLines]) -> list[str]:
    firsts: dict[str, KeyLines] = {}
    problems = []
    for entry in entries:
        if (key := key_identity(entry.key)) in _DECIDING_KEYS:
            first = firsts.setdefault(key, entry)
            if (first.value, first.more) != (entry.value, entry.more):
                lines = f"{first.start + 1} and {entry.start + 1}"
                problems.append(f"{entry.key} is on lines {lines}. Keep one of them.")
    return problems


def trim_description(text: str) -> str:
    """Without the blank lines around it; the first line keeps its indentation."""
    text = with_lf(text).rstrip()
    return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]


def key_identity(key: str) -> str:
    """Equal for the spellings of one key. Only the names of metadata are case-sensitive."""
    return key if key.startswith(METADATA_PREFIX) else key.lower()


def entries_of(lines: list[str]) -> tuple[list[KeyLines], list[int]]:
    """The keys after the opening fence, and the numbers of the lines that belong to none."""
    entries: list[KeyLines] = []
    strays: list[int] = []
    entry = None
    for number, line in enumerate(lines[1:], 1):
        if key_line := _KEY_LINE.match(line):
            entry = KeyLines(_unquoted(key_line[1].strip()), key_line[2].strip(), number, [])
            entries.append(entry)
        elif entry and _continues(entry.value, line):
            entry.more.extend(lines[entry.stop : number + 1])
        elif line.strip()[:1] not in ("", "#"):
            entry = None
            strays.append(number + 1)
    return entries, strays


def _continues(value: str, line: str) -> bool:
    first = line.lstrip()[:1]
    if line[0].isspace():
        return bool(first) and (first != "#" or value[:1] in ("|", ">"))
    is_list_item = first == "-" and (not value or value.startswith("#"))
    closes_a_list = first == "]" and value.startswith("[")
    return is_list_item or closes_a_list


def _read_entry(task: TaskFile, entry: KeyLines) -> None:
    match key_identity(entry.key):
        case "id":
            task.id = next(iter(ids_in(entry)), None)
        case "subject":
            task.subject = _text(entry)
        case "status":
            written = _word(entry)
            status = "_".join(written.lower().replace("-", " ").split())
            status = _STATUS_SPELLINGS.get(status, status)
            task.status = status if status in STATUSES else written or None
        case "created":
            task.created = _word(entry)
        case "updated":
            task.updated = _word(entry)
        case "owner":
            value = _without_comment(entry.value)
            task.owner = "" if _is_null(value) else _text(entry._replace(value=value))
        case "activeform":
            task.active_form = "" if _is_null(entry.value) else _text(entry)
        case "blockedby":
            task.blocked_by = list(dict.fromkeys(task.blocked_by + ids_in(entry)))
        case "blocks":
            task.blocks = ids_in(entry)
        case "priority" | "parent" | "uid" | "uids":
            with suppress(VaultError):
                _read_team_entry(task, entry)
        case "tags":
            task.tags = _items(entry)
        case key if key.startswith(METADATA_PREFIX):
            task.metadata[key.removeprefix(METADATA_PREFIX)] = _value(entry)


def _read_team_entry(task: TaskFile, entry: KeyLines) -> None:
    """An older file may use these keys in its own way, so what does not fit is left unread."""
    match key_identity(entry.key):
        case "priority":
            word = _word(entry).lower()
            if re.fullmatch("p?[0-4]", word):
                task.priority = int(word[-1])
            else:
                task.priority = _PRIORITY_WORDS.get(word)
        case "parent":
            linked = _LINKED_ID.fullmatch(_unquoted(_without_comment(entry.value))[:300])
            task.parent = int(linked[1]) if linked else None
        case "uid":
            task.uid = _word(entry) if _UID.fullmatch(_word(entry)) else None
        case "uids":
            pairs = filter(None, map(_ID_AND_UID.fullmatch, _items(entry)))
            task.uids = {pair[1]: pair[2] for pair in pairs}


def _is_null(value: str) -> bool:
    return value in ("null", "~")


def _unquoted(value: str) -> str:
    quoted = _QUOTED_VALUE.fullmatch(value)
    if not quoted:
        return value
    if value[0] == "'":
        return quoted[1][1:-1].replace("''", "'")
    if "\\" not in quoted[1]:
        return quoted[1][1:-1]
    try:
        return str(read_properties(f"value: {quoted[1]}")["value"])
    except VaultError:
        return value


def _value(entry: KeyLines) -> Any:
    if not entry.more:
        return _unquoted(entry.value)
    return read_properties(f"value: {entry.value}\n{''.join(entry.more)}").get("value")


def _text(entry: KeyLines) -> str:
    value = _value(entry)
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if isinstance(value, dict):
        raise VaultError("it is not text.")
    return "" if value is None else str(value)


def _word(entry: KeyLines) -> str:
    return "".join(_items(entry._replace(value=_ANY_COMMENT.split(entry.value)[0].rstrip())))


def _items(entry: KeyLines) -> list[str]:
    """The items of `[a, b]`, `a, b` or a block list, each once."""
    more = [line.strip() for line in entry.more if line.strip()[:1] not in ("", "#")]
    if more and all(line[0] == "-" for line in more):
        items = [_without_comment(line[1:].strip()) for line in more]
    else:
        written = " ".join(map(_without_comment, [entry.value, *more])).strip()
        if written.startswith("[") and not written.endswith("]"):
            raise VaultError('the list has no closing "]".')
        if _is_null(written):
            return []
        items = _LIST_ITEM.findall(written[1:-1].strip() if written[:1] == "[" else written)
    return list(dict.fromkeys(filter(None, (_unquoted(item.strip()) for item in items))))


def _without_comment(value: str) -> str:
    comments = (found for found in _QUOTED_ITEM_OR_COMMENT.finditer(value) if found["comment"])
    comment = next(comments, None)
    return value[: comment.start()].rstrip() if comment else value


def comments_of(entry: KeyLines) -> tuple[str, list[str]]:
    """What to keep when the value is replaced: the end of its line, and lines to put below it."""
    key = key_identity(entry.key)
    value = _without_comment(entry.value)
    if quoted := _QUOTED_VALUE.fullmatch(entry.value):
        value = quoted[1]
    elif key in _ONE_WORD_KEYS:
        value = _ANY_COMMENT.split(value)[0].rstrip()
    trailing = entry.value[len(value) :]
    more = [] if value.startswith(("|", ">")) else [line.strip() for line in entry.more]
    below = [
        line if line.startswith("#") else line[len(_without_comment(line)) :].strip()
        for line in more
    ]
    if key not in _KEYS_WITHOUT_FREE_TEXT:
        # After unquoted text, a comment would be read as part of the new value.
        trailing, below = "", [trailing.strip(), *below]
    elif trailing.startswith("#"):
        trailing = f" {trailing}"
    return trailing, [comment for comment in below if comment]


def ids_in(entry: KeyLines) -> list[int]:
    ids = []
    for item in _items(entry):
        if not (number := _ID.fullmatch(item)):
            raise VaultError(f'"{item[:40]}" is not a task id.')
        ids.append(int(number[1]))
    return list(dict.fromkeys(ids))
