"""Exercises on regression and on predicted probabilities."""

import math
from random import Random

import numpy as np

import metrics
from dashboard.lessons.kit.exercises import rounded
from dashboard.lessons.kit.lesson import Blank, Exercise


def three_errors(random: Random) -> Exercise | None:
    """Ask for the MAE, RMSE and R² of five predictions."""
    truth = np.array(sorted(random.sample(range(4, 21), 5)))
    errors = np.array([random.randint(-2, 2) for _ in truth])
    errors[random.randrange(5)] = random.choice((-4, 4, 5))
    if truth.sum() % 5:
        return None
    predicted, mean = truth + errors, truth.sum() // 5
    mae = metrics.mean_absolute_error(truth, predicted)
    rmse = metrics.root_mean_squared_error(truth, predicted)
    r2, squares, baseline_squares = metrics.r2_score(truth, predicted), errors**2, (truth - mean) ** 2
    return Exercise(
        "MAE, RMSE and R²",
        "A model predicted five delivery times, in minutes. Compute MAE and RMSE, both averaged over all "
        "five rows. Then compute R², using the mean of these true values as the baseline.",
        [["True value", *truth], ["Prediction", *predicted]],
        [
            Blank(
                "MAE",
                mae,
                [
                    (
                        abs(errors.mean()),
                        "Positive and negative errors cancelled. Take absolute values first.",
                    ),
                    (5 * mae, "That is the sum. Divide it by the number of rows."),
                ],
            ),
            Blank(
                "RMSE",
                rmse,
                [
                    (rmse**2, "That is the MSE. Take its square root."),
                    (mae, "That is the MAE. Square the errors first."),
                    (math.sqrt(squares.sum()) / 5, "Divide by the number of rows before taking the root."),
                ],
            ),
            Blank(
                "R²",
                r2,
                [
                    (1 - r2, "That is the ratio of the two squared errors. Subtract it from 1."),
                    (
                        1 - 5 * mae / np.abs(truth - mean).sum(),
                        "That compares absolute errors. R² compares squared errors.",
                    ),
                ],
            ),
        ],
        [
            f"The absolute errors sum to {' + '.join(map(str, abs(errors)))} = {abs(errors).sum()}, so MAE = "
            f"{abs(errors).sum()}/5 = {rounded(mae)}.",
            f"The squared errors sum to {' + '.join(map(str, squares))} = {squares.sum()}, so RMSE = "
            f"√({squares.sum()}/5) = {rounded(rmse)}.",
            f"The mean true value is {mean}. Always predicting it gives squared errors of "
            f"{' + '.join(map(str, baseline_squares))} = {baseline_squares.sum()}.",
            f"R² = 1 − {squares.sum()}/{baseline_squares.sum()} = {rounded(r2)}.",
        ],
    )


def two_forecasts(random: Random) -> Exercise:
    """Ask for the ECE and Brier score of a forecaster who predicts only two probabilities."""
    probabilities = np.array([random.randint(1, 4), random.randint(6, 9)]) / 10
    days = np.array(random.choice(((5, 15), (15, 5), (4, 6), (6, 4), (8, 2))))
    rainy = np.array([random.randint(1, days[0] // 2), random.randint(days[1] // 2, days[1])])
    sizes = [*rainy, *(days - rainy)]
    truth, scores = np.repeat([1, 1, 0, 0], sizes), np.repeat([*probabilities, *probabilities], sizes)
    brier, ece = metrics.brier_score_loss(truth, scores), metrics.expected_calibration_error(truth, scores)
    gaps, total = rainy / days - probabilities, days.sum()
    brier_terms = (
        f"{wet} × {rounded(1 - probability)}² + {size - wet} × {probability:g}²"
        for probability, size, wet in zip(probabilities, days, rainy, strict=True)
    )
    ece_terms = (f"{size} × {rounded(abs(gap))}" for size, gap in zip(days, gaps, strict=True))
    return Exercise(
        "ECE and Brier score",
        "A forecaster predicts only these two probabilities of rain, so each column is one bin. Compute the "
        "expected calibration error (ECE): the absolute gap between each bin's probability and its fraction "
        "of rainy days, averaged with the bins weighted by their days. Then compute the Brier score: the "
        "mean over all days of (probability − outcome)², where rain is 1 and dry is 0.",
        [["Predicted probability", *probabilities], ["Days", *days], ["Rainy days", *rainy]],
        [
            Blank(
                "ECE",
                ece,
                [
                    (abs(gaps).mean(), "That weights both bins equally. Weight each by its number of days."),
                    (abs(truth - scores).mean(), "That uses each day's error. Use each bin's gap."),
                ],
            ),
            Blank(
                "Brier score",
                brier,
                [
                    (abs(truth - scores).mean(), "Square each day's error before taking the mean."),
                    (brier * total, "That is the sum. Divide it by the number of days."),
                    (
                        days @ gaps**2 / total,
                        "That squares each bin's gap. Square each day's error, with an outcome of 1 or 0.",
                    ),
                ],
            ),
        ],
        [
            f"It rained on {rainy[0]}/{days[0]} of the days predicted {probabilities[0]:g}, and on "
            f"{rainy[1]}/{days[1]} of those predicted {probabilities[1]:g}.",
            f"ECE = ({' + '.join(ece_terms)}) / {total} = {rounded(ece)}.",
            "For a predicted probability p, a rainy day's squared error is (1 − p)² and a dry day's is p².",
            f"Brier score = ({' + '.join(brier_terms)}) / {total} = {rounded(brier)}.",
        ],
    )
