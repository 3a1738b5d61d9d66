import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.core.snapshots import file_bytes
from tests.support import call, reply
from tests.systems import wine_lacks
from vaultindex.errors import VaultError
from vaultindex.files.paths import is_at_or_under, rebased
from vaultindex.formats.markdown.note import parse_note
from vaultindex.text.lines import split_lines


def files_of(vault):
    return {
        file.relative_to(vault.root).as_posix(): file.read_bytes().decode(errors="replace")
        for file in vault.root.rglob("*.md")
    }


def graph(vault, old=None, new=None):
    """Where each link leads, with `old` called `new`."""
    rows = vault.rows(
        """SELECT path, position, (SELECT path FROM files WHERE id = target_id)
           FROM note_links JOIN files ON id = file_id WHERE target_id IS NOT NULL"""
    )

    def moved(path):
        return rebased(path, old, new) if old and is_at_or_under(path, old) else path

    return {(moved(source), position, moved(target)) for source, position, target in rows}


def without_targets(text):
    lines = split_lines(text)
    for link in reversed(parse_note(text).links):
        line = lines[link.line - 1]
        lines[link.line - 1] = line[: link.start] + line[link.stop :]
    return "".join(lines)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("[[Old Note]] ![[old note#H|x]]", "[[Sam's (v2)]] ![[Sam's (v2)#H|x]]"),
        ("[[a/Old Note.md#^b]]", "[[b/Sam's (v2).md#^b]]"),
        ("| é [[Old Note\\|x]] |", "| é [[Sam's (v2)\\|x]] |"),
        ('[t](../a/Old%20Note.md#A%20B "T")', '[t](../b/Sam\'s%20%28v2%29.md#A%20B "T")'),
        ("[t](<a/Old Note.md>)", "[t](<b/Sam's (v2).md>)"),
        ("[t][r]\n\n[r]: /a/Old%20Note.md", "[t][r]\n\n[r]: /b/Sam's%20%28v2%29.md"),
        (
            "---\na: '[[Old Note]]'\nb:\n  - \"[[Old Note|x]]\"\n---\n",
            "---\na: '[[Sam''s (v2)]]'\nb:\n  - \"[[Sam's (v2)|x]]\"\n---\n",
        ),
        ("\ufeff[[Old Note]]\r\nOld Note\n", "\ufeff[[Sam's (v2)]]\r\nOld Note\n"),
        ("`[[Old Note]]`\n```\n[[Old Note]]\n```\n[[Old Notes]]",) * 2,
    ],
)
def test_each_kind_of_link_keeps_its_form(make_vault, before, after):
    vault = make_vault({"a/Old Note.md": "", "c/s.md": before.encode()})
    result = call(vault, "move_note", path="a/Old Note", to="b/Sam's (v2)")
    assert files_of(vault) == {"b/Sam's (v2).md": "", "c/s.md": after}
    assert result["relinked"] == ["c/s.md"] * (before != after)


TANGLE = {
    "a/b/N.md": "[[./M]] [[M]] [m](M.md) [[N#h]] [[#h]] [up](../M.md) [gone](./none.png)",
    "a/b/M.md": "[[N]] [n](N.md)",
    "a/M.md": "[[b/N]]",
    "other/Z.md": "",
    "s.md": "[[Z]] [[N]]",
}
UNTANGLED = {
    "Z.md": "[[./a/b/M]] [[a/b/M]] [m](a/b/M.md) [[Z#h]] [[#h]] [up](a/M.md) "
    "[gone](./a/b/none.png)",
    "a/b/M.md": "[[Z]] [n](../../Z.md)",
    "a/M.md": "[[Z]]",
    "other/Z.md": "",
    "s.md": "[[other/Z]] [[Z]]",
}


def test_its_own_links_and_links_that_it_would_capture_are_rewritten(make_vault):
    vault = make_vault(TANGLE)
    result = call(vault, "move_note", path="a/b/N", to="Z")
    assert files_of(vault) == UNTANGLED
    assert result["etag"] == call(vault, "read_note", path="Z.md")["etag"]


def test_a_move_to_a_folder_leaves_links_that_still_work(make_vault):
    vault = make_vault({"N.md": "[[s]]", "s.md": "[[n]]"})
    assert call(vault, "move_note", path="N", to="Archive/")["relinked"] == []
    assert files_of(vault) == {"Archive/N.md": "[[s]]", "s.md": "[[n]]"}


@wine_lacks("renames that change only letter case")
def test_a_change_of_letter_case(make_vault):
    vault = make_vault({"a/budget.md": "", "s.md": "[[budget]]"})
    call(vault, "move_note", path="a/budget", to="a/Budget")
    assert files_of(vault) == {"a/Budget.md": "", "s.md": "[[Budget]]"}


@pytest.mark.parametrize(
    ("to", "message"),
    [
        ("A", "already exists"),
        ("N.md", "already there"),
        ("what?", "safe name"),
        ("../N", "leaves the vault"),
        ("/", "absolute"),
        (".trash/N", "hidden"),
        ("C# notes", "No link can lead"),
        ("x]]y", "No link can lead"),
        ("a.md/N2", "cannot be written"),
    ],
)
def test_a_refused_move_changes_nothing(make_vault, to, message):
    notes = {"N.md": "", "a.md": "[[N]]"}
    vault = make_vault(notes)
    with pytest.raises(VaultError, match=message):
        call(vault, "move_note", path="N", to=to)
    assert files_of(vault) == notes


def test_a_note_that_cannot_be_relinked_undoes_the_move(make_vault):
    vault = make_vault({"N.md": "", "a.md": "[[N]]", "b.md": b"[[N]] caf\xe9"})
    before = files_of(vault)
    with pytest.raises(VaultError, match=r"b\.md.*UTF-8"):
        call(vault, "move_note", path="N", to="M")
    assert files_of(vault) == before


def joined(*choices):
    return st.tuples(*map(st.sampled_from, choices)).map("".join)


paths = joined(["", "a/", "b/", "a/b/", "b/a/"], ["N.md", "M.md"])
targets = joined(["", "", "./", "../", "/"], ["", "", "a/", "b/"], ["N", "M", "n.md", "M#h"])
links = st.builds(str.format, st.sampled_from(["[[{}]]", "[t]({})"]), targets)
notes = st.dictionaries(paths, st.lists(links, max_size=6).map(" ".join), min_size=2, max_size=6)


@settings(max_examples=30)
@given(notes, paths)
def test_any_move_keeps_every_link(make_vault, notes, new):
    old = next(iter(notes))
    notes = {path: text for path, text in notes.items() if path != new}
    if old == new:
        return
    vault = make_vault(notes)
    expected = graph(vault, old, new)
    call(vault, "move_note", path=old, to=new)
    assert graph(vault) >= expected
    notes[new] = notes.pop(old)
    assert {path: without_targets(text) for path, text in files_of(vault).items()} == {
        path: without_targets(text) for path, text in notes.items()
    }


def test_moving_the_most_linked_note_of_a_real_vault(long, real_vault, open_vault):
    if not long:
        pytest.skip("rewrites 2,000 notes: run with --long")
    vault = open_vault(real_vault("obsidian-hub"))
    ((old,),) = vault.rows(
        """SELECT target_path FROM links WHERE target_path LIKE '%.md'
           GROUP BY 1 ORDER BY count(*) DESC LIMIT 1"""
    )
    new = "Dataview.md"  # The name of another much-linked note.
    expected, before = graph(vault, old, new), files_of(vault)
    call(vault, "move_note", path=old, to=new)
    assert graph(vault) == expected
    before[new] = before.pop(old)
    for path, text in files_of(vault).items():
        assert text == before[path] or without_targets(text) == without_targets(before[path])


def test_the_bare_name_of_a_folder_is_not_taken_for_a_new_name(make_vault):
    vault = make_vault({"a.md": "", "Archive/b.md": ""})
    with pytest.raises(VaultError, match='Give "Archive/" to move into it'):
        call(vault, "move_note", path="a", to="Archive")
    assert call(vault, "move_note", path="a", to="Archive.md")["path"] == "Archive.md"


@settings(max_examples=30)
@given(notes, st.sampled_from(["a", "b", "a/b"]), st.sampled_from(["c", "b/c", "c/a", "a/a"]))
def test_any_move_of_a_folder_keeps_every_link(make_vault, notes, old, new):
    if is_at_or_under(new, old) or not any(is_at_or_under(path, old) for path in notes):
        return
    vault = make_vault(notes)
    expected = graph(vault, old, new)
    call(vault, "move_note", path=old, to=new)
    assert graph(vault) >= expected


@pytest.mark.parametrize(
    ("path", "to", "new"),
    [
        ("P", "Q", "Q.md"),
        ("P/", "Q", "Q"),
        ("P/", "Q/", "Q"),
        ("P/", "Old/", "Old/P"),
        ("P/sub", "New/", "New/sub"),
        ("P/sub/a.png", "b", "b.png"),
        ("P/sub/a.png", "v1.2", "v1.2.png"),
        ("P/sub/a.png", "Old/a.apng", "Old/a.apng"),
        ("Old/c.canvas", "d", "d.canvas"),
    ],
)
def test_folders_and_other_files_move_with_their_links(make_vault, path, to, new):
    card = '{"nodes": [{"type": "file", "file": "P/sub/a.png"}]}'
    links = "![[a.png|9]] ![](P/sub/a.png) [[c.canvas]] [[P/n]]"
    files = {"P.md": links, "P/n.md": "[up](../P.md)", "P/sub/a.png": "", "Old/c.canvas": card}
    vault = make_vault(files)
    before = file_bytes(vault.root)
    expected = graph(vault, {"P": "P.md", "P/": "P"}.get(path, path), new)
    assert call(vault, "move_note", path=path, to=to, dry_run=True)["path"] == new
    assert file_bytes(vault.root) == before
    assert call(vault, "move_note", path=path, to=to)["path"] == new
    assert graph(vault) == expected
    call(vault, "undo_change")
    assert file_bytes(vault.root) == before


@pytest.mark.parametrize(
    ("path", "to", "message"),
    [
        ("P", "P/sub/x", "into itself"),
        ("P", "Old", "is a folder"),
        ("P/sub", "Old/", "already exists"),
        ("P/a.png", "a.md", "cannot become a note"),
        (".", "x", "whole vault"),
        ("None/", "x", "no folder"),
        ("Hidden", "x", "vaultindexignore"),
    ],
)
def test_a_refused_move_of_a_folder_or_attachment(make_vault, path, to, message):
    files = dict.fromkeys(["P/a.png", "P/sub/n.md", "Old/sub/n.md", "Hidden/secret.md"], "")
    vault = make_vault(files | {".vaultindexignore": "/Hidden/secret.md"})
    with pytest.raises(VaultError, match=message):
        call(vault, "move_note", path=path, to=to)


def test_a_folder_or_attachment_is_deleted_in_one_step(make_vault):
    settings = {".obsidian/daily-notes.json": '{"folder": "P/sub"}'}
    vault = make_vault({"P/a.png": "", "P/sub/n.md": "", "b.png": ""} | settings)
    answer = reply(vault, "delete_note", path="P/")
    assert answer.value == {"path": "P", "files": 2, "trash": ".trash/P"}
    assert "daily-notes.json" in answer.remarks[0]
    assert call(vault, "delete_note", path="b.png")["trash"] == ".trash/b.png"
    assert (vault.root / ".trash/P/sub/n.md").exists()
    assert vault.rows("SELECT * FROM notes") == []


@pytest.mark.parametrize(("tool", "arguments"), [("move_note", {"to": "Day"}), ("delete_note", {})])
@pytest.mark.parametrize(
    ("file", "settings"),
    [
        ("daily-notes.json", '{"folder": "T", "template": "T/Daily"}'),
        ("daily-notes.json", '{"template": "daily"}'),
        ("plugins/calendar/data.json", '{"weeklyNoteTemplate": "/T/Daily"}'),
        ("plugins/periodic-notes/data.json", '{"weekly": {"template": "T/Daily.md"}}'),
        (
            "plugins/periodic-notes/data.json",
            '{"calendarSets": [{"day": {"templatePath": "T/Daily.md"}}]}',
        ),
        (
            "plugins/templater-obsidian/data.json",
            '{"templates_folder": "T", "folder_templates": [{"template": "T/Daily.md"}]}',
        ),
    ],
)
def test_a_template_that_settings_name_gets_a_remark(make_vault, tool, arguments, file, settings):
    others = ["T.md", "Old/T/Daily.md"]
    vault = make_vault(dict.fromkeys(["T/Daily.md", *others], "") | {f".obsidian/{file}": settings})
    for path in others:
        assert reply(vault, tool, path=path, **arguments).remarks == []
        call(vault, "undo_change")
    (remark,) = reply(vault, tool, path="T/Daily", **arguments).remarks
    assert f'"T/Daily.md": .obsidian/{file}.' in remark


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("pic.png", 'There is no file or folder "pic.png". Did you mean "Projects/pic.png"?'),
        ("Projcts", 'There is no file or folder "Projcts". Did you mean "Projects"?'),
        ("Old/", 'There is no folder "Old". Did you mean "Projects/Old"?'),
        ("Trip", 'There is no file or folder "Trip". Did you mean "Projects/Old/A/Trip.md"?'),
        ("Trpi.md", 'There is no note "Trpi.md". Did you mean "Projects/Old/A/Trip.md"?'),
        ("zzz", 'There is no file or folder "zzz".'),
    ],
)
def test_a_missing_file_or_folder_is_named_as_given_with_what_is_close(make_vault, path, message):
    vault = make_vault({"Projects/pic.png": "", "Projects/Old/A/Trip.md": ""})
    for tool, arguments in {"delete_note": {}, "move_note": {"to": "New"}}.items():
        with pytest.raises(VaultError) as error:
            call(vault, tool, path=path, **arguments)
        assert str(error.value) == message
