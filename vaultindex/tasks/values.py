"""What a caller gives for a task, as the text and fields to write."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date

from vaultindex.dates.phrases import parse_date_to_write
from vaultindex.errors import VaultError
from vaultindex.formats.markdown.checkbox import CHECKBOX
from vaultindex.formats.tasks.fields import read_task
from vaultindex.formats.tasks.line import PRIORITIES, TaskLine, without_tags
from vaultindex.formats.tasks.recurrence import is_read_whole, normalise_rule
from vaultindex.formats.tasks.settings import TaskSettings, real_date
from vaultindex.redaction.secrets import refuse_secrets

_LINE_BREAK_OR_CONTROL = re.compile(r"[\x00-\x08\n-\x1f\x85\u2028\u2029]")


@dataclass(frozen=True)
class Values:
    today: date
    description: str | None
    tags: list[str] | None
    priority: str | None
    recurrence: str | None
    dates: Mapping[str, str | None]
    keep_secrets: bool

    @property
    def changes_text(self) -> bool:
        return self.description is not None or self.tags is not None

    def fields(self, present: Mapping[str, str | None] | None = None) -> dict[str, str | None]:
        """Those that were given. None clears one. `present` holds the task's dates so far."""
        given = {"priority": self.priority, "recurrence": self.recurrence, **self.dates}
        fields: dict[str, str | None] = {}
        for name, text in given.items():
            value = " ".join((text or "").split())
            if not value:
                continue
            if value.lower() == "none" or (name, value.lower()) == ("priority", "normal"):
                fields[name] = None
            elif name == "priority":
                fields[name] = _priority(value)
            elif name == "recurrence":
                fields[name] = _rule(value)
            else:
                fields[name] = self._date(value, present[name] if present else None)
        return fields

    def new_text(self) -> str:
        text = _one_line(self.description or "")
        checkbox = CHECKBOX.match(text)
        if checkbox and checkbox[1] == " ":
            text = _one_line(text[checkbox.end() :])
        return _with_tags(text, map(_tag, self.tags or ()))

    def edited_text(self, task: TaskLine, settings: TaskSettings) -> str | None:
        """The task keeps its tags, unless the description has its own or `tags` is given."""
        if self.description is not None:
            text = self.new_text()
            if self.tags is not None:
                return text
            own = read_task(f"- [ ] {text}", settings).tags
            if not all(map(_is_number, own)):
                return text
            # "#12" takes the place of another number, but not of "#work".
            return _with_tags(text, (tag for tag in task.tags if not (own and _is_number(tag))))
        if self.tags is None:
            return None
        global_filter = settings.global_filter_in(task.description)
        untagged = without_tags(task.description, global_filter, *filter(_is_number, task.tags))
        return _one_line(_with_tags(untagged, map(_tag, self.tags)))

    def check_secrets(self, known: str, heading: str | None = None) -> None:
        """Each text is checked alone, so that a field after "password:" is not taken for one."""
        if not self.keep_secrets:
            texts = [self.description, heading, *(self.tags or ())]
            for text in filter(None, texts):
                refuse_secrets(text, known)

    def _date(self, text: str, present: str | None) -> str:
        if present and text.startswith(("+", "-")) and not real_date(present):
            raise VaultError(f'"{text[:40]}" cannot count from {present}, which is not a date.')
        return parse_date_to_write(text, self.today, real_date(present)).isoformat()


def _priority(text: str) -> str:
    if text.lower() not in PRIORITIES:
        raise VaultError(f'"{text[:40]}" is not a priority. Use {", ".join(PRIORITIES)} or none.')
    return text.lower()


def _rule(text: str) -> str | None:
    if not is_read_whole(text):
        raise VaultError(
            f'The Tasks plugin cannot read the recurrence "{text[:100]}". Write it like "every 2 '
            'weeks", "every week on Monday, Friday", "every month on the last" or "every day when '
            'done".'
        )
    return normalise_rule(text)


def _one_line(description: str) -> str:
    pieces = (piece.strip() for piece in _LINE_BREAK_OR_CONTROL.split(description))
    text = " ".join(piece for piece in pieces if piece)
    if not text:
        raise VaultError("The description is empty.")
    return text


def _tags_in(text: str) -> list[str]:
    return read_task(f"- [ ] {text}", TaskSettings()).tags


def _is_number(tag: str) -> bool:
    """As in "see PR #12", which is a tag to the Tasks plugin, but not to Obsidian or its author."""
    return tag[1:].isdecimal()


def _tag(given: str) -> str:
    tag = "#" + given.strip().removeprefix("#")
    if tag.split() != [tag] or _tags_in(tag) != [tag]:
        raise VaultError(f'"{tag[:80]}" is not a tag. Use letters, digits, -, _ and /.')
    return tag


def _with_tags(text: str, tags: Iterable[str]) -> str:
    present = _tags_in(text)
    return " ".join([text, *(tag for tag in dict.fromkeys(tags) if tag not in present)])
