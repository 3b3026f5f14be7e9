"""1,000 resamples of AUC on 100,000 rows beside a scikit-learn loop, and DeLong on a million rows."""

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.timing import print_table, seconds
from metrics.ranking import roc_auc
from metrics.uncertainty import Tally, delong_interval, delong_test, ranker, resample, steps_of

RESAMPLES = 1000
# The loop's cost is the same for every resample, so a tenth of them is timed.
LOOPED = 100


def synthetic(rows: int, prevalence: float, digits: int = 15) -> tuple[np.ndarray, np.ndarray]:
    generator = np.random.default_rng(0)
    truth = generator.random(rows) < prevalence
    return truth, np.round(1.5 * truth + generator.normal(size=rows), digits)


def ours(truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    tally = Tally.of([truth, steps_of(truth, scores)])
    rank = ranker(*tally.columns)
    return resample(tally, lambda mass: roc_auc(rank(mass)), RESAMPLES)


def loop(truth: np.ndarray, scores: np.ndarray) -> list[float]:
    generator = np.random.default_rng(0)
    picks = (generator.integers(len(truth), size=len(truth)) for _ in range(LOOPED))
    return [roc_auc_score(truth[rows], scores[rows]) for rows in picks]


def race(name: str, truth: np.ndarray, scores: np.ndarray) -> list[str]:
    mine = seconds(lambda: ours(truth, scores), repeats=3)
    theirs = seconds(lambda: loop(truth, scores), repeats=1) * RESAMPLES / LOOPED
    return [name, f"{mine:.2f} s", f"{theirs:.1f} s", f"{theirs / mine:.0f}x"]


def main() -> None:
    cases = {"50% positive": (0.5,), "10% positive": (0.1,), "50% positive, scores to 2 decimals": (0.5, 2)}
    print_table(
        ["1,000 resamples of AUC, 100,000 rows", "Breakeven", f"scikit-learn loop (from {LOOPED})", "Ratio"],
        [race(name, *synthetic(100_000, *case)) for name, case in cases.items()],
    )
    truth, a = synthetic(1_000_000, 0.1)
    b = a + np.random.default_rng(1).normal(size=len(a))
    works = {
        "DeLong interval": lambda: delong_interval(truth, a),
        "Paired DeLong test": lambda: delong_test(truth, a, b),
        "scikit-learn's AUC alone": lambda: roc_auc_score(truth, a),
    }
    print_table(
        ["1,000,000 rows", "Time"], [[name, f"{seconds(work, 3):.2f} s"] for name, work in works.items()]
    )


if __name__ == "__main__":
    main()
