"""Run the examples and the SQL query in docs/input.md exactly as written."""

import io
import re

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv
from sklearn import metrics as sk

from dashboard.intake import load
from dashboard.settings import Roles
from tests.databases import in_duckdb, in_sqlite
from tests.intake.synthetic import PETS, from_text, groups, k, sigmoid, top
from tests.reading import read_bytes
from tests.shared import ROOT

PAGE = (ROOT / "docs" / "input.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(("task", "text"), re.findall(r"```csv (\w+)\n(.*?)```", PAGE, re.DOTALL))
def test_an_example_opens_as_its_task_with_every_column_in_use(task, text):
    predictions = from_text(text)
    roles = predictions.roles
    assert (predictions.task, len(predictions)) == (task, text.count("\n") - 1)
    assert {*roles.truth, *roles.predicted, *roles.scores} == set(predictions.table.columns)


def grouped(query, columns, database=in_duckdb):
    csv.write_csv(pa.table(database(query, pa.table(columns))), buffer := io.BytesIO())
    return load(read_bytes(buffer.getvalue(), "counted.csv"), Roles(count="n"))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_the_query_keeps_the_counts_exact_and_the_area_within_its_bound(dtype, database):
    rng = np.random.default_rng(0)
    label = rng.random(30_000) < 0.1
    stored = sigmoid(2 * label - 2 + rng.normal(size=len(label))).astype(dtype)
    edges = np.arange(1001) / 1000
    stored[:3003] = np.concatenate([np.nextafter(edges.astype(dtype), dtype(to)) for to in (0, edges, 1)])
    # SQLite has only doubles. Elsewhere a float32 stands for its shortest decimal.
    score = stored.astype(float) if database is in_sqlite else stored.astype(str).astype(float)
    (query,) = re.findall(r"```sql\n(.*?)```", PAGE, re.DOTALL)
    counted = grouped(query, {"label": label.astype(int), "score": stored}, database)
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
def test_grouping_by_two_label_columns_loses_nothing(column, values, task):
    query = f"SELECT label, {column}, COUNT(*) AS n FROM predictions GROUP BY 1, 2"
    counted = grouped(query, {"label": PETS[k], column: values})
    table = sk.confusion_matrix(counted.truth, counted.models[0].predicted, sample_weight=counted.count)
    assert counted.task == task
    np.testing.assert_array_equal(table, sk.cluster.contingency_matrix(k, values))
