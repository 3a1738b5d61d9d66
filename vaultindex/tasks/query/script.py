"""The JavaScript after `by function`, and what its text shows of how it may be run."""

import re
from typing import Literal, NamedTuple

Role = Literal["filter", "sort", "group"]

_STATE = re.compile("searchCache|globalThis|window")
_DECLARATION = re.compile(r"\b(?:const|let|var)\s++[\w$]++\s*+=")
_ASSIGNMENT = re.compile(r"(?<![=!<>])=(?![=>])|<<=|>>=|\+\+|--|\bdelete\s")
_UNSURE_NAME = re.compile(
    r"\b(?:random|this|eval|Function|Reflect|assign|define\w+"
    r"|push|pop|shift|unshift|splice|reverse|fill)\b"
)


class Script(NamedTuple):
    number: int
    role: Role
    code: str

    @property
    def has_state(self) -> bool:
        """Whether it is meant to keep something from one task to the next."""
        return _STATE.search(self.code) is not None

    @property
    def is_pure(self) -> bool:
        """Whether its result follows from what it reads. A wrong "no" costs only time."""
        assigns = _ASSIGNMENT.search(_DECLARATION.sub("", self.code))
        return not (self.has_state or assigns or _UNSURE_NAME.search(self.code))
