-- A rename looks into every canvas and base, and must find them without reading each file's row.
DROP INDEX pdfs_by_digest;
CREATE INDEX files_by_kind ON files (kind, digest) WHERE kind = 'pdf' OR kind = 'canvas' OR kind = 'base';
