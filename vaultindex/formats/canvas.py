"""The files that a canvas links to: by its file cards, its text cards and its groups' images."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from vaultindex.formats.extracts.extract import json_objects, label_in
from vaultindex.formats.markdown.note import parse_note
from vaultindex.formats.markdown.records import Link
from vaultindex.formats.markdown.references import note_references
from vaultindex.formats.strings import Excerpt, Positions, References, check_link_count

_STRING = r'"(?:[^"\\]++|\\.)*+"'
# Matching every string in turn keeps a match from starting within one.
_MEMBER = re.compile(rf"({_STRING})(?:\s*+:\s*+({_STRING}))?")
_KEYS_BY_TYPE = {"file": ("file", "subpath"), "text": ("text",), "group": ("background",)}
_KEYS = {key for keys in _KEYS_BY_TYPE.values() for key in keys}


class CardValue(NamedTuple):
    key: str
    """`text`, `file`, `subpath` or `background`."""
    value: Excerpt
    card: dict[str, Any]


def canvas_references(text: str) -> References:
    found, positions = References(), Positions(text)
    for key, value, card in card_values(text):
        value.add(_references_in(key, value.text, card), found, positions, "canvas")
    return found


def cards_by_link(text: str) -> dict[tuple[int, str], list[str]]:
    """By a link's line and target: for each such link in turn, its card's text on one line."""
    cards: dict[tuple[int, str], list[str]] = {}
    positions = Positions(text)
    for key, value, card in card_values(text):
        found = References()
        value.add(_references_in(key, value.text, card), found, positions, "canvas")
        shown = label_in(card, key)
        if key != "text":
            shown = f"![[{shown}{label_in(card, 'subpath')}]]"
        for link in found.links:
            cards.setdefault((link.line, link.target), []).append(shown)
    return cards


def _references_in(key: str, value: str, card: dict[str, Any]) -> References:
    if key == "text":
        return note_references(parse_note(value))
    if key == "subpath":
        return References()
    subpath = label_in(card, "subpath")
    return References([Link(1, value, "path", True, "canvas", 0, len(value), subpath=subpath)])


def card_values(text: str) -> Iterator[CardValue]:
    """Raises if `text` is not a canvas."""
    check_link_count(text, "{")
    cards: defaultdict[tuple[str, str], deque[dict[str, Any]]] = defaultdict(deque)
    (nodes,) = json_objects(text, "canvas", "nodes")
    for card in nodes:
        for key in _KEYS_BY_TYPE.get(str(card.get("type")), ()):
            if isinstance(value := card.get(key), str) and value:
                cards[key, value].append(card)
    # json does not say where it found a value, so the members are looked up in the text.
    for member in _MEMBER.finditer(text):
        key = member[1][1:-1]
        if member[2] and key in _KEYS and (owners := cards.get((key, json.loads(member[2])))):
            excerpt = Excerpt(text, member.start(2) + 1, member.end(2) - 1, '"')
            yield CardValue(key, excerpt, owners.popleft())
