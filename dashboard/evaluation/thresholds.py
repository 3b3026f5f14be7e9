"""Where a threshold starts, and where a rule puts it."""

import math

import numpy as np

from dashboard.display import formatting
from dashboard.display.thresholds import roundest, threshold_text, track_ends
from dashboard.evaluation.cache import cached
from dashboard.evaluation.core import Evaluation
from dashboard.findings import Finding
from dashboard.settings import read_rule
from metrics import rules
from metrics.ranking import Ranking, break_even


def usual_threshold(ranking: Ranking) -> float:
    """0.5 for probabilities, 0 for scores on both sides of zero, the BEP's for anything else."""
    low, high = ranking.thresholds[-1], ranking.thresholds[0]
    if low >= 0 and high <= 1:
        return 0.5
    if low < 0 < high:
        return 0.0
    if not ranking.positives:
        return track_ends(ranking)[1]
    return nearest_finite(ranking, break_even(ranking).threshold)


def nearest_finite(ranking: Ranking, threshold: float) -> float:
    return threshold if math.isfinite(threshold) else track_ends(ranking)[threshold > 0]


def threshold_behind(flagged: np.ndarray, scores: np.ndarray, ranking: Ranking) -> float | None:
    """A short threshold that flags just these of the ranking's scores, if there is one."""
    top_unflagged = float(scores.max(where=~flagged, initial=-math.inf))
    least_flagged = float(scores.min(where=flagged, initial=math.inf))
    if top_unflagged >= least_flagged:
        return None
    return roundest(top_unflagged, min(least_flagged, track_ends(ranking)[1]))


def reproduces_labels(threshold: float) -> Finding:
    text = f"The file's predicted labels amount to a threshold of {formatting.exact(threshold)}."
    return Finding.note("threshold-from-labels", text)


@cached
def choice_of(evaluation: Evaluation, rule: str) -> rules.Choice:
    return rules.choose(evaluation.ranking, read_rule(rule))


def threshold_shown(evaluation: Evaluation) -> str:
    return threshold_text(evaluation.ranking, evaluation.threshold)
