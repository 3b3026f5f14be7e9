"""Which rows are evaluated by default, on synthetic files of each kind and on their look-alikes."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

from tests.command import run, scored
from tests.intake.synthetic import (
    PETS,
    SIZE,
    age,
    coin,
    fold,
    ids,
    k,
    noise,
    p,
    p2,
    price,
    price_pred,
    top,
    y,
    y_pred,
)

ROWS = pd.DataFrame({"y_true": y, "y_prob": p})
THREE_WAYS = np.array(["train", "train", "val", "test", "test"])[fold]


def model(result):
    return next(iter(result["models"].values()))


def defaults(result):
    return [finding["code"] for finding in result["findings"] if finding.get("default")]


def auc(rows=slice(None), scores=p, **weights):
    return pytest.approx(sk.roc_auc_score(y[rows], scores[rows], **weights))


@pytest.mark.parametrize(
    ("column", "selected"),
    [
        ({"part": THREE_WAYS}, fold > 2),
        ({"Set": np.where(coin, "Training", "Validation")}, coin == 0),
        ({"stage": np.where(coin, "dev", "hold-out")}, coin == 0),
        ({"is_valid": coin == 1}, coin == 1),
        ({"split": np.array(["train", "test", "external"])[k]}, k == 1),
        ({"department": np.array(["training", "testing", "sales"])[k]}, slice(None)),
        ({"arm": np.where(coin, "test", "control")}, slice(None)),
    ],
)
def test_held_out_rows_are_evaluated(save, column, selected):
    assert model(scored(save(ROWS.assign(**column))))["metrics"]["roc_auc"] == auc(selected)


def test_threshold_is_tuned_on_the_validation_set_by_default(save):
    def best_f1(rows):
        return max(np.unique(p[rows])[::-1], key=lambda threshold: sk.f1_score(y[rows], p[rows] >= threshold))

    file = save(ROWS.assign(split=THREE_WAYS))
    tuned = model(scored(file, "--threshold", "f1"))
    assert tuned["threshold"] == best_f1(fold == 2)
    assert tuned["metrics"]["f1"] == pytest.approx(
        sk.f1_score(y[fold > 2], p[fold > 2] >= tuned["threshold"])
    )
    assert model(scored(file, "--threshold", "f1", "--tune-on", ""))["threshold"] == best_f1(fold > 2)
    assert "tuned_on" in tuned and "tuned_on" not in model(scored(file))


def test_single_labelled_split_is_reported_and_the_unlabelled_one_is_ignored(save):
    result = scored(save(y_true=np.where(coin, y, np.nan), y_prob=p, split=np.where(coin, "dev", "test")))
    assert model(result)["metrics"]["roc_auc"] == auc(coin == 1)
    assert [finding["text"] for finding in result["findings"] if "rows" in finding["code"]] == [
        "The validation set is scored (split is dev)."
    ]


def test_coverage_counts_only_the_rows_that_would_be_evaluated(save):
    is_test = fold > 2
    truth = save(name="truth.csv", id=ids, y_true=y, split=np.where(is_test, "test", "train"))
    whole, part = (
        save(name=f"{skip}.csv", id=ids[is_test][skip:], y_prob=p[is_test][skip:]) for skip in (0, 7)
    )
    assert "coverage" not in scored(truth, "--with", whole)
    assert scored(truth, "--with", part)["coverage"] == {
        "predicted": is_test.sum() - 7,
        "labelled": is_test.sum(),
    }


def test_by_split_reports_every_split_while_the_headline_uses_the_test_set(save):
    entry = model(
        scored(save(ROWS.assign(split=THREE_WAYS)), "--by", "split", "--intervals", "--metric", "roc_auc")
    )
    groups = {name: group["metrics"]["roc_auc"] for name, group in entry["groups"]["split"].items()}
    assert groups == {name: auc(name == THREE_WAYS) for name in ("train", "val", "test")}
    assert entry["metrics"]["roc_auc"] == groups["test"]


def stacked(column, first, second, **shared):
    return (
        {**shared, column: first, "y_true": y, "y_prob": p},
        {**shared, column: second, "y_true": y, "y_prob": p2},
    )


@pytest.mark.parametrize(
    "frames",
    [
        stacked("seed", 1, 2),
        stacked("noise_level", 0.1, 0.5, id=ids),
        stacked("n_shots", 0, 5),
        stacked("backbone_size", "small", "large", id=ids, dataset="A"),
        stacked("repeat", 1, 2, fold=fold, row_id=ids),
        (
            {"model": "xgboost", "y_true": y, "y_prob": p},
            {"model": "ridge", "y_true": y[5:], "y_prob": p2[5:]},
        ),
        ({"run": 1, "y_true": y, "y_prob": p}, {"run": 2, "y_true": y[5:], "y_prob": p2[5:]}),
    ],
)
def test_runs_are_never_pooled(save, frames):
    result = scored(save(*frames))
    assert (model(result)["metrics"]["roc_auc"], defaults(result)) == (auc(), ["first-run"])
    assert sum(run["rows"] for run in result["runs"]) == sum(len(frame["y_true"]) for frame in frames)


@pytest.mark.parametrize(
    "column",
    [
        {"method": np.where(coin, "card", "cash")},
        {"model": np.array(["Corolla", "Golf", "Panda"])[k]},
        {"trial": np.arange(SIZE) % 10},
        {"temperature": fold + 20},
        {"dataset": "A", "sex": np.sort(coin), "id": ids},
    ],
)
def test_feature_is_not_mistaken_for_runs(save, column):
    result = scored(save(ROWS.assign(**column)))
    assert (result["rows"], defaults(result)) == (SIZE, [])


def test_blocks_that_could_be_models_or_a_feature_are_asked_about(save):
    file = save(ROWS.assign(model=np.where(np.arange(SIZE) < 100, "Aurora", "Breeze")))
    status, _, question = run("score", file)
    assert status == 2 and "--method model" in question and "--method ''" in question
    assert [scored(file, "--method", answer)["rows"] for answer in ("model", "")] == [100, SIZE]


def test_each_run_is_tuned_on_its_own_validation_set(save):
    split = np.where(coin, "val", "test")
    alone = save(name="alone.csv", y_true=y, y_prob=p, split=split)
    both = save(
        *(
            {"dataset": name, "y_true": y, "y_prob": scores, "split": split}
            for name, scores in (("A", p), ("B", p / 9))
        )
    )
    expected, result = (scored(file, "--threshold", "youden") for file in (alone, both))
    assert model(result)["threshold"] == model(expected)["threshold"]
    assert [run["metrics"]["recall"] for run in result["runs"]] == [model(expected)["metrics"]["recall"]] * 2


@pytest.mark.parametrize(
    "levels", [(0.1, 0.5, 0.9), ("q10", "q50", "q90"), ("5%", "50%", "95%"), (25, 50, 75)]
)
def test_median_of_a_forecast_is_evaluated(save, levels):
    frames = (
        {"quantile": level, "actual": price, "forecast": price_pred + 9 * (i - 1)}
        for i, level in enumerate(levels)
    )
    assert model(scored(save(*frames)))["metrics"]["mae"] == pytest.approx(
        sk.mean_absolute_error(price, price_pred)
    )


def test_quantiles_without_a_median_are_a_question_but_feature_bins_are_ignored(save):
    status, _, question = run(
        "score", save(*({"tau": level, "actual": price, "forecast": price_pred} for level in (0.1, 0.9)))
    )
    assert status == 2 and "--where tau=0.1" in question
    assert scored(save(quantile=(fold + 1) / 10, actual=price, forecast=price_pred))["rows"] == SIZE


def test_duplicates_are_dropped_within_each_run(save):
    twice = np.r_[:SIZE, :9]
    frames = ({"seed": seed, "id": ids[twice], "y_true": y[twice], "y_prob": p[twice]} for seed in (0, 1))
    assert [run["rows"] for run in scored(save(*frames))["runs"]] == [SIZE, SIZE]


def test_equal_rows_of_one_question_are_samples_and_not_duplicates(save):
    question = np.arange(SIZE) // 5
    result = scored(save(question_id=question, target=PETS[k[question]], prediction=PETS[top]))
    assert (result["rows"], defaults(result)) == (SIZE, ["units"])


MANY = np.arange(SIZE) % 40


@pytest.mark.parametrize(
    ("columns", "clustered"),
    [
        ({"patient": MANY, "y_true": y, "y_prob": p}, True),
        ({"rowIndex": np.arange(SIZE) % 100, "y_true": np.tile(y[:100], 3), "y_prob": p}, True),
        ({"patient": MANY % 29, "y_true": y, "y_prob": p}, False),
        (
            {
                "species_id": MANY,
                "y_true": [f"s{n}" for n in MANY],
                "y_pred": [f"s{n}" for n in MANY - MANY % 2],
            },
            False,
        ),
        ({"job_id": MANY, "seed": MANY, "y_true": y, "y_prob": p}, False),
    ],
)
def test_id_is_the_cluster_column_unless_it_is_a_recoding_or_has_few_values(save, columns, clustered):
    assert ("unit" in [choice["role"] for choice in scored(save(**columns))["chosen"]]) == clustered


@pytest.mark.parametrize(
    ("rows", "key", "expected"),
    [
        (pd.DataFrame({"actual": PETS[k], "predicted": PETS[top]}), "accuracy", np.mean(k == top)),
        (pd.DataFrame({"label": y, "score": p.round(1)}), "roc_auc", sk.roc_auc_score(y, p.round(1))),
        (
            pd.DataFrame({"region": PETS[k], "actual": y, "predicted": y_pred}),
            "accuracy",
            np.mean(y == y_pred),
        ),
    ],
)
@pytest.mark.parametrize("name", ["n", "Freq"])
def test_aggregated_table_gives_the_result_of_its_rows(save, rows, key, expected, name):
    table = rows.groupby([*rows]).size().rename(name).reset_index()
    assert model(scored(save(table)))["metrics"][key] == pytest.approx(expected)


@pytest.mark.parametrize(
    "columns",
    [
        {"y_true": y, "y_prob": p, "count": fold + 1},
        {"y_true": y, "y_pred": y_pred, "count": fold + 1},
        {"id": ids, "y_true": y, "y_pred": y_pred, "n": age},
        {"y_true": y, "y_prob": p, "weight": noise},
    ],
)
def test_any_other_count_or_weight_is_only_suggested(save, columns):
    result = scored(save(**columns))
    assert model(result)["metrics"]["tp"] == np.sum(y & y_pred)
    assert [finding["level"] for finding in result["findings"] if "maybe" in finding["code"]] == ["info"]


def test_instance_weights_of_an_arff_file_are_applied(tmp_path):
    head = (
        "@relation r\n@attribute weight numeric\n@attribute actual {0,1}\n@attribute score numeric\n@data\n"
    )
    lines = (
        f"{kilos},{truth},{score},{{{weight}}}\n"
        for kilos, truth, score, weight in zip(age, y, p, noise, strict=True)
    )
    (tmp_path / "a.arff").write_text(head + "".join(lines))
    assert model(scored(tmp_path / "a.arff"))["metrics"]["roc_auc"] == auc(sample_weight=noise)
