"""A vault shared through real git."""

import json
import os
import random
import re
import subprocess
from datetime import UTC, date, datetime, timedelta
from functools import partial

import pytest

from tests.git_support import git
from tests.support import VAULTINDEX, call, cli, reply, write_files
from tests.systems import needs_program
from vaultindex.agent_tasks import updating
from vaultindex.errors import VaultError
from vaultindex.formats.conflicts import sides
from vaultindex.memory import tools
from vaultindex.memory.repairing import repair_memory

pytestmark = needs_program("git")

TASKS = "AI Memory/Tasks"


def commit(vault):
    git(vault.root, "add", "-A")
    git(vault.root, "commit", "--allow-empty", "-m", "work")


def pull(vault, other, how="--no-rebase"):
    commit(vault)
    commit(other)
    git(vault.root, "pull", how, "--no-edit", other.root, "main", check=False)
    return git(vault.root, "diff", "--name-only", "--diff-filter=U").splitlines()


def repair(vault):
    return vault.change(lambda: repair_memory(vault), "repair", needs="task_update").value


@pytest.fixture
def clone(tmp_path, open_vault):
    def make(source, name):
        commit(source)
        git(tmp_path, "clone", source.root, name)
        return open_vault(tmp_path / name)

    return make


@pytest.fixture
def here(make_vault):
    vault = make_vault({"Home.md": ""})
    git(vault.root, "init", "-b", "main")
    return vault


def create(vault, subject, **more):
    return call(vault, "task_create", subject=subject, **more)["id"]


def waits_for(vault):
    """Each task's open blockers, by subject."""
    tasks = call(vault, "task_list")
    subjects = {task["id"]: task["subject"] for task in tasks}
    assert len(subjects) == len(tasks)
    return {task["subject"]: [subjects[n] for n in task["blockedBy"]] for task in tasks}


def problems(vault):
    return dict(vault.rows("SELECT path, problem FROM problems"))


def test_dependencies_keep_their_meaning_through_a_merge(here, clone):
    create(here, "Plan")
    there = clone(here, "there")
    create(here, "Drop columns", blockedBy=[create(here, "Migrate", blockedBy=[1])])
    create(there, "Style", blockedBy=[1], parent=create(there, "Theme"))
    write_files(there.root, {"Home.md": "[[2-theme]] [[3-style]]"})
    assert pull(here, there) == [f"{TASKS}/1-plan.md"]
    assert "merge conflict" in problems(here)[f"{TASKS}/1-plan.md"]
    assert "vaultindex repair" in problems(here)[f"{TASKS}/2-theme.md"]
    with pytest.raises(VaultError, match="merge conflict"):
        call(here, "task_update", taskId=1, status="completed")
    assert call(here, "task_list", ready=True) == []

    before = git(here.root, "status", "--porcelain")
    preview = cli("repair", "--dry-run", vault=here)
    assert git(here.root, "status", "--porcelain") == before
    assert cli("repair", vault=here).stdout == preview.stdout
    assert preview.stdout.count("is now task") == 2
    assert call(here, "list_changes")[0]["tool"] == "repair"
    assert problems(here) == {}
    meant = {"Plan": [], "Migrate": ["Plan"], "Drop columns": ["Migrate"], "Theme": []}
    assert waits_for(here) == meant | {"Style": ["Plan"]}
    ids = {task["subject"]: task["id"] for task in call(here, "task_list")}
    assert call(here, "task_get", taskId=ids["Style"])["parent"] == ids["Theme"]
    assert here.text("Home").text == f"[[{ids['Theme']}-theme]] [[{ids['Style']}-style]]"
    blocks = sorted([ids["Migrate"], ids["Style"]])
    assert f"blocks: {blocks}\n" in here.text(f"{TASKS}/1-plan").text
    assert repair(here) == []
    call(here, "undo_change", id=call(here, "list_changes")[0]["id"])
    assert git(here.root, "status", "--porcelain", "--", TASKS, "Home.md") == before


def test_a_dependency_follows_a_task_that_another_clone_renumbered(here, clone):
    there = clone(here, "there")
    create(here, "Advertise")
    create(there, "Migrate")
    assert pull(here, there) == []
    assert repair(here) == ['Task 1, "Migrate", is now task 2.']
    write_files(there.root, {f"{TASKS}/.next_id": "7"})
    create(there, "Drop columns", blockedBy=[1])
    assert pull(here, there) == []
    call(here, "task_update", taskId=1, status="completed")
    assert waits_for(here)["Drop columns"] == ["Migrate"]
    assert call(here, "task_update", taskId=7, addBlockedBy=[1])["blockedBy"] == [2]
    assert "blockedBy: [2, 1]" in here.text(f"{TASKS}/7-drop-columns").text


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase", None])
def test_files_without_uids_are_told_apart_by_their_history(here, clone, how):
    def write(vault, first, second):
        task = "---\nid: {}\nsubject: {}\nstatus: pending\n{}\n---\n".format
        files = {f"1-{first}.md": task(1, first, "blocks: [2]")}
        files[f"2-{second}.md"] = task(2, second, "blockedBy: [1]")
        write_files(vault.root / TASKS, files)

    there = clone(here, "there")
    write(here, "migrate", "drop")
    write(there if how else here, "design", "paint")
    if how:
        assert pull(here, there, how) == []
    repair(here)
    both = ["design", "migrate"]
    meant = {"drop": ["migrate"], "paint": ["design"]} if how else {"drop": both, "paint": both}
    assert waits_for(here) == {"migrate": [], "design": []} | meant


def test_sessions_and_different_sections_merge(here, clone):
    call(here, "update_project_state", project="shop", objective="Sell", blocked=["a"], notes=["b"])
    there = clone(here, "there")
    for vault, section in [(here, {"objective": "Rent"}), (there, {"notes": ["new"]})]:
        call(vault, "capture_work_session", project="shop", summary=f"In {vault.name}")
        path = call(vault, "update_project_state", project="shop", **section)["path"]
        call(
            vault,
            "edit_note",
            path=path,
            operation="set_properties",
            properties={"updated": vault.name},
        )
    assert path in pull(here, there)
    assert "merge conflict" in reply(here, "get_project_context", project="shop").remarks[0]
    repair(here)
    context = reply(here, "get_project_context", project="shop")
    assert all(text in context.text for text in ("Rent", "- new", "In there", f"In {here.name}"))
    assert "<<<" not in context.text


def work(vault, name, hour, monkeypatch):
    """A session whose headings and Git section are those of any other."""

    class Clock(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime(2026, 1, 5, hour)

    monkeypatch.setattr(tools, "datetime", Clock)
    lists = {"changes": [f"{name} changed", "Ran the tests"], "next_steps": [f"{name} plans"]}
    return call(vault, "capture_work_session", project="shop", summary=name, **lists)["path"]


def entry(name):
    changes = f"### Changes\n\n- {name} changed\n- Ran the tests"
    return f"### Summary\n\n{name}\n\n{changes}\n\n### Next Steps\n\n- {name} plans\n"


def history(vault):
    """The entries in the context, note by note, without their times."""
    notes = call(vault, "get_project_context", project="shop")["recent_sessions"]
    return [re.split(r"(?m)\n?^## .*\n\n", note["content"])[1:] for note in notes]


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_sessions_of_one_day_stay_whole_in_a_shared_vault(here, clone, monkeypatch, how):
    one, other = clone(here, "one"), clone(here, "other")
    path = work(one, "ann", 9, monkeypatch)
    assert f"/{datetime(2026, 1, 5, 9).astimezone(UTC):%Y-%m-%dT%H%M%SZ}-" in path
    work(other, "bob", 12, monkeypatch)
    work(one, "cy", 15, monkeypatch)
    assert pull(one, other, how) == []
    assert history(one) == [[entry("cy")], [entry("bob")], [entry("ann")]]


def test_a_vault_that_is_not_shared_keeps_one_note_a_day(here, clone):
    ignoring = clone(here, "ignoring")
    write_files(ignoring.root, {".gitignore": "AI Memory/\n"})
    for vault in (here, ignoring):
        path = call(vault, "capture_work_session", project="shop", summary="s")["path"]
        assert path == f"AI Memory/Projects/shop/Sessions/{date.today()}.md"


@pytest.mark.parametrize(("style", "earlier"), [("merge", []), ("diff3", ["first"])])
def test_entries_in_one_days_note_stay_whole(here, clone, monkeypatch, style, earlier):
    """Copies without a remote both write the day's note."""
    write_files(here.root, {".gitattributes": "*.md merge=union\n"})
    git(here.root, "config", "merge.conflictStyle", style)
    for name in earlier:
        work(here, name, 7, monkeypatch)
    there = clone(here, "there")
    git(there.root, "remote", "remove", "origin")
    work(there, "ann", 9, monkeypatch)
    path = work(here, "bob", 12, monkeypatch)
    work(there, "cy", 15, monkeypatch)
    assert pull(here, there) == [path]
    true = [[entry(name) for name in (*earlier, "ann", "bob", "cy")]]
    assert history(here) == true
    assert repair(here) == [f"Settled the merge conflict in {path}."]
    assert (history(here), problems(here)) == (true, {})


def merge_states(here, clone, first, ours, theirs):
    call(here, "update_project_state", project="shop", objective="Sell", **first)
    there = clone(here, "there")
    for vault, sections in [(here, ours), (there, theirs)]:
        path = call(vault, "update_project_state", project="shop", **sections)["path"]
        vault.edit(path, partial(re.sub, "updated: .*", f"updated: {vault.name}"))
    assert pull(here, there) == [path]
    return path


def words_of_state(text):
    return " ".join(re.findall(r"\w+", text.partition("Sell")[2]))


def test_an_item_is_not_completed_by_the_way_that_git_merges_lines(here, clone):
    ours = {"in_progress": ["login", "search"]}
    theirs = {"completed": ["login"], "in_progress": []}
    path = merge_states(here, clone, {"in_progress": ["login"]}, ours, theirs)
    assert repair(here) == [f"Merged only a part of {path}."]
    kept, cleared = sides(here.text(path).text)
    assert words_of_state(kept) == "Completed login In Progress login search"
    assert words_of_state(cleared) == "Completed login"
    assert repair(here) == []
    write_files(here.root, {path: kept})
    assert (repair(here), problems(here)) == ([], {})


def test_sections_merge_though_their_lines_conflict(here, clone):
    theirs = {"completed": ["b"], "notes": []}
    path = merge_states(here, clone, {"notes": ["n"]}, {"blocked": ["a"]}, theirs)
    assert repair(here) == [f"Settled the merge conflict in {path}."]
    assert words_of_state(here.text(path).text) == "Completed b Blocked a"


@pytest.mark.parametrize(("typed", "words"), [("- keep\n- new\n", "keep new stale"), ("", "stale")])
def test_what_was_edited_in_an_unmerged_state_stays(here, clone, typed, words):
    path = merge_states(here, clone, {"notes": ["keep", "stale"]}, {"blocked": ["a"]}, {})
    write_files(here.root, {path: here.text(path).text.replace("- keep\n", typed)})
    assert repair(here) == [f"Settled the merge conflict in {path}."]
    assert words_of_state(here.text(path).text) == f"Blocked a Notes {words}"


@pytest.mark.parametrize(
    ("ours", "theirs", "merged"),
    [
        ({"blocked": ["k"]}, {"next_steps": ["n"]}, "Completed c Blocked k Next Steps n"),
        ({"next_steps": ["n"]}, {"blocked": ["n"]}, "Completed c Blocked n Next Steps n"),
        ({"completed": []}, {"notes": ["n"]}, "Notes n"),
        ({"notes": ["n"]}, {"completed": ["d"]}, "Completed d Notes n"),
        ({"blocked": ["k"]}, {"blocked": ["n"]}, None),
        ({"completed": []}, {"completed": ["d"]}, None),
    ],
)
def test_repair_merges_the_state_by_sections(here, clone, ours, theirs, merged):
    path = merge_states(here, clone, {"completed": ["c"]}, ours, theirs)
    (outcome,) = repair(here)
    assert outcome.startswith("Settled") == (not problems(here)) == bool(merged)
    if merged:
        assert words_of_state(here.text(path).text) == merged


@pytest.mark.parametrize("earlier", [[], ["first"]])
def test_repair_keeps_the_comments_of_both_clones(here, clone, monkeypatch, earlier):
    def comment(vault, text, hour, task_id=1, **more):
        monkeypatch.setattr(updating, "utc_now", lambda: f"2026-01-05T{hour}:00:00Z")
        call(vault, "task_update", taskId=task_id, comment=f"{text}\nSee above.", **more)

    create(here, "Plan", description="Why")
    create(here, "Build")
    for text in earlier:
        comment(here, text, 10)
    there = clone(here, "there")
    comment(there, "ann", 11)
    comment(here, "bob", 12)
    comment(there, "cy", 13)
    comment(here, "done", 14, task_id=2, status="completed")
    comment(there, "dropped", 15, task_id=2, status="cancelled")
    pull(here, there)
    settled = [line for line in repair(here) if line.startswith("Settled")]
    assert settled == [f"Settled the merge conflict in {TASKS}/1-plan.md."]
    assert list(problems(here)) == [f"{TASKS}/2-build.md"]
    task = call(here, "task_get", taskId=1)
    comments = "".join(f"\n- {text}\n  See above." for text in (*earlier, "ann", "bob", "cy"))
    assert re.sub(r"2026\S+ ", "", task["description"]) == f"Why\n\n## Comments\n{comments}"
    assert task["updated"] == "2026-01-05T13:00:00Z"


REVERSALS = [
    ("How do we cache prices?", "Cache prices in Redis", "Compute prices on each request"),
    ("What runs the billing jobs?", "Run billing jobs on Celery", "Charge inside the request"),
    ("Where are images stored?", "Store images on local disk", "Move uploads to S3"),
    ("How do users log in?", "Users log in with cookies", "Adopt passkeys"),
    ("Which database holds orders?", "Hold orders in the MySQL database", "Switch to Postgres"),
]


def claim_and_get_killed(vault):
    """A real server process claims a task, and never gets to finish it."""
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "doomed", "version": "1"}
    claim = {"name": "task_claim", "arguments": {"owner": "doomed", "tag": "shop"}}
    env = os.environ | {"OBSIDIAN_VAULT_PATH": str(vault.root)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*VAULTINDEX, "mcp"], env=env, **pipes) as server:
        for number, (method, params) in enumerate([("initialize", hello), ("tools/call", claim)]):
            request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            server.stdin.write(json.dumps(request).encode() + b"\n")
            server.stdin.flush()
            answer = json.loads(server.stdout.readline())
        server.kill()
    return json.loads(answer["result"]["content"][0]["text"])["subject"]


def test_three_months_of_a_team(here, clone, monkeypatch):
    """60 sessions, 25 decisions of which 5 reverse others, and 80 tasks, in two clones."""

    class Clock(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime(2026, 1, 5, 9) + timedelta(hours=36 * session)

    monkeypatch.setattr(tools, "datetime", Clock)
    clones, rng = [here, clone(here, "there")], random.Random(15)
    decisions = [(old, "") for _, old, _ in REVERSALS]
    decisions += [(f"Follow convention {number}", "") for number in range(15)]
    decisions += [(new, old) for _, old, new in REVERSALS]
    standing, meant, done = [], {}, set()
    for session in range(60):
        vault = clones[session % 2]
        topic = rng.choice(REVERSALS)[1]
        summary = f"Worked on: {topic}. " + "Tests were added and reviewed. " * 20
        call(vault, "capture_work_session", project="Shop", summary=summary)
        if session % 12 in (0, 2, 5, 7, 9):
            title, old = decisions.pop(0)
            sent = {"title": title, "context": "It came up. " * 30, "decision": f"{title}."}
            call(vault, "record_decision", project="shop", supersedes=old, **sent)
            standing = [title, *(each for each in standing if each != old)]
        previous = None
        for subject in [f"Task {session}a", f"Task {session}b"][: 2 if session % 3 == 0 else 1]:
            tags = ["blog"] if session % 10 == 7 else ["Shop"]
            more = {"blockedBy": [previous[0]]} if previous else {}
            meant[subject] = [previous[1]] if previous else []
            priority = 0 if subject == "Task 57a" or subject == "Task 58a" else rng.randint(1, 4)
            previous = create(vault, subject, tags=tags, priority=priority, **more), subject
        if session == 20:
            abandoned = claim_and_get_killed(vault)
        elif session % 4 == 0:
            task = call(vault, "task_claim", owner="kim", tag="shop")
            call(vault, "task_update", taskId=task["id"], status="completed")
            done.add(task["subject"])
        if session % 12 == 11:
            pull(*clones)
            assert any("is now task" in line for line in repair(here))
            assert pull(*reversed(clones)) == []

    fresh = clone(here, "fresh")
    assert (len(meant), len(standing), problems(fresh)) == (80, 20, {})
    assert waits_for(fresh) == {task: sorted(set(meant[task]) - done) for task in meant}
    context = reply(fresh, "get_project_context", project="shop")
    assert 20_000 < len(context.text) <= 24_000
    assert [each["title"] for each in context.value["standing_decisions"]] == standing
    running, most_urgent, *_ = context.value["open_tasks"]
    assert (running["subject"], running["owner"]) == (abandoned, "doomed")
    assert most_urgent["subject"] == "Task 58a"
    assert "5 of 60 session notes; 10 of 25 decisions" in context.remarks[0]
    for question, _, new in REVERSALS:
        assert call(fresh, "search_memory", query=question, project="shop")[0]["title"] == new
    assert call(fresh, "task_claim", owner="sam", tag="shop")["subject"] == "Task 58a"
    assert call(fresh, "task_claim", owner="sam", take_from="doomed")["subject"] == abandoned
