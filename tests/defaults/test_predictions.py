"""Defaults for missing predictions, for labels that come with scores, and for the scale of scores."""

import numpy as np
import pytest
from sklearn import metrics as sk

from dashboard.intake import load
from dashboard.settings import Roles, Settings
from dashboard.tasks.registry import evaluate
from tests.command import run, scored
from tests.intake import synthetic
from tests.intake.synthetic import (
    PETS,
    SIZE,
    confidence,
    fold,
    ids,
    k,
    logit,
    p,
    p2,
    price,
    price_pred,
    top,
    y,
    y_pred,
)
from tests.pages import PAGES, drawn
from tests.reading import read_path

BLANK = np.arange(SIZE) % 10 == 0
WITH_BLANKS = {"target": PETS[k], "answer": np.where(BLANK, "", PETS[top])}


def model(result):
    return next(iter(result["models"].values()))


@pytest.mark.parametrize(("blanks", "status"), [(6, 0), (7, 2)])
def test_more_than_two_percent_of_blank_labels_is_a_question(save, blanks, status):
    file = save(target=PETS[k], prediction=np.where(np.arange(SIZE) < blanks, "", PETS[top]))
    assert run("score", file)[0] == status


def test_blanks_in_the_training_set_raise_no_question(save):
    assert scored(save(**WITH_BLANKS, split=np.where(BLANK, "train", "test")))["rows"] == np.sum(~BLANK)


def test_blank_counts_as_an_error_but_not_as_a_class_in_averages(save):
    entry = model(scored(save(**WITH_BLANKS), "--missing", "wrong", "--intervals", "--by", "target"))
    truth, answers = WITH_BLANKS.values()
    expected = {
        "accuracy": sk.accuracy_score(truth, answers),
        "f1_macro": sk.f1_score(truth, answers, labels=PETS, average="macro"),
        "recall_macro": sk.recall_score(truth, answers, labels=PETS, average="macro"),
        "mcc": sk.matthews_corrcoef(truth, answers),
    }
    assert {key: entry["metrics"][key] for key in expected} == pytest.approx(expected)
    assert np.mean(entry["intervals"]["f1_macro"]) == pytest.approx(expected["f1_macro"], abs=0.01)


def test_script_gives_the_same_macro_average(save, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    predictions = load(read_path(save(**WITH_BLANKS)), Roles(missing="wrong"))
    evaluation = evaluate(predictions, Settings(metrics=("f1_macro",)))
    exec(evaluation.task.script(evaluation).text, {})
    assert float(capsys.readouterr().out.split()[1]) == pytest.approx(evaluation.value("f1_macro"))


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize("columns", [WITH_BLANKS, {"y_true": y, "logit": np.where(BLANK, np.nan, logit)}])
def test_every_page_draws_when_missing_predictions_count_as_errors(page, columns):
    assert drawn(page, synthetic.loaded(columns, missing="wrong"), Settings()).errors == []


@pytest.mark.parametrize(
    ("scores", "threshold", "options"), [(p, 0.5, []), (logit, 0, []), (-logit, 0, ["--flip", "a_score"])]
)
def test_missing_score_is_an_error_only_for_its_own_model(save, scores, threshold, options):
    file = save(y_true=y, a_score=np.where(BLANK, np.nan, scores), b_score=p2)
    a, b = scored(file, "--missing", "wrong", *options)["models"].values()
    assert (a["threshold"], a["metrics"]["accuracy"]) == (
        threshold,
        pytest.approx(np.mean((y_pred == y) & ~BLANK)),
    )
    assert b["metrics"]["roc_auc"] == pytest.approx(sk.roc_auc_score(y, p2))


def test_missing_regression_prediction_cannot_count_as_an_error(save):
    file = save(actual=price, predicted=np.where(BLANK, np.nan, price_pred))
    assert scored(file)["coverage"] == {"predicted": 270, "labelled": 300}
    status, _, message = run("score", file, "--missing", "wrong")
    assert status == 2 and "--missing skip" in message


def test_unmatched_text_is_excluded_or_treated_as_empty(save):
    references = save(name="a.csv", id=ids, reference=synthetic.sentences)
    outputs = save(name="b.csv", id=ids[30:], output=synthetic.sentences[30:])
    results = (scored(references, "--with", outputs, *options) for options in ([], ["--missing", "wrong"]))
    assert [model(result)["metrics"]["exact_match"] for result in results] == [1, 0.9]


def test_case_missing_from_a_stacked_model_counts_once(save):
    frames = (
        {"model": name, "id": ids[n:], "y": y[n:], "p": p[n:]} for name, n in (("a", 0), ("b", 0), ("c", 4))
    )
    assert scored(save(*frames))["coverage"] == {"predicted": SIZE - 4, "labelled": SIZE}


@pytest.mark.parametrize(("disagreements", "models"), [(0, 1), (3, 1), (4, 2)])
def test_labels_are_a_second_model_above_one_percent_disagreement(save, disagreements, models):
    labels = (p >= 0.3) ^ np.isin(np.arange(SIZE), np.argsort(p)[10 : 10 + 2 * disagreements : 2])
    result = scored(save(y_true=y, y_prob=p, y_pred=labels * 1))
    assert len(result["models"]) == models
    flagged = p >= (0.3 if models == 1 else 0.5)
    assert result["models"]["y_prob"]["metrics"]["accuracy"] == pytest.approx(np.mean(flagged == y))


def test_different_threshold_per_run_does_not_make_a_second_model(save):
    frames = (
        {"dataset": name, "y_true": y, "y_prob": p, "y_pred": (p >= threshold) * 1}
        for name, threshold in (("A", 0.3), ("B", 0.7))
    )
    accuracies = [run["metrics"]["accuracy"] for run in scored(save(*frames))["runs"]]
    assert accuracies == pytest.approx([np.mean((p >= threshold) == y) for threshold in (0.3, 0.7)])


@pytest.mark.parametrize(
    ("column", "threshold"),
    [
        ({"risk (%)": p * 100}, 50),
        ({"score_pct": p * 30}, 50),
        ({"probability": (p * 100).round()}, 50),
        ({"score": [f"{value:.1%}" for value in p]}, 0.5),
        ({"score": 1.3 * p - 0.25}, 0.5),
        ({"probability": 1.2 * p**2}, 0.5),
        ({"score": logit}, 0),
    ],
)
def test_default_threshold_is_the_middle_of_the_scale(save, column, threshold):
    assert model(scored(save(y_true=y, **column)))["threshold"] == threshold


def test_other_scores_default_to_the_bep_of_the_validation_set_or_warn_of_optimism(save):
    points = 300 + 500 * p
    for rows, split, expected_word in (
        (slice(None), "test", "optimistic"),
        (fold < 2, np.where(fold < 2, "val", "test"), "validation"),
    ):
        result = scored(save(y_true=y, score=points, split=split))
        assert np.sum(points[rows] >= model(result)["threshold"]) == y[rows].sum()
        assert expected_word in next(
            finding["text"] for finding in result["findings"] if finding["code"] == "threshold-at-bep"
        )


WORDS = np.where(y, "anomaly", "normal")


@pytest.mark.parametrize(
    ("columns", "option"),
    [
        ({"actual": WORDS, "score": 1 - p}, "--positive normal"),
        ({"actual": WORDS, "prediction": 1 - 2 * y_pred}, "--minus-one anomaly"),
        ({"actual": y == 1, "prediction": 1 - 2 * y_pred, "score": -logit}, "--minus-one True"),
        ({"actual": y, "confidence": 100 * confidence}, "--score confidence"),
        ({"actual": y, "score": 0.5 + synthetic.noise / 2}, "--score score"),
    ],
)
def test_ambiguous_file_raises_a_question(save, columns, option):
    status, _, question = run("score", file := save(**columns))
    assert status == 2 and option in question
    accuracy = model(scored(file, *option.split()))["metrics"]["accuracy"]
    assert "--score" in option or accuracy == pytest.approx(np.mean(y_pred == y))


@pytest.mark.parametrize(
    "columns",
    [
        {"actual": y, "prediction": 2 * y_pred - 1},
        {"actual": WORDS, "score": p},
        {"actual": WORDS, "p_normal": 1 - p},
        {"actual": WORDS, "score": 1 - p, "prediction": np.where(y_pred, "anomaly", "normal")},
    ],
)
def test_unambiguous_file_raises_no_question(save, columns):
    assert model(scored(save(**columns)))["metrics"]["accuracy"] == pytest.approx(np.mean(y_pred == y))


@pytest.mark.parametrize(
    ("scores", "area"), [(0.5 + p / 2, sk.roc_auc_score(y, p)), (1 - p, sk.roc_auc_score(y, -p))]
)
def test_similarity_or_inverted_score_with_conventional_labels_loads(save, scores, area):
    assert model(scored(save(actual=y, score=scores)))["metrics"]["roc_auc"] == pytest.approx(area)
