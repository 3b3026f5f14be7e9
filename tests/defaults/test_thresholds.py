"""Thresholds that come from saved settings, a validation file or a validation set."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from tests.command import run, scored
from tests.defaults.test_checks import EASY
from tests.intake.synthetic import SIZE, fold, ids, p, p2, y

ROWS = pd.DataFrame({"y_true": y, "y_prob": p})


def codes(*arguments):
    return [finding["code"] for finding in scored(*arguments)["findings"]]


@pytest.mark.parametrize(
    ("scores", "threshold", "is_off_scale"),
    [(100 * p, 0.5, True), (300 + 500 * p, 0.3, True), (p, 50, True), (100 * p, 50, False), (p, 0.5, False)],
)
def test_check_rejects_a_saved_threshold_on_another_scale(save, tmp_path, scores, threshold, is_off_scale):
    settings = tmp_path / "settings.json"
    settings.write_text(json.dumps({"format": "breakeven-settings", "version": 1, "threshold": threshold}))
    arguments = (save(y_true=y, probability=scores), "--settings", settings)
    assert scored(*arguments)["models"]["probability"]["threshold"] == threshold
    assert ("threshold-off-scale" in codes(*arguments)) == is_off_scale
    assert run("score", *arguments, "--require", "recall>=0")[0] == (2 if is_off_scale else 0)
    assert run("score", *arguments, "--require", "recall>=0", "--threshold", threshold)[0] == 0
    assert run("score", *arguments, "--require", "roc_auc>0.5")[0] == 0


def f1_after_tuning(validation, rows):
    thresholds = np.unique(validation.y_prob)[::-1]
    threshold = max(
        thresholds, key=lambda threshold: f1_score(validation.y_true, validation.y_prob >= threshold)
    )
    return f1_score(rows.y_true, rows.y_prob >= threshold)


@pytest.mark.parametrize("has_dataset_column", [False, True])
def test_validation_file_applies_to_every_run(save, has_dataset_column):
    datasets = {"a": ROWS.assign(dataset="a"), "b": ROWS.assign(dataset="b", y_prob=p2 / 2)}
    runs = [rows[start : start + 100].assign(seed=start) for rows in datasets.values() for start in (0, 100)]
    validation = {name: rows[200:] if has_dataset_column else ROWS[200:] for name, rows in datasets.items()}
    other = save(*(validation.values() if has_dataset_column else [ROWS[200:]]), name="validation.csv")
    result = scored(save(*runs), "--tune-file", other, "--threshold", "f1")
    expected = [f1_after_tuning(validation[rows.dataset.iloc[0]], rows) for rows in runs]
    assert [entry["metrics"]["f1"] for entry in result["runs"]] == pytest.approx(expected)
    assert result["models"]["y_prob"]["metrics"]["f1"] == pytest.approx(expected[0])


def test_one_dataset_can_be_the_validation_set_for_the_others(save):
    a, b, c = (ROWS[100 * index : 100 * index + 100].assign(dataset=name) for index, name in enumerate("abc"))
    result = scored(save(a, b, c), "--tune-on", "dataset=a", "--threshold", "f1")
    expected = [f1_after_tuning(a, rows) for rows in (b, c)]
    assert [entry["metrics"]["f1"] for entry in result["runs"]] == pytest.approx(expected)


def ranked(rows):
    return rows.assign(y_prob=rows.y_prob.rank(method="first", pct=True))


@pytest.mark.parametrize(
    ("rows", "validation", "status"),
    [
        (ROWS, ROWS, 2),
        (ROWS.round(1), ROWS.round(1)[::-1], 2),
        (ROWS[:200], ROWS[100:], 2),
        (ROWS[:150], ROWS[150:], 0),
        (ROWS[:150].round(2), ROWS[150:].round(2), 0),
        (ranked(ROWS[:150]), ranked(ROWS[150:]), 0),
    ],
)
def test_check_rejects_a_validation_set_that_copies_the_test_set(save, rows, validation, status):
    files = (save(rows), "--tune-file", save(validation, name="validation.csv"))
    assert run("score", *files, "--threshold", "f1", *EASY)[0] == status


def test_cases_shared_between_folds_matter_only_if_a_threshold_is_tuned(save):
    splits = np.array(["test", "val", "train", "train", "train"])
    file = save(*(ROWS.assign(id=ids, fold=index, split=splits[(fold + index) % 5]) for index in range(5)))
    assert scored(file)["rows"] == SIZE
    assert {"ids-on-both-sides", "units"}.isdisjoint(codes(file))
    assert "ids-on-both-sides" in codes(file, "--threshold", "f1")
    assert run("score", file, "--threshold", "f1", *EASY)[0] == 2
