"""Rows that a clustering labels -1, and the three ways to treat them."""

from dataclasses import replace

import numpy as np

from dashboard.display import formatting
from dashboard.evaluation import Evaluation, cached, cached_latest
from dashboard.findings import Finding, Remedy
from dashboard.intake.predictions import LeftOut, Model, Predictions
from dashboard.settings import Option, Settings

NOISE = Option("noise", "cluster", ("cluster", "singletons", "omit"), "what to make of the cluster -1")
"""Rows labelled -1 are one cluster, or each a cluster of its own, or left out."""
NOISE_LABEL = "-1"
MOST_SINGLETONS = 10_000_000


def noise_rows(model: Model) -> np.ndarray:
    return np.array([name == NOISE_LABEL for name in model.clusters])[model.predicted]


def _share(predictions: Predictions, rows: np.ndarray) -> float:
    return float(np.average(rows, weights=predictions.sample_weight))


def _without(predictions: Predictions, noise: np.ndarray) -> Predictions:
    """Every model loses the same rows, or their scores could not be compared."""
    share = _share(predictions, noise)
    if share == 1:
        return predictions.with_findings(
            Finding.warning("all-noise", "Every row is labelled -1 (noise), so none is left out.")
        )
    kept = predictions.take(~noise)
    kept = replace(kept, left_out=(*kept.left_out, LeftOut("labelled -1 (noise)", predictions.rows[noise])))
    whose = " by some model, and are left out for all" if len(predictions.models) > 1 else " and left out"
    text = f"{formatting.percent(share)} of rows are labelled -1 (noise){whose}."
    return kept.with_findings(Finding.warning("noise-left-out", f"{text} That tends to flatter the scores."))


def _as_singletons(predictions: Predictions, noise: np.ndarray) -> Predictions:
    if predictions.count is not None:
        # A row that stands for several is that many singletons.
        copies = np.where(noise, predictions.count, 1)
        if copies[noise].sum() > MOST_SINGLETONS:
            text = "There are too many rows of noise to make each a cluster of its own."
            return predictions.with_findings(Finding.warning("too-much-noise", text))
        predictions = replace(predictions, count=np.where(noise, 1, predictions.count))
        predictions = predictions.take(np.repeat(np.arange(len(noise)), copies.astype(np.int64)))

    def split(model: Model) -> Model:
        rows, codes = np.flatnonzero(noise_rows(model)), np.array(model.predicted, np.int64)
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
def noise_findings(evaluation: Evaluation) -> list[Finding]:
    share = _share(evaluation.predictions, noise_rows(evaluation.model))
    if evaluation.model.clusters.count(NOISE_LABEL) > 1:
        treatment = "Each counts as a cluster of its own."
    else:
        treatment = "They count as one cluster, and can instead be singletons or be left out."
    text = f"{formatting.percent(share)} of rows are labelled -1, which usually means noise. {treatment}"
    remedy = (
        None if evaluation.settings.get(NOISE) != "cluster" else Remedy("Leave them out", "--noise", "omit")
    )
    return [Finding.note("noise", text, remedy)] if share else []
