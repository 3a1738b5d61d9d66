import errno
import os
import sqlite3
import stat
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from tests.core.snapshots import descriptions, file_bytes, note_paths
from tests.support import write_files
from tests.systems import needs_symlinks, windows_only
from vaultindex.calls.call import Call
from vaultindex.errors import VaultError
from vaultindex.files import rewriting, writer
from vaultindex.files.names import safe_name
from vaultindex.files.paths import MissingNote, NoteExists

SECRET = "ghp_" + "a1B2" * 9


def move(vault, path, to):
    target = vault.destination(path, to)
    vault.move_located(path, target)
    return target


def append(line):
    return lambda text: text + line


def test_an_edit_keeps_bom_line_ends_and_mode_and_reaches_the_index(make_vault):
    vault = make_vault({"a.md": "\ufeffone\r\ntwo\n"})
    file = vault.root / "a.md"
    file.chmod(0o640)
    mode = stat.S_IMODE(file.stat().st_mode)
    note_paths(vault)
    vault.edit("a", append("- [ ] three"))
    assert file.read_bytes() == "\ufeffone\r\ntwo\n- [ ] three".encode()
    assert stat.S_IMODE(file.stat().st_mode) == mode
    with closing(sqlite3.connect(vault.index_path)) as db:
        assert db.execute("SELECT description FROM tasks").fetchall() == [("three",)]


def test_an_editor_saving_in_the_middle_of_a_write_loses_nothing(make_vault):
    vault = make_vault({"a.md": "old\n"})
    saves = ["old\nfrom the editor\n"]

    def change(text):
        if saves:
            (vault.root / "a.md").write_text(saves.pop())
        return text + "from the agent\n"

    vault.edit("a.md", change)
    assert (vault.root / "a.md").read_text() == "old\nfrom the editor\nfrom the agent\n"


def test_a_note_deleted_in_the_middle_of_a_write_stays_deleted(make_vault):
    vault = make_vault({"a.md": "old"})
    with pytest.raises(MissingNote):
        vault.edit("a.md", lambda text: (vault.root / "a.md").unlink() or "new")
    assert file_bytes(vault.root) == {}


@pytest.mark.parametrize(
    ("module", "function", "code"),
    [(rewriting, "read_all", errno.EIO), (os, "fsync", errno.ENOSPC)],
)
@pytest.mark.parametrize("new", ["older", "new", "ol"])
def test_a_failed_write_leaves_the_note_and_no_temporary_file(
    make_vault, monkeypatch, module, function, code, new
):
    vault = make_vault({"a.md": "old"})
    before = file_bytes(vault.root)

    def fail(*arguments):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(module, function, fail)
    with pytest.raises(VaultError, match=os.strerror(code)):
        vault.edit("a.md", lambda _: new, initial="")
    assert file_bytes(vault.root) == before


@windows_only
def test_a_note_that_another_program_holds_is_waited_for_and_then_left_whole(make_vault):
    vault = make_vault({"a.md": "old"})
    with open(vault.root / "a.md", "rb") as held:
        with pytest.raises(VaultError, match="has it open"):
            vault.edit("a.md", append("er"))
        assert file_bytes(vault.root) == {vault.root / "a.md": b"old"}
        threading.Timer(0.2, held.close).start()
        assert vault.edit("a.md", append("er")).text == "older"


def test_a_write_stands_when_the_index_cannot_be_written(make_vault, tmp_path):
    (tmp_path / "file").touch()
    vault = make_vault({"a.md": ""}, cache_dir=tmp_path / "file" / "cache")
    assert vault.edit("a.md", append("- [ ] new")).text == "- [ ] new"
    (tmp_path / "file").unlink()
    assert descriptions(vault) == ["new"]


def test_notes_that_are_not_edited(make_vault):
    vault = make_vault({"latin.md": b"caf\xe9", "frozen.md": "", "a.md": ""})
    (vault.root / "frozen.md").chmod(0o444)
    before = file_bytes(vault.root)
    for path, options, cause in [
        ("latin.md", {}, "not UTF-8"),
        ("frozen.md", {}, "read-only"),
        ("a.md", {"etag": "stale"}, "has changed"),
        ("latn.md", {}, 'Did you mean "latin.md"'),
        ("altin.md", {}, 'Did you mean "latin.md"'),
    ]:
        with pytest.raises(VaultError, match=cause):
            vault.edit(path, append("x"), **options)
    assert file_bytes(vault.root) == before


def test_the_write_limit(make_vault):
    vault = make_vault()
    vault.create("fits.md", " " * writer.MAX_WRITE_BYTES)
    with pytest.raises(VaultError, match="4 MB"):
        vault.create("over.md", " " * (writer.MAX_WRITE_BYTES + 1))
    assert os.listdir(vault.root) == ["fits.md"]


def test_only_new_secrets_are_redacted(make_vault):
    vault = make_vault({"a.md": f"- [ ] rotate {SECRET}\n"})
    with Call().active() as call:
        written = vault.edit("a.md", lambda t: t.replace("[ ]", "[x]") + SECRET.replace("a", "c"))
    assert written.text == f"- [x] rotate {SECRET}\n[redacted-secret]"
    assert call.remarks
    assert vault.create(f"{SECRET}/{SECRET}", "").path == "[redacted-secret]/[redacted-secret].md"


@pytest.mark.parametrize("neighbours", [0, 300])
def test_a_new_note_never_takes_a_name_in_another_case(make_vault, neighbours):
    vault = make_vault(
        {"Money/budget.md": "kept"} | {f"Money/{i}.md": "" for i in range(neighbours)}
    )
    with pytest.raises(NoteExists, match=r"Money/budget\.md"):
        vault.create("money/Budget.md", "")
    assert vault.create("MONEY/new", "").path == "Money/new.md"
    assert move(vault, "Money/budget.md", "Money/Budget.md") == "Money/Budget.md"


@pytest.mark.parametrize("title", ["CON", "aux.txt", "a/b: c?", "é" * 400, "..", " dot. "])
def test_safe_names(make_vault, title):
    vault = make_vault()
    name = safe_name(title)
    assert vault.create(name + ".md", "").path == name + ".md"
    assert not set(name) & set('<>:"/\\|?*')
    assert name.partition(".")[0].upper() not in ("CON", "AUX", "")


@pytest.mark.parametrize("path", ["CON.md", "a: b.md", "dot./a.md", "x" * 300, "tab\t.md"])
def test_unsafe_new_names_are_refused(make_vault, path):
    vault = make_vault()
    with pytest.raises(VaultError, match="not a safe name"):
        vault.create(path, "")
    assert os.listdir(vault.root) == []


THROUGH_LINKS = ["door/out.md", "door/new.md", "out.md", "dangling.md", "inner.md"]


@pytest.mark.parametrize(
    "path",
    [
        *["../out.md", "a/../../out.md", "..\\out.md", "/etc/out.md", "C:\\out.md", "~/out.md"],
        *[pytest.param(path, marks=needs_symlinks) for path in THROUGH_LINKS],
        *["nul\0.md", "", "a/"],
        *[".obsidian/x.md", "a/.hidden.md", "Private/x.md", "PRIVATE/new/y.md"],
    ],
)
def test_paths_are_confined(make_vault, tmp_path, path):
    vault = make_vault({"a/n.md": "", "Private/x.md": "", ".vaultindexignore": "Private/"})
    write_files(tmp_path, {"out.md": "outside"})
    (vault.root / "door").symlink_to(tmp_path)
    (vault.root / "out.md").symlink_to(tmp_path / "out.md")
    (vault.root / "dangling.md").symlink_to(tmp_path / "absent.md")
    (vault.root / "inner.md").symlink_to("Private/x.md")
    before = file_bytes(vault.root), file_bytes(tmp_path)
    for action in (
        lambda: vault.text(path),
        lambda: vault.edit(path, append("x"), initial=""),
        lambda: vault.create(path, "x"),
        lambda: move(vault, "a/n.md", path),
        lambda: vault.trash(path),
    ):
        with pytest.raises(VaultError) as refusal:
            action()
        assert not isinstance(refusal.value, MissingNote | NoteExists)
    assert (file_bytes(vault.root), file_bytes(tmp_path)) == before


def test_the_trash_keeps_every_version(make_vault):
    vault = make_vault({"f/a.md": "one"})
    kept = [vault.edit("f/a", lambda _, t=text: t, keep_old=True).trashed for text in ("two", "3")]
    kept.append(vault.trash("f/a"))
    assert [(vault.root / path).read_text() for path in kept] == ["one", "two", "3"]
    assert note_paths(vault) == []


@needs_symlinks
def test_a_trash_that_leaves_the_vault_is_refused(make_vault, tmp_path):
    vault = make_vault({"a.md": "kept"})
    (vault.root / ".trash").symlink_to(tmp_path)
    with pytest.raises(VaultError, match="leaves the vault"):
        vault.trash("a.md")
    assert note_paths(vault) == ["a.md"]


APPENDER = """
import sys
from contextlib import closing
from pathlib import Path
from vaultindex.config import Config
from vaultindex.vault import Vault
vault = Vault(Path(sys.argv[1]), Config(cache_dir=Path(sys.argv[2])))
for number in range(50):
    vault.edit("log.md", lambda text: f"{text}{sys.argv[2]} {number}\\n", initial="")
"""


def test_two_processes_with_different_caches_append_at_once(make_vault, tmp_path):
    vault = make_vault()
    command = [sys.executable, "-c", APPENDER, vault.root]
    processes = [subprocess.Popen([*command, tmp_path / name]) for name in "ab"]
    assert [process.wait() for process in processes] == [0, 0]
    assert len(set((vault.root / "log.md").read_text().splitlines())) == 100


@needs_symlinks
def test_a_link_through_a_loop_does_not_lead_outside(make_vault, tmp_path):
    write_files(tmp_path, {"private.md": "outside"})
    vault = make_vault()
    (vault.root / "out").symlink_to(tmp_path)
    (vault.root / "loop").symlink_to("loop")
    (vault.root / "door").symlink_to("loop/../out")
    with pytest.raises(VaultError):
        vault.text("door/private.md")
    with pytest.raises(VaultError):
        vault.create("door/new.md", "")
    assert os.listdir(tmp_path) == ["private.md"]


def test_a_move_to_the_name_that_a_note_has_once_redacted_writes_no_secret(make_vault):
    vault = make_vault()
    path = vault.create(f"key {SECRET}.md", "").path
    with pytest.raises(NoteExists):
        move(vault, path, f"key {SECRET}.md")
    assert os.listdir(vault.root) == [path]


def test_a_write_works_where_modes_are_not_supported(make_vault, monkeypatch):
    def unsupported(*arguments, **options):
        raise OSError(errno.ENOTSUP, os.strerror(errno.ENOTSUP))

    vault = make_vault({"a.md": "old"})
    monkeypatch.setattr(os, "chmod", unsupported)
    assert vault.edit("a.md", append("er")).text == "older"


def test_a_write_succeeds_even_if_indexing_it_meets_a_bug(make_vault, monkeypatch):
    vault = make_vault({"a.md": ""})
    assert descriptions(vault) == []
    with monkeypatch.context() as patch:
        patch.setattr("vaultindex.index.sync.storing.store", None)
        vault.edit("a.md", append("- [ ] once"))
    assert descriptions(vault) == ["once"]


def test_a_path_that_is_too_deep_to_make_is_refused(make_vault):
    with pytest.raises(VaultError, match="500 folders"):
        make_vault().create("d/" * 1500 + "a.md", "")
