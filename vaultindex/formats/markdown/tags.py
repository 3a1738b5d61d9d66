"""Where a `#` starts a tag."""

import re
from collections.abc import Iterator

_NAME = (
    r"([^\s'!\"#$%&()*+,.:;<=>?@^`{|}~\[\]\\"
    r"\u2000-\u200c\u200e-\u206f\u2e00-\u2e7f\u3001\u3002\uff01\uff0c\uff1a\uff1b\uff1f]+)"
)
TAG = re.compile(rf"#(?:(?<!\S#)|(?<=\\\[#)|(?<=[|=~]#)){_NAME}")
MARKS = (b"|", b"=", b"~")
"""After one of these, a match of `TAG` counts only at one of the `markup_ends`."""

# An opening mark does not follow a letter, as the "==" at the end of a URL's base64 does.
_PAIRS = [re.compile(rb"(?<![\w\\])%b(?=\S).+?%b" % (mark, mark)) for mark in (b"==", b"~~")]
_ROW = rb"[^\n|]*+\|.*+"
_RULE = rb"(?=[^\n|]*+\|)[ \t>|:]*+-[ \t|:-]*+$"
# An atomic group, as Python before 3.11.5 mismatches a possessive repeat of a group.
_TABLE = re.compile(rb"(?m)^%b\n%b(?>(?:\n%b)*)" % (_ROW, _RULE, _ROW))
_BEFORE_HASH = re.compile(rb"\|(?=#)")
_NO_TAGS = r"\[\[[^\[\]\n]*+\]\]|\]\([^()\n]*+\)|\]:[ \t]*+#|://[^\s|]*+|[\\&]#"
_TAG_LIKE = re.compile(rf"{_NO_TAGS}|(?<!\w)(?P<run>(?>(?:#{_NAME})+))")


def markup_ends(data: bytes) -> set[int]:
    """The offsets after the marks of Obsidian's that CommonMark takes for text.

    Those are a table's `|`, and `==` and `~~` in pairs.
    """
    ends: set[int] = set()
    for pair in _PAIRS:
        for found in pair.finditer(data):
            ends.update((found.start() + 2, found.end()))
    for table in _TABLE.finditer(data):
        ends.update(bar.end() for bar in _BEFORE_HASH.finditer(data, *table.span()))
    return ends


def tag_likes(text: str) -> Iterator[tuple[int, str]]:
    """The byte offset and name of each `#name`, unless it is in a word, wikilink or address."""
    offset = measured = 0
    for found in _TAG_LIKE.finditer(text):
        if found["run"]:
            offset += len(text[measured : found.start()].encode())
            measured = found.end()
            for name in found["run"].split("#")[1:]:
                yield offset, name
                offset += 1 + len(name.encode())
