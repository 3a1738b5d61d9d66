"""The search_notes tool."""

from datetime import date
from typing import Annotated

from vaultindex.calls.declaration import EQUALITIES, Meaning, Tags, tool
from vaultindex.calls.paging import Window
from vaultindex.notes.lookup import find_note_to_read
from vaultindex.search.excluded_files import excluded_files
from vaultindex.search.finder import find_notes
from vaultindex.search.hits import Hit
from vaultindex.search.scope import Filters
from vaultindex.vault import Vault


@tool("notes")
def search_notes(
    vault: Vault,
    query: str = "",
    folder: str = "",
    tags: Tags = None,
    properties: Annotated[
        list[str] | None,
        'Like "status = draft", "rating >= 4", "due < 2026-04-01", "url exists"',
        EQUALITIES,
    ] = None,
    modified_after: Annotated[str | None, 'Included: YYYY-MM-DD or "3 days ago"'] = None,
    like: Annotated[str, "A note's path: find notes related to it. A query narrows them"] = "",
    meaning: Meaning = True,
    limit: Annotated[int | None, "Default 10"] = None,
    offset: int = 0,
) -> list[Hit]:
    """Search notes, canvases and PDFs by words, a question, a description or an identifier; best
    first, with line. "a phrase" is required, -word excludes, word* is a prefix. Obsidian's
    operators work: tag: path: file: line: task-todo: [property:value] /regex/.
    No words lists the newest. Every filter must hold; a tag covers its children."""
    filters = Filters(tags or (), properties or (), modified_after, excluded_files(vault))
    window = Window(offset, limit, default_limit=10)
    located = vault.locate(folder) if folder.strip(" /") else ""
    source = find_note_to_read(vault, like, date.today())[0] if like.strip() else ""
    return find_notes(vault, query, window, located, filters, source, meaning)
