"""Ground truth and predictions in separate sources, through the command."""

import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

from tests.command import run, scored
from tests.shared import shared

RANDOM = np.random.default_rng(5)
SIZE = 80
LABEL = RANDOM.integers(0, 2, SIZE)
OLD, NEW = (np.round(skill * LABEL + (1 - skill) * RANDOM.random(SIZE), 3) for skill in (0.1, 0.3))
ROWS = pd.DataFrame({"id": [f"c{n}" for n in range(SIZE)], "label": LABEL})
AUCS = [roc_auc_score(LABEL, scores) for scores in (OLD, NEW)]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, frame, shuffle=True, **options):
    (frame.sample(frac=1, random_state=len(name)) if shuffle else frame).to_csv(name, index=False, **options)
    return name


def aucs(result):
    return {name: pytest.approx(model["metrics"]["roc_auc"]) for name, model in result["models"].items()}


@pytest.mark.parametrize("order", [1, -1])
def test_feature_in_the_truth_file_is_not_a_model(order):
    truth = save("t.csv", ROWS.assign(usage=OLD))
    first, second = [truth, save("mine.csv", ROWS[["id"]].assign(probability=NEW))][::order]
    assert aucs(scored(first, "--with", second)) == {"probability": AUCS[1]}


def test_file_with_only_truth_or_predictions_says_which_is_missing():
    for frame, lacking in ((ROWS, "predictions are"), (ROWS[["id"]].assign(score=NEW), "the truth is")):
        status, _, stderr = run("score", save("half.csv", frame))
        assert (status, lacking in stderr, "--with" in stderr) == (2, True, True)


def test_a_second_file_with_the_same_headers_is_a_second_model_named_after_it():
    files = save("old.csv", ROWS.assign(score=OLD)), "--with", save("newer.csv", ROWS.assign(score=NEW))
    assert aucs(scored(*files)) == {"score": AUCS[0], "score (newer)": AUCS[1]}
    assert aucs(scored(*files, "--score", "score")) == aucs(scored(*files))
    assert [*scored(*files, "--read", "newer.csv:name=June")["models"]] == ["score", "score (June)"]


def test_a_second_file_with_a_score_for_each_class_is_one_more_model():
    names = np.array(["ash", "elm", "oak"])
    truth, probabilities = names[np.arange(SIZE) % 3], RANDOM.dirichlet([1, 1, 1], (2, SIZE))
    for file, scores in zip(("a.csv", "net.csv"), probabilities, strict=True):
        save(
            file,
            ROWS.assign(label=truth, **{f"p_{name}": scores[:, index] for index, name in enumerate(names)}),
        )
    models = scored("a.csv", "--with", "net.csv")["models"]
    assert [*models] == ["model", "net"]
    expected = [accuracy_score(truth, names[scores.argmax(axis=1)]) for scores in probabilities]
    assert [model["metrics"]["accuracy"] for model in models.values()] == pytest.approx(expected)


def test_an_id_may_span_columns():
    keys = pd.DataFrame({"store": np.arange(SIZE) % 8 + 1, "week": np.arange(SIZE) // 8 + 1})
    files = save("t.csv", keys.assign(label=LABEL)), "--with", save("mine.csv", keys.assign(score=NEW))
    for named in ([], ["--join-on", "store", "--join-on", "week"]):
        assert aucs(scored(*files, *named)) == {"score": AUCS[1]}


def test_each_source_has_its_own_reading_options():
    second = save("mine.csv", ROWS[["id"]].assign(score=NEW, note="кошка"), encoding="cp1251", sep=";")
    files = save("t.csv", ROWS.assign(site="北京")), "--with", second
    result = scored(
        *files, "--read", "mine.csv:encoding=cp1251", "--where", "site=北京", "--where", "note=кошка"
    )
    assert aucs(result) == {"score": AUCS[1]}
    assert "There is no source 'other.csv'" in run("score", "t.csv", "--read", "other.csv:encoding=gbk")[2]


def test_sheets_join_like_files_but_train_and_test_sheets_raise_a_question():
    with pd.ExcelWriter("book.xlsx") as book:
        ROWS.to_excel(book, sheet_name="answers", index=False)
        ROWS[["id"]].assign(score=NEW)[::-1].to_excel(book, sheet_name="model", index=False)
    assert aucs(scored("book.xlsx")) == {"score": AUCS[1]}
    with pd.ExcelWriter("splits.xlsx") as book:
        ROWS.assign(score=NEW)[:40].to_excel(book, sheet_name="train", index=False)
        ROWS.assign(score=NEW)[40:].to_excel(book, sheet_name="test", index=False)
    assert "(--sheet)" in run("score", "splits.xlsx")[2]


def test_two_arrays_pair_by_position_without_a_finding():
    np.save("y_true.npy", LABEL)
    np.save("y_score.npy", NEW)
    result = scored("y_true.npy", "--with", "y_score.npy")
    assert aucs(result) == {"y_score": AUCS[1]}
    assert "paired-by-order" not in [finding["code"] for finding in result["findings"]]


def test_a_few_truth_mismatches_are_an_error_unless_excluded():
    mismatches = ROWS.index.isin([4, 9])
    files = save("a.csv", ROWS.assign(score=OLD), shuffle=False), "--with"
    files += (save("b.csv", ROWS.assign(label=LABEL ^ mismatches, score=NEW)),)
    status, _, stderr = run("score", *files)
    assert status == 2
    assert f"Row 6 has '{LABEL[4]}' and '{1 - LABEL[4]}'" in stderr
    result = scored(*files, *shlex.split(stderr[stderr.rindex("(") + 1 : stderr.rindex(")")]))
    assert aucs(result)["score (b)"] == roc_auc_score(LABEL[~mismatches], NEW[~mismatches])
    assert result["dropped_rows"] == 2


def test_many_truth_mismatches_cannot_be_excluded():
    files = shared("jobs/shuffled-a.csv"), "--with", shared("jobs/shuffled-b.csv")
    for more in ([], ["--leave-out", "truths-differ"]):
        status, _, stderr = run("score", *files, *more)
        assert (status, "probably in different orders" in stderr) == (2, True)


def test_the_files_from_real_jobs():
    jobs = shared("jobs")
    both = scored(jobs / "old.csv", "--with", jobs / "new.csv")["models"].values()
    assert [round(model["metrics"]["roc_auc"], 4) for model in both] == [0.5919, 0.6756]
    truth, predictions = (pd.read_csv(jobs / name) for name in ("truth.csv", "predictions.csv"))
    joined = truth.merge(predictions)
    auc = roc_auc_score(joined[truth.columns[-1]], joined[predictions.columns[-1]])
    for name in ("truth.csv", "truth-with-features.csv"):
        assert [*aucs(scored(jobs / name, "--with", jobs / "predictions.csv")).values()] == [auc]
        assert len(scored(jobs / name, "--with", jobs / "two-models.xlsx")["models"]) == 2
    assert scored(jobs / "two-sheets.xlsx")["task"] == "binary"


@pytest.mark.parametrize("feature", [RANDOM.random(SIZE), np.arange(SIZE) // 40])
def test_single_feature_is_not_mistaken_for_the_prediction(feature):
    status, _, stderr = run(
        "score", save("t.csv", ROWS.rename(columns={"label": "actual"}).assign(usage=feature))
    )
    assert (status, "If the predictions are in another file" in stderr) == (2, True)


def test_the_column_that_joins_two_sources_is_not_their_truth():
    keys = pd.DataFrame({"molecule": ["C" * n + "O" for n in range(SIZE)]})
    files = (
        save("t.csv", keys.assign(solubility=NEW * 9)),
        "--with",
        save("m.csv", keys.assign(preds=NEW * 8)),
    )
    assert scored(*files)["truth"] == "solubility"
