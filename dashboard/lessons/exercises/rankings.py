"""Exercises on a few rows that are ranked by score."""

from itertools import product
from random import Random

import numpy as np

import metrics
from dashboard.lessons.exercises.rates import ACCURACY_HINT, RECALL_HINT
from dashboard.lessons.kit.exercises import rounded
from dashboard.lessons.kit.lesson import Blank, Exercise
from dashboard.lessons.kit.scored import ScoredRows, row_table
from metrics.cost_matrix import CostMatrix, total_cost
from metrics.counts import Counts, accuracy, fpr, precision, recall
from metrics.ranking import Ranking, average_precision, break_even

LABEL_KEY = "Actual positives are labelled + and actual negatives −."
THRESHOLD_RULE = f"A score at or above the threshold is predicted positive. {LABEL_KEY}"
BOUNDARY_HINT = "The row whose score equals the threshold is also predicted positive."


def random_rows(random: Random, positives: int, size: int = 10) -> ScoredRows:
    """Draw rows with distinct scores, in which the positives tend to score higher."""
    scores = np.array(sorted(random.sample(range(5, 100, 5), size), reverse=True)) / 100
    positive_ranks = sorted(range(size), key=lambda rank: rank + random.uniform(0, size))[:positives]
    return ScoredRows(Ranking.of(np.isin(range(size), positive_ranks), scores))


def top_k_counts(scored: ScoredRows, k: int) -> Counts:
    """Return the confusion matrix when the `k` highest-scoring rows are predicted positive."""
    return scored.ranking.counts_at(scored.rows[k - 1][0])


def fill_the_matrix(random: Random) -> Exercise:
    scored, k = random_rows(random, random.randint(3, 6)), random.randint(3, 7)
    threshold, counts, strict = scored.rows[k - 1][0], top_k_counts(scored, k), top_k_counts(scored, k - 1)

    def cell(key: str, label: str, wrong_answer: float, hint: str) -> Blank:
        answer, wrong_answers = getattr(counts, key), [(wrong_answer, hint)]
        if getattr(strict, key) != answer:
            wrong_answers.append((getattr(strict, key), BOUNDARY_HINT))
        return Blank(label, answer, wrong_answers, exact=True)

    return Exercise(
        "Fill in the confusion matrix",
        f"Count the four outcomes at a threshold of {threshold:g}. {THRESHOLD_RULE}",
        row_table(scored),
        [
            cell(
                "tp",
                "True positives",
                counts.flagged,
                "That is all the predicted positives. Count only those that are actually positive.",
            ),
            cell(
                "fp",
                "False positives",
                counts.fn,
                "Those are the false negatives. A false positive is predicted positive but actually "
                "negative.",
            ),
            cell(
                "fn",
                "False negatives",
                counts.fp,
                "Those are the false positives. A false negative is predicted negative but actually "
                "positive.",
            ),
            cell(
                "tn",
                "True negatives",
                counts.negatives,
                "That is all the actual negatives. Count only those that are predicted negative.",
            ),
        ],
        [
            f"The top {k} rows are predicted positive, including the one at {threshold:g}.",
            f"Among them, those labelled + give TP = {counts.tp}, and those labelled − give FP = "
            f"{counts.fp}.",
            f"Among the other {10 - k}, those labelled + give FN = {counts.fn}, and those labelled − give "
            f"TN = {counts.tn}.",
        ],
    )


def find_the_bep(random: Random) -> Exercise:
    positives = random.choice((3, 4, 6))
    scored = random_rows(random, positives)
    bep, counts = break_even(scored.ranking), top_k_counts(scored, positives)
    return Exercise(
        "Find the break-even point",
        "Predict rows positive one at a time, from the highest score, until precision equals recall and both "
        f"are above zero. How many rows is that, and what is their common value (the BEP)? {LABEL_KEY}",
        row_table(scored),
        [
            Blank(
                "Rows predicted positive",
                counts.flagged,
                [
                    (5, "That is half of the rows. It must equal the number of actual positives."),
                    (counts.tp, "Those are only the true positives. Count the false positives too."),
                ],
                exact=True,
            ),
            Blank(
                "BEP",
                bep.value,
                [
                    (bep.threshold, "That is the threshold. The BEP is the precision at that threshold."),
                    (accuracy(counts), ACCURACY_HINT),
                    (0, "Both are 0 only before the first true positive. Keep going."),
                ],
            ),
        ],
        [
            f"Precision is TP / predicted positives and recall is TP / {positives}, so predict {positives} "
            "rows positive.",
            f"The top {positives} rows include {counts.tp} of the actual positives.",
            f"Precision and recall are both {counts.tp}/{positives} = {rounded(bep.value)}.",
        ],
    )


def mean_of_precisions(random: Random) -> Exercise:
    """Ask for the average precision of seven rows."""
    scored = random_rows(random, 3, size=7)
    by_rank, ap = [top_k_counts(scored, k) for k in range(1, 8)], average_precision(scored.ranking)
    at_positives = [counts for counts, (_, truth) in zip(by_rank, scored.rows, strict=True) if truth]
    fractions = [f"{counts.tp}/{counts.flagged}" for counts in at_positives]
    wrong_answers = [
        (3 * ap, "That is the sum. Divide it by the number of actual positives."),
        (
            sum(map(precision, by_rank)) / 7,
            "That is the mean over every rank. Use only the ranks of the actual positives.",
        ),
        (precision(at_positives[-1]), "That is only the precision at the last positive."),
    ]
    return Exercise(
        "Average precision",
        "Predict rows positive one at a time, from the highest score. Compute the precision each time you "
        f"add an actual positive, and give the mean of those values, without interpolation. {LABEL_KEY}",
        row_table(scored),
        [Blank("Average precision", ap, wrong_answers)],
        [
            f"The positives are at ranks {', '.join(str(counts.flagged) for counts in at_positives)}.",
            f"The precisions at those ranks are {', '.join(fractions)}.",
            f"Their mean is ({' + '.join(fractions)}) / 3 = {rounded(ap)}.",
        ],
    )


def next_roc_point(random: Random) -> Exercise:
    scored, k = random_rows(random, random.choice((4, 6))), random.randint(2, 7)
    before, after = top_k_counts(scored, k), top_k_counts(scored, k + 1)
    positives, negatives = after.positives, after.negatives

    def rate(label: str, answer: float, previous: float, other_rate: float, numerator: float) -> Blank:
        wrong_answers = [
            (other_rate, "The rates are swapped: FPR counts the negatives, and TPR the positives."),
            (numerator / 10, "You divided by all ten rows. Divide by the size of the actual class."),
            (
                numerator / after.flagged,
                "You divided by the predicted positives. Divide by the size of the actual class.",
            ),
        ]
        if previous != answer:
            wrong_answers.append((previous, "That is the previous point. The next row changes this rate."))
        return Blank(label, answer, wrong_answers)

    moves = ", ".join("up" if truth else "right" for _, truth in scored.rows[:k])
    point = f"({after.fp}/{negatives}, {after.tp}/{positives})"
    return Exercise(
        "Find the next ROC point",
        f"The top {k} rows are predicted positive. Predict the next row positive too. What are the false "
        f"positive rate (FPR) and the true positive rate (TPR) now? {LABEL_KEY}",
        row_table(scored),
        [
            rate("FPR (x axis)", fpr(after), fpr(before), recall(after), after.fp),
            rate("TPR (y axis)", recall(after), recall(before), fpr(after), after.tp),
        ],
        [
            f"There are {positives} actual positives and {negatives} actual negatives.",
            f"The top {k} rows move the curve {moves}, to ({before.fp}/{negatives}, "
            f"{before.tp}/{positives}).",
            f"The next row is positive, so the curve goes up 1/{positives}, to {point}."
            if after.tp > before.tp
            else f"The next row is negative, so the curve goes right 1/{negatives}, to {point}.",
            f"So FPR = {rounded(fpr(after))} and TPR = {rounded(recall(after))}.",
        ],
        roc_grid=(round(negatives), round(positives)),
    )


def count_the_pairs(random: Random) -> Exercise | None:
    """Ask for the ROC AUC of a few scores that include one tie."""
    m, n = random.choice(((3, 4), (3, 5), (4, 4), (4, 5)))
    positive = sorted((tenths / 10 for tenths in random.sample(range(3, 10), m)), reverse=True)
    negative = sorted((tenths / 10 for tenths in random.sample(range(1, 9), n)), reverse=True)
    if sum(a == b for a, b in product(positive, negative)) != 1:
        return None
    auc = metrics.roc_auc_score([1] * m + [0] * n, positive + negative)
    correct = round(2 * auc * m * n) / 2
    per_positive = [sum((a > b) + (a == b) / 2 for b in negative) for a in positive]
    tie_errors = [
        (correct - 0.5, "A tie counts as half a correct pair, not as 0."),
        (correct + 0.5, "A tie counts as half a correct pair, not as 1."),
    ]
    return Exercise(
        "Compute AUC from pairs",
        "The table gives each class's scores. Pair every positive with every negative. Count the pairs, and "
        "those ranked correctly (the positive scores higher), with a tie counted as half. Then compute AUC.",
        [["Positives", *positive], ["Negatives", *negative]],
        [
            Blank(
                "Pairs",
                m * n,
                [
                    (m + n, "That is the number of rows. Multiply the two class sizes."),
                    ((m + n) * (m + n - 1) / 2, "Count only the pairs with one positive and one negative."),
                ],
                exact=True,
            ),
            Blank(
                "Pairs ranked correctly",
                correct,
                [*tie_errors, (m * n - correct, "Those are the pairs ranked incorrectly.")],
                exact=True,
            ),
            Blank(
                "AUC",
                auc,
                [
                    *((count / (m * n), hint) for count, hint in tie_errors),
                    (1 - auc, "That is the fraction ranked incorrectly."),
                ],
            ),
        ],
        [
            f"{m} positives and {n} negatives make {m} × {n} = {m * n} pairs.",
            f"For each positive, count the negatives below it: {' + '.join(map(rounded, per_positive))} = "
            f"{rounded(correct)}.",
            f"AUC = {rounded(correct)}/{m * n} = {rounded(auc)}.",
        ],
    )


def same_recall(random: Random) -> Exercise:
    """Ask for two models' precision at the same recall."""
    required_tp, models = random.choice((3, 4)), {name: random_rows(random, 5) for name in "AB"}
    reached = {
        name: next(counts for k in range(1, 11) if (counts := top_k_counts(scored, k)).tp == required_tp)
        for name, scored in models.items()
    }
    blanks = [
        Blank(
            f"Precision of {name}",
            precision(counts),
            [
                (recall(counts), RECALL_HINT),
                (precision(reached[other]), f"That is the precision of {other}."),
                (required_tp / 10, "You divided by all ten rows. Divide by the predicted positives."),
            ],
        )
        for (name, counts), other in zip(reached.items(), "BA", strict=True)
    ]
    return Exercise(
        "Compare at equal recall",
        "Models A and B ranked the same ten rows, and the table shows the label at each rank. For each "
        "model, predict rows positive from the top, and stop as soon as recall reaches "
        f"{20 * required_tp}%. What is the precision there? {LABEL_KEY}",
        [["", *range(1, 11)], *([name, *row_table(scored)[1][1:]] for name, scored in models.items())],
        blanks,
        [
            f"There are 5 actual positives, so a recall of {20 * required_tp}% needs {required_tp} true "
            "positives.",
            *(
                f"{name} reaches that at rank {counts.flagged}, so its precision is "
                f"{required_tp}/{counts.flagged} = {rounded(precision(counts))}."
                for name, counts in reached.items()
            ),
        ],
    )


def count_the_cost(random: Random) -> Exercise | None:
    scored, k = random_rows(random, random.randint(4, 6)), random.randint(3, 7)
    costs, counts = CostMatrix(fp=random.randint(2, 3), fn=random.randint(4, 9)), top_k_counts(scored, k)
    if not (counts.fp and counts.fn):
        return None
    total, threshold = total_cost(counts, costs), scored.rows[k - 1][0]
    wrong_answers = [
        (
            total_cost(counts, CostMatrix(costs.fn, costs.fp)),
            "The costs are swapped. A false negative is an actual positive that is predicted negative.",
        ),
        (counts.fp + counts.fn, "That is the number of errors. Multiply each type by its cost."),
        (total_cost(top_k_counts(scored, k - 1), costs), BOUNDARY_HINT),
    ]
    return Exercise(
        "Compute the total cost",
        f"A false positive costs {costs.fp}, a false negative costs {costs.fn}, and correct predictions cost "
        f"nothing. What is the total cost at a threshold of {threshold:g}? {THRESHOLD_RULE}",
        row_table(scored),
        [Blank("Total cost", total, wrong_answers, exact=True)],
        [
            f"The top {k} rows are predicted positive. Those labelled − among them give FP = {counts.fp}.",
            f"Those labelled + among the other rows give FN = {counts.fn}.",
            f"The total cost is {costs.fp} × {counts.fp} + {costs.fn} × {counts.fn} = {rounded(total)}.",
        ],
    )
