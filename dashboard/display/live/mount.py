"""What the browser is sent: the script and styles once, and then each run of blocks as one mount."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

from plotly.offline import get_plotlyjs

from dashboard.display import blocks as b
from dashboard.display.export import FORMULA, NEGATIVE_NUMBER
from dashboard.display.live.markup import Address, Sheet, frame_menu, in_the_app, nowhere, tag
from dashboard.display.live.wire import plain_data, to_json
from dashboard.display.paper import LATEX, MARKDOWN
from dashboard.display.theme import literal

HERE = Path(__file__).parent
SCRIPTS = (
    "nudge.js",
    "plot.js",
    "track.js",
    "sums.js",
    "tables.js",
    "pictures.js",
    "menu.js",
    "practice.js",
    "preview.js",
    "projector.js",
    "mount.js",
)

ESCAPES = {
    "latex": LATEX,
    "markdown": MARKDOWN.pattern,
    "formula": FORMULA.pattern,
    "number": NEGATIVE_NUMBER.pattern,
}
"""So that a table saved in the browser keeps names as text just as one written in Python does."""


@cache
def script() -> str:
    """plotly.js, then our own, which defines `window.Breakeven`."""
    ours = "\n".join((HERE / name).read_text(encoding="utf-8") for name in SCRIPTS)
    return (
        f"{get_plotlyjs()};\n(() => {{\n'use strict';\nconst ESCAPES = {to_json(ESCAPES)};\n{ours}\n}})();\n"
    )


@cache
def styles(*, lessons: bool = False) -> str:
    """The lessons' own sheet, or all the others. Its `:has` rules would slow every change of page."""
    sheets = (path for path in sorted(HERE.glob("*.css")) if (path.stem == "lessons") == lessons)
    return "\n".join(path.read_text(encoding="utf-8") for path in sheets)


@dataclass(frozen=True)
class Mount:
    data: dict[str, Any]
    """JSON for `Breakeven.show`. While its "digest" stays the same, the browser rebuilds nothing."""
    sheet: Sheet


def _numbers(chart: b.Chart) -> list[Any] | None:
    """In order, and with text escaped like all the other text in a figure."""
    columns = (chart.numbers or {}).items()
    return [
        (literal(name), [literal(each) if isinstance(each, str) else each for each in cells])
        for name, cells in columns
    ] or None


def mount(
    content: b.Panel | Sequence[b.Drawn], *, offline: bool = False, address: Address = nowhere
) -> Mount:
    """`address` is for the links of an offline page."""
    panel = content if isinstance(content, b.Panel) else None
    sheet = Sheet(panel, offline, address if offline else in_the_app)
    data: dict[str, Any] = {
        "html": str(sheet.write(content.blocks if isinstance(content, b.Panel) else content)),
        "charts": [
            plain_data(
                {
                    "data": each.data,
                    "layout": each.layout,
                    "grip": each.grip and vars(each.grip),
                    "numbers": _numbers(each),
                }
            )
            for each in sheet.charts
        ],
    }
    if panel:
        data["table"] = panel.stops.table
        data["release"] = sheet.action(panel.on_release) if panel.on_release and not offline else None
    if panel and (lower := panel.lower):
        money = list(lower.currency)
        data["lower"] = {"release": sheet.action(lower.on_release), "sums": dict(lower.sums), "money": money}
    data["digest"] = hashlib.sha1(to_json(data).encode(), usedforsecurity=False).hexdigest()
    if panel:
        data["row"] = panel.stops.row(panel.value)
        data["lower_row"] = panel.lower and panel.stops.row(panel.lower.value)
    return Mount(data, sheet)


def runs(blocks: Iterable[b.Block]) -> Iterator[b.Block | list[b.Drawn]]:
    """The blocks in order, with neighbours that are drawn as HTML gathered into one list."""
    for drawn, group in groupby(blocks, key=lambda block: isinstance(block, b.Drawn)):
        if drawn:
            yield [block for block in group if isinstance(block, b.Drawn)]
        else:
            yield from group


def rows_menu(block: b.Rows) -> b.Html:
    """The control that saves a table, for one that Streamlit draws."""
    frame = block.frame if block.index else block.frame.rename_axis(None)
    return b.Html(tag("div", frame_menu(frame), class_="be-table-head"))
