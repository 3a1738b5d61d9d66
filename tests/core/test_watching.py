import ctypes
import errno
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import threading
from contextlib import ExitStack, closing
from pathlib import Path

import psutil
import pytest

from tests.core.processes import Session, daemon, read_log_until, running, server
from tests.core.snapshots import assert_equals_fresh_build, descriptions, note_paths
from tests.support import call, cli, wait_until, write_files
from vaultindex.files import mounts
from vaultindex.index import freshness
from vaultindex.index.watching import channel, events, follower, inotify
from vaultindex.index.watching.observer import ObserverEvents


class Churn:
    """Changes a vault as people and programs do, and knows which tasks it then holds."""

    def __init__(self, root, outside, seed):
        self.root, self.outside, self.random, self.step = root, outside, random.Random(seed), 0

    def notes(self):
        return sorted(self.root.rglob("*.md"))

    def change(self):
        self.step += 1
        pick = self.random.choice
        folders = sorted(path for path in self.root.rglob("*") if path.is_dir())
        notes = self.notes()
        target = pick([self.root, *folders]) / f"n{self.step}"
        text = f"- [ ] {self.step:06}\n"
        action = pick(["edit", "edit", "save", "rename", "delete", "move", "out and in", "create"])
        if len(notes) < 5 or not folders or (action == "create" and len(notes) < 20):
            write_files(target, {"note.md": text})
        elif action in ("edit", "create"):
            pick(notes).write_text(text)
        elif action == "save":
            (self.outside / "draft").write_text(text)
            (self.outside / "draft").replace(pick(notes))
        elif action == "rename":
            pick(notes).rename(target.with_suffix(".md"))
        elif action == "delete":
            pick(notes).unlink() if self.step % 3 else shutil.rmtree(pick(folders))
        elif action == "move":
            pick(folders).rename(self.root / target.name)
        else:
            pick(folders).rename(self.outside / "away").rename(self.root / target.name)

    def truth(self):
        return sorted((str(n.relative_to(self.root)), n.read_text()[6:12]) for n in self.notes())


def stop_between_commits(process, vault):
    """Stopped inside one, it would keep the write lock, and calls would fail and say so."""
    with closing(sqlite3.connect(vault.index_path, timeout=60)) as db:
        db.execute("BEGIN IMMEDIATE")
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)


@pytest.mark.parametrize("watcher", ["daemon", "none", "killed", "stopped"])
def test_two_servers_never_answer_stale(make_vault, tmp_path, long, watcher):
    vault = make_vault()
    root = vault.root
    churn = Churn(root, tmp_path, watcher)
    rounds = 1000 if long else 60
    with ExitStack() as stack:
        process = None if watcher == "none" else stack.enter_context(daemon(root))
        sessions = [stack.enter_context(server(root)) for _ in range(2)]
        for round_ in range(rounds + 20):
            if round_ == 20 and watcher in ("killed", "stopped"):
                process.kill() if watcher == "killed" else stop_between_commits(process, vault)
            churn.change()
            for session in churn.random.sample(sessions, 2):
                tasks = session.call("query_tasks", query="not done")
                assert sorted((t["filePath"], t["description"]) for t in tasks) == churn.truth()
        if watcher == "killed":
            wait_until(lambda: sessions[0].call("vault_status")["watcher"].get("command") == "mcp")


def shell_rows(index, sql="SELECT description FROM tasks"):
    with closing(sqlite3.connect(index)) as db:
        return [row[0] for row in db.execute(sql)]


@pytest.mark.parametrize("flags", [[], ["--poll"]])
def test_a_saved_note_reaches_a_plain_sqlite_reader(make_vault, flags):
    first, second = make_vault({"a.md": ""}), make_vault()
    with daemon(first.root, second.root, *flags):
        for vault in (first, second):
            index = cli("path", vault=vault).stdout.strip()
            write_files(vault.root, {"new/b.md": "- [ ] saved"})
            assert wait_until(lambda index=index: shell_rows(index)) == ["saved"]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_the_daemon_stops_cleanly_and_a_second_one_says_why_it_does_not_start(make_vault, stop):
    vault = make_vault({"a.md": ""})
    with daemon(vault.root) as process:
        second = cli("watch", vault.root)
        assert second.returncode == 1
        assert f"already running for this vault, as process {process.pid}" in second.stderr
        process.send_signal(stop)
        assert process.wait() == 0
        assert process.stderr.read().split()[1:] == ["stopped"]
    assert call(vault, "vault_status")["watcher"] == {"running": False}


def test_the_daemon_takes_over_from_a_server(make_vault):
    vault = make_vault({"a.md": ""})
    with server(vault.root) as session, running("watch", vault.root) as process:
        assert str(session.process.pid) in read_log_until(process, "already watched")
        session.process.stdin.close()
        assert session.process.wait() == 0
        read_log_until(process, "watching")
        assert call(vault, "vault_status")["watcher"]["pid"] == process.pid


def test_eight_servers_share_one_first_build(make_vault):
    count = 3000
    vault = make_vault({f"f{i % 30}/n{i}.md": f"- [ ] {i}\n" for i in range(count)})
    with ExitStack() as stack:
        processes = [stack.enter_context(running("mcp", vault.root)) for _ in range(8)]
        builders = set()

        def note_builders():
            while not done.wait(0.01):
                builders.update(p.pid for p in processes if psutil.Process(p.pid).children())

        done = threading.Event()
        observer = threading.Thread(target=note_builders)
        observer.start()
        try:
            counts = [Session(process).call("vault_status")["tasks"] for process in processes]
        finally:
            done.set()
            observer.join()
    assert counts == [count] * 8
    assert len(builders) == 1


def test_killing_a_server_in_a_build_leaves_no_orphan(make_vault):
    vault = make_vault({f"n{i}.md": "- [ ] task\n" * 20 for i in range(1500)})
    with running("mcp", vault.root) as process:
        workers = wait_until(psutil.Process(process.pid).children)
        process.kill()

    def is_alive(worker):
        try:
            return worker.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    wait_until(lambda: not any(map(is_alive, workers)))
    assert len(note_paths(vault)) == 1500


def test_reading_wakes_no_watcher_and_saving_grows_nothing(make_vault):
    vault = make_vault({"a.md": ""})
    source = inotify.InotifyEvents(vault.root)
    source.watch("")
    note_paths(vault)
    vault.text("a.md")
    assert source.drain() == set()
    source.close()
    vault.watch("test")
    for number in range(600):
        (vault.root / "a.md").write_text(f"- [ ] task {number}\n" + f"word{number} " * 300)
        assert descriptions(vault) == [f"task {number}"]
    assert vault.index_path.stat().st_size < 2_000_000
    assert vault.index.database.size() < 12_000_000


def test_an_overflow_of_events_marks_the_whole_vault(make_vault):
    limit = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if limit > 100_000:
        pytest.skip("the event queue is too long to fill quickly")
    root = make_vault({"a.md": "", "b.md": ""}).root
    with closing(inotify.InotifyEvents(root)) as source:
        source.watch("")
        for number in range(limit + 1):
            os.utime(root / ("a.md" if number % 2 else "b.md"))
        assert "" in source.drain()


def test_a_change_without_an_event_is_found_by_a_sweep(make_vault, tmp_path, monkeypatch):
    vault = make_vault({"a.md": "- [ ] old"})
    os.link(vault.root / "a.md", tmp_path / "other")
    vault.watch("test")
    assert descriptions(vault) == ["old"]
    (tmp_path / "other").write_text("- [ ] new")
    assert call(vault, "list_all_tasks", useCache=False)[0]["description"] == "new"
    (tmp_path / "other").write_text("- [ ] newer")
    monkeypatch.setattr(follower.Follower, "_sweep_interval", lambda self: 0)
    wait_until(lambda: shell_rows(vault.index_path) == ["newer"])


def test_when_the_watches_run_out_it_polls(make_vault, open_vault, monkeypatch, caplog):
    vault = make_vault({"a.md": ""})
    vault.watch("test")
    note_paths(vault)

    def refuse(*arguments):
        ctypes.set_errno(errno.ENOSPC)
        return -1

    monkeypatch.setattr(inotify, "inotify_add_watch", refuse)
    other = open_vault(vault.root)
    for number in range(5):
        write_files(vault.root, {"new/b.md": f"- [ ] {number}"})
        assert descriptions(other) == descriptions(vault) == [str(number)]
    assert "max_user_watches" in caplog.text
    wait_until(lambda: call(vault, "vault_status")["watcher"]["mode"] == "polling")


def test_on_a_network_mount_it_polls(make_vault, monkeypatch):
    monkeypatch.setattr(events, "remote_file_system", lambda root: "nfs4")
    vault = make_vault()
    vault.watch("test")
    write_files(vault.root, {"a.md": "- [ ] new"})
    assert descriptions(vault) == ["new"]
    wait_until(lambda: call(vault, "vault_status")["watcher"]["mode"] == "polling")


def test_remote_mounts_are_recognised():
    linux = mounts.parse_proc_mounts(
        b"/dev/a / ext4 rw 0 0\nh:/x /mnt/my\\040nas nfs4 rw 0 0\n/dev/b /mnt/my\\040nas/usb "
        b"fuseblk rw 0 0\nC: /mnt/c 9p rw 0 0\nr /home/v/cloud fuse.rclone rw 0 0\n"
    )
    macos = mounts.parse_mount_output(
        b"/dev/d on / (apfs, local)\n//u@h/s on /Volumes/My (old) share (smbfs, nodev)\n"
    )
    for table, root, kind in [
        (linux, "/home/notes", None),
        (linux, "/mnt/my nas/notes", "nfs4"),
        (linux, "/mnt/my nas/usb", None),
        (linux, "/mnt/c/Users", "9p"),
        (linux, "/home/v", "fuse.rclone"),
        (macos, "/Users/notes", None),
        (macos, "/Volumes/My (old) share/notes", "smbfs"),
    ]:
        assert mounts.remote_kind(Path(root), table) == kind


@pytest.mark.filterwarnings("ignore:Callback with id")
def test_the_way_of_macos_and_windows(make_vault, open_vault, tmp_path, monkeypatch):
    """Their code runs here too: watchdog's observer, and a port in place of a Unix socket."""
    monkeypatch.setattr(follower, "open_events", ObserverEvents)
    monkeypatch.setattr(follower, "_QUICK_SWEEP_SECONDS", 60)
    monkeypatch.setattr(channel, "_UNIX", None)
    vault = make_vault({"a.md": ""})
    vault.watch("test")
    wait_until(lambda: call(vault, "vault_status")["watcher"]["mode"] == "events")
    write_files(vault.root, {"a.md": "- [ ] by an event"})
    wait_until(lambda: shell_rows(vault.index_path) == ["by an event"])
    (vault.root / "a.md").unlink()
    reader = open_vault(vault.root)
    monkeypatch.setattr(freshness, "_ANSWER_SECONDS", 30)
    monkeypatch.setattr(reader.index, "sweep", None)
    churn = Churn(vault.root, tmp_path, 1)
    for _ in range(40):
        churn.change()
        assert sorted(reader.rows("SELECT path, description FROM tasks")) == churn.truth()
    assert_equals_fresh_build(vault)


def test_a_reader_asks_the_daemon_even_from_a_long_cache_path(make_vault, tmp_path, monkeypatch):
    cache = tmp_path / ("long" * 40)
    vault = make_vault(cache_dir=cache)
    monkeypatch.setattr(freshness, "_ANSWER_SECONDS", 30)
    monkeypatch.setattr(vault.index, "sweep", None)
    with daemon(vault.root, env={"VAULTINDEX_CACHE_DIR": str(cache)}, stdin=subprocess.DEVNULL):
        write_files(vault.root, {"a.md": "- [ ] new"})
        assert descriptions(vault) == ["new"]


def test_a_vault_that_is_moved_and_linked_back_is_still_watched(make_vault, tmp_path):
    vault = make_vault({"a.md": ""})
    with daemon(vault.root):
        shutil.copytree(vault.root, tmp_path / "on another disk")
        shutil.rmtree(vault.root)
        vault.root.symlink_to(tmp_path / "on another disk")
        for name in ("b.md", "c.md", "d.md"):
            write_files(vault.root, {name: ""})
            wait_until(lambda name=name: name in note_paths(vault), 5)
            assert_equals_fresh_build(vault)


@pytest.mark.filterwarnings("ignore:Callback with id")
def test_an_observer_that_has_ended_is_started_again(make_vault, monkeypatch):
    """On macOS it ends when a folder above the vault is renamed, even for a moment."""
    opened = []

    def open_events(*arguments):
        opened.append(ObserverEvents(*arguments))
        return opened[-1]

    monkeypatch.setattr(follower, "open_events", open_events)
    monkeypatch.setattr(follower, "_QUICK_SWEEP_SECONDS", 0)
    vault = make_vault({"a.md": ""})
    vault.watch("test")
    assert note_paths(vault) == ["a.md"]
    for emitter in opened[0]._observer.emitters:
        emitter.stop()
        emitter.join()
    write_files(vault.root, {"b.md": ""})
    assert note_paths(vault) == ["a.md", "b.md"]
    assert len(opened) == 2


def test_the_port_of_a_dead_watcher_is_not_asked(make_vault, monkeypatch):
    """By then it may be the port of another vault's watcher."""
    monkeypatch.setattr(channel, "_UNIX", None)
    monkeypatch.setattr(freshness, "_ANSWER_SECONDS", 30)
    vault, other = make_vault({"a.md": ""}), make_vault()
    assert note_paths(vault) == ["a.md"]
    other.watch("test")
    port = other.index_path.with_name("watcher.port")
    vault.index_path.with_name(port.name).write_text(
        wait_until(lambda: port.exists() and port.read_text())
    )
    write_files(vault.root, {"b.md": ""})
    assert note_paths(vault) == ["a.md", "b.md"]


def test_a_git_checkout_of_thousands_of_files(make_vault, long):
    count = 5000 if long else 700
    vault = make_vault({f"f{i % 40}/n{i}.md": "- [ ] first" for i in range(count)})

    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "gc.auto=0"]
        subprocess.run(["git", "-C", vault.root, *identity, *arguments, "-q"], check=True)

    def commit():
        subprocess.run(["git", "-C", vault.root, "add", "-A"], check=True)
        git("commit", "-m", "notes")

    git("init", "-b", "first")
    commit()
    git("switch", "-c", "second")
    shutil.rmtree(vault.root / "f0")
    write_files(vault.root, {f"f{i % 40 + 1}/n{i}.md": "- [ ] second" for i in range(count)})
    commit()
    with daemon(vault.root):
        for branch in ("first", "second"):
            git("checkout", branch)
            assert descriptions(vault).count(branch) == count
        assert_equals_fresh_build(vault)
