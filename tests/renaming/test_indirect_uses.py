"""Names in headings that are linked to, in settings, and in links that lead nowhere yet."""

import json

import pytest

from tests.renaming.test_renaming import block, check
from tests.support import call, reply
from vaultindex.errors import VaultError

TASKS_SETTINGS = ".obsidian/plugins/obsidian-tasks-plugin/data.json"
BROKEN_ANCHORS = "SELECT * FROM broken_anchors"


def board(mark="", **settings):
    return (
        "---\nkanban-plugin: board\n---\n## Lane\n\n%% kanban:settings\n```\n"
        f"{json.dumps(settings)}{mark}\n```\n%%\n"
    )


def test_links_follow_a_heading_that_holds_a_renamed_tag(make_vault):
    card = {"id": "1", "type": "file", "file": "x.md", "subpath": "#Call «work→job»"}
    files = {
        "x.md": "---\ntags: [«work, job→job»]\n---\n# Top\n## Call #«work→job»\n"
        "[[#Call «work→job»]]",
        "q.md": "![[x#Call «work→job»]] [a](x.md#Top#Call%20«work→job») [[y#Call work]]\r\n",
        "y.md": "## Call work\n",
        "c.canvas": json.dumps({"nodes": [card]}, ensure_ascii=False),
    }
    check(make_vault, files, "rename", kind="tag", old="work", new="job")


def test_links_follow_a_heading_that_holds_a_link_to_a_renamed_heading(make_vault):
    files = {
        "x.md": "# «Old→New»\n",
        "y.md": "# See [[x#«Old→New»]]\n",
        "z.md": "[[y#See x «Old→New»]]\n",
    }
    check(make_vault, files, "rename", kind="heading", path="x", old="Old", new="New")


def test_links_follow_a_heading_that_holds_a_link_to_a_moved_note(make_vault):
    files = {
        "Work/Bob.md": "# Me, [[Bob]]\n",
        "x.md": "## With [[«Bob→Rob»]]\n",
        "q.md": "![[x#With «Bob→Rob»]] [[«Bob#Me, Bob→Rob#Me, Rob»]] [[«Bob→Rob»#Gone]]\n",
    }
    check(make_vault, files, "move_note", path="Work/Bob", to="Work/Rob")


def test_a_move_that_would_send_a_link_to_another_heading_is_refused(make_vault):
    vault = make_vault({"Bob.md": "", "x.md": "# Rob\n# [[Bob]]\n", "q.md": "[[x#Bob]]"})
    with pytest.raises(VaultError, match="would lead to another heading"):
        call(vault, "move_note", path="Bob", to="Rob")
    assert vault.rows(BROKEN_ANCHORS) == []


@pytest.mark.parametrize(
    ("tool", "arguments", "lines"),
    [
        ("rename", {"kind": "tag", "old": "w", "new": "z"}, "tags include #«w→z»"),
        ("rename", {"kind": "property", "old": "p", "new": "q"}, "has property «p→q»"),
        ("move_note", {"path": "Work", "to": "Job"}, "folder includes «Work→Job»/"),
        (
            "move_note",
            {"path": "Work", "to": "Job"},
            "(path includes «Work→Job») OR (path includes «Work→Job»/x)",
        ),
    ],
)
def test_a_notes_extra_instructions_are_a_query(make_vault, tool, arguments, lines):
    files = {
        "Work/x.md": "---\np: 1\n---\n- [ ] a #w\n",
        "a.md": f"---\nTQ_extra_instructions: |-\n  not done\n  {lines}\n---\n{block('tasks', '')}",
        "b.md": f'---\nTQ_extra_instructions: "done\\n{lines}"\n---\n{block("tasks", "")}',
    }
    check(make_vault, files, tool, **arguments)


def test_a_moved_note_is_listed_in_extra_instructions_and_board_settings(make_vault):
    files = {
        "Work/Card.md": "",
        "a.md": f"---\nTQ_extra_instructions: filename includes Card⁇\n---\n{block('tasks', '')}",
        "b.md": board("⁇", **{"new-note-template": "Work/Card.md"}),
    }
    check(make_vault, files, "move_note", path="Work/Card", to="Work/Item")


@pytest.mark.parametrize(
    ("tool", "arguments", "settings"),
    [
        ("move_note", {"path": "Work", "to": "Job"}, {"new-note-folder": "Work/Cards"}),
        ("rename", {"kind": "tag", "old": "work", "new": "z"}, {"colors": [{"tagKey": "#work"}]}),
    ],
)
def test_a_boards_settings_are_listed(make_vault, tool, arguments, settings):
    files = {
        "Work/x.md": "#work",
        "a.md": board("⁇", **settings),
        "b.md": board(work="Workshop"),
    }
    check(make_vault, files, tool, **arguments)


def test_links_into_a_moved_folder_that_lead_nowhere_are_listed(make_vault):
    files = {
        "Work/x.md": "[[./later]]",
        "D/t.md": (
            '[[Work/<% tp.date.now("YYYY-MM-DD", -1) %>]]⁇\n[[work/{{date}}]]⁇\n'
            "[a](../Work/2027-01-05.md)⁇\n[[Workshop/y]] [[Old/Work/y]] [[Work]]\n"
        ),
    }
    check(make_vault, files, "move_note", path="Work", to="Job")


def test_the_global_query_and_presets_get_a_remark(make_vault):
    settings = {
        "globalQuery": "tags do not include #someday",
        "presets": {"mine": "path includes Work/", "other": "not done"},
    }
    vault = make_vault({TASKS_SETTINGS: json.dumps(settings), "Work/x.md": "#someday #now"})

    def remarks(tool, **arguments):
        return " ".join(reply(vault, tool, **arguments).remarks)

    assert remarks("rename", kind="tag", old="now", new="soon") == ""
    assert "in the global query. " in remarks("rename", kind="tag", old="someday", new="later")
    assert 'in the preset "mine". ' in remarks("move_note", path="Work", to="Job")
