"""Each group's metrics, and the weakest group.

A group is scored from the decisions and counts of the whole, so every group has the same threshold and the
same tokeniser, and no text is read twice.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dashboard.evaluation.cache import cached
from dashboard.evaluation.comparisons import is_comparable
from dashboard.evaluation.core import Evaluation
from dashboard.evaluation.groups import Group, Grouping, columns_of, grouping, names_folds
from dashboard.evaluation.intervals import Evidence
from dashboard.intake.predictions import Predictions
from dashboard.progress import Progress, silent
from dashboard.settings import Option
from metrics.catalogue import Metric
from metrics.counts import Counts
from metrics.ranking import Ranking
from metrics.uncertainty import ALPHA, Interval, Tally, sources
from metrics.uncertainty.methods import Sampling, metric_intervals
from metrics.uncertainty.sources import Source
from metrics.uncertainty.subgroup import shortfall_p
from metrics.undefined import reason_of

COLUMN = Option("slices_column", "")
"""Empty searches the likeliest columns."""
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


@dataclass(frozen=True)
class Weakest:
    column: str
    group: str
    rows: float
    metric: Metric
    value: float
    overall: float
    p: float
    """Of so large a shortfall by chance in any of the groups searched."""
    searched: int
    lowest: bool = True
    """False where a smaller group of the column is lower still, but that may be chance."""

    @property
    def beyond_chance(self) -> bool:
        return self.p < ALPHA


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


def _evidence_for(evaluation: Evaluation, metric: Metric) -> Evidence:
    (kind,) = evaluation.by_summary([metric.key])
    return evaluation.evidence(kind)


def _at(values: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if values is None else values[rows]


def _part(source: Source, rows: np.ndarray) -> Source:
    return replace(source, columns=tuple(column[rows] for column in source.columns))


def _values(part: Source, metrics: Sequence[Metric], weights: np.ndarray | None) -> list[float]:
    first = part.columns[0]
    if part.kind is Ranking:
        # Ranked afresh, or each small group would cost as much as the whole.
        summary = Ranking.of(first, -part.columns[1].astype(np.float64), weights)
    else:
        summary = part.summariser(*part.columns)(np.ones(len(first)) if weights is None else weights)
    return [metric.reads[part.kind](summary) for metric in metrics]


def _too_small(part: Source, metric: Metric, count: np.ndarray | None, weight: np.ndarray | None) -> str:
    def under(fewest: int, among: np.ndarray) -> bool:
        if weight is None:
            return bool((np.count_nonzero(among) if count is None else count[among].sum()) < fewest)
        tally = Tally((), np.ones(len(among)) if count is None else count, weight / (weight.max() or 1))
        return tally.effective_rows(among) < fewest - 1e-9

    has = "it has" if weight is None else "its weights are worth"
    if under(FEWEST_ROWS, np.ones(len(part.columns[0]), dtype=bool)):
        return f"{has} fewer than {FEWEST_ROWS} rows"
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
def _scored(predictions: Predictions, rows: Evidence, metric: Metric, split: Grouping) -> list[GroupScore]:
    source, weights, found = rows.source(), predictions.sample_weight, []
    for group in split.groups:
        part = _part(source, group.rows)
        (value,) = _values(part, [metric], _at(weights, group.rows))
        if group.filter is None:
            found.append(GroupScore(group, value, "it pools many values", small=False))
            continue
        small = _too_small(
            part, metric, _at(predictions.count, group.rows), _at(predictions.weight, group.rows)
        )
        found.append(GroupScore(group, value, small or reason_of(value) or "", bool(small)))
    return found


def scored(evaluation: Evaluation, metric: Metric, split: Grouping) -> list[GroupScore]:
    """One metric for every group, in the grouping's order."""
    return _scored(evaluation.predictions, _evidence_for(evaluation, metric), metric, split)


def spread(values: Sequence[float]) -> tuple[float, float] | None:
    """The mean and the sample standard deviation of the values that are finite, given two or more."""
    finite = [float(value) for value in values if math.isfinite(value)]
    return (statistics.fmean(finite), statistics.stdev(finite)) if len(finite) > 1 else None


Measured = dict[str, tuple[float, Interval]]
"""By key, a value and its interval."""


@cached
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
        part = _part(source, group.rows)
        values = zip(metrics, _values(part, metrics, _at(weights, group.rows)), strict=True)
        if part.kind is Ranking:
            part = sources.ranking(part.columns[0], -part.columns[1])
        effort = len(group.rows) / len(predictions) / 2
        sampling = Sampling(_at(predictions.count, group.rows), _at(predictions.weight, group.rows), effort)
        ranges = metric_intervals(part, metrics, sampling)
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


def picked_column(evaluation: Evaluation) -> str | None:
    name = evaluation.settings.get(COLUMN)
    return name if name in columns_of(evaluation.predictions) else None


def searched_columns(evaluation: Evaluation) -> list[str]:
    """Folds are random by design, so a search leaves them out."""
    if picked := picked_column(evaluation):
        return [picked]
    return [name for name in evaluation.predictions.slices if not names_folds(name)][:MOST_SEARCHED]


def grouping_of(evaluation: Evaluation, column: str) -> Grouping:
    settings = evaluation.settings
    return grouping(evaluation.predictions, column, settings.get(BINNED) or column != settings.get(COLUMN))


def weakest(evaluation: Evaluation, progress: Progress = silent) -> Weakest | None:
    """The weakest group that is large enough to judge, in the picked column or else in the likeliest."""
    metric, columns = group_judge(evaluation), searched_columns(evaluation)
    if metric is None or not columns or not math.isfinite(overall := evaluation.value(metric.key)):
        return None
    splits = tuple(grouping_of(evaluation, column) for column in columns)
    rows = _evidence_for(evaluation, metric)
    return _weakest(evaluation.predictions, rows, metric, overall, splits, progress=progress)


@cached
def _weakest(
    predictions: Predictions,
    rows: Evidence,
    metric: Metric,
    overall: float,
    splits: tuple[Grouping, ...],
    progress: Progress,
) -> Weakest | None:
    judged: dict[str, list[GroupScore]] = {}
    for done, split in enumerate(splits):
        progress(done / (len(splits) + 1), "Looking for the weakest group")
        fit = [each for each in _scored(predictions, rows, metric, split) if not each.unjudged]
        if len(fit) > 1:
            judged[split.column] = fit
    if not judged:
        return None
    source, searched = rows.source(), sum(map(len, judged.values()))
    count = np.ones(len(predictions)) if predictions.count is None else predictions.count
    total = float(count.sum())

    def shortfall(each: GroupScore) -> float:
        """In proportion to how many standard errors it lies under the whole."""
        return metric.merit(overall - each.value) / math.sqrt(1 / each.group.size - 1 / total)

    def merit_of(some: np.ndarray) -> float:
        return metric.merit(_values(_part(source, some), [metric], _at(predictions.weight, some))[0])

    def tested(each: GroupScore) -> Weakest:
        observed, size = metric.merit(each.value), each.group.size
        p = shortfall_p(merit_of, observed, metric.merit(overall), round(size), count, searched)
        return Weakest(column, each.group.name, size, metric, each.value, overall, p, searched)

    column = max(judged, key=lambda name: max(map(shortfall, judged[name])))
    lowest = min(judged[column], key=lambda each: (metric.merit(each.value), -each.group.size))
    clearest, found = max(judged[column], key=shortfall), tested(lowest)
    if not found.beyond_chance and clearest is not lowest and (other := tested(clearest)).beyond_chance:
        return replace(other, lowest=False)
    return found
