"""The links from and to a batch of notes."""

import sqlite3
from collections import defaultdict
from typing import NamedTuple

from vaultindex.dataview.batches import IN_BATCH, Batch
from vaultindex.dataview.values import Link
from vaultindex.formats.markdown.links import default_display

KNOWN_TO_OBSIDIAN = """(place = 'body' OR place = 'properties' AND NOT EXISTS (
    SELECT 1 FROM loose_link_lines AS loose
    WHERE loose.file_id = note_links.file_id AND loose.line = note_links.line))"""
RESOLVED_BY_OBSIDIAN = f"{KNOWN_TO_OBSIDIAN} AND obsidian_target IS NULL"
IN_OBSIDIANS_ORDER = "place = 'body', embed, position"
_COUNT_INLINKS = f"""SELECT target_id, count(DISTINCT file_id) FROM note_links
    WHERE target_id {{}} AND {RESOLVED_BY_OBSIDIAN} GROUP BY target_id"""


class Outlink(NamedTuple):
    line: int
    written: Link
    target_path: str | None

    @property
    def resolved(self) -> Link:
        return self.written.resolved_to(self.target_path)


def outlinks(batch: Batch, condition: str = "1") -> defaultdict[int, list[Outlink]]:
    found = defaultdict(list)
    for file_id, line, target, display, embed, path in batch.select(
        f"""SELECT file_id, line, coalesce(obsidian_target, target), display, embed,
                   (SELECT path FROM files WHERE id = target_id AND obsidian_target IS NULL)
            FROM note_links WHERE file_id {IN_BATCH} AND {KNOWN_TO_OBSIDIAN} AND ({condition})
            ORDER BY {IN_OBSIDIANS_ORDER}"""
    ):
        shown = display.strip() if display else default_display(target)
        found[file_id].append(Outlink(line, Link.to(target, shown, bool(embed)), path))
    return found


def links_to_no_note(batch: Batch) -> dict[int, list[Link]]:
    """Those of `file.outlinks` that are broken, or lead to another kind of file."""
    leads_to_note = "SELECT 1 FROM files WHERE id = target_id AND is_note"
    found = outlinks(batch, f"obsidian_target NOT NULL OR NOT EXISTS ({leads_to_note})")
    return {file_id: [link.resolved for link in links] for file_id, links in found.items()}


def inlinks(batch: Batch) -> defaultdict[int, list[Link]]:
    found = defaultdict(list)
    for target_id, path in batch.select(
        f"""SELECT DISTINCT target_id, path FROM note_links JOIN files ON id = file_id
            WHERE target_id {IN_BATCH} AND {RESOLVED_BY_OBSIDIAN} ORDER BY folder, name"""
    ):
        found[target_id].append(Link(path, is_resolved=True))
    return found


def outlink_counts(batch: Batch) -> dict[int, int]:
    return dict(
        batch.select(
            f"""SELECT file_id, count(*) FROM note_links
                WHERE file_id {IN_BATCH} AND {KNOWN_TO_OBSIDIAN} GROUP BY file_id"""
        )
    )


def inlink_counts(batch: Batch) -> dict[int, int]:
    return dict(batch.select(_COUNT_INLINKS.format(IN_BATCH)))


def all_inlink_counts(db: sqlite3.Connection) -> dict[int, int]:
    return dict(db.execute(_COUNT_INLINKS.format("> 0")))
