"""With no options, each file in ../shared/defaults gives its known result or a question."""

import json
import shlex

import duckdb
import pandas as pd
import polars as pl
import pytest

import breakeven
from tests.command import run, scored
from tests.shared import shared

RESULTS = {
    "train-and-test.csv": ("roc_auc", 0.7158, 200, 0.9739),
    "validation-and-test.csv": ("roc_auc", 0.5772, 300, 0.7782),
    "two-datasets.csv": ("roc_auc", 0.3666, 400, 0.8800),
    "counts.csv": ("accuracy", 0.9960, 4, 0.5),
    "sample-weight.csv": ("ece", 0.1675, 300, 0.037),
    "repeated-rows.csv": ("accuracy", 0.7000, 100, 0.5385),
    "forecast-quantiles.csv": ("mae", 5.92, 56, 9.51),
}
"""Each entry has the metric, its value, the row count, and the value when the default is undone."""
QUESTIONS = {
    "blank-answers.csv": ("--missing wrong", "accuracy", 0.5700),
    "unnamed-positive.csv": ("--positive approved", "roc_auc", 0.9760),
    "anomaly-minus-one.csv": ("--minus-one 1", "accuracy", 0.9000),
    "confidence-only.csv": ("--score confidence", "roc_auc", 0.484),
}


def file(name):
    return shared(f"defaults/{name}")


def first(result):
    return next(iter(result["models"].values()))


def as_printed(value):
    return pytest.approx(value, abs=5e-3 if value > 1 else 5e-4)


@pytest.mark.parametrize("name", RESULTS)
def test_default_gives_the_correct_result_and_its_option_undoes_it(name):
    key, correct, rows, undone = RESULTS[name]
    result = scored(file(name))
    assert (first(result)["metrics"][key], result["rows"]) == (as_printed(correct), rows)
    (default,) = (finding for finding in result["findings"] if finding.get("default"))
    assert default["level"] == "info" and default["text"] in run("score", file(name))[1]
    assert first(scored(file(name), *shlex.split(default["option"])))["metrics"][key] == as_printed(undone)


@pytest.mark.parametrize("command", ["score", "report"])
@pytest.mark.parametrize("name", QUESTIONS)
def test_question_prints_no_metric_and_names_its_answer(name, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    option, key, value = QUESTIONS[name]
    status, out, err = run(command, file(name))
    assert (status, out, option in err, [*tmp_path.iterdir()]) == (2, "", True, [])
    assert first(scored(file(name), *option.split()))["metrics"][key] == as_printed(value)


LOADERS = {
    "path": str,
    "pandas": pd.read_csv,
    "duckdb": lambda path: duckdb.read_csv(str(path)),
    "polars": pl.scan_csv,
}
OTHERS = (
    "folds-with-offsets",
    "ten-samples-a-question",
    "missing-scores",
    "labels-fit-no-threshold",
    "percent",
)


@pytest.mark.parametrize("loader", LOADERS)
@pytest.mark.parametrize("name", [*RESULTS, *(f"{name}.csv" for name in OTHERS)])
@pytest.mark.parametrize("named", [False, True], ids=["detected", "named"])
def test_python_and_the_engines_agree_with_the_command(name, loader, named):
    expected = scored(file(name))
    columns = {"truth": "truth", "scores": "score", "predicted": "predicted"}
    options = {
        columns[choice["role"]]: choice["columns"]
        for choice in expected["chosen"]
        if named and choice["role"] in columns
    }
    result = breakeven.evaluate(LOADERS[loader](file(name)), **options).to_dict()

    def facts(output):
        defaults = [
            (finding["code"], finding["text"]) for finding in output["findings"] if finding.get("default")
        ]
        return output["rows"], output.get("coverage"), output.get("run"), defaults, "folds" in first(output)

    assert facts(result) == facts(expected)
    for model, expected_model in expected["models"].items():
        assert result["models"][model]["metrics"] == pytest.approx(expected_model["metrics"])


@pytest.mark.parametrize("loader", LOADERS)
@pytest.mark.parametrize("name", QUESTIONS)
def test_python_and_the_engines_ask_too(name, loader):
    keyword, value = QUESTIONS[name][0].removeprefix("--").replace("-", "_").split()
    with pytest.raises(ValueError, match=f"{keyword}='{value}'"):
        breakeven.evaluate(LOADERS[loader](file(name)))
    result = breakeven.evaluate(LOADERS[loader](file(name)), **{keyword: value})
    assert result.metrics.iloc[:, 0][QUESTIONS[name][1]] == as_printed(QUESTIONS[name][2])


def test_each_dataset_is_listed_and_checked():
    status, out, _ = run("score", file("two-datasets.csv"), "--require", "roc_auc>=0.5", "--json")
    result = json.loads(out)
    assert (status, result["run"]) == (1, {"dataset": "A"})
    assert {run["dataset"]: run["metrics"]["roc_auc"] for run in result["runs"]} == {
        "A": as_printed(0.3666),
        "B": as_printed(0.5219),
    }
    assert [(check["group"]["dataset"], check["passed"]) for check in result["checks"]] == [
        ("A", False),
        ("B", True),
    ]


def test_mean_over_folds_is_shown_beside_the_pooled_value_with_an_explanation():
    result, text = scored(file("folds-with-offsets.csv")), run("score", file("folds-with-offsets.csv"))[1]
    assert first(result)["folds"]["metrics"]["roc_auc"] == {
        "mean": as_printed(0.9118),
        "sd": as_printed(0.0456),
    }
    assert first(result)["metrics"]["roc_auc"] == as_printed(0.7134)
    assert "0.713 pooled, but 0.912 ± 0.046" in text and "scale or offset" in text


def test_samples_of_one_question_are_clustered():
    model = first(scored(file("ten-samples-a-question.csv"), "--intervals", "--metric", "accuracy"))
    assert model["metrics"]["accuracy"] == 0.5725
    assert model["intervals"]["accuracy"] == pytest.approx([0.42, 0.72], abs=0.01)


@pytest.mark.parametrize(
    ("arguments", "predicted", "labelled"),
    [
        ([file("missing-scores.csv")], 402, 500),
        ([file("all-truth.csv"), "--with", file("half-predictions.csv")], 150, 300),
        ([file("half-predictions.csv"), "--with", file("all-truth.csv")], 150, 300),
    ],
)
def test_missing_predictions_are_in_the_headline_and_fail_any_check(arguments, predicted, labelled):
    checking = ["score", *arguments, "--require", "accuracy>=0.95"]
    status, out, _ = run(*checking)
    assert status == 1 and f"{predicted} of {labelled}" in out.splitlines()[0]
    assert run(*checking, "--missing", "skip")[0] == 0
    skipped, wrong = (first(scored(*arguments, "--missing", how))["metrics"] for how in ("skip", "wrong"))
    assert wrong["accuracy"] == pytest.approx(skipped["accuracy"] * predicted / labelled)


def test_labels_that_no_threshold_reproduces_are_a_second_model():
    models = scored(file("labels-fit-no-threshold.csv"))["models"]
    assert {name: model["metrics"]["accuracy"] for name, model in models.items()} == {
        "y_prob": 0.6925,
        "y_pred": 0.795,
    }
    assert run("score", file("labels-fit-no-threshold.csv"), "--require", "roc_auc>=0.7")[0] == 0
    assert run("score", file("labels-fit-no-threshold.csv"), "--require", "accuracy>=0.7")[0] == 1


@pytest.mark.parametrize(
    ("name", "recall", "status"), [("percent.csv", 0.8854, 0), ("percent-drifted.csv", 0, 1)]
)
def test_percentages_start_at_50_so_that_a_check_catches_a_drift(name, recall, status):
    model = first(scored(file(name)))
    assert (model["threshold"], model["metrics"]["recall"]) == (50, as_printed(recall))
    assert run("score", file(name), "--require", "recall>=0.8")[0] == status
