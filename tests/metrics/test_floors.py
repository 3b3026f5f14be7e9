"""Floors with a confidence, against scipy's exact tests and a population that is known."""

import re

import numpy as np
import pytest
from scipy import stats

from metrics import choose_threshold


def sample(rows, seed, separation=2.5):
    rng = np.random.default_rng(seed)
    truth = rng.random(rows) < 0.3
    return truth, rng.normal(truth * separation)


def true_precision(threshold):
    caught, alarms = 0.3 * stats.norm.sf(threshold, 2.5), 0.7 * stats.norm.sf(threshold)
    return caught / (caught + alarms)


@pytest.mark.parametrize("positives", [14, 60, 1000])
def test_a_recall_floor_catches_the_fewest_positives_whose_exact_bound_clears_it(positives):
    scores = np.arange(2.0 * positives)
    truth = scores % 2 == 1
    caught = np.count_nonzero(
        scores[truth] >= choose_threshold(truth, scores, "sensitivity:0.8", confidence=0.95).threshold
    )
    bounds = [stats.binomtest(hits, positives).proportion_ci(0.9).low for hits in (caught - 1, caught)]
    assert bounds[0] < 0.8 <= bounds[1]


def test_a_safe_precision_floor_holds_where_the_plain_one_often_fails():
    samples = [sample(1500, seed) for seed in range(150)]
    plain, safe = (
        [choose_threshold(*each, "precision:0.85", confidence=c) for each in samples] for c in (None, 0.95)
    )
    missed = [
        sum(each.met and true_precision(each.threshold) < 0.85 for each in own) for own in (plain, safe)
    ]
    assert missed[0] > 60 and missed[1] <= 7
    assert all(each.met for each in safe)


@pytest.mark.parametrize("rule", ["precision:0.85", "recall:0.9"])
def test_counts_are_so_many_rows_and_weights_get_no_guarantee(rule):
    (truth, scores), count = sample(200, 1), np.arange(200) % 5 + 1
    repeated = choose_threshold(truth.repeat(count), scores.repeat(count), rule, confidence=0.95)
    assert (
        repeated.met
        and choose_threshold(truth, scores, rule, confidence=0.95, sample_count=count) == repeated
    )
    weighted = choose_threshold(truth, scores, rule, confidence=0.95, sample_weight=count)
    assert (weighted.met, "weighted rows" in weighted.note) == (False, True)


def test_where_no_threshold_is_safe_it_says_how_many_more_rows_it_would_take():
    # 29 positives, all caught, are the fewest that show 90%: 19 more, among ten times as many rows.
    truth = np.arange(100) < 10
    choice = choose_threshold(truth, -np.arange(100), "recall:0.9", confidence=0.95)
    assert (choice.met, "about 190 more rows" in choice.note) == (False, True)
    note = choose_threshold(*sample(120, 0), "precision:0.9", confidence=0.95).note
    more = int(re.search(r"about ([\d,]+) more", note)[1].replace(",", ""))
    assert choose_threshold(*sample(2 * (120 + more), 0), "precision:0.9", confidence=0.95).met
    assert "unlikely to help" in choose_threshold(*sample(3000, 0, 0), "precision:0.9", confidence=0.95).note


@pytest.mark.parametrize(
    ("rule", "confidence", "cause"), [("f1", 0.95, "goes with"), ("recall:0.8", 95, "such as 0.95")]
)
def test_a_confidence_that_cannot_be_used_is_refused(rule, confidence, cause):
    with pytest.raises(ValueError, match=cause):
        choose_threshold([0, 1], [0.1, 0.9], rule, confidence=confidence)


@pytest.mark.parametrize(("hits", "floor"), [(900, 0.999), (8, 0.9)])
def test_a_clean_run_at_the_top_is_not_told_that_more_rows_cannot_help(hits, floor):
    truth, scores = np.arange(hits + 100) < hits, -np.arange(hits + 100.0)
    few, many = (
        choose_threshold(
            truth, scores, f"precision:{floor}", confidence=0.95, sample_count=[times] * len(truth)
        )
        for times in (1, 10)
    )
    assert (few.met, many.met) == (False, True)
    assert "unlikely to help" not in few.note
