"""Results that other projects publish for their data, and edge cases computed with exact fractions."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import metrics
from tests.shared import shared


def reference(name):
    return pd.read_csv(shared(f"reference/{name}.csv"))


def test_two_class_example_matches_the_yardstick_package():
    rows = reference("two_class_example")
    assert round(metrics.accuracy_score(rows.truth, rows.predicted), 3) == 0.838
    assert round(metrics.cohen_kappa_score(rows.truth, rows.predicted), 3) == 0.675
    assert round(metrics.roc_auc_score(rows.truth, rows.Class1, pos_label="Class1"), 3) == 0.939


def test_multiclass_precision_matches_the_yardstick_package():
    rows = reference("hpc_cv")
    result = [metrics.precision_score(rows.obs, rows.pred, average=how) for how in ("macro", "micro")]
    assert result == pytest.approx([0.631, 0.709], abs=5e-4)


def test_hand_till_auc_with_unsorted_columns_matches_the_yardstick_package():
    folds = [fold for _, fold in reference("hpc_cv").groupby("Resample")]
    result = [
        metrics.roc_auc_score(fold.obs, fold[["VF", "F", "M", "L"]], multi_class="ovo") for fold in folds
    ]
    published = [0.813, 0.817, 0.869, 0.849, 0.811, 0.836, 0.825, 0.846, 0.828, 0.812]
    assert result == pytest.approx(published, abs=5e-4)


def test_auc_matches_proc():
    rows = reference("asah")
    assert metrics.roc_auc_score(rows.outcome, rows.ndka) == pytest.approx(0.611957994579946, abs=1e-14)


def test_solubility_has_no_rmsle_and_otherwise_agrees_with_scikit_learn():
    rows = reference("solubility_test")
    arrays = rows.solubility, rows.prediction
    assert "-1 or less" in metrics.root_mean_squared_log_error(*arrays).reason
    for name in ("root_mean_squared_error", "mean_absolute_error", "median_absolute_error", "r2_score"):
        assert getattr(metrics, name)(*arrays) == pytest.approx(getattr(sk, name)(*arrays))


def test_edge_cases_match_their_exact_values():
    cases = [case for case in json.loads(shared("cases/expected.json").read_text("utf-8")) if "call" in case]
    assert cases
    for case in cases:
        call = case["call"]
        args = call["args"] if "args" in call else eval(call["generate"], {"np": np, "__builtins__": {}})
        value = getattr(metrics, call["function"])(*args, **call["kwargs"])
        if case["expect"] is None:
            assert metrics.reason_of(value), case["about"]
        else:
            assert value == pytest.approx(case["expect"], abs=case.get("tolerance", 1e-12)), case["about"]
