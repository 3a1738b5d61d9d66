"""The comparisons as one SVG: a row of panels for each measure, a column for each vault."""

from html import escape

from bench.figures import PRODUCT, Figure, Results
from bench.sections.baseline import RESCAN
from bench.sections.comparison import FIRST_INDEX, MEMORY, RESTART, TASK_QUERY, WORD_SEARCH
from bench.targets import advantage

_MEASURES = {
    TASK_QUERY: "Task query",
    WORD_SEARCH: "Search, a word",
    "search: a question": "Search, a question",
    FIRST_INDEX: "First index",
    RESTART: "Start to first task answer",
    MEMORY: "Server memory",
}
_MARGIN, _NAMES, _COLUMN, _BAR, _LINE = 24, 84, 256, 132, 19
# It paints its own background, so it stays legible on a page whose theme is not the system's.
_STYLE = """
text { font: 12px -apple-system, "Segoe UI", Helvetica, Arial, sans-serif; fill: #59636e }
.page { fill: #fff } .rule { fill: #d1d9e0 } .bar { fill: #afb8c1 } .bar.own { fill: #0969da }
.head, text.own { fill: #1f2328; font-weight: 600 } .head { font-size: 13px }
@media (prefers-color-scheme: dark) {
  text { fill: #9198a1 } .head, text.own { fill: #f0f6fc }
  .page { fill: #0d1117 } .rule { fill: #3d444d } .bar { fill: #59636e } .bar.own { fill: #4493f8 }
}
"""


def chart(results: Results) -> str:
    drawn = [one for one in results.figures.values() if one.samples and one.measure in _MEASURES]
    vaults = [vault for vault in results.vaults if any(one.vault == vault for one in drawn)]
    # Only the ordinary vaults are compared with peers; the other shapes would crowd them out.
    vaults = [vault for vault in vaults if vault.startswith("mixed-")] or vaults
    width = 2 * _MARGIN + _NAMES + _COLUMN * max(len(vaults), 2)
    columns = {vault: _MARGIN + _NAMES + _COLUMN * at for at, vault in enumerate(vaults)}
    y = _MARGIN + 10
    parts = [_text(x, y, results.vaults[vault]["label"], "head") for vault, x in columns.items()]
    for measure, title in _MEASURES.items():
        figures = [one for one in drawn if one.measure == measure and one.vault in columns]
        if len({figure.system for figure in figures} - {RESCAN}) > 1:
            # Its long bars would flatten the comparison with real peers.
            figures = [figure for figure in figures if figure.system != RESCAN]
        if not figures:
            continue
        parts.append(_rectangle(_MARGIN, y + 12, width - 2 * _MARGIN, 1, "rule"))
        y += 33
        parts.append(_text(_MARGIN, y, title, "head"))
        for system in dict.fromkeys(figure.system for figure in figures):
            y += _LINE
            parts.append(_text(_MARGIN, y, system, "own" if system == PRODUCT else ""))
            for figure in (one for one in figures if one.system == system):
                panel = [one for one in figures if one.vault == figure.vault]
                parts += _bar(columns[figure.vault], y, figure, panel)
    y += 32
    note = f"Medians, shorter is better; × is the ratio to {PRODUCT}. Each panel has its own scale."
    parts.append(_text(_MARGIN, y, note))
    height = y + _MARGIN - 6
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" role="img">',
            f"<title>{PRODUCT} beside other vault servers</title><style>{_STYLE}</style>",
            _rectangle(0, 0, width, height, "page"),
            *parts,
            "</svg>\n",
        ]
    )


def _bar(x: int, y: int, figure: Figure, panel: list[Figure]) -> list[str]:
    length = max(2, round(_BAR * figure.p50 / max(one.p50 for one in panel)))
    ours = next((one for one in panel if one.system == PRODUCT), None)
    style = "own" if figure is ours else ""
    label = f"{figure} · {advantage(ours, figure)}" if ours and not style else str(figure)
    return [
        _rectangle(x, y - 10, length, 12, f"bar {style}"),
        _text(x + length + 6, y, label, style),
    ]


def _rectangle(x: int, y: int, width: int, height: int, style: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="2" class="{style}"/>'


def _text(x: int, y: int, text: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y}" class="{style}">{escape(text)}</text>'
