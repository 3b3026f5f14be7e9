"""Floors that hold on new rows: a threshold whose true recall, or precision, meets the floor at a confidence.

The ranking must count whole rows. docs/decide.md has the methods.
"""

import bisect
import math
from dataclasses import replace

import numpy as np

from metrics.ranking import Ranking
from metrics.rules import Choice, Rule, choose
from metrics.uncertainty.distributions import binomial_p_value

FLOORS = ("precision", "recall")
_GRID_STEP = 1.02
"""Each threshold that is tested flags about so many times the rows of the one before."""
_START_STEP = 4
"""A new run of tests starts where so many times the rows of the last start are flagged."""
_MOST_GROWTH = 1000
_HANDFUL = 5


def check_confidence(confidence: float) -> float:
    if not 0.5 <= confidence < 1:
        raise ValueError(
            f"Invalid confidence level {confidence:g}. It must be at least 0.5 and less than 1, such as 0.95."
        )
    return confidence


def choose_safely(
    ranking: Ranking, rule: Rule, confidence: float, *, weighted: bool = False, in_units: bool = False
) -> Choice:
    """Where no threshold is safe, `met` is false and the threshold is that of the plain rule."""
    if rule.kind not in FLOORS:
        raise ValueError(f"A confidence level applies only to precision:P and recall:R, not to '{rule}'.")
    risk, (floor,), plain = 1 - check_confidence(confidence), rule.numbers, choose(ranking, rule)
    if math.isnan(plain.threshold) or floor == 0:
        return plain
    if weighted:
        why = "Confidence guarantees are not available with sample weights."
    elif in_units:
        why = "Confidence guarantees are not available for clustered data."
    elif floor == 1:
        why = f"A {rule.kind} of 100% cannot be guaranteed with any amount of data."
    elif rule.kind == "recall" and (caught := _least_caught(ranking.positives, floor, risk)):
        return choose(ranking, replace(rule, numbers=(caught / ranking.positives,)))
    elif (
        rule.kind == "precision"
        and (at := _last_passing(ranking.tp, ranking.flagged, floor, risk)) is not None
    ):
        return Choice(float(ranking.thresholds[at]))
    else:
        why = (
            f"No threshold guarantees {100 * floor:.10g}% {rule.kind} with {100 * confidence:.10g}% "
            f"confidence. {_what_it_would_take(ranking, rule, risk)}"
        )
    return Choice(plain.threshold, False, f"{why} This threshold is not guaranteed.")


def _rows_for_a_test(floor: float, risk: float) -> int:
    """The fewest rows that can show a rate above the floor, if every one is a hit."""
    return math.ceil(math.log(risk) / math.log(floor) - 1e-9)


def _clears(hits: float, rows: float, floor: float, risk: float) -> bool:
    """The exact binomial test. Hoeffding's bound spares it the plain cases, in which it is slowest."""
    lead = hits / rows - floor
    return lead > 0 and (math.exp(-2 * rows * lead**2) <= risk or binomial_p_value(hits, rows, floor) <= risk)


def _least_caught(positives: float, floor: float, risk: float) -> int | None:
    rows = round(positives)
    least = bisect.bisect_left(range(rows + 1), True, key=lambda hits: _clears(hits, rows, floor, risk))
    return least if least <= rows else None


def _last_passing(hits: np.ndarray, flagged: np.ndarray, floor: float, risk: float) -> int | None:
    """Learn then Test. Which thresholds are tested, and in what order, depends on `flagged` alone."""
    rows = float(flagged[-1])
    starts = max(int(math.log(rows / _rows_for_a_test(floor, risk), _START_STEP)) + 1, 1)
    first = _rows_for_a_test(floor, risk / starts)
    if first > rows:
        return None
    sizes = np.append(first * _GRID_STEP ** np.arange(math.log(rows / first, _GRID_STEP)), rows)
    grid = np.unique(np.searchsorted(flagged, sizes))
    begins = np.searchsorted(flagged[grid], np.minimum(first * _START_STEP ** np.arange(starts), rows))
    level, found = 0.0, None
    # Each start brings its share of the risk. A test that passes hands it on, and one that fails spends it.
    for at, shares in zip(grid.tolist(), np.bincount(begins, minlength=len(grid)).tolist(), strict=True):
        level += shares * risk / starts
        if level and _clears(float(hits[at]), float(flagged[at]), floor, level):
            found = at
        else:
            level = 0.0
    return found


def _what_it_would_take(ranking: Ranking, rule: Rule, risk: float) -> str:
    (floor,), flagged = rule.numbers, ranking.flagged
    if rule.kind == "recall":
        growth = _rows_for_a_test(floor, risk) / ranking.positives
    elif flagged.max(where=ranking.tp > floor * flagged, initial=0) <= _HANDFUL:
        return "That precision is reached on only a few rows at most, so more data is unlikely to help."
    else:
        # A few hits in a row at the top would not all stay hits among more rows.
        likely = flagged * (ranking.tp + 1) / (flagged + 2)
        tries = np.geomspace(1.25, _MOST_GROWTH, 31).tolist() if (likely > floor * flagged).any() else []
        growth = next(
            (n for n in tries if _last_passing(n * likely, n * flagged, floor, risk) is not None), 0
        )
    if not growth:
        return "That precision is only just reached, so it is unclear whether more data would help."
    extra_rows = float(f"{max((growth - 1) * flagged[-1], 1):.2g}")
    return f"About {extra_rows:,.0f} more rows would be needed."
