"""Per-class rates and their averages, following scikit-learn's keywords."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metrics import class_counts, multilabel
from metrics.api.counting import Summary, class_table, summarise
from metrics.api.inputs import as_array, check_option
from metrics.api.labels import positive_class
from metrics.class_counts import ClassCounts, Rate, mean, per_class
from metrics.multilabel import LabelSets
from metrics.undefined import replace_undefined

_AVERAGES = ("binary", "micro", "macro", "weighted", "samples", None)


def parse_zero_division(zero_division: str | float) -> float | None:
    """Return the value to use for an undefined rate, or None to apply this package's defaults."""
    if zero_division == "warn":
        return None
    if isinstance(zero_division, str) or not (zero_division in (0, 1) or zero_division != zero_division):
        raise ValueError(f"zero_division must be 'warn', 0, 1 or NaN, not {zero_division!r}.")
    return float(zero_division)


def _positive_counts(y_true: ArrayLike, y_pred: ArrayLike, pos_label: Any, weights: Any) -> ClassCounts:
    remedy = "Choose average='macro', 'micro', 'weighted' or None."
    truth = as_array(y_true, "y_true", table=True)
    if truth.ndim == 2:
        raise ValueError(f"The input is multilabel, but average is 'binary'. {remedy}")
    classes, table = class_table(truth, y_pred, weights)
    if len(classes) > 2:
        raise ValueError(f"There are {len(classes):,} classes, but average is 'binary'. {remedy}")
    positive = positive_class(classes, pos_label)
    if positive in classes:
        return table.class_counts.take(np.array([classes.index(positive)]))
    none = np.zeros_like(table.cells)
    return ClassCounts(none, none, none, table.cells)


def pooled(counts: ClassCounts, rate: Rate, fill_value: float | None) -> float:
    """Return the rate computed from counts summed over the classes."""
    value = class_counts.micro(counts, rate)
    return fill_value if fill_value is not None and math.isnan(value) else value


def averaged(
    summary: Summary, rate: Rate, average: str | None, fill_value: float | None, *, labels_given: bool
) -> Any:
    """Return the per-class rates or their average."""
    table, _, counts = summary
    if average is None:
        return per_class(counts, rate, math.nan if fill_value is None else fill_value)
    if average == "micro":
        return pooled(counts, rate, fill_value)
    if average == "samples":
        if not isinstance(table, LabelSets):
            raise ValueError("average='samples' needs multilabel input. Use 'micro', 'macro' or 'weighted'.")
        if fill_value is None:
            return multilabel.per_sample(table, rate)
        return mean(per_class(table.row_counts, rate, fill_value), table.row_weights, if_empty=rate.if_empty)
    values = per_class(counts, rate, fill_value or 0)
    if average == "weighted" and (fill_value is None or counts.positives[~np.isnan(values)].any()):
        return mean(values, counts.positives, if_empty=class_counts.RECALL.if_empty)
    # A class that never occurs is included only if the caller listed it or set zero_division.
    every_class = labels_given or (fill_value is not None and isinstance(table, LabelSets))
    return mean(values, None if every_class else counts.present, if_empty=rate.if_empty)


def compute_rates(
    rates: Sequence[Rate],
    y_true: ArrayLike,
    y_pred: ArrayLike,
    labels: ArrayLike | None,
    pos_label: Any,
    average: str | None,
    sample_weight: ArrayLike | None,
    zero_division: str | float,
    replace_undefined_by: float,
) -> tuple[Any, ...]:
    """Compute each rate from scikit-learn's keywords, followed by the support (None if averaged)."""
    check_option(average, _AVERAGES, "average")
    fill_value = parse_zero_division(zero_division)
    if average == "binary":
        counts = _positive_counts(y_true, y_pred, pos_label, sample_weight)
        values = [pooled(counts, rate, fill_value) for rate in rates]
    else:
        summary = summarise(y_true, y_pred, sample_weight, labels)
        counts = summary.counts
        values = [
            averaged(summary, rate, average, fill_value, labels_given=labels is not None) for rate in rates
        ]
    support = counts.positives if average is None else None
    return *(replace_undefined(value, replace_undefined_by) for value in values), support
