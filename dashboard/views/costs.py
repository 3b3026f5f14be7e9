"""The input boxes for the cost or gain of each outcome."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from dashboard.display.blocks import Block, Sentence, TextBox, Toolbar
from dashboard.display.findings import finding_blocks
from dashboard.errors import InputError, as_input_error
from dashboard.evaluation import Evaluation
from dashboard.evaluation.money import cost_amounts, effective_costs, has_example_costs
from dashboard.evaluation.rules import with_costs
from dashboard.settings import Settings
from dashboard.settings.numbers import read_number
from dashboard.settings.values import LARGEST_COST
from metrics.costs import Costs, CostTerm, plain_amount


class CostField(NamedTuple):
    label: str
    is_gain: bool
    """The user enters a gain, which is stored as a negative cost."""
    hint: str
    example: str = "Optional"


COST_FIELDS = {
    "fp": CostField(
        "Cost per false positive", False, "A negative that is flagged: a false alarm.", "Example: $8"
    ),
    "fn": CostField(
        "Cost per false negative",
        False,
        "A positive that is not flagged: a missed case.",
        "Example: 2k, or a column",
    ),
    "tp": CostField("Gain per true positive", True, "A positive that is flagged."),
    "tn": CostField("Gain per true negative", True, "A negative that is not flagged."),
}
"""In the order of `Costs.terms`."""
SYNTAX_HINT = "Enter an amount such as 8, $8 or 2k, a column name, or a formula such as 5+0.2*amount."


def _read_term(text: str, columns: Collection[str]) -> CostTerm:
    """Parse a cost. The name of a column means that column, even if it could be an amount, such as `2k`."""
    amount = plain_amount(text)
    if amount != text and text in columns and any(map(str.isalpha, text)):
        return CostTerm(0.0, 1.0, text)
    if not any(map(str.isalpha, amount)):
        return CostTerm(read_number(amount) or 0.0)
    with as_input_error():
        return CostTerm.parse(text)


def cost_controls(evaluation: Evaluation) -> list[Block]:
    """Return the boxes for the selected class, followed by any warnings about the costs."""
    label, costs = evaluation.predictions.label, effective_costs(evaluation) or Costs()

    def box(outcome: str, field: CostField) -> TextBox:
        def apply(settings: Settings, text: str) -> Settings:
            term = _read_term(text.strip(), evaluation.predictions.table.columns)
            term = term.negated() if field.is_gain else term
            if max(abs(term.fixed), abs(term.rate)) > LARGEST_COST:
                raise InputError(f"{field.label} is too large.", "Use a larger unit, such as millions.")
            new_costs = replace(settings.costs_for(label) or costs, **{outcome: term.serialised})
            for split in (evaluation, evaluation.tuning_evaluation):
                cost_amounts(split, new_costs)  # Raises if a cost column is invalid.
            return with_costs(settings.with_currency_of(text), label, new_costs)

        term = CostTerm.parse(getattr(costs, outcome))
        term = term.negated() if field.is_gain else term
        text = str(term) if term.column else f"{term.fixed:,.15g}" if term.fixed else ""
        placeholder = field.example if costs == Costs() else "0"
        return TextBox(field.label, text, apply, placeholder, hint=f"{field.hint} {SYNTAX_HINT}")

    boxes = Toolbar([box(outcome, field) for outcome, field in COST_FIELDS.items()])
    note = Sentence("These are example costs for the sample. Replace them with your own.", "caption")
    return [
        boxes,
        *([note] if has_example_costs(evaluation) else []),
        *finding_blocks(evaluation.findings_on("costs")),
    ]
