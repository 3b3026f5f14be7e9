"""Run the examples and the SQL query in docs/input.md exactly as written."""

import re

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from sklearn import metrics as sk

from dashboard.intake import load
from dashboard.settings import Roles
from tests.intake.synthetic import PETS, from_text, groups, k, sigmoid, top
from tests.reading import read_path
from tests.shared import ROOT

PAGE = (ROOT / "docs" / "input.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(("task", "text"), re.findall(r"```csv (\w+)\n(.*?)```", PAGE, re.DOTALL))
def test_an_example_opens_as_its_task_with_every_column_in_use(task, text):
    predictions = from_text(text)
    roles = predictions.roles
    assert (predictions.task, len(predictions)) == (task, text.count("\n") - 1)
    assert {*roles.truth, *roles.predicted, *roles.scores} == set(predictions.table.columns)


def grouped(query, columns, path):
    with duckdb.connect() as engine:
        engine.register("predictions", pa.table(columns))
        engine.sql(query).write_csv(str(path))
    return load(read_path(path), Roles(count="n"))


def test_the_query_keeps_the_counts_exact_and_the_area_within_its_bound(tmp_path):
    rng = np.random.default_rng(0)
    label = rng.random(30_000) < 0.1
    score = sigmoid(2 * label - 2 + rng.normal(size=len(label)))
    edges = np.arange(1001) / 1000
    score[:3003] = np.concatenate([edges, np.nextafter(edges, 0), np.nextafter(edges, 1)])
    (query,) = re.findall(r"```sql\n(.*?)```", PAGE, re.DOTALL)
    counted = grouped(query, {"label": label.astype(int), "score": score}, tmp_path / "counted.csv")
    steps, truth, count = counted.models[0].scores, counted.truth, counted.count
    assert len(counted) <= 2002
    for threshold in edges:
        for side in (True, False):
            assert (
                count[(truth == side) & (steps >= threshold)].sum()
                == (score[label == side] >= threshold).sum()
            )
    positives, negatives = (
        np.bincount(np.rint(steps * 1000).astype(int), count * (truth == side)) for side in (True, False)
    )
    bound = positives @ negatives / (positives.sum() * negatives.sum()) / 2
    assert abs(sk.roc_auc_score(truth, steps, sample_weight=count) - sk.roc_auc_score(label, score)) <= bound


@pytest.mark.parametrize(
    ("column", "values", "task"), [("predicted", PETS[top], "multiclass"), ("cluster", groups, "clustering")]
)
def test_grouping_by_two_label_columns_loses_nothing(column, values, task, tmp_path):
    query = f"SELECT label, {column}, COUNT(*) AS n FROM predictions GROUP BY 1, 2"
    counted = grouped(query, {"label": PETS[k], column: values}, tmp_path / "counted.csv")
    table = sk.confusion_matrix(counted.truth, counted.models[0].predicted, sample_weight=counted.count)
    assert counted.task == task
    np.testing.assert_array_equal(table, sk.cluster.contingency_matrix(k, values))
