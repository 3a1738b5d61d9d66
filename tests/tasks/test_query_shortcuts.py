"""What spares a regular expression or a function most of the tasks never changes an answer."""

from itertools import product
from random import Random
from unicodedata import normalize

import pytest

from tests.support import call
from vaultindex.errors import VaultError
from vaultindex.tasks.query import parts, search, shortlists
from vaultindex.tasks.scripting import scripts
from vaultindex.text.js_regex import compile_literal, impossible_starts, required_texts


def test_what_is_known_of_a_regex():
    assert required_texts(r"/^calls? (kim|sam)\d/i") == ["call"]
    assert required_texts("/pay|bills*/") == ["pay", "bill"]
    assert required_texts("/^(order|inspect) a/") == ["order", "inspect"]
    assert required_texts("/pay|(x)?/") == required_texts("/(?!pay)/") == []
    assert required_texts("/会议/i") == ["会议"]
    assert impossible_starts("/^[a-z1-9]+x/i") == "0-0"
    assert impossible_starts("/^[b-dX]/y") == "0-9A-WY-Za-ae-z"
    assert impossible_starts("/^a?/") == impossible_starts("/^a|b/") == ""


def test_a_regex_finds_the_tasks_that_it_matches(make_vault):
    letters = ["", "a", "b", "B", "1", "é", "e\u0301", "É", "µ", "会"]
    texts = sorted({"".join(each) for each in product(letters, repeat=3)} - {""})[::3]
    vault = make_vault({"a.md": "".join(f"- [ ] {text}\n" for text in texts)})
    vault.watch("test")
    pieces = [*"aabBeé1μ会|?*+.$", "(a|b)", "(B|)", "(?!a)", "(?=ab)", "(?<!b)", "((ab)?1)", "{0}"]
    pieces += ["[ab]", "[^a-z]", r"\W", r"\d", r"\b", r"\x61", r"\p{Lu}"]
    random, tried = Random(1), 0
    while tried < 200:
        source = random.choice(["", "^"]) + "".join(random.choices(pieces, k=random.randint(1, 4)))
        literal = f"/{source}/{random.choice(['u', 'iu'])}"
        try:
            pattern = compile_literal(literal)
        except VaultError:
            continue
        tried += 1
        query = f"description regex matches {literal}"
        tasks = call(vault, "query_tasks", query=query, responseLimit=9999)
        matching = [text for text in texts if pattern.search(normalize("NFC", text))]
        assert [task["description"] for task in tasks] == matching, literal


@pytest.fixture
def varied(make_vault):
    choose = Random(2).choice
    ends = ["", "", "#a", "#a #b", "📅 2026-03-01", "📅 2026-02-30", "🆔 x", "⛔ x", "[[N1]] ⏫"]
    notes = {
        f"{choose(['', 'A/'])}N{n}.md": f"---\nsize: {choose('12')}\n---\n"
        + "".join(
            f"{choose(['', '  '])}- [{choose('  x/')}] {choose('pq')} {choose(ends)}\n"
            for _ in range(6)
        )
        for n in range(12)
    }
    return make_vault(notes)


@pytest.mark.parametrize(
    "query",
    [
        "filter by function true",
        "filter by function task.tags.length > 1 && task.file.property('size') > 1",
        "filter by function task.isDone ? !!task.due.moment : !!(task.id && task.parent)",
        "filter by function task.isBlocking(query.allTasks)\nsort by path reverse",
        "filter by function !task.isBlocked(query.allTasks)\n"
        "group by function task.isBlocked(query.allTasks) || task.isBlocking(query.allTasks)",
        "filter by function query.allTasks.length > 0\n"
        "sort by function reverse query.allTasks.indexOf(task)",
        "(filter by function task.outlinks.length > 0) OR (done)\ngroup by tags",
        "sort by function task.priorityNumber < 3 ? task.description : task.file.folder",
        "not done\nsort by function task.due.moment\nlimit 20\ngroup by function task.urgency",
        "group by function reverse task.tags\ngroup by function task.file.root\nlimit groups 2",
        "group by function task.due.moment.year()",
        "group by function seen = typeof seen == 'number' ? seen + 1 : 0; return seen % 3",
    ],
)
def test_a_function_run_once_for_like_tasks_gives_the_same(varied, monkeypatch, query):
    whole = call(varied, "query_tasks", query=query, responseLimit=9999)
    assert whole
    monkeypatch.setattr(scripts, "SAMPLE", 1)
    monkeypatch.setattr(search, "_FIRST_CANDIDATES", 3)
    monkeypatch.setattr(parts, "FEW_TASKS", 2)
    monkeypatch.setattr(shortlists, "SPARE_RANKS", 2)
    monkeypatch.setattr(shortlists, "GROUP_FILLERS", 9)
    assert call(varied, "query_tasks", query=query, responseLimit=9999) == whole
    assert call(varied, "query_tasks", query=query, offset=1, responseLimit=5) == whole[1:6]


def test_a_function_with_chance_in_it_is_run_for_each_task(varied, monkeypatch):
    monkeypatch.setattr(scripts, "SAMPLE", 1)
    tasks = call(varied, "query_tasks", query="group by function Math.random()")
    assert len({task["group"][0] for task in tasks}) > len(tasks) / 2
