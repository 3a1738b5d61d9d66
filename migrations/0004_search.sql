-- The rowid is files.id. `body` is the only copy of a note's text in the index, frontmatter
-- included. It comes first because FTS5 spends two more bytes on each word of any other column.
-- Scripts written without spaces have U+200B between their characters: MATCH '"东 京"'.
CREATE VIRTUAL TABLE notes_fts USING fts5 (
    body,
    path UNINDEXED,
    title,      -- the file name, the title and the aliases, one on each line
    headings,
    tags,
    folder,
    variants,   -- camelCase words in parts, and spellings that the tokenizer cannot fold (ß, ł, ё)
    -- Marks belong to words (Hindi vowels), except the selectors that follow emoji.
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Co Mc Mn' separators '︎️'"
);

-- ORDER BY rank weighs the columns, in the stock shell too.
INSERT INTO notes_fts (notes_fts, rank) VALUES ('rank', 'bm25(1, 0, 10, 3, 4, 1, 1)');
-- Bytes to gather before a segment is written: one for each batch of a first build.
INSERT INTO notes_fts (notes_fts, rank) VALUES ('hashsize', 8388608);

-- For spelling corrections: each stem, and where it occurs.
CREATE VIRTUAL TABLE search_stems USING fts5vocab (notes_fts, 'row');
CREATE VIRTUAL TABLE search_stem_uses USING fts5vocab (notes_fts, 'instance');
