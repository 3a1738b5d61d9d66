"""An undo keeps what was typed since in its meaning too: under its parent, and with its links."""

import pytest

from tests.core.snapshots import tree
from tests.support import call, reply, write_files
from tests.tasks.test_task_editing import add, edit, text_of
from vaultindex.errors import VaultError

NOTES = {"a.md": "- [ ] y\n- [ ] a\n", "b.md": "- [ ] z\n"}


def type_below(vault, path, mark, typed):
    lines = text_of(vault, path).splitlines(keepends=True)
    at = next(n for n, line in enumerate(lines, 1) if mark in line)
    write_files(vault.root, {path: "".join([*lines[:at], typed, *lines[at:]])})


@pytest.mark.parametrize("typed", ["\t- detail\n", "\n  detail\n"])
@pytest.mark.parametrize(
    "change",
    [
        lambda vault: edit(vault, 2, "- [ ] a", move_to="b"),
        lambda vault: add(vault, "a", path="b"),
        lambda vault: call(vault, "edit_note", path="b", operation="prepend", content="- [ ] a"),
    ],
)
def test_an_item_that_has_got_sub_items_is_not_taken_from_them(make_vault, change, typed):
    vault = make_vault(NOTES)
    change(vault)
    type_below(vault, "b.md", "] a", typed)
    before = tree(vault.root)
    with pytest.raises(VaultError, match=r'(?s)nothing was written.*"b.md".*\] a\n.*detail'):
        call(vault, "undo_change")
    assert tree(vault.root) == before


def test_a_property_that_has_got_another_item_is_not_taken_from_it(make_vault):
    vault = make_vault({"a.md": "---\nx:\n  - 1\n---\n"})
    call(vault, "edit_note", path="a", operation="replace", find="1\n", content="1\ny:\n  - 2\n")
    type_below(vault, "a.md", "2", "  - 3\n")
    with pytest.raises(VaultError, match="nested"):
        call(vault, "undo_change")


def test_a_task_comes_back_below_the_new_sub_items_of_its_neighbour(make_vault):
    vault = make_vault(NOTES)
    edit(vault, 2, "- [ ] a", move_to="b")
    type_below(vault, "a.md", "] y", "\t- of y\n\n\t  more\n- [ ] next\n")
    type_below(vault, "b.md", "] z", "\t- of z\n")
    call(vault, "undo_change")
    assert text_of(vault) == "- [ ] y\n\t- of y\n\n\t  more\n- [ ] a\n- [ ] next\n"
    assert text_of(vault, "b.md") == "- [ ] z\n\t- of z\n"


@pytest.mark.parametrize("line", ["- [ ] a", "- [ ] a 🔁 every day 📅 2026-03-18"])
def test_a_completion_is_taken_back_above_new_sub_items(make_vault, line):
    vault = make_vault({"a.md": f"{line}\n"})
    edit(vault, 1, line, status="done")
    type_below(vault, "a.md", "[x]", "\t- detail\n")
    call(vault, "undo_change")
    assert text_of(vault) == f"{line}\n\t- detail\n"


@pytest.mark.parametrize(("old", "new"), [("A/a.md", "D/E/a.md"), ("A", "D/E")])
def test_links_typed_in_a_moved_note_are_named_if_they_lose_their_aim(make_vault, old, new):
    notes = {"A/a.md": "[old](../x.md)\n", "x.md": "", "z.md": "", "D/y.md": "", "D/z.md": ""}
    vault = make_vault(notes)
    call(vault, "move_note", path=old, to=new)
    type_below(vault, "D/E/a.md", "old", "[nowhere](../y.md)\n[other](../z.md)\n[[y]] [[gone]]\n")
    remarks = reply(vault, "undo_change").remarks
    assert remarks[0].endswith("no longer lead where they did: A/a.md:2, A/a.md:3.")


@pytest.mark.parametrize("dragged", ["- [ ] a", "\t- [x] a"])
def test_a_task_that_was_dragged_within_its_new_note_is_not_doubled(make_vault, dragged):
    vault = make_vault({"a.md": "- [ ] a\n", "b.md": "# A\n- a\n# B\n- y\n"})
    edit(vault, 1, "- [ ] a", move_to="b", heading="A")
    write_files(vault.root, {"b.md": f"# A\n- a\n# B\n- y\n{dragged}\n"})
    before = tree(vault.root)
    with pytest.raises(VaultError, match=r'"b\.md".*moved since, to line 5'):
        call(vault, "undo_change")
    assert tree(vault.root) == before


def test_the_note_from_which_a_moved_task_has_gone_is_named(make_vault):
    vault = make_vault(NOTES)
    edit(vault, 2, "- [ ] a", move_to="b")
    write_files(vault.root, {"b.md": NOTES["b.md"], "c.md": "- [ ] a\n"})
    assert 'Nothing was left to take back in "b.md"' in reply(vault, "undo_change").remarks[0]
    assert text_of(vault, "a.md") == NOTES["a.md"]


def test_a_rule_typed_below_does_not_make_a_heading_of_the_text_above(make_vault):
    vault = make_vault({"a.md": "Title\n---\nText\n"})
    call(vault, "edit_note", path="a", operation="replace", find="Text\n", content="Text\n- a\n")
    type_below(vault, "a.md", "- a", "---\nmine\n")
    call(vault, "undo_change")
    assert text_of(vault, "a.md") == "Title\n---\nText\n\n---\nmine\n"
