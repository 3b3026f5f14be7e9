"""Testing two methods over several runs, which are not several samples of new data."""

import math
import statistics
from collections.abc import Sequence

import numpy as np

from metrics.uncertainty.interval import Difference, Interval
from metrics.uncertainty.tails import t_critical, t_tails

_TOO_FEW = "they have fewer than two runs in common"


def corrected_t_test(gaps: Sequence[float], test_over_train: float) -> Difference:
    """Nadeau and Bengio's (2003) test of a mean gap, over runs that each split the same rows again.

    `test_over_train` is a run's test rows over its training rows. At 0 it is the plain paired t-test.
    """
    if len(gaps) < 2:
        return Difference.untested(gaps[0] if gaps else math.nan, _TOO_FEW)
    variance = statistics.variance(gaps) * (1 / len(gaps) + test_over_train)
    method = "Corrected t, over runs" if test_over_train else "Paired t, over runs"
    return _t_test(statistics.fmean(gaps), variance, len(gaps) - 1, method)


def resampled_t_test(gaps: Sequence[float], draws: np.ndarray) -> Difference:
    """For such runs where ids show which rows they share. `draws` are the mean gap in resamples of the ids.

    Its variance is that between the runs plus that between the resamples, with Satterthwaite's freedom.
    """
    if len(gaps) < 2:
        return Difference.untested(gaps[0] if gaps else math.nan, _TOO_FEW)
    mean, draws = statistics.fmean(gaps), draws[np.isfinite(draws)]
    if len(draws) < 10:
        return Difference.untested(mean, "it is undefined in too many resamples")
    of_runs, of_rows = statistics.variance(gaps) / len(gaps), float(np.mean((draws - mean) ** 2))
    uncertain = of_runs**2 / (len(gaps) - 1) + of_rows**2 / len(draws)
    freedom = (of_runs + of_rows) ** 2 / uncertain if uncertain else 1
    return _t_test(mean, of_runs + of_rows, freedom, "Over runs and resampled ids")


def _t_test(mean: float, variance: float, freedom: float, method: str) -> Difference:
    if (error := math.sqrt(variance)) <= 1e-12 * max(abs(mean), 1e-3):
        return Difference.untested(mean, "the gap is the same in every run")
    reach = t_critical(freedom) * error
    return Difference(mean, Interval(mean - reach, mean + reach, method), t_tails(mean / error, freedom))
