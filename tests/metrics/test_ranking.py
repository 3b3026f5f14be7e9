import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from metrics import break_even_point, equal_error_rate, partial_auc_score, pr_auc_score
from metrics.counts import Counts
from metrics.ranking import Ranking, average_precision, break_even, pr_auc, pr_points, roc_auc, roc_points
from tests.metrics import references
from tests.metrics.problems import KINDS, problem

pytestmark = pytest.mark.filterwarnings("error")


def ranked(truth, scores):
    return Ranking.of(np.array(truth, dtype=bool), np.array(scores, dtype=float))


@pytest.mark.parametrize("weights", [None, np.resize([1.0, 0, 2], 200)])
def test_counts_at_any_threshold_equal_a_direct_count_for_extreme_scores(weights):
    random = np.random.default_rng(0)
    extreme = [-np.inf, -1e308, -1, -5e-324, -0.0, 0.0, 5e-324, 0.3, np.nextafter(0.3, 1), 1e308, np.inf]
    truth, scores = random.random(200) < 0.4, random.choice(extreme, 200)
    ranking = Ranking.of(truth, scores, weights)
    assert ranking.thresholds.tolist() == sorted(set(extreme), reverse=True)
    for threshold in [*extreme, 0.1, -7]:
        assert ranking.counts_at(threshold) == Counts.of(truth, scores >= threshold, weights)


def test_sorting_does_not_modify_the_input_arrays():
    truth, scores, weights = np.array([True, False, True]), np.array([-1.0, 2, 0]), np.array([1.0, 2, 3])
    Ranking.of(truth, scores), Ranking.of(truth, scores, weights)
    assert (truth.tolist(), scores.tolist(), weights.tolist()) == ([True, False, True], [-1, 2, 0], [1, 2, 3])


def test_break_even_inside_a_tie_is_interpolated():
    assert break_even_point([1, 1, 0, 0], [0.9, 0.5, 0.5, 0.1]) == (0.75, 0.5, False)


def test_break_even_is_not_the_zero_at_the_top_of_a_ranking():
    assert break_even_point([0, 1, 1, 1, 0], [5, 4, 3, 2, 1]) == (2 / 3, 3, True)


def test_break_even_is_exact_although_sums_of_weights_round():
    point = break_even_point([1, 0, 0, 1], [4, 3, 2, 1], sample_weight=[0.4, 0.1, 0.2, 0.3])
    assert point == (pytest.approx(4 / 7), 2, True)


def test_break_even_and_pr_area_equal_brute_force_on_small_tied_rankings():
    random = np.random.default_rng(1)
    for trial in range(200):
        truth, scores = np.append(random.random(7) < 0.4, True), random.integers(-2, 3, 8)
        weights = np.append(random.integers(0, 4, 7), 1) / 4 if trial % 2 else None
        value, threshold, exact = references.break_even(truth, scores, weights)
        assert break_even_point(truth, scores, sample_weight=weights) == (
            pytest.approx(value),
            threshold,
            exact,
        )
        area = pr_auc_score(truth, scores, sample_weight=weights)
        assert area == pytest.approx(references.pr_area(truth, scores, weights))


def test_partial_auc_and_eer_equal_their_references_on_small_tied_rankings():
    random = np.random.default_rng(2)
    for trial in range(200):
        truth, scores = np.append(random.random(10) < 0.4, [True, False]), random.integers(-3, 4, 12)
        weights = {"sample_weight": np.append(random.integers(0, 4, 10), [1, 1]) / 10 if trial % 2 else None}
        max_fpr = random.choice([0.01, 0.25, 0.5, 1])
        assert partial_auc_score(truth, scores, max_fpr=max_fpr, **weights) == pytest.approx(
            roc_auc_score(truth, scores, max_fpr=max_fpr, **weights)
        )
        assert equal_error_rate(truth, scores, **weights) == pytest.approx(
            references.equal_error_rate(truth, scores, **weights), abs=1e-9
        )


@pytest.mark.parametrize(
    ("scores", "area", "rate"), [([4, 3, 2, 1], 1, 0), ([1, 1, 1, 1], 0.5, 0.5), ([1, 2, 3, 4], 9 / 19, 1)]
)
def test_partial_auc_and_eer_of_perfect_constant_and_reversed_scores(scores, area, rate):
    truth = ["spam", "spam", "ham", "ham"]
    assert partial_auc_score(truth, scores) == pytest.approx(area)
    assert equal_error_rate(truth, scores) == rate
    assert equal_error_rate(truth, scores, pos_label="ham") == 1 - rate


@pytest.mark.parametrize("max_fpr", [0, 10, np.nan, None, "0.1"])
def test_an_invalid_limit_of_the_partial_auc_is_rejected(max_fpr):
    with pytest.raises(ValueError, match="max_fpr must be greater than 0"):
        partial_auc_score([0, 1], [1, 2], max_fpr=max_fpr)


def test_a_constant_score_gets_the_chance_level():
    ranking = ranked([1, 0, 0, 0], [3, 3, 3, 3])
    assert (average_precision(ranking), pr_auc(ranking), break_even(ranking).value) == (0.25, 0.25, 0.25)
    assert roc_auc(ranking) == 0.5


@pytest.mark.parametrize("kind", KINDS)
def test_the_drawn_curves_enclose_the_areas_and_pass_through_the_break_even_point(kind):
    rows = problem("binary", kind)
    ranking = Ranking.of(rows.truth, rows.scores, rows.weights)
    (fpr, tpr), (recall, precision) = roc_points(ranking), pr_points(ranking)
    assert (fpr[0], tpr[0], fpr[-1], tpr[-1], recall[0], recall[-1]) == (0, 0, 1, 1, 0, 1)
    assert np.trapezoid(tpr, fpr) == pytest.approx(roc_auc(ranking))
    assert np.diff(recall).min() >= 0
    assert np.trapezoid(precision, recall) == pytest.approx(pr_auc(ranking), abs=1e-4)
    moved = recall > 0
    if value := break_even(ranking).value:
        assert np.interp(0, (recall - precision)[moved], recall[moved]) == pytest.approx(value, abs=1e-3)


def test_the_pr_curve_bends_through_a_tie():
    recall, precision = pr_points(ranked([1, 1] + [0] * 8, [2] + [1] * 9))
    # Halfway through the tie, 1.5 positives are among 5.5 flags. A straight line would give 0.6.
    assert np.interp(0.75, recall, precision) == pytest.approx(1.5 / 5.5, abs=1e-3)


def test_without_positives_there_is_no_curve_and_no_break_even():
    ranking = ranked([0, 0], [1, 2])
    assert [len(axis) for axis in pr_points(ranking)] == [0, 0]
    assert break_even(ranking).value.reason == "there are no positive rows"
