"""What a vault really holds, so that the answers being timed can be checked."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import NamedTuple


class Task(NamedTuple):
    path: str
    line: int
    description: str
    done: bool
    """As the `done` filter has it: finished or cancelled."""
    due: str | None
    priority: str | None
    tags: tuple[str, ...]

    @property
    def id(self) -> str:
        return f"{self.path}:{self.line}"


@dataclass
class Truth:
    root: Path
    today: date
    notes: list[str] = field(default_factory=list)
    text_bytes: int = 0
    tasks: list[Task] = field(default_factory=list)
    backlinks: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """For a note's path, notes that are known to link to it."""
    focus: str | None = None
    """The note that makes this vault unusual, if one does."""
    generated: bool = False
    global_filter: str = ""

    def summary(self) -> str:
        return (
            f"{len(self.notes):,} files, {self.text_bytes / 1e6:.1f} MB, {len(self.tasks):,} tasks"
        )
