"""Filters, validation sets and one-vs-rest."""

import numpy as np
import pytest

from dashboard.errors import InputError
from dashboard.intake import apply_filter, split_off_validation, to_one_vs_rest
from dashboard.intake.selection import select
from dashboard.settings import Filter, Settings
from tests.intake.synthetic import (
    PETS,
    TAGS,
    age,
    codes,
    coin,
    fold,
    k,
    loaded,
    noise,
    p,
    per_class,
    probs,
    remedies,
    tag_scores,
    tag_truth,
    top,
    y,
)

hours = np.datetime64("2025-01-01T00:00") + np.arange(len(y)) * np.timedelta64(1, "h")
COLUMNS = {
    "y": y,
    "p": np.where(fold == 4, np.nan, p),
    "pet": np.where(coin, PETS[k], ""),
    "age": age,
    "at": hours.astype(str),
    "w": noise,
}


def suggested_filter(predictions):
    """Return the filter that a finding's remedy would set, if there is one."""
    return next(
        (condition for remedy in remedies(predictions) for condition in remedy.apply(Settings()).filters),
        None,
    )


@pytest.mark.parametrize(
    ("chosen", "passes"),
    [
        (Filter("pet", ("cat", "dog")), (k < 2) & (coin == 1)),
        (Filter("pet", ("",)), coin == 0),
        (Filter("Age", low="30", high="40"), (age >= 30) & (age <= 40)),
        (Filter("at", low="2025-01-02", high="2025-01-03"), np.isin(np.arange(len(y)) // 24, (1, 2))),
    ],
)
def test_a_filter_keeps_its_rows_with_their_scores_and_weights(chosen, passes):
    subset, rows = apply_filter(loaded(COLUMNS, weight="w"), chosen), np.flatnonzero(passes & (fold != 4))
    np.testing.assert_equal(
        [subset.rows, subset.truth, subset.models[0].scores, subset.weight],
        [rows, y[rows], p[rows], noise[rows]],
    )


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        (Filter("pet", ("yak",)), "matches no rows"),
        (Filter("age", low="old"), "Enter a number"),
        (Filter("at", high="soon"), "Enter a date"),
        (Filter("height", low="1"), r"no column 'height' to filter by.*\(--where\)"),
    ],
)
def test_a_filter_that_cannot_work_says_why(chosen, message):
    with pytest.raises(InputError, match=message):
        apply_filter(loaded(COLUMNS), chosen)


@pytest.mark.parametrize(
    "split",
    [
        {"split": np.array(["train", "train", "train", "val", "test"])[fold]},
        {"part": np.where(fold == 4, "Holdout", "train_cv")},
        {"划分": np.where(fold == 4, "测试集", "训练集")},
        {"is_train": fold != 4},
        {"isTest": (fold == 4) * 1},
    ],
)
def test_training_rows_get_a_warning_that_the_suggested_filter_removes(split):
    mixed = loaded({"y": y, "p": p, **split})
    subset = apply_filter(mixed, suggested_filter(mixed))
    assert "training-rows" in codes(mixed) and "training-rows" not in codes(subset)
    assert select(mixed, (), None).rows.tolist() == subset.rows.tolist()
    assert (subset.rows.tolist(), suggested_filter(subset)) == (np.flatnonzero(fold == 4).tolist(), None)


def test_range_filter_distinguishes_ids_that_are_equal_as_floats():
    subset = apply_filter(
        loaded({"y": y, "p": p, "id": 2**62 + np.arange(len(y))}), Filter("id", low=str(2**62 + 199))
    )
    assert subset.rows.tolist() == list(range(199, len(y)))


def test_train_as_a_vehicle_is_not_a_split():
    assert suggested_filter(loaded({"y": y, "p": p, "travel": np.array(["bus", "train", "car"])[k]})) is None


def test_unaligned_stacked_models_get_a_warning_and_a_filter():
    pooled = loaded({"model": np.where(coin, "forest", "ridge"), "y": y, "p": p})
    one = apply_filter(pooled, suggested_filter(pooled))
    assert "pooled-runs" in codes(pooled) and "pooled-runs" not in codes(one)
    assert (len(one), suggested_filter(one)) == ((coin == coin[0]).sum(), None)


def test_a_class_against_the_rest_is_a_binary_problem():
    one = to_one_vs_rest(loaded({"y": PETS[k], "pred": PETS[top], **per_class("p_{}", PETS, probs)}), "dog")
    assert (one.task, one.label, one.classes) == ("binary", "dog", ("not dog", "dog"))
    np.testing.assert_equal(
        [one.truth, one.models[0].predicted, one.models[0].scores], [k == 1, top == 1, probs[:, 1]]
    )


def test_a_label_against_the_rest_is_a_binary_problem():
    whole = loaded({**per_class("true_{}", TAGS, tag_truth), **per_class("p_{}", TAGS, tag_scores)})
    one = to_one_vs_rest(whole, "rock")
    np.testing.assert_equal([one.truth, one.models[0].scores], [tag_truth[:, 2] == 1, tag_scores[:, 2]])
    with pytest.raises(InputError, match="no class 'folk'"):
        to_one_vs_rest(whole, "folk")


def test_missing_validation_column_error_gives_its_purpose_and_a_remedy():
    tune_on = Filter("split", ("val",))
    for step, given in ((split_off_validation, [tune_on]), (select, [(), tune_on])):
        with pytest.raises(InputError, match=r"'split' to select the validation set by.*\(--tune-on ''\)"):
            step(loaded(COLUMNS), *given)
