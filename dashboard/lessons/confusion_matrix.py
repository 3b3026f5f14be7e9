"""A threshold puts every row in one of the four cells of the confusion matrix."""

from dashboard import phrases
from dashboard.display import formatting
from dashboard.lessons.exercises.rankings import fill_the_matrix
from dashboard.lessons.kit.examples import EMAILS, EMAILS_INTRO
from dashboard.lessons.kit.formulas import Formula, cell_sum, count_formula, fraction
from dashboard.lessons.kit.lesson import Experiment, Lesson, Question, Scene, Step
from dashboard.lessons.kit.outcomes import dotted_matrix, score_strip
from dashboard.lessons.kit.scored import BINARY_SCORES, ScoredRows, threshold_experiment
from metrics.counts import accuracy

TOTALS = {"flagged": ("Predicted positive", "tp fp"), "positives": ("Actual positives", "tp fn")}


def four_outcomes(scored: ScoredRows = EMAILS) -> Experiment:
    strip = score_strip(scored)

    def scene(threshold: float) -> Scene:
        counts = scored.ranking.counts_at(threshold)
        formulas = [
            count_formula(key, name, getattr(counts, key), (cell_sum(cells), cell_sum(cells, counts)))
            for key, (name, cells) in TOTALS.items()
        ]
        accuracy_steps = (
            fraction(cell_sum("tp tn"), "total"),
            fraction(cell_sum("tp tn", counts), formatting.count(counts.total)),
        )
        formulas.append(Formula("accuracy", "Accuracy", accuracy(counts), accuracy_steps))
        sentence = (
            f"This threshold predicts “{phrases.clipped(scored.classes[1])}” for "
            f"{scored.counted(counts.flagged)}: {formatting.count(counts.tp)} correctly (TP) and "
            f"{formatting.count(counts.fp)} incorrectly (FP). It misses "
            f"{formatting.counted(counts.fn, 'actual positive')} (FN)."
        )
        return Scene([dotted_matrix(scored, counts)], formulas, sentence, strip(threshold))

    shortcuts = {"All positive": scored.thresholds[0], "All negative": scored.thresholds[-1]}
    return threshold_experiment(scored, scene, shortcuts)


LESSON = Lesson(
    [
        Step(
            "The four outcomes",
            "A score at or above the threshold is predicted positive, or “flagged”. A prediction is a true "
            "positive or true negative if it is correct, and a false positive or false negative if not. The "
            "confusion matrix counts these four outcomes. Drag the threshold.",
            four_outcomes,
            BINARY_SCORES,
            EMAILS_INTRO,
        )
    ],
    "Thinking that a false positive belongs to the positive class. “Positive” is the prediction and “false” "
    "means that it was wrong, so the row is actually negative. Check the axes too: books and libraries "
    "arrange the matrix differently, and scikit-learn lists the negative class first.",
    [
        Question(
            "You raise the threshold. Which two counts can only fall or stay the same?",
            ("TP and FP", "FP and FN", "TP and TN"),
            "TP and FP",
            "A higher threshold predicts fewer rows positive, and those rows are the TP and FP. You get "
            "fewer false positives, but also fewer true positives.",
        ),
        Question(
            "Can any threshold classify all 20 emails correctly?",
            ("Yes, near 0.5", "Yes, near 0.9", "No"),
            "No",
            "Some legitimate emails score higher than some spam, so every threshold gets one or the other "
            "wrong. The best thresholds make 4 errors. Only a better model could make fewer.",
        ),
    ],
    [fill_the_matrix],
)
