import math

import pytest
from scipy import stats

from metrics.uncertainty import holm, mcnemar, weighted_wilson, wilson
from metrics.uncertainty.distributions import t_critical, t_p_value
from metrics.undefined import Undefined, reason_of


@pytest.mark.parametrize(("part", "whole"), [(0, 1), (0, 20), (1, 29), (81, 263), (20, 20), (3, 10**9)])
def test_wilson_matches_scipy(part, whole):
    expected = stats.binomtest(part, whole).proportion_ci(method="wilson")
    interval = wilson(part, whole)
    assert (interval.low, interval.high) == pytest.approx(tuple(expected), rel=1e-7)
    assert 0 <= interval.low <= part / whole <= interval.high <= 1


def test_a_share_of_nothing_has_no_interval_and_says_why():
    interval = wilson(0, 0)
    assert not interval
    assert math.isnan(interval.high)
    assert interval.reason == "there is no row to count"


@pytest.mark.parametrize(("part", "whole"), [(3, 2), (-1, 2), (math.nan, 2), (1, math.inf)])
def test_wilson_refuses_what_is_not_a_share(part, whole):
    with pytest.raises(ValueError, match="not a share"):
        wilson(part, whole)


def test_equal_weights_of_any_size_give_the_plain_interval():
    weighted, plain = weighted_wilson(30 * 7, 10 * 7, 30 * 49, 10 * 49), wilson(30, 40)
    assert (weighted.low, weighted.high) == pytest.approx((plain.low, plain.high))


def test_one_heavy_row_leaves_few_effective_rows():
    # Weights 1, 1, 1 and 9, all hits: 12² / 84 rows.
    assert weighted_wilson(12, 0, 84, 0).low == pytest.approx(wilson(144 / 84, 144 / 84).low)


@pytest.mark.parametrize(
    ("a", "b"), [(0, 6), (5, 1), (7, 7), (8, 7), (121, 59), (50_400, 50_000), (6_003_000, 6e6)]
)
def test_mcnemar_is_the_exact_binomial_test(a, b):
    assert mcnemar(a, b, 10**8).p == pytest.approx(stats.binomtest(a, int(a + b)).pvalue, rel=1e-6)


def test_mcnemar_interval_worked_by_hand():
    # Shares 21/100 and 6/100; the standard error is sqrt((0.27 - 0.0225) / 100) = 0.04975.
    found = mcnemar(20, 5, 98)
    assert found.value == 15 / 98
    assert (found.interval.low, found.interval.high) == pytest.approx((0.0525, 0.2475), abs=1e-4)


def test_mcnemar_interval_has_width_and_agrees_with_its_test():
    for a in range(30):
        for b in range(30):
            found = mcnemar(a, b, 200)
            assert found.interval.low < found.interval.high
            assert (found.interval.low <= 0 <= found.interval.high) == (found.p >= 0.05)


def test_holm_worked_by_hand():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.7]) == [1, 1]


def test_holm_does_not_count_a_test_that_was_not_made():
    first, missing, last = holm([0.01, Undefined("too few rows"), 0.04])
    assert (first, reason_of(missing), last) == (0.02, "too few rows", 0.04)


@pytest.mark.parametrize("freedom", [1, 2, 4.5, 9, 40, 1000, math.inf])
def test_student_t_matches_scipy(freedom):
    assert t_critical(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-9)
    for t in (0, 0.1, 1.7, -2.5, 12):
        assert t_p_value(t, freedom) == pytest.approx(2 * stats.t.sf(abs(t), freedom), rel=1e-9)
