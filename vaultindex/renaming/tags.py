"""Rename a tag and its child tags, in properties, text and queries."""

import re
import sqlite3
from collections.abc import Iterator

from vaultindex.calls.call import remark
from vaultindex.errors import VaultError
from vaultindex.files.kinds import is_note, kind_of
from vaultindex.formats.markdown.frontmatter import read_properties, split_frontmatter
from vaultindex.formats.markdown.frontmatter_edit import set_properties
from vaultindex.formats.markdown.records import Note
from vaultindex.formats.markdown.tags import TAG
from vaultindex.formats.markdown.yaml_writing import yaml_value
from vaultindex.formats.replacing import Renamer, Replaced, Replacement, in_frontmatter, renamed
from vaultindex.formats.strings import Positions, YamlScalar
from vaultindex.index.rows.search import GAP, normalized, spaced
from vaultindex.notes.bulk_edit import BulkEdit
from vaultindex.query.clauses import at_or_under
from vaultindex.renaming.vault_wide import rewrite_vault
from vaultindex.text.folding import fold_case
from vaultindex.vault import Vault

_TAG_KEYS = ("tags", "tag")  # Dataview reads the second as well.
_IN_PROPERTY = re.compile(r"#*+([^\s,]++)")
_WORD = re.compile(r"""[^\s'"`#()\[\]{},:;!=&|<>*?^$\\.@+~%]++""")
_LOOK_BEHIND = 200
_AFTER_HASH = re.compile(r"(?<![\w\]#&])(?<!\[\[)#\Z")
_TAG_ARGUMENT = re.compile(
    r"""(?i)(?:\b(?:hasTag|tags\.(?:contains\w*|includes))\([^()]*["']"""
    r"""|contains\([\w.]*tags?\s*,\s*"|\btag: ?|\b(?:has|no) tag )\Z"""
)
_IN_WIKILINK = re.compile(r"\[\[[^\[\]]*\Z")


def rename_tag(vault: Vault, old: str, new: str) -> BulkEdit:
    if not TAG.fullmatch("#" + new) or new.isdigit() or "" in new.split("/"):
        raise VaultError(
            f'"#{new}" is not a tag. A tag has letters, digits, _, - and /, and not only digits.'
        )
    renamer = _TagRenamer(old, new)

    def users(db: sqlite3.Connection) -> set[str]:
        within, parameters = at_or_under("tag_folded", renamer.clue)
        rows = db.execute(
            f"""SELECT path FROM files WHERE id IN (
                SELECT file_id FROM note_tags WHERE {within}
                UNION SELECT file_id FROM note_properties WHERE key_folded = 'tag')""",
            parameters,
        )
        return {path for (path,) in rows} | _notes_that_write(db, old)

    def change(path: str, text: str) -> Replaced:
        result = renamed(kind_of(path), text, renamer)
        if is_note(path) and result.text != text:
            return result._replace(text=_without_repeats(result.text, new))
        return result

    global_filter = vault.settings().tasks_or_default.global_filter
    if global_filter.startswith("#") and renamer.covered(global_filter[1:]):
        remark(
            f"{global_filter} is the Tasks plugin's global filter. Change it in Obsidian too: "
            "until then, the renamed lines are not tasks."
        )
    return rewrite_vault(vault, renamer, users, change)


def _notes_that_write(db: sqlite3.Connection, tag: str) -> set[str]:
    """Those with `#tag` anywhere, also where it is not indexed as a tag."""
    phrase = spaced(tag).replace('"', " ")
    rows = db.execute("SELECT path, body FROM notes_fts WHERE body MATCH ?", [f'"{phrase}"'])
    written = fold_case(normalized(f"#{tag}"))
    return {
        path for path, body in rows if is_note(path) and written in fold_case(body.replace(GAP, ""))
    }


def _without_repeats(text: str, new: str) -> str:
    """A list that had both tags names the new one once."""
    frontmatter = split_frontmatter(text)
    try:
        properties = read_properties(frontmatter.source) if frontmatter else {}
    except VaultError:
        return text
    for key, items in properties.items():
        if key.lower() in _TAG_KEYS and isinstance(items, list):
            kept: dict[object, object] = {}
            for position, item in enumerate(items):
                name = fold_case(str(item)).lstrip("#")
                is_renamed = f"{name}/".startswith(f"{fold_case(new)}/")
                kept.setdefault(name if is_renamed else position, item)
            if len(kept) < len(items):
                text = set_properties(text, {key: list(kept.values())})
    return text


class _TagRenamer(Renamer):
    def __init__(self, old: str, new: str) -> None:
        self.clue = fold_case(old)
        self._new = new

    def covered(self, tag: str) -> int:
        """How many of the tag's characters are the old name: all, those before a `/`, or none."""
        start = "/".join(tag.split("/")[: self.clue.count("/") + 1])
        return len(start) if fold_case(start) == self.clue else 0

    def in_note(self, note: Note) -> Iterator[Replacement]:
        yield from in_frontmatter(note, self._in_scalar, self._in_broken_frontmatter)
        positions = Positions(note.text)
        for line, name, column in note.place_body_tags():
            if length := self.covered(name):
                start = positions.offset(line, column + 1)
                yield Replacement(start, start + length, self._new)
        for line, name, column in note.place_tag_likes():
            if self.covered(name):
                start = positions.offset(line, column)
                yield Replacement(start, start, None)

    def _in_scalar(self, scalar: YamlScalar) -> Iterator[Replacement]:
        if scalar.is_key or len(scalar.keys) != 1 or scalar.keys[0].lower() not in _TAG_KEYS:
            return
        text = scalar.excerpt.text
        for tag in _IN_PROPERTY.finditer(text):
            if length := self.covered(tag[1]):
                # Unquoted, a tag such as `null` or `1e3` would no longer be text.
                is_whole_value = length == len(text) and not scalar.excerpt.quoting
                new = yaml_value(self._new) if is_whole_value else self._new
                yield Replacement(tag.start(1), tag.start(1) + length, new)

    def _in_broken_frontmatter(self, source: str) -> Iterator[Replacement]:
        for word in _WORD.finditer(source):
            if self.covered(word[0]):
                yield Replacement(*word.span(), None)

    def in_query(self, language: str, source: str) -> Iterator[Replacement]:
        for word in _WORD.finditer(source):
            if not (length := self.covered(word[0])):
                continue
            start = word.start()
            before = source[max(0, start - _LOOK_BEHIND) : start].rpartition("\n")[2]
            if _IN_WIKILINK.search(before):
                continue
            if _AFTER_HASH.search(before) or _TAG_ARGUMENT.search(before):
                yield Replacement(start, start + length, self._new)
            elif "tag" in before.lower():
                yield Replacement(start, start + length, None)
