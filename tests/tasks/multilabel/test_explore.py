import numpy as np
import pytest
from sklearn import metrics as sk

from tests.task_files import Explored, sample, scored_labels

pytestmark = pytest.mark.filterwarnings("error")


def test_each_labels_best_f1_is_offered_with_its_gain_and_can_be_taken_back():
    page = Explored(sample("topics"))
    truth, scores = page.predictions.truth, page.predictions.models[0].scores
    curves = (sk.precision_recall_curve(*columns) for columns in zip(truth.T, scores.T, strict=True))
    best = np.mean([np.max(2 * p * r / np.maximum(p + r, 1e-9)) for p, r, _ in curves])
    shared = sk.f1_score(truth, scores >= 0.5, average="macro")
    assert f"Each at its best F1 {best:.3f} ({best - shared:+.3f})" in page.text
    tuned = page.press("each at its best F1")
    assert (tuned.metric("f1_macro"), tuned.panels) == (round(best, 3), {})
    assert tuned.press("one for all labels").metric("f1_macro") == round(shared, 3)


def test_a_label_set_by_hand_stays_put_while_the_slider_moves_the_others():
    page = Explored(sample("topics")).press("Open").release("threshold", 0.2).release("labels", 0.654321)
    truth, scores = page.predictions.truth, page.predictions.models[0].scores
    assert page.metric("accuracy") == round(sk.accuracy_score(truth, scores >= [0.2, *[0.654321] * 5]), 3)
    assert page.press("Set by hand").metric("accuracy") == round(
        sk.accuracy_score(truth, scores >= 0.654321), 3
    )


def test_the_files_own_labels_come_first_and_can_be_returned_to():
    predictions = scored_labels(200, ["art", "law", "sea"], cuts=[0.2, 0.5, 0.8])
    page = Explored(predictions)
    filed = round(sk.f1_score(predictions.truth, predictions.models[0].predicted, average="micro"), 3)
    shared = page.press("one for all labels")
    assert page.metric("f1_micro") == shared.press("as in the file").metric("f1_micro") == filed
    assert shared.metric("f1_micro") != filed
