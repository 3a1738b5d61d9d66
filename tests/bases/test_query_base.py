import json
from contextlib import suppress
from random import Random

import pytest

from tests.bases.running import paths, run
from tests.support import call, reply
from vaultindex.errors import VaultError

BOOKS = """\
filters:
  and:
    - file.inFolder("Books")
formulas:
  per_page: (price / pages).round(3)
properties:
  note.rating: {displayName: Stars}
  formula.per_page: {displayName: Per page}
summaries:
  doubled: values.sum() * 2
views:
  - type: table
    name: All
    order: [file.name, rating, formula.per_page]
    sort:
      - {property: rating, direction: DESC}
  - type: cards
    name: By author
    groupBy: {property: author, direction: DESC}
    order: [pages]
    sort:
      - {property: pages, direction: ASC}
    summaries: {pages: doubled}
  - type: list
    name: Mine
    filters: author == this
"""


def note(**properties):
    lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in properties.items())
    return f"---\n{lines}---\n"


@pytest.fixture
def vault(make_vault):
    return make_vault(
        {
            "Books/Dune.md": note(rating=9, pages=400, price=10, author="[[Herbert]]", read=True)
            + "#sf ![[cover.png]]",
            "Books/emma.md": note(rating=10, pages=300, author="[[Austen]]", read=False),
            "Books/Messiah.md": note(rating=9, pages=200, author="[[People/Herbert|Frank]]"),
            "Books/Unknown.md": note(pages=100, tags=["sf/old"]),
            "People/Herbert.md": "",
            "cover.png": "png",
            "Views/Books.base": BOOKS,
        }
    )


def names(rows):
    return [row[0].rpartition("/")[2].removesuffix(".md") for row in rows]


def test_the_first_view_is_the_default(vault):
    assert call(vault, "query_base", path="Views/Books.base") == {
        "view": "All",
        "views": ["All", "By author", "Mine"],
        "headers": ["path", "file name", "Stars", "Per page"],
        "rows": [
            ["Books/emma.md", "emma", 10, None],
            ["Books/Dune.md", "Dune", 9, 0.025],
            ["Books/Messiah.md", "Messiah", 9, None],
            ["Books/Unknown.md", "Unknown", None, None],
        ],
    }


@pytest.mark.parametrize("path", ["Books#By author", "![[Books.base#by author|x]]"])
def test_groups_join_links_to_one_note_and_have_their_own_summaries(vault, path):
    result = call(vault, "query_base", path=path)
    assert result["headers"] == ["path", "pages", "group"]
    assert [row[1:] for row in result["rows"]] == [
        [200, "[[People/Herbert]]"],
        [400, "[[People/Herbert]]"],
        [300, "[[Austen]]"],
        [100, None],
    ]
    assert result["summaries"] == {"pages": 2000}
    assert [(group["count"], group["summaries"]["pages"]) for group in result["groups"]] == [
        (2, 1200),
        (1, 600),
        (1, 200),
    ]


def test_this_is_the_given_note_or_else_the_base(vault):
    mine = call(vault, "query_base", path="Books", view="Mine", file="Herbert")
    assert names(mine["rows"]) == ["Dune", "Messiah"]
    (vault.root / "Views/Here.base").write_text("filters: file.folder == this.file.folder", "utf-8")
    assert names(call(vault, "query_base", path="Here")["rows"]) == ["Books.base", "Here.base"]
    assert "Give `file`" in run(vault, "filters: file.hasLink(this.file)")[1]


def test_every_file_is_a_row_in_order_of_name(vault):
    rows = run(vault, "")[0]["rows"]
    assert names(rows)[:4] == ["Books.base", "cover.png", "Dune", "emma"]
    assert len(rows) == 7
    assert paths(vault, 'file.ext == "png" && !file.backlinks.isEmpty()') == ["cover.png"]


def test_filters_nest_and_not_means_none_of_them(vault):
    nested = {"or": ["rating == 10", {"and": ['file.hasTag("sf")', {"not": ["read", "rating"]}]}]}
    assert paths(vault, nested) == ["Books/emma.md", "Books/Unknown.md"]
    assert len(paths(vault, {"or": []})) == 7


def test_a_file_on_which_a_filter_fails_is_left_out_with_a_remark(vault):
    result, remarks = run(vault, {"filters": "if(read, pages.lower(), rating == 10)"})
    assert names(result["rows"]) == ["emma"]
    assert 'Cannot find function "lower" on type Number' in remarks
    assert "Books/Dune.md" in remarks


def test_the_views_limit_comes_before_groups_and_summaries_and_paging_after(vault):
    view = {
        "limit": 3,
        "sort": [{"property": "pages", "direction": "DESC"}],
        "groupBy": {"property": "rating"},
        "summaries": {"pages": "Sum"},
    }
    assert names(run(vault, {"views": [view]})[0]["rows"]) == ["Dune", "Messiah", "emma"]
    result, remarks = run(vault, {"views": [view]}, offset=1, limit=1)
    assert (names(result["rows"]), result["summaries"]) == (["Messiah"], {"pages": 900})
    assert "of 3; more exist. Continue with offset=2" in remarks


def test_built_in_summaries(make_vault):
    values = [(1, "2026-01-01", True), (2, "2026-01-03", False), (7, None, True), ("", None, None)]
    vault = make_vault({f"{n}x.md": note(n=n, day=day, done=done) for n, day, done in values})
    wanted = {
        "n": {"Average": 3.33, "Min": 1, "Max": 7, "Sum": 10, "Range": 6, "Median": 2},
        "note.n": {"Stddev": 2.62, "Empty": 1, "Filled": 3},
        "day": {"Earliest": "2026-01-01", "Latest": "2026-01-03", "Range": "P2D", "Sum": None},
        "done": {"Checked": 2, "Unchecked": 1, "Unique": 2},
    }
    for column, results in wanted.items():
        for name, value in results.items():
            result, _ = run(vault, {"views": [{"summaries": {column: name}}]})
            assert list(result["summaries"].values()) == [value], name
    assert 'Did you mean "Average"' in run(vault, {"views": [{"summaries": {"n": "Avrage"}}]})[1]


def test_types_json_decides_how_text_is_read(make_vault):
    types = {"Code": "text", "n": "number", "ok": "checkbox", "at": "datetime", "who": "multitext"}
    text = note(code="2026-01-02", n="7", ok="true", at="2026-01-02", who="Ada", other="7")
    vault = make_vault({"a.md": text, ".obsidian/types.json": json.dumps({"types": types})})
    order = ["formula.x", "n", "ok", "at", "who", "other"]
    base = {"formulas": {"x": 'code.isType("date")'}, "views": [{"order": order}]}
    assert run(vault, base)[0]["rows"] == [
        ["a.md", False, 7, True, "2026-01-02T00:00:00", ["Ada"], "7"]
    ]
    (vault.root / ".obsidian/types.json").write_bytes(b"{")
    result, remarks = run(vault, base)
    assert result["rows"][0][1:3] == [True, "7"]
    assert "types.json is not valid JSON" in remarks


def test_a_page_is_the_same_rows_as_in_the_whole_answer(make_vault, monkeypatch):
    monkeypatch.setattr("vaultindex.bases.ordering._HELD_AT_ONCE", 3)
    random, values = Random(1), [1, 2, 10, "a", "B", "", None, "2026-01-01", [1], "[[n1]]"]
    vault = make_vault(
        {f"n{n}.md": note(a=random.choice(values), b=random.randrange(3)) for n in range(60)}
    )
    for _ in range(25):
        sorts = [
            {"property": random.choice(["a", "b"]), "direction": random.choice(["ASC", "DESC"])}
            for _ in range(3)
        ]
        view = {"sort": sorts[: random.randrange(3)], "groupBy": random.choice([None, sorts[2]])}
        whole = run(vault, {"views": [view]}, limit=100)[0]["rows"]
        offset, limit = random.randrange(30), random.randrange(6)
        page = run(vault, {"views": [view]}, offset=offset, limit=limit)[0]["rows"]
        assert page == whole[offset : offset + limit]


def test_a_base_as_people_save_it(vault):
    expected = call(vault, "query_base", path="Books")
    for text in (
        "\ufeff" + BOOKS,
        BOOKS.replace("\n", "\r\n"),
        BOOKS.replace("  ", "\xa0\xa0").replace("name: ", "name:\xa0").replace(" / ", "\xa0/\xa0"),
        f"```base\n{BOOKS}```\n",
    ):
        (vault.root / "Views/Books.base").write_bytes(text.encode())
        assert call(vault, "query_base", path="Books") == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "either `path`"),
        ({"path": "Views/Boks.base"}, 'Did you mean "Views/Books.base"'),
        ({"path": "Books/Dune.md"}, "no .base file"),
        ({"path": "../Books.base"}, "leaves the vault"),
        ({"path": "Books", "view": "Min"}, "The views are: All, By author, Mine"),
        ({"base": "", "file": "Nobody"}, 'no file "Nobody"'),
        ({"base": "rating > 7"}, "`key: value` lines"),
        ({"base": "views: [\nfilters: a"}, "not valid YAML at line"),
        ({"base": "filters:\n  and:\n    - !read"}, "line 3, column 7: Put an expression"),
        ({"base": 'filters: !file.hasTag("a")'}, "starts with !"),
        ({"base": "filters:\n\tand: [a]"}, "not tabs"),
        ({"base": "filters: {and: [a], or: [b]}"}, "just one of"),
        ({"base": "filters: &a {and: [*a]}"}, "limit of"),
        ({"base": "views: [{limit: few}]"}, "whole number"),
        ({"base": "views: [{sort: [{property: a, direction: up}]}]"}, "ASC or DESC"),
    ],
)
def test_bad_input_gets_a_clear_error(vault, arguments, message):
    with pytest.raises(VaultError, match=message):
        reply(vault, "query_base", **arguments)


def test_a_misspelt_section_gets_a_remark(vault):
    assert 'Did you mean "filters"' in run(vault, "filter: rating > 7")[1]


def test_any_damage_to_a_base_gives_an_answer_or_a_clear_error(vault, long):
    random, answered = Random(3), 0
    pieces = ["", "", "\n", "- ", ": ", "[", "{}", "[]", "'", "*a", "&a ", "!", "null", "\0", "\t"]
    for _ in range(20_000 if long else 150):
        start = random.randrange(len(BOOKS))
        text = BOOKS[:start] + random.choice(pieces) + BOOKS[start + random.randrange(12) :]
        with suppress(VaultError):
            answered += "rows" in run(vault, text, view=random.choice([None, "By author"]))[0]
    assert answered > 25


def test_an_empty_answer_names_the_properties_that_no_note_has(vault):
    assert 'No note has the property "ratng".' in run(vault, "filters: pages && ratng > 7")[1]
    assert run(vault, "filters: rating > 70")[1] == ""


def test_summaries_are_named_and_of_many_groups_cover_only_the_page(vault, monkeypatch):
    base = {"views": [{"groupBy": {"property": "pages"}, "summaries": {"rating": "Max"}}]}
    result, _ = run(vault, base, limit=1)
    assert (result["summary_names"], len(result["groups"])) == ({"rating": "Max"}, 5)
    monkeypatch.setattr("vaultindex.bases.engine._MOST_GROUPS", 4)
    result, _ = run(vault, base, offset=1, limit=2)
    assert [group["group"] for group in result["groups"]] == [200, 300]


def test_a_property_called_group_does_not_make_a_view_grouped(make_vault):
    vault = make_vault({"A.md": "---\ngroup: choir\n---\n"})
    column = call(vault, "query_base", base="views: [{order: [group]}]")
    grouped = call(vault, "query_base", base="views: [{groupBy: group}]")
    assert column["headers"] == grouped["headers"] == ["path", "group"]
    assert (column.get("grouped"), grouped.get("grouped")) == (None, True)


def test_both_languages_take_the_same_forms_of_file(make_vault):
    vault = make_vault({"People/Authors/Herbert.md": "", "Other.md": ""})
    tools = {
        "query_base": {"base": "filters: file.path == this.file.path"},
        "query_dataview": {"query": "TABLE WITHOUT ID file.path WHERE file.path = this.file.path"},
    }
    names = ("Herbert", "herbert.md", "Authors/Herbert", "People/Authors/Herbert.md")
    for tool, arguments in tools.items():
        for file in (*names, "[[Herbert#Life|him]]"):
            rows = call(vault, tool, file=file, **arguments)["rows"]
            assert [row[0] for row in rows] == ["People/Authors/Herbert.md"], (tool, file)
        with pytest.raises(VaultError) as missing:
            call(vault, tool, file="Herbrt", **arguments)
        assert str(missing.value) == (
            'There is no file "Herbrt". Did you mean "People/Authors/Herbert.md"?'
        )
