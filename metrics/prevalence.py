"""The same model where positives are rarer or commoner."""

from metrics.counts import NO_NEGATIVES, NO_POSITIVES
from metrics.ranking import Ranking


def at_prevalence(ranking: Ranking, share: float) -> Ranking:
    """Reweight the classes so that `share` of the same total is positive.

    Each class keeps its scores, so recall, the false positive rate and the ROC curve stay as they are.
    """
    if not 0 < share < 1:
        raise ValueError(f"A prevalence of {share:g} is impossible here. Give a share between 0 and 1.")
    if not ranking.positives or not ranking.negatives:
        reason = NO_NEGATIVES if ranking.positives else NO_POSITIVES
        raise ValueError(f"The prevalence cannot be changed, as {reason}. Use rows of both classes.")
    total = ranking.positives + ranking.negatives
    return Ranking(
        ranking.thresholds,
        ranking.tp * (share * total / ranking.positives),
        ranking.fp * ((1 - share) * total / ranking.negatives),
    )
