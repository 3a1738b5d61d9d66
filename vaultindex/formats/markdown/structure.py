"""The records of a note's body, with lines and columns in place of the scan's byte offsets."""

from collections.abc import Iterator
from functools import partial
from operator import itemgetter

from vaultindex.formats.markdown.blocks import block_ids, checkboxes, code_blocks, list_items
from vaultindex.formats.markdown.records import Embed, Heading, Html, InlineQuery, Link, Note, Tag
from vaultindex.formats.markdown.scan import Body
from vaultindex.formats.markdown.spans import Cursor, Spans
from vaultindex.formats.markdown.tags import tag_likes


def read_body(note: Note, text: str) -> None:
    """Add to `note` what its body, `text`, holds."""
    body, first_line = Body(text), note.body_line
    note.body_tags = [name for _, name in body.tags]
    note.tags += note.body_tags
    note.place_body_tags = partial(_tags, body.data, body.tags, first_line)
    note.place_tag_likes = partial(_tag_likes, body, first_line)
    note.headings += _headings(body.data, body.headings, body.comments, first_line)
    if body.headings_in_html:
        note.headings_in_html += _headings(
            body.data, body.headings_in_html, body.comments, first_line
        )
    if body.is_outline_only:
        note.size_problem = (
            "The note has too many tasks, list items, links, tags and fields, "
            "so they are not read. Split it."
        )
        return
    note.checkboxes += checkboxes(body, first_line, note.headings)
    note.links += _links(body, first_line)
    if body.html:
        note.html += _html(body, first_line)
    if body.fences:
        note.code_blocks += code_blocks(body, first_line)
    if body.inline_queries:
        note.inline_queries += map(InlineQuery._make, _shown(body, body.inline_queries, first_line))
    if body.embeds:
        note.embeds += map(Embed._make, _shown(body, body.embeds, first_line))
    if "^" in text:
        note.block_ids += block_ids(body, first_line)
    note.find_list_items = partial(list_items, body, first_line, note.checkboxes)


def _tags(data: bytes, found: list[tuple[int, str]], first_line: int) -> list[Tag]:
    cursor = Cursor(data, first_line)
    return [Tag(cursor.line(start), name, cursor.column(start)) for start, name in found]


def _tag_likes(body: Body, first_line: int) -> list[Tag]:
    tags = {start for start, _ in body.tags}
    others = [
        (start, name)
        for start, name in tag_likes(body.data.decode())
        if start not in tags and not body.code.covers(start)
    ]
    return _tags(body.data, others, first_line)


def _links(body: Body, first_line: int) -> Iterator[Link]:
    cursor = Cursor(body.data, first_line)
    for start, end, target, style, embed, display, literal in sorted(body.links, key=itemgetter(0)):
        line, column = cursor.line(start), cursor.column(start)
        stop = column + len(body.data[start:end].decode())
        yield Link(line, target, style, embed, "body", column, stop, display, (), literal)


def _html(body: Body, first_line: int) -> Iterator[Html]:
    cursor = Cursor(body.data, first_line)
    for start, end in body.html:
        yield Html(cursor.line(start), cursor.column(start), body.data[start:end].decode())


def _shown(
    body: Body, found: list[tuple[int, int, str]], first_line: int
) -> Iterator[tuple[int, int, int, int, str]]:
    """Those outside comments and each other, with the lines and columns of both their ends."""
    cursor, previous_end = Cursor(body.data, first_line), 0
    for start, end, text in sorted(found):
        if start >= previous_end and not body.comments.covers(start):
            previous_end = end
            line, column = cursor.line(start), cursor.column(start)
            yield line, column, cursor.line(end), cursor.column(end), text


def _headings(
    data: bytes, found: list[tuple[int, int, int]], comments: Spans, first_line: int
) -> Iterator[Heading]:
    cursor = Cursor(data, first_line)
    for start, end, level in found:
        if comments and comments.covers(start):
            continue
        line, text = cursor.line(start), data[start:end].decode().strip()
        if "\n" in text:
            rows = text.split("\n")[:-1]
            text = " ".join(row.lstrip(" \t>").rstrip() for row in rows)
            if text.count("$$") % 2 == 0:  # Or else the underline is an equation's = or minus.
                yield Heading(line, level, text, line + len(rows))
            continue
        if text[-1] == "#" and text.rstrip("#")[-1:] in " \t":
            text = text.rstrip("#")
        yield Heading(line, level, text[level:].strip(), line)
