"""Errors and findings about columns keep their names and options as fields."""

import numpy as np
import pytest

from dashboard.errors import InputError
from dashboard.intake.roles.missing import format_coverage
from dashboard.intake.roles.stacking import has_one_truth_per_id
from dashboard.messages import for_page, with_names
from tests.intake.roles.test_detection import AMBIGUOUS
from tests.intake.synthetic import confidence, loaded, logit, noise, p, p2, y, y_pred, y_pred2


@pytest.mark.parametrize("layout", AMBIGUOUS)
def test_cause_of_a_question_is_a_sentence_without_options(layout):
    with pytest.raises(InputError) as raised:
        loaded(AMBIGUOUS[layout][0])
    assert raised.value.cause.endswith(".")
    assert "--" not in raised.value.cause + for_page(raised.value.message)


def test_each_option_follows_its_own_advice():
    with pytest.raises(InputError, match=r"truth column \(--truth\)\. If .* add that file \(--with\)\."):
        loaded(AMBIGUOUS["two possible truths"][0])


def test_display_names_reach_the_reason_for_a_missing_row():
    predictions = loaded({"y": y, "prob": np.where(np.arange(300) < 3, np.nan, p)})
    text = with_names(predictions.finding("incomplete-rows").text, lambda kind, name: f"{kind} {name}")
    assert text == "Coverage is 99%: excluded 3 of 300 rows with no score in 'column prob'."


@pytest.mark.parametrize(
    ("columns", "code", "other"),
    [
        (
            {"a_pred": y_pred, "a_conf": confidence, "b_pred": y_pred2, "b_conf": np.maximum(p2, 1 - p2)},
            "confidence-scores",
            "'b_conf'",
        ),
        (
            {"rf_logit_0": noise, "rf_logit_1": logit, "nb_logit_0": 2 * noise, "nb_logit_1": 3 * logit},
            "score-difference",
            "'nb_logit_0' and 'nb_logit_1'",
        ),
    ],
)
def test_findings_that_differ_only_in_their_columns_are_merged(columns, code, other):
    scores = tuple(name for name in columns if "pred" not in name)
    predictions = loaded({"y": y, **columns}, scores=scores)
    (text,) = [finding.text for finding in predictions.findings if finding.code == code]
    assert other in text


@pytest.mark.parametrize(
    ("predicted", "labelled", "expected"),
    [(402, 500, "80.4%"), (9_999, 10_000, "99.9%"), (2, 3, "66.6%"), (7, 7, "100%"), (0, 0, "0%")],
)
def test_coverage_is_rounded_down(predicted, labelled, expected):
    assert format_coverage(predicted, labelled) == expected


@pytest.mark.parametrize(
    ("truth", "ids", "expected"),
    [
        ([1, 0, 1, 0], [5, 2, 5, 2], True),
        ([1, 0, 0, 0], [5, 2, 5, 2], False),
        ([[1, 0], [0, 1], [1, 1]], [0, 1, 0], False),
        ([], [], True),
    ],
)
def test_has_one_truth_per_id(truth, ids, expected):
    assert has_one_truth_per_id(np.array(truth), np.array(ids, int)) == expected
