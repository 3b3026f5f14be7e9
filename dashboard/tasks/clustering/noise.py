"""Rows that a clustering labels -1, and the three ways to treat them."""

from dataclasses import replace

import numpy as np

from dashboard.display import formatting
from dashboard.errors import InputError
from dashboard.evaluation.cache import cached, cached_latest
from dashboard.intake.predictions import LeftOut, Model, Note, Predictions
from dashboard.settings import Option, Settings

NOISE = Option("noise", "cluster", ("cluster", "singletons", "omit"), "what to make of the cluster -1")
"""Rows labelled -1 are one cluster, or each a cluster of its own, or left out."""
NOISE_LABEL = "-1"
MOST_SINGLETONS = 10_000_000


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
    text = f"{formatting.percent(share)} of rows are labelled -1 (noise){whose}."
    return _warned(kept, f"{text} That tends to flatter the scores.")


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


@cached_latest
def _treated(predictions: Predictions, treatment: str) -> Predictions:
    noise = np.any([noise_rows(model) for model in predictions.models], axis=0)
    if not noise.any():
        return predictions
    return (_without if treatment == "omit" else _as_singletons)(predictions, noise)


def prepare(predictions: Predictions, settings: Settings) -> Predictions:
    treatment = settings.get(NOISE)
    return predictions if treatment == "cluster" else _treated(predictions, treatment)


@cached
def noise_note(predictions: Predictions, model: Model) -> list[Note]:
    share = _share(predictions, noise_rows(model))
    if not share:
        return []
    if model.clusters.count(NOISE_LABEL) > 1:
        treatment = "Each counts as a cluster of its own."
    else:
        treatment = "They count as one cluster, and can instead be singletons or be left out."
    return [
        Note(f"{formatting.percent(share)} of rows are labelled -1, which usually means noise. {treatment}")
    ]
