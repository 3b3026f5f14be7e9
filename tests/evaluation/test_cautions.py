import numpy as np
import pytest

from dashboard.settings import Settings
from dashboard.tasks.registry import evaluate
from tests.intake import made
from tests.intake.made import loaded

PETS = made.PETS[made.k]
SOUND = [
    {"label": made.y, "score": made.p},
    {"label": PETS, **made.per_class("p_{}", made.PETS, made.probs)},
    {"labels": made.joined(made.has, "|"), **made.per_class("p_{}", made.TAGS, made.chances)},
    {"actual": made.price, "predicted": made.guess},
    {"label": PETS, "cluster": made.groups},
    {"reference": made.sentences, "output": made.rewritten},
]


def cautions(columns, settings=None, **roles):
    return evaluate(loaded(columns, **roles), settings or Settings()).findings_on("cautions")


def said(columns, settings=None, **roles):
    return " ".join(each.text for each in cautions(columns, settings, **roles))


def codes(columns, settings=None, **roles):
    return [each.code for each in cautions(columns, settings, **roles)]


@pytest.mark.parametrize("columns", SOUND)
def test_an_ordinary_model_gets_no_warning(columns):
    assert said(columns) == ""


@pytest.mark.parametrize(
    ("columns", "task"),
    [
        ({"label": made.y, "score": (made.y + made.noise) / 2}, "binary"),
        ({"label": made.y, "predicted": made.y}, "binary"),
        ({"label": PETS, "predicted": PETS}, "multiclass"),
        ({"labels": made.joined(made.has, "|"), "predicted": made.joined(made.has, "|")}, "multilabel"),
        ({"actual": made.price, "predicted": made.price + made.noise / 10}, "regression"),
        ({"label": PETS, "cluster": made.k}, "clustering"),
        ({"reference": made.sentences, "output": made.sentences}, "text"),
    ],
)
def test_a_perfect_score_is_suspect_in_every_task(columns, task):
    assert "too-good" in codes(columns, task=task)


def test_accuracy_that_only_ties_with_the_larger_class_is_called_out_while_it_is_shown():
    columns, share = SOUND[0], f"{1 - made.y.mean():.3f}"
    assert f"({share}) is no better than always answering “0” ({share})" in said(
        columns, Settings(threshold=1.0)
    )
    assert said(columns, Settings(threshold=1.0, metrics=("recall",))) == ""
    assert "no-better-than-a-guess" in codes(SOUND[2], Settings(threshold=0.01))


def test_few_positives_are_counted_in_rows_not_in_weight():
    columns = {"label": [1, 1, 0, 0], "predicted": [1, 0, 0, 1], "n": [15, 5, 900, 1]}
    assert "only 20 positive rows" in said(columns, count="n")
    assert "only 2 positive rows" in said(columns, weight="n")
    assert said({**columns, "n": [150, 50, 900, 1]}, count="n") == ""


def test_a_rare_class_among_many_is_named():
    label = np.where(np.arange(made.SIZE) < 3, "yak", PETS)
    assert "truly “yak”" in said({"label": label, "predicted": made.PETS[made.top]})


def test_a_handful_of_scores_is_called_out():
    assert "only 5 distinct values" in said({"label": made.y, "score": (made.p * 4).round() / 4})
    assert "constant-output" in codes({"label": made.y, "score": np.full(made.SIZE, 0.3)})


def test_one_true_class_is_left_to_the_tasks_own_note():
    assert said({"label": [1] * 60, "predicted": [1] * 60}, task="binary") == ""
