"""Random edits to a note of like sections. Lines have identities, so the right undo is known."""

from dataclasses import dataclass

BODY = ("- [ ] stretch", "- [ ] read", "- [ ] walk", "Notes:", "- none", "")


@dataclass(eq=False)
class Line:
    text: str


def text_of(lines):
    return "".join(f"{line.text}\n" for line in lines)


class Author:
    def __init__(self, chance, has_dates):
        self.chance, self.has_dates = chance, has_dates

    def unique(self, word):
        return f"{word} {self.chance.getrandbits(32)}"

    def section(self):
        heading = self.unique("## Day") if self.has_dates else "## Day"
        return [Line(text) for text in (heading, *BODY)]

    def edited(self, lines, kinds):
        kind, at = self.chance.choice(kinds), self.chance.randrange(len(lines))
        starts = [i for i, line in enumerate(lines) if line.text.startswith("##")]
        if "section" in kind:
            at = self.chance.choice(starts or [0])
        next_start = next((start for start in starts if start > at), len(lines))
        count, new = {
            "add": (0, [Line(self.unique("added"))]),
            "drop": (1, []),
            "change": (1, [Line(self.unique("changed"))]),
            "tick": (1, [Line(lines[at].text.replace("[ ]", "[x]"))]),
            "add section": (0, self.section()),
            "drop section": (next_start - at, []),
        }[kind]
        if kind == "tick" and new[0].text == lines[at].text:
            return lines
        return lines[:at] + new + lines[at + count :]


def right_undos(before, after, current):
    """Of one edit. Empty if its lines have changed since; several if others were put in its gap."""
    written = [line for line in after if line not in before]
    removed = [line for line in before if line not in after]
    if not set(written) <= set(current):
        return set()
    if written:
        places = [current.index(written[0])]
    elif removed:
        gap = before.index(removed[0])
        above = [i for i, line in enumerate(current) if line in before[:gap]]
        below = [i for i, line in enumerate(current) if line in before[gap:]]
        places = range(max(above, default=-1) + 1, min(below, default=len(current)) + 1)
    else:
        places = [0]
    rest = [line for line in current if line not in written]
    return {text_of(rest[:place] + removed + rest[place:]) for place in places}
