"""The statement uses indexes, and whichever way it reads them, the order is the same."""

from datetime import date, timedelta
from itertools import product
from random import Random

import pytest

from tests.support import call
from vaultindex.formats.tasks.line import PRIORITIES
from vaultindex.formats.tasks.settings import TaskSettings
from vaultindex.query.runner import TimedRunner
from vaultindex.tasks.query import parts, shortlists
from vaultindex.tasks.query.compiler import compile_listing, compile_query
from vaultindex.tasks.query.filter_parser import FilterParser
from vaultindex.tasks.query.parser import parse_query
from vaultindex.tasks.query.source import statements

TODAY = date(2026, 3, 18)


def plan(vault, select):
    sql = select.page(["t.markdown"], 0, 50)
    return [row[3] for row in vault.rows(f"EXPLAIN QUERY PLAN {sql.sql}", sql.parameters)]


def compiled(text):
    settings = TaskSettings()
    parser = FilterParser(TODAY, settings)
    return compile_query(parse_query(statements(text, settings, None, str), parser))


def query_plan(vault, text):
    return plan(vault, compiled(text))


@pytest.mark.parametrize(
    ("query", "index"),
    [
        ("not done", "urgency_bands USING PRIMARY KEY (status>? AND status<?)"),
        ("status.type is DONE", "COVERING INDEX tasks_by_urgency (status=?"),
        ("not done\nsort by due", "COVERING INDEX tasks_by_urgency (status>? AND status<?)"),
        ("not done\ndue this week", "due_day>? AND due_day<?)"),
        ("overdue\ntags include #a\ndescription includes b", "COVERING INDEX tasks_by_urgency"),
        ("not done\ndue this week\nsort by path", "tasks_by_due (due>? AND due<?)"),
        ("not done\nscheduled today", "tasks_by_scheduled (scheduled>? AND scheduled<?)"),
        ("done last week\ngroup by done", "tasks_by_done (done>? AND done<?)"),
        ("created yesterday", "tasks_by_created (created>? AND created<?)"),
        ("cancelled yesterday", "tasks_by_cancelled (cancelled>? AND cancelled<?)"),
        ("happens today", "tasks_by_start (start>? AND start<?)"),
        ("is blocked", "tasks_by_id (task_id=?)"),
    ],
)
def test_date_and_status_filters_use_indexes(make_vault, query, index):
    steps = query_plan(make_vault(), query)
    assert any(index in step for step in steps), steps
    assert not [step for step in steps if step.split()[:2] == ["SCAN", "t"]]


def test_the_default_order_and_the_listing_never_sort_everything(make_vault):
    vault = make_vault()
    assert "USE TEMP B-TREE FOR ORDER BY" not in query_plan(vault, "not done")
    assert "USE TEMP B-TREE FOR ORDER BY" not in plan(vault, compile_listing([]))


def test_the_public_view_uses_the_date_indexes(make_vault):
    steps = make_vault().rows("EXPLAIN QUERY PLAN SELECT * FROM tasks WHERE due = '2026-03-18'")
    assert "tasks_by_due" in steps[0][3]


def test_reading_by_bands_of_urgency_gives_the_order_of_a_full_sort(make_vault):
    def field(emoji, days):
        written = TODAY + timedelta(days) if isinstance(days, int) else days
        return f" {emoji} {written}" if written else ""

    near = (None, 0, 1, "2026-02-30")
    dues = (None, "2026-02-30", "0001-01-01", "9999-12-31", *range(-9, 17))
    lines = [
        f"- [ ] task {priority}{field('📅', due)}{field('⏳', scheduled)}{field('🛫', start)}\n"
        for priority, due, scheduled, start in product(["", *PRIORITIES.values()], dues, near, near)
    ]
    vault = make_vault({"a.md": "".join(lines)})

    def ids(query):
        tasks = call(vault, "query_tasks", query=query, today=str(TODAY), responseLimit=9999)
        return [task["id"] for task in tasks]

    assert len(ids("")) == len(lines)
    for query in ("", "due before tomorrow", "due after 2026-03-10\ndue before 2026-03-30"):
        assert ids(query) == ids(f"{query}\nsort by status.type")
        assert vault.rows(*compiled(query).total()) == [(len(ids(query)),)]


@pytest.mark.parametrize(
    "query", ["sort by due", "(done) OR (todo)\nsort by status reverse", "group by due reverse"]
)
def test_a_page_of_a_sorted_answer_is_that_part_of_the_whole(make_vault, query):
    lines = [f"- [{' x'[n % 2]}] task 📅 2026-03-{n % 7 + 10}\n" for n in range(20)]
    vault = make_vault({"a.md": "".join(lines)})
    whole = call(vault, "query_tasks", query=query)
    for offset in range(0, 24, 3):
        page = call(vault, "query_tasks", query=query, offset=offset, responseLimit=3)
        assert page == whole[offset : offset + 3]


def test_a_shortlist_never_changes_a_page(make_vault, monkeypatch):
    choose = Random(1).choice
    words = ["Apple", "apple pie", "apples", "Ab", "Ab c", "Émile", "10", "9", "09", "_x", "zebra"]
    words += ["2026-09-30", "2026-10-01", "2026-9-1"]
    folders = ["", "A/", "A/b/", "A b/", "Zebras/", "é/"]
    starts = ["", "", "", "**", "[[", "#a "]
    ends = ["", "", "📅 2026-03-01", "📅 2026-02-30", "🔁 every day 📅 2026-04-01", "🆔 a", "🆔 A"]
    tags = ["", "#b", "#b #c", "#c #a1", "#a01 #B"]
    marks = ["", "⏫", "⏬", "🛫 2999-01-01"]
    notes = {
        f"{choose(folders)}{choose(words)}{choose('  !s')}{n % 3}.md": "".join(
            f"# {choose(words)}\n- [{choose('  x')}] {choose(starts)}{choose(words)} "
            f"{choose(tags)} {choose(marks)} {choose(ends)}\n"
            for _ in range(choose([0, 1, 3]))
        )
        for n in range(60)
    }
    vault = make_vault(notes | {"0/picture.png": b""})
    vault.watch("test")
    orders = [f"sort by {name}" for name in ("description", "heading", "path", "filename", "due")]
    orders += [f"group by {name}" for name in ("folder", "root", "path", "filename", "tags")]
    orders += [f"group by {name}" for name in ("heading", "status", "priority", "due")]
    orders += ["sort by status", "group by status.name", "group by recurrence", "sort by id"]
    orders += [f"sort by {name}" for name in ("tag", "tag 2", "urgency", "happens", "random")]
    orders += [f"group by {name}" for name in ("urgency", "backlink", "recurring", "happens")]
    orders += ["has tags\ngroup by tags", "group by tags\ngroup by root", "sort by status.name"]
    others = [
        ["", "done", "heading includes apple", "heading regex does not match /^A/"],
        ["limit groups 2", "limit groups 1\nsort by due", "path regex does not match /A/"],
        ["limit groups 2\ngroup by tags", "limit groups 1\ngroup by tags reverse\nsort by urgency"],
        ["(heading includes zebra) OR (has id)", "(path includes é) OR NOT (heading includes a)"],
        ["(is recurring) OR (tags include #c) OR ((heading includes 9) AND (done))"],
        ["limit 9", "group by priority", "sort by description", "sort by heading\nlimit 30"],
    ]
    monkeypatch.setattr(parts, "NOTES_TRIED", (2, 9))
    monkeypatch.setattr(parts, "BATCHES", (3, 6, 12))
    for order, reverse, some in product(orders, ("", " reverse"), others):
        query = f"{order}{reverse}\n{choose(some)}"
        # No filter then counts as having few matches, and so long a page has no shortlist.
        monkeypatch.setattr(parts, "FEW_TASKS", 0)
        whole = call(vault, "query_tasks", query=query, responseLimit=9999)
        for offset in (0, choose(range(1, 40))):
            monkeypatch.setattr(parts, "FEW_TASKS", choose([1, 8, 25, 60]))
            monkeypatch.setattr(shortlists, "SPARE_RANKS", choose([0, 3, 20]))
            monkeypatch.setattr(shortlists, "GROUP_FILLERS", choose([2, 20]))
            page = call(vault, "query_tasks", query=query, offset=offset, responseLimit=3)
            assert page == whole[offset : offset + 3], query


def test_the_rare_side_of_an_or_is_looked_up_first(make_vault, monkeypatch):
    vault = make_vault({"a.md": "# Rare\n- [ ] a\n# Other\n- [ ] b #x\n- [ ] c\n"})
    run, rows = [], TimedRunner.rows
    monkeypatch.setattr(TimedRunner, "rows", lambda *given: run.append(given[1]) or rows(*given))
    tasks = call(vault, "query_tasks", query="(heading includes rare) OR (tags include #x)")
    assert [task["id"] for task in tasks] == ["a.md:2", "a.md:4"]
    assert ["%rare%" in statement.parameters for statement in run] == [True, False]


def test_parts_within_parts_do_not_multiply(make_vault, monkeypatch):
    lines = [f"# H{n}\n- [ ] task 📅 2026-03-{n + 10} ⏳ 2026-04-{n + 10}\n" for n in range(15)]
    vault = make_vault({"a.md": "".join(lines)})
    query = "group by due\ngroup by heading\ngroup by scheduled"
    whole = call(vault, "query_tasks", query=query)
    run, rows = [], TimedRunner.rows
    monkeypatch.setattr(TimedRunner, "rows", lambda *given: run.append(1) or rows(*given))
    monkeypatch.setattr(parts, "FEW_TASKS", 1)
    assert call(vault, "query_tasks", query=query, responseLimit=20) == whole
    assert len(run) < 100
