"""When positives are rare, always predicting negative has a higher accuracy than a useful model."""

import math
from dataclasses import astuple

import numpy as np

from dashboard.display import formatting, theme
from dashboard.lessons.exercises.rates import three_accuracies
from dashboard.lessons.kit.drawing import axisless_layout
from dashboard.lessons.kit.formulas import Formula, cell_sum, fraction, spaced
from dashboard.lessons.kit.lesson import Experiment, Lesson, Picture, Question, Scene, Step
from dashboard.lessons.kit.outcomes import outcome_dots
from dashboard.lessons.kit.scored import BINARY_SCORES, ScoredRows
from metrics.counts import Counts, accuracy, balanced_accuracy, recall, specificity
from metrics.prevalence import at_prevalence
from metrics.ranking import Ranking

ROWS, DOTS_PER_COLUMN = 200, 10
EXAMPLE = ScoredRows(Ranking(np.array([1.0, 0.0]), np.array([4, 5]), np.array([1, 5])))
"""This model has a recall and a specificity of 80%."""


def _dot_grid(title: str, counts: Counts) -> Picture:
    positives, tp, fp = round(counts.positives), round(counts.tp), round(counts.fp)
    outcomes = ["tp"] * tp + ["fn"] * (positives - tp) + ["tn"] * (ROWS - positives - fp) + ["fp"] * fp
    x, y = np.divmod(np.arange(ROWS), DOTS_PER_COLUMN)
    edge = positives / DOTS_PER_COLUMN - 0.5
    shade = theme.box(-0.5, edge, -0.5, DOTS_PER_COLUMN - 0.5, theme.faded(theme.ACCENT, 0.1))
    data = [shade, outcome_dots(x.tolist(), y.tolist(), outcomes, 13)]
    caption = f"Circles are actual positives. TP = {tp}, FN = {positives - tp}, FP = {fp}."
    layout = axisless_layout((-0.6, ROWS / DOTS_PER_COLUMN - 0.4), (DOTS_PER_COLUMN - 0.4, -0.6))
    return Picture(title, caption, data, layout, 290, x=edge)


def _accuracy_formula(key: str, name: str, counts: Counts) -> Formula:
    return Formula(key, name, accuracy(counts), (fraction(cell_sum("tp tn", counts), str(ROWS)),))


def _balanced_formula(key: str, name: str, counts: Counts) -> Formula:
    rates = spaced(formatting.number(recall(counts)), "+", formatting.number(specificity(counts)))
    return Formula(key, name, balanced_accuracy(counts), (fraction(rates, "2"),))


def _compare(model: float, baseline: float) -> str:
    ours, theirs = formatting.percent(model, 1), formatting.percent(baseline, 1)
    if math.isclose(model, baseline):
        return f"The baseline detects no positives, yet it matches the model's accuracy of {ours}."
    if baseline > model:
        return f"The baseline detects no positives, yet its accuracy of {theirs} beats the model's {ours}."
    return f"The baseline's accuracy of {theirs} is below the model's {ours}."


def rare_positives(scored: ScoredRows = EXAMPLE) -> Experiment:
    counts = scored.ranking.counts_at(scored.threshold)
    at_threshold = Ranking(
        np.array([1.0, 0]), np.array([counts.tp, counts.positives]), np.array([counts.fp, counts.negatives])
    )

    def scene(positives: float) -> Scene:
        reweighted = at_prevalence(at_threshold, positives / ROWS).counts_at(1)
        model = Counts(*(round(cell * ROWS / scored.ranking.total, 9) for cell in astuple(reweighted)))
        baseline = Counts(0, 0, positives, ROWS - positives)
        return Scene(
            [_dot_grid("Model", model), _dot_grid("Baseline: always predict negative", baseline)],
            [
                _accuracy_formula("accuracy", "Model accuracy", model),
                _accuracy_formula("baseline_accuracy", "Baseline accuracy", baseline),
                _balanced_formula("balanced_accuracy", "Model balanced accuracy", model),
                _balanced_formula("baseline_balanced", "Baseline balanced accuracy", baseline),
            ],
            f"Prevalence is {positives / ROWS:.1%}. {_compare(accuracy(model), accuracy(baseline))}",
        )

    shortcuts = {"Rare": 5, "Balanced": 100}
    return Experiment(f"Positives in {ROWS} rows", range(5, 101, 5), 70, scene, shortcuts=shortcuts)


LESSON = Lesson(
    [
        Step(
            "Rare positives",
            "Accuracy is the fraction of predictions that are correct. Lower the prevalence (the fraction of "
            "rows that are positive), and a baseline that always predicts negative wins. Balanced accuracy, "
            "the mean of each class's accuracy, does not depend on prevalence.",
            rare_positives,
            BINARY_SCORES,
            "This model is correct on 80% of positives and 80% of negatives.",
            "This step applies the model's error rates at the current threshold to 200 simulated rows.",
        )
    ],
    "Reporting accuracy alone. Always compare it with the majority-class baseline, which needs no model: "
    "its accuracy is the fraction of rows in the largest class.",
    [
        Question(
            "One payment in 1,000 is fraud. What is the accuracy of always predicting “not fraud”?",
            ("0.1%", "50%", "99.9%"),
            "99.9%",
            "It is correct on all 999 legitimate payments. But it detects no fraud, so its balanced accuracy "
            "is 0.5.",
        ),
        Question(
            "As prevalence falls, what happens to the model's balanced accuracy?",
            ("It rises", "It stays the same", "It falls"),
            "It stays the same",
            "Each class's accuracy is computed within that class, so the class sizes do not affect it.",
        ),
    ],
    [three_accuracies],
)
