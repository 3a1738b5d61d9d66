"""What the index says of itself: the rules its rows follow, and whether it is whole."""

import json
import sqlite3
from functools import lru_cache
from typing import NamedTuple

from vaultindex.errors import VaultError
from vaultindex.files.settings import Settings
from vaultindex.index.schema import NEWER_INDEX, migration_files

PARSER_VERSION = 3
"""Raise it when the same file gives other rows; every index then re-derives them."""

_STATE = "SELECT value FROM meta WHERE key = 'state'"


class State(NamedTuple):
    version: int = 0
    parse_key: str = ""
    ignore_key: str = ""
    complete: bool = False


def _version() -> int:
    return PARSER_VERSION + len(migration_files())


def complete_state(settings: Settings) -> State:
    return State(_version(), settings.parse_key, settings.ignore_key, True)


def read_state(db: sqlite3.Connection) -> State:
    return _checked(*db.execute(f"SELECT ({_STATE})").fetchone())


def read_state_and_problems(
    db: sqlite3.Connection, settings: Settings
) -> tuple[State, dict[str, str]]:
    """With the stored problems of the settings' files. Every read waits for this one statement."""
    problem = "SELECT problem FROM file_problems WHERE file_id IS NULL AND path = ?"
    state, *problems = db.execute(
        f"SELECT ({_STATE}), ({problem}), ({problem})", settings.files
    ).fetchone()
    found = {path: each for path, each in zip(settings.files, problems, strict=True) if each}
    return _checked(state), found


def _checked(stored: str | None) -> State:
    state = _decoded(stored)
    if state.version > _version():
        raise VaultError(NEWER_INDEX)
    return state


@lru_cache(maxsize=16)
def _decoded(stored: str | None) -> State:
    return State(*json.loads(stored or "[]"))


def is_whole(db: sqlite3.Connection) -> bool:
    state = read_state(db)
    return state.complete and state.version == _version()


def write_state(db: sqlite3.Connection, state: State) -> None:
    _set(db, "state", state)


def read_progress(db: sqlite3.Connection) -> tuple[int, int]:
    """Files done and to do in the build that is running, in whichever process."""
    row = db.execute("SELECT value FROM meta WHERE key = 'progress'").fetchone()
    done, total = json.loads(row[0]) if row else (0, 0)
    return done, total


def write_progress(db: sqlite3.Connection, done: int, total: int) -> None:
    _set(db, "progress", (done, total))


def _set(db: sqlite3.Connection, key: str, value: tuple[object, ...]) -> None:
    db.execute("REPLACE INTO meta VALUES (?, ?)", (key, json.dumps(value)))
