"""The rules that choose a threshold: their names, their results, and their place in the settings.

A threshold setting is either a number or a rule's text, such as "f1". The latter is a *live rule*, which is
recomputed whenever the data changes. Applying a rule on the Decide page stores the number instead.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from dashboard.display import formatting
from dashboard.errors import InputError
from dashboard.evaluation.core import Evaluation
from dashboard.evaluation.money import effective_costs
from dashboard.evaluation.thresholds import choose_by_rule, moved_band_edge
from dashboard.settings import Option, Settings, Threshold, read_rule
from dashboard.settings.derived import EXPECTED_SAVING, PerRowRule
from metrics.costs import Costs
from metrics.guarantees import GUARANTEED_RULES
from metrics.rules import Rule

# Each rule that has a parameter is stored as its full text.
FBETA_RULE = Option("fbeta_rule", "fbeta:2")
TARGET_RULES = {
    "precision": Option("precision_rule", "precision:0.9"),
    "recall": Option("recall_rule", "recall:0.8"),
    "specificity": Option("specificity_rule", "specificity:0.95"),
    "fpr": Option("fpr_rule", "fpr:0.01"),
}
TOP_RULE = Option("top_rule", "top:10%")
LABEL_FREE_RULES = ("top", "share", "expected")
"""The kinds of rule that do not use the true labels."""
_TOP_DESCRIPTION = "Flags the highest scores, up to the limit. Tied scores are never split."
RULES = {
    "cost": ("Lowest cost", "Minimises the total cost, or maximises the net gain, at your costs."),
    "expected": ("Lowest expected cost", "Flags each row whose expected cost is lower if it is flagged."),
    "bep": ("Break-even point", "Flags as many rows as there are positives, so precision equals recall."),
    "f1": ("Best F1", "Weights precision and recall equally."),
    "fbeta": ("Best F{number}", "Weights recall {number} times as much as precision."),
    "youden": ("Youden's J", "Maximises recall minus the false positive rate."),
    "knee": ("Knee of the PR curve", "The point after which precision starts to drop quickly."),
    "precision": ("Precision at least {percent}%", "Maximises recall, subject to this minimum precision."),
    "recall": ("Recall at least {percent}%", "Maximises precision, subject to this minimum recall."),
    "specificity": (
        "Specificity at least {percent}%",
        "Maximises recall, subject to this minimum specificity.",
    ),
    "fpr": (
        "False positive rate at most {percent}%",
        "Maximises recall, subject to this maximum false positive rate.",
    ),
    "top": ("At most {rows} flagged", _TOP_DESCRIPTION),
    "share": ("At most {percent}% flagged", _TOP_DESCRIPTION),
}
"""The name and the description of each kind of rule, as templates."""


def _with_parameter(template: str, rule: Rule) -> str:
    number = rule.numbers[0] if rule.numbers else 0
    return template.format(
        number=f"{number:g}", percent=f"{100 * number:.10g}", rows=formatting.count(number)
    )


def rule_name(rule: Rule, current_costs: Costs | None, confidence: float | None = None) -> str:
    """Return the rule's display name. That of a cost rule says if the costs have changed since."""
    if rule.costs:
        name = "Highest net gain" if rule.costs.has_gains and rule.kind == "cost" else RULES[rule.kind][0]
        is_current = current_costs and rule.costs.terms == current_costs.terms
        return name if is_current else f"{name} at the previous costs"
    name = _with_parameter(RULES[rule.kind][0], rule)
    return (
        f"{name} with {100 * confidence:.10g}% confidence"
        if confidence and rule.kind in GUARANTEED_RULES
        else name
    )


def unmet_name(rule: Rule, name: str) -> str:
    """Qualify the name of a rule that no threshold satisfies. Only a limit can be said to be not met."""
    return f"{name} (nearest threshold)" if rule.kind in ("bep", "knee") else f"{name} (not met)"


def rule_description(rule: Rule) -> str:
    return _with_parameter(RULES[rule.kind][1], rule)


@dataclass(frozen=True)
class RuleResult:
    """The result of applying a rule."""

    rule: Rule
    confidence: float | None
    name: str
    evaluation: Evaluation | None
    """The evaluation at the rule's threshold. None if the rule is undefined here, and `note` says why."""
    met: bool
    note: str

    @property
    def label(self) -> str:
        return self.name if self.met or self.evaluation is None else unmet_name(self.rule, self.name)


def try_rule(evaluation: Evaluation, rule: Rule, confidence: float | None = None) -> RuleResult:
    """Return exactly what every page would show if the rule were applied."""
    confidence = confidence if rule.kind in GUARANTEED_RULES else None
    name = rule_name(rule, effective_costs(evaluation), confidence)
    settings = replace(with_current_costs(evaluation, evaluation.settings), confidence=confidence)

    def with_band_from(edge: float | None) -> Evaluation:
        live = Threshold(evaluation.model.name, evaluation.predictions.label, str(rule), review_from=edge)
        return evaluation.with_settings(settings.with_saved_threshold(live.model, live.label, live))

    trial = with_band_from(None)
    choice, chosen_edge = choose_by_rule(trial, str(rule))
    if math.isnan(choice.threshold):
        return RuleResult(rule, confidence, name, None, False, choice.note)
    if chosen_edge is None:
        trial = with_band_from(moved_band_edge(evaluation, trial))
    point, ranking = trial.operating_point, trial.tuning_evaluation.ranking
    # The app replaces an infinite threshold with a finite one, which may flag different rows.
    met = choice.met and ranking.counts_at(point.threshold) == ranking.counts_at(choice.threshold)
    return RuleResult(rule, confidence, name, trial, met, point.finding.text if point.finding else "")


def live_rule_of(evaluation: Evaluation) -> Rule | None:
    """Return the live rule, if the threshold setting is one."""
    setting = evaluation.chosen_threshold
    return read_rule(setting) if isinstance(setting, str) else None


def threshold_settings(evaluation: Evaluation) -> set[float | str | None]:
    """Return the user's numbers and rules for this model's thresholds. None stands for the default."""
    task = evaluation.task
    if not evaluation.has_scores or not (
        task.thresholds or (task.one_vs_rest and task.one_vs_rest.threshold)
    ):
        return set()
    if task.thresholds:
        return {evaluation.chosen_threshold}
    return {evaluation.settings.threshold_for(evaluation.model.name, label) for label in evaluation.classes}


def is_tuned_on_this_file(evaluation: Evaluation) -> bool:
    """Return whether the threshold is computed from this file's labels, by a live rule or by default."""
    settings = threshold_settings(evaluation)
    if any(read_rule(rule).kind not in LABEL_FREE_RULES for rule in settings if isinstance(rule, str)):
        return True
    return None in settings and any(
        finding.code == "threshold-at-bep" for finding in evaluation.findings_on("result")
    )


def rule_in_use(evaluation: Evaluation) -> tuple[Rule | None, float | None]:
    """Return the rule that chose the threshold, live or not, and its confidence level."""
    if (decision := evaluation.saved_threshold) and decision.rule:
        saved_rule, costs = read_rule(decision.rule), evaluation.model.expected_costs
        # An expected saving follows the costs, so its threshold of 0 is never out of date.
        is_per_row = costs and saved_rule.kind == "expected"
        return read_rule(costs.expected_rule) if costs and is_per_row else saved_rule, decision.confidence
    rule = live_rule_of(evaluation)
    return rule, evaluation.settings.confidence if rule and rule.kind in GUARANTEED_RULES else None


def with_current_costs(evaluation: Evaluation, settings: Settings) -> Settings:
    """Save the costs of a live cost rule in the settings, so that they remain after the rule is replaced."""
    label, costs = evaluation.predictions.label, effective_costs(evaluation)
    return settings.with_costs(label, costs) if costs and not settings.costs_for(label) else settings


def _update_live_rules(settings: Settings, update: Callable[[str, str | None], str | None]) -> Settings:
    """Replace each live rule with `update(rule, class)`. A result of None removes the rule."""
    for saved in settings.thresholds:
        if isinstance(saved.value, str) and (text := update(saved.value, saved.label)) != saved.value:
            settings = settings.with_threshold(saved.model, saved.label, text)
    if isinstance(settings.threshold, str):
        return replace(settings, threshold=update(settings.threshold, None))
    return settings


def without_per_row_rule(settings: Settings, label: str | None) -> Settings:
    """Remove the expected-saving models of a class, and select the model that the selected one came from."""
    settings = settings.with_per_row_rule_expanded()
    model, current, baseline = (
        name and name.removesuffix(EXPECTED_SAVING)
        for name in (settings.model, settings.current, settings.baseline)
    )
    rules = tuple(rule for rule in settings.per_row_rules if rule.label not in (label, None))
    return replace(settings, per_row_rules=rules, model=model, current=current, baseline=baseline)


def with_costs(settings: Settings, label: str | None, costs: Costs) -> Settings:
    """Set the costs of a class, and update its live cost rules and its per-row rule to match."""
    settings = settings.with_per_row_rule_expanded()
    if settings.per_row_costs(label) and not (costs.columns and costs.depend_on_threshold):
        settings = without_per_row_rule(settings, label)
    elif settings.per_row_costs(label):
        others = (rule for rule in settings.per_row_rules if rule.label != label)
        settings = replace(settings, per_row_rules=(*others, PerRowRule(costs, label)))

    def update(text: str, rule_label: str | None) -> str | None:
        if rule_label != label or not (rule := read_rule(text)).costs:
            return text
        if not costs.depend_on_threshold:
            return None
        return costs.expected_rule if rule.kind == "expected" else costs.rule

    return _update_live_rules(settings.with_costs(label, costs), update)


def with_rule_option(settings: Settings, option: Option[str], old_rule: Rule, new_text: str) -> Settings:
    """Change a rule's parameter, including for every model that has `old_rule` as its live rule."""
    read_rule(new_text)  # Raises if the rule is invalid.
    return _update_live_rules(
        settings.set(option, new_text), lambda text, _: new_text if read_rule(text) == old_rule else text
    )


def _keyword(rule: Rule) -> str:
    """Return the word before the colon in the rule's text."""
    return "top" if rule.kind == "share" else rule.kind


def configured_rule(option: Option[str], evaluation: Evaluation) -> Rule:
    """Return the live rule if it is of the option's kind, and otherwise the rule stored in the option."""
    keyword = _keyword(read_rule(option.default))
    live_rule, stored = live_rule_of(evaluation), evaluation.settings.get(option)
    if live_rule and _keyword(live_rule) == keyword:
        return live_rule
    if stored.partition(":")[0].strip().lower() != keyword:
        raise InputError(
            f"Invalid value '{stored}' for the setting '{option.key}'.",
            f"Use a rule such as {option.default}.",
        )
    return read_rule(stored)


def available_rules(evaluation: Evaluation) -> list[Rule]:
    options = (FBETA_RULE, *TARGET_RULES.values(), TOP_RULE)
    fbeta, *constraints = (configured_rule(option, evaluation) for option in options)
    bep, f1, youden, knee = map(read_rule, ("bep", "f1", "youden", "knee"))
    rules = [bep, f1, fbeta, youden, knee, *constraints]
    if costs := evaluation.model.expected_costs:
        rules.insert(0, read_rule(costs.expected_rule))
    elif (costs := effective_costs(evaluation)) and costs.depend_on_threshold:
        rules[:0] = map(read_rule, [costs.rule] if costs.columns else [costs.rule, costs.expected_rule])
    if (live_rule := live_rule_of(evaluation)) and live_rule not in rules:
        rules.insert(0, live_rule)
    return rules
