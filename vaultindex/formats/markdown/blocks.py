"""A body's list items, checkboxes, code blocks and block ids."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

from vaultindex.formats.markdown.checkbox import CHECKBOX, CHECKBOX_LINE
from vaultindex.formats.markdown.records import BlockId, Checkbox, CodeBlock, Heading, ListItem
from vaultindex.formats.markdown.scan import Body
from vaultindex.formats.markdown.spans import Cursor

ItemLines = dict[int, tuple[int, int]]
"""By the first line of each list item: its last line, and the first of its outermost block."""

_NEWLINE = ord("\n")
_NOT_INDENT = re.compile(rb"[^\s>]")
_MARKER = re.compile(r"[\s>]*+(?:[-*+]|[0-9]++[.)])\s*+")
_BLOCK_ID = re.compile(rb"\^(?<![^\s\]]\^)([A-Za-z0-9-]++)[ \t]*+(?=\n|\Z)")
# Each task stores its heading, and any paragraph above a "---" is one.
_HEADING_KEPT = 1000


def checkboxes(body: Body, first_line: int, headings: list[Heading]) -> Iterator[Checkbox]:
    """Some are no list items to CommonMark, only to their author."""
    cursor, open_items = Cursor(body.data, first_line), _OpenItems(body)
    may_hide = bool(body.code or body.comments)
    later_headings = headings[::-1]
    heading = None
    # A pattern that starts with a newline is found much faster than one that starts with ^.
    for found in CHECKBOX_LINE.finditer(b"\n" + body.data):
        marker = found.end(1) - 1
        if may_hide and body.hides(marker):
            continue
        line = cursor.line(marker)
        while later_headings and later_headings[-1].line < line:
            heading = later_headings.pop().text[:_HEADING_KEPT]
        parent = open_items.line_of_parent(marker, line) if found[1] else None
        yield Checkbox(line, found[0][1:].decode(), parent, heading)


def list_items(body: Body, first_line: int, checkboxes: list[Checkbox]) -> list[ListItem]:
    item_lines = _item_lines(body, first_line)
    boxes = {box.line: box for box in checkboxes}
    starts = sorted(item_lines.keys() | boxes.keys())
    if not starts:
        return []
    lines = [""] * first_line + body.data.decode().split("\n")  # Indexed by line number.
    items: list[ListItem] = []
    around: list[ListItem] = []
    for line, next_start in pairwise([*starts, len(lines)]):
        box = boxes.get(line)
        checkbox = box and CHECKBOX.match(box.text)
        opening = checkbox or _MARKER.match(lines[line])
        if not opening:
            continue
        while around and around[-1].last_line < line:
            around.pop()
        last, list_line = item_lines.get(line) or (line, around[0].list_line if around else line)
        if box and checkbox:
            symbol, parent = checkbox[1], box.parent
        else:
            symbol, parent = None, around[-1].line if around else None
        text, count = lines[line][opening.end() :].strip(), 1
        if last > line:
            last = _last_with_text(lines, line, last)
            own_last = _last_with_text(lines, line, min(last, next_start - 1))
            text = "\n".join([text, *map(str.strip, lines[line + 1 : own_last + 1])])
            count = own_last - line + 1
        item = ListItem(line, count, last, parent, list_line, symbol, text)
        items.append(item)
        if last > line:
            around.append(item)
    return items


def _item_lines(body: Body, first_line: int) -> ItemLines:
    data, comments = body.data, body.comments
    found: ItemLines = {}
    line, counted = first_line, 0
    blocks, block_end, list_line = iter(body.blocks), 0, 0
    for start, end in body.items:
        marker = start if data[start] in b"-*+" else _first_mark(data, start)
        line += data.count(b"\n", counted, marker)
        counted = marker
        while marker >= block_end:
            block_start, block_end = next(blocks, (marker, len(data) + 1))
            if marker < block_end:
                list_line = line - data.count(b"\n", _first_mark(data, block_start), marker)
        if line not in found and not (comments and comments.covers(marker)):
            # The range may take in the indentation of the line below.
            last = line + data.count(b"\n", marker, end - 1)
            if data[end - 1] != _NEWLINE and last > line:
                last = line + data.count(b"\n", marker, _text_end(data, marker, end))
            found[line] = last, list_line
    return found


def _last_with_text(lines: list[str], first: int, last: int) -> int:
    while last > first and not lines[last].strip(" \t>"):
        last -= 1
    return last


def code_blocks(body: Body, first_line: int) -> Iterator[CodeBlock]:
    data, cursor = body.data, Cursor(body.data, first_line)
    for start, end, info, pieces in body.fences:
        if not body.comments.covers(start):
            words = info.lower().split()
            yield CodeBlock(
                line=cursor.line(start),
                last_line=cursor.line(end - 1),
                language=words[0] if words else "",
                source="".join(pieces),
                prefix=data[data.rfind(b"\n", 0, start) + 1 : start].decode(),
            )


def block_ids(body: Body, first_line: int) -> Iterator[BlockId]:
    data, cursor, open_items = body.data, Cursor(body.data, first_line), _OpenItems(body)
    # Many ids can be in one long block, whose lines are counted once.
    ranges: dict[tuple[int, int], tuple[int, int]] = {}
    for found in _BLOCK_ID.finditer(data):
        at = found.start()
        if body.hides(at) or not body.blocks:
            continue
        block = open_items.around(at) or _block_named(body, found)
        if block is None:
            continue
        id_line = cursor.line(at)
        if block not in ranges:
            start = _first_mark(data, block[0])
            line = id_line - data.count(b"\n", start, at)
            ranges[block] = line, line + data.count(b"\n", start, _text_end(data, start, block[1]))
        yield BlockId(found[1].decode(), *ranges[block], id_line)


def _block_named(body: Body, block_id: re.Match[bytes]) -> tuple[int, int] | None:
    """The block that the id ends, or the one above if it stands alone."""
    index = _block_index(body, block_id.start())
    start, end = body.blocks[index]
    if start == block_id.start() and index > 0:
        return body.blocks[index - 1]
    is_quote = body.data.startswith(b">", start)
    if start <= block_id.start() < end and (is_quote or end <= block_id.end() + 1):
        return start, end
    return None


def _block_index(body: Body, offset: int) -> int:
    return max(bisect_right(body.blocks, (offset, len(body.data) + 1)) - 1, 0)


def _first_mark(data: bytes, start: int) -> int:
    """An item's range can start before its marker, even on the line before."""
    found = _NOT_INDENT.search(data, start)
    return found.start() if found else start


def _line_end(data: bytes, offset: int) -> int:
    end = data.find(b"\n", offset)
    return len(data) if end < 0 else end


def _text_end(data: bytes, start: int, end: int) -> int:
    """`end`, moved back to the end of the last line that has more than spaces and quote marks."""
    while end > start and data[end - 1] in b" \t\n>":
        end -= 1
    return _line_end(data, end)


class _OpenItems:
    """Finds the list item around each of some offsets, which are given in order."""

    def __init__(self, body: Body) -> None:
        self._data = body.data
        self._later = body.items[::-1]
        self._open: list[tuple[int, int]] = []
        self._lines: dict[int, int] = {}

    def around(self, offset: int) -> tuple[int, int] | None:
        """The innermost item whose marker is before `offset`."""
        data, later, around = self._data, self._later, self._open
        while later and (later[-1][1] <= offset or _NOT_INDENT.search(data, later[-1][0], offset)):
            around.append(later.pop())
        while around and around[-1][1] <= offset:
            around.pop()
        return around[-1] if around else None

    def line_of_parent(self, marker: int, line: int) -> int | None:
        parent = self.around(marker)
        if parent is None:
            return None
        start = parent[0]
        if start not in self._lines:
            first = _first_mark(self._data, start)
            self._lines[start] = line - self._data.count(b"\n", first, marker)
        return self._lines[start]
