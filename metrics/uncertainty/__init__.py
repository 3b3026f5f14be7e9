"""How far to trust a metric: 95% intervals, and paired tests of two models on the same rows."""

from metrics.uncertainty.bootstrap import bootstrap_interval, paired_bootstrap, resample
from metrics.uncertainty.curves import Band, Lead, curve_bands, leads
from metrics.uncertainty.delong import delong_interval, delong_test, delong_variance
from metrics.uncertainty.holm import holm
from metrics.uncertainty.interval import ALPHA, Difference, Interval
from metrics.uncertainty.shares import mcnemar, weighted_wilson, wilson
from metrics.uncertainty.steps import ranker, steps_of
from metrics.uncertainty.tally import Tally

__all__ = [
    "ALPHA",
    "Band",
    "Difference",
    "Interval",
    "Lead",
    "Tally",
    "bootstrap_interval",
    "curve_bands",
    "delong_interval",
    "delong_test",
    "delong_variance",
    "holm",
    "leads",
    "mcnemar",
    "paired_bootstrap",
    "ranker",
    "resample",
    "steps_of",
    "weighted_wilson",
    "wilson",
]
