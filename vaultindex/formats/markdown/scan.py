"""One pass over CommonMark's events for a note's body, which locates things by byte offset."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import pyromark

from vaultindex.errors import VaultError
from vaultindex.formats.markdown.checkbox import CHECKBOX_LINE
from vaultindex.formats.markdown.events import (
    LONGEST_WHOLE,
    OPTIONS,
    Event,
    events_in_pieces,
    events_of,
)
from vaultindex.formats.markdown.links import (
    destination_span,
    internal_target,
    obsidian_target,
    wiki_span,
)
from vaultindex.formats.markdown.records import Style
from vaultindex.formats.markdown.spans import Spans, comment_spans
from vaultindex.formats.markdown.tags import MARKS, TAG, markup_ends

MOST_RECORDS = 600_000
"""Of links, tags, fields and the like, where a list item counts thrice. Each takes up to 1 KB."""
_CHARACTERS_PER_RECORD = 64  # The text itself is copied into several kinds of row.

_LIST_MARKER = re.compile(rb"[ \t]*+(?:[-*+]|[0-9]{1,9}[.)])[ \t]")
# No link to CommonMark; a broken one to Obsidian.
_ALIAS_ONLY_LINK = re.compile(rb"\[\[(\|[^\[\]\n]*+)\]\]")
_WIKI_EMBED = re.compile(rb"!\[\[[^\[\]\n]++\]\](?!\()")
_VERBATIM = re.compile(rb"(?i)```|~~~|<(?:[!?]|(?:pre|code|script|style|textarea)\b)")
_OPENING_TAG = re.compile(rb"(?i)<(?!(?:br|hr|img)\b)[a-z]")
_HAS_ADDRESS = re.compile("(?i)href|src")
_HEADING_LINE = re.compile(rb"\n(#{1,6}) [^\n]*")
_REFERENCE_TYPES = ("Reference", "Collapsed", "Shortcut")


class FoundLink(NamedTuple):
    start: int
    end: int
    target: str
    style: Style
    embed: bool = False
    display: str | None = None
    obsidian_target: str | None = None


class Fence(NamedTuple):
    start: int
    end: int
    info: str
    """What follows the opening fence."""
    pieces: list[str]
    """Of its source."""


class Body:
    def __init__(self, text: str) -> None:
        self.data = text.encode()
        self.headings: list[tuple[int, int, int]] = []
        self.headings_in_html: list[tuple[int, int, int]] = []
        self.items: list[tuple[int, int]] = []
        self.blocks: list[tuple[int, int]] = []
        """Those that are in no other."""
        self.html: list[tuple[int, int]] = []
        self.fences: list[Fence] = []
        self.inline_queries: list[tuple[int, int, str]] = []
        self.embeds: list[tuple[int, int, str]] = []
        self.links: list[FoundLink] = []
        self.tags: list[tuple[int, str]] = []
        self.code = Spans()
        self.is_outline_only = False
        self._references: set[str] = set()
        self._is_huge = len(self.data) > LONGEST_WHOLE
        if len(text) > MOST_RECORDS:
            self._scan_within_limits(text)
        else:
            self._scan(events_of(text), 0, in_indented_list=False)
        if not self.is_outline_only:
            self._add_other_links(text)
        self.comments = comment_spans(self.data, self.code)

    def _add_other_links(self, text: str) -> None:
        if self._references or (self._is_huge and "]:" in text):
            self._add_definitions(text)
        for found in _ALIAS_ONLY_LINK.finditer(self.data):
            if not self.code.covers(found.start()):
                self.links.append(FoundLink(*found.span(1), found[1].decode(), "wiki"))

    def hides(self, offset: int) -> bool:
        """Whether it is in code or a comment."""
        return self.code.covers(offset) or self.comments.covers(offset)

    def _scan_within_limits(self, text: str) -> None:
        # Fields, block ids and links with only an alias make no events.
        others = sum(map(text.count, ("::", " ^", "[[|")))
        others += len(text) // _CHARACTERS_PER_RECORD
        pieces = events_in_pieces(self.data, needs_links=lambda: not self.is_outline_only)
        for events in pieces if self._is_huge else [events_of(text)]:
            self._scan(events, 0, in_indented_list=False)
            self._limit_records(others)
        if not self.is_outline_only:
            checkboxes = sum(1 for _ in CHECKBOX_LINE.finditer(self.data))
            self._limit_records(others + 3 * max(0, checkboxes - len(self.items)))

    def _limit_records(self, others: int) -> None:
        """Past the limit, keep only what it takes to find headings."""
        kept = len(self.headings) + len(self.code) // 8
        if kept > MOST_RECORDS:
            raise VaultError("The note has too many headings or pieces of code. Split it.")
        records: list[list[Any]] = [self.links, self.tags, self.embeds, self.fences, self.html]
        records.append(self.inline_queries)
        if kept + others + 3 * len(self.items) + sum(map(len, records)) > MOST_RECORDS:
            self.is_outline_only = True
        if self.is_outline_only:
            for each in (*records, self.items, self.blocks):
                each.clear()

    def _scan(self, events: Iterable[Event], base: int, in_indented_list: bool) -> None:
        open_links: list[dict[str, Any]] = []
        source: list[str] | None = None  # Of the open code block.
        previous = None
        block_end = len(self.data) if in_indented_list else 0
        for event, span in events:
            if type(event) is str:
                pass
            elif "Text" in event:
                if source is not None:
                    source.append(event["Text"])
                elif "#" in event["Text"] and not open_links:
                    self._add_tags(base + span["start"], base + span["end"])
            elif "Start" in event:
                kind = event["Start"]
                if span["start"] >= block_end:
                    block_end = span["end"]
                    self.blocks.append((span["start"], block_end))
                if kind == "Item":
                    if not in_indented_list:
                        self.items.append((span["start"], span["end"]))
                elif type(kind) is str:
                    if kind == "HtmlBlock" and not in_indented_list:
                        self._add_html_block(span["start"], span["end"])
                elif link := kind.get("Link") or kind.get("Image"):
                    open_links.append(link)
                    span = {"end": span["start"]}  # noqa: PLW2901 - an empty label ends here
                elif "CodeBlock" in kind:
                    source = []
                    if not in_indented_list:
                        self._add_code_block(kind["CodeBlock"], span["start"], span["end"], source)
                elif "Heading" in kind and not in_indented_list:
                    level = int(kind["Heading"]["level"][1])
                    self.headings.append((span["start"], span["end"], level))
            elif "End" in event:
                kind = event["End"]
                if kind == "CodeBlock":
                    source = None
                elif kind in ("Link", "Image") and previous:
                    self._add_link(
                        open_links.pop(),
                        kind == "Image",
                        *(base + span["start"], base + previous["end"], base + span["end"]),
                    )
            elif not in_indented_list and (
                "Code" in event or "InlineHtml" in event or "DisplayMath" in event
            ):
                self.code.add(span["start"], span["end"])
                if (code := event.get("Code", "").strip()).startswith(("=", "$=")):
                    self.inline_queries.append((span["start"], span["end"], code))
                elif _HAS_ADDRESS.search(event.get("InlineHtml", "")):
                    self.html.append((span["start"], span["end"]))
            previous = span

    def _add_html_block(self, start: int, end: int) -> None:
        self.code.add(start, end)
        self.html.append((start, end))
        verbatim = _VERBATIM.search(self.data, start, end)
        lines = list(
            _HEADING_LINE.finditer(self.data, start, verbatim.start() if verbatim else end)
        )
        tags = self.data[start : lines[0].start()] if lines else b""
        if len(_OPENING_TAG.findall(tags)) <= tags.count(b"</"):
            self.headings_in_html += ((line.start(1), line.end(), len(line[1])) for line in lines)

    def _add_code_block(self, kind: Any, start: int, end: int, source: list[str]) -> None:
        if kind == "Indented" and _LIST_MARKER.match(self.data, start):
            # A list indented too deeply for CommonMark is still a list to its author.
            while self.data[start] in b" \t":
                start += 1
            self._scan(events_of(self.data[start:end].decode()), start, in_indented_list=True)
        else:
            self.code.add(start, end)
            if kind != "Indented":
                self.fences.append(Fence(start, end, kind["Fenced"], source))

    def _add_tags(self, start: int, end: int) -> None:
        if self.data[start - 1 : start] == b"\\":
            start -= 1
        text, measured = self.data[start:end].decode(), 0
        for found in TAG.finditer(text):
            if not found[1].isdigit():
                start += len(text[measured : found.start()].encode())
                measured = found.start()
                if not self.data.endswith(MARKS, 0, start) or start in self._markup_ends:
                    self.tags.append((start, found[1]))

    @cached_property
    def _markup_ends(self) -> set[int]:
        return markup_ends(self.data)

    def _add_link(
        self, link: dict[str, Any], embed: bool, start: int, label_end: int, end: int
    ) -> None:
        kind = link["link_type"]
        if type(kind) is dict:
            self._add_wikilink(start, end, embed)
            return
        if embed and (inner := _WIKI_EMBED.match(self.data, start, end)):
            # In "[![[photo.png]] clip](url)", the parser takes the embed's "![" for an image's.
            self._add_wikilink(*inner.span(), embed)
            embed, label_end = False, max(label_end, inner.end())
        target = internal_target(link["dest_url"])
        if target and kind == "Inline":
            label_end = self.data.find(b"](", label_end)
            span = destination_span(self.data, label_end + 2, end - 1)
            label = self.data[start:label_end].partition(b"[")[2].decode() or None
            literal = obsidian_target(link["dest_url"])
            self.links.append(FoundLink(*span, target, "markdown", embed, label, literal))
            if embed:
                self.embeds.append((start, end, target))
        elif target and kind in _REFERENCE_TYPES:
            self._references.add(link["id"].casefold())

    def _add_wikilink(self, start: int, end: int, embed: bool) -> None:
        at, stop = wiki_span(self.data, start, end)
        if stop > at:
            target = self.data[at:stop].decode()
            alias = None
            if stop < end - 2:
                alias = self.data[stop : end - 2].partition(b"|")[2].decode().strip() or None
            self.links.append(FoundLink(at, stop, target, "wiki", embed, alias))
            if embed:
                self.embeds.append((start, end, target))

    def _add_definitions(self, text: str) -> None:
        """A reference link counts where its target is written: at its definition."""
        for label, found in pyromark.reference_definitions(text, options=OPTIONS).items():
            target = internal_target(found["dest"])
            if target and (self._is_huge or label.casefold() in self._references):
                start, end = found["span"]["start"], found["span"]["end"]
                span = destination_span(self.data, self.data.find(b"]:", start) + 2, end)
                self.links.append(FoundLink(*span, target, "markdown"))
