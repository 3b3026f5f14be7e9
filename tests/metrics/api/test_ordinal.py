"""Weighted kappa follows the order that a column's type declares."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import metrics as sk

import metrics

# The order is not alphabetical, and "high" never occurs but still counts as a step.
GRADES = ["none", "low", "medium", "high", "extreme"]
RANDOM = np.random.default_rng(0)
FIRST = RANDOM.choice(["none", "low", "medium", "extreme"], 200).tolist()
SECOND = np.where(RANDOM.random(200) < 0.5, FIRST, RANDOM.choice(GRADES[:3], 200)).tolist()


def categorical(labels, order=GRADES):
    return pd.Categorical(labels, order, ordered=True)


def dictionary(labels):
    return pa.DictionaryArray.from_arrays([*map(GRADES.index, labels)], GRADES, ordered=True)


ORDERED = {
    "Categorical": categorical,
    "Series": lambda labels: pd.Series(categorical(labels)),
    "CategoricalIndex": lambda labels: pd.Index(categorical(labels)),
    "DataFrame": lambda labels: pd.DataFrame({"grade": categorical(labels)}),
    "Arrow in pandas": lambda labels: pd.Series(pd.arrays.ArrowExtensionArray(dictionary(labels))),
    "Enum": lambda labels: pl.Series(labels, dtype=pl.Enum(GRADES)),
    "Polars table": lambda labels: pl.DataFrame({"grade": labels}, {"grade": pl.Enum(GRADES)}),
    "dictionary": dictionary,
    "chunks": lambda labels: pa.chunked_array([dictionary(labels[:50]), dictionary(labels[50:])]),
    "Arrow table": lambda labels: pa.table({"grade": dictionary(labels)}),
}


@pytest.mark.parametrize("weights", ["linear", "quadratic"])
@pytest.mark.parametrize("kind", ORDERED)
def test_the_order_of_either_argument_is_used(kind, weights):
    expected, ordered = sk.cohen_kappa_score(FIRST, SECOND, labels=GRADES, weights=weights), ORDERED[kind]
    for arrays in ((ordered(FIRST), ordered(SECOND)), (ordered(FIRST), SECOND), (FIRST, ordered(SECOND))):
        assert metrics.cohen_kappa_score(*arrays, weights=weights) == pytest.approx(expected)


def test_one_argument_may_declare_a_subset_of_the_classes():
    actual = metrics.cohen_kappa_score(
        categorical(SECOND, [*GRADES[:3], "extreme"]), categorical(FIRST), weights="linear"
    )
    assert actual == pytest.approx(sk.cohen_kappa_score(SECOND, FIRST, labels=GRADES, weights="linear"))


def test_labels_take_precedence_and_unordered_categories_are_sorted():
    expected = pytest.approx(sk.cohen_kappa_score(FIRST, SECOND, weights="linear"))
    labels = sorted({*FIRST})
    assert metrics.cohen_kappa_score(categorical(FIRST), SECOND, weights="linear", labels=labels) == expected
    for unordered in (pd.Categorical(FIRST, GRADES), pl.Series(FIRST, dtype=pl.Categorical)):
        assert metrics.cohen_kappa_score(unordered, SECOND, weights="linear") == expected


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (categorical(SECOND, sorted(GRADES)), "conflicting orders"),
        (["unsure", *SECOND[1:]], "y2 has classes that are not among the ordered categories: 'unsure'"),
    ],
)
def test_an_ambiguous_order_is_rejected(second, cause):
    with pytest.raises(ValueError, match=cause):
        metrics.cohen_kappa_score(categorical(FIRST), second, weights="linear")
