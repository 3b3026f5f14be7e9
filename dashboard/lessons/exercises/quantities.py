"""Exercises on predicted quantities and probabilities."""

import math
from random import Random

import numpy as np

import metrics
from dashboard.lessons.kit.exercises import short
from dashboard.lessons.kit.lesson import Blank, Exercise


def three_errors(random: Random) -> Exercise | None:
    truth = np.array(sorted(random.sample(range(4, 21), 5)))
    errors = np.array([random.randint(-2, 2) for _ in truth])
    errors[random.randrange(5)] = random.choice((-4, 4, 5))
    if truth.sum() % 5:
        return None
    predicted, mean = truth + errors, truth.sum() // 5
    mae, rmse = (
        metrics.mean_absolute_error(truth, predicted),
        metrics.root_mean_squared_error(truth, predicted),
    )
    r2, squares, spread = metrics.r2_score(truth, predicted), errors**2, (truth - mean) ** 2
    return Exercise(
        "MAE, RMSE and R²",
        "A model has predicted five delivery times, in minutes.",
        [["Truth", *truth], ["Prediction", *predicted]],
        [
            Blank(
                "MAE",
                mae,
                [
                    (abs(errors.mean()), "High and low errors have cancelled out. Drop the signs first."),
                    (5 * mae, "That is the sum. Divide it by the rows."),
                ],
            ),
            Blank(
                "RMSE",
                rmse,
                [
                    (rmse**2, "That is the MSE. Take its square root."),
                    (mae, "That is the MAE. Square the errors first."),
                    (math.sqrt(squares.sum()) / 5, "Divide by the rows before you take the root."),
                ],
            ),
            Blank(
                "R²",
                r2,
                [
                    (1 - r2, "That is the share of the squared error that is left. Take it from 1."),
                    (
                        1 - 5 * mae / np.abs(truth - mean).sum(),
                        "That compares absolute errors. R² compares squared ones.",
                    ),
                ],
            ),
        ],
        [
            f"Without their signs, the errors add up to {' + '.join(map(str, abs(errors)))} = "
            f"{abs(errors).sum()}. MAE is a fifth of that: {short(mae)}.",
            f"Their squares add up to {' + '.join(map(str, squares))} = {squares.sum()}. RMSE is "
            f"√({squares.sum()}/5) = {short(rmse)}.",
            f"The mean truth is {mean}. Guessing it gives the squares {' + '.join(map(str, spread))} = "
            f"{spread.sum()}.",
            f"R² = 1 − {squares.sum()}/{spread.sum()} = {short(r2)}.",
        ],
    )


def two_forecasts(random: Random) -> Exercise:
    chances = np.array([random.randint(1, 4), random.randint(6, 9)]) / 10
    days = np.array(random.choice(((5, 15), (15, 5), (4, 6), (6, 4), (8, 2))))
    wet = np.array([random.randint(1, days[0] // 2), random.randint(days[1] // 2, days[1])])
    truth, scores = (
        np.repeat([1, 1, 0, 0], [*wet, *(days - wet)]),
        np.repeat([*chances, *chances], [*wet, *(days - wet)]),
    )
    brier, ece = metrics.brier_score_loss(truth, scores), metrics.expected_calibration_error(truth, scores)
    gaps, rows = wet / days - chances, days.sum()
    squares = (
        f"{rainy} × {short(1 - chance)}² + {all_days - rainy} × {chance:g}²"
        for chance, all_days, rainy in zip(chances, days, wet, strict=True)
    )
    weighted = (f"{all_days} × {short(abs(gap))}" for all_days, gap in zip(days, gaps, strict=True))
    return Exercise(
        "Score a forecaster",
        "A forecaster gives only these two chances of rain. The expected calibration error (ECE) is the "
        "mean, over the days, of the gap between the chance given and how often it rained on such days.",
        [["Chance given", *chances], ["Days", *days], ["Rainy days", *wet]],
        [
            Blank(
                "ECE",
                ece,
                [
                    (abs(gaps).mean(), "That counts both gaps alike. Weight each by its days."),
                    (
                        abs(truth - scores).mean(),
                        "That takes each day's own gap. Take the gap of each group of days.",
                    ),
                ],
            ),
            Blank(
                "Brier score",
                brier,
                [
                    (abs(truth - scores).mean(), "Square each day's gap before you take the mean."),
                    (brier * rows, "That is the sum. Divide it by the days."),
                    (
                        days @ gaps**2 / rows,
                        "That squares each group's gap. Square each day's: its outcome is 1 or 0.",
                    ),
                ],
            ),
        ],
        [
            f"It rained on {wet[0]}/{days[0]} of the days given {chances[0]:g}, and {wet[1]}/{days[1]} of "
            f"those given {chances[1]:g}.",
            f"ECE = ({' + '.join(weighted)}) / {rows} = {short(ece)}.",
            "For the Brier score, a rainy day adds (1 − chance)², and a dry day chance².",
            f"That makes ({' + '.join(squares)}) / {rows} = {short(brier)}.",
        ],
    )
