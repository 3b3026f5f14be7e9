"""The models' values and differences as tables."""

import math
from collections.abc import Mapping, Sequence

import pandas as pd

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import (
    Block,
    Cell,
    Download,
    Rows,
    Table,
)
from dashboard.display.export import to_csv
from dashboard.evaluation import Evaluation
from dashboard.evaluation.comparisons import (
    Comparison,
    is_comparable,
)
from dashboard.evaluation.scoreboard import Scoreboard
from dashboard.evaluation.thresholds import threshold_shown
from metrics.catalogue import CATALOGUE, Metric
from metrics.undefined import reason_of

TEST_HEADER = ("Verdict", "Difference", "95% interval", "p", "Test")


def values_table(board: Scoreboard) -> Table:
    """A row for each model, with the best value of each metric marked."""
    models = {each.model.name: each for each in board.evaluation.for_each_model()}
    thresholds = {name: threshold_shown(each) for name, each in models.items() if each.has_threshold}
    rows: list[list[str | Cell]] = [
        [
            Cell(phrases.clipped(name, 32), hint=name, colour=each.colour),
            *([thresholds.get(name, "none")] if thresholds else []),
            *(_value_cell(metric, by_model, name) for metric, by_model in board.values.items()),
        ]
        for name, each in models.items()
    ]
    header = ["Model", *(["Threshold"] if thresholds else []), *(metric.name for metric in board.values)]
    return Table(header, rows, caption="★ marks the best on these rows, which may be by chance.")


def _value_cell(metric: Metric, values: Mapping[str, float], name: str) -> Cell:
    merits = {each: -math.inf if math.isnan(value) else metric.merit(value) for each, value in values.items()}
    top = [each for each in merits if math.isclose(merits[each], max(merits.values()), rel_tol=1e-12)]
    best = is_comparable(metric) and name in top and len(top) < len(values)
    text = formatting.metric_value(metric, values[name])
    return Cell(f"★ {text}" if best else text, strong=best, hint=reason_of(values[name]) or "")


def cells_of_a_test(test: Comparison) -> list[str | Cell]:
    """Those that follow the verdict."""
    return [
        formatting.signed(CATALOGUE[test.metric], test.difference),
        Cell("none" if test.reason else test.interval_text, hint=test.reason or ""),
        formatting.p_value(test.p),
        test.method,
    ]


def pair_table(evaluation: Evaluation, a: str, b: str, tests: Sequence[Comparison]) -> Table:
    rows: list[list[str | Cell]] = []
    for test in tests:
        colour = evaluation.for_model(test.winner).colour if test.winner else ""
        hint = f"The smallest gap that matters is {formatting.rounded(test.size)}." if test.size > 0 else ""
        rows.append(
            [
                CATALOGUE[test.metric].name,
                Cell(test.in_words, bool(test.winner), hint=hint, colour=colour),
                *cells_of_a_test(test),
            ]
        )
    caption = f"Each difference is {a} minus {b}. A model is called better where p is under 0.05."
    if (models := len(evaluation.predictions.models)) > 2:
        caption += f" p has Holm's correction for {math.comb(models, 2)} pairs; the intervals do not."
    return Table(
        ["Metric", *TEST_HEADER],
        rows,
        caption=caption,
        words=(0, 1, 5),
    )


def all_pairs(tests: Sequence[Comparison]) -> list[Block]:
    frame = pd.DataFrame([test.as_json() for test in tests])
    return [
        Rows(frame.head(1000), index=False),
        Download("Download as CSV", "comparisons.csv", lambda: to_csv(frame)),
    ]
