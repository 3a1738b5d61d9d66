import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from vaultindex.errors import VaultError
from vaultindex.formats.agent_task.editing import with_fields, with_ids
from vaultindex.formats.agent_task.parsing import id_in_name, parse_task_file
from vaultindex.formats.markdown.frontmatter import split_frontmatter
from vaultindex.formats.markdown.note import parse_note
from vaultindex.index.rows.agent_tasks import agent_task_rows


def parsed(lines):
    return parse_task_file(f"---\n{lines}\n---\n")


@pytest.mark.parametrize(
    ("written", "subject"),
    [
        ("Fix: login", "Fix: login"),
        ("Fix bug #42", "Fix bug #42"),
        ("[WIP] tidy", "[WIP] tidy"),
        ("[draft]", "[draft]"),
        ("007", "007"),
        ("null", "null"),
        ("* star & {brace}", "* star & {brace}"),
        ('"Save" is not "Apply"', '"Save" is not "Apply"'),
        ('"unclosed', '"unclosed'),
        (r'"C:\Users"', r'"C:\Users"'),
        ('"Fix: login" # why', "Fix: login"),
        (r'"two\nlines"', "two\nlines"),
        ("'it''s'", "it's"),
        (">-\n  folded by\n  an editor", "folded by an editor"),
        ("wrapped by\n  an editor", "wrapped by an editor"),
    ],
)
def test_a_value_is_its_own_text_unless_properly_quoted(written, subject):
    task = parsed(f"subject: {written}")
    assert (task.subject, task.problems) == (subject, [])


@pytest.mark.parametrize(
    "lines",
    [
        "tags: [a, b c]\nblockedBy: [1, 2]",
        'tags:\n  - a\n  - "b c"\nblockedBy:\n  - 1\n  - "2"',
        "tags:\n- a\n# why\n\n- b c # too\nblockedBy: # these\n- 1\n- 2",
        "Tags: a, b c\nblockedby: #1, #2",
        "tags: [ 'a' , \"b c\", a, ] # why\nblockedBy:[1,2]",
        "tags: [\n  a,\n  b c\n]\nblockedBy: [1,\n  2]",
    ],
)
def test_lists_in_every_style(lines):
    task = parsed(lines)
    assert (task.tags, task.blocked_by, task.problems) == (["a", "b c"], [1, 2], [])


@pytest.mark.parametrize("written", ["in_progress", "In Progress", '"in-progress" # since May'])
def test_status_spellings(written):
    assert parsed(f"status: {written}").status == "in_progress"


@pytest.mark.parametrize(
    ("name", "number"),
    [
        ("7.md", 7),
        ("007-Fix it.MD", 7),
        ("2026-plans.md", 2026),
        ("9" * 15 + ".md", 10**15 - 1),
        ("9" * 16 + ".md", None),
        ("2026-03-18.md", None),
        ("2026-03-18-retro.md", None),
        ("7 wonders.md", None),
    ],
)
def test_id_in_name(name, number):
    assert id_in_name(name) == number


def test_an_edit_touches_only_its_own_lines():
    text = "---\r\nTags:\r\n  - a\r\n# kept\r\nstatus:pending\r\nstray\r\npr: #42\r\n---"
    assert with_fields(text, {"tags": ["b"], "status": "completed", "owner": "Fix: it"}) == (
        "---\r\ntags: [b]\r\n# kept\r\nstatus: completed\r\nstray\r\npr: #42\r\n"
        'owner: "Fix: it"\r\n---'
    )


@pytest.mark.parametrize(
    ("old", "value", "new"),
    [
        ("status: pending  # waiting on legal", "completed", "{}completed  # waiting on legal"),
        ("status: pending #waiting", "completed", "{}completed #waiting"),
        ("status: 'pending' # it's 'late'", "completed", "{}completed # it's 'late'"),
        ("blockedBy: [1] #Kim's", [1, 2], "{}[1, 2] #Kim's"),
        ("blockedBy: #1, #2", [1], "{}[1]"),
        ("tags: # mine\n  - a # first\n  # old\n  - b", ["c"], "{}[c] # mine\n# first\n# old"),
        ('tags: ["a # b", #c]', ["d"], "{}[d]"),
        ("owner: kim # until May", "sam", "{}sam\n# until May"),
        ("owner: kim # until May", None, "# until May"),
        ('subject: "Fix # 1" # why', "New", "{}New\n# why"),
        ("subject: Fix bug #42", "New", "{}New"),
        ("subject: |\n  # text\n  more", "New", "{}New"),
    ],
)
def test_comments_outlive_the_value(old, value, new):
    key = old.partition(":")[0]
    text = with_fields(f"---\n{old}\n---\n", {key: value})
    assert text == f"---\n{new.format(f'{key}: ')}\n---\n"
    task = parse_task_file(text)
    assert (task.fields() | {"blockedBy": task.blocked_by})[key] == value
    assert parsed(old).problems == task.problems == []


def test_quotes_that_telos_can_strip_are_preferred():
    assert """subject: 'Say: "hi"'\n""" in with_fields("---\n---\n", {"subject": 'Say: "hi"'})


def test_a_list_that_cannot_be_read_is_not_overwritten():
    with pytest.raises(VaultError, match='"the API" is not a task id'):
        with_ids("---\nblockedBy: [1, the API]\n---\n", "blockedBy", add=[2])


AWKWARD = st.lists(
    st.sampled_from([*" \t\n\r\"'\\#:,-[]{}|>a1\x85\u2028é", "---", "null", "2026-03-06"])
    | st.characters(codec="utf-8"),
    max_size=8,
).map("".join)


@settings(max_examples=150)
@given(AWKWARD, AWKWARD, st.lists(AWKWARD.filter(str.strip), max_size=3, unique=True))
def test_what_is_written_reads_back_here_and_as_yaml(subject, note, tags):
    fields = {"subject": subject, "owner": note, "tags": tags, "metadata_note": note}
    text = with_fields("---\nid: 1\n---\n", fields)
    task = parse_task_file(text)
    assert (task.subject, task.owner, task.tags) == (subject, note, tags)
    assert (task.metadata, task.problems) == ({"note": note}, [])
    assert yaml.safe_load(split_frontmatter(text).source) == {"id": 1, **fields}
    assert text.count("\n") == 7


KEYS = st.sampled_from(
    ["id: ", "subject: ", "status: ", "tags:", "blockedBy: ", "metadata_a:", "  ", "- "]
)


@settings(max_examples=150)
@given(st.lists(st.tuples(KEYS, AWKWARD).map("".join), max_size=6))
def test_any_frontmatter_is_indexed_and_can_be_updated(lines):
    text = "---\nid: 1\nsubject: s\n" + "".join(f"{line}\n" for line in lines) + "---\n"
    assert len(agent_task_rows("1.md", parse_note(text))["agent_task_files"]) == 1
    before, after = parse_task_file(text), parse_task_file(with_fields(text, {"owner": "kim"}))
    assert after.fields() == before.fields() | {"owner": "kim"}


@pytest.mark.parametrize(
    "unit", ['"', "'", " ", '"a" ', "', ", " #", "\\", "\n  - a", "\n\n  a", "\n#"]
)
def test_long_runs_finish(unit):
    assert parsed(f"id: 1\ntags: [x{unit * 30_000}y]\nsubject: x{unit * 30_000}").id == 1


@pytest.mark.parametrize(
    ("written", "owner"),
    [("bob # me", "bob"), ("~ # nobody", ""), ("agent #2", "agent #2"), ('"a # b" # c', "a # b")],
)
def test_a_comment_is_no_part_of_an_owner(written, owner):
    assert parsed(f"owner: {written}").owner == owner
