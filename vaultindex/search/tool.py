"""The search_notes tool."""

from typing import Annotated

from vaultindex.search.finder import Hit, find_notes
from vaultindex.search.scope import Scope
from vaultindex.tools.declaration import tool
from vaultindex.tools.paging import Window
from vaultindex.vault import Vault


@tool("notes")
def search_notes(
    vault: Vault,
    query: str = "",
    folder: str | None = None,
    tags: list[str] | None = None,
    properties: Annotated[
        list[str] | None, 'Like "status = draft", "rating >= 4", "due < 2026-04-01", "url exists"'
    ] = None,
    modified_after: Annotated[str | None, "YYYY-MM-DD, included"] = None,
    limit: Annotated[int | None, "Default 10"] = None,
    offset: int = 0,
) -> list[Hit]:
    """Search all notes by words, a question or an identifier; best first, with excerpt and line.
    "a phrase" is required, -word excludes, word* is a prefix. No query lists the newest.
    Every filter must hold; a tag covers its children."""
    excluded = vault.settings().json(".obsidian/app.json").get("userIgnoreFilters")
    scope = Scope(
        tags=tags or (),
        properties=properties or (),
        modified_after=modified_after,
        excluded_files=[e for e in excluded if isinstance(e, str)]
        if isinstance(excluded, list)
        else (),
    )
    return find_notes(vault, query, Window(offset, limit, default_limit=10), folder, scope)
