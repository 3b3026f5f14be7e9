"""Whether a model's predicted labels are its scores cut at a threshold, or a second model."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dashboard.findings import Finding, undo
from dashboard.intake.headers import unique_name
from dashboard.intake.predictions import Model, Predictions
from dashboard.phrases import quoted
from metrics.ranking import Ranking

MOST_DIFFERING = 0.01
"""The share of rows in which a threshold may differ from the labels and still count as reproducing them."""


class Cut(NamedTuple):
    """Any threshold over `above` and up to `at_most` disagrees with the labels in `differing` of the rows."""

    above: float
    at_most: float
    differing: float
    rows: float

    @property
    def reproduces_labels(self) -> bool:
        return self.differing <= MOST_DIFFERING * self.rows

    @property
    def is_far_from_labels(self) -> bool:
        """Whether more rows differ than chance explains, even in the worst of many small runs."""
        allowed = MOST_DIFFERING * self.rows
        return self.differing > allowed + 3 * math.sqrt(allowed) + 2


def closest_cut(flagged: np.ndarray, scores: np.ndarray, count: np.ndarray | None) -> Cut:
    """Find the threshold whose flags agree with `flagged` in the most rows."""
    rows = len(scores) if count is None else float(count.sum())
    top_unflagged = float(scores.max(where=~flagged, initial=-math.inf))
    least_flagged = float(scores.min(where=flagged, initial=math.inf))
    if top_unflagged < least_flagged:
        return Cut(top_unflagged, least_flagged, 0, rows)
    ranking = Ranking.of(flagged, scores, count)
    differing = np.concatenate([[ranking.positives], ranking.fp + ranking.positives - ranking.tp])
    ends, best = np.concatenate([[math.inf], ranking.thresholds, [-math.inf]]), int(differing.argmin())
    return Cut(float(ends[best + 1]), float(ends[best]), float(differing[best]), rows)


def separate_labels(predictions: Predictions, runs: Sequence[str]) -> Predictions:
    """Make two models of one whose labels no threshold reproduces. Each run may have its own threshold."""
    return _separated(predictions, _misfits(predictions, runs))


def separated_for(loaded: Predictions, scored: Predictions) -> Predictions | None:
    """Separate the labels that no threshold reproduces in the `scored` rows. None if there are none."""
    layout = loaded.experiment
    runs = layout.run_columns if layout else ()
    if len(scored) == len(loaded) or not (misfits := _misfits(scored, runs)):
        return None
    if layout:
        in_view = np.concatenate([scored.on_rows_of(model).rows for model in scored.models])
        stacked = layout.predictions.take(np.isin(layout.predictions.rows, in_view))
        layout = replace(layout, predictions=_separated(layout.predictions, _misfits(stacked, runs)))
    return replace(_separated(loaded, misfits), experiment=layout)


def _misfits(predictions: Predictions, runs: Sequence[str]) -> set[str]:
    if predictions.task != "binary" or "labels-fit-no-threshold" in predictions.table.undone:
        return set()
    return {model.name for model in predictions.models if _is_two_models(predictions, model, runs)}


def _separated(predictions: Predictions, names: Collection[str]) -> Predictions:
    if not (misfits := [model for model in predictions.models if model.name in names]):
        return predictions
    asked, roles = predictions.asked, predictions.roles
    # Where the user named one kind of column, the other kind came along only as part of the same model.
    keeps_labels = asked.predicted is not None or asked.scores is None
    keeps_scores = asked.scores is not None or asked.predicted is None
    models: list[Model] = []
    for model in predictions.models:
        if model not in misfits:
            models.append(model)
            continue
        if keeps_scores:
            models.append(replace(model, predicted=None))
        if keeps_labels:
            taken = [
                other.name for other in (*predictions.models, *models) if keeps_scores or other is not model
            ]
            name = unique_name(model.label_column or model.name, taken)
            models.append(Model(name, model.predicted, rows=model.rows, is_separated=keeps_scores))
    predictions = replace(predictions, models=tuple(models))
    if keeps_labels and keeps_scores:
        labels = quoted([model.label_column for model in misfits], 3)
        text = f"No threshold on the scores reproduces the labels in {labels}, so they are separate models."
        merge = undo("labels-fit-no-threshold", "Use the scores only")
        return predictions.with_findings(Finding.default("labels-fit-no-threshold", text, merge))
    if len(misfits) < len(models):
        return predictions
    return replace(
        predictions, roles=replace(roles, predicted=()) if keeps_scores else replace(roles, scores=())
    )


def _is_two_models(predictions: Predictions, model: Model, runs: Sequence[str]) -> bool:
    flagged, scores, count = model.predicted, model.scores, predictions.count
    # A flip turns the scores against the labels on purpose.
    if flagged is None or scores is None or model.name in predictions.roles.flipped:
        return False
    if not (whole := closest_cut(flagged, scores, count)).differing:
        return False

    def cuts_within(columns: Sequence[str]) -> list[Cut]:
        part = predictions.table.group_codes(predictions.on_rows_of(model).rows, columns)
        if not part.any():
            return [whole]
        parts = np.split(np.argsort(part, kind="stable"), np.cumsum(np.bincount(part))[:-1])
        return [closest_cut(flagged[at], scores[at], None if count is None else count[at]) for at in parts]

    cuts = cuts_within(runs)
    if sum(cut.differing for cut in cuts) > MOST_DIFFERING * predictions.size:
        return True
    # Every run is reported, however small a share of the file its test set is.
    if len(cuts) > 1 and predictions.split:
        cuts = cuts_within([*runs, predictions.split.name])
    return any(cut.is_far_from_labels for cut in cuts)
