import pytest

from vaultindex.formats.markdown.note import parse_note
from vaultindex.formats.markdown.records import CodeBlock, InlineQuery, ListItem


def test_list_items():
    note = parse_note(
        "---\na: 1\n---\n- é\n  more ^x\n\t- [/] sub\n\n\t  later\n\n"
        "1) [ ]\n\n> * a<b>\n>   + in\n\n%%\n- hidden\n%%\n\n-\u00a0[x]\u00a0pasted"
    )
    assert note.list_items == [
        ListItem(4, 2, 8, None, 4, None, "é\nmore ^x"),
        ListItem(6, 3, 8, 4, 4, "/", "sub\n\nlater"),
        ListItem(10, 1, 10, None, 10, " ", ""),
        ListItem(12, 1, 13, None, 12, None, "a<b>"),
        ListItem(13, 1, 13, 12, 12, None, "in"),
        ListItem(19, 1, 19, None, 19, "x", "pasted"),
    ]


def test_code_blocks():
    note = parse_note(
        "> ```Tasks x\n> not done\n>\n> ```\n\n- ~~~\n  a\n  ~~~\n\n"
        "%%\n```hidden\n```\n%%\n\n    indented\n\n```open\nb\n"
    )
    assert note.code_blocks == [
        CodeBlock(1, 4, "tasks", "not done\n\n", "> "),
        CodeBlock(6, 8, "", "a\n", "- "),
        CodeBlock(17, 18, "open", "b\n", ""),
    ]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("x\n\na\nb ^id\n\nc", [(3, 4, 4)]),
        ("a\n^id", [(1, 2, 2)]),
        ("| a |\n|---|\n\n^id\n", [(1, 2, 4)]),
        ("```\ncode\n```\n^id", [(1, 3, 4)]),
        ("- a\n- b ^id\n  - c\n\n- d", [(2, 3, 2)]),
        ("> a\n> b ^id\n>\n> c", [(1, 4, 2)]),
        ("# Head ^id", [(1, 1, 1)]),
        ("![[a.png]]^id", [(1, 1, 1)]),
        ("x^id\n\na ^id\nb\n\n```\na ^id\n```\n$$\nx ^id\n$$", []),
    ],
)
def test_the_lines_that_a_block_id_names(text, found):
    assert parse_note(text).block_ids == [("id", *lines) for lines in found]


def test_inline_queries_and_the_lines_of_tags():
    note = parse_note("---\ntags: [p, 1984]\n---\né `= this.a` `x` #a\n`` $=dv\n.b `` #b #a")
    assert note.inline_queries == [
        InlineQuery(4, 2, 4, 12, "= this.a"),
        InlineQuery(5, 0, 6, 5, "$=dv .b"),
    ]
    assert note.place_body_tags() == [(4, "a", 17), (6, "b", 6), (6, "a", 9)]
    assert note.tags == ["p", "a", "b"]


def test_links_keep_the_text_that_they_show():
    note = parse_note('---\nup: "[[A|a]]"\n---\n[[B]] [[C\\|c]] ![*d*](D.png)')
    assert [link.display for link in note.links] == ["a", None, "c", "*d*"]
