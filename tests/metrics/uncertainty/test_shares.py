import math

import pytest
from scipy import stats

from metrics.uncertainty import holm, mcnemar, wilson
from metrics.uncertainty.distributions import t_critical, t_p_value
from metrics.uncertainty.proportions import ProportionSums
from metrics.undefined import Undefined, reason_of


@pytest.mark.parametrize(("part", "whole"), [(0, 1), (0, 20), (1, 29), (81, 263), (20, 20), (3, 10**9)])
def test_wilson_matches_scipy(part, whole):
    expected = stats.binomtest(part, whole).proportion_ci(method="wilson")
    interval = wilson(part, whole)
    assert (interval.low, interval.high) == pytest.approx(tuple(expected), rel=1e-7)
    assert 0 <= interval.low <= part / whole <= interval.high <= 1


def test_a_proportion_of_zero_trials_has_no_interval_and_a_reason():
    interval = wilson(0, 0)
    assert not interval
    assert math.isnan(interval.high)
    assert interval.reason == "its denominator is 0"


@pytest.mark.parametrize(("part", "whole"), [(3, 2), (-1, 2), (math.nan, 2), (1, math.inf)])
def test_wilson_rejects_an_invalid_proportion(part, whole):
    with pytest.raises(ValueError, match="Invalid proportion"):
        wilson(part, whole)


def test_equal_weights_of_any_size_give_the_unweighted_interval():
    weighted, unweighted = ProportionSums(30 * 7, 10 * 7, (30 * 49, 10 * 49)).interval, wilson(30, 40)
    assert (weighted.low, weighted.high) == pytest.approx((unweighted.low, unweighted.high))


def test_one_large_weight_reduces_the_effective_sample_size():
    # Weights 1, 1, 1 and 9, all successes, give an effective size of 12² / 84.
    assert ProportionSums(12, 0, (84, 0)).interval.low == pytest.approx(wilson(144 / 84, 144 / 84).low)


@pytest.mark.parametrize(
    ("a", "b"), [(0, 6), (5, 1), (7, 7), (8, 7), (121, 59), (50_400, 50_000), (6_003_000, 6e6)]
)
def test_mcnemar_is_the_exact_binomial_test(a, b):
    assert mcnemar(a, b, 10**8).p == pytest.approx(stats.binomtest(a, int(a + b)).pvalue, rel=1e-6)


def test_mcnemar_interval_matches_a_manual_calculation():
    # The proportions are 21/100 and 6/100; the standard error is sqrt((0.27 - 0.0225) / 100) = 0.04975.
    result = mcnemar(20, 5, 98)
    assert result.value == 15 / 98
    assert (result.interval.low, result.interval.high) == pytest.approx((0.0525, 0.2475), abs=1e-4)


def test_mcnemar_interval_has_width_and_agrees_with_its_test():
    for a in range(30):
        for b in range(30):
            result = mcnemar(a, b, 200)
            assert result.interval.low < result.interval.high
            assert (result.interval.low <= 0 <= result.interval.high) == (result.p >= 0.05)


def test_holm_matches_a_manual_calculation():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.7]) == [1, 1]


def test_holm_ignores_undefined_p_values():
    first, missing, last = holm([0.01, Undefined("too few rows"), 0.04])
    assert (first, reason_of(missing), last) == (0.02, "too few rows", 0.04)


@pytest.mark.parametrize("df", [1, 2, 4.5, 9, 40, 1000, math.inf])
def test_student_t_matches_scipy(df):
    assert t_critical(df) == pytest.approx(stats.t.ppf(0.975, df), rel=1e-9)
    for t in (0, 0.1, 1.7, -2.5, 12):
        assert t_p_value(t, df) == pytest.approx(2 * stats.t.sf(abs(t), df), rel=1e-9)
