"""The instruction nearest to a line that is none."""

from vaultindex.index.task_rows import DATE_BITS, PRIORITY_ORDER
from vaultindex.markdown.task_settings import STATUS_TYPES
from vaultindex.tasks.query.filter_parser import PHRASES
from vaultindex.tasks.query.filters import TEXTS
from vaultindex.tasks.query.source import quoted

LAYOUT_PARTS = (
    *(f"{name} date" for name in DATE_BITS),
    *("backlink", "nested backlink", "edit button", "postpone button", "task count", "group count"),
    *("toolbar", "tree", "urgency", "depends on", "id", "on completion", "priority", "tags"),
    "recurrence rule",
)
_WHOLE = (
    *PHRASES,
    *(f"{verb} {part}" for verb in ("hide", "show") for part in LAYOUT_PARTS),
    *(f"priority is {name}" for name in PRIORITY_ORDER),
    *(f"status.type is {name}" for name in STATUS_TYPES),
    *("overdue", "explain", "short mode", "full mode", "ignore global query", "view list"),
)
_TEXT_OPERATORS = ("includes", "does not include", "regex matches", "regex does not match")
# How an instruction starts, and a value for when the line has none.
_STARTS = {
    **{f"{name} {operator}": "TEXT" for name in TEXTS for operator in _TEXT_OPERATORS},
    **{
        f"{name} {relation}".strip(): "today"
        for name in (*DATE_BITS, "starts", "happens", "meta created", "file modified")
        for relation in ("", "before", "after")
    },
    **{"sort by": "due", "group by": "filename", "view columns by": "priority", "preset": "NAME"},
    **{"has tag": "#TAG", "has property": "NAME", "status.name is": "NAME"},
}
_EXAMPLES = {
    "limit": 'Write "limit 10" or "limit groups 10".',
    "property": 'Write "property NAME is VALUE", or with is not, includes, before or after.',
    "status.type": f'Write "status.type is TYPE" or "is not", with {", ".join(STATUS_TYPES)}.',
}


def nearest_instruction(line: str) -> str:
    """A sentence to append to a message."""
    from difflib import SequenceMatcher

    words = line[:200].split()
    if words and words[0].lower() in _EXAMPLES:
        return " " + _EXAMPLES[words[0].lower()]

    def likeness(typed: list[str], known: str) -> float:
        matcher = SequenceMatcher(None, " ".join(typed).lower(), known.lower())
        # Between two that fit as well, the longer explains more of the line.
        return matcher.ratio() + len(known) / 100

    scores = {known: likeness(words, known) for known in _WHOLE}
    for start, placeholder in {**_STARTS, "limit": "10"}.items():
        for count in range(1, min(len(words), 5) + 1):
            suggestion = f"{start} {' '.join(words[count:]) or placeholder}"
            scores[suggestion] = max(scores.get(suggestion, 0), likeness(words[:count], start))
    best = max(scores, key=scores.__getitem__)
    if scores[best] >= 0.7:
        return f" Did you mean {quoted(best)}?"
    return (
        ' Write one instruction a line, such as "not done", "due before tomorrow", '
        f'"sort by due" or {quoted("description includes " + line)}.'
    )
