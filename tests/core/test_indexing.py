import errno
import os
import shutil
import sqlite3
import stat
import threading
import time
import unicodedata
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.core.snapshots import (
    assert_equals_fresh_build,
    contents,
    descriptions,
    file_bytes,
    note_paths,
    problems,
)
from tests.support import TASKS_FILES, call, write_files
from tests.systems import IS_WINDOWS, needs_byte_names, needs_fifos, needs_symlinks
from vaultindex.calls.call import Call
from vaultindex.errors import VaultError
from vaultindex.files import content as reading
from vaultindex.files.content import MAX_NOTE_BYTES
from vaultindex.index import transactions
from vaultindex.index.rows.links import resolve_link
from vaultindex.index.sync import building, loading
from vaultindex.index.sync import storing as applying
from vaultindex.index.sync.reconcile import BUILD_SIZE

NOTE = "---\ntags: [a]\nrating: 4\n---\n# Café\n\n- [ ] Pay #b 📅 2026-03-01\n\n[[Other]]\n"


@pytest.fixture(params=["sweeping", "watching"])
def make_live_vault(request, make_vault):
    """Each test runs on sweeps alone, and again with a watcher."""

    def make(*arguments, **options):
        vault = make_vault(*arguments, **options)
        if request.param == "watching":
            assert vault.watch("test")
        note_paths(vault)
        return vault

    return make


def many_notes(count=2 * BUILD_SIZE):
    return {f"f{i % 7}/n{i}.md": f"- [ ] task {i} [[n{i + 1}]]\n" for i in range(count)}


@pytest.mark.parametrize(
    "saved",
    ["\ufeff" + NOTE, "\ufeff" + NOTE.replace("\n", "\r\n"), NOTE.replace("\n", "\r"), NOTE[:-1]],
)
def test_how_a_note_was_saved_makes_no_difference(make_vault, saved):
    clean, other = (make_vault({"n.md": text}).read(contents) for text in (NOTE, saved))
    for view in ("tasks", "tags", "properties", "links", "headings", "problems"):
        assert other[view] == clean[view]
    assert len(clean["tasks"]) == 1


def test_odd_names(make_live_vault):
    vault = make_live_vault()
    decomposed = unicodedata.normalize("NFD", "Café.md")
    write_files(vault.root, {decomposed: "a", "NOTE.MD": "b", "x.md/y.md": ""})
    assert note_paths(vault) == [decomposed, "NOTE.MD", "x.md/y.md"]
    assert vault.text("Café.md") == vault.text(decomposed) == vault.text("CAFÉ")


@needs_byte_names
def test_names_that_only_linux_allows(make_live_vault):
    vault = make_live_vault({"new\nline.md": ""})
    bad = vault.root / os.fsdecode(b"caf\xe9.md")
    bad.write_text("d")
    assert note_paths(vault) == ["new\nline.md"]
    assert problems(vault) == {"caf\\xe9.md": "The name is not UTF-8. Rename it."}
    bad.unlink()
    assert problems(vault) == {}


def test_hidden_files_are_skipped(make_live_vault):
    assert note_paths(make_live_vault({"a.md": "", ".trash/b.md": "", "f/.c.md": ""})) == ["a.md"]


@needs_fifos
def test_links_and_fifos_are_skipped(make_live_vault, tmp_path, open_vault):
    vault = make_live_vault({"a.md": "", "f/.c.md": ""})
    write_files(tmp_path, {"outside/secret.md": "secret"})
    (vault.root / "out").symlink_to(tmp_path / "outside")
    (vault.root / "out.md").symlink_to(tmp_path / "outside/secret.md")
    (vault.root / "loop").symlink_to("loop")
    (vault.root / "f/up").symlink_to("..")
    os.mkfifo(vault.root / "pipe.md")
    assert note_paths(vault) == ["a.md"]
    with pytest.raises(VaultError, match="regular file"):
        vault.text("pipe.md")
    (tmp_path / "link").symlink_to(vault.root)
    assert note_paths(open_vault(tmp_path / "link")) == ["a.md"]


@needs_symlinks
def test_a_folder_replaced_by_a_link_leaves_the_index(make_live_vault, tmp_path):
    vault = make_live_vault({"f/a.md": "- [ ] a"})
    shutil.move(vault.root / "f", tmp_path / "f")
    (vault.root / "f").symlink_to(tmp_path / "f")
    assert note_paths(vault) == []


def test_an_evicted_note_keeps_its_rows_and_cannot_be_written(make_live_vault):
    vault = make_live_vault({"Plan.md": "- [ ] kept"})
    write_files(vault.root, {".Plan.md.icloud": "bplist"})
    (vault.root / "Plan.md").unlink()
    assert descriptions(vault) == ["kept"]
    assert "iCloud" in problems(vault)["Plan.md"]
    for write in (lambda: vault.create("Plan.md", ""), lambda: vault.edit("Plan", str, initial="")):
        with pytest.raises(VaultError, match="iCloud"):
            write()
    (vault.root / ".Plan.md.icloud").unlink()
    assert (note_paths(vault), problems(vault)) == ([], {})


def test_a_failing_read_keeps_the_old_rows_until_it_works(make_vault, monkeypatch):
    vault = make_vault({"a.md": "- [ ] old"})
    assert descriptions(vault) == ["old"]
    write_files(vault.root, {"a.md": "- [ ] new"})

    def fail(file):
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    with monkeypatch.context() as patch:
        patch.setattr(loading, "read_bytes", fail)
        assert descriptions(vault) == ["old"]
        assert "Input/output error" in problems(vault)["a.md"]
    assert (descriptions(vault), problems(vault)) == (["new"], {})


def test_problem_notes_are_indexed_as_far_as_they_read(make_vault):
    copies = ["C.sync-conflict-20260101-101010-ABCDEFG.md", "C (Sam's conflicted copy).md"]
    files = dict.fromkeys(copies, "- [ ] copy") | {"latin.md": b"- [ ] one\ncaf\xe9\n- [ ] two"}
    vault = make_vault(files | {"Conflict resolution.md": ""})
    assert descriptions(vault) == ["copy", "copy", "one", "two"]
    assert sorted(problems(vault)) == sorted(files)
    assert "not UTF-8 (line 2)" in problems(vault)["latin.md"]


def test_the_note_size_limit(make_vault):
    filler = b"- [ ] found\n```\n".ljust(MAX_NOTE_BYTES, b" ")
    vault = make_vault({"fits.md": filler, "Oversize.md": filler + b" "})
    assert vault.rows("SELECT path FROM tasks") == [("fits.md",)]
    assert "32 MB" in problems(vault)["Oversize.md"]
    assert [hit["path"] for hit in call(vault, "search_notes", query="oversize")] == ["Oversize.md"]


def test_an_edit_that_keeps_size_and_mtime_is_seen(make_live_vault):
    vault = make_live_vault({"a.md": "- [ ] 000"})
    if IS_WINDOWS and not vault.index.watcher_description():
        pytest.skip("Windows lacks a change time in os.scandir, so only an event shows this")
    file = vault.root / "a.md"
    before = file.stat()
    for number in range(100, 160):
        file.write_text(f"- [ ] {number}")
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert descriptions(vault) == [str(number)]


def test_folders_moved_about(make_live_vault, tmp_path):
    vault = make_live_vault({"a/b/n.md": "[[m]]", "a0/m.md": "", "a b/k.md": ""})
    root = vault.root
    for step in (
        lambda: (root / "a").rename(root / "c"),
        lambda: (root / "c").rename(tmp_path / "away"),
        lambda: (tmp_path / "away").rename(root / "a0/back"),
        lambda: write_files(root, {"a0/back/b/new.md": "- [ ] new"}),
        lambda: (root / "a0").rename(root / ".hidden"),
        lambda: write_files(root, {"a0": "a file now"}),
    ):
        step()
        assert_equals_fresh_build(vault)
    assert note_paths(vault) == ["a b/k.md"]


def test_a_burst_of_files(make_live_vault):
    vault = make_live_vault({"a.md": ""})
    write_files(vault.root, many_notes())
    assert len(descriptions(vault)) == 2 * BUILD_SIZE
    for folder in range(6):
        shutil.rmtree(vault.root / f"f{folder}")
    assert_equals_fresh_build(vault)


def test_a_missing_root_is_an_error_and_a_replaced_one_is_followed(make_live_vault, tmp_path):
    vault = make_live_vault({"old.md": ""})
    vault.root.rename(tmp_path / "old")
    with pytest.raises(VaultError, match="cannot be opened"):
        note_paths(vault)
    for name in ("new.md", "newer.md"):
        shutil.rmtree(vault.root, ignore_errors=True)
        write_files(vault.root, {name: ""})
        assert note_paths(vault) == [name]
        write_files(vault.root, {"z.md": ""})
        assert note_paths(vault) == [name, "z.md"]


@pytest.mark.parametrize("settings_file", TASKS_FILES)
def test_changed_tasks_settings_rederive_the_rows(make_live_vault, settings_file):
    vault = make_live_vault({"a.md": "- [ ] one #task\n- [ ] two"})
    write_files(vault.root, {settings_file: '\ufeff{\r\n"globalFilter": "#task"}'})
    assert descriptions(vault) == ["one #task"]
    write_files(vault.root, {settings_file: "{broken"})
    with pytest.raises(VaultError, match=r"data\.json is not valid JSON"):
        call(vault, "list_all_tasks")
    assert list(problems(vault)) == [settings_file]
    (vault.root / settings_file).unlink()
    assert (len(descriptions(vault)), problems(vault)) == (2, {})


def test_the_ignore_file_applies_at_once(make_live_vault):
    files = {"Privé/a.md": "[[b]] #secret", "b.md": "[[a]]", "x.log.md": "", "keep.log.md": ""}
    vault = make_live_vault(files)
    rules = unicodedata.normalize("NFD", "\ufeffprivé/\r\n# remark\r\n*.log.md\r\n!keep.log.md\r\n")
    write_files(vault.root, {".vaultindexignore": rules})
    assert note_paths(vault) == ["b.md", "keep.log.md"]
    assert "Priv" not in repr(vault.read(contents))
    (vault.root / ".vaultindexignore").unlink()
    assert note_paths(vault) == sorted(files)
    write_files(vault.root, {"Privé/new.md": ""})
    assert "Privé/new.md" in note_paths(vault)


@pytest.mark.parametrize("path", ["Work/.vaultindexignore", ".vaultindexignore.txt"])
def test_an_ignore_file_that_is_not_read_is_a_problem(make_live_vault, path):
    vault = make_live_vault({"Work/HR.md": ""})
    assert problems(vault) == {}
    write_files(vault.root, {path: "HR.md"})
    assert list(problems(vault)) == [path]
    (vault.root / path).unlink()
    assert problems(vault) == {}


def test_an_ignore_file_that_cannot_be_read_shows_nothing(make_vault):
    vault = make_vault({"Private/a.md": "", ".vaultindexignore": "Private/".encode("utf-16")})
    with pytest.raises(VaultError, match="vaultindexignore"):
        note_paths(vault)


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("x.md", "PLAN#Heading", "a/Plan.md"),
        ("b/c/x.md", "Plan", "b/c/Plan.md"),
        ("b/x.md", "Plan.md", "b/c/Plan.md"),
        ("x.md", "c/Plan", "b/c/Plan.md"),
        ("b/x.md", "../a/Plan.md", "a/Plan.md"),
        ("b/x.md", "./Plan", None),
        ("b/x.md", "/c/Plan", None),
        ("x.md", "../a/Plan", None),
        ("b/x.md", "Top", "Top.md"),
        ("x.md", "Node.js", "a/Node.js.md"),
        ("x.md", "photo.PNG", "a/photo.png"),
        ("x.md", "photo", None),
        ("x.md", "a/", None),
        ("b/x.md", "#Heading", "b/x.md"),
    ],
)
def test_links_resolve_as_in_obsidian(make_vault, source, target, expected):
    names = ("a/Plan.md", "b/c/Plan.md", "Top.md", "b/Top.md", "a/Node.js.md", "a/photo.png")
    vault = make_vault(dict.fromkeys(names, "") | {source: f"[[{target}]]"})
    assert vault.rows("SELECT target_path FROM links") == [(expected,)]
    assert vault.read(lambda db: resolve_link(db, source, target)) == expected


def test_a_slow_build_fails_with_how_far_it_is_and_resumes(make_vault, monkeypatch):
    monkeypatch.setattr(building, "_LONGEST_TRANSACTION", 0)
    vault = make_vault(many_notes())
    call_ = Call()

    def lose_patience(done, total):
        call_.patience = 0 if done else None

    call_.on_progress = lose_patience
    with call_.active(), pytest.raises(VaultError, match="250 of 1,000 files"):
        note_paths(vault)
    totals = []
    with Call(on_progress=lambda done, total: totals.append(total)).active():
        assert len(note_paths(vault)) == 1000
    assert set(totals) <= {750, 1000}
    assert totals
    assert_equals_fresh_build(vault)
    assert vault.read(contents)["schema"] == make_vault().read(contents)["schema"]


def test_the_index_is_private_and_outside_the_vault(make_vault, open_vault):
    vault = make_vault({"a.md": NOTE})
    before = file_bytes(vault.root)
    note_paths(vault)
    assert file_bytes(vault.root) == before
    for file in (vault.index_path.parent, *vault.index_path.parent.glob("index.db*")):
        assert IS_WINDOWS or not stat.S_IMODE(file.stat().st_mode) & 0o077
    with pytest.raises(VaultError, match="inside the vault"):
        open_vault(vault.root, cache_dir=vault.root / "cache")


def test_rows_of_an_older_parser_are_derived_again(make_vault):
    vault = make_vault({"a.md": "- [ ] task"})
    note_paths(vault)
    with closing(sqlite3.connect(vault.index_path)) as db, db:
        db.execute("DELETE FROM task_lines")
        db.execute("UPDATE meta SET value = json_set(value, '$[0]', 1) WHERE key = 'state'")
    assert descriptions(vault) == ["task"]


@pytest.mark.parametrize("name", ["obsidian-hub", "obsidian-help", "tasks-demo"])
def test_real_vaults_are_indexed_and_left_unchanged(real_vault, open_vault, name):
    vault = open_vault(real_vault(name))
    before = file_bytes(vault.root)
    visible = [f for f in before if f.suffix == ".md" and "/." not in f.as_posix()]
    assert len(note_paths(vault)) == len(visible)
    assert all("frontmatter" in problem for problem in problems(vault).values())
    assert file_bytes(vault.root) == before


def test_a_very_deep_folder_does_not_stop_the_index(make_vault):
    paths = ["a.md", "d/" * 400 + "b.md"]
    assert note_paths(make_vault(dict.fromkeys(paths, ""))) == paths


@pytest.mark.parametrize("pattern", ["!"])
def test_an_ignore_pattern_that_cannot_be_read_is_a_clear_error(make_vault, pattern):
    with pytest.raises(VaultError, match="vaultindexignore cannot be used"):
        note_paths(make_vault({"a.md": "", ".vaultindexignore": pattern}))


def test_on_windows_a_stamp_is_the_same_by_name_by_descriptor_and_by_listing(monkeypatch):
    """From Python 3.12 on, their ctimes are the creation, the last change, and sometimes 0."""
    monkeypatch.setattr(reading, "_IS_POSIX", False, raising=False)
    statuses = [
        SimpleNamespace(st_size=1, st_mtime_ns=2, st_ctime_ns=ctime, st_ino=inode)
        for ctime, inode in ((1, 7), (2, 7), (0, 0))
    ]
    assert len(set(map(reading.stamp_of, statuses))) == 1


@pytest.mark.parametrize("longest_wait", [60, 0], ids=["waited for", "too long to wait for"])
def test_a_note_deleted_while_another_process_stores_it(
    make_vault, open_vault, monkeypatch, longest_wait
):
    monkeypatch.setattr(transactions, "LONGEST_WAIT_FOR_COMMIT", longest_wait)
    vault = make_vault()
    note_paths(vault)
    write_files(vault.root, {"a.md": ""})
    stored, store = threading.Event(), applying.store

    def store_slowly(db, files):
        store(db, files)
        stored.set()
        time.sleep(0.2)

    monkeypatch.setattr(applying, "store", store_slowly)
    other = threading.Thread(target=note_paths, args=[open_vault(vault.root)])
    other.start()
    stored.wait()
    (vault.root / "a.md").unlink()
    vault.index.sweep(lambda done, total: None)
    other.join()
    assert vault.index.database.run(contents)["notes"] == []


@needs_fifos
def test_a_settings_file_that_is_a_pipe_is_an_error_and_no_wait(make_vault):
    vault = make_vault()
    os.mkfifo(vault.root / ".vaultindexignore")
    with pytest.raises(VaultError, match="vaultindexignore cannot be read"):
        note_paths(vault)
