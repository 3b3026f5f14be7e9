"""As positives become rarer, a model's ROC curve stays the same and its precision-recall curve drops."""

from dataclasses import astuple

from dashboard.display import formatting, theme
from dashboard.display.charts.curves import PR_AXES, ROC_AXES, Curves, pr_line, roc_guides, roc_line
from dashboard.lessons.exercises.rates import among_the_rare
from dashboard.lessons.kit.drawing import drag_handle, label, log_scale, points, square_picture
from dashboard.lessons.kit.examples import binormal
from dashboard.lessons.kit.formulas import Formula, rate_fraction
from dashboard.lessons.kit.lesson import Experiment, Lesson, Question, Scene, Step
from dashboard.lessons.kit.outcomes import pr_point, roc_point
from dashboard.lessons.kit.scored import BINARY_SCORES, ScoredRows
from metrics.counts import Counts, precision, recall
from metrics.prevalence import at_prevalence
from metrics.ranking import average_precision, roc_auc

POSITIVES = 100
RATIOS = (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 100, 150, 200)


def class_ratio(data: ScoredRows | None = None) -> Experiment:
    scored = data or binormal(2, negatives=3000)
    balanced = Curves.of(at_prevalence(scored.ranking, 0.5), 100)
    balanced_pr = pr_line(balanced, theme.faded(theme.MUTED, 0.5), width=1.5, style="dash")
    shaded: theme.Figure = {"width": 3.5, "fill": "tozeroy", "fillcolor": theme.faded(theme.ACCENT, 0.1)}
    roc = [*roc_guides(), *roc_line(scored.curves, **shaded)]
    roc_caption = "Each rate is computed within one class, so nothing moves."
    pr_caption = "Drag the point down. The dashed curve is for a 1:1 ratio."

    def scene(ratio: float) -> Scene:
        ranking = at_prevalence(scored.ranking, 1 / (1 + ratio))
        curves, counts = Curves.of(ranking, 100), ranking.counts_at(scored.threshold)
        scaled = Counts(*(round(cell * POSITIVES / ranking.positives, 1) for cell in astuple(counts)))
        pr = [
            *balanced_pr,
            *pr_line(curves, **shaded),
            theme.reference_line([0, 1], [curves.prevalence] * 2),
            label(0.02, curves.prevalence, "chance level", "top right", theme.MUTED),
            drag_handle(*pr_point(counts)),
        ]
        pictures = [
            square_picture(
                "ROC curve", roc_caption, [*roc, points([roc_point(counts)], theme.ACCENT)], ROC_AXES
            ),
            square_picture("Precision-recall curve", pr_caption, pr, PR_AXES, y=precision(counts)),
        ]
        formulas = [
            Formula("roc_auc", "ROC AUC", roc_auc(ranking)),
            Formula("average_precision", "Average precision", average_precision(ranking)),
            Formula("recall", "Recall", recall(counts), (rate_fraction("recall", scaled),)),
            Formula("precision", "Precision", precision(counts), (rate_fraction("precision", scaled),)),
        ]
        sentence = (
            f"With {POSITIVES} positives and {formatting.count(POSITIVES * ratio)} negatives, the same "
            f"threshold gives about {formatting.counted(round(scaled.tp), 'true positive')} and "
            f"{formatting.counted(round(scaled.fp), 'false positive')}."
        )
        return Scene(pictures, formulas, sentence)

    position, shortcuts = log_scale(1, RATIOS[-1]), {"1:1": 1.0, "10:1": 10.0, "100:1": 100.0}
    return Experiment("Negatives per positive", RATIOS, 3, scene, position=position, shortcuts=shortcuts)


LESSON = Lesson(
    [
        Step(
            "Change the class ratio",
            "Class imbalance means that one class is much more common than the other. Add more negatives, "
            "keeping the model and its threshold. The false positive rate stays the same, and so does the "
            "ROC curve. But the number of false positives grows, so precision falls.",
            class_ratio,
            BINARY_SCORES,
            data_note="This step reweights the rows to the slider's class ratio, which changes precision.",
        )
    ],
    "Measuring precision on a balanced test set and expecting the same in production. ROC AUC does not "
    "depend on prevalence (the fraction of positives). Precision, F1 and average precision do, so always "
    "report the prevalence with them.",
    [
        Question(
            "A medical test has a recall of 90% and a false positive rate of 10%. One person in 100 is sick. "
            "What is its precision?",
            ("About 8%", "About 50%", "About 90%"),
            "About 8%",
            "Of 1,000 people, 9 of the 10 sick and 99 of the 990 healthy test positive. Precision is 9 / "
            "108.",
        ),
        Question(
            "You duplicate every negative row ten times. Which metric stays the same?",
            ("Average precision", "F1", "ROC AUC"),
            "ROC AUC",
            "Every positive-negative pair is duplicated equally often, so the fraction ranked correctly is "
            "the same.",
        ),
    ],
    [among_the_rare],
)
