"""What each metric would be if the clusters knew nothing."""

import math

import numpy as np

from dashboard.evaluation import Evaluation, cached
from metrics import clustering
from metrics.contingency import Contingency
from metrics.undefined import Undefined

MOST_SHUFFLED = 10_000_000


def _shuffled_purity(table: Contingency) -> float:
    """It has no closed form, so rows are really shuffled: the same way each time."""
    total = round(table.total)
    if total > MOST_SHUFFLED:
        return Undefined("there are too many rows to shuffle")
    sides = (table.true_sizes, table.predicted_sizes)
    truth, clusters = (np.repeat(np.arange(len(sizes)), sizes.astype(np.int64)) for sizes in sides)
    random = np.random.default_rng(0)
    shuffles = range(min(max(200_000 // total, 1), 500))
    tables = (Contingency.of(truth, random.permutation(clusters), *table.shape) for _ in shuffles)
    return float(np.mean([clustering.purity(each) for each in tables]))


@cached
def shuffled_values(evaluation: Evaluation) -> dict[str, float]:
    """Each metric's mean over shuffles of the clusters among the rows, which keep every group's size."""
    table, keys = evaluation.summary(Contingency), evaluation.offered
    pairs, groups = clustering.pairs(table), clustering.group_counts(table)
    if pairs is None:
        return dict.fromkeys(keys, Undefined(clustering.FRACTIONAL_WEIGHTS))
    if min(groups) == 1 or max(groups) == table.total:
        # Every shuffle gives this same table.
        return evaluation.values(keys)
    shared = clustering.expected_mi(table)
    classes, clusters = clustering.entropy_true(table), clustering.entropy_predicted(table)
    nmi = {name: shared / mean(classes, clusters) for name, mean in clustering.NORMALISERS.items()}
    return {
        "ari": 0.0,
        "ami": 0.0,
        "mi": shared,
        "nmi": nmi["arithmetic"],
        **{f"nmi_{name}": nmi[name] for name in ("geometric", "min", "max")},
        "rand": 1 - (pairs.true + pairs.predicted - 2 * pairs.expected) / pairs.total,
        "fowlkes_mallows": pairs.expected / math.sqrt(pairs.true * pairs.predicted),
        "homogeneity": shared / classes,
        "completeness": shared / clusters,
        "v_measure": nmi["arithmetic"],
        "purity": _shuffled_purity(table),
        "entropy_true": classes,
        "entropy_predicted": clusters,
    }
