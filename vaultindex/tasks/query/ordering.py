"""What `sort by` and `group by` mean, as SQL over the same tables as the filters."""

from datetime import date
from typing import NamedTuple

from vaultindex.dates.languages import WEEKDAYS
from vaultindex.formats.tasks.settings import STATUS_TYPES
from vaultindex.index.rows.tasks import DATE_BITS, NEVER_DUE, PRIORITY_ORDER
from vaultindex.tasks.query.filters import (
    HAPPENS,
    SHARED_TEXTS,
    TEXTS,
    Column,
    is_real,
    task_column,
)

_FOLDER = Column("files", "f", "folder")
_NAME = Column("files", "f", "name")
_PATH = Column("task_notes", "n", "path")
_PATH_ORDER = Column("task_notes", "n", "path_order")
_NAME_ORDER = Column("task_notes", "n", "name_order")
# Not status.name, which has no index.
_ORDERED_BY_VALUE = {name: SHARED_TEXTS[name] for name in ("heading", "recurrence", "id")}


class Key(NamedTuple):
    sql: str
    descending: bool = False
    calls_python: bool = False
    column: Column | None = None
    """Set if the key depends on that column alone."""
    initials: str = ""
    """A text in the index with the same first letters as the one that the key collates."""
    values: tuple[str, ...] = ()
    """If it has only a few: a cheap test for each, from the least."""
    least: str = ""
    """A cheap test for the tasks that have the least value."""

    def reversed(self, reverse: bool = True) -> "Key":
        return self._replace(descending=self.descending != reverse)

    def __str__(self) -> str:
        return f"{self.sql} DESC" if self.descending else self.sql


class Grouping(NamedTuple):
    name: str
    order: Key
    """It differs for any two groups."""
    items: str = ""
    """A JSON list, if a task can be in several groups. `name` and `order` then use `{item}`."""

    @property
    def first(self) -> Key:
        """The `order` of a task's first group."""
        if not self.items:
            return self.order
        return self.order._replace(sql=f"first_group_key({self.items}, {self.order.descending})")


def _case(value: str, results: list[object]) -> str:
    """`results[value]`."""
    branches = " ".join(f"WHEN {at} THEN {result!r}" for at, result in enumerate(results))
    return f"CASE {value} {branches} END"


def urgency(today: date) -> str:
    """The plugin's sum, step for step: its ties and near ties depend on the rounding."""
    day = today.toordinal()
    weights = _case("priority", [1.5, 1, 0.65, 0.325, 0, -0.3])
    return (
        f"(12 * CASE WHEN t.due_day = {NEVER_DUE} THEN 0 WHEN t.due_day <= {day - 7} THEN 1"
        f" WHEN t.due_day > {day + 14} THEN 0.2 ELSE ({day + 14} - t.due_day) * 0.8 / 21 + 0.2 END"
        f" + 5 * {is_scheduled(today)} - 3 * {starts_later(today)} + 6 * {weights})"
    )


def most_urgent(today: date) -> Key:
    return Key(urgency(today), descending=True)


def is_scheduled(today: date) -> str:
    return f"(planned & {DATE_BITS['scheduled']} AND t.scheduled <= '{today}')"


def starts_later(today: date) -> str:
    return f"(planned & {DATE_BITS['start']} AND t.start > '{today}')"


def date_order(name: str) -> str:
    """Impossible dates, then real ones, then none."""
    if name == "happens":
        earliest = ", ".join(f"iif({is_real(each)}, t.{each}, '~')" for each in HAPPENS)
        return f"min({earliest})"
    return f"CASE WHEN t.{name} IS NULL THEN '~' WHEN {is_real(name)} THEN t.{name} ELSE '' END"


def _collated(text: str, column: Column | None = None, initials: str = "") -> Key:
    return Key(f"sort_key({text})", calls_python=True, column=column, initials=initials)


def _by_text(name: str) -> Key:
    return _collated(TEXTS[name].value, _ORDERED_BY_VALUE.get(name))


def _by_name(name: str, column: Column | None = None, initials: str = "") -> Grouping:
    key = Key(f"group_key({name})", calls_python=True, column=column, initials=initials)
    return Grouping(name, key)


def _by_path(name: str, column: Column) -> Grouping:
    escaped = rf"replace(replace({name}, '\', '\\'), '_', '\_')"
    return _by_name(escaped, column, f"{column.alias}.{column.name}")._replace(name=name)


def _by_day(name: str) -> Key:
    return Key(date_order(name), column=task_column(name) if name in DATE_BITS else None)


def _by_rank(column: str, count: int) -> Key:
    return Key(column, values=tuple(f"{column} = {rank}" for rank in range(count)))


_DATES = (*DATE_BITS, "happens")
_IS_DONE = f"status >= {STATUS_TYPES.index('DONE')}"
BY_STATUS = _by_rank("status", len(STATUS_TYPES))
_BY_PRIORITY = _by_rank("priority", len(PRIORITY_ORDER))
_NOT_DONE = f"status < {STATUS_TYPES.index('DONE')}"

_STEM = "substr(f.name, 1, length(f.name) - 3)"


def sorts(today: date) -> dict[str, Key]:
    texts = ("status.name", "id", "heading")
    description = TEXTS["description"]
    return {
        **{name: _by_day(name) for name in _DATES},
        **{name: _by_text(name) for name in texts},
        "filename": _collated(TEXTS["filename"].value, _NAME, "f.name"),
        "status": Key(_IS_DONE, values=(_NOT_DONE, _IS_DONE)),
        "status.type": BY_STATUS,
        "priority": _BY_PRIORITY,
        "urgency": most_urgent(today),
        "recurring": Key("t.recurrence IS NULL"),
        "path": Key("n.path_order", column=_PATH_ORDER),
        "description": _collated(f"unwrapped({description.value})", initials=description.key),
        "random": Key(f"shuffle_key('{today} ', t.description)", calls_python=True),
        "tag": tag_sort(1),
    }


def tag_sort(number: int) -> Key:
    return Key(f"tag_key(t.tags, {number})", calls_python=True)


def script_sort(number: int) -> Key:
    return Key(f"script_result({number}, t.rowid)", calls_python=True)


def script_grouping(number: int) -> Grouping:
    # SQLite may ask about a task before it sees that the task is no match.
    items = f"coalesce(script_result({number}, t.rowid), json_array(''))"
    return Grouping("shown_name({item})", _by_name("{item}").order, items)


def default_order(today: date) -> list[Key]:
    """What follows every `sort by`. The last two keys stand for the plugin's stable sort."""
    rest = (date_order("due"), "priority", "n.path_order", "n.path", "t.line")
    return [Key("status"), most_urgent(today), *map(Key, rest)]


def groupings(today: date) -> dict[str, Grouping]:
    """Groups sort by the names that the plugin gives them, markup included."""
    priorities: list[object] = [
        f"{name.replace('none', 'normal').title()} priority" for name in PRIORITY_ORDER
    ]
    by_score = Key(f"score_key({urgency(today)})", descending=True, calls_python=True)
    heading = f"'#' || t.heading || '|' || {_STEM} || ' > ' || t.heading"
    by_tag = _by_name("{item}").order._replace(least="t.tags = ''")
    named = {
        "status.name": TEXTS["status.name"].value,
        "id": TEXTS["id"].value,
        "recurrence": "coalesce(t.recurrence, 'None')",
        "heading": "coalesce(nullif(t.heading, ''), '(No heading)')",
    }
    backlink = f"'[[' || {_STEM} || coalesce({heading}, '') || ']]'"
    return {
        **{field: _by_name(name, _ORDERED_BY_VALUE.get(field)) for field, name in named.items()},
        "recurring": Grouping(
            "iif(t.recurrence IS NULL, 'Not Recurring', 'Recurring')", Key("t.recurrence NOT NULL")
        ),
        "backlink": _by_name(backlink, initials="f.name"),
        "path": _by_path("substr(n.path, 1, length(n.path) - 3)", _PATH),
        "root": _by_path(TEXTS["root"].value, _FOLDER),
        "folder": _by_path(TEXTS["folder"].value, _FOLDER),
        "filename": Grouping(f"'[[' || {_STEM} || ']]'", Key("n.name_order", column=_NAME_ORDER)),
        **{field: _by_date(field) for field in _DATES},
        "status": Grouping(
            f"iif({_IS_DONE}, 'Done', 'Todo')", Key(_NOT_DONE, values=(_IS_DONE, _NOT_DONE))
        ),
        "status.type": Grouping(_case("status", list(STATUS_TYPES)), BY_STATUS),
        "priority": Grouping(_case("priority", priorities), _BY_PRIORITY),
        "urgency": Grouping(f"printf('%.2f', {urgency(today)})", by_score),
        "tags": Grouping("{item}", by_tag, items="tag_groups(t.tags)"),
    }


def _by_date(field: str) -> Grouping:
    day = date_order(field)
    weekday = _case(f"(strftime('%w', {day}) + 6) % 7", list(WEEKDAYS))
    name = (
        f"CASE {day} WHEN '~' THEN 'No {field} date' WHEN '' THEN 'Invalid {field} date'"
        f" ELSE {day} || ' ' || {weekday} END"
    )
    return Grouping(name, _by_day(field))
