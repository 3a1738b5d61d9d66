"""The ignore file, Obsidian's settings and the vault's own folder, as they change."""

import json
import os
import shutil
import sqlite3
import threading
import time
from pathlib import PureWindowsPath

import pytest

from tests.core.snapshots import descriptions, note_paths, problems
from tests.support import TASKS_FILES, call, cli, reply, write_files
from tests.systems import IS_WINE, needs_symlinks, wine_lacks
from vaultindex.errors import VaultError
from vaultindex.files import content, ignoring
from vaultindex.files.paths import extended, unextended
from vaultindex.index.database import sqlite_uri

IGNORE = ".vaultindexignore"
NOTES = {"Private/diary.md": "secret", "Open/a.md": "open"}


def status_problems(vault):
    return [(each["path"], each["problem"]) for each in call(vault, "vault_status")["problems"]]


@pytest.mark.parametrize(
    ("pattern", "folder"),
    [
        *[
            (typed, "Private")
            for typed in ("./Private/", "Private\\*", "Private\\", ".\\Private\\")
        ],
        *[(typed, "Private") for typed in (" Private/", "\tPrivate", "Private/ # mine")],
        *[(typed, "Private") for typed in ("Private/ #mine", "Private/\u00a0", '"Private/"')],
        ("[01] Private/", "[01] Private"),
        ("\\[01\\] Private/", "[01] Private"),
        ("[01] Private/", "1 Private"),
        ("[2024-01] Journal/", "[2024-01] Journal"),
        ("Work\\HR [old]\\", "Work/HR [old]"),
        ("Case #1/", "Case #1"),
    ],
)
def test_a_pattern_hides_the_folder_that_it_names(make_vault, pattern, folder):
    vault = make_vault({f"{folder}/diary.md": "", "Case/a.md": "", IGNORE: f"{pattern}\r\n"})
    assert note_paths(vault) == ["Case/a.md"]
    assert status_problems(vault) == []
    with pytest.raises(VaultError, match=IGNORE):
        vault.text(f"{folder}/diary.md")


def test_a_pattern_that_matches_nothing_is_shown(make_vault):
    vault = make_vault(NOTES | {IGNORE: "# mine\nPrivte/\nPrivate/\nPrivate/diary.md\n.git/\n"})
    assert status_problems(vault) == [
        (IGNORE, 'The pattern "Privte/" matches nothing, so it hides nothing.')
    ]


@pytest.mark.filterwarnings("error::FutureWarning")
@pytest.mark.parametrize(
    "line", ["[[Salary]]", "[[HR/Salary.md|pay]]", "![[Salary]]", "- [[salary]]"]
)
def test_a_link_hides_the_note_that_it_names(make_vault, line):
    vault = make_vault({"Work/HR/Salary.md": "", "a.md": "", IGNORE: line})
    assert (note_paths(vault), status_problems(vault)) == (["a.md"], [])


def test_a_folder_whose_name_starts_like_a_comment_is_pointed_out(make_vault):
    vault = make_vault({"#Private/a.md": "", IGNORE: "#Private/\n"})
    assert 'write "/#Private/"' in status_problems(vault)[0][1]
    write_files(vault.root, {IGNORE: "/#Private/\n"})
    assert (note_paths(vault), status_problems(vault)) == ([], [])


def test_an_emptied_ignore_file_keeps_hiding_in_every_process(make_vault, open_vault):
    vault = make_vault(NOTES | {IGNORE: "Private/"})
    assert note_paths(vault) == ["Open/a.md"]
    write_files(vault.root, {IGNORE: ""})
    assert note_paths(vault) == note_paths(open_vault(vault.root)) == ["Open/a.md"]
    assert "delete it" in problems(vault)[IGNORE]
    (vault.root / IGNORE).unlink()
    assert note_paths(vault) == ["Open/a.md", "Private/diary.md"]
    assert problems(vault) == {}


def test_an_ignore_file_that_stays_empty_hides_nothing_unless_it_is_a_placeholder(
    make_vault, monkeypatch
):
    monkeypatch.setattr(ignoring, "_EMPTY_SECONDS", 0)
    vault = make_vault(NOTES | {IGNORE: "Private/"})
    note_paths(vault)
    write_files(vault.root, {IGNORE: ""})
    os.utime(vault.root / IGNORE, (1e9, 1e9))
    assert note_paths(vault) == ["Open/a.md"]
    os.utime(vault.root / IGNORE)
    assert note_paths(vault) == ["Open/a.md", "Private/diary.md"]


@pytest.mark.parametrize("written", [b"", b"# mine\n"])
def test_a_save_of_the_ignore_file_is_waited_for(make_vault, written):
    vault = make_vault(NOTES)
    with open(vault.root / IGNORE, "wb", buffering=0) as saving:
        saving.write(written)
        finish = threading.Timer(0.1, lambda: (saving.write(b"Private/\n"), saving.close()))
        finish.start()
        assert note_paths(vault) == ["Open/a.md"]
        finish.join()


def test_an_ignore_file_that_is_moved_away_during_a_save_keeps_hiding(make_vault, monkeypatch):
    vault = make_vault(NOTES | {IGNORE: "Private/"})
    note_paths(vault)
    (vault.root / IGNORE).unlink()
    monkeypatch.setattr(time, "sleep", lambda _: write_files(vault.root, {IGNORE: "Private/\n"}))
    assert note_paths(vault) == ["Open/a.md"]


@needs_symlinks
def test_an_ignore_file_that_is_a_dangling_link_shows_nothing(make_vault, tmp_path):
    vault = make_vault(NOTES)
    (vault.root / IGNORE).symlink_to(tmp_path / "elsewhere")
    for action in (lambda: note_paths(vault), lambda: vault.text("Private/diary")):
        with pytest.raises(VaultError, match="link to a file that is missing"):
            action()
    write_files(tmp_path, {"elsewhere": "Private/"})
    assert note_paths(vault) == ["Open/a.md"]


def test_an_ignore_file_that_is_in_the_cloud_shows_nothing(make_vault):
    with pytest.raises(VaultError, match="iCloud"):
        note_paths(make_vault(NOTES | {f".{IGNORE}.icloud": ""}))


def test_a_placeholder_that_cannot_be_downloaded_is_a_problem(make_vault, monkeypatch):
    def offline(descriptor, status):
        raise OSError(35, "Resource deadlock avoided")

    vault = make_vault({"a.md": "text"})
    monkeypatch.setattr(content, "_content", offline)
    monkeypatch.setattr(content, "is_dataless", lambda status: True)
    assert "in the cloud" in problems(vault)["a.md"]


def tasks_settings(folder, global_filter):
    data = json.dumps({"globalFilter": global_filter})
    return {f"{folder}/plugins/obsidian-tasks-plugin/data.json": data}


TASKS = {"a.md": "- [ ] #desk one\n- [ ] #phone two\n"}


@pytest.mark.parametrize("folder", [".obsidian-desk", ".config"])
def test_the_only_config_folder_is_used_whatever_its_name(make_vault, folder):
    vault = make_vault(
        TASKS | tasks_settings(folder, "#desk") | {f"{folder}/appearance.json": "{}"}
    )
    assert descriptions(vault) == ["#desk one"]
    assert problems(vault) == {}
    assert "#desk one" in cli("tasks", "not done", cwd=vault.root).stdout


def test_of_several_config_folders_the_variable_chooses(make_vault, open_vault):
    folders = tasks_settings(".obsidian-desk", "#desk") | tasks_settings(".obsidian-ios", "#phone")
    vault = make_vault(TASKS | folders)
    assert "OBSIDIAN_CONFIG_DIR" in problems(vault)[".obsidian"]
    assert "OBSIDIAN_CONFIG_DIR" in reply(vault, "query_tasks", query="not done").remarks[0]
    chosen = open_vault(vault.root, obsidian_folder=".obsidian-ios")
    assert (descriptions(chosen), problems(chosen)) == (["#phone two"], {})
    refused = cli("status", vault=vault, env={"OBSIDIAN_CONFIG_DIR": "../x"})
    assert "OBSIDIAN_CONFIG_DIR" in refused.stderr


def test_a_plugin_counts_only_while_it_is_enabled(make_vault):
    vault = make_vault({".obsidian/plugins/calendar/data.json": '{"on": 1}'})
    obsidian = vault.settings().obsidian
    assert (obsidian.plugin("calendar"), obsidian.plugin("other")) == ({"on": 1}, None)
    write_files(vault.root, {".obsidian/community-plugins.json": '["other"]'})
    assert (obsidian.plugin("calendar"), obsidian.plugin("other")) == (None, {})
    assert obsidian.has_core_plugin("daily-notes")
    write_files(vault.root, {".obsidian/core-plugins.json": '{"daily-notes": false}'})
    assert not obsidian.has_core_plugin("daily-notes")


@pytest.mark.parametrize(
    "removal", ["moved", pytest.param("deleted", marks=wine_lacks("file ids that are not reused"))]
)
def test_an_empty_folder_in_the_vaults_place_is_an_error(make_vault, open_vault, tmp_path, removal):
    vault = make_vault(NOTES)
    note_paths(vault)
    vault.root.rename(tmp_path / "gone") if removal == "moved" else shutil.rmtree(vault.root)
    vault.root.mkdir()
    for each in (vault, open_vault(vault.root)):
        for tool, arguments in [
            ("query_tasks", {"query": "done"}),
            ("create_note", {"path": "a", "content": ""}),
            ("task_create", {"subject": "a"}),
            ("append_daily_note", {"content": "a"}),
        ]:
            with pytest.raises(VaultError, match=r"empty folder.*index --rebuild"):
                call(each, tool, **arguments)
    assert os.listdir(vault.root) == []
    assert cli("index", "--rebuild", vault=vault).returncode == 0
    assert note_paths(vault) == []


def test_a_vault_whose_notes_were_deleted_is_empty(make_vault):
    vault = make_vault({"a.md": ""})
    note_paths(vault)
    (vault.root / "a.md").unlink()
    assert note_paths(vault) == []


@needs_symlinks
def test_a_repointed_root_is_followed(open_vault, tmp_path):
    write_files(tmp_path, {"one/a.md": "- [ ] one", "two/a.md": "- [ ] two"})
    (tmp_path / "Notes").symlink_to("one")
    vault = open_vault(tmp_path / "Notes")
    for target in ("two", "one"):
        (tmp_path / "Notes").unlink()
        (tmp_path / "Notes").symlink_to(target)
        call(vault, "add_inline_task", path="a", description="new")
        assert [task["description"] for task in call(vault, "list_all_tasks")] == [target, "new"]


@needs_symlinks
@pytest.mark.parametrize("watching", [False, True])
def test_a_linked_folder_is_a_problem(make_vault, tmp_path, watching):
    write_files(tmp_path, {"out.md": ""})
    vault = make_vault(NOTES | {IGNORE: "Private/\nQuiet"})
    if watching:
        vault.watch("test")
    note_paths(vault)
    for name, target in {"Shared": tmp_path, "Quiet": tmp_path, "Again": "Open"}.items():
        (vault.root / name).symlink_to(target)
    assert list(problems(vault)) == ["Shared"]
    assert "second vault" in problems(vault)["Shared"]
    (vault.root / "Shared").unlink()
    assert problems(vault) == {}


def test_a_new_time_zone_holds_from_the_next_call(make_vault, set_time_zone):
    vault = make_vault()
    days = set()
    for zone in ("AAA-14", "BBB+11"):
        set_time_zone(zone)
        days.add(call(vault, "add_inline_task", description="a", due="today")[0]["dueDate"])
    assert len(days) == 2


def test_utf16_appended_by_powershell_is_a_problem(make_vault):
    data = b"- [ ] one\n" + "- [ ] two\r\n".encode("utf-16-le")
    vault = make_vault({"a.md": data})
    assert "not UTF-8 (line 2)" in problems(vault)["a.md"]
    with pytest.raises(VaultError, match="not UTF-8"):
        vault.edit("a", lambda text: text + "x")


@pytest.mark.parametrize("mistake", ["SELECT * FROM nosuch", "SELECT nosuch FROM files", "SELEC"])
def test_a_mistake_in_our_sql_never_deletes_the_index(make_vault, mistake):
    vault = make_vault(NOTES)
    vault.read(lambda db: (db.execute("INSERT INTO meta VALUES ('mark', 1)"), db.commit()))
    with pytest.raises(sqlite3.OperationalError):
        vault.rows(mistake)
    assert vault.rows("SELECT value FROM meta WHERE key = 'mark'") == [(1,)]


def test_an_sqlite_that_is_too_old_is_named(make_vault, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(VaultError, match=r"needs 3\.37 or newer with FTS5"):
        make_vault().rows("SELECT nosuch()")


def test_a_note_at_a_long_path_is_read_and_written(make_vault, monkeypatch):
    if IS_WINE:  # Its GetFinalPathNameByHandle fails on a long path.
        monkeypatch.setattr(os.path, "realpath", lambda path, strict=False: os.path.abspath(path))
    vault = make_vault()
    path = "/".join(["a long folder name " + "x" * 60] * 4) + "/note.md"
    call(vault, "create_note", path=path, content="- [ ] one\n")
    call(vault, "edit_note", path=path, operation="prepend", content="- [ ] two")
    assert descriptions(vault) == ["one", "two"]
    vault.trash(path)
    assert note_paths(vault) == []


@pytest.mark.parametrize(
    ("path", "long"),
    [("C:\\v\\a.md", "\\\\?\\C:\\v\\a.md"), ("\\\\nas\\v\\a.md", "\\\\?\\UNC\\nas\\v\\a.md")],
)
def test_windows_paths_in_their_extended_form(path, long):
    assert extended(path.replace("\\a", "/a")) == extended(long) == long
    assert unextended(long) == path


def test_a_cache_on_a_network_share_has_a_uri_that_sqlite_takes():
    assert sqlite_uri(PureWindowsPath("//nas/a b/index.db")) == "file:////nas/a%20b/index.db"
    assert sqlite_uri(PureWindowsPath("C:/index.db")) == "file:///C:/index.db"


@pytest.mark.parametrize("file", [".vaultindexignore", TASKS_FILES[0]])
def test_a_problem_seen_in_the_middle_of_a_save_does_not_stay(make_vault, open_vault, file):
    vault = make_vault({"a.md": "", ".vaultindexignore": "private/"}, tasks_settings={})
    other = open_vault(vault.root)
    saved = (vault.root / file).read_bytes()
    assert problems(other) == {}
    (vault.root / file).write_bytes(b"{" if file.endswith(".json") else b"")
    half_saved = other.settings()
    assert file in half_saved.problems
    (vault.root / file).write_bytes(saved)
    vault.watch("test")
    assert problems(vault) == {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(other.index.settings, "current", lambda: half_saved)
        other.index.sweep(lambda done, total: None)
    assert problems(vault) == {}
