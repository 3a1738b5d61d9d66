import pytest

from tests.support import call, reply, write_files
from vaultindex.reading import rendering

PLAN = """\
---
status: draft
---
Intro ^intro

## Budget
- seeds
    - beans ^beans
        - broad

## Later
"""
FILES = {"x/Plan.md": PLAN, "Word.md": "a | b\n", "map.png": b"", "Two.md": "one\n\ntwo\n"}


def rendered(vault, path="Host", **arguments):
    return call(vault, "read_note", path=path, render=True, **arguments)["content"]


@pytest.mark.parametrize(
    ("host", "shown"),
    [
        ("![[Plan]]\n", PLAN.split("---\n")[2]),
        ("![[plan#budget|alias]]\n", "## Budget\n- seeds\n    - beans ^beans\n        - broad\n"),
        ("![label](x/Plan.md#%5Ebeans)\n", "- beans\n    - broad\n"),
        ("É: ![[Plan#^intro]], ![[Word]].", "É: Intro, a | b."),
        ("above\n![[Two]]\nbelow\n", "above\n\none\n\ntwo\n\nbelow\n"),
        ("![[Two]]\n![[Two]]\n", "one\n\ntwo\n\none\n\ntwo\n"),
        ("see ![[Two]] too\n", "see\n\none\n\ntwo\n\ntoo\n"),
        ("> [!note]\n> ![[Two]]\n", "> [!note]\n>\n> one\n>\n> two\n"),
        ("> 1. ![[Two]]\n", "> 1. one\n>\n>    two\n"),
        ("a | b\n-|-\n![[Word\\|w]] | ![[Two]]\n", "a | b\n-|-\na \\| b | one<br><br>two\n"),
        ("# A\nx\n# B\n![[#A]]\n", "# A\nx\n# B\n\n# A\nx\n"),
        ("\ufeff---\r\na: 1\r\n---\r\n![[Word]]\r\n", "---\na: 1\n---\na | b\n"),
    ],
)
def test_an_embed_is_replaced_where_it_stands(make_vault, host, shown):
    assert rendered(make_vault(FILES | {"Host.md": host})) == shown


@pytest.mark.parametrize(
    "host",
    [
        "![[map.png]] ![[gone.pdf#page=2]] ![x](https://example.org/a) [[Word]]\n",
        "`![[Word]]` %% ![[Word]] %% \\![[Word]]\n\n    ![[Word]]\n",
        "````md\n```query\nx\n```\n![[Word]]\n````\n",
        "```ad-note\n" * 1500,
        "`==marked==` `=` `=> x`\n",
        '---\nup: "![[Word]]"\n---\n',
    ],
    ids=range(6),
)
def test_what_is_no_view_stays_and_gets_no_remark(make_vault, host):
    vault = make_vault(FILES | {"Host.md": host})
    assert rendered(vault) == host
    assert reply(vault, "read_note", path="Host").remarks == []


@pytest.mark.parametrize(
    "host",
    [
        "![[Word]]",
        "![](Word.md)",
        "> ~~~ Tasks\r\n> ~~~",
        "`= 1`",
        "```dataviewjs\n```",
        "````ad-tip\n```base\n```\n````",
        "x" * 60_000 + "\n```query\n```",
    ],
    ids=range(7),
)
def test_a_plain_read_remarks_on_render(make_vault, host):
    answer = reply(make_vault({"Host.md": host}), "read_note", path="Host")
    assert "render: true" in answer.remarks[0]
    assert "etag" in answer.value


def test_a_render_has_no_etag_and_is_paged_like_the_text(make_vault):
    vault = make_vault(FILES | {"Host.md": "# A\n![[Word]]\n# B\n![[Two]]\n"})
    answer = call(vault, "read_note", path="Host", render=True, heading="B", offset=2, limit=1)
    assert answer == {"path": "Host.md", "content": "one\n"}


def test_scripts_stay_as_written_with_a_remark(make_vault):
    host = "```dataviewjs\ndv.span(1)\n```\n`$= dv.current()`\n"
    answer = reply(make_vault({"Host.md": host}), "read_note", path="Host", render=True)
    assert answer.value["content"] == host
    assert "dataviewjs" in answer.remarks[0]


def test_a_failed_embed_shows_its_error_and_the_rest_goes_on(make_vault):
    host = "![[Gone]]\n\n![[Plan#Nope]]\n\n![[Plan#^nope]]\n\n![[Word]]\n"
    missing, heading, block, last = rendered(make_vault(FILES | {"Host.md": host})).split("\n\n")
    assert missing == '> [!error] The embed of Gone failed\n> There is no note "Gone".'
    assert 'no heading "Nope"' in heading
    assert 'no block "^nope"' in block
    assert last == "a | b\n"


def test_an_ignored_note_is_shown_as_one_that_does_not_exist(make_vault):
    host = "![[Diary]] ![[Private/Diary#A]] ![](Private/Diary.md) ![[../Diary]] ![[.hidden/N]]\n"
    without = rendered(make_vault({"Host.md": host}))
    vault = make_vault({"Host.md": host, "Private/Diary.md": "# A\nmine", ".hidden/N.md": "mine"})
    assert "mine" in rendered(vault)
    write_files(vault.root, {".vaultindexignore": "Private/\n"})
    assert rendered(vault) == without


@pytest.mark.parametrize("opener", ["```\ncode", "%%\nhidden", "<!-- hidden"])
def test_what_an_embedded_note_leaves_open_hides_nothing_after_it(make_vault, opener):
    vault = make_vault({"Host.md": "![[Open]]\n\n# After\n", "Open.md": opener})
    write_files(vault.root, {"Shown.md": rendered(vault)})
    assert [h["text"] for h in call(vault, "outline_note", path="Shown")["headings"]] == ["After"]


def test_a_cycle_goes_round_once(make_vault):
    shown = rendered(make_vault({"Host.md": "a\n\n![[B]]\n", "B.md": "b\n\n![[Host]]\n"}))
    assert shown.startswith("a\n\nb\n\n> [!error]")
    assert "cycle, and the limit is one round: Host.md > B.md > Host.md." in shown


@pytest.mark.parametrize(
    ("width", "depth", "leaf", "limit"),
    [
        (1, 30, "leaf", "nested deeper than the limit of 10"),
        (10, 9, "leaf", "limit of 2,000 embeds"),
        (10, 2, "leaf " * 100_000, "limit of 5,000,000 characters"),
    ],
    ids=["depth", "count", "size"],
)
def test_an_explosion_stops_at_a_named_limit(make_vault, width, depth, leaf, limit):
    files = {f"{n}.md": f"![[{n + 1}]]\n\n" * width for n in range(depth)}
    vault = make_vault(files | {f"{depth}.md": leaf})
    answer = reply(vault, "read_note", path="0", render=True, limit=10**6)
    assert answer.value["content"].count(limit) == 1
    assert len(answer.value["content"]) < 5_100_000


def test_quote_marks_count_towards_the_size(make_vault):
    vault = make_vault({"Host.md": ">" * 900 + " ![[Long]]", "Long.md": "a\n" * 6000})
    assert "limit of 5,000,000 characters" in rendered(vault)


def test_a_render_has_a_time_limit(make_vault, monkeypatch):
    monkeypatch.setattr(rendering, "MAX_SECONDS", -1)
    vault = make_vault(FILES | {"Host.md": "![[Word]]\n\n![[Two]]\n"})
    answer = reply(vault, "read_note", path="Host", render=True)
    assert "time limit" in answer.remarks[0]
    assert answer.value["content"].endswith("`heading`.\n\n![[Two]]\n")


def test_embeds_and_queries_see_the_same_version_of_a_note(make_vault, monkeypatch):
    vault = make_vault({"Host.md": "```query\nfig -file:Host\n```\n\n![[B]]\n", "B.md": "date"})
    read = vault.file_text

    def save_then_read(path, lenient):
        if path == "B.md" and read(path).text == "date":
            write_files(vault.root, {path: "a fig"})
        return read(path, lenient)

    monkeypatch.setattr(vault, "file_text", save_then_read)
    assert rendered(vault) == "- [[B]]\n    - 1: a fig\n\na fig\n"


NAMESAKES = {"Acme/Budget.md": "", "Beta/Budget.md": "", "Acme/map.png": b"", "Beta/map.png": b""}


@pytest.mark.parametrize(
    ("plan", "shown"),
    [
        ("[[Budget]] [b](Budget.md)", "[[Acme/Budget]] [b](../Acme/Budget.md)"),
        ("[[Budget#Q1|q]] ![[map.png]]", "[[Acme/Budget#Q1|q]] ![[Acme/map.png]]"),
        ("[[#Costs]]", "[[Plan#Costs]]"),
        ('<a href="Budget.md">b</a>', '<a href="../Acme/Budget.md">b</a>'),
        ("[[Plan]] [[Gone]] `[[Budget]]`", "[[Plan]] [[Gone]] `[[Budget]]`"),
        ("![[Beta/Inner]] ![[Gamma/Inner]]", "[[Beta/Budget]] [[Gamma/Budget]]"),
        ("`= [[Budget]].file.folder`", "Acme"),
    ],
)
def test_the_links_of_an_embedded_note_lead_where_they_did(make_vault, plan, shown):
    files = {"Beta/Inner.md": "[[Budget]]", "Gamma/Inner.md": "[[Budget]]", "Gamma/Budget.md": ""}
    files |= {"Acme/Plan.md": plan, "Beta/D.md": "[[Budget]] ![[Plan]]"}
    assert rendered(make_vault(NAMESAKES | files), "Beta/D") == f"[[Budget]] {shown}"


def test_the_links_of_a_dataview_task_lead_where_they_did(make_vault):
    plan = "- [ ] check [[Budget]]\n    - and [[Budget|this]]\n"
    vault = make_vault(NAMESAKES | {"Acme/Plan.md": plan, "Beta/D.md": "```dataview\nTASK\n```"})
    assert rendered(vault, "Beta/D") == plan.replace("Budget", "Acme/Budget").rstrip()


def test_a_link_that_cannot_be_respelt_stays_with_a_remark(make_vault):
    files = {"C#/Budget.md": "", "C#/Plan.md": "[[Budget]]", "Beta/D.md": "![[Plan]]"}
    answer = reply(make_vault(NAMESAKES | files), "read_note", path="Beta/D", render=True)
    assert answer.value["content"] == "[[Budget]]"
    assert "may lead elsewhere" in answer.remarks[0]
