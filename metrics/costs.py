"""Costs that may differ from row to row, and their total at any threshold."""

import math
import re
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from typing import NamedTuple, Self

import numpy as np

from metrics.counts import Counts
from metrics.money import Prices
from metrics.ranking import Ranking

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_TERM = re.compile(
    rf"(?:(?P<fixed>[-+]?{_NUMBER})\s*(?=[-+]))?(?P<sign>[-+]?)\s*(?:(?P<rate>{_NUMBER})\s*\*\s*)?(?P<column>[^*]+)"
)


class Term(NamedTuple):
    """What one row costs: a fixed sum, plus a rate times its amount in a column."""

    fixed: float
    rate: float = 0.0
    column: str = ""

    @classmethod
    def parse(cls, text: str | float) -> Self:
        """A number, COLUMN, RATE*COLUMN or FIXED+RATE*COLUMN. It is matched, and never evaluated."""
        try:
            term = cls(float(text) + 0.0)
        except ValueError:
            term = cls(math.nan)
            if (found := _TERM.fullmatch(str(text).strip())) and any(map(str.isalpha, found["column"])):
                rate = float(found["sign"] + (found["rate"] or "1"))
                term = cls(float(found["fixed"] or 0), rate, found["column"].strip() if rate else "")
        if not math.isfinite(term.fixed + term.rate):
            raise ValueError(
                f"Invalid cost '{text}'. Enter a number, a column name or an expression, "
                "such as 0.2*amount or 5+0.2*amount."
            )
        return term

    def negated(self) -> "Term":
        return Term(0.0 - self.fixed, 0.0 - self.rate, self.column)

    def __str__(self) -> str:
        fixed, rate = (repr(each).removesuffix(".0") for each in (self.fixed, abs(self.rate)))
        if not self.column:
            return fixed
        sign = "-" if self.rate < 0 else "+" if self.fixed else ""
        times = "" if rate == "1" and self.column[0].isalpha() else f"{rate}*"
        return f"{fixed if self.fixed else ''}{sign}{times}{self.column}"

    @property
    def stored(self) -> float | str:
        return str(self) if self.column else self.fixed


@dataclass(frozen=True)
class Costs:
    """For each outcome, a number or the text of a `Term`. A gain is a negative cost."""

    fp: float | str = 0.0
    fn: float | str = 0.0
    tp: float | str = 0.0
    tn: float | str = 0.0

    @property
    def terms(self) -> list[Term]:
        return [*map(Term.parse, astuple(self))]

    @property
    def columns(self) -> list[str]:
        return [*dict.fromkeys(term.column for term in self.terms if term.column)]

    @property
    def fixed(self) -> Prices:
        return Prices(*(term.fixed for term in self.terms))

    @property
    def matter(self) -> bool:
        """Whether flagging a row can change what it costs."""
        fp, fn, tp, tn = self.terms
        return fp != tn or fn != tp

    @property
    def has_gains(self) -> bool:
        return any(min(term.fixed, term.rate) < 0 for term in self.terms)

    @property
    def rule(self) -> str:
        texts = [*map(str, self.terms if self.tp or self.tn else self.terms[:2])]
        return "cost:" + ",".join(
            '"' + each.replace('"', '""') + '"' if re.search('[,"]', each) else each for each in texts
        )

    def swapped(self) -> "Costs":
        """With the other class as the positive one, a miss is a false alarm."""
        return Costs(self.fn, self.fp, self.tn, self.tp)

    def of_rows(self, truth: np.ndarray, amounts: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """What each row costs if it is flagged, and if it is not."""
        fp, fn, tp, tn = (each.fixed + each.rate * amounts.get(each.column, 0.0) for each in self.terms)
        return np.where(truth, tp, fp), np.where(truth, fn, tn)


@dataclass(frozen=True, eq=False)
class Ledger:
    """Costs along a ranking. Each column's amounts are summed as the rows are, in a ranking of their own."""

    rows: Ranking
    costs: Costs
    amounts: Mapping[str, Ranking]

    def _parts(self) -> list[tuple[Ranking, Prices]]:
        terms = self.costs.terms
        rates = (
            (each, [term.rate * (term.column == name) for term in terms])
            for name, each in self.amounts.items()
        )
        return [(self.rows, self.costs.fixed), *((each, Prices(*own)) for each, own in rates)]

    def by_outcome(self, threshold: float) -> Counts:
        """What the rows of each outcome cost together."""
        priced = [(ranking.counts_at(threshold), prices) for ranking, prices in self._parts()]
        keys = ("tp", "fp", "fn", "tn")
        return Counts(*(sum(getattr(n, key) * getattr(prices, key) for n, prices in priced) for key in keys))

    def total(self, threshold: float) -> float:
        return self.by_outcome(threshold).total

    @property
    def nobody(self) -> float:
        return sum(each.positives * prices.fn + each.negatives * prices.tn for each, prices in self._parts())

    @property
    def everybody(self) -> float:
        return self.total(-math.inf)

    def added_costs(self) -> tuple[np.ndarray, np.ndarray]:
        """What flagging the positives, and the negatives, adds to `nobody`: 0, then down to each score."""
        positives, negatives = np.zeros((2, len(self.rows.thresholds) + 1))
        for each, prices in self._parts():
            at = (
                np.searchsorted(-each.thresholds, -self.rows.thresholds, "right")
                if each is not self.rows
                else slice(1, None)
            )
            positives[1:] += np.append(0, each.tp)[at] * (prices.tp - prices.fn)
            negatives[1:] += np.append(0, each.fp)[at] * (prices.fp - prices.tn)
        return positives, negatives

    def curve(self) -> np.ndarray:
        """The total at each of the ranking's thresholds."""
        return self.nobody + np.add(*self.added_costs())[1:]

    def with_review(self, threshold: float, review_from: float, review: float) -> float:
        """Each row from `review_from` up to the threshold costs a review, and is caught or cleared."""
        return sum(self.split(threshold, review_from, review))

    def split(self, threshold: float, review_from: float, review: float) -> tuple[float, float]:
        """That total as two terms, of which one depends on the threshold alone and one on `review_from`."""
        flagged, reached = (self.rows.counts_at(each).flagged for each in (threshold, review_from))
        upper, lower = self.by_outcome(threshold), self.by_outcome(review_from)
        return upper.negatives - review * flagged, lower.positives + review * reached


def steady_range(ledger: Ledger, threshold: float, slack: float) -> tuple[float, float] | None:
    """From and to how many times its cost a miss may really cost, with this threshold near the best.

    Near is where its mistakes cost at most `1 + slack` times the least that mistakes can.
    """
    caught, alarms = ledger.added_costs()
    misses = caught - caught[-1]
    at = np.count_nonzero(ledger.rows.thresholds >= threshold)
    # Against each other threshold, the condition is that `level + times * slope <= 0`.
    level, slope = alarms[at] - (1 + slack) * alarms, misses[at] - (1 + slack) * misses
    low = float(np.max(-level[slope < 0] / slope[slope < 0], initial=0.0))
    high = float(np.min(-level[slope > 0] / slope[slope > 0], initial=math.inf))
    return (low + 0.0, high) if low <= high and high > 0 and not (level[slope == 0] > 0).any() else None
