import json
import os
from datetime import datetime

import pytest

from tests.support import call, reply, write_files
from vaultindex.errors import VaultError
from vaultindex.search.scope import MOST_FILTERS

PROPERTIES = {
    "a.md": "status: Draft\nrating: 10\ndue: 2026-03-01T09:00\nwho: '[[People/Sam|Sammy]]'",
    "b.md": "Status: done\nrating: 4.5\ndue: 2026-04-01\nwho: [Sam, Émile]\nzip: 01234",
    "c.md": "rating: '9'\ndue: soon\nwho: '[[Samantha]]'\npublish: true\nstatus:",
    "d.md": "rating: high\ndue: '[[2026-02-01]]'\nformula: a = b",
}


def found(vault, **arguments):
    return [hit["path"] for hit in call(vault, "search_notes", **arguments)]


CONDITIONS = [
    ("status = draft", "a"),
    ('STATUS=="DONE"', "b"),
    ("status != draft", "bcd"),
    ("status exists", "abc"),
    ("status =", "c"),
    ("rating >= 5", "ac"),
    ("rating < 9", "b"),
    ("rating = 10.0", "a"),
    ("rating = 9", "c"),
    ("rating > g", "d"),
    ("due = 2026-03-01", "a"),
    ("due <= 2026-03-01", "ad"),
    ("due > 2026-03-01", "b"),
    ("due > 2026-03-01 08:00", "ab"),
    ("due = 2026-04", "b"),
    ("due > 100 years ago", "abd"),
    ("due < 'in 100 years'", "abd"),
    ("due >= 2026", "abd"),
    ("due < 2026", ""),
    ("due < 12/31/2030", "abd"),
    ("due > 15.03.2026", "b"),
    ("who = sam", "ab"),
    ("who = [[Sam]]", "ab"),
    ("who = [[people/sam]]", "a"),
    ("who = E\u0301MILE", "b"),
    ("who includes sam", "abc"),
    ("zip = 01234", "b"),
    ("publish = True", "c"),
    ("formula = a = b", "d"),
    ("status = ' OR 1 --", ""),
]


def test_properties_compare_by_type(make_vault):
    vault = make_vault({path: f"---\n{yaml}\n---\nword" for path, yaml in PROPERTIES.items()})
    for condition, names in CONDITIONS:
        paths = sorted(found(vault, query="word", properties=[condition]))
        assert paths == [f"{name}.md" for name in names], condition


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"properties": ["draft"]}, 'property filter "draft"'),
        ({"properties": ["= 4"]}, "property filter"),
        ({"modified_after": "2026-02-30"}, "modified_after"),
        ({"folder": "../other"}, r"\.\."),
        ({"offset": -1}, "negative"),
        ({"tags": ["a"] * (MOST_FILTERS + 1)}, f"at most {MOST_FILTERS}"),
    ],
)
def test_a_filter_that_is_not_understood_is_an_error(make_vault, arguments, message):
    with pytest.raises(VaultError, match=message):
        found(make_vault({"a.md": "word"}), query="word", **arguments)


def test_the_most_filters_work(make_vault):
    vault = make_vault({"a.md": "---\nk: v\n---\n#a"})
    assert found(vault, tags=["a"] * MOST_FILTERS, properties=["k = v"] * MOST_FILTERS) == ["a.md"]


@pytest.mark.parametrize("query", ["word", ""])
@pytest.mark.parametrize(
    "arguments",
    [
        {"folder": "café/"},
        {"tags": ["#Work"]},
        {"tags": ["work/ops", "other"]},
        {"properties": ["kept = yes"]},
    ],
)
def test_filters_apply_before_the_limit(make_vault, long, query, arguments):
    count = 10_000 if long else 40
    better = {f"Café 2/word {n}.md": "word word #workshop #work-out #other" for n in range(count)}
    inside = "---\nkept: yes\n---\n#work/ops #other word " + "filler " * 200
    vault = make_vault({"Cafe\u0301/deep/a.md": inside, **better})
    assert found(vault, query=query, limit=1, **arguments) == ["Cafe\u0301/deep/a.md"]


@pytest.mark.parametrize(
    ("filters", "remarks"),
    [
        ({"folder": "Nope"}, ['No note is in "Nope".']),
        ({"tags": "a, b"}, ['No note has the tag "a" and has the tag "b".']),
        ({"properties": "statu = draft"}, ['No note has "statu = draft".']),
        ({"modified_after": "2999-01-01"}, ["No note was modified since 2999-01-01."]),
        ({"folder": "Old"}, ['No note is in "Old" and is outside Obsidian\'s "Excluded files".']),
        ({"tags": "b"}, []),
    ],
)
def test_filters_that_no_note_passes_are_named(make_vault, filters, remarks):
    files = {"a.md": "word #a", "b.md": "#b", "Old/c.md": "word"}
    vault = make_vault(files | {".obsidian/app.json": '{"userIgnoreFilters": ["Old/"]}'})
    assert reply(vault, "search_notes", query="word", **filters)[:2] == ([], remarks)


@pytest.mark.parametrize(
    "since", ["monday", "thursday", "1 March", "1 September", "last 7 days", "this month", "today"]
)
def test_modified_after_looks_back(make_vault, since):
    assert found(make_vault({"a.md": "word"}), query="word", modified_after=since) == ["a.md"]


def test_without_a_query_the_newest_come_first(make_vault):
    vault = make_vault({f"{day}.md": "---\na: b\n---\n\nFirst words" for day in (2, 3, 1)})
    for day in (1, 2, 3):
        noon = datetime(2026, 3, day, 12).timestamp()
        os.utime(vault.root / f"{day}.md", (noon, noon))
    assert call(vault, "search_notes", limit=1) == [
        {"path": "3.md", "title": "3", "matching_excerpt": "First words", "line": 5}
    ]
    assert found(vault, offset=1) == ["2.md", "1.md"]
    assert found(vault, modified_after="2026-03-02") == ["3.md", "2.md"]
    assert found(vault, modified_after="2 March 2026") == ["3.md", "2.md"]
    assert found(vault, query="words", modified_after="2026-03-02T13:00") == ["3.md"]


def test_excluded_files_are_left_out_of_search_notes_only(make_vault):
    memory = "AI Memory/Projects/p/a.md"
    notes = dict.fromkeys(["archive/a.md", "x/Archive/a.md", "a.Excalidraw.md", memory], "word")
    excluded = ["Archive/", r"/\.excalidraw/", "AI Memory", "/(/", 7]
    vault = make_vault(notes | {".obsidian/app.json": json.dumps({"userIgnoreFilters": excluded})})
    answer = reply(vault, "search_notes", query="word")
    assert [hit["path"] for hit in answer.value] == found(vault) == ["x/Archive/a.md"]
    assert "/(/, which was skipped" in answer.remarks[0]
    assert [hit["path"] for hit in call(vault, "search_memory", query="word")] == [memory]


@pytest.mark.parametrize("entry", ["Old/", "/^old/"])
@pytest.mark.parametrize(
    ("arguments", "is_the_cause"),
    [
        ({"query": "zebra"}, True),
        ({"query": '"zebra plan"'}, True),
        ({"query": "zebra", "tags": "a"}, False),
        ({"query": "giraffe"}, False),
        ({"query": "plan", "offset": 5}, False),
    ],
)
def test_an_answer_that_excluded_files_empty_says_so(make_vault, entry, arguments, is_the_cause):
    settings = {".obsidian/app.json": json.dumps({"userIgnoreFilters": [entry]})}
    vault = make_vault(settings | {"Old/c.md": "zebra plan", "n.md": "plan #a"})
    answer = reply(vault, "search_notes", **arguments)
    said = " ".join(answer.remarks)
    assert (answer.value, "Excluded files" in said) == ([], is_the_cause)
    assert "Old" not in said


def test_properties_may_be_an_object_of_equalities(make_vault):
    a = "---\nstatus: a = b\nn: 4\nok: true\nto: [x, y]\n---\n"
    vault = make_vault({"a.md": a, "b.md": "---\nn: 4\nto: [x]\n---\n"})
    for properties in ({"status": "a = b"}, {"n": 4, "ok": True}, '{"to": ["x", "y"]}'):
        assert found(vault, properties=properties) == ["a.md"]
    with pytest.raises(VaultError, match="must be a list"):
        found(vault, properties={"n": {"gt": 3}})


def test_broken_obsidian_settings_do_not_stop_a_search(make_vault):
    answer = reply(make_vault({"a.md": "w", ".obsidian/app.json": "{"}), "search_notes", query="w")
    assert len(answer.value) == 1
    assert "app.json is not valid JSON" in answer.remarks[0]


@pytest.mark.parametrize("query", ["alpha", "alpha beta", '"alpha" beta', "alpha,", "*"])
def test_pages_join_up_to_the_whole_list(make_vault, query):
    notes = {
        f"{n}.md": "alpha, " * (1 + n % 5) + "* filler " * (1 + n % 7) + "beta " * (n % 3)
        for n in range(70)
    }
    vault = make_vault(notes)
    whole = call(vault, "search_notes", query=query, limit=100)
    pages = [reply(vault, "search_notes", query=query, offset=n) for n in range(0, 70, 10)]
    assert [hit for page in pages for hit in page.value] == whole
    assert sorted(hit["path"] for hit in whole) == sorted(notes)
    assert [hit["score"] for hit in whole] == sorted((hit["score"] for hit in whole), reverse=True)
    assert "offset=60" in pages[-2].remarks[0]
    assert pages[-1].remarks == []


@pytest.mark.parametrize("value", ["yesterdy", "2026-3"])
def test_dates_are_not_compared_with_what_is_no_date(make_vault, value):
    vault = make_vault({"a.md": "---\ndue: 2026-03-01\n---\n- [ ] word"})
    with pytest.raises(VaultError, match=f'holds dates, and "{value}"'):
        found(vault, properties=[f"due < {value}"])
    answer = reply(vault, "query_tasks", query=f"property due is before {value}")
    assert answer.value == []
    assert "is no date or number" in answer.remarks[0]


@pytest.mark.parametrize("exclusion", ["-#work", "-@bob"])
def test_a_tag_or_a_mention_can_be_excluded(make_vault, exclusion):
    vault = make_vault({"a.md": "budget #work @bob", "b.md": "budget"})
    write_files(vault.root, {"c.md": "---\ntags: [work]\n---\nbudget @bob"})
    assert found(vault, query=f"budget {exclusion}") == ["b.md"]
