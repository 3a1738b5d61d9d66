"""A note as the full-text index holds it, and the preparation that queries share with it."""

import re
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase, digits
from unicodedata import normalize

from vaultindex.markdown.folding import fold_accents
from vaultindex.markdown.note import title_of
from vaultindex.markdown.records import Note

TABLES = ("notes_fts",)

GAP = "\u200b"
"""Ends a token, and is invisible in a shell."""

UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese, Khmer
    "\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7a3"  # kana, Hangul
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # Han
)
"""Scripts in which spaces do not delimit words, so that each character is a token."""

# SQLite's Unicode tables predate most emoji, and would make them part of the word they touch.
_OWN_TOKENS = re.compile(f"[{UNSPACED}\u23f4-\u23ff\U0001f300-\U0001faff]+")
_ASCII = bytes(range(128))
_WORD = re.compile(r"[^\W_]+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_SHAPE_OF = (dict.fromkeys(ascii_lowercase + digits, "a") | dict.fromkeys(ascii_uppercase, "A")).get
_SHAPES = "".join(_SHAPE_OF(chr(byte), " ") for byte in range(256)).encode()
_LONGEST_IDENTIFIER = 64


def search_rows(path: str, note: Note) -> dict[str, list[tuple[str, ...]]]:
    folder, _, name = path.rpartition("/")
    titles = dict.fromkeys([name[: -len(".md")], title_of(note), *note.aliases])
    title = "\n".join(filter(None, titles))
    labels = (
        title,
        "\n".join(heading.text for heading in note.headings),
        " ".join(note.tags),
        folder,
        _variants(f"{title}\n{note.text}"),
    )
    return {"notes_fts": [(spaced(note.text), path, *map(spaced, labels))]}


def spaced(text: str) -> str:
    """The text as the tokenizer must see it. Removing each GAP makes it readable again."""
    text = text.replace("\0", " ")
    if text.isascii():
        return text
    return _OWN_TOKENS.sub(lambda run: f"{GAP}{GAP.join(run[0])}{GAP}", normalize("NFC", text))


def camel_parts(word: str) -> str:
    """ "parseHTTPHeader" gives "parse HTTP Header"."""
    return _HUMP.sub(" ", word)


def beyond_ascii(utf8: bytes) -> set[str]:
    """The distinct characters that are not ASCII, found much faster than by decoding them all."""
    return set(utf8.translate(None, _ASCII).decode(errors="ignore"))


@lru_cache(maxsize=8192)
def needs_variant(character: str) -> bool:
    """The tokenizer removes only the accents of Latin letters."""
    return (
        character.isalnum()
        and fold_accents(character) != character.lower()
        and not normalize("NFD", character)[0].isascii()
    )


def _variants(text: str) -> str:
    utf8 = text.encode()
    variants = [camel_parts(word) for word in _camel_case_words(utf8)]
    if not text.isascii():
        text = normalize("NFC", text)
        if unfolded := set(filter(needs_variant, beyond_ascii(text.encode()))):
            words = dict.fromkeys(_WORD.findall(_OWN_TOKENS.sub(" ", text)))
            variants += [fold_accents(word) for word in words if not unfolded.isdisjoint(word)]
    return "\n".join(variants)


def _camel_case_words(utf8: bytes) -> dict[str, None]:
    # Searching the letters' shapes is ten times faster than a regular expression on the text.
    shapes = utf8.translate(_SHAPES) + b" "
    words: dict[str, None] = {}
    for hump in (b"aA", b"AAaa"):
        stop = 0
        while (found := shapes.find(hump, stop)) >= 0:
            start, stop = shapes.rfind(b" ", 0, found) + 1, shapes.find(b" ", found)
            if stop - start <= _LONGEST_IDENTIFIER:
                words[utf8[start:stop].decode()] = None
    return words
