"""How far to trust a metric: 95% intervals, and paired tests of two models on the same rows."""

from metrics.uncertainty.holm import holm
from metrics.uncertainty.interval import ALPHA, Difference, Interval
from metrics.uncertainty.shares import mcnemar, weighted_wilson, wilson

__all__ = ["ALPHA", "Difference", "Interval", "holm", "mcnemar", "weighted_wilson", "wilson"]
