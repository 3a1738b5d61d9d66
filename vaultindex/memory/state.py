"""Replace the standard sections of a project's state, and leave the owner's text alone."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import NamedTuple

from vaultindex.calls.call import remark
from vaultindex.errors import VaultError
from vaultindex.formats.markdown.containment import unclosed_line
from vaultindex.formats.markdown.sections import (
    Section,
    above_closing_rule,
    content_end,
    sections_of,
    undecorated,
)
from vaultindex.memory.layout import Content, render_body, render_sections
from vaultindex.text.folding import fold_case
from vaultindex.text.lines import filled_range, line_end_of, splice, split_lines

TITLES = (
    *("Objective", "Current State", "Architecture", "Completed", "In Progress", "Blocked"),
    *("Next Steps", "Important Files", "Notes"),
)
# The owner's own parts, such as a meeting log, have these too.
_COMMON_TITLES = {"Notes", "Next Steps"}
_NUMBER_OR_BLOCK_ID = re.compile(r"^\W*\d{1,2}[.)] |\s\^[\w-]+$")


class _Part(NamedTuple):
    """A `#` section, or the lines above the first one."""

    title: str | None
    stop: int
    standard: list[tuple[str, Section]]
    """Its `##` sections that have a standard title."""

    def titles(self) -> set[str]:
        return {title for title, _ in self.standard}


def standard_titles(text: str, titles: Collection[str], project: str) -> set[str]:
    """Those that the note has a section for."""
    return _state_part(_parts(text, split_lines(text), titles), project).titles()


def refuse_unclosed_block(text: str, path: str, project: str) -> None:
    """If it hides a section, or would hide a new one. Only its author knows where it should end."""
    if (line := unclosed_line(text)) is None:
        return
    lines = split_lines(text)
    part = _state_part(_parts(text, lines, TITLES), project)
    stop = part.standard[-1][1].stop if part.standard else part.stop
    hidden = {_key(each.lstrip("# ").rstrip()) for each in lines[line:] if each.startswith("## ")}
    if line <= stop or not hidden.isdisjoint(map(_key, TITLES)):
        raise VaultError(
            f"Line {line} of {path} opens a code block or comment that is never closed, "
            "which hides the sections below it. Close it with edit_note, then try again."
        )


def with_sections(
    text: str, sections: Mapping[str, Content], project: str = "", keep: Collection[str] = ()
) -> str:
    """Replace these `##` sections where they stand, except `keep`. Every other line stays.

    A section that the note lacks goes after the one that precedes it in `sections`.
    """
    lines = split_lines(text)
    part = _state_part(_parts(text, lines, sections), project)
    if not part.standard:
        return _with_first_sections(text, lines, part.stop, render_sections(sections, 2))

    existing: dict[str, Section] = {}
    repeated = set()
    for title, section in part.standard:
        if existing.setdefault(title, section) is not section and title not in keep:
            repeated.add(title)
            remark(f'"{title}" occurs again on line {section.heading.line}; that one was kept.')

    # The new text for the place of each existing section.
    blocks: dict[Section, list[str]] = {section: [] for section in existing.values()}
    place = part.standard[0][1]
    for title, content in sections.items():
        place = existing.get(title, place)
        if title in keep:
            if title in existing:
                kept = "".join(lines[place.heading.line - 1 : above_closing_rule(lines, place)])
                blocks[place].append(kept)
            continue
        body = render_body(content, 2)
        # Without its heading, the next update would take the repeated section for this one.
        if body or title in repeated:
            new = "\n\n".join(filter(None, [_heading(title, existing.get(title), lines), body]))
            blocks[place].append(f"{new}\n\n".replace("\n", line_end_of(text)))
    return _with_blocks(lines, blocks, line_end_of(text))


def _parts(text: str, lines: list[str], titles: Collection[str]) -> list[_Part]:
    by_key = {_key(title): title for title in titles}
    sections = [section for section in sections_of(text) if not section.quote]
    starts = [section.heading.line - 1 for section in sections if section.heading.level == 1]
    parts = [_Part(None, starts[0] if starts else content_end(lines), [])]
    for section in sections:
        key = _key(section.heading.text)
        if section.heading.level == 1:
            parts.append(_Part(key, section.stop, []))
        elif section.heading.level == 2 and key in by_key:
            parts[-1].standard.append((by_key[key], section))
    return parts


@lru_cache(maxsize=256)
def _key(heading: str) -> str:
    """Equal for "Next Steps" and "3. 👣 **Next steps:**"."""
    return re.sub(r"[\W_]", "", undecorated(_NUMBER_OR_BLOCK_ID.sub("", heading)))


def _state_part(parts: list[_Part], project: str) -> _Part:
    """The part that holds the state. The owner may have changed its title, or removed it."""
    for part in parts:
        if part.title == _key("Project State"):
            return part
    for part in parts:
        if part.titles() & {"Objective", "Current State"}:
            return part
    top, *titled = parts
    if top.standard or not titled:
        return top
    first = titled[0]
    may_be_the_owners = first.standard and first.titles() <= _COMMON_TITLES
    names_the_project = project and _key(project) in (first.title or "")
    return top if may_be_the_owners and not names_the_project else first


def _heading(title: str, existing: Section | None, lines: list[str]) -> str:
    """A heading keeps its decoration."""
    if existing is None or fold_case(existing.heading.text).split() == fold_case(title).split():
        return f"## {title}"
    return "\n".join(line.rstrip() for line in lines[existing.heading.line - 1 : existing.start])


def _with_first_sections(text: str, lines: list[str], stop: int, new: str) -> str:
    if not new:
        return text
    at = filled_range(lines, 0, stop)[1]
    above = [""] if at else []
    below = [""] if at < len(lines) and lines[at].strip() else []
    return splice(text, at, at, [*above, *new.split("\n"), *below])


def _with_blocks(lines: list[str], blocks: dict[Section, list[str]], line_end: str) -> str:
    pieces: list[str] = []
    copied = 0
    for section, new in blocks.items():
        pieces += lines[copied : section.heading.line - 1]
        for block in new[:-1]:  # A kept section may end without a blank line.
            pieces.append(block.rstrip("\r\n") + 2 * line_end)
        pieces += new[-1:]
        copied = above_closing_rule(lines, section)
    if copied == len(lines):
        return "".join(pieces).rstrip("\r\n") + line_end
    return "".join(pieces + lines[copied:])
