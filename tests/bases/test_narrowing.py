import json
import os
from itertools import islice, product
from random import Random

import pytest

from tests.bases.running import paths, run
from vaultindex.bases import alike, engine, ordering
from vaultindex.bases.files import EVERY_FILE
from vaultindex.bases.settled import settled

STORED = [
    *(0, 1, 5, 7.5, 2026, True, False, None, "", " ", "5", "0x5", "true", "Done", "done", "Émile"),
    *("E\u0301mile", "work/a", "#Work", "a b", 'say "a"', "2026-03-18", "2026-03-17T23:30-11:00"),
    *("2026-03-19 01:00", "2026-03-18 or so", "2025-01-01", "[[Hub]]", "[[sub/hub.md#Top|x]]"),
    *("[[#Top]]", "[[Done]]", "[[2026-03-18]]", "[[5]]", "Hub.md", "[x](Hub.md)", {"k": "Done"}),
]
CONSTANTS = [
    *(json.dumps(value) for value in STORED if not isinstance(value, dict)),
    *('"work"', '"Hub"', '"Sub"', '"sub"', '"/"', '"md"', '"png"', '"a"', '"mile"', '"A %26 B.md"'),
    *('link("Hub")', 'link("Done")', 'link("./Hub")', 'link("#Top")', 'link("2026-03-18")'),
    *("this", "this.file", "this.a", "this.file.name", "today()", 'now() - "1d"', "[5]", "(0/0)"),
]
SUBJECTS = [
    *("a", "a", "a", "A", "note.b", "list(a)", "tags", "file.tags", "file.links", "file.name"),
    *("file.folder", "file.path", "file.ext", "file.mtime", "file.ctime"),
]
SETTLED = [
    *('file.inFolder("Sub/")', 'file.inFolder("")', 'file.hasTag("#WORK")', 'file.hasTag("#")'),
    *("file.links.isEmpty()", "file.backlinks.isEmpty()", '(file.ext != "md")'),
    *("(file.mtime > this.file.mtime)", '(file.mtime <= now() - "1d")', "(file.ctime < today())"),
]
METHODS = ["contains", "contains", "containsAny", "containsAll", "startsWith", "endsWith"]
BODIES = ["", "[[Hub]] #work/a", "[[Done]] [[#Top]]", "![[pic.PNG]] #Émile", "[x](A%20%26%20B.md)"]


def random_statement(random):
    subject, value = random.choice(SUBJECTS), random.choice(CONSTANTS)
    sign = random.choice(["==", "==", "==", "<", "<=", ">", ">=", "!="])
    values = ", ".join(random.sample(CONSTANTS, random.choice([1, 1, 2])))
    return random.choice(
        [
            f"{subject} {sign} {value}",
            f"{value} {sign} {subject}",
            f"{subject}.{random.choice(METHODS)}({values})",
            f"{subject}.{random.choice(METHODS)}({values})",
            f"file.{random.choice(['hasTag', 'hasLink', 'inFolder', 'hasProperty'])}({value})",
            random.choice([subject, f"!{subject}.isEmpty()", "this.file.hasLink(file)"]),
            random.choice(["", "!"]) + random.choice(SETTLED),
        ]
    )


def random_filter(random):
    first, second = random_statement(random), random_statement(random)
    word, sign = random.choice(["and", "or", "not"]), random.choice(["||", "&&"])
    return random.choice([*[first] * 5, f"{first} {sign} {second}", {word: [first, second]}])


@pytest.fixture
def vault(make_vault):
    random = Random(1)
    files = {"Hub.md": '---\na: "[[#Top]]"\n---\n[[pic.PNG]]', "pic.PNG": "", "A & B.md": ""}
    files |= {"Sub/Hub.md": "", "2026-03-18.md": "", "E\u0301mile.md": ""}
    files[".obsidian/types.json"] = '{"types": {"b": "number"}}'
    for number, value in enumerate(STORED * 2):
        wrapped = random.choice([[value], [[value]], [value, random.choice(STORED)]])
        a = value if number < len(STORED) else wrapped
        properties = {random.choice("aaA"): a, "b": value, "tags": random.choice([value, wrapped])}
        lines = "".join(f"{key}: {json.dumps(item)}\n" for key, item in properties.items())
        folder = random.choice(["", "Sub/", "Sub/Deep/", "Subway/"])
        files[f"{folder}n{number}.md"] = f"---\n{lines}---\n{random.choice(BODIES)}"
    return make_vault(files)


def test_narrowing_never_changes_an_answer(vault, monkeypatch, long):
    random, narrowed, clauses = Random(2), engine.narrowed, []
    useful = 0

    def recording(*arguments):
        clauses.append(narrowed(*arguments))
        return clauses[-1]

    for _ in range(30_000 if long else 200):
        filters, this = random_filter(random), random.choice(["Hub.md", "2026-03-18.md"])
        monkeypatch.setattr(engine, "narrowed", recording)
        monkeypatch.setattr(engine, "settled", settled)
        found = paths(vault, filters, file=this)
        monkeypatch.setattr(engine, "narrowed", lambda *_: EVERY_FILE)
        monkeypatch.setattr(engine, "settled", lambda whole, _: (EVERY_FILE, whole))
        assert found == paths(vault, filters, file=this), filters
        useful += bool(found) and clauses[-1] != EVERY_FILE
    assert useful > 20


def test_a_limited_view_of_the_first_by_name_time_size_or_links_loses_no_row(
    make_vault, monkeypatch
):
    random = Random(3)
    words = ["n", "Apple ", "apple", "Émile", "10 ", "zebra", "_x", "Ab c", "2026-09-", "2026-10-"]
    names = [f"{random.choice(words)}{n}" for n in range(40)]
    links = (f"[[{names[int(random.random() ** 3 * 40)]}]]" for _ in range(999))
    vault = make_vault(
        {f"{random.choice(['', 'a/'])}{name}.md": " ".join(islice(links, 3)) for name in names}
    )
    for note in sorted(vault.root.rglob("*.md")):
        os.utime(note, (1e9, 1.7e9 + 10_000 * random.randrange(20)))
    vault.watch("test")
    for property, direction, filters in product(
        ("file.mtime", "formula.links", "file.name", "file.size"),
        ("ASC", "DESC"),
        (None, 'file.name.endsWith("1") == false', 'file.inFolder("a")'),
    ):
        view = {"sort": [{"property": property, "direction": direction}], "filters": filters}
        base = {"formulas": {"links": "file.backlinks.length"}, "views": [view]}
        with monkeypatch.context() as patch:
            patch.setattr(engine, "has_coarse_key", lambda _: False)
            whole = run(vault, base)[0]["rows"]
        for view["limit"] in (1, 3, 8, 39):
            assert run(vault, base)[0]["rows"] == whole[: view["limit"]]


def test_evaluating_once_for_files_that_are_alike_changes_no_answer(vault, monkeypatch, long):
    random = Random(4)
    odd = ["a: .nan\nb: 1e999", 'a: "x\\0y"\nA: 2', "a: 1\nb: 1.0", "a: true\nb:", "é: 1", "É: 2"]
    for number, lines in enumerate([*odd, 'a: "[[#Top]]"', 'a: "[[Hub]]"', "A: Done"] * 2):
        note = vault.root / ["", "Sub"][number % 2] / f"twin {number}.md"
        note.write_text(f"---\n{lines}\n---\n", "utf-8")
    formulas = {"both": "[a, note.B].join(file.folder)", "linked": 'link("Hub")', "next": "b + 1"}
    formulas |= {"chained": "formula.next", "failing": "a.year", "own": 'a.linksTo("#Top")'}
    properties = ["a", "A", "b", "é", "tags", "file.folder", *(f"formula.{n}" for n in formulas)]

    def random_sort():
        return {"property": random.choice(properties), "direction": random.choice(["ASC", "DESC"])}

    def random_base():
        view = {
            "filters": random.choice([None, random_filter(random)]),
            "sort": [random_sort() for _ in range(random.randrange(3))],
            "groupBy": random.choice([None, random_sort()]),
            "summaries": random.choice([{}, {random.choice(properties): "all"}]),
            "limit": random.choice([None, None, 7]),
        }
        return {"formulas": formulas, "summaries": {"all": "values"}, "views": [view]}

    def answers():
        return [run(vault, base, file="Hub.md")[0] for base in bases]

    bases = [random_base() for _ in range(3000 if long else 60)]
    vault.watch("test")
    monkeypatch.setattr(ordering, "_SORTED_AT_ONCE", 3)
    quick = answers()
    monkeypatch.setattr(ordering, "_SORTED_AT_ONCE", 1000)
    monkeypatch.setattr(alike, "_inputs", lambda *_: None)
    for base, one, other in zip(bases, quick, answers(), strict=True):
        assert one == other, base
    assert sum(len(answer["rows"]) > 1 for answer in quick) > len(bases) / 2
