"""Rules that choose a threshold. Each looks at every distinct score, so none cuts inside a tie.

Of equally good thresholds the highest wins, as it flags the fewest rows. The one exception is a recall
floor: at equal precision the lowest wins, as it finds more.
"""

import bisect
import csv
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from metrics.costs import Costs, Ledger, Term
from metrics.counts import NO_NEGATIVES, NO_POSITIVES, NO_ROWS
from metrics.money import Prices, cost_curve, cost_of_flagging_nobody
from metrics.ranking import ROUNDING, Ranking, break_even
from metrics.undefined import Undefined

FORMS = (
    "bep, f1, fbeta:2, youden, knee, cost:FP,FN, cost:FP,FN,TP,TN, precision:0.9, recall:0.8, "
    "top:100 or top:5%"
)

_OTHER_NAMES = {"sensitivity": "recall", "tpr": "recall", "ppv": "precision"}

_SAME_COST = "every threshold has the same total cost"

FAINT_KNEE = 0.05
"""A bend under this share of the sharpest possible one is not worth calling a knee."""


@dataclass(frozen=True)
class Rule:
    """A way to choose a threshold. `kind` is the word before the colon, or "share" for `top:5%`."""

    kind: str
    numbers: tuple[float, ...]
    text: str = field(compare=False)
    costs: Costs | None = None
    """Those of a cost rule, whose `numbers` are their fixed parts."""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Choice:
    """`met` is false where no threshold does what the rule asks; `note` then says what was done instead."""

    threshold: float
    met: bool = True
    note: str = ""


def parse_rule(text: str) -> Rule:
    """Read one of `FORMS`. A floor may be written as a percentage too."""
    if not isinstance(text, str):
        raise ValueError(f"A threshold rule must be a string, not {text!r}. Use one of: {FORMS}.")
    word, colon, rest = (part.strip() for part in text.partition(":"))
    word = _OTHER_NAMES.get(word.lower(), word.lower())
    percent = rest.endswith("%") and word in ("top", "precision", "recall")
    name = "share" if word == "top" and percent else word
    if name not in _KINDS or word == "share":
        raise ValueError(f"Unknown threshold rule '{text}'. Use one of: {FORMS}.")
    parts = next(csv.reader([" ".join(rest.removesuffix("%" * percent).splitlines())])) if colon else []
    try:
        terms = [Term.parse(part) if name == "cost" else Term(float(part)) for part in parts]
    except ValueError:
        terms = [Term(math.nan)]
    numbers = tuple(term.fixed for term in terms) if terms or not colon else (math.nan,)
    if percent:
        numbers = tuple(number / 100 for number in numbers)
    kind = _KINDS[name]
    if len(numbers) not in kind.sizes or not all(math.isfinite(n) and kind.allows(n) for n in numbers):
        raise ValueError(f"Invalid threshold rule '{text}'. {kind.usage} Use one of: {FORMS}.")
    return Rule(name, numbers, text, Costs(*(term.stored for term in terms)) if name == "cost" else None)


def choose(ranking: Ranking, rule: Rule) -> Choice:
    """The threshold that `rule` picks: a score, or a number just above them all to flag nobody."""
    kind = _KINDS[rule.kind]
    if rule.costs and rule.costs.columns:
        raise ValueError(f"The rule '{rule}' needs the values of column '{rule.costs.columns[0]}'.")
    if not len(ranking.thresholds):
        return _meaningless(NO_ROWS)
    if kind.needs_positives and not ranking.positives:
        return _meaningless(NO_POSITIVES)
    if kind.needs_negatives and not ranking.negatives:
        return _meaningless(NO_NEGATIVES)
    return kind.search(ranking, *rule.numbers)


def above_every_score(ranking: Ranking) -> float:
    """A short number just above the top score. Nothing is above an infinite score, which is returned."""
    top = float(ranking.thresholds[0])
    if math.isinf(top):
        return max(top, 0.0)
    spread = top - float(ranking.thresholds[-1])
    scale = spread if 0 < spread < math.inf else abs(top) or 1.0
    digits = 3 - math.floor(math.log10(scale))
    return max(round(top + 10.0**-digits, digits), math.nextafter(top, math.inf))


def _meaningless(reason: str) -> Choice:
    return Choice(Undefined(reason), False, f"This rule cannot choose a threshold: {reason}.")


def first_best(merit: np.ndarray, scale: float = 1.0) -> int:
    """The first position of the largest merit, where rounding errors do not break a tie."""
    return int(np.argmax(merit >= merit.max() - ROUNDING * scale))


def _at(ranking: Ranking, position: int, *, met: bool = True, note: str = "") -> Choice:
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
    # As a weighted harmonic mean, which no beta can overflow.
    on_precision = 1 / (1 + beta * beta)
    whole = on_precision * ranking.flagged + (1 - on_precision) * ranking.positives
    return _at(ranking, first_best(ranking.tp / whole))


def _youden(ranking: Ranking) -> Choice:
    merit = ranking.tp / ranking.positives - ranking.fp / ranking.negatives
    best = first_best(merit)
    return _at(ranking, best, note="No threshold is better than chance." if merit[best] <= ROUNDING else "")


def _knee(ranking: Ranking) -> Choice:
    """The point furthest above the line from (recall 0, best precision) to (recall 1, prevalence).

    Past it, precision falls faster than it does over the curve as a whole.
    """
    precisions = _precisions(ranking)
    best, last = precisions.max(), precisions[-1]
    if best - last <= ROUNDING:
        return _meaningless("precision never rises above the prevalence, so the curve has no knee")
    height = (precisions - best) / (best - last) + ranking.tp / ranking.positives
    knee = first_best(height)
    if height[knee] < FAINT_KNEE:
        note = "The curve has no clear knee: precision falls from the start. This is its largest bend."
        return _at(ranking, knee, met=False, note=note)
    return _at(ranking, knee)


def _cost(ranking: Ranking, *numbers: float) -> Choice:
    if not Prices(*numbers).matter:
        return _meaningless(_SAME_COST)
    largest = max(map(abs, numbers))
    prices = Prices(*(number / largest for number in numbers))
    totals = np.append(cost_of_flagging_nobody(ranking, prices), cost_curve(ranking, prices))
    return _least_costly(ranking, totals, ranking.total)


def cheapest(ledger: Ledger) -> Choice:
    """The cost rule, where costs differ from row to row."""
    if not ledger.costs.matter:
        return _meaningless(_SAME_COST)
    added = ledger.added_costs()
    return _least_costly(ledger.rows, np.add(*added), max(float(np.abs(each).max()) for each in added))


def _least_costly(ranking: Ranking, totals: np.ndarray, scale: float) -> Choice:
    """`totals` are for flagging nobody, which an infinite score rules out, and then for each threshold."""
    first = int(ranking.thresholds[0] == math.inf)
    if not (best := first + first_best(-totals[first:], scale)):
        return Choice(above_every_score(ranking), note="Flagging no rows has the lowest cost.")
    note = "Flagging every row has the lowest cost." if best == len(ranking.tp) else ""
    return _at(ranking, best - 1, note=note)


def _precision_floor(ranking: Ranking, floor: float) -> Choice:
    precisions = _precisions(ranking)
    highest = float(precisions.max())
    found = np.where(precisions >= min(floor, highest) * (1 - ROUNDING), ranking.tp, -1)
    best = int(np.argmax(found))
    if highest >= floor * (1 - ROUNDING):
        return _at(ranking, best)
    # Rounded down, so that the best never reads as the floor that it misses.
    reached = math.floor(highest * 1000 + 1e-9) / 10
    note = f"No threshold reaches {floor * 100:.10g}% precision. This one has the highest, {reached:g}%."
    return _at(ranking, best, met=False, note=note)


def _recall_floor(ranking: Ranking, floor: float) -> Choice:
    first = bisect.bisect_left(ranking.tp, floor * ranking.positives * (1 - ROUNDING))
    return _at(ranking, len(ranking.tp) - 1 - first_best(_precisions(ranking)[first:][::-1]))


def _top(ranking: Ranking, limit: float) -> Choice:
    tp, fp = ranking.tp, ranking.fp
    within = bisect.bisect_right(range(len(tp)), limit * (1 + ROUNDING), key=lambda i: tp[i] + fp[i])
    if within:
        return _at(ranking, within - 1)
    if ranking.thresholds[0] == math.inf:
        note = "The rows with infinite scores exceed the limit, and every threshold flags them."
        return _at(ranking, 0, met=False, note=note)
    note = "The rows with the highest score already exceed the limit, so no rows are flagged."
    return Choice(above_every_score(ranking), note=note)


def _top_share(ranking: Ranking, share: float) -> Choice:
    return _top(ranking, share * ranking.total)


class _Kind(NamedTuple):
    search: Callable[..., Choice]
    usage: str = "It takes no value."
    sizes: tuple[int, ...] = (0,)
    allows: Callable[[float], bool] = math.isfinite
    needs_positives: bool = True
    needs_negatives: bool = False


def _is_share(number: float) -> bool:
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
    "precision": _Kind(_precision_floor, "The minimum precision must be from 0 to 1.", (1,), _is_share),
    "recall": _Kind(_recall_floor, "The minimum recall must be from 0 to 1.", (1,), _is_share),
    "top": _Kind(
        _top,
        "It takes a whole number of rows, or a percentage.",
        (1,),
        lambda rows: rows >= 0 and rows.is_integer(),
        needs_positives=False,
    ),
    "share": _Kind(
        _top_share, "The percentage must be from 0% to 100%.", (1,), _is_share, needs_positives=False
    ),
}
