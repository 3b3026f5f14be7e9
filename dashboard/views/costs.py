"""The boxes in which each outcome is given a cost or a gain."""

from dataclasses import replace

from dashboard.display.blocks import Bar, Block, Number
from dashboard.display.findings import finding_blocks
from dashboard.errors import InputError
from dashboard.evaluation import Evaluation
from dashboard.evaluation.rules import with_costs
from dashboard.settings import Settings
from metrics.money import Prices

LARGEST = 1e15
BOXES = {
    "fp": ("Cost of a false alarm", 1, "For each negative row that is flagged. A negative cost is a gain."),
    "fn": ("Cost of a miss", 1, "For each positive row that is not flagged. A negative cost is a gain."),
    "tp": ("Gain from a catch", -1, "For each positive row that is flagged. A negative gain is a cost."),
    "tn": ("Gain from a cleared row", -1, "For each negative row left alone. A negative gain is a cost."),
}


def cost_controls(evaluation: Evaluation) -> list[Block]:
    costs = evaluation.settings.costs or Prices()

    def box(outcome: str, label: str, sign: int, hint: str) -> Number:
        def apply(changed: Settings, value: float | None) -> Settings:
            if not abs(value or 0) <= LARGEST:
                raise InputError(f"'{label}' is too large. Give it in a larger unit, such as millions.")
            amount = sign * (value or 0) + 0.0
            return with_costs(changed, replace(changed.costs or costs, **{outcome: amount}))

        return Number(label, sign * getattr(costs, outcome) + 0.0, apply, hint=hint)

    boxes = Bar([box(outcome, *about) for outcome, about in BOXES.items()])
    return [boxes, *finding_blocks(evaluation.findings_on("costs"))]
