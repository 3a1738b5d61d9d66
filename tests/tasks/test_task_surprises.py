"""Where a task tool's result is not what a caller may expect, and first attempts at arguments."""

from datetime import date

import pytest

from tests.support import call, cli, reply
from tests.tasks.test_task_editing import TODAY, add, edit, text_of
from vaultindex.errors import VaultError


def said(answer):
    return "\n".join(answer.remarks)


@pytest.mark.parametrize(
    ("task_format", "rule", "cause"),
    [
        ("tasksPluginEmoji", "[repeat:: every day] [due:: 2027-01-04]", "format is emoji"),
        ("tasksPluginEmoji", "(repeat:: every day)", "format is emoji"),
        ("dataview", "🔁 every day 📅 2027-01-04", "format is Dataview"),
        ("dataview", "[repeat:: every day] and more", "line's end"),
    ],
)
def test_a_rule_that_is_not_read_is_explained(make_vault, task_format, rule, cause):
    vault = make_vault({"a.md": f"- [ ] a {rule}\n"}, {"taskFormat": task_format})
    answer = edit(vault, 1, f"- [ ] a {rule}", status="done")
    assert len(answer.value) == 1
    assert "It does not recur" in said(answer)
    assert cause in said(answer)


@pytest.mark.parametrize(
    ("path", "text", "to", "change"),
    [
        ("2027-01-03.md", "- [ ] a", "b", "from 2027-01-03 to none"),
        ("b.md", "- [ ] a", "2027-01-03.md", "from none to 2027-01-03"),
        ("2027-01-03.md", "- [ ] a 📅 2027-02-01\n\t- [ ] sub", "b", "from 2027-01-03 to none"),
        ("2027-01-03.md", "- [ ] a 📅 2027-02-01", "b", None),
        ("a.md", "- [ ] a", "b", None),
    ],
)
def test_a_move_that_reschedules_by_the_notes_name_says_so(make_vault, path, text, to, change):
    vault = make_vault({path: text}, {"useFilenameAsScheduledDate": True})
    remarks = said(edit(vault, 1, text.split("\n")[0], path, move_to=to))
    assert change in remarks if change else "scheduled" not in remarks


def test_a_bare_date_is_that_days_note_unless_a_note_has_the_name(make_vault):
    settings = {".obsidian/daily-notes.json": '{"folder": "J", "format": "DD.MM.YYYY"}'}
    vault = make_vault(settings | {"a.md": "- [ ] a\n", "Calls/2027-01-10.md": ""})
    assert edit(vault, 1, "- [ ] a", move_to="2027-01-08").value[0]["id"] == "J/08.01.2027.md:1"
    assert add(vault, path="2027-01-08")[0]["id"] == "J/08.01.2027.md:2"
    assert add(vault, path="2027-01-09.md")[0]["id"] == "2027-01-09.md:1"
    assert add(vault, path="2027-01-10")[0]["id"] == "Calls/2027-01-10.md:1"
    with pytest.raises(VaultError, match="not a date in the calendar"):
        add(vault, path="2027-02-30")


@pytest.mark.parametrize(
    ("query", "is_named"),
    [
        ("due Friday", True),
        ("(due on or before fri) AND (not done)", True),
        ("due after friday", False),
        ("due last friday", False),
    ],
)
def test_an_empty_answer_names_the_day_of_a_bare_weekday(make_vault, query, is_named):
    vault = make_vault({"a.md": "- [ ] a 📅 2027-01-08\n"})
    answer = reply(vault, "query_tasks", query=query, today="2027-01-04")
    assert ("2027-01-01" in said(answer)) == is_named


def test_a_daily_note_chosen_by_a_bare_weekday_names_its_day(make_vault):
    vault, today = make_vault({}), date.today()
    weekday = today.strftime("%A")
    assert str(today) in said(reply(vault, "append_daily_note", content="x", date=weekday))
    assert str(today) in said(reply(vault, "read_note", path=weekday))
    assert str(today) not in said(reply(vault, "append_daily_note", content="x", date="today"))


def test_a_task_that_lands_in_a_subsection_says_so(make_vault):
    vault = make_vault({"a.md": "## Tasks\n- [ ] a\n### Done\n- [x] b\n"})
    arguments = {"description": "n", "path": "a"}
    assert 'under "Done"' in said(reply(vault, "add_inline_task", heading="tasks", **arguments))
    assert "under" not in said(reply(vault, "add_inline_task", heading="Tasks > Done", **arguments))


@pytest.mark.parametrize(
    ("shift", "day"),
    [("-1d", "03-09"), ("+2w", "03-24"), ("+1M", "04-10"), ("+1 mo", "04-10"), ("in 3d", "03-21")],
)
def test_a_shift_may_be_abbreviated(make_vault, shift, day):
    vault = make_vault({"a.md": "- [ ] a 📅 2026-03-10\n"})
    edit(vault, 1, "- [ ] a 📅 2026-03-10", due=shift)
    assert text_of(vault) == f"- [ ] a 📅 2026-{day}\n"


def test_a_shift_back_is_not_taken_for_an_option(make_vault):
    vault = make_vault({"a.md": "- [ ] a 📅 2026-03-10\n"})
    assert "2026-03-09" in cli("edit", "a.md:1", "--due", "-1d", vault=vault).stdout


def test_null_alone_is_told_how_to_clear_a_date(make_vault):
    line = f"- [ ] a 📅 {TODAY}"
    vault = make_vault({"a.md": line})
    with pytest.raises(VaultError, match=r'To remove a date.*"none"'):
        call(vault, "edit_inline_task", id="a.md:1", expected=line, due=None)


@pytest.mark.parametrize(
    ("old", "change", "new"),
    [
        ("Fix #work", {"description": "Fix, see PR #12"}, "Fix, see PR #12 #work"),
        ("Fix #12 #work", {"description": "Fix #13"}, "Fix #13 #work"),
        ("Fix #12 #work", {"description": "Mend #home"}, "Mend #home"),
        ("Fix #2027 #work", {"description": "Mend"}, "Mend #2027 #work"),
        ("Fix #12 now #work", {"tags": ["home"]}, "Fix #12 now #home"),
    ],
)
def test_a_number_does_not_stand_in_for_a_tag(make_vault, old, change, new):
    vault = make_vault({"a.md": f"- [ ] {old}\n"})
    edit(vault, 1, f"- [ ] {old}", **change)
    assert text_of(vault, "a.md") == f"- [ ] {new}\n"


@pytest.mark.parametrize(("use", "label"), [("[spec][Ref]", "[ref]"), ("it[^1]", "[^1]")])
def test_a_moved_task_never_refers_to_another_definition(make_vault, use, label):
    line = f"- [ ] Read {use}"
    source = f"{line}\n\n{label}: one\n"
    notes = {"same.md": f"{label}:  one\n", "other.md": f"{label}: two\n", "none.md": ""}
    vault = make_vault({"a.md": source, "b.md": source, **notes})
    with pytest.raises(VaultError, match="would refer to the wrong text"):
        edit(vault, 1, line, move_to="other")
    assert "definition" not in said(edit(vault, 1, line, move_to="same"))
    assert f'{label} stays in "b.md"' in said(edit(vault, 1, line, "b.md", move_to="none"))


@pytest.mark.parametrize(
    ("change", "expected", "ids"),
    [
        ({"status": "done"}, "Text\n\n---\n# B\n", []),
        ({"move_to": "b"}, "Text\n\n---\n# B\n", ["b.md:1"]),
        ({"heading": "B"}, "Text\n\n---\n# B\n- [ ] a 🏁 delete\n", ["a.md:5"]),
    ],
)
def test_a_task_that_goes_leaves_no_heading_of_text_and_a_rule(make_vault, change, expected, ids):
    vault = make_vault({"a.md": "Text\n- [ ] a 🏁 delete\n---\n# B\n"})
    answer = edit(vault, 2, "- [ ] a 🏁 delete", **change)
    assert text_of(vault, "a.md") == expected
    assert [task["id"] for task in answer.value] == ids


def test_deleting_a_task_on_completion_names_the_links_to_its_block(make_vault):
    line = "- [ ] a 🏁 delete ^blk"
    vault = make_vault({"a.md": line, "b.md": "![[a#^blk]]"})
    assert "now gone: [[a#^blk]] in b.md:1" in said(edit(vault, 1, line, status="done"))


def test_a_notes_query_runs_in_the_vault_that_has_the_note(make_vault):
    with_note = make_vault({"d.md": "---\nproject: x\n---\n- [ ] x one\n"})
    other = make_vault({"a.md": "- [ ] x two\n"})
    query = "description includes {{query.file.property('project')}}"
    answer = reply([other, with_note], "query_tasks", query=query, queryFilePath="d.md")
    assert ([task["description"] for task in answer.value], answer.remarks) == (["x one"], [])
