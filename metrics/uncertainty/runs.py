"""Testing two methods over several runs, which are not several samples of new data.

`series` is one list of the gaps in each run or, with no runs in common, a list of each method's values.
"""

import math
import statistics
from collections.abc import Sequence

import numpy as np

from metrics.uncertainty.bootstrap import OFTEN_UNDEFINED
from metrics.uncertainty.distributions import t_critical, t_p_value
from metrics.uncertainty.interval import Difference, Interval

Series = Sequence[Sequence[float]]


def corrected_t_test(series: Series, test_over_train: float) -> Difference:
    """Nadeau and Bengio's (2003) test of a mean gap, over runs that each split the same rows again.

    `test_over_train` is a run's test rows over its training rows. At 0 it is the plain t-test.
    """
    method = "Corrected t-test over runs" if test_over_train else "t-test over runs"
    return _t_test(_gap(series), _between_runs(series, test_over_train), method)


def resampled_t_test(series: Series, draws: np.ndarray) -> Difference:
    """For such runs where ids show which rows they share. `draws` are the gap in resamples of the ids."""
    gap, draws = _gap(series), draws[np.isfinite(draws)]
    if len(draws) < 10:
        return Difference.untested(gap, OFTEN_UNDEFINED)
    of_rows = float(np.mean((draws - gap) ** 2)), len(draws)
    return _t_test(gap, [*_between_runs(series, 0), of_rows], "t-test over runs and resampled ids")


def _gap(series: Series) -> float:
    first, *other = map(statistics.fmean, series)
    return first - sum(other)


def _between_runs(series: Series, test_over_train: float) -> list[tuple[float, int]]:
    """A method with a single run is taken not to vary, as a fixed baseline does not."""
    return [
        (statistics.variance(each) * (1 / len(each) + test_over_train), len(each) - 1)
        for each in series
        if len(each) > 1
    ]


def _t_test(gap: float, parts: Sequence[tuple[float, int]], method: str) -> Difference:
    """`parts` are variances that add up, each with its degrees of freedom (Satterthwaite)."""
    variance = sum(each for each, _ in parts)
    if (error := math.sqrt(variance)) <= 1e-12 * max(abs(gap), 1e-3):
        return Difference.untested(
            gap, "the difference is the same in every run" if parts else "there is only one run"
        )
    freedom = 1 / sum((each / variance) ** 2 / own for each, own in parts)
    reach = t_critical(freedom) * error
    return Difference(gap, Interval(gap - reach, gap + reach, method), t_p_value(gap / error, freedom))
