"""A check never passes if a known problem makes its number unreliable."""

import json

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tests.command import run
from tests.intake.synthetic import (
    SIZE,
    TAGS,
    coin,
    fold,
    ids,
    noise,
    p,
    p2,
    per_class,
    tag_scores,
    tag_truth,
    y,
)

PLAIN = {"y_true": y, "y_prob": p}
EASY = ("--require", "recall>=0.01")


def checks(*arguments):
    return json.loads(run("score", *arguments, "--json")[1])["checks"]


@pytest.mark.parametrize(
    ("columns", "answer"),
    [
        ({"V2": y, "pred_relapse": p}, ["--truth", "V2"]),
        ({**PLAIN, "split": "train"}, ["--where", "split=train"]),
        ({"y_true": y, "y_prob": np.where(np.arange(SIZE), p, np.nan)}, ["--missing", "skip"]),
    ],
)
def test_check_fails_until_the_ambiguity_is_resolved(save, columns, answer):
    file = save(**columns)
    status, out, _ = run("score", file, *EASY)
    assert (status, answer[0] in out.rpartition("FAIL")[2]) == (1, True)
    assert run("score", file, *EASY, *answer)[0] == 0


def test_unparsed_lines_fail_a_check(save):
    file = save(**PLAIN)
    file.write_text(file.read_text() + "1,0.2,stray,cells\n" + "0,0.1\n" * 9)
    assert [run("score", file, *EASY, *answer)[0] for answer in ([], ["--missing", "skip"])] == [1, 0]


@pytest.mark.parametrize(
    ("columns", "options", "status"),
    [
        (PLAIN, ["--threshold", "f1", *EASY], 2),
        (PLAIN, ["--threshold", "recall:0.8", "--confidence", "0.95", *EASY], 2),
        (PLAIN, ["--threshold", "cost:1,5", "--require", "cost<=9999"], 2),
        ({**PLAIN, "fold": fold}, ["--threshold", "bep", "--require-each", "recall>0", "--by", "fold"], 2),
        ({**PLAIN, "b_prob": p2}, ["--threshold", "f1", "--baseline", "b_prob", "--metric", "f1"], 2),
        ({"y_true": y, "score": 300 + 500 * p}, EASY, 2),
        (
            {**per_class("true_{}", TAGS, tag_truth), **per_class("p_{}", TAGS, tag_scores)},
            ["--threshold", "f1", "--require", "f1_micro>0"],
            2,
        ),
        (
            {**PLAIN, "patient": np.arange(SIZE) // 3, "split": np.where(coin, "val", "test")},
            ["--threshold", "f1", *EASY],
            2,
        ),
        (PLAIN, ["--threshold", "f1", "--require", "roc_auc>0.5"], 0),
        (PLAIN, ["--threshold", "top:50", *EASY], 0),
        (PLAIN, ["--threshold", "top:10%", *EASY], 0),
        ({**PLAIN, "split": np.where(coin, "val", "test")}, ["--threshold", "f1", *EASY], 0),
        ({"y_true": y, "score": 300 + 500 * p}, ["--threshold", "500", *EASY], 0),
    ],
)
def test_check_asks_if_the_threshold_was_tuned_on_the_test_labels(save, columns, options, status):
    actual_status, out, message = run("score", save(**columns), *options)
    assert (actual_status, bool(out), "--threshold" in message) == (status, status == 0, status == 2)


def test_check_on_an_interval_asks_whether_to_cluster_by_an_id_with_few_values(save):
    checking = ("score", save(**PLAIN, patient=np.arange(SIZE) % 12), *EASY)
    more = ([], ["--cautious"], ["--cautious", "--unit", "patient"], ["--cautious", "--unit", ""])
    assert [run(*checking, *options)[0] for options in more] == [0, 2, 0, 0]


def test_check_fails_if_the_mean_over_folds_contradicts_the_pooled_value(save):
    by_fold = np.random.default_rng(0).random(SIZE) < np.where(fold < 2, 0.1, 0.9)
    file = save(fold=fold, y_true=by_fold * 1, y_prob=np.where(fold < 2, 0, 0.5) + noise / 2)
    (check,) = checks(file, "--require", "roc_auc>=0.8")
    assert (check["value"] > 0.8, check["passed"], "mean over the folds" in check["text"]) == (
        True,
        False,
        True,
    )


@pytest.fixture
def experiment(save):
    """Build shuffled synthetic runs in which `good` beats `poor` on dataset A and loses on B."""
    rng, frames, areas = np.random.default_rng(0), [], {}
    for dataset, method, spread in (
        ("A", "good", 0.1),
        ("A", "poor", 0.6),
        ("B", "good", 0.6),
        ("B", "poor", 0.1),
    ):
        for seed in range(3):
            scores, order = (p + rng.normal(0, spread, SIZE)).clip(0, 1), rng.permutation(SIZE)
            areas.setdefault((dataset, method), []).append(roc_auc_score(y, scores))
            frames.append(
                {
                    "dataset": dataset,
                    "method": method,
                    "seed": seed,
                    "id": ids[order],
                    "y_true": y[order],
                    "y_prob": scores[order],
                }
            )
    return frames, {key: np.mean(values) for key, values in areas.items()}


def test_check_applies_to_the_mean_of_each_method_on_each_dataset(save, experiment):
    frames, means = experiment
    results = checks(save(*frames), "--require", "roc_auc>=0.85")
    assert {
        (check["group"]["dataset"], check["model"]): check["value"] for check in results
    } == pytest.approx(means)
    assert [mean >= 0.85 for mean in means.values()] == [True, False, False, True]
    assert [check["passed"] for check in results] == [True, False, False, True]


def test_baseline_is_compared_on_each_dataset(save, experiment):
    frames, means = experiment
    results = checks(save(*frames), "--baseline", "poor")
    assert [check["value"] for check in results] == pytest.approx(
        [means[dataset, "good"] - means[dataset, "poor"] for dataset in "AB"]
    )
    assert [check["passed"] for check in results] == [True, False]


def test_cautious_check_includes_sampling_error_as_well_as_seed_variance(save, experiment):
    frames, means = experiment
    only = (save(*frames[:3]), "--require", f"roc_auc>={means['A', 'good'] - 0.025}")
    assert [checks(*only, *more)[0]["passed"] for more in ([], ["--cautious"])] == [True, False]


def test_missing_run_or_prediction_fails_only_its_own_method(save, experiment):
    frames, _ = experiment
    frames[-1]["y_prob"][0] = np.nan
    file = save(*frames[:2], *frames[3:])
    assert [check["passed"] for check in checks(file, *EASY)] == [False, True, True, False]
    assert all(check["passed"] for check in checks(file, *EASY, "--missing", "skip"))
