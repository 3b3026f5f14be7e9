"""Measure how often a threshold rule's limit on a rate fails on the population, using synthetic data."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from benchmarks.timing import print_table
from metrics.catalogue import CATALOGUE
from metrics.counts import Counts
from metrics.guarantees import choose_with_guarantee
from metrics.ranking import Ranking
from metrics.rules import choose, parse_rule

FILES, CONFIDENCE, POINTS = 2_000, 0.95, 200_000
GRID = (np.arange(POINTS) + 0.5) / POINTS


@dataclass(frozen=True)
class Population:
    """Scores are uniform on [0, 1], and `probability` maps a score to the probability of a positive."""

    name: str
    probability: Callable[[np.ndarray], np.ndarray]
    digits: int = 12

    def scores(self, quantiles: np.ndarray) -> np.ndarray:
        return np.floor(quantiles * 10.0**self.digits) / 10.0**self.digits

    def full_ranking(self) -> Ranking:
        scores, probability = np.tile(self.scores(GRID), 2), self.probability(GRID)
        return Ranking.of(np.repeat([True, False], POINTS), scores, np.append(probability, 1 - probability))

    def sample(self, rows: int, seed: int) -> Ranking:
        rng = np.random.default_rng(seed)
        quantiles = rng.random(rows)
        return Ranking.of(rng.random(rows) < self.probability(quantiles), self.scores(quantiles))


def logistic(centre: float, width: float) -> Callable[[np.ndarray], np.ndarray]:
    return lambda quantiles: 1 / (1 + np.exp((centre - quantiles) / width))


GOOD, RARE = Population("30% positive", logistic(0.7, 0.06)), Population("1% positive", logistic(0.99, 0.002))
TIED = Population("30% positive, in 10 tied steps", GOOD.probability, 1)
CASES = [
    (GOOD, 500, "precision:0.9"),
    (GOOD, 5_000, "precision:0.9"),
    (RARE, 20_000, "precision:0.8"),
    (TIED, 5_000, "precision:0.9"),
    (
        Population("The top 2% are negative", lambda x: GOOD.probability(x) * (x < 0.98)),
        5_000,
        "precision:0.8",
    ),
    (
        Population("Uninformative, just under the minimum", lambda x: np.full(len(x), 0.89)),
        5_000,
        "precision:0.9",
    ),
    (GOOD, 200, "recall:0.9"),
    (GOOD, 5_000, "recall:0.9"),
    (RARE, 5_000, "recall:0.8"),
    (GOOD, 450, "fpr:0.01"),
    (GOOD, 5_000, "fpr:0.01"),
    (TIED, 5_000, "fpr:0.025"),
    (RARE, 20_000, "specificity:0.999"),
]


def measure(population: Population, rows: int, text: str) -> list[str]:
    rule, full_ranking, results = parse_rule(text), population.full_ranking(), []
    metric = CATALOGUE[rule.kind]
    for seed in range(FILES):
        sample = population.sample(rows, seed)
        for choice in (choose(sample, rule), choose_with_guarantee(sample, rule, CONFIDENCE)):
            true = full_ranking.counts_at(choice.threshold)
            fails = metric.oriented(metric.reads[Counts](true)) < metric.oriented(rule.numbers[0])
            results.append((choice.met, choice.met and fails))
    (_, unguaranteed_fails), (guaranteed, guaranteed_fails) = np.reshape(results, (FILES, 2, 2)).mean(axis=0)
    return [
        population.name,
        f"{rows:,}",
        f"`{text}`",
        *(f"{share:.1%}" for share in (unguaranteed_fails, guaranteed, guaranteed_fails)),
    ]


if __name__ == "__main__":
    header = ("Population", "Rows", "Rule", "No guarantee: fails", "With confidence: found", "Fails")
    print_table(header, [measure(*case) for case in CASES])
