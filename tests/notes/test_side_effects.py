"""A write that does as asked, but changes more than its caller can see, says so."""

import pytest

from tests.support import reply
from vaultindex.errors import VaultError


def remarks(vault, tool, **arguments):
    answer = reply(vault, tool, **arguments)
    return [text for text in answer.remarks if not text.startswith("This is change")]


@pytest.mark.parametrize("value", ["done", None])
@pytest.mark.parametrize(
    "line", ["status:: active", "It is [Status:: active]", "- status:: active"]
)
def test_an_inline_field_of_a_property_that_is_set_is_named(make_vault, line, value):
    vault = make_vault({"a.md": f"---\nstatus: new\n---\n{line}\n"})
    [text] = remarks(
        vault, "edit_note", path="a", operation="set_properties", properties={"status": value}
    )
    line_number = (vault.root / "a.md").read_text().splitlines().index(line) + 1
    assert text.startswith(f"Line {line_number} ")
    assert 'tatus:: active"' in text


def test_a_templates_inline_field_is_named_but_not_a_tasks_or_another(make_vault):
    vault = make_vault({"T.md": "- [ ] a [status:: x]\n\nkind:: status\n"})
    assert remarks(vault, "create_note", path="a", template="T", properties={"status": 1}) == []
    [text] = remarks(vault, "create_note", path="b", template="T", properties={"kind": 1})
    assert '"kind:: status"' in text


NOTE = "# A\nx[^1] [text][Ref] [[own]]\n# B\n2[^2] [own]\n\n[^1]: d\n[^2]: e\n[ref]: u\n[own]: v\n"


@pytest.mark.parametrize(
    ("arguments", "lost"),
    [
        ({"heading": "B", "content": ""}, "[^1] on line 2, [Ref] on line 2"),
        ({"heading": "B", "content": "[^1]: new"}, "[Ref] on line 2"),
        ({"find": "[^2]: e\n", "content": ""}, "[^2] on line 4"),
        ({"heading": "A", "content": "y"}, None),
    ],
)
def test_a_removed_definition_that_is_still_used_is_named(make_vault, arguments, lost):
    vault = make_vault({"a.md": NOTE})
    found = remarks(vault, "edit_note", path="a", operation="replace", **arguments)
    assert [text.partition(": ")[2].partition(". ")[0] for text in found] == [lost] * bool(lost)


def test_a_new_note_that_takes_links_over_counts_them(make_vault):
    notes = {"x/N.md": "", "r.md": "[[N]] ![[n#h]] [[x/N]] [[M]]", "s.md": "[a](N.md)"}
    vault = make_vault(notes)
    reply(vault, "search_notes")
    assert remarks(vault, "create_note", path="M") == []
    assert remarks(vault, "create_note", path="far/away/N") == []
    assert remarks(vault, "create_note", path="N") == [
        "Links that now lead to N.md instead of x/N.md: 3, in r.md, s.md."
    ]


@pytest.mark.parametrize(
    ("path", "expected"),
    [("F/b", "3, in F/c.md, r.md."), ("F", "3, in r.md."), ("F/p.png", "1, in r.md."), ("r", None)],
)
def test_a_deletion_counts_the_links_that_it_breaks(make_vault, path, expected):
    notes = {"F/b.md": "[[#h]]", "F/c.md": "[[b]]", "F/p.png": "", "r.md": "[[b]] [[b]] ![[p.png]]"}
    vault = make_vault(notes)
    for dry_run in (True, False):
        found = remarks(vault, "delete_note", path=path, dry_run=dry_run)
        broken = [text.partition(": ")[2] for text in found if "breaks" in text]
        assert broken == [expected] * bool(expected)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("# A\n```\ncode\n# B\nmine\n", 2),
        ("## A\r\n- step\r\n\t```\r\n\tcode\r\n```\r\n# B\r\nmine\r\n", 5),
        ("# A\n```sh\nmake\n# B\nmine\n```js\nx()\n```\n# C\n", 2),
        ("# A\n```sh\nmake\n# B\nmine\n```\nx()\n```\n", 8),
        ("# A\n<!-- draft\n\n# B\nmine\n", 2),
    ],
)
def test_sections_that_an_unclosed_block_hides_are_not_replaced(make_vault, text, line):
    vault = make_vault({"a.md": text})
    with pytest.raises(VaultError, match=f"Line {line} opens"):
        reply(vault, "edit_note", path="a", operation="replace", heading="A", content="new")
    assert (vault.root / "a.md").read_bytes() == text.encode()


@pytest.mark.parametrize(
    "body",
    ["```sh\n# comment\n```\n", "```\ncode\n## Sub\n", "````\n# Example\n```js\n```\n````\n"],
)
def test_a_last_section_that_hides_no_other_is_replaced(make_vault, body):
    vault = make_vault({"a.md": f"# A\n{body}"})
    reply(vault, "edit_note", path="a", operation="replace", heading="A", content="new")
    assert (vault.root / "a.md").read_text() == "# A\nnew\n"


@pytest.mark.parametrize(("kept", "count"), [(20, 1), (95, 0)])
def test_replacing_a_note_by_a_part_of_it_gives_both_lengths(make_vault, kept, count):
    vault = make_vault({"a.md": "line\n" * 100})
    part = reply(vault, "read_note", path="a", limit=kept).value
    said = remarks(vault, "edit_note", operation="replace", **part)
    assert sum(f"had 100 lines and now has {kept}." in text for text in said) == count


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("edit_note", {"path": "a", "operation": "replace", "find": "new", "content": "a: b"}),
        ("edit_note", {"path": "a", "operation": "replace", "find": "---\nbody", "content": ""}),
        ("edit_note", {"path": "empty", "operation": "append", "content": "---\na: [\n---"}),
        ("create_note", {"path": "@Bob", "template": "T"}),
        ("append_daily_note", {"content": "x"}),
        ("add_inline_task", {"description": "x"}),
    ],
)
def test_a_write_that_leaves_the_frontmatter_unreadable_says_so(make_vault, tool, arguments):
    vault = make_vault(
        {
            "a.md": "---\nstatus: new\n---\nbody\n",
            "empty.md": "",
            "T.md": "---\ntitle: {{title}}\n---\n",
            ".obsidian/daily-notes.json": '{"template": "T", "format": "[@]YYYY-MM-DD"}',
        }
    )
    said = remarks(vault, tool, **arguments)
    assert sum("properties cannot be read" in text for text in said) == 1


def test_frontmatter_that_an_edit_leaves_alone_or_readable_gets_no_remark(make_vault):
    vault = make_vault({"a.md": "---\na: [\n---\nbody\n"})
    assert remarks(vault, "edit_note", path="a", operation="replace", find="body", content="") == []
    assert remarks(vault, "edit_note", path="a", operation="replace", find="[", content="1") == []


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("append_daily_note", {"content": "x", "date": "2027-01-04"}),
        ("add_inline_task", {"description": "x", "path": "Daily/2027-01-04.md"}),
    ],
)
def test_a_note_that_an_append_makes_names_the_links_that_it_takes(make_vault, tool, arguments):
    vault = make_vault({"Old/Calls/2027-01-04.md": "", "a.md": "[[2027-01-04]]"})
    assert "instead of Old/Calls/2027-01-04.md: 1, in a.md" in remarks(vault, tool, **arguments)[-1]


@pytest.mark.parametrize(
    ("text", "content", "expected"),
    [
        ("|a|\n|-|\n\n^t\n", "|1|", "|a|\n|-|\n|1|\n\n^t\n"),
        ("- a\r\n\r\n^t", "- b", "- a\r\n- b\r\n\r\n^t"),
        ("- a\n\n^t\n", "- b\n\nText", "- a\n\n^t\n\n- b\n\nText\n"),
        ("- a\n\n^t\n", "- b\n\nText\n\n- c", "- a\n\n^t\n\n- b\n\nText\n\n- c\n"),
        ("|a|\n|-|\n\n^t\n", "|b|\n|---|", "|a|\n|-|\n\n^t\n\n|b|\n|---|\n"),
        ("|a|\n|-|\n", "| b |\n| :--- |", "|a|\n|-|\n\n| b |\n| :--- |\n"),
        ("- a\n^t\n", "- b", "- a\n^t\n\n- b\n"),
        ("|a|\n|-|\n\n^t\n", "- b", "|a|\n|-|\n\n^t\n\n- b\n"),
    ],
)
def test_a_row_or_item_joins_its_block_above_that_blocks_id(make_vault, text, content, expected):
    vault = make_vault({"a.md": text})
    reply(vault, "edit_note", path="a", operation="append", content=content)
    assert (vault.root / "a.md").read_bytes() == expected.encode()


def test_a_templates_placeholder_gives_way_to_the_property_that_is_given(make_vault):
    vault = make_vault({"T.md": "---\nauthor: {{VALUE:author}}\nkind: book\n---\nx"})
    with pytest.raises(VaultError, match='template "T"'):
        reply(vault, "create_note", path="a", template="T", properties={"rating": 1})
    reply(vault, "create_note", path="a", template="T", properties={"author": "Kim"})
    assert (vault.root / "a.md").read_text() == "---\nkind: book\nauthor: Kim\n---\nx"


def test_frontmatter_below_a_prompt_is_pointed_out(make_vault):
    template = '<%* const t = await tp.system.prompt("Title") -%>\n---\ntype: meeting\n---\n'
    said = remarks(make_vault({"T.md": template}), "create_note", path="a", template="T")
    assert "not read as properties" in said[-1]


def test_a_canvas_card_that_loses_its_heading_is_named(make_vault):
    canvas = '{"nodes": [{"id": "1", "type": "file", "file": "a.md", "subpath": "#plan"}]}'
    vault = make_vault({"a.md": "## Plan\n", "b.canvas": canvas})
    assert "missing" not in reply(vault, "note_links", path="a").value["backlinks"][0]
    said = remarks(vault, "edit_note", path="a", operation="replace", find="Plan", content="Idea")
    assert "now gone: [[a.md#plan]] in b.canvas:1" in said[0]
    assert reply(vault, "note_links", path="a").value["backlinks"][0]["missing"] == "#plan"
