"""The rows behind a cell of a confusion matrix, and the worst rows of a task that has none."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from dashboard.evaluation.cache import cached, cached_latest
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Option, Settings
from dashboard.tasks.binary import evaluation as binary
from dashboard.tasks.clustering import evaluation as clustering
from dashboard.tasks.multiclass import evaluation as multiclass
from dashboard.tasks.multilabel import evaluation as multilabel
from dashboard.tasks.regression import evaluation as regression
from dashboard.tasks.text import evaluation as text
from metrics.catalogue import Metric
from metrics.contingency import Contingency

OPENED = Option("cell", "")
"""An outcome such as "fn", or a true and a predicted name as a JSON list. One that is not there is closed."""
OUTCOMES = {"fn": (True, False), "fp": (False, True), "tp": (True, True), "tn": (False, False)}
"""Whether the row is positive, and whether it is flagged."""


@dataclass(frozen=True, eq=False)
class Listing:
    rows: np.ndarray
    """Positions in the predictions, in the order to show them."""
    added: Mapping[str, np.ndarray]
    """By header, a value for each of `rows` that the file may lack."""


def _listing(rows: np.ndarray, badness: np.ndarray | None, added: Mapping[str, np.ndarray]) -> Listing:
    """The worst first. `badness` and `added` run along `rows`."""
    if badness is None:
        return Listing(rows, added)
    order = np.argsort(-badness, kind="stable")
    return Listing(rows[order], {name: values[order] for name, values in added.items()})


def _present(predictions: Predictions, among: np.ndarray) -> np.ndarray:
    return np.flatnonzero(among if predictions.count is None else among & (predictions.count > 0))


def outcome_rows(predictions: Predictions, model: Model, settings: Settings, outcome: str) -> Listing:
    """The rows of a binary outcome, the furthest from the threshold first."""
    threshold = None if model.scores is None else binary.cut_of(predictions, model, settings).threshold
    return _outcome_rows(predictions, model, threshold, outcome)


@cached_latest
def _outcome_rows(predictions: Predictions, model: Model, threshold: float | None, outcome: str) -> Listing:
    positive, flagged = OUTCOMES[outcome]
    decided = binary.flagged_rows(predictions, model, Settings(threshold=threshold))
    rows = _present(predictions, (predictions.truth == positive) & (decided == flagged))
    if model.scores is None:
        return Listing(rows, {})
    scores = model.scores[rows]
    return _listing(rows, scores if flagged else -scores, {"score": scores})


def table_of(predictions: Predictions, model: Model) -> Contingency:
    return (clustering if predictions.task == "clustering" else multiclass).table_of(predictions, model)


def predicted_names(predictions: Predictions, model: Model) -> tuple[str, ...]:
    return model.clusters if predictions.task == "clustering" else predictions.classes


def pair_key(predictions: Predictions, model: Model, true: int, predicted: int) -> str:
    """By name, so that it means the same cell in next week's file."""
    names = [predictions.classes[true], predicted_names(predictions, model)[predicted]]
    return json.dumps(names, ensure_ascii=False)


def pair_of(predictions: Predictions, model: Model, key: str) -> tuple[int, int] | None:
    try:
        true, predicted = json.loads(key)
        return predictions.classes.index(true), predicted_names(predictions, model).index(predicted)
    except (ValueError, TypeError):
        return None


@cached
def fullest_pairs(predictions: Predictions, model: Model, most: int) -> list[tuple[int, int, float, bool]]:
    """Cells as (true, predicted, rows, wrong): the mistakes first, and of each kind the fullest first.

    In a cluster, the rows that are not of its largest class count as mistakes.
    """
    table = table_of(predictions, model)
    if predictions.task == "clustering":
        order = np.lexsort((-table.cells, table.columns))
        wrong = np.ones(len(order), dtype=bool)
        wrong[order[np.unique(table.columns[order], return_index=True)[1]]] = False
    else:
        wrong = table.rows != table.columns
    return [
        (int(table.rows[i]), int(table.columns[i]), table.cells[i].item(), bool(wrong[i]))
        for i in np.lexsort((-table.cells, ~wrong))[:most]
    ]


@cached_latest
def pair_rows(predictions: Predictions, model: Model, true: int, predicted: int) -> Listing:
    """The rows of one true class and one predicted class or cluster, the most confident first."""
    if predictions.task == "clustering":
        # Noise that was split into singletons keeps one name, and opens as one cell.
        alike = np.array(model.clusters, dtype=object) == model.clusters[predicted]
        given = alike[clustering.codes_of(model)]
    else:
        given = multiclass.decisions(predictions, model, Settings()) == predicted
    rows = _present(predictions, (predictions.truth == true) & given)
    if model.scores is None:
        return Listing(rows, {})
    added = {"confidence": model.scores[rows, predicted]}
    if true != predicted:
        added["true class's score"] = model.scores[rows, true]
    return _listing(rows, added["confidence"], added)


def worst_rows(predictions: Predictions, model: Model, settings: Settings, metric: Metric | None) -> Listing:
    """For multilabel, regression and text; the last is ordered by `metric`."""
    if predictions.task == "regression":
        return _largest_errors(predictions, model)
    if predictions.task == "multilabel":
        return _wrong_labels(predictions, model, multilabel.cuts_of(predictions, model, settings))
    if metric is None or (summary := text.summary_for(predictions, model, settings, metric)) is None:
        return Listing(np.zeros(0, dtype=np.intp), {})
    scores = summary.by_row(metric.key)
    rows = _present(predictions, ~np.isnan(scores))
    scores = scores[rows]
    return _listing(rows, -metric.merit(scores), {metric.name: scores})


@cached_latest
def _largest_errors(predictions: Predictions, model: Model) -> Listing:
    errors = regression.errors_of(predictions, model)
    return _listing(errors.rows, np.abs(errors.residuals), {"predicted − true": errors.residuals})


@cached_latest
def _wrong_labels(predictions: Predictions, model: Model, cuts: multilabel.Cuts) -> Listing:
    truth, flagged = predictions.truth, multilabel.flagged_at(model, cuts)
    wrong = np.count_nonzero(truth != flagged, axis=1)
    rows = _present(predictions, wrong > 0)
    truth, flagged = truth[rows], flagged[rows]
    sets = {"missed": truth & ~flagged, "wrongly given": flagged & ~truth}
    return _listing(
        rows, wrong[rows], {name: _spelt(marks, predictions.classes) for name, marks in sets.items()}
    )


def _spelt(marks: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """Each row's labels as text. Rows with the same labels share the work."""
    packed = np.ascontiguousarray(np.packbits(marks, axis=1))
    _, firsts, kinds = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), True, True)
    return np.array([", ".join(compress(names, row)) for row in marks[firsts]], dtype=object)[kinds]
