import json
import os
import socket
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from tests.core.processes import running
from tests.support import cli
from vaultindex.cli.main import COMMANDS

NOTES = {
    ".obsidian/app.json": "{}",
    "Work/Plan.md": "- [ ] naïve \x1b[31m walnut 📅 2026-03-01 #work\n- [x] done\n",
    "Draft.md": "walnut draft",
}


def test_the_vault_is_found_from_a_folder_inside_it(make_vault):
    result = cli("status", "--json", cwd=make_vault(NOTES).root / "Work")
    assert json.loads(result.stdout)["notes"] == 2


def test_tasks(make_vault):
    vault = make_vault(NOTES)
    shown = cli("tasks", "not done", "-", vault=vault, input="\ufefftags include #work\r\n").stdout
    assert "Work/Plan.md:1" in shown
    assert "\x1b" not in shown
    found = cli("tasks", "due today", "--today", "2026-03-01", "--json", vault=vault).stdout
    assert [task["id"] for task in json.loads(found)] == ["Work/Plan.md:1"]
    cut = cli("tasks", "--limit", 1, "--json", vault=vault)
    assert (len(json.loads(cut.stdout)), "offset=1" in cut.stderr) == (1, True)


def test_the_command_line_cuts_nothing(make_vault):
    vault = make_vault({"a.md": "- [ ] task\n" * 2000})
    assert len(json.loads(cli("call", "list_all_tasks", vault=vault).stdout)) == 2000


def test_search_sql_and_call(make_vault):
    vault = make_vault(NOTES)
    hits = json.loads(cli("search", "walnut", "-draft", "--json", vault=vault).stdout)
    assert [hit["path"] for hit in hits] == ["Work/Plan.md"]
    assert "Draft.md" not in cli("search", "walnut", "--tag", "work", vault=vault).stdout
    rows = cli("sql", "SELECT path, due FROM tasks ORDER BY line", vault=vault).stdout
    assert rows == "path\tdue\nWork/Plan.md\t2026-03-01\nWork/Plan.md\t\n"
    note = cli("call", "read_note", "-", vault=vault, input='{"path": "Draft"}').stdout
    assert json.loads(note)["content"] == "walnut draft"
    assert "read_note(path, " in cli("call").stdout


@pytest.mark.parametrize(
    "locale", [{"LC_ALL": "C", "PYTHONUTF8": "0"}, {"PYTHONIOENCODING": "cp1252"}]
)
def test_any_locale_gets_utf8(make_vault, locale):
    vault = make_vault({"Café.md": "- [ ] naïve 📅 2026-03-01"})
    result = cli("tasks", "description includes naïve", "--json", vault=vault, env=locale)
    assert '"id":"Café.md:1"' in result.stdout
    assert "📅" in result.stdout


def test_index_and_rebuild(make_vault):
    root = make_vault(NOTES).root
    assert cli("index", root).stdout.startswith("2 notes, 2 tasks, 0 problems; 2 files read")
    assert "; 0 files read" in cli("index", root).stdout
    assert "; 2 files read" in cli("index", root, "--rebuild").stdout


def test_the_demo_shows_an_edit_arriving(own_home):
    before, after = cli("demo").stdout.split("The index has it at Inbox.md:5")
    assert "Dropping the queue.md" in before
    assert (before.count("Book the dentist"), after.count("Book the dentist")) == (1, 1)
    assert list(own_home.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        (["tasks"], {"OBSIDIAN_VAULT_PATH": ""}, "set OBSIDIAN_VAULT_PATH"),
        (["mcp", "absent"], {}, "absent cannot be opened"),
        (["watch", "file"], {}, "is a file"),
        (["index"], {"VAULTINDEX_CACHE_DIR": "file/cache"}, "Set VAULTINDEX_CACHE_DIR"),
        (["mcp"], {"VAULTINDEX_CACHE_DIR": "file/cache"}, "Set VAULTINDEX_CACHE_DIR"),
        (["watch"], {"VAULTINDEX_CACHE_DIR": "file/cache"}, "Set VAULTINDEX_CACHE_DIR"),
        (["token"], {"VAULTINDEX_CACHE_DIR": "file/cache"}, "Set VAULTINDEX_TOKEN"),
        (["mcp"], {"MCP_TRANSPORT_TYPE": "sse"}, "stdio or http"),
        (["mcp", "--http"], {"MCP_HTTP_PORT": "99999"}, "MCP_HTTP_PORT"),
        (["status"], {"MCP_TASKS_CONCURRENCY": "many"}, "MCP_TASKS_CONCURRENCY"),
        (["mcp", "--tools", "task"], {}, "Choose from tasks"),
        (["mcp", "--port", "1"], {}, "need --http"),
        (["mcp", "--http", "--no-auth", "--host", "0.0.0.0"], {}, "loopback only"),
        (["tasks", "not dun"], {}, "not dun"),
        (["search", "x", "--limt", "3"], {}, "--limt"),
        (["sql", "DELETE FROM files"], {}, "read"),
        (["call", "read_notes"], {}, 'Did you mean "read_note"'),
        (["call", "read_note", "{path}"], {}, "not valid JSON"),
        (["serve"], {}, "No such command"),
    ],
)
def test_a_failure_is_one_line(make_vault, tmp_path, arguments, env, cause):
    (tmp_path / "file").touch()
    env = {"OBSIDIAN_VAULT_PATH": make_vault().root} | env
    result = cli(*arguments, env=env, cwd=tmp_path)
    assert (result.returncode > 0, result.stdout, result.stderr.count("\n")) == (True, "", 1)
    assert cause in result.stderr


def test_a_taken_port(make_vault):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("mcp", "--http", "--port", taken.getsockname()[1], vault=make_vault())
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "already using it. Choose another --port" in result.stderr


def test_a_closed_pipe_is_no_error_to_show(make_vault):
    root = make_vault({"a.md": "- [ ] task\n" * 5000}).root
    with running("tasks", "--vault", root) as process:
        assert "task" in process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() in ("", "5,000 tasks\n")


def test_arguments_reach_the_program_as_they_were_given(make_vault, tmp_path):
    (tmp_path / "plan.txt").touch()
    vault = make_vault({"a.md": "- [ ] plan* for %USERPROFILE% and $HOME\n- [ ] plan.txt"})
    result = cli("tasks", "description includes %USERPROFILE% and $HOME", vault=vault)
    assert "a.md:1" in result.stdout
    assert "No such command 'plan*'" in cli("plan*", cwd=tmp_path).stderr


def test_advice_is_in_the_words_of_the_command(make_vault):
    vault = make_vault(NOTES)
    assert "Continue with --offset 1." in cli("tasks", "--limit", 1, vault=vault).stderr
    assert "put quotes around it" in cli("tasks", "not", "done", vault=vault).stderr
    assert "quotes" not in cli("tasks", "done", "overdue", "--today", "x", vault=vault).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_query_is_read_from_stdin(make_vault, tmp_path, encoding):
    (tmp_path / "query").write_bytes("not done\r\ndescription includes naïve\r\n".encode(encoding))
    with open(tmp_path / "query", "rb") as query:
        result = cli("tasks", "-", vault=make_vault(NOTES), input=None, stdin=query)
    assert "Work/Plan.md:1" in result.stdout


def test_every_command_has_an_example_in_its_help():
    from click.testing import CliRunner

    from vaultindex.cli.main import cli as group

    for command in COMMANDS:
        shown = CliRunner().invoke(group, [command, "--help"]).output
        assert f"vaultindex {command}" in shown.partition("Example")[2]


@pytest.mark.parametrize(
    ("words", "completion"),
    [("se", "search"), ("call task_cl", "task_claim"), ("mcp --re", "--read-only")],
)
def test_shell_completion(words, completion):
    request = {"COMP_WORDS": f"vaultindex {words}", "COMP_CWORD": len(words.split())}
    result = cli(env={"_VAULTINDEX_COMPLETE": "bash_complete", **request})
    assert f"plain,{completion}" in result.stdout.splitlines()


PRETEND_WINDOWS = """
import pkgutil, sys, importlib
import asyncio, ctypes, subprocess, shutil, filelock, mcp.server, uvicorn, watchdog.observers, click
sys.platform = "win32"
for name in ("fcntl", "pwd", "grp", "resource", "termios"):
    sys.modules[name] = None
import vaultindex
needs_extra = (".model", ".downloading", ".nearest", ".comparison")
for module in pkgutil.walk_packages(vaultindex.__path__, "vaultindex."):
    if not module.name.endswith(("__main__", ".inotify", ".windows", ".macos", *needs_extra)):
        importlib.import_module(module.name)
"""


def test_no_module_needs_posix_to_be_imported():
    result = subprocess.run([sys.executable, "-c", PRETEND_WINDOWS], env=os.environ, check=False)
    assert result.returncode == 0


# Holds the SDK's import just where the first index's imports can lock it out.
MEETING_IMPORTS = """
import importlib._bootstrap as importing, threading, time
load, reached = importing._find_and_load, threading.Event()
def load_in_turn(name, *others):
    if name == "importlib.resources" and threading.active_count() > 1:
        if threading.current_thread() is threading.main_thread():
            reached.set()
            time.sleep(3)
        reached.wait(5)
    return load(name, *others)
importing._find_and_load = load_in_turn
from vaultindex.cli.main import main
main()
"""


def test_a_server_starts_while_its_watcher_imports_what_the_sdk_does(tmp_path):
    (tmp_path / "vault").mkdir()
    command = [sys.executable, "-c", MEETING_IMPORTS, "mcp", str(tmp_path / "vault")]
    result = subprocess.run(command, input="", capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr


def test_search_tells_a_mistyped_option_from_text(make_vault):
    vault = make_vault({"a.md": "push with --force"})
    assert cli("search", "push", "--modifed-after", "today", vault=vault).returncode == 2
    assert "a.md:1" in cli("search", "--", "--force", vault=vault).stdout


def test_a_vault_is_taken_as_an_argument_or_an_option(make_vault):
    root = make_vault(NOTES).root
    assert cli("path", root).stdout == cli("path", "--vault", root).stdout != ""


def test_a_second_vault_is_not_silently_dropped(make_vault):
    result = cli("tasks", "--vault", make_vault().root, "--vault", make_vault().root)
    assert (result.returncode, "takes one --vault" in result.stderr) == (2, True)


def test_an_env_file_is_never_loaded(make_vault):
    vault = make_vault({"a.md": "- [ ] a", ".env": "MCP_TASKS_EXCLUDE_PATHS=a.md\n"})
    assert "a.md:1" in cli("tasks", vault=vault, cwd=vault.root).stdout


@pytest.mark.parametrize(("zone", "day"), [("AAA-14", "2026-03-02"), ("BBB+11", "2026-03-01")])
def test_dates_are_in_the_machines_time_zone(make_vault, zone, day):
    vault = make_vault({"a.md": "- [ ] a"})
    noon = datetime(2026, 3, 1, 12, tzinfo=UTC).timestamp()
    os.utime(vault.root / "a.md", (noon, noon))
    assert "a.md:1" in cli("tasks", f"file modified on {day}", vault=vault, env={"TZ": zone}).stdout


def test_without_a_vault_a_change_to_an_agent_task_is_undone(tmp_path):
    def run(*arguments):
        return json.loads(cli("call", *arguments, cwd=tmp_path).stdout)

    run("task_create", '{"subject": "Add rate limits"}')
    assert [change["tool"] for change in run("list_changes")] == ["task_create"]
    run("undo_change", '{"id": 1}')
    assert run("task_list") == []


def test_search_takes_the_negative_form_of_a_flag(make_vault):
    assert "Draft.md" in cli("search", "walnut", "--no-meaning", vault=make_vault(NOTES)).stdout


def test_call_explains_a_tool():
    shown = cli("call", "rename", "--help").stdout
    assert "Rename a tag" in shown
    assert "kind (tag | property | heading, required)" in shown


def test_a_tidy_up_and_its_undo(make_vault):
    task = "- [ ] Sow #work 📅 2026-03-01\n"
    vault = make_vault({"Work/Plan.md": task, "Home.md": "[[Work/Plan]]\n"})
    preview = cli("rename", "tag", "work", "job", "--dry-run", vault=vault).stdout
    assert "+- [ ] Sow #job" in preview
    assert cli("rename", "tag", "work", "job", vault=vault).stdout == "Changed:\n  Work/Plan.md\n"
    assert "--in NOTE" in cli("rename", "heading", "a", "b", vault=vault).stderr
    assert cli("edit", "Work/Plan:1", vault=vault).returncode == 2
    assert cli("edit", "Work/Plan:1", "--due", "+1 week", vault=vault).returncode == 0
    moved = cli("move", "Work", "Job", vault=vault).stdout
    assert moved == "Moved to Job\nRelinked:\n  Home.md\n"
    assert (vault.root / "Job/Plan.md").read_text("utf-8") == "- [ ] Sow #job 📅 2026-03-08\n"
    for _ in range(3):
        cli("undo", vault=vault)
    assert (vault.root / "Work/Plan.md").read_text("utf-8") == task


def test_a_mistyped_command_gets_a_suggestion():
    result = cli("task")
    assert (result.returncode, 'Did you mean "tasks"?' in result.stderr) == (2, True)
