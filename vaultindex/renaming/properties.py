"""Rename a property: its key in frontmatter, its inline fields, and its use in queries."""

import posixpath
import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from vaultindex.calls.call import remark, to_json
from vaultindex.errors import VaultError
from vaultindex.files.kinds import is_note, kind_of
from vaultindex.files.paths import is_at_or_under
from vaultindex.formats.dataview.names import line_key, simple_name
from vaultindex.formats.markdown.frontmatter_edit import set_properties
from vaultindex.formats.markdown.note import parse_note
from vaultindex.formats.markdown.records import Note
from vaultindex.formats.markdown.yaml_writing import yaml_value
from vaultindex.formats.replacing import Renamer, Replaced, Replacement, in_frontmatter, renamed
from vaultindex.formats.strings import Positions, YamlScalar
from vaultindex.formats.tasks.line import FIELDS
from vaultindex.notes.bulk_edit import BulkEdit
from vaultindex.renaming.field_uses import FRONTMATTER, repeated_lines, uses_of
from vaultindex.renaming.memory_queries import SparingMemory
from vaultindex.renaming.property_queries import PropertyInQueries
from vaultindex.renaming.vault_wide import rewrite_vault
from vaultindex.text.folding import fold_case
from vaultindex.vault import Vault

_TASKS_KEYS = {key.lower() for _, key, _ in FIELDS.values()}
_USERS = """
    SELECT path FROM files WHERE id IN (
        SELECT file_id FROM note_properties WHERE key_folded = ?1
        UNION SELECT file_id FROM note_fields WHERE key_folded = ?1 AND line NOT NULL)"""
_AGENT_TASKS = "SELECT path FROM agent_tasks"
_EMPTY: tuple[Any, ...] = (None, "", [])


def rename_property(vault: Vault, old: str, new: str) -> BulkEdit:
    renamer = _PropertyRenamer(old, new)
    memory_root = vault.config.memory_root
    agent_tasks: set[str] = set()
    memory_folders = {memory_root}
    spared: set[str] = set()

    def is_memory(path: str) -> bool:
        return path in agent_tasks or is_at_or_under(path, memory_root)

    def users(db: sqlite3.Connection) -> set[str]:
        agent_tasks.update(path for (path,) in db.execute(_AGENT_TASKS))
        memory_folders.update(filter(None, map(posixpath.dirname, agent_tasks)))
        paths = {path for (path,) in db.execute(_USERS, [fold_case(old)])}
        spared.update(filter(is_memory, paths))
        return paths

    def change(path: str, text: str) -> Replaced:
        if is_note(path) and not is_memory(path):
            text = _merged(text, old, new)
        sparing = SparingMemory(renamer, memory_folders, path, text, is_memory(path))
        return renamed(kind_of(path), text, sparing)

    bulk_edit = rewrite_vault(vault, renamer, users, change)
    if spared:
        kept = f'{len(spared)} memory notes or agent tasks keep "{old}", as their tools read it.'
        if not (bulk_edit.texts or bulk_edit.left):
            raise VaultError(f"Nothing to rename: {kept}")
        remark(
            f"{kept} So do queries that select them by folder or type. "
            f'Any other query now asks for "{new}", which they lack.'
        )
    if bulk_edit.texts:
        _remark_on_type(vault, old, new)
    return bulk_edit


def _merged(text: str, old: str, new: str) -> str:
    """If the note has both keys, or the old one in two spellings, keep one with both values."""
    properties = parse_note(text).properties
    olds = [key for key in properties if fold_case(key) == fold_case(old)]
    news = [key for key in properties if fold_case(key) == fold_case(new) and key not in olds]
    keys = news + olds
    if not olds or len(keys) == 1:
        return text
    values = [properties[key] for key in keys if properties[key] not in _EMPTY]
    if any(isinstance(value, list) for value in values):
        items = [item for each in values for item in (each if isinstance(each, list) else [each])]
        values = [list({to_json(item): item for item in items}.values())]
    if len(set(map(to_json, values))) > 1:
        raise VaultError(f'"{keys[0]}" and "{keys[-1]}" have different values. Remove one first.')
    changes: dict[str, Any] = dict.fromkeys(keys[1:])
    if values:
        changes[keys[0]] = values[0]
    return set_properties(text, changes, keep_comments=True)


def _remark_on_type(vault: Vault, old: str, new: str) -> None:
    """Types are among Obsidian's settings, which are never written."""
    with suppress(VaultError):
        types = vault.settings().obsidian.json("types.json").get("types")
        by_key = {fold_case(key): types[key] for key in types} if isinstance(types, dict) else {}
        if (kind := by_key.get(fold_case(old))) and by_key.get(fold_case(new)) != kind:
            remark(f'"{old}" has the type {kind} in Obsidian. Give "{new}" that type there.')


class _PropertyRenamer(Renamer):
    def __init__(self, old: str, new: str) -> None:
        self._old, self._new = fold_case(old), new
        # A query may spell "Due Date" as due-date.
        self.clue = max(fold_case(simple_name(old) or old).split("-"), key=len)
        if self.clue not in self._old:
            self.clue = ""
        self._queries = PropertyInQueries(old, new)
        self._inline_key = re.compile(
            rf"(?i)(?:^[\s>]*+(?:(?:[-*+]|[0-9]+[.)])\s)?[^\w\[(]*?|[\[(]\s*+)[*_~]*+"
            rf"({re.escape(old)})[*_~\s]*+::"
        )
        self._broken_key = re.compile(rf"""(?im)^["']?({re.escape(old)})["']?[ \t]*:""")

    def in_note(self, note: Note) -> Iterator[Replacement]:
        uses = uses_of(note) if "::" in note.text else []
        olds = [
            use
            for use in uses
            if fold_case(use.key) == self._old
            # The Tasks plugin reads these by name.
            and not (use.on_task and self._old in _TASKS_KEYS)
        ]
        news = [use for use in uses if fold_case(use.key) == fold_case(self._new) != self._old]
        repeats = repeated_lines(olds, news)
        in_scalar = partial(self._in_scalar, is_repeat=FRONTMATTER in repeats)
        yield from in_frontmatter(note, in_scalar, self._in_broken_frontmatter)
        if numbers := {use.line for use in olds} - {FRONTMATTER}:
            yield from self._in_inline_fields(note, numbers, repeats)

    def _in_scalar(self, scalar: YamlScalar, is_repeat: bool) -> Iterator[Replacement]:
        excerpt = scalar.excerpt
        if scalar.is_key and not scalar.keys and fold_case(excerpt.text) == self._old:
            new = self._new if excerpt.quoting else yaml_value(self._new)
            yield Replacement(0, len(excerpt.text), None if is_repeat else new)

    def _in_broken_frontmatter(self, source: str) -> Iterator[Replacement]:
        return (Replacement(*key.span(1), None) for key in self._broken_key.finditer(source))

    def _in_inline_fields(
        self, note: Note, numbers: set[int], repeats: set[int]
    ) -> Iterator[Replacement]:
        lines, positions = note.text.split("\n"), Positions(note.text)
        for number in numbers:
            line, start = lines[number - 1], positions.offset(number, 0)
            keys = [] if number in repeats else list(self._inline_key.finditer(line))
            if not keys:
                yield Replacement(start, start, None)
            for key in keys:
                if line.count("`", 0, key.start(1)) % 2:
                    continue
                if line_key(self._new) != self._new:
                    raise VaultError(f'The inline field on line {number} cannot be "{self._new}".')
                yield Replacement(start + key.start(1), start + key.end(1), self._new)

    def in_query(self, language: str, source: str) -> Iterator[Replacement]:
        return self._queries.in_query(language, source)

    def in_base(self, scalar: YamlScalar) -> Iterator[Replacement]:
        return self._queries.in_base(scalar)
