import math

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score, roc_auc_score

from metrics.ranking import (
    Ranking,
    average_precision,
    break_even,
    equal_error_rate,
    partial_auc,
    pr_auc,
    roc_auc,
)
from metrics.uncertainty import Tally, bootstrap_interval, paired_bootstrap, rank_steps, ranker, resample


def means(tally, resamples=2000, **options):
    return resample(
        tally, lambda weights: np.average(tally.columns[0], weights=weights), resamples, **options
    )


def test_identical_rows_are_merged():
    tally = Tally.of(
        [np.array([2, 1, 2, 2, 5]), np.array([0.5, 0.5, 0.5, 0.1, 9])], np.array([1, 2, 3, 4, 0])
    )
    assert list(zip(*tally.columns, tally.count, strict=True)) == [(1, 0.5, 2), (2, 0.1, 4), (2, 0.5, 4)]


def test_wide_rows_that_differ_only_in_the_last_column_are_not_merged():
    rows = np.zeros((4, 200), dtype=bool)
    rows[0], rows[1, -1] = True, True
    assert Tally.of([rows]).count.tolist() == [2, 1, 1]


@pytest.mark.parametrize("count", [1, 3, 30, 63, 1000])
def test_a_resampled_mean_has_the_textbook_standard_error(count):
    values = np.random.default_rng(0).normal(size=200)
    draws = means(Tally.of([values], np.full(200, count)))
    assert draws.std() == pytest.approx(values.std() / math.sqrt(200 * count), rel=0.05)


def test_a_weight_is_not_a_count():
    generator = np.random.default_rng(0)
    values, weight = generator.normal(size=400), generator.integers(1, 100, 400).astype(float)
    expected = np.linalg.norm(weight * (values - np.average(values, weights=weight))) / weight.sum()
    assert means(Tally.of([values], weight=weight)).std() == pytest.approx(expected, rel=0.05)


def test_the_seed_determines_the_resamples_regardless_of_row_order():
    values = np.random.default_rng(0).normal(size=50)
    assert np.array_equal(means(Tally.of([values]), 20), means(Tally.of([values[::-1]]), 20))
    assert not np.array_equal(means(Tally.of([values]), 20), means(Tally.of([values]), 20, seed=1))


def test_progress_rises_to_one():
    seen = []
    means(Tally.of([np.arange(5.0)]), 100, progress=seen.append)
    assert seen == sorted(seen)
    assert seen[-1] == 1


@pytest.mark.parametrize("digits", [0, 1, 6])
def test_rank_steps_give_the_same_metrics_as_the_rows_in_every_resample(digits):
    generator = np.random.default_rng(digits)
    truth = generator.random(200) < 0.2
    scores = np.round(truth + generator.normal(size=200), digits)
    rank = ranker(truth, rank_steps(truth, scores))
    for weights in generator.poisson(1, (10, 200)).astype(float):
        from_steps, from_rows = rank(weights), Ranking.of(truth, scores, weights)
        assert roc_auc(from_steps) == pytest.approx(roc_auc_score(truth, scores, sample_weight=weights))
        assert average_precision(from_steps) == pytest.approx(
            average_precision_score(truth, scores, sample_weight=weights)
        )
        assert partial_auc(from_steps) == pytest.approx(
            roc_auc_score(truth, scores, sample_weight=weights, max_fpr=0.1)
        )
        assert equal_error_rate(from_steps) == pytest.approx(equal_error_rate(from_rows))
        assert (pr_auc(from_steps), break_even(from_steps).value) == pytest.approx(
            (pr_auc(from_rows), break_even(from_rows).value)
        )


def test_the_interval_of_a_proportion_is_close_to_wilsons():
    tally = Tally.of([np.array([0, 1])], np.array([12, 188]))
    interval = bootstrap_interval(0.94, means(tally), (0, 1))
    expected = stats.binomtest(188, 200).proportion_ci(method="wilson")
    assert (interval.low, interval.high) == pytest.approx(tuple(expected), abs=0.002)


def test_the_interval_of_a_skewed_loss_is_close_to_the_exact_one():
    losses = np.random.default_rng(0).exponential(size=300)
    interval = bootstrap_interval(losses.mean(), means(Tally.of([losses])), (0, math.inf))
    exact = 2 * losses.sum() / stats.chi2.ppf([0.975, 0.025], 600)
    assert (interval.low, interval.high) == pytest.approx(exact, rel=0.025)


def test_a_paired_bootstrap_of_means_is_close_to_the_paired_t_test():
    differences = np.random.default_rng(1).normal(0.2, size=300)
    result, expected = (
        paired_bootstrap(differences.mean(), means(Tally.of([differences]))),
        stats.ttest_1samp(differences, 0),
    )
    assert (result.interval.low, result.interval.high) == pytest.approx(
        expected.confidence_interval(), abs=0.005
    )
    assert result.p == pytest.approx(expected.pvalue, rel=0.3)


def test_zero_variance_gives_a_reason_instead_of_a_zero_width_interval():
    assert bootstrap_interval(1.0, np.ones(100), (0, 1)).reason == "every resample gives the same value"
    tied = paired_bootstrap(0.0, np.zeros(100))
    assert (bool(tied.interval), tied.p) == (False, 1)


def test_a_metric_that_is_often_undefined_in_resamples_has_no_interval():
    draws = np.where(np.arange(100) < 20, np.nan, np.linspace(0, 1, 100))
    assert bootstrap_interval(0.5, draws).reason == "it is undefined in too many resamples"


def test_the_interval_of_a_proportion_near_its_bound_scales_with_its_standard_error():
    # One error in 100 has a standard error of 0.01, and even its exact interval stays above 0.94.
    draws = 0.9998 + np.random.default_rng(0).normal(0, 0.01, 1000)
    result = bootstrap_interval(0.9998, draws, (0, 1))
    assert stats.binomtest(99, 100).proportion_ci().low < result.low < 0.9998 - 1.96 * 0.01
