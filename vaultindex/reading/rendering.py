"""A note as its owner sees it: each view is replaced by its result, all on one snapshot."""

import re
import sqlite3
import textwrap
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from vaultindex.calls.call import current_call, remark
from vaultindex.errors import VaultError
from vaultindex.files.kinds import kind_of
from vaultindex.files.paths import MissingNote
from vaultindex.formats.markdown.containment import closers_of, fenced
from vaultindex.formats.markdown.note import parse_note
from vaultindex.formats.markdown.parts import lines_of_part
from vaultindex.formats.markdown.sections import content_end
from vaultindex.index.lookup import file_row
from vaultindex.index.rows.links import resolve_link
from vaultindex.reading.engines import Engines
from vaultindex.reading.finding import MAX_ADMONITION_DEPTH, View, body_start, find_views
from vaultindex.reading.markdown import error_callout
from vaultindex.reading.placing import Page
from vaultindex.text.lines import content_lines, split_lines, with_lf
from vaultindex.vault import Vault
from vaultindex.views.limits import LimitError

MAX_SECONDS = 30
MAX_EMBEDS = 2000
MAX_EMBED_DEPTH = 10
MAX_CHARACTERS = 5_000_000
"""That embeds and results add."""

_ATTEMPTS = 3
_MOST_REMARKS = 10
_LONGEST_NAME = 60
_BLOCK_ID = re.compile(r"(?m)(?:^| )\^[A-Za-z0-9-]++ *+$")


class Part(NamedTuple):
    """A note or base, or one section, block or view of it."""

    path: str
    name: str = ""
    is_linked: bool = True

    def __str__(self) -> str:
        return f"{self.path}#{self.name}" if self.name else self.path


class _FileChanged(Exception):
    """A file is newer than the snapshot."""


class _RenderLimit(LimitError):
    """Ends the render: the views that remain stay as they are written."""


def render(vault: Vault, part: Part, today: str | None) -> str:
    def attempt(is_last: bool) -> str:
        text, remarks = vault.read(lambda db: _Renderer(vault, db, today, is_last).run(part))
        for each in remarks[:_MOST_REMARKS]:
            remark(each)
        if len(remarks) > _MOST_REMARKS:
            remark(f"{len(remarks) - _MOST_REMARKS} more remarks on this render are left out.")
        return text

    for _ in range(_ATTEMPTS - 1):
        try:
            return attempt(is_last=False)
        except _FileChanged:
            continue
    return attempt(is_last=True)


class _Renderer:
    def __init__(
        self, vault: Vault, db: sqlite3.Connection, today: str | None, is_last: bool
    ) -> None:
        self._vault, self._db = vault, db
        self._takes_newer_files = is_last
        self._engines = Engines(vault, db, today)
        self._deadline = time.monotonic() + MAX_SECONDS
        self._check_cancelled = current_call().check_cancelled
        self._text_of = cache(self._read)
        self._parsed = cache(parse_note)
        self._open_parts: list[Part] = []
        self._embeds = self._characters = self._failures = 0
        self._is_stopped = False
        self._remarks: list[str] = []

    def run(self, part: Part) -> tuple[str, list[str]]:
        """The text, and the remarks that matter most first."""
        text = self._whole(part)
        if self._failures:
            self._remarks.append(f"Views that failed: {self._failures}. Each shows its error.")
        return text, list(dict.fromkeys(self._remarks))

    def _whole(self, part: Part) -> str:
        text = self._text_of(part.path)
        if kind_of(part.path) == "base":
            with self._querying(part.path):
                return "\n".join(self._engines.base(text, part.path, part.name)) + "\n"
        frontmatter = "" if part.name else text[: body_start(text)]
        with self._opened(part):
            return frontmatter + self._with_results(self._markdown_of(part), part.path)

    def _read(self, path: str) -> str:
        try:
            file = self._vault.file_text(path, lenient=True)
        except MissingNote:
            if self._takes_newer_files:
                raise VaultError(f'There is no note "{path}".') from None
            raise _FileChanged from None
        if file_row(self._db, path, "digest") != (int(file.etag, 16),):
            if not self._takes_newer_files:
                raise _FileChanged
            self._remarks.append(f'"{path}" keeps changing, so queries may see an earlier version.')
        if file.problem:
            self._remarks.append(f'"{path}": {file.problem}')
        return with_lf(file.text)

    def _markdown_of(self, part: Part) -> str:
        text = self._text_of(part.path)
        if not part.name:
            return text[body_start(text) :]
        lines = lines_of_part(self._parsed(text), part.name, part.is_linked)
        return textwrap.dedent("".join(split_lines(text)[lines]))

    def _with_results(self, text: str, path: str, depth: int = 0) -> str:
        """`depth` counts the admonitions that `text` is in."""
        page = Page(text)
        for view in find_views(text, self._engines.inline_prefix):
            if self._is_stopped:
                break
            try:
                self._check_time()
                self._replace(page, view, path, depth)
            except VaultError as error:
                self._show_error(page, view, error)
        return page.text()

    def _replace(self, page: Page, view: View, path: str, depth: int) -> None:
        source = view.source
        lines: list[str] | None = None
        if view.kind == "script":
            self._remarks.append("dataviewjs and `$=` are not run, so they stay as written.")
        elif view.kind == "inline":
            source = source.replace("\\|", "|") if page.is_in_table(view) else source
            with self._querying(f"= {source}"):
                result = self._engines.inline(source, path)
            self._spend(len(result))
            page.put_inline(view, result)
        elif view.kind == "block":
            with self._querying(f"{view.language}: {source}"):
                lines = self._counted(self._engines.block(view.language, source, path))
        elif view.kind == "embed":
            lines = self._embedded(source, path)
        elif depth < MAX_ADMONITION_DEPTH:
            inside = self._with_results(source, path, depth + 1)
            lines = None if inside == source else fenced(content_lines(inside), view.language)
        if lines is not None:
            self._spend(len(lines) * page.indent_width(view))
            page.put_block(view, lines)

    def _embedded(self, target: str, host: str) -> list[str] | None:
        """None for an attachment. An ignored note is not in the index, so it counts as missing."""
        path = resolve_link(self._db, host, target)
        name, _, part_name = target.partition("#")
        if path is None:
            raise VaultError(f'There is no note "{name.strip()[:200]}".')
        if kind_of(path) not in ("note", "base") or path.endswith(".excalidraw.md"):
            return None
        self._embeds += 1
        if self._embeds > MAX_EMBEDS:
            raise _RenderLimit(f"The note passed the limit of {MAX_EMBEDS:,} embeds.")
        if kind_of(path) == "base":
            with self._querying(target):
                return self._counted(self._engines.base(self._text_of(path), host, part_name))
        part = Part(path, part_name.strip())
        with self._opened(part):
            lines = split_lines(self._markdown_of(part))
            text = "".join(lines[: content_end(lines)])
            self._spend(len(text))
            if part.name.startswith("^"):
                text = _BLOCK_ID.sub("", text)
            # What the note leaves open would hide the rest of the one that embeds it.
            text = "\n".join([text.removesuffix("\n"), *closers_of(text, below="%%")])
            text = self._with_results(text, path)
        with self._querying(target):
            return content_lines(self._engines.relinked(text, path, host))

    @contextmanager
    def _querying(self, query: str) -> Iterator[None]:
        """Engines ask the call whether to go on, so the render's time limit reaches into them."""
        call = replace(current_call(), check_cancelled=self._check_time, remarks=[], budget=None)
        with call.active():
            yield
        name = " ".join(query.split())[:_LONGEST_NAME]
        self._remarks += (f'In "{name}": {each}' for each in call.remarks)

    @contextmanager
    def _opened(self, part: Part) -> Iterator[None]:
        names = [str(each) for each in (*self._open_parts, part)]
        if names[-1] in names[:-1]:
            cycle = " > ".join(names[names.index(names[-1]) :])
            raise VaultError(f"The embeds form a cycle, and the limit is one round: {cycle}.")
        if len(self._open_parts) > MAX_EMBED_DEPTH:
            raise VaultError(f"Embeds are nested deeper than the limit of {MAX_EMBED_DEPTH}.")
        self._open_parts.append(part)
        try:
            yield
        finally:
            self._open_parts.pop()

    def _show_error(self, page: Page, view: View, error: VaultError) -> None:
        self._failures += 1
        message = str(error)
        if isinstance(error, _RenderLimit):
            self._is_stopped = True
            message += " Later views stay as written. Render one section, with `heading`."
            self._remarks.insert(0, message)
        if view.kind == "inline":
            page.put_inline(view, f"{page.written(view)} (error: {' '.join(message.split())})")
        elif view.kind == "embed":
            title = f"The embed of {view.source[:200]} failed"
            page.put_block(view, error_callout(title, message))
        else:
            page.put_block(view, error_callout(f"The {view.language} block failed", message))

    def _counted(self, lines: list[str]) -> list[str]:
        self._spend(sum(map(len, lines)))
        return lines

    def _spend(self, characters: int) -> None:
        self._characters += characters
        if self._characters > MAX_CHARACTERS:
            raise _RenderLimit(f"The results passed the limit of {MAX_CHARACTERS:,} characters.")

    def _check_time(self) -> None:
        self._check_cancelled()
        if time.monotonic() > self._deadline:
            raise _RenderLimit(f"Rendering passed the time limit of {MAX_SECONDS} s.")
