"""Distorting the probabilities changes the reliability diagram and the Brier score, but not ROC AUC."""

import math
from collections.abc import Callable

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.charts.curves import ROC_AXES, roc_guides, roc_line
from dashboard.lessons.exercises.quantities import two_forecasts
from dashboard.lessons.kit.drawing import dots, drag_handle, log_scale, square_picture
from dashboard.lessons.kit.examples import calibrated_ranking
from dashboard.lessons.kit.formulas import Formula
from dashboard.lessons.kit.lesson import Experiment, Lesson, Picture, Question, Scene, Step
from dashboard.lessons.kit.recalibration import RECALIBRATION
from dashboard.lessons.kit.reliability import PROBABILITIES, ReliabilityDiagram, transform_odds
from dashboard.lessons.kit.scored import ScoredRows
from metrics.calibration import Calibration, expected_calibration_error
from metrics.catalogue import CATALOGUE
from metrics.probability import Probabilities
from metrics.ranking import Ranking, roc_auc

FORECASTS = ScoredRows(calibrated_ranking(np.arange(1, 10) / 10, np.full(9, 100)), noun="day")
EXPONENTS = (
    0.1, 0.125, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.1, 1.25, 1.4, 1.6, 2, 2.5, 3, 4, 5,
)  # fmt: skip
FACTORS = (0.05, 0.07, 0.1, 0.15, 0.2, 0.25, 0.33, 0.5, 0.67, 0.8, 1, 1.25, 1.5, 2, 3, 4, 5, 7, 10, 15, 20)


def _scene_function(
    scored: ScoredRows, transform: Callable[[np.ndarray, float], np.ndarray]
) -> Callable[[float], Scene]:
    """Return the scene for each slider value. `transform` must leave the scores unchanged at 1."""
    ranking = scored.ranking
    truth, scores = np.repeat([True, False], len(ranking.thresholds)), np.tile(ranking.thresholds, 2)
    weights = np.concatenate([np.diff(ranking.tp, prepend=0), np.diff(ranking.fp, prepend=0)])
    truth, scores, weights = (column[weights > 0] for column in (truth, scores, weights))
    diagram = ReliabilityDiagram(truth, scores, weights)
    sizes, observed = diagram.sizes, diagram.observed
    original_brier = Probabilities.of(truth, scores, weights).brier
    original = dots(diagram.x(scores), observed, theme.faded(theme.MUTED, 0.4), size=8)
    roc_data = [*roc_guides(), *roc_line(scored.curves, width=3.5)]
    roc = square_picture("ROC curve", "The curve does not change.", roc_data, ROC_AXES)

    def scene(value: float) -> Scene:
        transformed = transform(scores, value)
        predicted, brier = diagram.means(transformed), Probabilities.of(truth, transformed, weights).brier
        worst = int(np.argmax(np.abs(predicted - observed).round(9)))
        x = diagram.x(transformed)
        data = [
            *diagram.guides,
            original,
            theme.line(x, observed, theme.ACCENT, width=3),
            dots(x, observed, theme.ACCENT, size=10),
            drag_handle(x[-1], observed[-1]),
        ]
        auc = roc_auc(Ranking(transform(ranking.thresholds, value), ranking.tp, ranking.fp))
        ece = expected_calibration_error(Calibration.of(truth, transformed, weights))
        formulas = [
            Formula("roc_auc", "ROC AUC", auc),
            Formula("brier", "Brier score", brier, ("mean (score − label)²",)),
            Formula("ece", "ECE", ece, ("mean gap over 10 bins",)),
        ]
        predicted_text, observed_text = formatting.distinct_percents(predicted[worst], observed[worst])
        sentences = [
            "The predicted probabilities match the observed frequencies."
            if math.isclose(predicted[worst], observed[worst])
            else f"In the worst bin ({scored.counted(sizes[worst])}), the model predicts {predicted_text} "
            f"and {observed_text} are positive."
        ]
        if value == 1:
            expected_minority = sizes[worst] * min(predicted[worst], 1 - predicted[worst])
            if expected_minority < 10 and scored is not FORECASTS:
                sentences.append("With so few cases, that may be due to chance.")
            sentences.append("These are the original scores.")
        else:
            before, after = formatting.distinct_metric_values(CATALOGUE["brier"], original_brier, brier)
            sentences.append(f"The Brier score goes from {before} to {after}, and ROC AUC is unchanged.")
        caption = "Each dot is a bin of similar scores. Grey is the original."
        picture = Picture("Reliability diagram", caption, data, diagram.layout, None, x=x[-1])
        return Scene([picture, roc], formulas, " ".join(sentences))

    return scene


def confidence(scored: ScoredRows = FORECASTS) -> Experiment:
    return Experiment(
        "Confidence (1 = original)",
        EXPONENTS,
        2 if scored is FORECASTS else 1,
        _scene_function(scored, lambda scores, exponent: transform_odds(scores, exponent=exponent)),
        "{:g}".format,
        log_scale(EXPONENTS[0], EXPONENTS[-1]),
        {"Under": 0.3, "Original": 1.0, "Over": 3.0},
    )


def bias(scored: ScoredRows = FORECASTS) -> Experiment:
    return Experiment(
        "Multiply predicted odds by",
        FACTORS,
        5 if scored is FORECASTS else 1,
        _scene_function(scored, lambda scores, factor: transform_odds(scores, factor=factor)),
        "{:g}".format,
        log_scale(FACTORS[0], FACTORS[-1]),
        {"Too low": 0.2, "Original": 1.0, "Too high": 5.0},
    )


DATA_NOTE = "At any value but 1, the slider changes the scores, in this lesson only."
LESSON = Lesson(
    [
        Step(
            "Over- and underconfidence",
            "A model is calibrated if 80% of the rows predicted 0.8 are positive, and so on. Push the "
            "probabilities towards 0 and 1 (overconfident) or 0.5 (underconfident). The expected calibration "
            "error (ECE) is the mean gap between predicted and observed frequency. The Brier score is the "
            "mean squared error.",
            confidence,
            PROBABILITIES,
            "These are rain forecasts.",
            DATA_NOTE,
        ),
        Step(
            "Too high or too low",
            "Repeating each positive row five times in training (oversampling) multiplies the predicted "
            "odds, p / (1 − p), by about 5. The whole curve then leaves the diagonal.",
            bias,
            PROBABILITIES,
            data_note=DATA_NOTE,
        ),
        RECALIBRATION,
    ],
    "Assuming that a high ROC AUC means accurate probabilities. ROC AUC depends only on their order. "
    "Calibration alone is not enough either: a model that always predicts the prevalence (the fraction of "
    "positives) is calibrated, but cannot rank rows.",
    [
        Question(
            "You square every probability of a calibrated model. Which metric stays the same?",
            ("ROC AUC", "The Brier score", "ECE"),
            "ROC AUC",
            "The order is unchanged. But 0.5 has become 0.25, for an event that still happens half the time.",
        ),
        Question(
            "It rains on 3 days in 10, and a forecaster predicts 30% every day. What are the ECE and ROC "
            "AUC?",
            ("0 and 0.5", "0 and 1", "0.3 and 0.5"),
            "0 and 0.5",
            "The forecast is perfectly calibrated, but cannot tell rainy days from dry ones. Its Brier score "
            "is 0.21.",
        ),
    ],
    [two_forecasts],
)
