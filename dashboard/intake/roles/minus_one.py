"""Interpret a predicted -1, which means negative for an SVM but anomalous for an outlier detector."""

import math

import numpy as np

from dashboard.findings import Finding, OpenQuestion, Remedy
from dashboard.intake.roles.classes import boolean_meanings, missing_markers, other_class, require_class
from dashboard.intake.roles.draft import PredictionsDraft, read_numbers
from dashboard.messages import Message, Names
from metrics.counts import Counts, mcc
from metrics.uncertainty.interval import Z


def has_ambiguous_minus_one(draft: PredictionsDraft, column: str) -> bool:
    labels = {*draft.table.columns[column].labels().names}
    labels -= missing_markers(labels, binary=True)
    return "-1" in labels and labels <= {"-1", "1", "+1"} and "-1" not in draft.classes


def read_minus_one(draft: PredictionsDraft, column: str, complete: np.ndarray) -> np.ndarray:
    """Return a mask of the predicted positives. `complete` marks the rows with a truth and a prediction."""
    labels, classes = draft.table.columns[column].labels(), draft.classes
    is_minus_one = labels.codes == labels.names.index("-1")
    if (requested := draft.roles.minus_one) is None:
        meaning = _infer_meaning(draft, column, is_minus_one, complete)
        other = other_class(classes, meaning)
        text = Message(
            "-1 in {column} is interpreted as {name}.",
            column=Names.columns(column),
            name=Names.classes(meaning),
        )
        swap = Remedy(f"Interpret it as '{other}'", "--minus-one", other)
        draft.findings.append(Finding.default("minus-one-label", text, swap))
    else:
        meaning = require_class(requested, classes, "--minus-one")
    return is_minus_one == (meaning == classes[1])


def _infer_meaning(
    draft: PredictionsDraft, column: str, is_minus_one: np.ndarray, complete: np.ndarray
) -> str:
    """Return the negative class if the truth confirms that usual meaning. Otherwise, ask."""
    classes, count = draft.classes, draft.roles.count
    sizes = np.nan_to_num(read_numbers(draft.table, count))[complete] if count else None
    negative = next(
        (name for name, is_yes in (boolean_meanings(classes) or {}).items() if not is_yes), classes[0]
    )
    is_negative = draft.truth == (negative == classes[1])
    counts = Counts.of(is_negative[complete], is_minus_one[complete], sizes)
    association = mcc(counts)
    if association * math.sqrt(counts.total) > Z or not counts.fp + counts.fn:
        return negative

    def answer(name: str, true_rows: float) -> Remedy:
        preview = (
            f"'{name}' is the prediction in {counts.flagged:,.0f} rows and the truth in {true_rows:,.0f}."
        )
        return Remedy(f"It means '{name}'", "--minus-one", name, preview)

    question = Message(
        "Which class does -1 in {column} mean? Outlier detectors use -1 for an anomaly, whereas other "
        "classifiers use it for the negative class.",
        column=Names.columns(column),
    )
    answers = [answer(other_class(classes, negative), counts.negatives), answer(negative, counts.positives)]
    raise OpenQuestion(question, answers)
