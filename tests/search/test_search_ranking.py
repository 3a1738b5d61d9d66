import pytest

from bench.quality import ask, read_jsonl, summary, write_notes
from tests.support import call, reply

FILLER = "Some other words about the weather and the garden follow here. " * 8


def paths(vault, query, **arguments):
    return [hit["path"] for hit in call(vault, "search_notes", query=query, **arguments)]


@pytest.mark.parametrize(
    ("literal", "decoy"),
    [
        ("can't", "can t can t"),
        ("src/app.py", "src app py, src app py"),
        ("OPS-4412", "ops 4412 OPS-44120 ops 4412"),
        ("C++", "c c c C#"),
        ("C#", "c c c C++"),
        ("a.b.c", "a b c a b c"),
        ('"', 'he said "hi"'),
        ("NOT", "not not not"),
        ("*", "**bold**"),
        ("--force", "force force"),
        ("#plan", "plan plan"),
        ("50%", "50 50 500"),
        ("foo()", "foo foo"),
        ("📅", "due"),
        ("to be or not to be", "be to not or be to"),
    ],
)
def test_the_note_with_the_literal_text_comes_first(make_vault, literal, decoy):
    decoys = {f"decoy {n}.md": f"# {decoy}\n{decoy}" for n in range(20)}
    vault = make_vault({**decoys, "z.md": f"{FILLER}\n\nIt has {literal} inside. {FILLER}"})
    first = call(vault, "search_notes", query=literal)[0]
    assert (first["path"], first["line"]) == ("z.md", 3)
    assert literal in first["matching_excerpt"]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("auth", "authentication"),
        ("authenticat", "authentication"),
        ("runn*", "running"),
        ("config*", "configuration"),
        ("deploying", "deployed"),
        ("when did we buy?", "bought"),
        ("project context", "getProjectContext"),
        ("http", "parseHTTPHeader"),
        ("getProjectContext", "get_project_context"),
        ("get_project_context", "getProjectContext"),
        ("resume", "résumé"),
        ("résumé", "re\u0301sume\u0301"),
        ("re\u0301sume\u0301", "RESUME"),
        ("strasse", "Straße"),
        ("Straße", "strasse"),
        ("lodz", "Łódź"),
        ("елка", "Ёлка"),
        ("can't", "can’t"),
        ("l'état", "un état"),
        ("Gina's", "Gina"),
        ("9be41c", "9be41c07"),
        ("warning", "⚠️Warning"),
        ("shipped", "shipped🥳"),
        ("हिन्दी", "हिन्दी भाषा"),
        ("部署", "明天部署redis集群"),
        ("redis", "明天部署redis集群"),
        ("我们什么时候部署redis集群？", "明天部署redis集群"),
        ("猫", "我的猫很可爱"),
        ("会議はいつですか", "明日の会議室"),
        ("ｻｰﾊﾞｰ", "サーバーを再起動"),
        ("회의", "내일 회의가 있다"),
        ("ภาษา", "ภาษาไทยง่าย"),
    ],
)
def test_other_forms_are_found_and_shown(make_vault, query, text):
    note = f"# Top\nGroße Füße…\n## Part\n{FILLER}{text}. {FILLER}"
    vault = make_vault({"a.md": note, "b.md": FILLER})
    answer = reply(vault, "search_notes", query=query)
    [hit] = answer.value
    assert (hit["path"], hit["line"], hit["heading"]) == ("a.md", 4, "Part")
    assert text in hit["matching_excerpt"]
    assert len(hit["matching_excerpt"]) < 230
    assert answer.remarks == []


def test_a_question_is_ranked_though_no_note_has_every_word(make_vault):
    vault = make_vault(
        {
            "answer.md": f"{FILLER} We dropped the queue: it was too slow.",
            "billing.md": "Invoices go out monthly.",
            "stop.md": "why did we, for the",
        }
    )
    assert paths(vault, "why did we drop the queue for billing?") == ["answer.md", "billing.md"]


def test_exact_text_beats_all_terms_which_beat_one_term(make_vault):
    vault = make_vault(
        {
            "a.md": "limit " * 30,
            "b.md": f"limit {FILLER} rate",
            "c.md": f"{FILLER} rate limit",
        }
    )
    assert paths(vault, "rate limit") == ["c.md", "b.md", "a.md"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("Kestrel.md", ""),
        ("z.md", "---\ntitle: Kestrel\n---\n"),
        ("z.md", "---\naliases: [Kestrel]\n---\n"),
        ("z.md", "text\n## Kestrel\n"),
        ("z.md", "#kestrel\n"),
    ],
)
def test_names_headings_and_tags_weigh_more_than_the_body(make_vault, path, text):
    vault = make_vault({"a.md": f"kestrel {FILLER}", path: text + FILLER})
    assert paths(vault, "kestrel") == [path, "a.md"]


def test_the_note_of_that_very_name_beats_many_with_it_in_theirs(make_vault):
    others = {f"Sync topic {n}.md": "sync" for n in range(30)}
    assert paths(make_vault({**others, "Sync.md": FILLER * 20}), "sync")[0] == "Sync.md"


def test_longer_words_follow_a_word_that_is_itself_common(make_vault):
    vault = make_vault({f"{n}.md": "auth" for n in range(6)} | {"a.md": "authentication"})
    assert paths(vault, "auth")[6:] == ["a.md"]


@pytest.mark.parametrize(
    ("typo", "word"),
    [
        ("ECONRESET", "ECONNRESET"),
        ("recieved", "received"),
        ("xubernetes", "kubernetes"),
        ("accomodaton", "accommodation"),
        ("authentification", "authentication"),
        ("превет", "привет"),
        ("coloured", "colored"),
        ("organize", "organise"),
        ("forgot", "forget"),
        ("accidental", "accident"),
    ],
)
def test_a_word_found_nowhere_is_corrected_and_that_is_said(make_vault, typo, word):
    vault = make_vault({"a.md": f"We saw {word} today", "b.md": "превыше", "c.md": "пришёл"})
    answer = reply(vault, "search_notes", query=typo)
    assert [hit["path"] for hit in answer.value] == ["a.md"]
    assert answer.remarks == [f'No note has "{typo}"; searched for "{word}" instead.']


def test_a_word_found_nowhere_is_completed_and_that_is_said(make_vault):
    answer = reply(make_vault({"a.md": "index cards"}), "search_notes", query="car")
    assert [hit["path"] for hit in answer.value] == ["a.md"]
    assert answer.remarks == ['No note has "car"; searched for "car*" instead.']


@pytest.mark.parametrize("query", ["build1235", '"recieved"', "zzzzqqq", "cta"])
def test_ids_quoted_words_and_short_words_are_not_corrected(make_vault, query):
    answer = reply(make_vault({"a.md": "build1234 received cat"}), "search_notes", query=query)
    assert answer[:2] == ([], [])


@pytest.mark.parametrize("how", ["deleted", "ignored"])
def test_a_note_that_is_gone_suggests_no_spelling(make_vault, how):
    vault = make_vault({"secret.md": "xylophonist", "a.md": "text"})
    assert paths(vault, "xylophonsit") == ["secret.md"]
    if how == "deleted":
        (vault.root / "secret.md").unlink()
    else:
        (vault.root / ".vaultindexignore").write_text("secret.md")
    assert reply(vault, "search_notes", query="xylophonsit")[:2] == ([], [])


OPERATORS = [
    ('"red apple"', {"a.md"}),
    ("“red apple”", {"a.md"}),
    ('"red apple" pear', {"a.md"}),
    ('"of the" unheard', {"c.md"}),
    ("apple -pear", {"a.md"}),
    ('apple -"red apple"', {"b.md"}),
    ("apple -pe*", {"a.md"}),
    ("-apple", {"c.md", "d.md"}),
    ('"C++"', {"c.md"}),
    ("c -C++", {"d.md"}),
    ("c -集群", {"c.md"}),
    ("red-apple", {"a.md"}),
]


def test_phrases_are_required_and_minus_excludes(make_vault):
    vault = make_vault(
        {"a.md": "red apple", "b.md": "apple, pear, red", "c.md": "C++ of the", "d.md": "C 集群"}
    )
    for query, found in OPERATORS:
        assert set(paths(vault, query)) == found, query


def test_a_common_word_still_matches_and_still_counts(make_vault, monkeypatch):
    for module in ("vocabulary", "candidates"):
        monkeypatch.setattr(f"vaultindex.search.{module}.COMMON", 22)
    notes = {f"common {n}.md": "wall" for n in range(30)}
    notes |= {f"rare {n}.md": "ivy ivy" for n in range(20)} | {"both.md": f"ivy {FILLER} wall"}
    found = paths(make_vault(notes), "ivy wall", limit=100)
    assert "both.md" in found[:21]
    assert sorted(found) == sorted(notes)


def test_quality_on_conversations(shared, tmp_path, open_vault):
    vault = open_vault(write_notes(read_jsonl(shared / "search/notes.jsonl"), tmp_path))
    vault.watch("test")
    recall, mrr = summary(ask(vault, read_jsonl(shared / "search/questions.jsonl")))
    assert recall >= 0.89
    assert mrr >= 0.83


def test_quality_on_the_help_vault_in_four_languages(real_vault, open_vault, pytestconfig):
    root = real_vault("obsidian-help")
    for language in ("en", "fr", "ja", "zh"):
        file = pytestconfig.rootpath / f"bench/questions/obsidian-help-{language}.jsonl"
        recall, mrr = summary(ask(open_vault(root / language), read_jsonl(file)))
        assert recall >= 0.86, language
        assert mrr >= 0.79, language


def test_a_word_as_typed_beats_its_other_forms(make_vault):
    others = {f"{n}.md": f"# Dark mode\nA mode. {FILLER}" for n in range(40)}
    vault = make_vault({**others, "z.md": f"{FILLER} It has two modes, and more modes."})
    assert paths(vault, "modes")[0] == "z.md"
    assert "z.md" not in paths(vault, "mode")
    pages = [path for at in range(0, 50, 10) for path in paths(vault, "modes", offset=at)]
    assert sorted(pages) == sorted([*others, "z.md"])


def test_a_cjk_word_comes_before_its_characters_parted_by_punctuation(make_vault):
    parted = {f"parted {i}.md": "往东。京城" for i in range(20)}
    whole = {f"whole {i}.md": "今天天气很好，我们坐火车去东京看朋友。" for i in range(10)}
    assert sorted(paths(make_vault(parted | whole), "东京")) == sorted(whole)


@pytest.mark.parametrize(("typed", "written"), [("e-mail", "email"), ("ops4412", "OPS-4412")])
def test_a_hyphen_more_or_less_is_found(make_vault, typed, written):
    vault = make_vault({"a.md": f"First.\n\nSee the {written} again.", "b.md": "Nothing"})
    assert [(hit["path"], hit["line"]) for hit in call(vault, "search_notes", query=typed)] == [
        ("a.md", 3)
    ]
    assert call(vault, "search_notes", query=f'"{typed}"') == []


@pytest.mark.parametrize(
    ("typed", "meant", "other"),
    [
        ("3.1.4", "Released v3.1.4", "step 1 4 and 3 1 4"),
        ('"2.14.1"', "Released v2.14.1", "2 cats"),
        ("2.14", "Released v2.14", "2 cats, 14 dogs"),
        ("log4j", "We use log4j2", "logs"),
        ("launch 🚀", "the long awaited launch 🚀", "launch"),
        ("launch -🚀", "the long awaited launch", "launch 🚀"),
        ("left => right", "it maps left => right in time", "left right left right"),
        ("محمد", "مُحَمَّد", "other"),
        ("שלום", "שָׁלוֹם", "other"),
        ("cooperate", "co\u00adoperate", "operate"),
    ],
)
def test_text_is_found_as_people_type_it(make_vault, typed, meant, other):
    vault = make_vault({"a.md": other, "b.md": f"First.\n\n{meant}"})
    first = call(vault, "search_notes", query=typed)[0]
    assert (first["path"], first["line"]) == ("b.md", 3)


def test_a_huge_heading_does_not_make_a_huge_hit(make_vault):
    (hit,) = call(make_vault({"a.md": "# " + "long " * 20_000}), "search_notes", query="long")
    assert len(str(hit)) < 1000


DESCRIPTION = "tall fibre crop twisted into rope and canvas"


@pytest.mark.parametrize("fillers", [20, 300])
def test_a_description_finds_the_note_that_opens_with_it(make_vault, fillers):
    about = "A crop, grown tall for its fibre, which makes canvas.\n"
    middle = f"{FILLER}\n" * fillers
    late = f"Twisted rope. {about}"
    properties = f"---\nsource: {FILLER * 4}\n---\n"
    notes = {"a.md": f"{middle}{about}{late}", "z.md": f"{properties}{about}{middle}{late}"}
    assert paths(make_vault(notes), DESCRIPTION) == ["z.md", "a.md"]


def test_one_word_of_a_description_as_a_title_does_not_outweigh_the_rest(make_vault):
    notes = {f"{n}.md": FILLER for n in range(8)}
    notes["Rope.md"] = f"# Rope\nA tall ship needs rope, and more #rope. {FILLER}"
    notes["Hemp.md"] = f"A tall crop. {FILLER} Its fibre makes canvas."
    vault = make_vault(notes)
    assert paths(vault, DESCRIPTION)[0] == "Hemp.md"
    assert paths(vault, "rope crop")[0] == "Rope.md"
