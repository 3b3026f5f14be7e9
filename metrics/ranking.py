"""Rows sorted by score, once. Every curve, area and threshold reads the running counts."""

import bisect
import operator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from metrics.counts import NO_POSITIVES, Counts, missing_class, weighing_something
from metrics.undefined import Undefined

ROUNDING = 1e-12
"""Sums of weights that differ by less than this share are the same sum."""

CURVE_DETAIL = 200
"""Straight pieces drawn for a bend that spans the whole precision-recall plot."""


@dataclass(frozen=True, eq=False)
class Ranking:
    """`tp[i]` positive and `fp[i]` negative rows have a score of `thresholds[i]` or more."""

    thresholds: np.ndarray
    """The distinct scores, highest first."""
    tp: np.ndarray
    fp: np.ndarray
    reach: np.ndarray | None = None
    """Where scores were grouped: those at `thresholds[i]` may really lie anywhere up to `reach[i]`."""

    @classmethod
    def of(cls, truth: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """From a boolean array and scores without NaN. A row that weighs nothing is not there."""
        scores = np.asarray(scores, dtype=np.float64)
        if weights is None:
            scores, tp = _sort_with_truth(truth, scores)
            np.cumsum(tp, out=tp)
            fp = np.arange(1, len(tp) + 1)
            fp -= tp
        else:
            truth, scores, weights = weighing_something(truth, scores, weights)
            order = np.argsort(scores)[::-1]
            scores, fp = scores[order], weights[order].astype(np.float64, copy=False)
            tp = fp * truth[order]
            fp -= tp
            np.cumsum(tp, out=tp)
            np.cumsum(fp, out=fp)
        ends = ends_of_runs(scores)
        return cls(scores[ends], tp[ends], fp[ends])

    @property
    def positives(self) -> float:
        return self.tp[-1].item() if len(self.tp) else 0

    @property
    def negatives(self) -> float:
        return self.fp[-1].item() if len(self.fp) else 0

    @property
    def total(self) -> float:
        return self.positives + self.negatives

    @property
    def flagged(self) -> np.ndarray:
        return self.tp + self.fp

    def counts_at(self, threshold: float) -> Counts:
        """The counts where the rows with `score >= threshold` are flagged."""
        reached = bisect.bisect_right(self.thresholds, -threshold, key=operator.neg)
        tp, fp = (self.tp[reached - 1].item(), self.fp[reached - 1].item()) if reached else (0, 0)
        return Counts(tp, fp, self.positives - tp, self.negatives - fp)


def ends_of_runs(ordered: np.ndarray) -> np.ndarray | slice:
    """An index of the last of each run of equal values; without ties, one that copies nothing."""
    last = np.ones(len(ordered), dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=last[:-1])
    return slice(None) if last.all() else np.flatnonzero(last)


def _sort_with_truth(truth: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The scores from highest to lowest, and each one's truth as 0 or 1.

    Sorting values is several times faster than `argsort`. Floats of one sign order as their bits do, so
    shifting the sign out frees a bit for the truth to ride in, and loses nothing.
    """
    keys = scores.view(np.uint64) << np.uint64(1)
    keys |= truth
    below_zero = scores < 0
    split = len(keys) - np.count_nonzero(below_zero)
    if split < len(keys):
        keys = np.concatenate([keys.compress(~below_zero), keys.compress(below_zero)])
    upper, lower = keys[:split], keys[split:]
    np.invert(upper, out=upper)  # Inverted, the largest sorts first.
    upper.sort()
    np.invert(upper, out=upper)
    lower.sort()
    hits = (keys & np.uint64(1)).view(np.int64)
    keys >>= np.uint64(1)
    ordered = keys.view(np.float64)
    ordered[split:] *= -1
    return ordered, hits


def _rises(ranking: Ranking) -> tuple[np.ndarray, np.ndarray]:
    """The positions where recall rises, and the true positives gained at each."""
    gained = np.diff(ranking.tp, prepend=0)
    at = np.flatnonzero(gained > 0)
    return at, gained[at]


def roc_auc(ranking: Ranking) -> float:
    """The chance that a positive row outranks a negative one; a tie counts as half."""
    if reason := missing_class(ranking.positives, ranking.negatives):
        return Undefined(reason)
    tp, fp = ranking.tp, ranking.fp
    widths = fp[1:] - fp[:-1]
    twice_the_area = fp[0] * tp[0] + widths @ tp[1:] + widths @ tp[:-1]
    return min(twice_the_area.item() / (2 * ranking.positives * ranking.negatives), 1.0)


def gini(ranking: Ranking) -> float:
    """AUC stretched so that chance is 0."""
    area = roc_auc(ranking)
    return area if isinstance(area, Undefined) else 2 * area - 1


def average_precision(ranking: Ranking) -> float:
    """The mean, over the positive rows, of the precision where each is first flagged."""
    if not ranking.positives:
        return Undefined(NO_POSITIVES)
    at, gained = _rises(ranking)
    tp = ranking.tp[at]
    return min(float(np.sum(gained * (tp / (tp + ranking.fp[at]))) / ranking.positives), 1.0)


def pr_auc(ranking: Ranking) -> float:
    """The exact area under the precision-recall curve, on which a tie's rows arrive in proportion."""
    if not ranking.positives:
        return Undefined(NO_POSITIVES)
    at, gained = _rises(ranking)
    tp, fp = ranking.tp[at - 1], ranking.fp[at - 1]
    if at[0] == 0:
        tp[0] = fp[0] = 0
    before, added = tp + fp, gained + (ranking.fp[at] - fp)
    # Across a step, precision is (tp + purity·x) / (before + x) for x from 0 to `added`. Integrate that.
    purity = gained / added
    growth = np.log1p(np.divide(added, before, out=np.zeros(len(at)), where=before > 0))
    area = np.sum(purity * (gained + (tp - purity * before) * growth))
    return min(max(float(area / ranking.positives), 0.0), 1.0)


class BreakEven(NamedTuple):
    """Where precision equals recall. Inside a tie no threshold reaches it, and `exact` is false."""

    value: float
    threshold: float
    exact: bool


def break_even(ranking: Ranking) -> BreakEven:
    """The point where as many rows are flagged as are positive."""
    positives, tp, fp = ranking.positives, ranking.tp, ranking.fp
    if not positives:
        return BreakEven(Undefined(NO_POSITIVES), Undefined(NO_POSITIVES), False)
    slack = ROUNDING * positives
    at = bisect.bisect_left(range(len(tp)), positives - slack, key=lambda i: tp[i] + fp[i])
    threshold, flagged = float(ranking.thresholds[at]), tp[at] + fp[at]
    if flagged <= positives + slack:
        return BreakEven(float(tp[at] / positives), threshold, True)
    tp_before, before = (tp[at - 1], tp[at - 1] + fp[at - 1]) if at else (0, 0)
    caught = tp_before + (tp[at] - tp_before) * (positives - before) / (flagged - before)
    return BreakEven(float(caught / positives), threshold, False)


def _shares(running: np.ndarray, whole: float) -> np.ndarray:
    """0 and then `running / whole`; NaN throughout where there is no whole."""
    shares = np.zeros(len(running) + 1)
    if whole:
        np.divide(running, whole, out=shares[1:])
    else:
        shares.fill(np.nan)
    return shares


def roc_points(ranking: Ranking) -> tuple[np.ndarray, np.ndarray]:
    """False and true positive rates: (0, 0), then a point for each threshold. NaN for an absent class."""
    return _shares(ranking.fp, ranking.negatives), _shares(ranking.tp, ranking.positives)


def pr_points(ranking: Ranking) -> tuple[np.ndarray, np.ndarray]:
    """Recall and precision to join with straight lines, from recall 0. Empty without positive rows.

    Between two thresholds the true path is curved, so points are added where the bend would show.
    """
    if not ranking.positives:
        return np.empty(0), np.empty(0)
    tp, flagged = ranking.tp, ranking.flagged
    recall, precision = _shares(tp, ranking.positives), np.empty(len(tp) + 1)
    np.divide(tp, flagged, out=precision[1:])
    precision[0] = precision[1]

    bend = np.diff(recall[1:])
    bend *= np.diff(precision[1:])
    bent = np.flatnonzero(np.abs(bend, out=bend) > CURVE_DETAIL**-2)
    extra = (CURVE_DETAIL * np.sqrt(bend[bent])).astype(np.intp)
    start = np.repeat(bent, extra)
    nth = np.arange(1, len(start) + 1) - np.repeat(np.cumsum(extra) - extra, extra)
    # Precision moves fastest where few rows are flagged, so the points are spaced geometrically.
    low, high = flagged[start], flagged[start + 1]
    inside = low * (high / low) ** (nth / np.repeat(extra + 1, extra))
    caught = tp[start] + (tp[start + 1] - tp[start]) * (inside - low) / (high - low)
    del bend, flagged
    recall = np.insert(recall, start + 2, caught / ranking.positives)
    return recall, np.insert(precision, start + 2, caught / inside)
