"""Summaries of scores that a query engine has aggregated into bins, and the error that binning causes."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import ROUND_CEILING, Context

import numpy as np

from dashboard.display import formatting
from dashboard.evaluation import Evaluation, Summary, cached
from dashboard.evaluation.intervals import LazySource
from dashboard.evaluation.summaries import RANKING
from dashboard.findings import Finding
from metrics.calibration import Calibration
from metrics.grouped import error_bounds, is_exact_at, with_upper_bounds
from metrics.probability import Probabilities, why_not_probabilities
from metrics.ranking import Ranking
from metrics.uncertainty import sources
from metrics.uncertainty.sources import Source, Summarise
from metrics.undefined import Undefined


def _bin_field(evaluation: Evaluation, name: str) -> np.ndarray:
    assert evaluation.model.bins is not None
    return np.ascontiguousarray(evaluation.model.bins[name])


@cached
def _ranking(evaluation: Evaluation) -> Ranking:
    return with_upper_bounds(RANKING.make(evaluation), evaluation.scores, _bin_field(evaluation, "upper"))


def _losses(evaluation: Evaluation) -> Source:
    def summariser(_: np.ndarray, *losses: np.ndarray) -> Summarise:
        if reason:
            undefined = Undefined(reason)
            return lambda _: Probabilities(undefined, undefined)
        return lambda weights: Probabilities(*(float(np.average(loss, weights=weights)) for loss in losses))

    reason, truth = why_not_probabilities(evaluation.scores), evaluation.predictions.truth
    return Source(
        Probabilities,
        (truth, _bin_field(evaluation, "log_loss"), _bin_field(evaluation, "brier")),
        summariser,
    )


def _calibration(evaluation: Evaluation) -> Source:
    return sources.calibration(evaluation.predictions.truth, _bin_field(evaluation, "mean"))


def _summary_from(source_of: Callable[[Evaluation], Source]) -> Summary:
    def make(evaluation: Evaluation) -> object:
        source = source_of(evaluation)
        return source.summariser(*source.columns)(np.asarray(evaluation.predictions.sample_weight))

    return Summary(
        make,
        lambda evaluation: LazySource((evaluation.model, source_of), lambda: source_of(evaluation)),
        fixed=True,
    )


SUMMARIES: dict[type, Summary] = {
    Ranking: Summary(_ranking, RANKING.evidence, fixed=True),
    Probabilities: _summary_from(_losses),
    Calibration: _summary_from(_calibration),
}


def _rounded_up(error: float) -> str:
    """Format an error bound, rounded up to one significant digit."""
    return f"{Context(1, ROUND_CEILING).create_decimal(repr(error)):f}"


def findings(evaluation: Evaluation) -> Iterator[Finding]:
    if (ranking := evaluation.ranking).upper_bounds is None:
        return
    errors = error_bounds(ranking)
    text = (
        f"The query engine aggregated the scores into {len(ranking.thresholds):,} bins. "
        "Counts are exact at the bin edges."
    )
    if math.isfinite(errors["roc_auc"]):
        pr_error = max(errors["average_precision"], errors["pr_auc"])
        text += (
            f" The error is at most {_rounded_up(errors['roc_auc'])} for ROC AUC, {_rounded_up(pr_error)} "
            f"for average precision and PR AUC, {_rounded_up(errors['bep'])} for the break-even point, "
            f"{_rounded_up(errors['partial_auc'])} for partial AUC and {_rounded_up(errors['eer'])} for the "
            "equal error rate."
        )
    yield replace(Finding.note("grouped-scores", text), audience="everyone")
    for threshold in filter(None, (evaluation.threshold, evaluation.review_from)):
        if not is_exact_at(ranking, threshold):
            text = (
                f"The threshold {formatting.exact(threshold)} falls inside a bin, so the counts are those at "
                "the next bin edge above it. For exact counts, pass this threshold to breakeven.evaluate."
            )
            yield Finding.warning("between-stops", text)
