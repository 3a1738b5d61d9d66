"""What a vault says about itself: Obsidian's settings and the ignore file."""

from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from pathlib import Path

from vaultindex.config import Config
from vaultindex.errors import VaultError
from vaultindex.files.content import etag_of
from vaultindex.files.ignoring import (
    IGNORE_FILE,
    IgnoreFile,
    matcher,
    names_taken_for_syntax,
    pattern_lines,
    unmatched_patterns,
)
from vaultindex.files.names import index_folder
from vaultindex.files.obsidian import ObsidianConfig, json_object, plugin_file
from vaultindex.files.presence import Presence
from vaultindex.formats.tasks.settings import TaskSettings
from vaultindex.text.folding import fold_case

_TASKS_PLUGINS = ("obsidian-tasks-plugin", "obsidian-tasks")


class Settings:
    """One state of the files. The same state gives the same object."""

    def __init__(
        self,
        obsidian: ObsidianConfig,
        ignore: bytes,
        ignore_problem: str | None,
        tasks_file: str,
        tasks: bytes | None,
    ) -> None:
        self.obsidian = obsidian
        self.files = (tasks_file, IGNORE_FILE)
        self._ignore = ignore
        self.ignores_anything = bool(ignore)
        self.ignore_key = etag_of(ignore)
        self.tasks_problem: str | None = None
        # Broken Tasks settings stop the task tools only; the index goes on with the defaults.
        try:
            self.tasks_or_default = TaskSettings.from_json(json_object(tasks_file, tasks))
        except VaultError as error:
            self.tasks_problem = str(error)
            self.tasks_or_default = TaskSettings.from_json({})
        self.parse_key = self.tasks_or_default.parse_key + (self.tasks_problem or "")
        problems = {
            tasks_file: self.tasks_problem,
            obsidian.folder: obsidian.problem,
            IGNORE_FILE: ignore_problem,
        }
        self.problems = {path: problem for path, problem in problems.items() if problem}

    @property
    def tasks(self) -> TaskSettings:
        self.obsidian.remark_on_problem()
        if self.tasks_problem:
            raise VaultError(self.tasks_problem)
        return self.tasks_or_default

    def ignores(self, path: str, is_folder: bool) -> bool:
        """Whether the ignore file matches this path itself, in any letter case."""
        if not self.ignores_anything:
            return False
        return self._matches(fold_case(f"{path}/" if is_folder else path))

    def hides(self, path: str, is_folder: bool = False) -> bool:
        """Whether the path, or a folder above it, is hidden or ignored."""
        while path:
            folder, _, name = path.rpartition("/")
            if name.startswith(".") or self.ignores(path, is_folder):
                return True
            path, is_folder = folder, True
        return False

    def ignores_any(self, paths: Iterable[tuple[str, bool]]) -> bool:
        """Each path comes with whether it is a folder. Hidden names do not count."""
        return self.ignores_anything and any(
            self.ignores(path, is_folder) for path, is_folder in paths if "/." not in path
        )

    def pattern_problems(self) -> list[str]:
        """Finding these takes a walk through ignored folders, so the index does not hold them."""
        root = self.obsidian.root
        return [
            *(
                f'The pattern "{line}" matches nothing, so it hides nothing.'
                for line in unmatched_patterns(root, self._ignore)
            ),
            *(
                f'The line "{line}" hides nothing. To hide that folder, write "/{line}".'
                for line in names_taken_for_syntax(root, self._ignore)
            ),
        ]

    @cached_property
    def _matches(self) -> Callable[[str], bool]:
        return matcher(pattern_lines(self._ignore))


_settings = lru_cache(maxsize=64)(Settings)


class SettingsReader:
    def __init__(self, root: Path, config: Config) -> None:
        self._root = root
        self._config = config
        self._is_ours = root == config.telos_dir
        folder = index_folder(root, config)
        self._ignore_file = IgnoreFile(root, folder / "last-ignore-file")
        self.presence = Presence(root, folder / "root.json")

    def check_presence(self) -> None:
        if not self._is_ours:  # The folder of agent tasks is ours to make again.
            self.presence.check()

    def current(self) -> Settings:
        """Reads the files each time: that costs little more than a stat, and cannot be stale.

        Raises if the vault is gone, since its missing settings would show what they hide.
        """
        self.check_presence()
        obsidian = ObsidianConfig.find(self._root, self._config.obsidian_folder)
        # Tasks were written under these settings, so they hold while the plugin is switched off.
        for plugin in _TASKS_PLUGINS:
            if (tasks := obsidian.read(plugin_file(plugin))) is not None:
                break
        ignore, problem = self._ignore_file.read()
        return _settings(obsidian, ignore, problem, obsidian.path(plugin_file(plugin)), tasks)
