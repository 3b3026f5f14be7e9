"""Time 1,000 AUC resamples of 100,000 rows against a scikit-learn loop, and DeLong on a million rows."""

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.timing import print_table, seconds
from metrics.ranking import roc_auc
from metrics.uncertainty import Tally, delong_interval, delong_test, rank_steps, ranker, resample

RESAMPLES = 1000
# Every resample in the loop takes the same time, so only a tenth of them are timed.
TIMED_RESAMPLES = 100


def synthetic(rows: int, prevalence: float, digits: int = 15) -> tuple[np.ndarray, np.ndarray]:
    generator = np.random.default_rng(0)
    truth = generator.random(rows) < prevalence
    return truth, np.round(1.5 * truth + generator.normal(size=rows), digits)


def bootstrap(truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    tally = Tally.of([truth, rank_steps(truth, scores)])
    rank = ranker(*tally.columns)
    return resample(tally, lambda weights: roc_auc(rank(weights)), RESAMPLES)


def loop(truth: np.ndarray, scores: np.ndarray) -> list[float]:
    generator = np.random.default_rng(0)
    resamples = (generator.integers(len(truth), size=len(truth)) for _ in range(TIMED_RESAMPLES))
    return [roc_auc_score(truth[rows], scores[rows]) for rows in resamples]


def compare(name: str, truth: np.ndarray, scores: np.ndarray) -> list[str]:
    our_time = seconds(lambda: bootstrap(truth, scores), repeats=3)
    their_time = seconds(lambda: loop(truth, scores), repeats=1) * RESAMPLES / TIMED_RESAMPLES
    return [name, f"{our_time:.2f} s", f"{their_time:.1f} s", f"{their_time / our_time:.0f}x"]


def main() -> None:
    cases = {"50% positive": (0.5,), "10% positive": (0.1,), "50% positive, scores to 2 decimals": (0.5, 2)}
    print_table(
        [
            "1,000 resamples of AUC, 100,000 rows",
            "Breakeven",
            f"scikit-learn loop (from {TIMED_RESAMPLES})",
            "Ratio",
        ],
        [compare(name, *synthetic(100_000, *case)) for name, case in cases.items()],
    )
    truth, a = synthetic(1_000_000, 0.1)
    b = a + np.random.default_rng(1).normal(size=len(a))
    benchmarks = {
        "DeLong interval": lambda: delong_interval(truth, a),
        "Paired DeLong test": lambda: delong_test(truth, a, b),
        "scikit-learn's AUC alone": lambda: roc_auc_score(truth, a),
    }
    print_table(
        ["1,000,000 rows", "Time"], [[name, f"{seconds(run, 3):.2f} s"] for name, run in benchmarks.items()]
    )


if __name__ == "__main__":
    main()
