"""What the recorded answers do not cover: settings, file facts, remarks, errors and limits."""

import json
import os
from datetime import datetime

import pytest

from tests.support import call, reply, write_files
from vaultindex.calls.call import Call
from vaultindex.catalog import CLIENT_BUDGET
from vaultindex.dataview.batches import Batch
from vaultindex.dataview.engine import Engine
from vaultindex.errors import VaultError
from vaultindex.views import limits

BOOKS = {
    "Books/A.md": "---\nrating: 8\nzip: 01234\nby: [[Sam]]\n---\n- [ ] Read 📅 2026-03-20\n",
    "Books/B.md": "rating:: 5\ncost:: 1,200\nwait:: 28 days\nday:: 2026-02-30\n",
    "Books/C.md": "No rating, but [[A]].\n",
}
NOW = datetime(2026, 3, 18, 12)


@pytest.fixture
def vault(make_vault):
    return make_vault(BOOKS)


def rows(vault, query, **arguments):
    return call(vault, "query_dataview", query=query, today="2026-03-18", **arguments)["rows"]


def value(vault, expression):
    return rows(vault, f"LIST WITHOUT ID {expression} LIMIT 1")[0]


def with_engine(vault, work, file=None):
    return vault.read(lambda db: work(Engine(db, vault, file, NOW)))


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("dur(1 week, 2 days, 3 h)", "P9DT3H"),
        ("dur(-90 s)", "-PT90S"),
        ("date(2026-03-18T09:30)", "2026-03-18T09:30:00"),
        ('link("A", "it")', "[[Books/A|it]]"),
        ('elink("https://example.org", "it")', "[it](https://example.org)"),
        ("[1 / 0, 0 / 0, 6 / 2]", ["Infinity", "NaN", 3]),
        ('substring("😀", 0, 1)', "\ufffd"),
        ('"3" > "~"', True),
        ("[zip, by]", [1234, [["Sam"]]]),
        ("file.frontmatter.zip", 1234),
        ('regextest("^(\\w+\\s?)*$", "two words")', True),
        ('display("**bold** and [[A|shown]]")', "bold and shown"),
        ('currencyformat(-1234.565, "chf")', "-CHF\xa01,234.57"),
        ('dateformat(date("2026-W10", "kkkk-\'W\'WW"), "DDDD")', "Monday, March 2, 2026"),
    ],
)
def test_values(vault, expression, expected):
    assert value(vault, expression) == expected


def test_file_times_size_and_bookmarks(vault):
    moment = datetime(2026, 3, 5, 8, 9, 10).timestamp()
    os.utime(vault.root / "Books/C.md", (moment, moment))
    marks = {"items": [{"type": "group", "items": [{"type": "file", "path": "Books/C.md"}]}]}
    write_files(vault.root, {".obsidian/bookmarks.json": json.dumps(marks)})
    query = "TABLE file.mtime, file.mday, file.size, file.cday <= file.ctime WHERE file.starred"
    assert rows(vault, query) == [["[[Books/C]]", "2026-03-05T08:09:10", "2026-03-05", 22, True]]


def test_the_plugins_settings_count(vault):
    settings = {"renderNullAs": "?", "defaultDateFormat": "d.M.y", "tableIdColumnName": "Note"}
    write_files(vault.root, {".obsidian/plugins/dataview/data.json": json.dumps(settings)})
    query = 'TABLE "" + null + date(2026-03-05) AS x LIMIT 1'
    answer = call(vault, "query_dataview", query=query)
    assert (answer["headers"], answer["rows"]) == (["Note", "x"], [["[[Books/A]]", "?5.3.2026"]])


def test_inline_expressions_are_shown_as_the_plugin_shows_them(vault):
    expression = "[this.rating + 1, this.missing, date(today)]"
    shown = with_engine(vault, lambda engine: engine.inline(expression), "Books/A.md")
    assert shown == "9, \\-, March 18, 2026"
    with pytest.raises(VaultError, match=r"null \+ number"):
        with_engine(vault, lambda engine: engine.inline("this.rating + 1"))


def test_shown_tasks_hold_their_sub_items_once(make_vault):
    vault = make_vault({"a.md": "- [ ] Top\n    - [ ] Below\n    - Note\n"})
    (top,) = with_engine(vault, lambda engine: engine.run("TASK", shown=True))["rows"]
    assert [child["id"] for child in top["children"]] == ["a.md:2", "a.md:3"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_task_row_can_be_edited(make_vault, line_end):
    text = (
        "\ufeff# Plan\n\n> - [ ] Quoted  \n\n1. [ ] First\n   and more\n\t- [ ] Sub [a:: 1] ^id\n"
    )
    vault = make_vault({"Plan.md": text.replace("\n", line_end)})
    tasks = rows(vault, "TASK WHERE !checked")
    assert len(tasks) == 3
    for task in reversed(tasks):
        edit = {"id": task["id"], "expected": task["originalMarkdown"], "due": "2026-04-01"}
        call(vault, "edit_inline_task", **edit)
    assert len(rows(vault, "TASK WHERE due = date(2026-04-01)")) == 3


@pytest.mark.parametrize(
    ("note", "clauses", "shown"),
    [
        ("- [ ] one  ", "", None),
        ("- [ ] one visual", "FLATTEN 1 AS x", None),
        ("1. [x] one\n   two [a:: 1]", "", "1. [x] one\ntwo [a:: 1]"),
        ("- [ ] one", 'FLATTEN text + " (" + file.name + ")" AS visual', "- [ ] one (A)"),
        ("- [ ] one", "FLATTEN upper(text) AS text", "- [ ] ONE"),
        ("- [ ] one\n  two", "FLATTEN 0 AS visual", "- [ ] 0"),
        ("- [ ] one\n  two", "FLATTEN null AS visual", "- [ ] one\ntwo"),
        ("- [ ] one [visual:: own]", "", "- [ ] own"),
        ("- [ ] one\n\nvisual:: the page's", "", "- [ ] the page's"),
    ],
)
def test_a_task_row_says_what_is_shown_if_that_is_not_its_line(make_vault, note, clauses, shown):
    (task,) = rows(make_vault({"A.md": note}), f"TASK {clauses}")
    assert task.get("shownMarkdown") == shown
    assert task["originalMarkdown"].rstrip() == note.partition("\n")[0].rstrip()


def test_a_tag_is_found_however_it_is_spelt(make_vault):
    equal = ["#garden", "#\xadgarden", "#g\xadarden", "#garden\ufe0f", "#go\n  #gar\xadden"]
    others = ["#gardens", "#Garden", "#g\xadap", "#home garden"]
    vault = make_vault({f"{n}.md": f"- [ ] Dig {tag}" for n, tag in enumerate(equal + others)})
    found = rows(vault, 'TASK WHERE econtains(tags, "#garden")')
    assert [task["id"] for task in found] == [f"{n}.md:1" for n in range(len(equal))]


def test_a_tasks_own_field_hides_its_pages(make_vault):
    tasks = "- [ ] Plain\n- [ ] ⏳ {0}\n- [ ] [scheduled:: {0}]\n"
    today, later = "2026-03-18", "2026-04-01"
    notes = {f"Later {n}.md": f"scheduled:: {later}\n\n- [ ] Plain" for n in range(10)}
    notes["Inherited.md"] = f"scheduled:: {today}\n\n{tasks.format(later)}"
    notes["Own.md"] = f"scheduled:: {later}\n\n{tasks.format(today)}"
    notes["Sign.md"] = f"scheduled:: {later}\n\n- [ ] ⏳ {today}"
    found = rows(make_vault(notes), f"TASK WHERE scheduled = date({today})")
    assert [task["id"] for task in found] == ["Inherited.md:3", "Own.md:4", "Own.md:5", "Sign.md:3"]


def test_csv_as_spreadsheets_save_it(make_vault):
    text = '\ufeffItem;Unit Cost\r\n# A comment\r\n"Nuts;\r\n#big";4.5\r\n\r\nBolts;\r\n'
    vault = make_vault({"Data/a.csv": text, "Data/Note.md": ""})
    query = 'TABLE item, unit-cost FROM csv("a.csv")'
    assert rows(vault, query, file="Data/Note") == [
        ["Data/a.csv#0", "Nuts;\r\n#big", 4.5],
        ["Data/a.csv#1", "Bolts", None],
    ]
    for outside in ("../a.csv", "https://example.org/a.csv"):
        with pytest.raises(VaultError, match="in the vault"):
            rows(vault, f'LIST FROM csv("{outside}")')


def test_only_a_quoted_whole_value_is_a_link_in_frontmatter(make_vault):
    note = '---\na: [[x]]\nb: see [[y]]\nc:\n  - "[[z]]"\n---\n'
    vault = make_vault({"a.md": note, "x.md": "", "y.md": "", "z.md": ""})
    assert rows(vault, 'LIST file.outlinks FROM "a"') == [["[[a]]", ["[[z|z]]"]]]
    assert rows(vault, "LIST WHERE length(file.inlinks) OR file.inlinks") == ["[[z]]"]
    assert rows(vault, "LIST FROM [[x]] OR [[y]]") == []


def test_the_tag_property_counts_as_in_the_plugin(make_vault):
    vault = make_vault({"a.md": "---\ntag: Old/style\n---\n", "b.md": "#older"})
    assert rows(vault, "LIST FROM #old") == ["[[a]]"]


@pytest.mark.parametrize(
    ("query", "told"),
    [
        (
            "TABLE rating + 1",
            'fails on a row, which Dataview drops without a word. In "Books/C.md"',
        ),
        ("LIST WHERE rating < 6", "a missing value is less than any other"),
        ('LIST WHERE rating > "1"', "any string is greater than any number"),
        ("TABLE cost", "1,200 as a list"),
        ("TABLE wait", "28 days read back as 30"),
        ("TABLE day", "2026-02-30 as 2026-03-02"),
        ("LIST FLATTEN file.tasks AS t", "rows whose list is empty"),
        ('LIST FROM "books"', 'Did you mean "Books"?'),
        ("LIST WHERE day > 2026-03-01", "as a subtraction"),
        ("LIST WHERE this.file", 'Name it in "file"'),
    ],
)
def test_what_the_plugin_does_silently_gets_a_remark(vault, query, told):
    assert told in " ".join(reply(vault, "query_dataview", query=query).remarks)


def test_an_ordinary_query_gets_no_remark(vault):
    query = 'TABLE rating FROM -"Archive" WHERE rating AND rating < 9 SORT rating'
    assert not reply(vault, "query_dataview", query=query).remarks


def test_paging(vault):
    first = reply(vault, "query_dataview", query='LIST FROM "" SORT file.name DESC', limit=2)
    assert "offset=2" in first.remarks[0]
    assert rows(vault, 'LIST FROM "" SORT file.name DESC', offset=2) == ["[[Books/A]]"]


def test_a_row_too_large_for_the_client_is_cut_and_says_so(vault):
    answer = reply(vault, "query_dataview", query='TABLE split("x" * 90000, "")')
    assert len(answer.text) < CLIENT_BUDGET
    assert "cut to fit" in " ".join(answer.remarks)


def test_a_folder_is_found_whichever_way_its_accents_are_stored(make_vault):
    assert len(rows(make_vault({"Cafe\u0301/a.md": ""}), 'LIST FROM "Caf\xe9"')) == 1


@pytest.mark.parametrize(
    ("query", "place", "hint"),
    [
        ("LIST\nWHERE a == 1", "line 2, column 10", "single ="),
        ("LIST\r\nWHERE a = 'x'", "line 2, column 11", "double quotes"),
        ("LIST FROM Books", "line 1, column 11", '"Folder"'),
        ('TABLE a FROM "x" WHER a', "line 1, column 18", 'Did you mean "WHERE"?'),
        ("LIST WHERE NOT done", "line 1, column 16", "Negate with !"),
        ("LIST WHERE a FROM #b", "line 1, column 14", "FROM comes once"),
        ("LIST WHERE f(a, b", "line 1, column 18", 'expected ")"'),
        ("```dataview\nLIST\n```", "line 1, column 1", "without its code fence"),
    ],
)
def test_a_syntax_error_has_its_place_and_a_hint(vault, query, place, hint):
    with pytest.raises(VaultError) as error:
        rows(vault, query)
    assert place in str(error.value)
    assert hint in str(error.value)


HUNDRED = 'split("x" * 100, "")'


@pytest.mark.parametrize(
    ("query", "limit"),
    [
        (f"LIST {f'FLATTEN {HUNDRED} AS a ' * 5} SORT a", "FLATTEN passed the limit"),
        ('LIST WHERE regextest("^(a|aa)+\\1$", "a" * 80 + "b")', "A regular expression passed"),
        (f"LIST {'(' * 500}1{')' * 500}", "nested deeper"),
        (f"LIST a{'.b' * 500}", "nested deeper"),
        (f"LIST FROM {'-' * 500}#a", "nested deeper"),
        ("LIST ((f) => [f][0](f))((f) => [f][0](f))", "nested deeper"),
        ('LIST "x" * 999999999999', "A text passed"),
        ('LIST padleft("x", 1 / 0)', "A text passed"),
        (f"LIST a FLATTEN 1 AS a {'FLATTEN [ [a, a] ] AS a ' * 40}", "A list passed"),
        (f"LIST FLATTEN 1 AS a {'FLATTEN [ [a, a] ] AS a ' * 40} SORT a", "A list passed"),
        ("LIST " + "1 + " * 20_000, "longer than the limit"),
    ],
    ids=range(11),
)
def test_runaway_queries_stop_at_a_named_limit(vault, monkeypatch, query, limit):
    monkeypatch.setattr(limits, "MAX_ROWS", 5000)
    monkeypatch.setattr(limits, "MAX_ITEMS", 5000)
    with pytest.raises(VaultError, match=limit):
        rows(vault, query)


def test_a_long_query_stops_on_time_and_on_cancellation(vault, monkeypatch):
    loops = "".join(f"any({HUNDRED}, ({name}) => " for name in "abcde")
    query = f"LIST WHERE {loops}a + b + c + d + e = 1)))))"
    checks = iter(range(1, 30))
    giving_up = Call(check_cancelled=lambda: 1 / next(checks, 0))
    with giving_up.active(), pytest.raises(ZeroDivisionError):
        with_engine(vault, lambda engine: engine.run(query))
    monkeypatch.setattr(limits, "MAX_SECONDS", 0.05)
    with pytest.raises(VaultError, match="time limit"):
        rows(vault, query)


@pytest.mark.parametrize("query", ["LIST WHERE contians(a, 1)", "LIST LIMIT contians(1, 1)", ""])
def test_a_suggestion_ends_with_its_question_mark(vault, query):
    with pytest.raises(VaultError, match=r'Did you mean "contains"\?$'):
        with_engine(vault, lambda it: it.run(query) if query else it.inline("contians(1, 1)"))


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("GROUP BY tags AS tag FLATTEN tag", [("#a", ["A.md:4"]), ("#b", ["A.md:4"])]),
        ("GROUP BY status FLATTEN rows.file AS rows", [(" ", [])]),
    ],
)
def test_flattened_groups_of_tasks_stay_groups_of_tasks(make_vault, steps, expected):
    vault = make_vault({"A.md": "---\nrows: 3\n---\n- [ ] One #a #b\n"})
    groups = rows(vault, f"TASK {steps}")
    assert [(each["key"], [task["id"] for task in each["rows"]]) for each in groups] == expected


def test_a_field_of_a_large_group_is_read_in_batches_that_are_forgotten(make_vault, monkeypatch):
    vault = make_vault({f"{n}.md": f"- work [minutes:: {n}]" for n in range(600)})
    made, start = [], Batch.__init__
    monkeypatch.setattr(Batch, "__init__", lambda *given: made.append(given[0]) or start(*given))
    query = "TABLE WITHOUT ID sum(rows.i.minutes) FLATTEN file.lists AS i GROUP BY 1"
    assert call(vault, "query_dataview", query=query)["rows"] == [[sum(range(600))]]
    assert len(made) > 2
    assert not any(batch._parts for batch in made)
