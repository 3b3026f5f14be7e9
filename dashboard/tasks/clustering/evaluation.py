"""The contingency table of classes against clusters, from which every clustering metric is computed."""

from operator import attrgetter
from typing import Any

from dashboard.evaluation import Evaluation, Summary, cached
from dashboard.evaluation.summaries import of_decisions
from dashboard.tasks.clustering.noise import NOISE
from metrics import clustering
from metrics.contingency import Contingency
from metrics.uncertainty import sources


@cached
def _table(evaluation: Evaluation) -> Contingency:
    predictions, names = evaluation.predictions, evaluation.classes
    shape = len(names), len(evaluation.model.clusters)
    return Contingency.of(predictions.truth, evaluation.predicted, *shape, predictions.sample_weight, names)


def summaries(evaluation: Evaluation) -> dict[type, Summary]:
    return {
        Contingency: Summary(_table, of_decisions(sources.contingency, attrgetter("predicted")), fixed=True)
    }


def details(evaluation: Evaluation) -> dict[str, Any]:
    table = _table(evaluation)
    pairs = clustering.pairs(table)
    return {
        "clusters": clustering.group_counts(table)[1],
        "noise": evaluation.settings.get(NOISE),
        "pairs": pairs and pairs._asdict(),
    }
