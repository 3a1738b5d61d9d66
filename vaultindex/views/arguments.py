"""Find the file that an argument of a view's tool names."""

from functools import partial

from vaultindex.files.kinds import is_parsed
from vaultindex.files.paths import MissingNote
from vaultindex.formats.markdown.links import path_of
from vaultindex.index.rows.links import resolve_link
from vaultindex.notes.lookup import link_target
from vaultindex.vault import Vault


def this_file(vault: Vault, written: str | None) -> str | None:
    """The path of the file that `this` means."""
    return find_file(vault, written, ".md")[0] if written else None


def find_file(vault: Vault, written: str, extension: str) -> tuple[str, str]:
    """From a path, a name or a link, with or without its extension. Also what follows `#`."""
    target = link_target(written) or written.strip()
    name, part = path_of(target), target.partition("#")[2]
    candidates = [(target, ""), (target + extension, ""), (name, part), (name + extension, part)]
    for candidate, rest in candidates:
        if vault.files().is_file(located := vault.locate(candidate)):
            return located, rest
    for candidate in (name + extension, name):
        if name and (found := vault.read(partial(resolve_link, source_path="", target=candidate))):
            return found, part

    from vaultindex.notes.similar_paths import similar_paths

    path = name if is_parsed(name) else name + extension
    raise MissingNote(written[:200], lambda: vault.read(partial(similar_paths, path=path)), "file")
