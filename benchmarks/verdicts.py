"""How often each verdict is wrong, each way, on synthetic files whose truth is known.

A file has no fault, one of a third of the size that matters, or one well over that size. A verdict is wrong
where it finds a fault in the first two, or rules one out in the last. `python -m benchmarks.verdicts [FILES]`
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
from dashboard.evaluation.scoreboard import Scoreboard, verdict
from dashboard.evaluation.verdicts import FAULT, FINE, UNKNOWN
from dashboard.intake import load
from dashboard.intake.reading import File, read_files
from dashboard.progress import silent
from dashboard.settings import Roles, Settings
from dashboard.tasks.registry import evaluate
from dashboard.views.compare.paper import runs_verdict
from metrics.catalogue import CATALOGUE

FILES = 100
Generator = np.random.Generator


def opened(columns: dict | pd.DataFrame, settings: Settings, unit: str = "") -> Evaluation:
    file = File("rows.csv", pd.DataFrame(columns).to_csv(index=False, float_format="%.6g").encode())
    scores = tuple(name for name in columns if name.startswith("score"))
    roles = Roles("binary", ("truth",), (), scores, "1", unit=unit)
    return evaluate(load(read_files([file], settings.reading, silent), roles), settings)


def sigmoid(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-x))


def noise(generator: Generator, rows: int, in_units: bool) -> np.ndarray:
    """Standard normal. In units of ten rows, half of its variance is the unit's."""
    own = generator.normal(size=rows)
    return (own + np.repeat(generator.normal(size=rows // 10), 10)) / 2**0.5 if in_units else own


def probabilities(
    generator: Generator, rows: int, rate: float, fault: float, shape: str, in_units: bool = False
) -> str:
    """Scores from a skewed beta. The true chance is off by `fault` times what matters, on average."""
    scores = generator.beta(1.5, 1.5 / rate - 1.5, rows)
    places = scores.argsort().argsort() / rows
    bend = {"high": -np.ones(rows), "wave": np.sin(4 * np.pi * places)}[shape] * np.minimum(
        scores, 1 - scores
    )
    chances = scores + bend / np.abs(bend).mean() * fault * min(0.03, 0.2 * rate)
    luck = generator.random(rows)
    if in_units:  # Half of the rows share their unit's luck.
        luck = np.where(generator.random(rows) < 0.5, np.repeat(generator.random(rows // 10), 10), luck)
    columns = {"truth": (luck < chances) * 1, "score": scores, "unit": np.arange(rows) // 10}
    forecast = calibration.forecast_of(opened(columns, Settings(), "unit" * in_units))
    return calibration.verdict_of(forecast).outcome


def groups(
    generator: Generator, rows: int, rate: float, fault: float, shape: str, in_units: bool = False
) -> str:
    """Two columns, of three and two groups. In a quarter of the rows, one class scores nearer the other."""
    region, plan = (np.repeat(generator.choice(list(names), rows // 10), 10) for names in ("aabc", "xy"))
    truth = generator.random(rows) < rate
    # Both error rates are 16%, and a shift of 0.16 raises one by the 4 points that matter.
    shift = 0.16 * fault * (region == "b") * {"alarms": ~truth, "misses": -1.0 * truth}[shape]
    scores = sigmoid(2 * truth - 1 + noise(generator, rows, in_units) + shift)
    columns = {
        "truth": truth * 1,
        "score": scores,
        "region": region,
        "plan": plan,
        "unit": np.arange(rows) // 10,
    }
    evaluation = opened(columns, Settings(by=("region", "plan")), "unit" * in_units)
    return group_verdict(search_groups(evaluation)).outcome


def models(
    generator: Generator, rows: int, rate: float, fault: float, shape: str, in_units: bool = False
) -> str:
    """Four models with much noise in common. One has an AUC of 0.856, and the others trail it alike."""
    truth, common = generator.random(rows) < rate, noise(generator, rows, in_units)
    skills = [1.5, *[1.5 - 0.044 * fault] * 3]
    columns = {
        f"score_{at}": skill * truth + 0.96 * common + 0.28 * noise(generator, rows, in_units)
        for at, skill in enumerate(skills)
    }
    columns |= {"truth": truth * 1, "unit": np.arange(rows) // 10}
    return verdict(Scoreboard.of(opened(columns, Settings(metrics=("roc_auc",)), "unit" * in_units))).outcome


def runs(generator: Generator, rows: int, rate: float, fault: float, shape: str) -> str:
    """Two nearest-mean classifiers, each on five features of its own, trained on five random halves."""
    truth = generator.random(rows) < rate
    features = [
        generator.normal(size=(rows, 5)) + skill * truth[:, None] / 5**0.5
        for skill in (1.5, 1.5 - 0.044 * fault)
    ]
    parts = []
    for seed in range(5):
        train, test = np.split(generator.permutation(rows), 2)
        for method, x in zip("AB", features, strict=True):
            towards = x[train][truth[train]].sum(axis=0) / max(truth[train].sum(), 1) - x[train].mean(axis=0)
            named = {"method": method, "seed": seed, "truth": truth[test] * 1, "score": x[test] @ towards}
            parts.append(pd.DataFrame(named | ({"id": test} if shape == "with ids" else {})))
    (table,) = run_tables(opened(pd.concat(parts), Settings()), [CATALOGUE["roc_auc"]])
    return runs_verdict(table).outcome


class Case(NamedTuple):
    name: str
    draw: Callable[..., str]
    shape: str
    rows: int
    rate: float
    large: float
    """How many times the size that matters the real fault is."""


COMMON, RARE = 0.3, 0.01
CASES = (
    Case("Calibration, too high", probabilities, "high", 1_000, COMMON, 2),
    Case("Calibration, a wave", probabilities, "wave", 10_000, COMMON, 2),
    Case("Calibration, too high", probabilities, "high", 5_000, RARE, 2),
    Case("Calibration, a wave", probabilities, "wave", 100_000, RARE, 2),
    Case("Calibration, in units", partial(probabilities, in_units=True), "high", 5_000, COMMON, 2),
    Case("Calibration, in units", partial(probabilities, in_units=True), "high", 20_000, RARE, 2),
    Case("Groups, false alarms", groups, "alarms", 1_000, COMMON, 2),
    Case("Groups, misses", groups, "misses", 40_000, COMMON, 2),
    Case("Groups, false alarms", groups, "alarms", 10_000, RARE, 2),
    Case("Groups, misses", groups, "misses", 20_000, RARE, 4),
    Case("Groups, in units", partial(groups, in_units=True), "alarms", 5_000, COMMON, 3),
    Case("Groups, in units", partial(groups, in_units=True), "alarms", 5_000, RARE, 3),
    Case("Four models", models, "", 2_000, COMMON, 2),
    Case("Four models", models, "", 20_000, COMMON, 2),
    Case("Four models", models, "", 20_000, RARE, 4),
    Case("Four models, in units", partial(models, in_units=True), "", 5_000, COMMON, 3),
    Case("Runs, with ids", runs, "with ids", 2_000, COMMON, 8),
    Case("Runs, with no ids", runs, "no ids", 2_000, COMMON, 8),
    Case("Runs, with ids", runs, "with ids", 5_000, RARE, 20),
)


def measure(case: Case, files: int) -> list[str]:
    cells = []
    for fault in (0, 1 / 3, case.large):
        seeds = (np.random.default_rng([2026, seed, round(3 * fault)]) for seed in range(files))
        said = Counter(case.draw(each, case.rows, case.rate, fault, case.shape) for each in seeds)
        wrong = FINE if fault > 1 else FAULT
        shares = (
            f"**{said[each] / files:.1%}**" if each == wrong else f"{said[each] / files:.0%}"
            for each in (FAULT, FINE, UNKNOWN)
        )
        cells.append(" / ".join(shares))
    return [case.name, f"{case.rows:,}", f"{case.rate:.0%}", *cells[:2], f"×{case.large:g}: {cells[2]}"]


def main(files: int = FILES) -> None:
    with ProcessPoolExecutor() as pool:
        rows = list(pool.map(partial(measure, files=files), CASES))
    print(f"{files} files a cell. Each is fault / no fault that matters / too few to tell. Bold is wrong.\n")
    print_table(["Verdict", "Rows", "Positive", "No fault", "A trivial one", "A real one"], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
