"""Cases that are missing from a method, run or split lower the coverage and fail the checks."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

from dashboard.settings import Settings
from tests.command import run, scored
from tests.defaults.test_checks import EASY, checks
from tests.intake import synthetic
from tests.intake.synthetic import PETS, SIZE, fold, ids, k, noise, p, p2, price, y
from tests.pages import PAGES, drawn

ALL = pd.DataFrame({"id": ids, "y_true": y, "y_prob": p})
IS_EASY = (p >= 0.5) == y
TRUTH, SCORES = ALL[["id", "y_true"]], ALL[["id", "y_prob"]]


def coverages(result):
    return [tuple(entry["coverage"].values()) if "coverage" in entry else None for entry in result["runs"]]


def old_and_new(column, values):
    """Build runs of two methods, where `new` omits the cases that it gets wrong."""
    methods = {"old": ALL.assign(y_prob=p2), "new": ALL[IS_EASY]}
    return [rows.assign(model=name, **{column: value}) for value in values for name, rows in methods.items()]


@pytest.mark.parametrize("runs", [("seed", (0, 1)), ("dataset", "AB")])
def test_method_that_drops_its_hard_rows_does_not_win(save, runs):
    file = save(*old_and_new(*runs))
    assert coverages(scored(file)) == [None, (IS_EASY.sum(), SIZE)] * 2
    assert all(check["passed"] == (check["model"] == "old") for check in checks(file, *EASY))
    assert [run("score", file, "--baseline", "old", *more)[0] for more in ([], ["--missing", "skip"])] == [
        1,
        0,
    ]
    accuracies = [entry["metrics"]["accuracy"] for entry in scored(file, "--missing", "wrong")["runs"]]
    assert accuracies == pytest.approx([np.mean((p2 >= 0.5) == y), IS_EASY.mean()] * 2)


def test_absent_row_of_a_stacked_model_is_an_error_only_for_that_model(save):
    file = save(ALL.assign(model="old"), ALL[20:].assign(model="new"))
    models = scored(file, "--missing", "wrong")["models"]
    assert [model["metrics"]["accuracy"] for model in models.values()] == pytest.approx(
        [IS_EASY.mean(), IS_EASY[20:].sum() / SIZE]
    )


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize("missing", [None, "wrong"])
def test_every_page_draws_absent_rows(page, missing):
    columns = pd.concat(old_and_new("seed", (0, 1))[::-1]).to_dict("list")
    assert drawn(page, synthetic.loaded(columns, missing=missing), Settings()).errors == []


def test_without_ids_fewer_rows_under_the_same_seed_fail_a_check(save):
    file = save(*(rows.drop(columns="id") for rows in old_and_new("seed", (0, 1))))
    assert [check["passed"] for check in checks(file, *EASY)] == [True, False]
    assert run("score", file, *EASY, "--missing", "skip")[0] == 0


@pytest.mark.parametrize(
    "frames",
    [
        [ALL[fold != seed].assign(seed=seed) for seed in range(3)],
        [ALL[:200].assign(model="old"), ALL[200:].assign(model="new")],
        [ALL.assign(dataset="A"), ALL[:200].assign(dataset="B")],
        [ALL.assign(seed=seed, split=np.where(fold == seed, "test", "train")) for seed in range(3)],
    ],
)
def test_different_test_sets_are_not_missing_rows(save, frames):
    file = save(*frames)
    assert not any(coverages(scored(file)))
    assert run("score", file, *EASY)[0] == 0


@pytest.mark.parametrize("sizes", [(SIZE, SIZE, 100), (250, 250, 250), (250, 250, 100)])
def test_each_run_of_a_join_must_cover_the_labelled_rows(save, sizes):
    runs = (SCORES[:size].assign(seed=seed) for seed, size in enumerate(sizes))
    files = (save(TRUTH), "--with", save(*runs, name="scores.csv"))
    assert coverages(scored(*files)) == [(size, SIZE) if size < SIZE else None for size in sizes]
    assert [run("score", *files, *EASY, *more)[0] for more in ([], ["--missing", "skip"])] == [1, 0]


def test_unmatched_rows_of_an_unknown_split_count_in_the_test_set(save):
    scores = SCORES[:250].assign(split=["train"] * 150 + ["test"] * 100)
    files = (save(TRUTH), "--with", save(scores, name="scores.csv"))
    assert scored(*files)["coverage"] == {"predicted": 100, "labelled": 150}
    assert run("score", *files, *EASY)[0] == 1


@pytest.mark.parametrize("layout", ["blank", "joined", "one run"])
def test_test_set_without_predictions_fails_a_check(save, layout):
    rows = ALL.assign(split=np.where(fold < 3, "val", "test"))
    files = {
        "blank": lambda: [save(rows.assign(y_prob=np.where(fold < 3, p, np.nan)))],
        "joined": lambda: [save(rows.drop(columns="y_prob")), "--with", save(SCORES[fold < 3], name="b.csv")],
        "one run": lambda: [save(rows.assign(seed=0), rows[fold < 3].assign(seed=1))],
    }[layout]()
    assert "unscored-test-set" in [finding["code"] for finding in scored(*files)["findings"]]
    assert [run("score", *files, *EASY, *more)[0] for more in ([], ["--where", "split=val"])] == [1, 0]


def test_rows_excluded_by_a_detected_weight_fail_a_check(save):
    file = save(ALL.assign(sample_weight=np.where(fold > 0, 1 + noise, np.nan)))
    answers = ([], ["--weight", ""], ["--weight", "sample_weight"], ["--missing", "skip"])
    assert [run("score", file, *EASY, *answer)[0] for answer in answers] == [1, 0, 0, 0]


@pytest.mark.parametrize(
    "key", [{"id": ids}, {"store": np.arange(SIZE) % 3, "week": np.arange(SIZE) // 3}, {}]
)
def test_case_without_a_median_lowers_the_coverage(save, key):
    truth = price + noise
    low, median, high = (
        pd.DataFrame({**key, "y_true": truth, "y_pred": truth + level - noise, "quantile": level})
        for level in (0.1, 0.5, 0.9)
    )
    file = save(low, median[:200], high)
    result = scored(file)
    assert result["coverage"] == {"predicted": 200, "labelled": SIZE}
    expected = sk.mean_absolute_error(truth[:200], median.y_pred[:200])
    assert result["models"]["y_pred"]["metrics"]["mae"] == pytest.approx(expected)
    assert run("score", file, "--require", "mae<=50")[0] == 1


@pytest.mark.parametrize("order", [1, -1])
def test_blank_labels_are_checked_in_each_dataset(save, order):
    rows = pd.DataFrame({"y_true": np.array(PETS)[k], "y_pred": np.array(PETS)[k]})
    small = rows[:50].assign(dataset="b", y_pred=[""] * 5 + [*rows.y_pred[5:50]])
    file = save(*[rows.assign(dataset="a"), small][::order])
    status, _, message = run("score", file)
    assert (status, "5 of 50 labelled rows where dataset is b" in message) == (2, True)
    assert "90%" in run("score", file, "--missing", "skip")[1]
