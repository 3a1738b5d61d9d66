"""A function picks its implementation by the types of its arguments."""

from collections.abc import Callable, Sequence

from vaultindex.calls.call import remark
from vaultindex.dataview.context import Context
from vaultindex.dataview.failure import Failure
from vaultindex.dataview.values import Value, type_name

Implementation = Callable[..., Value]
"""Takes the context, and then the arguments."""

ANY_ARGUMENTS = "..."

FUNCTIONS: dict[str, "Function"] = {}


class Function:
    """Making one adds it to FUNCTIONS.

    `overloads` go by signatures such as "string *", and the first that fits is used.
    `maps` gives, for a number of arguments, the positions where a list means "for each item".
    `null_gives` is, for a number of arguments, the result if one is null and no overload fits.
    """

    def __init__(
        self,
        name: str,
        overloads: dict[str, Implementation],
        maps: dict[int, Sequence[int]] | None = None,
        null_gives: dict[int, Value] | None = None,
    ) -> None:
        self.name = name
        self._overloads = overloads
        self._maps = maps or {}
        self._null_gives = null_gives or {}
        self._chosen: dict[tuple[type, ...], Implementation] = {}
        FUNCTIONS[name] = self

    def __call__(self, context: Context, *arguments: Value) -> Value:
        types = tuple(map(type, arguments))
        implementation = self._chosen.get(types)
        if implementation is None:
            implementation = self._choose(list(map(type_name, arguments)))
            if len(types) <= 3:
                self._chosen[types] = implementation
        return implementation(context, *arguments)

    def _choose(self, kinds: list[str]) -> Implementation:
        if any(kinds[position] == "array" for position in self._maps.get(len(kinds), ())):
            return self._for_each
        for signature, implementation in self._overloads.items():
            wanted = signature.split()
            if signature == ANY_ARGUMENTS or (
                len(wanted) == len(kinds)
                and all(want in ("*", kind) for want, kind in zip(wanted, kinds, strict=True))
            ):
                return implementation
        if "null" in kinds and len(kinds) in self._null_gives:
            return lambda *_: self._null_gives[len(kinds)]
        raise Failure(f"{self.name}() does not take ({', '.join(kinds[:10])})")

    def _for_each(self, context: Context, *arguments: Value) -> list[Value]:
        positions = [at for at in self._maps[len(arguments)] if isinstance(arguments[at], list)]
        lists = [arguments[position] for position in positions]
        if len(set(map(len, lists))) > 1:
            remark(f"{self.name}() pairs the items of its lists, and drops those left over.")
        results, current = [], list(arguments)
        for items in zip(*lists, strict=False):
            context.limits.spend(2)
            for position, item in zip(positions, items, strict=True):
                current[position] = item
            results.append(self(context, *current))
        return results


def define(name: str, overloads: dict[str, Implementation], *counts: int) -> None:
    """The usual kind: with these numbers of arguments, each maps over a list and passes null on."""
    maps: dict[int, Sequence[int]] = {count: range(count) for count in counts}
    Function(name, overloads, maps, dict.fromkeys(counts))


def null(*_: Value) -> None:
    return None


def same(_: Context, value: Value) -> Value:
    return value
