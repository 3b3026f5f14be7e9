"""The baseline for multilabel classification: random scores, or predictions shuffled across rows."""

from dataclasses import replace

from dashboard.display.formatting import percent
from dashboard.evaluation import Evaluation, cached
from dashboard.evaluation.baseline import (
    compare_with_constant,
    compare_with_predictions,
    derangement,
    lay_estimate,
)
from dashboard.evaluation.baseline_comparison import BaselineComparison
from metrics.uncertainty import sources


@cached
def _compare_with_shuffled(evaluation: Evaluation) -> BaselineComparison:
    truth = evaluation.predictions.truth
    shuffled = sources.label_sets(truth, evaluation.predicted[derangement(len(truth))])
    return compare_with_predictions(evaluation, "f1_macro", "its predictions shuffled across rows", shuffled)


def compare_with_baseline(evaluation: Evaluation) -> BaselineComparison:
    if evaluation.has_scores:
        comparison = compare_with_constant(evaluation, "roc_auc_macro", "random guessing", 0.5)
    else:
        comparison = _compare_with_shuffled(evaluation)
    score = lay_estimate(evaluation, comparison.metric.key, out_of_100=True)
    lay_numbers = (
        f"It scores {score} for recognising which labels apply, averaged over the labels. "
        f"Assigning labels at random scores {percent(comparison.baseline_value).removesuffix('%')}."
    )
    return replace(comparison, lay_baseline="assigning labels at random", lay_numbers=lay_numbers)
