import numpy as np
import pytest
from sklearn import metrics as sk

from dashboard.errors import InputError
from dashboard.settings import Settings
from dashboard.tasks.registry import evaluate
from metrics.undefined import reason_of
from tests.words.synthetic import EAST, TOPICS, predictions, rows_of, true_and_predicted

EASTERN = np.flatnonzero(EAST)


def test_a_group_keeps_the_threshold_that_a_rule_picked_on_all_rows():
    rows = rows_of("binary")
    flagged = rows.sharp >= rows.sharp.nlargest(80).min()
    group = evaluate(predictions("binary"), Settings(threshold="top:80")).for_group(EASTERN)
    assert group.value("recall") == pytest.approx(sk.recall_score(rows.truth[EAST] == "ill", flagged[EAST]))


def test_a_group_keeps_the_threshold_of_each_label():
    truth, scores = true_and_predicted("multilabel")[0], rows_of("multilabel").filter(like="sharp")
    given = scores >= scores.apply(lambda column: column.nlargest(80).min())
    group = evaluate(predictions("multilabel"), Settings(threshold="top:80")).for_group(EASTERN)
    assert group.value("f1_macro") == pytest.approx(sk.f1_score(truth[EAST], given[EAST], average="macro"))


def test_one_class_against_the_rest_is_a_yes_or_no_task():
    rows, fox = rows_of("multiclass"), evaluate(predictions("multiclass"), Settings()).for_class("fox")
    assert fox.has_threshold
    assert fox.value("roc_auc") == pytest.approx(sk.roc_auc_score(rows.truth == "fox", rows.sharp_fox))


def test_a_label_alone_starts_at_its_threshold_among_the_others():
    truth, given = true_and_predicted("multilabel", threshold=0.3)
    evaluation = evaluate(predictions("multilabel"), Settings(threshold=0.3))
    recalls = [evaluation.for_class(topic).value("recall") for topic in TOPICS]
    assert recalls == pytest.approx(sk.recall_score(truth, given, average=None))


def test_a_cached_result_is_never_that_of_another_threshold_or_model():
    evaluation = evaluate(predictions("binary"), Settings())
    for model, threshold in [("sharp", 0.2), ("sharp", 0.7), ("blunt", 0.7), ("sharp", 0.2)]:
        found = evaluation.for_model(model).with_threshold(threshold).value("f1")
        assert found == pytest.approx(sk.f1_score(*true_and_predicted("binary", model, threshold)))


def test_what_a_task_lacks_is_said():
    evaluation = evaluate(predictions("regression"), Settings())
    assert reason_of(evaluation.value("roc_auc")) == "the file lacks the columns that it needs"
    with pytest.raises(InputError, match="regression task has no single threshold"):
        evaluation.for_group(EASTERN).threshold  # noqa: B018
