"""Reweighting a ranking to a different prevalence."""

from metrics.counts import missing_class_reason
from metrics.ranking import Ranking


def at_prevalence(ranking: Ranking, share: float) -> Ranking:
    """Reweight the classes so that the prevalence is `share` and the total weight is unchanged.

    Each class keeps its scores, so recall, the false positive rate and the ROC curve do not change.
    """
    if not 0 < share < 1:
        raise ValueError(f"Invalid prevalence {share:g}. It must be greater than 0 and less than 1.")
    if reason := missing_class_reason(ranking.positives, ranking.negatives):
        raise ValueError(f"The prevalence cannot be changed because {reason}. Include rows of both classes.")
    total = ranking.total
    return Ranking(
        ranking.thresholds,
        ranking.tp * (share * total / ranking.positives),
        ranking.fp * ((1 - share) * total / ranking.negatives),
    )
