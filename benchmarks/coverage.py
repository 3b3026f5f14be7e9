"""How often each 95% interval really holds the truth, on synthetic data whose truth is known.

Each metric is tried alone and as the difference between two models, but for those that need a pretrained
model. The truth is the metric on a very large draw. `python -m benchmarks.coverage [DRAWS [WORD]]` runs the
cases whose name has WORD.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.populations import CASES, Case, Draw
from benchmarks.timing import print_table
from metrics.catalogue import TASKS, Metric, TaskName, for_task
from metrics.ranking import Ranking, pr_points, roc_points
from metrics.uncertainty import Tally, curve_bands
from metrics.uncertainty.cautions import too_few_to_resample
from metrics.uncertainty.methods import Sampling, metric_intervals
from metrics.uncertainty.pairs import metric_differences
from metrics.uncertainty.sources import Source

DRAWS, ROWS = 150, 500
POPULATION = 200_000
# The least that a slice gets, and so the hardest test.
EFFORT = 0.1


class Coverage(NamedTuple):
    held: float
    given: int


def pairs(case: Case, draw: Draw) -> Iterator[tuple[Source, Source, list[Metric]]]:
    for a, b in zip(*draw.models, strict=True):
        yield a, b, [metric for metric in for_task(case.task) if a.kind in metric.reads]


def truths(case: Case) -> dict[str, tuple[float, float]]:
    """Each metric of the first model, and its lead over the second."""
    draw = case.draw(np.random.default_rng(0), POPULATION)
    mass = np.ones(POPULATION) if draw.weight is None else draw.weight
    found = {}
    for a, b, metrics in pairs(case, draw):
        summaries = [source.summariser(*source.columns)(mass) for source in (a, b)]
        for metric in metrics:
            first, second = map(metric.reads[a.kind], summaries)
            found[metric.key] = first, first - second
    return found


def simulate(case: Case, draws: int) -> list[dict[str, Coverage]]:
    """By metric, among the draws that got an interval: for one model, and for the difference."""
    truth = truths(case)
    held: list[dict[str, list[bool]]] = [defaultdict(list), defaultdict(list)]
    for seed in range(1, draws + 1):
        draw = case.draw(np.random.default_rng(seed), ROWS)
        sampling = Sampling(weight=draw.weight, effort=EFFORT, seed=seed)
        for a, b, metrics in pairs(case, draw):
            alone, apart = metric_intervals(a, metrics, sampling), metric_differences(a, b, metrics, sampling)
            for key in alone:
                for side, interval in enumerate((alone[key], apart[key].interval)):
                    if interval:
                        held[side][key].append(interval.low <= truth[key][side] <= interval.high)
    return [{key: Coverage(float(np.mean(each)), len(each)) for key, each in side.items()} for side in held]


def band_coverage(case: Case, draws: int) -> list[str]:
    """For each band, the coverage at its average point and at its worst."""

    def ranked(seed: int, rows: int) -> tuple[Source, Tally]:
        draw = case.draw(np.random.default_rng(seed), rows)
        source = next(each for each in draw.models[0] if each.kind is Ranking)
        return source, Tally.of(source.columns, weight=draw.weight)

    source, population = ranked(0, 5 * POPULATION)
    ranking = source.summariser(*population.columns)(population.mass)
    curves, held = (roc_points(ranking), pr_points(ranking)), (defaultdict(list), defaultdict(list))
    for seed in range(1, draws + 1):
        source, tally = ranked(seed, ROWS)
        if not too_few_to_resample(source, tally):
            for band, curve, hits in zip(curve_bands(tally, 100, seed=seed), curves, held, strict=True):
                truth = np.interp(band.x, *curve)
                for x, low, height, high in zip(band.x, band.low, truth, band.high, strict=True):
                    hits[x].append(low - 1e-9 <= height <= high + 1e-9)
    by_point = [[np.mean(each) for each in hits.values() if len(each) >= draws / 4] for hits in held]
    return [case.name, *(f"{summary(points):.0%}" for points in by_point for summary in (np.mean, np.min))]


def _in_brief(found: dict[str, Coverage], draws: int) -> list[str]:
    judged = {key: each.held for key, each in found.items() if each.given >= draws / 4}
    worst = min(judged, key=judged.__getitem__)
    return [f"{np.mean(list(judged.values())):.0%}", f"{judged[worst]:.0%} ({worst})"]


def _by_metric(task: TaskName, results: dict[Case, list[dict[str, Coverage]]], draws: int) -> None:
    cases = [case for case in results if case.task == task]

    def cell(found: list[dict[str, Coverage]], key: str) -> str:
        sides = (side.get(key, Coverage(0, 0)) for side in found)
        return " / ".join(f"{each.held:.0%}" if each.given >= draws / 4 else "none" for each in sides)

    keys = [metric.key for metric in for_task(task) if any(metric.key in results[case][0] for case in cases)]
    if keys:
        header = [f"{task}: alone / difference", *(case.name.removeprefix(f"{task}, ") for case in cases)]
        print_table(header, [[key, *(cell(results[case], key) for case in cases)] for key in keys])


def main(draws: int = DRAWS, word: str = "") -> None:
    cases = [case for case in CASES if word in case.name]
    with ProcessPoolExecutor() as pool:
        bands = pool.map(
            partial(band_coverage, draws=draws), [case for case in cases if case.task == "binary"]
        )
        results = dict(zip(cases, pool.map(partial(simulate, draws=draws), cases), strict=True))
    noise = 2 * (0.95 * 0.05 / draws) ** 0.5
    print(f"{draws} draws of {ROWS} rows a case, so chance alone moves a figure by up to {noise:.0%}.")
    print('"none": an interval was refused in three draws out of four, or more.\n')
    print_table(
        ["Case", "Mean coverage", "Lowest", "Mean, of differences", "Lowest"],
        [
            [case.name, *(cell for side in found for cell in _in_brief(side, draws))]
            for case, found in results.items()
        ],
    )
    print_table(["Bands", "ROC, mean", "ROC, lowest", "PR, mean", "PR, lowest"], list(bands))
    for task in TASKS:
        _by_metric(task, results, draws)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else DRAWS, *sys.argv[2:3])
