import re
from datetime import date, timedelta

import pytest

from tests.support import call, reply
from vaultindex.errors import VaultError
from vaultindex.javascript import engine

FILES = {
    ".obsidian/templates.json": '{"folder": "Forms", "dateFormat": "[on] YYYY"}',
    ".vaultindexignore": "Private/\n",
    "Private/Diary.md": "mine",
    "Book.md": "not the template",
    "Forms/Media/Book.md": "---\r\nkind: book # keep\r\nrating:\r\n---\r\n# {{title}}\r\n",
    "Parts.md": "# Head\n<% tp.file.title %>!\n# Other\n",
    "Loop.md": '<% tp.file.include("[[Loop]]") %>',
}


def created(make_vault, template, /, **arguments):
    vault = make_vault(FILES | {"Forms/T.md": template})
    answer = reply(vault, "create_note", **{"path": "A/B/Dune", "template": "T"} | arguments)
    return vault.text(answer.value["path"]).text, " ".join(answer.remarks)


@pytest.mark.parametrize("name", ["book", "Media/Book", "Forms/Media/Book.md", "[[Book]]"])
def test_content_and_properties_join_the_template(make_vault, name):
    content = "---\nyear: 1965\n---\n<% 1 %> {{title}}"
    text, _ = created(make_vault, "", template=name, content=content, properties={"rating": 9})
    assert text == (
        "---\nkind: book # keep\nrating: 9\nyear: 1965\n---\n# Dune\n\n<% 1 %> {{title}}\n"
    ).replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("name", "message"),
    [("Bok", 'Did you mean "Book"'), ("zzz", "Templates: Book"), ("Private/Diary", "matched by")],
)
def test_a_wrong_template_creates_nothing(make_vault, name, message):
    vault = make_vault(FILES)
    with pytest.raises(VaultError, match=message):
        call(vault, "create_note", path="New", template=name)
    assert not (vault.root / "New.md").exists()


def test_a_note_needs_neither_content_nor_template(make_vault):
    vault = make_vault()
    assert vault.text(call(vault, "create_note", path="New")["path"]).text == ""


def test_both_kinds_of_variable_know_the_present_day(make_vault):
    before = date.today()
    text, _ = created(make_vault, "{{date}} <% tp.date.tomorrow() %> <% tp.file.creation_date() %>")
    days = {before, date.today()}
    assert any(re.fullmatch(rf"on {d.year} {d + timedelta(1)} {d} \d\d:\d\d", text) for d in days)


@pytest.mark.parametrize(
    ("template", "text"),
    [
        (
            "<% tp.file.title %>|<% tp.file.folder() %>|<% tp.file.path(true) %>",
            "Dune|B|A/B/Dune.md",
        ),
        ('<% tp.date.now("D MMM", "P-1M", "2026-03-31") %><% tp.file.cursor(1) %>', "28 Feb"),
        ('<% tp.date.weekday("ddd D", 1, "18.03.26", "DD.MM.YY"); %>', "Mon 16"),
        ('<% moment("{{date:YYYY}}", "YYYY").format("MM") // a comment %>', "01"),
        ('<% await tp.file.include("[[Parts#Head]]") %>', "# Head\nDune!\n"),
        (
            '<% [await tp.file.exists("Book.md"), tp.file.exists("Private/Diary.md")] %>',
            "true,false",
        ),
        ("<% `we await it's ${await 1} async` %>", "we await it's 1 async"),
        ("a \n<%- 'await' -%>\n b \n <%_ 2 _%> \n c", "a await b2c"),
        (
            "<%* let n = 2 -%>\n<%* if (n) { %>many <% n %><%* } else { %>one<%* } tR += '.' %>",
            "many 2.",
        ),
        ("---\na: 1\n---\n<% tp.frontmatter.a + 1 %>", "---\na: 1\n---\n2"),
    ],
)
def test_templater_commands_are_run(make_vault, template, text):
    assert created(make_vault, template) == (text, "")


def test_the_new_notes_properties_are_data_to_templater(make_vault):
    text, _ = created(make_vault, '<% tp.frontmatter["b y"] %>', properties={"b y": "<% 1 %>"})
    assert text.endswith("---\n<% 1 %>")


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ('<% await tp.system.prompt("Who?") %>', "tp.system needs Obsidian or a person"),
        ('<%* await tp.file.rename("x") -%>\n<%* let a = 1 %>', "tp.file.rename needs"),
        ("<%* try { app.vault } catch {} %>", "app.vault needs"),
        ("<%+ tp.file.title %>", "when it shows the note"),
        ("<% tp.frontmatter.nothing %>", "no value"),
        ("<% 1 + %>", "SyntaxError"),
        ('<% tp.file.include("[[Diary]]") %>', "there is no note"),
        ('<% tp.file.include("[[Loop]]") %>', "limit of 10"),
    ],
)
def test_what_cannot_be_run_stays_and_the_rest_is_filled_in(make_vault, command, why):
    text, remarks = created(make_vault, f"{command}\n<% tp.file.title %>")
    assert text == f"{command}\nDune"
    assert why in remarks


def test_an_endless_script_stops_and_the_note_is_made(make_vault, monkeypatch):
    monkeypatch.setattr(engine, "TIME_LIMIT", 0.2)
    text, remarks = created(make_vault, "{{title}} <%* while (true) {} %>")
    assert text == "Dune <%* while (true) {} %>"
    assert "time limit" in remarks


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("Days/2026/18 March", "2026-03-18 2026-03-16 2026-03-18"),
        ("Days/2026/18 März", "2026-03-18 2026-03-16 2026-03-18"),
        ("Weeks/2026-W10", "2026-03-02 2026-03-02 2026-W10"),
        ("Days/2026-Q2", "2026-04-01 2026-03-30 2026-04-01"),
        ("Meetings/2026-W10", None),
        ("Days/2026/31 April", None),
    ],
)
def test_a_note_created_at_a_periodic_path_has_the_dates_of_its_period(make_vault, path, expected):
    weekly = '{"weekly": {"enabled": true, "folder": "Weeks", "format": "GGGG-[W]WW"}}'
    files = {
        ".obsidian/daily-notes.json": '{"folder": "Days", "format": "YYYY/D MMMM"}',
        ".obsidian/community-plugins.json": '["periodic-notes"]',
        ".obsidian/plugins/periodic-notes/data.json": weekly,
        "T.md": "{{date:YYYY-MM-DD}} {{monday:YYYY-MM-DD}} {{date}}",
    }
    vault = make_vault(files)
    call(vault, "create_note", path=path, template="T")
    assert vault.text(path).text.startswith(expected or date.today().isoformat())
