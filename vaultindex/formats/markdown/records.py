"""What the parser finds in a note. Lines count from 1, columns from 0."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

Style = Literal["wiki", "markdown", "string", "path"]
"""`string` is a target in quotes, as in `link("Books")`; `path` is a file's whole path."""
Place = Literal["properties", "body", "html", "admonition", "query", "canvas", "base"]
"""Obsidian itself knows only of links in the first two."""
Quoting = Literal['"', "'", "`", "yaml'", "attribute"]
"""A kind of string. In the first three, a backslash escapes the quote."""


class Heading(NamedTuple):
    line: int
    level: int
    text: str
    last_line: int
    """The underline of a setext heading; otherwise `line`."""


class Link(NamedTuple):
    line: int
    target: str
    """With its `#heading`, without its alias, and percent-decoded."""
    style: Style
    embed: bool
    place: Place
    start: int
    stop: int
    """`start` and `stop` are the columns of the target as written."""
    display: str | None = None
    """A wikilink's alias, or a markdown link's label, as written."""
    quoting: tuple[Quoting, ...] = ()
    """The strings that it is written in, from the innermost out."""
    obsidian_target: str | None = None
    """Set where Obsidian reads another target, since it leaves `%26` and the like encoded."""
    subpath: str = ""
    """The `#heading` or `#^block` that a canvas's file card shows."""

    @property
    def in_properties(self) -> bool:
        return self.place == "properties"


class Mention(NamedTuple):
    """Text in a query that may name a file, but may as well mean a folder or a word."""

    line: int
    text: str


class Checkbox(NamedTuple):
    """A list item that starts with `[?]`."""

    line: int
    text: str
    """The whole line, without its end."""
    parent: int | None
    heading: str | None


class ListItem(NamedTuple):
    line: int
    line_count: int
    """Of its own lines: those before its first sub-item."""
    last_line: int
    """With its sub-items."""
    parent: int | None
    """The line of the item that it is in."""
    list_line: int
    """Where the outermost list, or the quote around it, starts."""
    symbol: str | None
    """What is in its checkbox, if it has one."""
    text: str
    """Its own lines, each stripped, without the marker and checkbox but with the block id."""


class CodeBlock(NamedTuple):
    """A fenced block. Its lines include the fences."""

    line: int
    last_line: int
    language: str
    """The first word after the fence, in lower case; empty if there is none."""
    source: str
    """Without fences or prefixes. Each line has its line end."""
    prefix: str
    """What stands before the opening fence in a quote or list, such as `> ` or `- `."""


class BlockId(NamedTuple):
    id: str
    """Without `^`."""
    line: int
    last_line: int
    """`line` and `last_line` are those of the block that it names, with any sub-items."""
    id_line: int
    """Where the id is written, which can be below the block."""


class InlineQuery(NamedTuple):
    """A code span that starts with `=` or `$=`."""

    line: int
    start: int
    last_line: int
    stop: int
    """`start` is a column of `line` and `stop` one of `last_line`. They include the backticks."""
    code: str
    """Stripped, with its `=` or `$=`."""


class Embed(NamedTuple):
    """Where a whole `![[...]]` or `![](...)` is. The columns are as an `InlineQuery`'s."""

    line: int
    start: int
    last_line: int
    stop: int
    target: str


class Html(NamedTuple):
    """A block of HTML, or a tag within a line that has an address."""

    line: int
    column: int
    text: str


class Tag(NamedTuple):
    line: int
    name: str
    """Without `#`."""
    column: int
    """Of the `#`."""


@dataclass
class Note:
    text: str
    """With LF line ends."""
    body_line: int = 1
    """The first line after the frontmatter."""
    properties: dict[str, Any] = field(default_factory=dict)
    """JSON values; dates stay text."""
    frontmatter_problem: str | None = None
    size_problem: str | None = None
    """If set, only the headings of the body were read."""
    tags: list[str] = field(default_factory=list)
    """From properties and body, without `#`, each once."""
    aliases: list[str] = field(default_factory=list)
    headings: list[Heading] = field(default_factory=list)
    headings_in_html: list[Heading] = field(default_factory=list)
    """Typed right below `<br>` or `</details>`, where Obsidian does not count them."""
    links: list[Link] = field(default_factory=list)
    """Those that Obsidian knows of. `references.note_references` finds the others too."""
    html: list[Html] = field(default_factory=list)
    checkboxes: list[Checkbox] = field(default_factory=list)
    body_tags: list[str] = field(default_factory=list)
    """Every use of a tag below the frontmatter, in order."""
    code_blocks: list[CodeBlock] = field(default_factory=list)
    """Like block ids, inline queries and embeds, without those in `%%` comments."""
    block_ids: list[BlockId] = field(default_factory=list)
    inline_queries: list[InlineQuery] = field(default_factory=list)
    embeds: list[Embed] = field(default_factory=list)
    find_list_items: Callable[[], list[ListItem]] = field(default=list, compare=False, repr=False)
    place_body_tags: Callable[[], list[Tag]] = field(default=list, compare=False, repr=False)
    place_tag_likes: Callable[[], list[Tag]] = field(default=list, compare=False, repr=False)
    """Each `#name` outside code that is not read as a tag, but may be meant as one."""

    @cached_property
    def list_items(self) -> list[ListItem]:
        """In order, at most one to a line, and with every checkbox. Found on first use."""
        return self.find_list_items()
