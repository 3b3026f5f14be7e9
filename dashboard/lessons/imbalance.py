"""The same model with rarer positives: the ROC curve stays and the PR curve sinks."""

from dataclasses import astuple

from dashboard.display import formatting, theme
from dashboard.display.charts.curves import PR_AXES, ROC_AXES, Curves, pr_line, roc_guides, roc_line
from dashboard.lessons.exercises.rates import among_the_rare
from dashboard.lessons.kit.drawing import knob, label, log_place, points, square
from dashboard.lessons.kit.examples import binormal
from dashboard.lessons.kit.formulas import Formula, rate_fraction
from dashboard.lessons.kit.lesson import Experiment, Lesson, Question, Scene, Step
from dashboard.lessons.kit.outcomes import pr_point, roc_point
from dashboard.lessons.kit.scored import SCORES, Scored
from metrics.counts import Counts, precision, recall
from metrics.prevalence import at_prevalence
from metrics.ranking import average_precision, roc_auc

POSITIVES = 100
RATIOS = (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 100, 150, 200)


def class_ratio(given: Scored | None = None) -> Experiment:
    scored = given or binormal(2, negatives=3000)
    balanced = Curves.of(at_prevalence(scored.ranking, 0.5), 100)
    ghost = pr_line(balanced, theme.faded(theme.MUTED, 0.5), width=1.5, style="dash")
    shaded: theme.Figure = {"width": 3.5, "fill": "tozeroy", "fillcolor": theme.faded(theme.ACCENT, 0.1)}
    roc = [*roc_guides(), *roc_line(scored.curves, **shaded)]

    def scene(ratio: float) -> Scene:
        ranking = at_prevalence(scored.ranking, 1 / (1 + ratio))
        curves, exact = Curves.of(ranking, 100), ranking.counts_at(scored.threshold)
        counts = Counts(*(round(cell * POSITIVES / ranking.positives, 1) for cell in astuple(exact)))
        across, up = pr_point(exact)
        pr = [
            *ghost,
            *pr_line(curves, **shaded),
            theme.guide([0, 1], [curves.prevalence] * 2),
            label(0.02, curves.prevalence, "chance", "top right", theme.MUTED),
            knob(across, up),
        ]
        point = points([roc_point(exact)], theme.ACCENT)
        still = "Each axis is a share of one class, so nothing moves."
        sinking = "Drag the point down. The dashed curve is for 1 to 1."
        pictures = [
            square("ROC curve", still, [*roc, point], ROC_AXES),
            square("Precision-recall curve", sinking, pr, PR_AXES, y=up),
        ]
        formulas = [
            Formula("roc_auc", "ROC AUC", roc_auc(ranking)),
            Formula("average_precision", "Average precision", average_precision(ranking)),
            Formula("recall", "Recall", recall(exact), (rate_fraction("recall", counts),)),
            Formula("precision", "Precision", precision(exact), (rate_fraction("precision", counts),)),
        ]
        sentence = (
            f"Among {POSITIVES} positives and {formatting.count(POSITIVES * ratio)} negatives, the same "
            f"threshold catches about {counts.tp:.0f} and raises about "
            f"{formatting.counted(round(counts.fp), 'false alarm')}."
        )
        return Scene(pictures, formulas, sentence)

    jumps = {"1 to 1": 1.0, "10 to 1": 10.0, "100 to 1": 100.0}
    return Experiment("Negatives per positive", RATIOS, 3, scene, place=log_place(1, RATIOS[-1]), jumps=jumps)


LESSON = Lesson(
    [
        Step(
            "Change the class ratio",
            "Keep the model and its threshold, and add more negatives like those it has. The same share of "
            "them is flagged, so ROC sees no change. But the false alarms swamp the catches, and precision "
            "sees that.",
            class_ratio,
            SCORES,
            altered="Its rows are reweighted to the slider's class ratio, so precision is not that of your "
            "file.",
        )
    ],
    "Testing on a balanced sample and promising that precision in real use. AUC carries over to another "
    "class ratio. Precision, F1 and average precision do not, so always give them with the share of "
    "positives.",
    [
        Question(
            "A test catches 90% of the sick and flags 10% of the healthy. 1 person in 100 is sick. What is "
            "its precision?",
            ("About 8%", "About 50%", "About 90%"),
            "About 8%",
            "Of 1,000 people it catches 9 of the 10 sick, and flags 99 of the 990 healthy. That is 9 in 108.",
        ),
        Question(
            "You copy every negative row ten times. Which number stays the same?",
            ("Average precision", "F1", "ROC AUC"),
            "ROC AUC",
            "Every pair of a positive and a negative is copied equally often, so the share won is the same.",
        ),
    ],
    [among_the_rare],
)
