"""What resampling cannot see by itself: when to allow for it, and when to give no interval at all.

Each rule here answers a case in `benchmarks/coverage.py` whose coverage is too low without it.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from metrics.catalogue.record import Metric
from metrics.contingency import Contingency
from metrics.probability import losses
from metrics.uncertainty.bootstrap import Caution
from metrics.uncertainty.delong import fewest_units, too_few_of_a_class
from metrics.uncertainty.sources import Source
from metrics.uncertainty.tally import Tally, unit_freedom

_FEWEST_OF_A_CLASS, _FEWEST_ROWS, _FEWEST_UNITS = 5, 20, 5

_DESCRIPTIONS = {"majority_accuracy", "entropy_true", "entropy_predicted"}
_COUNT_WHOLE_ROWS = {"ari", "ami", "rand", "fowlkes_mallows"}
_FLATTERED_BY_CHANCE = {
    **dict.fromkeys(("mi", "nmi", "nmi_geometric", "nmi_min", "nmi_max"), 2.0),
    **dict.fromkeys(("homogeneity", "completeness", "v_measure"), 2.0),
    "purity": 2.5,
}
"""For each, how many times the bias seen in resamples its real bias can be."""
_MEANS_OVER_CLASSES = {
    **dict.fromkeys(("balanced_accuracy", "mean_average_precision"), 0.7),
    **dict.fromkeys(("precision_macro", "recall_macro", "f1_macro", "jaccard_macro"), 0.7),
    **dict.fromkeys(("roc_auc_macro", "roc_auc_ovo"), 0.35),
}
"""For each, about how far one unusual row would move the value of a class that had only that row."""


_LOSSES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    **dict.fromkeys(("mse", "rmse", "r2", "explained_variance", "pearson"), lambda t, p: (p - t) ** 2),
    **dict.fromkeys(("mae", "wape"), lambda t, p: np.abs(p - t)),
    "mape": lambda t, p: np.abs((p - t) / t),
    "rmsle": lambda t, p: (np.log1p(p) - np.log1p(t)) ** 2,
    "log_loss": lambda truth, scores: losses(truth, scores)[0],
}
"""Each row's loss, for the metrics that a few rows can dominate."""


def refusal(metric: Metric, source: Source, tally: Tally, *, weighted: bool, resampled: bool) -> str | None:
    """Why this metric can have no honest interval on these rows, if so."""
    if metric.unit == "count":
        return "it is a count, not an estimate"
    if metric.key in _DESCRIPTIONS:
        return "it is a descriptive statistic, not a measure of performance"
    if metric.key == "ece":
        return "it is biased upwards, and resampling increases the bias"
    if metric.key == "max_error":
        return "the bootstrap is not valid for a maximum"
    if weighted and metric.key in _COUNT_WHOLE_ROWS:
        return "no valid method exists for this metric with sample weights"
    rows = _support(source, tally)
    if source.binary and rows > 0 and (reason := too_few_of_a_class(tally)):
        return reason
    if not resampled:
        return None
    if reason := too_few_to_resample(source, tally):
        return reason
    if metric.key in _FLATTERED_BY_CHANCE:
        alone = np.count_nonzero(Tally.of(tally.columns, tally.count).count == 1)
        if alone > 1.5 * math.sqrt(rows):
            return "many class and cluster combinations have only one row, which biases it upwards"
    return None


def too_few_to_resample(source: Source, tally: Tally) -> str | None:
    rows = _support(source, tally)
    if _units(source, tally) < _FEWEST_UNITS:
        if source.binary:
            return f"one class has effectively fewer than {_FEWEST_UNITS} independent units"
        return f"there are effectively fewer than {_FEWEST_UNITS} independent units"
    if source.binary:
        few = f"one class has fewer than {_FEWEST_OF_A_CLASS} rows to resample"
        return (too_few_of_a_class(tally) or few) if rows < _FEWEST_OF_A_CLASS else None
    return f"there are fewer than {_FEWEST_ROWS} rows to resample" if rows < _FEWEST_ROWS else None


def caution(metric: Metric, source: Source, tallies: Sequence[Tally]) -> Caution:
    """What to allow for, given one model's tally or the two tallies of a pair."""
    rows, unseen = _support(source, tallies[0]), 0.0
    if metric.key in _LOSSES:
        # Halved, since the samples that mislead are those whose tail looks lighter than it is.
        rows = min(rows, 1 + max(0.5 * _rows_behind_the_spread(_LOSSES[metric.key], tallies), 2))
    elif metric.key in _MEANS_OVER_CLASSES and not source.binary:
        sizes = (_class_sizes(source, each, predicted=metric.key == "precision_macro") for each in tallies)
        unseen = _MEANS_OVER_CLASSES[metric.key] * max(math.hypot(*1 / (n + 1)) / len(n) for n in sizes)
    elif metric.key.startswith("top_"):
        unseen = 0.7 / rows
    return Caution(
        min(rows, 1 + unit_freedom(_units(source, tallies[0]))),
        unseen,
        _FLATTERED_BY_CHANCE.get(metric.key, 0),
    )


def _support(source: Source, tally: Tally) -> float:
    """How many rows the metrics rest on: for a yes-or-no truth, those of the smaller class."""
    return min(each.rows for each in tally.classes) if source.binary else tally.effective_rows()


def _units(source: Source, tally: Tally) -> float:
    return fewest_units(tally) if source.binary else tally.effective_units()


def _rows_behind_the_spread(loss: Callable[..., np.ndarray], tallies: Sequence[Tally]) -> float:
    """The effective number of rows in the variance of a mean loss, or of the gap between two."""
    tally = tallies[0]
    with np.errstate(all="ignore"):
        losses = loss(*tally.columns) - sum(loss(*other.columns) for other in tallies[1:])
        pulls = (losses - np.average(losses, weights=tally.mass)) * (tally.mass / tally.count)
        count = tally.count
        if tally.unit is not None:
            pulls = np.bincount(tally.unit, pulls * count)
            count = np.ones(len(pulls))
        parts = (pulls / np.abs(pulls).max()) ** 2
        rows = float((count @ parts) ** 2 / (count @ parts**2))
    return rows if math.isfinite(rows) else math.inf


def _class_sizes(source: Source, tally: Tally, *, predicted: bool) -> np.ndarray:
    """The effective number of true, or of predicted, rows of each class that a mean runs over."""

    def sums(column: np.ndarray, values: np.ndarray, least: int = 0) -> np.ndarray:
        return values @ column if column.ndim == 2 else np.bincount(column, values, minlength=least)

    truth, counted = tally.columns[0], tally.columns[predicted]
    width = int(max(truth.max(), counted.max())) + 1 if source.kind is Contingency else 0
    mass, squares = sums(counted, tally.mass, width), sums(counted, tally.squares, width)
    sizes = np.divide(mass**2, squares, out=np.zeros(len(mass)), where=squares > 0)
    present = mass + sums(truth, tally.mass, width) > 0
    return sizes[present] if present.any() else np.zeros(1)
