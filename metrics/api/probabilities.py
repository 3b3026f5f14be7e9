"""Losses of predicted probabilities, and whether they are calibrated."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from metrics.api.inputs import as_array, as_numbers, as_weights, one_of, same_shape, total_weight
from metrics.api.labels import (
    as_indicators,
    chosen_labels,
    column_codes,
    encode_classes,
    in_order,
    positive_class,
    scored_rows,
)
from metrics.calibration import BINS, Calibration, even_edges, fitting_edges, top_choice
from metrics.calibration import expected_calibration_error as error_of
from metrics.probability import Probabilities, why_not_probabilities
from metrics.recalibration import recalibration
from metrics.uncertainty.methods import Sampling
from metrics.uncertainty.miscalibration import miscalibration_p
from metrics.undefined import Undefined


def _checked(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    sample_weight: Any,
    labels: Any,
    pos_label: Any,
    *,
    text_has_order: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """The truth, the scores and the weights, as a summary takes them."""
    truth = as_array(y_true, "y_true", table=True)
    scores = as_numbers(y_proba, "y_proba", table=True, infinite=True)
    if truth.ndim == 2:
        same_shape(truth, scores, "y_true", "y_proba")
        table = as_indicators(truth, "y_true")
        if (table.sum(axis=1) != 1).any():
            raise ValueError(
                "Some rows of y_true do not have exactly one class. Score each label on its own."
            )
        return table.argmax(axis=1), scores, as_weights(sample_weight, scores)
    if scores.ndim == 2:
        codes = column_codes(truth, y_proba, scores, labels)
        return codes, scores, as_weights(sample_weight, scores)
    encoded = encode_classes(truth, "y_true")
    classes = in_order(
        [*encoded.classes, *([] if labels is None else chosen_labels(labels))], "y_true and labels"
    )
    positive = positive_class(
        classes, pos_label, else_greater=text_has_order or not isinstance(classes[0], str)
    )
    return scored_rows(encoded, positive, scores, sample_weight)


def log_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    pos_label: Any = None,
) -> float:
    """Mean, or sum, of -ln(the probability of the true class). One column is that of the greater class."""
    rows = _checked(y_true, y_proba, sample_weight, labels, pos_label, text_has_order=True)
    loss = Probabilities.of(*rows).log_loss
    return loss if normalize or isinstance(loss, Undefined) else loss * total_weight(sample_weight, y_true)


def brier_score_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
    labels: ArrayLike | None = None,
    scale_by_half: bool | str = "auto",
) -> float:
    """Mean squared error of the probabilities, summed over the classes and by default halved for two."""
    one_of(scale_by_half, ("auto", True, False), "scale_by_half")
    truth, scores, weights = _checked(y_true, y_proba, sample_weight, labels, pos_label, text_has_order=False)
    summary = Probabilities.of(truth, scores, weights)
    if isinstance(summary.brier, Undefined):
        return summary.brier
    summed, classes = (2 * summary.brier, 2) if scores.ndim == 1 else (summary.brier, scores.shape[1])
    halved = classes == 2 if scale_by_half == "auto" else scale_by_half
    return summed / 2 if halved else summed


def expected_calibration_error(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    n_bins: int = BINS,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
    labels: ArrayLike | None = None,
) -> float:
    """ECE over bins of equal width: of one column's class, or with a column for each, of the top choice."""
    if not isinstance(n_bins, int | np.integer) or n_bins < 1:
        raise ValueError(f"n_bins is {n_bins!r}. Give a whole number from 1 up.")
    rows = _checked(y_true, y_proba, sample_weight, labels, pos_label, text_has_order=False)
    return error_of(Calibration.of(*rows, even_edges(n_bins)))


class CalibrationTest(NamedTuple):
    p: float
    """Of straying so far by chance, along a line or in any bend, if the probabilities are right."""
    slope: float
    """Of logistic recalibration. Under 1 the probabilities are too extreme, and over 1 too flat."""
    intercept: float
    """With the slope held at 1. Under 0 they run too high, and over 0 too low."""


def calibration_test(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    pos_label: Any = None,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    unit: ArrayLike | None = None,
) -> CalibrationTest:
    """Test one column's probabilities or, with a column for each class, the confidence in the top choice.

    A weight says how much a row matters, not how many it stands for. Rows with one `unit` belong together.
    """
    truth, scores, _ = _checked(y_true, y_prob, None, labels, pos_label, text_has_order=False)
    weights, units = as_weights(sample_weight, scores), None
    if unit is not None:
        same_shape(units := encode_classes(as_array(unit, "unit"), "unit").codes, truth, "unit", "y_true")
    if obstacle := why_not_probabilities(scores):
        return CalibrationTest(*[Undefined(obstacle)] * 3)
    if scores.ndim == 2:
        truth, scores = top_choice(truth, scores)
    p = miscalibration_p(truth, scores, fitting_edges(scores), Sampling(weight=weights, unit=units))
    return CalibrationTest(p, *recalibration(truth, scores, weights))
