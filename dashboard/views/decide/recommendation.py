"""The Decide page's recommended threshold, the button that applies it, and the warnings about it."""

import math
from collections.abc import Iterator

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Inline, Sentence
from dashboard.evaluation import Evaluation
from dashboard.evaluation.cautions import SMALL_CLASS_SIZE, auc_is_near_chance, class_sizes
from dashboard.evaluation.money import CostSummary, cost_summary, effective_costs
from dashboard.evaluation.rules import RuleResult, live_rule_of, rule_in_use, rule_name, try_rule
from dashboard.evaluation.thresholds import band_counts, displayed_threshold
from dashboard.evaluation.tuning import selection_bias_warning, tuned_on
from dashboard.evaluation.verdicts import sentences
from dashboard.findings import Finding
from dashboard.views.decide.goals import apply_button, confidence_level, is_in_use, selected_goal
from metrics import counts as rates
from metrics.rules import Rule


def _cost_result(costs: CostSummary, threshold: float) -> str:
    total, baseline_total = costs.total(threshold), costs.baselines[costs.best_baseline]
    amount, policy = costs.format_total(total), "no rows" if costs.best_baseline == "none" else "all rows"
    if math.isclose(total, baseline_total):
        return f"{costs.name} is {amount}, the same as flagging {policy}."
    difference = costs.format_money(abs(total - baseline_total))
    direction = "more" if costs.sign * (total - baseline_total) > 0 else "less"
    return f"{costs.name} is {amount}, which is {difference} {direction} than flagging {policy}."


def _result(evaluation: Evaluation, rule: Rule) -> str:
    """Describe the result at the evaluation's threshold: the cost for a cost rule, or else the rates."""
    counts = evaluation.counts
    if rule.costs and (costs := cost_summary(evaluation)):
        return _cost_result(costs, evaluation.threshold)
    if not counts.flagged:
        return "It flags no rows."
    if not counts.fn + counts.tn:
        return "It flags all rows."
    if not counts.positives:
        return f"It flags {formatting.counted(counts.flagged)}."
    recall, precision = formatting.percent(rates.recall(counts)), formatting.percent(rates.precision(counts))
    return f"Recall is {recall} and precision is {precision}."


def _summary(title: str, evaluation: Evaluation, rule: Rule) -> str:
    threshold, edge = displayed_threshold(evaluation), evaluation.review_from
    reviewed = 0 if edge is None else band_counts(evaluation.ranking, edge, evaluation.threshold)[0]
    if reviewed:
        choice = f"{title}: threshold {threshold}, with {formatting.counted(reviewed)} sent to review."
    else:
        choice = f"{title}: threshold {threshold}."
    return sentences(choice, _result(evaluation, rule))


def _lead(evaluation: Evaluation, text: str) -> Sentence:
    label = evaluation.predictions.label
    return Sentence(text if label is None else f"“{phrases.clipped(label, 40)}” vs rest. {text}", "lead")


def recommendation(evaluation: Evaluation, rule: Rule | None) -> tuple[list[Block], Evaluation | None]:
    """Return the blocks, and the evaluation at the threshold that they describe: current or recommended."""
    current = f"The current threshold is {displayed_threshold(evaluation)}."
    if rule is None:
        prompt = _lead(evaluation, "Enter the cost of each type of error.")
        return [prompt, Inline([Sentence(current, "caption")])], None
    result = try_rule(evaluation, rule, confidence_level(evaluation))
    if (best := result.evaluation) is None:
        return [Sentence(f"{result.label}: no threshold found.", "lead"), Sentence(result.note, "info")], None

    applied_rule, applied_confidence = rule_in_use(evaluation)
    data = tuned_on(evaluation)
    origin = f"Tuned on {data.in_words()}." if data else ""
    title = (
        result.label if evaluation.predictions.validation is None else f"{result.label} on the validation set"
    )
    lead = _summary(title, best, rule)
    button = f"Use {displayed_threshold(best)}" if result.met else f"Use {displayed_threshold(best)} anyway"
    if is_in_use(evaluation, result):
        described, button = evaluation, "✓ In use"
        caption = "It is recomputed when the data changes." if live_rule_of(evaluation) else origin
    elif applied_rule is None or applied_rule.kind not in selected_goal(evaluation).kinds:
        described, caption = best, current
    else:  # A rule for this goal was applied earlier, and the data or the settings have changed since.
        name = rule_name(applied_rule, effective_costs(evaluation), applied_confidence)
        described, lead = evaluation, _summary(f"In use ({name})", evaluation, applied_rule)
        caption = sentences(origin, _summary(f"{result.label} now", best, rule))
    action = Inline([apply_button(evaluation, result, button), Sentence(caption, "caption")])
    return [_lead(evaluation, lead), action, *_notes(result)], described


def _notes(result: RuleResult) -> list[Sentence]:
    """Return the rule's own note, or explain the guarantee of a minimum with a confidence level."""
    if not (result.confidence and result.met and result.evaluation):
        return [Sentence(result.note, "info" if result.met else "warning")] if result.note else []
    constrained, guaranteed = result.rule.kind, result.evaluation
    other, metric = ("recall", rates.recall) if constrained == "precision" else ("precision", rates.precision)
    unguaranteed = try_rule(guaranteed, result.rule).evaluation or guaranteed
    before, after = (formatting.percent(metric(trial.counts), 1) for trial in (unguaranteed, guaranteed))
    text = sentences(
        f"Requiring this confidence changes {other} from {before} to {after}." if before != after else "",
        f"The guarantee is for the true {constrained}: a small test set can still fall below the minimum.",
    )
    return [Sentence(text, "caption")]


def tuning_warnings(evaluation: Evaluation, described: Evaluation | None) -> Iterator[Finding]:
    """Warn about the data that the threshold is tuned on, and about selection bias in `described`."""
    tuner = evaluation.tuning_evaluation
    negatives, positives = class_sizes(tuner.predictions).tolist()
    if auc_is_near_chance(tuner):
        text = (
            f"ROC AUC ({formatting.number(tuner.value('roc_auc'))}) is not significantly different from 0.5, "
            "so the best threshold may just be fitting noise."
        )
        yield Finding.warning("like-chance", text, audience="analyst")
    if 0 < (minority := min(positives, negatives)) < SMALL_CLASS_SIZE:
        count = formatting.counted(minority, "positive" if positives <= negatives else "negative")
        yield Finding.warning("few-of-a-class", f"With only {count} to tune on, the threshold is imprecise.")
    if described:
        yield from selection_bias_warning(described)
