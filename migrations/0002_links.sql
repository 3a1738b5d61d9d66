-- Links are resolved when they are read, so a new or moved note never leaves other notes' rows stale.

CREATE TABLE note_links (
    file_id INTEGER, position INTEGER,
    line INTEGER NOT NULL,
    target TEXT NOT NULL,
    name_key TEXT NOT NULL,     -- as files.name_key; '' for a link within the note
    -- The case-folded folders before the name, ending in '/'. With a leading '/' they must be the
    -- whole path; without, its end.
    folders_key TEXT NOT NULL,
    PRIMARY KEY (file_id, position)
) WITHOUT ROWID;
CREATE INDEX note_links_by_name ON note_links (name_key);

CREATE VIEW link_keys AS
SELECT file_id, position, line, target, link.name_key, folders_key || link.name_key AS key,
       rtrim(path_key, replace(path_key, '/', '')) AS source_folder_key
FROM note_links AS link JOIN files ON id = file_id;

-- Obsidian's order: the whole path; else the shortest path that ends that way under the linking
-- note's folder, where a sibling is the usual and quick case; else the shortest anywhere.
CREATE VIEW resolved_links AS
SELECT file_id, line, position, target, name_key, iif(name_key = '', file_id, coalesce(
    (SELECT id FROM files WHERE path_key IN (ltrim(key, '/'), ltrim(key, '/') || '.md')),
    (SELECT id FROM files WHERE path_key = source_folder_key || key || '.md'),
    (SELECT id FROM files
     WHERE name_key = link.name_key AND instr(path_key, source_folder_key) = 1
       AND substr(path_key, -length(key) - 1 - 3 * is_note, length(key) + 1) = '/' || key
     ORDER BY length(path_key), path_key),
    (SELECT id FROM files
     WHERE name_key = link.name_key
       AND substr(path_key, -length(key) - 1 - 3 * is_note, length(key) + 1) = '/' || key
     ORDER BY length(path_key), path_key)
)) AS target_id
FROM link_keys AS link;

CREATE VIEW links AS
SELECT path, line, target, (SELECT path FROM files WHERE id = target_id) AS target_path
FROM resolved_links JOIN files ON id = file_id;
