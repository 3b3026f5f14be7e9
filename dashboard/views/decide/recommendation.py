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
from dashboard.evaluation.tuning import selection_bias_warning, threshold_origin, tuned_on
from dashboard.evaluation.verdicts import sentences
from dashboard.findings import Finding
from dashboard.views.decide.goals import COST_GOAL, apply_button, is_in_use, selected_goal
from metrics import counts as rates
from metrics.rules import Rule


def _cost_result(costs: CostSummary, threshold: float, scope: str) -> str:
    total, baseline_total = costs.total(threshold), costs.baselines[costs.best_baseline]
    amount, policy = costs.format_total(total), "no rows" if costs.best_baseline == "none" else "all rows"
    if math.isclose(total, baseline_total):
        return f"{costs.name}{scope} is {amount}, the same as flagging {policy}."
    difference = costs.format_money(abs(total - baseline_total))
    direction = "more" if costs.sign * (total - baseline_total) > 0 else "less"
    return f"{costs.name}{scope} is {amount}, which is {difference} {direction} than flagging {policy}."


def _result(evaluation: Evaluation, rule: Rule) -> str:
    """Describe the result at the evaluation's threshold: the cost for a cost rule, or else the rates."""
    counts, scope = evaluation.counts, "" if evaluation.predictions.validation is None else " on the test set"
    if rule.costs and (costs := cost_summary(evaluation)):
        return _cost_result(costs, evaluation.threshold, scope)
    if not counts.flagged:
        return f"It flags no rows{scope}."
    if not counts.fn + counts.tn:
        return f"It flags all rows{scope}."
    if not counts.positives:
        return f"It flags {formatting.counted(counts.flagged)}{scope}."
    recall = formatting.percent(rates.recall(counts))
    if rule.kind in ("specificity", "fpr"):
        other = f"{_metric_name(rule.kind)} is {formatting.percent(evaluation.value(rule.kind), 1)}"
    else:
        other = f"precision is {formatting.percent(rates.precision(counts))}"
    if evaluation.review_from is not None:
        return f"For the flags alone, recall{scope} is {recall} and {other}."
    return f"Recall{scope} is {recall} and {other}."


def _metric_name(key: str) -> str:
    return "the false positive rate" if key == "fpr" else key


def _headline(result: RuleResult, best: Evaluation) -> str:
    threshold, edge, rule = displayed_threshold(best), best.review_from, result.rule
    if rule.kind == "expected" and best.model.expected_costs:
        choice = f"Per-row rule: threshold {threshold}"
    elif rule.costs and rule.costs.columns:
        choice = f"Best single threshold: {threshold}"
    else:
        choice = f"{result.label}: threshold {threshold}"
    if reviewed := 0 if edge is None else band_counts(best.ranking, edge, best.threshold)[0]:
        choice = f"{choice}, with {formatting.counted(reviewed)} sent to review"
    return sentences(f"{choice}.", _result(best, rule))


def _lead(evaluation: Evaluation, text: str) -> Sentence:
    label = evaluation.predictions.label
    return Sentence(text if label is None else f"“{phrases.clipped(label, 40)}” vs rest. {text}", "lead")


def _origin(evaluation: Evaluation, result: RuleResult, best: Evaluation) -> str:
    """Say what the recommendation is based on, and how the current threshold differs from it."""
    in_use = is_in_use(evaluation, result)
    if (data := tuned_on(evaluation if in_use else best)) is None:
        basis = "It follows from the costs and the probabilities, with no tuning."
    else:
        basis = f"Tuned on {data.in_words()}."
    if in_use:
        is_live = data and live_rule_of(evaluation)
        return sentences(basis, "It is recomputed when the data changes." if is_live else "")
    current = f"The current threshold is {displayed_threshold(evaluation)}"
    rule, confidence = rule_in_use(evaluation)
    if rule is None:
        return f"{basis} {current}."
    return f"{basis} {current}, from “{rule_name(rule, effective_costs(evaluation), confidence)}”."


def _was_tuned_elsewhere(evaluation: Evaluation, result: RuleResult, best: Evaluation) -> bool:
    """Return whether the same rule chose the current threshold on other data, and now differs."""
    is_same_rule = rule_in_use(evaluation) == (result.rule, result.confidence)
    return is_same_rule and not is_in_use(evaluation, result) and tuned_on(evaluation) != tuned_on(best)


def recommendation(evaluation: Evaluation, result: RuleResult) -> list[Block]:
    """Return the headline, and the button that uses the recommended threshold."""
    if (best := result.evaluation) is None:
        return [_lead(evaluation, f"{result.label}: no threshold found."), Sentence(result.note, "info")]
    button = f"Use {displayed_threshold(best)}" if result.met else f"Use {displayed_threshold(best)} anyway"
    if is_in_use(evaluation, result):
        button = "✓ In use"
    headline, caption = _headline(result, best), _origin(evaluation, result, best)
    if _was_tuned_elsewhere(evaluation, result, best):
        # Its result here is a fair test, which tuning it again would not be.
        current = f"Current threshold: {displayed_threshold(evaluation)}."
        headline = sentences(current, _result(evaluation, result.rule))
        caption = sentences(
            threshold_origin(evaluation), f"Tuning on this data would give {displayed_threshold(best)}."
        )
    if selected_goal(evaluation) is COST_GOAL and not result.rule.costs:
        caption = sentences("Enter your costs below to get the threshold with the lowest cost.", caption)
    if result.rule.kind == "cost" and best.review_from is not None and best.settings.review_cost is None:
        caption = sentences(caption, "With no cost per review, it is chosen as if there were no band.")
    action = Inline([apply_button(evaluation, result, button), Sentence(caption, "caption")])
    return [_lead(evaluation, headline), action, *_notes(result)]


def _notes(result: RuleResult) -> list[Sentence]:
    """Return the rule's own note, or explain the guarantee of a target with a confidence level."""
    if not (result.confidence and result.met and result.evaluation):
        return [Sentence(result.note, "info" if result.met else "warning")] if result.note else []
    constrained, guaranteed = result.rule.kind, result.evaluation
    other, metric = ("precision", rates.precision) if constrained == "recall" else ("recall", rates.recall)
    unguaranteed = try_rule(guaranteed, result.rule).evaluation or guaranteed
    before, after = (formatting.percent(metric(trial.counts), 1) for trial in (unguaranteed, guaranteed))
    text = sentences(
        result.note,
        f"Requiring this confidence changes {other} from {before} to {after}." if before != after else "",
        f"The guarantee is for {_metric_name(constrained)} in the population: a small test set can still "
        "miss the target.",
    )
    return [Sentence(text, "caption")]


def tuning_warnings(evaluation: Evaluation, result: RuleResult) -> Iterator[Finding]:
    """Warn about the data that the threshold is tuned on, and about selection bias in either threshold."""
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
    yield from selection_bias_warning(evaluation)
    if result.evaluation and result.evaluation.threshold != evaluation.threshold:
        yield from selection_bias_warning(result.evaluation)
