"""The search for a group that does worse than the others, by one metric or by its rates at the threshold."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from dashboard.evaluation import group_scores
from dashboard.evaluation.cache import cached
from dashboard.evaluation.core import Evaluation
from dashboard.evaluation.group_rates import RATES, rates_now
from dashboard.evaluation.group_scores import FEWEST_OF_A_CLASS, GroupScore
from dashboard.evaluation.groups import Group, Grouping
from dashboard.evaluation.intervals import Evidence, sampling_of
from dashboard.evaluation.verdicts import FEWEST_UNITS_TO_JUDGE, default_tolerance
from dashboard.intake.predictions import Predictions
from dashboard.progress import Progress
from metrics.catalogue import CATALOGUE, Metric
from metrics.uncertainty import ALPHA
from metrics.uncertainty.cells import fisher_p, newcombe_upper
from metrics.uncertainty.subgroup import shortfall_p
from metrics.uncertainty.tails import t_critical, t_tails
from metrics.uncertainty.tally import unit_freedom

PART, MOST = 0.25, 0.1
"""The gap that matters, as `default_tolerance` takes it. The first comes from the four-fifths rule."""
_MOST_TESTED = 200
"""Of one column's groups, the largest."""
_SIDES = {"flag_rate": (1, -1), "fpr": (1,), "fnr": (1,), "precision": (-1,)}
"""Whether a group stands out by a higher rate, by a lower one, or by either."""


@dataclass(frozen=True, eq=False)
class GroupGap:
    """One group against all the other rows, by one metric."""

    split: Grouping
    group: Group
    metric: Metric
    value: float
    others: float
    p: float
    """Of so large a gap by chance, anywhere in the search."""
    size: float
    """The least that matters."""

    @property
    def beyond_chance(self) -> bool:
        return self.p < ALPHA

    @property
    def is_a_fault(self) -> bool:
        return self.beyond_chance and abs(self.value - self.others) >= self.size


def size_of(evaluation: Evaluation, metric: Metric) -> float:
    return default_tolerance(metric, evaluation.value(metric.key), PART, MOST)


def large_groups(split: Grouping) -> list[Group]:
    """Those that can have a verdict, if there are other rows to set them against."""
    able = [each for each in split.groups if each.filters and each.size >= FEWEST_OF_A_CLASS]
    return sorted(able, key=lambda each: -each.size)[:_MOST_TESTED] if len(split.groups) > 1 else []


def rates_to_test(evaluation: Evaluation) -> list[Metric]:
    """One that is 0 or 1 over all the rows is the same in every group."""
    keys = RATES if evaluation.task.thresholds else ()
    return [CATALOGUE[key] for key in keys if 0 < evaluation.value(key) < 1]


def rate_tests(metric: Metric, splits: Sequence[Grouping]) -> int:
    return len(_SIDES[metric.key]) * sum(len(large_groups(split)) for split in splits)


def rate_gaps(
    evaluation: Evaluation, metric: Metric, split: Grouping, tests: int
) -> tuple[list[GroupGap], bool]:
    """The gaps that are beyond chance among so many tests; and whether one that matters is ruled out."""
    if not (groups := large_groups(split)):
        return [], True
    sums, size = rates_now(evaluation, groups).sums(metric.key), size_of(evaluation, metric)
    enough = np.logical_and.reduce(
        [(each.rows >= FEWEST_OF_A_CLASS) & (each.units >= FEWEST_UNITS_TO_JUDGE) for each in sums]
    )
    found, ruled_out = [], bool(enough.all())
    for side in _SIDES[metric.key]:
        higher, lower = sums[::side]
        ruled_out &= bool((newcombe_upper(higher, lower) < size).all())
        for at in np.flatnonzero(enough & (newcombe_upper(lower, higher) < 0)).tolist():
            if (p := tests * fisher_p(higher.at((at, 0)), lower.at((at, 0)))) < ALPHA:
                value, others = (float(each.share[at, 0]) for each in sums)
                found.append(GroupGap(split, groups[at], metric, value, others, p, size))
    return found, ruled_out


def judged_groups(
    evaluation: Evaluation, metric: Metric, splits: Sequence[Grouping], progress: Progress
) -> Iterator[tuple[Grouping, GroupScore]]:
    for done, split in enumerate(splits):
        progress(done / (len(splits) + 1), "Looking for the weakest group")
        fit = [each for each in group_scores.scored(evaluation, metric, split) if not each.unjudged]
        yield from ((split, each) for each in fit if len(fit) > 1)


def weakest(
    evaluation: Evaluation, metric: Metric, judged: Sequence[tuple[Grouping, GroupScore]], tests: int
) -> GroupGap:
    """The lowest group of the column with the clearest shortfall; or that one, if it alone is sure."""
    overall, total, size = (
        evaluation.value(metric.key),
        evaluation.predictions.size,
        size_of(evaluation, metric),
    )

    def shortfall(pair: tuple[Grouping, GroupScore]) -> tuple[bool, float]:
        """Whether it looks large enough to matter, and how many standard errors it is, in proportion."""
        under, rows = metric.merit(overall - pair[1].value), pair[1].group.size
        return under >= size * (1 - rows / total), under / math.sqrt(1 / rows - 1 / total)

    def tested(each: GroupScore) -> GroupGap:
        rows = group_scores.evidence_for(evaluation, metric)
        others, p = _against_the_others(evaluation.predictions, rows, metric, each.group, overall, tests)
        return GroupGap(split, each.group, metric, each.value, others, p, size)

    split, clearest = max(judged, key=shortfall)
    lowest = min(
        (each for own, each in judged if own is split),
        key=lambda each: (metric.merit(each.value), -each.group.size),
    )
    found = tested(lowest)
    return other if not found.beyond_chance and (other := tested(clearest)).beyond_chance else found


@cached
def _against_the_others(
    predictions: Predictions, rows: Evidence, metric: Metric, group: Group, overall: float, tests: int
) -> tuple[float, float]:
    """The metric on all the other rows, and the p of the group's shortfall."""
    source, sides = rows.source(), (group.rows, np.delete(np.arange(len(predictions)), group.rows))
    value, others = (
        group_scores.values_on(source, side, [metric], predictions.sample_weight)[0] for side in sides
    )
    if not metric.merit(others - value) > 0:
        return others, 1.0

    def merit_of(some: np.ndarray) -> float:
        return metric.merit(group_scores.values_on(source, some, [metric], predictions.weight)[0])

    count = sampling_of(predictions).counts(len(predictions))
    p = shortfall_p(merit_of, metric.merit(value), metric.merit(overall), round(group.size), count, tests)
    if predictions.unit is None or p >= ALPHA:
        return others, p
    # Random groups of rows would split the units, so the two sides' own intervals must bear it out.
    errors, freedoms = [], []
    for side, own, towards in zip(sides, (value, others), (others, value), strict=True):
        if not (interval := group_scores.intervals_on(predictions, source, side, [metric])[metric.key]):
            return others, 1.0
        freedoms.append(
            unit_freedom(sampling_of(predictions).take(side).tally([side >= 0]).effective_units())
        )
        errors.append(
            abs((interval.high if towards > own else interval.low) - own) / t_critical(freedoms[-1])
        )
    between = t_tails(abs(others - value) / math.hypot(*errors), min(freedoms)) / 2
    return others, min(max(p, tests * between), 1.0)


def shortfall_is_ruled_out(evaluation: Evaluation, metric: Metric, split: Grouping) -> bool:
    """Whether no large group can be worse than the mean of the others by a gap that matters."""
    groups, size = large_groups(split), size_of(evaluation, metric)
    if any(each.unjudged and each.group in groups for each in group_scores.scored(evaluation, metric, split)):
        return False
    if len(groups) < 2:
        return not groups
    found = [each[metric.key] for each in group_scores.measured(evaluation, [metric.key], groups)]
    merits = np.array(
        [[metric.merit(each) for each in (value, ends.low, ends.high)] for value, ends in found]
    )
    values, worst, best = merits[:, 0], merits[:, 1:].min(axis=1), merits[:, 1:].max(axis=1)
    shares = np.array([each.size for each in groups]) * (1 - np.eye(len(groups)))
    shares /= shares.sum(axis=1, keepdims=True)
    reach = np.sqrt((values - worst) ** 2 + shares**2 @ (best - values) ** 2)
    return bool((shares @ values - values + reach < size).all())
