import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as reference

from dashboard.evaluation.comparisons import comparisons
from dashboard.settings import Settings
from dashboard.tasks.registry import evaluate
from tests.rivals import from_arrays, rivals
from tests.shared import shared
from tests.task_files import sample

USUAL = Settings()


def test_three_models_get_procs_p_values_after_holms_correction():
    frame = pd.read_csv(shared("reference/asah.csv"))
    scores = {name: frame[name].to_numpy(float) for name in ("wfns", "s100b", "ndka")}
    found = comparisons(
        evaluate(from_arrays("binary", (frame.outcome == "Poor").to_numpy(), **scores), USUAL), ["roc_auc"]
    )
    assert [(each.a, each.b) for each in found] == [("wfns", "s100b"), ("wfns", "ndka"), ("s100b", "ndka")]
    assert [found[0].p, found[1].p] == pytest.approx(
        [2 * 0.0271757822291882, 3 * 0.00514557970691098], abs=1e-9
    )
    assert (found[0].low, found[0].high) == pytest.approx((0.0104061769564846, 0.174214419249478), abs=1e-9)
    assert [each.verdict for each in found] == ["too close to call", "wfns is better", "too close to call"]


def test_mcnemar_judges_each_model_at_its_own_threshold():
    predictions = rivals()
    settings = USUAL.with_threshold("a", None, 0.7).with_threshold("b", None, 0.4)
    a, b = (
        (model.scores >= cut) == predictions.truth
        for model, cut in zip(predictions.models, (0.7, 0.4), strict=True)
    )
    (found,) = comparisons(evaluate(predictions, settings), ["accuracy"])
    assert (found.method, found.difference) == ("McNemar", pytest.approx(a.mean() - b.mean()))
    assert found.p == pytest.approx(stats.binomtest(int((a & ~b).sum()), int((a != b).sum())).pvalue)


def test_weights_replace_mcnemar_by_the_bootstrap():
    predictions = replace(rivals(), weight=np.linspace(1, 3, 400))
    a, b = (
        reference.accuracy_score(predictions.truth, m.scores >= 0.5, sample_weight=predictions.weight)
        for m in predictions.models
    )
    (found,) = comparisons(evaluate(predictions, USUAL), ["accuracy"])
    assert (found.method, found.difference) == ("Paired bootstrap", pytest.approx(a - b))


def test_the_lower_loss_wins_and_agrees_with_a_paired_t_test():
    predictions = sample("diabetes")
    expected = stats.ttest_rel(*((model.predicted - predictions.truth) ** 2 for model in predictions.models))
    (found,) = comparisons(evaluate(predictions, USUAL), ["mse"])
    assert (found.low, found.high) == pytest.approx(tuple(expected.confidence_interval()), abs=30)
    assert (found.difference < 0, found.winner) == (True, "ridge")


@pytest.mark.parametrize(
    ("shifts", "said"), [((1, 3), "a is better"), ((-3, -1), "b is better"), ((-1, 1), "they differ")]
)
def test_a_bias_is_better_only_where_it_is_surely_nearer_zero(shifts, said):
    truth, noise, other = np.random.default_rng(0).normal(size=(3, 300))
    predictions = from_arrays("regression", truth, a=truth + noise + shifts[0], b=truth + other + shifts[1])
    assert comparisons(evaluate(predictions, USUAL), ["bias"])[0].verdict == said


def test_models_of_equal_skill_are_seldom_called_different():
    calls = []
    for seed in range(60):
        generator = np.random.default_rng(seed)
        truth = generator.random(150) < 0.3
        a, b = truth - 0.5 + generator.normal(size=(2, 150))
        calls += comparisons(evaluate(from_arrays("binary", truth, a=a, b=b), USUAL), ["roc_auc", "accuracy"])
    assert sum(bool(call.winner) for call in calls) <= 0.1 * len(calls)


def test_counts_are_not_compared_and_what_is_missing_is_null():
    found = comparisons(evaluate(rivals(), Settings(threshold=2.0)), ["tp", "prevalence", "precision"])
    (only,) = json.loads(json.dumps([each.as_json() for each in found], allow_nan=False))
    assert (only["difference"], only["p"], only["verdict"]) == (None, None, "no test: no row is flagged")
