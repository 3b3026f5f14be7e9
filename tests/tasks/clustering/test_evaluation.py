from itertools import permutations

import numpy as np
import pytest
from sklearn import metrics as sk

from dashboard.tasks.clustering.mistakes import matched_order
from dashboard.tasks.clustering.noise import NOISE
from dashboard.tasks.clustering.shuffled import shuffled_values
from dashboard.tasks.registry import evaluate
from metrics.contingency import Contingency
from tests.task_files import FRESH, noisy_groups, pair, sample

TRUTH = np.array([*"aaaabbbccc"])
FOUND = np.array([0, 0, 1, -1, 1, 1, -1, 2, 2, -1])


def scored(predictions, treatment):
    """The values, and by code the text of each finding."""
    evaluation = evaluate(predictions, FRESH.set(NOISE, treatment))
    findings = [*evaluation.predictions.findings, *evaluation.findings_on("result")]
    return evaluation.values(["ari", "ami"]), {each.code: each.text for each in findings}


def expected(truth, found):
    return pytest.approx(
        {"ari": sk.adjusted_rand_score(truth, found), "ami": sk.adjusted_mutual_info_score(truth, found)}
    )


@pytest.mark.parametrize("counts", [None, np.arange(1, 11)], ids=["plain", "counted"])
def test_each_treatment_of_noise_agrees_with_scikit_learn(counts):
    predictions = pair("clustering", TRUTH, FOUND, **({} if counts is None else {"count": counts}))
    truth, found = (np.repeat(side, 1 if counts is None else counts) for side in (TRUTH, FOUND))
    noise = found == -1
    apart = np.where(noise, 100 + np.arange(len(found)), found)
    ways = {
        "cluster": (truth, found, "noise", "count as one cluster"),
        "singletons": (truth, apart, "noise", "a cluster of its own"),
        "omit": (truth[~noise], found[~noise], "noise-left-out", "left out"),
    }
    for treatment, (*sides, code, words) in ways.items():
        values, said = scored(predictions, treatment)
        assert values == expected(*sides)
        assert f"{noise.mean():.0%} of rows are labelled -1" in said[code]
        assert words in said[code]


def test_leaving_noise_out_keeps_the_models_on_the_same_rows_and_lists_the_others():
    wine = sample("wine")
    noise = np.flatnonzero(wine.table.frame(wine.rows)["dbscan"] == -1)
    view = evaluate(wine, FRESH.set(NOISE, "omit")).predictions
    assert [len(model.predicted) for model in view.models] == [178 - len(noise)] * 2
    assert view.left_out[-1].rows.tolist() == noise.tolist()


def test_a_file_of_nothing_but_noise_keeps_its_rows():
    values, said = scored(pair("clustering", TRUTH, [-1] * 10), "omit")
    assert values == {"ari": 0, "ami": 0}
    assert "all-noise" in said
    assert "only one cluster" in said["one-group"]


def test_matches_hold_as_many_rows_as_any_pairing_could():
    cells = np.array([[5, 4, 0], [4, 0, 0], [0, 1, 2]])  # Taking the fullest cell first would be wrong.
    truth, found = np.divmod(np.repeat(np.arange(9), cells.ravel()), 3)
    predictions = pair("clustering", truth, found)
    rows, columns, matches = matched_order(evaluate(predictions, FRESH).summary(Contingency), 9)
    assert (rows.tolist(), columns.tolist(), matches) == ([0, 1, 2], [1, 0, 2], 3)


def test_shuffled_values_are_the_means_over_every_shuffle():
    truth, found = [0, 0, 0, 1, 1, 2], [0, 0, 1, 1, 1, 1]
    functions = {
        "ari": sk.adjusted_rand_score,
        "mi": sk.mutual_info_score,
        "nmi": sk.normalized_mutual_info_score,
        "nmi_max": lambda a, b: sk.normalized_mutual_info_score(a, b, average_method="max"),
        "rand": sk.rand_score,
        "fowlkes_mallows": sk.fowlkes_mallows_score,
        "homogeneity": sk.homogeneity_score,
        "completeness": sk.completeness_score,
        "v_measure": sk.v_measure_score,
        "purity": lambda a, b: sk.cluster.contingency_matrix(a, b).max(axis=0).sum() / len(a),
    }
    predictions = pair("clustering", truth, found)
    shuffled = shuffled_values(evaluate(predictions, FRESH))
    for key, function in functions.items():
        mean = np.mean([function(truth, order) for order in set(permutations(found))])
        assert shuffled[key] == pytest.approx(mean, abs=0.02 if key == "purity" else 1e-12), key


def test_fractional_weights_are_said_to_leave_no_pairs():
    values, said = scored(noisy_groups("clustering", 50, 3, weight=np.linspace(0.1, 1, 50)), "cluster")
    assert np.isnan(values["ari"])
    assert "fractional-weights" in said
