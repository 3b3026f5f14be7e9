"""Tail areas of the usual distributions, which the standard library lacks."""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np

from metrics.uncertainty.interval import ALPHA, Z

# Past this size the normal curve is closer than the rounding in lgamma.
_NORMAL_FROM = 1e7


def t_tails(t: float, freedom: float = math.inf) -> float:
    """The chance of a t at least this far from zero, either way."""
    if freedom > _NORMAL_FROM:
        return math.erfc(abs(t) / math.sqrt(2))
    return _incomplete_beta(freedom / (freedom + t * t), freedom / 2, 0.5)


@lru_cache(maxsize=1024)
def t_critical(freedom: float = math.inf) -> float:
    """How many standard errors a 95% interval reaches each way, for one degree of freedom or more."""
    if freedom > _NORMAL_FROM:
        return Z
    return boundary(lambda t: t_tails(t, freedom) > ALPHA, inside=Z, outside=13.0)


def t_criticals(freedom: Any) -> Any:
    """`t_critical` for an array, from a table. Between its entries it errs a little high."""
    return np.interp(1 / np.maximum(freedom, 1), *_critical_table())


@cache
def _critical_table() -> tuple[list[float], list[float]]:
    freedoms = [math.inf, 200, 60, 30, 20, 14, 10, 8, 6, 5, 4, 3, 2.5, 2, 1.5, 1]
    return [1 / each for each in freedoms], [t_critical(each) for each in freedoms]


def fisher_tail(hits: float, misses: float, other_hits: float, other_misses: float) -> float:
    """The chance that the first rows get so many of all the hits, or more (Fisher's exact test).

    Counts that are not whole are rounded towards no difference.
    """
    a, d = (math.floor(each + 1e-9) for each in (hits, other_misses))
    b, c = (math.ceil(each - 1e-9) for each in (misses, other_hits))
    if a * d <= b * c:
        return 1.0
    margins = (a + b, c + d, a + c, b + d)
    if (total := a + b + c + d) > 100 * _NORMAL_FROM:
        if (variance := math.prod(margins) / total**3) > 10_000:
            return t_tails(((a * d - b * c) / total - 0.5) / math.sqrt(variance)) / 2
        # So one margin is a tiny part of the whole, and it hardly matters that rows are not put back.
        rows, others, cell = min((a + b, a + c, a), (a + c, a + b, a), (c + d, b + d, d), (b + d, c + d, d))
        return binomial_tail(cell, rows, others / total)
    first = sum(math.lgamma(n + 1) for n in margins) - sum(math.lgamma(n + 1) for n in (a, b, c, d, total))
    step = np.arange(min(b, c, 50 + 10 * math.isqrt(min(margins))), dtype=np.float64)
    later = np.cumprod((b - step) * (c - step) / ((a + 1 + step) * (d + 1 + step)))
    return min(math.exp(first) * (1 + float(later.sum())), 1.0)


def chi_square_tail(statistic: float, freedom: int) -> float:
    half, odd = max(statistic, 1e-300) / 2, freedom % 2
    powers = np.arange(freedom // 2) + odd / 2
    terms = (math.exp(power * math.log(half) - half - math.lgamma(power + 1)) for power in powers)
    return min(odd * math.erfc(math.sqrt(half)) + sum(terms), 1.0)


def hotelling_tail(statistic: float, freedom: int, units: float) -> float:
    """For a chi-square whose variances are the sums of squares of so many units, which it cannot exceed."""
    return (
        _incomplete_beta(1 - statistic / units, (units - freedom) / 2, freedom / 2)
        if units > freedom
        else 1.0
    )


def coin_tails(heads: float, tails: float) -> float:
    """The chance that a fair coin splits at least this unevenly."""
    if abs(heads - tails) <= 1:
        return 1.0
    if heads + tails > _NORMAL_FROM:
        return t_tails((abs(heads - tails) - 1) / math.sqrt(heads + tails))
    return 2 * _incomplete_beta(0.5, max(heads, tails), min(heads, tails) + 1)


def binomial_tail(hits: float, rows: float, chance: float) -> float:
    """The chance of so many hits or more. For many rows it is Zubkov and Serov's bound, a little above."""
    if hits <= 0:
        return 1.0
    if rows <= _NORMAL_FROM or not 0 < chance < 1:
        return _incomplete_beta(chance, hits, rows - hits + 1)
    excess = hits - 1 - rows * chance
    sides = ((rows * chance, excess), (rows * (1 - chance), -excess))
    deviance = sum(
        (mean + gap) * math.log1p(gap / mean) - gap if gap > -mean else mean for mean, gap in sides
    )
    return math.erfc(math.copysign(math.sqrt(max(deviance, 0)), excess)) / 2


def boundary(holds: Callable[[float], bool], *, inside: float, outside: float) -> float:
    """Where `holds` stops being true on the way from `inside` to `outside`, by bisection."""
    for _ in range(50):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return inside


def _incomplete_beta(x: float, a: float, b: float) -> float:
    """The regularised incomplete beta function, from its continued fraction."""
    if not 0 < x < 1:
        return float(x >= 1)
    if x > (a + 1) / (a + b + 2):
        return 1 - _incomplete_beta_below_mean(1 - x, b, a)
    return _incomplete_beta_below_mean(x, a, b)


def _incomplete_beta_below_mean(x: float, a: float, b: float) -> float:
    fraction = 1.0
    # It settles within a few times the root of its parameters, so it can be summed from the far end.
    for m in range(60 + 2 * int(math.sqrt(a + b)), -1, -1):
        even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        fraction = 1 + odd / (1 + even / fraction)
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta) / (a * fraction)
