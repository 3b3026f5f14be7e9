"""What the command and the pages show for an experiment, apart from its table of runs."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

from dashboard.evaluation.group_scores import searched_groupings
from dashboard.progress import silent
from dashboard.settings import Settings
from dashboard.tasks.registry import evaluate
from dashboard.views.compare.runs import primary_run_table
from tests.command import run, scored
from tests.intake.synthetic import coin, ids, loaded, noise, p, p2, y

SCORES = {("GCN", 0): p, ("GCN", 1): (p + noise) / 2, ("GAT", 0): p2, ("GAT", 1): (p2 + noise) / 2}
RUNS = [
    pd.DataFrame({"dataset": name, "method": method, "seed": seed, "id": ids, "y_true": y, "y_prob": scores})
    for name in "AB"
    for (method, seed), scores in SCORES.items()
]


@pytest.mark.parametrize("runs", [RUNS, RUNS[:4]])
@pytest.mark.parametrize(
    ("column", "groups"),
    [("seed", {"0": ("GAT", 0), "1": ("GAT", 1)}), ("method", {"GCN": ("GCN", 0), "GAT": ("GAT", 0)})],
)
def test_by_gives_every_group_of_a_column_that_names_stacked_models(save, runs, column, groups):
    results = scored(save(*runs), "--by", column)["models"]["GAT seed=0"]["groups"][column]
    assert {name: group["metrics"]["roc_auc"] for name, group in results.items()} == pytest.approx(
        {name: roc_auc_score(y, SCORES[key]) for name, key in groups.items()}
    )


def test_display_names_replace_the_names_of_the_file_throughout(save, tmp_path):
    names = [("model", "GCN", "Graph conv"), ("column", "dataset", "Corpus")]
    names = [dict(zip(("kind", "name", "shown"), name, strict=True)) for name in names]
    settings = tmp_path / "settings.json"
    settings.write_text(json.dumps({"format": "breakeven-settings", "version": 1, "names": names}))
    _, out, _ = run("score", save(*RUNS), "--settings", settings, "--baseline", "GCN", "--by", "seed")
    assert [word in out for word in ("GCN", "dataset", "Graph conv seed=0", "Corpus is A")] == [0, 0, 1, 1]


def test_case_id_is_not_a_slice():
    runs = (rows.assign(sex=np.where(coin, "f", "m"))[:100] for rows in RUNS[:2])
    columns = pd.concat(rows.sample(frac=1, random_state=0) for rows in runs).to_dict("list")
    evaluation = evaluate(loaded(columns), Settings())
    assert [split.column for split in searched_groupings(evaluation) if len(split.groups) > 1] == ["sex"]


def test_table_opens_on_a_metric_that_every_model_has():
    rows = pd.DataFrame({"y_true": y, "y_prob": p, "y_pred": np.where(noise < 0.7, y, coin)})
    columns = pd.concat(rows.assign(dataset=name) for name in "AB").to_dict("list")
    evaluation = evaluate(loaded(columns), Settings(metrics=("roc_auc", "accuracy")))
    entry = primary_run_table(evaluation, silent).columns["B"].entries["y_pred"]
    assert entry.mean == pytest.approx(accuracy_score(y, rows.y_pred))
