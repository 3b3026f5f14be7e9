"""Exercises on the four counts."""

import math
from random import Random

from dashboard.lessons.kit.exercises import short
from dashboard.lessons.kit.lesson import Blank, Exercise
from metrics.counts import Counts, accuracy, balanced_accuracy, f1, precision, recall, specificity
from metrics.uncertainty.interval import Z

AS_RECALL = "That is the recall. Precision divides by the flagged rows, TP + FP."
AS_ACCURACY = "That is the accuracy, which counts the true negatives too."


def _matrix(counts: Counts) -> list[list[object]]:
    return [
        ["", "Flagged", "Not flagged"],
        ["Truly positive", counts.tp, counts.fn],
        ["Truly negative", counts.fp, counts.tn],
    ]


def three_accuracies(random: Random) -> Exercise:
    rows, positives = random.choice((50, 100, 200)), random.choice((4, 5, 8, 10))
    tp, fp = random.randint(2, positives - 1), random.randint(3, rows // 4)
    counts = Counts(tp, fp, positives - tp, rows - positives - fp)
    model, idle = accuracy(counts), accuracy(Counts(0, 0, positives, rows - positives))
    balanced = balanced_accuracy(counts)
    return Exercise(
        "Three accuracies",
        "A model gave this confusion matrix. Its rival flags nothing at all.",
        _matrix(counts),
        [
            Blank(
                "Accuracy of the model",
                model,
                [
                    (1 - model, "That is the share that it gets wrong."),
                    (recall(counts), "That is the recall. Accuracy counts both classes."),
                ],
            ),
            Blank(
                "Accuracy of the rival",
                idle,
                [
                    (0, "That is its recall. It is still right about every negative."),
                    (1 - idle, "That is the share of positives, which it gets wrong."),
                    (0.5, "That is its balanced accuracy."),
                ],
            ),
            Blank(
                "Balanced accuracy of the model",
                balanced,
                [
                    (model, "That is plain accuracy. Score each class by itself first."),
                    (
                        (precision(counts) + recall(counts)) / 2,
                        "That takes precision. It needs the share of negatives that are cleared.",
                    ),
                ],
            ),
        ],
        [
            f"The model is right about {tp} + {counts.tn} of the {rows} rows: {short(model)}.",
            f"The rival is right about all {rows - positives} negatives, and no positive: {short(idle)}.",
            f"The model gets {tp}/{positives} of the positives, and {counts.tn}/{rows - positives} of the "
            "negatives.",
            f"The mean of {short(recall(counts))} and {short(specificity(counts))} is {short(balanced)}.",
        ],
    )


def precision_recall_f1(random: Random) -> Exercise:
    counts = Counts(
        random.randint(2, 12), random.randint(1, 12), random.randint(1, 12), random.randint(8, 30)
    )
    p, r, f = precision(counts), recall(counts), f1(counts)
    return Exercise(
        "Compute F1",
        "A model gave this confusion matrix.",
        _matrix(counts),
        [
            Blank("Precision", p, [(r, AS_RECALL), (accuracy(counts), AS_ACCURACY)]),
            Blank(
                "Recall",
                r,
                [
                    (p, "That is the precision. Recall divides by the positives, TP + FN."),
                    (specificity(counts), "That is the specificity, which is about the negatives."),
                ],
            ),
            Blank(
                "F1",
                f,
                [
                    ((p + r) / 2, "That is the arithmetic mean. F1 is the harmonic one, 2PR / (P + R)."),
                    (f / 2, "That is half of it. The 2 in 2PR / (P + R) is missing."),
                ],
            ),
        ],
        [
            f"{counts.tp} + {counts.fp} rows are flagged, so precision is {counts.tp}/{counts.flagged} = "
            f"{short(p)}.",
            f"{counts.tp} + {counts.fn} rows are positive, so recall is {counts.tp}/{counts.positives} = "
            f"{short(r)}.",
            "F1 is 2PR / (P + R), which comes to 2 TP / (2 TP + FP + FN) = "
            f"{2 * counts.tp}/{counts.flagged + counts.positives} = {short(f)}.",
        ],
    )


def among_the_rare(random: Random) -> Exercise:
    caught, alarmed = random.choice((60, 70, 80, 90)), random.choice((5, 10, 15, 20))
    rows = random.choice((1000, 2000))
    positives = random.choice((20, 40, 60, 80, 100))
    negatives = rows - positives
    tp, fp = positives * caught // 100, negatives * alarmed // 100
    counts = Counts(tp, fp, positives - tp, negatives - fp)
    return Exercise(
        "Precision among rare positives",
        "A test keeps these two rates whoever takes it. It is given to this many people.",
        [
            ["Recall", f"{caught}%"],
            ["False positive rate", f"{alarmed}%"],
            ["People", rows],
            ["Of whom sick", positives],
        ],
        [
            Blank(
                "False alarms",
                fp,
                [
                    (
                        rows * alarmed / 100,
                        "That is a share of everyone. Only the healthy can be false alarms.",
                    ),
                    (counts.fn, "Those are the misses."),
                ],
                exact=True,
            ),
            Blank(
                "Precision",
                precision(counts),
                [
                    (recall(counts), AS_RECALL),
                    (specificity(counts), "That is the share of the healthy who are cleared."),
                    (caught / (caught + alarmed), "That would be so with as many sick as healthy."),
                ],
            ),
        ],
        [
            f"It catches {caught}% of the {positives} who are sick: {tp}.",
            f"It flags {alarmed}% of the {negatives:,} who are healthy: {fp}.",
            f"So {tp} of its {tp + fp} flags are right: {short(precision(counts))}.",
        ],
    )


def usual_margin(random: Random) -> Exercise:
    rows = random.choice((25, 40, 50, 60, 80, 100))
    right = random.randint(rows * 6 // 10, rows * 17 // 20)
    share = accuracy(Counts(right, 0, rows - right, 0))
    error = math.sqrt(share * (1 - share) / rows)
    return Exercise(
        "How wide is the margin?",
        "For an accuracy p on n rows, the usual 95% margin is 1.96 × √(p(1 − p)/n).",
        [["Test rows", rows], ["Right", right]],
        [
            Blank("Accuracy", share, [(1 - share, "That is the share that it gets wrong.")]),
            Blank(
                "Margin",
                Z * error,
                [
                    (error, "That is the standard error. Multiply it by 1.96."),
                    (2 * Z * error, "That is the whole width. The margin is half of it."),
                    (Z * error**2, "The square root is missing."),
                ],
            ),
            Blank(
                "Rows to halve the margin",
                4 * rows,
                [
                    (2 * rows, "The margin shrinks only with the square root of the rows."),
                    (3 * rows, "That is how many more it takes. Give the total."),
                ],
                exact=True,
            ),
        ],
        [
            f"p is {right}/{rows} = {short(share)}.",
            f"√({short(share)} × {short(1 - share)} / {rows}) is {short(error)}, and 1.96 times that is "
            f"{short(Z * error)}.",
            f"n is under a square root, so half the margin takes 4 × {rows} = {4 * rows} rows.",
        ],
    )
