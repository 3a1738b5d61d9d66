"""Remarks on the settings that name a folder or template which is moved or deleted."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from vaultindex.calls.call import remark, to_json
from vaultindex.errors import VaultError
from vaultindex.files.paths import is_at_or_under
from vaultindex.index.rows.links import resolve_link
from vaultindex.vault import Vault

_SETTINGS_WITH_PATHS = (
    "app.json",
    "daily-notes.json",
    "templates.json",
    "plugins/calendar/data.json",
    "plugins/periodic-notes/data.json",
    "plugins/templater-obsidian/data.json",
)


def remark_on_settings(vault: Vault, path: str) -> None:
    """Call it while the file or folder is still at `path`."""
    if vault.files().is_folder(path):
        named = re.compile(rf'"/?{re.escape(to_json(path)[1:-1])}[/"]')
        files = _settings_that(vault, lambda settings: bool(named.search(to_json(settings))))
        if is_at_or_under(vault.config.memory_root, path):
            files.append("OBSIDIAN_MEMORY_ROOT")
        effect = "that folder is still used"
    else:
        files = _settings_that(vault, partial(_has_template, vault, path))
        effect = "new notes may lack that template"
    if files:
        remark(
            f'These settings still name "{path}": {", ".join(files)}. '
            f"Until their owner changes them, {effect}."
        )


def _settings_that(vault: Vault, test: Callable[[dict[str, Any]], bool]) -> list[str]:
    obsidian = vault.settings().obsidian
    files = []
    for name in _SETTINGS_WITH_PATHS:
        with suppress(VaultError):
            if test(obsidian.json(name)):
                files.append(obsidian.path(name))
    return files


def _has_template(vault: Vault, path: str, settings: dict[str, Any]) -> bool:
    """A setting names a template as a link does: also by its name alone, and without `.md`."""
    return any(
        vault.read(partial(resolve_link, source_path="", target=name.strip("[]/ "))) == path
        for name in _templates(settings)
    )


def _templates(value: object, key: str = "") -> Iterator[str]:
    """By their keys, since a folder may have the name of a note beside it."""
    if isinstance(value, dict):
        for inner_key, inner in value.items():
            yield from _templates(inner, inner_key.lower())
    elif isinstance(value, list):
        for item in value:
            yield from _templates(item, key)
    elif isinstance(value, str) and "template" in key and not key.endswith("folder"):
        yield value
