"""Time the calibration maps beside scikit-learn's, on synthetic scores."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import expit, softmax
from sklearn.calibration import _SigmoidCalibration, _TemperatureScaling
from sklearn.isotonic import IsotonicRegression
from sklearn.model_selection import PredefinedSplit

from benchmarks.timing import print_table, seconds
from metrics.calibrators import CalibrationSet, Method, cross_fit, fit_map

CLASSES, FOLDS = 10, 5
# These are the estimators that CalibratedClassifierCV fits, without the classifier around them.
PEERS: dict[Method, Callable] = {
    "sigmoid": _SigmoidCalibration,
    "isotonic": partial(IsotonicRegression, out_of_bounds="clip"),
    "temperature": _TemperatureScaling,
}


def overconfident(rows: int, method: Method) -> CalibrationSet:
    random = np.random.default_rng(0)
    if method == "temperature":
        class_logits = random.normal(0, 2, (rows, CLASSES))
        truth = (class_logits + random.gumbel(size=class_logits.shape)).argmax(axis=1)
        return CalibrationSet(truth, np.asfortranarray(softmax(2 * class_logits, axis=1)), 1.0)
    log_odds = random.normal(-2, 2, rows)
    return CalibrationSet(random.random(rows) < expit(log_odds), 2 * log_odds + 1, None)


def fit_and_apply(data: CalibrationSet, method: Method) -> None:
    fit_map(data, method)(data.scores)


def peer_fit_and_apply(data: CalibrationSet, method: Method) -> None:
    PEERS[method]().fit(data.scores, data.truth.astype(int)).predict(data.scores)


def peer_cross_fit(data: CalibrationSet, method: Method, folds: np.ndarray) -> None:
    for fitting, held_out in PredefinedSplit(folds).split():
        fitted = PEERS[method]().fit(data.scores[fitting], data.truth[fitting].astype(int))
        fitted.predict(data.scores[held_out])


def main() -> None:
    table = []
    for rows, repeats in ((1_000, 15), (1_000_000, 1)):
        folds = np.arange(rows) % FOLDS
        for method in PEERS:
            data = overconfident(rows, method)
            work: dict[str, tuple[Callable, Callable]] = {
                "fit and apply": (fit_and_apply, peer_fit_and_apply),
                f"cross-fit, {FOLDS} folds": (
                    partial(cross_fit, folds=folds),
                    partial(peer_cross_fit, folds=folds),
                ),
            }
            for name, pair in work.items():
                ours, theirs = (seconds(partial(run, data, method), repeats) for run in pair)
                times = (f"{1000 * value:,.1f}" for value in (ours, theirs))
                table.append((f"{method}, {name}", f"{rows:,}", *times, f"{theirs / ours:.1f}×"))
    print_table(("Work", "Rows", "Breakeven, ms", "scikit-learn, ms", "Speed-up"), table)


if __name__ == "__main__":
    main()
