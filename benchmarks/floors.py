"""How often a floor finds a threshold, and how often that fails on the population. All data is synthetic."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from benchmarks.timing import print_table
from metrics.floors import choose_safely
from metrics.ranking import Ranking
from metrics.rules import choose, parse_rule

FILES, CONFIDENCE, POINTS = 2_000, 0.95, 200_000
PLACES = (np.arange(POINTS) + 0.5) / POINTS


@dataclass(frozen=True)
class Population:
    """Scores are uniform on 0..1, and `chance` gives that of a positive at each."""

    name: str
    chance: Callable[[np.ndarray], np.ndarray]
    digits: int = 12

    def scores(self, places: np.ndarray) -> np.ndarray:
        return np.floor(places * 10.0**self.digits) / 10.0**self.digits

    def whole(self) -> Ranking:
        scores, chance = np.tile(self.scores(PLACES), 2), self.chance(PLACES)
        return Ranking.of(np.repeat([True, False], POINTS), scores, np.append(chance, 1 - chance))

    def sample(self, rows: int, seed: int) -> Ranking:
        rng = np.random.default_rng(seed)
        places = rng.random(rows)
        return Ranking.of(rng.random(rows) < self.chance(places), self.scores(places))


def logistic(centre: float, width: float) -> Callable[[np.ndarray], np.ndarray]:
    return lambda places: 1 / (1 + np.exp((centre - places) / width))


GOOD, RARE = Population("30% positive", logistic(0.7, 0.06)), Population("1% positive", logistic(0.99, 0.002))
CASES = [
    (GOOD, 500, "precision:0.9"),
    (GOOD, 5_000, "precision:0.9"),
    (RARE, 20_000, "precision:0.8"),
    (Population("30% positive, in 10 tied steps", GOOD.chance, 1), 5_000, "precision:0.9"),
    (Population("The top 2% are negative", lambda x: GOOD.chance(x) * (x < 0.98)), 5_000, "precision:0.8"),
    (Population("Useless, just under the floor", lambda x: np.full(len(x), 0.89)), 5_000, "precision:0.9"),
    (GOOD, 200, "recall:0.9"),
    (GOOD, 5_000, "recall:0.9"),
    (RARE, 5_000, "recall:0.8"),
]


def measure(population: Population, rows: int, text: str) -> list[str]:
    rule, whole, results = parse_rule(text), population.whole(), []
    for seed in range(FILES):
        sample = population.sample(rows, seed)
        for choice in (choose(sample, rule), choose_safely(sample, rule, CONFIDENCE)):
            true = whole.counts_at(choice.threshold)
            rates = {"precision": true.tp / (true.flagged or 1), "recall": true.tp / true.positives}
            results.append((choice.met, choice.met and rates[rule.kind] < rule.numbers[0]))
    (_, plain_fails), (found, fails) = np.reshape(results, (FILES, 2, 2)).mean(axis=0)
    return [
        population.name,
        f"{rows:,}",
        f"`{text}`",
        *(f"{share:.1%}" for share in (plain_fails, found, fails)),
    ]


if __name__ == "__main__":
    header = ("Population", "Rows", "Rule", "Plain: fails", "With confidence: found", "Fails")
    print_table(header, [measure(*case) for case in CASES])
