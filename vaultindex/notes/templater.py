"""Run a template's Templater commands. One that needs a person or the app stays as written."""

import posixpath
import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from vaultindex.calls.call import remark
from vaultindex.dates.languages import Language
from vaultindex.errors import VaultError
from vaultindex.files.kinds import is_note
from vaultindex.formats.markdown.note import parse_note
from vaultindex.formats.markdown.parts import lines_of_part
from vaultindex.index.rows.links import resolve_link
from vaultindex.javascript.engine import open_engine
from vaultindex.text.lines import split_lines
from vaultindex.vault import Vault

_LIBRARY = Path(__file__).with_name("templater.js")
_FRONTMATTER_BELOW_COMMANDS = re.compile(r"(?s)(?:\s*+(?><%.*?%>))++\s*+---\s*\n[^\n:]++:")
_MOST_NAMED = 5
_LONGEST_COMMAND = 60


def run_templater(
    vault: Vault, template: str, path: str, properties: Mapping[str, Any], language: Language
) -> str:
    """`path` and `properties` are those of the new note."""

    def included(link: str) -> str | None:
        """An ignored note is not in the index, so it counts as missing."""
        target = link.strip().removeprefix("[[").removesuffix("]]").partition("|")[0]
        found = vault.read(lambda db: resolve_link(db, "", target))
        if not (found and is_note(found)):
            return None
        try:
            text = vault.text(found).text
            if part := target.partition("#")[2]:
                lines = lines_of_part(parse_note(text), part, is_link=True)
                return "".join(split_lines(text)[lines])
        except VaultError:
            return None
        return text

    def exists(asked: str) -> bool:
        try:
            return vault.exists(vault.locate(asked))
        except VaultError:
            return False

    note = parse_note(template)
    # A value that is still a command is not known yet.
    known = {key: value for key, value in note.properties.items() if "<%" not in str(value)}
    file = {
        "title": posixpath.basename(path)[:-3],
        "path": path,
        "folder": posixpath.dirname(path),
        "root": vault.root.as_posix(),
        "tags": [f"#{tag}" for tag in note.tags],
        "properties": known | dict(properties),
    }
    weeks = {"firstDay": language.first_weekday % 7, "inFirstWeek": language.days_in_first_week}
    questions = {"include": included, "exists": exists}
    try:
        with open_engine([_LIBRARY], questions, datetime.now()) as engine:
            text, left = engine.call("fillTemplate", template, file, weeks)
    except VaultError as error:
        remark(f"The template's Templater commands stay as written: {error}")
        return template
    if left:
        named = [f"{_shortened(command)} ({why})" for command, why in left[:_MOST_NAMED]]
        if len(left) > len(named):
            named.append(f"and {len(left) - len(named)} more")
        remark(f"These Templater commands stay as written: {'; '.join(named)}.")
    if _FRONTMATTER_BELOW_COMMANDS.match(text):
        remark(
            "The template's frontmatter is below such a command, so it is not read as properties. "
            "Any others get a block of their own above it."
        )
    return str(text)


def _shortened(command: str) -> str:
    line = " ".join(command.split())
    return line if len(line) <= _LONGEST_COMMAND else f"{line[:_LONGEST_COMMAND]}…"
