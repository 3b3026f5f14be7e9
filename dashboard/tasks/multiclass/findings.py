"""What must be said about a multiclass model's numbers."""

from collections.abc import Iterator

import numpy as np

from dashboard.display import formatting
from dashboard.evaluation import Evaluation, cached
from dashboard.evaluation.cautions import (
    few_rows,
    few_scores,
    is_varied,
    no_better_than_the_largest_class,
    too_good,
)
from dashboard.findings import Finding
from dashboard.tasks.common.classes import absent_classes, failing_classes, rare_classes
from dashboard.tasks.multiclass.evaluation import confidences
from metrics.contingency import Contingency
from metrics.undefined import reason_of


def on_result(evaluation: Evaluation) -> Iterator[Finding]:
    yield from absent_classes(evaluation, evaluation.summary(Contingency).class_counts)
    if evaluation.has_scores:
        yield from _on_scores(evaluation)
    if evaluation.chosen_threshold is not None:
        text = "The threshold applies only to one class against the rest, not to these numbers."
        yield Finding.note("threshold-unused", text)


@cached
def _on_scores(evaluation: Evaluation) -> list[Finding]:
    scores, given, found = evaluation.scores, confidences(evaluation), []
    if reason := reason_of(evaluation.value("log_loss")):
        found.append(
            Finding.note("not-probabilities", f"Log loss and the Brier score are undefined: {reason}.")
        )
    if evaluation.model.predicted is None:
        if tied := int(np.sum(np.count_nonzero(scores == given[:, None], axis=1) > 1)):
            text = (
                f"Classes tie for the top score in {formatting.counted(tied)}. The first in order is taken."
            )
            found.append(Finding.note("tied-top-scores", text))
    elif differing := int(np.sum(given < scores.max(axis=1))):
        text = (
            f"In {formatting.counted(differing)} the predicted class is not the one with the top score. "
            "Accuracy and the confusion matrix use the predicted class; the curves use the scores."
        )
        found.append(Finding.note("label-is-not-top-score", text))
    return found


def cautions(evaluation: Evaluation) -> Iterator[Finding]:
    if is_varied(evaluation):
        yield from too_good(evaluation, "balanced_accuracy")
        yield from no_better_than_the_largest_class(evaluation)
    yield from failing_classes(evaluation, evaluation.summary(Contingency).class_counts)
    yield from few_rows(evaluation)
    yield from rare_classes(evaluation)
    yield from few_scores(evaluation)
