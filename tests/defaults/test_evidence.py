"""Defaults depend on the data: they ignore look-alike features, and recognise unusual headers."""

import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

from tests.command import run, scored
from tests.defaults.test_rows import ROWS, auc, defaults, model, stacked
from tests.intake.synthetic import PETS, SIZE, age, coin, fold, ids, k, p, p2, top, y, y_pred

LATE = np.arange(SIZE) >= 200


def finding(result, code):
    return next((item for item in result["findings"] if item["code"] == code), None)


def named(values, codes):
    return np.array(values)[codes * 1]


@pytest.mark.parametrize(
    ("columns", "suggested"),
    [
        ({"type": named(["train ticket", "test drive"], coin)}, coin == 1),
        ({"train": k == 0, "bus": k == 1, "car": k == 2}, k != 0),
        ({"training": named(["no", "yes"], coin)}, coin == 0),
        ({"valid": coin == 1}, coin == 1),
        ({"stage": named(["development", "testing", "production"], k)}, k == 1),
        ({"subset": named(["control", "test"], coin)}, coin == 1),
    ],
)
def test_feature_that_looks_like_a_split_is_only_suggested(save, columns, suggested):
    result = scored(file := save(ROWS.assign(**columns)))
    assert (model(result)["metrics"]["roc_auc"], defaults(result)) == (auc(), [])
    chosen = scored(file, *shlex.split(finding(result, "maybe-a-split")["option"]))
    assert (model(chosen)["metrics"]["roc_auc"], finding(chosen, "maybe-a-split")) == (auc(suggested), None)


@pytest.mark.parametrize(
    ("columns", "selected"),
    [
        ({"train": ~LATE}, LATE),
        ({"train": coin, "test": 1 - coin}, coin == 0),
        ({"test_set": coin}, coin == 1),
        ({"source": named(["train_en", "test_en"], coin)}, coin == 1),
        ({"part": named(["train", "test_ood"], coin)}, coin == 1),
        ({"split": named(["trn", "tst"], coin)}, coin == 1),
        ({"set": named(["tr", "va", "te"], k)}, k == 2),
        ({"phase": named(["fit", "eval"], coin)}, coin == 1),
        ({"stage": named(["development", "validation"], coin)}, coin == 1),
        ({"split": named(["train", "development"], coin)}, coin == 1),
        ({"cohort": named(["Derivation cohort", "External validation"], coin)}, coin == 1),
        ({"fold": named(["0", "1", "2", "3", "test"], fold)}, fold == 4),
        ({"split": named(["train", "test", "Testing"], k)}, k > 0),
        ({"split": named(["train", "test_fold1", "test_fold2"], k)}, k > 0),
        ({"stage": named(["discovery", "development"], coin)}, slice(None)),
    ],
)
def test_split_is_found_under_other_names(save, columns, selected):
    assert model(scored(save(ROWS.assign(**columns))))["metrics"]["roc_auc"] == auc(selected)


def test_two_test_sets_are_not_pooled_and_a_check_needs_a_choice(save):
    file, check = save(ROWS.assign(split=named(["train", "test_ood", "test_id"], k))), "roc_auc>=0.5"
    result = scored(file)
    assert model(result)["metrics"]["roc_auc"] == auc(k == 2)
    assert run("score", file, "--require", check)[0] == 1
    pooled = scored(file, "--require", check, *shlex.split(finding(result, "first-held-out-set")["option"]))
    assert model(pooled)["metrics"]["roc_auc"] == auc(k > 0)


@pytest.mark.parametrize("extra", [{}, {"fold": fold}, {"dataset": "A"}, {"method": named(["x", "y"], coin)}])
@pytest.mark.parametrize("seed", [PETS[k], np.sort(PETS[k]), age % 16 + 1])
def test_seed_column_that_is_a_feature_is_only_suggested(save, seed, extra):
    result = scored(save(ROWS.assign(seed=seed, **extra)))
    assert (model(result)["metrics"]["roc_auc"], defaults(result)) == (auc(), [])
    assert finding(result, "maybe-runs")["option"] == "--run seed"


@pytest.mark.parametrize(
    "frames",
    [stacked("seed", 1, 2, id=ids), stacked("seed", 42, 123), stacked("random_state", 1, 2)],
)
def test_shuffled_runs_are_still_runs(save, frames):
    result = scored(save(pd.concat(map(pd.DataFrame, frames)).sample(frac=1, random_state=0)))
    assert sorted(entry["metrics"]["roc_auc"] for entry in result["runs"]) == [auc(scores=p2), auc()]


@pytest.mark.parametrize("header", ["subject", "patient_id"])
@pytest.mark.parametrize("extra", [{}, {"fold": np.arange(SIZE) // 10 % 5}])
def test_trials_of_a_subject_are_clustered(save, header, extra):
    subject, trial = np.divmod(np.arange(SIZE), 10)
    result = scored(save(y_true=subject % 2, y_prob=p, trial=trial + 1, **{header: subject}, **extra))
    assert model(result)["metrics"]["roc_auc"] == pytest.approx(sk.roc_auc_score(subject % 2, p))
    assert defaults(result) == ["units"]


@pytest.mark.parametrize("header", ["test_set", "eval_set", "Eval Dataset"])
def test_datasets_under_a_split_like_header_are_not_pooled(save, header):
    result = scored(save(ROWS.assign(**{header: named(["imdb", "sst"], LATE)})))
    assert [entry["metrics"]["roc_auc"] for entry in result["runs"]] == [auc(~LATE), auc(LATE)]


def test_versions_are_models_only_if_they_share_cases(save):
    models = scored(save(*stacked("version", "v1", "v2", id=ids)))["models"]
    assert {name: models[name]["metrics"]["roc_auc"] for name in models} == {
        "v1": auc(),
        "v2": auc(scores=p2),
    }
    assert scored(save(ROWS.assign(version=named(["v1", "v2"], LATE), id=ids)))["rows"] == SIZE


AGREEING = pd.concat([ROWS.assign(y_pred=y_pred)] * 20)
DISAGREEING = ROWS.assign(y_pred=coin).head(50)


@pytest.mark.parametrize(
    ("column", "values", "options"),
    [("split", ("train", "test"), []), ("region", ("north", "south"), ["--where", "region=south"])],
)
def test_labels_are_compared_with_scores_on_the_evaluated_rows(save, column, values, options):
    file = save(AGREEING.assign(**{column: values[0]}), DISAGREEING.assign(**{column: values[1]}))
    models = scored(file, *options, "--by", column)["models"]
    assert {name: models[name]["metrics"]["accuracy"] for name in models} == pytest.approx(
        {"y_prob": np.mean((y == y_pred)[:50]), "y_pred": np.mean((y == coin)[:50])}
    )
    assert run("score", file, *options, "--require", "accuracy>=0.7")[0] == 1


def test_labels_are_compared_with_scores_in_a_small_later_run(save):
    file = save(AGREEING.assign(dataset="A"), DISAGREEING.assign(dataset="B"))
    assert scored(file)["runs"][-1]["metrics"]["accuracy"] == pytest.approx(np.mean((y == coin)[:50]))


CLASSES = pd.DataFrame({"y_true": PETS[k], "y_pred": PETS[top]})


@pytest.mark.parametrize(
    "header", ["n_samples", "size", "num_rows", "total", "cases", "patients", "group_size", "n_predictions"]
)
@pytest.mark.parametrize(
    ("rows", "key", "expected"),
    [
        (CLASSES, "accuracy", np.mean(k == top)),
        (CLASSES.assign(region=named(["north", "south"], coin)), "accuracy", np.mean(k == top)),
        (pd.DataFrame({"y_true": y, "y_pred": y_pred}), "accuracy", np.mean(y == y_pred)),
        (ROWS.round(1), "roc_auc", sk.roc_auc_score(y, p.round(1))),
    ],
)
def test_count_column_is_detected_from_the_table_structure(save, rows, key, expected, header):
    table = rows.groupby([*rows]).size().rename(header).reset_index()
    assert model(scored(save(table)))["metrics"][key] == pytest.approx(expected)


def test_count_is_only_suggested_for_a_few_distinct_pairs(save):
    result = scored(save(y_true=PETS[[0, 0, 1, 1, 2]], y_pred=PETS[[0, 1, 1, 2, 2]], age=age[:5]))
    assert (result["rows"], finding(result, "maybe-a-count")["option"]) == (5, "--count age")


def test_number_beside_a_grid_of_cases_is_not_a_count(save):
    store, shelf = np.divmod(np.arange(SIZE), 10)
    result = scored(save(store=store, shelf=shelf, y_true=y, y_pred=y_pred, items=age))
    assert (result["rows"], defaults(result), finding(result, "maybe-a-count")) == (SIZE, [], None)


def with_duplicates(conflicts):
    rows = CLASSES.assign(id=ids)
    others = rows.head(conflicts).assign(y_pred=PETS[(top[:conflicts] + 1) % 3])
    return pd.concat([rows, others]), rows[k == top].head(100)


def test_duplicates_are_dropped_despite_one_conflicting_id(save):
    rows, duplicates = with_duplicates(conflicts=1)
    accuracy = model(scored(save(rows, duplicates)))["metrics"]["accuracy"]
    assert accuracy == pytest.approx(sk.accuracy_score(rows.y_true, rows.y_pred))


def test_check_fails_on_ambiguous_duplicates_until_the_user_decides(save):
    check = ("score", save(*with_duplicates(conflicts=20)), "--require", "accuracy>=0.1")
    answers = ([], ["--leave-out", "repeated-rows"], ["--unit", "id"], ["--undo", "repeated-rows"])
    assert [run(*check, *answer)[0] for answer in answers] == [1, 0, 0, 0]
