"""The 95% interval of any metric of any task. `metrics.uncertainty.methods` chooses how each is found."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dashboard.display import formatting
from dashboard.evaluation import core as results
from dashboard.evaluation.cache import cached
from dashboard.intake.predictions import Model, Note, Predictions
from dashboard.progress import Progress
from dashboard.settings import Settings
from dashboard.tasks.binary import evaluation as binary
from dashboard.tasks.clustering import evaluation as clustering
from dashboard.tasks.multiclass import evaluation as multiclass
from dashboard.tasks.multilabel import evaluation as multilabel
from metrics.calibration import Calibration
from metrics.catalogue import CATALOGUE, Metric
from metrics.class_rankings import ClassRankings
from metrics.class_scores import ClassScores
from metrics.contingency import Contingency
from metrics.counts import Counts
from metrics.multilabel import LabelSets
from metrics.probability import Probabilities
from metrics.ranking import Ranking
from metrics.regression import Errors
from metrics.uncertainty import Band, Interval, Tally, curve_bands, sources
from metrics.uncertainty.cautions import too_few_to_resample
from metrics.uncertainty.methods import Sampling, metric_intervals
from metrics.uncertainty.sources import Source

FEW_OF_A_CLASS = 50

_OF_SCORES = {
    Ranking: sources.ranking,
    Probabilities: sources.probabilities,
    Calibration: sources.calibration,
    ClassRankings: sources.class_rankings,
    ClassScores: sources.class_scores,
}
_OF_DECISIONS = {Counts: sources.decisions, Contingency: sources.contingency, LabelSets: sources.label_sets}
_DECISIONS: dict[str, Callable[[Predictions, Model, Settings], np.ndarray]] = {
    "binary": binary.flagged_rows,
    "multiclass": multiclass.decisions,
    "multilabel": multilabel.decisions,
    "clustering": lambda predictions, model, settings: clustering.codes_of(model),
}


@dataclass(frozen=True)
class Evidence:
    """A source that is not made yet. Two with the same stamp are the same, so results are kept by it."""

    stamp: Hashable
    source: Callable[[], Source] = field(compare=False)


def evidence(predictions: Predictions, model: Model, settings: Settings, kind: type) -> Evidence:
    """The rows behind one of the model's summaries."""
    if kind in _OF_SCORES:
        return Evidence((model, kind), lambda: _scored(predictions, model, kind))
    if kind is Errors:
        return Evidence((model, kind), lambda: sources.errors(predictions.truth, np.asarray(model.predicted)))
    if kind in _OF_DECISIONS:

        def decided() -> np.ndarray:
            return _DECISIONS[predictions.task](predictions, model, settings)

        rows = decided()
        packed = np.packbits(rows) if rows.dtype == bool else np.ascontiguousarray(rows)
        stamp = hashlib.sha1(packed.data, usedforsecurity=False).digest()
        return Evidence((stamp, kind), lambda: _OF_DECISIONS[kind](predictions.truth, decided()))
    summary = results.summaries(predictions, model, settings)[kind]()
    return Evidence(summary, lambda: sources.texts(summary))


@cached
def _scored(predictions: Predictions, model: Model, kind: type) -> Source:
    return _OF_SCORES[kind](predictions.truth, binary.scores_of(model))


def sampling_of(predictions: Predictions, effort: float = 1.0) -> Sampling:
    """A slice gets its share of the effort, so all the slices together cost about as much as the whole."""
    share = len(predictions) / max(len(predictions.table), len(predictions), 1)
    return Sampling(predictions.count, predictions.weight, effort * share)


def by_summary(keys: Iterable[str], kinds: Iterable[type]) -> dict[type, tuple[Metric, ...]]:
    """The metrics that each of these kinds of summary gives. One that none gives is left out."""
    offered, grouped = set(kinds), defaultdict(list)
    for metric in (CATALOGUE[key] for key in sorted(set(keys))):
        if kind := next((kind for kind in metric.reads if kind in offered), None):
            grouped[kind].append(metric)
    return {kind: tuple(metrics) for kind, metrics in grouped.items()}


def part_of(progress: Progress | None, step: int, steps: int, doing: str) -> Callable[[float], Any] | None:
    """Progress through one of several steps of the same size."""
    return (lambda share: progress((step + share) / steps, doing)) if progress else None


def intervals(
    predictions: Predictions,
    model: Model,
    settings: Settings,
    keys: Sequence[str],
    progress: Progress | None = None,
) -> dict[str, Interval]:
    """By key. An interval is false where there is none, and its `reason` says why."""
    found = dict.fromkeys(keys, Interval.absent(results.NO_COLUMNS))
    groups = by_summary(keys, results.summaries(predictions, model, settings))
    for step, (kind, metrics) in enumerate(groups.items()):
        told = part_of(progress, step, len(groups), "Working out the intervals")
        found |= _intervals(predictions, evidence(predictions, model, settings, kind), metrics, progress=told)
    return found


def _work_out(
    predictions: Predictions, rows: Evidence, metrics: tuple[Metric, ...], progress: Any
) -> dict[str, Interval]:
    return metric_intervals(rows.source(), metrics, sampling_of(predictions), progress)


_intervals = cached(_work_out, most=128)


@cached
def bands_of(predictions: Predictions, model: Model) -> tuple[Band, Band] | str:
    """The bands of a binary model's ROC and precision-recall curves, or why there are none."""
    source = _scored(predictions, model, Ranking)
    tally = Tally.of(source.columns, predictions.count, predictions.weight)
    return too_few_to_resample(source, tally) or curve_bands(tally, sampling_of(predictions).resamples(tally))


@cached
def interval_notes(predictions: Predictions) -> list[Note]:
    """A warning where a class has so few rows that even the intervals are rough."""
    if predictions.task != "binary":
        return []
    tally = Tally.of([predictions.truth], predictions.count, predictions.weight)
    sides = {"positive": tally.columns[0], "negative": ~tally.columns[0]}
    side = min(sides, key=lambda name: tally.effective_rows(sides[name]))
    rows, worth = float(tally.count[sides[side]].sum()), tally.effective_rows(sides[side])
    if not 0 < worth < FEW_OF_A_CLASS:
        return []
    counted = formatting.counted(rows, f"{side} row")
    if rows == 1:
        return [Note(f"With only {counted}, there is no interval and no test.", "warning")]
    if rows < FEW_OF_A_CLASS:
        return [Note(f"With only {counted}, the intervals are wide and rough.", "warning")]
    text = f"Uneven weights make {counted} worth about {worth:.0f}, so the intervals are wide and rough."
    return [Note(text, "warning")]
