"""Find the note that a caller means."""

import re
from contextlib import suppress
from datetime import date, timedelta
from functools import partial
from typing import cast

from vaultindex.calls.call import remark
from vaultindex.dates.languages import WEEKDAYS
from vaultindex.dates.phrases import about_bare_weekday, add_months, parse_date
from vaultindex.errors import VaultError
from vaultindex.files.kinds import is_note, is_parsed
from vaultindex.files.paths import MissingNote
from vaultindex.index.rows.links import name_key, resolve_link
from vaultindex.notes.daily import periodic_note, periodic_path
from vaultindex.notes.period_settings import Period, adjective
from vaultindex.text.folding import fold_case
from vaultindex.vault import Vault

_NOTES_WITH_ALIAS = """
    SELECT DISTINCT path FROM note_properties JOIN files ON id = file_id
    WHERE key_folded IN ('aliases', 'alias') AND value_folded IN (?, ?)
    ORDER BY length(path), path LIMIT 6"""
_EXTENSION = re.compile(r"\.[0-9]?[A-Za-z][A-Za-z0-9]{0,15}$")
_ISO_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_NAMED_DAYS = {"yesterday": "last day", "today": "this day", "tomorrow": "next day"}
_PERIOD = re.compile(r"(this|last|previous|next) (day|week|month|quarter|year)")
_WEEKDAY = re.compile(rf"(?i)(?:this|last|next) (?:{'|'.join(WEEKDAYS)})")


def find_note_to_read(vault: Vault, path: str, today: date) -> tuple[str, str | None]:
    """As `find_note`. A name that no note has may be an alias, or a phrase such as "last week"."""
    found, part = find_note(vault, path, attachments=True)
    if vault.files().is_file(found):
        return found, part
    target = link_target(path) or path.strip()
    if aliased := _aliased(vault, target):
        return aliased
    name, _, part = target.partition("#")
    return _note_of_period(vault, name, today) or found, part or None


def find_note_to_add_to(vault: Vault, path: str, today: date) -> tuple[str, str | None, str]:
    """As `find_note_to_read`, and also the text to start from if the note does not exist."""
    found, part = find_note(vault, path)
    if vault.exists(found):
        return found, part, ""
    target = link_target(path) or path.strip()
    if aliased := _aliased(vault, target):
        return *aliased, ""
    name, _, heading = target.partition("#")
    named = _period_named(name, today)
    if _ISO_DAY.fullmatch(name):
        named = parse_date(name, today), "day"
    if named:
        note = periodic_note(vault, *named)
        return note.path, heading or None, note.initial
    return found, part, ""


def _aliased(vault: Vault, target: str) -> tuple[str, str | None] | None:
    if path := _note_with_alias(vault, target):
        return path, None
    name, _, part = target.partition("#")
    if part and (path := _note_with_alias(vault, name.strip())):
        return path, part
    return None


def _note_with_alias(vault: Vault, alias: str) -> str | None:
    number = int(alias) if alias.isdecimal() and len(alias) < 16 else None
    paths = [str(path) for (path,) in vault.rows(_NOTES_WITH_ALIAS, [fold_case(alias), number])]
    if paths[1:]:
        remark(f"This is {paths[0]}. Other notes have that alias too: {', '.join(paths[1:])}.")
    return paths[0] if paths else None


def _period_named(name: str, today: date) -> tuple[date, Period] | None:
    """A day in the period, and its length."""
    words = " ".join(name.lower().split())
    if phrase := _PERIOD.fullmatch(_NAMED_DAYS.get(words, words)):
        step = {"this": 0, "next": 1}.get(phrase[1], -1)
        days = {"day": 1, "week": 7}.get(phrase[2], 0)
        months = {"month": 1, "quarter": 3, "year": 12}.get(phrase[2], 0)
        day = add_months(today, step * months) + timedelta(step * days)
        return day, cast(Period, phrase[2])
    return (parse_date(words, today), "day") if _WEEKDAY.fullmatch(words) else None


def _note_of_period(vault: Vault, name: str, today: date) -> str | None:
    if named := _period_named(name, today):
        return _existing_periodic_note(vault, *named)
    try:
        # Such as "5 May". It may as well be a missing note's name, so it has to exist.
        path = periodic_path(vault, parse_date(name, today), "day")
    except VaultError:
        return None
    if not vault.files().is_file(path):
        return None
    if reading := about_bare_weekday(name, today):
        remark(reading)
    return path


def _existing_periodic_note(vault: Vault, day: date, period: Period) -> str:
    """The note of a nearby day has a similar name, but is no suggestion."""
    path = periodic_path(vault, day, period)
    if not vault.files().is_file(path):
        with suppress(MissingNote):
            vault.file_text(path)  # Says if it is a folder, or only in the cloud.
        raise MissingNote(path, partial(_namesakes, vault, path), f"{adjective(period)} note")
    return path


def _namesakes(vault: Vault, path: str) -> list[str]:
    rows = vault.rows(
        "SELECT path FROM files WHERE name_key = ? AND path != ? LIMIT 5",
        (name_key(path.rpartition("/")[2]), path),
    )
    return [other for (other,) in rows]


def link_target(path: str) -> str | None:
    """Of a `[[wikilink]]`, with its `#heading`."""
    link = path.strip().removeprefix("!")
    if link.startswith("[[") and link.endswith("]]"):
        return link[2:-2].partition("|")[0].removesuffix("\\")
    return None


def find_note(vault: Vault, path: str, attachments: bool = False) -> tuple[str, str | None]:
    """The path for a path, a name or a `[[wikilink]]`, and the heading or `^block` that it names.

    Canvases and bases are found too, and with `attachments` every file. A note that is not found
    keeps its path, so that reading it fails with suggestions.
    """
    target = link_target(path)
    is_link = target is not None
    if target is None:
        target, located = path, _located(vault, path, attachments)
        if vault.files().is_file(located):
            return located, None
    name, _, part = target.partition("#")
    name = name.strip() or target
    located = _located(vault, name, attachments)
    if not is_link and (is_note(name) or "/" in name):
        return located, part or None
    resolved = vault.read(lambda db: resolve_link(db, "", name))
    if not resolved:
        return located, None
    if not (attachments or is_parsed(resolved)):
        raise VaultError(f'"{resolved}" is an attachment, and this needs a markdown note.')
    if namesakes := _namesakes(vault, resolved):
        remark(f"This is {resolved}. Other notes have that name too: {', '.join(namesakes)}.")
    return resolved, part or None


def _located(vault: Vault, path: str, attachments: bool) -> str:
    if is_note(path) or not (is_parsed(path) or (attachments and _EXTENSION.search(path))):
        return vault.locate_note(path)
    # "Books.base" is that base, or else a note called "Books.base.md". Either may be ignored.
    for candidate in (path, f"{path}.md"):
        with suppress(VaultError):
            if vault.files().is_file(located := vault.locate(candidate)):
                return located
    return vault.locate(path)


def check_exists(vault: Vault, located: str) -> None:
    """For an attachment. The error names similar files of any kind."""
    from vaultindex.notes.similar_paths import similar_paths

    if not vault.files().is_file(located):
        with suppress(MissingNote):
            vault.file_text(located)  # Says if it is a folder, or only in the cloud.
        raise MissingNote(located, lambda: vault.read(partial(similar_paths, path=located)), "file")
