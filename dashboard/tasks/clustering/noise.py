"""Rows that a clustering labels as noise (-1), and the three ways to treat them."""

from dataclasses import replace

import numpy as np

from dashboard.display import formatting
from dashboard.evaluation import Evaluation, cached, cached_latest
from dashboard.findings import Finding, Remedy
from dashboard.intake.predictions import ExcludedRows, Model, Predictions
from dashboard.settings import Option, Settings

NOISE = Option("noise", "cluster", ("cluster", "singletons", "omit"), "how to treat the cluster -1")
"""Rows labelled -1 form one cluster, form one cluster each, or are excluded."""
NOISE_LABEL = "-1"
MAX_SINGLETONS = 10_000_000


def noise_rows(model: Model) -> np.ndarray:
    return np.array([name == NOISE_LABEL for name in model.clusters])[model.predicted]


def _share(predictions: Predictions, rows: np.ndarray) -> float:
    return float(np.average(rows, weights=predictions.sample_weight))


def _without_noise(predictions: Predictions, noise: np.ndarray) -> Predictions:
    """Exclude the noise rows from every model, so that the models stay comparable."""
    share = _share(predictions, noise)
    if share == 1:
        return predictions.with_findings(
            Finding.warning("all-noise", "Every row is labelled -1 (noise), so noise cannot be excluded.")
        )
    remaining = predictions.take(~noise)
    remaining = replace(
        remaining,
        excluded=(*remaining.excluded, ExcludedRows("labelled -1 (noise)", predictions.rows[noise])),
    )
    percent = formatting.percent(share)
    text = (
        f"{percent} of rows are labelled -1 (noise) by at least one model, and are excluded for all models."
        if len(predictions.models) > 1
        else f"{percent} of rows are labelled -1 (noise) and are excluded."
    )
    return remaining.with_findings(
        Finding.warning("noise-left-out", f"{text} This tends to make the metrics optimistic.")
    )


def _as_singletons(predictions: Predictions, noise: np.ndarray) -> Predictions:
    if predictions.count is not None:
        # An aggregated row becomes as many singletons as its count.
        copies = np.where(noise, predictions.count, 1)
        if copies[noise].sum() > MAX_SINGLETONS:
            text = "There are too many noise rows to treat as singletons, so they count as one cluster."
            return predictions.with_findings(Finding.warning("too-much-noise", text))
        predictions = replace(predictions, count=np.where(noise, 1, predictions.count))
        predictions = predictions.take(np.repeat(np.arange(len(noise)), copies.astype(np.int64)))

    def split(model: Model) -> Model:
        rows, codes = np.flatnonzero(noise_rows(model)), np.array(model.predicted, np.int64)
        codes[rows] = len(model.clusters) + np.arange(len(rows))
        return replace(model, predicted=codes, clusters=model.clusters + (NOISE_LABEL,) * len(rows))

    return replace(predictions, models=tuple(map(split, predictions.models)))


@cached_latest
def _with_treatment(predictions: Predictions, treatment: str) -> Predictions:
    noise = np.any([noise_rows(model) for model in predictions.models], axis=0)
    if not noise.any():
        return predictions
    return (_without_noise if treatment == "omit" else _as_singletons)(predictions, noise)


def prepare(predictions: Predictions, settings: Settings) -> Predictions:
    treatment = settings.get(NOISE)
    return predictions if treatment == "cluster" else _with_treatment(predictions, treatment)


@cached
def noise_findings(evaluation: Evaluation) -> list[Finding]:
    share = _share(evaluation.predictions, noise_rows(evaluation.model))
    if evaluation.model.clusters.count(NOISE_LABEL) > 1:
        treatment = "Each counts as its own cluster."
    else:
        treatment = "They count as one cluster. You can also treat them as singletons or exclude them."
    text = f"{formatting.percent(share)} of rows are labelled -1, which usually means noise. {treatment}"
    remedy = (
        Remedy("Exclude noise", "--noise", "omit") if evaluation.settings.get(NOISE) == "cluster" else None
    )
    return [Finding.note("noise", text, remedy)] if share else []
