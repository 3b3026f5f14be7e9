from statistics import NormalDist

import numpy as np
import pytest

from metrics import stability as module
from metrics.counts import Counts, f1, precision, recall, youden
from metrics.ranking import Ranking
from metrics.rules import choose, parse_rule
from metrics.stability import stability

F1 = parse_rule("f1")


def sample(rows, seed=0):
    """Return 30% positives, with normal scores centred on 1 for positives and on 0 for negatives."""
    rng = np.random.default_rng(seed)
    truth = rng.random(rows) < 0.3
    return truth, rng.normal(truth * 1.0)


def in_the_population(threshold):
    tpr, fpr = 1 - NormalDist(1).cdf(threshold), 1 - NormalDist(0).cdf(threshold)
    return Counts(0.3 * tpr, 0.7 * fpr, 0.3 * (1 - tpr), 0.7 * (1 - fpr))


@pytest.mark.parametrize(("text", "metric"), [("youden", youden), ("precision:0.6", precision)])
def test_the_out_of_bag_estimate_is_not_optimistic_unlike_the_apparent_one(text, metric):
    rule, errors = parse_rule(text), []
    for seed in range(200):
        truth, scores = sample(120, seed)
        ranking = Ranking.of(truth, scores)
        threshold = choose(ranking, rule).threshold
        expected = stability(truth, scores, rule, resamples=25, seed=seed).expected
        real = metric(in_the_population(threshold))
        errors.append([metric(ranking.counts_at(threshold)) - real, expected(metric) - real])
    apparent, estimated = np.mean(errors, axis=0)
    assert apparent > 0.01
    assert -0.05 < estimated < 0.01


def test_it_agrees_with_a_plain_bootstrap_of_weighted_rows():
    truth, scores = sample(300)
    rng = np.random.default_rng(1)
    weight = rng.choice([0, 0.5, 1, 6], 300)
    chosen, flagged_weight, total_weight = [], 0, 0
    for _ in range(1500):
        rows = rng.integers(0, 300, 300)
        chosen.append(choose(Ranking.of(truth[rows], scores[rows], weight[rows]), F1).threshold)
        out_of_bag = truth & ~np.isin(np.arange(300), rows)
        flagged_weight += weight[out_of_bag & (scores >= chosen[-1])].sum()
        total_weight += weight[out_of_bag].sum()
    result = stability(truth, scores, F1, weight=weight, resamples=1500)
    assert result.expected(recall) == pytest.approx(flagged_weight / total_weight, abs=0.02)
    assert result.thresholds.std() == pytest.approx(np.std(chosen), rel=0.12)
    assert np.mean((result.low <= np.array(chosen)) & (np.array(chosen) <= result.high)) > 0.86


@pytest.mark.parametrize("text", ["fpr:0.05", "specificity:95%"])
def test_the_range_of_an_fpr_threshold_is_that_of_a_quantile_of_the_negatives(text):
    truth, scores = sample(20_000)
    result = stability(truth, scores, parse_rule(text))
    density = NormalDist().pdf(NormalDist().inv_cdf(0.95))
    assert result.thresholds.std() == pytest.approx((0.05 * 0.95 / 14_000) ** 0.5 / density, rel=0.3)
    assert result.low < np.quantile(scores[~truth], 0.95) < result.high
    assert result.expected(lambda counts: counts.fp / counts.negatives) == pytest.approx(0.05, abs=0.002)


def test_a_count_is_the_same_as_repeating_the_row():
    truth, scores = sample(50)
    count = np.random.default_rng(1).integers(0, 9, 50)
    repeated = stability(np.repeat(truth, count), np.repeat(scores, count), F1)
    for weight in (None, np.ones(50)):
        counted = stability(truth, scores, F1, count=count, weight=weight)
        assert counted.thresholds.tolist() == repeated.thresholds.tolist()
        assert counted.out_of_bag_counts == repeated.out_of_bag_counts


def test_counts_stabilise_the_threshold_and_weights_do_not():
    truth, scores = sample(100)
    unweighted = stability(truth, scores, F1)
    weighted = stability(truth, scores, F1, weight=np.full(100, 4096.0))
    counted = stability(truth, scores, F1, count=np.full(100, 4096))
    assert (weighted.low, weighted.high) == (unweighted.low, unweighted.high)
    assert counted.high - counted.low < (unweighted.high - unweighted.low) / 2


def test_fewer_candidates_on_a_large_file_give_the_same_answer(monkeypatch):
    truth, scores = sample(20_000)
    thinned = stability(truth, scores, F1)
    monkeypatch.setattr(module, "MAX_CANDIDATES", 20_000)
    full = stability(truth, scores, F1)
    assert (thinned.low, thinned.high) == pytest.approx((full.low, full.high), abs=0.06)
    assert thinned.expected(f1) == pytest.approx(full.expected(f1), abs=0.002)


def test_the_seed_determines_the_result_and_progress_reaches_one():
    truth, scores, seen = *sample(200), []
    first = stability(truth, scores, F1, resamples=4, progress=seen.append).thresholds.tolist()
    assert seen == [0.25, 0.5, 0.75, 1]
    assert stability(truth, scores, F1, resamples=4).thresholds.tolist() == first
    assert stability(truth, scores, F1, resamples=4, seed=1).thresholds.tolist() != first


def test_infinite_scores_give_a_range():
    truth = np.arange(40) < 20
    result = stability(truth, np.where(truth, np.inf, -np.inf), F1)
    assert (result.low, result.high, result.expected(f1)) == (np.inf, np.inf, 1)


@pytest.mark.parametrize(("truth", "cause"), [([0, 0, 0, 0], "no positive"), ([1, 0, 0, 0], "at least two")])
def test_too_few_positives_are_rejected(truth, cause):
    with pytest.raises(ValueError, match=cause):
        stability(np.array(truth, bool), np.array([0.9, 0.6, 0.4, 0.1]), F1)
