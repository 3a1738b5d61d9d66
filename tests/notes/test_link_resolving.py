"""Where links lead as files come and go, and how the work grows with files of one name."""

import re
import sqlite3
import sys
from contextlib import closing
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.core.snapshots import assert_equals_fresh_build
from tests.support import call, write_files
from vaultindex.index.rows.links import Namesakes
from vaultindex.index.sync import reconcile, resolving


def targets(vault):
    return dict(vault.rows("SELECT target, target_path FROM links"))


def test_of_names_that_differ_in_case_a_link_means_the_one_spelt_so(make_vault):
    links = "[[note]] [[Note]] [[b/note]] [[B/Note]] [[top]] [[Top.md]] [[TOP]]"
    files = dict.fromkeys(["a/b/Note.md", "a/b/note.md", "Top.md", "top.md"], "")
    vault = make_vault(files | {"s.md": links})
    if (vault.root / "TOP.md").exists():
        pytest.skip("this file system ignores letter case")
    assert targets(vault) == {
        "note": "a/b/note.md",
        "Note": "a/b/Note.md",
        "b/note": "a/b/note.md",
        "B/Note": "a/b/Note.md",
        "top": "top.md",
        "Top.md": "Top.md",
        "TOP": "Top.md",
    }


def test_links_follow_files_that_come_and_go(make_vault):
    vault = make_vault({"a/s.md": "[[N]]"})
    assert targets(vault) == {"N": None}
    nearer_each_time = ["b/c/N.md", "b/N.md", "a/c/d/N.md", "a/N.md", "N.md"]
    for path in nearer_each_time:
        write_files(vault.root, {path: ""})
        assert targets(vault) == {"N": path}
    for path in reversed(nearer_each_time):
        assert targets(vault) == {"N": path}
        (vault.root / path).unlink()
    assert targets(vault) == {"N": None}


FOLDERS = st.lists(st.sampled_from(["a/", "b/", "long/"]), max_size=3).map("".join)


@settings(max_examples=200)
@given(st.sets(FOLDERS), FOLDERS, FOLDERS)
def test_choosing_among_namesakes_equals_trying_each(folders, source_folder, link_folder):
    paths = sorted((folder + "n.md" for folder in folders), key=lambda path: (len(path), path))
    written = link_folder + "n.md"
    ending = [path for path in paths if path.endswith("/" + written)]
    in_order = [path for path in (written, source_folder + written) if path in paths]
    in_order += [path for path in ending if path.startswith(source_folder)] + ending + [None]
    assert Namesakes(paths).find(source_folder + "s.md", link_folder + "n") == in_order[0]


def test_a_number_that_changes_only_its_type_is_stored_again(make_vault):
    vault = make_vault()
    for written, stored in [("1", "integer"), ("1.0", "real"), ("1", "integer")]:
        write_files(vault.root, {"n.md": f"---\nv: {written}\n---\nw:: {written}"})
        assert vault.rows("SELECT typeof(value) FROM properties") == [(stored,)]
        assert vault.rows("SELECT typeof(value) FROM fields") == [(stored,)] * 2


def test_blocks_code_and_embeds_have_views(make_vault):
    vault = make_vault({"n.md": "a\nb ^x\n\n```Python\npass\n```\n![[p.png]] [[n]]", "p.png": ""})
    assert vault.rows("SELECT * FROM block_ids") == [("n.md", 1, 2, "x")]
    assert vault.rows("SELECT * FROM code_blocks") == [("n.md", 4, 6, "python")]
    assert vault.rows("SELECT * FROM embeds") == [("n.md", 7, "p.png", "p.png")]


def export(folders):
    """As a site's export: the same names in every folder, linked from near and far."""
    files = {}
    for number in range(folders):
        files[f"site/p{number}/index.md"] = "# Top\n![[cover.jpg]] [[gone]] #tag\n- [ ] a"
        files[f"site/p{number}/cover.jpg"] = ""
        files[f"site/note {number}.md"] = "[[index#Top]] [[cover.jpg]]"
        files[f"far/{number}/note.md"] = f"[[index]] [[p{number}/index#Gone]]"
    return files


@pytest.fixture
def work_of(monkeypatch, long):
    """Counts SQLite's steps, and the calls that Python makes, while a function runs."""
    counts = {"steps": 0, "calls": 0}

    def count(name):
        counts[name] += 1

    class Counting(sqlite3.Connection):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            super().set_progress_handler(lambda: count("steps"), 100)

        def set_progress_handler(self, handler, steps):
            """The product's own handler would replace the count."""

    def measure(function):
        counts.update(steps=0, calls=0)
        if not long:  # Counting calls would take many minutes there.
            sys.setprofile(lambda *event: count("calls"))
        try:
            function()
        finally:
            sys.setprofile(None)
        return dict(counts)

    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=Counting))
    return measure


def test_work_grows_linearly_with_files_of_one_name(make_vault, work_of, pytestconfig, long):
    page = (pytestconfig.rootpath / "docs/sql.md").read_text(encoding="utf-8")
    recipes = re.findall(r"(?s)```sql\n(.*?)```", page)

    def measure(folders):
        vault = make_vault(export(folders))
        work = {"index": work_of(lambda: vault.rows("SELECT 1"))}
        with closing(sqlite3.connect(vault.index_path)) as db:
            for sql in recipes:
                work[sql] = work_of(lambda sql=sql: db.execute(sql).fetchall())
        work["note_links"] = work_of(lambda: call(vault, "note_links", path="site/p0/index.md"))
        move = {"path": "site/p11/index.md", "to": "site/p11/further/"}
        work["move_note"] = work_of(lambda: call(vault, "move_note", **move))
        work["folder"] = work_of(lambda: call(vault, "move_note", path="site", to="web"))
        assert vault.rows("SELECT count(*) FROM links WHERE target_path IS NULL") == [(folders,)]
        return work

    few, many = (400, 40_000) if long else (20, 120)
    small, large = measure(few), measure(many)
    assert small["move_note"]["steps"] > few
    print({name[:40]: (small[name]["steps"], large[name]["steps"]) for name in large})
    for name, counts in large.items():
        for unit, count in counts.items():
            assert count <= 1.5 * many / few * (small[name][unit] + 1), (name, unit)


def test_a_very_large_change_resolves_links_once(make_vault, monkeypatch):
    vault = make_vault(export(100))
    vault.rows("SELECT 1")
    monkeypatch.setattr(reconcile, "REBUILD_SIZE", reconcile.BUILD_SIZE)
    commits_of_a_whole_index = []
    monkeypatch.setattr(resolving, "resolve_links", commits_of_a_whole_index.append)
    (vault.root / "site").rename(vault.root / "web")
    to_index = "SELECT target_path FROM links WHERE path = 'far/7/note.md' AND target LIKE 'p7%'"
    assert vault.rows(to_index) == [("web/p7/index.md",)]
    assert len(commits_of_a_whole_index) == 1
    assert_equals_fresh_build(vault)


def test_an_extension_decides_between_a_note_and_a_file_of_its_name():
    assert Namesakes(["x/Plan", "x/Plan.md"]).find("s.md", "Plan") == "x/Plan.md"
    images = Namesakes(["a.png.md", "a.png"])
    assert [images.find("s.md", name) for name in ("A.png", "a.png.md")] == ["a.png", "a.png.md"]
