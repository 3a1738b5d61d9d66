"""The tools that are on offer for some vaults, and the one way to call them."""

import inspect
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property, partial
from importlib import import_module
from typing import Any, NamedTuple

from vaultindex.calls.call import Call, current_call, to_json
from vaultindex.calls.declaration import DECLARED, GROUPS, Tool
from vaultindex.calls.parameters import Parameter, checked, input_schema, parameters_of
from vaultindex.dates.time_zone import follow_time_zone
from vaultindex.errors import VaultError, did_you_mean
from vaultindex.files.writer import check_write_size
from vaultindex.text.folding import fold_case
from vaultindex.vault import Vault

_MODULES = (
    "tasks.tools",
    "agent_tasks.tools",
    "memory.tools",
    "search.tools",
    "notes.tools",
    "reading.tools",
    "dataview.tools",
    "bases.tools",
    "sql.tools",
    "history.tools",
    "renaming.tools",
    "status",
)
DEFAULT_GROUPS = tuple(group for group in GROUPS if group != "edit")
CLIENT_BUDGET = 24_000
CLIENT_PATIENCE = 20.0


class Reply(NamedTuple):
    value: Any
    remarks: list[str]
    change_id: int | None = None

    @property
    def all_remarks(self) -> list[str]:
        if self.change_id is None:
            return self.remarks
        return [*self.remarks, f"This is change {self.change_id}."]

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else to_json(self.value)


def all_tools() -> dict[str, Tool]:
    for module in _MODULES:
        import_module(f"vaultindex.{module}")
    features = [module.partition(".")[0] for module in _MODULES]

    def position(name: str) -> int:
        return features.index(DECLARED[name].function.__module__.split(".")[1])

    return {name: DECLARED[name] for name in sorted(DECLARED, key=position)}


def _find_tool(name: str) -> Tool | None:
    """Imports no more modules than it must: all of them take longer than most answers."""
    modules = iter(_MODULES)
    while name not in DECLARED and (module := next(modules, None)):
        import_module(f"vaultindex.{module}")
    return DECLARED.get(name)


def parse_groups(text: str) -> tuple[str, ...]:
    groups: list[str] = []
    shorthands = {"all": GROUPS, "default": DEFAULT_GROUPS}
    for name in text.lower().replace(",", " ").split() or [""]:
        if name not in GROUPS and name not in shorthands:
            raise VaultError(
                f'There is no tool group "{name}". Choose from {", ".join([*GROUPS, *shorthands])}.'
            )
        groups += shorthands.get(name, (name,))
    return tuple(groups)


def check_vault_names(names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        raise VaultError(
            "Two vaults have the same folder name, by which tools choose one. "
            "Give one through a symbolic link of another name."
        )


class Catalog:
    def __init__(
        self, vaults: Sequence[Vault], groups: Collection[str] = GROUPS, read_only: bool = False
    ) -> None:
        check_vault_names([vault.name for vault in vaults])
        self.vaults = vaults
        self.groups = set(groups)
        self._read_only = read_only
        self._parameters: dict[str, list[Parameter]] = {}

    @cached_property
    def tools(self) -> dict[str, Tool]:
        return {name: tool for name, tool in all_tools().items() if self._offers(tool)}

    def _offers(self, tool: Tool) -> bool:
        allowed = tool.effect == "reads" or not self._read_only
        return allowed and not self.groups.isdisjoint(tool.groups)

    def offers(self, name: str) -> bool:
        tool = _find_tool(name)
        return tool is not None and self._offers(tool)

    def has_group_of(self, name: str) -> bool:
        tool = _find_tool(name)
        return tool is not None and not self.groups.isdisjoint(tool.groups)

    def can_write(self, group: str) -> bool:
        return group in self.groups and not self._read_only

    def writes(self, name: str) -> bool:
        tool = _find_tool(name)
        return tool is not None and tool.effect != "reads"

    def description(self, name: str) -> str:
        return inspect.cleandoc(self._tool(name).function.__doc__ or "").replace("\n\n", "\n")

    def schema(self, name: str) -> dict[str, Any]:
        return input_schema(self._parameters_of(name))

    def call(self, name: str, arguments: Mapping[str, Any], call: Call) -> Reply:
        tool = self._tool(name)
        values = self._checked(name, arguments)
        vaults = [vault.current() for vault in self._vaults_named(values.pop("vault", None))]
        follow_time_zone()
        with call.active():
            try:
                if tool.effect != "reads":
                    return self._write(name, vaults[0], values)
                for vault in vaults:
                    vault.recover(may_write=not self._read_only)
                subject = vaults if tool.spans_vaults else vaults[0]
                return Reply(self._run(tool, subject, values), call.remarks)
            except (VaultError, OSError) as error:
                # The text is settled here, where a suggestion may still read the index.
                message = str(error)
                if len(vaults) > 1 and not tool.spans_vaults:
                    message += f' (In "{vaults[0].name}"; `vault` chooses another.)'
                raise VaultError(message) from error

    def stage(self, vault_name: str, name: str, arguments: Mapping[str, Any]) -> Any:
        tool = self._tool(name)
        if tool.effect == "reads" or tool.uses_toolbox:
            raise VaultError("A batch takes only the tools that write notes and tasks.")
        values = self._checked(name, arguments)
        (vault,) = self._vaults_named(values.pop("vault", vault_name))
        if vault.name != vault_name:
            raise VaultError("A batch changes one vault. Give `vault` to the batch itself.")
        if values.pop("dry_run", False):
            raise VaultError("Give `dry_run` to the batch itself.")
        return self._run(tool, vault.current(), values)

    def _checked(self, name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        # With one vault the argument is not advertised, but a client may send it all the same.
        if len(self.vaults) == 1 and "vault" in arguments:
            self._vaults_named(arguments["vault"])
            arguments = {key: value for key, value in arguments.items() if key != "vault"}
        values = checked(self._parameters_of(name), arguments)
        if self.writes(name):
            check_write_size(max(map(_size, values.values()), default=0))
        return values

    def _run(self, tool: Tool, subject: object, values: Mapping[str, Any]) -> Any:
        if tool.uses_toolbox:
            return tool.function(subject, self, **values)
        return tool.function(subject, **values)

    def _write(self, name: str, vault: Vault, values: dict[str, Any]) -> Reply:
        dry_run = values.pop("dry_run", False)
        outcome = vault.change(partial(self._run, self._tool(name), vault, values), name, dry_run)
        remarks = current_call().remarks
        if dry_run:
            from vaultindex.changes.diffs import dry_run_result

            return Reply(dry_run_result(outcome.value, outcome.steps), remarks)
        return Reply(outcome.value, remarks, outcome.change_id)

    def _tool(self, name: str) -> Tool:
        tool = _find_tool(name)
        if tool is None:
            raise VaultError(f'There is no tool "{name[:80]}".{did_you_mean(name, self.tools)}')
        if self._read_only and tool.effect != "reads":
            raise VaultError(f"{name} writes, and this server was started with --read-only.")
        if not self._offers(tool):
            raise VaultError(
                f'{name} is in the group "{tool.groups[0]}", which is off. See --tools.'
            )
        return tool

    def _parameters_of(self, name: str) -> list[Parameter]:
        if name not in self._parameters:
            parameters = parameters_of(self._tool(name))
            if len(self.vaults) > 1:
                names = ", ".join(vault.name for vault in self.vaults)
                parameters.append(Parameter("vault", str, f"One of: {names}", None))
            self._parameters[name] = parameters
        return self._parameters[name]

    def _vaults_named(self, name: object) -> Sequence[Vault]:
        if name is None:
            return self.vaults
        exact = [vault for vault in self.vaults if vault.name == name]
        chosen = exact or [v for v in self.vaults if fold_case(v.name) == fold_case(str(name))]
        if len(chosen) != 1:
            names = ", ".join(vault.name for vault in self.vaults)
            raise VaultError(f'There is no vault "{name}". The vaults are: {names}.')
        return chosen


def _size(value: object) -> int:
    return len((value if isinstance(value, str) else to_json(value)).encode())
