"""Cross-validation: the mean and SD over the folds, beside the value of their pooled rows."""

import math
from collections.abc import Iterator, Sequence

from dashboard.display import formatting
from dashboard.evaluation.cache import cached_up_to
from dashboard.evaluation.comparisons import is_comparable
from dashboard.evaluation.core import Evaluation
from dashboard.evaluation.group_scores import Spread, spread, values_on
from dashboard.evaluation.groups import Grouping, grouping
from dashboard.evaluation.intervals import Evidence
from dashboard.findings import Finding
from dashboard.intake.predictions import Predictions
from metrics.catalogue import CATALOGUE, Metric
from metrics.class_rankings import ClassRankings
from metrics.ranking import Ranking

FEWEST_ROWS = 5
"""Per fold, on average. Leave-one-out folds have no metrics of their own."""
TOLERANCE = 0.02
"""A smaller gap is no disagreement. For a metric without bounds, it is a share of the pooled value."""


def folds_of(evaluation: Evaluation) -> Grouping | None:
    predictions = evaluation.predictions
    if predictions.experiment is None or not predictions.experiment.folds:
        return None
    folds = grouping(predictions, predictions.experiment.folds[0], False)
    return folds if 1 < len(folds.groups) <= predictions.size / FEWEST_ROWS else None


def fold_spreads(evaluation: Evaluation, keys: Sequence[str]) -> dict[str, Spread]:
    """Leave out the counts, and any metric that is defined in fewer than two folds."""
    if (folds := folds_of(evaluation)) is None:
        return {}
    found: dict[str, Spread] = {}
    for kind, metrics in evaluation.by_summary(key for key in keys if CATALOGUE[key].unit != "count").items():
        found |= _spreads(evaluation.predictions, evaluation.evidence(kind), metrics, folds)
    return {key: found[key] for key in keys if key in found}


@cached_up_to(64)
def _spreads(
    predictions: Predictions, rows: Evidence, metrics: tuple[Metric, ...], folds: Grouping
) -> dict[str, Spread]:
    source = rows.source()
    by_fold = [values_on(source, fold.rows, metrics, predictions.sample_weight) for fold in folds.groups]
    spreads = map(spread, zip(*by_fold, strict=True))
    return {metric.key: found for metric, found in zip(metrics, spreads, strict=True) if found}


def disagreeing_mean(evaluation: Evaluation, key: str) -> float | None:
    """Return the folds' mean if it is over two standard errors, and the tolerance, from the pooled value."""
    if (folds := folds_of(evaluation)) is None or (found := fold_spreads(evaluation, [key]).get(key)) is None:
        return None
    pooled = evaluation.value(key)
    tolerance = TOLERANCE * (abs(pooled) if math.isinf(CATALOGUE[key].range[1]) else 1)
    differs = abs(found.mean - pooled) > max(tolerance, 2 * found.sd / math.sqrt(len(folds.groups)))
    return found.mean if differs else None


def fold_findings(evaluation: Evaluation) -> Iterator[Finding]:
    """Explain the first of the task's main metrics on which the folds and their pooled rows disagree."""
    if folds_of(evaluation) is None:
        return
    usual = evaluation.with_metrics(None).chosen
    keys = (
        key for key in (*evaluation.task.compare_by, *usual) if key in usual and is_comparable(usual[key])
    )
    if (key := next((key for key in keys if disagreeing_mean(evaluation, key) is not None), None)) is None:
        return
    metric, pooled, (mean, sd) = usual[key], evaluation.value(key), fold_spreads(evaluation, [key])[key]
    if evaluation.kind_of(metric) in (Ranking, ClassRankings) and pooled < mean:
        cause = "Their scores probably differ in scale or offset, which lowers only the pooled value."
    else:
        cause = "They probably differ in size or in the distribution of the truth."
    pooled_text, mean_text, sd_text = (formatting.metric_value(metric, value) for value in (pooled, mean, sd))
    text = f"{metric.name} is {pooled_text} pooled, but {mean_text} ± {sd_text} (mean ± SD) over the folds."
    yield Finding.warning("folds-disagree", f"{text} {cause}")
