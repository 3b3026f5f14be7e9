import math

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.metrics import roc_auc_score

from metrics.uncertainty import delong_interval, delong_test, delong_variance
from metrics.undefined import reason_of
from tests.shared import shared

Z = stats.norm.ppf(0.975)


@pytest.fixture(scope="module")
def asah():
    frame = pd.read_csv(shared("reference/asah.csv"))
    scores = {name: frame[name].to_numpy(float) for name in ("wfns", "ndka", "s100b")}
    return (frame.outcome == "Poor").to_numpy(), scores


def rows(seed, size=120):
    generator = np.random.default_rng(seed)
    truth = generator.random(size) < 0.4
    a, b = (np.round(truth + generator.normal(size=size), 1) for _ in range(2))
    return generator, truth, a, b


@pytest.mark.parametrize(
    ("name", "variance"),
    [("wfns", 0.00146991470882363), ("ndka", 0.0031908105493913), ("s100b", 0.00266868245717244)],
)
def test_variance_matches_proc(asah, name, variance):
    truth, scores = asah
    assert delong_variance(truth, scores[name]) == pytest.approx(variance, rel=1e-9)


def test_interval_equals_procs_transformed_to_the_logit_scale(asah):
    truth, scores = asah
    auc, margin = 0.611957994579946, (0.722670989888189 - 0.501244999271703) / 2
    expected = special.expit(special.logit(auc) + np.array([-1, 1]) * margin / (auc * (1 - auc)))
    interval = delong_interval(truth, scores["ndka"])
    assert (interval.low, interval.high) == pytest.approx(expected, abs=1e-9)


def test_paired_tests_match_proc(asah):
    truth, scores = asah
    result = delong_test(truth, scores["wfns"], scores["s100b"])
    expected = (0.0271757822291882, 0.0104061769564846, 0.174214419249478)
    assert (result.p, result.interval.low, result.interval.high) == pytest.approx(expected, abs=1e-9)
    assert delong_test(truth, scores["wfns"], scores["ndka"]).p == pytest.approx(
        0.00514557970691098, abs=1e-9
    )


def test_a_score_against_itself_has_p_of_one_and_no_interval(asah):
    truth, scores = asah
    result = delong_test(truth, scores["wfns"], scores["wfns"])
    assert (result.value, result.p, result.interval.reason) == (
        0,
        1,
        "the two models rank the rows identically",
    )


def test_variance_is_accurate_on_a_million_rows():
    _, truth, _, _ = rows(0, 1_000_000)
    scores = np.round(truth + np.random.default_rng(1).normal(size=len(truth)), 4)
    together = stats.rankdata(scores)
    expected = sum(
        np.var((together[side] - stats.rankdata(scores[side])) / (~side).sum(), ddof=1) / side.sum()
        for side in (truth, ~truth)
    )
    assert delong_variance(truth, scores) == pytest.approx(expected, rel=1e-9)


def test_counts_are_repeated_rows():
    generator, truth, a, b = rows(1)
    count = generator.integers(0, 5, len(truth))
    repeated = [np.repeat(column, count) for column in (truth, a, b)]
    assert delong_interval(truth, a, count) == delong_interval(*repeated[:2])
    assert delong_test(truth, a, b, count).p == pytest.approx(delong_test(*repeated).p, rel=1e-12)


def test_weighted_variance_agrees_with_the_jackknife_at_any_scale():
    generator, truth, a, _ = rows(2, 200)
    weight = generator.uniform(0.2, 3, len(truth))
    without = [np.delete(np.arange(len(truth)), row) for row in range(len(truth))]
    areas = [roc_auc_score(truth[subset], a[subset], sample_weight=weight[subset]) for subset in without]
    for scale in (1e-200, 1, 1e200):
        result = delong_variance(truth, a, weight=weight * scale)
        assert result == pytest.approx(np.var(areas) * (len(truth) - 1), rel=0.03)


def test_one_positive_row_gives_no_interval():
    truth, scores = np.arange(50) == 7, np.arange(50.0)
    assert delong_interval(truth, scores).reason == "there is only one positive row"
    assert reason_of(delong_variance(~truth, scores)) == "there is only one negative row"
    result = delong_test(truth, scores, -scores)
    assert result.value == pytest.approx(7 / 49 - 42 / 49)
    assert math.isnan(result.p)


def test_a_perfect_ranking_has_an_interval_that_narrows_with_more_rows():
    small, large = (delong_interval(np.arange(n) >= n / 2, np.arange(float(n))) for n in (10, 1000))
    assert 0.5 < small.low < large.low < large.high == small.high == 1


def test_a_constant_score_has_no_interval():
    assert delong_interval(np.arange(10) > 4, np.ones(10)).reason == "every row has the same score"


def test_infinite_scores_rank_first_and_last():
    _, truth, a, _ = rows(3)
    extreme = np.where(a == a.max(), np.inf, np.where(a == a.min(), -np.inf, a))
    assert delong_interval(truth, extreme) == delong_interval(truth, a)
