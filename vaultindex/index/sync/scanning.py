"""Compare the disk with the index, a folder at a time so that memory stays flat."""

import sqlite3
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from vaultindex.files.content import UNSETTLED
from vaultindex.files.kinds import is_loaded
from vaultindex.files.paths import join
from vaultindex.files.tree import Tree
from vaultindex.index.lookup import file_row
from vaultindex.query.clauses import at_or_under


class Difference(NamedTuple):
    path: str
    present: bool
    stored_digest: int | None


def stored_state(db: sqlite3.Connection, path: str) -> tuple[int | None, int | None]:
    """The stamp and digest; the stamp is None if the index has no such file."""
    row = file_row(db, path, "stamp, digest")
    return (row[0], row[1]) if row else (None, None)


def outermost(paths: Collection[str]) -> list[str]:
    """Without the paths that lie under another."""

    def is_covered(path: str) -> bool:
        while path:
            path = path.rpartition("/")[0]
            if path in paths:
                return True
        return False

    return sorted(path for path in paths if not is_covered(path))


class Scan:
    """The differences at and under some paths. Each pass over it looks at the disk anew."""

    def __init__(
        self,
        db: sqlite3.Connection,
        new_tree: Callable[[], Tree],
        paths: Collection[str],
        before_listing: Callable[[str], None],
    ) -> None:
        self._db = db
        self._new_tree = new_tree
        self._before_listing = before_listing
        self.paths = outermost(paths)
        self.problems: dict[str, str] = {}
        """Of things that have no row in `files`."""

    def __iter__(self) -> Iterator[Difference]:
        tree = self._new_tree()
        self.problems = {}
        for path in self.paths:
            if path:
                stored, digest = stored_state(self._db, path)
                stamp = tree.stamp(path)
                # A note that was named is read again, whatever its stamp says.
                if stamp != stored or (stamp is not None and is_loaded(path)):
                    yield Difference(path, stamp is not None, digest)
                if stamp is None:
                    self.problems |= tree.problem_of(path)
            yield from self._under(tree, path)

    def _under(self, tree: Tree, top: str) -> Iterator[Difference]:
        listed: set[str] = set()
        unreadable: list[str] = []
        is_folder = tree.is_folder(top)
        for listing in tree.walk(top, self._before_listing) if is_folder else ():
            self.problems |= listing.problems
            if listing.stamps is None:
                unreadable.append(listing.folder + "/")
            else:
                listed.add(listing.folder)
                yield from self._compare(listing.folder, listing.stamps)
        condition, parameters = at_or_under("folder", top)
        stored = self._db.execute(
            f"SELECT DISTINCT folder FROM files WHERE {condition}", parameters
        )
        for (folder,) in stored.fetchall():
            if folder not in listed and not (folder + "/").startswith(tuple(unreadable)):
                yield from self._compare(folder, {})

    def _compare(self, folder: str, stamps: dict[str, int]) -> Iterator[Difference]:
        stored = dict(self._db.execute("SELECT name, stamp FROM files WHERE folder = ?", (folder,)))
        if stored == stamps and UNSETTLED not in stored.values():
            return
        for name in stored.keys() - stamps.keys():
            yield Difference(join(folder, name), False, None)
        for name, stamp in sorted(stamps.items()):
            if stamp != stored.get(name) or stamp == UNSETTLED:
                path = join(folder, name)
                digest = stored_state(self._db, path)[1] if name in stored else None
                yield Difference(path, True, digest)
