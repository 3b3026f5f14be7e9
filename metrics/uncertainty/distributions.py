"""P-values and critical values from standard distributions.

scipy is imported inside the functions that need it, because loading it would slow down every command.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from metrics.uncertainty.interval import ALPHA, Z

_FISHER_MAX_EXACT_TOTAL = 1e9
"""Above this total, rounding in `math.lgamma` exceeds the error of an approximation."""


def t_p_value(t: float, df: float = math.inf) -> float:
    """Return the two-sided p-value of a t statistic with `df` degrees of freedom."""
    if df == math.inf:
        return math.erfc(abs(t) / math.sqrt(2))
    from scipy.special import stdtr

    return float(2 * stdtr(df, -abs(t)))


def t_critical(df: float = math.inf) -> float:
    """Return the critical value of Student's t for a two-sided 95% interval, with `df` at least 1."""
    if df == math.inf:
        return Z
    from scipy.special import stdtrit

    return float(stdtrit(max(df, 1), 1 - ALPHA / 2))


def interpolated_t_critical(df: Any) -> Any:
    """Approximate `t_critical` for a large array by interpolation. The result is slightly conservative."""
    return np.interp(1 / np.maximum(df, 1), *_t_critical_table())


@cache
def _t_critical_table() -> tuple[list[float], list[float]]:
    grid = [math.inf, 200, 60, 30, 20, 14, 10, 8, 6, 5, 4, 3, 2.5, 2, 1.5, 1]
    return [1 / df for df in grid], [t_critical(df) for df in grid]


def binomial_p_value(successes: float, trials: float, probability: float) -> float:
    """Return the probability of at least this many successes."""
    if successes <= 0:
        return 1.0
    from scipy.special import betainc

    return float(betainc(successes, trials - successes + 1, probability))


def sign_test_p_value(wins: float, losses: float) -> float:
    """Return the p-value of the exact two-sided sign test."""
    if abs(wins - losses) <= 1:
        return 1.0
    return 2 * binomial_p_value(max(wins, losses), wins + losses, 0.5)


def chi_square_p_value(statistic: float, df: int) -> float:
    """Return the upper tail probability of the chi-square distribution.

    The calibration check runs on most files, so this uses the closed form for integer `df` and not scipy.
    """
    half, odd = max(statistic, 1e-300) / 2, df % 2
    powers = np.arange(df // 2) + odd / 2
    terms = (math.exp(power * math.log(half) - half - math.lgamma(power + 1)) for power in powers)
    return min(odd * math.erfc(math.sqrt(half)) + sum(terms), 1.0)


def hotelling_p_value(statistic: float, df: int, units: float) -> float:
    """Return the p-value of Hotelling's test in its score form, where `statistic / units` is beta."""
    if units <= df:
        return 1.0
    from scipy.special import betainc

    return float(betainc((units - df) / 2, df / 2, np.clip(1 - statistic / units, 0, 1)))


def fisher_p_value(successes: float, failures: float, other_successes: float, other_failures: float) -> float:
    """Return the one-sided p-value of Fisher's exact test that the first group has the higher success rate.

    Fractional counts are rounded towards no difference. `scipy.stats.hypergeom` is not used because it is
    slower, and takes minutes on the very large counts that an aggregated table can have.
    """
    a, d = (math.floor(count + 1e-9) for count in (successes, other_failures))
    b, c = (math.ceil(count - 1e-9) for count in (failures, other_successes))
    if a * d <= b * c:
        return 1.0
    margins = (a + b, c + d, a + c, b + d)
    if (total := a + b + c + d) > _FISHER_MAX_EXACT_TOTAL:
        if (variance := math.prod(margins) / total**3) > 10_000:
            return t_p_value(((a * d - b * c) / total - 0.5) / math.sqrt(variance)) / 2
        # One margin is a tiny fraction of the total, so sampling with replacement is a close approximation.
        trials, other, cell = min((a + b, a + c, a), (a + c, a + b, a), (c + d, b + d, d), (b + d, c + d, d))
        return binomial_p_value(cell, trials, other / total)
    log_pmf = sum(math.lgamma(n + 1) for n in margins) - sum(math.lgamma(n + 1) for n in (a, b, c, d, total))
    step = np.arange(min(b, c, 50 + 10 * math.isqrt(min(margins))), dtype=np.float64)
    pmf_ratios = np.cumprod((b - step) * (c - step) / ((a + 1 + step) * (d + 1 + step)))
    return min(math.exp(log_pmf) * (1 + float(pmf_ratios.sum())), 1.0)
