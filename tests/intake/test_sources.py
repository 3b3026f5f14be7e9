"""Truth and predictions that come apart, through the command."""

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
AREAS = [roc_auc_score(LABEL, each) for each in (OLD, NEW)]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, frame, shuffle=True, **options):
    (frame.sample(frac=1, random_state=len(name)) if shuffle else frame).to_csv(name, index=False, **options)
    return name


def areas(result):
    return {name: pytest.approx(model["metrics"]["roc_auc"]) for name, model in result["models"].items()}


@pytest.mark.parametrize("order", [1, -1])
def test_a_feature_beside_the_truth_is_no_model(order):
    truth = save("t.csv", ROWS.assign(usage=OLD))
    first, second = [truth, save("mine.csv", ROWS[["id"]].assign(probability=NEW))][::order]
    assert areas(scored(first, "--with", second)) == {"probability": AREAS[1]}


def test_a_half_alone_says_which_half_it_lacks():
    for frame, lacking in ((ROWS, "predictions are"), (ROWS[["id"]].assign(score=NEW), "the truth is")):
        status, _, said = run("score", save("half.csv", frame))
        assert (status, lacking in said, "--with" in said) == (2, True, True)


def test_a_second_file_with_the_same_headers_is_a_second_model_named_after_it():
    files = save("old.csv", ROWS.assign(score=OLD)), "--with", save("newer.csv", ROWS.assign(score=NEW))
    assert areas(scored(*files)) == {"score": AREAS[0], "score (newer)": AREAS[1]}
    assert areas(scored(*files, "--score", "score")) == areas(scored(*files))
    assert [*scored(*files, "--read", "newer.csv:name=June")["models"]] == ["score", "score (June)"]


def test_a_second_file_with_a_score_for_each_class_is_one_more_model():
    names = np.array(["ash", "elm", "oak"])
    truth, made = names[np.arange(SIZE) % 3], RANDOM.dirichlet([1, 1, 1], (2, SIZE))
    for file, scores in zip(("a.csv", "net.csv"), made, strict=True):
        save(file, ROWS.assign(label=truth, **{f"p_{name}": scores[:, at] for at, name in enumerate(names)}))
    models = scored("a.csv", "--with", "net.csv")["models"]
    assert [*models] == ["model", "net"]
    expected = [accuracy_score(truth, names[each.argmax(axis=1)]) for each in made]
    assert [each["metrics"]["accuracy"] for each in models.values()] == pytest.approx(expected)


def test_an_id_may_span_columns():
    keys = pd.DataFrame({"store": np.arange(SIZE) % 8 + 1, "week": np.arange(SIZE) // 8 + 1})
    files = save("t.csv", keys.assign(label=LABEL)), "--with", save("mine.csv", keys.assign(score=NEW))
    for named in ([], ["--join-on", "store", "--join-on", "week"]):
        assert areas(scored(*files, *named)) == {"score": AREAS[1]}


def test_each_source_has_its_own_reading_options():
    second = save("mine.csv", ROWS[["id"]].assign(score=NEW, note="кошка"), encoding="cp1251", sep=";")
    files = save("t.csv", ROWS.assign(site="北京")), "--with", second
    result = scored(
        *files, "--read", "mine.csv:encoding=cp1251", "--where", "site=北京", "--where", "note=кошка"
    )
    assert areas(result) == {"score": AREAS[1]}
    assert "There is no source 'other.csv'" in run("score", "t.csv", "--read", "other.csv:encoding=gbk")[2]


def test_two_sheets_join_as_two_files_do_and_train_beside_test_is_a_question():
    with pd.ExcelWriter("book.xlsx") as book:
        ROWS.to_excel(book, sheet_name="answers", index=False)
        ROWS[["id"]].assign(score=NEW)[::-1].to_excel(book, sheet_name="model", index=False)
    assert areas(scored("book.xlsx")) == {"score": AREAS[1]}
    with pd.ExcelWriter("splits.xlsx") as book:
        ROWS.assign(score=NEW)[:40].to_excel(book, sheet_name="train", index=False)
        ROWS.assign(score=NEW)[40:].to_excel(book, sheet_name="test", index=False)
    assert "(--sheet)" in run("score", "splits.xlsx")[2]


def test_two_arrays_pair_by_order_without_a_word():
    np.save("y_true.npy", LABEL)
    np.save("y_score.npy", NEW)
    result = scored("y_true.npy", "--with", "y_score.npy")
    assert areas(result) == {"y_score": AREAS[1]}
    assert "paired-by-order" not in [each["code"] for each in result["findings"]]


def test_a_few_truths_that_differ_stop_it_until_they_are_left_out():
    slips = ROWS.index.isin([4, 9])
    files = save("a.csv", ROWS.assign(score=OLD), shuffle=False), "--with"
    files += (save("b.csv", ROWS.assign(label=LABEL ^ slips, score=NEW)),)
    status, _, said = run("score", *files)
    assert status == 2
    assert f"row 6 has '{LABEL[4]}' against '{1 - LABEL[4]}'" in said
    result = scored(*files, *shlex.split(said[said.rindex("(") + 1 : said.rindex(")")]))
    assert areas(result)["score (b)"] == roc_auc_score(LABEL[~slips], NEW[~slips])
    assert result["dropped_rows"] == 2


def test_rows_that_do_not_match_cannot_be_waved_through():
    files = shared("jobs/shuffled-a.csv"), "--with", shared("jobs/shuffled-b.csv")
    for more in ([], ["--leave-out", "truths-differ"]):
        status, _, said = run("score", *files, *more)
        assert (status, "the rows do not match" in said) == (2, True)


def test_the_files_from_real_jobs():
    jobs = shared("jobs")
    both = scored(jobs / "old.csv", "--with", jobs / "new.csv")["models"].values()
    assert [round(each["metrics"]["roc_auc"], 4) for each in both] == [0.5919, 0.6756]
    truth, predictions = (pd.read_csv(jobs / name) for name in ("truth.csv", "predictions.csv"))
    joined = truth.merge(predictions)
    area = roc_auc_score(joined[truth.columns[-1]], joined[predictions.columns[-1]])
    for name in ("truth.csv", "truth-with-features.csv"):
        assert [*areas(scored(jobs / name, "--with", jobs / "predictions.csv")).values()] == [area]
        assert len(scored(jobs / name, "--with", jobs / "two-models.xlsx")["models"]) == 2
    assert scored(jobs / "two-sheets.xlsx")["task"] == "binary"


@pytest.mark.parametrize("feature", [RANDOM.random(SIZE), np.arange(SIZE) // 40])
def test_the_only_feature_beside_the_truth_is_not_taken_for_its_prediction(feature):
    status, _, said = run(
        "score", save("t.csv", ROWS.rename(columns={"label": "actual"}).assign(usage=feature))
    )
    assert (status, "If the predictions are in another file" in said) == (2, True)


def test_the_column_that_joins_two_sources_is_not_their_truth():
    keys = pd.DataFrame({"molecule": ["C" * n + "O" for n in range(SIZE)]})
    files = (
        save("t.csv", keys.assign(solubility=NEW * 9)),
        "--with",
        save("m.csv", keys.assign(preds=NEW * 8)),
    )
    assert scored(*files)["truth"] == "solubility"
