import numpy as np
import pytest

from dashboard.display.thresholds import round_stops, round_values, slider_range, stop_values, threshold_text
from metrics.ranking import Ranking

SCORES = {
    "probabilities": lambda rng, n: rng.beta(0.3, 4, n),
    "logits": lambda rng, n: rng.normal(0, 5, n),
    "crowded at 1": lambda rng, n: 1 - rng.random(n) * 1e-12,
    "tiny": lambda rng, n: rng.random(n) * 1e-30,
    "huge": lambda rng, n: 1e15 + rng.integers(0, 10**6, n),
    "ties": lambda rng, n: rng.integers(0, 5, n) / 4,
    "constant": lambda rng, n: np.full(n, 0.3),
    "infinite": lambda rng, n: np.append(rng.normal(size=n - 2), [np.inf, -np.inf]),
}


def problem(kind, rows):
    rng = np.random.default_rng(7)
    scores = SCORES[kind](rng, rows).astype(float)
    return scores, Ranking.of(rng.random(rows) < 0.3, scores)


@pytest.mark.parametrize("rows", [300, 6000])
@pytest.mark.parametrize("kind", SCORES)
def test_the_printed_threshold_flags_the_same_rows(kind, rows):
    scores, ranking = problem(kind, rows)
    for stop in stop_values(ranking):
        assert np.sum(scores >= float(threshold_text(ranking, stop))) == np.sum(scores >= stop)


@pytest.mark.parametrize("kind", SCORES)
def test_the_track_runs_from_flagging_all_to_flagging_none(kind):
    scores, ranking = problem(kind, 300)
    finite = scores[np.isfinite(scores)]
    for low, *_, high in (slider_range(ranking), round_stops(ranking)):
        assert low <= finite.min() <= finite.max() < high


def test_every_score_is_a_stop_up_to_the_maximum_number_of_stops():
    scores, ranking = problem("logits", 2000)
    assert set(scores) <= set(stop_values(ranking))
    scores, ranking = problem("probabilities", 300_000)
    stops = np.array(stop_values(ranking))
    assert len(stops) <= 2000
    assert np.sum(stops >= np.quantile(scores, 0.999)) > 100


def test_a_long_score_is_shortened_and_a_typed_threshold_is_printed_in_full():
    ranking = Ranking.of(np.array([True, False, False]), np.array([0.8444386731881703, 0.35, 0.2]))
    texts = [threshold_text(ranking, value) for value in (0.8444386731881703, 0.35, 0.123456789)]
    assert texts == ["0.8444", "0.35", "0.123456789"]


def test_round_values_have_no_floating_point_error():
    assert round_values(0.05, 0.75, 7) == [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]
