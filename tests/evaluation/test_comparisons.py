import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as reference

from dashboard.evaluation.comparisons import compare_models
from dashboard.settings import Settings
from dashboard.tasks.registry import evaluate
from tests.rivals import from_arrays, rivals
from tests.shared import shared
from tests.task_files import sample

DEFAULTS = Settings()


def test_three_models_get_procs_p_values_after_holms_correction():
    frame = pd.read_csv(shared("reference/asah.csv"))
    scores = {name: frame[name].to_numpy(float) for name in ("wfns", "s100b", "ndka")}
    tests = compare_models(
        evaluate(from_arrays("binary", (frame.outcome == "Poor").to_numpy(), **scores), DEFAULTS), ["roc_auc"]
    )
    assert [(test.a, test.b) for test in tests] == [("wfns", "s100b"), ("wfns", "ndka"), ("s100b", "ndka")]
    assert [tests[0].p, tests[1].p] == pytest.approx(
        [2 * 0.0271757822291882, 3 * 0.00514557970691098], abs=1e-9
    )
    assert (tests[0].low, tests[0].high) == pytest.approx((0.0104061769564846, 0.174214419249478), abs=1e-9)
    assert [test.significance for test in tests] == [
        "no significant difference",
        "wfns is better",
        "no significant difference",
    ]


def test_mcnemar_tests_each_model_at_its_own_threshold():
    predictions = rivals()
    settings = DEFAULTS.with_threshold("a", None, 0.7).with_threshold("b", None, 0.4)
    a, b = (
        (model.scores >= threshold) == predictions.truth
        for model, threshold in zip(predictions.models, (0.7, 0.4), strict=True)
    )
    (test,) = compare_models(evaluate(predictions, settings), ["accuracy"])
    assert (test.method, test.difference) == ("McNemar", pytest.approx(a.mean() - b.mean()))
    assert test.p == pytest.approx(stats.binomtest(int((a & ~b).sum()), int((a != b).sum())).pvalue)


def test_weights_replace_mcnemar_by_the_bootstrap():
    predictions = replace(rivals(), weight=np.linspace(1, 3, 400))
    a, b = (
        reference.accuracy_score(predictions.truth, m.scores >= 0.5, sample_weight=predictions.weight)
        for m in predictions.models
    )
    (test,) = compare_models(evaluate(predictions, DEFAULTS), ["accuracy"])
    assert (test.method, test.difference) == ("Paired bootstrap", pytest.approx(a - b))


def test_the_lower_loss_wins_and_agrees_with_a_paired_t_test():
    predictions = sample("diabetes")
    expected = stats.ttest_rel(*((model.predicted - predictions.truth) ** 2 for model in predictions.models))
    (test,) = compare_models(evaluate(predictions, DEFAULTS), ["mse"])
    assert (test.low, test.high) == pytest.approx(tuple(expected.confidence_interval()), abs=30)
    assert (test.difference < 0, test.winner) == (True, "ridge")


@pytest.mark.parametrize(
    ("shifts", "expected"),
    [((1, 3), "a is better"), ((-3, -1), "b is better"), ((-1, 1), "significantly different")],
)
def test_a_bias_is_better_only_if_it_is_significantly_nearer_zero(shifts, expected):
    truth, noise, other = np.random.default_rng(0).normal(size=(3, 300))
    predictions = from_arrays("regression", truth, a=truth + noise + shifts[0], b=truth + other + shifts[1])
    assert compare_models(evaluate(predictions, DEFAULTS), ["bias"])[0].significance == expected


def test_models_of_equal_skill_are_rarely_significantly_different():
    tests = []
    for seed in range(60):
        generator = np.random.default_rng(seed)
        truth = generator.random(150) < 0.3
        a, b = truth - 0.5 + generator.normal(size=(2, 150))
        tests += compare_models(
            evaluate(from_arrays("binary", truth, a=a, b=b), DEFAULTS), ["roc_auc", "accuracy"]
        )
    assert sum(bool(test.winner) for test in tests) <= 0.1 * len(tests)


def test_counts_are_not_compared_and_missing_values_are_null():
    tests = compare_models(evaluate(rivals(), Settings(threshold=2.0)), ["tp", "prevalence", "precision"])
    (only,) = json.loads(json.dumps([test.as_json() for test in tests], allow_nan=False))
    assert (only["difference"], only["p"], only["verdict"]) == (None, None, "not tested: no row is flagged")
