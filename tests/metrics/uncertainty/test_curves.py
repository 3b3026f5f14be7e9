import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_curve

from metrics.ranking import Ranking
from metrics.uncertainty import Tally, curve_bands, dominance_ranges, rank_steps


def ranked(order):
    truth = np.array([row == "+" for row in order])
    return Ranking.of(truth, -np.arange(len(truth)))


def test_a_dominating_curve_is_better_in_every_range():
    assert dominance_ranges(ranked("++-+--"), ranked("+-+-+-")) == [(pytest.approx(1 / 3), 1, True)]


def test_crossing_curves_are_each_better_in_one_range():
    assert dominance_ranges(ranked("+--+"), ranked("-++-")) == [(0, 0.5, True), (0.5, 1, False)]


def test_identical_curves_tie_despite_rounding_in_the_weights():
    generator = np.random.default_rng(0)
    truth, scores, weights = (
        generator.random(500) < 0.5,
        generator.integers(9, size=500),
        generator.random(500),
    )
    assert (
        dominance_ranges(
            Ranking.of(truth, scores, weights), Ranking.of(truth[::-1], scores[::-1], weights[::-1])
        )
        == []
    )


def test_curves_can_cross_inside_a_tie():
    constant = Ranking.of(np.array([True, True, False, False]), np.zeros(4))
    assert dominance_ranges(constant, ranked("-++-")) == [(0, 0.5, True), (0.5, 1, False)]


@pytest.mark.parametrize("seed", range(10))
def test_dominance_ranges_agree_with_scikit_learns_curves(seed):
    generator = np.random.default_rng(seed)
    truth = generator.random(80) < 0.4
    scores = [np.round(truth + generator.normal(size=80), seed % 3) for _ in range(2)]
    result = dominance_ranges(*(Ranking.of(truth, model_scores) for model_scores in scores))
    recalls = generator.random(300)
    a, b = (np.interp(recalls, *roc_curve(truth, model_scores)[1::-1]) for model_scores in scores)
    for recall, gap in zip(recalls, b - a, strict=True):
        if abs(gap) > 1e-9:
            assert [lead.first for lead in result if lead.start <= recall <= lead.end] == [gap > 0]


def test_bands_cover_the_true_curves_at_most_points_and_are_not_too_wide():
    generator, coverage = np.random.default_rng(0), []
    for _ in range(20):
        truth = generator.random(500) < 0.3
        roc, pr = curve_bands(Tally.of([truth, rank_steps(truth, truth + generator.normal(size=500))]), 100)
        recall = stats.norm.sf(stats.norm.isf(roc.x) - 1)
        precision = 0.3 * pr.x / (0.3 * pr.x + 0.7 * stats.norm.sf(stats.norm.isf(pr.x) + 1))
        for band, curve in ((roc, recall), (pr, precision)):
            coverage.append(np.mean((band.low <= curve) & (curve <= band.high)))
            assert (band.high > band.low).all()
            assert np.median(band.high - band.low) < 0.3
    assert min(np.mean(coverage[::2]), np.mean(coverage[1::2])) > 0.9
