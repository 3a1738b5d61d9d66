import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from vaultindex.errors import VaultError
from vaultindex.formats.markdown.frontmatter import read_properties
from vaultindex.formats.markdown.frontmatter_edit import set_lines, set_properties
from vaultindex.formats.markdown.note import parse_note
from vaultindex.formats.markdown.yaml_writing import yaml_value

TRICKY = "-?:,[]{}#&*!|>'\"%@`~=<.+_ \t\n\\019exobyn\x85\xa0\u2028é📅"
texts = st.text(TRICKY, max_size=6) | st.text(max_size=6)
numbers = st.integers(-(10**15), 10**15) | st.floats(-1e15, 1e15)
values = st.recursive(
    texts | numbers | st.booleans(),
    # Not [[x]], which is read as a wikilink.
    lambda inner: st.lists(inner, min_size=2, max_size=3) | st.dictionaries(texts, inner),
    max_leaves=4,
)


def fenced(source):
    return f"---\n{source}---\nbody\n"


@pytest.mark.parametrize(
    ("value", "written"),
    [
        ("Fix it, now", "Fix it, now"),
        ("https://a.example/b?c#d", "https://a.example/b?c#d"),
        ("1.2.3", "1.2.3"),
        ("Fix: login", '"Fix: login"'),
        ("#42", '"#42"'),
        ("[[Sam]]", '"[[Sam]]"'),
        (["a", "b, c", 1, None, True], '[a, "b, c", 1, null, true]'),
        ({"a": []}, "{a: []}"),
        ("a\n---", '"a\\n---"'),
        (1e-7, "0.0000001"),
        *((text, f'"{text}"') for text in ("", "No", "12:30", "01234", "1e3", "0o7", "2026-03-01")),
    ],
)
def test_a_value_is_quoted_only_where_it_must_be(value, written):
    assert yaml_value(value) == written


@settings(max_examples=150)
@given(values)
def test_a_value_reads_back_in_both_yaml_versions(value):
    line = f"key: {yaml_value(value)}"
    assert len(line.splitlines()) == 1
    assert yaml.safe_load(line) == read_properties(line) == {"key": value}


def test_nesting_is_limited():
    value = "x"
    for _ in range(32):
        value = [value]
    assert yaml_value(value).count("[") == 32
    with pytest.raises(VaultError, match="32 levels"):
        yaml_value([value])


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("source", "changes", "expected"),
    [
        (
            'zip: 01234\nat: 12:30\n# why\nstatus: draft\nwho: "[[Sam]]"\n',
            {"status": "done"},
            'zip: 01234\nat: 12:30\n# why\nstatus: done\nwho: "[[Sam]]"\n',
        ),
        ("a:   it's  # don't\n", {"a": "b"}, "a:   b  # don't\n"),
        ('a: \'x # y\' # z\n"b": "x"\n', {"a": "it's", "b": "y"}, "a: 'it''s' # z\n\"b\": \"y\"\n"),
        ("a: # soon\n", {"a": 1}, "a: 1 # soon\n"),
        ("a: 1\n", {"a": True}, "a: true\n"),
        ("a:   [ x ]\n", {"a": ["x"]}, "a:   [ x ]\n"),
        ("Tags: a\n", {"tags": ["b"]}, "Tags: [b]\n"),
        (
            "a: 1\n",
            {"due": "2026-04-01", "b": "2026-02-30"},
            'a: 1\ndue: 2026-04-01\nb: "2026-02-30"\n',
        ),
        ("a:\n- 'x' # kept\n# above\n- z\n", {"a": ["x", "w"]}, "a:\n- 'x' # kept\n# above\n- w\n"),
        ("a:\n  - x # one\n  - z\n", {"a": ["z"]}, "a:\n  # one\n  - z\n"),
        ("a:\n- |\n  # text\n- z\n", {"a": ["z"]}, "a:\n- z\n"),
        ("a: # one\n  - x # two\n", {"a": 1}, "a: 1 # one\n  # two\n"),
        ("a: 1 # of a\nb: 2\n", {"a": None}, "b: 2\n"),
        ("a:\n  - x\n\n# next\nb: 1\n", {"a": None}, "\n# next\nb: 1\n"),
        ("a:\n  x: 1 # one\n  z: 2\n", {"a": {"x": 1, "w": 3}}, "a:\n  x: 1 # one\n  w: 3\n"),
        ("a:\n  b: 1\n", {"b": 2}, "a:\n  b: 1\nb: 2\n"),
        ("a: |\n  b: 1\n\n  # text\nb: 2\n", {"a": "x"}, "a: x\nb: 2\n"),
        ("a: [\n  x,\n]\nb: 2\n", {"a": []}, "a: []\nb: 2\n"),
        ("  a: 1\n", {"b": 2}, "  a: 1\n  b: 2\n"),
        ("a: 1\n", {"gone": None}, "a: 1\n"),
    ],
)
def test_only_the_named_keys_change(source, changes, expected, end):
    edited = set_properties(fenced(source).replace("\n", end), changes)
    assert edited == fenced(expected).replace("\n", end)


def test_frontmatter_is_added_only_when_there_is_something_to_set():
    assert set_properties("text\r\n", {"a": 1}) == "---\r\na: 1\r\n---\r\ntext\r\n"
    assert set_properties("text", {"a": None}) == "text"
    assert set_properties("---\n---", {"a": 1}) == "---\na: 1\n---"


@pytest.mark.parametrize(
    "text",
    [
        fenced("a: &x 1\nb: *x\n"),
        fenced("{a: 1, b: 2}\n"),
        fenced("subject: Fix: login\n"),
        fenced("- a\n"),
        "---\na: 1\n\nno closing line\n",
    ],
)
def test_an_edit_that_would_not_read_back_is_refused(text):
    with pytest.raises(VaultError):
        set_properties(text, {"a": 2})


def test_lines_can_be_set_beside_text_that_is_not_yaml():
    source = "subject: Fix: login\nmetadata_pr: #42\ntags:\n  - a\nowner: x\nowner: y\n"
    edited = set_lines(fenced(source), {"metadata_pr": '"#43"', "tags": "[b]", "owner": None})
    assert edited == fenced('subject: Fix: login\nmetadata_pr: "#43"\ntags: [b]\n')


LINES = ["a: 1", "b:", "  - x", "- y", "  c: 2", "# note", "", "d: |", "  text", "e: [", "]", "'"]


@settings(max_examples=100)
@given(st.lists(st.sampled_from(LINES), max_size=6), st.sampled_from("abdz"), st.none() | values)
def test_any_frontmatter_is_edited_as_asked_or_refused(lines, key, value):
    text = fenced("".join(line + "\n" for line in lines))
    assert set_lines(text, {key: "1"}).endswith("---\nbody\n")
    try:
        edited = set_properties(text, {key: value})
    except VaultError:
        return
    expected = parse_note(text).properties | {key: value}
    if value is None:
        del expected[key]
    assert parse_note(edited).properties == expected
    assert edited.endswith("---\nbody\n")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("status: pending # waiting on legal\n", "status: done # waiting on legal\n"),
        ('status: "a # b"   #why\n', "status: done   #why\n"),
        ("status: # none yet\n", "status: done # none yet\n"),
        ("status:\n  - a\n  # or\n  - b\n", "status: done\n  # or\n"),
        ("status: |\n  # text\n", "status: done\n"),
        ('{"status": "a"}\n', '{"status": "done"}\n'),
    ],
)
def test_a_set_line_keeps_its_comments(old, new):
    assert set_lines(fenced(old), {"status": "done"}) == fenced(new)


@pytest.mark.parametrize(
    ("old", "changes", "new"),
    [
        ('{\n  "a": 1.0,\n  "b": [\n 1]\n}', {"B": "é"}, '{\n  "a": 1.0,\n  "b": "é"\n}'),
        ('{\r\n  "a": 1\r\n}', {"b": [True]}, '{\r\n  "a": 1,\r\n  "b": [true]\r\n}'),
        ('{\n  "a": "},",\n  "b": 2\n}', {"a": None}, '{\n  "b": 2\n}'),
        ('{\n  "a": 1,\n  "b": null\n}', {"b": None}, '{\n  "a": 1\n}'),
        ('{"a": 1}', {"a": None, "b": {"c": 2}}, '{"b": {"c": 2}}'),
    ],
)
def test_json_frontmatter_stays_json(old, changes, new):
    assert set_properties(fenced(old + "\n"), changes) == fenced(new + "\n")


@settings(max_examples=50)
@given(st.dictionaries(st.sampled_from("abc"), st.integers(0, 9)), st.sampled_from("abz"), texts)
def test_any_json_object_takes_any_text(old, key, value):
    edited = set_properties(fenced(json.dumps(old, indent=2) + "\n"), {key: value})
    assert json.loads(edited[4 : edited.rindex("---\n")]) == old | {key: value}
