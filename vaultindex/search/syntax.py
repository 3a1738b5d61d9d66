"""Read what was typed into a search box. No text is an error."""

import re
from dataclasses import dataclass, field
from unicodedata import category, normalize

from vaultindex.calls.call import remark
from vaultindex.index.rows.search import GAP, INVISIBLE, UNSPACED
from vaultindex.search.stop_words import CHINESE, ENGLISH, stop_words_for
from vaultindex.text.folding import fold_accents

MOST_CHARACTERS = 64 * 1024
MOST_OPERATORS = 16
LONGEST_PHRASE = 300
_SHORTEST_SENTENCE = 5
"""From this many CJK characters on, single ones count too: many words have only one."""

_PIECE = re.compile(
    r"""(?<![A-Za-z0-9])(?P<minus>(?<!\S)-)?["“](?P<phrase>[^"“”]+)["”]"""
    r"|(?<!\S)-(?P<excluded>[#@]?(?:[^\W\d_]|[^\0-\x7f\s])\S*)"
    r"""|[^\s"“]+|\S"""
)
_UNREADABLE = re.compile(f"[\0-\x1f\x7f-\x9f\ud800-\udfff\ufeff{GAP}]")
_INVISIBLE = re.compile(f"[{INVISIBLE}]")
_SCRIPT_RUN = re.compile(f"([{UNSPACED}]+)|[^{UNSPACED}、。・「」『』【】《》，：；？！（）]+")
_KANA_RUN = re.compile("([ぁ-ゟ]+)|[^ぁ-ゟ]+")
_OPENING, _CLOSING = "([{<\"'“‘«¿¡*`", ")]}>\"'”»`.,;:!?…*"
_ELISION = re.compile(r"^(?:[cdjlmnst]|qu)'(?=[^\W\d])|(?<=\w)'s$", re.IGNORECASE)


@dataclass
class Query:
    words: list[str] = field(default_factory=list)
    """To rank by. One may hold symbols (`src/app.py`) or end in `*`."""
    required: list[str] = field(default_factory=list)
    excluded: list[str] = field(default_factory=list)
    exact: str = ""
    """The text as a note would have it: without the operators."""

    @property
    def asks_about_the_past(self) -> bool:
        """After "did", a verb stands for its past forms."""
        return not {"did", "didn't"}.isdisjoint(self.exact.lower().split())

    def literals(self) -> list[str]:
        """What the index cannot tell from other text: `C++` from `C`, or `NOT` from `not`."""
        words = [*self.words, *self._signs()] if " " in self.exact else [self.exact]
        return [
            word
            for word in words
            if is_capital_stop_word(word)
            or parts_of(word) not in ([word], [word.removesuffix("*")])
        ]

    def _signs(self) -> list[str]:
        """Such as `=>` or an emoji between words. Punctuation only makes the sentence."""
        signs = (chunk for chunk in self.exact.split() if category(chunk[0])[0] == "S")
        return [sign for sign in signs if not parts_of(sign)]


def readable(text: str) -> str:
    """Without what cannot be searched for."""
    if len(text) > MOST_CHARACTERS:
        remark("Only the first 64 KB of the query were used.")
    return _UNREADABLE.sub(" ", _INVISIBLE.sub("", normalize("NFC", text[:MOST_CHARACTERS])))


def parse_query(text: str) -> Query:
    """The words, phrases and exclusions. `take_operators` reads all else."""
    text = readable(text).replace("’", "'")
    query = Query()

    def take_operator(piece: re.Match[str]) -> str:
        operand = (piece["phrase"] or piece["excluded"] or "").strip()
        if not operand:
            return piece[0]
        if len(operand) > LONGEST_PHRASE:
            remark(f"Only the first {LONGEST_PHRASE} characters of a phrase were used.")
            operand = operand[:LONGEST_PHRASE].rsplit(" ", 1)[0]
        if piece["minus"] or piece["excluded"]:
            query.excluded.append(operand if piece["phrase"] else operand.rstrip(".,;:!?"))
            return ""
        query.required.append(operand)
        return f" {operand} "

    chunks = _PIECE.sub(take_operator, text).split()
    if max(len(query.required), len(query.excluded)) > MOST_OPERATORS:
        remark(f"Only the first {MOST_OPERATORS} phrases and exclusions were used.")
        del query.required[MOST_OPERATORS:], query.excluded[MOST_OPERATORS:]
    query.exact = " ".join(chunks)
    if len(chunks) > 1:
        query.exact = query.exact.rstrip("?？ ") or query.exact
    # Any of the words will do in any case, so an OR between them adds nothing.
    if "OR" in chunks[1:-1]:
        chunks = [chunk for chunk in chunks if chunk != "OR"]
    query.words = significant_words(chunks)
    return query


def parts_of(text: str) -> list[str]:
    """Split at symbols. Unlike `\\w`, this keeps the marks that many scripts write vowels with."""
    if text.isalnum():
        return [text]
    return "".join(c if _in_word(c) else " " for c in text).split()


def is_capital_stop_word(word: str) -> bool:
    """A stop word in capitals is meant: NOT, IT, US."""
    return len(word) > 1 and word.isupper() and word.lower() in ENGLISH


def _in_word(character: str) -> bool:
    return category(character)[0] in "LNM" and not "\ufe00" <= character <= "\ufe0f"


def significant_words(chunks: list[str]) -> list[str]:
    """Each word once, less those that only make the sentence, unless that leaves nothing."""
    words: list[str] = []
    particles: list[str] = []
    for chunk in chunks:
        for run in _SCRIPT_RUN.finditer(normalize("NFKC", chunk)):
            if run[1]:
                significant = _without_grammar(run[1])
                words += [pair for part in significant for pair in _pairs(part)]
                if len(run[1]) >= _SHORTEST_SENTENCE:
                    words += [
                        han for part in significant for han in part if "\u3400" <= han < "\ua000"
                    ]
                particles += _pairs(run[1])
            elif parts_of(word := _bare(run[0])):
                words.append(word)
    folded = [fold_accents(word) for word in words]
    stop_words = stop_words_for(folded)
    all_capitals = all(word.isupper() for word in words)
    significant = [
        word
        for word, plain in zip(words, folded, strict=True)
        if plain not in stop_words or (is_capital_stop_word(word) and not all_capitals)
    ]
    return list(dict.fromkeys(significant or words or particles))


def _bare(chunk: str) -> str:
    """Without the punctuation of the sentence around it."""
    word = _ELISION.sub("", chunk.lstrip(_OPENING).rstrip(_CLOSING))[:LONGEST_PHRASE]
    is_prefix = chunk.rstrip(".,;:!?").endswith(f"{word}*") and not chunk.startswith("*")
    return f"{word}*" if is_prefix else word


def _without_grammar(run: str) -> list[str]:
    """Japanese writes its grammar in hiragana; Chinese has a few words for it."""
    if any("ぁ" <= character <= "ヿ" for character in run):
        return [part[0] for part in _KANA_RUN.finditer(run) if not part[1]]
    return [run] if len(run) <= 2 else re.sub(CHINESE, " ", run).split()


def _pairs(run: str) -> list[str]:
    """With no dictionary to find words by, each two neighbours may be one."""
    return [run[start : start + 2] for start in range(max(1, len(run) - 1))]
