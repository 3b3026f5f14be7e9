"""Where positives are rare, a model that flags nothing wins on accuracy."""

import math
from dataclasses import astuple

import numpy as np

from dashboard.display import formatting, theme
from dashboard.lessons.exercises.rates import three_accuracies
from dashboard.lessons.kit.drawing import bare
from dashboard.lessons.kit.formulas import Formula, cells, fraction, spaced
from dashboard.lessons.kit.lesson import Experiment, Lesson, Picture, Question, Scene, Step
from dashboard.lessons.kit.outcomes import outcome_dots
from dashboard.lessons.kit.scored import SCORES, Scored
from metrics.counts import Counts, accuracy, balanced_accuracy, recall, specificity
from metrics.prevalence import at_prevalence
from metrics.ranking import Ranking

ROWS, DOWN = 200, 10
FOUR_IN_FIVE = Scored(Ranking(np.array([1.0, 0.0]), np.array([4, 5]), np.array([1, 5])))


def _crowd(title: str, counts: Counts) -> Picture:
    positives, tp, fp = round(counts.positives), round(counts.tp), round(counts.fp)
    outcomes = ["tp"] * tp + ["fn"] * (positives - tp) + ["tn"] * (ROWS - positives - fp) + ["fp"] * fp
    x, y = np.divmod(np.arange(ROWS), DOWN)
    edge = positives / DOWN - 0.5
    shade = theme.box(-0.5, edge, -0.5, DOWN - 0.5, theme.faded(theme.ACCENT, 0.1))
    data = [shade, outcome_dots(x.tolist(), y.tolist(), outcomes, 13)]
    caption = f"Circles are positive: {tp} caught, {positives - tp} missed. False alarms: {fp}."
    return Picture(title, caption, data, bare((-0.6, ROWS / DOWN - 0.4), (DOWN - 0.4, -0.6)), 290, x=edge)


def _accuracy(key: str, name: str, counts: Counts) -> Formula:
    return Formula(key, name, accuracy(counts), (fraction(cells("tp tn", counts), str(ROWS)),))


def _balanced(key: str, name: str, counts: Counts) -> Formula:
    both = spaced(formatting.number(recall(counts)), "+", formatting.number(specificity(counts)))
    return Formula(key, name, balanced_accuracy(counts), (fraction(both, "2"),))


def rare_positives(scored: Scored = FOUR_IN_FIVE) -> Experiment:
    whole = scored.ranking.counts_at(scored.threshold)
    at_threshold = Ranking(
        np.array([1.0, 0]), np.array([whole.tp, whole.positives]), np.array([whole.fp, whole.negatives])
    )

    def scene(positives: float) -> Scene:
        reweighted = at_prevalence(at_threshold, positives / ROWS).counts_at(1)
        model = Counts(*(round(cell * ROWS / scored.ranking.total, 9) for cell in astuple(reweighted)))
        idle = Counts(0, 0, positives, ROWS - positives)
        ours, theirs = accuracy(model), accuracy(idle)
        verdict = "ties with" if math.isclose(ours, theirs) else "beats" if theirs > ours else "loses to"
        return Scene(
            [_crowd("The model", model), _crowd("Flag nothing", idle)],
            [
                _accuracy("accuracy", "Accuracy, model", model),
                _accuracy("idle_accuracy", "Accuracy, nothing", idle),
                _balanced("balanced_accuracy", "Balanced, model", model),
                _balanced("idle_balanced", "Balanced, nothing", idle),
            ],
            f"With {positives:g} positives in {ROWS}, flagging nothing catches no one and {verdict} the "
            f"model on accuracy: {formatting.percent(theirs, 1)} against {formatting.percent(ours, 1)}.",
        )

    return Experiment(f"Positives in {ROWS}", range(5, 101, 5), 70, scene, jumps={"Rare": 5, "Half": 100})


LESSON = Lesson(
    [
        Step(
            "Rare positives",
            "The model's rival flags nothing at all. Make the positives rare, and see which has the higher "
            "accuracy. Balanced accuracy is the mean of the two classes' own accuracies, so it is not "
            "fooled.",
            rare_positives,
            SCORES,
            "A model is right about four in five positives, and four in five negatives.",
            altered="Only its two rates at your threshold are kept. The 200 rows and their mix are the "
            "lesson's own.",
        )
    ],
    "Quoting an accuracy alone. It means little until it stands beside the share of the larger class, which "
    "anyone can reach with no model.",
    [
        Question(
            "One payment in 1,000 is a fraud. What is the accuracy of never flagging one?",
            ("0.1%", "50%", "99.9%"),
            "99.9%",
            "It is right about all 999 honest payments. Its recall is 0, and its balanced accuracy 0.5.",
        ),
        Question(
            "As positives get rarer, what happens to the model's balanced accuracy?",
            ("It rises", "It stays", "It falls"),
            "It stays",
            "Each class is scored against its own size, so the mix of the two does not enter into it.",
        ),
    ],
    [three_accuracies],
)
