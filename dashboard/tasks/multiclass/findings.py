"""Findings about a multiclass classifier."""

from collections.abc import Iterator

import numpy as np

from dashboard.display import formatting
from dashboard.evaluation import Evaluation, cached
from dashboard.evaluation.cautions import (
    accuracy_at_baseline,
    few_distinct_scores,
    few_rows,
    has_multiple_classes,
    suspiciously_good,
)
from dashboard.evaluation.recalibration import recalibration_findings
from dashboard.findings import Finding
from dashboard.tasks.common.classes import absent_classes, low_recall_classes, rare_classes
from dashboard.tasks.multiclass.evaluation import confidences
from metrics.contingency import Contingency
from metrics.undefined import reason_of


def result_findings(evaluation: Evaluation) -> Iterator[Finding]:
    yield from recalibration_findings(evaluation)
    yield from absent_classes(evaluation, evaluation.summary(Contingency).class_counts)
    if evaluation.has_scores:
        yield from _score_findings(evaluation)
    if evaluation.chosen_threshold is not None:
        text = "The threshold does not affect these metrics. It applies only to one-vs-rest results."
        yield Finding.note("threshold-unused", text)


@cached
def _score_findings(evaluation: Evaluation) -> list[Finding]:
    scores, confidence, findings = evaluation.scores, confidences(evaluation), []
    if reason := reason_of(evaluation.value("log_loss")):
        findings.append(
            Finding.note("not-probabilities", f"Log loss and the Brier score are undefined: {reason}.")
        )
    if evaluation.model.predicted is None:
        if tied := int(np.sum(np.count_nonzero(scores == confidence[:, None], axis=1) > 1)):
            text = (
                f"Classes tie for the highest score in {formatting.counted(tied)}. "
                "The first tied class is predicted, as with argmax."
            )
            findings.append(Finding.note("tied-top-scores", text))
    elif differing := int(np.sum(confidence < scores.max(axis=1))):
        text = (
            f"In {formatting.counted(differing)}, the predicted label is not the highest-scoring class. "
            "Accuracy and the confusion matrix use the predicted labels, and the curves use the scores."
        )
        findings.append(Finding.note("label-is-not-top-score", text))
    return findings


def cautions(evaluation: Evaluation) -> Iterator[Finding]:
    if has_multiple_classes(evaluation):
        yield from suspiciously_good(evaluation, "balanced_accuracy")
        yield from accuracy_at_baseline(evaluation)
    yield from low_recall_classes(evaluation, evaluation.summary(Contingency).class_counts)
    yield from few_rows(evaluation)
    yield from rare_classes(evaluation)
    yield from few_distinct_scores(evaluation)
