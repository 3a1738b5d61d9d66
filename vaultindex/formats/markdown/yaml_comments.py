"""The comments in YAML, told from a `#` in a value."""

import re
from contextlib import suppress

from vaultindex.formats.markdown.spans import Spans

_REST_OF_LINE = re.compile(r"[^\r\n]*")


def only_comments(lines: list[str]) -> list[str]:
    """For each line, its comment as a line of its own with the same indent, or else ""."""
    values, offset, comments = _values("".join(lines)), 0, []
    for line in lines:
        marks = (found.start() for found in re.finditer("#", line))
        start = next((at for at in marks if not values.covers(offset + at)), None)
        indent = line.removesuffix(line.lstrip())
        comments.append("" if start is None else indent + line[start:])
        offset += len(line)
    return comments


def _values(source: str) -> Spans:
    import yaml  # It takes longer to import than a query takes to answer.

    values = Spans()
    with suppress(yaml.YAMLError):  # Whoever edits such lines finds that they do not read back.
        for token in yaml.scan(source, yaml.CBaseLoader):
            if isinstance(token, yaml.ScalarToken) and token.start_mark and token.end_mark:
                start = token.start_mark.index
                if token.style in ("|", ">") and (header := _REST_OF_LINE.match(source, start)):
                    start = header.end()
                values.add(start, token.end_mark.index)
    return values
