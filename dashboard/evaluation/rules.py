"""The threshold rules that are on offer, their names, and what each gives."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from dashboard.display import formatting
from dashboard.errors import InputError
from dashboard.evaluation.core import Evaluation
from dashboard.evaluation.money import costs_of
from dashboard.evaluation.thresholds import by_rule
from dashboard.settings import Option, Settings, read_rule
from metrics.costs import Costs
from metrics.floors import FLOORS
from metrics.rules import Rule

BETA = Option("fbeta_rule", "fbeta:2")
PRECISION_FLOOR = Option("precision_rule", "precision:0.9")
RECALL_FLOOR = Option("recall_rule", "recall:0.8")
LIMIT = Option("top_rule", "top:10%")
"""These four are the rules that take a number, each kept as its whole text."""
LABEL_FREE = ("top", "share")
"""The kinds of rule that never look at the truth."""
ON_TUNING_ROWS = " on the tuning rows"
"""After a rule's name: on the rows that are reported, another threshold may do better."""
RULES = {
    "cost": ("Lowest cost", "The least cost, or the most gain, at the costs that you entered"),
    "bep": ("Break-even point", "Flags as many rows as are positive, so precision equals recall"),
    "f1": ("Best F1", "Precision and recall matter equally"),
    "fbeta": ("Best F{number}", "Recall matters {number} times as much as precision"),
    "youden": ("Youden's J", "The largest gap between recall and the false positive rate"),
    "knee": ("Knee of the PR curve", "Past it, precision falls faster than over the curve as a whole"),
    "precision": ("Precision at least {percent}%", "The most recall that keeps this precision"),
    "recall": ("Recall at least {percent}%", "The most precision that keeps this recall"),
    "top": ("At most {rows} flagged", "The highest scores that fit; a tie is never split"),
    "share": ("At most {percent}% flagged", "The highest scores that fit; a tie is never split"),
}
"""By kind of rule: its name, and what it looks for."""


def worded(rule: Rule, template: str) -> str:
    number = rule.numbers[0] if rule.numbers else 0
    return template.format(
        number=f"{number:g}", percent=f"{100 * number:.10g}", rows=formatting.count(number)
    )


def rule_name(rule: Rule, costs: Costs | None, confidence: float | None = None) -> str:
    """`costs` are those of today, which may not be the rule's."""
    if rule.costs:
        name = "Highest gain" if rule.costs.has_gains else "Lowest cost"
        return name if costs and rule.costs.terms == costs.terms else f"{name} at the earlier costs"
    sure = f", with {100 * confidence:.10g}% confidence" if confidence and rule.kind in FLOORS else ""
    return worded(rule, RULES[rule.kind][0]) + sure


@dataclass(frozen=True)
class RuleResult:
    """What a rule gives. Where it has no meaning there is no `outcome`, and `note` says why."""

    rule: Rule
    confidence: float | None
    name: str
    outcome: Evaluation | None
    """The evaluation as it would be under the rule."""
    met: bool
    note: str


def result_of(evaluation: Evaluation, rule: Rule, confidence: float | None = None) -> RuleResult:
    """Exactly what every page shows once the rule is adopted."""
    confidence, costs = confidence if rule.kind in FLOORS else None, costs_of(evaluation)
    settings = replace(keeping_costs(evaluation, evaluation.settings), confidence=confidence)
    trial = evaluation.with_settings(settings)
    if rule.costs and settings.review_cost is not None:
        trial = trial.with_threshold(None)  # The rule is free to choose the band too.
    trial, name = trial.with_threshold(str(rule)), rule_name(rule, costs, confidence)
    choice, _ = by_rule(trial, str(rule))
    if math.isnan(choice.threshold):
        return RuleResult(rule, confidence, name, None, False, choice.note)
    point, ranking = trial.operating_point, trial.tuner.ranking
    # A page's threshold is finite, so it may flag other rows than the rule asks for.
    met = choice.met and ranking.counts_at(point.threshold) == ranking.counts_at(choice.threshold)
    note = point.finding.text if point.finding else ""
    return RuleResult(rule, confidence, name if met else f"{name} (not met)", trial, met, note)


def bare_rule(evaluation: Evaluation) -> Rule | None:
    wanted = evaluation.chosen_threshold
    return read_rule(wanted) if isinstance(wanted, str) else None


def chosen_thresholds(evaluation: Evaluation) -> set[float | str | None]:
    """Return the user's numbers and rules for this model's thresholds. None stands for the default."""
    predictions, rest = evaluation.predictions, evaluation.task.one_vs_rest
    if not evaluation.has_scores or not (evaluation.task.thresholds or (rest and rest.threshold)):
        return set()
    labels = [predictions.label] if evaluation.task.thresholds else evaluation.classes
    return {evaluation.settings.threshold_for(evaluation.model.name, label) for label in labels}


def tuned_afresh(evaluation: Evaluation) -> bool:
    """Whether the threshold is computed from the labels of this file, by a rule or as the default."""
    wanted = chosen_thresholds(evaluation)
    if any(read_rule(rule).kind not in LABEL_FREE for rule in wanted if isinstance(rule, str)):
        return True
    return None in wanted and any(
        found.code == "threshold-at-bep" for found in evaluation.findings_on("result")
    )


def rule_in_use(evaluation: Evaluation) -> tuple[Rule | None, float | None]:
    """The rule behind the threshold, whether it is bare or has been made a number; and its confidence."""
    if (decision := evaluation.decision) and decision.rule:
        return read_rule(decision.rule), decision.confidence
    rule = bare_rule(evaluation)
    return rule, evaluation.settings.confidence if rule and rule.kind in FLOORS else None


def keeping_costs(evaluation: Evaluation, settings: Settings) -> Settings:
    """The costs on show stay, though they came with a bare rule that is about to be replaced."""
    label, costs = evaluation.predictions.label, costs_of(evaluation)
    return settings.with_costs(label, costs) if costs and not settings.costs_for(label) else settings


def _with_rules_following(settings: Settings, follow: Callable[[str, str | None], str | None]) -> Settings:
    """Pass every bare rule, with its class, through `follow`; None forgets it."""
    for each in settings.thresholds:
        if isinstance(each.value, str) and (text := follow(each.value, each.label)) != each.value:
            settings = settings.with_threshold(each.model, each.label, text)
    if isinstance(settings.threshold, str):
        return replace(settings, threshold=follow(settings.threshold, None))
    return settings


def with_costs(settings: Settings, label: str | None, costs: Costs) -> Settings:
    """New costs, which a bare cost rule of that class then follows."""
    rule = costs.rule if costs.matter else None
    return _with_rules_following(
        settings.with_costs(label, costs),
        lambda text, own: rule if own == label and read_rule(text).costs else text,
    )


def with_adjusted(settings: Settings, option: Option[str], old: Rule, text: str) -> Settings:
    """A rule's new number, which every model that goes by the old bare rule then follows."""
    read_rule(text)
    return _with_rules_following(
        settings.set(option, text), lambda each, _: text if read_rule(each) == old else each
    )


def _family(rule: Rule) -> str:
    return "top" if rule.kind == "share" else rule.kind


def adjusted_rule(option: Option[str], evaluation: Evaluation) -> Rule:
    """The bare rule if it is of this kind, and else the one that was last typed."""
    family, bare, typed = (
        _family(read_rule(option.default)),
        bare_rule(evaluation),
        evaluation.settings.get(option),
    )
    if bare and _family(bare) == family:
        return bare
    if typed.partition(":")[0].strip().lower() != family:
        raise InputError(
            f"The setting '{option.key}' cannot be '{typed}'. Give one such as {option.default}."
        )
    return read_rule(typed)


def rules_on_offer(evaluation: Evaluation) -> list[Rule]:
    beta, *limits = (adjusted_rule(each, evaluation) for each in (BETA, PRECISION_FLOOR, RECALL_FLOOR, LIMIT))
    costs, bare = costs_of(evaluation), bare_rule(evaluation)
    cheapest = [read_rule(costs.rule)] if costs and costs.matter else []
    offered = [*cheapest, *map(read_rule, ("bep", "f1")), beta, *map(read_rule, ("youden", "knee")), *limits]
    return offered if bare is None or bare in offered else [bare, *offered]
