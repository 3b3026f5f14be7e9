"""Every catalogue metric against its reference, and the properties that all metrics share."""

import ast
import math
from dataclasses import replace

import numpy as np
import pytest

from metrics.catalogue import CATALOGUE, for_task, search
from metrics.catalogue.index import resolve_key
from metrics.undefined import reason_of
from tests.metrics.problems import CLASSES, KINDS, TASKS, problem
from tests.metrics.references import REFERENCES
from tests.shared import ROOT

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:The y_prob values do not sum to one")
every_task = pytest.mark.parametrize("task", TASKS)
every_kind = pytest.mark.parametrize("kind", KINDS)


def approx(values):
    return pytest.approx(values, rel=1e-9, abs=1e-12, nan_ok=True)


def keys_marked_as_referenced():
    """Yield the keys in each `@pytest.mark.reference(...)`, parsing the source to avoid importing it."""
    for path in (ROOT / "tests").rglob("test_*.py"):
        source = path.read_text(encoding="utf-8")
        for node in ast.walk(ast.parse(source)) if "mark.reference" in source else ():
            for mark in getattr(node, "decorator_list", ()):
                if isinstance(mark, ast.Call) and ast.unparse(mark.func) == "pytest.mark.reference":
                    yield from map(ast.literal_eval, mark.args)


def test_every_record_has_a_reference_test():
    compared_here = {key for task in TASKS for key in problem(task).values() if key in REFERENCES}
    untested = set(CATALOGUE) - compared_here - set(keys_marked_as_referenced())
    assert not untested, "add each to references.py, or mark its test with @pytest.mark.reference(key)"


@every_task
@every_kind
def test_every_metric_equals_its_reference(task, kind):
    rows = problem(task, kind)
    result = rows.values()
    expected = {key: REFERENCES[key](rows) for key in result if key in REFERENCES}
    expected = {key: value for key, value in expected.items() if value is not None}
    tolerance = 1e-5 if kind == "float32" else 1e-9
    assert {key: result[key] for key in expected} == pytest.approx(expected, rel=tolerance)


@every_task
@every_kind
def test_row_order_does_not_matter(task, kind):
    rows = problem(task, kind)
    assert rows.take(np.random.default_rng(0).permutation(len(rows.truth))).values() == approx(rows.values())


@pytest.mark.parametrize("task", ["multiclass", "multilabel", "clustering"])
@every_kind
def test_renaming_the_classes_changes_nothing(task, kind):
    rows, new = problem(task, kind), np.array([3, 0, 5, 1, 2, 4])
    if task == "multilabel":
        renamed = replace(
            rows, truth=rows.truth[:, new], predicted=rows.predicted[:, new], scores=rows.scores[:, new]
        )
    else:
        clusters = new if task == "multiclass" else np.arange(CLASSES)[::-1]
        scores = rows.scores[:, np.argsort(new)]
        renamed = replace(rows, truth=new[rows.truth], predicted=clusters[rows.predicted], scores=scores)
    assert renamed.values() == approx(rows.values())


@every_task
@pytest.mark.parametrize("size", [4, 12, 150])
def test_integer_weights_equal_repeated_rows(task, size):
    for seed in range(8):
        rows = replace(problem(task, "ties", seed, size), weights=np.resize([2.0, 0, 1, 3, 0], size))
        assert rows.values() == approx(rows.repeated().values())


@pytest.mark.parametrize("task", TASKS[:4])
@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_only_counts_depend_on_the_scale_of_the_weights(task, scale):
    rows = problem(task, "weights")
    scaled = replace(rows, weights=rows.weights * scale).values()
    assert {k: v / scale if CATALOGUE[k].unit == "count" else v for k, v in scaled.items()} == approx(
        rows.values()
    )


@every_task
@every_kind
def test_a_value_is_in_its_stated_range_or_has_a_reason(task, kind):
    for seed, size in enumerate([1, 1, 2, 2, 2, 3, 3, 3, 5, 5, 9, 40]):
        rows = problem(task, kind, seed, size)
        for variant in (rows, replace(rows, predicted=rows.truth)):
            for key, value in variant.values().items():
                low, high = CATALOGUE[key].range
                assert isinstance(value, int | float) and not isinstance(value, np.generic), key
                assert reason_of(value) if math.isnan(value) else low <= value <= high, (key, value, seed)


@every_task
def test_only_counts_are_defined_if_every_weight_is_zero(task):
    values = replace(problem(task), weights=np.zeros(150)).values()
    assert [
        key for key, value in values.items() if CATALOGUE[key].unit != "count" and not reason_of(value)
    ] == []


@every_task
def test_a_perfect_model_beats_a_noisy_one_in_the_stated_direction(task):
    rows = problem(task)
    scores = np.eye(CLASSES)[rows.truth] if task == "multiclass" else rows.truth * 1.0
    noisy, perfect = rows.values(), replace(rows, predicted=rows.truth, scores=scores).values()
    orientations = {"higher": lambda v: v, "lower": lambda v: -v, "zero": lambda v: -abs(v)}
    for key in noisy:
        if oriented := orientations.get(CATALOGUE[key].direction):
            assert not oriented(perfect[key]) < oriented(noisy[key]), key


def test_every_record_is_filled_in():
    for metric in CATALOGUE.values():
        assert metric.name and metric.chinese and metric.formula and metric.lesson and metric.reads, (
            metric.key
        )
        for sentence in (metric.meaning, metric.use, metric.pitfall, metric.chance):
            assert sentence.endswith("."), (metric.key, sentence)
        assert set(metric.headline) <= set(metric.tasks)
    assert len({metric.name for metric in CATALOGUE.values()}) == len(CATALOGUE)


def test_the_binary_headline_metrics_come_first():
    keys = [metric.key for metric in for_task("binary") if "binary" in metric.headline]
    assert keys == ["precision", "recall", "f1", "accuracy", "roc_auc", "average_precision", "bep"]
    assert [metric.key for metric in for_task("binary")[:7]] == keys


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("sensitivity", "recall"),
        ("TPR", "recall"),
        ("召回率", "recall"),
        ("查全率", "recall"),
        ("查准", "precision"),
        ("平衡点", "bep"),
        ("break even", "bep"),
        (" auc ", "roc_auc"),
        ("mAP", "mean_average_precision"),
        ("R²", "r2"),
        ("r-squared", "r2"),
        ("f1 macro", "f1_macro"),
        ("squared log", "rmsle"),
    ],
)
def test_search_puts_the_best_match_first(text, key):
    assert search(text)[0].key == key


def test_search_finds_everything_for_no_text_and_nothing_for_nonsense():
    assert (len(search("")), search("zzz")) == (len(CATALOGUE), ())


@pytest.mark.parametrize(
    ("typed", "key"), [("sensitivty", "recall"), ("confusion matrix", "tp"), ("threshold", "roc_auc")]
)
def test_a_misspelling_or_a_topic_still_finds_metrics(typed, key):
    assert key in [metric.key for metric in search(typed)]


def test_a_name_resolves_to_a_key_only_if_it_is_unambiguous():
    assert [*map(resolve_key, ["Sensitivity", "recall", "top-k accuracy"])] == [
        "recall",
        "recall",
        "top-k accuracy",
    ]
