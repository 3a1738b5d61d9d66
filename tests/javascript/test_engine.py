import sys
from datetime import datetime

import pytest

from vaultindex.calls.call import Call
from vaultindex.errors import VaultError
from vaultindex.javascript import engine
from vaultindex.processes import parent

NOW = datetime(2026, 3, 18, 12)


@pytest.fixture
def evaluate(tmp_path):
    library = tmp_path / "library.js"
    library.write_bytes(b"entries.evaluate = (code) => userFunction([], code)();")

    def evaluate_(code):
        with engine.open_engine([library], {}, NOW) as opened:
            return opened.call("evaluate", code)

    return evaluate_


def test_dates_and_text_are_as_in_obsidian(evaluate):
    """The expected values are from Moment 2.29.4 and Node."""
    expected = {
        "moment().format('dddd Do MMMM YYYY, h:mm a')": "Wednesday 18th March 2026, 12:00 pm",
        "moment('2027-01-01').format('gggg-ww GGGG-WW DDDD')": "2027-01 2026-53 001",
        "moment('2026-01-31').add(1, 'M').format('L')": "02/28/2026",
        "moment().subtract({weeks: 1, days: 2}).format('ll')": "Mar 9, 2026",
        "['week', 'isoWeek', 'quarter'].map(u => moment().startOf(u).date())": [15, 16, 1],
        "moment().endOf('month').format('D HH:mm:ss.SSS')": "31 23:59:59.999",
        "moment().isoWeekday(7).date()": 22,
        "['d', 'w', 'M'].map(u => moment('2026-05-01').diff(moment(), u))": [43, 6, 1],
        "moment().isBetween('2026-03-18', '2026-03-19', 'day', '[)')": True,
        "[moment().isSame('2026-03-15', 'week'), moment().isSame(null, 'day')]": [True, False],
        "['2026-03-20', '2025-12-01'].map(d => moment(d).fromNow())": ["in 2 days", "4 months ago"],
        "moment('2026-03-19').calendar()": "Tomorrow at 12:00 AM",
        "moment('Log 2026-03-04', 'YYYY-MM-DD').format('l')": "3/4/2026",
        "moment('Log 2026-03-04', 'YYYY-MM-DD', true).isValid()": False,
        "moment('2026-W11', 'GGGG-[W]WW').format('l')": "3/9/2026",
        "moment('2026-02-30').format('L')": "Invalid date",
        "moment.utc('2026-03-18T01:00+02:00').toISOString()": "2026-03-17T23:00:00.000Z",
        "moment.duration(90, 'm').asHours()": 1.5,
        "[new Date().getDate(), Date.now() === moment().valueOf()]": [18, True],
        "new Date().toLocaleDateString('en-US', {month: 'long', day: 'numeric'})": "March 18",
        "['b', 'É', 'A', 'a'].sort((a, b) => a.localeCompare(b))": ["a", "A", "b", "É"],
        "[false, true].map(numeric => 'a10'.localeCompare('a2', 'en', {numeric}))": [-1, 1],
        "['base', 'accent'].map(sensitivity => 'É'.localeCompare('e', 'en', {sensitivity}))": [
            0,
            1,
        ],
    }
    assert dict(zip(expected, evaluate(f"[{', '.join(expected)}]"), strict=True)) == expected


def test_another_language_is_an_error_and_not_english(evaluate):
    with pytest.raises(VaultError, match='English only, not in "de"'):
        evaluate("moment().locale('de').format('dddd')")


@pytest.mark.parametrize(
    ("value", "options", "shown"),
    [
        ("1234567.8915", "", "1,234,567.892"),
        ("-1234.5", "style: 'currency', currency: 'USD'", "-$1,234.50"),
        ("1234.5", "style: 'currency', currency: 'JPY'", "¥1,235"),
        ("999.5", "style: 'currency', currency: 'EUR', maximumFractionDigits: 0", "€1,000"),
        ("1.005", "maximumFractionDigits: 2", "1.01"),
        ("0.285", "style: 'percent'", "29%"),
        ("1234", "minimumFractionDigits: 4, useGrouping: false", "1234.0000"),
        ("7", "minimumIntegerDigits: 2, style: undefined", "07"),
        ("[1e21, -1e-7, NaN, -1 / 0]", "", "1,000,000,000,000,000,000,000,-0,NaN,-∞"),
        ("[1234n, null, 1]", "minimumFractionDigits: 1", "1,234.0,,1.0"),
        ("new Date()", "hour: '2-digit'", "12 PM"),
    ],
)
def test_locale_strings_are_as_in_node(evaluate, value, options, shown):
    code = f"[undefined, [], ['en-US', 'de']].map(l => ({value}).toLocaleString(l, {{{options}}}))"
    assert evaluate(code) == [shown] * 3


def test_intl_formats_numbers(evaluate):
    assert evaluate("new Intl.NumberFormat('en', {style: 'percent'}).format(12.5)") == "1,250%"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("(1).toLocaleString(['de-DE'])", 'not in "de-DE"'),
        ("(1).toLocaleString('en', {notation: 'compact'})", 'notation: "compact" is not'),
        ("(1).toLocaleString('en', {style: 'currency', currency: 'CHF'})", 'currency: "CHF"'),
        ("(1).toLocaleString('en', {style: 'currency'})", "needs the option currency"),
        ("(1).toLocaleString([], {minimumFractionDigits: 2, maximumFractionDigits: 1})", "less"),
        ("new Date().toLocaleDateString([], {month: 'narrow'})", 'month: "narrow" is not'),
        ("new Date().toLocaleTimeString([], {hourCycle: 'h23'})", 'hourCycle: "h23" is not'),
    ],
)
def test_an_unsupported_locale_or_option_is_named(evaluate, code, message):
    with pytest.raises(VaultError, match=message):
        evaluate(code)


def test_scripts_see_nothing_of_the_machine_or_of_each_other(evaluate):
    names = ["require", "process", "fetch", "std", "os", "setTimeout", "ask", "askParent", "left"]
    evaluate("globalThis.left = 1")
    assert evaluate(f"[{', '.join(f'typeof {name}' for name in names)}]") == ["undefined"] * 9


@pytest.mark.parametrize(
    ("code", "limits", "message"),
    [
        ("for (;;) try { for (;;); } catch {} return", {"TIME_LIMIT": 0.2}, "time limit"),
        ("Array(2 ** 32 - 1).join('')", {"TIME_LIMIT": 0.2}, "time limit"),
        ("for (const a = []; ; ) a.push([1]); return", {"MEMORY_LIMIT_MB": 8}, "limit of 8 MB"),
        ("'x'.repeat(2e6)", {"RESULTS_LIMIT_MB": 1}, "limit of 1 MB"),
        ("(function again() { again(); })()", {}, "call stack"),
    ],
)
def test_each_limit_is_named_and_the_next_script_runs(evaluate, monkeypatch, code, limits, message):
    with monkeypatch.context() as patch:
        for name, value in limits.items():
            patch.setattr(engine, name, value)
        with pytest.raises(VaultError, match=message):
            evaluate(code)
    assert evaluate("1 + 1") == 2


def test_a_cancelled_call_stops_its_script(evaluate):
    evaluate("1")
    looks = iter(range(3))  # The fourth look raises StopIteration, as a cancellation would raise.
    with Call(check_cancelled=lambda: next(looks)).active(), pytest.raises(StopIteration):
        evaluate("for (;;); return")


def test_a_missing_engine_is_explained(evaluate, monkeypatch, tmp_path):
    (tmp_path / "_quickjs.py").write_bytes(b"raise ImportError")
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    parent._close_idle()
    with pytest.raises(VaultError, match="pip install quickjs-ng"):
        evaluate("1")
