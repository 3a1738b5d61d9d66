import json
import re
from datetime import date

import pytest

from tests.support import reply
from vaultindex.calls.call import Call
from vaultindex.errors import VaultError
from vaultindex.notes.daily import daily_note, periodic_note

DAY = date(2026, 3, 18)


def with_options(make_vault, options, **files):
    return make_vault({".obsidian/daily-notes.json": json.dumps(options), **files})


@pytest.mark.parametrize(
    ("options", "path"),
    [
        ({}, "2026-03-18.md"),
        ({"format": "yyyy-MM/yyyy-MM-DD"}, "2026-03/2026-03-18.md"),
        ({"folder": "/Journal/ ", "format": ""}, "Journal/2026-03-18.md"),
        ({"format": "YYYY/MM-MMMM/DD.MM.YY ddd"}, "2026/03-March/18.03.26 Wed.md"),
    ],
)
def test_the_path_follows_obsidians_settings(make_vault, options, path):
    assert daily_note(with_options(make_vault, options), DAY) == (path, "")


def test_the_template_is_filled_in(make_vault):
    template = "# {{title}}\r\n{{date}} {{ DATE:dddd Do}} {{date+1w:MM-DD}} {{other}} {{time}}"
    options = {"format": "YYYY/[Day] D", "template": "Forms/Day"}
    vault = with_options(make_vault, options, **{"Forms/Day.md": "\ufeff" + template})
    expected = r"# Day 18\r\n2026-03-18 Wednesday 18th 03-25 \{\{other\}\} \d\d:\d\d"
    assert re.fullmatch(expected, daily_note(vault, DAY).initial)


def test_a_missing_template_is_mentioned(make_vault):
    with Call().active() as call:
        assert daily_note(with_options(make_vault, {"template": "Gone"}), DAY).initial == ""
    assert "Gone" in call.remarks[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"folder": 3}, '"folder"'), ({"folder": ".."}, "leaves"), ({"template": "../a"}, "leaves")],
)
def test_bad_settings_are_refused(make_vault, options, message):
    with pytest.raises(VaultError, match=message):
        daily_note(with_options(make_vault, options), DAY)


def test_an_ignored_template_is_left_out(make_vault):
    files = {".vaultindexignore": "Private/\n", "Private/Day.md": "my own words"}
    vault = with_options(make_vault, {"template": "Private/Day"}, **files)
    added = reply(vault, "append_daily_note", content="hello", date="2026-03-18")
    assert "Private/Day" in added.remarks[0]
    assert (vault.root / "2026-03-18.md").read_bytes() == b"hello\n"


OLD = {"daily": {"enabled": True, "folder": "Old", "format": "YYMMDD", "template": "Day"}}
DAY_SETTINGS = {"enabled": True, "folder": "/Set/", "format": "YYMMDD", "templatePath": "Day.md"}
SETS = {
    "activeCalendarSet": "Home",
    "calendarSets": [{"id": "Work", "day": {"enabled": True}}, {"id": "Home", "day": DAY_SETTINGS}],
}


@pytest.mark.parametrize(
    ("settings", "enabled", "expected"),
    [
        (OLD, ["periodic-notes"], ("Old/260318.md", "260318 260317 260319")),
        (OLD | SETS, ["periodic-notes"], ("Set/260318.md", "260318 260317 260319")),
        (OLD, [], ("Core/2026-03-18.md", "")),
        ({"daily": {"enabled": False, "folder": "Old"}}, None, ("Core/2026-03-18.md", "")),
        (OLD | {"calendarSets": [{"id": "Weeks"}]}, None, ("Core/2026-03-18.md", "")),
        ({"daily": 3, "calendarSets": 4}, None, ("Core/2026-03-18.md", "")),
    ],
)
def test_periodic_notes_wins_if_it_makes_daily_notes(make_vault, settings, enabled, expected):
    files = {
        ".obsidian/plugins/periodic-notes/data.json": json.dumps(settings),
        ".obsidian/community-plugins.json": json.dumps(enabled),
        "Forms/Day.md": "{{date}} {{yesterday}} {{tomorrow}}",
    }
    assert daily_note(with_options(make_vault, {"folder": "Core"}, **files), DAY) == expected


@pytest.mark.parametrize(
    ("notes", "folder"),
    [
        ([], "Daily/"),
        (["Meetings/2026-03-17", "2026-03-17 call"], "Daily/"),
        (["2026-03-01"], ""),
        (["2026-03-01", "Daily/2026-03-02"], ""),
        (["2020-01-01", "Daily/2026-03-02", "Daily/2026-03-03"], "Daily/"),
        (["2026-03-18", "Daily/2026-03-02", "Daily/2026-03-03"], ""),
        (["Life/01 Journal/2026-03-02"], "Life/01 Journal/"),
        (["Meetings/2026-03-18", "Journal/2026-03-02"], "Journal/"),
        (["2026-03-18", "Daily/2026-03-18", "Daily/2026-03-03"], "Daily/"),
    ],
)
def test_without_settings_the_vaults_habit_decides(make_vault, notes, folder):
    vault = make_vault({f"{note}.md": "" for note in notes})
    assert daily_note(vault, DAY).path == f"{folder}2026-03-18.md"


@pytest.mark.parametrize(
    ("pattern", "notes", "expected"),
    [
        ("YYYY-MM-DD dddd", ["2026-03-18 Mittwoch", "2026-03-17 Tuesday"], "2026-03-18 Mittwoch"),
        ("YYYY-MM-DD dddd", ["2026-03-16 Montag", "2026-01-05 Monday"], "2026-03-18 Mittwoch"),
        ("YYYY-MM-DD dddd", ["2026-03-16 Monday", "2026-01-05 Montag"], "2026-03-18 Wednesday"),
        ("YYYY-MM-DD dddd", ["2026-03-18 Meeting", "2026-03-18 Montag"], "2026-03-18 Wednesday"),
        ("YYYY-MM-DD (ddd)", ["2026-03-16 (月)"], "2026-03-18 (水)"),
        ("YYYY/MMMM/DD", ["2025/April/30", "2025/Oktober/01"], "2026/März/18"),
        ("YYYY/MMMM/D MMMM", ["2026/февраль/2 февраля"], "2026/март/18 марта"),
        ("dddd Do MMMM YYYY", ["dimanche 1er mars 2026"], "mercredi 18 mars 2026"),
        ("Do MMM YYYY", ["2. Dez. 2025", "3. Mär. 2025"], "18. Mär. 2026"),
    ],
)
def test_names_are_in_the_language_of_the_neighbours(make_vault, pattern, notes, expected):
    files = {f"J [1]/{note}.md": "" for note in notes}
    vault = with_options(make_vault, {"folder": "J [1]", "format": pattern}, **files)
    assert daily_note(vault, DAY).path == f"J [1]/{expected}.md"


def test_weeks_and_the_template_follow_the_language(make_vault):
    options = {"format": "gggg-[W]ww/YYYY-MM-DD dddd", "template": "Day"}
    files = {"2026-W11/2026-03-09 lundi.md": "", "Day.md": "{{title}}, {{date:D MMMM}}"}
    assert daily_note(with_options(make_vault, options, **files), date(2026, 3, 15)) == (
        "2026-W11/2026-03-15 dimanche.md",
        "2026-03-15 dimanche, 15 mars",
    )


def with_plugins(make_vault, plugins, **files):
    for name, settings in plugins.items():
        files[f".obsidian/plugins/{name}/data.json"] = json.dumps(settings)
    return make_vault(files)


def weekly(name_format, **more):
    return {"periodic-notes": {"weekly": {"enabled": True, "format": name_format, **more}}}


SUNDAY = date(2026, 3, 15)


@pytest.mark.parametrize(
    ("plugins", "day", "period", "path"),
    [
        ({}, DAY, "week", "Daily/2026-W12.md"),
        ({}, DAY, "month", "Daily/2026-03.md"),
        ({}, DAY, "quarter", "Life/Quarterly/2026-Q1.md"),
        ({}, DAY, "year", "Daily/2026.md"),
        (weekly("YYYY-MM-DD", folder="W"), DAY, "week", "W/2026-03-15.md"),
        (weekly("GGGG-[W]WW"), SUNDAY, "week", "2026-W11.md"),
        (weekly("YYYY-[W]WW"), date(2025, 12, 30), "week", "2026-W01.md"),
        (weekly(""), SUNDAY, "week", "2026-W12.md"),
        (weekly("") | {"calendar": {"weekStart": "monday"}}, SUNDAY, "week", "2026-W11.md"),
        (weekly("") | {"calendar": {"localeOverride": "de"}}, SUNDAY, "week", "2026-W11.md"),
        ({"calendar": {"weeklyNoteFolder": "Cal"}}, DAY, "week", "Cal/2026-W12.md"),
        (
            {"periodic-notes": {"calendarSets": [{"month": {"enabled": 1, "format": "MMM YY"}}]}},
            *(DAY, "month", "Mar 26.md"),
        ),
    ],
)
def test_each_period_has_its_note(make_vault, plugins, day, period, path):
    vault = with_plugins(make_vault, plugins, **{"Life/Quarterly/2025-Q4.md": ""})
    assert periodic_note(vault, day, period).path == path


def test_weeks_are_counted_in_the_language_of_the_daily_notes(make_vault):
    vault = with_options(make_vault, {"format": "YYYY-MM-DD dddd"}, **{"2026-03-09 Montag.md": ""})
    assert periodic_note(vault, SUNDAY, "week").path == "2026-W11.md"


def test_a_weekly_template_has_the_days_of_its_week(make_vault):
    template = (
        "{{date}} {{monday:D}} {{Sunday:D}} {{month+1M:D MMM}} {{quarter-1q:[Q]Q}} {{year:D}}"
    )
    vault = with_plugins(make_vault, weekly("GGGG-WW", template="T"), **{"T.md": template})
    assert periodic_note(vault, DAY, "week") == ("2026-12.md", "2026-12 16 22 1 Apr Q4 1")


def test_templaters_weekdays_count_from_the_first_day_of_the_vaults_week(make_vault):
    template = (
        '<% moment("2026-03-15").weekday(0).format("D e") %> '
        '<% moment("2026-11 0", "gggg-ww d").date() %> '
        '<% tp.date.weekday("D HH", 1, "2026-03-15T09:00") %>'
    )
    options = {"format": "YYYY-MM-DD dddd", "template": "T"}
    vault = with_options(make_vault, options, **{"2026-03-09 Montag.md": "", "T.md": template})
    assert daily_note(vault, DAY).initial == "9 0 15 10 09"


def test_templaters_folder_template_starts_a_daily_note(make_vault):
    templater = {
        "trigger_on_file_creation": True,
        "enable_folder_templates": True,
        "folder_templates": [
            {"folder": "/", "template": "No"},
            {"folder": "Daily", "template": "T"},
        ],
    }
    files = {"T.md": '<% tp.date.now("dddd", 1, tp.file.title, "YYYY-MM-DD") %>'}
    vault = with_plugins(make_vault, {"templater-obsidian": templater}, **files)
    assert daily_note(vault, DAY).initial == "Thursday"
    assert periodic_note(vault, DAY, "month") == ("Daily/2026-03.md", "")
