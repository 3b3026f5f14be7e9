"""A test of whether a ROC AUC differs from 0.5."""

import math


def auc_z_score(auc: float, positives: float, negatives: float) -> float:
    """Return the Mann-Whitney z statistic, without a correction for ties. It is NaN if a class is empty."""
    if not (positives and negatives):
        return math.nan
    return (auc - 0.5) / math.sqrt((positives + negatives + 1) / (12 * positives * negatives))
