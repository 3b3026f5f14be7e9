"""How RMSE, MAE, RMSLE, MAPE and R² respond to different kinds of error."""

import math
from dataclasses import replace

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.thresholds import round_values
from dashboard.evaluation import Evaluation
from dashboard.lessons.exercises.quantities import three_errors
from dashboard.lessons.kit.drawing import dots, drag_handle, label, line_picture
from dashboard.lessons.kit.formulas import Formula, count_formula, fraction, power, root, spaced, term
from dashboard.lessons.kit.lesson import DataRequirement, Experiment, Lesson, Picture, Question, Scene, Step
from metrics.regression import Errors, mae, mape, mse, r2, rmse, rmsle

ERROR, SQUARED, ABSOLUTE = theme.FN, theme.BEP, theme.series(2)
ROWS_SHOWN = 12
_MINUTES = np.array([20.0, 24, 28, 31, 35, 38, 42, 45])
DELIVERIES = Errors.of(_MINUTES, _MINUTES + np.array([2, -2, -2, 2, -2, 2, -2, 2]))


def _read_errors(evaluation: Evaluation) -> Errors | None:
    return evaluation.summary(Errors) if math.isfinite(evaluation.value("r2")) else None


def _rows_to_show(errors: Errors) -> np.ndarray:
    """Return the indices of a few rows, evenly spaced from the lowest true value to the highest."""
    ranks = np.unique(np.linspace(0, len(errors.truth) - 1, ROWS_SHOWN).round().astype(int))
    return np.argsort(errors.truth)[ranks]


def _error_picture(
    errors: Errors,
    shown: np.ndarray,
    y_range: tuple[float, float],
    handle_y: float,
    *background: theme.Figure,
) -> Picture:
    """Draw the true and predicted values of the rows `shown`, with a drag handle on the last row."""
    x, truth, predicted = np.arange(len(shown)), errors.truth[shown], errors.predicted[shown]
    data = [
        *background,
        theme.segments([*zip(x, truth, x, predicted, strict=True)], ERROR, 3),
        dots(x, truth, theme.INK, "diamond", 9) | {"name": "True value", "showlegend": True},
        dots(x, predicted, theme.ACCENT, size=9) | {"name": "Prediction", "showlegend": True},
        drag_handle(x[-1], handle_y),
    ]
    padding = 0.05 * (y_range[1] - y_range[0])
    x_title = "Rows" if len(shown) == len(errors.truth) else f"{len(shown)} of the rows"
    layout = theme.layout(
        theme.bare_axis(-0.6, len(shown) - 0.4, title=x_title),
        theme.axis(range=[y_range[0] - padding, y_range[1] + padding]),
        legend=True,
    )
    return Picture("Errors", "Each red line is one error. Drag the ring.", data, layout, 360, y=handle_y)


def outlier(original: Errors = DELIVERIES) -> Experiment:
    shown, rows = _rows_to_show(original), len(original.truth)
    largest = max(1.6 * float(np.ptp(original.truth)), 2 * rmse(original) * math.sqrt(rows))
    sizes, last = round_values(0, largest, 50), shown[-1]

    def with_outlier(size: float) -> Errors:
        predicted = original.predicted.copy()
        predicted[last] = original.truth[last] + size
        return replace(original, predicted=predicted)

    rmses, maes = zip(*((rmse(errors), mae(errors)) for errors in map(with_outlier, sizes)), strict=True)
    trend = line_picture(
        "RMSE and MAE",
        "RMSE is never below MAE.",
        (theme.axis("Error of the last row", range=[0, sizes[-1]]), theme.axis(range=[0, 1.05 * rmses[-1]])),
        sizes,
        {"RMSE": (SQUARED, rmses), "MAE": (ABSOLUTE, maes)},
        360,
    )
    y_range = (
        min(original.truth.min(), original.predicted[shown].min()),
        max(original.truth[last] + sizes[-1], original.predicted[shown].max()),
    )

    def scene(size: float) -> Scene:
        errors, index = with_outlier(size), sizes.index(size)
        weights = np.ones(rows) if errors.weights is None else errors.weights
        other_errors, other_weights = np.abs(np.delete(errors.residuals, last)), np.delete(weights, last)
        last_error, total_weight = term(size, ERROR), formatting.count(weights.sum())
        factor = "" if weights[last] == 1 else f"{formatting.count(weights[last])} ×"
        other_squared = formatting.count(round(other_weights @ other_errors**2, 9))
        other_absolute = formatting.count(round(other_weights @ other_errors, 9))
        squared_sum = spaced(other_squared, "+", factor, power(last_error, "2"))
        absolute_sum = spaced(other_absolute, "+", factor, last_error)
        rmse_steps = (root(fraction("Σ error²", "rows")), root(fraction(squared_sum, total_weight)))
        mae_steps = (fraction("Σ |error|", "rows"), fraction(absolute_sum, total_weight))
        formulas = [
            Formula("rmse", "RMSE", rmses[index], rmse_steps, SQUARED, formatting.quantity),
            Formula("mae", "MAE", maes[index], mae_steps, ABSOLUTE, formatting.quantity),
        ]
        squared_share = weights[last] * size**2 / (weights.sum() * mse(errors)) if size else 0
        absolute_share = weights[last] * size / (weights.sum() * maes[index]) if size else 0
        sentence = (
            f"If one row in {rows:,} has an error of {formatting.count(size)}, it accounts for "
            f"{formatting.percent(squared_share)} of the total squared error (RMSE) and "
            f"{formatting.percent(absolute_share)} of the total absolute error (MAE)."
        )
        picture = _error_picture(errors, shown, y_range, errors.predicted[last])
        return Scene([picture, trend(index)], formulas, sentence)

    return Experiment("Error of the last row", sizes, sizes[len(sizes) * 2 // 5], scene)


def under_and_over() -> Experiment:
    def penalty(prediction: float) -> float:
        return rmsle(Errors.of(np.array([100]), np.array([prediction])))

    predictions = range(3, 201)
    curve = theme.line(predictions, [*map(penalty, predictions)], theme.ACCENT, width=3)
    layout = theme.layout(
        theme.axis("Prediction, for a true value of 100", range=[0, 200]),
        theme.axis("RMSLE", range=[-0.05, 3.2]),
    )

    def scene(error: float) -> Scene:
        sides = {
            "rmsle_low": ("RMSLE if too low", 100 - error, theme.series(1)),
            "rmsle_high": ("RMSLE if too high", 100 + error, ABSOLUTE),
        }
        data, formulas = [curve], []
        for key, (name, prediction, colour) in sides.items():
            data += [
                theme.segments([(prediction, 0, prediction, penalty(prediction))], colour, 4),
                drag_handle(prediction, penalty(prediction), colour),
            ]
            step = spaced("| ln", fraction(spaced("1 +", term(prediction, colour)), "1 + 100"), "|")
            formulas.append(Formula(key, name, penalty(prediction), (step,), colour))
        either = rmse(Errors.of(np.array([100, 100]), np.array([100 - error, 100 + error])))
        caption = "The left side is steeper. Drag the low prediction."
        picture = Picture("RMSLE of one prediction", caption, data, layout, 380, x=100 - error)
        sentence = (
            f"Predicting {100 - error:g} or {100 + error:g} gives the same RMSE. RMSLE is "
            f"{formulas[0].value / formulas[1].value:.2f} times as large for the under-prediction."
        )
        return Scene([picture], [*formulas, count_formula("rmse", "RMSE of either", either)], sentence)

    return Experiment("Size of the error", range(1, 96), 60, scene)


def near_zero() -> Experiment:
    last_values = [*range(21), *range(22, 61, 2)]
    all_errors = [
        Errors.of(np.array([50.0, 40, 60, 45, last]), np.array([55.0, 45, 65, 50, last + 5]))
        for last in last_values
    ]
    trend = line_picture(
        "MAPE",
        "MAPE grows without limit near 0, and is undefined at 0.",
        (
            theme.axis("True value of the last row", range=[-1, 61]),
            theme.axis(range=[0, 1.15], tickformat=".0%"),
        ),
        last_values,
        {"MAPE": (SQUARED, [*map(mape, all_errors)])},
        360,
    )

    def scene(last: float) -> Scene:
        index = last_values.index(int(last))
        errors = all_errors[index]
        ratios = spaced(" + ").join(
            fraction("5", term(truth, ERROR) if i == 4 else f"{truth:g}")
            for i, truth in enumerate(errors.truth)
        )
        sentence = (
            f"Every prediction is off by 5. For the last row, that is {5 / last:.0%} of the true value."
            if last
            else "A true value of 0 means dividing by 0, so MAPE is undefined. MAE has not changed."
        )
        formulas = [
            Formula(
                "mape", "MAPE", mape(errors), (spaced("(", ratios, ") / 5"),), SQUARED, formatting.percent
            ),
            count_formula("mae", "MAE", mae(errors)),
        ]
        return Scene([_error_picture(errors, np.arange(5), (0, 65), last), trend(index)], formulas, sentence)

    return Experiment("True value of the last row", last_values, 10, scene)


def r_squared(original: Errors = DELIVERIES) -> Experiment:
    shown, mean, baseline_mse = (
        _rows_to_show(original),
        original.mean(original.truth),
        mse(original.baseline()),
    )
    shifts = round_values(-2 * math.sqrt(baseline_mse), 2 * math.sqrt(baseline_mse), 80)
    slider_label = "Added to every prediction"

    def shifted(shift: float) -> Errors:
        return replace(original, predicted=original.predicted + shift)

    scores = [r2(shifted(shift)) for shift in shifts]
    trend = line_picture(
        "R²",
        "R² is at most 1, and has no lower bound.",
        (theme.axis(slider_label, range=[shifts[0], shifts[-1]]), theme.axis(range=[min(*scores, 0), 1.1])),
        shifts,
        {"Model": (SQUARED, scores), "Baseline": (theme.MUTED, [r2(original.baseline())] * len(shifts))},
        360,
    )
    mean_line = [
        theme.reference_line([-1, len(shown)], [mean] * 2, theme.INK),
        label(len(shown) - 0.4, mean, "mean", "bottom left", theme.MUTED),
    ]
    extremes = [
        *original.truth[shown],
        *(original.predicted[shown] + shifts[0]),
        *(original.predicted[shown] + shifts[-1]),
    ]
    y_range = min(extremes), max(extremes)

    def scene(shift: float) -> Scene:
        errors, index = shifted(shift), shifts.index(shift)
        score = scores[index]
        ratio = fraction(
            term(formatting.quantity(mse(errors)), ERROR), term(formatting.quantity(baseline_mse), theme.TN)
        )
        steps = (
            spaced("1 −", fraction(term("model MSE", ERROR), term("baseline MSE", theme.TN))),
            spaced("1 −", ratio),
        )
        change = (
            f"The predictions are shifted by {formatting.exact(shift)}."
            if shift
            else "The predictions are unchanged."
        )
        result = (
            f"The model's MSE is {formatting.percent(score)} lower than the baseline's."
            if score >= 0
            else f"The model's MSE is {1 - score:.2f} times the baseline's, so R² is negative."
        )
        picture = _error_picture(errors, shown, y_range, errors.predicted[shown[-1]], *mean_line)
        return Scene(
            [picture, trend(index)], [Formula("r2", "R²", score, steps, SQUARED)], f"{change} {result}"
        )

    initial = shifts[len(shifts) * 5 // 8]
    return Experiment(slider_label, shifts, initial, scene, formatting.exact, shortcuts={"No shift": 0})


REGRESSION = DataRequirement(
    "This step needs regression data whose true values are not all equal.", "diabetes", _read_errors
)
LESSON = Lesson(
    [
        Step(
            "Outliers: RMSE and MAE",
            "The mean absolute error (MAE) is the average size of the errors. The root mean squared error "
            "(RMSE) squares them first, so one outlier can dominate it. Increase the last row's error.",
            outlier,
            REGRESSION,
            "Seven of these delivery times are predicted to within 2 minutes.",
            "This step replaces the prediction for the largest true value. That error is not in the data.",
        ),
        Step(
            "Relative errors: RMSLE",
            "The root mean squared logarithmic error (RMSLE) compares ln(1 + value), so it measures ratios: "
            "predicting half the true value is about as bad as predicting double. For errors of equal size, "
            "under-prediction is penalised more. Here, each RMSLE is for a single row.",
            under_and_over,
        ),
        Step(
            "Near zero: MAPE",
            "The mean absolute percentage error (MAPE) divides each error by its true value. Move one true "
            "value towards 0, and that row dominates MAPE.",
            near_zero,
        ),
        Step(
            "Against a baseline: R²",
            "R² compares the model's mean squared error (MSE) with that of a baseline that always predicts "
            "the mean. 1 is perfect, 0 matches the baseline, and below 0 is worse.",
            r_squared,
            REGRESSION,
            data_note="The slider adds a constant to every prediction. At 0, the data is unchanged.",
        ),
    ],
    "Assuming that R² lies between 0 and 1. It has no lower bound. Another mistake is to read RMSLE as a "
    "percentage error. It is the RMSE of ln(1 + value), not the RMSE divided by the prediction.",
    [
        Question(
            "The true value is 100. Which prediction does RMSLE penalise more?",
            ("50", "150", "Both the same"),
            "50",
            "50 is off by a factor of 2, and 150 by a factor of 1.5. Their RMSLEs are 0.683 and 0.402.",
        ),
        Question(
            "The true values are 1, 2 and 3, and a model predicts 3, 2 and 1. What is R²?",
            ("0", "−1", "−3"),
            "−3",
            "The model's squared errors sum to 8, and those of predicting the mean sum to 2. So R² is "
            "1 − 8/2.",
        ),
    ],
    [three_errors],
)
