"""Guaranteed limits on rates, against scipy's exact tests and a known population."""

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
    tp, fp = 0.3 * stats.norm.sf(threshold, 2.5), 0.7 * stats.norm.sf(threshold)
    return tp / (tp + fp)


@pytest.mark.parametrize("positives", [14, 60, 1000])
def test_guaranteed_recall_flags_the_fewest_positives_whose_exact_bound_meets_it(positives):
    scores = np.arange(2.0 * positives)
    truth = scores % 2 == 1
    tp = np.count_nonzero(
        scores[truth] >= choose_threshold(truth, scores, "sensitivity:0.8", confidence=0.95).threshold
    )
    bounds = [stats.binomtest(successes, positives).proportion_ci(0.9).low for successes in (tp - 1, tp)]
    assert bounds[0] < 0.8 <= bounds[1]


@pytest.mark.parametrize("rule", ["fpr:0.05", "specificity:95%"])
@pytest.mark.parametrize("negatives", [59, 93, 1000])
def test_a_guaranteed_fpr_flags_the_most_negatives_whose_exact_bound_meets_it(rule, negatives):
    scores = np.arange(2.0 * negatives)
    truth = scores % 2 == 1
    choice = choose_threshold(truth, scores, rule, confidence=0.95)
    fp = np.count_nonzero(scores[~truth] >= choice.threshold)
    bounds = [stats.binomtest(errors, negatives).proportion_ci(0.9).high for errors in (fp, fp + 1)]
    assert choice.met and bounds[0] <= 0.05 < bounds[1]


@pytest.mark.parametrize("step", [1e-9, 0.02])
def test_a_guaranteed_fpr_holds_at_the_returned_threshold_even_with_ties(step):
    # The scores are uniform in both classes, and positives are dense, so the threshold is as low as allowed.
    rng, truth, failures = np.random.default_rng(0), np.arange(1100) >= 100, np.zeros(2)
    for _ in range(600):
        scores = np.floor(rng.random(1100) / step) * step
        choices = [choose_threshold(truth, scores, "fpr:0.09", confidence=c) for c in (None, 0.9)]
        failures += [1 - choice.threshold > 0.09 for choice in choices]
    assert failures[0] > 200 and 0 < failures[1] <= 60


def test_the_note_gives_the_exact_number_of_negatives_that_a_guaranteed_fpr_needs():
    def choice(negatives, rule="fpr:1%"):
        return choose_threshold([1, 0], [0.9, 0.1], rule, confidence=0.95, sample_count=[5, negatives])

    assert 0.99**299 <= 0.05 < 0.99**298
    assert (choice(298).met, choice(299).met) == (False, True)
    assert "at least 299 negatives, which is 199 more" in choice(100).note
    assert "A false positive rate of 0% cannot be guaranteed" in choice(10**6, "fpr:0").note


def test_guaranteed_precision_holds_where_the_usual_threshold_often_fails():
    samples = [sample(1500, seed) for seed in range(150)]
    usual, guaranteed = (
        [choose_threshold(*rows, "precision:0.85", confidence=c) for rows in samples] for c in (None, 0.95)
    )
    failures = [
        sum(choice.met and true_precision(choice.threshold) < 0.85 for choice in choices)
        for choices in (usual, guaranteed)
    ]
    assert failures[0] > 60 and failures[1] <= 7
    assert all(choice.met for choice in guaranteed)


@pytest.mark.parametrize("rule", ["precision:0.85", "recall:0.9", "fpr:0.05"])
def test_counts_equal_repeated_rows_and_weights_get_no_guarantee(rule):
    (truth, scores), count = sample(200, 1), np.arange(200) % 5 + 1
    repeated = choose_threshold(truth.repeat(count), scores.repeat(count), rule, confidence=0.95)
    assert (
        repeated.met
        and choose_threshold(truth, scores, rule, confidence=0.95, sample_count=count) == repeated
    )
    weighted = choose_threshold(truth, scores, rule, confidence=0.95, sample_weight=count)
    assert (weighted.met, "sample weights" in weighted.note) == (False, True)


def test_the_note_estimates_the_extra_rows_needed_for_a_guarantee():
    # Showing 90% takes 29 positives, all flagged. That is 19 more, at one positive in ten rows.
    truth = np.arange(100) < 10
    choice = choose_threshold(truth, -np.arange(100), "recall:0.9", confidence=0.95)
    assert (choice.met, "About 190 more rows" in choice.note) == (False, True)
    note = choose_threshold(*sample(120, 0), "precision:0.9", confidence=0.95).note
    more = int(re.search(r"About ([\d,]+) more", note)[1].replace(",", ""))
    assert choose_threshold(*sample(2 * (120 + more), 0), "precision:0.9", confidence=0.95).met
    assert (
        "too few to estimate" in choose_threshold(*sample(3000, 0, 0), "precision:0.9", confidence=0.95).note
    )


@pytest.mark.parametrize(
    ("rule", "confidence", "cause"), [("f1", 0.95, "applies only to"), ("recall:0.8", 95, "such as 0.95")]
)
def test_an_invalid_confidence_is_rejected(rule, confidence, cause):
    with pytest.raises(ValueError, match=cause):
        choose_threshold([0, 1], [0.1, 0.9], rule, confidence=confidence)


@pytest.mark.parametrize(("successes", "minimum"), [(900, 0.999), (8, 0.9)])
def test_a_perfect_run_at_the_top_gets_an_estimate_of_the_data_needed(successes, minimum):
    truth, scores = np.arange(successes + 100) < successes, -np.arange(successes + 100.0)
    few, many = (
        choose_threshold(
            truth, scores, f"precision:{minimum}", confidence=0.95, sample_count=[times] * len(truth)
        )
        for times in (1, 10)
    )
    assert (few.met, many.met) == (False, True)
    assert "too few to estimate" not in few.note
