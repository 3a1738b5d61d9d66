"""The few words of a note that show why it was found."""

from vaultindex.index.search_rows import GAP
from vaultindex.markdown.frontmatter import split_frontmatter
from vaultindex.search.reading import Reading
from vaultindex.search.terms import RESEMBLANCE
from vaultindex.search.text import Sought, best_passage

WIDTH = 220
_LEAD = 70
"""How much may come before the match."""


def excerpt(note: Reading, sought: Sought) -> tuple[str, int]:
    """The excerpt on one line, and the line of the note that its match is on."""
    written = note.text.written
    at = note.text.written_position(_focus(note, sought))
    start = line_start = written.rfind("\n", 0, at) + 1
    if at - line_start > _LEAD:
        start = at - _LEAD
        sentence = written.rfind(". ", start, start + _LEAD)
        start = sentence + 2 if sentence >= 0 else written.find(" ", start, start + 20) + 1 or start
    text = " ".join(written[start : start + WIDTH + 1].replace(GAP, "").split())
    if start + WIDTH + 1 < len(written):
        word_end = text.rfind(" ", -30)
        text = (text[:word_end] if word_end > 0 else text) + "…"
    return ("…" if start > line_start else "") + text, note.first_line + written.count("\n", 0, at)


def _prose_start(note: Reading) -> int:
    frontmatter = split_frontmatter(note.text.folded) if note.first_line == 1 else None
    return frontmatter.end if frontmatter else 0


def _focus(note: Reading, sought: Sought) -> int:
    """The exact text, or the best passage, or the first words. Prose comes before properties."""
    text, found, terms = note.text, note.occurrences, sought.terms
    prose = _prose_start(note)
    if sought.exact:
        for start in (prose, 0):
            if (at := text.find(sought.exact, start)) >= 0:
                return at
    weight, at = best_passage(found, terms, WIDTH - _LEAD)
    if at < prose:
        in_prose, there = best_passage(
            [one for one in found if one[0] >= prose], terms, WIDTH - _LEAD
        )
        at = there if 2 * in_prose > weight else at
    if weight > RESEMBLANCE * sum([term.weight for term in terms]):
        return at
    rest = text.folded[prose:].lstrip()
    return len(text.folded) - len(rest) if rest else 0
