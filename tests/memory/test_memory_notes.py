import re
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import call, reply
from tests.systems import needs_symlinks
from vaultindex.errors import VaultError
from vaultindex.files.slugs import slugify
from vaultindex.formats.markdown.note import parse_note
from vaultindex.memory.layout import render_sections
from vaultindex.memory.state import with_sections

SHOP = "AI Memory/Projects/shop"
STATE = f"{SHOP}/Project State.md"
KEY = "ghp_" + "a1B2c3D4e5F6" * 3
CALLS = {
    "get_project_context": {},
    "capture_work_session": {"summary": "s"},
    "record_decision": {"title": "t", "context": "c", "decision": "d"},
    "update_project_state": {"objective": "o"},
    "search_memory": {"query": "q"},
}


def on_disk(vault, path):
    return (vault.root / path).read_bytes().decode()


def outline(text):
    return [(heading.level, heading.text) for heading in parse_note(text).headings]


@pytest.mark.parametrize(
    ("name", "slug"),
    [
        (" My  App_v2.0! ", "my-app-v20"),
        ("Cafe\u0301 — Łódź", "cafe-lodz"),
        ("acme/shop", "acmeshop"),
        ("项目 Alpha", "项目-alpha"),
        ("Мой проект №2", "мой-проект-2"),
        ("हिन्दी", "हिन्दी"),
        ("CON", "con_"),
        ("x" * 400, "x" * 200),
        ("?! 📅", ""),
    ],
)
def test_slugs(name, slug):
    assert slugify(name) == slug


@given(st.text())
def test_a_slug_names_its_own_project(name):
    slug = slugify(name)
    assert slugify(slug) == slug
    assert not re.search(r"[./\\\s]", slug)


@pytest.mark.parametrize("tool", CALLS)
def test_projects_outside_the_vault_are_refused(make_vault, tool):
    vault = make_vault()
    for project in ["../x", "a/../../x", "/etc", "C:\\x", "..", "?"]:
        with pytest.raises(VaultError, match=r"is a path|needs a letter"):
            call(vault, tool, project=project, **CALLS[tool])
    with pytest.raises(VaultError, match="leaves the vault"):
        call(make_vault(memory_root="../up"), tool, project="shop", **CALLS[tool])


@needs_symlinks
@pytest.mark.parametrize("tool", CALLS)
def test_a_project_that_links_out_of_the_vault_is_refused(make_vault, tmp_path, tool):
    vault = make_vault({"AI Memory/Projects/a.md": ""})
    (vault.root / "AI Memory/Projects/out").symlink_to(tmp_path)
    with pytest.raises(VaultError, match="leaves the vault"):
        call(vault, tool, project="out", **CALLS[tool])
    assert list(tmp_path.iterdir()) == []


def test_sessions_are_appended(make_vault):
    vault = make_vault()
    first = call(vault, "capture_work_session", project="Shop", summary="One", changes=["a", " "])
    second = call(vault, "capture_work_session", project="shop", summary="Two", next_steps="b\nc")
    assert first["path"] == second["path"] == f"{SHOP}/Sessions/{date.today()}.md"
    assert (first["created"], second["created"]) == (True, False)
    assert re.sub(r"## \d\d:\d\d \S.*", "## TIME", on_disk(vault, first["path"])) == (
        "## TIME\n\n### Summary\n\nOne\n\n### Changes\n\n- a\n\n"
        "## TIME\n\n### Summary\n\nTwo\n\n### Next Steps\n\n- b\n  c\n"
    )


def test_a_decision_never_overwrites(make_vault):
    name = f"{SHOP}/Decisions/{date.today()}-use-sqlite"
    vault = make_vault({name.replace("use", "Use") + ".md": "mine"})
    sent = {"title": "Use SQLite", "context": "Why", "decision": "What", "alternatives": ["Redis"]}
    paths = [call(vault, "record_decision", project="shop", **sent)["path"] for _ in range(2)]
    assert paths == [f"{name}-2.md", f"{name}-3.md"]
    assert on_disk(vault, paths[0]) == (
        f"---\ntype: decision\nproject: shop\ndate: {date.today()}\nstatus: accepted\n"
        "tags: [architecture, decision]\n---\n\n# Use SQLite\n\n## Context\n\nWhy\n\n"
        "## Decision\n\nWhat\n\n## Alternatives Considered\n\n- Redis\n"
    )


@pytest.mark.parametrize(
    ("title", "slug"),
    [
        ("a/b: c?", "ab-c"),
        ("../../x", "x"),
        ("```", "decision"),
        ("部" * 400, "部" * 29),
        ("a\n# b", "a-b"),
    ],
)
def test_any_title_gives_a_safe_name_and_one_heading(make_vault, title, slug):
    vault = make_vault()
    path = call(vault, "record_decision", project="123", title=title, context="c", decision="d")[
        "path"
    ]
    assert path == f"AI Memory/Projects/123/Decisions/{date.today()}-{slug}.md"
    text = on_disk(vault, path)
    assert outline(text) == [(1, " ".join(title.split())), (2, "Context"), (2, "Decision")]
    assert parse_note(text).properties["project"] == "123"


@pytest.mark.parametrize(
    ("tool", "argument"), [("capture_work_session", "summary"), ("record_decision", "title")]
)
def test_nothing_to_record_is_refused(make_vault, tool, argument):
    with pytest.raises(VaultError, match=f"{argument} is empty"):
        call(make_vault(), tool, project="shop", **CALLS[tool] | {argument: " "})


def test_a_new_state_and_its_replacement(make_vault):
    vault = make_vault()
    assert call(vault, "update_project_state", project="shop", objective="Sell", blocked=["x"])[
        "created"
    ]
    old = on_disk(vault, STATE)
    assert not call(vault, "update_project_state", project="shop", notes=["n"], replace=True)[
        "created"
    ]
    assert re.sub("updated: 2.*", "updated: NOW", on_disk(vault, STATE)) == (
        "---\ntype: project-state\nproject: shop\nupdated: NOW\n---\n\n"
        "# Project State\n\n## Notes\n\n- n\n"
    )
    assert on_disk(vault, f".trash/{STATE}") == old


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_persons_own_sections_and_properties_stay(make_vault, saved):
    top = "---\nzip: 01234 # mine\ntype: project-state\nproject: shop\nupdated: NOW\n---\n"
    top += "# Shop\nIntro\n\n"
    mine = f"## Mine\n\n{KEY}\n\n### Notes\n\n```\n## Blocked\n```\n\n"
    old = f"{top}## current  state\nold\n### Detail\nold\n{mine}## Blocked\n- old\n# End\nlast"
    vault = make_vault({STATE: saved(old)})
    call(
        vault,
        "update_project_state",
        project="shop",
        objective="o",
        current_state="c",
        notes=["n"],
        blocked=[],
    )
    assert re.sub(r"updated: 2\S+", "updated: NOW", on_disk(vault, STATE)) == saved(
        f"{top}## Objective\n\no\n\n## Current State\n\nc\n\n{mine}## Notes\n\n- n\n\n# End\nlast"
    )


PIECES = [
    "\n",
    "\n",
    "\r",
    " ",
    "  ",
    "\t",
    "a",
    "# ",
    "## Notes",
    "---",
    "===",
    "```",
    "~~~",
    "%%",
    "<!--",
    "-->",
    "- ",
    "> ",
    "<div>",
    "$$",
]
AWKWARD = st.lists(st.sampled_from(PIECES), max_size=8).map(lambda pieces: "".join(pieces) + "a")


@settings(max_examples=150)
@given(AWKWARD, st.lists(AWKWARD, min_size=1, max_size=3))
def test_a_callers_text_cannot_close_or_hide_a_section(prose, items):
    sections = {"Objective": prose, "Blocked": items, "Notes": prose}
    text = f"# State\n\n{render_sections(sections, 2)}\n\n## Mine\n\nkept\n"
    assert [title for level, title in outline(text) if level <= 2] == ["State", *sections, "Mine"]
    assert with_sections(text, dict.fromkeys(sections)) == "# State\n\n## Mine\n\nkept\n"


@pytest.mark.parametrize(
    ("tool", "prose", "lists"),
    [
        ("capture_work_session", "project summary", "changes decisions open_questions next_steps"),
        ("record_decision", "project title context decision rationale", "related_files"),
        ("update_project_state", "project objective current_state", "architecture notes"),
        ("append_daily_note", "content heading", ""),
    ],
)
def test_secrets_go_and_engineering_text_stays(make_vault, tool, prose, lists):
    vault = make_vault()
    ordinary = "fixed in 9be41c07; task-based rollout; password reset page; token count: 512"
    pem = "-----BEGIN RSA PRIVATE KEY-----\nhunter2\n-----END RSA PRIVATE KEY-----"
    text = f'{KEY} DB_PASSWORD="hunter2 hunter2" {ordinary}'
    sent = dict.fromkeys(prose.split(), text) | {name: [text, pem] for name in lists.split()}
    answer = reply(vault, tool, **sent)
    assert "[redacted-secret]" in answer.remarks[0]
    written = on_disk(vault, answer.value["path"])
    assert not re.search("(?i)a1b2|hunter2", answer.text + written)
    assert written.count(ordinary) == len(sent.keys() - {"project"})


def test_search_keeps_to_the_project_before_the_limit(make_vault):
    others = {
        f"AI Memory/Projects/shop-2/Sessions/{n}.md": "# Queue\nqueue queue" for n in range(30)
    }
    vault = make_vault({**others, "Queue.md": "queue"})
    sent = {"title": "Billing", "context": "The queue lost jobs.", "decision": "Drop it."}
    path = call(vault, "record_decision", project="Shop", **sent)["path"]
    (hit,) = call(
        vault, "search_memory", query="why did we drop the queue?", project="SHOP", limit=1
    )
    assert (hit["path"], hit["title"]) == (path, "Billing")
    assert hit.keys() >= {"matching_excerpt", "score", "line"}
    assert len(call(vault, "search_memory", query="queue")) == 20
    assert len(call(vault, "search_memory", query="queue", offset=20)) == 11
    assert call(vault, "search_memory", query="queue", project="new") == []


def test_an_item_that_has_a_bullet_gets_no_second_one():
    items = ["- a", "* [ ] b", "-5 degrees", "*c* d"]
    assert render_sections({"A": items}, 2) == "## A\n\n- a\n- [ ] b\n- -5 degrees\n- *c* d"


def test_a_project_spelt_without_its_hyphen_is_pointed_to(make_vault):
    vault = make_vault({"AI Memory/Projects/my-shop/Project State.md": ""})
    assert '"my-shop"' in reply(vault, "get_project_context", project="MyShop").remarks[0]
    assert reply(vault, "get_project_context", project="My Shop").remarks == []


@pytest.mark.parametrize(
    "own",
    [
        "<br>\n## Mine\nprecious\n",
        "## Mine\n<details>\n## Notes\nprecious\n</details>\n",
        "## Mine\n> [!note]\n> ## Notes\n> precious\n",
    ],
)
def test_a_persons_section_stays_however_it_is_written(make_vault, own):
    vault = make_vault({f"{SHOP}/Project State.md": f"## Objective\nold\n\n{own}"})
    call(vault, "update_project_state", project="shop", objective="new", next_steps="- a\n- b")
    text = (vault.root / SHOP / "Project State.md").read_text()
    assert text.endswith(
        "## Objective\n\nnew\n\n## Next Steps\n\n- a\n- b\n\n" + own.removeprefix("<br>\n")
    )


def state_after(make_vault, body, **sections):
    vault = make_vault({STATE: body})
    call(vault, "update_project_state", project="shop", **sections)
    return on_disk(vault, STATE).split("---\n", 2)[2]


LOG = "# Meeting log\n\n## Notes\n\nprecious\n\n## Next Steps\n\n- mine\n"


@pytest.mark.parametrize(
    ("old", "title"),
    [
        ("# Project State\n\n## Objective\n\nold\n\n## Notes\n\n- old\n\n", "# Project State\n\n"),
        ("# 📌 Project State\n\n", "# 📌 Project State\n\n"),
        ("# Shop\n\n## Notes\n\n- old\n\n", "# Shop\n\n"),
        ("# Selling online\n\n## Blocked\n\n- old\n\n", "# Selling online\n\n"),
        ("## Notes\n\n- old\n\n", ""),
        ("", ""),
    ],
)
def test_the_owners_part_keeps_sections_with_standard_titles(make_vault, old, title):
    new = state_after(make_vault, old + LOG, objective="o", notes=["n"], replace=True)
    assert new.lstrip() == f"{title}## Objective\n\no\n\n## Notes\n\n- n\n\n{LOG}"


def test_the_owners_part_may_come_first(make_vault):
    old = f"{LOG}\n# Shop\n\n## Objective\n\nold\n"
    assert state_after(make_vault, old, objective="new") == old.replace("old", "new")


@pytest.mark.parametrize(
    "heading",
    [
        "## 🎯 Objective",
        "## **Objective:**",
        "## 1. Objective 🎯",
        "## Objective ^goal",
        '## <span style="color:red">Objective</span>',
        "## ==Objective==",
        "🎯 Objective\n---",
    ],
)
def test_a_decorated_heading_is_the_standard_one(make_vault, heading):
    old = f"# Project State\n\n{heading}\n\nold\n\n---\n\n## Objectives for May\n\nmine\n"
    assert state_after(make_vault, old, objective="new") == old.replace("old", "new")


def test_a_repeated_section_is_kept_by_every_update(make_vault):
    mine = "## Calls\n\n## Notes\n\nprecious\n"
    vault = make_vault({STATE: f"# Project State\n\n## Notes\n\n- old\n\n{mine}"})
    for _ in range(2):
        assert (
            "occurs again"
            in reply(vault, "update_project_state", project="shop", notes=[]).remarks[0]
        )
        assert on_disk(vault, STATE).endswith(f"# Project State\n\n## Notes\n\n{mine}")


def folder_written(vault, project):
    return call(vault, "update_project_state", project=project, objective="o")["path"].split("/")[2]


def test_names_that_differ_in_symbols_are_different_projects(make_vault):
    folders = {"C": "c", "C++": "c-plus-plus", "C#": "c-sharp", "F♯ 8": "f-sharp-8"}
    folders |= {"Notepad": "notepad", "Notepad++": "notepad-plus-plus", "Tv+ app": "tv-plus-app"}
    folders |= {"React+Redux": "reactredux", "issue#42": "issue42", "c-sharp": "c-sharp"}
    vault = make_vault()
    assert {name: folder_written(vault, name) for name in folders} == folders


def test_an_earlier_folder_keeps_serving_the_project_that_writes_to_it(make_vault):
    vault = make_vault({"AI Memory/Projects/c/Project State.md": "## Objective\n\nA parser\n"})
    context = call(vault, "get_project_context", project="C++")
    assert (context["project"], "A parser" in context["project_state"]) == ("c", True)
    names = ["c", "C++", "C#", "C++", "c-plus-plus"]
    folders = ["c", "c", "c-sharp", "c", "c-plus-plus"]
    assert [folder_written(vault, name) for name in names] == folders


def test_an_earlier_folder_that_names_its_project_is_not_taken_by_another(make_vault):
    vault = make_vault({"AI Memory/Projects/c/Project State.md": "## Objective\n\nLearn C++.\n"})
    assert [folder_written(vault, name) for name in ("C#", "C++")] == ["c-sharp", "c"]


def test_an_update_keeps_the_sections_of_another_agent(make_vault):
    mine = "## 🚧 Blocked\r\n\r\n* by  hand\r\n### Why\r\nLegal"
    vault = make_vault({STATE: f"## Objective\r\nSell\r\n## In Progress\r\n- old\r\n{mine}"})
    sent = {"current_state": "Beta", "in_progress": [], "notes": ["n"]}
    result = call(vault, "update_project_state", project="shop", **sent)
    assert result["kept"] == ["Objective", "Blocked"]
    assert on_disk(vault, STATE).endswith(
        "## Objective\r\nSell\r\n\r\n## Current State\r\n\r\nBeta\r\n\r\n"
        f"{mine}\r\n\r\n## Notes\r\n\r\n- n\r\n"
    )
    assert "kept" not in call(vault, "update_project_state", project="shop", replace=True)
    assert "##" not in on_disk(vault, STATE)


@pytest.mark.parametrize("opener", ["```", "~~~py", "%% todo", "<!-- todo"])
@pytest.mark.parametrize(
    "around",
    [
        "## Objective\n\n`o`\n\n{}\n\n## Blocked\n\n- old\n",
        "## Objective\n\n## Mine\n\n{}\n\n## Blocked\n\n- old\n",
        "## Objective\n```\n```\n\n{}\nopen",
        "# Project State\n\nText\n\n{}\n",
    ],
)
def test_a_state_that_leaves_a_block_open_is_refused(make_vault, opener, around):
    vault = make_vault({STATE: around.format(opener)})
    with pytest.raises(VaultError, match=r"Line 5 .* never closed"):
        call(vault, "update_project_state", project="shop", blocked=[], notes=["n"])
    assert on_disk(vault, STATE) == around.format(opener)


def test_a_block_left_open_below_the_state_is_no_obstacle(make_vault):
    vault = make_vault({STATE: "## Objective\n\no\n\n## Mine\n\n```\nopen\n"})
    call(vault, "update_project_state", project="shop", blocked=["new"])
    assert on_disk(vault, STATE).endswith("## Blocked\n\n- new\n\n## Mine\n\n```\nopen\n")


@pytest.mark.parametrize("title", ["Drop the #", "Use ##", "#", "Adopt F#"])
def test_a_title_keeps_the_hashes_that_end_it(make_vault, title):
    vault = make_vault()
    call(vault, "record_decision", project="shop", title=title, context="c", decision="d")
    context = call(vault, "get_project_context", project="shop")
    assert context["standing_decisions"][0]["title"] == title
