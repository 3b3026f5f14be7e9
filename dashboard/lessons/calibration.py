"""Bend the probabilities: AUC stands still, while the reliability diagram and the Brier score move."""

import math
from collections.abc import Callable

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.charts.curves import ROC_AXES, roc_guides, roc_line
from dashboard.evaluation import Evaluation
from dashboard.lessons.exercises.quantities import two_forecasts
from dashboard.lessons.kit.drawing import dots, knob, label, log_place, square
from dashboard.lessons.kit.examples import calibrated_ranking
from dashboard.lessons.kit.formulas import Formula
from dashboard.lessons.kit.lesson import DataRequirement, Experiment, Lesson, Picture, Question, Scene, Step
from dashboard.lessons.kit.scored import SCORES, Scored
from metrics.calibration import Calibration, bin_of, expected_calibration_error, quantile_edges
from metrics.catalogue import CATALOGUE
from metrics.probability import Probabilities, why_not_probabilities
from metrics.ranking import Ranking, roc_auc

FORECASTS = Scored(calibrated_ranking(np.arange(1, 10) / 10, np.full(9, 100)), noun="day")
POWERS = (
    0.1, 0.125, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.1, 1.25, 1.4, 1.6, 2, 2.5, 3, 4, 5,
)  # fmt: skip
FACTORS = (0.05, 0.07, 0.1, 0.15, 0.2, 0.25, 0.33, 0.5, 0.67, 0.8, 1, 1.25, 1.5, 2, 3, 4, 5, 7, 10, 15, 20)
AXES = ("Probability given", "Share that is positive")


def bent(scores: np.ndarray, power: float = 1, factor: float = 1) -> np.ndarray:
    """The odds are raised to `power` and multiplied by `factor`. Neither changes the order."""
    if power == factor == 1:
        return scores
    favour = factor * scores**power
    return favour / (favour + (1 - scores) ** power)


def _scenes(scored: Scored, bend: Callable[[np.ndarray, float], np.ndarray]) -> Callable[[float], Scene]:
    """The rows stay in their groups, so that each dot moves sideways alone. At 1, `bend` changes nothing."""
    ranking = scored.ranking
    truth, scores = np.repeat([True, False], len(ranking.thresholds)), np.tile(ranking.thresholds, 2)
    weights = np.concatenate([np.diff(ranking.tp, prepend=0), np.diff(ranking.fp, prepend=0)])
    truth, scores, weights = (each[weights > 0] for each in (truth, scores, weights))
    groups = bin_of(scores, quantile_edges(scores, weights, int(np.clip(weights.sum() // 30, 2, 10))))

    def means(values: np.ndarray) -> np.ndarray:
        return np.bincount(groups, values * weights) / np.bincount(groups, weights)

    happened, unbent = means(truth), Probabilities.of(truth, scores, weights).brier
    # Where positives are rare, the whole picture would be one blot in a corner.
    top, sizes = min(4 * max(happened.max(), means(scores).max()), 1.0), np.bincount(groups, weights)
    layout = theme.layout(*(theme.axis(name, range=[-0.02 * top, 1.02 * top]) for name in AXES))
    still = [
        theme.guide([0, top], [0, top], theme.INK),
        label(0.02 * top, 0.96 * top, "happens more than it says", "middle right", theme.MUTED),
        label(0.98 * top, 0.04 * top, "happens less", "middle left", theme.MUTED),
        dots(means(scores), happened, theme.faded(theme.MUTED, 0.4), size=8),
    ]
    roc = square(
        "ROC curve", "It does not move.", [*roc_guides(), *roc_line(scored.curves, width=3.5)], ROC_AXES
    )

    def scene(value: float) -> Scene:
        now = bend(scores, value)
        said, brier = means(now), Probabilities.of(truth, now, weights).brier
        worst = int(np.argmax(np.abs(said - happened).round(9)))
        x = np.minimum(said, 1.02 * top)
        data = [
            *still,
            theme.line(x, happened, theme.ACCENT, width=3),
            dots(x, happened, theme.ACCENT, size=10),
            knob(x[-1], happened[-1]),
        ]
        caption = "A dot is a group of like scores. Grey is before the change."
        auc = roc_auc(Ranking(bend(ranking.thresholds, value), ranking.tp, ranking.fp))
        ece = expected_calibration_error(Calibration.of(truth, now, weights))
        formulas = [
            Formula("roc_auc", "AUC", auc, ("share of pairs in order",)),
            Formula("brier", "Brier score", brier, ("mean of (score − truth)²",)),
            Formula("ece", "ECE", ece, ("mean gap, in ten bins",)),
        ]
        given, found = formatting.percents_apart(said[worst], happened[worst])
        gap = (
            "Each probability comes true as often as it says."
            if math.isclose(said[worst], happened[worst])
            else f"On {scored.counted(sizes[worst])} where it says {given}, it happens {found} of the time."
        )
        rarer = sizes[worst] * min(said[worst], 1 - said[worst])
        luck = (
            " With so few cases, that may be luck."
            if value == 1 and rarer < 10 and scored is not FORECASTS
            else ""
        )
        before, after = formatting.apart(CATALOGUE["brier"], unbent, brier)
        change = (
            "These are the scores as they were given."
            if value == 1
            else f"The change takes the Brier score from {before} to {after}, and leaves AUC as it was."
        )
        diagram = Picture("Reliability diagram", caption, data, layout, None, x=x[-1])
        return Scene([diagram, roc], formulas, f"{gap}{luck} {change}")

    return scene


def too_sure(scored: Scored = FORECASTS) -> Experiment:
    scene = _scenes(scored, lambda scores, power: bent(scores, power=power))
    place, jumps = log_place(POWERS[0], POWERS[-1]), {"Under": 0.3, "As given": 1.0, "Over": 3.0}
    return Experiment(
        "Power of the odds", POWERS, 2 if scored is FORECASTS else 1, scene, "{:g}".format, place, jumps
    )


def too_high(scored: Scored = FORECASTS) -> Experiment:
    scene = _scenes(scored, lambda scores, factor: bent(scores, factor=factor))
    place, jumps = log_place(FACTORS[0], FACTORS[-1]), {"Low": 0.2, "As given": 1.0, "High": 5.0}
    return Experiment(
        "Odds times", FACTORS, 5 if scored is FORECASTS else 1, scene, "{:g}".format, place, jumps
    )


def _probabilities(evaluation: Evaluation) -> Scored | None:
    scored = SCORES.read(evaluation)
    fits = scored and scored.ranking.reach is None and not why_not_probabilities(scored.ranking.thresholds)
    return scored if fits else None


PROBABILITIES = DataRequirement(
    "two classes with rows of both, and scores from 0 to 1", "churn", _probabilities
)
BENT = "Away from 1, the slider changes every one of your scores, in this lesson alone."
LESSON = Lesson(
    [
        Step(
            "Over- and underconfident",
            "A model is calibrated if, of many rows given 0.8, four in five are positive. Push the "
            "probabilities out towards 0 and 1 (overconfident), or in towards a half (underconfident). No "
            "two change places, so AUC cannot tell. The Brier score and the expected calibration error (ECE) "
            "can.",
            too_sure,
            PROBABILITIES,
            "A synthetic forecaster gave calibrated chances of rain on 900 days.",
            BENT,
        ),
        Step(
            "Too high, too low",
            "Train with each positive row repeated five times, and all the odds come out about five times "
            "too high. Multiply the odds, and the whole curve leaves the diagonal to one side.",
            too_high,
            PROBABILITIES,
            altered=BENT,
        ),
    ],
    "Reading a high AUC as “the probabilities are right”. AUC reads only their order. Nor does calibration "
    "alone make a model useful: one that always gives the share of positives is calibrated, and ranks "
    "nothing.",
    [
        Question(
            "You square every probability of a calibrated model. Which number stays the same?",
            ("AUC", "The Brier score", "ECE"),
            "AUC",
            "The order is the same. But 0.5 has become 0.25, for something that still happens half of the "
            "time.",
        ),
        Question(
            "It rains on 3 days in 10, and a forecaster says 30% every day. What are its ECE and its AUC?",
            ("0 and 0.5", "0 and 1", "0.3 and 0.5"),
            "0 and 0.5",
            "It is perfectly calibrated, and tells no day from another. Its Brier score is 0.21.",
        ),
    ],
    [two_forecasts],
)
