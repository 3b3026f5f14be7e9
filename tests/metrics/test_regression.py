import numpy as np
import pytest

import metrics
from metrics import regression
from metrics.regression import Errors

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(("shift", "scale"), [(0, 1), (1e9, 1), (1e15, 1), (0, 1e200), (0, 1e-200)])
def test_r2_keeps_its_precision_at_any_offset_or_scale(shift, scale):
    truth, predicted = np.array([[1, 2, 4], [1, 3, 4]]) * scale + shift
    assert metrics.r2_score(truth, predicted) == pytest.approx(1 - 3 / 14, rel=1e-12)
    assert metrics.root_mean_squared_error(truth, predicted) / scale == pytest.approx(3**-0.5)
    assert metrics.pearson_corrcoef(truth, predicted) == pytest.approx(13 / 14)


def test_the_baseline_predicts_the_weighted_mean():
    baseline = Errors.of(np.array([0, 4]), np.array([9, 9]), np.array([3.0, 1])).baseline()
    assert (baseline.predicted.tolist(), regression.r2(baseline), regression.mse(baseline)) == ([1, 1], 0, 3)


def test_mape_reports_the_rows_that_make_it_undefined_and_has_a_value_without_them():
    errors = Errors.of(np.array([0, 10, 0, -20]), np.array([1, 11, 2, -26]), np.array([0.0, 1, 1, 1]))
    assert regression.mape(errors).reason == "the true value is 0 in 1 row"
    assert regression.rows_without_mape(errors).tolist() == [2]
    assert regression.mape_where_defined(errors) == pytest.approx(0.2)


def test_rmsle_reports_the_rows_that_make_it_undefined_and_has_a_value_without_them():
    errors = Errors.of(np.array([1, 3, 0]), np.array([-1, -7, np.e - 1]))
    assert regression.rmsle(errors).reason == "the prediction is -1 or less in 2 rows"
    assert regression.rows_without_rmsle(errors).tolist() == [0, 1]
    assert regression.rmsle_where_defined(errors) == pytest.approx(1)


def test_one_undefined_output_leaves_the_average_undefined_with_its_reason():
    truth, predicted = [[1, 5], [3, 5]], [[1, 4], [2, 5]]
    assert metrics.r2_score(truth, predicted).reason == "the true values are constant"
    assert metrics.r2_score(truth, predicted, multioutput="variance_weighted") == pytest.approx(0.5)
