"""The calibration maps and their cross-fitting, against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import brier_score_loss, log_loss

from metrics.calibrators import (
    CalibrationSet,
    Isotonic,
    PerClass,
    Sigmoid,
    Temperature,
    best_method,
    cross_fit,
    fit_map,
    stratified_folds,
)
from tests.shared import shared

METHODS = ("sigmoid", "isotonic", "temperature")


class Scores(ClassifierMixin, BaseEstimator):
    """A classifier whose decision function is its input."""

    def fit(self, scores, truth):
        self.classes_ = np.unique(truth)
        return self

    def decision_function(self, scores):
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, scores):
        raise NotImplementedError


def by_scikit_learn(method, truth, scores, weights=None):
    columns = scores.reshape(len(scores), -1)
    calibrated = CalibratedClassifierCV(FrozenEstimator(Scores().fit(columns, truth)), method=method)
    probabilities = calibrated.fit(columns, truth, sample_weight=weights).predict_proba(columns)
    return probabilities[:, 1] if scores.ndim == 1 else probabilities


def binary(rows=600, seed=0):
    random = np.random.default_rng(seed)
    log_odds = random.normal(-1, 1.5, rows)
    return random.random(rows) < expit(log_odds), (2.5 * log_odds + 1).round(1)


def multiclass(rows=600, seed=0):
    random = np.random.default_rng(seed)
    class_logits = random.normal(0, 1.5, (rows, 4))
    return (class_logits + random.gumbel(size=(rows, 4))).argmax(axis=1), 2.5 * class_logits


def sample_for(method, rows=600):
    return multiclass(rows) if method == "temperature" else binary(rows)


@pytest.mark.filterwarnings("ignore:Since .* does not appear to accept sample_weight")
@pytest.mark.parametrize("role", [None, "weight", "count"])
@pytest.mark.parametrize("sample", [binary, multiclass])
@pytest.mark.parametrize("method", METHODS)
def test_a_map_gives_the_probabilities_of_scikit_learn(method, sample, role):
    truth, scores = sample()
    weights = None if role is None else np.random.default_rng(1).integers(1, 5, len(truth)).astype(float)
    ours = fit_map(CalibrationSet(truth, scores, None, **({role: weights} if role else {})), method)(scores)
    # Isotonic outputs stay 0.001 from 0 and 1. Platt's targets ignore weights, and apply to any two classes.
    is_smoothed = method == "isotonic" or (method == "sigmoid" and role == "weight")
    is_smoothed |= (method, sample) == ("temperature", binary)
    expected = by_scikit_learn(method, truth, scores, weights)
    assert ours == pytest.approx(expected, abs=8e-3 if is_smoothed else 1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_a_large_fit_that_starts_from_a_sample_ends_where_scikit_learn_does(method):
    truth, scores = sample_for(method, 60_000)
    ours = fit_map(CalibrationSet(truth, scores, None), method)(scores)
    tolerance = 1.001e-3 if method == "isotonic" else 1e-4
    assert np.abs(ours - by_scikit_learn(method, truth, scores)).max() < tolerance


def test_weighted_isotonic_regression_is_exact_inside_its_margins_and_between_its_points():
    (truth, scores), weights = binary(), np.random.default_rng(2).random(600)
    theirs = IsotonicRegression(out_of_bounds="clip").fit(scores, truth, weights)
    ours, grid = fit_map(CalibrationSet(truth, scores, None, weights), "isotonic"), np.linspace(-20, 20, 999)
    assert ours(scores) == pytest.approx(theirs.predict(scores).clip(1e-3, 1 - 1e-3), abs=1e-9)
    assert ours(grid) == pytest.approx(theirs.predict(grid), abs=1.001e-3)


@pytest.mark.parametrize("maximum", [1.0, 100.0])
def test_probabilities_and_percentages_are_calibrated_on_their_logits(maximum):
    truth, scores = binary()
    given = maximum * expit(scores)
    ours = fit_map(CalibrationSet(truth, given, maximum), "sigmoid")(given)
    assert ours == pytest.approx(by_scikit_learn("sigmoid", truth, logit(given / maximum)), abs=1e-4)
    truth, scores = multiclass()
    given = maximum * softmax(scores, axis=1)
    ours = fit_map(CalibrationSet(truth, given, maximum), "temperature")(given)
    assert ours == pytest.approx(by_scikit_learn("temperature", truth, scores), abs=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_counts_are_repeated_rows_and_the_scale_of_weights_does_not_matter(method):
    truth, scores = sample_for(method, 200)
    times = np.random.default_rng(3).integers(0, 4, 200)
    repeated = fit_map(CalibrationSet(truth.repeat(times), scores.repeat(times, axis=0), None), method)
    counted = fit_map(CalibrationSet(truth, scores, None, count=times.astype(float)), method)
    assert counted(scores) == pytest.approx(repeated(scores), abs=1e-8)
    small, large = (fit_map(CalibrationSet(truth, scores, None, times * by), method) for by in (1e-9, 1e9))
    assert small(scores) == pytest.approx(large(scores), abs=1e-7)


def test_isotonic_regression_on_the_other_folds_gives_the_known_brier_score():
    rows = pd.read_csv(shared("jobs/cross-validation.csv"))
    data = CalibrationSet(rows.y_true.to_numpy() == 1, rows.nb_proba.to_numpy(), 1.0)
    probabilities = cross_fit(data, "isotonic", rows.fold.to_numpy())
    assert brier_score_loss(rows.y_true, probabilities) == pytest.approx(0.10966, abs=1e-5)


@pytest.mark.parametrize("method", METHODS)
def test_a_label_never_changes_the_score_of_its_own_row(method):
    (truth, scores), folds = sample_for(method, 60), np.arange(60) % 3
    before = cross_fit(CalibrationSet(truth, scores, None), method, folds)
    others_moved = 0
    for row in range(60):
        changed = truth.copy()
        changed[row] = not truth[row]
        after = cross_fit(CalibrationSet(changed, scores, None), method, folds)
        assert np.array_equal(after[folds == folds[row]], before[folds == folds[row]])
        others_moved += not np.array_equal(after, before)
    assert others_moved > 50


@pytest.mark.parametrize(
    ("chance", "expected"),
    [(lambda x: expit(x - 1), "sigmoid"), (lambda x: 0.1 + 0.8 * (x > 0.5), "isotonic")],
)
def test_auto_picks_the_method_with_the_lower_cross_validated_log_loss(chance, expected):
    random = np.random.default_rng(4)
    scores, folds = random.normal(size=2000), np.arange(2000) % 5
    data = CalibrationSet(random.random(2000) < chance(scores), scores, None)
    fitted = {method: cross_fit(data, method, folds) for method in ("sigmoid", "isotonic")}
    assert min(fitted, key=lambda method: log_loss(data.truth, fitted[method])) == expected
    assert best_method(data, fitted.__getitem__) == expected


def test_folds_keep_clusters_whole_and_share_out_the_positives():
    random = np.random.default_rng(5)
    clusters, truth = random.integers(0, 80, 500), np.arange(500) < 10
    assert (pd.Series(stratified_folds(truth, clusters, 5)).groupby(clusters).nunique() == 1).all()
    assert list(np.bincount(stratified_folds(truth, None, 5)[truth])) == [2] * 5


@pytest.mark.parametrize("method", METHODS)
def test_cross_fitted_scores_do_not_depend_on_the_order_of_the_rows(method):
    truth, scores = sample_for(method)

    def calibrated(order):
        folds = stratified_folds(truth[order], None, 5, scores[order])
        return np.sort(cross_fit(CalibrationSet(truth[order], scores[order], None), method, folds), axis=0)

    assert calibrated(np.random.default_rng(6).permutation(600)) == pytest.approx(calibrated(np.arange(600)))


TRUTH = np.arange(20) % 2 == 0
RISING = np.linspace(0.05, 0.95, 20)
AWKWARD = {
    "constant": (TRUTH, np.full(20, 0.3), 1.0),
    "separated": (RISING > 0.5, RISING, 1.0),
    "reversed": (RISING < 0.5, RISING, 1.0),
    "only 0 and 1": (TRUTH, (np.arange(20) % 4 < 3).astype(float), 1.0),
    "infinite": (TRUTH, np.r_[np.inf, -np.inf, -np.inf, RISING[3:]], None),
    "all infinite": (TRUTH, np.where(TRUTH, np.inf, -np.inf), None),
    "huge": (TRUTH, 1e100 * RISING, None),
    "tiny": (TRUTH, 1e-100 * RISING, None),
    "one positive": (np.arange(20) == 7, RISING, 1.0),
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_scores_give_probabilities_and_isotonic_ones_are_never_0_or_1(case, method):
    probabilities = cross_fit(CalibrationSet(*AWKWARD[case]), method, np.arange(20) // 4)
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    if method == "isotonic":
        assert probabilities.min() > 0 and probabilities.max() < 1


@pytest.mark.parametrize("fitted", [Temperature(1.7, 1.0), PerClass((Sigmoid(0.7, 0.1, 1.0),) * 4, True)])
def test_the_order_of_the_other_classes_does_not_break_a_tie(fitted):
    scores = softmax(multiclass(200)[1], axis=1)
    assert np.array_equal(fitted(scores)[:, 0], fitted(scores[:, [0, 3, 2, 1]])[:, 0])


def test_a_sigmoid_turns_reversed_scores_round():
    truth, scores = binary()
    forward, backward = (fit_map(CalibrationSet(truth, sign * scores, None), "sigmoid") for sign in (1, -1))
    assert backward(-scores) == pytest.approx(forward(scores))


def test_a_model_with_no_errors_on_a_few_rows_does_not_become_certain():
    scores = multiclass(30)[1]
    fitted = fit_map(CalibrationSet(scores.argmax(axis=1), scores, None), "temperature")
    assert fitted(np.array([[0.5, 0.0, -9.0, -9.0]]))[0, 1] > 0.01


def test_a_class_with_a_logit_of_minus_infinity_does_not_change_the_temperature():
    truth, scores = multiclass()
    padded = np.column_stack([scores, np.full(600, -np.inf)])
    with_it, without = (fit_map(CalibrationSet(truth, x, None), "temperature") for x in (padded, scores))
    assert with_it.temperature == pytest.approx(without.temperature)


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        (Isotonic, ((0.5, 0.5), (0.1, 0.2))),
        (Isotonic, ((0.1, 0.5), (0.3, 0.2))),
        (Isotonic, ((0.1, 0.5), (0.3, 1.2))),
        (Temperature, (0.0, None)),
        (Sigmoid, (1.0, 0.0, 0.0)),
        (PerClass, ((), True)),
    ],
)
def test_a_map_that_gives_no_probabilities_is_rejected(kind, fields):
    with pytest.raises(ValueError, match=r"map|temperature"):
        kind(*fields)
