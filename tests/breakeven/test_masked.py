"""A masked cell is a missing cell. The data under each mask would change the result if it were read."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import breakeven

ROWS = 120
RANDOM = np.random.default_rng(0)
HIDDEN = np.arange(ROWS) % 60 == 7
SHOWN = ~HIDDEN
AMOUNT = RANDOM.normal(50, 10, ROWS)
ESTIMATE = AMOUNT + RANDOM.normal(size=ROWS)
KIND = RANDOM.integers(0, 3, ROWS)
ANSWER = np.where(RANDOM.random(ROWS) < 0.7, KIND, RANDOM.integers(0, 3, ROWS))
CHANCES = RANDOM.dirichlet([2, 2, 2], ROWS) * 0.7 + 0.3 * np.eye(3)[KIND]

CONTAINERS = {
    "array": lambda values: values,
    "list": list,
    "column": lambda values: values.reshape(-1, 1),
    "objects": lambda values: values.astype(object),
}


def masked(values, filler, mask=HIDDEN):
    return np.ma.array(np.where(mask, filler, values), mask=mask)


def scored(*data, **options):
    result = breakeven.evaluate(*data, **options).to_dict()
    return result["rows"], next(iter(result["models"].values()))["metrics"]


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("role", ["truth", "predicted"])
def test_masked_numbers_are_left_out(container, role):
    given = {"truth": AMOUNT, "predicted": ESTIMATE}
    given[role] = CONTAINERS[container](masked(given[role], -9999))
    rows, found = scored(**given)
    assert rows == SHOWN.sum()
    assert found["mae"] == pytest.approx(sk.mean_absolute_error(AMOUNT[SHOWN], ESTIMATE[SHOWN]))


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("classes", [[3, 5, 8], ["cat", "dog", "hen"], [False, True, True]], ids=str)
def test_masked_classes_are_left_out(container, classes):
    truth, predicted = np.array(classes)[KIND], np.array(classes)[ANSWER]
    rows, found = scored(CONTAINERS[container](masked(truth, truth[0])), predicted)
    assert rows == SHOWN.sum()
    assert found["accuracy"] == pytest.approx(sk.accuracy_score(truth[SHOWN], predicted[SHOWN]))


@pytest.mark.parametrize(
    "container",
    [np.ma.array, list, lambda rows: pd.Series(list(rows)), lambda rows: [list(row) for row in rows]],
    ids=["matrix", "list of rows", "series of rows", "list of lists"],
)
def test_a_row_of_scores_with_a_masked_cell_is_left_out(container):
    scores = masked(CHANCES, 0.99, np.outer(HIDDEN, [False, True, False]))
    rows, found = scored(KIND, container(scores))
    assert rows == SHOWN.sum()
    assert found["log_loss"] == pytest.approx(sk.log_loss(KIND[SHOWN], CHANCES[SHOWN]))


def test_masked_columns_of_a_table_or_of_several_models_are_left_out():
    estimate, named = masked(ESTIMATE, -9999), {"truth": "y", "predicted": "p"}
    records = np.ma.array(np.rec.fromarrays([AMOUNT, estimate.data], names="y,p"))
    records.mask["p"] = HIDDEN
    listed = [{"y": true, "p": guess} for true, guess in zip(AMOUNT, estimate, strict=True)]
    results = [scored(table, **named) for table in ({"y": AMOUNT, "p": estimate}, records, listed)]
    expected = sk.mean_absolute_error(AMOUNT[SHOWN], ESTIMATE[SHOWN])
    for rows, found in [*results, scored(AMOUNT, {"new": estimate})]:
        assert (rows, found["mae"]) == (SHOWN.sum(), pytest.approx(expected))


def outcome(*data, **options):
    try:
        return scored(*data, **options)
    except ValueError as error:
        return str(error)


def test_a_masked_weight_is_treated_as_a_nan():
    weights = masked(np.linspace(1, 2, ROWS), 1e6)
    found, with_nan, unmasked = (
        outcome(AMOUNT, ESTIMATE, weight=given) for given in (weights, weights.filled(np.nan), weights.data)
    )
    assert found == with_nan != unmasked


def test_a_masked_label_of_several_is_treated_as_a_nan():
    truth = masked(CHANCES > 0.3, 1, np.outer(HIDDEN, [True, False, False]))
    found, with_nan, unmasked = (
        outcome(given, CHANCES) for given in (truth, truth.astype(float).filled(np.nan), truth.data)
    )
    assert found == with_nan != unmasked


def test_a_masked_group_is_the_empty_one():
    result = breakeven.evaluate(AMOUNT, ESTIMATE, by=masked(np.full(ROWS, "north"), "secret")).to_dict()
    groups = result["models"]["model"]["groups"]["by"]
    assert {name: group["rows"] for name, group in groups.items()} == {"north": ROWS - 2, "(empty)": 2}
