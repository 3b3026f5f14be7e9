"""Threshold formatting, and the choice of the thresholds at which the slider stops."""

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

MAX_STOPS = 2000
MAX_UNROUNDED_DIGITS = 6
"""A threshold with at most this many digits is printed in full."""
MAX_TYPED_DIGITS = 14
"""A threshold with more digits than this was computed, as 1/11 is, so it is shortened like a score."""


def _floored(value: float, digits: int) -> float:
    return float(Context(digits, ROUND_FLOOR).plus(Decimal(repr(float(value)))))


def shortest_between(above: float, at_most: float, least_digits: int = 1) -> float:
    """Round `at_most` down to the fewest digits that keep it greater than `above`."""
    return next((short for n in range(least_digits, 17) if (short := _floored(at_most, n)) > above), at_most)


def threshold_text(ranking: Ranking, threshold: float, tuning: Ranking | None = None) -> str:
    """Format the threshold with the fewest digits that flag the same test and validation rows."""
    score_sets = [ranking.thresholds] if tuning is None else [ranking.thresholds, tuning.thresholds]
    flagged_counts = [
        (scores, bisect.bisect_right(scores, -threshold, key=operator.neg)) for scores in score_sets
    ]
    is_a_score = any(count and scores[count - 1] == threshold for scores, count in flagged_counts)
    is_computed = _floored(threshold, MAX_TYPED_DIGITS) != threshold
    if (
        (is_a_score or is_computed)
        and ranking.upper_bounds is None
        and _floored(threshold, MAX_UNROUNDED_DIGITS) != threshold
    ):
        next_lower_score = max(
            (float(scores[count]) for scores, count in flagged_counts if count < len(scores)),
            default=-math.inf,
        )
        threshold = shortest_between(next_lower_score, threshold, least_digits=4)
    return formatting.exact(threshold)


def finite_scores(ranking: Ranking) -> np.ndarray:
    """Return the distinct finite scores in ascending order, or a single 0 if there are none."""
    scores = ranking.thresholds[::-1]
    scores = scores[int(scores[0] == -math.inf) : len(scores) - int(scores[-1] == math.inf)]
    return scores if len(scores) else np.zeros(1)


def slider_range(ranking: Ranking) -> tuple[float, float]:
    """Return a threshold that flags every finite score and one that flags none.

    For probabilities these are usually 0 and 1.
    """
    scores = finite_scores(ranking)
    low, top = float(scores[0]), float(scores[-1])
    high = above_every_score(Ranking(scores[::-1], ranking.tp, ranking.fp))
    if low >= 0 and top <= 1 and top - low > 0.5:
        return 0.0, 1.0 if top < 1 else high
    return (low if top > low else low - (high - top)), high


def round_values(low: float, high: float, about: int) -> list[float]:
    """Return at most about `about` evenly spaced round values from `low` to `high`.

    The step is 1, 2 or 5 times a power of ten.
    """
    min_step = high / about - low / about
    if not min_step > 0:
        return [low]
    power = math.floor(math.log10(min_step))
    step = next(
        step for factor in (1, 2, 5, 10) if (step := Decimal(factor).scaleb(power)) >= min_step * (1 - 1e-9)
    )
    first, last = math.ceil(Decimal(repr(low)) / step), math.floor(Decimal(repr(high)) / step)
    return sorted({float(i * step) for i in range(first, last + 1)})


def _quantiles(ranking: Ranking, points: int) -> np.ndarray:
    """Return score quantiles that are densest in the tails, where a rare class is concentrated."""
    flagged = ranking.flagged
    max_logit = math.log(len(flagged))
    levels = 1 / (1 + np.exp(np.linspace(-max_logit, max_logit, points * 2 // 3)))
    levels = np.concatenate([levels, np.linspace(0, 1, points // 3)])
    scores = ranking.thresholds[np.minimum(np.searchsorted(flagged, levels * flagged[-1]), len(flagged) - 1)]
    return scores[np.isfinite(scores)]


def stop_values(ranking: Ranking, most: int = MAX_STOPS, special: Iterable[float] = ()) -> Sequence[float]:
    """Return the slider's stops: every distinct score up to `most`, or else round values and quantiles."""
    scores, ends = finite_scores(ranking), slider_range(ranking)
    stops = {*ends, *special}
    if len(scores) <= most:
        return sorted(stops.union(scores.tolist()))
    even = (value for value in round_values(*ends, most // 2) if is_exact_at(ranking, value))
    return sorted(stops.union(even, _quantiles(ranking, most * 2 // 5).tolist()))


def round_stops(ranking: Ranking, most: int = 400) -> Sequence[float]:
    """Return stops that reveal no row's score: round values, and quantiles truncated to two digits."""
    low, high = slider_range(ranking)
    coarse = {_floored(score, 2) for score in _quantiles(ranking, most // 2).tolist()}
    even = round_values(low, high, most // 2)
    step = even[1] - even[0] if len(even) > 1 else 0.0
    ends = [even[0] - step] if even[0] > low else []
    if even[-1] < high:
        ends.append(even[-1] + step)
    stops = {*even, *(float(f"{end:.12g}") for end in ends), *(value for value in coarse if value >= even[0])}
    return sorted(stop for stop in stops if is_exact_at(ranking, stop))
