"""The clustering explorer: which cluster is which class, and how much of that is more than chance."""

import math
from collections.abc import Mapping

import numpy as np

from dashboard.display import formatting
from dashboard.display.blocks import Block, Cell, Drawn, Grid, Sentence, Switch, Table
from dashboard.display.charts import heatmap
from dashboard.display.findings import warnings_and_notes
from dashboard.evaluation import Evaluation
from dashboard.tasks.clustering.charts import information_chart, shuffled_chart
from dashboard.tasks.clustering.mistakes import contingency_table
from dashboard.tasks.clustering.noise import NOISE, NOISE_LABEL
from dashboard.tasks.clustering.shuffled import shuffled_values
from dashboard.tasks.common.crosstab import drawn_table, opened_cell
from dashboard.tasks.common.tiles import metric_row, metric_tiles, value_cell
from metrics.clustering import FRACTIONAL_WEIGHTS, group_counts, pairs
from metrics.contingency import Contingency

READINGS = (
    (0.05, "no better than chance"),
    (0.35, "weakly"),
    (0.65, "in part"),
    (0.85, "well"),
    (1, "closely"),
    (math.inf, "exactly"),
)
TREATMENTS = {"cluster": "one cluster", "singletons": "singletons", "omit": "left out"}
MOST_TERMS = 6
LOPSIDED = 0.1
"""A gap between homogeneity and completeness that is worth a sentence."""


def explore(evaluation: Evaluation) -> list[Block]:
    crosstab, noise = contingency_table(evaluation), evaluation.settings.get(NOISE)
    warnings, notes = warnings_and_notes(evaluation.findings_on("result"))
    found, shuffled = evaluation.values(evaluation.offered), shuffled_values(evaluation)
    details = {
        key: f"shuffled: {formatting.number(value)}"
        for key, value in shuffled.items()
        if not math.isnan(value)
    }
    every = Table(
        ["Metric", "This model", "Shuffled"],
        [[*metric_row(evaluation, key), value_cell(key, shuffled[key])] for key in found],
        "Every score",
        "Shuffled is the exact mean over all shuffles; for purity, the mean of some random ones.",
    )
    has_noise = noise == "omit" or NOISE_LABEL in evaluation.model.clusters
    drawn = drawn_table(evaluation, crosstab, evaluation.settings.get(heatmap.CELLS_AS))
    pictures = [
        shuffled_chart(found, shuffled, evaluation.colour),
        information_chart(found, evaluation.colour),
    ]
    return [
        *warnings,
        Sentence(headline(crosstab.table, found), "lead"),
        *notes,
        *([Switch("Noise (-1) as", TREATMENTS, noise, NOISE.apply)] if has_noise else []),
        metric_tiles(evaluation, details),
        Grid([drawn, _pair_counts(crosstab.table, found["ari"])], least=380),
        *opened_cell(evaluation, crosstab),
        Grid([pictures, every], least=380),
    ]


def headline(table: Contingency, found: Mapping[str, float]) -> str:
    classes, clusters = group_counts(table)
    ours, theirs = formatting.counted(clusters, "cluster"), formatting.counted(classes, "class", "classes")
    if min(classes, clusters) == 1:
        return f"With {ours} and {theirs}, there is nothing to match."
    name, value = ("NMI", found["nmi"]) if math.isnan(found["ari"]) else ("ARI", found["ari"])
    reading = next(words for below, words in READINGS if value < below)
    said = f"The {ours} match the {theirs} {reading} ({name} {formatting.number(value)})."
    lean = found["homogeneity"] - found["completeness"]
    if abs(lean) < LOPSIDED or value < READINGS[0][0]:
        return said
    return f"{said} They tend to {'split a class' if lean > 0 else 'merge classes'}."


def _pair_sum(name: str, sizes: np.ndarray) -> str:
    """With its terms, where they are few."""
    sizes = sizes[sizes > 1]
    if not 1 < len(sizes) <= MOST_TERMS:
        return f"Σ C({name}, 2)"
    return f"Σ C({name}, 2) = " + " + ".join(
        f"{math.comb(round(size), 2):,}" for size in sorted(sizes.tolist())[::-1]
    )


def _pair_counts(table: Contingency, ari: float) -> list[Drawn]:
    """ARI, worked out step by step."""
    counted = pairs(table)
    if counted is None or not counted.total:
        why = FRACTIONAL_WEIGHTS if counted is None else "one row makes no pair"
        return [Sentence(f"ARI cannot be worked out from pairs here: {why}.", "info")]
    both, true, predicted, total = (f"{size:,}" for size in counted)
    expected, most = (
        formatting.count(counted.expected),
        formatting.count(counted.maximum),
    )
    steps = [
        ("Same class and cluster", _pair_sum("cell", table.cells), both, "pairs_both"),
        ("Same class", _pair_sum("class size", table.true_sizes), true, "pairs_true"),
        ("Same cluster", _pair_sum("cluster size", table.predicted_sizes), predicted, "pairs_predicted"),
        ("All pairs", f"C({formatting.count(table.total)}, 2)", total, "pairs_total"),
        ("Both, by chance", f"{true} × {predicted} / {total}", expected, ""),
        ("Both, at best", f"({true} + {predicted}) / 2", most, ""),
    ]
    caption = "C(n, 2) = n(n − 1)/2 is the number of pairs among n rows."
    if most == expected:
        caption += " Here the formula gives 0/0, and identical groupings score 1 by convention."
    rows: list[list[str | Cell]] = [
        [name, working, Cell(value, key=key)] for name, working, value, key in steps
    ]
    rows.append(["ARI", f"({both} − {expected}) / ({most} − {expected})", Cell(formatting.number(ari), True)])
    agreement = [
        ["Same class", f"{counted.both:,}", f"{counted.true - counted.both:,}"],
        ["Different classes", f"{counted.predicted - counted.both:,}", f"{counted.neither:,}"],
    ]
    return [
        Table(["Pairs of rows", "Working", "Value"], rows, "ARI, worked out", caption, words=(0, 1)),
        Table(["Pairs of rows", "Same cluster", "Different clusters"], agreement),
    ]
