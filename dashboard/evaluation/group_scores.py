"""Each group's metrics, and which groups are on show.

A group is scored from the decisions and counts of the whole, so every group has the same threshold and the
same tokeniser, and no text is read twice.
"""

import itertools
import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from dashboard.evaluation.cache import cached, cached_up_to
from dashboard.evaluation.comparisons import is_comparable
from dashboard.evaluation.core import Evaluation
from dashboard.evaluation.groups import (
    Group,
    Grouping,
    columns_in,
    columns_of,
    crossed,
    grouping,
    names_folds,
)
from dashboard.evaluation.in_view import across
from dashboard.evaluation.intervals import Evidence, sampling_of
from dashboard.evaluation.verdicts import FEWEST_UNITS_TO_JUDGE
from dashboard.intake.predictions import Predictions
from dashboard.progress import Progress, silent
from dashboard.settings import Option
from metrics.catalogue import Metric
from metrics.counts import Counts
from metrics.ranking import Ranking
from metrics.uncertainty import Interval, Tally, sources
from metrics.uncertainty.methods import Sampling, metric_intervals
from metrics.uncertainty.sources import Source
from metrics.undefined import reason_of

COLUMN = Option("slices_column", "")
"""Empty searches the likeliest columns."""
SECOND_COLUMN = Option("slices_crossed_with", "")
JUDGE_BY = Option("slices_metric", "")
BINNED = Option("slices_binned", True)

FEWEST_ROWS, FEWEST_OF_A_CLASS = 20, 10
MOST_SEARCHED = 8


@dataclass(frozen=True, eq=False)
class GroupScore:
    group: Group
    value: float
    unjudged: str
    """Why the group cannot be judged; empty where it can."""
    small: bool


def judges(evaluation: Evaluation) -> dict[str, Metric]:
    """The chosen metrics by which one group can be worse than another, or else the task's usual ones."""

    def fitting(metrics: dict[str, Metric]) -> dict[str, Metric]:
        return {
            key: each for key, each in metrics.items() if each.direction != "zero" and is_comparable(each)
        }

    return fitting(evaluation.chosen) or fitting(evaluation.with_metrics(None).chosen)


def group_judge(evaluation: Evaluation) -> Metric | None:
    fit = judges(evaluation)
    wishes = (evaluation.settings.get(JUDGE_BY), *evaluation.task.judge_groups_by, *fit)
    return next((fit[key] for key in wishes if key in fit), None)


def evidence_for(evaluation: Evaluation, metric: Metric) -> Evidence:
    (kind,) = evaluation.by_summary([metric.key])
    return evaluation.evidence(kind)


def _part(source: Source, rows: np.ndarray) -> Source:
    return replace(source, columns=tuple(column[rows] for column in source.columns))


def values_on(
    source: Source, rows: np.ndarray, metrics: Sequence[Metric], weights: np.ndarray | None
) -> list[float]:
    """On the rows at these positions. `weights` are those of all the rows."""
    columns, weights = _part(source, rows).columns, None if weights is None else weights[rows]
    if source.kind is Ranking:
        # Ranked afresh, or each small group would cost as much as the whole.
        summary = Ranking.of(columns[0], -columns[1].astype(np.float64), weights)
    else:
        summary = source.summariser(*columns)(np.ones(len(rows)) if weights is None else weights)
    return [metric.reads[source.kind](summary) for metric in metrics]


def intervals_on(
    predictions: Predictions, source: Source, rows: np.ndarray, metrics: Sequence[Metric]
) -> dict[str, Interval]:
    part = _part(source, rows)
    if part.kind is Ranking:
        part = sources.ranking(part.columns[0], -part.columns[1])
    sampling = replace(sampling_of(predictions).take(rows), effort=len(rows) / len(predictions) / 2)
    return metric_intervals(part, metrics, sampling)


def _too_small(part: Source, metric: Metric, sampling: Sampling) -> str:
    count, weight, everyone = sampling.count, sampling.weight, np.ones(len(part.columns[0]), dtype=bool)

    def under(fewest: int, among: np.ndarray) -> bool:
        if weight is None:
            return bool((np.count_nonzero(among) if count is None else count[among].sum()) < fewest)
        tally = Tally((), sampling.counts(len(among)), weight / (weight.max() or 1))
        return tally.effective_rows(among) < fewest - 1e-9

    has = "it has" if weight is None else "its weights are worth"
    if under(FEWEST_ROWS, everyone):
        return f"{has} fewer than {FEWEST_ROWS} rows"
    if sampling.unit is not None and sampling.tally([everyone]).effective_units() < FEWEST_UNITS_TO_JUDGE:
        return f"it has in effect fewer than {FEWEST_UNITS_TO_JUDGE} units"
    if part.kind not in (Counts, Ranking):
        return ""
    if share := part.shares.get(metric.key):
        few = under(FEWEST_OF_A_CLASS, share(*part.columns)[1])
        return f"{metric.name} rests on fewer than {FEWEST_OF_A_CLASS} of its rows" if few else ""
    for side, among in (("positive", part.columns[0]), ("negative", ~part.columns[0])):
        if under(FEWEST_OF_A_CLASS, among):
            return f"{has} fewer than {FEWEST_OF_A_CLASS} {side} rows"
    return ""


@cached
def scores_from(
    predictions: Predictions, rows: Evidence, metric: Metric, split: Grouping
) -> list[GroupScore]:
    source, weights, found = rows.source(), predictions.sample_weight, []
    for group in split.groups:
        (value,) = values_on(source, group.rows, [metric], weights)
        if not group.filters:
            found.append(GroupScore(group, value, "it pools many values", small=False))
            continue
        small = _too_small(_part(source, group.rows), metric, sampling_of(predictions).take(group.rows))
        found.append(GroupScore(group, value, small or reason_of(value) or "", bool(small)))
    return found


def scored(evaluation: Evaluation, metric: Metric, split: Grouping) -> list[GroupScore]:
    """One metric for every group, in the grouping's order."""
    return scores_from(evaluation.predictions, evidence_for(evaluation, metric), metric, split)


def values_by_group(evaluation: Evaluation, keys: Sequence[str], split: Grouping) -> list[dict[str, float]]:
    """These metrics for every group. One that the model's columns do not allow is left out."""
    found: list[dict[str, float]] = [{} for _ in split.groups]
    for kind, metrics in evaluation.by_summary(keys).items():
        source, weights = evaluation.evidence(kind).source(), evaluation.predictions.sample_weight
        for own, group in zip(found, split.groups, strict=True):
            own |= zip(
                (each.key for each in metrics), values_on(source, group.rows, metrics, weights), strict=True
            )
    return [{key: own[key] for key in keys if key in own} for own in found]


class Spread(NamedTuple):
    mean: float
    sd: float


def spread(values: Sequence[float]) -> Spread | None:
    """The mean and the sample standard deviation of the values that are finite, given two or more."""
    finite = [float(value) for value in values if math.isfinite(value)]
    return Spread(statistics.fmean(finite), statistics.stdev(finite)) if len(finite) > 1 else None


Measured = dict[str, tuple[float, Interval]]
"""By key, a value and its interval."""


@cached_up_to(32)
def _measured(
    predictions: Predictions,
    rows: Evidence,
    metrics: tuple[Metric, ...],
    groups: tuple[Group, ...],
    progress: Progress,
) -> list[Measured]:
    source, weights, found = rows.source(), predictions.sample_weight, []
    for done, group in enumerate(groups):
        progress(done / len(groups), "Working out each group's intervals")
        values = zip(metrics, values_on(source, group.rows, metrics, weights), strict=True)
        ranges = intervals_on(predictions, source, group.rows, metrics)
        found.append({metric.key: (value, ranges[metric.key]) for metric, value in values})
    return found


def measured(
    evaluation: Evaluation, keys: Sequence[str], groups: Sequence[Group], progress: Progress = silent
) -> list[Measured]:
    """These metrics with their intervals, for each of these groups."""
    found: list[Measured] = [{} for _ in groups]
    for kind, metrics in evaluation.by_summary(keys).items():
        more = _measured(
            evaluation.predictions, evaluation.evidence(kind), metrics, tuple(groups), progress=progress
        )
        found = [known | new for known, new in zip(found, more, strict=True)]
    return found


def picked_columns(evaluation: Evaluation) -> tuple[str, ...]:
    """None, one, or two to cross."""
    names, able = map(evaluation.settings.get, (COLUMN, SECOND_COLUMN)), columns_of(evaluation.predictions)
    return tuple(dict.fromkeys(itertools.takewhile(able.__contains__, names)))


def grouping_of(evaluation: Evaluation, *columns: str) -> Grouping:
    settings, predictions = evaluation.settings, evaluation.predictions
    splits = [
        grouping(predictions, name, settings.get(BINNED) or name != settings.get(COLUMN)) for name in columns
    ]
    return splits[0] if len(splits) == 1 else crossed(predictions, *splits)


def asked_groupings(evaluation: Evaluation) -> tuple[Grouping, ...]:
    """Those of `--by`, except by a column that names the models: each model has one value of it."""
    predictions = evaluation.predictions
    asked = (columns_in(predictions, text) for text in evaluation.settings.by)
    return tuple(
        grouping_of(evaluation, *names) for names in asked if {*names}.isdisjoint(predictions.stacked_by)
    )


def asked_groups(evaluation: Evaluation) -> Iterator[tuple[Evaluation, Grouping]]:
    """Pair each grouping of `--by` with its rows. `--by split` has every split, despite the default."""
    for text in evaluation.settings.by:
        columns = columns_in(evaluation.predictions, text)
        rows = across(evaluation, columns)
        yield rows, grouping_of(rows, *columns)


def searched_groupings(evaluation: Evaluation) -> tuple[Grouping, ...]:
    """The user's, or else the likeliest. Folds are random by design, so a search leaves them out."""
    if picked := picked_columns(evaluation):
        return (grouping_of(evaluation, *picked),)
    likely = (
        grouping_of(evaluation, name) for name in evaluation.predictions.slices if not names_folds(name)
    )
    # The id of a case repeats across runs, but within one it makes a group of each row.
    useful = (split for split in likely if any(group.size > 1 for group in split.groups))
    return asked_groupings(evaluation) or tuple(islice(useful, MOST_SEARCHED))
