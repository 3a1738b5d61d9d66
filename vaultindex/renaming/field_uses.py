"""A note's properties and inline fields, and which of them a rename would make into one."""

from collections import defaultdict
from typing import NamedTuple

from vaultindex.calls.call import to_json
from vaultindex.errors import VaultError
from vaultindex.formats.dataview.page import find_fields
from vaultindex.formats.markdown.records import Note

FRONTMATTER = 0
"""In place of a line."""
_MARKUP = "*_~` "


class Use(NamedTuple):
    key: str
    value: str
    line: int = FRONTMATTER
    item: int | None = None
    """The first line of the list item that it is on."""
    on_task: bool = False


def uses_of(note: Note) -> list[Use]:
    """Without the fields in code."""
    in_code = {n for code in note.code_blocks for n in range(code.line, code.last_line + 1)}
    items = {item.line + n: item.line for item in note.list_items for n in range(item.line_count)}
    return [Use(key, _as_inline(value)) for key, value in note.properties.items()] + [
        Use(field.key.strip(_MARKUP), field.value, line, items.get(line), on_task)
        for line, field, on_task in find_fields(note, note.text.split("\n"))
        if line >= note.body_line and line not in in_code
    ]


def _as_inline(value: object) -> str:
    if value in (None, []):
        return ""
    return value if isinstance(value, str) else to_json(value)


def repeated_lines(olds: list[Use], news: list[Use]) -> set[int]:
    """Where the old name has to stay. Renamed, it would turn the value into a list.

    Raises if the new name has another value.
    """
    is_merge = bool(news)
    if not is_merge:  # Two spellings of the old name become one as well.
        news = [use for use in olds if use.key == olds[0].key]
        olds = [use for use in olds if use.key != olds[0].key]
    # By item and value. The field of an item that is no task is also the note's.
    own: dict[int | None, dict[str, Use]] = defaultdict(dict)
    for new in news:
        own[new.item][new.value] = new
    of_note = {new.value: new for new in news if not new.on_task}
    lines = set()
    for old in olds:
        met = of_note if old.item is None else own[old.item]
        if not met and not old.on_task:
            met = own[None]
        if not met:
            continue
        rival = next((use for use in met.values() if use.value), None)
        if is_merge and rival and old.value and old.value not in met:
            raise VaultError(
                f"{_place(rival)} and {_place(old)} have different values. Remove one first."
            )
        lines.add(old.line)
    return lines


def _place(use: Use) -> str:
    where = "in the frontmatter" if use.line == FRONTMATTER else f"on line {use.line}"
    return f'"{use.key}" {where}'
