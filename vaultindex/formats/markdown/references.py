"""Every link in a note: those in its text, and those in HTML, admonitions and queries."""

import html
import re
from collections.abc import Callable

from vaultindex.errors import VaultError
from vaultindex.formats import query_links
from vaultindex.formats.kanban import board_settings
from vaultindex.formats.markdown.links import internal_target, links_in_line
from vaultindex.formats.markdown.note import parse_note
from vaultindex.formats.markdown.records import (
    CodeBlock,
    Html,
    InlineQuery,
    Link,
    Mention,
    Note,
    Place,
)
from vaultindex.formats.strings import Excerpt, Positions, References, check_link_count

QUERY_LANGUAGES: dict[str, Callable[[str], References]] = {
    "dataview": query_links.dataview_references,
    "dataviewjs": query_links.script_references,
    "tasks": query_links.tasks_references,
    "query": query_links.search_references,
    "base": query_links.base_references,
}
TASKS_PROPERTY = "TQ_extra_instructions"
"""It holds lines for each of the note's Tasks queries."""
DEEPEST_ADMONITION = 10
VERBATIM_HTML = re.compile(
    r"(?is)<!--.*?(?:-->|\Z)|<(pre|code|script|style|textarea)\b.*?(?:</\1>|\Z)"
    r"|(?P<fence>```|~~~)[`~]*+(?P<language>[\w-]*+)[^\n]*+\n?(?P<source>.*?)(?:(?P=fence)|\Z)"
    r"|`[^`\n]++`"
)
_ADDRESS = re.compile(
    r"""(?i)<(a|img|audio|video|source|embed|iframe)\s(?:[^<>]*?\s)?(?:href|src)\s*+=\s*+"""
    r"""(?:"([^"\n<>]++)"|'([^'\n<>]++)')"""
)


def note_references(note: Note, depth: int = 0) -> References:
    """In the order in which they are written."""
    blocks = [block for block in note.code_blocks if _may_refer(block.language)]
    settings = list(board_settings(note.text))
    if not (blocks or note.html or note.inline_queries or settings):
        return References(note.links)
    check_link_count(note.text, "href", "src")
    found, positions = References(note.links.copy()), Positions(note.text)
    found.mentions += _in_tasks_property(note)
    found.mentions += (
        Mention(positions.line(value.in_whole(0)), value.text)
        for value in settings
        if value.text.endswith(".md")
    )
    for block in blocks:
        _add_block(found, block, positions, depth)
    for markup in note.html:
        start = positions.offset(markup.line, markup.column)
        excerpt = Excerpt(note.text, start, start + len(markup.text))
        excerpt.add(_in_html(markup, depth), found, positions, "html")
    for query in note.inline_queries:
        language, excerpt = inline_query_source(note, query, positions)
        excerpt.add(QUERY_LANGUAGES[language](excerpt.text), found, positions, "query")
    found.links.sort(key=lambda link: (link.line, link.start))
    return found


def first_query_line(note: Note) -> int | None:
    """None unless the note may hold a query or an admonition."""
    lines = [block.line for block in note.code_blocks if _may_refer(block.language)]
    lines += [query.line for query in note.inline_queries]
    lines += [markup.line for markup in note.html if "```" in markup.text or "~~~" in markup.text]
    return min(lines, default=None)


def inline_query_source(
    note: Note, query: InlineQuery, positions: Positions
) -> tuple[str, Excerpt]:
    """Its language, and its text between the backticks."""
    start = positions.offset(query.line, query.start)
    written = note.text[start : positions.offset(query.last_line, query.stop)]
    ticks = len(written) - len(written.lstrip("`"))
    language = "dataviewjs" if query.code.startswith("$") else "dataview"
    return language, Excerpt(note.text, start + ticks, start + len(written) - ticks)


def _in_tasks_property(note: Note) -> list[Mention]:
    instructions = note.properties.get(TASKS_PROPERTY)
    if not isinstance(instructions, str):
        return []
    line = note.text.count("\n", 0, note.text.find(TASKS_PROPERTY)) + 1
    return [Mention(line, text) for _, text in query_links.tasks_references(instructions).mentions]


def _may_refer(language: str) -> bool:
    return language in QUERY_LANGUAGES or language.startswith("ad-")


def _in_block(language: str, source: str, depth: int) -> References:
    try:
        if language in QUERY_LANGUAGES:
            return QUERY_LANGUAGES[language](source)
        if language.startswith("ad-") and depth < DEEPEST_ADMONITION:
            return note_references(parse_note(source), depth + 1)
    except VaultError:
        # Its links cannot be rewritten without knowing how they are quoted.
        loose = query_links.dataview_references(source)
        mentions = [Mention(link.line, link.target) for link in loose.links]
        return References(mentions=loose.mentions + mentions)
    return References()


def _add_block(found: References, block: CodeBlock, positions: Positions, depth: int) -> None:
    inner = _in_block(block.language, block.source, depth)
    found.mentions += (Mention(block.line + line, named) for line, named in inner.mentions)
    place: Place = "query" if block.language in QUERY_LANGUAGES else "admonition"
    source_lines = block.source.split("\n")
    for link in inner.links:
        line = block.line + link.line
        # A quote or list puts a prefix before each line of the source.
        prefix = positions.length(line) - len(source_lines[link.line - 1])
        start, stop = link.start + prefix, link.stop + prefix
        found.links.append(link._replace(line=line, start=start, stop=stop, place=place))


def _in_html(markup: Html, depth: int) -> References:
    found, positions = References(), Positions(markup.text)

    def blanked(verbatim: re.Match[str]) -> str:
        # With no blank line above it, a fence is part of the HTML block.
        if verbatim["fence"]:
            excerpt = Excerpt(markup.text, *verbatim.span("source"))
            inner = _in_block(verbatim["language"].lower(), excerpt.text, depth)
            excerpt.add(inner, found, positions, "html")
        return re.sub("[^\n]", " ", verbatim[0])

    text = VERBATIM_HTML.sub(blanked, markup.text)
    if "[" in text:
        for number, line in enumerate(text.split("\n"), 1):
            found.links += links_in_line(line, number, "html")
    for tag in _ADDRESS.finditer(text):
        group = 2 if tag[2] else 3
        target = internal_target(html.unescape(tag[group]))
        if target and not target.startswith("#") and not re.search(r"[\[{?]", tag[group]):
            is_embed = tag[1].lower() != "a"
            link = Link(0, target, "markdown", is_embed, "html", 0, 0, quoting=("attribute",))
            found.links.append(positions.placed(link, *tag.span(group)))
    return found
