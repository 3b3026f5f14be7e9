"""The two-by-two confusion matrix, drawn with scatter traces because those can move without a redraw."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from dashboard.display import formatting, theme
from dashboard.display.blocks import Cell, Chart, Slot, Table
from dashboard.settings import Option
from metrics.counts import Counts

SHARE_OF = Option("matrix_share", "row", ("row", "column", "all"))
CELLS = {"tp": (0, 0), "fn": (1, 0), "fp": (0, 1), "tn": (1, 1)}
"""Each outcome's column (predicted) and row (true), with the positive class first."""
WORDS = {"tp": "caught", "fn": "missed", "fp": "false alarms", "tn": "cleared"}
"""What the rows in each cell are called, on every page."""
NAMES = {key: f"{word} ({key.upper()})" for key, word in WORDS.items()}
CAPTIONS = {
    "row": "Shares of each true class: a row adds up to 100%.",
    "column": "Shares of each prediction: a column adds up to 100%.",
    "all": "Shares of all rows: the four cells add up to 100%.",
}
HALF = 0.485


def matrix_frame(counts: Counts, share_of: str = "row") -> dict[str, Any]:
    """The slots of `matrix_chart` and `counts_table`."""
    sizes = {key: getattr(counts, key) for key in CELLS}
    side = {"column": 0, "row": 1}.get(share_of)
    frame: dict[str, Any] = {}
    for key, size in sizes.items():
        whole = sum(n for other, n in sizes.items() if side is None or CELLS[other][side] == CELLS[key][side])
        frame[key] = formatting.count(size)
        frame[f"{key}_share"] = formatting.percent(size / whole, 1) if whole else "–"
        frame[f"{key}_tint"] = theme.faded(theme.OUTCOMES[key], 0.1 + 0.42 * size / whole if whole else 0.1)
    return frame


def _reader(frame: Mapping[str, Any] | None) -> Callable[[str], Any]:
    return Slot if frame is None else frame.__getitem__


def matrix_chart(
    classes: Sequence[str],
    share_of: str = "row",
    *,
    frame: Mapping[str, Any] | None = None,
    title: str = "Confusion matrix",
) -> Chart:
    """Live, unless it is given the one `frame` to show. `classes` is (negative, positive)."""
    at = _reader(frame)
    xs, ys = zip(*CELLS.values(), strict=True)
    data = [
        *(
            theme.box(x - HALF, x + HALF, y - HALF, y + HALF, at(f"{key}_tint"))
            for key, (x, y) in CELLS.items()
        ),
        theme.words(xs, [y - 0.27 for y in ys], list(NAMES.values()), size=13, colour=theme.INK),
        theme.words(xs, ys, [at(key) for key in CELLS], size=26, colour=theme.INK) | {"meta": "counts"},
        theme.words(
            xs, [y + 0.25 for y in ys], [at(f"{key}_share") for key in CELLS], size=14, colour=theme.INK
        ),
    ]
    names = {
        "tickvals": [0, 1],
        "ticktext": [theme.literal(name, 15) for name in reversed(classes)],
        "tickfont": {"size": 14 if max(map(len, classes)) < 12 else 12, "color": theme.INK},
    }
    layout = theme.layout(
        theme.bare_axis(-0.5, 1.5, title="Predicted class", **names),
        theme.bare_axis(1.5, -0.5, title="True class", tickangle=-90, **names),
    )
    negative, positive = classes
    numbers = {
        "True class": [positive, negative],
        f"Predicted {positive}": [at("tp"), at("fp")],
        f"Predicted {negative}": [at("fn"), at("tn")],
    }
    return Chart(title, CAPTIONS[share_of], data, layout, height=None, numbers=numbers)


def counts_table(classes: Sequence[str], frame: Mapping[str, Any] | None = None) -> Table:
    """The matrix as text, for screen readers."""
    at = _reader(frame)
    negative, positive = classes
    return Table(
        ["True class", f"Predicted {positive}", f"Predicted {negative}"],
        [
            [positive, Cell(at("tp"), key="tp"), Cell(at("fn"), key="fn")],
            [negative, Cell(at("fp"), key="fp"), Cell(at("tn"), key="tn")],
        ],
        unseen=True,
    )
