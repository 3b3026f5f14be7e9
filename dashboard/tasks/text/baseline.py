"""The baseline for generated text: the model's own outputs, shuffled across rows."""

import math
from dataclasses import replace

from dashboard.display.formatting import percent
from dashboard.evaluation import Evaluation, cached
from dashboard.evaluation.baseline import compare_with_predictions, derangement, lay_estimate
from dashboard.evaluation.baseline_comparison import BaselineComparison
from dashboard.tasks.text.evaluation import has_references
from metrics.catalogue import CATALOGUE
from metrics.text import rouge_scores
from metrics.uncertainty import Interval, sources

BASELINE = "shuffled outputs"
LAY_BASELINE = "unrelated texts"


@cached
def _compare_with_shuffled(evaluation: Evaluation) -> BaselineComparison:
    references = evaluation.predictions.truth
    shuffled = rouge_scores(references, evaluation.predicted[derangement(len(references))], variants=["L"])
    return compare_with_predictions(evaluation, "rouge_l", BASELINE, sources.texts(shuffled))


def compare_with_baseline(evaluation: Evaluation) -> BaselineComparison:
    if not has_references(evaluation):
        no_interval = Interval.undefined("there are no reference texts")
        return BaselineComparison(
            CATALOGUE["rouge_l"], BASELINE, math.nan, math.nan, no_interval, lay_baseline="a simple baseline"
        )
    comparison = _compare_with_shuffled(evaluation)
    lay_numbers = (
        f"On average, {lay_estimate(evaluation, 'rouge_l')} of its wording matches the reference text, "
        f"compared with {percent(comparison.baseline_value)} for its answers to other cases."
    )
    return replace(comparison, lay_baseline=LAY_BASELINE, lay_numbers=lay_numbers)
