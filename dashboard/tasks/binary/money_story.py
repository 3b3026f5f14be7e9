"""The story's sums of money. Each stands with the costs behind it, the rows that it covers, and its range."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from dashboard import phrases
from dashboard.display import formatting, theme
from dashboard.display.blocks import Drawn, Heading, Sentence, Slot, Tile, Tiles
from dashboard.evaluation import Evaluation
from dashboard.evaluation.money import Bill, acting_threshold, margins_of
from dashboard.evaluation.rules import rule_in_use
from metrics.costs import Costs, Term

OUTCOMES = ("a false alarm", "a miss", "a catch", "one rightly left alone")
BASELINES = {"nobody": "doing nothing", "everybody": "flagging everyone"}


@dataclass(frozen=True, eq=False)
class MoneyStory:
    evaluation: Evaluation
    bill: Bill
    stops: Iterable[float]

    @cached_property
    def scale(self) -> float:
        return self.evaluation.wording.per / self.evaluation.counts.total or 1.0

    @cached_property
    def covers(self) -> str:
        per, counted = self.evaluation.wording.per, self.evaluation.counted
        return f"per {counted(per)}" if per else f"for the {counted(self.evaluation.counts.total)} tested"

    @cached_property
    def _margins(self) -> dict[float, dict[str, float]]:
        return margins_of(self.evaluation, self.bill, [*self.stops, acting_threshold(self.evaluation)])

    def _likely(self, total: float, margin: float) -> str:
        low, high = (
            self.bill.text(self.scale * end) for end in self.bill.ends(total, margin)[:: self.bill.sign]
        )
        return f"likely {low} to {high}" if margin else "with too few mistakes to give a range"

    def prices(self, costs: Costs) -> str:
        def price(term: Term, outcome: str) -> str:
            is_gain = min(term.fixed, term.rate) < 0 and max(term.fixed, term.rate) <= 0
            term = term.negated() if is_gain else term
            share = "" if term.rate == 1 else f"{formatting.exact(term.rate)} times "
            parts = [self.bill.money(term.fixed)] * bool(term.fixed) + [f"{share}its {term.column}"] * bool(
                term.column
            )
            return f"{outcome} {'gains' if is_gain else 'costs'} {' plus '.join(parts)}"

        said = [
            price(*each)
            for each in zip(costs.terms, OUTCOMES, strict=True)
            if each[0].fixed or each[0].column
        ]
        if self.bill.review is not None and self.bill.review_from is not None:
            said.append(f"a review costs {self.bill.money(self.bill.review)}")
        return phrases.listed(said)

    def slots(self, threshold: float) -> dict[str, str]:
        bill, cost = self.bill, self.bill.total(threshold)
        margins = self._margins.get(threshold) or margins_of(self.evaluation, bill, [threshold])[threshold]

        def against(name: str) -> str:
            if math.isclose(other := bill.baselines[name], cost):
                return f"the same as {BASELINES[name]}"
            gap, margin = (
                bill.money(self.scale * each) for each in (abs(other - cost), margins[f"against {name}"])
            )
            said = f"{gap} {'better' if cost < other else 'worse'} than {BASELINES[name]}"
            unsure = ", so it may be chance" * (abs(other - cost) <= margins[f"against {name}"])
            return f"{said} (give or take {margin}{unsure})"

        total, likely = bill.text(self.scale * cost), self._likely(cost, margins["total"])
        rival = against(bill.rival)
        return {
            "total": total,
            "total_likely": likely,
            "saving": f"That is {against('nobody')}, and {against('everybody')}.",
            "money": f"The {bill.name.lower()} is {total} {self.covers}, {likely}. That is {rival}.",
        }

    def opening(self) -> list[Drawn]:
        """For the first screen."""
        costs, (rule, _) = self.bill.ledger.costs, rule_in_use(self.evaluation)
        said = f"It is assumed that {self.prices(costs)}."
        if rule and rule.costs:
            same = rule.costs.terms == costs.terms
            said += (
                " Those costs chose the threshold as it was presented."
                if same
                else f" When the threshold was chosen, it was that {self.prices(rule.costs)}."
            )
        return [Sentence(Slot("money")), Sentence(said)]

    def section(self) -> list[Drawn]:
        bill, (margins, *_), words = self.bill, self._margins.values(), self.evaluation.wording
        tiles = [Tile("With the model", Slot("total"), Slot("total_likely"), "total", theme.ACCENT)]
        for name, total in bill.baselines.items():
            tiles.append(
                Tile(
                    BASELINES[name].capitalize(),
                    bill.text(self.scale * total),
                    self._likely(total, margins[name]),
                )
            )
        scaled = (
            f" The sums are scaled from the {self.evaluation.counted(self.evaluation.counts.total)} tested."
            * bool(words.per)
        )
        prices = self.prices(bill.ledger.costs)
        return [
            Heading(f"{bill.name} {self.covers}"),
            Tiles(tiles, wide=True),
            Sentence(Slot("saving")),
            Sentence(
                f"It is assumed that {prices}. The ranges take those costs as known.{scaled}",
                "caption",
            ),
        ]
