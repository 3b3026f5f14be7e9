"""Cumulative gains and lift."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from metrics.counts import NO_POSITIVES
from metrics.ranking import Ranking


class Gains(NamedTuple):
    flagged: np.ndarray
    """The fractions of all rows, counted from the highest score."""
    recall: np.ndarray
    """The fraction of the positives among those rows."""
    lift: np.ndarray
    """The ratio of those two fractions: the improvement over random selection."""


def gains(ranking: Ranking, fractions: ArrayLike) -> Gains:
    """Return gains and lift at the given fractions of rows, interpolating linearly within ties."""
    flagged = np.asarray(fractions, dtype=np.float64)
    if not ranking.positives:
        raise ValueError(f"Gains and lift are undefined because {NO_POSITIVES}. Check the positive class.")
    if not np.all((flagged > 0) & (flagged <= 1)):
        raise ValueError("Each fraction of rows must be greater than 0 and at most 1. Pass 10% as 0.1.")
    rows = np.append(0, ranking.flagged)
    recall = np.interp(flagged * rows[-1], rows, np.append(0, ranking.tp)) / ranking.positives
    return Gains(flagged, recall, recall / flagged)
