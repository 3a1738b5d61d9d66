import json
from datetime import date, timedelta

import pytest

from tests.support import call
from vaultindex.errors import VaultError

DAY = "Daily/2026-03-18.md"


def appended(vault, content, **arguments):
    path = call(vault, "append_daily_note", content=content, date="2026-03-18", **arguments)["path"]
    return (vault.root / path).read_bytes().decode()


def test_today_by_default_and_relative_days(make_vault):
    vault, yesterday = make_vault(), date.today() - timedelta(1)
    assert call(vault, "append_daily_note", content="a") == {
        "path": f"Daily/{date.today()}.md",
        "created": True,
        "message": "Appended daily note",
    }
    assert not call(vault, "append_daily_note", content="b")["created"]
    assert (vault.root / f"Daily/{date.today()}.md").read_text() == "a\n\nb\n"
    assert (
        call(vault, "append_daily_note", content="c", date="yesterday")["path"]
        == f"Daily/{yesterday}.md"
    )


def test_at_the_end_of_a_section_or_under_a_new_heading(make_vault):
    vault = make_vault({DAY: "\ufeff# Trip\r\n## Packing\r\n- hat\r\n\r\n## Route\r\nnorth\r\n"})
    appended(vault, "- map", heading="packing")
    assert appended(vault, "fine", heading="### Weather") == (
        "\ufeff# Trip\r\n## Packing\r\n- hat\r\n- map\r\n\r\n## Route\r\nnorth\r\n"
        "\r\n### Weather\r\n\r\nfine\r\n"
    )


def test_content_closes_no_section_and_opens_no_frontmatter(make_vault):
    assert appended(make_vault(), "## A\n### B", heading="Log") == "## Log\n\n\\## A\n### B\n"
    assert appended(make_vault(), "---\ntags: x\n\n---\n## A") == "\\---\ntags: x\n\n---\n## A\n"


def test_obsidians_folder_format_and_template(make_vault):
    options = {"folder": "Journal", "format": "YYYY/MMM D", "template": "Day"}
    vault = make_vault(
        {
            ".obsidian/daily-notes.json": json.dumps(options),
            "Day.md": "# {{title}}\n## Log\n## End\n",
        }
    )
    appended(vault, "- a", heading="Log")
    assert (vault.root / "Journal/2026/Mar 18.md").read_text() == "# Mar 18\n## Log\n- a\n## End\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"date": "2026-02-30"}, "2026-02-30"),
        ({"date": "../../x"}, r"\.\./\.\./x"),
        ({"content": " \n"}, "content is empty"),
        ({"heading": "Log"}, "occurs 2 times"),
    ],
)
def test_bad_input_writes_nothing(make_vault, arguments, cause):
    vault = make_vault({DAY: "## Log\n## Log\n"})
    with pytest.raises(VaultError, match=cause):
        call(vault, "append_daily_note", **{"content": "a", "date": "2026-03-18"} | arguments)
    assert [file.read_text() for file in vault.root.rglob("*.md")] == ["## Log\n## Log\n"]
