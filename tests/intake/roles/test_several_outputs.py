"""The outputs of a multi-output regression are evaluated separately, and never pooled."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_error

import breakeven

_rng = np.random.default_rng(3)
TRUTH = _rng.normal(size=(60, 2)) * [1, 100]
PREDICTED = TRUTH + _rng.normal(size=(60, 2)) * [0.3, 50]
MAE_PER_OUTPUT = mean_absolute_error(TRUTH, PREDICTED, multioutput="raw_values")


def errors_of(result):
    return [run["metrics"]["mae"] for run in result.to_dict()["runs"]]


def test_two_matrices_give_the_error_of_each_output():
    assert errors_of(breakeven.evaluate(TRUTH, PREDICTED)) == pytest.approx(MAE_PER_OUTPUT)


def test_predictions_are_matched_to_the_outputs_by_their_headers():
    frame = pd.DataFrame(
        {"fat": TRUTH[:, 0], "salt": TRUTH[:, 1], "pred_salt": PREDICTED[:, 1], "pred_fat": PREDICTED[:, 0]}
    )
    assert errors_of(breakeven.evaluate(frame, truth=["fat", "salt"])) == pytest.approx(MAE_PER_OUTPUT)


def test_output_without_a_prediction_is_an_error():
    frame = pd.DataFrame({"fat": TRUTH[:, 0], "salt": TRUTH[:, 1], "pred_fat": PREDICTED[:, 0]})
    with pytest.raises(ValueError, match="The truth has 2 outputs, but the predictions in 'pred_fat' have 1"):
        breakeven.evaluate(frame, truth=["fat", "salt"])
