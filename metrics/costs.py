"""Example-dependent costs, and their total at any threshold."""

import math
import re
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from decimal import Context, Decimal
from typing import NamedTuple, Self

import numpy as np

from metrics.cost_matrix import CostMatrix
from metrics.counts import Counts
from metrics.ranking import Ranking

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_CURRENCY = r"(?:[A-Z]{0,2}\$|[¢£¤¥֏؋৳฿៛\u20a0-\u20c0﹩＄￠￡￥￦])"
_MULTIPLIERS = {"k": 3, "K": 3, "m": 6, "M": 6, "bn": 9}
"""The power of ten that each suffix of an amount stands for."""
_SUFFIX = "|".join(_MULTIPLIERS)
_AMOUNT = rf"(?:{_CURRENCY}\s*)?{_NUMBER}(?:{_SUFFIX})?(?:\s*{_CURRENCY})?"
_TYPED_AMOUNT = re.compile(
    rf"(?P<sign>[-+−]?)(?:{_CURRENCY}\s*)?"
    rf"(?:(?P<short>[-+]?{_NUMBER})(?P<suffix>{_SUFFIX})|(?P<full>[-+]?[\d.][\d., ]*?))(?:\s*{_CURRENCY})?"
)
_TERM = re.compile(
    rf"(?:(?P<fixed>[-+]?{_AMOUNT})\s*(?=[-+]))?(?P<sign>[-+]?)\s*(?:(?P<rate>{_AMOUNT})\s*\*\s*)?(?P<column>[^*]+)"
)


def plain_amount(text: str) -> str:
    """Drop an amount's currency sign and expand its suffix, so `$2k` is `2000`. Other text is unchanged."""
    if not (match := _TYPED_AMOUNT.fullmatch(text.strip())):
        return text
    if match["full"]:
        return match["sign"] + match["full"]
    exact = Decimal(match["short"]).scaleb(_MULTIPLIERS[match["suffix"]], Context(traps=[]))
    return match["sign"] + repr(float(exact)).removesuffix(".0")


def currency_in(text: str) -> str:
    """Return the first currency sign that is attached to a number in the text, or ""."""
    match = re.search(rf"({_CURRENCY})\s*[-+]?\.?\d|\d(?:{_SUFFIX})?\s*({_CURRENCY})", text)
    return (match[1] or match[2]) if match else ""


class CostTerm(NamedTuple):
    """The cost of one row: a fixed amount plus a rate times the row's value in a column."""

    fixed: float
    rate: float = 0.0
    column: str = ""

    @classmethod
    def parse(cls, text: str | float) -> Self:
        """Parse an amount, COLUMN, RATE*COLUMN or FIXED+RATE*COLUMN. The text is never evaluated as code."""
        try:
            term = cls(float(plain_amount(str(text))) + 0.0)
        except ValueError:
            term = cls(math.nan)
            if (match := _TERM.fullmatch(str(text).strip())) and any(map(str.isalpha, match["column"])):
                rate = float(match["sign"] + plain_amount(match["rate"] or "1"))
                fixed = float(plain_amount(match["fixed"] or "0"))
                term = cls(fixed, rate, match["column"].strip() if rate else "")
        if not math.isfinite(term.fixed + term.rate):
            raise ValueError(
                f"Invalid cost '{text}'. Enter a number, a column name or an expression, "
                "such as 0.2*amount or 5+0.2*amount."
            )
        return term

    def negated(self) -> "CostTerm":
        return CostTerm(0.0 - self.fixed, 0.0 - self.rate, self.column)

    def __str__(self) -> str:
        fixed, rate = (repr(number).removesuffix(".0") for number in (self.fixed, abs(self.rate)))
        if not self.column:
            return fixed
        sign = "-" if self.rate < 0 else "+" if self.fixed else ""
        is_unambiguous = self.column[0].isalpha() and plain_amount(self.column) == self.column
        multiplier = "" if rate == "1" and is_unambiguous else f"{rate}*"
        return f"{fixed if self.fixed else ''}{sign}{multiplier}{self.column}"

    @property
    def serialised(self) -> float | str:
        return str(self) if self.column else self.fixed


@dataclass(frozen=True)
class Costs:
    """The cost of each outcome, as a number or an expression. A gain is a negative cost."""

    fp: float | str = 0.0
    fn: float | str = 0.0
    tp: float | str = 0.0
    tn: float | str = 0.0

    @property
    def terms(self) -> list[CostTerm]:
        return [*map(CostTerm.parse, astuple(self))]

    @property
    def columns(self) -> list[str]:
        return [*dict.fromkeys(term.column for term in self.terms if term.column)]

    @property
    def fixed(self) -> CostMatrix:
        return CostMatrix(*(term.fixed for term in self.terms))

    @property
    def depend_on_threshold(self) -> bool:
        """Whether flagging a row can change what it costs."""
        fp, fn, tp, tn = self.terms
        return fp != tn or fn != tp

    @property
    def has_gains(self) -> bool:
        return any(min(term.fixed, term.rate) < 0 for term in self.terms)

    @property
    def rule(self) -> str:
        """The rule that chooses the single threshold with the lowest total cost."""
        return f"cost:{self._parameters}"

    @property
    def expected_rule(self) -> str:
        """The rule that flags each row whose expected cost is lower if it is flagged."""
        return f"expected:{self._parameters}"

    @property
    def _parameters(self) -> str:
        texts = map(str, self.terms if self.tp or self.tn else self.terms[:2])
        fields = ('"' + text.replace('"', '""') + '"' if re.search('[,"]', text) else text for text in texts)
        return ",".join(fields)

    def swapped(self) -> "Costs":
        """Return the costs with the other class as the positive class."""
        return Costs(self.fn, self.fp, self.tn, self.tp)

    def per_row(self, truth: np.ndarray, amounts: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's cost if it is flagged, and its cost if it is not."""
        fp, fn, tp, tn = self._amounts(amounts)
        return np.where(truth, tp, fp), np.where(truth, fn, tn)

    def expected_saving(self, probabilities: np.ndarray, amounts: Mapping[str, np.ndarray]) -> np.ndarray:
        """Return how much flagging each row saves on average: p × (FN − TP) − (1 − p) × (FP − TN)."""
        fp, fn, tp, tn = self._amounts(amounts)
        return probabilities * (fn - tp) - (1 - probabilities) * (fp - tn)

    def _amounts(self, amounts: Mapping[str, np.ndarray]) -> list[np.ndarray | float]:
        return [term.fixed + term.rate * amounts.get(term.column, 0.0) for term in self.terms]


@dataclass(frozen=True, eq=False)
class CostCurve:
    """The costs at every threshold. Each amount column has its own ranking, weighted by the amounts."""

    ranking: Ranking
    costs: Costs
    amounts: Mapping[str, Ranking]

    def _parts(self) -> list[tuple[Ranking, CostMatrix]]:
        terms = self.costs.terms
        parts = [(self.ranking, self.costs.fixed)]
        for name, ranking in self.amounts.items():
            parts.append(
                (ranking, CostMatrix(*(term.rate if term.column == name else 0.0 for term in terms)))
            )
        return parts

    def by_outcome(self, threshold: float) -> Counts:
        """Return the total cost of each of the four outcomes."""
        priced = [(ranking.counts_at(threshold), prices) for ranking, prices in self._parts()]
        keys = ("tp", "fp", "fn", "tn")
        return Counts(
            *(sum(getattr(counts, key) * getattr(prices, key) for counts, prices in priced) for key in keys)
        )

    def total(self, threshold: float) -> float:
        return self.by_outcome(threshold).total

    @property
    def flag_none_cost(self) -> float:
        return sum(
            ranking.positives * prices.fn + ranking.negatives * prices.tn for ranking, prices in self._parts()
        )

    @property
    def flag_all_cost(self) -> float:
        return self.total(-math.inf)

    def added_costs(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the cumulative extra cost of flagging the positives, and the negatives, starting from 0."""
        positives, negatives = np.zeros((2, len(self.ranking.thresholds) + 1))
        for ranking, prices in self._parts():
            positions = (
                np.searchsorted(-ranking.thresholds, -self.ranking.thresholds, "right")
                if ranking is not self.ranking
                else slice(1, None)
            )
            positives[1:] += np.append(0, ranking.tp)[positions] * (prices.tp - prices.fn)
            negatives[1:] += np.append(0, ranking.fp)[positions] * (prices.fp - prices.tn)
        return positives, negatives

    def curve(self, review_from: float = math.inf, review: float = 0.0) -> np.ndarray:
        """Return the total cost at each threshold of the ranking, with a review band below it if given."""
        positives, negatives = self.added_costs()
        upper = np.arange(1, len(positives))
        in_band = 0 if review_from == math.inf else np.count_nonzero(self.ranking.thresholds >= review_from)
        lower, flagged = np.maximum(upper, in_band), np.append(0, self.ranking.flagged)
        reviews = review * (flagged[lower] - flagged[upper])
        return self.flag_none_cost + (positives[lower] + negatives[upper]) + reviews

    def with_review(self, threshold: float, review_from: float, review: float) -> float:
        """Return the total cost if rows from `review_from` up to the threshold are reviewed correctly."""
        reviewed = self.ranking.counts_at(review_from).flagged - self.ranking.counts_at(threshold).flagged
        resolved = self.by_outcome(threshold).negatives + self.by_outcome(review_from).positives
        return resolved + review * reviewed


def near_optimal_cost_range(ledger: CostCurve, threshold: float, slack: float) -> tuple[float, float] | None:
    """Return the range of multipliers of the false negative cost for which the threshold is near-optimal.

    Near-optimal means that its errors cost at most `1 + slack` times the minimum.
    """
    positive_costs, fp_costs = ledger.added_costs()
    fn_costs = positive_costs - positive_costs[-1]
    position = np.count_nonzero(ledger.ranking.thresholds >= threshold)
    # Against every other threshold, the condition is `intercept + multiplier * slope <= 0`.
    intercept, slope = (
        fp_costs[position] - (1 + slack) * fp_costs,
        fn_costs[position] - (1 + slack) * fn_costs,
    )
    low = float(np.max(-intercept[slope < 0] / slope[slope < 0], initial=0.0))
    high = float(np.min(-intercept[slope > 0] / slope[slope > 0], initial=math.inf))
    return (low + 0.0, high) if low <= high and high > 0 and not (intercept[slope == 0] > 0).any() else None
