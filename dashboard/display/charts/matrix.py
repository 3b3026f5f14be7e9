"""The 2×2 confusion matrix, drawn with scatter traces because they can be updated without a redraw."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from dashboard.display import formatting, theme
from dashboard.display.blocks import Cell, Chart, Slot, Table
from dashboard.settings import Option
from metrics.counts import Counts

MATRIX_NORMALISATION = Option("matrix_share", "row", ("row", "column", "all"))
CELLS = {"tp": (0, 0), "fn": (1, 0), "fp": (0, 1), "tn": (1, 1)}
"""The column (predicted) and row (true) of each outcome, with the positive class first."""
CELL_NAMES = {
    "tp": "true positives",
    "fn": "false negatives",
    "fp": "false positives",
    "tn": "true negatives",
}
CELL_NAMES_WITH_ABBREVIATIONS = {key: f"{word} ({key.upper()})" for key, word in CELL_NAMES.items()}
CAPTIONS = {
    "row": "Normalised by true class: rows sum to 100%.",
    "column": "Normalised by prediction: columns sum to 100%.",
    "all": "Normalised by the total: cells sum to 100%.",
}
CELL_HALF_WIDTH = 0.485


def matrix_frame(counts: Counts, share_of: str = "row") -> dict[str, Any]:
    """Return the slot values for `matrix_chart` and `counts_table`."""
    sizes = {key: getattr(counts, key) for key in CELLS}
    axis = {"column": 0, "row": 1}.get(share_of)
    frame: dict[str, Any] = {}
    for key, size in sizes.items():
        total = sum(n for other, n in sizes.items() if axis is None or CELLS[other][axis] == CELLS[key][axis])
        frame[key] = formatting.count(size)
        frame[f"{key}_share"] = formatting.percent(size / total, 1) if total else "–"
        frame[f"{key}_tint"] = theme.faded(theme.OUTCOMES[key], 0.1 + 0.42 * size / total if total else 0.1)
    return frame


def _value_or_slot(frame: Mapping[str, Any] | None) -> Callable[[str], Any]:
    return Slot if frame is None else frame.__getitem__


def matrix_chart(
    classes: Sequence[str],
    share_of: str = "row",
    *,
    frame: Mapping[str, Any] | None = None,
    title: str = "Confusion matrix",
) -> Chart:
    """Return a live confusion matrix, or a static one if `frame` is given.

    `classes` is (negative, positive).
    """
    value = _value_or_slot(frame)
    xs, ys = zip(*CELLS.values(), strict=True)
    data = [
        *(
            theme.box(
                x - CELL_HALF_WIDTH,
                x + CELL_HALF_WIDTH,
                y - CELL_HALF_WIDTH,
                y + CELL_HALF_WIDTH,
                value(f"{key}_tint"),
            )
            for key, (x, y) in CELLS.items()
        ),
        theme.text_labels(xs, [y - 0.27 for y in ys], list(CELL_NAMES.values()), size=13, colour=theme.INK),
        theme.text_labels(xs, ys, [value(key) for key in CELLS], size=26, colour=theme.INK)
        | {"meta": "counts"},
        theme.text_labels(
            xs, [y + 0.25 for y in ys], [value(f"{key}_share") for key in CELLS], size=14, colour=theme.INK
        ),
    ]
    names = {
        "tickvals": [0, 1],
        "ticktext": [theme.escape_for_plotly(name, 15) for name in reversed(classes)],
        "tickfont": {"size": 14 if max(map(len, classes)) < 12 else 12, "color": theme.INK},
    }
    layout = theme.layout(
        theme.bare_axis(-0.5, 1.5, title="Predicted class", **names),
        theme.bare_axis(1.5, -0.5, title="True class", tickangle=-90, **names),
    )
    negative, positive = classes
    numbers = {
        "True class": [positive, negative],
        f"Predicted {positive}": [value("tp"), value("fp")],
        f"Predicted {negative}": [value("fn"), value("tn")],
    }
    return Chart(title, CAPTIONS[share_of], data, layout, height=None, export_columns=numbers)


def counts_table(classes: Sequence[str], frame: Mapping[str, Any] | None = None) -> Table:
    """Return the matrix as a text table for screen readers."""
    value = _value_or_slot(frame)
    negative, positive = classes
    return Table(
        ["True class", f"Predicted {positive}", f"Predicted {negative}"],
        [
            [positive, Cell(value("tp"), key="tp"), Cell(value("fn"), key="fn")],
            [negative, Cell(value("fp"), key="fp"), Cell(value("tn"), key="tn")],
        ],
        screen_reader_only=True,
    )
