"""An inconclusive verdict names the count that limits it."""

import numpy as np
import pytest

from dashboard.evaluation.scarcity import scarcity
from dashboard.settings import Settings, Wording
from dashboard.tasks.registry import evaluate
from metrics.catalogue import CATALOGUE
from tests.intake.synthetic import loaded

ROWS = np.arange(2000)


def binary(positive, settings=None, extra=None, **roles):
    columns = {"label": positive * 1, "score": np.linspace(0.01, 0.99, len(ROWS)), **(extra or {})}
    return evaluate(loaded(columns, positive="1", **roles), settings or Settings())


@pytest.mark.parametrize(
    ("positives", "key", "expected"),
    [
        (12, None, "only 12 positives"),
        (1, None, "only 1 positive"),
        (12, "accuracy", "2,000 rows"),
        (1990, None, "only 10 negatives"),
        (900, None, "2,000 rows"),
        (900, "recall", "only 900 positives"),
        (12, "fpr", "1,988 negatives"),
    ],
)
def test_a_rare_class_or_the_metrics_denominator_is_named(positives, key, expected):
    assert scarcity(binary(positives > ROWS), key and CATALOGUE[key]).text == expected


@pytest.mark.parametrize(
    ("positive", "patients", "expected"),
    [
        (ROWS < 1000, ROWS % 8, "only 8 clusters (patient_id)"),
        (ROWS < 100, ROWS % 8, "only 8 clusters (patient_id)"),
        (ROWS < 12, ROWS % 500, "only 12 positives"),
        (ROWS < 12, ROWS // 4, "only 12 positives from 3 clusters (patient_id)"),
    ],
)
def test_clusters_are_named_if_they_are_the_limit(positive, patients, expected):
    assert scarcity(binary(positive, extra={"patient_id": patients}, unit="patient_id")).text == expected


def test_a_group_without_positives_is_said_to_have_none():
    assert scarcity(binary(ROWS < 12), rows=ROWS[100:]).text == "no positives"


def test_uneven_weights_give_kishs_effective_sample_size():
    weights = np.where(ROWS < 10, 1000.0, 1.0)
    expected = weights.sum() ** 2 / (weights**2).sum()
    text = scarcity(binary(ROWS % 2 == 0, extra={"w": weights}, weight="w")).text
    assert text == f"2,000 rows (an effective sample size of {expected:.0f} after weighting)"


def test_only_a_macro_average_is_limited_by_the_rarest_class():
    labels = ["cat"] * 100 + ["dog"] * 100 + ["fox"] * 3
    evaluation = evaluate(loaded({"label": labels, "predicted": labels[::-1]}), Settings())
    assert scarcity(evaluation, CATALOGUE["f1_macro"]).text == "only 3 rows of class “fox”"
    assert scarcity(evaluation, CATALOGUE["accuracy"]).text == "only 203 rows"


def test_the_lay_text_uses_the_presenters_words_only_in_the_plural():
    settings = Settings(wording=Wording(rows="customers", positive="are leaving"))
    assert scarcity(binary(ROWS < 12, settings)).lay_text == "only 12 customers that are leaving"
    assert scarcity(binary(ROWS < 1, settings)).lay_text == "only 1 positive case"
