"""Take what is not words out of a note's text: data URIs, drawings, long runs of base64."""

import re
from string import ascii_letters, digits

_DATA_URI = re.compile(
    r"""data:(?<![\w-]data:)(?:[a-z]+/[\w.+-]+)?(?:;(?!base64,)[\w=.-]+){0,4}
    (?: ;base64,(?:\n(?=[\w+/]{40}))?[\w+/=%-]*+
        # Mail and some exporters wrap it.
        (?:(?:\n[\w+/=]{40,}+(?![^\n)"']))++(?:\n[\w+/=]++(?=[)"']))?)?
      | ,(?:<|%3[Cc])svg[^\n]{0,100000}?(?:/|%2[Ff])svg(?:>|%3[Ee])
      | (?<!data:),[^\s)"]*+
    )""",
    re.VERBOSE | re.ASCII,
)
_DRAWING_FENCE = re.compile(
    r"""```(?:compressed-json\ *\n
       | json\ *\n(?=\s*+\{\s*+"type":\s*+"excalidraw")
       | json\ !!!_START_OF_TLDRAW_DATA.*\n
       | hand(?:drawn|written)-ink\ *\n
    )""",
    re.VERBOSE,
)
_EXCALIDRAW_BANNER = re.compile(r"==⚠ +Switch to EXCALIDRAW VIEW.*")

_SHORTEST_RUN = 1000
_BASE64 = (ascii_letters + digits + "+/=").encode()
_BASE64_SHAPES = bytes(ord("x") if code in _BASE64 else ord(" ") for code in range(256))


def without_encoded_data(text: str) -> str:
    """Every other line keeps its number."""
    if "```" in text:
        text = _without_drawings(text)
    if "EXCALIDRAW VIEW" in text:
        text = _EXCALIDRAW_BANNER.sub("", text)
    if "data:" in text:
        text = _DATA_URI.sub(lambda uri: "…" + "\n" * uri[0].count("\n"), text)
    return _without_long_runs(text) if _may_have_long_run(text) else text


def _without_drawings(text: str) -> str:
    kept = []
    done = 0
    while fence := _DRAWING_FENCE.search(text, done):
        closing = text.find("\n```", fence.end() - 1)
        stop = len(text) if closing < 0 else closing + len("\n```")
        kept += [text[done : fence.start()], "\n" * text.count("\n", fence.start(), stop)]
        done = stop
    return "".join([*kept, text[done:]])


def _may_have_long_run(text: str) -> bool:
    """It would cover one of these stretches, which then has no space."""
    step = _SHORTEST_RUN // 2
    return any(text.find(" ", at, at + step) < 0 for at in range(0, len(text) - step + 1, step))


def _without_long_runs(text: str) -> str:
    # Searching the characters' shapes is many times faster than a regular expression.
    utf8 = text.encode()
    shapes = utf8.translate(_BASE64_SHAPES) + b" "
    kept = []
    done = 0
    while (start := shapes.find(b"x" * _SHORTEST_RUN, done)) >= 0:
        kept.append(utf8[done:start])
        done = shapes.find(b" ", start)
    return "…".encode().join([*kept, utf8[done:]]).decode() if kept else text
