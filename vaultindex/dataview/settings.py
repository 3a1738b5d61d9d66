"""The vault's Dataview settings."""

from typing import NamedTuple

from vaultindex.files.obsidian import ObsidianConfig


class DataviewSettings(NamedTuple):
    null_text: str = "\\-"
    date_format: str = "MMMM dd, yyyy"
    date_time_format: str = "h:mm a - MMMM dd, yyyy"
    id_header: str = "File"
    inline_prefix: str = "="
    runs_inline_queries: bool = True


_KEYS = {
    "null_text": "renderNullAs",
    "date_format": "defaultDateFormat",
    "date_time_format": "defaultDateTimeFormat",
    "id_header": "tableIdColumnName",
    "inline_prefix": "inlineQueryPrefix",
    "runs_inline_queries": "enableInlineDataview",
}


def read_settings(obsidian: ObsidianConfig) -> DataviewSettings:
    """The defaults stand for a value of the wrong type, and for a vault without the plugin."""
    stored = obsidian.plugin("dataview") or {}
    defaults = DataviewSettings()
    return defaults._replace(
        **{
            name: stored[key]
            for name, key in _KEYS.items()
            if isinstance(stored.get(key), type(getattr(defaults, name)))
        }
    )


def bookmarked_paths(obsidian: ObsidianConfig) -> set[str]:
    if not obsidian.has_core_plugin("bookmarks"):
        return set()
    paths = set()
    entries = [obsidian.json("bookmarks.json")]
    for entry in entries:
        if isinstance(entry.get("items"), list):
            entries += (item for item in entry["items"] if isinstance(item, dict))
        elif entry.get("type") == "file" and isinstance(entry.get("path"), str):
            paths.add(entry["path"])
    return paths
