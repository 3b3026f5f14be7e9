"""Tests of whether a candidate's task fits the values in its columns."""

from dashboard.intake.detection.candidate import Candidate
from dashboard.intake.roles.relations import use_same_labels
from dashboard.intake.roles.text import holds_sentences


def _labels_differ_from_truth(candidate: Candidate) -> bool:
    """Return whether no column of predicted labels uses the truth's class names."""
    truth = candidate.truth
    if truth is None or truth.kind == "list" or candidate.scores:
        return False
    return not any(use_same_labels(truth, predicted) for predicted in candidate.predicted)


def fits_binary(candidate: Candidate) -> bool:
    truth = candidate.truth
    has_clear_score = any(score.in_0_1 or score.named_as_score for score in candidate.scores)
    is_doubtful = truth and truth.numeric and not (truth.is_boolean or candidate.predicted or has_clear_score)
    return candidate.task == "binary" and candidate.value_type != "text" and not is_doubtful


def fits_multiclass(candidate: Candidate) -> bool:
    is_one_hot = candidate.truth is None or candidate.truth.kind == "list"
    return candidate.task == "multiclass" and (
        is_one_hot or (candidate.value_type == "classes" and not _labels_differ_from_truth(candidate))
    )


def fits_multilabel(candidate: Candidate) -> bool:
    truth = candidate.truth
    return candidate.task == "multilabel" and not (truth and truth.lists and holds_sentences(truth))


def fits_regression(candidate: Candidate) -> bool:
    truth = candidate.truth
    return candidate.task == "regression" and (
        candidate.value_type == "quantity" or truth is None or bool(truth.vector_length)
    )


def fits_clustering(candidate: Candidate) -> bool:
    return candidate.task == "clustering" and any(
        predicted.named_as_cluster for predicted in candidate.predicted
    )


def fits_text(candidate: Candidate) -> bool:
    return candidate.task == "text" and (candidate.value_type == "text" or len(candidate.truths) > 1)


def fits_another_task(candidate: Candidate) -> bool:
    expected = {"regression": "quantity", "text": "text"}.get(candidate.task, "classes")
    if candidate.task == "multilabel" or fits_clustering(candidate):
        return False
    is_classifier = candidate.task == "clustering" and not _labels_differ_from_truth(candidate)
    return is_classifier or candidate.value_type not in (expected, "unclear")
