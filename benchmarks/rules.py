"""Measure the speed of the threshold rules and the bias of their out-of-bag estimates, on synthetic data."""

from functools import partial
from statistics import NormalDist

import numpy as np
from sklearn.metrics import precision_recall_curve

from benchmarks.timing import print_table, seconds
from metrics.cost_matrix import CostMatrix, total_cost
from metrics.counts import Counts, f1, precision, recall, youden
from metrics.ranking import Ranking
from metrics.rules import choose, parse_rule
from metrics.stability import stability

PREVALENCE, SEPARATION, FILES = 0.2, 1.5, 200
RULES = ("bep", "f1", "youden", "knee", "cost:1,5", "precision:0.7", "recall:0.8", "fpr:0.01", "top:5%")


def sample(rows: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    truth = rng.random(rows) < PREVALENCE
    return truth, rng.normal(truth * SEPARATION)


def in_the_population(threshold: float) -> Counts:
    fnr, tnr = NormalDist(SEPARATION).cdf(threshold), NormalDist().cdf(threshold)
    negative_fraction = 1 - PREVALENCE
    return Counts(
        PREVALENCE * (1 - fnr), negative_fraction * (1 - tnr), PREVALENCE * fnr, negative_fraction * tnr
    )


def cost_per_row(counts: Counts) -> float:
    return total_cost(counts, CostMatrix(1, 5)) / counts.total


def speed() -> None:
    truth, scores = sample(10_000_000)
    ranking = Ranking.of(truth, scores)
    benchmarks = {f"`{text}`, 10M sorted rows": partial(choose, ranking, parse_rule(text)) for text in RULES}
    truth, scores, rule = truth[:1_000_000], scores[:1_000_000], parse_rule("f1")

    def with_scikit_learn() -> float:
        precisions, recalls, thresholds = precision_recall_curve(truth, scores)
        return thresholds[np.argmax(precisions * recalls / np.maximum(precisions + recalls, 1e-300))]

    weight = np.random.default_rng(1).random(len(truth))
    benchmarks |= {
        "Best F1 from 1M rows": lambda: choose(Ranking.of(truth, scores), rule),
        "The same with scikit-learn": with_scikit_learn,
        "Stability, 200 resamples of 1M rows": partial(stability, truth, scores, rule),
        "The same with a different weight on each row": partial(
            stability, truth, scores, rule, weight=weight
        ),
    }
    print_table(("Work", "Seconds"), [(name, f"{seconds(run, 1):.3f}") for name, run in benchmarks.items()])


def bias() -> None:
    """Print each estimate's mean error relative to the threshold's true performance on the population."""
    measures = {"f1": f1, "youden": youden, "cost:1,5": cost_per_row, "precision:0.7": precision}
    table = []
    for rows in (100, 500):
        for text, metric in {**measures, "recall:0.8": recall}.items():
            rule, results = parse_rule(text), []
            for seed in range(FILES):
                truth, scores = sample(rows, seed)
                ranking = Ranking.of(truth, scores)
                threshold = choose(ranking, rule).threshold
                real = metric(in_the_population(threshold))
                expected = stability(truth, scores, rule, resamples=50, seed=seed).expected(metric)
                results.append((real, metric(ranking.counts_at(threshold)) - real, expected - real))
            real, apparent, estimated = np.mean(results, axis=0)
            table.append(
                (rows, f"`{text}`", metric.__name__, f"{real:.3f}", f"{apparent:+.3f}", f"{estimated:+.3f}")
            )
    print_table(("Rows", "Rule", "Measure", "True", "Error on the same rows", "Error of our estimate"), table)


if __name__ == "__main__":
    speed()
    bias()
