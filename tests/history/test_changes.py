"""Listing, undoing and batching changes."""

import json
import os
import shutil
import sqlite3
import stat
import threading
import time
from contextlib import closing

import pytest

from tests.core.processes import server
from tests.core.snapshots import assert_equals_fresh_build, descriptions, tree
from tests.support import call, cli, reply, write_files
from tests.systems import needs_file_modes
from vaultindex.calls.call import Call
from vaultindex.catalog import DEFAULT_GROUPS, Catalog
from vaultindex.changes import applying, journal
from vaultindex.errors import VaultError

NOTES = {"a.md": "# A\n- [ ] one\n- [ ] two\n", "b.md": "See [[a]].\n"}
SECRET = "ghp_" + "a1B2" * 9


def text(vault, path):
    return (vault.root / path).read_bytes().decode()


def appending(content, path="a"):
    return {
        "tool": "edit_note",
        "arguments": {"path": path, "operation": "append", "content": content},
    }


def change(vault, tool, **arguments):
    return reply(vault, tool, **arguments).change_id


def append(vault, content, path="a"):
    return change(vault, "edit_note", **appending(content, path)["arguments"])


WRITES = [
    ("create_note", {"path": "New/Deep/c", "content": "x"}),
    ("edit_note", {"path": "a", "operation": "set_properties", "properties": {"k": 1}}),
    ("move_note", {"path": "a", "to": "Moved/c"}),
    ("delete_note", {"path": "a"}),
    ("add_inline_task", {"description": "three"}),
    ("edit_inline_task", {"id": "a.md:2", "expected": "- [ ] one", "status": "done"}),
    ("append_daily_note", {"content": "x"}),
    ("task_create", {"subject": "x"}),
    ("record_decision", {"project": "p", "title": "t", "context": "c", "decision": "d"}),
    ("capture_work_session", {"project": "p", "summary": "s"}),
    ("update_project_state", {"project": "p", "objective": "o"}),
]


@pytest.mark.parametrize(("tool", "arguments"), WRITES, ids=[tool for tool, _ in WRITES])
def test_a_write_is_listed_undone_and_redone(make_vault, tool, arguments):
    vault = make_vault(NOTES)
    before = tree(vault.root)
    assert reply(vault, tool, **arguments).all_remarks[-1] == "This is change 1."
    after = tree(vault.root)
    (listed,) = call(vault, "list_changes")
    assert (listed["id"], listed["tool"], "undone" in listed) == (1, tool, False)
    assert all(path in call(vault, "list_changes", id=1)[0]["diff"] for path in listed["paths"])
    assert call(vault, "undo_change")["undone"] == 1
    assert tree(vault.root) == before != after
    assert [each.get("undone") for each in call(vault, "list_changes")] == [None, True]
    with pytest.raises(VaultError, match="already undone, by change 2"):
        call(vault, "undo_change", id=1)
    call(vault, "undo_change", id=2)
    assert tree(vault.root) == after
    assert [each.get("undone") for each in call(vault, "list_changes")] == [None, True, None]
    assert_equals_fresh_build(vault)


def test_undoing_again_goes_further_back(make_vault):
    vault = make_vault(NOTES)
    append(vault, "x")
    append(vault, "y")
    assert [call(vault, "undo_change")["undone"] for _ in range(2)] == [2, 1]
    with pytest.raises(VaultError, match="no change to undo"):
        call(vault, "undo_change")


def test_later_edits_stay_even_beside_the_change(make_vault):
    vault = make_vault(NOTES)
    first = append(vault, "- [ ] three")
    append(vault, "- [ ] four")
    write_files(vault.root, {"a.md": "typed\n" + text(vault, "a.md").replace("two", "2")})
    call(vault, "move_note", path="a", to="c")
    call(vault, "undo_change", id=first)
    assert text(vault, "c.md") == "typed\n# A\n- [ ] one\n- [ ] 2\n- [ ] four\n"


def test_undoing_a_move_names_the_later_links_that_it_breaks(make_vault):
    vault = make_vault(NOTES)
    call(vault, "move_note", path="a", to="c")
    write_files(vault.root, {"later.md": "[[missing]]\n[[c]]\n"})
    assert reply(vault, "undo_change").remarks[0].endswith("lead nowhere: later.md:2.")


def test_a_conflict_is_shown_and_nothing_is_written(make_vault):
    vault = make_vault(NOTES)
    call(vault, "batch", calls=[appending("- [ ] three"), appending("more", "b")])
    write_files(vault.root, {"a.md": text(vault, "a.md").replace("three", "three, by Friday")})
    before = tree(vault.root)
    with pytest.raises(VaultError, match=r'(?s)Line 4 of "a.md".*\] three\n.*by Friday'):
        call(vault, "undo_change")
    assert tree(vault.root) == before


def test_a_created_note_that_was_edited_since_is_not_removed(make_vault):
    vault = make_vault()
    call(vault, "create_note", path="c", content="x\n")
    write_files(vault.root, {"c.md": "x\nmine\n"})
    with pytest.raises(VaultError, match="edited since"):
        call(vault, "undo_change")
    assert text(vault, "c.md") == "x\nmine\n"


def test_a_deleted_note_comes_back_from_an_emptied_trash_but_never_over_another(make_vault):
    vault = make_vault(NOTES)
    os.unlink(vault.root / call(vault, "delete_note", path="a")["trash"])
    call(vault, "undo_change")
    assert text(vault, "a.md") == NOTES["a.md"]
    call(vault, "delete_note", path="a")
    write_files(vault.root, {"a.md": "another"})
    with pytest.raises(VaultError, match="Another"):
        call(vault, "undo_change")


def test_a_move_is_never_undone_on_another_note_of_that_name(make_vault):
    vault = make_vault(NOTES)
    for path, to in [("a", "c"), ("b", "linking"), ("c", "d")]:
        call(vault, "move_note", path=path, to=to)
    for path in ("b", "c"):
        call(vault, "create_note", path=path, content="See [[c]].\n")
    with pytest.raises(VaultError, match=r'moved on, to "d\.md"'):
        call(vault, "undo_change", id=1)
    for change_id in (5, 3, 1):
        call(vault, "undo_change", id=change_id)
    assert [text(vault, path) for path in ("a.md", "linking.md", "b.md")] == [
        NOTES["a.md"],
        "See [[a]].\n",
        "See [[c]].\n",
    ]


def test_undo_goes_on_past_an_emptied_trash_and_what_was_removed_by_hand(make_vault):
    vault = make_vault(NOTES)
    append(vault, "- [ ] three")
    os.unlink(vault.root / call(vault, "delete_note", path="a")["trash"])
    write_files(vault.root, {"a.md": "another"})
    with pytest.raises(VaultError, match="Another"):
        call(vault, "undo_change")
    call(vault, "delete_note", path="a")
    call(vault, "undo_change", id=2)
    assert text(vault, "a.md") == NOTES["a.md"] + "- [ ] three\n"
    append(vault, "more", "b")
    write_files(vault.root, {"b.md": NOTES["b.md"]})
    assert "Nothing was left" in reply(vault, "undo_change").remarks[0]
    with pytest.raises(VaultError, match="Change 3 was not undone"):
        call(vault, "undo_change")


def test_a_note_that_was_dragged_into_an_ignored_folder_is_not_shown(make_vault):
    vault = make_vault(NOTES | {".vaultindexignore": "Private/", "Private/x.md": ""})
    append(vault, "diary")
    call(vault, "create_note", path="c", content="undone")
    call(vault, "undo_change")
    (vault.root / "a.md").rename(vault.root / "Private/renamed.md")
    listed = reply(vault, "list_changes")
    assert [each["id"] for each in listed.value] == [3, 2]
    assert "left out" in listed.remarks[0]


def test_a_new_note_under_its_old_name_does_not_bring_it_back_into_view(make_vault):
    vault = make_vault({".vaultindexignore": "Private/", "Private/x.md": ""})
    for path in ("Untitled", "Saved"):
        write_files(vault.root, {f"{path}.md": "# Agenda\n- [ ] a\n"})
        call(vault, "edit_note", path=path, operation="append", content="diary")
    time.sleep(1.1)
    (vault.root / "Untitled.md").rename(vault.root / "Private/Diary.md")
    write_files(
        vault.root, {"Untitled.md": "# Agenda\n- [ ] a\n", "copy": "# Plan\n- [x] a\n\ndiary\n"}
    )
    (vault.root / "copy").replace(vault.root / "Saved.md")
    with pytest.raises(VaultError, match="does not show"):
        call(vault, "list_changes", id=1)
    with pytest.raises(VaultError, match="now hides"):
        call(vault, "undo_change", id=1)
    assert "+diary" in call(vault, "list_changes", id=2)[0]["diff"]
    call(vault, "undo_change", id=2)
    assert text(vault, "Saved.md") == "# Plan\n- [x] a\n"


def test_an_undo_does_not_repeat_a_property(make_vault):
    vault = make_vault({"a.md": "---\nstatus: open\nb: 1\nc: 2\n---\n"})
    call(vault, "edit_note", path="a", operation="set_properties", properties={"status": None})
    write_files(vault.root, {"a.md": "---\nb: 1\nc: 2\nstatus: done\n---\n"})
    with pytest.raises(VaultError, match='property "status"'):
        call(vault, "undo_change")


def test_an_undo_names_the_links_to_a_heading_that_it_removes(make_vault):
    vault = make_vault(NOTES)
    append(vault, "## New")
    write_files(vault.root, {"b.md": "[[a#New]]\n"})
    assert "[[a#New]] in b.md:1" in reply(vault, "undo_change").remarks[0]


def test_a_deleted_folder_comes_back_into_one_of_its_name(make_vault):
    vault = make_vault({"D/a.md": "a", "D/E/b.md": "b"})
    call(vault, "delete_note", path="D")
    write_files(vault.root, {"D/E/c.md": "c"})
    call(vault, "undo_change")
    assert [text(vault, f"D/{path}.md") for path in ("a", "E/b", "E/c")] == ["a", "b", "c"]


def test_an_undo_never_moves_an_ignored_note_into_view(make_vault):
    vault = make_vault({"A/a.md": "", ".vaultindexignore": "B/Diary.md"})
    call(vault, "move_note", path="A", to="B")
    write_files(vault.root, {"B/Diary.md": "private"})
    with pytest.raises(VaultError, match="vaultindexignore hides"):
        call(vault, "undo_change")


def test_two_names_of_one_file_are_relinked(make_vault):
    vault = make_vault(NOTES)
    os.link(vault.root / "b.md", vault.root / "b2.md")
    call(vault, "move_note", path="a", to="c")
    assert text(vault, "b2.md") == "See [[c]].\n"


def test_agent_tasks_outside_the_vault_are_undone_too(make_vault, tmp_path):
    vault = make_vault(NOTES, telos_dir=tmp_path)
    create = {"tool": "task_create", "arguments": {"subject": "x"}}
    call(vault, "batch", calls=[create, create, appending("x")])
    assert [task["id"] for task in call(vault, "task_list")] == [1, 2]
    call(vault, "undo_change")
    assert (os.listdir(tmp_path), text(vault, "a.md")) == ([], NOTES["a.md"])


CHAIN = [
    {"tool": "create_note", "arguments": {"path": "New/c", "content": "[[a]]\n"}},
    {"tool": "add_inline_task", "arguments": {"path": "new/C", "description": "three"}},
    {"tool": "move_note", "arguments": {"path": "a", "to": "d"}},
    {"tool": "create_note", "arguments": {"path": "a", "content": "fresh\n"}},
    appending("- [ ] four", "d"),
    {"tool": "delete_note", "arguments": {"path": "b"}},
    {"tool": "task_create", "arguments": {"subject": "first"}},
    {"tool": "task_create", "arguments": {"subject": "second", "blockedBy": [1]}},
    {"tool": "task_update", "arguments": {"taskId": 1, "subject": "renamed"}},
]


def test_each_call_of_a_batch_sees_the_ones_before_it(make_vault):
    vault, one_by_one = make_vault(NOTES), make_vault(NOTES)
    before = tree(vault.root)
    assert len(call(vault, "batch", calls=CHAIN)["results"]) == len(CHAIN)
    for each in CHAIN:
        call(one_by_one, each["tool"], **each["arguments"])
    assert tree(vault.root).keys() == tree(one_by_one.root).keys()
    assert text(vault, "New/c.md") == text(one_by_one, "New/c.md") == "[[d]]\n\n- [ ] three\n"
    assert descriptions(vault) == ["four", "one", "three", "two"]
    assert_equals_fresh_build(vault)
    assert len(call(vault, "list_changes")) == 1
    call(vault, "undo_change")
    assert tree(vault.root) == before


def stamps(root):
    return {file: file.stat().st_mtime_ns for file in [root, *root.rglob("*")]}


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (appending("x", "nosuch"), "no note"),
        ({"tool": "edit_nte", "arguments": {}}, "edit_note"),
        ({"tool": "read_note", "arguments": {"path": "a"}}, "only the tools that write"),
        ({"tool": "undo_change"}, "only the tools that write"),
        ({"name": "edit_note"}, "A call is"),
    ],
)
def test_a_batch_with_one_bad_call_writes_nothing_and_names_it(make_vault, bad, cause):
    vault = make_vault(NOTES)
    before = stamps(vault.root)
    with pytest.raises(VaultError, match=rf"Call {len(CHAIN) + 1} .*{cause}"):
        call(vault, "batch", calls=[*CHAIN, bad])
    assert stamps(vault.root) == before
    assert (descriptions(vault), call(vault, "list_changes")) == (["one", "two"], [])


def test_a_dry_run_gives_the_diff_and_writes_nothing(make_vault):
    vault = make_vault(NOTES)
    before = stamps(vault.root)
    diff = call(vault, "batch", calls=CHAIN, dry_run=True)["diff"].split("\n")
    assert {"moved a.md to d.md", "deleted b.md", "+- [ ] four", "+fresh"} <= set(diff)
    assert stamps(vault.root) == before
    assert (descriptions(vault), call(vault, "list_changes")) == (["one", "two"], [])


def test_a_save_in_the_middle_of_a_change_makes_it_start_again(make_vault, monkeypatch):
    vault = make_vault(NOTES)
    saves, rewrite = [{"b.md": "saved\n"}], applying.rewrite

    def rewrite_after_a_save(file, old, new):
        if file.name == "b.md" and saves:
            write_files(vault.root, saves.pop())
        return rewrite(file, old, new)

    monkeypatch.setattr(applying, "rewrite", rewrite_after_a_save)
    call(vault, "batch", calls=[appending("- [ ] three"), appending("more", "b")])
    assert text(vault, "a.md") == NOTES["a.md"] + "- [ ] three\n"
    assert text(vault, "b.md").split() == ["saved", "more"]
    assert len(call(vault, "list_changes")) == 1


def test_history_reaches_only_the_tools_that_a_server_offers(make_vault):
    vault = make_vault(NOTES)
    append(vault, "x")
    default, narrow = Catalog([vault], DEFAULT_GROUPS), Catalog([vault], ["tasks", "history"])
    with pytest.raises(VaultError, match='group "edit"'):
        default.call("batch", {"calls": [appending("y")]}, Call())
    with pytest.raises(VaultError, match="made by edit_note"):
        default.call("undo_change", {"id": 1}, Call())
    call(vault, "undo_change")
    with pytest.raises(VaultError, match="made by edit_note"):
        default.call("undo_change", {"id": 2}, Call())
    assert narrow.call("list_changes", {}, Call()).value == []
    with pytest.raises(VaultError, match="does not show"):
        narrow.call("list_changes", {"id": 1}, Call())


def test_nothing_is_shown_of_a_note_that_is_ignored_now(make_vault):
    vault = make_vault(NOTES)
    call(vault, "batch", calls=[appending("diary"), appending("open", "b")])
    call(vault, "move_note", path="a", to="Private/a")
    write_files(vault.root, {".vaultindexignore": "Private/"})
    assert [each["paths"] for each in call(vault, "list_changes")] == [["b.md"]]
    assert "diary" not in reply(vault, "list_changes", id=1).text + cli("log", vault=vault).stdout
    for change_id in (1, 2):
        with pytest.raises(VaultError, match="now hides"):
            call(vault, "undo_change", id=change_id)


def test_filters_and_paging(make_vault):
    vault = make_vault(NOTES | {"F/c.md": ""})
    for path in ("a", "F/c", "a"):
        append(vault, "x", path)

    def ids(**arguments):
        return [each["id"] for each in call(vault, "list_changes", **arguments)]

    assert (ids(path="A"), ids(path="F/"), ids(path="F/c.md")) == ([3, 1], [2], [2])
    assert (ids(since="0001-01-01"), ids(since="tomorrow"), ids(since="2999-01-01T10:00")) == (
        [3, 2, 1],
        [],
        [],
    )
    assert ids(limit=1, offset=1) == [2]


def test_a_redacted_secret_never_reaches_the_journal(make_vault):
    vault = make_vault()
    call(vault, "append_daily_note", content=f"token {SECRET}")
    (step,) = [step for step in vault.journal.steps(1) if step.new]
    assert b"[redacted-secret]" in step.new
    with closing(sqlite3.connect(vault.journal.file)) as db:
        assert SECRET not in "".join(db.iterdump())


@needs_file_modes
def test_only_its_owner_can_read_the_journal(make_vault):
    vault = make_vault(NOTES)
    append(vault, "x")
    for file in [vault.journal.file.parent, *vault.journal.file.parent.iterdir()]:
        assert stat.S_IMODE(file.stat().st_mode) & 0o077 == 0


@pytest.mark.parametrize("fault", ["no folder", "damaged", "newer"])
def test_a_journal_that_cannot_be_written_stops_writes_only(make_vault, tmp_path, fault):
    vault = make_vault(NOTES, data_dir=tmp_path / "data")
    if fault == "no folder":
        (tmp_path / "data").touch()
    elif fault == "damaged":
        write_files(vault.journal.file.parent, {"journal.db": "no database " * 100})
    else:
        vault.journal.file.parent.mkdir(parents=True)
        with closing(sqlite3.connect(vault.journal.file)) as db:
            db.execute(f"PRAGMA user_version = {journal.FORMAT_VERSION + 1}")
    with pytest.raises(VaultError, match="The journal"):
        append(vault, "x")
    assert call(vault, "read_note", path="a")["content"] == NOTES["a.md"]


def test_the_journal_keeps_thirty_days_within_its_size(make_vault, monkeypatch):
    vault = make_vault(NOTES)
    long_ago = time.time() - 31 * 24 * 3600
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: long_ago)
        append(vault, "old")
    assert call(vault, "list_changes") == []
    monkeypatch.setattr(journal, "MAX_BYTES", 300_000)
    for number in range(6):
        vault.create(f"big{number}", os.urandom(100_000).hex(), verbatim=True)
    assert [each["id"] for each in call(vault, "list_changes")] == [7, 6, 5]
    assert vault.journal.steps(1) == []


def test_a_server_undoes_its_own_last_change_and_names_its_client(make_vault):
    vault = make_vault(NOTES)
    with server(vault.root) as session:
        session.call("add_inline_task", path="a", description="three")
        append(vault, "by another", "b")
        assert session.call("undo_change")["undone"] == 1
        clients = [each["client"] for each in session.call("list_changes")]
    assert clients == ["test", "command line", "test"]


def test_the_commands(make_vault):
    vault = make_vault(NOTES)
    assert "- [ ] buy milk  a.md:4" in cli("add", "buy", "milk", "--to", "a", vault=vault).stdout
    assert "- [x] buy milk" in cli("done", "a.md:4", vault=vault).stdout
    assert "not a task" in cli("done", "a.md:1", vault=vault).stderr
    assert "  -- [ ] buy milk\n  +- [x] buy milk" in cli("log", vault=vault).stdout
    assert "Undid change 2" in cli("undo", vault=vault).stdout
    assert "Undid change 1" in cli("undo", "1", vault=vault).stdout
    assert text(vault, "a.md") == NOTES["a.md"]
    assert "Forgot 4 changes" in cli("log", "--forget", vault=vault).stdout
    assert json.loads(cli("log", "--json", vault=vault).stdout) == []


def test_a_new_journal_waits_for_another_process_that_is_making_it(make_vault):
    vault = make_vault(NOTES)
    vault.journal.file.parent.mkdir(parents=True)
    with closing(sqlite3.connect(vault.journal.file, check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        threading.Timer(0.3, other.rollback).start()
        append(vault, "x")
    assert len(call(vault, "list_changes")) == 1


def test_an_undo_among_repeated_lines_says_why_it_cannot_tell_the_place(make_vault):
    day = "## Day\n- stretch\n- read\n"
    vault = make_vault({"a.md": f"{day}## Day\n- stretch\n- swim\n- read\n"})
    vault.edit("a", lambda text: text.replace("- swim\n", ""))
    write_files(vault.root, {"a.md": day * 3})
    with pytest.raises(VaultError, match="among lines that repeat from line 1 on"):
        call(vault, "undo_change")
    assert text(vault, "a.md") == day * 3


def mode_of(vault, path):
    return stat.S_IMODE((vault.root / path).stat().st_mode)


DELETING = {"tool": "delete_note", "arguments": {"path": "a"}}
CREATING = {"tool": "create_note", "arguments": {"path": "a", "content": "another"}}


@needs_file_modes
@pytest.mark.parametrize("mode", [0o600, 0o664])
@pytest.mark.parametrize("calls", [[DELETING], [appending("x"), DELETING], [DELETING, CREATING]])
def test_a_note_restored_from_the_journal_has_its_mode(make_vault, mode, calls):
    vault = make_vault(NOTES)
    (vault.root / "a.md").chmod(mode)
    call(vault, "batch", calls=calls)
    shutil.rmtree(vault.root / ".trash")
    call(vault, "undo_change")
    assert (text(vault, "a.md"), mode_of(vault, "a.md")) == (NOTES["a.md"], mode)


@needs_file_modes
def test_what_an_undo_removed_comes_back_with_its_mode(make_vault):
    vault = make_vault(NOTES)
    call(vault, "create_note", path="New/c", content="x")
    (vault.root / "New").chmod(0o700)
    (vault.root / "New/c.md").chmod(0o640)
    call(vault, "undo_change", id=change(vault, "undo_change"))
    assert (mode_of(vault, "New"), mode_of(vault, "New/c.md")) == (0o700, 0o640)


@needs_file_modes
def test_a_note_of_a_private_folder_stays_private_in_the_trash(make_vault):
    vault = make_vault({"Home/Diary/a.md": "mine"})
    (vault.root / "Home/Diary").chmod(0o700)
    call(vault, "delete_note", path="Home/Diary/a")
    assert mode_of(vault, ".trash/Home/Diary") == 0o700


def test_without_a_watcher_a_change_sweeps_once_however_often_it_reads(make_vault, monkeypatch):
    vault, sweeps = make_vault(NOTES), []
    assert descriptions(vault) == ["one", "two"]
    write_files(vault.root, {"late.md": "[[a]]\n"})
    sweep = vault.index.sweep
    monkeypatch.setattr(vault.index, "sweep", lambda progress: sweeps.append(sweep(progress)))
    moves = [{"path": "a", "to": "c"}, {"path": "c", "to": "d"}]
    call(vault, "batch", calls=[{"tool": "move_note", "arguments": move} for move in moves])
    assert (text(vault, "late.md"), len(sweeps)) == ("[[d]]\n", 1)


def test_a_change_reads_afresh_after_each_lock_that_it_takes(make_vault):
    vault = make_vault({"Tasks/a.md": "- [ ] one\n"})

    def read_around_a_lock():
        before = descriptions(vault)
        write_files(vault.root, {"Tasks/a.md": "- [ ] by the last holder\n"})
        vault.change_set().lock(vault.root / "Tasks")
        return before + descriptions(vault)

    assert vault.change(read_around_a_lock, "batch").value == ["one", "by the last holder"]
