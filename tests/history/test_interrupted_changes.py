"""A change of many files that is killed, or fails, half way."""

import os
import random
import shutil
import time

import pytest

from tests.core.processes import daemon, server
from tests.core.snapshots import assert_equals_fresh_build, tree
from tests.support import call, reply, wait_until, write_files
from vaultindex.calls.call import Call
from vaultindex.catalog import Catalog
from vaultindex.changes import applying
from vaultindex.errors import VaultError

NOTES = {f"F/n{n}.md": f"# {n}\n" for n in range(12)}
NOTES |= {f"l{n}.md": f"[[F/n{n}]]\n" for n in range(12)}


def editing(path):
    arguments = {"path": path, "operation": "prepend", "content": "edited"}
    return {"tool": "edit_note", "arguments": arguments}


def moving(path, to):
    return {"tool": "move_note", "arguments": {"path": path, "to": to}}


BATCH = [
    *(editing(f"l{n}") for n in range(6)),
    *(moving("F/n0", "spare"), moving("F/n1", "F/n0"), moving("spare", "F/n1"), editing("F/n1")),
    {"tool": "create_note", "arguments": {"path": "New/Deep/c", "content": "new"}},
    {"tool": "delete_note", "arguments": {"path": "l11"}},
    editing("l10"),
]
CHANGES = [("batch", {"calls": BATCH}), ("move_note", {"path": "F", "to": "G/H"})]


def test_a_kill_leaves_a_change_wholly_done_or_wholly_undone(make_vault, open_vault, long):
    chance, counts = random.Random(14), {"done": 0, "undone": 0, "caught half way": 0}
    for tool, arguments in CHANGES:
        model = make_vault(NOTES)
        before = tree(model.root)
        call(model, tool, **arguments)
        after = tree(model.root)
        for _ in range(100 if long else 2):
            vault = make_vault(NOTES)
            with server(vault.root, "--tools", "all") as session:
                params = {"name": tool, "arguments": arguments}
                session.send({"id": 2, "method": "tools/call", "params": params})
                while not (vault.journal.unfinished() or list(vault.journal.entries())):
                    time.sleep(0.0005)
                time.sleep(chance.uniform(0, 0.03))
                session.process.kill()
                session.process.wait()
            counts["caught half way"] += tree(vault.root) not in (before, after)
            is_listed = bool(call(open_vault(vault.root), "list_changes"))
            assert tree(vault.root) == (after if is_listed else before)
            counts["done" if is_listed else "undone"] += 1
            assert_equals_fresh_build(vault)
            vault.close()
            shutil.rmtree(vault.root)
    print(counts)


class Killed(BaseException):
    pass


def kill_at(monkeypatch, vault, steps, tool, **arguments):
    """Leaves the disk and the journal as a kill after that many steps would."""
    take, taken = applying._take, []

    def take_or_die(step):
        if len(taken) == steps:
            raise Killed
        take(step)
        taken.append(step)
        if len(taken) == steps:
            raise Killed

    with monkeypatch.context() as patch:
        patch.setattr(applying, "_take", take_or_die)
        with pytest.raises(Killed):
            call(vault, tool, **arguments)


def test_the_next_call_rolls_back_from_any_step(make_vault, monkeypatch):
    model, vault = make_vault(NOTES), make_vault(NOTES)
    before = tree(vault.root)
    steps = model.journal.steps(reply(model, "batch", calls=BATCH).change_id)
    for count in range(len(steps)):
        kill_at(monkeypatch, vault, count, "batch", calls=BATCH)
        assert "rolled back" in reply(vault, "list_changes").remarks[0]
        assert tree(vault.root) == before


def test_the_daemon_rolls_back_with_no_call(make_vault, monkeypatch):
    vault = make_vault(NOTES)
    before = tree(vault.root)
    kill_at(monkeypatch, vault, 3, "batch", calls=BATCH)
    assert vault.journal.unfinished()
    with daemon(vault.root):
        wait_until(lambda: not vault.journal.unfinished())
    assert tree(vault.root) == before


def text(vault, path):
    return (vault.root / path).read_bytes().decode()


def test_what_is_typed_after_the_kill_stays_through_the_rollback(make_vault, monkeypatch):
    vault = make_vault(NOTES)
    kill_at(monkeypatch, vault, 2, "batch", calls=BATCH)
    # The last happens to have what the change would have written there.
    typed = {path: text(vault, path) + "mine\n" for path in ("l0.md", "l1.md")}
    write_files(vault.root, typed | {"l4.md": "edited\n[[F/n4]]\nmine\n"})
    assert call(vault, "list_changes") == []
    assert [text(vault, path) for path in ("l0.md", "l1.md", "l4.md")] == [
        "[[F/n0]]\nmine\n",
        "[[F/n1]]\nmine\n",
        "edited\n[[F/n4]]\nmine\n",
    ]


def test_a_change_whose_own_lines_were_edited_is_finished(make_vault, monkeypatch):
    vault = make_vault(NOTES)
    kill_at(monkeypatch, vault, 2, "batch", calls=[editing(f"l{n}") for n in range(4)])
    write_files(vault.root, {"l0.md": "all mine\n", "l3.md": "mine too\n"})
    answer = reply(vault, "list_changes")
    assert answer.value[0]["paths"] == ["l0.md", "l1.md", "l2.md"]
    assert 'leaves out "l3.md"' in answer.remarks[1]
    assert [text(vault, f"l{n}.md").split()[0] for n in range(4)] == [
        "all",
        "edited",
        "edited",
        "mine",
    ]


@pytest.mark.parametrize(("steps", "listed"), [(0, 0), (1, 1)])
def test_a_single_write_stands_if_it_was_made(make_vault, monkeypatch, steps, listed):
    vault = make_vault(NOTES)
    kill_at(monkeypatch, vault, steps, "edit_note", **editing("l0")["arguments"])
    assert len(call(vault, "list_changes")) == listed
    assert (vault.root / "l0.md").read_bytes().count(b"edited") == listed


def test_a_write_that_a_power_cut_left_short_is_finished(make_vault, monkeypatch):
    vault = make_vault(NOTES)
    kill_at(monkeypatch, vault, 1, "edit_note", **editing("l0")["arguments"])
    written = (vault.root / "l0.md").read_bytes()
    os.truncate(vault.root / "l0.md", len(NOTES["l0.md"]))
    call(vault, "list_changes")
    assert (vault.root / "l0.md").read_bytes() == written


def test_a_cut_that_a_power_cut_left_as_zeros_is_finished(make_vault, monkeypatch):
    vault = make_vault({"a.md": "kept\n"})
    call(vault, "edit_note", path="a", operation="append", content="taken back")
    length = (vault.root / "a.md").stat().st_size
    kill_at(monkeypatch, vault, 1, "undo_change")
    os.truncate(vault.root / "a.md", length)
    assert call(vault, "list_changes")[0]["tool"] == "undo_change"
    assert text(vault, "a.md") == "kept\n"


def test_a_read_only_server_says_so_and_writes_nothing(make_vault, monkeypatch):
    vault = make_vault(NOTES)
    kill_at(monkeypatch, vault, 3, "batch", calls=BATCH)
    half_way = tree(vault.root)
    answer = Catalog([vault], read_only=True).call("vault_status", {}, Call())
    assert "cut short" in answer.remarks[0]
    assert tree(vault.root) == half_way


def test_a_step_that_fails_takes_the_others_back(make_vault, monkeypatch):
    def full_disk(*arguments, **options):
        raise OSError(28, "No space left on device")

    vault = make_vault(NOTES)
    before = tree(vault.root)
    monkeypatch.setattr(applying, "create_file", full_disk)
    with pytest.raises(VaultError, match="No space"):
        call(vault, "batch", calls=BATCH)
    assert (tree(vault.root), call(vault, "list_changes")) == (before, [])
