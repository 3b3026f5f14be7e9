"""Which errors RMSE, MAE, RMSLE, MAPE and R² mind."""

import math
from dataclasses import replace

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.thresholds import round_values
from dashboard.evaluation import Evaluation
from dashboard.lessons.exercises.quantities import three_errors
from dashboard.lessons.kit.drawing import dots, knob, label, lines
from dashboard.lessons.kit.formulas import Formula, count_formula, fraction, power, root, spaced, term
from dashboard.lessons.kit.lesson import DataRequirement, Experiment, Lesson, Picture, Question, Scene, Step
from metrics.regression import Errors, mae, mape, mse, r2, rmse, rmsle

ERROR, SQUARED, ABSOLUTE = theme.FN, theme.BEP, theme.series(2)
SHOWN = 12
_MINUTES = np.array([20.0, 24, 28, 31, 35, 38, 42, 45])
DELIVERIES = Errors.of(_MINUTES, _MINUTES + np.array([2, -2, -2, 2, -2, 2, -2, 2]))


def _errors(evaluation: Evaluation) -> Errors | None:
    return evaluation.summary(Errors) if math.isfinite(evaluation.value("r2")) else None


def _spread_rows(errors: Errors) -> np.ndarray:
    """A few rows from the lowest truth to the highest."""
    return np.argsort(errors.truth)[
        np.unique(np.linspace(0, len(errors.truth) - 1, SHOWN).round().astype(int))
    ]


def _error_picture(
    errors: Errors, shown: np.ndarray, span: tuple[float, float], held: float, *more: theme.Figure
) -> Picture:
    """Truths and predictions side by side; the reader holds the last row at the height `held`."""
    x, truth, predicted = np.arange(len(shown)), errors.truth[shown], errors.predicted[shown]
    data = [
        *more,
        theme.segments([*zip(x, truth, x, predicted, strict=True)], ERROR, 3),
        dots(x, truth, theme.INK, "diamond", 9) | {"name": "Truth", "showlegend": True},
        dots(x, predicted, theme.ACCENT, size=9) | {"name": "Prediction", "showlegend": True},
        knob(x[-1], held),
    ]
    room = 0.05 * (span[1] - span[0])
    rows = "Rows" if len(shown) == len(errors.truth) else f"{len(shown)} of the rows"
    layout = theme.layout(
        theme.bare_axis(-0.6, len(shown) - 0.4, title=rows),
        theme.axis(range=[span[0] - room, span[1] + room]),
        legend=True,
    )
    return Picture("The errors", "Each red line is one error. Drag the ring.", data, layout, 360, y=held)


def outlier(start: Errors = DELIVERIES) -> Experiment:
    shown, rows = _spread_rows(start), len(start.truth)
    sizes = round_values(0, max(1.6 * float(np.ptp(start.truth)), 2 * rmse(start) * math.sqrt(rows)), 50)
    last = shown[-1]

    def off_by(size: float) -> Errors:
        predicted = start.predicted.copy()
        predicted[last] = start.truth[last] + size
        return replace(start, predicted=predicted)

    squared, plain = zip(*((rmse(each), mae(each)) for each in map(off_by, sizes)), strict=True)
    axes = (
        theme.axis("Size of the last error", range=[0, sizes[-1]]),
        theme.axis(range=[0, 1.05 * squared[-1]]),
    )
    trend = lines(
        "Both averages",
        "RMSE is never below MAE.",
        axes,
        sizes,
        {"RMSE": (SQUARED, squared), "MAE": (ABSOLUTE, plain)},
        360,
    )
    span = (
        min(start.truth.min(), start.predicted[shown].min()),
        max(start.truth[last] + sizes[-1], start.predicted[shown].max()),
    )

    def scene(size: float) -> Scene:
        errors, at = off_by(size), sizes.index(size)
        weights = np.ones(rows) if errors.weights is None else errors.weights
        others, one = np.abs(np.delete(errors.residuals, last)), term(size, ERROR)
        rest, whole = np.delete(weights, last), formatting.count(weights.sum())
        times = "" if weights[last] == 1 else f"{formatting.count(weights[last])} ×"
        squares = spaced(formatting.count(round(rest @ others**2, 9)), "+", times, power(one, "2"))
        lengths = spaced(formatting.count(round(rest @ others, 9)), "+", times, one)
        share = weights[last] * size**2 / (weights.sum() * mse(errors)) if size else 0
        root_mean_square = (root(fraction("Σ error²", "rows")), root(fraction(squares, whole)))
        mean_length = (fraction("Σ |error|", "rows"), fraction(lengths, whole))
        formulas = [
            Formula("rmse", "RMSE", squared[at], root_mean_square, SQUARED, formatting.quantity),
            Formula("mae", "MAE", plain[at], mean_length, ABSOLUTE, formatting.quantity),
        ]
        plain_share = weights[last] * size / (weights.sum() * plain[at]) if size else 0
        sentence = (
            f"Give one row in {rows:,} an error of {formatting.count(size)}, and it makes "
            f"{formatting.percent(share)} of the squared error behind RMSE, and "
            f"{formatting.percent(plain_share)} of the absolute error behind MAE."
        )
        return Scene(
            [_error_picture(errors, shown, span, errors.predicted[last]), trend(at)], formulas, sentence
        )

    return Experiment("Last error", sizes, sizes[len(sizes) * 2 // 5], scene)


def low_and_high() -> Experiment:
    def penalty(predicted: float) -> float:
        return rmsle(Errors.of(np.array([100]), np.array([predicted])))

    guesses = range(3, 201)
    curve = theme.line(guesses, [*map(penalty, guesses)], theme.ACCENT, width=3)
    layout = theme.layout(
        theme.axis("Prediction, where the truth is 100", range=[0, 200]),
        theme.axis("RMSLE", range=[-0.05, 3.2]),
    )

    def scene(error: float) -> Scene:
        sides = {"low": (100 - error, theme.series(1)), "high": (100 + error, ABSOLUTE)}
        data, formulas = [curve], []
        for side, (guess, colour) in sides.items():
            data += [
                theme.segments([(guess, 0, guess, penalty(guess))], colour, 4),
                knob(guess, penalty(guess), colour),
            ]
            working = spaced("| ln", fraction(spaced("1 +", term(guess, colour)), "1 + 100"), "|")
            formulas.append(
                Formula(f"rmsle_{side}", f"RMSLE, too {side}", penalty(guess), (working,), colour)
            )
        both = rmse(Errors.of(np.array([100, 100]), np.array([100 - error, 100 + error])))
        caption = "The left side is steeper. Drag the low guess."
        picture = Picture("The price of an error", caption, data, layout, 380, x=100 - error)
        sentence = (
            f"Guessing {100 - error:g} or {100 + error:g} is the same to RMSE. RMSLE charges "
            f"{formulas[0].value / formulas[1].value:.2f} times as much for the low guess."
        )
        return Scene([picture], [*formulas, count_formula("rmse", "RMSE, either", both)], sentence)

    return Experiment("Size of the error", range(1, 96), 60, scene)


def towards_zero() -> Experiment:
    truths = [*range(21), *range(22, 61, 2)]
    every = [
        Errors.of(np.array([50.0, 40, 60, 45, last]), np.array([55.0, 45, 65, 50, last + 5]))
        for last in truths
    ]
    axes = theme.axis("The last truth", range=[-1, 61]), theme.axis(range=[0, 1.15], tickformat=".0%")
    trend = lines(
        "MAPE",
        "It soars near 0, and at 0 it has no value.",
        axes,
        truths,
        {"MAPE": (SQUARED, [*map(mape, every)])},
        360,
    )

    def scene(last: float) -> Scene:
        at = truths.index(int(last))
        errors = every[at]
        shares = spaced(" + ").join(
            fraction("5", term(truth, ERROR) if i == 4 else f"{truth:g}")
            for i, truth in enumerate(errors.truth)
        )
        sentence = (
            f"Every prediction is off by 5. On the last row that is {5 / last:.0%} of the truth."
            if last
            else "A true 0 cannot be divided by, so MAPE is undefined. MAE has not changed."
        )
        formulas = [
            Formula(
                "mape", "MAPE", mape(errors), (spaced("(", shares, ") / 5"),), SQUARED, formatting.percent
            ),
            count_formula("mae", "MAE", mae(errors)),
        ]
        return Scene([_error_picture(errors, np.arange(5), (0, 65), last), trend(at)], formulas, sentence)

    return Experiment("Last truth", truths, 10, scene)


def against_the_mean(start: Errors = DELIVERIES) -> Experiment:
    shown, mean, baseline = _spread_rows(start), start.mean(start.truth), mse(start.baseline())
    shifts = round_values(-2 * math.sqrt(baseline), 2 * math.sqrt(baseline), 80)

    def shifted(shift: float) -> Errors:
        return replace(start, predicted=start.predicted + shift)

    scores = [r2(shifted(shift)) for shift in shifts]
    axes = (
        theme.axis("Added to every prediction", range=[shifts[0], shifts[-1]]),
        theme.axis(range=[min(*scores, 0), 1.1]),
    )
    series = {
        "R²": (SQUARED, scores),
        "Guessing the mean": (theme.MUTED, [r2(start.baseline())] * len(shifts)),
    }
    trend = lines("R²", "It has a ceiling of 1, and no floor.", axes, shifts, series, 360)
    level = [
        theme.guide([-1, len(shown)], [mean] * 2, theme.INK),
        label(len(shown) - 0.4, mean, "mean", "bottom left", theme.MUTED),
    ]
    ends = [
        *start.truth[shown],
        *(start.predicted[shown] + shifts[0]),
        *(start.predicted[shown] + shifts[-1]),
    ]

    def scene(shift: float) -> Scene:
        errors, at = shifted(shift), shifts.index(shift)
        numbers = fraction(
            term(formatting.quantity(mse(errors)), ERROR), term(formatting.quantity(baseline), theme.TN)
        )
        working = (
            spaced("1 −", fraction(term("model's MSE", ERROR), term("mean's MSE", theme.TN))),
            spaced("1 −", numbers),
        )
        sentence = (
            f"the model removes {formatting.percent(scores[at])} of the squared error that guessing the mean "
            "would make."
            if scores[at] >= 0
            else f"its squared error is {1 - scores[at]:.2f} times that of guessing the mean: R² is below 0."
        )
        sentence = (
            f"Shifted by {formatting.exact(shift)}, {sentence}" if shift else f"With no shift, {sentence}"
        )
        picture = _error_picture(errors, shown, (min(ends), max(ends)), errors.predicted[shown[-1]], *level)
        return Scene([picture, trend(at)], [Formula("r2", "R²", scores[at], working, SQUARED)], sentence)

    return Experiment(
        "Shift", shifts, shifts[len(shifts) * 5 // 8], scene, formatting.exact, jumps={"No shift": 0}
    )


NUMBERS = DataRequirement("predicted numbers, and true ones that vary", "diabetes", _errors)
LESSON = Lesson(
    [
        Step(
            "An outlier: RMSE and MAE",
            "MAE averages the absolute errors. RMSE squares them first, so one large error can outweigh "
            "all the rest. Drag the last prediction away.",
            outlier,
            NUMBERS,
            "Seven delivery times are each predicted to within 2 minutes.",
            altered="The lesson replaces the prediction for the largest truth, so that it is off by as "
            "much as the slider says. That error is not in your file.",
        ),
        Step(
            "Low or high: RMSLE",
            "RMSLE compares logarithms, so it measures ratios: half the truth is about as bad as double. "
            "Guess low and high by the same amount, and the low guess costs more. Here each RMSLE is of a "
            "single row.",
            low_and_high,
        ),
        Step(
            "Near zero: MAPE",
            "MAPE divides each error by its true value. Take one truth towards zero, keep its error the "
            "same, and that row takes over.",
            towards_zero,
        ),
        Step(
            "Against the mean: R²",
            "R² sets the model's mean squared error (MSE) against that of always guessing the mean. 1 is "
            "perfect and 0 is no better than the mean. Push the predictions off, and it goes below zero.",
            against_the_mean,
            NUMBERS,
            altered="The slider's amount is added to every prediction. With no shift, R² is your own.",
        ),
    ],
    "Believing that R² lies between 0 and 1. It has no lower bound. And RMSLE is easily read as a "
    "percentage error. It is the RMSE of ln(1 + value), not RMSE divided by the prediction.",
    [
        Question(
            "The truth is 100. Which guess does RMSLE punish more?",
            ("50", "150", "Both the same"),
            "50",
            "50 is out by a factor of 2 and 150 by a factor of 1.5. Their RMSLEs are 0.683 and 0.402.",
        ),
        Question(
            "The truths are 1, 2 and 3, and a model predicts 3, 2 and 1. What is R²?",
            ("0", "−1", "−3"),
            "−3",
            "Its squared errors add up to 8, and those of guessing the mean to 2. So R² is 1 − 8/2.",
        ),
    ],
    [three_errors],
)
