import pytest

from tests.support import call, reply
from vaultindex.errors import VaultError
from vaultindex.reading import engines

BOOKS = {
    "Books/Dune.md": '---\nrating: 9\ngenre: sf\nshelf: "[[Host]]"\n---\n- [ ] x 📅 2026-03-18\n',
    "Books/Emma.md": '---\nrating: 6\ngenre: [old, "a|b"]\nnote: "x\\n</td>`"\n---\nmatchmaking\n',
}
BASE = """\
filters: file.inFolder("Books")
views:
  - {type: table, name: All, order: [rating, file.name, note], sort: [{property: rating}]}
  - {type: cards, name: Here, filters: shelf == this, order: [rating]}
  - type: table
    name: By genre
    order: [file.name, rating]
    groupBy: {property: genre}
    summaries: {rating: Sum}
"""


def rendered(make_vault, host, files=None, **arguments):
    vault = make_vault(BOOKS | {"Host.md": host, "Shelf.base": BASE} | (files or {}))
    return call(vault, "read_note", **{"path": "Host", "render": True} | arguments)["content"]


def test_a_base_block_is_a_table_that_its_values_stay_in(make_vault):
    assert rendered(make_vault, f"```base\n{BASE}```\n") == (
        "View: All. Others: Here, By genre.\n\n"
        "| rating | file name | note |\n"
        "| --- | --- | --- |\n"
        "| 6 | [[Books/Emma\\|Emma]] | x<br>&lt;/td>\\` |\n"
        "| 9 | [[Books/Dune\\|Dune]] |  |\n"
    )


def test_an_embedded_base_shows_the_named_view_for_the_note_that_embeds_it(make_vault):
    shown = rendered(make_vault, "![[Shelf.base#Here]]")
    assert shown.endswith("| File | rating |\n| --- | --- |\n| [[Books/Dune\\|Dune]] | 9 |")
    assert "No results" in rendered(make_vault, "", path="[[Shelf.base#Here]]")
    assert "[!error]" in rendered(make_vault, "![[Shelf.base#Nowhere]]")


def test_each_group_of_a_base_has_its_table_and_summary(make_vault):
    lines = rendered(make_vault, "", path="Shelf.base", heading="By genre").splitlines()
    assert [line for line in lines if line.startswith(("#", "Summary"))] == [
        *("#### old, a|b", "Summary: Sum of rating: 6", "#### sf", "Summary: Sum of rating: 9"),
        "Summary of all groups: Sum of rating: 15",
    ]


def test_each_summary_is_named(make_vault):
    base = """\
summaries: {Twice: values.sum() * 2}
formulas: {half: rating / 2}
properties: {rating: {displayName: Stars}}
views:
  - {type: table, order: [rating, formula.half], summaries: {rating: Range, formula.half: Twice}}
"""
    shown = rendered(make_vault, f"```base\n{base}```")
    assert shown.endswith("Summary: Range of Stars: 3, Twice of half: 15")


@pytest.mark.parametrize(
    ("block", "part"),
    [(f"```base\n{BASE}```", "1 of 2"), ("```dataview\nLIST\n```", "The first 1")],
    ids=["base", "dataview"],
)
def test_a_cut_result_says_so_in_place(make_vault, monkeypatch, block, part):
    monkeypatch.setattr(engines, "MAX_ROWS", 1)
    answer = reply(make_vault(BOOKS | {"Host.md": block}), "read_note", path="Host", render=True)
    assert f"*{part}, which is the limit here." in answer.value["content"]
    assert answer.remarks == []


@pytest.mark.parametrize(
    ("host", "shown"),
    [
        ("a\n```query\nQ\n```\nb\n", "a\n\n- [[Books/Emma]]\n    - 6: matchmaking\n\nb\n"),
        (
            "> [!tip]\n> > ~~~query\n> > Q\n> > ~~~\n",
            "> [!tip]\n> >\n> > - [[Books/Emma]]\n> >     - 6: matchmaking\n",
        ),
        (
            "1. ```query\n   Q\n   ```\n2. b\n",
            "1. - [[Books/Emma]]\n       - 6: matchmaking\n\n2. b\n",
        ),
        ("- a\n\t```query\n\tQ", "- a\n\n\t- [[Books/Emma]]\n\t    - 6: matchmaking"),
        (
            "````ad-note\n```query\nQ\n```\n````\n",
            "```ad-note\n- [[Books/Emma]]\n    - 6: matchmaking\n```\n",
        ),
    ],
)
def test_a_block_is_replaced_inside_its_quote_or_list(make_vault, host, shown):
    assert rendered(make_vault, host.replace("Q", "matchmaking path:Books")) == shown


def test_a_tasks_block_obeys_its_layout_and_the_given_day(make_vault):
    host = "> ```tasks\n> due today\n> hide backlink\n> hide task count\n> ```\n"
    assert rendered(make_vault, host, today="2026-03-18") == "> - [ ] x 📅 2026-03-18\n"
    assert "[ ]" not in rendered(make_vault, host, today="2026-03-19T08:00")
    with pytest.raises(VaultError, match='"today" must be'):
        rendered(make_vault, host, today="soon")


@pytest.mark.parametrize("language", ["tasks", "base", "dataview"])
def test_a_failing_block_shows_its_error_and_the_next_is_rendered(make_vault, language):
    host = f"```{language}\nno such: [thing\n```\n```query\nmatchmaking path:Books\n```\n"
    error, search = rendered(make_vault, host).split("\n\n")
    assert error.startswith(f"> [!error] The {language} block failed\n> ")
    assert all(line.startswith(">") for line in error.split("\n"))
    assert search.startswith("- [[Books/Emma]]")


DUNE, EMMA = "[[Books/Dune.md|Dune]]", "[[Books/Emma.md|Emma]]"
CHORES = "---\nday: 2026-03-05\n---\n1. [ ] paint\n   * [x] sand\n   * a note\n"


@pytest.mark.parametrize(
    ("query", "shown"),
    [
        (
            'TABLE WITHOUT ID genre, note AS "a|b" FROM "Books" SORT rating',
            "| genre | a\\|b |\n| --- | --- |\n| old, a\\|b | x<br>&lt;/td>\\` |\n| sf | \\- |",
        ),
        ("LIST WHERE rating > this.goal", f"- {DUNE}"),
        ("LIST genre WHERE rating SORT rating", f"- {EMMA}:\n    - old\n    - a|b\n- {DUNE}: sf"),
        ("LIST WHERE rating > 99", "*No results.*"),
        (
            "TASK WHERE day GROUP BY file.name",
            "#### Chores\n\n- [ ] paint\n    - [x] sand\n    - a note",
        ),
        ("CALENDAR day WHERE day", "- March 05, 2026: [[Chores.md|Chores]]"),
    ],
)
def test_each_kind_of_dataview_query(make_vault, query, shown):
    host = f"goal:: 7\n\n```dataview\n{query}\n```"
    assert rendered(make_vault, host, {"Chores.md": CHORES}) == f"goal:: 7\n\n{shown}"


@pytest.mark.parametrize(
    ("query", "shown"),
    [
        ("TASK", "- [ ] call Bob<br>about the lease\n    - ask<br>twice"),
        ("TASK FLATTEN file.name AS visual", "- [ ] A\n    - ask<br>twice"),
        ("TASK FLATTEN 1 AS visual GROUP BY 2", "#### 2\n\n- [ ] 1\n    - ask<br>twice"),
    ],
)
def test_a_dataview_task_shows_its_visual_or_all_its_lines(make_vault, query, shown):
    files = {"A.md": "- [ ] call Bob\n  about the lease\n  - ask\n    twice\n", "Books/Dune.md": ""}
    assert rendered(make_vault, f"```dataview\n{query}\n```", files) == shown


def test_inline_queries_mean_the_note_that_they_are_in(make_vault):
    host = '`= this.file.name`, ![[Other]], `= date(today)`\n\n| a |\n|-|\n| `= "x\\|y"` |\n'
    shown = rendered(make_vault, host, {"Other.md": "`=this.file.name`"}, today="2026-03-18")
    assert shown == "Host, Other, March 18, 2026\n\n| a |\n|-|\n| x\\|y |\n"
    assert rendered(make_vault, "a `= 1 +` b").startswith("a `= 1 +` (error: ")


@pytest.mark.parametrize(
    ("enabled", "settings", "shown"),
    [
        ('["dataview"]', "{}", "2 `dv: 2 + 2`"),
        ('["dataview"]', '{"inlineQueryPrefix": "dv:"}', "`= 1 + 1` 4"),
        ('["dataview"]', '{"enableInlineDataview": false}', "`= 1 + 1` `dv: 2 + 2`"),
        ("[]", "{}", "`= 1 + 1` `dv: 2 + 2`"),
    ],
)
def test_inline_queries_follow_the_plugins_settings(make_vault, enabled, settings, shown):
    files = {
        ".obsidian/community-plugins.json": enabled,
        ".obsidian/plugins/dataview/data.json": settings,
    }
    assert rendered(make_vault, "`= 1 + 1` `dv: 2 + 2`", files) == shown
