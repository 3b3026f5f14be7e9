"""Thresholds that guarantee a minimum precision or recall on new data, at a given confidence level.

The ranking must have integer counts. See docs/decide.md for the methods.
"""

import bisect
import math
from dataclasses import replace

import numpy as np

from metrics.ranking import Ranking
from metrics.rules import Choice, Rule, choose
from metrics.uncertainty.distributions import binomial_p_value

GUARANTEED_RULES = ("precision", "recall")
_GRID_STEP = 1.02
"""The ratio between the numbers of rows flagged by consecutive candidate thresholds."""
_START_STEP = 4
"""The ratio between the numbers of rows flagged at the starts of consecutive test sequences."""
_MAX_GROWTH = 1000
_MIN_ROWS_TO_EXTRAPOLATE = 6


def check_confidence(confidence: float) -> float:
    if not 0.5 <= confidence < 1:
        raise ValueError(
            f"Invalid confidence level {confidence:g}. It must be at least 0.5 and less than 1, such as 0.95."
        )
    return confidence


def choose_with_guarantee(
    ranking: Ranking, rule: Rule, confidence: float, *, weighted: bool = False, clustered: bool = False
) -> Choice:
    """Choose a threshold with a guarantee. If none has one, return the rule's usual choice, marked unmet."""
    if rule.kind not in GUARANTEED_RULES:
        raise ValueError(f"A confidence level applies only to precision:P and recall:R, not to '{rule}'.")
    alpha, (minimum,), unguaranteed = 1 - check_confidence(confidence), rule.numbers, choose(ranking, rule)
    if math.isnan(unguaranteed.threshold) or minimum == 0:
        return unguaranteed
    if weighted:
        reason = "Confidence guarantees are not available with sample weights."
    elif clustered:
        reason = "Confidence guarantees are not available for clustered data."
    elif minimum == 1:
        reason = f"A {rule.kind} of 100% cannot be guaranteed with any amount of data."
    elif rule.kind == "recall" and (required_tp := _min_true_positives(ranking.positives, minimum, alpha)):
        return choose(ranking, replace(rule, numbers=(required_tp / ranking.positives,)))
    elif (
        rule.kind == "precision"
        and (position := _learn_then_test(ranking.tp, ranking.flagged, minimum, alpha)) is not None
    ):
        return Choice(float(ranking.thresholds[position]))
    else:
        reason = (
            f"No threshold guarantees {100 * minimum:.10g}% {rule.kind} with {100 * confidence:.10g}% "
            f"confidence. {_sample_size_advice(ranking, rule, alpha)}"
        )
    return Choice(unguaranteed.threshold, False, f"{reason} This threshold is not guaranteed.")


def _min_sample_size(minimum: float, alpha: float) -> int:
    """Return the fewest rows that can show a rate above the minimum, if all of them are successes."""
    return math.ceil(math.log(alpha) / math.log(minimum) - 1e-9)


def _is_significantly_above(successes: float, rows: float, minimum: float, alpha: float) -> bool:
    """Run an exact binomial test, unless Hoeffding's bound already settles the result."""
    excess = successes / rows - minimum
    return excess > 0 and (
        math.exp(-2 * rows * excess**2) <= alpha or binomial_p_value(successes, rows, minimum) <= alpha
    )


def _min_true_positives(positives: float, minimum: float, alpha: float) -> int | None:
    rows = round(positives)
    required = bisect.bisect_left(
        range(rows + 1), True, key=lambda successes: _is_significantly_above(successes, rows, minimum, alpha)
    )
    return required if required <= rows else None


def _learn_then_test(successes: np.ndarray, flagged: np.ndarray, minimum: float, alpha: float) -> int | None:
    """Return the position of the lowest threshold that passes Learn then Test, or None.

    The candidate thresholds and their order depend only on `flagged`, not on the labels.
    """
    rows = float(flagged[-1])
    starts = max(int(math.log(rows / _min_sample_size(minimum, alpha), _START_STEP)) + 1, 1)
    first = _min_sample_size(minimum, alpha / starts)
    if first > rows:
        return None
    sizes = np.append(first * _GRID_STEP ** np.arange(math.log(rows / first, _GRID_STEP)), rows)
    grid = np.unique(np.searchsorted(flagged, sizes))
    start_positions = np.searchsorted(
        flagged[grid], np.minimum(first * _START_STEP ** np.arange(starts), rows)
    )
    level, last_passed = 0.0, None
    # Each sequence adds its part of alpha. A passed test carries the level forward; a failed one spends it.
    for position, new_sequences in zip(
        grid.tolist(), np.bincount(start_positions, minlength=len(grid)).tolist(), strict=True
    ):
        level += new_sequences * alpha / starts
        if level and _is_significantly_above(
            float(successes[position]), float(flagged[position]), minimum, level
        ):
            last_passed = position
        else:
            level = 0.0
    return last_passed


def _sample_size_advice(ranking: Ranking, rule: Rule, alpha: float) -> str:
    (minimum,), flagged = rule.numbers, ranking.flagged
    growth: float | None
    if rule.kind == "recall":
        growth = _min_sample_size(minimum, alpha) / ranking.positives
    elif flagged.max(where=ranking.tp > minimum * flagged, initial=0) < _MIN_ROWS_TO_EXTRAPOLATE:
        return "At most a few rows reach that precision, so more data is unlikely to help."
    else:
        # Laplace smoothing: a short run of true positives at the top would not persist in a larger sample.
        smoothed_tp = flagged * (ranking.tp + 1) / (flagged + 2)
        growth = _required_growth(smoothed_tp, flagged, minimum, alpha)
    if not growth:
        return "That precision is only just reached, so it is unclear whether more data would help."
    extra_rows = float(f"{max((growth - 1) * flagged[-1], 1):.2g}")
    return f"About {extra_rows:,.0f} more rows would be needed."


def _required_growth(tp: np.ndarray, flagged: np.ndarray, minimum: float, alpha: float) -> float | None:
    """Return the factor by which the data must grow to guarantee the minimum precision, or None."""
    if (tp > minimum * flagged).any():
        for factor in np.geomspace(1.25, _MAX_GROWTH, 31).tolist():
            if _learn_then_test(factor * tp, factor * flagged, minimum, alpha) is not None:
                return factor
    return None
