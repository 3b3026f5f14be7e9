"""The default threshold, the threshold that a rule chooses, and the lower edge of the review band."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from dashboard.display import formatting
from dashboard.display.thresholds import finite_scores, shortest_between, slider_range, threshold_text
from dashboard.errors import InputError
from dashboard.evaluation.cache import cached, cached_up_to
from dashboard.evaluation.core import Evaluation, OperatingPoint
from dashboard.evaluation.money import cost_ledger
from dashboard.findings import Finding
from dashboard.intake.roles.label_thresholds import ThresholdFit
from dashboard.messages import Message, Names
from dashboard.settings import read_rule
from metrics import rules
from metrics.costs import Costs, plain_amount
from metrics.guarantees import GUARANTEED_RULES, choose_with_guarantee
from metrics.ranking import RELATIVE_TOLERANCE, Ranking, break_even
from metrics.review import cheapest_band, edge_for_capacity, edge_for_size

MIN_SHARE_IN_UNIT_RANGE = 0.5
MAX_MEAN_PREVALENCE_GAP = 0.1
MIN_SHARE_OFF_SCALE = 0.9


def _natural_threshold(ranking: Ranking, *, percent: bool) -> float | None:
    """Return the midpoint of the scores' scale (0.5, 50 or 0), or None if the scale is unknown."""
    scores = finite_scores(ranking)
    low, high = scores[0], scores[-1]
    if percent:
        return 50.0 if high > 0 else -50.0
    if (low >= 0 and high <= 1) or _are_roughly_probabilities(ranking):
        return 0.5
    return 0.0 if low < 0 < high else None


def _are_roughly_probabilities(ranking: Ranking) -> bool:
    """Return whether most scores are in [0, 1] with a mean near the prevalence, like a linear model's."""
    inside = ranking.counts_at(0).flagged - ranking.counts_at(math.nextafter(1, 2)).flagged
    if inside <= MIN_SHARE_IN_UNIT_RANGE * ranking.total:
        return False
    finite = np.isfinite(ranking.thresholds)
    mean = np.average(ranking.thresholds[finite], weights=np.diff(ranking.flagged, prepend=0)[finite])
    return bool(abs(mean - ranking.positives / ranking.total) <= MAX_MEAN_PREVALENCE_GAP)


def initial_operating_point(
    ranking: Ranking, validation: Callable[[], Ranking] | None, *, percent: bool
) -> OperatingPoint:
    """Return the midpoint of the scale, or else the break-even point (of the validation set, if any)."""
    if (threshold := _natural_threshold(ranking, percent=percent)) is not None:
        return OperatingPoint(threshold)
    if validation:
        ranking = validation()
        lay_text = "The threshold was chosen on separate data, to balance false alarms and missed cases."
        text = (
            "The scores have no natural cut-off, so the threshold is the validation set's break-even point."
        )
    else:
        lay_text = "These results are optimistic, because the threshold was tuned on the same data."
        text = (
            "The scores have no natural cut-off, so the threshold is the break-even point. "
            "It was tuned on the same data, so the results are optimistic."
        )
    if not ranking.positives:
        return OperatingPoint(slider_range(ranking)[1])
    threshold = nearest_finite(ranking, break_even(ranking).threshold)
    finding = Finding.default("threshold-at-bep", text, None, "everyone").with_lay_text(lay_text)
    return OperatingPoint(threshold, finding)


@cached
def _score_range(evaluation: Evaluation) -> tuple[float, float, float]:
    """Return the lowest and highest finite scores, and the larger of the shares below 0 and above 1."""
    scores = evaluation.scores[np.isfinite(evaluation.scores)]
    if not len(scores):
        return math.nan, math.nan, 0.0
    return float(scores.min()), float(scores.max()), float(max(np.mean(scores < 0), np.mean(scores > 1)))


def scale_mismatch_warning(evaluation: Evaluation, threshold: float) -> Iterator[Finding]:
    """Warn if the threshold is on a different scale from the scores, such as 0.5 for percentages."""
    low, high, share_outside = _score_range(evaluation)
    if low >= 0 and high <= 1:
        is_mismatch = not -1 < threshold < 2
    else:
        is_mismatch = 0 < threshold < 1 and (
            share_outside >= MIN_SHARE_OFF_SCALE or (evaluation.model.percent and threshold == 0.5)
        )
    if is_mismatch:
        text = (
            f"The threshold {formatting.exact(threshold)} seems to be on a different scale from the scores, "
            f"which range from {formatting.number(low)} to {formatting.number(high)}."
        )
        yield Finding.warning("threshold-off-scale", text)


def nearest_finite(ranking: Ranking, threshold: float) -> float:
    """Replace an infinite threshold with the nearest end of the slider."""
    return threshold if math.isfinite(threshold) else slider_range(ranking)[threshold > 0]


def threshold_for_cut(cut: ThresholdFit, ranking: Ranking) -> float:
    """Return the threshold with the fewest digits that separates the scores at `cut`."""
    return shortest_between(cut.lower, min(cut.upper, slider_range(ranking)[1]))


def threshold_from_labels_note(threshold: float, differing: float = 0) -> Finding:
    """Report the threshold that reproduces the file's predicted labels, except in `differing` rows."""
    template = (
        "The file's predicted labels match a threshold of {threshold}, except in {rows}."
        if differing
        else "The file's predicted labels match a threshold of {threshold}."
    )
    text = Message(template, threshold=formatting.exact(threshold), rows=formatting.counted(differing))
    return Finding.note("threshold-from-labels", text)


@cached_up_to(64)
def rule_choice(evaluation: Evaluation, rule_text: str, confidence: float | None = None) -> rules.Choice:
    """Apply a rule to the evaluation's own rows. `confidence` affects only a minimum precision or recall."""
    rule, predictions = read_rule(rule_text), evaluation.predictions
    if confidence is not None and rule.kind in GUARANTEED_RULES:
        weighted, clustered = predictions.weight is not None, predictions.unit is not None
        return choose_with_guarantee(
            evaluation.ranking, rule, confidence, weighted=weighted, clustered=clustered
        )
    if rule.kind == "expected" and (choice := _expected_cost_choice(evaluation, rule)):
        return choice
    if rule.costs and rule.costs.columns:
        return rules.choose_lowest_cost(cost_ledger(evaluation, rule.costs))
    return rules.choose(evaluation.ranking, rule)


def _expected_cost_choice(evaluation: Evaluation, rule: rules.Rule) -> rules.Choice | None:
    """Handle the scores on which `expected:` is not a probability: expected savings, and percentages."""
    if evaluation.model.expected_costs:
        return rules.Choice(0.0)
    ranking = evaluation.ranking
    if not evaluation.model.percent or (rule.costs and rule.costs.columns):
        return None
    choice = rules.choose(replace(ranking, thresholds=ranking.thresholds / 100), rule)
    return replace(choice, threshold=round(100 * choice.threshold, 12))


def _user_review_from(evaluation: Evaluation) -> float | None:
    model_edge = evaluation.saved_threshold.review_from if evaluation.saved_threshold else None
    return evaluation.settings.review_from if model_edge is None else model_edge


def _capacity_in_rows(ranking: Ranking, capacity: str | None) -> float:
    if capacity is None:
        return math.inf
    limit = read_rule(f"top:{capacity}")
    return limit.numbers[0] * (ranking.total if limit.kind == "share" else 1)


@cached
def _cheapest_band(
    evaluation: Evaluation, costs: Costs, review_cost: float, capacity: str | None, edge: float | None
) -> tuple[float, float]:
    max_rows = _capacity_in_rows(evaluation.ranking, capacity)
    return cheapest_band(cost_ledger(evaluation, costs), review_cost, max_rows, edge)


def _reject_ambiguous_costs(evaluation: Evaluation, rule_text: str) -> None:
    """Raise if a cost such as `2k` is both an amount and the name of a column."""
    for text in map(str.strip, rule_text.partition(":")[2].split(",")):
        if (amount := plain_amount(text)) != text and text in evaluation.predictions.table.columns:
            cause = Message("The cost {name} is both an amount and a column.", name=Names.columns(text))
            raise InputError(cause, f"Write {amount} for the amount, or 1*{text} for the column.")


def choose_by_rule(evaluation: Evaluation, rule_text: str) -> tuple[rules.Choice, float | None]:
    """Apply a rule to the validation set, or to the evaluation's own rows if there is none.

    The second value is the lower edge of the review band, which a cost rule chooses if reviews have a cost.
    """
    settings, rule = evaluation.settings, read_rule(rule_text)
    _reject_ambiguous_costs(evaluation, rule_text)
    costs = rule.costs if rule.kind == "cost" else None
    if costs is None or not costs.depend_on_threshold or settings.review_cost is None:
        return rule_choice(evaluation.tuning_evaluation, rule_text, settings.confidence), None
    edge, threshold = _cheapest_band(
        evaluation.tuning_evaluation,
        costs,
        settings.review_cost,
        settings.review_capacity,
        _user_review_from(evaluation),
    )
    note = "Reviews cost more than they save, so the review band is empty." if edge == threshold else ""
    return rules.Choice(threshold, note=note), edge


@cached
def _edge_for_capacity(evaluation: Evaluation, threshold: float, capacity: str) -> float:
    return edge_for_capacity(evaluation.ranking, threshold, _capacity_in_rows(evaluation.ranking, capacity))


@cached
def _edge_for_size(evaluation: Evaluation, threshold: float, rows: float) -> float:
    return edge_for_size(evaluation.ranking, threshold, rows)


def with_review_band(evaluation: Evaluation, point: OperatingPoint) -> OperatingPoint:
    """Add the review band. Its lower edge comes from the rule, the user or the capacity, in that order."""
    edge, capacity = point.review_from, evaluation.settings.review_capacity
    if edge is None:
        edge = _user_review_from(evaluation)
    if edge is None and capacity is not None:
        edge = _edge_for_capacity(evaluation.tuning_evaluation, point.threshold, capacity)
    if edge is None:
        return point
    return replace(
        point, review_from=min(nearest_finite(evaluation.tuning_evaluation.ranking, edge), point.threshold)
    )


def moved_band_edge(evaluation: Evaluation, moved: Evaluation) -> float | None:
    """Return the lower edge that puts the review band under the threshold of `moved`, for the same workload.

    A band with a capacity fills it again, and any other keeps its number of rows.
    """
    edge, threshold, tuner = evaluation.review_from, moved.threshold, moved.tuning_evaluation
    if edge is None:
        return None
    is_unmoved = moved.model is evaluation.model and threshold == evaluation.threshold
    if (capacity := evaluation.settings.review_capacity) is not None:
        full = _edge_for_capacity(tuner, threshold, capacity)
        fits = band_counts(tuner.ranking, edge, threshold) <= band_counts(tuner.ranking, full, threshold)
        return edge if is_unmoved and fits else full
    if is_unmoved:
        return edge
    size, _ = band_counts(evaluation.tuning_evaluation.ranking, edge, evaluation.threshold)
    if not size:
        return threshold
    return min(nearest_finite(tuner.ranking, _edge_for_size(tuner, threshold, size)), threshold)


def flags_alone_note(evaluation: Evaluation) -> str:
    """Label the standard metrics if there is a review band, which they ignore. Otherwise return ""."""
    if evaluation.review_from is None:
        return ""
    return "The metrics are those of the flag threshold alone, without what the reviews catch."


def review_capacity(evaluation: Evaluation) -> float:
    """Return the number of these rows that the reviewers can handle. It is infinite if there is no limit."""
    return _capacity_in_rows(evaluation.ranking, evaluation.settings.review_capacity)


def capacity_warning(evaluation: Evaluation) -> Iterator[Finding]:
    """Warn if the review band has more rows than the reviewers can handle."""
    if (edge := evaluation.review_from) is None:
        return
    reviewed, _ = band_counts(evaluation.ranking, edge, evaluation.threshold)
    if reviewed > (capacity := review_capacity(evaluation)) * (1 + RELATIVE_TOLERANCE):
        limit = formatting.count(capacity)
        text = (
            f"The review band has {formatting.counted(reviewed)}, which exceeds the review capacity of "
            f"{limit}. The results assume that all of them are reviewed."
        )
        yield Finding.warning("over-capacity", text).with_lay_text(
            f"It sends {evaluation.count_of_rows(reviewed)} for review, but the reviewers can handle only "
            f"{limit}. These results assume that all of them are reviewed."
        )


def on_validation_set(evaluation: Evaluation) -> Evaluation:
    """Return the evaluation on the validation set, at the same threshold."""
    if evaluation.has_threshold and evaluation.chosen_threshold is None:
        # The default threshold depends on the rows, so fix it first.
        evaluation = evaluation.with_threshold(evaluation.threshold)
    return evaluation.tuning_evaluation


def band_counts(ranking: Ranking, review_from: float, threshold: float) -> tuple[float, float]:
    """Return the number of rows in the review band, and the number of positives among them."""
    lower, upper = ranking.counts_at(min(review_from, threshold)), ranking.counts_at(threshold)
    return lower.flagged - upper.flagged, lower.tp - upper.tp


def threshold_formatter(evaluation: Evaluation) -> Callable[[float], str]:
    """Return a function that formats a threshold with just enough digits to flag the same rows."""
    validation = None if evaluation.predictions.validation is None else evaluation.tuning_evaluation.ranking
    return partial(threshold_text, evaluation.ranking, tuning=validation)


def displayed_threshold(evaluation: Evaluation) -> str:
    return threshold_formatter(evaluation)(evaluation.threshold)
