"""The few words of a note that show why it was found."""

from collections.abc import Sequence

from vaultindex.index.search_rows import GAP
from vaultindex.search.reading import Reading, best_passage
from vaultindex.search.terms import KIN, Term

WIDTH = 220
_LEAD = 70
"""How much may come before the match."""


def excerpt(note: Reading, terms: Sequence[Term], exact: str) -> tuple[str, int]:
    """The excerpt on one line, and the line of the note that its match is on."""
    folded, written = note.text.folded, note.text.written
    at = _focus(note, terms, exact)
    lines_before = folded.count("\n", 0, at)
    line_start = folded.rfind("\n", 0, at) + 1
    column = at - line_start
    if len(folded) != len(written):
        line_start = len(written) - len(written.split("\n", lines_before)[-1])
    start = line_start
    if column > _LEAD:
        start = min(line_start + column, len(written)) - _LEAD
        sentence = written.rfind(". ", start, start + _LEAD)
        start = sentence + 2 if sentence >= 0 else written.find(" ", start, start + 20) + 1 or start
    text = " ".join(written[start : start + 3 * WIDTH].replace(GAP, "").split())
    if len(text) > WIDTH:
        word_end = text.rfind(" ", WIDTH - 30, WIDTH)
        text = text[: word_end if word_end > 0 else WIDTH] + "…"
    return ("…" if start > line_start else "") + text, note.first_line + lines_before


def _focus(note: Reading, terms: Sequence[Term], exact: str) -> int:
    """The exact text, or the best passage, or the first words. Prose comes before properties."""
    prose = note.prose_start()
    for start in (prose, 0):
        if exact and (at := note.text.find(exact, start)) >= 0:
            return at
    found = note.occurrences
    in_prose, at = best_passage([one for one in found if one.start >= prose], terms, WIDTH - _LEAD)
    if found and found[0].start < prose:
        anywhere, first = best_passage(found, terms, WIDTH - _LEAD)
        if anywhere > 2 * in_prose:
            return first
    if in_prose > KIN * sum(term.weight for term in terms):
        return at
    rest = note.text.folded[prose:].lstrip()
    return len(note.text.folded) - len(rest) if rest else 0
