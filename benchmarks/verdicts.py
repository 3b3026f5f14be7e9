"""Measure each verdict's error rates on synthetic files with a known effect.

A file has no effect, an effect of a third of the tolerance, or one well above the tolerance. A verdict is
wrong if it reports a fault for the first two, or no fault for the last.

Usage: `python -m benchmarks.verdicts [FILES]`
"""

import sys
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.timing import print_table
from dashboard.evaluation import Evaluation, calibration
from dashboard.evaluation.group_verdict import group_verdict, search_groups
from dashboard.evaluation.run_table import run_tables
from dashboard.evaluation.scoreboard import Scoreboard, comparison_verdict
from dashboard.evaluation.verdicts import FAULT, INCONCLUSIVE, NO_FAULT
from dashboard.intake import load
from dashboard.intake.reading import File, read_files
from dashboard.progress import silent
from dashboard.settings import Roles, Settings
from dashboard.tasks.registry import evaluate
from dashboard.views.compare.paper import runs_verdict
from metrics.catalogue import CATALOGUE

FILES = 100
Generator = np.random.Generator


def build_evaluation(columns: dict | pd.DataFrame, settings: Settings, clustered: bool = False) -> Evaluation:
    file = File("rows.csv", pd.DataFrame(columns).to_csv(index=False, float_format="%.6g").encode())
    scores = tuple(name for name in columns if name.startswith("score"))
    roles = Roles("binary", ("truth",), (), scores, "1", unit="unit" if clustered else "")
    return evaluate(load(read_files([file], settings.reading, silent), roles), settings)


def sigmoid(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-x))


def noise(generator: Generator, rows: int, clustered: bool) -> np.ndarray:
    """Draw standard normal noise. If clustered, ten rows at a time share half of the variance."""
    independent = generator.normal(size=rows)
    return (
        (independent + np.repeat(generator.normal(size=rows // 10), 10)) / 2**0.5
        if clustered
        else independent
    )


def probabilities(
    generator: Generator, rows: int, rate: float, effect: float, shape: str, clustered: bool = False
) -> str:
    """Draw scores from a skewed beta, with a mean calibration error of `effect` times the tolerance."""
    scores = generator.beta(1.5, 1.5 / rate - 1.5, rows)
    quantiles = scores.argsort().argsort() / rows
    distortion = {"high": -np.ones(rows), "wave": np.sin(4 * np.pi * quantiles)}[shape] * np.minimum(
        scores, 1 - scores
    )
    true_probabilities = scores + distortion / np.abs(distortion).mean() * effect * min(0.03, 0.2 * rate)
    draws = generator.random(rows)
    if clustered:  # Half of the rows share their cluster's random draw.
        draws = np.where(generator.random(rows) < 0.5, np.repeat(generator.random(rows // 10), 10), draws)
    columns = {"truth": (draws < true_probabilities) * 1, "score": scores, "unit": np.arange(rows) // 10}
    forecast = calibration.probabilities_to_check(build_evaluation(columns, Settings(), clustered))
    return calibration.calibration_verdict(forecast).outcome


def groups(
    generator: Generator, rows: int, rate: float, effect: float, shape: str, clustered: bool = False
) -> str:
    """Simulate two grouping columns. In one group, a class's scores shift towards the other class."""
    region, plan = (np.repeat(generator.choice(list(names), rows // 10), 10) for names in ("aabc", "xy"))
    truth = generator.random(rows) < rate
    # Both error rates are 16%, and a shift of 0.16 raises one by the tolerance of 4 percentage points.
    shift = 0.16 * effect * (region == "b") * {"fp": ~truth, "fn": -1.0 * truth}[shape]
    scores = sigmoid(2 * truth - 1 + noise(generator, rows, clustered) + shift)
    columns = {
        "truth": truth * 1,
        "score": scores,
        "region": region,
        "plan": plan,
        "unit": np.arange(rows) // 10,
    }
    evaluation = build_evaluation(columns, Settings(by=("region", "plan")), clustered)
    return group_verdict(search_groups(evaluation)).outcome


def models(
    generator: Generator, rows: int, rate: float, effect: float, shape: str, clustered: bool = False
) -> str:
    """Simulate four correlated models. One has an AUC of 0.856, and the others are equally far behind."""
    truth, common = generator.random(rows) < rate, noise(generator, rows, clustered)
    skills = [1.5, *[1.5 - 0.044 * effect] * 3]
    columns = {
        f"score_{index}": skill * truth + 0.96 * common + 0.28 * noise(generator, rows, clustered)
        for index, skill in enumerate(skills)
    }
    columns |= {"truth": truth * 1, "unit": np.arange(rows) // 10}
    return comparison_verdict(
        Scoreboard.of(build_evaluation(columns, Settings(metrics=("roc_auc",)), clustered))
    ).outcome


def runs(generator: Generator, rows: int, rate: float, effect: float, shape: str) -> str:
    """Train two nearest-centroid classifiers, each with its own five features, on five random splits."""
    truth = generator.random(rows) < rate
    features = [
        generator.normal(size=(rows, 5)) + skill * truth[:, None] / 5**0.5
        for skill in (1.5, 1.5 - 0.044 * effect)
    ]
    parts = []
    for seed in range(5):
        train, test = np.split(generator.permutation(rows), 2)
        for method, x in zip("AB", features, strict=True):
            direction = x[train][truth[train]].sum(axis=0) / max(truth[train].sum(), 1) - x[train].mean(
                axis=0
            )
            columns = {"method": method, "seed": seed, "truth": truth[test] * 1, "score": x[test] @ direction}
            parts.append(pd.DataFrame(columns | ({"id": test} if shape == "with ids" else {})))
    (table,) = run_tables(build_evaluation(pd.concat(parts), Settings()), [CATALOGUE["roc_auc"]])
    return runs_verdict(table).outcome


class Case(NamedTuple):
    name: str
    draw: Callable[..., str]
    shape: str
    rows: int
    rate: float
    large_effect: float
    """The real effect, as a multiple of the tolerance."""


COMMON, RARE = 0.3, 0.01
CASES = (
    Case("Calibration, too high", probabilities, "high", 1_000, COMMON, 2),
    Case("Calibration, a wave", probabilities, "wave", 10_000, COMMON, 2),
    Case("Calibration, too high", probabilities, "high", 5_000, RARE, 2),
    Case("Calibration, a wave", probabilities, "wave", 100_000, RARE, 2),
    Case("Calibration, clustered", partial(probabilities, clustered=True), "high", 5_000, COMMON, 2),
    Case("Calibration, clustered", partial(probabilities, clustered=True), "high", 20_000, RARE, 2),
    Case("Groups, false positives", groups, "fp", 1_000, COMMON, 2),
    Case("Groups, false negatives", groups, "fn", 40_000, COMMON, 2),
    Case("Groups, false positives", groups, "fp", 10_000, RARE, 2),
    Case("Groups, false negatives", groups, "fn", 20_000, RARE, 4),
    Case("Groups, clustered", partial(groups, clustered=True), "fp", 5_000, COMMON, 3),
    Case("Groups, clustered", partial(groups, clustered=True), "fp", 5_000, RARE, 3),
    Case("Four models", models, "", 2_000, COMMON, 2),
    Case("Four models", models, "", 20_000, COMMON, 2),
    Case("Four models", models, "", 20_000, RARE, 4),
    Case("Four models, clustered", partial(models, clustered=True), "", 5_000, COMMON, 3),
    Case("Runs, with ids", runs, "with ids", 2_000, COMMON, 8),
    Case("Runs, with no ids", runs, "no ids", 2_000, COMMON, 8),
    Case("Runs, with ids", runs, "with ids", 5_000, RARE, 20),
)


def measure(case: Case, files: int) -> list[str]:
    cells = []
    for effect in (0, 1 / 3, case.large_effect):
        generators = (np.random.default_rng([2026, seed, round(3 * effect)]) for seed in range(files))
        outcomes = Counter(
            case.draw(generator, case.rows, case.rate, effect, case.shape) for generator in generators
        )
        wrong = NO_FAULT if effect > 1 else FAULT
        shares = (
            f"**{outcomes[outcome] / files:.1%}**" if outcome == wrong else f"{outcomes[outcome] / files:.0%}"
            for outcome in (FAULT, NO_FAULT, INCONCLUSIVE)
        )
        cells.append(" / ".join(shares))
    return [
        case.name,
        f"{case.rows:,}",
        f"{case.rate:.0%}",
        *cells[:2],
        f"×{case.large_effect:g}: {cells[2]}",
    ]


def main(files: int = FILES) -> None:
    with ProcessPoolExecutor() as pool:
        rows = list(pool.map(partial(measure, files=files), CASES))
    print(f"{files} files per cell: significant / within tolerance / inconclusive. Bold is wrong.\n")
    print_table(
        ["Verdict", "Rows", "Positive", "No effect", "A third of the tolerance", "A multiple of it"], rows
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
