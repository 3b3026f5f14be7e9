"""One threshold sorts every row into four cells."""

from dashboard import phrases
from dashboard.display import formatting
from dashboard.lessons.exercises.rankings import fill_the_matrix
from dashboard.lessons.kit.examples import ABOUT_EMAILS, EMAILS
from dashboard.lessons.kit.formulas import Formula, cells, count_formula, fraction
from dashboard.lessons.kit.lesson import Experiment, Lesson, Question, Scene, Step
from dashboard.lessons.kit.outcomes import dotted_matrix, score_strip
from dashboard.lessons.kit.scored import SCORES, Scored, by_threshold
from metrics.counts import accuracy


def four_cells(scored: Scored = EMAILS) -> Experiment:
    strip = score_strip(scored)

    def scene(threshold: float) -> Scene:
        counts = scored.ranking.counts_at(threshold)
        sums = {"flagged": ("Flagged", "tp fp"), "positives": ("Positives", "tp fn")}
        formulas = [
            count_formula(key, name, getattr(counts, key), (cells(keys), cells(keys, counts)))
            for key, (name, keys) in sums.items()
        ]
        right = (
            fraction(cells("tp tn"), "all"),
            fraction(cells("tp tn", counts), formatting.count(counts.total)),
        )
        sentence = (
            f"This threshold flags {scored.counted(counts.flagged)}. It catches "
            f"{formatting.count(counts.tp)} of the {formatting.count(counts.positives)} "
            f"“{phrases.clipped(scored.classes[1])}”, misses {formatting.count(counts.fn)}, and raises "
            f"{formatting.counted(counts.fp, 'false alarm')}."
        )
        formulas.append(Formula("accuracy", "Accuracy", accuracy(counts), right))
        return Scene([dotted_matrix(scored, counts)], formulas, sentence, strip(threshold))

    ends = {"Flag all": scored.thresholds[0], "Flag none": scored.thresholds[-1]}
    return by_threshold(scored, scene, ends)


LESSON = Lesson(
    [
        Step(
            "Four cells",
            "A score is not yet a decision: that takes a threshold. Drag it and watch the dots change "
            "cells. They only ever move sideways, because no threshold can change the truth.",
            four_cells,
            SCORES,
            ABOUT_EMAILS,
        )
    ],
    "Reading “false positive” as a kind of positive. The second word is what the model said, and the first "
    "is whether it was right, so a false positive is truly negative. Read the axes too: books and "
    "libraries differ on which side holds the truth.",
    [
        Question(
            "You raise the threshold. Which two counts can only fall or stay the same?",
            ("TP and FP", "FP and FN", "TP and TN"),
            "TP and FP",
            "A higher threshold flags fewer rows, and the flagged rows are TP and FP. False alarms go down, "
            "but so do catches.",
        ),
        Question(
            "Can any threshold sort the twenty emails with no mistake?",
            ("Yes, near 0.5", "Yes, near 0.9", "No"),
            "No",
            "Some wanted emails score above some spam, so every threshold is wrong about one or the other. "
            "The best make 4 mistakes. Only better scores could do more.",
        ),
    ],
    [fill_the_matrix],
)
