"""Predicted labels of -1 and 1 beside other classes. An SVM and an outlier detector mean opposites by -1."""

import math

import numpy as np

from dashboard.errors import InputError
from dashboard.findings import Finding, OpenQuestion, Remedy
from dashboard.intake.roles.classes import find_class, missing_words, other_class, polarity
from dashboard.intake.roles.draft import Draft, numbers_of
from dashboard.phrases import quoted
from metrics.counts import Counts, mcc
from metrics.uncertainty.interval import Z


def has_unclear_minus_one(draft: Draft, column: str) -> bool:
    labels = {*draft.table.columns[column].labels().names}
    labels -= missing_words(labels, two=True)
    return "-1" in labels and labels <= {"-1", "1", "+1"} and "-1" not in draft.classes


def read_minus_one(draft: Draft, column: str, known: np.ndarray) -> np.ndarray:
    """Return the rows that `column` predicts positive. `known` are those with a truth and a prediction."""
    labels, classes = draft.table.columns[column].labels(), draft.classes
    is_minus_one = labels.codes == labels.names.index("-1")
    if (wanted := draft.roles.minus_one) is None:
        meaning = _clear_meaning(draft, column, is_minus_one, known)
        swap = Remedy(
            f"Read it as '{other_class(classes, meaning)}'", "--minus-one", other_class(classes, meaning)
        )
        text = f"In '{column}', -1 is read as '{meaning}'."
        draft.findings.append(Finding.default("minus-one-label", text, swap))
    elif (meaning := find_class(wanted, classes) or "") == "":
        raise InputError(f"There is no class '{wanted}'. Choose one of {quoted(classes)} (--minus-one).")
    return is_minus_one == (meaning == classes[1])


def _clear_meaning(draft: Draft, column: str, is_minus_one: np.ndarray, known: np.ndarray) -> str:
    """Return the negative class if the truth bears that usual reading out, and ask otherwise."""
    classes, count = draft.classes, draft.roles.count
    sizes = np.nan_to_num(numbers_of(draft.table, count))[known] if count else None
    usual = next((name for name, sign in (polarity(classes) or {}).items() if not sign), classes[0])
    is_usual = draft.truth == (usual == classes[1])
    counts = Counts.of(is_usual[known], is_minus_one[known], sizes)
    association = mcc(counts)
    if association * math.sqrt(counts.total) > Z or not counts.fp + counts.fn:
        return usual

    def answer(name: str, true_rows: float) -> Remedy:
        preview = (
            f"'{name}' is then predicted in {counts.flagged:,.0f} rows, and is true in {true_rows:,.0f}."
        )
        return Remedy(f"It means '{name}'", "--minus-one", name, preview)

    raise OpenQuestion(
        f"Which class does -1 in '{column}' stand for? Outlier detectors write -1 for an anomaly, and other "
        "classifiers for the negative class.",
        [answer(other_class(classes, usual), counts.negatives), answer(usual, counts.positives)],
    )
