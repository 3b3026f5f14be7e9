"""Thresholds as people read them: short to print, and few enough to send to a browser."""

import bisect
import math
import operator
from collections.abc import Iterable, Sequence
from decimal import ROUND_FLOOR, Context, Decimal

import numpy as np

from dashboard.display import formatting
from metrics.grouped import is_exact_at
from metrics.ranking import Ranking
from metrics.rules import above_every_score

MOST_STOPS = 2000
SHORT_ENOUGH = 6
"""A threshold with no more digits than this is printed whole."""


def _floored(value: float, digits: int) -> float:
    return float(Context(digits, ROUND_FLOOR).plus(Decimal(repr(float(value)))))


def roundest(above: float, at_most: float, least_digits: int = 1) -> float:
    """`at_most` rounded down to as few digits as keep it over `above`."""
    return next((short for n in range(least_digits, 17) if (short := _floored(at_most, n)) > above), at_most)


def threshold_text(ranking: Ranking, threshold: float, tuning: Ranking | None = None) -> str:
    """The threshold in as few digits as flag the very same rows, and the same tuning rows."""
    sides = [ranking.thresholds] if tuning is None else [ranking.thresholds, tuning.thresholds]
    reached = [(scores, bisect.bisect_right(scores, -threshold, key=operator.neg)) for scores in sides]
    is_a_score = any(at and scores[at - 1] == threshold for scores, at in reached)
    if is_a_score and ranking.reach is None and _floored(threshold, SHORT_ENOUGH) != threshold:
        next_down = max((float(scores[at]) for scores, at in reached if at < len(scores)), default=-math.inf)
        threshold = roundest(next_down, threshold, least_digits=4)
    return formatting.exact(threshold)


def finite_scores(ranking: Ranking) -> np.ndarray:
    """The distinct finite scores, lowest first; 0 where there is none."""
    scores = ranking.thresholds[::-1]
    scores = scores[int(scores[0] == -math.inf) : len(scores) - int(scores[-1] == math.inf)]
    return scores if len(scores) else np.zeros(1)


def track_ends(ranking: Ranking) -> tuple[float, float]:
    """A threshold that flags every finite score and one that flags none; 0 and 1 for most probabilities."""
    scores = finite_scores(ranking)
    low, top = float(scores[0]), float(scores[-1])
    high = above_every_score(Ranking(scores[::-1], ranking.tp, ranking.fp))
    if low >= 0 and top <= 1 and top - low > 0.5:
        return 0.0, 1.0 if top < 1 else high
    return (low if top > low else low - (high - top)), high


def round_values(low: float, high: float, about: int) -> list[float]:
    """Multiples of 1, 2 or 5 times a power of ten, from `low` to `high`: `about` of them at most."""
    least = high / about - low / about
    if not least > 0:
        return [low]
    power = math.floor(math.log10(least))
    step = next(step for m in (1, 2, 5, 10) if (step := Decimal(m).scaleb(power)) >= least * (1 - 1e-9))
    first, last = math.ceil(Decimal(repr(low)) / step), math.floor(Decimal(repr(high)) / step)
    return sorted({float(i * step) for i in range(first, last + 1)})


def _quantiles(ranking: Ranking, points: int) -> np.ndarray:
    """Scores at ranks that crowd towards both ends, since a rare class lives in a tail."""
    flagged = ranking.flagged
    reach = math.log(len(flagged))
    shares = 1 / (1 + np.exp(np.linspace(-reach, reach, points * 2 // 3)))
    shares = np.concatenate([shares, np.linspace(0, 1, points // 3)])
    scores = ranking.thresholds[np.minimum(np.searchsorted(flagged, shares * flagged[-1]), len(flagged) - 1)]
    return scores[np.isfinite(scores)]


def stop_values(ranking: Ranking, most: int = MOST_STOPS, special: Iterable[float] = ()) -> Sequence[float]:
    """Every distinct score where there are few; otherwise round values and quantiles."""
    scores, ends = finite_scores(ranking), track_ends(ranking)
    stops = {*ends, *special}
    if len(scores) <= most:
        return sorted(stops.union(scores.tolist()))
    even = (each for each in round_values(*ends, most // 2) if is_exact_at(ranking, each))
    return sorted(stops.union(even, _quantiles(ranking, most * 2 // 5).tolist()))


def round_stops(ranking: Ranking, most: int = 400) -> Sequence[float]:
    """Stops that give away no row's score: round values, and quantiles cut to two digits."""
    low, high = track_ends(ranking)
    coarse = {_floored(score, 2) for score in _quantiles(ranking, most // 2).tolist()}
    even = round_values(low, high, most // 2)
    step = even[1] - even[0] if len(even) > 1 else 0.0
    ends = [even[0] - step] * (even[0] > low) + [even[-1] + step] * (even[-1] < high)
    stops = {*even, *(float(f"{end:.12g}") for end in ends), *(v for v in coarse if v >= even[0])}
    return sorted(each for each in stops if is_exact_at(ranking, each))
