"""Keep links leading where they led when their text goes into another note."""

import posixpath

from vaultindex.formats.link_edit import retarget
from vaultindex.formats.markdown.records import Style
from vaultindex.index.rows.links import LinkResolver


def relinked_lines(resolver: LinkResolver, lines: list[str], old: str, new: str) -> list[str]:
    """With each link leading from the note `new` where it led from `old`."""

    def respell(style: Style, written: str) -> str:
        goal = resolver.resolve(old, written)
        if goal is None or goal == resolver.resolve(new, written):
            return written
        return link_spelling(resolver, new, style, goal)

    return retarget("note", "\n".join(lines), respell).text.split("\n")


def link_spelling(resolver: LinkResolver, source: str, style: Style, goal: str) -> str:
    if style == "markdown":
        # Other programs follow a markdown link only as a relative path.
        return posixpath.relpath(f"/{goal}", posixpath.dirname(f"/{source}"))
    name = goal.removesuffix(".md")
    spellings = (posixpath.basename(name), name)
    return next((each for each in spellings if resolver.resolve(source, each) == goal), f"/{name}")
