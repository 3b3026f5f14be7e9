"""What is still known of a ranking whose scores were rounded down to stops."""

from dataclasses import replace

import numpy as np

from metrics.ranking import Ranking, average_precision, break_even, gini, pr_auc, roc_auc


def with_reach(ranking: Ranking, scores: np.ndarray, upper: np.ndarray) -> Ranking:
    """`ranking` is of `scores`, each of which stands for some up to its `upper`."""
    rising = ranking.thresholds[::-1]
    reach, places = rising.copy(), np.searchsorted(rising, scores).clip(max=len(rising) - 1)
    weighs = rising[places] == scores
    np.maximum.at(reach, places[weighs], upper[weighs])
    return replace(ranking, reach=reach[::-1])


def is_exact_at(ranking: Ranking, threshold: float) -> bool:
    """Whether the threshold cuts through no group."""
    below = len(ranking.thresholds) - np.searchsorted(ranking.thresholds[::-1], threshold)
    return ranking.reach is None or below == len(ranking.reach) or bool(ranking.reach[below] <= threshold)


def _ordered(ranking: Ranking, positives_first: bool) -> Ranking:
    """With each group cut in two, so that one class stands ahead of the other."""
    cut = np.flatnonzero(ranking.reach != ranking.thresholds)
    tp_before, fp_before = (np.concatenate([[0], each])[cut] for each in (ranking.tp, ranking.fp))
    ahead = (ranking.tp[cut], fp_before) if positives_first else (tp_before, ranking.fp[cut])
    tp, fp = np.insert(ranking.tp, cut, ahead[0]), np.insert(ranking.fp, cut, ahead[1])
    grows = np.diff(tp + fp, prepend=0) > 0
    return Ranking(-np.arange(grows.sum(), dtype=float), tp[grows], fp[grows])


def largest_errors(ranking: Ranking) -> dict[str, float]:
    """By catalogue key, how far each area can be from that of the scores themselves. NaN if undefined."""
    if ranking.reach is None:
        return {}
    worst, best = _ordered(ranking, positives_first=False), _ordered(ranking, positives_first=True)
    # Among rows that are all positive, the step sum takes the highest precision, and the area their mean.
    precision = pr_auc(worst), average_precision(best)
    spans = {
        "roc_auc": (roc_auc(ranking), roc_auc(worst), roc_auc(best)),
        "gini": (gini(ranking), gini(worst), gini(best)),
        "average_precision": (average_precision(ranking), *precision),
        "pr_auc": (pr_auc(ranking), *precision),
        "bep": (break_even(ranking).value, break_even(worst).value, break_even(best).value),
    }
    return {key: max(value - low, high - value) for key, (value, low, high) in spans.items()}
