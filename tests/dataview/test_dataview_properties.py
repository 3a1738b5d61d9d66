"""Seeded random queries: narrowing changes no answer, and no text breaks the parser."""

import json
import os
import random
import re
from datetime import datetime
from itertools import product
from pathlib import Path

from tests.support import call
from vaultindex.dataview import batches, engine, flattening, items, page_narrowing, steps
from vaultindex.dataview.conditions import Conditions
from vaultindex.dataview.engine import Engine
from vaultindex.errors import VaultError
from vaultindex.views import rows

HERE = Path(__file__).parent
VALUES = (
    *("1", "1.0", "2", "-3", "a", "A", '"1"', "true", "null", "", "2026-03-01", "2026-03-20"),
    *("2026-02-30", "2026-03-20T09:00", "3 days", '"[[n1]]"', "[[n2]]", "[1, a]", "1, 2"),
    *("['say \"k\"']", "{\u212aey: 1}", "{a: 1}"),
    *('"[[N1|x]]"', '"[[#Plan B]]"', '"[[]]"', '"[[n\u200b1]]"', '["[[./n2.md]]", 1]'),
)
CONSTANTS = ("1", "2", '"a"', "null", "true", "date(today)", "date(2026-03-20)", "[[n1]]", "this.a")
TASK_ENDS = (
    *("", "📅 2026-03-01", "📅 2026-03-20", "📅 2026-02-30", "[due:: 2026-03-20]", "[due:: soon]"),
    *("[due::]", "(dueday:: 2026-03-01)", "✅ 2026-03-01📅 2026-03-20", "[completed:: 1]"),
    *("✅ 2026-03-20", "📅 2026-03-01⌛ 2026-03-20", "[compday:: 2026-03-20]"),
    *("[a:: 1]", "[file:: 1]", "✅ soon ✅2026-03-01", "✅ 2026-02-29", "✅ 2026-13-01"),
    *("#t/u", "#T \u212aeep", "\n  keep ⏳ 2026-03-20", "[B:: a]"),
    *("^id", "^id\n  more", "[blockId:: 1]", "[parent:: 1]", "[[n1]]", "\n  [x](n1.md)", "a:: 2"),
    *(
        "#\u200bT",
        "[**a**:: 1]",
        "\n  ```\n  [a:: 2]\n  ```",
        "[status:: /]",
        "~~~ [a:: 1]",
        "[[#Plan B]]",
        "[[N0]]",
        "[a:: ✅ 2026-03-01]",
        "(a:: 1)⏳ 2026-03-20",
        "[a:: 1] ✅ 2026-03-01",
        "[a\n  :: 1]",
    ),
)
SHORTCUTS = (
    *('contains(file.name, "1")', 'file.name = "n1"', "file.path = this.file.path", 'status = "/"'),
    *('icontains(file.path, "N2")', 'startswith(file.name, "n2")', 'status != "x"', "file = 1"),
    *('contains(file.tags, "#t")', 'econtains(file.etags, "#t/u")', 'contains(tags, "#t")'),
    *('icontains(text, "keep")', 'contains(text, "Do #")', 'econtains(tags, "#T")', "scheduled"),
    *("contains(file.outlinks, [[n1]])", "contains(file.outlinks, this.file.link)", "completion"),
    *("contains(file.outlinks, [[n31]])", "file.day = date(2026-03-20)", "!completion"),
    *("file.mday = this.file.mday", "this.file.mtime < file.mtime", "file.cday <= this.file.cday"),
    *("file.mtime <= this.file.mtime", "completion >= date(today)", "file.day > date(today)"),
    *("completion = date(2026-03-01)", "date(today) < scheduled", "completion > date(2026-03-01)"),
    *("completion AND completion <= date(2026-03-02)", "length(file.outlinks) = 2"),
    *('startswith(file.tags, "#z")', 'endswith(tags, "z")', 'econtains(text, "keep")'),
    *("file = this.file", "file.link = [[n1]]", "this.file.link = file.link"),
    *('contains(a, "a")', 'icontains(B, "A")', 'contains(a, "y \\"k")', 'icontains(a, "key")'),
    *(
        "a = [[n1]]",
        "contains(B, [[n2]])",
        "this.file.link = a",
        'contains(lower(file.name), "n2")',
    ),
)
ON_ITEMS = (
    *("@blockId", '@blockId = "id"', "@parent", "@parent >= 0", "@lineCount > 1", "@tags", "@a"),
    *("@outlinks", "contains(@outlinks, [[n1]])", "@path = this.file.path", "@a = 2", "!@a"),
    *('contains(@path, "n1")', "@section = [[n1#Plan B]]", "@link = [[n2#^id]]", "@B", "@due"),
    *('meta(@section).subpath = "Plan B"', 'icontains(meta(@header).subpath, "n b")', "!@due"),
    *('startswith(meta(@section).subpath, "Pl")', 'typeof(@due) = "date"', "@due < date(today)"),
    *("!@completed", "@checked", '@status = "/"', "@completion", "@scheduled > date(today)"),
    *('contains(@text, "keep")', 'econtains(@tags, "#T")', "@children", "!@fullyCompleted"),
    *("@a + 1 > 1", "@a = a", "@this", "@a = this.a", "lower(1)", "@file"),
    *('contains(lower(@text), "keep")', "contains(@outlinks, this.file.link)", "@a = [[n1]]"),
)
HEADINGS = ("# Plan B", "## Plan: B!", "# Pla\u200bn B", "# Other", "")


def random_note(draw):
    keys = [key for key in ("a", "B", "due", "day", "scheduled") if draw.random() < 0.6]
    lines = ["---", *(f"{key}: {draw.choice(VALUES)}" for key in keys), "---", ""]
    lines += [f"{key}:: {draw.choice(VALUES)}" for key in ("a", "b") if draw.random() < 0.3]
    lines.append(draw.choice(HEADINGS))
    for indent in ("", "", "  ", "")[: draw.choice((0, 4, 4, 4))]:
        box = draw.choice(("[ ] ", "[x] ", "[X] ", "[/] ", ""))
        end = draw.choice(TASK_ENDS).replace("\n", f"\n{indent}")
        lines.append(f"{indent}- {box}{draw.choice(('Do ', 'Do ', ''))}{end}")
    lines += [
        "",
        *(f"[[n{draw.randrange(33)}]]" for _ in range(2)),
        draw.choice(("", "![[a.png]]")),
    ]
    return "\n".join(lines)


def random_condition(draw, depth=2):
    if depth and draw.random() < 0.6:
        parts = [random_condition(draw, depth - 1) for _ in range(3)]
        words = draw.choices(("AND", "AND", "OR"), k=2)
        return f"({parts[0]} {words[0]} {parts[1]} {words[1]} {parts[2]})"
    if draw.random() < 0.4:
        return draw.choice(SHORTCUTS)
    name = draw.choice(("a", "b", "B", "due", "due", "completed", "checked", 'row["a"]'))
    constant, operator = draw.choice(CONSTANTS), draw.choice(("=", "!=", "<", "<=", ">", ">="))
    return draw.choice(
        (
            *(name, f"!{name}", f"{name} {operator} {constant}", f"{constant} {operator} {name}"),
            *(f"contains({name}, {constant})", f"{name} + 1 > 1", f"{name}.year", "lower(1)"),
            f"any([1], (a) => a = {name})",
        )
    )


def answer(vault, db, query):
    try:
        return Engine(db, vault, "n0.md", datetime(2026, 3, 18)).run(query)
    except VaultError:
        return "error"


def test_narrowing_never_changes_an_answer(make_vault, monkeypatch, long):
    draw = random.Random(1)
    vault = make_vault({f"n{number}.md": random_note(draw) for number in range(30)})
    for name in ("n\u200b1.md", "2026-03-20.md", "x 20260320.md"):
        (vault.root / name).write_text(f"{random_note(draw)} [[n\u200b1]]", "utf-8")
    (vault.root / "a.png").write_bytes(b"")
    for note in sorted(vault.root.glob("*.md")):
        os.utime(note, (1e9, 1.7e9 + 20_000 * draw.randrange(20)))
    queries = [
        draw.choice(("LIST", "TASK", "TABLE a"))
        + "".join(f" WHERE {random_condition(draw, draw.randrange(2))}" for _ in range(count))
        + draw.choice(("", " LIMIT 3", " SORT file.name DESC LIMIT 4", " GROUP BY file.name"))
        for count in draw.choices((1, 1, 2), k=5000 if long else 150)
    ]
    queries += [f"{kind} WHERE {each}" for kind in ("LIST", "TASK") for each in SHORTCUTS]
    queries += [
        f'LIST FROM "" SORT {key} {way} LIMIT 9'
        for key in ("length(file.inlinks)", "file.mtime", "file.ctime", "file.size")
        for way in ("ASC", "DESC")
    ]
    forms = ("{} AND {}", "{} OR {}", "{} OR {} AND {}", "{} OR ({} AND {})")
    pairs = [
        draw.choice(forms).format(*draw.sample(ON_ITEMS, 3)) for _ in range(2000 if long else 40)
    ]
    for condition in (*ON_ITEMS, *pairs):
        queries.append(f"TASK WHERE {condition.replace('@', '')} SORT due, text DESC LIMIT 30")
        queries += [
            f"TABLE T.text FLATTEN file.{field} AS T WHERE {condition.replace('@', 'T.')}"
            for field in ("tasks", "lists")
        ]
    queries += [
        "TABLE T.completion, T.scheduled, T.due FLATTEN file.lists AS T",
        "TABLE link FLATTEN file.outlinks AS link WHERE !link.file",
        "TASK SORT text LIMIT 4",
        "TASK WHERE text SORT completed DESC, text, a + 1 LIMIT 3",
        "TABLE T.text FLATTEN file.lists AS T SORT T.due, T.a DESC LIMIT 5",
    ]
    evaluated = []
    results = steps.Tally.results
    monkeypatch.setattr(
        steps.Tally,
        "results",
        lambda self, rows, evaluate: results(
            self, (evaluated.append(1) or r for r in rows), evaluate
        ),
    )
    monkeypatch.setattr(page_narrowing, "MOST_VALUES_PER_ROW", 100)
    monkeypatch.setattr(engine, "BATCH_SIZE", 7)
    monkeypatch.setattr(batches, "_FEW", 5)
    monkeypatch.setattr(rows, "_SORTED_AT_ONCE", 2)
    monkeypatch.setattr(steps, "_LONG_TEXT", 6)
    narrowed = vault.read(lambda db: [answer(vault, db, query) for query in queries])
    with_narrowing = len(evaluated)
    monkeypatch.setattr(engine, "Conditions", lambda compiler, *_: Conditions(compiler, [], 0))
    monkeypatch.setattr(flattening.Flattener, "narrow", lambda *_: None)
    monkeypatch.setattr(rows.Leaders, "may_admit", lambda *_: True)
    monkeypatch.setattr(items, "is_indexed", lambda _: False)
    monkeypatch.setattr(batches, "_MOST_DECODED", 0)
    monkeypatch.setattr(batches, "_FEW", 10**9)
    whole = vault.read(lambda db: [answer(vault, db, query) for query in queries])
    for query, one, other in zip(queries, narrowed, whole, strict=True):
        assert one == other, query
    assert with_narrowing < 0.9 * (len(evaluated) - with_narrowing)


def test_a_page_of_a_sorted_query_is_that_part_of_the_whole(make_vault, monkeypatch):
    draw = random.Random(4)
    vault = make_vault({f"n{number}.md": random_note(draw) for number in range(30)})
    monkeypatch.setattr(rows, "_SORTED_AT_ONCE", 2)
    starts = ("LIST", "TASK", "TABLE a, file.name", "TABLE a + 1", "LIST file.x FLATTEN a AS file")
    for start, keys in product(starts, ("B", "due DESC, file.name", "a, b + 1 DESC")):
        query = f'{start} FROM "" SORT {keys}' if " " not in start else f"{start} SORT {keys}"
        whole = call(vault, "query_dataview", query=query, limit=1000)["rows"]
        page = call(vault, "query_dataview", query=query, offset=1, limit=3)["rows"]
        assert page == whole[1:4], query
        assert page, query


def test_keeping_only_the_top_rows_is_a_stable_sort(monkeypatch):
    draw = random.Random(2)
    entries = [(draw.randrange(40), number) for number in range(3000)]
    for descending in (False, True):
        expected = sorted(entries, key=lambda entry: entry[0], reverse=descending)[:100]
        leaders = rows.Leaders([descending], rows.Limits(), keep=100)
        for entry in entries:
            if leaders.may_admit(entry[0]):
                leaders.add(entry)
        assert leaders.rows() == [number for _, number in expected]


def test_any_text_gets_an_answer_or_a_clear_error(open_vault, long):
    draw = random.Random(3)
    vault = open_vault(HERE / "vault")
    cases = map(json.loads, (HERE / "queries.jsonl").read_bytes().splitlines())
    queries = [re.findall(r'"[^"]*"|\w+|\s+|.', case["query"]) for case in cases]
    pieces = [*(piece for query in queries for piece in query), *"\0\ud83d😀\\\"'[]{}()" * 50]

    def try_mutations(db):
        answered = 0
        for _ in range(30_000 if long else 700):
            query = list(draw.choice(queries)) or [""]
            for _ in range(draw.randint(1, 2)):
                at = draw.randrange(len(query))
                query[at : at + draw.randint(0, 1)] = [draw.choice(pieces)]
            result = answer(vault, db, "".join(query))
            json.dumps(result, ensure_ascii=False, allow_nan=False).encode()
            answered += result != "error"
        return answered

    assert vault.read(try_mutations) > 70
