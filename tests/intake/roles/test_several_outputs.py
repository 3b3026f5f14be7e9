"""Several regression outputs are scored one by one, and never pooled."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_error

import breakeven

_rng = np.random.default_rng(3)
TRUTH = _rng.normal(size=(60, 2)) * [1, 100]
GUESS = TRUTH + _rng.normal(size=(60, 2)) * [0.3, 50]
EACH = mean_absolute_error(TRUTH, GUESS, multioutput="raw_values")


def errors_of(result):
    return [run["metrics"]["mae"] for run in result.to_dict()["runs"]]


def test_two_matrices_give_each_outputs_error():
    assert errors_of(breakeven.evaluate(TRUTH, GUESS)) == pytest.approx(EACH)


def test_predictions_are_matched_to_the_outputs_by_their_headers():
    frame = pd.DataFrame(
        {"fat": TRUTH[:, 0], "salt": TRUTH[:, 1], "pred_salt": GUESS[:, 1], "pred_fat": GUESS[:, 0]}
    )
    assert errors_of(breakeven.evaluate(frame, truth=["fat", "salt"])) == pytest.approx(EACH)


def test_a_missing_output_is_refused():
    frame = pd.DataFrame({"fat": TRUTH[:, 0], "salt": TRUTH[:, 1], "pred_fat": GUESS[:, 0]})
    with pytest.raises(ValueError, match="The truth has 2 outputs, but there are 1 in 'pred_fat'"):
        breakeven.evaluate(frame, truth=["fat", "salt"])
