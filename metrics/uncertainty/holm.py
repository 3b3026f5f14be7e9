"""Holm's correction, for asking several questions of the same rows."""

import math
from collections.abc import Sequence


def holm(p_values: Sequence[float]) -> list[float]:
    """The corrected p-values, in the order given. An undefined one stays so, and does not count as a test."""
    if any(p < 0 or p > 1 for p in p_values):
        raise ValueError("Every p-value must be between 0 and 1.")
    corrected = list(p_values)
    tested = sorted((p, place) for place, p in enumerate(corrected) if not math.isnan(p))
    highest = 0.0
    for rank, (p, place) in enumerate(tested):
        highest = max(highest, min(1.0, (len(tested) - rank) * p))
        corrected[place] = highest
    return corrected
