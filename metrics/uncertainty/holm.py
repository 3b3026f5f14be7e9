"""The Holm correction for multiple comparisons."""

import math
from collections.abc import Sequence


def holm(p_values: Sequence[float]) -> list[float]:
    """Return Holm-adjusted p-values in the original order. NaN stays NaN and is not counted as a test."""
    if any(p < 0 or p > 1 for p in p_values):
        raise ValueError("Every p-value must be between 0 and 1.")
    corrected = list(p_values)
    tested = sorted((p, index) for index, p in enumerate(corrected) if not math.isnan(p))
    highest = 0.0
    for rank, (p, index) in enumerate(tested):
        highest = max(highest, min(1.0, (len(tested) - rank) * p))
        corrected[index] = highest
    return corrected
