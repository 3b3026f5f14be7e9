"""The goals that the user can choose on the Decide page, each with its controls and its rule."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from dashboard.display.blocks import Apply, Block, Button, Number, Select, Switch, TextBox, Toggle, Toolbar
from dashboard.errors import InputError
from dashboard.evaluation import Evaluation
from dashboard.evaluation.money import effective_costs
from dashboard.evaluation.rules import (
    FBETA_RULE,
    RULES,
    TARGET_RULES,
    TOP_RULE,
    RuleResult,
    configured_rule,
    live_rule_of,
    rule_in_use,
    with_current_costs,
    with_rule_option,
)
from dashboard.evaluation.tuning import frozen_threshold
from dashboard.settings import Option, Settings, Threshold, read_rule
from dashboard.settings.values import read_capacity
from dashboard.views.costs import cost_controls
from metrics.guarantees import GUARANTEED_RULES
from metrics.rules import COST_RULES, Rule

RULE_KIND = Option("what_matters_most", "", ("", *RULES))
"""The selected kind of rule. The default is that of the rule in use, or else the cost rule."""
WITH_CONFIDENCE = Option("floor_with_confidence", True)
DEFAULT_CONFIDENCE = 0.95
TARGET_METRICS = {
    "precision": "Precision (PPV)",
    "recall": "Recall (sensitivity)",
    "specificity": "Specificity",
    "fpr": "False positive rate",
}
RULE_WITHOUT_COSTS = read_rule("f1")
"""What the cost goal recommends until there are costs."""
TRADE_OFF_CRITERIA = {
    "f1": "F1",
    "fbeta": "F-beta",
    "bep": "Break-even point",
    "youden": "Youden's J",
    "knee": "Knee of the PR curve",
}


def _selected_kind(evaluation: Evaluation) -> str:
    rule, _ = rule_in_use(evaluation)
    return evaluation.settings.get(RULE_KIND) or (rule.kind if rule else "cost")


def confidence_level(evaluation: Evaluation) -> float | None:
    """Return the confidence level for a target, such as a minimum precision.

    It is on by default for a target that is set on this page. A live rule keeps the level that it came with.
    """
    settings, live_rule = evaluation.settings, live_rule_of(evaluation)
    if live_rule and live_rule.kind in GUARANTEED_RULES:
        return settings.confidence
    return (settings.confidence or DEFAULT_CONFIDENCE) if settings.get(WITH_CONFIDENCE) else None


def _parameter_setter(
    evaluation: Evaluation, option: Option[str], to_rule_text: Callable[..., str], error: str
) -> Apply:
    """Return the callback of a control that sets a rule's parameter. An empty value restores the default."""

    def apply(settings: Settings, value: float | str | None) -> Settings:
        try:
            text = option.default if value in (None, "") else to_rule_text(value)
            return with_rule_option(settings, option, configured_rule(option, evaluation), text)
        except InputError:
            raise InputError(error) from None

    return apply


def _cost_rule(evaluation: Evaluation) -> Rule:
    if costs := evaluation.model.expected_costs:
        return read_rule(costs.expected_rule)
    if not ((costs := effective_costs(evaluation)) and costs.depend_on_threshold):
        return RULE_WITHOUT_COSTS
    applied, _ = rule_in_use(evaluation)
    is_expected = applied is not None and applied.kind == "expected" and not costs.columns
    return read_rule(costs.expected_rule if is_expected else costs.rule)


def _cost_goal(evaluation: Evaluation) -> tuple[Rule, list[Block]]:
    return _cost_rule(evaluation), cost_controls(evaluation)


def _target_goal(evaluation: Evaluation) -> tuple[Rule, list[Block]]:
    kind, level = _selected_kind(evaluation), evaluation.settings.confidence or DEFAULT_CONFIDENCE
    rule, live_rule = configured_rule(TARGET_RULES[kind], evaluation), live_rule_of(evaluation)
    target = "maximum false positive rate" if kind == "fpr" else f"minimum {kind}"

    def set_confidence(settings: Settings, on: bool) -> Settings:
        if live_rule and live_rule.kind in GUARANTEED_RULES:
            settings = replace(settings, confidence=level if on else None)
        return WITH_CONFIDENCE.apply(settings, on)

    set_target = _parameter_setter(
        evaluation,
        TARGET_RULES[kind],
        lambda percent: f"{kind}:{percent / 100:.10g}",
        f"The {target} must be between 0% and 100%.",
    )
    hint = "Adds a safety margin. Without it, new data misses the target about half the time."
    is_on = confidence_level(evaluation) is not None
    controls: list[Block] = [
        Select("Metric", TARGET_METRICS, kind, RULE_KIND.apply),
        Number(f"{target.capitalize()} (%)", round(100 * rule.numbers[0], 8), set_target),
        Toggle(f"With {100 * level:.10g}% confidence", is_on, set_confidence, hint),
    ]
    return rule, [Toolbar(controls)]


def _workload_goal(evaluation: Evaluation) -> tuple[Rule, list[Block]]:
    rule = configured_rule(TOP_RULE, evaluation)
    error = "Invalid limit. Enter a whole number of rows or a percentage, such as 1,000 or 5%."
    set_limit = _parameter_setter(evaluation, TOP_RULE, lambda text: f"top:{read_capacity(text)}", error)
    hint = "A number of rows or a percentage, such as 100 or 5%. Weighted rows count by their weight."
    return rule, [
        Toolbar([TextBox("Flag at most", str(rule).partition(":")[2].strip(), set_limit, hint=hint)])
    ]


def _trade_off_goal(evaluation: Evaluation) -> tuple[Rule, list[Block]]:
    kind = _selected_kind(evaluation)
    criterion = Select("Criterion", TRADE_OFF_CRITERIA, kind, RULE_KIND.apply)
    if kind != "fbeta":
        return read_rule(kind), [Toolbar([criterion])]
    rule, error = configured_rule(FBETA_RULE, evaluation), "Beta must be above 0. Try 0.5 or 2."
    set_beta = _parameter_setter(evaluation, FBETA_RULE, "fbeta:{:.10g}".format, error)
    hint = "Values above 1 favour recall, and values below 1 favour precision."
    return rule, [Toolbar([criterion, Number("Beta", rule.numbers[0], set_beta, hint)])]


@dataclass(frozen=True)
class Goal:
    label: str
    kinds: tuple[str, ...]
    """The kinds of rule that serve this goal. The first is the default."""
    rule_and_controls: Callable[[Evaluation], tuple[Rule, list[Block]]]
    """Returns the rule that the goal's controls currently specify, and those controls."""


COST_GOAL = Goal("Lowest cost", COST_RULES, _cost_goal)
GOALS = (
    COST_GOAL,
    Goal("Target for a metric", GUARANTEED_RULES, _target_goal),
    Goal("Workload limit", ("top", "share"), _workload_goal),
    Goal("Best trade-off", tuple(TRADE_OFF_CRITERIA), _trade_off_goal),
)


def selected_goal(evaluation: Evaluation) -> Goal:
    return next(goal for goal in GOALS if _selected_kind(evaluation) in goal.kinds)


def goal_switch(evaluation: Evaluation) -> Switch:
    rule, _ = rule_in_use(evaluation)
    kinds = {goal: rule.kind if rule and rule.kind in goal.kinds else goal.kinds[0] for goal in GOALS}
    choices = {kind: goal.label for goal, kind in kinds.items()}
    return Switch("What is your goal?", choices, kinds[selected_goal(evaluation)], RULE_KIND.apply)


def set_manually(
    evaluation: Evaluation, settings: Settings, threshold: float, review_from: float | None
) -> Settings:
    """Save a threshold that no rule chose. The selected goal stays the same."""
    edge = None if review_from is None else min(float(review_from), threshold)
    manual = Threshold(
        evaluation.model.name, evaluation.predictions.label, float(threshold), review_from=edge
    )
    return _save_threshold(evaluation, settings, manual, _selected_kind(evaluation))


def set_review_from(evaluation: Evaluation, settings: Settings, edge: float | None) -> Settings:
    """Move the lower edge of the review band. The threshold keeps its value and, where possible, its rule."""
    latest = evaluation.with_settings(settings)
    rule, _ = rule_in_use(latest)
    saved = latest.saved_threshold
    threshold = saved.value if saved and not isinstance(saved.value, str) else evaluation.threshold
    if rule is None or (rule.kind == "cost" and evaluation.settings.review_cost is not None):
        return set_manually(evaluation, settings, threshold, edge)  # A cost rule chose both edges together.
    edge = None if edge is None else min(float(edge), threshold)
    moved = replace(frozen_threshold(latest), value=threshold, review_from=edge)
    return _save_threshold(evaluation, settings, moved, _selected_kind(evaluation))


def _save_threshold(evaluation: Evaluation, settings: Settings, threshold: Threshold, kind: str) -> Settings:
    settings = with_current_costs(evaluation, settings).with_saved_threshold(
        threshold.model, threshold.label, threshold
    )
    if kind == _selected_kind(evaluation.with_settings(settings)):
        return settings
    return settings.set(RULE_KIND, kind)


def apply_button(evaluation: Evaluation, result: RuleResult, label: str) -> Button:
    """Return a button that saves the rule's threshold as a number, along with its rule and tuning data."""
    assert result.evaluation is not None
    threshold = replace(frozen_threshold(result.evaluation), met=result.met)
    hint = "Use this threshold for this model on every page. It stays fixed if the data or the costs change."
    return Button(
        label, partial(_save_threshold, evaluation, threshold=threshold, kind=result.rule.kind), hint
    )


def is_in_use(evaluation: Evaluation, result: RuleResult) -> bool:
    if result.evaluation is None or rule_in_use(evaluation) != (result.rule, result.confidence):
        return False
    current, proposed = evaluation.operating_point, result.evaluation.operating_point
    return (current.threshold, current.review_from) == (proposed.threshold, proposed.review_from)
