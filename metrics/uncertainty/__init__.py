"""95% confidence intervals for metrics, and paired tests of two models on the same rows."""

from metrics.uncertainty.bootstrap import bootstrap_interval, paired_bootstrap, resample
from metrics.uncertainty.curves import ConfidenceBand, DominanceRange, curve_bands, dominance_ranges
from metrics.uncertainty.delong import delong_interval, delong_test, delong_variance
from metrics.uncertainty.holm import holm
from metrics.uncertainty.interval import ALPHA, Difference, Interval
from metrics.uncertainty.proportions import mcnemar, wilson
from metrics.uncertainty.steps import rank_steps, ranker
from metrics.uncertainty.tally import Tally

__all__ = [
    "ALPHA",
    "ConfidenceBand",
    "Difference",
    "DominanceRange",
    "Interval",
    "Tally",
    "bootstrap_interval",
    "curve_bands",
    "delong_interval",
    "delong_test",
    "delong_variance",
    "dominance_ranges",
    "holm",
    "mcnemar",
    "paired_bootstrap",
    "rank_steps",
    "ranker",
    "resample",
    "wilson",
]
