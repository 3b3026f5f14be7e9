"""Where a threshold starts, where a rule puts it, and where a review band begins."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from dashboard.display import formatting
from dashboard.display.thresholds import finite_scores, roundest, threshold_text, track_ends
from dashboard.evaluation.cache import cached, cached_up_to
from dashboard.evaluation.core import Evaluation, OperatingPoint
from dashboard.evaluation.money import ledger_of
from dashboard.findings import Finding
from dashboard.intake.roles.cuts import Cut
from dashboard.settings import read_rule
from metrics import rules
from metrics.costs import Costs
from metrics.floors import FLOORS, choose_safely
from metrics.ranking import Ranking, break_even
from metrics.review import cheapest_band, edge_for_capacity

MOSTLY, NEAR_THE_PREVALENCE = 0.5, 0.1
NEARLY_ALL = 0.9


def threshold_of_the_scale(ranking: Ranking, *, percent: bool) -> float | None:
    """Return the middle of the scores' scale: 0.5, 50 or 0. None where they have no known scale."""
    scores = finite_scores(ranking)
    low, high = scores[0], scores[-1]
    if percent:
        return 50.0 if high > 0 else -50.0
    if (low >= 0 and high <= 1) or _are_roughly_probabilities(ranking):
        return 0.5
    return 0.0 if low < 0 < high else None


def _are_roughly_probabilities(ranking: Ranking) -> bool:
    """A linear model's overshoot 0 and 1, yet most lie between, and their mean is near the prevalence."""
    inside = ranking.counts_at(0).flagged - ranking.counts_at(math.nextafter(1, 2)).flagged
    if inside <= MOSTLY * ranking.total:
        return False
    finite = np.isfinite(ranking.thresholds)
    mean = np.average(ranking.thresholds[finite], weights=np.diff(ranking.flagged, prepend=0)[finite])
    return bool(abs(mean - ranking.positives / ranking.total) <= NEAR_THE_PREVALENCE)


def default_point(ranking: Ranking, tuning: Callable[[], Ranking] | None, *, percent: bool) -> OperatingPoint:
    """Start in the middle of the scale, or else at the break-even point of the tuning rows or of these."""
    if (threshold := threshold_of_the_scale(ranking, percent=percent)) is not None:
        return OperatingPoint(threshold)
    chooser = tuning() if tuning else ranking
    if not chooser.positives:
        return OperatingPoint(track_ends(chooser)[1])
    where = "the validation set" if tuning else "these same rows, which is optimistic"
    text = f"The scores have no natural cut-off, so the threshold is the break-even point of {where}."
    threshold = nearest_finite(chooser, break_even(chooser).threshold)
    return OperatingPoint(threshold, Finding.default("threshold-at-bep", text, None, "everyone"))


@cached
def _spread_of_scores(evaluation: Evaluation) -> tuple[float, float, float]:
    """Return the lowest and the highest finite score, and the larger of the shares under 0 and over 1."""
    scores = evaluation.scores[np.isfinite(evaluation.scores)]
    if not len(scores):
        return math.nan, math.nan, 0.0
    return float(scores.min()), float(scores.max()), float(max(np.mean(scores < 0), np.mean(scores > 1)))


def off_the_scale(evaluation: Evaluation, threshold: float) -> Iterator[Finding]:
    """Warn of a threshold for probabilities on other scores, such as percentages, and of the reverse."""
    low, high, outside = _spread_of_scores(evaluation)
    if low >= 0 and high <= 1:
        is_off = not -1 < threshold < 2
    else:
        is_off = 0 < threshold < 1 and (
            outside >= NEARLY_ALL or (evaluation.model.percent and threshold == 0.5)
        )
    if is_off:
        text = (
            f"The threshold of {formatting.exact(threshold)} seems to be for scores on another scale: these "
            f"run from {formatting.number(low)} to {formatting.number(high)}."
        )
        yield Finding.warning("threshold-off-scale", text)


def nearest_finite(ranking: Ranking, threshold: float) -> float:
    return threshold if math.isfinite(threshold) else track_ends(ranking)[threshold > 0]


def threshold_behind(cut: Cut, ranking: Ranking) -> float:
    """Return a short threshold that makes this cut of the ranking's scores."""
    return roundest(cut.above, min(cut.at_most, track_ends(ranking)[1]))


def reproduces_labels(threshold: float, differing: float = 0) -> Finding:
    but = f" They differ in {formatting.counted(differing)}." if differing else ""
    text = f"The file's predicted labels amount to a threshold of {formatting.exact(threshold)}.{but}"
    return Finding.note("threshold-from-labels", text)


@cached_up_to(64)
def choice_of(evaluation: Evaluation, text: str, confidence: float | None = None) -> rules.Choice:
    """On the evaluation's own rows. A confidence means something only to a floor."""
    rule = read_rule(text)
    if confidence is not None and rule.kind in FLOORS:
        weighted, in_units = (
            each is not None for each in (evaluation.predictions.weight, evaluation.predictions.unit)
        )
        return choose_safely(evaluation.ranking, rule, confidence, weighted=weighted, in_units=in_units)
    if rule.costs and rule.costs.columns:
        return rules.cheapest(ledger_of(evaluation, rule.costs))
    return rules.choose(evaluation.ranking, rule)


def _given_edge(evaluation: Evaluation) -> float | None:
    own = evaluation.decision.review_from if evaluation.decision else None
    return evaluation.settings.review_from if own is None else own


def _rows_within(ranking: Ranking, capacity: str | None) -> float:
    if capacity is None:
        return math.inf
    limit = read_rule(f"top:{capacity}")
    return limit.numbers[0] * (ranking.total if limit.kind == "share" else 1)


@cached
def _cheapest_band(
    evaluation: Evaluation, costs: Costs, review: float, capacity: str | None, edge: float | None
) -> tuple[float, float]:
    return cheapest_band(
        ledger_of(evaluation, costs), review, _rows_within(evaluation.ranking, capacity), edge
    )


def by_rule(evaluation: Evaluation, text: str) -> tuple[rules.Choice, float | None]:
    """What a bare rule picks on the tuning rows; and the band's lower edge, where it picks that too."""
    settings, costs = evaluation.settings, read_rule(text).costs
    if costs is None or not costs.matter or settings.review_cost is None:
        return choice_of(evaluation.tuner, text, settings.confidence), None
    edge, threshold = _cheapest_band(
        evaluation.tuner, costs, settings.review_cost, settings.review_capacity, _given_edge(evaluation)
    )
    return rules.Choice(threshold, note="No review is worth its cost." if edge == threshold else ""), edge


@cached
def _edge_for_capacity(evaluation: Evaluation, threshold: float, capacity: str) -> float:
    return edge_for_capacity(evaluation.ranking, threshold, _rows_within(evaluation.ranking, capacity))


def with_band(evaluation: Evaluation, point: OperatingPoint) -> OperatingPoint:
    """Its lower edge is the rule's, else the user's, else where the reviewers' capacity is used up."""
    edge, capacity = point.review_from, evaluation.settings.review_capacity
    if edge is None and (edge := _given_edge(evaluation)) is None and capacity is not None:
        edge = _edge_for_capacity(evaluation.tuner, point.threshold, capacity)
    if edge is None:
        return point
    return replace(point, review_from=min(nearest_finite(evaluation.tuner.ranking, edge), point.threshold))


def on_tuning_rows(evaluation: Evaluation) -> Evaluation:
    """At the same threshold, even where that is the default, which depends on the rows."""
    usual = evaluation.has_threshold and evaluation.chosen_threshold is None
    return (evaluation.with_threshold(evaluation.threshold) if usual else evaluation).tuner


def band_counts(ranking: Ranking, review_from: float, threshold: float) -> tuple[float, float]:
    """The rows in the band, and the positives among them."""
    lower, upper = ranking.counts_at(min(review_from, threshold)), ranking.counts_at(threshold)
    return lower.flagged - upper.flagged, lower.tp - upper.tp


def threshold_writer(evaluation: Evaluation) -> Callable[[float], str]:
    tuning = None if evaluation.predictions.tuning is None else evaluation.tuner.ranking
    return partial(threshold_text, evaluation.ranking, tuning=tuning)


def threshold_shown(evaluation: Evaluation) -> str:
    return threshold_writer(evaluation)(evaluation.threshold)
