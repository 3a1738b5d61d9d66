"""The rename tool."""

from typing import Annotated, Literal

from vaultindex.calls.call import present
from vaultindex.calls.declaration import tool
from vaultindex.errors import VaultError, did_you_mean
from vaultindex.notes.bulk_edit import as_many_as_fit, listed_places
from vaultindex.notes.heading_links import follow_headings
from vaultindex.redaction.secrets import refuse_secrets
from vaultindex.renaming.headings import rename_heading
from vaultindex.renaming.properties import rename_property
from vaultindex.renaming.tags import rename_tag
from vaultindex.text.folding import fold_case
from vaultindex.vault import Vault

_NAMES = {
    "tag": "SELECT DISTINCT tag_folded FROM note_tags",
    "property": "SELECT DISTINCT key_folded FROM note_values",
}


@tool("edit", effect="changes", has_dry_run=True)
def rename(
    vault: Vault,
    kind: Literal["tag", "property", "heading"],
    old: str,
    new: str,
    path: Annotated[str | None, "The heading's note"] = None,
) -> dict[str, object]:
    """Rename a tag (with child tags), property or heading everywhere, links and queries too."""
    old, new = old.strip(), new.strip()
    if not old or len(new.splitlines()) != 1:
        raise VaultError("`old` and `new` must each be a name on one line.")
    refuse_secrets(new, known=old)
    if kind == "heading":
        if not path:
            raise VaultError("Give the heading's note as `path`.")
        bulk_edit = rename_heading(vault, path, old, new)
    elif path:
        raise VaultError(f"A {kind} is renamed in the whole vault, so leave out `path`.")
    elif kind == "tag":
        old, new = old.removeprefix("#"), new.removeprefix("#")
        bulk_edit = rename_tag(vault, old, new)
    else:
        bulk_edit = rename_property(vault, old, new)
    if not bulk_edit.texts and not bulk_edit.left:
        raise VaultError(_why_nothing_changes(vault, kind, old, new))
    follow_headings(bulk_edit)
    bulk_edit.stage()
    return present(
        files=len(bulk_edit.texts),
        changed=as_many_as_fit(sorted(bulk_edit.texts), "files were changed"),
        not_rewritten=listed_places(bulk_edit.places_left()),
    )


def _why_nothing_changes(vault: Vault, kind: str, old: str, new: str) -> str:
    if kind != "heading":
        names = {name for (name,) in vault.rows(_NAMES[kind])}
        if kind == "tag":
            names |= {name[:end] for name in names for end, c in enumerate(name) if c == "/"}
        if fold_case(old) not in names:
            return f'No note has the {kind} "{old}".{did_you_mean(old, names)}'
        if kind == "property" and fold_case(old) != fold_case(new):
            return f"""Nothing to rename: "{old}" is only a nested key or a task's own field."""
    return f'Nothing to rename: the {kind} is already spelt "{new}".'
