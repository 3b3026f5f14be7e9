import numpy as np
import pytest
from sklearn import metrics as sk

from dashboard.tasks.registry import evaluate
from dashboard.tasks.regression.error_analysis import largest_errors_of
from dashboard.tasks.regression.evaluation import baseline_values
from dashboard.tasks.regression.tolerance import sorted_errors
from tests.task_files import FRESH, noisy_numbers, pair

COUNTS = np.random.default_rng(1).integers(0, 9, 250)


def notes(predictions):
    return [finding.text for finding in evaluate(predictions, FRESH).findings_on("result")]


@pytest.mark.parametrize("extra_columns", [{}, {"weight": COUNTS / 3}], ids=["plain", "weighted"])
def test_the_model_and_the_baseline_agree_with_scikit_learn(extra_columns):
    predictions = noisy_numbers(250, **extra_columns)
    model, truth, weights = predictions.models[0], predictions.truth, predictions.sample_weight
    functions = {"mse": sk.mean_squared_error, "mae": sk.mean_absolute_error, "r2": sk.r2_score}

    def expected(predicted):
        return pytest.approx(
            {key: function(truth, predicted, sample_weight=weights) for key, function in functions.items()}
        )

    evaluation = evaluate(predictions, FRESH)
    assert evaluation.values(functions) == expected(model.predicted)
    mean = np.full(len(truth), np.average(truth, weights=weights))
    assert baseline_values(evaluation, tuple(functions)) == expected(mean)


def test_the_largest_errors_are_one_percent_of_rows_rounded_up():
    predictions = noisy_numbers(250)
    squares = (predictions.models[0].predicted - predictions.truth) ** 2
    worst = largest_errors_of(evaluate(predictions, FRESH))
    assert worst.rows.tolist() == np.argsort(-squares)[:3].tolist()
    assert worst.share_of_error == pytest.approx(np.sort(squares)[-3:].sum() / squares.sum())


def test_a_count_column_gives_the_same_error_share_as_repeated_rows():
    counted = noisy_numbers(250, count=COUNTS)
    squares = np.repeat((counted.models[0].predicted - counted.truth) ** 2, counted.count.astype(int))
    share = np.sort(squares)[len(squares) // -100 :].sum() / squares.sum()
    assert largest_errors_of(evaluate(counted, FRESH)).share_of_error == pytest.approx(share)


def test_an_undefined_metric_names_its_rows_and_its_value_on_the_rest():
    predictions = pair("regression", [10, 0, 20, 4], [11, 1, 25, -2])
    first, second = predictions.table.row_numbers(np.array([1, 3]))
    rmsle = sk.root_mean_squared_log_error([10, 0, 20], [11, 1, 25])
    assert notes(predictions) == [
        f"MAPE is undefined: the true value is 0 in 1 row (row {first}). "
        "On the remaining 3 rows, it is 0.617.",
        f"RMSLE is undefined: the prediction is -1 or less in 1 row (row {second}). "
        f"On the remaining 3 rows, it is {rmsle:.3f}.",
    ]


def test_a_model_worse_than_the_mean_gets_a_warning():
    assert notes(pair("regression", [1, 2, 3], [3, 2, 1])) == [
        "R² is -3.000. A negative R² is worse than always predicting the mean."
    ]


@pytest.mark.parametrize(("kind", "tolerance"), [("absolute", 0.1), ("relative", 10)])
def test_an_error_equal_to_the_tolerance_is_within_it_despite_rounding(kind, tolerance):
    predictions = pair("regression", [1, 1, 1], [1.1, 0.9, 1.100001])
    assert sorted_errors(evaluate(predictions, FRESH), kind).rows_within(tolerance) == 2
