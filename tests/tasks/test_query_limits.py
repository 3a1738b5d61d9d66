"""Each limit from both sides, and fuzzing of the parsers."""

from contextlib import suppress
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import call
from vaultindex.calls.call import Call
from vaultindex.errors import VaultError
from vaultindex.formats.tasks.settings import TaskSettings
from vaultindex.tasks.query import filter_parser, search
from vaultindex.text.js_regex import compile_literal, compile_pattern

# Task number n has the tag of each bit of n.
BITS = "".join(
    f"- [ ] {n} {' '.join(f'#{tag}' for bit, tag in enumerate('abc') if n >> bit & 1)}\n"
    for n in range(8)
)
EVERY = set(range(8))
HAS = {tag: {n for n in EVERY if n >> bit & 1} for bit, tag in enumerate("abc")}
OPERATORS = {"AND": set.intersection, "OR": set.union, "XOR": set.symmetric_difference}


@pytest.fixture
def vault(make_vault):
    return make_vault({"a.md": BITS})


def numbers(vault, query):
    return {int(task["description"][0]) for task in call(vault, "query_tasks", query=query)}


def test_a_query_of_64_kb(vault):
    query = "has tag #a\n#".ljust(64 * 1024, "x")
    assert numbers(vault, query) == HAS["a"]
    with pytest.raises(VaultError, match=r"^Query line 2, .*64 KB"):
        numbers(vault, query[:-1] + "é")


@pytest.mark.parametrize(
    "query",
    [
        "\n".join(f"tags do not include {n}" for n in range(2600)),
        " OR ".join(["(todo)", *(f"(id includes {n})" for n in range(2900))]),
        "XOR".join(["(todo)"] * 7001),
        "description does not include " + "x%" * 32_000,
        "NOT " * 16_000 + "(todo)",
        "sort by due\n" * 5000,
    ],
    ids=["lines", "or", "xor", "text", "not", "sorts"],
)
def test_long_queries_inside_the_limit_work(vault, query):
    assert numbers(vault, query) == EVERY


def nested(steps):
    """A line that is one level deeper for each step, and the tasks that it finds."""
    line, tasks = "(has tag #a)", HAS["a"]
    for operator, tag, negated, on_the_left in steps:
        inner, tasks = (f"NOT ({line})", EVERY - tasks) if negated else (f"({line})", tasks)
        sides = [inner, f"(has tag #{tag})"]
        line = f" {operator} ".join(sides if on_the_left else reversed(sides))
        tasks = OPERATORS[operator](tasks, HAS[tag])
    return line, tasks


def test_100_levels_of_brackets(vault):
    steps = [(list(OPERATORS)[n % 3], "abc"[n % 5 % 3], n % 2, False) for n in range(100)]
    line, tasks = nested(steps[:99])
    assert numbers(vault, f"{line}\ngroup by tags\nlimit 9\nlimit groups 9") == tasks
    with pytest.raises(VaultError, match=r"^Query line 1, .*100 levels"):
        numbers(vault, nested(steps)[0])


def test_a_line_that_is_deep_on_every_side(vault):
    line = "(is not blocked)"
    for depth in range(11):
        line = f"({line}XOR{line.replace('blocked', 'blocking', 1)})" if depth else f"({line})"
    assert numbers(vault, f"NOT {line}\ngroup by tags\nlimit 9\nlimit groups 9") == EVERY


def test_any_nesting_means_what_it_says(vault):
    step = st.tuples(st.sampled_from(list(OPERATORS)), st.sampled_from("abc"), *[st.booleans()] * 2)

    @settings(max_examples=60)
    @given(st.lists(step, max_size=30))
    def check(steps):
        line, tasks = nested(steps)
        assert numbers(vault, line) == tasks

    check()


@pytest.mark.parametrize("limit", ["", "limit 9", "limit groups 9"])
def test_16_sort_lines_and_16_group_lines(vault, limit):
    sorts = "".join(f"sort by tag {n + 1}\n" for n in range(16))
    query = f"{limit}\nview columns by folder\n{sorts}" + "group by status\n" * 16
    assert numbers(vault, query) == EVERY
    for one_more in ("sort by path", "group by path"):
        with pytest.raises(VaultError, match=r"^Query line 35, .*limit of 16"):
            numbers(vault, query + one_more)


@pytest.mark.parametrize("use", ["preset {}\n", "{{{{preset.{}}}}}\n"])
def test_presets_cannot_loop_or_explode(make_vault, use):
    presets = {f"p{n}": use.format(f"p{n + 1}") * 9 for n in range(30)}
    presets |= {"p30": "todo", "loop": use.format("loop")}
    vault = make_vault({"a.md": BITS}, {"presets": presets})
    assert numbers(vault, use.format("p27")) == EVERY
    with pytest.raises(VaultError, match=r"^Query line 1, .*64 KB"):
        numbers(vault, use.format("p0"))
    with pytest.raises(VaultError, match=r"^Query line 1, .*include itself"):
        numbers(vault, use.format("loop"))


def test_a_runaway_regex_is_stopped_and_named(make_vault, monkeypatch):
    vault = make_vault({"a.md": f"- [ ] 1 {'a' * 60}!\n"})
    with pytest.raises(VaultError, match=r"^Query line 2, .*repeats a repetition"):
        numbers(vault, "not done\ndescription regex matches /(a+)+$/")
    with monkeypatch.context() as patch:
        patch.setattr(search, "TIME_LIMIT", 0.1)
        with pytest.raises(VaultError, match=r"^Query line 2, .*ran past the limit"):
            numbers(vault, "not done\ndescription regex matches /(a|aa)+$/")
    assert numbers(vault, "description regex matches /a+!/") == {1}


def test_a_statement_that_runs_too_long_is_stopped(vault, monkeypatch):
    monkeypatch.setattr(search, "TIME_LIMIT", 0.1)
    with pytest.raises(VaultError, match="The query ran past the limit"):
        numbers(vault, "group by tags\n" * 16)


@pytest.mark.parametrize(("fits", "too_much"), [("a" * 500, "a" * 501), ("a{1000}", "a{1001}")])
def test_the_size_of_a_regex(fits, too_much):
    assert compile_literal(f"/{fits}/").search("a" * 1000)
    with pytest.raises(VaultError, match="limit"):
        compile_literal(f"/{too_much}/")


@pytest.mark.parametrize(
    ("literal", "matching", "other"),
    [
        (r"/^\w+$/", "cafe", "café"),
        (r"/caf\b/", "café", "cafe"),
        (r"/^\d$/", "3", "٣"),
        (r"/a\sb/", "a\u00a0b", "a_b"),
        (r"/^[\W-]$/", "é", "e"),
        (r"/^[\d-x]$/", "-", "e"),
        (r"/^[a&&b[]$/", "[", "c"),
        (r"/^[^]$|x[]/", "a", "xx"),
        (r"/a{,2}|b{e<=1}/", "a{,2}", "aa"),
        (r"/(x)?a\1b/", "ab", "axb"),
        (r"/\ud83d\udcc5\x21\u0021/", "📅!!", "📅"),
        (r"/\u{1F4C5}\p{Script=Han}/u", "📅書", "📅a"),
        (r"/\A\Z/", "AZ", ""),
        (r"/straße/i", "STRAßE", "strasse"),
        (r"/b/y", "ba", "ab"),
    ],
)
def test_regexes_mean_what_they_do_in_javascript(literal, matching, other):
    assert compile_literal(literal).search(matching)
    assert not compile_literal(literal).search(other)


@given(st.lists(st.sampled_from([*r"\[](){}^$.|?*+-,:=!<>019abdkpuxcW", "(?<", r"\u", "{2}"])))
def test_any_regex_compiles_or_is_refused(pieces):
    with suppress(VaultError):
        compile_literal(f"/{''.join(pieces)}/u").search("ab-1")


@pytest.mark.parametrize(
    ("source", "flags", "matches"),
    [
        ("a$", "", False),
        ("a$", "m", True),
        ("^b", "m", True),
        ("a.b", "", False),
        ("a.b", "s", True),
    ],
)
def test_line_breaks_mean_what_they_do_in_javascript(source, flags, matches):
    assert bool(compile_pattern(source, flags).search("a\rba\n")) == matches


def test_any_query_is_answered_or_refused(vault):
    words = """not done due before today ( ) [ ] " { } {{ }} \\ AND or NOT XOR sort by group limit 5
        tag tags reverse property is includes regex matches /a/ / preset this_file # has path
        priority status.type view columns query.file.path hide 99999999999999999999999"""
    pieces = st.sampled_from([*words.split(), "\n", "\0", "\ud800"]) | st.text(max_size=3)

    @settings(max_examples=80)
    @given(st.lists(pieces, max_size=9), st.sampled_from([" ", ""]))
    def check(chosen, gap):
        with suppress(VaultError):
            assert numbers(vault, gap.join(chosen)) <= EVERY

    check()


def test_compiling_regexes_counts_towards_the_time_limit(vault, monkeypatch):
    clock = iter(range(0, 1000, 2))  # Each one takes two seconds.
    monkeypatch.setattr(filter_parser, "monotonic", lambda: next(clock))
    lines = [f"description regex does not match /x{n}/" for n in range(9)]
    assert numbers(vault, "\n".join(lines[:1] * 9)) == EVERY
    with pytest.raises(VaultError, match=r"^Query line 4, .*compiling.*limit of 5 s"):
        numbers(vault, "\n".join(lines))


class GaveUp(BaseException):
    pass


@pytest.mark.parametrize(
    "query", ["group by tags\n" * 16, "description regex matches /b/"], ids=["sql", "regex"]
)
def test_a_cancelled_query_stops(vault, query):
    statements = []

    def check_cancelled():
        if statements:
            raise GaveUp

    def run(db):
        call = Call(check_cancelled=check_cancelled)
        with call.active(), search.Search(db, TaskSettings(), datetime.now()) as running:
            running.parse(query)
            statements.append(running.plan([]).page(["t.line"], 0, -1))
            with pytest.raises(GaveUp):
                running.rows(statements[0])

    vault.read(run)
    assert numbers(vault, "has tag #a") == HAS["a"]
