"""Building the ROC curve row by row, and the meaning of its four corners."""

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.charts.curves import roc_guides
from dashboard.display.theme import Figure
from dashboard.lessons.exercises.rankings import next_roc_point
from dashboard.lessons.exercises.thresholds import spend_false_alarms
from dashboard.lessons.kit.drawing import label
from dashboard.lessons.kit.examples import EMAIL_SCORES, EMAILS, emails
from dashboard.lessons.kit.formulas import Formula, rate_formula
from dashboard.lessons.kit.lesson import Experiment, Lesson, Picture, Question, Scene, Step
from dashboard.lessons.kit.outcomes import dotted_matrix, partial_roc, ranking_strip, roc_picture, roc_point
from dashboard.lessons.kit.scored import BINARY_SCORES, ScoredRows, top_k_experiment
from dashboard.lessons.kit.typed_rows import TYPED_ROWS_STEP
from metrics.counts import Counts

EMAILS_WITH_TIE = emails([60 if score == 55 else score for score in EMAIL_SCORES])
CORNERS = {
    (0, 0): (
        "All negative",
        "Everything is predicted negative, so TPR = FPR = 0. Every ROC curve starts here.",
    ),
    (0, 1): ("Perfect", "All the spam is found, with no false positives. Only a perfect ranking gets here."),
    (1, 1): (
        "All positive",
        "Everything is predicted positive, so TPR = FPR = 1. Every ROC curve ends here.",
    ),
    (1, 0): ("All wrong", "Every prediction is wrong. Reversing the predictions would give a perfect model."),
}


def _rate_formulas(counts: Counts) -> list[Formula]:
    return [rate_formula("recall", counts, "TPR (y axis)"), rate_formula("fpr", counts, "FPR (x axis)")]


def _roc_on_grid(scored: ScoredRows, caption: str, data: list[Figure], counts: Counts) -> Picture:
    """Return the ROC picture, with a grid line per row if there are few enough rows."""
    if not scored.rows:
        return roc_picture(caption, data, counts)
    ys, xs = (np.linspace(0, 1, round(size) + 1) for size in (counts.positives, counts.negatives))
    grid = theme.segments([*((0, y, 1, y) for y in ys), *((x, 0, x, 1) for x in xs)], theme.LINE, 1)
    picture = roc_picture(caption, [grid, *data], counts)
    for axis in ("xaxis", "yaxis"):
        picture.layout[axis]["showgrid"] = False
    return picture


def _describe_last_step(scored: ScoredRows, counts: Counts) -> str:
    if not counts.flagged:
        return "Nothing is predicted positive yet, so the curve starts at (0, 0)."
    positives, negatives = formatting.count(counts.positives), formatting.count(counts.negatives)
    so_far = (
        f"The predicted positives now include {formatting.count(counts.tp)} of {positives} actual positives "
        f"and {formatting.count(counts.fp)} of {negatives} actual negatives."
    )
    if not scored.rows:
        return so_far
    last_score = scored.rows[round(counts.flagged) - 1][0]
    truths = [truth for score, truth in scored.rows if score == last_score]
    up, right = f"{truths.count(True)}/{positives}", f"{truths.count(False)}/{negatives}"
    if all(truths):
        return f"The last row added is positive, so the curve goes up {up}. {so_far}"
    if not any(truths):
        return f"The last row added is negative, so the curve goes right {right}. {so_far}"
    return (
        f"The last rows added have tied scores, so the step is diagonal: up {up} and right {right}. {so_far}"
    )


def row_by_row(scored: ScoredRows = EMAILS_WITH_TIE) -> Experiment:
    strip = ranking_strip(scored)

    def scene(counts: Counts) -> Scene:
        data = [*roc_guides(), partial_roc(scored, counts)]
        picture = _roc_on_grid(scored, "The closer to the top left, the better the ranking.", data, counts)
        return Scene([picture], _rate_formulas(counts), _describe_last_step(scored, counts), strip(counts))

    return top_k_experiment(scored, scene, {})


def corners() -> Experiment:
    positives, negatives = int(EMAILS.ranking.positives), int(EMAILS.ranking.negatives)
    edge = [(tp, 0) for tp in range(positives)] + [(positives, fp) for fp in range(negatives)]
    edge += [(positives - tp, negatives - fp) for tp, fp in edge]
    all_counts = [Counts(tp, fp, positives - tp, negatives - fp) for tp, fp in edge]
    corner_labels = [
        label(
            abs(x - 0.04),
            abs(y - 0.04),
            f"<b>{name}</b>",
            f"{'bottom' if y else 'top'} {'left' if x else 'right'}",
        )
        for (x, y), (name, _) in CORNERS.items()
    ]

    def scene(index: float) -> Scene:
        counts = all_counts[int(index)]
        fpr, tpr = roc_point(counts)
        comparison = (
            "The point is above the diagonal, so it is better than random guessing."
            if tpr > fpr
            else "The point is below the diagonal, so it is worse than random guessing."
        )
        sentence = next(
            (text for corner, (_, text) in CORNERS.items() if corner == (fpr, tpr)),
            f"TPR is {tpr:.0%} and FPR is {fpr:.0%}. {comparison}",
        )
        data = [*roc_guides(), *corner_labels]
        picture = _roc_on_grid(EMAILS, "Drag the point around the edge.", data, counts)
        return Scene([picture, dotted_matrix(EMAILS, counts, 360)], _rate_formulas(counts), sentence)

    edge_points = [*map(roc_point, all_counts)]
    shortcuts = {name: float(edge_points.index(corner)) for corner, (name, _) in CORNERS.items()}
    return Experiment("Position on the edge", range(len(all_counts)), positives, scene, shortcuts=shortcuts)


LESSON = Lesson(
    [
        Step(
            "Row by row",
            "The ROC (receiver operating characteristic) curve plots the true positive rate (TPR, or recall) "
            "against the false positive rate (FPR, the fraction of negatives predicted positive). Add rows "
            "from the highest score down: a positive moves the curve up, and a negative moves it right.",
            row_by_row,
            BINARY_SCORES,
            "Of these 20 emails, 8 are spam.",
        ),
        Step(
            "The four corners",
            "Every point in ROC space corresponds to a confusion matrix. Two corners need no model at all, "
            "and the diagonal between them is the performance of random guessing.",
            corners,
        ),
        TYPED_ROWS_STEP,
    ],
    "Reading FPR as the fraction of positive predictions that are wrong. That is 1 − precision. FPR divides "
    "by the actual negatives, and TPR by the actual positives. FPR goes on the x axis and TPR on the y axis.",
    [
        Question(
            "The next row in the ranking is a negative. Which way does the curve go?",
            ("Up", "Right", "Down"),
            "Right",
            "It adds a false positive and no true positive. Neither count can fall as the threshold is "
            "lowered, so the curve never goes down or left.",
        ),
        Question(
            "A model gives every row the same score. What is its ROC curve?",
            ("The diagonal", "The left and top edges", "The bottom and right edges"),
            "The diagonal",
            "All the rows are tied, so the curve is a single step from (0, 0) to (1, 1). The area under it "
            "is 0.5.",
        ),
    ],
    [next_roc_point, spend_false_alarms],
)
