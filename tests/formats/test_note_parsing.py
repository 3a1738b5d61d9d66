import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import call
from vaultindex.errors import VaultError
from vaultindex.formats.markdown import events, scan
from vaultindex.formats.markdown.frontmatter import read_properties
from vaultindex.formats.markdown.note import meta_dates, parse_note, title_of

# Obsidian ignores `tags: a, b`; its author meant two tags, and gets them.
READ_AS_MEANT = {
    "files/yaml_tags_with_two_values_on_one_line.md": [
        "#value-1-of-2-on-one-line",
        "#value-2-of-2-on-one-line",
    ]
}


def test_structure_is_what_obsidian_reports(shared):
    folder = shared / "conformance" / "structure"
    cases = [
        json.loads(line) for line in (folder / "structure.jsonl").read_text("utf-8").splitlines()
    ]
    assert len(cases) > 80
    for case in cases:
        note = parse_note((folder / case["file"]).read_text("utf-8"))
        case["tags"] = READ_AS_MEANT.get(case["file"], []) + case["tags"]
        assert case == {
            "file": case["file"],
            "tasks": [
                {"line": box.line, "parent": box.parent, "heading": box.heading}
                for box in note.checkboxes
            ],
            "tags": ["#" + tag for tag in note.tags],
            "links": [k.target for k in note.links if not k.embed and not k.in_properties],
            "frontmatterLinks": [k.target for k in note.links if k.in_properties],
            "embeds": [k.target for k in note.links if k.embed],
        }


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("- [ ] a\n```\n- [ ] code\n```\n- [x] b", [1, 5]),
        ("- a\n            - [ ] too deep", [2]),
        ("# H\n\n\t- [ ] indented under a heading", [3]),
        ("text\n2. [ ] not the first number", [2]),
        ("> > - [/] quoted\n* [✓] any symbol\n+ [ ]", [1, 2, 3]),
        ("-\u00a0[ ]\u00a0pasted\n-\t[ ] x\n\u00a0\u00a01.\u3000[x]\tx", [1, 2, 3]),
        ("- [x](url)\n- [ ]glued\n- [ab] two", []),
        ("%%\n- [ ] hidden\n%%\n- [ ] shown", [4]),
        ("`%%`\n- [ ] shown\n\n`%%`", [2]),
        ("50%% off\n- [ ] shown\n\n20%% off", [2]),
        ("- [ ] shown\n\n%%\n- [ ] never closed", [1]),
        ("<!--\n\n- [ ] hidden\n-->", []),
        ("---\n- [ ] between rules\n---\n- [ ] after", [2, 4]),
        ("---\ntodo:\n- [ ] \n---\n- [ ] after", [5]),
    ],
)
def test_which_lines_are_tasks(make_vault, text, lines):
    assert [box.line for box in parse_note(text).checkboxes] == lines
    vault = make_vault({"n.md": text})
    assert vault.rows("SELECT line FROM tasks ORDER BY line") == [(line,) for line in lines]


def test_an_indented_list_keeps_its_links_and_tags():
    note = parse_note("# H\n\n    - [ ] see [[Plan]] #work\n\ntext\n\n    code [[No]] #no")
    assert ([link.target for link in note.links], note.tags) == (["Plan"], ["work"])


@pytest.mark.parametrize(
    "frontmatter",
    ["tags: a, b", "tags: a b", 'tags: "#a #b"', "Tags: [a, '#b']", "tags:\n  - a\n  - b\n  - A"],
)
def test_every_way_to_write_tags_gives_the_same(frontmatter):
    assert parse_note(f"---\n{frontmatter}\n---\n").tags == ["a", "b"]


def test_tags_in_the_body():
    text = (
        "#a/b, **#bold** `#code` x#no \\#no #1984 #y1984 #読書。 [#no](u) http://x/#no\n# Head #h"
    )
    assert parse_note(text).tags == ["a/b", "bold", "y1984", "読書", "h"]


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("é ==#a== ~~#b~~ ==#c and more== ==so==#d ~~==#e==~~", "abcde"),
        ("|#a|x|\n|-|:-:|\n|é|#b|\n|`|#no`|#c\n\n|#no|", "abc"),
        ("> x|y\n> -|-\n> x|#a", "a"),
        ("==#no and\n\n~~#no or ~#no~ x=#no", ""),
        ("|#no|\n|#no|\n\nx|#no\n---", ""),
        ("http://x/?a=YQ==#no http://x/?a=Yg==#no `==#no==`", ""),
    ],
)
def test_a_tag_right_after_a_mark_that_is_markup(text, tags):
    assert parse_note(text).tags == list(tags)


@pytest.mark.parametrize(
    "frontmatter", ["d: {{date}}", "a: [#a, #b]", "- a\n- b", "a: b: c", "a: 1\n<%* x %>"]
)
def test_unreadable_frontmatter_is_a_problem_and_hides_nothing(frontmatter):
    note = parse_note(f"---\n{frontmatter}\n---\n- [ ] task #tag")
    assert "frontmatter" in note.frontmatter_problem
    assert (len(note.checkboxes), note.tags) == (1, ["tag"])


def test_unclosed_frontmatter_is_a_problem_but_a_rule_is_not():
    assert "closing" in parse_note("---\ntitle: x\n- [ ] task").frontmatter_problem
    assert parse_note("---\nJust a rule above prose.").frontmatter_problem is None


def test_values_keep_what_was_typed():
    source = "content: no\nat: 12:30\nzip: 01234\nd: 2026-02-30\n2026: yes\nn: 4.5\nt: true\ne:\n"
    assert read_properties(source + "who: [[Sam]]\nq: '4'") == {
        "content": "no",
        "at": "12:30",
        "zip": "01234",
        "d": "2026-02-30",
        "2026": "yes",
        "n": 4.5,
        "t": True,
        "e": None,
        "who": "[[Sam]]",
        "q": "4",
    }


def test_frontmatter_limits():
    assert len(read_properties("a: " + "x" * ((1 << 20) - 10))["a"]) > 1_000_000
    bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
        f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]\n" for i in range(1, 12)
    )
    for source in ("a: " + "x" * (1 << 20), bomb):
        with pytest.raises(VaultError, match="1 MB"):
            read_properties(source)
    assert read_properties("a: " + "[" * 99 + "]" * 99)
    for source in ("a: " + "[" * 200_000, "a: " + "[" * 101 + "]" * 101, "a: &a [*a]"):
        with pytest.raises(VaultError, match="nest"):
            read_properties(source)


def test_meta_dates_and_title():
    note = parse_note(
        "---\nCreated: 2026-03-01T09:00\nmodified: 2026-02-30\nupdated: 2026/3/4\n---"
    )
    assert meta_dates(note) == ("2026-03-01", "2026-03-04")
    assert title_of(parse_note("---\nTitle: Named\n---\n# Heading")) == "Named"
    assert title_of(parse_note("# Heading ##\n")) == "Heading"
    assert title_of(parse_note("## First\n# Later")) is None


def test_links_know_where_their_targets_are_written():
    text = (
        "---\nup: '[[Émile''s|x]]'\n---\n"
        "é [[ A#h |alias]] ![[b.png\\|20]] [t](<c d.md> 'title') [](e%20f.md) [![i](g.png)](h)\n"
        "[ref][r] [web](https://example.com) `[[code]]`\n\n[r]: ../i.md\n[unused]: j.md\n"
    )
    lines = text.split("\n")
    found = [(k.target, lines[k.line - 1][k.start : k.stop]) for k in parse_note(text).links]
    assert found == [
        *[("Émile's", "Émile''s"), ("A#h", "A#h"), ("b.png", "b.png"), ("c d.md", "c d.md")],
        *[("e f.md", "e%20f.md"), ("g.png", "g.png"), ("h", "h"), ("../i.md", "../i.md")],
    ]


PIECES = st.sampled_from(
    [
        *"\n\n\n\t é📅#[]()!|<>`$*\\:'\"&",
        *[
            "---\n",
            "- [ ] ",
            "    ",
            "[[",
            "]]",
            "%%",
            "```",
            "> ",
            "a",
            "b: ",
            "<!--",
            "](",
            "=\n",
        ],
    ]
)


@given(st.lists(PIECES, max_size=40).map("".join))
def test_any_text_parses_and_line_ends_make_no_difference(text):
    note = parse_note(text)
    assert parse_note(text.replace("\n", "\r\n")) == note == parse_note(text.replace("\n", "\r"))
    lines = text.split("\n")
    assert all(lines[box.line - 1] == box.text for box in note.checkboxes)
    assert all(link.stop <= len(lines[link.line - 1]) for link in note.links)
    tasks = [(item.line, item.parent) for item in note.list_items if item.symbol]
    assert tasks == [(box.line, box.parent) for box in note.checkboxes]


def test_text_that_is_stored_once_for_each_item_is_bounded():
    with pytest.raises(VaultError, match="1 MB"):
        read_properties(f"? {'K' * 2000}\n: [{'a,' * 2000}]")
    note = parse_note("paragraph " * 2000 + "\n---\n- [ ] under a rule")
    assert len(note.checkboxes[0].heading) == 1000


def test_an_unquoted_link_may_hold_a_comma():
    properties = read_properties("by: [[Smith, Jo]]\nat: [[1.5, -2]]")
    assert properties == {"by": "[[Smith, Jo]]", "at": [[1.5, -2]]}


@settings(max_examples=300)
@given(st.lists(PIECES | st.sampled_from(["\n- ", "\n\t- ", "[[A]]"]), max_size=40).map("".join))
def test_a_text_parsed_in_pieces_gives_the_same(text):
    text += "\n" * 200
    whole = parse_note(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(events, "_PIECE_SIZE", 5)
        patch.setattr(scan, "LONGEST_WHOLE", 0)
        patch.setattr(scan, "MOST_RECORDS", 150)
        in_pieces = parse_note(text)
    assert in_pieces == whole
    assert [item[:4] for item in in_pieces.list_items] == [item[:4] for item in whole.list_items]


def test_of_a_note_with_too_many_records_only_the_headings_are_read(make_vault, monkeypatch):
    monkeypatch.setattr(scan, "MOST_RECORDS", 43)
    fits = "# Head\n" + "- [ ] [[Plan]]\n" * 10
    vault = make_vault({"fits.md": fits, "over.md": fits + "#tag", "Plan.md": ""})
    assert vault.rows("SELECT DISTINCT path FROM tasks") == [("fits.md",)]
    assert vault.rows("SELECT count(*) FROM headings") == [(2,)]
    assert vault.rows("SELECT path FROM problems") == [("over.md",)]
    assert call(vault, "move_note", path="Plan", to="New")["not_rewritten"] == ["over.md"]


@pytest.mark.parametrize("text", ["List<T>\n===\n", "> List<T>\n> ===\n"])
def test_an_underlined_heading_keeps_its_last_bracket(text):
    assert [heading.text for heading in parse_note(text).headings] == ["List<T>"]
