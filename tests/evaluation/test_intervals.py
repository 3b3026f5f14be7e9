from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as reference

from dashboard.settings import Settings
from dashboard.tasks.common.threshold_slider import confidence_bands
from dashboard.tasks.registry import evaluate
from tests.rivals import from_arrays, rivals
from tests.task_files import sample

DEFAULTS = Settings()
BINARY_KEYS = ["precision", "accuracy", "f1", "mcc", "roc_auc", "average_precision", "bep", "log_loss"]


def first_model_intervals(predictions, keys, settings=DEFAULTS):
    return evaluate(predictions, settings).intervals(keys)


@pytest.mark.parametrize("name", ["twenty", "digits", "topics", "diabetes", "wine", "translations"])
def test_every_interval_has_width_contains_its_value_and_stays_in_range(name):
    evaluation = evaluate(sample(name), DEFAULTS)
    offered = [metric for metric in evaluation.available_metrics.values() if not metric.on_request]
    keys = [metric.key for metric in offered]
    values, intervals = evaluation.values(keys), evaluation.intervals(keys)
    no_interval = {"tp", "fp", "fn", "tn", "max_error", "ece"}
    no_interval |= {"majority_accuracy", "entropy_true", "entropy_predicted"}
    assert {key for key in keys if not intervals[key]} <= no_interval
    for metric in offered:
        if interval := intervals[metric.key]:
            assert metric.range[0] <= interval.low <= values[metric.key] <= interval.high <= metric.range[1]
            assert interval.low < interval.high


@pytest.mark.parametrize("threshold", [0.3, 0.6])
def test_a_proportion_gets_wilsons_interval_at_the_models_threshold(threshold):
    predictions = rivals()
    flagged = predictions.models[0].scores >= threshold
    expected = stats.binomtest(int(predictions.truth[flagged].sum()), int(flagged.sum()))
    interval = first_model_intervals(predictions, ["precision"], Settings(threshold=threshold))["precision"]
    assert (interval.low, interval.high) == pytest.approx(tuple(expected.proportion_ci(method="wilson")))


@pytest.mark.parametrize(
    ("name", "key", "metric"),
    [
        ("diabetes", "mae", lambda truth, model: reference.mean_absolute_error(truth, model.predicted)),
        (
            "churn",
            "average_precision",
            lambda truth, model: reference.average_precision_score(truth, model.scores),
        ),
    ],
)
def test_a_bootstrap_interval_is_close_to_a_plain_loop_over_scikit_learn(name, key, metric):
    predictions = sample(name)
    resamples = np.random.default_rng(0).integers(len(predictions), size=(400, len(predictions)))
    low, high = np.percentile(
        [metric(predictions.truth[r], predictions.models[0].take(r)) for r in resamples], [2.5, 97.5]
    )
    interval = first_model_intervals(predictions, [key])[key]
    assert (interval.low, interval.high) == pytest.approx((low, high), abs=0.15 * (high - low))


def test_a_count_gives_the_intervals_of_the_repeated_rows_and_a_weight_wider_ones():
    plain = rivals(200)
    amounts = np.random.default_rng(0).integers(1, 9, len(plain))
    repeated = first_model_intervals(plain.take(np.repeat(np.arange(len(plain)), amounts)), BINARY_KEYS)
    assert first_model_intervals(replace(plain, count=amounts.astype(float)), BINARY_KEYS) == repeated
    for key, weighted in first_model_intervals(
        replace(plain, weight=amounts.astype(float)), BINARY_KEYS
    ).items():
        assert weighted.high - weighted.low > 1.7 * (repeated[key].high - repeated[key].low)


def test_an_interval_does_not_depend_on_what_else_is_requested():
    assert (
        first_model_intervals(rivals(), ["bep"])["bep"] == first_model_intervals(rivals(), BINARY_KEYS)["bep"]
    )


def test_a_moved_threshold_resamples_the_decisions_but_not_the_ranking():
    predictions, steps = rivals(), []
    first_model_intervals(predictions, ["f1", "bep"])
    for keys in (["bep"], ["f1"]):
        evaluate(predictions, Settings(threshold=0.2)).intervals(keys, lambda *step: steps.append(step))
        assert bool(steps) == (keys == ["f1"])


def test_one_positive_row_gives_no_interval_and_no_band():
    predictions = from_arrays("binary", np.arange(60) == 50, a=np.linspace(0, 1, 60))
    assert {interval.reason for interval in first_model_intervals(predictions, BINARY_KEYS).values()} == {
        "there is only one positive row"
    }
    assert confidence_bands(evaluate(predictions, DEFAULTS)) == "there is only one positive row"


@pytest.mark.parametrize(("positives", "warned"), [(49, True), (50, False)])
def test_fewer_than_fifty_positives_bring_a_warning(positives, warned):
    predictions = from_arrays("binary", np.arange(500) < positives, a=np.linspace(0, 1, 500))
    texts = [finding.text for finding in evaluate(predictions, DEFAULTS).findings_on("intervals")]
    warning = "With only 49 positives, the confidence intervals are wide and approximate."
    assert texts == ([warning] if warned else [])


def test_a_perfect_classifier_has_an_interval_of_nonzero_width():
    truth = np.arange(100) < 30
    for key, interval in first_model_intervals(
        from_arrays("binary", truth, a=truth * 1.0), ["f1", "mcc", "recall", "roc_auc"]
    ).items():
        assert 0.8 < interval.low < interval.high == 1, key


def test_an_undefined_metric_passes_on_its_reason():
    assert (
        first_model_intervals(rivals(), ["precision"], Settings(threshold=2.0))["precision"].reason
        == "no row is flagged"
    )


def test_pair_counting_metrics_have_no_interval_with_weights():
    predictions = sample("wine")
    intervals = first_model_intervals(
        replace(predictions, weight=np.arange(len(predictions)) % 3 + 1.0), ["ari", "nmi"]
    )
    assert "with sample weights" in intervals["ari"].reason
    assert intervals["nmi"]


def test_nmi_has_no_interval_where_most_cells_hold_one_row():
    truth, clusters = np.random.default_rng(0).integers(30, size=(2, 500))
    intervals = first_model_intervals(from_arrays("clustering", truth, a=clusters), ["nmi", "ari"])
    assert "combinations have only one row" in intervals["nmi"].reason
    assert intervals["ari"].low < 0 < intervals["ari"].high
