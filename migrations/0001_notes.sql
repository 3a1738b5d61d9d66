-- Every other table refers to files.id, and holds only what that one file says.

CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;

CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    folder TEXT NOT NULL,       -- as on disk; '' at the top, no trailing slash
    name TEXT NOT NULL,         -- as on disk, with the extension
    path TEXT GENERATED ALWAYS AS (iif(folder = '', name, folder || '/' || name)),
    path_key TEXT NOT NULL,     -- the path, case-folded
    name_key TEXT NOT NULL,     -- the name, case-folded, without .md
    is_note INTEGER NOT NULL,   -- attachments are known by name only, so that links resolve
    stamp INTEGER NOT NULL,     -- of size, times and inode; 0 when they cannot be trusted yet
    digest INTEGER,             -- of the bytes
    size INTEGER,
    modified REAL,              -- Unix time
    created REAL,               -- NULL where Python has no birth time
    title TEXT,
    meta_created TEXT,          -- YYYY-MM-DD, from the frontmatter
    meta_modified TEXT
);
CREATE INDEX files_by_folder ON files (folder, name, stamp);
CREATE INDEX files_by_path ON files (path_key);
CREATE INDEX files_by_name ON files (name_key, length(path_key));
CREATE INDEX notes_by_modified ON files (modified) WHERE is_note;

CREATE TABLE note_frontmatter (file_id INTEGER PRIMARY KEY, json TEXT NOT NULL);

CREATE TABLE note_properties (
    file_id INTEGER, position INTEGER,
    key TEXT,                   -- here and in note_tags, NULL if the folded copy is the same
    value,
    key_folded TEXT NOT NULL,
    value_folded,               -- text, a number, or NULL; true and false are text
    PRIMARY KEY (file_id, position)
) WITHOUT ROWID;
CREATE INDEX note_properties_by_value ON note_properties (key_folded, value_folded);

CREATE TABLE note_tags (
    file_id INTEGER, tag_folded TEXT, tag TEXT,
    PRIMARY KEY (file_id, tag_folded)
) WITHOUT ROWID;
CREATE INDEX note_tags_by_tag ON note_tags (tag_folded);

CREATE TABLE note_headings (
    file_id INTEGER, line INTEGER, level INTEGER NOT NULL, text TEXT NOT NULL,
    PRIMARY KEY (file_id, line)
) WITHOUT ROWID;

-- `path` is a file, a folder or a settings file; file_id is NULL unless it is an indexed file.
CREATE TABLE file_problems (file_id INTEGER, path TEXT NOT NULL, problem TEXT NOT NULL);
CREATE INDEX file_problems_by_file ON file_problems (file_id);

CREATE VIEW notes AS
SELECT path, title, folder, size, datetime(modified, 'unixepoch', 'localtime') AS modified,
       coalesce((SELECT json FROM note_frontmatter WHERE file_id = id), '{}') AS frontmatter
FROM files WHERE is_note;

CREATE VIEW properties AS
SELECT path, coalesce(key, key_folded) AS key, coalesce(value, value_folded) AS value
FROM note_properties JOIN files ON id = file_id;

CREATE VIEW tags AS
SELECT path, coalesce(tag, tag_folded) AS tag FROM note_tags JOIN files ON id = file_id;

CREATE VIEW headings AS SELECT path, line, level, text FROM note_headings JOIN files ON id = file_id;
CREATE VIEW problems AS SELECT path, problem FROM file_problems;
