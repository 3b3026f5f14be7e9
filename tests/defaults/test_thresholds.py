"""Thresholds that come from elsewhere: from saved settings, a tuning file, or a validation set."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from tests.command import run, scored
from tests.defaults.test_checks import EASY
from tests.intake.made import SIZE, fold, ids, p, p2, y

ROWS = pd.DataFrame({"y_true": y, "y_prob": p})


def codes(*arguments):
    return [finding["code"] for finding in scored(*arguments)["findings"]]


@pytest.mark.parametrize(
    ("scores", "threshold", "is_off"),
    [(100 * p, 0.5, True), (300 + 500 * p, 0.3, True), (p, 50, True), (100 * p, 50, False), (p, 0.5, False)],
)
def test_a_check_refuses_a_saved_threshold_for_another_scale(save, tmp_path, scores, threshold, is_off):
    settings = tmp_path / "settings.json"
    settings.write_text(json.dumps({"format": "breakeven-settings", "version": 1, "threshold": threshold}))
    given = (save(y_true=y, probability=scores), "--settings", settings)
    assert scored(*given)["models"]["probability"]["threshold"] == threshold
    assert ("threshold-off-scale" in codes(*given)) == is_off
    assert run("score", *given, "--require", "recall>=0")[0] == (2 if is_off else 0)
    assert run("score", *given, "--require", "recall>=0", "--threshold", threshold)[0] == 0
    assert run("score", *given, "--require", "roc_auc>0.5")[0] == 0


def f1_after_tuning(tuning, rows):
    cuts = np.unique(tuning.y_prob)[::-1]
    threshold = max(cuts, key=lambda cut: f1_score(tuning.y_true, tuning.y_prob >= cut))
    return f1_score(rows.y_true, rows.y_prob >= threshold)


@pytest.mark.parametrize("names_the_data_set", [False, True])
def test_a_tuning_file_serves_every_run(save, names_the_data_set):
    sets = {"a": ROWS.assign(dataset="a"), "b": ROWS.assign(dataset="b", y_prob=p2 / 2)}
    runs = [rows[start : start + 100].assign(seed=start) for rows in sets.values() for start in (0, 100)]
    tuning = {name: rows[200:] if names_the_data_set else ROWS[200:] for name, rows in sets.items()}
    other = save(*(tuning.values() if names_the_data_set else [ROWS[200:]]), name="tuning.csv")
    result = scored(save(*runs), "--tune-file", other, "--threshold", "f1")
    expected = [f1_after_tuning(tuning[rows.dataset.iloc[0]], rows) for rows in runs]
    assert [each["metrics"]["f1"] for each in result["runs"]] == pytest.approx(expected)
    assert result["models"]["y_prob"]["metrics"]["f1"] == pytest.approx(expected[0])


def test_one_data_set_can_tune_the_others(save):
    a, b, c = (ROWS[100 * at : 100 * at + 100].assign(dataset=name) for at, name in enumerate("abc"))
    result = scored(save(a, b, c), "--tune-on", "dataset=a", "--threshold", "f1")
    expected = [f1_after_tuning(a, rows) for rows in (b, c)]
    assert [each["metrics"]["f1"] for each in result["runs"]] == pytest.approx(expected)


def ranked(rows):
    return rows.assign(y_prob=rows.y_prob.rank(method="first", pct=True))


@pytest.mark.parametrize(
    ("rows", "tuning", "status"),
    [
        (ROWS, ROWS, 2),
        (ROWS.round(1), ROWS.round(1)[::-1], 2),
        (ROWS[:200], ROWS[100:], 2),
        (ROWS[:150], ROWS[150:], 0),
        (ROWS[:150].round(2), ROWS[150:].round(2), 0),
        (ranked(ROWS[:150]), ranked(ROWS[150:]), 0),
    ],
)
def test_a_check_refuses_tuning_rows_that_copy_the_checked_rows(save, rows, tuning, status):
    files = (save(rows), "--tune-file", save(tuning, name="tuning.csv"))
    assert run("score", *files, "--threshold", "f1", *EASY)[0] == status


def test_cases_that_folds_share_matter_only_once_a_threshold_is_tuned(save):
    splits = np.array(["test", "val", "train", "train", "train"])
    file = save(*(ROWS.assign(id=ids, fold=at, split=splits[(fold + at) % 5]) for at in range(5)))
    assert scored(file)["rows"] == SIZE
    assert {"ids-on-both-sides", "units"}.isdisjoint(codes(file))
    assert "ids-on-both-sides" in codes(file, "--threshold", "f1")
    assert run("score", file, "--threshold", "f1", *EASY)[0] == 2
