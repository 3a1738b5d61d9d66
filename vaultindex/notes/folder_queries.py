"""Where a query names a folder that moves."""

import re
from collections.abc import Iterator

from vaultindex.formats.query_links import SCRIPT_STRING, STRING
from vaultindex.formats.replacing import Renamer, Replacement, lifted
from vaultindex.formats.strings import Excerpt
from vaultindex.text.folding import fold_case

_LOOK_BEHIND = 60
_DATAVIEW_CLAUSE = re.compile(
    rf"(?i){STRING.pattern}|\b(?P<clause>from|where|sort|group by|flatten|limit)\b"
)
_WHOLE_PATH_TEST = re.compile(
    r"(?:\binFolder\(|\bfile\.(?:folder|path)(?:\s*[!=]=*|\.startsWith\()"
    r"|\bstartswith\(\s*file\.(?:folder|path)\s*,)\s*\Z"
)
_PART_OF_PATH_TEST = re.compile(
    r"(?:contains\(\s*file\.(?:folder|path)\s*,|\bfile\.(?:folder|path)\.(?:contains|includes)\("
    r"|\bpath:)\s*\Z"
)
_PAGES_CALL = re.compile(r"\b(?:pages|pagePaths)\(\s*\Z")
_TASKS_FILTER = re.compile(r"(?i)\b(?:path|folder) (?:includes|does not include) /?")
_TASKS_PATH_WORD = re.compile(r"(?i)\b(?:path|folder|root)\b")
_SEARCH_FILTER = re.compile(r'\bpath: ?([^\s"()]++)')


class FolderRenamer(Renamer):
    def __init__(self, old: str, new: str, is_distinct: bool) -> None:
        """`is_distinct`: no other path holds `old` or `new`, so a test for a part is safe."""
        self._old, self._new, self._is_distinct = old, new, is_distinct
        name = old.rpartition("/")[2]
        self.clue = fold_case(name)
        self._name = re.compile(rf"(?i)(?<![\w#]){re.escape(name)}(?!\w)")

    def in_query(self, language: str, source: str) -> Iterator[Replacement]:
        if language == "tasks":
            for line in re.finditer(".+", source):
                yield from lifted(Excerpt(source, *line.span()), self._in_tasks_line(line[0]))
        elif language in ("dataview", "query"):
            yield from self._in_dataview(source)
        else:
            yield from self._in_script(source)
        if language == "query":
            for found in _SEARCH_FILTER.finditer(source):
                for each in lifted(Excerpt(source, *found.span(1)), self._as_part(found[1])):
                    # Unquoted, so a space would end it.
                    yield each._replace(new=None) if " " in self._new else each

    def _in_dataview(self, source: str, clause: str = "") -> Iterator[Replacement]:
        for token in _DATAVIEW_CLAUSE.finditer(source):
            if token["clause"]:
                clause = token["clause"].lower()
            elif token["closed"]:
                yield from self._in_string(token, is_source=clause == "from")

    def _in_script(self, source: str) -> Iterator[Replacement]:
        for string in SCRIPT_STRING.finditer(source):
            if string["closed"]:
                yield from self._in_string(string, is_source=False)

    def _in_string(self, string: re.Match[str], is_source: bool) -> Iterator[Replacement]:
        excerpt = Excerpt.of_string(string)
        before = string.string[max(0, string.start() - _LOOK_BEHIND) : string.start()]
        if _PAGES_CALL.search(before):
            found = self._in_dataview(excerpt.text, "from")
        elif is_source or _WHOLE_PATH_TEST.search(before):
            found = self._as_whole(excerpt.text)
        elif _PART_OF_PATH_TEST.search(before):
            found = self._as_part(excerpt.text)
        else:
            found = self._as_doubtful(excerpt.text)
        return lifted(excerpt, found)

    def _in_tasks_line(self, line: str) -> Iterator[Replacement]:
        if " by function " in line:
            yield from self._in_script(line)
        elif line.lstrip().startswith("(") or not (found := _TASKS_FILTER.search(line)):
            yield from self._in_boolean(line)
        else:
            text = line[found.end() :].rstrip()
            yield from lifted(Excerpt(line, found.end(), len(line)), self._as_part(text))

    def _in_boolean(self, line: str) -> Iterator[Replacement]:
        for part in re.finditer(r"[^()]+", line):
            if found := _TASKS_FILTER.search(line, *part.span()):
                text = Excerpt(line, found.end(), part.end())
                yield from lifted(text, self._as_part(text.text.rstrip()))
            elif _TASKS_PATH_WORD.search(line):
                yield from lifted(Excerpt(line, *part.span()), self._as_doubtful(part[0]))

    def _as_whole(self, text: str) -> Iterator[Replacement]:
        if f"{text}/".startswith(f"{self._old}/"):
            yield Replacement(0, len(self._old), self._new)

    def _as_part(self, text: str) -> Iterator[Replacement]:
        """`text` is looked for anywhere in a path, in any letter case."""
        old, key = fold_case(self._old), fold_case(text)
        if f"{key}/".startswith(f"{old}/"):
            if not fold_case(f"/{self._new}").endswith(f"/{old}"):
                yield Replacement(0, len(self._old), self._new if self._is_distinct else None)
        elif key not in fold_case(f"{self._new}/"):
            yield from self._as_doubtful(text)

    def _as_doubtful(self, text: str) -> Iterator[Replacement]:
        if "[[" not in text and self._new not in text and (found := self._name.search(text)):
            yield Replacement(*found.span(), None)
