"""One file to its rows. This runs in worker processes, so it knows nothing of SQLite."""

import os
import re
import time
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from vaultindex.errors import VaultError
from vaultindex.files.paths import is_note, placeholder_of
from vaultindex.files.reading import UNSETTLED, decode, etag_of, read_bytes, settled_stamp
from vaultindex.files.tree import ATTACHMENT
from vaultindex.index import agent_task_rows, link_rows, search_rows, task_rows
from vaultindex.markdown.folding import fold_case
from vaultindex.markdown.note import meta_dates, parse_note, title_of
from vaultindex.markdown.records import Note
from vaultindex.markdown.task_settings import TaskSettings
from vaultindex.tools.call import to_json

Rows = dict[str, list[tuple[Any, ...]]]

TABLES = (
    "note_frontmatter",
    "note_properties",
    "note_tags",
    "note_headings",
    "file_problems",
    *link_rows.TABLES,
    *task_rows.TABLES,
    *search_rows.TABLES,
    *agent_task_rows.TABLES,
)
_BATCH_BYTES = 4 << 20
_CONFLICT_COPY = re.compile(
    r"\.sync-conflict-[0-9]{8}|\([^()]*conflicted copy|\((?:case )?conflict [0-9]", re.IGNORECASE
)


class Loaded(NamedTuple):
    path: str
    stamp: int | None
    """None if the file is gone."""
    digest: int | None = None
    size_and_times: tuple[Any, ...] = (None, None, None)
    title_and_dates: tuple[Any, ...] = (None, None, None)
    rows: Rows | None = None
    """None if the stored ones are still right."""
    failure: str | None = None
    """Why it could not be read this time. Any rows that it has are kept."""


def load_all(
    root: str, differences: Iterable[tuple[str, bool, int | None]], settings: TaskSettings
) -> Iterator[list[Loaded]]:
    """In batches of bounded size, however large the notes are."""
    batch: list[Loaded] = []
    size = 0
    for path, present, stored_digest in differences:
        if size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(load(root, path, stored_digest, settings) if present else Loaded(path, None))
        size += batch[-1].size_and_times[0] or 0
    if batch:
        yield batch


def load(root: str, path: str, stored_digest: int | None, settings: TaskSettings) -> Loaded:
    if not is_note(path):
        return Loaded(path, ATTACHMENT, rows={})
    file = os.path.join(root, path)
    read_at = time.time_ns()
    try:
        try:
            data, status = read_bytes(file)
        except VaultError as too_large:
            stat = os.lstat(file)
            return _parsed(
                path, "", str(too_large), settings, settled_stamp(stat, read_at), 0, stat
            )
    except OSError as error:
        failure = f"The note cannot be read: {error.strerror}."
        if isinstance(error, FileNotFoundError | NotADirectoryError):
            if not os.path.lexists(os.path.join(root, placeholder_of(path))):
                return Loaded(path, None)
            failure = "The note is in iCloud but not on this machine."
        return _parsed(path, "", failure, settings, UNSETTLED, None, None)._replace(failure=failure)
    stamp, digest = settled_stamp(status, read_at), int(etag_of(data), 16)
    if digest == stored_digest:
        return Loaded(path, stamp, digest, _size_and_times(status))
    return _parsed(path, *decode(data), settings, stamp, digest, status)


def _size_and_times(status: os.stat_result | None) -> tuple[Any, ...]:
    if status is None:
        return None, None, None
    return status.st_size, status.st_mtime, getattr(status, "st_birthtime", status.st_mtime)


def _parsed(
    path: str,
    text: str,
    problem: str | None,
    settings: TaskSettings,
    stamp: int,
    digest: int | None,
    status: os.stat_result | None,
) -> Loaded:
    try:
        note = parse_note(text)
        rows = _rows(path, note, settings, problem)
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in the markdown library is no Exception.
        note = Note(text)
        rows = _rows(path, note, settings, f"The note's structure cannot be read: {error!r}.")
    title = title_of(note) or path.rpartition("/")[2][:-3]
    return Loaded(path, stamp, digest, _size_and_times(status), (title, *meta_dates(note)), rows)


def _rows(path: str, note: Note, settings: TaskSettings, problem: str | None) -> Rows:
    agent_task = agent_task_rows.agent_task_rows(path, note)
    problems = [problem, None if any(agent_task.values()) else note.frontmatter_problem]
    if _CONFLICT_COPY.search(path.rpartition("/")[2]):
        problems.append("This is a sync conflict copy. Merge it into the original, and delete it.")
    return {
        "note_frontmatter": [(to_json(note.properties),)] if note.properties else [],
        "note_properties": [(i, *row) for i, row in enumerate(_property_rows(note))],
        "note_tags": [(fold_case(tag), tag) for tag in note.tags],
        "note_headings": [heading[:3] for heading in note.headings],
        **link_rows.link_rows(path, note),
        **task_rows.task_rows(path, note, settings),
        **search_rows.search_rows(path, note),
        **agent_task,
        "file_problems": [(path, text) for text in problems if text]
        + agent_task.get("file_problems", []),
    }


def _property_rows(note: Note) -> Iterator[tuple[Any, ...]]:
    for key, value in note.properties.items():
        key_folded = fold_case(key)
        for item in (value or [None]) if isinstance(value, list) else [value]:
            stored = to_json(item) if isinstance(item, bool | list | dict) else item
            yield key, stored, key_folded, fold_case(stored) if isinstance(stored, str) else stored
