"""Error bounds for a ranking whose scores were rounded down into groups."""

from dataclasses import replace

import numpy as np

from metrics.ranking import (
    Ranking,
    average_precision,
    break_even,
    equal_error_rate,
    gini,
    partial_auc,
    pr_auc,
    roc_auc,
)


def with_upper_bounds(ranking: Ranking, scores: np.ndarray, upper: np.ndarray) -> Ranking:
    """Return the ranking of `scores` with an upper bound for each group, taken from `upper`."""
    ascending = ranking.thresholds[::-1]
    bounds, positions = ascending.copy(), np.searchsorted(ascending, scores).clip(max=len(ascending) - 1)
    is_ranked = ascending[positions] == scores
    np.maximum.at(bounds, positions[is_ranked], upper[is_ranked])
    return replace(ranking, upper_bounds=bounds[::-1])


def is_exact_at(ranking: Ranking, threshold: float) -> bool:
    """Return whether the threshold splits no group, so that the counts at it are exact."""
    below = len(ranking.thresholds) - np.searchsorted(ranking.thresholds[::-1], threshold)
    return (
        ranking.upper_bounds is None
        or below == len(ranking.upper_bounds)
        or bool(ranking.upper_bounds[below] <= threshold)
    )


def _split_groups(ranking: Ranking, positives_first: bool) -> Ranking:
    """Return the best-case or worst-case ranking, in which one class comes first within each group."""
    cut = np.flatnonzero(ranking.upper_bounds != ranking.thresholds)
    tp_before, fp_before = (np.concatenate([[0], counts])[cut] for counts in (ranking.tp, ranking.fp))
    ahead = (ranking.tp[cut], fp_before) if positives_first else (tp_before, ranking.fp[cut])
    tp, fp = np.insert(ranking.tp, cut, ahead[0]), np.insert(ranking.fp, cut, ahead[1])
    non_empty = np.diff(tp + fp, prepend=0) > 0
    return Ranking(-np.arange(non_empty.sum(), dtype=float), tp[non_empty], fp[non_empty])


def error_bounds(ranking: Ranking) -> dict[str, float]:
    """Return each ranking metric's maximum error due to grouping, by catalogue key. NaN means undefined."""
    if ranking.upper_bounds is None:
        return {}
    worst, best = _split_groups(ranking, positives_first=False), _split_groups(ranking, positives_first=True)
    # Within a run of positives, average precision uses the highest precision and PR AUC uses the mean.
    precision = pr_auc(worst), average_precision(best)
    spans = {
        "roc_auc": (roc_auc(ranking), roc_auc(worst), roc_auc(best)),
        "gini": (gini(ranking), gini(worst), gini(best)),
        "partial_auc": (partial_auc(ranking), partial_auc(worst), partial_auc(best)),
        "eer": (equal_error_rate(ranking), equal_error_rate(best), equal_error_rate(worst)),
        "average_precision": (average_precision(ranking), *precision),
        "pr_auc": (pr_auc(ranking), *precision),
        "bep": (break_even(ranking).value, break_even(worst).value, break_even(best).value),
    }
    return {key: max(value - low, high - value) for key, (value, low, high) in spans.items()}
