"""Find the section under a heading, and add text without disturbing the sections around it."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple
from unicodedata import category

from vaultindex.errors import VaultError, did_you_mean
from vaultindex.markdown.folding import fold_accents, fold_case
from vaultindex.markdown.lines import splice, split_lines, with_lf
from vaultindex.markdown.note import parse_note
from vaultindex.markdown.records import Heading

_HASHES = re.compile(r"(#{1,6}) ")
_LIST_ITEM = re.compile(r"[ \t]*+(?:[-*+]|\d{1,9}[.)])(?:\s|$)")
_UNDERLINE = re.compile(r"[ \t>]*+(?:=++|-++)[ \t]*+$")
_BLOCK_OPENER = re.compile(r"```|~~~|%%|<[!?]|<(?:pre|script|style|textarea)", re.I)
_FENCE_OR_RAW_TAG = re.compile(r"(`{3,}|~{3,})|<(pre|script|style|textarea)", re.I)
_HTML_ENDS = {"<!--": "-->", "<?": "?>", "<![": "]]>", "<!": ">"}
_MOST_CANDIDATES = 20


class MissingHeading(VaultError):
    """No heading of the note has that name."""


class Section(NamedTuple):
    """`lines[heading.line - 1 : stop]`: a heading, its text and its subsections."""

    heading: Heading
    stop: int
    parents: tuple[str, ...]

    @property
    def start(self) -> int:
        """The text below the heading is `lines[start:stop]`."""
        return self.heading.last_line

    @property
    def address(self) -> str:
        return " > ".join((*self.parents, self.heading.text))


class Appended(NamedTuple):
    text: str
    line: int
    """Where the added content begins, from 1."""


def sections_of(text: str) -> list[Section]:
    """Every section of a note, in order."""
    line_count = len(split_lines(text))
    sections: list[Section] = []
    unfinished: list[int] = []
    for heading in parse_note(text).headings:
        while unfinished and sections[unfinished[-1]].heading.level >= heading.level:
            ended = unfinished.pop()
            sections[ended] = sections[ended]._replace(stop=heading.line - 1)
        parents = tuple(sections[index].heading.text for index in unfinished)
        unfinished.append(len(sections))
        sections.append(Section(heading, line_count, parents))
    return sections


def find_section(text: str, heading: str) -> Section:
    """The one section called `Name`, `## Name`, `Parent > Name`, `Parent#Name` or `Name@line`."""
    sections = sections_of(text)
    level, name = _level_and_name(heading)
    found = _named(sections, name)
    found = [section for section in found if section.heading.level == level] or found
    if len(found) == 1:
        return found[0]
    if found:
        raise VaultError(
            f'The heading "{name[:200]}" occurs {len(found)} times: {_listed(found)}. Give it as '
            f'"Parent > Heading", or with its line, as "{name[:200]}@{found[0].heading.line}".'
        )
    hint = did_you_mean(name, (section.heading.text[:200] for section in sections))
    known = f"Its headings: {_listed(sections)}." if sections else "It has no headings."
    raise MissingHeading(f'The note has no heading "{name[:200]}".{hint} {known}')


def append(text: str, content: str, heading: str | None = None, create: bool = False) -> Appended:
    """Add `content` at the end of a section, or of the note. `create` adds a missing heading."""
    lines, block = split_lines(text), content_lines(content)
    if not block:
        raise VaultError("There is nothing to add: the content is empty.")
    section = None
    title: list[str] = []
    if heading is not None:
        try:
            section = find_section(text, heading)
        except MissingHeading:
            if not create:
                raise
            section, title = _new_heading(text, heading)
    stop = section.stop if section else len(lines)
    at = stop
    while at and not lines[at - 1].strip():
        at -= 1

    closers = _closers(text) if stop == len(lines) else []
    under_heading = section is not None and at == section.start == stop
    if closers:
        at, lead = stop, [*closers, ""]
    elif not title and continues(lines[:at], block[0], under_heading):
        lead = []
    elif stop == len(lines) and at < stop:
        at, lead = stop, []
    else:
        lead = [""] if at else []
    new_lines = [*lead, *title, *block, *gap_before(lines, at)]
    return Appended(splice(text, at, at, new_lines), at + len(lead) + len(title) + 1)


def contained(text: str, level: int = 6) -> str:
    """A caller's text, made unable to end a section of `level`, hide what follows it, or open
    frontmatter. Such headings are escaped, and what is left open is closed. Deeper headings stay.
    """
    original = content_lines(text)
    lines = original.copy()
    if lines and lines[0].startswith("---"):
        lines[0] = "\\" + lines[0]
    # An escaped heading is a paragraph, which can change how the lines below it are read.
    for _ in range(4):
        text = "\n".join(lines)
        headings = [heading for heading in parse_note(text).headings if heading.level <= level]
        if not headings:
            return "\n".join([*lines, *_closers(text, below="%%")])
        for heading in headings:
            _escape_heading(lines, heading)
    fence = "`" * max(3, 1 + max(map(len, re.findall("`*", text))))
    return "\n".join([fence, *original, fence])


def content_lines(content: str) -> list[str]:
    """The lines of a caller's text, without blank lines around them."""
    lines = with_lf(content).split("\n")
    filled = [index for index, line in enumerate(lines) if line.strip()]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def gap_before(lines: Sequence[str], index: int) -> list[str]:
    """A blank line, if `lines[index]` would otherwise run on from text put above it."""
    follows = lines[index] if index < len(lines) else ""
    return [""] if follows.strip() and not _HASHES.match(follows) else []


def _level_and_name(heading: str) -> tuple[int | None, str]:
    name = _spaced(heading)
    hashes = _HASHES.match(name)
    name = name[hashes.end() :] if hashes else name
    start, _, last_word = name.rpartition(" ")
    if not last_word.strip("#"):
        name = start
    if not name:
        raise VaultError("The heading is empty. Give its text, or leave it out.")
    return (len(hashes[1]) if hashes else None), name


def _spaced(name: str) -> str:
    return " ".join(name.split())


def _undecorated(name: str) -> str:
    """Equal for "Notes" and "📝 **Notes:**"."""
    marks = "*_`[]\ufe0f\u200d"
    kept = (c for c in fold_accents(name) if c not in marks and category(c) != "So")
    return _spaced("".join(kept)).rstrip(":") or name


_SPELLINGS: tuple[Callable[[str], str], ...] = (str, fold_case, fold_accents, _undecorated)


def _named(sections: list[Section], name: str) -> list[Section]:
    before, _, line = name.rpartition("@")
    if (found := _closest(sections, name)) or not before.strip():
        return found
    return [section for section in _closest(sections, before) if str(section.heading.line) == line]


def _closest(sections: list[Section], name: str) -> list[Section]:
    """The sections that fit `name` in the strictest way that any does."""
    paths = [[name], name.split(" > "), [part for part in re.split("[#>]", name) if part.strip()]]
    for path in filter(None, paths):
        for spelling in _SPELLINGS:
            if found := _at_path(sections, path, spelling):
                return found
    return []


def _at_path(
    sections: list[Section], path: list[str], spelling: Callable[[str], str]
) -> list[Section]:
    *parents, name = (spelling(_spaced(part)) for part in path)
    spelt = {section.heading.text: spelling(_spaced(section.heading.text)) for section in sections}

    def is_under_parents(section: Section) -> bool:
        above = (spelt.get(parent) for parent in section.parents)
        return all(parent in above for parent in parents)

    return [s for s in sections if spelt[s.heading.text] == name and is_under_parents(s)]


def _listed(sections: list[Section]) -> str:
    shown = [f'"{s.address[-200:]}" (line {s.heading.line})' for s in sections[:_MOST_CANDIDATES]]
    rest = len(sections) - len(shown)
    return ", ".join(shown) + (f" and {rest} more" if rest else "")


def _new_heading(text: str, heading: str) -> tuple[Section | None, list[str]]:
    """The section that a missing heading goes in, if it names one, and the heading's lines."""
    level, name = _level_and_name(heading)
    parent_name, _, child = name.rpartition(" > ")
    parent = None
    if parent_name and _named(sections_of(text), parent_name):
        parent = find_section(text, parent_name)
        if parent.heading.level == 6:
            raise VaultError(f'"{parent_name}" is a heading of level 6, so none can go below it.')
        level, name = parent.heading.level + 1, child
    title = f"{'#' * (level or 2)} {name}"
    if _closers(title, below="%%"):
        raise VaultError(f'The heading "{name[:200]}" would open a comment. Leave out its %%.')
    return parent, [title, ""]


def continues(above: list[str], first: str, under_heading: bool = False) -> bool:
    """Whether `first` belongs right below `above`: an item in a list, or a row in a table."""
    if first.startswith("|"):
        return bool(above) and above[-1].startswith("|")
    if not _LIST_ITEM.match(first):
        return False
    for line in reversed(above):
        if _LIST_ITEM.match(line):
            return True
        if line[:1].strip():
            break
    return under_heading


def _escape_heading(lines: list[str], heading: Heading) -> None:
    index = heading.last_line - 1
    line = lines[index]
    at = line.index("#") if heading.line == heading.last_line else _mark_column(line)
    lines[index] = f"{line[:at]}\\{line[at:]}"
    # A rule below would now underline this line.
    while (index := index + 1) < len(lines) and _UNDERLINE.match(line := lines[index]):
        at = _mark_column(line)
        lines[index] = f"{line[:at]}\\{line[at:]}"


def _mark_column(underline: str) -> int:
    return len(underline) - len(underline.lstrip(" \t>"))


def _closers(text: str, below: str = "") -> list[str]:
    """The lines that end a code block, HTML block or comment which `text` leaves open.

    A `%%` within a line opens a comment only if another follows, as one may `below`.
    """

    def hides_a_heading(above: str) -> bool:
        headings = parse_note(f"{above}\n# end\n\n{below}").headings
        return not headings or headings[-1].line != above.count("\n") + 2

    text = with_lf(text).removesuffix("\n") + "\n"
    if not (_BLOCK_OPENER.search(text) and hides_a_heading(text)):
        return []
    closers = _block_closer(text)
    is_in_comment = not closers or hides_a_heading(f"{text}{closers[0]}\n")
    return closers + ["", "%%"] * is_in_comment


def _block_closer(text: str) -> list[str]:
    import pyromark

    body = text.split("\n", parse_note(text).body_line - 1)[-1] + "\n# end"
    *_, (_, span) = pyromark.events_with_range(body)
    last_block = body.encode()[span["start"] :].decode().lstrip()
    if opener := _FENCE_OR_RAW_TAG.match(last_block):
        return [opener[1] or f"</{opener[2].lower()}>"]
    return [end for start, end in _HTML_ENDS.items() if last_block.startswith(start)][:1]
