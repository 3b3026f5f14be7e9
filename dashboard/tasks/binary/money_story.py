"""The costs on the Present page. Every total is given with its assumptions, its scope and its range."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from dashboard import phrases
from dashboard.display import formatting, theme
from dashboard.display.blocks import Heading, HtmlBlock, Sentence, Slot, Tile, Tiles
from dashboard.evaluation import Evaluation
from dashboard.evaluation.money import (
    CostBaseline,
    CostSummary,
    effective_threshold,
    has_example_costs,
    margins_of_error,
)
from dashboard.evaluation.rules import rule_in_use
from dashboard.evaluation.verdicts import sentences
from metrics.costs import Costs, CostTerm

OUTCOMES = ("false alarm", "missed case", "case caught", "case correctly cleared")
"""In the order of `Costs.terms`."""
COST_BASELINES: dict[CostBaseline, str] = {"none": "doing nothing", "all": "flagging everything"}


@dataclass(frozen=True, eq=False)
class CostStory:
    evaluation: Evaluation
    summary: CostSummary
    thresholds: Iterable[float]
    """The slider's stops. Their margins of error are computed in one pass."""

    @cached_property
    def _scale(self) -> float:
        return self.evaluation.wording.per / self.evaluation.counts.total or 1.0

    @cached_property
    def _tested(self) -> str:
        return self.evaluation.count_of_rows(self.evaluation.counts.total)

    @cached_property
    def title(self) -> str:
        """The name of the total, with the number of rows that it covers."""
        if per := self.evaluation.wording.per:
            return f"{self.summary.name} per {self.evaluation.count_of_rows(per)}"
        return f"{self.summary.name} for {self._tested}"

    @cached_property
    def _margins(self) -> dict[float, dict[str, float]]:
        thresholds = [*self.thresholds, effective_threshold(self.evaluation)]
        return margins_of_error(self.evaluation, self.summary, thresholds)

    def _total(self, total: float) -> str:
        return self.summary.format_total(self._scale * total)

    def _range(self, total: float, margin: float) -> str:
        if not margin:
            return "no range available"
        low, high = map(self._total, self.summary.interval(total, margin)[:: self.summary.sign])
        return f"likely range {low} to {high}"

    def _price(self, term: CostTerm, outcome: str) -> str:
        is_gain = min(term.fixed, term.rate) < 0 and max(term.fixed, term.rate) <= 0
        term = term.negated() if is_gain else term
        parts = [self.summary.format_money(term.fixed)] if term.fixed else []
        if term.column:
            column = f"the value of “{term.column}”"
            parts.append(column if term.rate == 1 else f"{formatting.exact(term.rate)} times {column}")
        amount = " plus ".join(parts)
        return f"a gain of {amount} per {outcome}" if is_gain else f"{amount} per {outcome}"

    def _price_list(self, costs: Costs) -> str:
        terms = zip(costs.terms, OUTCOMES, strict=True)
        prices = [self._price(term, outcome) for term, outcome in terms if term.fixed or term.column]
        if self.summary.review_from is not None:
            review_cost = self.summary.review_cost
            prices.append(
                f"{self.summary.format_money(review_cost) if review_cost else 'no cost'} per review"
            )
        return phrases.listed(prices)

    @property
    def _assumptions(self) -> str:
        kind = "Example" if has_example_costs(self.evaluation) else "Assumed"
        return f"{kind} costs: {self._price_list(self.summary.ledger.costs)}."

    def _comparison(self, total: float, baseline: CostBaseline, margin_of_error: float) -> str:
        name, baseline_total = COST_BASELINES[baseline], self.summary.baselines[baseline]
        if math.isclose(baseline_total, total):
            return f"It makes no difference compared with {name}."
        difference = abs(baseline_total - total)
        amount, margin = (self.summary.format_money(self._scale * x) for x in (difference, margin_of_error))
        return sentences(
            f"The model saves {amount} (±{margin}) compared with {name}."
            if total < baseline_total
            else f"The model loses {amount} (±{margin}) compared with {name}.",
            "That difference could be due to chance." if difference <= margin_of_error else "",
        )

    def slots(self, threshold: float) -> dict[str, str]:
        summary, total = self.summary, self.summary.total(threshold)
        margins = self._margins.get(threshold)
        if margins is None:
            margins = margins_of_error(self.evaluation, summary, [threshold])[threshold]
        comparisons = {
            name: self._comparison(total, name, margins[f"versus {name}"]) for name in COST_BASELINES
        }
        amount, likely = self._total(total), self._range(total, margins["total"])
        return {
            "total": amount,
            "total_range": likely,
            "saving": sentences(*comparisons.values()),
            "money": f"{self.title}: {amount} ({likely}). {comparisons[summary.best_baseline]}",
        }

    def opening(self) -> list[HtmlBlock]:
        """Return the total and its assumptions, for the first screen."""
        costs, (rule, _) = self.summary.ledger.costs, rule_in_use(self.evaluation)
        origin = ""
        if self.evaluation.model.expected_costs:
            origin = (
                "Each decision weighs the risk against the amount at stake. The threshold is the smallest "
                "expected saving that leads to a flag."
            )
        elif rule and rule.costs and rule.costs.terms == costs.terms:
            origin = "The starting threshold was chosen using these costs."
        elif rule and rule.costs:
            origin = f"The threshold was chosen using different costs: {self._price_list(rule.costs)}."
        return [
            Sentence(Slot("money")),
            Sentence(sentences(self._assumptions, origin)),
        ]

    def section(self) -> list[HtmlBlock]:
        margins = next(iter(self._margins.values()))  # Those of the baselines are the same at any threshold.
        tiles = [Tile("With the model", Slot("total"), Slot("total_range"), "total", theme.ACCENT)]
        tiles += [
            Tile(COST_BASELINES[name].capitalize(), self._total(total), self._range(total, margins[name]))
            for name, total in self.summary.baselines.items()
        ]
        caption = sentences(
            self._assumptions,
            "The ranges treat these costs as exact.",
            f"The totals are scaled from a test on {self._tested}." if self.evaluation.wording.per else "",
        )
        return [
            Heading(self.title),
            Tiles(tiles, wide=True),
            Sentence(Slot("saving")),
            Sentence(caption, "caption"),
        ]
