"""Footnotes and reference links: where a label is defined, and where it is used."""

import re

from vaultindex.text.folding import fold_case
from vaultindex.text.lines import split_lines, with_lf

_DEFINITION = re.compile(r"(?m)^[ >]*+\[([^\[\]\n]++)\]:(.*)")
_USE = re.compile(r"\[(?<!\[\[)([^\[\]\n]++)\](?!\()")


def definitions(text: str) -> dict[str, str]:
    """The rest of each defining line, by its case-folded label."""
    found = _DEFINITION.findall(with_lf(text)) if "]:" in text else []
    return {fold_case(label): meaning.strip() for label, meaning in found}


def uses(text: str) -> list[tuple[int, str]]:
    """The line and text of all that is in brackets, which is a use only if it is defined."""
    lines = enumerate(split_lines(text), 1)
    return [(number, label) for number, line in lines for label in _USE.findall(line)]
