"""Put our entry into a client's settings and our habits into its instructions, or take them out.

Text to text: all else in a file stays as it is.
"""

import re
import tomllib
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from vaultindex.errors import VaultError
from vaultindex.formats.markdown.appending import append
from vaultindex.install import jsonc
from vaultindex.install.entry import SERVER_NAME, Entry, Server, entry_in, updated
from vaultindex.text.lines import content_lines, filled_range, splice, split_lines, with_lf

BLOCK_START = "<!-- vaultindex:start -->"
BLOCK_END = "<!-- vaultindex:end -->"

_TOML_HEADER = re.compile(r"""\s*\[\[?((?:[\w\s.-]|"[^"]*"|'[^']*')+)\]\]?\s*(?:#.*\s*)?""")

_Setting = tuple[list[str], object]
"""A path of keys, and its new value or None to remove it."""


def merge_json(text: str, server: Server, table: str) -> str:
    old = entry_in(jsonc.loads(text), table)
    for path, value in _differences([table, SERVER_NAME], old, updated(old, server)):
        text = jsonc.remove(text, path) if value is None else jsonc.set_value(text, path, value)
    return text


def remove_json(text: str, table: str, keep_table: bool) -> str:
    if not entry_in(jsonc.loads(text), table):
        return text
    text = jsonc.remove(text, [table, SERVER_NAME])
    return text if keep_table else jsonc.remove(text, [table], only_if_empty=True)


def read_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise VaultError(f"it is not valid TOML ({error})") from None


def merge_toml(text: str, server: Server, table: str = "mcp_servers") -> str:
    document = read_toml(text)
    old = entry_in(document, table)
    entry = updated(old, server)
    settings = list(_differences([table, SERVER_NAME], old, entry))
    if not settings:
        return text
    # tomlkit adds to a table below its last comment, which usually describes the next table.
    # So it is given our table alone, and a new one goes at the end of the file.
    lines = split_lines(text)
    if spans := _our_tables(lines, table):
        start, stop = spans[0]
        new = _edited_toml("".join(lines[start:stop]), settings).splitlines()
    else:
        start = stop = len(lines)
        new = _edited_toml("", settings).splitlines()
        if lines and lines[-1].strip():
            new.insert(0, "")
    return _checked_toml(splice(text, start, stop, new), text, settings, table)


def remove_toml(text: str, table: str) -> str:
    if not entry_in(read_toml(text), table):
        return text
    removed = text
    for start, stop in reversed(_our_tables(split_lines(text), table)):
        removed = _without_lines(removed, start, stop)
    return _checked_toml(removed, text, [([table, SERVER_NAME], None)], table)


def merge_habits(text: str, habits: str) -> str:
    """Add the marked block, or bring what is between its marks up to date."""
    block = [BLOCK_START, *content_lines(habits), BLOCK_END]
    if span := _block_in(text):
        return splice(text, *span, block)
    return append(text, "\n".join(block)).text


def remove_habits(text: str) -> str:
    span = _block_in(text)
    return _without_lines(text, *span) if span else text


def _block_in(text: str) -> tuple[int, int] | None:
    lines = [line.strip() for line in split_lines(text)]
    marks = [index for index, line in enumerate(lines) if line in (BLOCK_START, BLOCK_END)]
    if not marks:
        return None
    if [lines[index] for index in marks] != [BLOCK_START, BLOCK_END]:
        raise VaultError(
            f"it needs one {BLOCK_START} and then one {BLOCK_END}, or neither. "
            "Each stands alone on its line"
        )
    return marks[0], marks[1] + 1


def _without_lines(text: str, start: int, stop: int) -> str:
    """And without the blank line that was put above them."""
    lines = split_lines(text)
    if start and not lines[start - 1].strip():
        start -= 1
    kept = "".join(lines[:start] + lines[stop:])
    # A file that had no final line end stays that way.
    return kept if text[-1] in "\r\n" else re.sub(r"\r?\n\Z", "", kept)


def _differences(path: list[str], old: Entry, new: Entry) -> Iterator[_Setting]:
    """Only the values that differ, so that the layout and comments of the others stay."""
    if not old and new:
        yield path, new
        return
    for key in old | new:
        before, after = old.get(key), new.get(key)
        if isinstance(before, dict) and isinstance(after, dict):
            yield from _differences([*path, key], before, after)
        elif before != after:
            yield [*path, key], after


def _our_tables(lines: list[str], table: str) -> list[tuple[int, int]]:
    """The lines of each run of our tables, without the comments and blank lines below it."""
    values = ["" if line.lstrip().startswith("#") else line for line in lines]
    spans = []
    start = None
    for number, line in enumerate([*lines, "[end]"]):
        if header := _TOML_HEADER.fullmatch(line):
            is_ours = re.sub(r"""[\s"']""", "", header[1]).split(".")[:2] == [table, SERVER_NAME]
            if is_ours and start is None:
                start = number
            elif not is_ours and start is not None:
                spans.append(filled_range(values, start, number))
                start = None
    return spans


def _edited_toml(text: str, settings: list[_Setting]) -> str:
    """Unchanged where tomlkit cannot do it."""
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    # tomlkit ends the lines that it adds with LF.
    is_crlf = 0 < text.count("\n") == text.count("\r\n")
    try:
        document = tomlkit.parse(with_lf(text) if is_crlf else text)
        for path, value in settings:
            _assign(document, path, value)
    except (ValueError, TOMLKitError, RecursionError):
        return text
    edited = tomlkit.dumps(document)
    return edited.replace("\n", "\r\n") if is_crlf else edited


def _checked_toml(edited: str, text: str, settings: list[_Setting], table: str) -> str:
    """`edited` if it says what `text` with the settings should. Inline tables need tomlkit."""
    wanted = read_toml(text)
    for path, value in settings:
        _assign(wanted, path, deepcopy(value))
    for attempt in (edited, _edited_toml(text, settings)):
        try:
            if {table: {}} | read_toml(attempt) == wanted:
                return attempt
        except VaultError:
            continue
    raise VaultError(f"its {table} cannot be edited. Write each as [{table}.NAME]")


def _assign(document: Any, path: list[str], value: object) -> None:
    key, *rest = path
    if rest and key in document:
        _assign(document[key], rest, value)
    elif value is None:
        document.pop(key, None)
    else:
        for outer in reversed(rest):
            value = {outer: value}
        document[key] = value
