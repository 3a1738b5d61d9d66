-- The rowid is files.id. `body` is the only copy of a note's text in the index, frontmatter
-- included, and comes last so that reading the other columns does not walk through it.
-- Scripts written without spaces have U+200B between their characters: MATCH '"东 京"'.
CREATE VIRTUAL TABLE notes_fts USING fts5 (
    path UNINDEXED,
    title,      -- the file name, the title and the aliases, one on each line
    headings,
    tags,
    folder,
    variants,   -- camelCase words in parts, and spellings that the tokenizer cannot fold (ß, ł, ё)
    body,
    -- Marks belong to words (Hindi vowels), except the selectors that follow emoji.
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Co Mc Mn' separators '︎️'"
);

-- ORDER BY rank weighs the columns, in the stock shell too.
INSERT INTO notes_fts (notes_fts, rank) VALUES ('rank', 'bm25(0, 10, 3, 4, 1, 1, 1)');

-- For spelling corrections: each stem, and where it occurs.
CREATE VIRTUAL TABLE search_stems USING fts5vocab (notes_fts, 'row');
CREATE VIRTUAL TABLE search_stem_uses USING fts5vocab (notes_fts, 'instance');
