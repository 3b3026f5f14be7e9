"""Thresholds that guarantee a precision, recall, specificity or false positive rate on new data.

The ranking must have integer counts. See docs/decide.md for the methods.
"""

import bisect
import math
from dataclasses import replace

import numpy as np

from metrics.ranking import Ranking
from metrics.rules import RATE_RULES, Choice, Rule, choose, complement
from metrics.uncertainty.distributions import binomial_p_value

GUARANTEED_RULES = RATE_RULES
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
        raise ValueError(
            "A confidence level applies only to precision:P, recall:R, specificity:S and fpr:F, "
            f"not to '{rule}'."
        )
    alpha, unguaranteed = 1 - check_confidence(confidence), choose(ranking, rule)
    (limit,) = rule.numbers
    # A maximum false positive rate is a minimum specificity.
    kind, minimum = ("specificity", complement(limit)) if rule.kind == "fpr" else (rule.kind, limit)
    target = f"a {'false positive rate' if rule.kind == 'fpr' else kind} of {100 * limit:.10g}%"
    if math.isnan(unguaranteed.threshold) or minimum == 0:
        return unguaranteed
    if weighted:
        reason = "Confidence guarantees are not available with sample weights."
    elif clustered:
        reason = "Confidence guarantees are not available for clustered data."
    elif minimum == 1:
        reason = f"{target.capitalize()} cannot be guaranteed with any amount of data."
    elif choice := _guaranteed_choice(ranking, replace(rule, kind=kind, numbers=(minimum,)), alpha):
        return choice
    else:
        reason = (
            f"No threshold guarantees {target} with {100 * confidence:.10g}% confidence. "
            f"{_sample_size_advice(ranking, kind, minimum, alpha)}"
        )
    return Choice(unguaranteed.threshold, False, f"{reason} This threshold is not guaranteed.")


def _guaranteed_choice(ranking: Ranking, rule: Rule, alpha: float) -> Choice | None:
    """Choose a threshold that guarantees a minimum precision, recall or specificity, if there is one.

    Recall and specificity are monotonic in the threshold. So one order statistic of that class's scores
    guarantees every threshold on its safe side at once, and the rule is free to choose among them.
    """
    (minimum,) = rule.numbers
    if rule.kind == "precision":
        position = _learn_then_test(ranking.tp, ranking.flagged, minimum, alpha)
        return None if position is None else Choice(float(ranking.thresholds[position]))
    rows = round(ranking.positives if rule.kind == "recall" else ranking.negatives)
    if (required := _min_successes(rows, minimum, alpha)) > rows:
        return None
    if rule.kind == "recall":
        return choose(ranking, replace(rule, numbers=(required / rows,)))
    return choose(ranking, replace(rule, kind="fpr", numbers=((rows - required) / rows,)))


def _min_sample_size(minimum: float, alpha: float) -> int:
    """Return the fewest rows that can show a rate above the minimum, if all of them are successes."""
    return math.ceil(math.log(alpha) / math.log(minimum) - 1e-9)


def _is_significantly_above(successes: float, rows: float, minimum: float, alpha: float) -> bool:
    """Run an exact binomial test, unless Hoeffding's bound already settles the result."""
    excess = successes / rows - minimum
    return excess > 0 and (
        math.exp(-2 * rows * excess**2) <= alpha or binomial_p_value(successes, rows, minimum) <= alpha
    )


def _min_successes(rows: int, minimum: float, alpha: float) -> int:
    """Return the fewest successes that show a rate above the minimum, or `rows + 1` if no number does."""
    return bisect.bisect_left(
        range(rows + 1), True, key=lambda successes: _is_significantly_above(successes, rows, minimum, alpha)
    )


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


def _sample_size_advice(ranking: Ranking, kind: str, minimum: float, alpha: float) -> str:
    if kind == "specificity":
        needed = _min_sample_size(minimum, alpha)
        return f"That takes at least {needed:,} negatives, which is {needed - ranking.negatives:,.0f} more."
    flagged = ranking.flagged
    growth: float | None
    if kind == "recall":
        growth = _min_sample_size(minimum, alpha) / ranking.positives
    elif flagged.max(where=ranking.tp > minimum * flagged, initial=0) < _MIN_ROWS_TO_EXTRAPOLATE:
        return "At best, only the top few rows give that precision: too few to estimate the data needed."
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
