"""A tool's signature as a flat JSON schema, and a caller's arguments checked against it."""

import inspect
import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from vaultindex.calls.declaration import COMMAS, EQUALITIES, Tool
from vaultindex.errors import VaultError, did_you_mean

_REQUIRED = inspect.Parameter.empty
_JSON_TYPES = {str: "string", int: "integer", bool: "boolean", list: "array", dict: "object"}
_EXPECTED = {
    str: "text",
    int: "a whole number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}
_INTEGER = re.compile(r"\s*-?[0-9]{1,15}\s*")
_LARGEST_INTEGER = 2**53
_DEEPEST = 100


class Parameter(NamedTuple):
    name: str
    kind: Any
    description: str | None = None
    default: Any = _REQUIRED
    splits_at_commas: bool = False
    takes_equalities: bool = False

    def schema(self) -> dict[str, Any]:
        schema = _schema(self.kind)
        if self.description:
            schema["description"] = self.description
        if self.default is not _REQUIRED and self.default:
            schema["default"] = self.default
        return schema


def parameters_of(tool: Tool) -> list[Parameter]:
    """Those that a caller gives."""
    parameters = list(_declared(tool.function, skip=2 if tool.uses_toolbox else 1))
    if tool.has_dry_run:
        parameters.append(Parameter("dry_run", bool, "Only show the diff", False))
    return parameters


def _declared(function: Callable[..., Any], skip: int = 0) -> Iterator[Parameter]:
    for parameter in list(inspect.signature(function).parameters.values())[skip:]:
        kind, notes = parameter.annotation, []
        if get_origin(kind) is Annotated:
            kind, *notes = get_args(kind)
        if get_origin(kind) in (Union, UnionType):
            (kind,) = set(get_args(kind)) - {NoneType}
        if parameter.kind is parameter.VAR_KEYWORD:
            yield from _declared(notes[0])
        else:
            description = next((note for note in notes if isinstance(note, str)), None)
            marks = COMMAS in notes, EQUALITIES in notes
            yield Parameter(parameter.name, kind, description, parameter.default, *marks)


def input_schema(parameters: list[Parameter]) -> dict[str, Any]:
    schema = {"type": "object", "properties": {p.name: p.schema() for p in parameters}}
    if required := [p.name for p in parameters if p.default is _REQUIRED]:
        schema["required"] = required
    return schema | {"additionalProperties": False}


def _schema(kind: Any) -> dict[str, Any]:
    origin = get_origin(kind) or kind
    if origin is Literal:
        return {"type": "string", "enum": list(get_args(kind))}
    if origin is list:
        return {"type": "array", "items": _schema(get_args(kind)[0])}
    return {"type": _JSON_TYPES[origin]}


def checked(parameters: list[Parameter], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments in their declared types. A null is the same as leaving one out."""
    names = [parameter.name for parameter in parameters]
    _check_content(dict(arguments), 0)
    for name in arguments:
        if name not in names:
            longer = [known for known in names if name.lower() in known.lower()]
            hint = did_you_mean(name, names) or did_you_mean(name, longer, cutoff=0)
            raise VaultError(
                f'There is no argument "{name[:80]}".{hint} '
                f"The arguments are: {', '.join(names) or 'none'}."
            )
    values = {}
    for parameter in parameters:
        if (value := arguments.get(parameter.name)) is not None:
            if parameter.splits_at_commas and isinstance(value, str) and value[:1] != "[":
                value = [item.strip() for item in value.split(",") if item.strip()]
            if parameter.takes_equalities:
                value = _as_equalities(value)
            values[parameter.name] = _converted(parameter.name, parameter.kind, value)
        elif parameter.default is _REQUIRED:
            raise VaultError(f'The argument "{parameter.name}" is required.')
    return values


def _as_equalities(value: object) -> object:
    """Each item of a list must be there. Anything but a flat object is left as it is."""
    given = _from_json(value, dict) if isinstance(value, str) else value
    if not isinstance(given, dict):
        return value
    conditions = []
    for name, wanted in given.items():
        for item in wanted if wanted and isinstance(wanted, list) else [wanted]:
            if not isinstance(item, str | int | float):
                return given
            conditions.append(f'{name} = "{item if isinstance(item, str) else json.dumps(item)}"')
    return conditions


def _check_content(value: object, depth: int) -> None:
    if isinstance(value, str):
        try:
            value.encode()
        except UnicodeEncodeError:
            raise VaultError("An argument is not valid Unicode. Send it as UTF-8.") from None
    elif isinstance(value, float) and not math.isfinite(value):
        raise VaultError(f"An argument holds {value}, which JSON does not have.")
    elif isinstance(value, list | dict):
        if depth > _DEEPEST:
            raise VaultError(f"An argument is nested deeper than the limit of {_DEEPEST} levels.")
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_content(item, depth + 1)


def _converted(name: str, kind: Any, value: Any) -> Any:
    origin = get_origin(kind) or kind
    if origin is Literal:
        choices = {choice.lower(): choice for choice in get_args(kind)}
        if (choice := choices.get(str(value).strip().lower())) is None:
            raise _refusal(name, "one of " + ", ".join(get_args(kind)), value)
        return choice
    if origin in (list, dict) and isinstance(value, str):
        value = _from_json(value, origin)
    if origin is list:
        if isinstance(value, dict):
            raise _refusal(name, _EXPECTED[list], value)
        items = value if isinstance(value, list) else [] if value == "" else [value]
        return [_converted(name, get_args(kind)[0], item) for item in items]
    if origin is str and type(value) in (int, float):
        value = str(value)
    elif origin is int and (
        _INTEGER.fullmatch(value) if type(value) is str else type(value) is float and value % 1 == 0
    ):
        value = int(value)
    elif origin is bool and type(value) is str:
        value = {"true": True, "false": False}.get(value.lower(), value)
    if type(value) is not origin or (origin is int and abs(value) > _LARGEST_INTEGER):
        raise _refusal(name, _EXPECTED[origin], value)
    return value


def _from_json(text: str, kind: type) -> object:
    """Some clients send a list or an object as a string of JSON."""
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        # "[[2026]]" is a link, and no list.
        if isinstance(value, kind) and not text.startswith("[["):
            _check_content(value, 0)
            return value
    return text


def _refusal(name: str, expected: str, value: object) -> VaultError:
    shown = json.dumps(value, ensure_ascii=False)[:80]
    return VaultError(f'The argument "{name}" must be {expected}, not {shown}.')
