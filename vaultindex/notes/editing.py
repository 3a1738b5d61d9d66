"""Create, edit and delete a person's notes. Their text is written as given, or refused."""

import re
from functools import lru_cache
from typing import Any

from vaultindex.calls.call import current_call, present, remark, to_json
from vaultindex.errors import VaultError
from vaultindex.files.staging import Staging
from vaultindex.files.writer import Written
from vaultindex.formats.markdown.appending import append
from vaultindex.formats.markdown.containment import closers_of
from vaultindex.formats.markdown.frontmatter import (
    read_properties,
    split_frontmatter,
    starts_like_frontmatter,
)
from vaultindex.formats.markdown.frontmatter_edit import set_lines, set_properties
from vaultindex.formats.markdown.note import frontmatter_problem
from vaultindex.notes.daily import new_note_at
from vaultindex.notes.links import remark_on_lost_anchors
from vaultindex.notes.side_effects import (
    remark_if_new,
    remark_on_broken_frontmatter,
    remark_on_inline_fields,
    remark_on_lost_bulk,
    remark_on_lost_definitions,
)
from vaultindex.notes.templates import filled_template, folder_template
from vaultindex.notes.text_edits import Edit, Edited
from vaultindex.redaction.secrets import refuse_secret_values, refuse_secrets
from vaultindex.vault import Vault

_LINK_SYNTAX = re.compile(r"[#^\[\]|]")
_A_LINK_TO_AN_ANCHOR = """
    SELECT 1 FROM files JOIN note_links ON target_id = id
    WHERE folder = ? AND name = ? AND anchor_key NOT NULL LIMIT 1"""


def create_note(
    vault: Vault,
    path: str,
    content: str | None,
    properties: dict[str, Any],
    template: str | None,
    keep_secrets: bool,
) -> dict[str, object]:
    located = vault.locate_note(path)
    if not keep_secrets:
        _refuse_secrets_in("`path`", path)
    check_linkable(vault.files(), located)
    if content is None and not template:
        template = folder_template(vault, located)
    text = start = ""
    if template:
        note = new_note_at(vault, located)._replace(properties=properties)
        text = start = _open_to(properties, filled_template(vault, template, note), template)
    if content:
        text = _with_content(start, content) if start.strip() else content
    if properties:
        text = set_properties(text, properties)
        remark_on_inline_fields(text, properties)
    if not keep_secrets:
        # What the template brings is in the vault already.
        _refuse_secrets_in("`content`", content or "", known=start)
        if text != content:
            _refuse_secrets_in("the new note", text, known=f"{start}\n{content or ''}")
        refuse_secret_values(properties, known=start)
    written = vault.create(path, text, verbatim=True)
    remark_if_new(vault, written)
    return {"path": written.path, "etag": written.etag}


def _open_to(properties: dict[str, Any], text: str, template: str) -> str:
    """A placeholder such as `{{VALUE:author}}` is no YAML, but harmless if it is to be replaced."""
    if not (properties and frontmatter_problem(text)):
        return text
    text = set_lines(text, dict.fromkeys(properties))
    if problem := frontmatter_problem(text):
        raise VaultError(f'Properties cannot be set in the template "{template[:200]}". {problem}')
    return text


def _with_content(template: str, content: str) -> str:
    """Below the template's text. Frontmatter in `content` joins the template's."""
    if starts_like_frontmatter(content) and (frontmatter := split_frontmatter(content)):
        template = set_properties(template, read_properties(frontmatter.source))
        content = content[frontmatter.end :]
    return append(template, content).text if content.strip() else template


def check_linkable(files: Staging, path: str) -> None:
    """Refuse to make a note or folder that no link could lead to."""
    while path and not files.exists(path):
        path, _, name = path.rpartition("/")
        if found := _LINK_SYNTAX.search(name):
            plain = " ".join(_LINK_SYNTAX.sub(" ", name).split()).replace(" .md", ".md")
            raise VaultError(
                f'No link can lead to "{name[:80]}", because of its {found[0]}. Try "{plain[:80]}".'
            )


def edit_note(
    vault: Vault, path: str, edit: Edit, etag: str | None, keep_secrets: bool
) -> dict[str, object]:
    if edit.replaces_the_note and not etag:
        raise VaultError(
            "replace needs `find` or `heading`. To replace the whole note, give the `etag` from "
            "read_note."
        )
    # Asked first, since a read after staging parses the note once more.
    has_linked_anchors = edit.operation == "replace" and _has_linked_anchors(vault, path)
    old_text = ""

    @lru_cache(maxsize=1)
    def applied_to(text: str) -> Edited:
        edited = edit.apply(text)
        if not keep_secrets:
            _refuse_secrets_in("`content`", edit.content or "", known=text)
            _refuse_secrets_in("the edited note", edited.text, known=text)
            refuse_secret_values(edit.properties, known=text)
        return edited

    def write(keep_old: bool) -> Written:
        def change(text: str) -> str:
            nonlocal old_text
            old_text = text
            edited = applied_to(text)
            if not (keep_old or fits_in_reply(edited.removed)):
                raise _TooLongToShow
            return edited.text

        return vault.edit(path, change, etag=etag, keep_old=keep_old, verbatim=True)

    try:
        written = write(keep_old=edit.replaces_the_note)
    except _TooLongToShow:
        written = write(keep_old=True)
        remark("The removed text is too long to show. The old version of the note is in .trash/.")
    if edit.content and not (edit.replaces_the_note or edit.find) and closers_of(edit.content):
        remark("The content leaves a code block or a comment open, which hides what follows it.")
    if has_linked_anchors:
        remark_on_lost_anchors(vault, written.path, old_text, written.text)
    if edit.operation == "replace":
        remark_on_lost_definitions(old_text, written.text)
    if edit.replaces_the_note:
        remark_on_lost_bulk(old_text, written.text)
    if edit.properties:
        remark_on_inline_fields(written.text, edit.properties)
    elif edit.operation != "append" or not old_text.strip():
        remark_on_broken_frontmatter(old_text, written.text)
    return edit_result(written, applied_to(old_text))


def edit_result(written: Written, edited: Edited) -> dict[str, object]:
    return present(
        path=written.path,
        etag=written.etag,
        removed=None if written.trashed else edited.removed or None,
        replaced=edited.times,
        trash=written.trashed,
    )


def _has_linked_anchors(vault: Vault, path: str) -> bool:
    folder, _, name = vault.locate_note(path).rpartition("/")
    return bool(vault.rows(_A_LINK_TO_AN_ANCHOR, [folder, name]))


class _TooLongToShow(Exception):
    """An edit removes more than its reply can hold, so the old version must be kept."""


def fits_in_reply(removed: str) -> bool:
    budget = current_call().budget
    return budget is None or len(to_json(removed)) <= budget


def _refuse_secrets_in(place: str, text: str, known: str = "") -> None:
    """`place` says what the refusal's line number counts in."""
    try:
        refuse_secrets(text, known)
    except VaultError as error:
        raise VaultError(f"In {place}: {error}") from None
