"""How many of the positives are found by working down the ranking, and how much better than chance."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from metrics.counts import NO_POSITIVES
from metrics.ranking import Ranking


class Gains(NamedTuple):
    flagged: np.ndarray
    """Shares of all rows, taken from the top."""
    found: np.ndarray
    """The share of the positives that is among them."""
    lift: np.ndarray
    """`found / flagged`: how many times more than a random pick finds."""


def gains(ranking: Ranking, shares: ArrayLike) -> Gains:
    """Gains and lift at these shares of the rows. Part of a tie finds its part of the tie's positives."""
    flagged = np.asarray(shares, dtype=np.float64)
    if not ranking.positives:
        raise ValueError(f"Gains and lift are undefined because {NO_POSITIVES}. Check the positive class.")
    if not np.all((flagged > 0) & (flagged <= 1)):
        raise ValueError("Each fraction of rows must be greater than 0 and at most 1. Pass 10% as 0.1.")
    rows = np.append(0, ranking.flagged)
    found = np.interp(flagged * rows[-1], rows, np.append(0, ranking.tp)) / ranking.positives
    return Gains(flagged, found, found / flagged)
