"""How well a note answers a query."""

from collections.abc import Sequence

from vaultindex.search.reading import Reading, best_passage
from vaultindex.search.terms import Term

# BM25's constants: how soon repeats stop counting, and how much length counts against a note.
SATURATION = 1.2
LENGTH_PENALTY = 0.6
# What a term adds, in units of its weight, for being in the titles, headings, tags and folder.
TITLE = 1.0
HEADING = 0.4
TAG = 0.6
FOLDER = 0.3
WHOLE_TITLE = 1.0
PASSAGE = 1.0
PASSAGE_WIDTH = 300
NEAR = 0.3
NEAR_WIDTH = 40
EXACT = 1.0
LITERAL = 6.0


def score(
    note: Reading, terms: Sequence[Term], exact: str, literal: str, usual_size: float
) -> float:
    """`exact` is the folded query, if it is more than a word; `literal` is it as typed, if
    the index cannot tell it from its plain words."""
    counts = [0.0] * len(terms)
    for _, _, term, worth in note.occurrences:
        counts[term] += worth
    damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * note.size / usual_size)
    total = sum(
        term.weight * count * (SATURATION + 1) / (count + damping)
        for term, count in zip(terms, counts, strict=True)
    )
    total += _labels(note, terms)
    if len(terms) > 1:
        total += PASSAGE * best_passage(note.occurrences, terms, PASSAGE_WIDTH)[0]
        total += NEAR * best_passage(note.occurrences, terms, NEAR_WIDTH)[0]
    whole = sum(term.weight for term in terms) or 1.0
    if exact and (note.text.find(exact) >= 0 or note.labels.find(exact) >= 0):
        total += whole * (LITERAL if literal else EXACT)
    return total


def _labels(note: Reading, terms: Sequence[Term]) -> float:
    labels = note.labels.folded
    best: dict[tuple[int, int], float] = {}
    covered: dict[int, set[int]] = {}
    matched: dict[int, dict[int, float]] = {}
    for start, stop, term, worth in note.labels.occurrences(terms):
        kind = labels.count("\0", 0, start)
        best[kind, term] = max(worth, best.get((kind, term), 0))
        if kind == 0 and worth > 0.1:
            line = labels.count("\n", 0, start)
            covered.setdefault(line, set()).update(range(start, stop))
            matched.setdefault(line, {})[term] = worth * terms[term].weight
    kinds = (TITLE, HEADING, TAG, FOLDER)
    total = sum(kinds[kind] * terms[term].weight * worth for (kind, term), worth in best.items())
    titles = labels[: labels.index("\0")].split("\n")
    return total + WHOLE_TITLE * max(
        (
            sum(matched[line].values())
            * min(1, len(covered[line]) / len(titles[line].strip("\u200b").replace(" ", "")))
            for line in covered
        ),
        default=0,
    )
