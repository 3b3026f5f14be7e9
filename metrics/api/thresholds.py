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
from metrics.costs import CostCurve
from metrics.counts import drop_zero_weights
from metrics.guarantees import choose_with_guarantee
from metrics.probability import why_not_probabilities
from metrics.ranking import Ranking
from metrics.rules import Choice, choose, choose_lowest_cost, parse_rule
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
    """Choose a decision threshold by a rule, such as the best F1 or a minimum precision.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        True binary labels.
    y_score : array-like of shape (n_samples,)
        Scores of the positive class. A sample is predicted positive if `score >= threshold`.
    rule : str
        One of "bep", "f1", "fbeta:2", "youden", "knee", "cost:FP,FN", "cost:FP,FN,TP,TN", "expected:FP,FN",
        "precision:0.9", "recall:0.8", "specificity:0.99", "fpr:0.01", "top:100" and "top:5%", with your own
        numbers. The costs of "expected" must be fixed. See docs/decide.md.
    pos_label : label, default=None
        The positive class. It is required unless the labels are {0, 1} or {-1, 1}.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.
    sample_count : array-like of shape (n_samples,), default=None
        Integer frequency weights: the number of samples that each row represents.
    confidence : float, default=None
        For a limit on precision, recall, specificity or the false positive rate, the confidence level (such
        as 0.95) with which it must hold on new data. No guarantee is available with `sample_weight`.
    amounts : mapping of str to array-like, default=None
        The non-negative columns that a cost rule such as "cost:10,amount" refers to.

    Returns
    -------
    Choice
        The `threshold`, whether the rule was `met`, and a `note` that explains an unusual result.

    Examples
    --------
    >>> from metrics import choose_threshold
    >>> choice = choose_threshold([1, 0, 1, 0], [0.9, 0.7, 0.4, 0.2], "precision:0.6")
    >>> choice.threshold, choice.met
    (0.4, True)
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
        return choose_with_guarantee(ranking, parsed, confidence, weighted=weights is not None)
    if not parsed.costs or not parsed.costs.columns:
        return choose(ranking, parsed)
    if parsed.kind == "expected":
        raise ValueError(
            f"The rule '{rule}' has no single threshold, because its costs vary by row. Use "
            f"'{parsed.costs.rule}' for the best single threshold, or pass this rule to breakeven.evaluate."
        )
    sums = {}
    for name in parsed.costs.columns:
        if amounts is None or name not in amounts:
            raise ValueError(f"The rule '{rule}' uses column '{name}'. Pass it in amounts.")
        values = as_numbers(amounts[name], name, table=False)
        check_same_length(values, scores, name, "y_score")
        if (values < 0).any():
            raise ValueError(f"'{name}' contains a negative amount. Correct it, or remove that row.")
        sums[name] = Ranking.of(truth, scores, values if total_weight is None else values * total_weight)
    return choose_lowest_cost(CostCurve(ranking, parsed.costs, sums))


def net_benefit(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    threshold: float,
    *,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float = math.nan,
) -> float:
    """Compute the net benefit at one threshold, as in decision curve analysis.

    With threshold t and n samples, the net benefit is TP / n - FP / n * t / (1 - t).

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        True binary labels.
    y_prob : array-like of shape (n_samples,)
        Predicted probabilities of the positive class.
    threshold : float
        The probability at or above which a sample is treated as positive.
    pos_label : label, default=None
        The positive class. It is required unless the labels are {0, 1} or {-1, 1}.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.
    replace_undefined_by : float, default=nan
        The value to return if the result is undefined. By default it is an `Undefined` NaN.

    Returns
    -------
    float
        The net benefit in true positives per sample. It is undefined if the threshold is 1, or if the scores
        are not valid probabilities.

    Examples
    --------
    >>> from metrics import net_benefit
    >>> net_benefit([1, 1, 0, 0], [0.9, 0.6, 0.7, 0.1], threshold=0.5)
    0.25
    """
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
    """Compute the positive and negative likelihood ratios of a binary classifier.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        True binary labels.
    y_pred : array-like of shape (n_samples,)
        Predicted binary labels.
    labels : array-like of shape (2,), default=None
        The negative and positive classes, in that order. By default, the greater label is positive.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.
    replace_undefined_by : 1, nan or dict, default=nan
        The value of LR+ if there are no false positives, and of LR- if there are no true negatives. A dict
        such as `{"LR+": 10, "LR-": 0.1}` sets them separately.

    Returns
    -------
    lr_positive : float
        Recall divided by the false positive rate.
    lr_negative : float
        The false negative rate divided by specificity.

    Examples
    --------
    >>> from metrics import class_likelihood_ratios
    >>> class_likelihood_ratios([1, 1, 1, 1, 0, 0], [1, 1, 1, 0, 1, 0])
    (1.5, 0.5)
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
