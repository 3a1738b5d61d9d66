"""Where a project's memory lives."""

import os
import re
from collections.abc import Callable
from sqlite3 import Connection
from typing import NamedTuple

from vaultindex.agent_tasks.folder import TaskFolder
from vaultindex.calls.call import remark
from vaultindex.calls.shortening import some
from vaultindex.errors import VaultError
from vaultindex.files.slugs import exact_slug, project_slug, slugify
from vaultindex.query.clauses import at_or_under
from vaultindex.redaction.secrets import redact
from vaultindex.text.folding import fold_case
from vaultindex.vault import Vault

PROJECTS = "Projects"
STATE = "Project State.md"
SESSIONS = "Sessions"
DECISIONS = "Decisions"
# Holds the slug of the project that a folder serves: "c" may be the folder of C, C++ or C#,
# and "v110" that of v1.10 or v11.0.
_OWNER_FILE = ".project"

_LIKE_A_PATH_OUT = re.compile(r"^(?:[/\\]|[a-zA-Z]:[/\\]|~[/\\])|(?:^|[/\\])\.\.(?:[/\\]|$)")
_WORD_WITH_SYMBOLS = re.compile(r"\b\w++[+#♯]{1,2}")
# A note is as old as the date in its name, or else as its last change.
_SESSIONS = """
SELECT iif(name GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*', substr(name, 1, 10),
           coalesce(date(modified, 'unixepoch', 'localtime'), '')) AS day, path, coalesce(title, '')
FROM files WHERE {within} AND +is_note ORDER BY day DESC, path DESC
"""


class Project(NamedTuple):
    slug: str
    folder: str
    full_slug: str
    """Differs from `slug` for C++ in the folder "c", and for v1.10 in "v110"."""
    owner_to_record: str | None = None
    """What the next write records in the folder's owner file."""

    @classmethod
    def named(cls, vault: Vault, name: str) -> "Project":
        name = redact(name).strip()
        if _LIKE_A_PATH_OUT.search(name):
            raise VaultError(f'"{name[:200]}" is a path. Give the project\'s name, such as "shop".')
        slug, exact = project_slug(name), exact_slug(name)
        if name != slug and _is_a_folders_name(vault, name):
            return _in_folder(vault, name)
        if not slug:
            raise VaultError(f'The project name "{name[:200]}" needs a letter or a digit.')
        if found := _at_slug(vault, slug, exact) or _named_by_hand(vault, exact):
            return found
        short_slug = slugify(name)
        if short_slug != slug and (earlier := _earlier_folder(vault, slug, short_slug)):
            return earlier
        if vault.exists(_folder(vault, slug)):  # It is another project's.
            slug = exact
        return cls(slug, _folder(vault, slug), exact, owner_to_record=exact)

    @property
    def tags(self) -> list[str]:
        """Those that its agent tasks may have."""
        return list(dict.fromkeys([self.full_slug, self.slug]))

    def record_owner(self, vault: Vault) -> None:
        """Call after a write to the folder."""
        if self.owner_to_record:
            vault.write_hidden(f"{self.folder}/{_OWNER_FILE}", f"{self.owner_to_record}\n")


def _folder(vault: Vault, name: str) -> str:
    return vault.locate_in_memory(f"{PROJECTS}/{name}")


def _at_slug(vault: Vault, slug: str, exact: str) -> Project | None:
    """The project in the folder "v110", unless that is v1.10's and this is v11.0."""
    folder = _folder(vault, slug)
    if not vault.exists(folder):
        return None
    owner = _owner(vault, folder) if re.search(r"\d\d", slug) else slug
    if owner == slug or owner.replace("-", "") != slug.replace("-", ""):
        return Project(slug, folder, exact, owner_to_record=None if exact == slug else exact)
    return Project(slug, folder, owner) if exact in (slug, owner) else None


def _owner(vault: Vault, folder: str) -> str:
    return (vault.read_hidden(f"{folder}/{_OWNER_FILE}") or "").strip()


def _is_a_folders_name(vault: Vault, name: str) -> bool:
    parent = vault.locate_in_memory(PROJECTS)
    # The listing is slow, and only confirms what the disk may have matched loosely.
    return os.path.isdir(vault.root / parent / name) and name in known_projects(vault)


def _named_by_hand(vault: Vault, exact: str) -> Project | None:
    """The folder "My Shop" for my-shop."""
    names = known_projects(vault, lambda name: exact in (exact_slug(name), project_slug(name)))
    if len(names) > 1:
        raise VaultError(f'"{exact}" fits several projects. Give one of: {some(names)}.')
    return _in_folder(vault, names[0]) if names else None


def _in_folder(vault: Vault, name: str) -> Project:
    folder, slug = _folder(vault, name), project_slug(name) or name
    if (usual := _folder(vault, slug)) != folder and _is_listed(vault, usual):
        remark(f'"{name}" and "{slug}" are two folders. If they are one project, merge them.')
    return Project(slug, folder, exact_slug(name) or name)


def _earlier_folder(vault: Vault, slug: str, short_slug: str) -> Project | None:
    """The folder "c" for C++, if it dates from when slugs had no symbols and is not another's."""
    path = f"{PROJECTS}/{short_slug}"
    if vault.settings().hides(f"{vault.config.memory_root}/{path}", True):
        return None
    folder = vault.locate_in_memory(path)
    if not vault.files().is_folder(folder):
        return None
    if owner := _owner(vault, folder):
        return Project(short_slug, folder, slug) if owner == slug else None
    if _is_about_a_namesake(vault, folder, slug, short_slug):
        return None
    remark(f'This project uses the folder {folder}. If that is another\'s, name this one "{slug}".')
    return Project(short_slug, folder, slug, owner_to_record=slug)


def _is_about_a_namesake(vault: Vault, folder: str, slug: str, short_slug: str) -> bool:
    """Whether the folder's state speaks of C++, say, and never of C#."""
    try:
        state = vault.text(f"{folder}/{STATE}", lenient=True).text
    except VaultError:
        return False
    mentioned = {
        project_slug(word)
        for word in _WORD_WITH_SYMBOLS.findall(state)
        if slugify(word) in short_slug.split("-")
    }
    return bool(mentioned) and not any(word in slug for word in mentioned)


def known_projects(vault: Vault, wanted: Callable[[str], bool] | None = None) -> list[str]:
    """The names of the projects' folders."""
    parent = vault.locate_in_memory(PROJECTS)
    names = filter(wanted, vault.files().names_in(parent))
    return sorted(name for name in names if _is_listed(vault, f"{parent}/{name}"))


def _is_listed(vault: Vault, folder: str) -> bool:
    return vault.files().is_folder(folder) and not vault.settings().hides(folder, True)


def remark_if_unknown(vault: Vault, project: Project, only_if_similar: bool = False) -> None:
    """Otherwise "myshop" would quietly start a second memory beside "my-shop"."""
    if vault.exists(project.folder):
        return
    from difflib import get_close_matches

    known = known_projects(vault)
    # obsidian-dev-memory dropped the letters that are not ASCII.
    spellings = {project.slug.replace("-", ""), re.sub("[^a-z0-9]", "", project.slug)}
    words = set(project.slug.split("-"))
    nearest = [name for name in known if name.replace("-", "") in spellings]
    nearest += get_close_matches(project.slug, known, cutoff=0.7)
    for name in known:
        if words <= set(name.split("-")) or words >= set(name.split("-")):
            nearest.append(name)
    if nearest:
        named = " or ".join(f'"{name}"' for name in list(dict.fromkeys(nearest))[:3])
        remark(f'"{project.slug}" is a new project. Did you mean {named}?')
    elif known and not only_if_similar:
        nearest = get_close_matches(project.slug, known, n=len(known), cutoff=0)
        remark(f'"{project.slug}" is a new project. The known ones: {some(nearest, 10)}.')


def newest_sessions(db: Connection, project: Project) -> list[tuple[str, str, str]]:
    """The day, path and title of each session note."""
    within, parameters = at_or_under("path_key", fold_case(f"{project.folder}/{SESSIONS}"))
    return db.execute(_SESSIONS.format(within=within), parameters).fetchall()


def task_folder(vault: Vault) -> TaskFolder | None:
    """None if there are no agent tasks to read."""
    try:
        folder = TaskFolder.of(vault)
    except VaultError as error:
        remark(f"Agent tasks are left out: {error}")
        return None
    return folder if folder.exists() else None
