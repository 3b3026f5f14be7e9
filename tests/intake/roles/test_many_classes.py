"""Reading multiclass, multilabel and clustering tasks."""

import numpy as np
import pytest

from dashboard.errors import InputError
from dashboard.intake.limits import MAX_CLASSES
from tests.intake.synthetic import (
    PETS,
    TAGS,
    finding_texts,
    from_text,
    joined,
    k,
    loaded,
    per_class,
    probs,
    probs2,
    tag_predicted,
    tag_scores,
    tag_truth,
    top,
    top2,
)


def test_class_with_a_score_column_but_no_rows_is_kept():
    rows = k < 2
    for pattern in ("p_{}", "{}"):
        predictions = loaded({"label": PETS[k][rows], **per_class(pattern, PETS, probs[rows])})
        assert (predictions.task, predictions.classes) == ("multiclass", tuple(PETS))
        np.testing.assert_array_equal(predictions.models[0].scores, probs[rows])
        assert predictions.models[0].predicted is None


def test_class_unknown_to_the_model_scores_zero_with_a_warning():
    truth = np.where(np.arange(len(k)) < 5, "ant", PETS[k])
    predictions = loaded({"label": truth, **per_class("p_{}", PETS, probs)})
    np.testing.assert_array_equal(predictions.models[0].scores, np.column_stack([np.zeros(len(k)), probs]))
    assert "no score for 'ant'" in finding_texts(predictions)


def test_missing_class_column_is_an_error_unless_there_are_predicted_labels():
    columns = {"label": PETS[k], **per_class("p_{}", PETS[:2], probs)}
    with pytest.raises(InputError, match="no score for 'sea lion'"):
        loaded(columns)
    predictions = loaded({**columns, "pred": PETS[top]})
    assert predictions.models[0].scores is None and "no score for 'sea lion'" in finding_texts(predictions)


def test_numbered_columns_are_never_matched_to_names_by_position():
    with pytest.raises(InputError, match="cannot be matched to classes"):
        loaded({"label": PETS[k], **per_class("prob_{}", range(3), probs)})
    shuffled = loaded(
        {"label": PETS[k], "pred": PETS[top], **per_class("prob_{}", range(3), probs[:, [2, 0, 1]])}
    )
    np.testing.assert_array_equal(shuffled.models[0].scores, probs)


def test_rounded_probabilities_are_unchanged_and_reported():
    predictions = loaded({"label": k, **per_class("p{}", range(3), probs.round(2))})
    np.testing.assert_array_equal(predictions.models[0].scores, probs.round(2))
    assert "differ from 1 by up to 0.01" in finding_texts(predictions)


def test_each_model_gets_its_own_class_columns_and_labels():
    scores = per_class("rf_p_{}", PETS, probs) | per_class("nb_p_{}", PETS, probs2)
    forest, bayes = loaded({"y": PETS[k], "nb_pred": PETS[top2], "rf_pred": PETS[top], **scores}).models
    assert (forest.name, bayes.name) == ("rf_pred", "nb_pred")
    np.testing.assert_equal(
        [forest.scores, forest.predicted, bayes.scores, bayes.predicted], [probs, top, probs2, top2]
    )


def test_thousand_class_columns_are_matched_by_name():
    rng = np.random.default_rng(0)
    scores, truth, order = rng.dirichlet(np.ones(1000), 60), rng.integers(0, 1000, 60), rng.permutation(1000)
    predictions = loaded({"label": truth, **per_class("prob_{}", order, scores[:, order])})
    np.testing.assert_array_equal(predictions.truth, truth)
    np.testing.assert_array_equal(predictions.models[0].scores, scores)


def test_class_limit_applies_to_multiclass_but_not_clustering():
    many = np.arange(MAX_CLASSES + 1)
    with pytest.raises(InputError, match="limit"):
        loaded({"y_true": many, "y_pred": many}, task="multiclass")
    assert len(loaded({"y_true": many, "y_pred": many}, task="clustering").classes) == len(many)


def test_clusters_keep_their_own_names_including_the_noise_cluster():
    predictions = loaded({"species": list("aabbc"), "cluster": [10, 2, -1, 2, None]})
    (model,) = predictions.models
    assert (model.clusters, model.predicted.tolist()) == (("-1", "2", "10"), [2, 1, 0, 1])
    assert predictions.truth.tolist() == [0, 0, 1, 1]


def test_label_scores_of_two_models_are_matched_by_name():
    scores = per_class("{}_new_score", TAGS[::-1], tag_scores[:, ::-1]) | per_class(
        "{}_old_score", TAGS, tag_scores / 2
    )
    new, old = loaded({**per_class("{}_true", TAGS, tag_truth), **scores}).models
    np.testing.assert_equal([new.scores, old.scores, new.predicted], [tag_scores, tag_scores / 2, None])


@pytest.mark.parametrize(
    "text",
    ["a_true,b_true,a_pred,b_pred\n1,0,1,1\n,,,\n0,1,0,1\n1,1,0,0\n", "true,pred\na,a|b\n,\nb,b\na|b,\n"],
)
def test_empty_row_is_a_row_with_no_labels(text):
    predictions = from_text(text)
    assert predictions.truth.tolist() == [[1, 0], [0, 0], [0, 1], [1, 1]]
    assert predictions.models[0].predicted.tolist() == [[1, 1], [0, 0], [0, 1], [0, 0]]


def test_blank_means_no_among_ticks_but_missing_among_zeros():
    ticked = loaded(
        {
            **per_class("true_{}", TAGS, np.where(tag_truth, "x", "")),
            **per_class("pred_{}", TAGS, tag_predicted),
        }
    )
    np.testing.assert_array_equal(ticked.truth, tag_truth)
    with_blank = from_text("a_true,b_true,a_pred,b_pred\n1,0,1,1\n0,,0,0\n0,1,0,1\n1,1,0,0\n")
    assert with_blank.rows.tolist() == [0, 2, 3]


def test_label_that_is_only_predicted_is_kept():
    predictions = loaded({"true": ["a|b", "a", "b"], "pred": ["a|C", "A", "b"]})
    assert predictions.classes == ("a", "b", "C")
    assert predictions.models[0].predicted.tolist() == [[1, 0, 1], [1, 0, 0], [0, 1, 0]]


def test_space_separated_labels_are_split_if_the_task_is_given():
    predictions = loaded(
        {"true": joined(tag_truth, " "), "pred": joined(tag_predicted, " ")}, task="multilabel"
    )
    np.testing.assert_equal(
        [predictions.truth, predictions.models[0].predicted], [tag_truth == 1, tag_predicted == 1]
    )


def test_label_without_a_score_column_is_an_error():
    with pytest.raises(InputError, match="no score for 'rock'"):
        loaded({**per_class("{}_true", TAGS, tag_truth), **per_class("{}_prob", TAGS[:2], tag_scores)})
