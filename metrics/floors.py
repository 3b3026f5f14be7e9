"""Floors that hold on new rows: a threshold whose true recall, or precision, meets the floor at a confidence.

The ranking must count whole rows. docs/decide.md has the methods.
"""

import bisect
import math
from dataclasses import replace

import numpy as np

from metrics.ranking import Ranking
from metrics.rules import Choice, Rule, choose
from metrics.uncertainty.tails import binomial_tail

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
            f"A confidence of {confidence:g} is not possible. Give one from 0.5 to under 1, such as 0.95."
        )
    return confidence


def choose_safely(
    ranking: Ranking, rule: Rule, confidence: float, *, weighted: bool = False, in_units: bool = False
) -> Choice:
    """Where no threshold is safe, `met` is false and the threshold is that of the plain rule."""
    if rule.kind not in FLOORS:
        raise ValueError(f"A confidence goes with precision:P or recall:R, and not with '{rule}'.")
    risk, (floor,), plain = 1 - check_confidence(confidence), rule.numbers, choose(ranking, rule)
    if math.isnan(plain.threshold) or floor == 0:
        return plain
    if weighted or in_units:
        which = "weighted rows" if weighted else "rows that belong together in units"
        why = f"No method here gives a guarantee for {which}."
    elif floor == 1:
        why = f"No number of rows can show a {rule.kind} of 100%."
    elif rule.kind == "recall" and (caught := _least_caught(ranking.positives, floor, risk)):
        return choose(ranking, replace(rule, numbers=(caught / ranking.positives,)))
    elif (
        rule.kind == "precision"
        and (at := _last_passing(ranking.tp, ranking.flagged, floor, risk)) is not None
    ):
        return Choice(float(ranking.thresholds[at]))
    else:
        asked = f"{100 * floor:.10g}% {rule.kind} with {100 * confidence:.10g}% confidence"
        why = f"No threshold is safe for {asked}. {_what_it_would_take(ranking, rule, risk)}"
    return Choice(plain.threshold, False, f"{why} This threshold has no guarantee.")


def _rows_for_a_test(floor: float, risk: float) -> int:
    """The fewest rows that can show a rate above the floor, if every one is a hit."""
    return math.ceil(math.log(risk) / math.log(floor) - 1e-9)


def _clears(hits: float, rows: float, floor: float, risk: float) -> bool:
    """The exact binomial test. Hoeffding's bound spares it the plain cases, in which it is slowest."""
    lead = hits / rows - floor
    return lead > 0 and (math.exp(-2 * rows * lead**2) <= risk or binomial_tail(hits, rows, floor) <= risk)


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
        return "At most a handful of these rows reach that precision, so more rows are unlikely to help."
    else:
        # A few hits in a row at the top would not all stay hits among more rows.
        likely = flagged * (ranking.tp + 1) / (flagged + 2)
        tries = np.geomspace(1.25, _MOST_GROWTH, 31).tolist() if (likely > floor * flagged).any() else []
        growth = next(
            (n for n in tries if _last_passing(n * likely, n * flagged, floor, risk) is not None), 0
        )
    if not growth:
        return "These rows reach that precision too narrowly to say whether more of them would show it."
    return (
        f"It would take about {float(f'{max((growth - 1) * flagged[-1], 1):.2g}'):,.0f} more rows like these."
    )
