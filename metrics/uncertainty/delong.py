"""DeLong's variance of the ROC AUC, with the confidence interval and paired test based on it.

Each function takes boolean labels and scores without NaN. `count` holds frequency weights. `weight` holds
sample weights, which enter the variance squared. If `unit` gives cluster codes, the variance is Obuchowski's
(1997).
"""

import math
from collections.abc import Callable

import numpy as np

from metrics.uncertainty.distributions import t_critical, t_p_value
from metrics.uncertainty.interval import Difference, Interval, Z
from metrics.uncertainty.steps import rank_steps
from metrics.uncertainty.tally import MIN_EFFECTIVE_UNITS, Tally
from metrics.undefined import Undefined

# If a class has fewer rows than this, the variance estimate is itself unreliable.
_SMALL_CLASS = 30
_ZERO_VARIANCE = 1e-28
CONSTANT_SCORES = "every row has the same score"


def small_class_reason(tally: Tally) -> str | None:
    """Return the reason that a class is too small to estimate a variance, or None. Column 0 is the label."""
    for name, subset in zip(("positive", "negative"), tally.classes, strict=True):
        if subset.count < 2:
            return f"there is only one {name} row" if subset.count else f"there are no {name} rows"
        if subset.rows < 2:
            return f"one {name} row carries most of its class's weight"
        if subset.units <= MIN_EFFECTIVE_UNITS:
            return f"most of the {name} rows belong to one independent unit"
    return None


def min_class_units(tally: Tally) -> float:
    """Return the smaller of the two classes' effective numbers of independent units."""
    return min(subset.units for subset in tally.classes)


def delong_variance(
    truth: np.ndarray,
    scores: np.ndarray,
    count: np.ndarray | None = None,
    weight: np.ndarray | None = None,
    unit: np.ndarray | None = None,
) -> float:
    tally = Tally.of([truth, rank_steps(truth, scores)], count, weight, unit)
    if reason := small_class_reason(tally):
        return Undefined(reason)
    return _estimate(tally, placements(tally, tally.columns[1]))[1]


def delong_interval(
    truth: np.ndarray,
    scores: np.ndarray,
    count: np.ndarray | None = None,
    weight: np.ndarray | None = None,
    unit: np.ndarray | None = None,
) -> Interval:
    """Compute DeLong's 95% confidence interval for the ROC AUC, on the logit scale.

    For a small class, or an AUC near 0 or 1, it is widened to include Newcombe's score interval.

    Parameters
    ----------
    truth : ndarray of bool, shape (n_samples,)
        True labels, where True is the positive class.
    scores : ndarray of shape (n_samples,)
        Scores of the positive class, without NaN.
    count : ndarray of shape (n_samples,), default=None
        Frequency weights: the number of samples that each row represents.
    weight : ndarray of shape (n_samples,), default=None
        Sample weights. A weighted row is still one observation.
    unit : ndarray of int, shape (n_samples,), default=None
        Cluster codes for samples that are not independent.

    Returns
    -------
    Interval
        The bounds `low` and `high`. If none can be computed, the interval is falsy and has a `reason`.

    Examples
    --------
    >>> from metrics.uncertainty import delong_interval
    >>> import numpy as np
    >>> truth = np.arange(200) % 2 == 1
    >>> interval = delong_interval(truth, np.arange(200) + 60.0 * truth)  # The AUC is 0.76.
    >>> round(interval.low, 1), round(interval.high, 1)
    (0.7, 0.8)
    """
    return tally_auc_interval(Tally.of([truth, rank_steps(truth, scores)], count, weight, unit))


def tally_auc_interval(tally: Tally) -> Interval:
    """Return the DeLong interval from a tally of labels and rank steps."""
    if reason := small_class_reason(tally):
        return Interval.undefined(reason)
    steps = tally.columns[1]
    if steps.min() == steps.max():
        return Interval.undefined(CONSTANT_SCORES)
    auc, variance, df = _estimate(tally, placements(tally, steps))
    auc = min(max(auc, 0.0), 1.0)
    sizes = [min(subset.rows, subset.units) for subset in tally.classes]
    if variance < _ZERO_VARIANCE or auc in (0, 1):
        return Interval(*_newcombe(auc, *sizes), "Newcombe's score interval")
    name, critical = _method_name(tally), t_critical(df)
    logit, margin = math.log(auc / (1 - auc)), critical * math.sqrt(variance) / (auc * (1 - auc))
    low, high = ((1 + math.tanh(end / 2)) / 2 for end in (logit - margin, logit + margin))
    # Near 0 or 1, the AUC depends on the few misranked rows, regardless of the sample size.
    if min(sizes) >= _SMALL_CLASS and min(sizes) * min(auc, 1 - auc) >= 2:
        return Interval(low, high, f"{name} (logit scale)")
    wide_low, wide_high = _newcombe(auc, *sizes)
    return Interval(min(low, wide_low), max(high, wide_high), f"{name} (with a small-sample correction)")


def delong_test(
    truth: np.ndarray,
    a: np.ndarray,
    b: np.ndarray,
    count: np.ndarray | None = None,
    weight: np.ndarray | None = None,
    unit: np.ndarray | None = None,
) -> Difference:
    """Run DeLong's paired test of the difference between two models' ROC AUCs.

    The test is more conservative if a class has fewer than 30 samples.

    Parameters
    ----------
    truth : ndarray of bool, shape (n_samples,)
        True labels, where True is the positive class.
    a : ndarray of shape (n_samples,)
        The first model's scores, without NaN.
    b : ndarray of shape (n_samples,)
        The second model's scores, without NaN.
    count : ndarray of shape (n_samples,), default=None
        Frequency weights: the number of samples that each row represents.
    weight : ndarray of shape (n_samples,), default=None
        Sample weights. A weighted row is still one observation.
    unit : ndarray of int, shape (n_samples,), default=None
        Cluster codes for samples that are not independent.

    Returns
    -------
    Difference
        The AUC of `a` minus that of `b` as `value`, its 95% `interval`, and the two-sided `p`.

    Examples
    --------
    >>> from metrics.uncertainty import delong_test
    >>> import numpy as np
    >>> truth, noise = np.arange(200) % 2 == 1, np.arange(200.0)
    >>> difference = delong_test(truth, noise + 60 * truth, noise)
    >>> round(difference.value, 2), difference.p < 0.05
    (0.25, True)
    """
    tally = Tally.of([truth, rank_steps(truth, a), rank_steps(truth, b)], count, weight, unit)
    truth, steps_a, steps_b = tally.columns
    if truth.all() or not truth.any():
        reason = str(small_class_reason(tally))
        return Difference.untested(Undefined(reason), reason)
    return placement_difference_test(tally, placements(tally, steps_a) - placements(tally, steps_b))


def placement_difference_test(tally: Tally, differences: np.ndarray) -> Difference:
    """Run DeLong's paired test on the per-row differences between two models' placement values."""
    value, variance, df = _estimate(tally, differences)
    if reason := small_class_reason(tally):
        return Difference.untested(value, reason)
    if variance < _ZERO_VARIANCE:
        if abs(value) < 1e-12:
            return Difference(0.0, Interval.undefined("the two models rank the rows identically"), 1.0)
        return Difference.untested(value, "the difference is constant, so its variance cannot be estimated")
    smaller_class = min(subset.rows for subset in tally.classes)
    if smaller_class < _SMALL_CLASS:
        # A sample this small may miss the rare rows that the two models rank very differently.
        df, variance = min(df, smaller_class - 1), variance + (0.2 / smaller_class) ** 2
    margin = t_critical(df) * math.sqrt(variance)
    interval = Interval(max(value - margin, -1.0), min(value + margin, 1.0), f"Paired {_method_name(tally)}")
    return Difference(value, interval, t_p_value(value / math.sqrt(variance), df))


def _method_name(tally: Tally) -> str:
    return "DeLong" if tally.unit is None else "Obuchowski"


def placements(tally: Tally, steps: np.ndarray) -> np.ndarray:
    """Return the fraction of the other class against which each row is ranked correctly. Ties count half."""
    size = int(steps.max()) + 1
    slots = steps + size * tally.columns[0]
    by_step = np.bincount(slots, tally.total_weight, 2 * size).reshape(2, size)
    cumulative = by_step.cumsum(axis=1)
    negatives_above, positives_above = (cumulative - by_step / 2) / cumulative[:, -1:]
    return np.concatenate([positives_above, 1 - negatives_above])[slots]


def _estimate(tally: Tally, values: np.ndarray) -> tuple[float, float, float]:
    """Return the mean placement value, its variance, and the degrees of freedom of that variance."""
    positives = tally.classes[0]
    mean, variance = float(np.average(values[positives.indices], weights=positives.mass)), 0.0
    if tally.unit is not None:
        return mean, *_clustered_variance(tally, values - mean)
    for subset in tally.classes:
        sum_of_squares = np.sum(subset.squares * (values[subset.indices] - mean) ** 2)
        pairs = subset.mass.sum() ** 2 - subset.squares.sum()
        variance += float(sum_of_squares / pairs) if pairs > 0 else math.nan
    return mean, variance, math.inf


def _clustered_variance(tally: Tally, deviations: np.ndarray) -> tuple[float, float]:
    """Return Obuchowski's clustered variance and its Satterthwaite degrees of freedom."""
    masks = (tally.columns[0], ~tally.columns[0])
    a, b = (tally.by_unit(deviations * mask) / tally.total_weight[mask].sum() for mask in masks)
    units = np.array([*(np.count_nonzero(tally.by_unit(mask)) for mask in masks), len(a)])
    terms = np.array([a @ a, b @ b, 2 * a @ b]) * units / np.maximum(units - 1, 1)
    class_df = np.maximum([tally.effective_units(mask) - 1 for mask in masks], 1)
    df = terms[:2].sum() ** 2 / (terms[:2] ** 2 / class_df).sum() if terms.any() else math.inf
    return float(terms.sum()), max(min(float(df), tally.effective_units() - 1), 1)


def _newcombe(auc: float, positives: float, negatives: float) -> tuple[float, float]:
    """Return Newcombe's score interval, which uses Hanley and McNeil's variance at each candidate AUC."""

    def plausible(area: float) -> bool:
        covariance_terms = ((positives + negatives) / 2 - 1) * ((1 - area) / (2 - area) + area / (1 + area))
        return (area - auc) ** 2 <= Z**2 * area * (1 - area) * (1 + covariance_terms) / (
            positives * negatives
        )

    return _bisect(plausible, inside=auc, outside=0.0), _bisect(plausible, inside=auc, outside=1.0)


def _bisect(holds: Callable[[float], bool], *, inside: float, outside: float) -> float:
    """Return the point between `inside` and `outside` at which `holds` stops being true."""
    for _ in range(50):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return inside
