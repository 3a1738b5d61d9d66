"""In each text, «old→new» is what must change, and ⁇ marks a line that must be reported."""

import json
import re
import time

import pytest

from tests.core.snapshots import file_bytes
from tests.support import call, reply
from vaultindex.errors import VaultError
from vaultindex.notes.bulk_edit import BulkEdit

CHANGE = re.compile("«(.*?)→(.*?)»", re.DOTALL)


def check(make_vault, files, tool, **arguments):
    before, after = (
        {path: CHANGE.sub(side, text).replace("⁇", "") for path, text in files.items()}
        for side in (r"\1", r"\2")
    )
    vault = make_vault(before)
    original = file_bytes(vault.root)
    answer = reply(vault, tool, **arguments)
    stay = [path for path in files if not path.startswith("Work/")]
    found = {path: (vault.root / path).read_bytes().decode() for path in stay}
    assert found == {path: after[path] for path in stay}
    assert answer.value.get("not_rewritten", []) == [
        f"{path}:{number}"
        for path, text in sorted(files.items())
        for number, line in enumerate(CHANGE.sub(r"\2", text).split("\n"), 1)
        if "⁇" in line
    ]
    call(vault, "undo_change")
    assert file_bytes(vault.root) == original
    return answer


def block(language, source):
    return f"```{language}\n{source}\n```\n"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("n.md", "\ufeffé #«work→job», #«Work→job»/sub #workshop #a/work\r\n# H #«work→job»\r\n"),
        ("n.md", "`#work` http://x/#work [[N#work]] [a](#work) work\n" + block("py", "#work")),
        ("n.md", "|a|b|\n|-|-|\n|x|#«work→job»|\n\n==#«work→job»== ~~#«work→job»~~\n"),
        ("n.md", "é (#Work/a)⁇\n[see #work](u)⁇\n#é#work⁇\n%%#work%%⁇\n==#work⁇\n(#workshop)"),
        ("n.md", "C#work \\#work [[N|#work]] <a href='#work'>\n\n[a]: #work"),
        ("n.md", "---\nTags: [«work→job», '#«work→job»/a'] # work\nother: work\n---\n"),
        ("n.md", "---\ntag: a, «work→job»\n---\n"),
        ("n.md", '---\n{"tags": ["«work→job»"]}\n---\n'),
        ("n.md", "---\ntags:\n  - job\n«  - work\n→»  - x\n---\n"),
        ("n.md", "---\ntags:\n  - «work→job» # why\n  «- job →»# other\n  - x\n---\n"),
        ("n.md", "---\ntags: «[\n  work, # why\n  job # b\n]→[job]\n  # why\n  # b»\n---\n"),
        ("n.md", "---\ntags: [work]⁇\nd: a: b\n---\n"),
        ("n.md", "> ```dataview\n> LIST [[N#work]] FROM #«work→job»/a OR -#workshop\n> ```"),
        ("n.md", block("dataview", 'LIST work WHERE contains(file.tags, "«work→job»")')),
        ("n.md", block("tasks", "(tags include #«work→job») OR (done)\ntags include work⁇")),
        ("n.md", block("query", "tag:«work→job» tag:#«work→job»")),
        ("n.md", "`$= dv.pages('#«work→job»').length`\n" + block("ad-note", "#«work→job»")),
        ("n.md", "<details>\n" + block("dataview", "LIST FROM #«work→job»")),
        ("b.base", 'filters: file.hasTag("a", "«work→job»") # work\nviews: [{name: work}]'),
        ("c.canvas", '{"nodes": [{"type": "text", "text": "\\"a\\"\\n#«work→job»"}]}'),
    ],
)
def test_a_tag(make_vault, path, text):
    files = {path: text, "user.md": "#«work→job»"}
    check(make_vault, files, "rename", kind="tag", old="#work", new="job")


@pytest.mark.parametrize("tag", ["読書", "Café", "to-do/a_b"])
def test_what_only_looks_like_a_tag_is_found_in_any_script(make_vault, tag):
    files = {"n.md": f"(#{tag})⁇", "user.md": f"#«{tag}→b»"}
    check(make_vault, files, "rename", kind="tag", old=tag.lower(), new="b")


def test_a_tag_that_yaml_would_not_read_as_text(make_vault):
    files = {"n.md": '---\ntags: [«a→"null"», «a→null»/b]\n---\n'}
    check(make_vault, files, "rename", kind="tag", old="a", new="null")


def test_renaming_the_global_filter_gets_a_remark(make_vault):
    vault = make_vault({"n.md": "- [ ] #task a"}, tasks_settings={"globalFilter": "#task"})
    assert "global filter" in reply(vault, "rename", kind="tag", old="task", new="t").remarks[0]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("n.md", "---\r\n«Status→state»: a # status\r\nx:\r\n  status: b\r\ny: status\r\n---\r\n"),
        ("n.md", '---\n"«status→state»": a\n---\n'),
        ("n.md", "---\nstate: a\n«status: a\n→»---\n"),
        ("n.md", "---\nstate: «[a]→[a, b]»\n«status: [b, a]\n→»---\n"),
        ("n.md", "---\r\n«status: a →»# why\r\nstate: a # b\r\n---\r\n"),
        ("n.md", "---\nstate: |\n  a\n«status: | →»# why\n«  a\n→»---\n"),
        ("n.md", "---\nstate: |\n  # a\n«status: |\n  # a\n→»---\n"),
        ("n.md", "---\nstate:«→ [é, \"b # c\"]»\n«status:\n  - é →»# why\n«  - 'b # c'\n→»---\n"),
        ("n.md", "---\nx: |\n  a\n«status:\n  →»# one\n«  - a →»# two\nstate: [a]\n---\n"),
        ("n.md", "---\nstatus: {{x}}: y⁇\n---\n"),
        ("n.md", "**«status→state»**:: a\n- «status→state»:: b\n\nmy status:: c\n`[status:: d]`"),
        ("n.md", "- [ ] a [«status→state»:: x] («status→state»:: y)\n" + block("", "status:: z")),
        (
            "n.md",
            block(
                "dataview",
                'TABLE «status→state» AS Status, file.status, row["«status→state»"] FROM #status\n'
                'WHERE this.«status→state» = "status" AND status-2\nSORT project.status⁇',
            ),
        ),
        ("n.md", block("dataview", "TASK WHERE status⁇") + "`= [[N]].«status→state»`"),
        ("n.md", block("dataview", "LIST status⁇\nFLATTEN x AS status")),
        ("n.md", block("dataviewjs", "p.status⁇") + block("query", "[«status→state»:a] status")),
        (
            "n.md",
            block(
                "tasks",
                "property «status→state» is a\nsort by status\n"
                "group by function task.status + task.file.property('«status→state»')",
            ),
        ),
        (
            "b.base",
            "filters: '«status→state» == \"status\" && note.«status→state» && formula.status'\n"
            "formulas: {status: 'note[\"«status→state»\"]'}\n"
            "properties:\n  note.«status→state»: {displayName: status}\n"
            "views:\n- name: status\n  order: [«status→state»]\n"
            "  sort: [{property: «status→state»}]",
        ),
    ],
)
def test_a_property(make_vault, path, text):
    files = {path: text, "user.md": "---\n«status→state»: a\n---\n"}
    check(make_vault, files, "rename", kind="property", old="status", new="state")


@pytest.mark.parametrize(
    "text",
    [
        "---\nstate: open\n---\nstatus:: closed\n",
        "---\nstatus: open\n---\nIt is [State:: closed].\n",
        "state:: open\nstatus:: closed\n",
        "state:: open\n\n- status:: closed\n",
        "status:: open\n\n- state:: closed\n",
        "- [ ] a [state:: open]\n  and [status:: closed]\n",
    ],
)
def test_an_inline_field_is_not_merged_with_another_value(make_vault, text):
    vault = make_vault({"a.md": "status:: a", "n.md": text})
    before = file_bytes(vault.root)
    with pytest.raises(VaultError, match=r"n\.md.*line \d.*different values"):
        call(vault, "rename", kind="property", old="status", new="state")
    assert file_bytes(vault.root) == before


@pytest.mark.parametrize(
    "text",
    [
        "- state:: open\n- «status→state»:: closed\n  - «status→state»:: new\n",
        "---\nstate: open\n---\n- [ ] a [«status→state»:: closed]\n",
        "«status→state»:: a\n«status→state»:: b\n" + block("", "state:: c"),
        "---\nstate: 1\n---\n⁇status:: 1\n",
        "---\nstatus: open⁇\n---\nstate:: open\n",
        "state:: open\n⁇status::\n",
        "---\nstate:\n---\n⁇status:: closed\n",
        "«Status→state»:: open\n⁇status:: closed\n",
    ],
)
def test_inline_fields_that_do_not_conflict(make_vault, text):
    files = {"n.md": text, "user.md": "«status→state»:: a"}
    check(make_vault, files, "rename", kind="property", old="status", new="state")


def test_a_property_with_spaces_and_a_field_of_the_tasks_plugin(make_vault):
    text = "---\n«due→Due Date»: 1\n---\n- [ ] a [due:: 2026-01-01]\n\n`= this.«due→due-date»`"
    files = {"n.md": text, "b.base": "filters: due > 1⁇"}
    check(make_vault, files, "rename", kind="property", old="due", new="Due Date")


def test_a_type_that_the_new_name_lacks_gets_a_remark(make_vault):
    types = {".obsidian/types.json": '{"types": {"a": "date"}}'}
    vault = make_vault({"n.md": "---\na: 1\n---\n"} | types)
    assert "type date" in reply(vault, "rename", kind="property", old="a", new="b").remarks[0]


def test_a_note_saved_while_the_rename_is_worked_out_keeps_the_new_text(make_vault, monkeypatch):
    vault = make_vault({"n.md": "#a"})
    stage = BulkEdit.stage

    def save_first(bulk_edit):
        (vault.root / "n.md").write_bytes(b"#a typed")
        monkeypatch.setattr(BulkEdit, "stage", stage)
        stage(bulk_edit)

    monkeypatch.setattr(BulkEdit, "stage", save_first)
    call(vault, "rename", kind="tag", old="a", new="b")
    assert (vault.root / "n.md").read_bytes() == b"#b typed"


def test_a_heading_keeps_its_block_id(make_vault):
    files = {"n.md": "«A→B» ^id\n===\n"}
    check(make_vault, files, "rename", kind="heading", old="A ^id", new="B", path="n")


def test_agent_tasks_keep_their_properties(make_vault):
    vault = make_vault({"n.md": "---\nstatus: a\n---\n"})
    call(vault, "task_create", subject="x")
    answer = reply(vault, "rename", kind="property", old="status", new="state")
    assert answer.value["changed"] == ["n.md"]
    assert "agent tasks keep" in answer.remarks[0]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            "n.md",
            block("dataview", 'TABLE status⁇\nFROM "AI Memory/Tasks"\nWHERE status = "pending"⁇')
            + block("dataview", 'TABLE «status→state» FROM "Books" AND -"AI Memory"')
            + block("dataview", 'TABLE «status→state» FROM "AI Memoryless"')
            + block("dataview", 'TABLE status WHERE type = "decision"⁇')
            + block("base", "filters: «status→state» == 1")
            + block("tasks", "path includes ai memory\nproperty status = a⁇")
            + block("tasks", "path does not include AI Memory\nproperty «status→state»>1"),
        ),
        ("n.md", block("base", 'order: [status]⁇\nfilters: type == "decision"')),
        ("b.base", 'order: [status]⁇\nfilters: file.inFolder("AI Memory/Tasks")'),
        ("b.base", "order: [«status→state»]\nfilters: '!file.inFolder(\"AI Memory\")'"),
        ("AI Memory/n.md", "---\nstatus: a\n---\n" + block("dataview", "TABLE status⁇")),
    ],
)
def test_queries_of_memory_notes_keep_the_property_as_those_notes_do(make_vault, path, text):
    files = {path: text, "Book.md": "«status→state»:: read", "AI Memory/d.md": "status:: a"}
    check(make_vault, files, "rename", kind="property", old="status", new="state")


def test_queries_that_test_a_heading_are_listed(make_vault):
    tasks = "heading includes plan⁇\n(done) OR (heading does not include Trip Plan)⁇\n"
    tasks += "heading includes Trip\ndescription includes Plan\nheading regex matches /^Trip Plan/⁇"
    dataview = 'TASK WHERE meta(section).subpath = "Trip Plan"⁇\nAND text = "Trip Plan"\n'
    dataview += "AND section = [[P#«Trip Plan→Trip Map»]]"
    files = {
        "P.md": "# «Trip Plan→Trip Map»\n",
        "n.md": block("tasks", tasks) + block("dataview", dataview),
        "o.md": block("dataviewjs", "t => t.section.subpath.includes('Plan')⁇"),
    }
    check(make_vault, files, "rename", kind="heading", old="Trip Plan", new="Trip Map", path="P")


def test_a_heading(make_vault):
    cards = [{"type": "file", "file": file, "subpath": "#Budget"} for file in ("O.md", "P.md")]
    canvas = json.dumps({"nodes": cards}).replace('Budget"}]', "«Budget→Jo's costs 2026»\"}]")
    files = {
        "P.md": "## «Budget→Jo's costs: 2026» ##\r\n### Sub\r\n# B\r\n## Budget\r\n"
        "[[#«Budget→Jo's costs 2026»]] [[#B#Budget]]",
        "O.md": "---\nup: '[[P#«budget→Jo''s costs 2026»]]'\n---\n# Budget\n[[#Budget]] "
        "![[P#«Budget→Jo's costs 2026»#Sub|Budget]] [b](P.md#«Budget→Jo's%20costs%202026»)",
        "c.canvas": canvas,
    }
    arguments = {"old": "Budget@1", "new": "## Jo's costs: 2026", "path": "P"}
    check(make_vault, files, "rename", kind="heading", **arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"kind": "tag", "old": "a", "new": "b c"}, "not a tag"),
        ({"kind": "tag", "old": "a", "new": "1984"}, "not a tag"),
        ({"kind": "tag", "old": "none", "new": "b"}, r'No note has the tag "none"\.$'),
        ({"kind": "tag", "old": "wrok", "new": "b"}, 'Did you mean "work"'),
        ({"kind": "property", "old": "ratnig", "new": "b"}, 'Did you mean "rating"'),
        ({"kind": "tag", "old": "WORK", "new": "work"}, 'already spelt "work"'),
        ({"kind": "heading", "old": "A", "new": "A", "path": "n"}, 'already spelt "A"'),
        ({"kind": "property", "old": "project", "new": "b"}, "memory notes"),
        ({"kind": "tag", "old": "a", "new": "b", "path": "n"}, "whole vault"),
        ({"kind": "property", "old": "x", "new": "y"}, r"n\.md.*different values"),
        ({"kind": "property", "old": "f", "new": "a(b)"}, "inline field"),
        ({"kind": "heading", "old": "A", "new": "C"}, "`path`"),
        ({"kind": "heading", "old": "A", "new": "C\nD", "path": "n"}, "one line"),
        ({"kind": "heading", "old": "A", "new": "B", "path": "n"}, "another heading"),
        ({"kind": "heading", "old": "B", "new": "A", "path": "n"}, "another heading"),
    ],
)
def test_a_refused_rename_writes_nothing(make_vault, arguments, message):
    note = "---\nx: 1\ny: 2\n---\n# A\n# B\n#a [[#B]]\n\nf:: 1"
    memory = {"AI Memory/d.md": "---\nproject: p\n---\n"}
    vault = make_vault({"a.md": "---\nx: 1\n---\n#work/a\nrating:: 1", "n.md": note} | memory)
    before = file_bytes(vault.root)
    with pytest.raises(VaultError, match=message):
        call(vault, "rename", **arguments)
    assert file_bytes(vault.root) == before


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("n.md", block("dataview", 'LIST FROM -"«Work→Jobs»/a" OR "Workshop"\nWHERE a = "Work"⁇')),
        ("n.md", block("dataview", 'LIST WHERE contains(file.path, "«Work→Jobs»")')),
        ("n.md", block("dataviewjs", "dv.pages('\"«Work→Jobs»\" and #a')")),
        (
            "n.md",
            block("tasks", "path includes «work→Jobs»/\n(done) OR (folder includes «Work→Jobs»)"),
        ),
        ("n.md", block("tasks", "description includes Work\npath regex matches /^Work/⁇")),
        ("n.md", block("query", 'path:«Work→Jobs» path:"«Work→Jobs»/a"')),
        ("b.base", 'filters: file.inFolder("«Work→Jobs»") || file.hasLink("«Work→Jobs»/a/x")'),
    ],
)
def test_a_folder_in_queries(make_vault, path, text):
    check(make_vault, {path: text, "Work/a/x.md": ""}, "move_note", path="Work", to="Jobs")


def test_a_part_of_a_path_that_other_files_share_is_only_reported(make_vault):
    files = {"n.md": block("tasks", "path includes Work⁇"), "Work/x.md": "", "Homework.md": ""}
    check(make_vault, files, "move_note", path="Work", to="Jobs")


@pytest.mark.long
def test_the_commonest_tag_and_the_largest_folder_of_a_real_vault(real_vault, open_vault):
    vault = open_vault(real_vault("obsidian-hub"))
    original = file_bytes(vault.root)
    tags = "SELECT lower(tag), count(*) FROM tags GROUP BY 1 ORDER BY 2 DESC"
    links = "SELECT path, line, target_path FROM links WHERE target_path NOT NULL"
    tags_before, links_before = vault.rows(tags), vault.rows(links)
    tag, count = tags_before[0]
    ((folder,),) = vault.rows("SELECT folder FROM notes GROUP BY 1 ORDER BY count(*) DESC LIMIT 1")

    def timed(tool, **arguments):
        started = time.monotonic()
        answer = reply(vault, tool, **arguments)
        print(f"{tool}: {time.monotonic() - started:.1f} s", *answer.remarks)

    timed("rename", kind="tag", old=tag, new="renamed")
    tags_after = dict(vault.rows(tags))
    assert (tags_after.get(tag), tags_after["renamed"]) == (None, count)
    assert sorted(vault.rows(links)) == sorted(links_before)
    timed("undo_change")
    assert file_bytes(vault.root) == original

    def moved(path):
        return re.sub(f"^{re.escape(folder)}/", "Moved/", path)

    timed("move_note", path=folder + "/", to="Moved")
    expected = {(moved(source), line, moved(target)) for source, line, target in links_before}
    assert set(vault.rows(links)) == expected
    timed("undo_change")
    assert file_bytes(vault.root) == original
