"""Rules for choosing a threshold. Every distinct score is a candidate, so ties are never split.

Among equally good thresholds the highest is chosen, because it flags the fewest rows. The exception is a
minimum recall, where the lowest is chosen because it finds more positives at the same precision.
"""

import bisect
import csv
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from metrics.cost_matrix import CostMatrix, cost_curve, flag_none_cost
from metrics.costs import CostCurve, Costs, CostTerm
from metrics.counts import NO_NEGATIVES, NO_POSITIVES, NO_ROWS
from metrics.ranking import RELATIVE_TOLERANCE, Ranking, break_even
from metrics.undefined import Undefined

RULE_SYNTAX = (
    "bep, f1, fbeta:2, youden, knee, cost:FP,FN, cost:FP,FN,TP,TN, expected:FP,FN, precision:0.9, "
    "recall:0.8, specificity:0.99, fpr:0.01, top:100 or top:5%"
)

_ALIASES = {"sensitivity": "recall", "tpr": "recall", "ppv": "precision", "tnr": "specificity"}

RATE_RULES = ("precision", "recall", "specificity", "fpr")
"""The kinds of rule that set a limit on a rate: a maximum for "fpr", and otherwise a minimum."""

COST_RULES = ("cost", "expected")
"""The kinds of rule whose parameters are costs."""

_SAME_COST = "every threshold has the same total cost"

MIN_KNEE_HEIGHT = 0.05
"""The smallest height above the chord, on a scale from 0 to 1, that counts as a knee."""


@dataclass(frozen=True)
class Rule:
    """A parsed threshold rule. `kind` is the word before the colon, or "share" for `top:5%`."""

    kind: str
    numbers: tuple[float, ...]
    text: str = field(compare=False)
    costs: Costs | None = None
    """The costs of one of the `COST_RULES`. `numbers` then holds their fixed parts."""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Choice:
    """A chosen threshold. If no threshold satisfies the rule, `met` is False and `note` explains why."""

    threshold: float
    met: bool = True
    note: str = ""


def parse_rule(text: str) -> Rule:
    """Parse a threshold rule, or raise a ValueError that lists the valid forms.

    Parameters
    ----------
    text : str
        A rule such as "f1", "cost:1,5" or "precision:0.9". A limit on a rate can also be a percentage.

    Returns
    -------
    Rule
        The parsed rule, to pass to `choose`.

    Examples
    --------
    >>> from metrics.rules import parse_rule
    >>> rule = parse_rule("recall:80%")
    >>> rule.kind, rule.numbers
    ('recall', (0.8,))
    """
    if not isinstance(text, str):
        raise ValueError(f"A threshold rule must be a string, not {text!r}. Use one of: {RULE_SYNTAX}.")
    word, colon, rest = (part.strip() for part in text.partition(":"))
    word = _ALIASES.get(word.lower(), word.lower())
    percent = rest.endswith("%") and word in ("top", *RATE_RULES)
    name = "share" if word == "top" and percent else word
    if name not in _KINDS or word == "share":
        raise ValueError(f"Unknown threshold rule '{text}'. Use one of: {RULE_SYNTAX}.")
    if percent:
        rest = rest.removesuffix("%")
    parts = next(csv.reader([" ".join(rest.splitlines())])) if colon else []
    try:
        terms = [CostTerm.parse(part) if name in COST_RULES else CostTerm(float(part)) for part in parts]
    except ValueError:
        terms = [CostTerm(math.nan)]
    numbers = tuple(term.fixed for term in terms) if terms or not colon else (math.nan,)
    if percent:
        numbers = tuple(number / 100 for number in numbers)
    kind = _KINDS[name]
    if len(numbers) not in kind.sizes or not all(math.isfinite(n) and kind.allows(n) for n in numbers):
        raise ValueError(f"Invalid threshold rule '{text}'. {kind.usage} Use one of: {RULE_SYNTAX}.")
    return Rule(
        name, numbers, text, Costs(*(term.serialised for term in terms)) if name in COST_RULES else None
    )


def choose(ranking: Ranking, rule: Rule) -> Choice:
    """Choose a threshold for a ranking by a rule.

    Parameters
    ----------
    ranking : Ranking
        The rows sorted by score.
    rule : Rule
        A rule from `parse_rule`.

    Returns
    -------
    Choice
        The `threshold` is one of the scores, or a value above all of them if no rows should be flagged.

    Examples
    --------
    >>> import numpy as np
    >>> from metrics.ranking import Ranking
    >>> from metrics.rules import choose, parse_rule
    >>> ranking = Ranking.of(np.array([True, False, True]), np.array([0.9, 0.7, 0.4]))
    >>> choose(ranking, parse_rule("top:2")).threshold
    0.7
    """
    kind = _KINDS[rule.kind]
    if rule.costs and rule.costs.columns:
        raise ValueError(f"The rule '{rule}' needs the values of column '{rule.costs.columns[0]}'.")
    if not len(ranking.thresholds):
        return _undefined_choice(NO_ROWS)
    if kind.needs_positives and not ranking.positives:
        return _undefined_choice(NO_POSITIVES)
    if kind.needs_negatives and not ranking.negatives:
        return _undefined_choice(NO_NEGATIVES)
    return kind.search(ranking, *rule.numbers)


def above_every_score(ranking: Ranking) -> float:
    """Return a round number just above the highest score, or infinity if that score is infinite."""
    top = float((ranking.thresholds if ranking.upper_bounds is None else ranking.upper_bounds)[0])
    if math.isinf(top):
        return max(top, 0.0)
    score_range = top - float(ranking.thresholds[-1])
    scale = score_range if 0 < score_range < math.inf else abs(top) or 1.0
    digits = 3 - math.floor(math.log10(scale))
    return max(round(top + 10.0**-digits, digits), math.nextafter(top, math.inf))


def _undefined_choice(reason: str) -> Choice:
    return Choice(Undefined(reason), False, f"This rule cannot choose a threshold: {reason}.")


def first_argmax(values: np.ndarray, scale: float = 1.0) -> int:
    """Return the first position of the maximum, treating values within rounding error as tied."""
    return int(np.argmax(values >= values.max() - RELATIVE_TOLERANCE * scale))


def _choice_at(ranking: Ranking, position: int, *, met: bool = True, note: str = "") -> Choice:
    return Choice(float(ranking.thresholds[position]), met, note)


def _precisions(ranking: Ranking) -> np.ndarray:
    return ranking.tp / ranking.flagged


def _bep(ranking: Ranking) -> Choice:
    point = break_even(ranking)
    if point.exact:
        return Choice(point.threshold)
    note = "The break-even point falls among tied scores. This threshold flags all of the tied rows."
    return Choice(point.threshold, False, note)


def _fbeta(ranking: Ranking, beta: float = 1.0) -> Choice:
    # Written as a weighted harmonic mean, so that a large beta cannot overflow.
    precision_weight = 1 / (1 + beta * beta)
    denominator = precision_weight * ranking.flagged + (1 - precision_weight) * ranking.positives
    return _choice_at(ranking, first_argmax(ranking.tp / denominator))


def _youden(ranking: Ranking) -> Choice:
    youden = ranking.tp / ranking.positives - ranking.fp / ranking.negatives
    best = first_argmax(youden)
    return _choice_at(
        ranking,
        best,
        note="No threshold is better than chance." if youden[best] <= RELATIVE_TOLERANCE else "",
    )


def _knee(ranking: Ranking) -> Choice:
    """Choose the point furthest above the line from (recall 0, best precision) to (recall 1, prevalence).

    Beyond that point, precision falls faster than it does on average over the curve.
    """
    precisions = _precisions(ranking)
    best, last = precisions.max(), precisions[-1]
    if best - last <= RELATIVE_TOLERANCE:
        return _undefined_choice("precision never rises above the prevalence, so the curve has no knee")
    height = (precisions - best) / (best - last) + ranking.tp / ranking.positives
    knee = first_argmax(height)
    if height[knee] < MIN_KNEE_HEIGHT:
        note = "The curve has no clear knee: precision falls from the start. This is its largest bend."
        return _choice_at(ranking, knee, met=False, note=note)
    return _choice_at(ranking, knee)


def _cost(ranking: Ranking, *numbers: float) -> Choice:
    if not CostMatrix(*numbers).depends_on_threshold:
        return _undefined_choice(_SAME_COST)
    largest = max(map(abs, numbers))
    prices = CostMatrix(*(number / largest for number in numbers))
    totals = np.append(flag_none_cost(ranking, prices), cost_curve(ranking, prices))
    return _lowest_cost_choice(ranking, totals, ranking.total)


def _expected_cost(ranking: Ranking, *numbers: float) -> Choice:
    """Choose the probability at which flagging and passing have the same expected cost. It uses no labels."""
    if ranking.thresholds[0] > 1 or ranking.thresholds[-1] < 0:
        return _undefined_choice("the scores are not probabilities")
    costs = CostMatrix(*numbers)
    extra_fp, extra_fn = costs.fp - costs.tn, costs.fn - costs.tp
    if min(extra_fp, extra_fn) < 0 or not costs.depends_on_threshold:
        return _undefined_choice("an error must cost more than a correct prediction")
    return Choice(extra_fp / (extra_fp + extra_fn))


def choose_lowest_cost(ledger: CostCurve) -> Choice:
    """Choose the threshold with the lowest total cost, for costs that vary by row."""
    if not ledger.costs.depend_on_threshold:
        return _undefined_choice(_SAME_COST)
    added = ledger.added_costs()
    return _lowest_cost_choice(
        ledger.ranking, np.add(*added), max(float(np.abs(costs).max()) for costs in added)
    )


def _lowest_cost_choice(ranking: Ranking, totals: np.ndarray, scale: float) -> Choice:
    """Choose the lowest of `totals`, which are the costs of flagging no rows and then of each threshold."""
    # No threshold is above an infinite score, so flagging no rows is then not an option.
    first = int(ranking.thresholds[0] == math.inf)
    if not (best := first + first_argmax(-totals[first:], scale)):
        return Choice(above_every_score(ranking), note="Flagging no rows has the lowest cost.")
    note = "Flagging every row has the lowest cost." if best == len(ranking.tp) else ""
    return _choice_at(ranking, best - 1, note=note)


def _min_precision(ranking: Ranking, minimum: float) -> Choice:
    precisions = _precisions(ranking)
    highest = float(precisions.max())
    eligible_tp = np.where(precisions >= min(minimum, highest) * (1 - RELATIVE_TOLERANCE), ranking.tp, -1)
    best = int(np.argmax(eligible_tp))
    if highest >= minimum * (1 - RELATIVE_TOLERANCE):
        return _choice_at(ranking, best)
    # Round down, so that the best precision is never displayed as equal to the unmet minimum.
    best_percent = math.floor(highest * 1000 + 1e-9) / 10
    note = (
        f"No threshold reaches {minimum * 100:.10g}% precision. This one has the highest, {best_percent:g}%."
    )
    return _choice_at(ranking, best, met=False, note=note)


def _min_recall(ranking: Ranking, minimum: float) -> Choice:
    first = bisect.bisect_left(ranking.tp, minimum * ranking.positives * (1 - RELATIVE_TOLERANCE))
    return _choice_at(ranking, len(ranking.tp) - 1 - first_argmax(_precisions(ranking)[first:][::-1]))


def complement(rate: float) -> float:
    """Return 1 - rate without the rounding error of the subtraction, so that 0.9 gives exactly 0.1."""
    return round(1 - rate, 15)


def _max_fpr(ranking: Ranking, maximum: float) -> Choice:
    within = bisect.bisect_right(ranking.fp, maximum * ranking.negatives * (1 + RELATIVE_TOLERANCE))
    if within and not ranking.positives:
        return _choice_at(ranking, within - 1)
    if within and (tp := ranking.tp[within - 1]):
        return _choice_at(ranking, bisect.bisect_left(ranking.tp, tp))
    if ranking.thresholds[0] < math.inf:
        note = "Flagging any positive would give too many false positives, so no rows are flagged."
        return Choice(above_every_score(ranking), note=note)
    if within:
        return _choice_at(ranking, 0)
    note = "The negatives with infinite scores exceed the limit, and every threshold flags them."
    return _choice_at(ranking, 0, met=False, note=note)


def _min_specificity(ranking: Ranking, minimum: float) -> Choice:
    return _max_fpr(ranking, complement(minimum))


def _top(ranking: Ranking, limit: float) -> Choice:
    tp, fp = ranking.tp, ranking.fp
    within = bisect.bisect_right(
        range(len(tp)), limit * (1 + RELATIVE_TOLERANCE), key=lambda i: tp[i] + fp[i]
    )
    if within:
        return _choice_at(ranking, within - 1)
    if ranking.thresholds[0] == math.inf:
        note = "The rows with infinite scores exceed the limit, and every threshold flags them."
        return _choice_at(ranking, 0, met=False, note=note)
    note = "The rows with the highest score already exceed the limit, so no rows are flagged."
    return Choice(above_every_score(ranking), note=note)


def _top_fraction(ranking: Ranking, fraction: float) -> Choice:
    return _top(ranking, fraction * ranking.total)


class _Kind(NamedTuple):
    search: Callable[..., Choice]
    usage: str = "It takes no value."
    sizes: tuple[int, ...] = (0,)
    allows: Callable[[float], bool] = math.isfinite
    needs_positives: bool = True
    needs_negatives: bool = False


def _is_fraction(number: float) -> bool:
    return 0 <= number <= 1


_KINDS = {
    "bep": _Kind(_bep),
    "f1": _Kind(_fbeta),
    "fbeta": _Kind(_fbeta, "Beta must be greater than 0.", (1,), lambda beta: beta > 0),
    "youden": _Kind(_youden, needs_negatives=True),
    "knee": _Kind(_knee, needs_negatives=True),
    "cost": _Kind(
        _cost,
        "It takes two or four costs, such as 10, amount or 5+0.2*amount.",
        (2, 4),
        needs_positives=False,
    ),
    "expected": _Kind(
        _expected_cost,
        "It takes two or four costs, such as 10, amount or 5+0.2*amount.",
        (2, 4),
        needs_positives=False,
    ),
    "precision": _Kind(_min_precision, "The minimum precision must be from 0 to 1.", (1,), _is_fraction),
    "recall": _Kind(_min_recall, "The minimum recall must be from 0 to 1.", (1,), _is_fraction),
    "specificity": _Kind(
        _min_specificity,
        "The minimum specificity must be from 0 to 1.",
        (1,),
        _is_fraction,
        needs_positives=False,
        needs_negatives=True,
    ),
    "fpr": _Kind(
        _max_fpr,
        "The maximum false positive rate must be from 0 to 1.",
        (1,),
        _is_fraction,
        needs_positives=False,
        needs_negatives=True,
    ),
    "top": _Kind(
        _top,
        "It takes a whole number of rows, or a percentage.",
        (1,),
        lambda rows: rows >= 0 and rows.is_integer(),
        needs_positives=False,
    ),
    "share": _Kind(
        _top_fraction, "The percentage must be from 0% to 100%.", (1,), _is_fraction, needs_positives=False
    ),
}
