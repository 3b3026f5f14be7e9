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
    """Synthetic: 30% positives, whose scores are normal about 1 where the negatives' are about 0."""
    rng = np.random.default_rng(seed)
    truth = rng.random(rows) < 0.3
    return truth, rng.normal(truth * 1.0)


def in_the_population(threshold):
    found, alarms = 1 - NormalDist(1).cdf(threshold), 1 - NormalDist(0).cdf(threshold)
    return Counts(0.3 * found, 0.7 * alarms, 0.3 * (1 - found), 0.7 * (1 - alarms))


@pytest.mark.parametrize(("text", "metric"), [("youden", youden), ("precision:0.6", precision)])
def test_the_expected_result_is_honest_where_the_apparent_one_flatters(text, metric):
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
    chosen, found, unseen = [], 0, 0
    for _ in range(1500):
        rows = rng.integers(0, 300, 300)
        chosen.append(choose(Ranking.of(truth[rows], scores[rows], weight[rows]), F1).threshold)
        left = truth & ~np.isin(np.arange(300), rows)
        found += weight[left & (scores >= chosen[-1])].sum()
        unseen += weight[left].sum()
    result = stability(truth, scores, F1, weight=weight, resamples=1500)
    assert result.expected(recall) == pytest.approx(found / unseen, abs=0.02)
    assert result.thresholds.std() == pytest.approx(np.std(chosen), rel=0.12)
    assert np.mean((result.low <= np.array(chosen)) & (np.array(chosen) <= result.high)) > 0.86


def test_a_count_is_the_same_as_repeating_the_row():
    truth, scores = sample(50)
    count = np.random.default_rng(1).integers(0, 9, 50)
    repeated = stability(np.repeat(truth, count), np.repeat(scores, count), F1)
    for weight in (None, np.ones(50)):
        counted = stability(truth, scores, F1, count=count, weight=weight)
        assert counted.thresholds.tolist() == repeated.thresholds.tolist()
        assert counted.judged == repeated.judged


def test_counts_steady_the_choice_and_weights_do_not():
    truth, scores = sample(100)
    plain = stability(truth, scores, F1)
    weighted = stability(truth, scores, F1, weight=np.full(100, 4096.0))
    counted = stability(truth, scores, F1, count=np.full(100, 4096))
    assert (weighted.low, weighted.high) == (plain.low, plain.high)
    assert counted.high - counted.low < (plain.high - plain.low) / 2


def test_fewer_candidates_on_a_large_file_give_the_same_answer(monkeypatch):
    truth, scores = sample(20_000)
    thinned = stability(truth, scores, F1)
    monkeypatch.setattr(module, "CANDIDATES", 20_000)
    full = stability(truth, scores, F1)
    assert (thinned.low, thinned.high) == pytest.approx((full.low, full.high), abs=0.06)
    assert thinned.expected(f1) == pytest.approx(full.expected(f1), abs=0.002)


def test_the_seed_settles_the_result_and_progress_runs_to_the_end():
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
def test_too_few_positives_are_refused(truth, cause):
    with pytest.raises(ValueError, match=cause):
        stability(np.array(truth, bool), np.array([0.9, 0.6, 0.4, 0.1]), F1)
