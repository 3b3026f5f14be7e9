"""Measure interval coverage on clustered data, with and without the cluster column.

The data is synthetic. Each unit has its own prevalence and its own component of each model's error. The true
value is the metric on a very large sample. Run `python -m benchmarks.unit_coverage [DRAWS]`.
"""

import sys
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.timing import print_table
from metrics.catalogue import CATALOGUE
from metrics.uncertainty import sources
from metrics.uncertainty.methods import Sampling, metric_intervals
from metrics.uncertainty.pairs import metric_differences
from metrics.uncertainty.sources import Source

DRAWS, POPULATION, EFFORT = 600, 100_000, 0.1
Generator = np.random.Generator
SIZES: dict[str, Callable[[Generator, int], np.ndarray]] = {
    "10 rows each": lambda generator, units: np.full(units, 10),
    "1 to about 60 rows": lambda generator, units: np.ceil(generator.lognormal(1.8, 1, units)).astype(int),
}


def _noises(generator: Generator, unit: np.ndarray) -> list[np.ndarray]:
    """Return correlated noise for two models, with half of the variance between units."""

    def noise() -> np.ndarray:
        return (generator.normal(size=unit[-1] + 1)[unit] + generator.normal(size=len(unit))) / 2**0.5

    common = noise()
    return [0.8 * common + 0.6 * noise() for _ in range(2)]


def binary(generator: Generator, unit: np.ndarray, unit_variance: float) -> list[list[Source]]:
    """Draw two binary models. `unit_variance` is the fraction of the latent variance between units."""
    unit_effect = generator.normal(size=unit[-1] + 1)[unit]
    truth = (
        unit_variance**0.5 * unit_effect + (1 - unit_variance) ** 0.5 * generator.normal(size=len(unit)) > 0.4
    )
    evidence = (
        skill * (truth - 0.5) + noise
        for skill, noise in zip((1.5, 1.2), _noises(generator, unit), strict=True)
    )
    return [
        [
            sources.decisions(truth, logits > 0),
            sources.ranking(truth, logits),
            sources.probabilities(truth, 1 / (1 + np.exp(-logits))),
        ]
        for logits in evidence
    ]


def multiclass(generator: Generator, unit: np.ndarray) -> list[list[Source]]:
    truth, wrong = generator.choice(4, (2, len(unit)), p=[0.4, 0.3, 0.2, 0.1])
    pairs = zip((0.5, 0.3), _noises(generator, unit), strict=True)
    return [[sources.contingency(truth, np.where(noise > skill, wrong, truth))] for skill, noise in pairs]


def regression(generator: Generator, unit: np.ndarray) -> list[list[Source]]:
    truth = 3 * _noises(generator, unit)[0]
    pairs = zip((1, 1.2), _noises(generator, unit), strict=True)
    return [[sources.errors(truth, truth + size * noise)] for size, noise in pairs]


class Problem(NamedTuple):
    name: str
    draw: Callable[[Generator, np.ndarray], list[list[Source]]]
    keys: tuple[str, ...]


BINARY = ("accuracy", "precision", "recall", "fpr", "f1", "mcc", "roc_auc", "average_precision", "brier")
PROBLEMS = (
    Problem("binary", partial(binary, unit_variance=0.4), BINARY),
    Problem("binary, one label per unit", partial(binary, unit_variance=1), BINARY),
    Problem("multiclass", multiclass, ("accuracy", "f1_macro", "kappa")),
    Problem("regression", regression, ("mae", "rmse", "r2")),
)


def measure(case: tuple[Problem, str, int], draws: int) -> list[str]:
    problem, sizes, units = case

    def draw_sample(seed: int, units: int) -> tuple[np.ndarray, list[tuple[Source, Source, list]]]:
        generator = np.random.default_rng(seed)
        unit = np.repeat(np.arange(units), SIZES[sizes](generator, units))
        metrics = [CATALOGUE[key] for key in problem.keys]
        pairs = zip(*problem.draw(generator, unit), strict=True)
        return unit, [(a, b, [metric for metric in metrics if a.kind in metric.reads]) for a, b in pairs]

    truth = {}
    unit, pairs = draw_sample(0, POPULATION)
    for a, b, metrics in pairs:
        summaries = [source.summariser(*source.columns)(np.ones(len(unit))) for source in (a, b)]
        for metric in metrics:
            first, second = map(metric.reads[a.kind], summaries)
            truth[metric.key] = first, first - second

    covered: dict[bool, dict[str, list[bool]]] = {True: defaultdict(list), False: defaultdict(list)}
    for seed in range(1, draws + 1):
        unit, pairs = draw_sample(seed, units)
        # The unclustered baseline needs less precision, so it runs on a tenth of the draws.
        for clustered in (True, False) if seed <= draws / 10 else (True,):
            sampling = Sampling(effort=EFFORT, seed=seed, unit=unit if clustered else None)
            for a, b, metrics in pairs:
                single, paired = (
                    metric_intervals(a, metrics, sampling),
                    metric_differences(a, b, metrics, sampling),
                )
                for key in single:
                    intervals = {key: single[key], f"{key}, difference": paired[key].interval}
                    for (name, interval), value in zip(intervals.items(), truth[key], strict=True):
                        covered[clustered][name] += (
                            [interval.low <= value <= interval.high] if interval else []
                        )
    unclustered_coverage, coverage = (
        {name: np.mean(outcomes) for name, outcomes in covered[side].items()} for side in (False, True)
    )
    worst, availability = (
        min(coverage, key=coverage.__getitem__),
        min(map(len, covered[True].values())) / draws,
    )
    means = (f"{np.mean(list(rates.values())):.0%}" for rates in (unclustered_coverage, coverage))
    return [
        problem.name,
        f"{units} of {sizes}",
        *means,
        f"{coverage[worst]:.1%} ({worst})",
        f"{availability:.0%}",
    ]


def main(draws: int = DRAWS) -> None:
    cases = [(problem, sizes, units) for problem in PROBLEMS for units in (30, 100) for sizes in SIZES]
    with ProcessPoolExecutor() as pool:
        rows = list(pool.map(partial(measure, draws=draws), cases))
    print_table(
        ["Problem", "Units", "Mean, unclustered", "Mean, clustered", "Lowest", "Interval given, at least"],
        rows,
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
