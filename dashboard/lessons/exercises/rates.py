"""Exercises on metrics that are computed from a binary confusion matrix."""

import math
from random import Random

from dashboard.lessons.kit.exercises import rounded
from dashboard.lessons.kit.lesson import Blank, Exercise
from metrics.counts import Counts, accuracy, balanced_accuracy, f1, precision, recall, specificity
from metrics.uncertainty.interval import Z

RECALL_HINT = "That is the recall. Precision divides by the predicted positives, TP + FP."
ACCURACY_HINT = "That is the accuracy, which also counts the true negatives."
ERROR_RATE_HINT = "That is the error rate, 1 − accuracy."


def _matrix(counts: Counts) -> list[list[object]]:
    return [
        ["", "Predicted positive", "Predicted negative"],
        ["Actual positive", counts.tp, counts.fn],
        ["Actual negative", counts.fp, counts.tn],
    ]


def three_accuracies(random: Random) -> Exercise:
    """Ask for a model's accuracy and balanced accuracy, and the majority-class baseline's accuracy."""
    total, positives = random.choice((50, 100, 200)), random.choice((4, 5, 8, 10))
    tp, fp, negatives = random.randint(2, positives - 1), random.randint(3, total // 4), total - positives
    counts = Counts(tp, fp, positives - tp, negatives - fp)
    model, baseline = accuracy(counts), accuracy(Counts(0, 0, positives, negatives))
    balanced = balanced_accuracy(counts)
    return Exercise(
        "Accuracy and balanced accuracy",
        "This is a model's confusion matrix. Compute its accuracy, the accuracy of a baseline that always "
        "predicts negative, and the model's balanced accuracy (the mean of its accuracy on each actual "
        "class).",
        _matrix(counts),
        [
            Blank(
                "Model accuracy",
                model,
                [
                    (1 - model, ERROR_RATE_HINT),
                    (recall(counts), "That is the recall. Accuracy counts both classes."),
                ],
            ),
            Blank(
                "Baseline accuracy",
                baseline,
                [
                    (0, "That is its recall. The baseline is still correct on every negative."),
                    (1 - baseline, "That is the prevalence, which is the baseline's error rate."),
                    (0.5, "That is its balanced accuracy."),
                ],
            ),
            Blank(
                "Model balanced accuracy",
                balanced,
                [
                    (model, "That is ordinary accuracy. Compute it for each class separately, then average."),
                    (
                        (precision(counts) + recall(counts)) / 2,
                        "You used precision. Use the accuracy on the negatives, TN / (TN + FP).",
                    ),
                ],
            ),
        ],
        [
            f"The model is correct on {tp} + {counts.tn} of the {total} rows: {rounded(model)}.",
            f"The baseline is correct on all {negatives} negatives and no positives: {rounded(baseline)}.",
            f"The model is correct on {tp}/{positives} of the positives (recall) and {counts.tn}/{negatives} "
            "of the negatives (specificity).",
            f"The mean of {rounded(recall(counts))} and {rounded(specificity(counts))} is "
            f"{rounded(balanced)}.",
        ],
    )


def precision_recall_f1(random: Random) -> Exercise:
    counts = Counts(
        random.randint(2, 12), random.randint(1, 12), random.randint(1, 12), random.randint(8, 30)
    )
    p, r, f = precision(counts), recall(counts), f1(counts)
    return Exercise(
        "Precision, recall and F1",
        "This is a model's confusion matrix. Compute the precision, recall and F1 of the positive class.",
        _matrix(counts),
        [
            Blank("Precision", p, [(r, RECALL_HINT), (accuracy(counts), ACCURACY_HINT)]),
            Blank(
                "Recall",
                r,
                [
                    (p, "That is the precision. Recall divides by the actual positives, TP + FN."),
                    (
                        specificity(counts),
                        "That is the specificity, which is the recall of the negative class.",
                    ),
                ],
            ),
            Blank(
                "F1",
                f,
                [
                    ((p + r) / 2, "That is the arithmetic mean. F1 is the harmonic mean, 2PR / (P + R)."),
                    (f / 2, "That is half of F1. The 2 in 2PR / (P + R) is missing."),
                ],
            ),
        ],
        [
            f"{counts.tp} + {counts.fp} rows are predicted positive, so precision is "
            f"{counts.tp}/{counts.flagged} = {rounded(p)}.",
            f"{counts.tp} + {counts.fn} rows are actually positive, so recall is "
            f"{counts.tp}/{counts.positives} = {rounded(r)}.",
            "F1 = 2PR / (P + R) = 2 TP / (2 TP + FP + FN) = "
            f"{2 * counts.tp}/{counts.flagged + counts.positives} = {rounded(f)}.",
        ],
    )


def among_the_rare(random: Random) -> Exercise:
    """Ask for the precision of a medical test at a low prevalence."""
    recall_percent, fpr_percent = random.choice((60, 70, 80, 90)), random.choice((5, 10, 15, 20))
    total = random.choice((1000, 2000))
    positives = random.choice((20, 40, 60, 80, 100))
    negatives = total - positives
    tp, fp = positives * recall_percent // 100, negatives * fpr_percent // 100
    counts = Counts(tp, fp, positives - tp, negatives - fp)
    return Exercise(
        "Precision at low prevalence",
        "A medical test has this recall and false positive rate, and “sick” is the positive class. How many "
        "false positives do you expect among these people, and what is the test's precision?",
        [
            ["Recall", f"{recall_percent}%"],
            ["False positive rate", f"{fpr_percent}%"],
            ["People tested", total],
            ["Of whom sick", positives],
        ],
        [
            Blank(
                "False positives",
                fp,
                [
                    (
                        total * fpr_percent / 100,
                        "You applied the rate to everyone. Only healthy people can be false positives.",
                    ),
                    (counts.fn, "Those are the false negatives."),
                ],
                exact=True,
            ),
            Blank(
                "Precision",
                precision(counts),
                [
                    (recall(counts), RECALL_HINT),
                    (specificity(counts), "That is the specificity, 1 − false positive rate."),
                    (
                        recall_percent / (recall_percent + fpr_percent),
                        "That would be the precision if half of the people were sick.",
                    ),
                ],
            ),
        ],
        [
            f"TP is {recall_percent}% of the {positives} sick people: {tp}.",
            f"FP is {fpr_percent}% of the {negatives:,} healthy people: {fp}.",
            f"Precision = TP / (TP + FP) = {tp}/{tp + fp} = {rounded(precision(counts))}.",
        ],
    )


def usual_margin(random: Random) -> Exercise:
    """Ask for the margin of error of an accuracy, by the normal approximation."""
    total = random.choice((25, 40, 50, 60, 80, 100))
    correct = random.randint(total * 6 // 10, total * 17 // 20)
    p = accuracy(Counts(correct, 0, total - correct, 0))
    standard_error = math.sqrt(p * (1 - p) / total)
    return Exercise(
        "Margin of error",
        "Compute the accuracy p on these n test rows, and its 95% margin of error by the normal "
        "approximation, 1.96 × √(p(1 − p)/n). At the same accuracy, how many rows in total would halve the "
        "margin?",
        [["Test rows", total], ["Correct", correct]],
        [
            Blank("Accuracy", p, [(1 - p, ERROR_RATE_HINT)]),
            Blank(
                "Margin of error",
                Z * standard_error,
                [
                    (standard_error, "That is the standard error. Multiply it by 1.96."),
                    (2 * Z * standard_error, "That is the interval's full width. The margin is half of it."),
                    (Z * standard_error**2, "The square root is missing."),
                ],
            ),
            Blank(
                "Rows to halve the margin",
                4 * total,
                [
                    (2 * total, "The margin is proportional to 1 / √n, so doubling n is not enough."),
                    (3 * total, "That is the number of extra rows. Give the total."),
                ],
                exact=True,
            ),
        ],
        [
            f"p = {correct}/{total} = {rounded(p)}.",
            f"The standard error is √({rounded(p)} × {rounded(1 - p)} / {total}) = "
            f"{rounded(standard_error)}, and 1.96 times that is {rounded(Z * standard_error)}.",
            f"n is under a square root, so halving the margin takes 4 × {total} = {4 * total} rows.",
        ],
    )
