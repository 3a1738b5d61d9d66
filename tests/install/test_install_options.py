import json
import os
import plistlib
import sys
import tomllib
from types import SimpleNamespace

import pytest

from tests.support import cli, write_files
from tests.systems import windows_lacks
from vaultindex.config import Config
from vaultindex.errors import VaultError
from vaultindex.install import locations
from vaultindex.install.clients import CLIENTS
from vaultindex.install.entry import Arguments, Options
from vaultindex.install.installing import install, uninstall
from vaultindex.install.service import service

IN_PROJECT = [name for name, client in CLIENTS.items() if client.settings]
DESKTOP = "Claude/claude_desktop_config.json"
PACKAGE = "AppData/Local/Packages/Claude_abc123/LocalCache/Roaming"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "app").mkdir()
    return tmp_path / "app"


@pytest.fixture
def notes(tmp_path):
    write_files(tmp_path / "Notes é", {"a.md": ""})
    return tmp_path / "Notes é"


@pytest.fixture
def run(project, notes):
    def run_install(*names, vaults=(notes,), **options):
        """The entry of each client."""
        config = Config.from_environment()
        changes = install(project, vaults, names, False, config, Options(**options))
        return [change.entry for change in changes if change.entry]

    return run_install


@pytest.fixture
def system(monkeypatch):
    def pretend(platform, base_prefix=""):
        monkeypatch.setattr(
            locations, "sys", SimpleNamespace(platform=platform, base_prefix=base_prefix)
        )
        monkeypatch.delenv("APPDATA", raising=False)
        monkeypatch.delenv("LOCALAPPDATA", raising=False)

    return pretend


def test_tools_and_read_only_are_set_kept_and_changed(run, notes):
    for options, expected in [
        ({"tools": "all"}, ["--tools", "all"]),
        ({"read_only": True}, ["--tools", "all", "--read-only"]),
        ({}, ["--tools", "all", "--read-only"]),
        ({"tools": "notes,sql", "read_only": False}, ["--tools", "notes,sql"]),
    ]:
        for entry in run("cursor", "codex", **options):
            assert entry["args"] == ["-P", "-m", "vaultindex", "mcp", str(notes), *expected]


def test_the_habits_name_only_tools_that_are_offered(run, project):
    file = project / "GEMINI.md"
    run("gemini", tools="notes")
    assert not file.exists()
    run("gemini", tools="memory")
    assert "record_decision" in file.read_text("utf-8")
    assert "task_create" not in file.read_text("utf-8")
    run("gemini", read_only=True)
    assert "get_project_context" in file.read_text("utf-8")
    assert "record_decision" not in file.read_text("utf-8")


def test_portable_files_hold_no_path_of_this_machine(run, project, tmp_path, monkeypatch):
    monkeypatch.setenv("TELOS_DIR", str(tmp_path))
    monkeypatch.setenv("OBSIDIAN_CONFIG_DIR", ".obsidian-desk")
    assert run(*IN_PROJECT)[0]["env"]["OBSIDIAN_CONFIG_DIR"] == ".obsidian-desk"
    for entry in run(*IN_PROJECT, portable=True):
        assert (entry["command"], entry["args"]) == ("vaultindex", ["mcp"])
        assert entry["env"] == {"OBSIDIAN_CONFIG_DIR": ".obsidian-desk"}
    assert "OBSIDIAN_VAULT_PATH" in run("codex", portable=True)[0]["env_vars"]
    for file in filter(os.path.isfile, project.rglob("*")):
        assert tmp_path.parent.name not in file.read_text("utf-8")


def test_a_vault_in_the_project_is_named_by_its_place(run, project, notes):
    (project / "docs").mkdir()
    entries = run("cursor", "gemini", vaults=[project / "docs"], portable=True)
    assert [entry["args"] for entry in entries] == [
        ["mcp", "${workspaceFolder}/docs"],
        ["mcp", "docs"],
    ]
    (project / ".obsidian").mkdir()
    assert run("claude-code", vaults=[project], portable=True)[0]["args"] == ["mcp"]
    with pytest.raises(VaultError, match="several vaults"):
        run("cursor", vaults=[project / "docs", notes], portable=True)


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "vaultindex", "args": ["mcp"]},
        {"command": "uvx", "args": ["vaultindex", "mcp", "${env:NOTES}"]},
        {"command": ".venv/bin/vaultindex", "args": ["mcp", "--vault=~/Notes"], "env": {}},
    ],
)
def test_a_portable_entry_is_not_replaced_unasked(run, project, entry):
    write_files(project, {".mcp.json": json.dumps({"mcpServers": {"vaultindex": entry}})})
    assert run("claude-code") == [entry]
    [changed] = run("claude-code", tools="all")
    assert (changed["command"], changed["args"][-2:]) == (entry["command"], ["--tools", "all"])
    assert run("claude-code", portable=False)[0]["command"] == sys.executable


def test_a_new_claude_md_keeps_the_teams_instructions_on(run, project):
    write_files(project, {"AGENTS.md": "Rules\n"})
    run("claude-code")
    assert (project / "CLAUDE.md").read_bytes().startswith(b"@AGENTS.md\n\n<!-- vaultindex")
    write_files(project, {"CLAUDE.md": "Mine\n"})
    run()
    assert b"@AGENTS.md" not in (project / "CLAUDE.md").read_bytes()
    assert (project / ".codex/config.toml").exists()


@pytest.mark.parametrize(
    "above",
    [
        "[mcp_servers.other]\ncommand = 'x'\n",
        "[mcp_servers.vaultindex]\ncommand = '/old'\n",
        "[mcp_servers.vaultindex]\ncommand = '/old'\n[mcp_servers.vaultindex.env]\nA = 'b'\n",
    ],
)
def test_codexs_comments_stay_above_their_tables(run, project, above):
    below = "\n# For reviews\n[profiles.review]\nmodel = 'm'\n"
    write_files(project, {".codex/config.toml": above + below})
    [entry] = run("codex")
    text = (project / ".codex/config.toml").read_text("utf-8")
    assert below in text
    assert tomllib.loads(text)["mcp_servers"]["vaultindex"] == entry
    assert entry["command"] == sys.executable


def test_cursors_entry_has_a_type(run):
    assert run("cursor")[0]["type"] == "stdio"


@pytest.mark.parametrize(
    ("platform", "has", "written"),
    [
        ("darwin", [], ["Library/Application Support"]),
        ("linux", [], ["xdg"]),
        ("win32", [], ["AppData/Roaming"]),
        ("win32", [f"{PACKAGE}/Claude/log"], [PACKAGE]),
        ("win32", [f"{PACKAGE}/Claude/log", f"AppData/Roaming/{DESKTOP}"], ["AppData/Roaming"]),
        (
            "win32",
            [f"{PACKAGE}/{DESKTOP}", f"AppData/Roaming/{DESKTOP}"],
            [PACKAGE, "AppData/Roaming"],
        ),
    ],
)
def test_claude_desktops_file(run, project, own_home, system, monkeypatch, platform, has, written):
    system(platform)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(own_home / "xdg"))
    write_files(own_home, dict.fromkeys(has, "{}"))
    assert {entry["command"] for entry in run("claude-desktop", portable=True)} == {sys.executable}

    def connected():
        return {f for f in own_home.rglob("claude_*.json") if b"vaultindex" in f.read_bytes()}

    assert connected() == {own_home / folder / DESKTOP for folder in written}
    uninstall(project.parent, [], False, Config.from_environment())
    assert connected()
    uninstall(project, [], False, Config.from_environment())
    assert not connected()


def test_the_stores_python_makes_no_new_file_in_appdata(run, own_home, system):
    system("win32", r"C:\Program Files\WindowsApps\PythonSoftwareFoundation.Python.3.12_x64")
    with pytest.raises(VaultError, match="Edit Config"):
        run("claude-desktop")
    write_files(own_home, {f"AppData/Roaming/{DESKTOP}": "{}"})
    file = own_home / "AppData/Roaming" / DESKTOP
    inode = file.stat().st_ino
    run("claude-desktop")
    assert (b"vaultindex" in file.read_bytes(), file.stat().st_ino) == (True, inode)


def obsidian_json(*vaults):
    return json.dumps({"vaults": {str(n): {"path": str(v), "ts": n} for n, v in enumerate(vaults)}})


@pytest.mark.parametrize(
    ("platform", "folder"),
    [
        ("linux", ".config"),
        ("linux", ".var/app/md.obsidian.Obsidian/config"),
        ("linux", "snap/obsidian/current/.config"),
        ("darwin", "Library/Application Support"),
        ("win32", "AppData/Roaming"),
    ],
)
def test_the_vaults_that_obsidian_knows(own_home, system, project, notes, platform, folder):
    system(platform)
    file = f"{folder}/obsidian/obsidian.json"
    write_files(own_home, {file: "\ufeff" + obsidian_json(project, notes / "gone", notes, notes)})
    assert locations.known_vaults() == [notes, project]
    for damaged in ("", "[]", '{"vaults": 1}', '{"vaults": {"a": 1, "b": {"path": 2}}}'):
        write_files(own_home, {file: damaged})
        assert locations.known_vaults() == []


@pytest.fixture
def known(own_home, notes, tmp_path, monkeypatch):
    monkeypatch.setenv("APPDATA", str(own_home / ".config"))
    for folder in (".config", "Library/Application Support"):
        write_files(own_home, {f"{folder}/obsidian/obsidian.json": obsidian_json(notes, tmp_path)})


@pytest.mark.usefixtures("known")
def test_without_a_terminal_the_vaults_are_listed(project, notes):
    done = cli("install", cwd=project, input="1\n")
    assert (done.returncode, list(project.iterdir())) == (1, [])
    assert f"2  {notes}\n" in done.stderr
    assert "--vault" in done.stderr


@windows_lacks("pseudo-terminals")
@pytest.mark.usefixtures("known")
def test_on_a_terminal_one_is_chosen(project, notes):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"7\n2\n")
    done = cli("install", "--tools", "all", cwd=project, input=None, stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    entry = json.loads((project / ".cursor/mcp.json").read_bytes())["mcpServers"]["vaultindex"]
    assert entry["args"][-3:] == [str(notes), "--tools", "all"]
    assert "Cursor: open the project" in done.stderr


def test_the_command_says_what_to_do_next(project, notes):
    wrong = cli("install", "--portable", "--tools", "note", cwd=project)
    assert (wrong.returncode, list(project.iterdir())) == (1, [])
    said = cli("install", "--portable", "--client", "codex,gemini,claude", cwd=project).stderr
    assert said.count("trust the folder") == 3
    assert "OBSIDIAN_VAULT_PATH" in said
    assert "--no-portable" in cli("install", "--vault", notes, cwd=project).stderr


def test_the_launchd_agent_can_read_icloud_and_documents(notes):
    made = service([notes], Config(notes.parent, obsidian_folder=".desk"), "launchd")
    agent = plistlib.loads(made.definition.encode())
    assert agent["MaterializeDatalessFiles"] is True
    assert agent["EnvironmentVariables"]["OBSIDIAN_CONFIG_DIR"] == ".desk"
    assert "Full Disk Access" in made.how_to_enable


def test_an_entry_keeps_its_vault_until_another_is_given(project, notes, tmp_path):
    def served(*arguments, **options):
        done = cli("install", "--client", "cursor", *arguments, cwd=project, **options)
        assert done.returncode == 0, done.stderr
        servers = json.loads((project / ".cursor/mcp.json").read_bytes())["mcpServers"]
        return Arguments.of(servers["vaultindex"]).vaults

    assert served(vault=notes) == [str(notes)]
    assert served("--read-only") == served("--hooks", vault=tmp_path) == [str(notes)]
    assert served("--vault", tmp_path) == [str(tmp_path)]


def test_vaults_that_the_server_could_not_tell_apart_are_refused(project, notes):
    (twin := notes / notes.name).mkdir()
    done = cli("install", "--vault", notes, "--vault", twin, cwd=project)
    assert (done.returncode, list(project.iterdir())) == (1, [])
    assert "same folder name" in done.stderr


def test_a_projects_next_client_gets_its_vault_and_stays_read_only(run, notes):
    run("cursor", read_only=True)
    (entry,) = run("claude-code", vaults=())
    assert Arguments.of(entry)[1:4] == ([str(notes)], [], True)
    notes.rename(notes.with_name("Moved"))
    with pytest.raises(VaultError, match="Name it with --vault"):
        run("cursor", vaults=())
