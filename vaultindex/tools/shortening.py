"""Cut one long text to the room that a result has for it."""

from vaultindex.tools.call import to_json


def json_length(text: str) -> int:
    return len(to_json(text)) - 2


def fitting(text: str, room: int, from_end: bool = False) -> str:
    """The start, or the end, of `text` that takes at most `room` characters as JSON."""
    length = max(0, min(len(text), room))
    while True:
        part = text[len(text) - length :] if from_end else text[:length]
        if not part or (used := json_length(part)) <= room:
            return part
        length = length * room // used
