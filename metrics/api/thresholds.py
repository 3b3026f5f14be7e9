"""Threshold selection, net benefit and likelihood ratios."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metrics import counts
from metrics.api.decisions import confusion_matrix
from metrics.api.inputs import as_array, as_numbers, as_weights, check_same_length
from metrics.api.labels import binary_inputs, encode_classes, positive_class
from metrics.costs import Ledger
from metrics.counts import drop_zero_weights
from metrics.floors import choose_safely
from metrics.probability import why_not_probabilities
from metrics.ranking import Ranking
from metrics.rules import Choice, cheapest, choose, parse_rule
from metrics.undefined import Undefined, replace_undefined


def _validate(
    y_true: ArrayLike, y_score: ArrayLike, name: str, pos_label: Any, sample_weight: Any
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    truth, scores = encode_classes(y_true, "y_true"), as_numbers(y_score, name, infinite=True)
    return binary_inputs(truth, positive_class(truth.classes, pos_label), scores, sample_weight)


def choose_threshold(
    y_true: ArrayLike,
    y_score: ArrayLike,
    rule: str,
    *,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
    sample_count: ArrayLike | None = None,
    confidence: float | None = None,
    amounts: Mapping[str, ArrayLike] | None = None,
) -> Choice:
    """The `threshold` a rule such as "f1" or "precision:0.9" picks, whether it is `met`, and a `note`.

    With a `confidence`, a floor is one that the true rate meets. `sample_count` is how many rows each stands
    for, and `amounts` has the columns that a rule such as "cost:10,amount" names.
    """
    truth, scores, weights = _validate(y_true, y_score, "y_score", pos_label, sample_weight)
    parsed, total_weight = parse_rule(rule), weights
    if (count := as_weights(sample_count, scores, "sample_count")) is not None:
        if (count % 1).any():
            raise ValueError(
                "sample_count must contain whole numbers. Pass fractional weights as sample_weight."
            )
        total_weight = count if weights is None else count * weights
    ranking = Ranking.of(truth, scores, total_weight)
    if confidence is not None:
        return choose_safely(ranking, parsed, confidence, weighted=weights is not None)
    if not parsed.costs or not parsed.costs.columns:
        return choose(ranking, parsed)
    sums = {}
    for name in parsed.costs.columns:
        if amounts is None or name not in amounts:
            raise ValueError(f"The rule '{rule}' uses column '{name}'. Pass it in amounts.")
        values = as_numbers(amounts[name], name, table=False)
        check_same_length(values, scores, name, "y_score")
        if (values < 0).any():
            raise ValueError(f"'{name}' contains a negative amount. Correct it, or remove that row.")
        sums[name] = Ranking.of(truth, scores, values if total_weight is None else values * total_weight)
    return cheapest(Ledger(ranking, parsed.costs, sums))


def net_benefit(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    threshold: float,
    *,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float = math.nan,
) -> float:
    """One point of the decision curve: TP/n - FP/n · t/(1 - t), where rows with `y_prob >= t` are treated."""
    if not 0 <= threshold <= 1:
        raise ValueError(f"threshold must be a probability from 0 to 1, not {threshold}.")
    truth, scores, weights = _validate(y_true, y_prob, "y_prob", pos_label, sample_weight)
    if weights is not None:
        truth, scores, weights = drop_zero_weights(truth, scores, weights)
    if reason := why_not_probabilities(scores):
        return replace_undefined(Undefined(reason), replace_undefined_by)
    # float32(0.9) is slightly below float64(0.9), but should still be flagged at a threshold of 0.9.
    dtype = as_array(y_prob, "y_prob").dtype
    flagged = scores >= (dtype.type(threshold) if dtype.kind == "f" else threshold)
    benefit = counts.net_benefit(counts.Counts.of(truth, flagged, weights), threshold)
    return replace_undefined(benefit, replace_undefined_by)


def _replacement_ratios(replacement: Any) -> tuple[Any, Any]:
    """Return the replacements for LR+ and LR-. Each must be NaN or no worse than chance."""
    plus, minus = (
        (replacement.get("LR+"), replacement.get("LR-"))
        if isinstance(replacement, Mapping)
        else (replacement, replacement)
    )
    if not (isinstance(plus, Real) and isinstance(minus, Real)) or plus < 1 or minus < 0 or float(minus) > 1:
        raise ValueError(
            f"Invalid replace_undefined_by {replacement!r}. "
            "Pass 1, NaN, or a dict with 'LR+' of 1 or more and 'LR-' from 0 to 1."
        )
    return plus, minus


def class_likelihood_ratios(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float | Mapping[str, float] = math.nan,
) -> tuple[float, float]:
    """LR+ and LR-. The positive class is the second of `labels`, or else the greater.

    As in scikit-learn, LR+ is replaced only where there is no false positive, and LR- no true negative.
    """
    plus, minus = _replacement_ratios(replace_undefined_by)
    matrix = confusion_matrix(y_true, y_pred, labels=labels, sample_weight=sample_weight)
    if matrix.shape != (2, 2):
        raise ValueError(
            f"Likelihood ratios need two classes, but found {len(matrix)}. Pass the two classes in labels."
        )
    (tn, fp), (fn, tp) = matrix.tolist()
    cells = counts.Counts(tp, fp, fn, tn)
    return (
        replace_undefined(counts.lr_positive(cells), math.nan if fp else plus),
        replace_undefined(counts.lr_negative(cells), math.nan if tn else minus),
    )
