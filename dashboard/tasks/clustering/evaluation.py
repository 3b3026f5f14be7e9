"""Clusters against known classes: their table, and what must be said about it."""

from typing import Any

from dashboard.evaluation.cache import cached
from dashboard.evaluation.core import Summaries
from dashboard.intake.predictions import Model, Note, Predictions
from dashboard.settings import Settings
from dashboard.tasks.clustering.noise import NOISE, codes_of, noise_note, prepare
from metrics import clustering
from metrics.contingency import Contingency

__all__ = ["codes_of", "details", "notes", "prepare", "summaries", "table_of"]


@cached
def table_of(predictions: Predictions, model: Model) -> Contingency:
    names, weights = predictions.classes, predictions.sample_weight
    return Contingency.of(predictions.truth, codes_of(model), len(names), len(model.clusters), weights, names)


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


def notes(predictions: Predictions, model: Model, settings: Settings) -> list[Note]:
    table = table_of(predictions, model)
    classes, clusters = clustering.group_counts(table)
    found = list(noise_note(predictions, model))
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
