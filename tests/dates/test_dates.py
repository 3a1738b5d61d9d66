from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaultindex.dates.phrases import (
    parse_date,
    parse_date_condition,
    parse_date_to_write,
    read_today,
)
from vaultindex.errors import VaultError

WEDNESDAY = date(2026, 3, 18)


def day(text):
    return date.fromisoformat(text if len(text) == 10 else f"2026-{text}")


DAYS = {
    "03-18": "today|NOW|this morning|aujourd'hui|Aujourd’hui|wednesday|in 0 days|today at 5 pm",
    "03-19": "tomorrow|demain|jeudi|tomorrow evening|2026-03-19T10:00|[[2026-03-19]]",
    "03-17": "yesterday|hier|last night|-1 day|2026-03-17 Tuesday|2026‑03‑17",
    "03-20": "the day after tomorrow|après-demain|fri|this friday|on Friday|in a couple of days",
    "03-15": "sunday|this sunday|three days ago|il y a 3 jours|dimanche",
    "03-16": "monday|this monday|lundi|ce lundi|Monday, March 16th, 2026",
    "03-09": "last monday|monday last week|lundi dernier|3 days before 2026-03-12",
    "03-22": "next sunday|end of the week|4 days from now|4 days later",
    "03-27": "next friday|vendredi prochain|in 1 week and 2 days|March 27|27th of Mar.",
    "04-01": "in two weeks|2 weeks from today|dans 2 semaines|+14 days|start of next month",
    "04-18": "in a month|in 1 month|in\u00a0one  month",
    "03-04": "2026/3/4|4 March 2026|4-Mar-2026|2026-3-4",
    "04-13": "13/4/2026",
    "2025-12-30": "December 30",
    "2025-03-18": "1 year ago|a year ago|il y a 1 an",
}


@pytest.mark.parametrize(("expected", "texts"), DAYS.items())
def test_single_days(expected, texts):
    for text in texts.split("|"):
        assert parse_date(text, WEDNESDAY) == day(expected), text
        assert parse_date_condition(text, WEDNESDAY) == ("on", day(expected), day(expected)), text


@pytest.mark.parametrize("text", ["3/4/2026", "3/4", "3.4.26"])
def test_only_a_query_takes_the_month_first_as_the_plugin_does(text):
    assert parse_date_condition(text, WEDNESDAY) == ("on", day("03-04"), day("03-04"))
    if "." in text:
        assert parse_date(text, WEDNESDAY) == day("04-03")
    else:
        with pytest.raises(VaultError, match="ambiguous"):
            parse_date(text, WEDNESDAY)


RANGES = {
    "03-16 03-22": "this week|in this week|cette semaine|2026-W12|2026-03-22 2026-03-16",
    "03-23 03-29": "Next Week|on next week|la semaine prochaine|semaine prochaine",
    "03-09 03-15": "last week|semaine dernière|la semaine dernie\u0300re|semaine derniere",
    "04-01 04-30": "Next Month|2026-04|le mois prochain|in April|April 2026",
    "03-01 03-31": "this month|ce mois-ci|ce mois",
    "01-01 03-31": "this quarter|2026-Q1|2026-01 to 2026-03",
    "01-01 12-31": "2026|cette année|cette annee",
    "2027-01-01 2027-12-31": "l'année prochaine|l’an prochain|annee prochaine|next year",
    "03-18 03-25": "in next 7 days|in the next seven days|in next 1 week|within a week",
    "03-11 03-18": "in last 7 days|in the past week",
    "03-18 05-18": "in next 2 months",
    "03-17 03-19": "yesterday tomorrow|2026-03-17 to 2026-03-19|between March 17 and March 19",
    "03-16 03-21": "monday to saturday|2026-03-16..2026-03-21|16 March 2026 21 March 2026",
    "03-21 03-22": "this weekend",
    "2025-12-29 01-04": "2026-W01",
    "2028-02-01 2028-02-29": "2028-02",
    "9999-01-01 9999-12-31": "9999",
}


@pytest.mark.parametrize(("expected", "texts"), RANGES.items())
def test_ranges(expected, texts):
    for text in texts.split("|"):
        assert parse_date_condition(text, WEDNESDAY) == ("on", *map(day, expected.split())), text


@pytest.mark.parametrize(
    ("text", "comparison", "first", "last"),
    [
        ("before in two weeks", "before", "04-01", "04-01"),
        ("ON OR AFTER NEXT FRIDAY", "on or after", "03-27", "03-27"),
        ("in or before last month", "on or before", "02-01", "02-28"),
        ("after 2026-03-10 2026-03-12", "after", "03-10", "03-12"),
        ("before next 2 weeks", "before", "04-01", "04-01"),
    ],
)
def test_conditions(text, comparison, first, last):
    assert parse_date_condition(text, WEDNESDAY) == (comparison, day(first), day(last))


@pytest.mark.parametrize(
    "text",
    [
        *("", "whenever", "2026-02-30", "2026-13", "2025-W53", "2026-Q5", "30 February", "0 May"),
        *("today or earlier", "befor tomorrow", "not today", "<% tp.date.now() %>", "two weeks"),
        *("in 9999999 years", "today tomorrow friday", "today" + " " * 200),
    ],
)
def test_what_cannot_be_read_whole_is_refused(text):
    with pytest.raises(VaultError):
        parse_date_condition(text, WEDNESDAY)


def test_a_date_to_write_looks_forward_and_is_one_day():
    texts = ("monday", "wednesday", "last monday", "March 1", "next week")
    expected = ("03-23", "03-18", "03-09", "2027-03-01", "03-25")
    assert [parse_date_to_write(text, WEDNESDAY, None) for text in texts] == [*map(day, expected)]
    with pytest.raises(VaultError, match="one day"):
        parse_date("this week", WEDNESDAY)


def test_a_month_on_stops_at_the_end_of_a_short_month():
    assert parse_date("in 1 month", date(2026, 1, 31)) == date(2026, 2, 28)


def test_the_today_argument():
    assert read_today(" 2026-03-18 ") == WEDNESDAY
    before = date.today()
    assert before <= read_today(None) <= date.today()
    with pytest.raises(VaultError, match="YYYY-MM-DD"):
        read_today("tomorrow")


WORDS = "in next last 3 0 9999 days year ago from to may monday 2026-03-18 2026-W53 end of - ٣ ²"


@given(st.lists(st.sampled_from(WORDS.split())).map(" ".join) | st.text(), st.dates())
def test_any_text_gives_an_ordered_range_or_a_clear_error(text, today):
    with suppress(VaultError):
        _, first, last = parse_date_condition(text, today)
        assert first <= last
