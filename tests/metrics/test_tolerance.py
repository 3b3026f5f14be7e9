import numpy as np
import pytest

from metrics.tolerance import Tolerance
from tests.metrics.problems import KINDS, problem

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("kind", KINDS[:-1])
@pytest.mark.parametrize("relative", [False, True])
def test_the_fraction_within_any_tolerance_equals_a_direct_count(kind, relative):
    rows = problem("regression", kind)
    errors = abs(rows.predicted - rows.truth) / (rows.truth if relative else 1)
    summary = Tolerance.of(rows.truth, rows.predicted, rows.weights, relative=relative)
    for tolerance in [0, 0.25, 1, 1e9, *errors[:10]]:
        assert summary.share_within(tolerance) == pytest.approx(
            np.average(errors <= tolerance, weights=rows.weights)
        )


def test_a_true_zero_is_within_a_relative_tolerance_only_if_predicted_exactly():
    summary = Tolerance.of(np.array([0, 0, -10]), np.array([0, 0.01, -11]), relative=True)
    assert [summary.rows_within(tolerance) for tolerance in (0, 0.1, 1e300)] == [1, 2, 2]


def test_the_tolerance_for_a_fraction_is_the_smallest_that_includes_it():
    summary = Tolerance.of(np.zeros(4), np.array([1, -2, 2, 5]))
    assert [summary.quantile(fraction) for fraction in (0.25, 0.26, 0.75, 1)] == [1, 2, 2, 5]
