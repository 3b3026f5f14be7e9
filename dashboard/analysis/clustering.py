"""Clusters against known classes: their table, which match which, and what to do with noise."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from dashboard import formats
from dashboard.analysis.memo import remembered, remembered_once
from dashboard.analysis.results import Summaries
from dashboard.errors import InputError
from dashboard.intake.predictions import LeftOut, Model, Note, Predictions
from dashboard.settings import Option, Settings
from metrics import clustering
from metrics.catalogue import for_task
from metrics.contingency import Contingency
from metrics.undefined import Undefined

NOISE = Option("noise", "cluster", ("cluster", "singletons", "omit"))
"""Rows labelled -1 are one cluster, or each a cluster of its own, or left out."""
NOISE_LABEL = "-1"
MOST_SINGLETONS = MOST_SHUFFLED = 10_000_000


def codes_of(model: Model) -> np.ndarray:
    if model.predicted is None:
        raise InputError(f"'{model.name}' has no clusters. Choose its column on the Data page.")
    return model.predicted


def noise_rows(model: Model) -> np.ndarray:
    return np.array([name == NOISE_LABEL for name in model.clusters])[codes_of(model)]


def _warned(predictions: Predictions, text: str) -> Predictions:
    return replace(predictions, notes=(*predictions.notes, Note(text, "warning")))


def _share(predictions: Predictions, rows: np.ndarray) -> float:
    return float(np.average(rows, weights=predictions.sample_weight))


def _without(predictions: Predictions, noise: np.ndarray) -> Predictions:
    """Every model loses the same rows, or their scores could not be compared."""
    share = _share(predictions, noise)
    if share == 1:
        return _warned(predictions, "Every row is labelled -1 (noise), so none is left out.")
    kept = predictions.take(~noise)
    kept = replace(kept, left_out=(*kept.left_out, LeftOut("labelled -1 (noise)", predictions.rows[noise])))
    whose = " by some model, and are left out for all" if len(predictions.models) > 1 else " and left out"
    text = (
        f"{formats.percent(share)} of rows are labelled -1 (noise){whose}. That tends to flatter the scores."
    )
    return _warned(kept, text)


def _as_singletons(predictions: Predictions, noise: np.ndarray) -> Predictions:
    if predictions.count is not None:
        # A row that stands for several is that many singletons.
        copies = np.where(noise, predictions.count, 1)
        if copies[noise].sum() > MOST_SINGLETONS:
            return _warned(predictions, "There are too many rows of noise to make each a cluster of its own.")
        predictions = replace(predictions, count=np.where(noise, 1, predictions.count))
        predictions = predictions.take(np.repeat(np.arange(len(noise)), copies.astype(np.int64)))

    def split(model: Model) -> Model:
        rows, codes = np.flatnonzero(noise_rows(model)), codes_of(model).astype(np.int64)
        codes[rows] = len(model.clusters) + np.arange(len(rows))
        return replace(model, predicted=codes, clusters=model.clusters + (NOISE_LABEL,) * len(rows))

    return replace(predictions, models=tuple(map(split, predictions.models)))


@remembered_once
def _treated(predictions: Predictions, treatment: str) -> Predictions:
    noise = np.any([noise_rows(model) for model in predictions.models], axis=0)
    if not noise.any():
        return predictions
    return (_without if treatment == "omit" else _as_singletons)(predictions, noise)


def prepare(predictions: Predictions, settings: Settings) -> Predictions:
    treatment = settings.get(NOISE)
    return predictions if treatment == "cluster" else _treated(predictions, treatment)


@remembered
def table_of(predictions: Predictions, model: Model) -> Contingency:
    names, weights = predictions.classes, predictions.sample_weight
    return Contingency.of(predictions.truth, codes_of(model), len(names), len(model.clusters), weights, names)


def matched_order(table: Contingency, most: int) -> tuple[np.ndarray, np.ndarray, int]:
    """The largest classes and clusters in an order that puts matches on the diagonal, and how many match.

    A match is one to one, and the matches hold as many rows as any could.
    """
    from scipy.optimize import linear_sum_assignment  # Slow to import, and the command line never needs it.

    def largest(sizes: np.ndarray) -> np.ndarray:
        order = np.argsort(-sizes, kind="stable")[:most]
        return np.sort(order[sizes[order] > 0])

    rows = largest(table.true_sizes)
    # Clusters are picked by what they hold of those classes, or two large sides might never meet.
    shown = np.isin(table.rows, rows)
    columns = largest(np.bincount(table.columns[shown], table.cells[shown], minlength=table.shape[1]))
    cells = cells_among(table, rows, columns)[:-1, :-1]
    down, across = linear_sum_assignment(cells, maximize=True)
    real = cells[down, across] > 0
    down, across = down[real], across[real]
    spare_rows, spare_columns = (
        np.delete(np.arange(len(rows)), down),
        np.delete(np.arange(len(columns)), across),
    )
    spare_columns = spare_columns[np.argsort(-table.predicted_sizes[columns[spare_columns]], kind="stable")]
    return rows[np.append(down, spare_rows)], columns[np.append(across, spare_columns)], len(down)


def cells_among(table: Contingency, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """These rows and columns as a dense table, in their order, and then one of each for all the others."""
    down, across = np.full(table.shape[0], len(rows)), np.full(table.shape[1], len(columns))
    down[rows], across[columns] = np.arange(len(rows)), np.arange(len(columns))
    cells = np.zeros((len(rows) + 1, len(columns) + 1), dtype=table.cells.dtype)
    np.add.at(cells, (down[table.rows], across[table.columns]), table.cells)
    return cells


def _shuffled_purity(table: Contingency) -> float:
    """It has no closed form, so rows are really shuffled: the same way each time."""
    total = round(table.total)
    if total > MOST_SHUFFLED:
        return Undefined("there are too many rows to shuffle")
    sides = (table.true_sizes, table.predicted_sizes)
    truth, clusters = (np.repeat(np.arange(len(sizes)), sizes.astype(np.int64)) for sizes in sides)
    random = np.random.default_rng(0)
    shuffles = range(min(max(200_000 // total, 1), 500))
    tables = (Contingency.of(truth, random.permutation(clusters), *table.shape) for _ in shuffles)
    return float(np.mean([clustering.purity(each) for each in tables]))


@remembered
def shuffled_values(predictions: Predictions, model: Model) -> dict[str, float]:
    """Each metric's mean over shuffles of the clusters among the rows, which keep every group's size."""
    table, metrics = table_of(predictions, model), for_task("clustering")
    pairs, groups = clustering.pairs(table), clustering.group_counts(table)
    if pairs is None:
        return {metric.key: Undefined(clustering.FRACTIONAL_WEIGHTS) for metric in metrics}
    if min(groups) == 1 or max(groups) == table.total:
        # Every shuffle gives this same table.
        return {metric.key: metric.reads[Contingency](table) for metric in metrics}
    shared = clustering.expected_mi(table)
    classes, clusters = clustering.entropy_true(table), clustering.entropy_predicted(table)
    nmi = {name: shared / mean(classes, clusters) for name, mean in clustering.NORMALISERS.items()}
    return {
        "ari": 0.0,
        "ami": 0.0,
        "mi": shared,
        "nmi": nmi["arithmetic"],
        **{f"nmi_{name}": nmi[name] for name in ("geometric", "min", "max")},
        "rand": 1 - (pairs.true + pairs.predicted - 2 * pairs.expected) / pairs.total,
        "fowlkes_mallows": pairs.expected / math.sqrt(pairs.true * pairs.predicted),
        "homogeneity": shared / classes,
        "completeness": shared / clusters,
        "v_measure": nmi["arithmetic"],
        "purity": _shuffled_purity(table),
        "entropy_true": classes,
        "entropy_predicted": clusters,
    }


def summaries(predictions: Predictions, model: Model, settings: Settings) -> Summaries:
    return {Contingency: lambda: table_of(predictions, model)}


def details(predictions: Predictions, model: Model, settings: Settings) -> dict[str, Any]:
    table = table_of(predictions, model)
    pairs = clustering.pairs(table)
    return {
        "clusters": clustering.group_counts(table)[1],
        "noise": settings.get(NOISE),
        "pairs": pairs and pairs._asdict(),
    }


@remembered
def _noise_note(predictions: Predictions, model: Model) -> list[Note]:
    share = _share(predictions, noise_rows(model))
    if not share:
        return []
    if model.clusters.count(NOISE_LABEL) > 1:
        treatment = "Each counts as a cluster of its own."
    else:
        treatment = "They count as one cluster, and can instead be singletons or be left out."
    return [Note(f"{formats.percent(share)} of rows are labelled -1, which usually means noise. {treatment}")]


def notes(predictions: Predictions, model: Model, settings: Settings) -> list[Note]:
    table = table_of(predictions, model)
    classes, clusters = clustering.group_counts(table)
    found = list(_noise_note(predictions, model))
    if clusters == 1 or classes == 1:
        single = "cluster" if clusters == 1 else "true class"
        text = f"There is only one {single}, so each score is a convention and says nothing about the model."
        found.append(Note(text, "warning"))
    elif clusters == table.total:
        text = "Every row is a cluster of its own, so purity and homogeneity are 1 whatever the model knows."
        found.append(Note(text, "warning"))
    if clustering.pairs(table) is None:
        found.append(Note("Some weights are fractions. ARI, AMI and the Rand index count whole rows."))
    return found
