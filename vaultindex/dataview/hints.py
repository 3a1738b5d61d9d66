"""What the author of a query that does not parse probably meant."""

import re

from vaultindex.errors import did_you_mean

_WORDS = ("TABLE", "LIST", "TASK", "CALENDAR", "FROM", "WHERE", "SORT", "LIMIT", "FLATTEN", "DESC")
_SHAPE = (
    'A query reads like: TABLE rating AS "Stars" FROM "Books" WHERE rating > 7 SORT rating DESC.'
)
_NEGATION = "Negate with !, as in !completed or !contains(tags, x); in FROM, with -."
_MINUS = "There is no unary minus: write 0 - x."
# The end of the text before the error, the start of the text after it, and the hint.
_HINTS = (
    ("", "```", "Give the query without its code fence."),
    ("^", r"\$?=", 'For one value, write LIST WITHOUT ID expression LIMIT 1, and give "file".'),
    ("^", r"dv\.|const |let |await ", "DataviewJS is not run. Write the query in DQL."),
    ("^", "select", f"This is Dataview's language, and not SQL. {_SHAPE}"),
    ("=", "=", "Compare with a single =."),
    ("<", ">", 'Write != for "is not".'),
    ("[&|]", "[&|]", "Write AND or OR."),
    ("", "['‘’“”]", 'Text goes in straight double quotes: "text".'),
    ("", r'"(?:[^"\\]|\\.)*+$', "The text has no closing quote."),
    (r"\bnot\s*", "", _NEGATION),
    ("", r"not\b", _NEGATION),
    ("", r"(?:in|like|contains|includes)\b", "Write contains(list or text, value)."),
    ("", r"is\b", "Write = null or != null."),
    ("", r"order\s+by", "Write SORT field DESC."),
    (r"\bsort\s+by\s*", "", "Write SORT without BY."),
    (r"^\s*(?:list|table)\s+sort\s*", "", 'SORT is read as a field here. Put FROM "" before it.'),
    ("", r"group(?! by\s)", "Write GROUP BY with exactly one space, and then what to group by."),
    ("", r"from\s+[\"#\[(!-]", "FROM comes once, before every other clause."),
    (r"\bfrom\s*", "", 'A source is "Folder", #tag, [[Note]], outgoing([[Note]]) or csv("a.csv").'),
    (r",\s*", r"(?:from|where|limit|flatten)\b|$", "Remove the last comma."),
    (r"\bas\s+\S+\s*", r"\w", 'Put a name with spaces in quotes: AS "Due date".'),
    ("", "#", 'Outside FROM a tag is text: contains(file.tags, "#tag").'),
    (r"-\s*", r"[^\W\d]", _MINUS),
    ("", r"-[^\W\d]", _MINUS),
    (r"\b(?:true|false|null)", r"[\w-]", 'Write row["name"] for a name that starts that way.'),
    (r"!", r"\s", "Put no space after !."),
    (r"^\s*list\s.*", ",", "LIST takes one expression; use TABLE for more."),
    (r"^\s*task\s*", r"(?!from|where|sort|limit|flatten)\w", "TASK takes no fields."),
    (
        r"[(,=<>+*/]\s*|\bwhere\s+",
        r"(?:from|where|limit|group|flatten)\b",
        'If that is a field, write it as row["name"].',
    ),
)


def hint_for(text: str, position: int) -> str:
    before, after = text[:position][-200:].lstrip(), text[position:][:200]
    for ending, start, hint in _HINTS:
        if re.match(start, after, re.I) and re.search(f"(?:{ending})\\Z", before, re.I):
            return hint
    # A misspelt clause is either where the parser stopped, or was taken for a field before that.
    for word in [*after.split()[:1], *before.split()[-1:]]:
        if word.upper() not in _WORDS and (close := did_you_mean(word, _WORDS, cutoff=0.74)):
            return close.strip()
    return _SHAPE
