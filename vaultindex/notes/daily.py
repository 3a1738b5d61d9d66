"""Where the note of a day, week, month, quarter or year goes, and what it starts with."""

import posixpath
import re
from datetime import date
from typing import NamedTuple

from vaultindex.calls.call import remark
from vaultindex.dates.languages import ENGLISH, Language
from vaultindex.dates.moment import format_date, pieces_of, start_of, start_of_week
from vaultindex.files.paths import join
from vaultindex.notes.dated_names import dated_path, day_in_path
from vaultindex.notes.period_settings import (
    DEFAULT_FORMATS,
    LocaleSettings,
    Options,
    Period,
    adjective,
    chosen_options,
)
from vaultindex.notes.templates import NewNote, NoTemplate, filled_template, folder_template
from vaultindex.vault import Vault

_DEFAULT_FOLDER = "Daily"
_NAME_GLOBS: dict[Period, str] = {
    "day": "2[0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]",
    "week": "2[0-9][0-9][0-9]-w[0-5][0-9]",
    "month": "2[0-9][0-9][0-9]-[01][0-9]",
    "quarter": "2[0-9][0-9][0-9]-q[1-4]",
    "year": "2[0-9][0-9][0-9]",
}
_FOLDERS_WITH_NOTE = "SELECT folder FROM files WHERE name_key = ? AND +is_note"
_DATED_NOTES_BY_FOLDER = """
    SELECT folder, count(*) FROM files
    WHERE name_key >= '2' AND name_key < '3' AND name_key GLOB ? AND is_note GROUP BY +folder"""


class DailyNote(NamedTuple):
    path: str
    initial: str
    """The text to start from if the note does not exist yet."""


class _Place(NamedTuple):
    path: str
    first_day: date
    options: Options
    language: Language


def daily_note(vault: Vault, day: date) -> DailyNote:
    return periodic_note(vault, day, "day")


def periodic_note(vault: Vault, day: date, period: Period) -> DailyNote:
    """The note of the period that holds `day`."""
    path, first_day, options, language = _place(vault, day, period)
    if vault.exists(path):
        return DailyNote(path, "")
    template = options.template
    # A weekly note without settings may share the folder of daily notes, but not their template.
    if not template and (period == "day" or options.is_from_a_plugin):
        template = folder_template(vault, path)
    if not template:
        return DailyNote(path, "")
    note = NewNote(path, first_day, language, options.format, options.is_from_a_plugin)
    try:
        return DailyNote(path, filled_template(vault, template, note))
    except NoTemplate as error:
        remark(f"The {adjective(period)} note starts without its template. {error}")
        return DailyNote(path, "")


def periodic_path(vault: Vault, day: date, period: Period) -> str:
    return _place(vault, day, period).path


def new_note_at(vault: Vault, path: str) -> NewNote:
    """What a template is filled in with: today, unless `path` is that of a periodic note."""
    obsidian = vault.settings().obsidian
    locale, usual = LocaleSettings.of(obsidian), vault_language(vault)
    name = posixpath.basename(path)[:-3]
    for period in DEFAULT_FORMATS:
        options = chosen_options(obsidian, period) or _usual_options(vault, period, name)
        prefix = join(vault.locate(options.folder), "")
        if found := day_in_path(path, prefix, options.format, usual, locale):
            day, language = found
            if period == "week":
                first_day = start_of_week(day, options.format, language)
            else:
                first_day = start_of(day, period)
            return NewNote(path, first_day, language, options.format, options.is_from_a_plugin)
    return NewNote(path, date.today(), usual)


def vault_language(vault: Vault) -> Language:
    """As far as the settings and the names of daily notes show it."""
    obsidian = vault.settings().obsidian
    locale = LocaleSettings.of(obsidian)
    language = locale.applied_to(locale.language or ENGLISH)
    if not locale.language and (daily := chosen_options(obsidian, "day")):
        _, language = dated_path(vault, daily.folder, daily.format, date.today(), language, locale)
    return language


def _place(vault: Vault, day: date, period: Period) -> _Place:
    obsidian = vault.settings().obsidian
    locale = LocaleSettings.of(obsidian)
    usual = locale.applied_to(locale.language or ENGLISH)
    if period != "day":
        usual = vault_language(vault)
    options = chosen_options(obsidian, period)
    if options is None:
        options = _usual_options(vault, period, format_date(day, DEFAULT_FORMATS[period], usual))
    if period == "week":
        first_day, naming_day = _days_of_week(day, options.format, usual)
    else:
        first_day = naming_day = start_of(day, period)
    path, language = dated_path(vault, options.folder, options.format, naming_day, usual, locale)
    return _Place(path, first_day, options, language)


def _days_of_week(day: date, pattern: str, language: Language) -> tuple[date, date]:
    """The first day of the week as the format counts weeks, and the day to name its note by."""
    letters = {token[:1] for token, _ in pieces_of(day, pattern)}
    first = start_of_week(day, pattern, language)
    # By its first day, "YYYY-[W]ww" would call week 1 of 2026 "2025-W01", which is a year old.
    year = int(format_date(first, "GGGG" if "W" in letters else "gggg", language))
    return first, first if "D" in letters or year == first.year else date(year, 1, 1)


def _usual_options(vault: Vault, period: Period, name: str) -> Options:
    return Options(_usual_folder(vault, period, name), DEFAULT_FORMATS[period])


def _usual_folder(vault: Vault, period: Period, name: str) -> str:
    """Where a vault without settings keeps notes that are named by their date.

    Meetings and logs are named so too, so only the top and folders such as "Journal" count.
    """
    words = rf"(?:{adjective(period)}|periodic)(?:\W?notes?)?|{period}s|dailies|journals?|diary"

    def is_for_periods(folder: str) -> bool:
        named = re.fullmatch(rf"(?i)[\W\d_]*(?:{words})\W*", posixpath.basename(folder))
        return folder == "" or named is not None

    holders = [
        one for (one,) in vault.rows(_FOLDERS_WITH_NOTE, [name.lower()]) if is_for_periods(one)
    ]
    if len(holders) == 1:  # The usual case, which saves counting every dated note.
        return str(holders[0])
    candidates = [
        (folder in holders, count, folder == "", folder)
        for folder, count in vault.rows(_DATED_NOTES_BY_FOLDER, [_NAME_GLOBS[period]])
        if is_for_periods(folder)
    ]
    if candidates:
        return str(max(candidates)[-1])
    if period == "day":
        return _DEFAULT_FOLDER
    daily = chosen_options(vault.settings().obsidian, "day")
    return daily.folder if daily else _usual_folder(vault, "day", "")
