"""DeLong's variance of the ROC AUC, and the interval and the paired test that come from it.

Each function takes a boolean truth and scores without NaN. `count` repeats a row; `weight` says how much it
matters, and enters the variance squared, as it does in any weighted mean. Rows with the same `unit` belong
together, and the variance is then Obuchowski's (1997).
"""

import math
from collections.abc import Callable

import numpy as np

from metrics.uncertainty.distributions import t_critical, t_p_value
from metrics.uncertainty.interval import Difference, Interval, Z
from metrics.uncertainty.steps import steps_of
from metrics.uncertainty.tally import FEWEST_UNITS, Tally
from metrics.undefined import Undefined

# With fewer rows of one class than this, the variance is itself too uncertain to be taken at its word.
FEW = 30
_ROUNDING = 1e-28
ONE_SCORE = "every row has the same score"


def too_few_of_a_class(tally: Tally) -> str | None:
    """Why rows whose first column is the truth say nothing about their spread, if so."""
    for name, each in zip(("positive", "negative"), tally.classes, strict=True):
        if each.count < 2:
            return f"there is only one {name} row" if each.count else f"there are no {name} rows"
        if each.rows < 2:
            return f"one {name} row carries most of its class's weight"
        if each.units <= FEWEST_UNITS:
            return f"most of the {name} rows belong to one independent unit"
    return None


def fewest_units(tally: Tally) -> float:
    """The effective units of the class that has fewer."""
    return min(each.units for each in tally.classes)


def delong_variance(
    truth: np.ndarray,
    scores: np.ndarray,
    count: np.ndarray | None = None,
    weight: np.ndarray | None = None,
    unit: np.ndarray | None = None,
) -> float:
    tally = Tally.of([truth, steps_of(truth, scores)], count, weight, unit)
    if reason := too_few_of_a_class(tally):
        return Undefined(reason)
    return _estimate(tally, placements(tally, tally.columns[1]))[1]


def delong_interval(
    truth: np.ndarray,
    scores: np.ndarray,
    count: np.ndarray | None = None,
    weight: np.ndarray | None = None,
    unit: np.ndarray | None = None,
) -> Interval:
    """On the logit scale. Where few rows decide it, it is widened to Newcombe's score interval."""
    return interval_of_steps(Tally.of([truth, steps_of(truth, scores)], count, weight, unit))


def interval_of_steps(tally: Tally) -> Interval:
    """The same, for a tally of the truth and each row's step."""
    if reason := too_few_of_a_class(tally):
        return Interval.absent(reason)
    steps = tally.columns[1]
    if steps.min() == steps.max():
        return Interval.absent(ONE_SCORE)
    auc, variance, freedom = _estimate(tally, placements(tally, steps))
    auc = min(max(auc, 0.0), 1.0)
    sizes = [min(each.rows, each.units) for each in tally.classes]
    if variance < _ROUNDING or auc in (0, 1):
        return Interval(*_newcombe(auc, *sizes), "Newcombe's score interval")
    name, critical = _name(tally), t_critical(freedom)
    logit, reach = math.log(auc / (1 - auc)), critical * math.sqrt(variance) / (auc * (1 - auc))
    low, high = ((1 + math.tanh(end / 2)) / 2 for end in (logit - reach, logit + reach))
    # Near 0 or 1, the area hangs on the handful of rows that are out of order, however many others there are.
    if min(sizes) >= FEW and min(sizes) * min(auc, 1 - auc) >= 2:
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
    """The AUC of the scores `a` minus that of `b`. With few rows of a class, the test is more cautious."""
    tally = Tally.of([truth, steps_of(truth, a), steps_of(truth, b)], count, weight, unit)
    truth, steps_a, steps_b = tally.columns
    if truth.all() or not truth.any():
        reason = str(too_few_of_a_class(tally))
        return Difference.untested(Undefined(reason), reason)
    return gap_in_placements(tally, placements(tally, steps_a) - placements(tally, steps_b))


def gap_in_placements(tally: Tally, gaps: np.ndarray) -> Difference:
    """The same test, from how far apart the two models place each row."""
    value, variance, freedom = _estimate(tally, gaps)
    if too_few := too_few_of_a_class(tally):
        return Difference.untested(value, too_few)
    if variance < _ROUNDING:
        if abs(value) < 1e-12:
            return Difference(0.0, Interval.absent("the two models rank the rows identically"), 1.0)
        return Difference.untested(value, "the difference is constant, so its variance cannot be estimated")
    fewest = min(each.rows for each in tally.classes)
    if fewest < FEW:
        # So few rows may well lack the odd one that the two models place far apart.
        freedom, variance = min(freedom, fewest - 1), variance + (0.2 / fewest) ** 2
    reach = t_critical(freedom) * math.sqrt(variance)
    interval = Interval(max(value - reach, -1.0), min(value + reach, 1.0), f"Paired {_name(tally)}")
    return Difference(value, interval, t_p_value(value / math.sqrt(variance), freedom))


def _name(tally: Tally) -> str:
    return "DeLong" if tally.unit is None else "Obuchowski"


def placements(tally: Tally, steps: np.ndarray) -> np.ndarray:
    """For each row, the share of the other class that it is rightly ordered against; a tie is half."""
    size = int(steps.max()) + 1
    slots = steps + size * tally.columns[0]
    at = np.bincount(slots, tally.mass, 2 * size).reshape(2, size)
    running = at.cumsum(axis=1)
    negatives_above, positives_above = (running - at / 2) / running[:, -1:]
    return np.concatenate([positives_above, 1 - negatives_above])[slots]


def _estimate(tally: Tally, placed: np.ndarray) -> tuple[float, float, float]:
    """The mean that both classes' placements have, its variance, and that variance's degrees of freedom."""
    positives = tally.classes[0]
    mean, variance = float(np.average(placed[positives.at], weights=positives.mass)), 0.0
    if tally.unit is not None:
        return mean, *_between_units(tally, placed - mean)
    for each in tally.classes:
        spread = np.sum(each.squares * (placed[each.at] - mean) ** 2)
        pairs = each.mass.sum() ** 2 - each.squares.sum()
        variance += float(spread / pairs) if pairs > 0 else math.nan
    return mean, variance, math.inf


def _between_units(tally: Tally, deviations: np.ndarray) -> tuple[float, float]:
    """Each class's variance from its units' sums plus twice their covariance; and Satterthwaite's freedom."""
    sides = (tally.columns[0], ~tally.columns[0])
    a, b = (tally.by_unit(deviations * among) / tally.mass[among].sum() for among in sides)
    units = np.array([*(np.count_nonzero(tally.by_unit(among)) for among in sides), len(a)])
    terms = np.array([a @ a, b @ b, 2 * a @ b]) * units / np.maximum(units - 1, 1)
    own = np.maximum([tally.effective_units(among) - 1 for among in sides], 1)
    freedom = terms[:2].sum() ** 2 / (terms[:2] ** 2 / own).sum() if terms.any() else math.inf
    return float(terms.sum()), max(min(float(freedom), tally.effective_units() - 1), 1)


def _newcombe(auc: float, positives: float, negatives: float) -> tuple[float, float]:
    """The areas that could have given `auc`, each judged by Hanley and McNeil's variance at that area."""

    def plausible(area: float) -> bool:
        ties_to_others = ((positives + negatives) / 2 - 1) * ((1 - area) / (2 - area) + area / (1 + area))
        return (area - auc) ** 2 <= Z**2 * area * (1 - area) * (1 + ties_to_others) / (positives * negatives)

    return _bisect(plausible, inside=auc, outside=0.0), _bisect(plausible, inside=auc, outside=1.0)


def _bisect(holds: Callable[[float], bool], *, inside: float, outside: float) -> float:
    """Return the point between `inside` and `outside` at which `holds` stops being true."""
    for _ in range(50):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return inside
