"""A query engine's table gets the same defaults as a file, even if its first rows give no hint."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import breakeven
from dashboard.intake import limits

SIZE = 60_000
rng = np.random.default_rng(0)
TRUTH = rng.integers(0, 2, SIZE)
LATE = np.arange(SIZE) >= 40_000
SCORES = (rng.random(SIZE) + TRUTH * np.where(LATE, 0.2, 0.8)).round(2) / 2
ROWS = pd.DataFrame({"label": TRUTH, "score": SCORES})
TWICE = np.r_[:SIZE, SIZE - 5000 : SIZE]


def evaluated(rows, **options):
    return breakeven.evaluate(duckdb.from_df(rows), truth="label", score="score", **options).to_dict()


@pytest.mark.parametrize(
    ("rows", "selected", "code", "is_counted"),
    [
        (ROWS.assign(part=np.where(LATE, "test", "train")), LATE, "training-rows", True),
        (ROWS.assign(dataset=np.where(LATE, "B", "A")), ~LATE, "first-run", True),
        (ROWS.assign(seed=LATE * 1), ~LATE, "first-run", False),
        (ROWS.assign(id=np.arange(SIZE)).iloc[TWICE], slice(None), "repeated-rows", False),
        (ROWS.assign(user_id=np.arange(SIZE) % 30_000), slice(None), "units", False),
    ],
)
def test_default_is_applied_inside_the_engine_where_possible(rows, selected, code, is_counted, monkeypatch):
    result = evaluated(rows)
    assert result["models"]["score"]["metrics"]["roc_auc"] == pytest.approx(
        roc_auc_score(TRUTH[selected], SCORES[selected])
    )
    assert [finding["code"] for finding in result["findings"] if finding.get("default")] == [code]
    monkeypatch.setattr(limits, "MAX_ROWS", 50_000)
    if is_counted:
        assert evaluated(rows)["rows"] == result["rows"]
    else:
        with pytest.raises(ValueError, match=r"cannot aggregate .*\((undo='pooled-runs'|unit='')\)"):
            evaluated(rows)


def test_features_and_unique_ids_do_not_prevent_aggregation_in_the_engine(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 50_000)
    rows = ROWS.assign(
        id=np.arange(SIZE), method=rng.choice(["card", "cash"], SIZE), user_id=np.arange(SIZE) % 999
    )
    assert evaluated(rows, unit="")["rows"] == SIZE


def test_columns_that_a_default_needs_are_kept_from_a_large_table(monkeypatch):
    monkeypatch.setattr("breakeven.engines.IN_MEMORY", 10)
    rows = pd.DataFrame(
        {"actual": SCORES, "forecast": SCORES + LATE, "split": np.where(LATE, "test", "train")}
    )
    result = breakeven.evaluate(duckdb.from_df(rows), truth="actual", predicted="forecast")
    assert result.metrics.loc["mae", "forecast"] == pytest.approx(1)


THIRD = np.arange(SIZE) // 20_000


@pytest.mark.parametrize("engine", [duckdb.from_df, lambda rows: pl.from_pandas(rows).lazy()])
@pytest.mark.parametrize(
    ("columns", "options", "selected"),
    [
        ({"part": np.array([None, "train", "test"])[THIRD]}, {}, LATE),
        ({"part": np.array(["", "train", "test"])[THIRD]}, {}, LATE),
        ({"is_test": np.array([np.nan, 0, 1])[THIRD]}, {}, LATE),
        ({"phase": np.where(LATE, "eval", "fit")}, {}, LATE),
        ({"fold": np.array(["0", "1", "test"])[THIRD]}, {}, LATE),
        ({"train": ~LATE}, {}, LATE),
        ({"train": np.arange(SIZE) % 2}, {}, slice(None)),
        ({"dataset": np.array(["z", "m", "a"])[THIRD]}, {}, THIRD == 0),
        ({"dataset": np.array([9, 5, 1])[THIRD]}, {"where": ["dataset=1|5"]}, THIRD == 1),
    ],
)
def test_engine_evaluates_the_same_rows_as_a_file(engine, columns, options, selected):
    result = breakeven.evaluate(engine(ROWS.assign(**columns)), **options)
    assert result.metrics.loc["roc_auc", "score"] == pytest.approx(
        roc_auc_score(TRUTH[selected], SCORES[selected])
    )
