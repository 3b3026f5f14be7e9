from itertools import permutations

import numpy as np
import pytest
from sklearn import metrics as sk

from dashboard.tasks.clustering.error_analysis import matched_order
from dashboard.tasks.clustering.noise import NOISE
from dashboard.tasks.clustering.shuffled import chance_levels
from dashboard.tasks.registry import evaluate
from metrics.contingency import Contingency
from tests.task_files import FRESH, noisy_groups, pair, sample

TRUTH = np.array([*"aaaabbbccc"])
CLUSTERS = np.array([0, 0, 1, -1, 1, 1, -1, 2, 2, -1])


def scored(predictions, treatment):
    """Return ARI and AMI, and the text of each finding by code."""
    evaluation = evaluate(predictions, FRESH.set(NOISE, treatment))
    findings = [*evaluation.predictions.findings, *evaluation.findings_on("result")]
    return evaluation.values(["ari", "ami"]), {finding.code: finding.text for finding in findings}


def expected(truth, clusters):
    return pytest.approx(
        {
            "ari": sk.adjusted_rand_score(truth, clusters),
            "ami": sk.adjusted_mutual_info_score(truth, clusters),
        }
    )


@pytest.mark.parametrize("counts", [None, np.arange(1, 11)], ids=["plain", "counted"])
def test_each_treatment_of_noise_agrees_with_scikit_learn(counts):
    predictions = pair("clustering", TRUTH, CLUSTERS, **({} if counts is None else {"count": counts}))
    truth, clusters = (np.repeat(side, 1 if counts is None else counts) for side in (TRUTH, CLUSTERS))
    noise = clusters == -1
    singletons = np.where(noise, 100 + np.arange(len(clusters)), clusters)
    treatments = {
        "cluster": (truth, clusters, "noise", "count as one cluster"),
        "singletons": (truth, singletons, "noise", "its own cluster"),
        "omit": (truth[~noise], clusters[~noise], "noise-left-out", "excluded"),
    }
    for treatment, (*arrays, code, phrase) in treatments.items():
        values, texts = scored(predictions, treatment)
        assert values == expected(*arrays)
        assert f"{noise.mean():.0%} of rows are labelled -1" in texts[code]
        assert phrase in texts[code]


def test_excluding_noise_drops_the_same_rows_for_every_model():
    wine = sample("wine")
    noise = np.flatnonzero(wine.table.frame(wine.rows)["dbscan"] == -1)
    view = evaluate(wine, FRESH.set(NOISE, "omit")).predictions
    assert [len(model.predicted) for model in view.models] == [178 - len(noise)] * 2
    assert view.excluded[-1].rows.tolist() == noise.tolist()


def test_a_file_of_nothing_but_noise_keeps_its_rows():
    values, texts = scored(pair("clustering", TRUTH, [-1] * 10), "omit")
    assert values == {"ari": 0, "ami": 0}
    assert "all-noise" in texts
    assert "only one cluster" in texts["one-group"]


def test_the_matching_maximises_the_matched_rows():
    cells = np.array([[5, 4, 0], [4, 0, 0], [0, 1, 2]])  # A greedy matching would be wrong here.
    truth, clusters = np.divmod(np.repeat(np.arange(9), cells.ravel()), 3)
    predictions = pair("clustering", truth, clusters)
    rows, columns, matches = matched_order(evaluate(predictions, FRESH).summary(Contingency), 9)
    assert (rows.tolist(), columns.tolist(), matches) == ([0, 1, 2], [1, 0, 2], 3)


def test_shuffled_values_are_the_means_over_every_shuffle():
    truth, clusters = [0, 0, 0, 1, 1, 2], [0, 0, 1, 1, 1, 1]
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
    predictions = pair("clustering", truth, clusters)
    shuffled = chance_levels(evaluate(predictions, FRESH))
    for key, function in functions.items():
        mean = np.mean([function(truth, order) for order in set(permutations(clusters))])
        assert shuffled[key] == pytest.approx(mean, abs=0.02 if key == "purity" else 1e-12), key


def test_fractional_weights_make_ari_undefined_with_a_note():
    values, texts = scored(noisy_groups("clustering", 50, 3, weight=np.linspace(0.1, 1, 50)), "cluster")
    assert np.isnan(values["ari"])
    assert "fractional-weights" in texts
