"""A write that does as asked, but changes more than its caller can see, says so."""

import pytest

from tests.support import reply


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
