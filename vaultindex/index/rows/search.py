"""A note as the full-text index holds it, and the preparation that queries share with it."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from unicodedata import normalize

from vaultindex.formats.markdown.note import title_of
from vaultindex.formats.markdown.records import Note
from vaultindex.index.rows.encoded_data import without_encoded_data
from vaultindex.text.folding import fold_accents

TABLES = ("notes_fts", "search_written_lines")

GAP = "\u200b"
"""Ends a token, and is invisible in a shell."""

UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese, Khmer
    "\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7a3"  # kana, Hangul
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # Han
)
"""Scripts in which spaces do not delimit words, so that each character is a token."""

# SQLite's tables end at Unicode 6.1, and make a later emoji part of the word that it touches.
_NEWER_EMOJI = (
    "\u23f4-\u23ff\U0001f321-\U0001f32f\U0001f3cb-\U0001f3df\U0001f3f1-\U0001f3ff"
    "\U0001f568-\U0001f5fa\U0001f641-\U0001f644\U0001f6c6-\U0001faff"
)
_OWN_TOKENS = re.compile(f"[{UNSPACED}{_NEWER_EMOJI}]+")
INVISIBLE = "\u00ad\u200e\u200f\u2060"
"""The soft hyphen, direction marks and the word joiner, which can stand inside a word."""
_NEVER_TYPED = re.compile(
    f"[{INVISIBLE}\ufeff"
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"  # Hebrew vowel and chant marks
    "\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e4]"  # Arabic ones, and tatweel
)
# Ligatures, Hebrew and Arabic presentation forms, full-width letters and digits, half-width kana.
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdf9\ufe70-\ufefc０-９Ａ-Ｚａ-ｚ\uff66-\uff9f]+")
# What writers of Arabic and Persian use interchangeably.
_ARABIC_FORMS = dict(
    zip("أإآٱىیةک٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹", "ااااييهك01234567890123456789", strict=True)
)
_ARABIC_FORM = re.compile(f"[{''.join(_ARABIC_FORMS)}]")
_ASCII = bytes(range(128))
_CJK_LEADS = bytes(range(0xE3, 0xEE))
_WORD = re.compile(r"[^\W_]+")
_CASE_CHANGE = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_SHAPES = b"".join(
    b"A" if byte.isupper() else b"a" if byte.isalnum() else b" "
    for byte in (bytes([code]) for code in range(256))
)
_CASE_CHANGE_SHAPE = re.compile(rb"A(?:(?<=aA)|(?<=AA)aa)")
_LONGEST_IDENTIFIER = 64


def search_rows(path: str, note: Note) -> dict[str, list[tuple[object, ...]]]:
    titles = [path.rpartition("/")[2][: -len(".md")], title_of(note) or "", *note.aliases]
    headings = [heading.text for heading in note.headings]
    return full_text_rows(path, note.text, titles, headings, note.tags)


def full_text_rows(
    path: str,
    content: str,
    titles: Sequence[str],
    headings: Sequence[str],
    tags: Sequence[str] = (),
    other_spellings: Sequence[str] = (),
) -> dict[str, list[tuple[object, ...]]]:
    title = "\n".join(filter(None, dict.fromkeys(titles)))
    written = without_encoded_data(content)
    body, changed = _spaced_lines(written)
    indexed_title = spaced(title)
    variants = [spaced(_variants(f"{indexed_title}\n{body}"))]
    variants += _arabic_as_written([title, *changed.values()])
    variants += map(spaced, other_spellings)
    folder = path.rpartition("/")[0]
    labels = map(spaced, (without_encoded_data("\n".join(headings)), " ".join(tags), folder))
    return {
        "notes_fts": [(body, path, indexed_title, *labels, "\n".join(variants))],
        "search_written_lines": list(changed.items()),
    }


def spaced(text: str) -> str:
    """The text as the tokenizer must see it. Removing each GAP gives the normalized text."""
    return _with_gaps(normalized(text))


def _spaced_lines(written: str) -> tuple[str, dict[int, str]]:
    """As `spaced`, and by number the lines that cannot be told from their indexed form."""
    if written.isascii() and "\0" not in written:
        return written, {}
    # In most notes only a few lines have anything but ASCII, such as a task's emoji.
    lines = written.split("\n")
    places = [at for at, line in enumerate(lines) if not line.isascii() or "\0" in line]
    indexed = spaced("\n".join([lines[at] for at in places])).split("\n")
    changed = {}
    for at, line in zip(places, indexed, strict=True):
        if line.replace(GAP, "") != lines[at]:
            changed[at + 1] = lines[at]
        lines[at] = line
    return "\n".join(lines), changed


def normalized(text: str) -> str:
    """With one form of what can be written in several, and the same lines."""
    text = text.replace("\0", " ")
    if text.isascii():
        return text
    text = normalize("NFC", text)
    if not _needs_normalizing(text):
        return text
    text = _PRESENTATION_FORMS.sub(lambda run: normalize("NFKC", run[0]), text)
    text = _NEVER_TYPED.sub("", text)
    return _ARABIC_FORM.sub(lambda letter: _ARABIC_FORMS[letter[0]], text)


def written_position(written: str, position: int) -> int:
    """Where a position in the normalized text, without its gaps, is in the text as written."""

    def normalized_length(stop: int) -> int:
        return len(normalized(written[:stop]).replace(GAP, ""))

    return bisect_right(range(len(written) + 1), position, key=normalized_length) - 1


def _needs_normalizing(text: str) -> bool:
    characters = "".join(maybe_accented(text.encode()))
    return any(
        form.search(characters) for form in (_NEVER_TYPED, _PRESENTATION_FORMS, _ARABIC_FORM)
    )


def _with_gaps(text: str) -> str:
    if text.isascii() or not _OWN_TOKENS.search(text.encode().translate(None, _ASCII).decode()):
        return text
    return _OWN_TOKENS.sub(lambda run: f"{GAP}{GAP.join(run[0])}{GAP}", text)


def _arabic_as_written(lines: list[str]) -> list[str]:
    """So that MATCH finds these spellings in the SQL shell too, where nothing is normalized."""
    text = "\n".join(lines)
    if text.isascii() or not _ARABIC_FORM.search(text):
        return []
    words = dict.fromkeys(_WORD.findall(_NEVER_TYPED.sub("", text)))
    return [word for word in words if _ARABIC_FORM.search(word)]


def camel_parts(word: str) -> str:
    """`parseHTTPHeader` gives "parse HTTP Header"."""
    return _CASE_CHANGE.sub(" ", word)


def maybe_accented(utf8: bytes) -> set[str]:
    """The distinct characters that are neither ASCII nor CJK, found without decoding them all."""
    return set(utf8.translate(None, _ASCII + _CJK_LEADS).decode(errors="ignore"))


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
    if unfolded := set(filter(needs_variant, maybe_accented(utf8))):
        words = dict.fromkeys(_WORD.findall(text))
        variants += [fold_accents(word) for word in words if not unfolded.isdisjoint(word)]
    return "\n".join(variants)


def _camel_case_words(utf8: bytes) -> dict[str, None]:
    # Searching the letters' shapes is ten times faster than a regular expression on the text.
    shapes = utf8.translate(_SHAPES) + b" "
    words: dict[str, None] = {}
    stop = 0
    while change := _CASE_CHANGE_SHAPE.search(shapes, stop):
        start, stop = shapes.rfind(b" ", 0, change.start()) + 1, shapes.find(b" ", change.start())
        if stop - start <= _LONGEST_IDENTIFIER:
            words[utf8[start:stop].decode()] = None
    return words
