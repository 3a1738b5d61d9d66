"""One task line, in emoji or Dataview form, read as the Tasks plugin reads it.

The plugin peels fields and tags off the end of the line until it meets something else. Dates and
a priority that this misses are then looked for in the whole line.
"""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from vaultindex.formats.markdown.checkbox import CHECKBOX
from vaultindex.formats.tasks.recurrence import normalise_rule
from vaultindex.formats.tasks.settings import Status, TaskSettings, real_date

PRIORITIES = {"highest": "🔺", "high": "⏫", "medium": "🔼", "low": "🔽", "lowest": "⏬"}
DATES = ("created", "start", "scheduled", "due", "cancelled", "done")

_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_ID = "[a-zA-Z0-9_-]++"
FIELDS = {
    # In the order that the plugin writes them: the emoji (usual one first), Dataview key and value.
    "id": ("🆔", "id", _ID),
    "depends_on": ("⛔", "dependsOn", f"{_ID}(?>(?: *+, *+{_ID})*)"),
    "priority": ("".join(PRIORITIES.values()), "priority", "|".join(PRIORITIES)),
    "recurrence": ("🔁", "repeat", "[a-zA-Z0-9, !]++"),
    "on_completion": ("🏁", "onCompletion", "[a-zA-Z]++"),
    "created": ("➕", "created", _DATE),
    "start": ("🛫", "start", _DATE),
    "scheduled": ("⏳⌛", "scheduled", _DATE),
    "due": ("📅📆🗓", "due", _DATE),
    "cancelled": ("❌", "cancelled", _DATE),
    "done": ("✅", "completion", _DATE),
}

# The plugin tries each of these in turn, for at most 21 rounds.
_TURNS = {
    name: turn
    for turn, name in enumerate(
        ("priority", *reversed(DATES), "recurrence", "on_completion", "tag", "id", "depends_on")
    )
}
_ROUNDS = 21
_PRIORITY_NAMES = {emoji: name for name, emoji in PRIORITIES.items()}
_EMOJI = "".join(emoji for emoji, _, _ in FIELDS.values())
_BLOCK_LINK = re.compile(r" \^[a-zA-Z0-9-]+")
_TAG = re.compile(r'#(?<!\S#)[^ !@#$%^&*(),.?":{}|<>]+')

Field = tuple[str, str, int, int]
"""Name (a key of FIELDS, or "tag"), value as written, and the columns where it starts and stops."""


@dataclass(slots=True)
class TaskLine:
    status: Status
    description: str
    """Keeps its tags and the global filter."""
    tags: list[str]
    """With `#` and duplicates, without the global filter."""
    passes_global_filter: bool
    block_link: str | None
    symbol_column: int
    text_span: tuple[int, int]
    """The columns of the text between the checkbox and `trailing`."""
    trailing: list[Field]
    """The fields and tags at the end of the line, from right to left."""
    priority: str | None = None
    """A key of PRIORITIES."""
    due: str | None = None
    """As written, like the other dates: `real_date` tells an impossible one."""
    scheduled: str | None = None
    start: str | None = None
    created: str | None = None
    done: str | None = None
    cancelled: str | None = None
    recurrence: str | None = None
    """In the plugin's wording."""
    on_completion: str | None = None
    id: str | None = None
    depends_on: tuple[str, ...] = ()

    def reference_date(self, settings: TaskSettings) -> str | None:
        """The date that a recurrence steps from."""
        if settings.remove_scheduled_on_recurrence:
            return self.due or self.start or self.scheduled
        return self.due or self.scheduled or self.start


def parse_task_line(line: str, settings: TaskSettings) -> TaskLine | None:
    """None if there is no checkbox. A line without the global filter is parsed all the same."""
    checkbox = CHECKBOX.match(line)
    if not checkbox:
        return None
    start = checkbox.end()
    body = line[start:].rstrip()
    block_link = None
    if "^" in body and _BLOCK_LINK.fullmatch(body, max(body.rfind("^") - 1, 0)):
        body, _, block_link = body.rpartition(" ")
        body = body.rstrip()

    description, trailing = _peel(body, start, settings.dataview)
    global_filter = settings.global_filter and settings.global_filter_in(body)
    task = TaskLine(
        settings.status(checkbox[1]),
        description,
        [],
        global_filter in body,
        block_link,
        checkbox.start(1),
        (start, start + len(description)),
        trailing,
    )
    tags = ""
    for name, value, _, _ in trailing:
        if name == "tag":
            tags = f" {value}{tags}"
        elif name == "depends_on":
            task.depends_on = tuple(value.replace(" ", "").split(","))
        else:
            setattr(task, name, value)
    if tags:
        task.description = description = (description + tags).lstrip()
    if "#" in description:
        found = map(str.rstrip, _TAG.findall(description))
        task.tags = [tag for tag in found if tag != global_filter]
    if "::" in description or (not description.isascii() and _any_emoji().search(description)):
        for name, value, _, _ in fields_anywhere(body):
            if getattr(task, name) is None:
                setattr(task, name, value)

    if task.on_completion:
        action = task.on_completion.lower()
        task.on_completion = action if action in ("keep", "delete") else None
    if task.recurrence:
        rule = normalise_rule(task.recurrence)
        reference = task.reference_date(settings)
        steps = rule and (not reference or real_date(reference) or rule.endswith(" when done"))
        task.recurrence = rule if steps else None
    return task


def without_tags(description: str, *kept: str) -> str:
    """Each tag but the `kept` goes, with the space before it."""

    def unless_kept(tag: re.Match[str]) -> str:
        return tag[0] if tag[0].strip() in kept else ""

    return re.sub(rf"\s?{_TAG.pattern}", unless_kept, description).strip()


def _peel(text: str, offset: int, dataview: bool) -> tuple[str, list[Field]]:
    fields: list[Field] = []
    last_field = _last_field(dataview).match
    rounds, last_turn = 1, -1
    while True:
        # Both tests are far quicker than a regex that fails.
        match = last_field(text) if ("::" in text if dataview else not text.isascii()) else None
        if match:
            name = match.lastgroup or ""
            value, at = match[name], match.end(1)
            if name == "priority" and not dataview:
                value = _PRIORITY_NAMES[text[at]]
        if not match or text[at - 1] != " ":
            # In "#a⏫" both a tag and a field end the text: the one whose turn is next wins.
            tag = _TAG.fullmatch(text, text.rfind("#")) if "#" in text else None
            if tag and (not match or _is_next("tag", name, last_turn)):
                name, value, at = "tag", tag[0], tag.start()
            elif not match:
                return text, fields
        turn = _TURNS[name]
        if turn <= last_turn and (rounds := rounds + 1) > _ROUNDS:
            return text, fields
        last_turn = turn
        fields.append((name, value, offset + at, offset + len(text)))
        text = text[:at].rstrip()


def _is_next(name: str, other: str, last_turn: int) -> bool:
    wait, others_wait = ((_TURNS[each] - last_turn - 1) % len(_TURNS) for each in (name, other))
    return wait < others_wait


@cache
def _last_field(dataview: bool) -> re.Pattern[str]:
    """Group 1 is the text before the field. It runs to the end and backs up to the last marker."""
    if dataview:
        fields = "|".join(f"{key}:: *+(?P<{n}>{value})" for n, (_, key, value) in FIELDS.items())
        opening = r"(?:\[(?=[^)]*\Z)|\((?=[^\]]*\Z))"
        return re.compile(rf"(?s)((?>.*(?=[\[(]))){opening} *+(?:{fields}) *+[\])](?: *+,)?\Z")
    fields = "|".join(
        f"[{emoji}]\ufe0f?" + (f"(?P<{name}>)" if name == "priority" else f" *+(?P<{name}>{value})")
        for name, (emoji, _, value) in reversed(FIELDS.items())
    )
    # Values are ASCII, so the last character that is not must be the emoji.
    return re.compile(rf"(?s)((?>.*(?=[^\x00-\x7f\ufe0f])))(?:{fields})\Z")


@cache
def _any_emoji() -> re.Pattern[str]:
    return re.compile(f"[{_EMOJI}]")


@cache
def _loose_field() -> tuple[re.Pattern[str], dict[str, str]]:
    """The regex, and the name that each of its emoji and keys stands for."""
    names = {marker: name for name in DATES for marker in (*FIELDS[name][0], FIELDS[name][1])}
    names["done"] = "done"
    emoji = "".join(marker for marker in names if len(marker) == 1)
    keys = "|".join(marker for marker in names if len(marker) > 1)
    priority_emoji, _, priority_names = FIELDS["priority"]
    space = r"[\s\u200b\u2060\ufeff]*+"
    regex = (
        rf"([{emoji}])\ufe0f?{space}({_DATE})(?![0-9])"
        rf"|()([{priority_emoji}])\ufe0f?"
        rf"|[\[(]{space}({keys})::{space}({_DATE}){space}[\])]"
        rf"|[\[(]{space}(priority)::{space}({priority_names}){space}[\])]"
    )
    return re.compile(regex), names


def fields_anywhere(text: str) -> Iterator[Field]:
    """Every date and priority outside code spans, in either form, from left to right."""
    regex, names = _loose_field()
    code = _code_span_edges(text) if "`" in text else []
    for match in regex.finditer(text):
        if bisect(code, match.start()) % 2 == 0:
            last = match.lastindex or 0
            marker, value = match.group(last - 1, last)
            yield names.get(marker, "priority"), _PRIORITY_NAMES.get(value, value), *match.span()


def _code_span_edges(text: str) -> list[int]:
    """Start, stop, start, stop... A run of backticks is closed by the next run of its length."""
    runs = [match.span() for match in re.finditer("`+", text)]
    later: dict[int, list[int]] = {}
    for start, stop in reversed(runs):
        later.setdefault(stop - start, []).append(stop)
    edges: list[int] = []
    for start, stop in runs:
        later[stop - start].pop()
        opening = start + 1 if text[start - 1 : start] == "\\" else start
        if not (edges and start < edges[-1]) and (closers := later.get(stop - opening)):
            edges += (opening, closers[-1])
    return edges
