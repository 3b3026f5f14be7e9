"""The calibration lesson's last step: fit Platt scaling and isotonic regression on more and more rows."""

from dataclasses import replace

import numpy as np

from dashboard.display import formatting, theme
from dashboard.evaluation import Evaluation
from dashboard.lessons.kit.drawing import dots, line_picture, log_scale
from dashboard.lessons.kit.formulas import Formula
from dashboard.lessons.kit.lesson import DataRequirement, Experiment, Picture, Scene, Step
from dashboard.lessons.kit.reliability import PROBABILITIES, ReliabilityDiagram, transform_odds
from metrics.calibrators import CalibrationSet, Method, fit_map
from metrics.catalogue import CATALOGUE

SIZES = (20, 30, 50, 100, 200, 300, 500, 1000, 2000, 3000, 5000)
MIN_ROWS, MAX_ROWS = 100, 2 * SIZES[-1]
SPLITS = 20
METHODS: tuple[Method, ...] = ("sigmoid", "isotonic")
SERIES = {
    "original": ("Original", theme.MUTED, "circle"),
    "sigmoid": ("Platt", theme.ACCENT, "square"),
    "isotonic": ("Isotonic", theme.series(1), "diamond"),
}
"""The name, colour and symbol of each set of probabilities: the original, and then those of `METHODS`."""


def _example() -> CalibrationSet:
    """Return a model that is overconfident only above 0.5, which no sigmoid corrects completely."""
    probabilities = (np.arange(MAX_ROWS) + 0.5) / MAX_ROWS
    truth = np.random.default_rng(0).random(MAX_ROWS) < probabilities
    scores = np.where(probabilities < 0.5, probabilities, transform_odds(probabilities, exponent=4))
    return CalibrationSet(truth, scores, 1.0)


EXAMPLE = _example()


def random_split(data: CalibrationSet, seed: int) -> tuple[CalibrationSet, CalibrationSet]:
    """Shuffle the rows, and return the half that calibration sets come from and the test set."""
    rows = np.random.default_rng(seed).permutation(len(data.truth))
    return data.take(rows[: len(rows) // 2]), data.take(rows[len(rows) // 2 :])


def _brier(rows: CalibrationSet, probabilities: np.ndarray) -> float:
    return float(np.average((probabilities - rows.truth) ** 2, weights=rows.weight))


def _brier_scores(pool: CalibrationSet, test: CalibrationSet, size: int) -> list[float]:
    """Return the test score of each of `SERIES`, and then isotonic regression's on its calibration set."""
    rows = pool.take(np.arange(size))
    sigmoid, isotonic = (fit_map(rows, method) for method in METHODS)
    on_test = [_brier(test, scores) for scores in (test.scores, sigmoid(test.scores), isotonic(test.scores))]
    return [*on_test, _brier(rows, isotonic(rows.scores))]


def _sentence(size: int, original: float, sigmoid: float, isotonic: float, isotonic_fit: float) -> str:
    best = min(sigmoid, isotonic)
    if best > original or formatting.number(best) == formatting.number(original):
        result = "neither method improves on the original scores"
    elif formatting.number(sigmoid) == formatting.number(isotonic):
        result = "the two methods do about equally well"
    else:
        result = f"{'Platt scaling' if sigmoid < isotonic else 'isotonic regression'} does best"
    fitted, tested = map(formatting.number, (isotonic_fit, isotonic))
    return (
        f"With {size:,} rows to fit on, {result}. The isotonic map scores {fitted} on those rows, and "
        f"{tested} on the test set."
    )


def calibration_set_size(data: CalibrationSet = EXAMPLE) -> Experiment:
    splits = [random_split(data, seed) for seed in range(SPLITS)]
    pool, test = splits[0]
    sizes = [size for size in SIZES if size <= len(pool.truth)]
    means = np.mean([[_brier_scores(*split, size) for size in sizes] for split in splits], axis=0)
    diagram = ReliabilityDiagram(test.truth, test.scores, test.sample_weight / test.sample_weight.mean())
    position = log_scale(sizes[0], sizes[-1])
    ticks = sizes[::2]
    low, high = means[:, :-1].min(), means[:, :-1].max()
    padding = 0.1 * (high - low) or 0.01
    learning_curves = line_picture(
        "Brier score on the test set",
        f"Lower is better. Each value is the mean over {SPLITS} random splits.",
        (
            theme.axis(
                "Rows in the calibration set",
                range=[-0.03, 1.03],
                tickvals=[*map(position, ticks)],
                ticktext=[*map(formatting.count, ticks)],
            ),
            theme.axis(CATALOGUE["brier"].name, range=[low - padding, high + padding]),
        ),
        [*map(position, sizes)],
        {name: (colour, means[:, i].tolist()) for i, (name, colour, _) in enumerate(SERIES.values())},
    )
    caption = (
        f"One test set of {len(test.truth):,} rows. Circles are the original scores, squares are Platt "
        "scaling, and diamonds are isotonic regression."
    )

    def scene(value: float) -> Scene:
        size = int(value)
        rows, index = pool.take(np.arange(size)), sizes.index(size)
        versions = [test.scores, *(fit_map(rows, method)(test.scores) for method in METHODS)]
        traces, formulas = [*diagram.guides], []
        for i, (key, (name, colour, symbol)) in enumerate(SERIES.items()):
            x = diagram.x(versions[i])
            traces += [
                theme.line(x, diagram.observed, colour, width=2.5, style=theme.dash(i)),
                dots(x, diagram.observed, colour, symbol, 8),
            ]
            formulas.append(Formula(key, f"Brier ({name})", float(means[index, i]), colour=colour))
        pictures = [
            Picture("Reliability diagram", caption, traces, diagram.layout, None),
            learning_curves(index),
        ]
        return Scene(pictures, formulas, _sentence(size, *means[index]))

    return Experiment(
        "Rows in the calibration set",
        sizes,
        50,
        scene,
        position=position,
        shortcuts={"Fewest": sizes[0], "Most": sizes[-1]},
    )


def _read_sample(evaluation: Evaluation) -> CalibrationSet | None:
    """Draw up to `MAX_ROWS` cases without replacement, so that no case is in both sets."""
    if not PROBABILITIES.read(evaluation):
        return None
    predictions = evaluation.predictions
    data = CalibrationSet(predictions.truth, evaluation.scores, 1.0, predictions.weight, predictions.count)
    if data.weight is not None:
        data = data.take(data.weight > 0)
    if (total := int(data.size())) < MIN_ROWS:
        return None
    cases = np.random.default_rng(0).choice(total, min(total, MAX_ROWS), replace=False)
    rows = cases if data.count is None else np.searchsorted(np.cumsum(data.count), cases, "right")
    sample = replace(data.take(rows), count=None)
    return sample if sample.truth.any() and not sample.truth.all() else None


RECALIBRATION = Step(
    "The fix",
    "To recalibrate, fit a map from score to probability on held-out rows (the calibration set), and check "
    "it on a separate test set. Platt scaling fits a sigmoid, with two parameters. Isotonic regression fits "
    "any non-decreasing curve, so it can correct more, but it overfits a small set.",
    calibration_set_size,
    DataRequirement(
        f"This step needs at least {MIN_ROWS} rows, with two classes and scores from 0 to 1.",
        PROBABILITIES.sample,
        _read_sample,
    ),
    "This synthetic model is overconfident above 0.5.",
    f"This step splits up to {MAX_ROWS:,} rows in half at random.",
)
