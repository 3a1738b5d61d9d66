"""Declare a tool once: its signature is the schema and its docstring the description."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Protocol, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])
Effect = Literal["reads", "adds", "changes"]

GROUPS = ("tasks", "agents", "memory", "notes", "sql", "history", "edit")

COMMAS = object()
"""Marks a list that may also be sent as one text: "a, b"."""
EQUALITIES = object()
"""Marks a list of conditions that may also be sent as an object: {"a": 1} for ["a = 1"]."""
Tags = Annotated[list[str] | None, COMMAS]
Ids = Annotated[list[int] | None, COMMAS]
Meaning = Annotated[bool, "false ranks by words alone, where search by meaning is on"]


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Any]
    groups: tuple[str, ...]
    effect: Effect
    spans_vaults: bool
    uses_toolbox: bool
    has_dry_run: bool


class Toolbox(Protocol):
    """The server's other tools."""

    def offers(self, name: str) -> bool: ...

    def has_group_of(self, name: str) -> bool:
        """As `offers`, but also true of a writing tool on a read-only server."""

    def stage(self, vault_name: str, name: str, arguments: Mapping[str, Any]) -> Any:
        """Call a writing tool as part of the present change."""


DECLARED: dict[str, Tool] = {}


def tool(
    *groups: str,
    effect: Effect = "reads",
    spans_vaults: bool = False,
    uses_toolbox: bool = False,
    has_dry_run: bool = False,
) -> Callable[[Function], Function]:
    """Offer a function as a tool. "adds" never removes or overwrites text; "changes" may.

    A tool that writes runs under the lock, as one change, and again if a file changes meanwhile.
    `has_dry_run` gives it the argument `dry_run`, which returns the diff and writes nothing.

    The first parameter is the vault, or with `spans_vaults` the list of them. With `uses_toolbox`
    the second is a Toolbox. The others are str, int, bool, Literal, list or dict, optionally
    `| None` and `Annotated` with a description.
    `**options: Annotated[Any, Class]` stands for the parameters of that class.
    A str result is sent as it is, any other as JSON.
    """

    def declare(function: Function) -> Function:
        DECLARED[function.__name__] = Tool(
            function, groups, effect, spans_vaults, uses_toolbox, has_dry_run
        )
        return function

    return declare
