"""Scores that an engine has grouped at stops: the summaries that its sums give, and what is lost."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import ROUND_CEILING, Context

import numpy as np

from dashboard.display import formatting
from dashboard.evaluation import Evaluation, Summary, cached
from dashboard.evaluation.intervals import Evidence
from dashboard.evaluation.summaries import RANKING
from dashboard.findings import Finding
from metrics.calibration import Calibration
from metrics.grouped import is_exact_at, largest_errors, with_reach
from metrics.probability import Probabilities, why_not_probabilities
from metrics.ranking import Ranking
from metrics.uncertainty import sources
from metrics.uncertainty.sources import Source, Summarise
from metrics.undefined import Undefined


def _part(evaluation: Evaluation, name: str) -> np.ndarray:
    assert evaluation.model.grouped is not None
    return np.ascontiguousarray(evaluation.model.grouped[name])


@cached
def _ranking(evaluation: Evaluation) -> Ranking:
    return with_reach(RANKING.make(evaluation), evaluation.scores, _part(evaluation, "upper"))


def _losses(evaluation: Evaluation) -> Source:
    def summariser(_: np.ndarray, *losses: np.ndarray) -> Summarise:
        if obstacle:
            undefined = Undefined(obstacle)
            return lambda _: Probabilities(undefined, undefined)
        return lambda weights: Probabilities(*(float(np.average(each, weights=weights)) for each in losses))

    obstacle, truth = why_not_probabilities(evaluation.scores), evaluation.predictions.truth
    return Source(
        Probabilities, (truth, _part(evaluation, "log_loss"), _part(evaluation, "brier")), summariser
    )


def _calibration(evaluation: Evaluation) -> Source:
    return sources.calibration(evaluation.predictions.truth, _part(evaluation, "mean"))


def _from(source_of: Callable[[Evaluation], Source]) -> Summary:
    def make(evaluation: Evaluation) -> object:
        source = source_of(evaluation)
        return source.summariser(*source.columns)(np.asarray(evaluation.predictions.sample_weight))

    return Summary(make, lambda each: Evidence((each.model, source_of), lambda: source_of(each)), fixed=True)


SUMMARIES: dict[type, Summary] = {
    Ranking: Summary(_ranking, RANKING.evidence, fixed=True),
    Probabilities: _from(_losses),
    Calibration: _from(_calibration),
}


def _rounded_up(error: float) -> str:
    return f"{Context(1, ROUND_CEILING).create_decimal(repr(error)):f}"


def findings(evaluation: Evaluation) -> Iterator[Finding]:
    if (ranking := evaluation.ranking).reach is None:
        return
    errors = largest_errors(ranking)
    text = f"The engine grouped the scores at {len(ranking.thresholds):,} stops, where the counts are exact."
    if math.isfinite(errors["roc_auc"]):
        areas = (errors["roc_auc"], max(errors["average_precision"], errors["pr_auc"]), errors["bep"])
        text += (" ROC AUC is off by at most {}, the precision-recall areas by {} and the BEP by {}.").format(
            *map(_rounded_up, areas)
        )
    yield replace(Finding.note("grouped-scores", text), audience="everyone")
    for threshold in filter(None, (evaluation.threshold, evaluation.review_from)):
        if not is_exact_at(ranking, threshold):
            text = (
                f"{formatting.exact(threshold)} lies between two stops, so the counts are those of the next "
                "stop up. For exact ones, give it to breakeven.evaluate, which has the engine count again."
            )
            yield Finding.warning("between-stops", text)
