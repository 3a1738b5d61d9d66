"""Where a project's memory lives."""

import os
import re
from typing import NamedTuple
from unicodedata import category

from vaultindex.errors import VaultError
from vaultindex.files.names import safe_name
from vaultindex.files.secrets import redact
from vaultindex.markdown.folding import fold_accents, fold_case
from vaultindex.tools.call import remark
from vaultindex.vault import Vault

STATE = "Project State.md"
SESSIONS = "Sessions"
DECISIONS = "Decisions"

_LIKE_A_PATH_OUT = re.compile(r"^(?:[/\\]|[a-zA-Z]:[/\\]|~[/\\])|(?:^|[/\\])\.\.(?:[/\\]|$)")


class Project(NamedTuple):
    slug: str
    folder: str

    @classmethod
    def named(cls, vault: Vault, name: str) -> "Project":
        name = redact(name).strip()
        if _LIKE_A_PATH_OUT.search(name):
            raise VaultError(f'"{name[:200]}" is a path. Give the project\'s name, such as "shop".')
        if not (slug := slugify(name)):
            raise VaultError(f'The project name "{name[:200]}" needs a letter or a digit.')
        return cls(slug, vault.locate(f"{projects_folder(vault)}/{slug}"))


def remark_on_namesakes(vault: Vault, project: Project) -> None:
    """Otherwise "myshop" would quietly start a second memory beside "my-shop"."""
    directory = vault.root / project.folder
    if directory.exists() or not directory.parent.is_dir():
        return
    letters = project.slug.replace("-", "")
    for name in os.listdir(directory.parent):
        is_namesake = name.replace("-", "") == letters
        if is_namesake and not vault.settings().hides(f"{projects_folder(vault)}/{name}", True):
            remark(f'"{project.slug}" is a new project. Did you mean "{name}"?')


def projects_folder(vault: Vault) -> str:
    return f"{vault.config.memory_root}/Projects"


def slugify(name: str) -> str:
    """ "Café_Menu v2.0" gives "cafe-menu-v20". Empty for a name without a letter or digit."""
    if re.search("[a-z]", fold_accents("".join(filter(str.isalpha, name)))):
        kept = re.sub(r"[^a-z0-9\s_-]", "", fold_accents(name))
    else:
        kept = "".join(c for c in fold_case(name) if category(c)[0] in "LMNZ" or c in "\t\n_-")
    slug = "-".join(re.findall(r"[^\s_-]+", kept))
    return safe_name(slug).rstrip("-") if any(map(str.isalnum, slug)) else ""
