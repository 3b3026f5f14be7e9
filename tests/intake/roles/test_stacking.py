import numpy as np
import pytest

from dashboard.intake import apply_filter, load, to_one_vs_rest
from dashboard.settings import Filter
from tests.intake.synthetic import (
    PETS,
    SIZE,
    age,
    fold,
    ids,
    k,
    loaded,
    p,
    p2,
    per_class,
    price,
    price_pred,
    price_pred2,
    probs,
    probs2,
    q,
    y,
)

MIXED = np.random.default_rng(3).permutation(2 * SIZE)


def stacked(*blocks, order=slice(None)):
    return {
        name: np.concatenate([np.broadcast_to(block[name], SIZE) for block in blocks])[order]
        for name in blocks[0]
    }


def two_models(order=slice(None), **shared):
    blocks = (
        {"model": name, **shared, "y": y, "p": scores} for name, scores in (("forest", p), ("ridge", p2))
    )
    return stacked(*blocks, order=order)


@pytest.mark.parametrize("order", [slice(None), np.arange(2 * SIZE).reshape(2, -1).T.ravel()])
def test_blocks_with_the_same_truth_in_order_are_separate_models(order):
    predictions = loaded(two_models(order))
    assert [model.name for model in predictions.models] == ["forest", "ridge"]
    np.testing.assert_equal([predictions.truth, *(model.scores for model in predictions.models)], [y, p, p2])


def test_id_aligns_shuffled_rows():
    predictions = loaded(two_models(MIXED, id=ids))
    by_id = np.argsort(predictions.table.columns["id"].numbers().values[predictions.rows])
    for name, scores in (("forest", p), ("ridge", p2)):
        np.testing.assert_array_equal(predictions.model(name).scores[by_id], scores[np.argsort(ids)])
    np.testing.assert_array_equal(predictions.truth[by_id], y[np.argsort(ids)])


def test_case_missing_from_one_model_is_excluded_for_all():
    predictions = loaded(two_models(np.delete(np.arange(2 * SIZE), SIZE + 4), id=ids))
    assert (len(predictions), predictions.dropped) == (SIZE - 1, 1)
    np.testing.assert_array_equal(predictions.model("forest").scores, np.delete(p, 4))


def test_blocks_with_different_truths_are_unaligned_methods():
    columns = stacked(
        {"model": "a", "id": ids, "y": y, "p": p}, {"model": "b", "id": ids, "y": 1 - y, "p": q}
    )
    assert len(loaded(columns)) == 2 * SIZE and loaded(columns).experiment.method == "model"


def test_grid_search_gives_a_model_for_each_pair_of_hyperparameters():
    grid = [(0, 0.1, price_pred), (0, 0.5, price_pred2), (1, 0.1, price_pred + 1), (1, 0.5, price_pred + 2)]
    blocks = (
        {"pred": predicted, "obs": price, "rowIndex": ids, "alpha": a, "lambda": b}
        for a, b, predicted in grid
    )
    predictions = loaded(stacked(*blocks))
    assert len(predictions.models) == 4
    np.testing.assert_array_equal(predictions.model("alpha=1 lambda=0.1").predicted, price_pred + 1)


def test_only_columns_constant_across_models_are_slices():
    columns = two_models(fold=fold) | {"seconds": np.concatenate([age, age + 1])}
    assert loaded(columns).slices == ("fold",)


def test_each_model_keeps_its_own_rows_after_a_filter_and_one_vs_rest():
    blocks = (
        {"model": name, "fold": fold, "y": PETS[k], **per_class("p_{}", PETS, scores)}
        for name, scores in (("a", probs), ("b", probs2))
    )
    view = to_one_vs_rest(apply_filter(loaded(stacked(*blocks)), Filter("fold", ("2",))), "dog")
    np.testing.assert_array_equal(
        view.with_model_rows(view.model("b")).rows, SIZE + np.flatnonzero(fold == 2)
    )


def test_filter_on_the_model_column_selects_a_model():
    (model,) = apply_filter(loaded(two_models()), Filter("model", ("ridge",))).models
    np.testing.assert_array_equal(model.scores, p2)


def test_flipping_one_stacked_model_survives_a_reload():
    first = loaded(two_models(), flipped=("forest",))
    again = load(first.table, first.roles)
    np.testing.assert_equal([model.scores for model in again.models], [q, p2])


def test_sorted_truth_does_not_align_different_cases():
    columns = {"seed": np.repeat([1, 2, 3], 100), "id": ids, "y": np.tile(np.repeat([0, 1], 50), 3), "p": p}
    assert len(loaded(columns)) == SIZE


def test_models_numbered_like_the_classes_are_not_predicted_labels():
    predictions = loaded(two_models(id=ids) | {"model": np.repeat([0, 1], SIZE)})
    assert [(model.name, model.predicted) for model in predictions.models] == [
        ("model=0", None),
        ("model=1", None),
    ]
