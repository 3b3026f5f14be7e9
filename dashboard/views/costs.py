"""The boxes in which each outcome is given a cost or a gain."""

from dataclasses import replace

from dashboard.display.blocks import Bar, Block, TextBox
from dashboard.display.findings import finding_blocks
from dashboard.errors import InputError, shown_to_the_user
from dashboard.evaluation import Evaluation
from dashboard.evaluation.money import amounts_of, costs_of
from dashboard.evaluation.rules import with_costs
from dashboard.settings import Settings
from dashboard.settings.typed import read_number
from dashboard.settings.values import LARGEST_COST
from metrics.costs import Costs, Term

BOXES = {
    "fp": ("Cost of a false alarm", False, "For each negative row that is flagged."),
    "fn": ("Cost of a miss", False, "For each positive row that is not flagged."),
    "tp": ("Gain from a catch", True, "For each positive row that is flagged."),
    "tn": ("Gain from a cleared row", True, "For each negative row left alone."),
}
"""By outcome: its label, whether what is typed is a gain, and its hint."""
FORMS = "Give a number, a column such as amount, or a fee and a share, such as 5+0.2*amount."


def _read_term(text: str) -> Term:
    if not any(char.isalpha() for char in text):
        return Term(read_number(text) or 0.0)
    with shown_to_the_user():
        return Term.parse(text)


def cost_controls(evaluation: Evaluation) -> list[Block]:
    """For the class on show, where there are several."""
    label, costs = evaluation.predictions.label, costs_of(evaluation) or Costs()

    def box(outcome: str, name: str, is_gain: bool, hint: str) -> TextBox:
        def apply(settings: Settings, text: str) -> Settings:
            term = _read_term(text).negated() if is_gain else _read_term(text)
            if max(abs(term.fixed), abs(term.rate)) > LARGEST_COST:
                raise InputError(f"'{name}' is too large. Give it in a larger unit, such as millions.")
            changed = replace(settings.costs_for(label) or costs, **{outcome: term.stored})
            for rows in (evaluation, evaluation.tuner):
                amounts_of(rows, changed)
            return with_costs(settings, label, changed)

        term = Term.parse(getattr(costs, outcome))
        term = term.negated() if is_gain else term
        return TextBox(
            name, str(term) if term.column else f"{term.fixed:,.15g}", apply, hint=f"{hint} {FORMS}"
        )

    boxes = Bar([box(outcome, *about) for outcome, about in BOXES.items()])
    return [boxes, *finding_blocks(evaluation.findings_on("costs"))]
