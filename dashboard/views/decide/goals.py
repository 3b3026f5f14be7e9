"""The page's first question, what matters most; and for each answer, its controls and its rule."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from dashboard.display.blocks import Apply, Bar, Block, Button, Number, Select, Switch, TextBox, Toggle
from dashboard.errors import InputError
from dashboard.evaluation import Evaluation
from dashboard.evaluation.money import costs_of
from dashboard.evaluation.rules import (
    BETA,
    LIMIT,
    PRECISION_FLOOR,
    RECALL_FLOOR,
    RULES,
    RuleResult,
    adjusted_rule,
    bare_rule,
    keeping_costs,
    rule_in_use,
    with_adjusted,
)
from dashboard.evaluation.tuning import rows_that_choose
from dashboard.settings import Option, Settings, Threshold, read_rule
from dashboard.settings.values import read_capacity
from dashboard.views.costs import cost_controls
from metrics.floors import FLOORS
from metrics.rules import Rule

AIM = Option("what_matters_most", "", ("", *RULES))
"""The kind of rule on show. Until one is picked it is that of the rule in use, and else money."""
SAFE = Option("floor_with_confidence", True)
USUAL_CONFIDENCE = 0.95
FLOOR_OPTIONS = {"precision": PRECISION_FLOOR, "recall": RECALL_FLOOR}
FLOOR_NAMES = {"precision": "Precision (PPV)", "recall": "Recall (sensitivity)"}
BALANCES = {
    "f1": "F1",
    "fbeta": "F-beta",
    "bep": "Break-even point",
    "youden": "Youden's J",
    "knee": "Knee of the PR curve",
}


def aim_of(evaluation: Evaluation) -> str:
    rule, _ = rule_in_use(evaluation)
    return evaluation.settings.get(AIM) or (rule.kind if rule else "cost")


def confidence_of(evaluation: Evaluation) -> float | None:
    """On for a floor that is chosen here. One that came as a bare rule means what it did."""
    settings, bare = evaluation.settings, bare_rule(evaluation)
    if bare and bare.kind in FLOORS:
        return settings.confidence
    return (settings.confidence or USUAL_CONFIDENCE) if settings.get(SAFE) else None


def _adjusting(
    evaluation: Evaluation, option: Option[str], written: Callable[..., str], remedy: str
) -> Apply:
    def apply(settings: Settings, value: float | str | None) -> Settings:
        try:
            text = option.default if value in (None, "") else written(value)
            return with_adjusted(settings, option, adjusted_rule(option, evaluation), text)
        except InputError:
            raise InputError(remedy) from None

    return apply


def _money(evaluation: Evaluation) -> tuple[Rule | None, list[Block]]:
    costs = costs_of(evaluation)
    return read_rule(costs.rule) if costs and costs.matter else None, cost_controls(evaluation)


def _floor(evaluation: Evaluation) -> tuple[Rule, list[Block]]:
    kind, sure = aim_of(evaluation), evaluation.settings.confidence or USUAL_CONFIDENCE
    rule, bare = adjusted_rule(FLOOR_OPTIONS[kind], evaluation), bare_rule(evaluation)

    def set_safe(settings: Settings, on: bool) -> Settings:
        follows = bare is not None and bare.kind in FLOORS
        return SAFE.apply(replace(settings, confidence=sure if on else None) if follows else settings, on)

    remedy = f"A floor on {kind} must be from 0 to 100."
    set_floor = _adjusting(
        evaluation, FLOOR_OPTIONS[kind], lambda percent: f"{kind}:{percent / 100:.10g}", remedy
    )
    hint = "Without this the floor holds on these rows, and is missed on new ones about half the time."
    controls: list[Block] = [
        Select("A floor on", FLOOR_NAMES, kind, AIM.apply),
        Number(f"Least {kind}, in %", round(100 * rule.numbers[0], 8), set_floor),
        Toggle(f"With {100 * sure:.10g}% confidence", confidence_of(evaluation) is not None, set_safe, hint),
    ]
    return rule, [Bar(controls)]


def _workload(evaluation: Evaluation) -> tuple[Rule, list[Block]]:
    rule = adjusted_rule(LIMIT, evaluation)
    refusal = "'Flag at most' takes a whole number of rows, such as 1,000, or a share, such as 5%."
    set_limit = _adjusting(evaluation, LIMIT, lambda text: f"top:{read_capacity(text)}", refusal)
    hint = "A number of rows, such as 100, or a share, such as 5%. Weighted rows count by weight."
    return rule, [Bar([TextBox("Flag at most", str(rule).partition(":")[2].strip(), set_limit, hint=hint)])]


def _balance(evaluation: Evaluation) -> tuple[Rule, list[Block]]:
    kind = aim_of(evaluation)
    controls: list[Block] = [Select("Balance by", BALANCES, kind, AIM.apply)]
    if kind != "fbeta":
        return read_rule(kind), [Bar(controls)]
    rule = adjusted_rule(BETA, evaluation)
    set_beta = _adjusting(evaluation, BETA, "fbeta:{:.10g}".format, "Beta must be above 0. Try 0.5 or 2.")
    hint = "Above 1 favours recall, and below 1 favours precision."
    return rule, [Bar([*controls, Number("Beta of the F-score", rule.numbers[0], set_beta, hint)])]


@dataclass(frozen=True)
class Goal:
    label: str
    kinds: tuple[str, ...]
    """Of its rules; it opens on the first."""
    ask: Callable[[Evaluation], tuple[Rule | None, list[Block]]]
    """The rule that its controls now spell, and those controls."""


MONEY = Goal("Money", ("cost",), _money)
GOALS = (
    MONEY,
    Goal("A floor", FLOORS, _floor),
    Goal("A limit on workload", ("top", "share"), _workload),
    Goal("A balance", tuple(BALANCES), _balance),
)


def goal_of(evaluation: Evaluation) -> Goal:
    return next(goal for goal in GOALS if aim_of(evaluation) in goal.kinds)


def first_question(evaluation: Evaluation) -> Switch:
    rule, _ = rule_in_use(evaluation)
    opens_on = {goal: rule.kind if rule and rule.kind in goal.kinds else goal.kinds[0] for goal in GOALS}
    choices = {kind: goal.label for goal, kind in opens_on.items()}
    return Switch("What matters most?", choices, opens_on[goal_of(evaluation)], AIM.apply)


def set_by_hand(
    evaluation: Evaluation, settings: Settings, threshold: float, review_from: float | None
) -> Settings:
    """The page stays as it is, though the rule that it showed is no longer in use."""
    edge = None if review_from is None else min(float(review_from), threshold)
    chosen = Threshold(
        evaluation.model.name, evaluation.predictions.label, float(threshold), review_from=edge
    )
    return _with_chosen(evaluation, settings, chosen, aim_of(evaluation))


def _with_chosen(evaluation: Evaluation, settings: Settings, chosen: Threshold, aim: str) -> Settings:
    settings = keeping_costs(evaluation, settings).with_chosen(chosen.model, chosen.label, chosen)
    return settings if aim == aim_of(evaluation.with_settings(settings)) else settings.set(AIM, aim)


def adopt(evaluation: Evaluation, result: RuleResult, label: str) -> Button:
    """The rule's threshold becomes a number, which remembers the rule and its rows."""
    assert result.outcome is not None
    point = result.outcome.operating_point
    chosen = Threshold(
        evaluation.model.name,
        evaluation.predictions.label,
        point.threshold,
        str(result.rule) if result.met or result.rule.kind not in FLOORS else None,
        result.confidence if result.met else None,
        rows_that_choose(evaluation),
        point.review_from,
    )
    hint = "Use it for this model on every page. It stays put when the rows or the costs change."
    return Button(label, partial(_with_chosen, evaluation, chosen=chosen, aim=result.rule.kind), hint)


def is_in_use(evaluation: Evaluation, result: RuleResult) -> bool:
    if result.outcome is None or rule_in_use(evaluation) != (result.rule, result.confidence):
        return False
    now, then = evaluation.operating_point, result.outcome.operating_point
    return (now.threshold, now.review_from) == (then.threshold, then.review_from)
