"""The text of memory notes. A caller's text stays inside its own section."""

import re
from collections.abc import Mapping, Sequence

from vaultindex.formats.markdown.containment import contained
from vaultindex.text.lines import with_lf

Content = str | Sequence[str] | None
"""Prose, or the items of a list."""

_OWN_BULLET = re.compile(r"[-*] ++(.+)")


def title_line(title: str) -> str:
    """Markdown drops the hashes that end a heading, so a title's own get another after them."""
    return f"# {title} #" if re.search(r"(?<!\S)#++$", title) else f"# {title}"


def render_sections(sections: Mapping[str, Content], level: int) -> str:
    """Headings with their text; empty sections are left out."""
    bodies = {title: render_body(content, level) for title, content in sections.items()}
    return "\n\n".join(f"{'#' * level} {title}\n\n{body}" for title, body in bodies.items() if body)


def render_body(content: Content, level: int) -> str:
    """What stands under a heading of this level."""
    if not isinstance(content, str):
        items = (contained(item) for sent in content or () for item in _items(sent.strip()))
        content = "\n".join(_bullet(item) for item in items if item)
    return contained(content, level)


def _items(sent: str) -> list[str]:
    """Without their own bullets. A whole list may have been sent as one item."""
    lines = with_lf(sent).split("\n")
    bullets = list(map(_OWN_BULLET.fullmatch, lines))
    return [bullet[1] for bullet in bullets if bullet] if all(bullets) else [sent]


def _bullet(item: str) -> str:
    first, *rest = item.split("\n")
    indented = [f"  {line}" if line else "" for line in rest]
    return "\n".join([f"- {first}", *indented])
