"""Files to their rows. This runs in worker processes, so it knows nothing of SQLite."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from vaultindex.errors import VaultError
from vaultindex.files.birth import birth_time
from vaultindex.files.content import UNSETTLED, decode, etag_of, read_bytes, settled_stamp, stamp_of
from vaultindex.files.kinds import Kind, is_loaded, is_note, kind_of
from vaultindex.files.paths import is_evicted, long_path
from vaultindex.files.staging import Staging
from vaultindex.formats.canvas import canvas_references
from vaultindex.formats.extracts.base import base_extract
from vaultindex.formats.extracts.canvas import canvas_extract
from vaultindex.formats.extracts.drawing import drawing_extract
from vaultindex.formats.extracts.extract import Extract
from vaultindex.formats.extracts.pdf import PdfText
from vaultindex.formats.markdown.note import meta_dates, parse_note, title_of
from vaultindex.formats.markdown.records import Note
from vaultindex.formats.query_links import base_references
from vaultindex.formats.strings import References
from vaultindex.formats.tasks.settings import TaskSettings
from vaultindex.index.rows.extracts import title_of_file
from vaultindex.index.rows.notes import Rows, note_rows, other_rows, pdf_rows
from vaultindex.text.lines import with_lf

_BATCH_BYTES = 4 << 20

_Parsed = Note | tuple[References, Extract]
_PARSERS: dict[Kind, Callable[[str], _Parsed]] = {
    "note": parse_note,
    "canvas": lambda text: (canvas_references(text), canvas_extract(text)),
    "base": lambda text: (base_references(text), base_extract(text)),
    "drawing": lambda text: (References(), drawing_extract(text)),
}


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


class _Read(NamedTuple):
    file: Loaded
    text: str | None = None
    """None if there is nothing to parse."""
    problem: str | None = None


def load_all(
    root: str, differences: Iterable[tuple[str, bool, int | None]], settings: TaskSettings
) -> Iterator[list[Loaded]]:
    """In batches of bounded size, however large the notes are."""
    batch: list[_Read] = []
    size = 0
    for path, present, stored_digest in differences:
        if size > _BATCH_BYTES:
            yield _with_rows(batch, settings)
            batch, size = [], 0
        batch.append(_read(root, path, stored_digest) if present else _Read(Loaded(path, None)))
        size += len(batch[-1].text or "")
    if batch:
        yield _with_rows(batch, settings)


def load_staged(files: Staging, path: str, settings: TaskSettings) -> Loaded:
    """A file as a change is about to leave it."""
    if files.is_written(path):
        data, now = files.read(path), time.time()
        file = Loaded(path, UNSETTLED, None, (len(data), now, now))
        read = _Read(file, *decode(data)) if is_loaded(path) else _by_name(file)
    else:
        read = _read_file(str(files.root), path, str(files.file(path)), None)
    return _with_rows([read], settings)[0]


def _read(root: str, path: str, stored_digest: int | None) -> _Read:
    return _read_file(root, path, long_path(f"{root}/{path}"), stored_digest)


def _read_file(root: str, path: str, file_name: str, stored_digest: int | None) -> _Read:
    read_at = time.time_ns()

    def found(status: os.stat_result, digest: int) -> Loaded:
        size_and_times = (status.st_size, status.st_mtime, birth_time(file_name, status))
        return Loaded(path, settled_stamp(status, read_at), digest, size_and_times)

    try:
        if not is_loaded(path):
            status = os.lstat(file_name)
            return _by_name(found(status, 0)._replace(stamp=stamp_of(status)))
        try:
            data, status = read_bytes(file_name)
        except VaultError as too_large:
            return _Read(found(os.lstat(file_name), 0), "", str(too_large))
    except OSError as error:
        failure = f"The {kind_of(path)} cannot be read: {error.strerror}."
        if isinstance(error, FileNotFoundError | NotADirectoryError):
            if not is_evicted(root, path):
                return _Read(Loaded(path, None))
            failure = f"The {kind_of(path)} is in iCloud but not on this machine."
        if not is_loaded(path):
            return _by_name(Loaded(path, UNSETTLED))
        return _Read(Loaded(path, UNSETTLED, failure=failure), "", failure)
    file = found(status, int(etag_of(data), 16))
    if file.digest == stored_digest:
        return _Read(file)
    return _Read(file, *decode(data, kind_of(path)))


def _by_name(file: Loaded) -> _Read:
    """Any text that a PDF had goes now. `derived/pdf_job.py` gives it its new one."""
    if kind_of(file.path) != "pdf":
        return _Read(file._replace(rows={}))
    rows = pdf_rows(file.path, PdfText(), "waiting")
    return _Read(file._replace(title_and_dates=(title_of_file(file.path), None, None), rows=rows))


def _with_rows(batch: list[_Read], settings: TaskSettings) -> list[Loaded]:
    try:
        # One step at a time over the whole batch is a fifth faster: its code stays in the cache.
        parsed = list(map(_parse, batch))
        return [_described(*each, settings) for each in zip(batch, parsed, strict=True)]
    except (KeyboardInterrupt, SystemExit):
        raise
    except VaultError as error:
        problem = str(error)
    except BaseException as error:  # A panic in the markdown library is no Exception.
        problem = f"The file's structure cannot be read: {error!r}."
    if len(batch) > 1:
        return [_with_rows([read], settings)[0] for read in batch]
    read = batch[0]._replace(problem=batch[0].problem or problem)
    text = with_lf(read.text or "")
    unparsed = Note(text) if is_note(read.file.path) else (References(), Extract())
    return [_described(read, unparsed, settings)]


def _parse(read: _Read) -> _Parsed | None:
    return None if read.text is None else _PARSERS[kind_of(read.file.path)](with_lf(read.text))


def _described(read: _Read, parsed: _Parsed | None, settings: TaskSettings) -> Loaded:
    path = read.file.path
    if parsed is None:
        return read.file
    if not isinstance(parsed, Note):
        references, extract = parsed
        rows = other_rows(path, extract, references, read.problem)
        return read.file._replace(title_and_dates=(title_of_file(path), None, None), rows=rows)
    title = title_of(parsed) or title_of_file(path)
    rows = note_rows(path, parsed, settings, read.problem)
    return read.file._replace(title_and_dates=(title, *meta_dates(parsed)), rows=rows)
