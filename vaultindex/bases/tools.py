"""The tool that runs a base."""

from typing import Annotated

from vaultindex.calls.declaration import tool
from vaultindex.calls.paging import Window
from vaultindex.errors import VaultError
from vaultindex.files.kinds import kind_of
from vaultindex.vault import Vault
from vaultindex.views.arguments import find_file, this_file
from vaultindex.views.values import read_clock


@tool("notes")
def query_base(
    vault: Vault,
    path: Annotated[str | None, "A .base file"] = None,
    base: Annotated[str | None, "Or its YAML"] = None,
    view: Annotated[str | None, "Default: the first"] = None,
    file: Annotated[str | None, "The note that `this` means"] = None,
    today: Annotated[str | None, "YYYY-MM-DD[THH:MM]"] = None,
    limit: int | None = None,
    offset: int = 0,
) -> dict[str, object]:
    """Run a view of an Obsidian base: its filters, formulas, sort, groups and summaries.

    `base` is a string of YAML: "{filters: 'rating > 7', views: [{order: [rating]}]}"
    """
    # With YAML and the functions, the engine takes longer to import than most commands to run.
    from vaultindex.bases.engine import property_types, run_base

    if (path is None) == (base is None):
        raise VaultError("Give either `path`, a .base file, or `base`, its YAML.")
    now, window = read_clock(today), Window(offset, limit)
    this = this_file(vault, file)
    if path is not None:
        path, named_view = find_file(vault, path, ".base")
        if kind_of(path) != "base":
            raise VaultError(
                f'"{path}" is no .base file. For a base block in a note, read the note with '
                "`render`, or give the block's YAML as `base` and the note as `file`."
            )
        base, view, this = vault.file_text(path).text, view or named_view, this or path
    source, types = base or "", property_types(vault.settings().obsidian)
    return vault.read(
        lambda db: run_base(db, source, types=types, now=now, window=window, view=view, this=this)
    ).as_json()
