"""Exercises on a few rows that are ranked by score."""

from itertools import product
from random import Random

import numpy as np

import metrics
from dashboard.lessons.exercises.rates import AS_ACCURACY, AS_RECALL
from dashboard.lessons.kit.exercises import short
from dashboard.lessons.kit.lesson import Blank, Exercise
from dashboard.lessons.kit.scored import Scored, row_table
from metrics.counts import Counts, accuracy, fpr, precision, recall
from metrics.money import Prices, total_cost
from metrics.ranking import Ranking, average_precision, break_even

AT_THE_THRESHOLD = "The row whose score equals the threshold is flagged too."


def some_rows(random: Random, positives: int, rows: int = 10) -> Scored:
    """No two scores are tied. Positives tend to score higher, as under a fair model."""
    scores = np.array(sorted(random.sample(range(5, 100, 5), rows), reverse=True)) / 100
    places = sorted(range(rows), key=lambda place: place + random.uniform(0, rows))[:positives]
    return Scored(Ranking.of(np.isin(range(rows), places), scores))


def top(scored: Scored, rows: int) -> Counts:
    return scored.ranking.counts_at(scored.rows[rows - 1][0])


def fill_the_matrix(random: Random) -> Exercise:
    scored, flagged = some_rows(random, random.randint(3, 6)), random.randint(3, 7)
    threshold, counts, strict = scored.rows[flagged - 1][0], top(scored, flagged), top(scored, flagged - 1)

    def cell(key: str, label: str, taken_for: float, slip: str) -> Blank:
        right, without = getattr(counts, key), getattr(strict, key)
        on_the_line = [(without, AT_THE_THRESHOLD)] * (without != right)
        return Blank(label, right, [(taken_for, slip), *on_the_line], exact=True)

    return Exercise(
        "Fill in the matrix",
        f"Flag every row whose score is at least {threshold:g}, and count the four cells.",
        row_table(scored),
        [
            cell(
                "tp",
                "True positives",
                counts.flagged,
                "That is all the flagged rows. Count only the positive ones.",
            ),
            cell(
                "fp",
                "False positives",
                counts.fn,
                "Those are the false negatives. A false positive is flagged, and truly negative.",
            ),
            cell(
                "fn",
                "False negatives",
                counts.fp,
                "Those are the false positives. A false negative is truly positive, and not flagged.",
            ),
            cell(
                "tn",
                "True negatives",
                counts.negatives,
                "That is all the negatives. Leave out those that are flagged.",
            ),
        ],
        [
            f"The first {flagged} rows are flagged, including the one at {threshold:g}.",
            f"Among them, count + for TP = {counts.tp}, and − for FP = {counts.fp}.",
            f"Among the other {10 - flagged}, count + for FN = {counts.fn}, and − for TN = {counts.tn}.",
        ],
    )


def find_the_bep(random: Random) -> Exercise:
    positives = random.choice((3, 4, 6))
    scored = some_rows(random, positives)
    point, counts = break_even(scored.ranking), top(scored, positives)
    return Exercise(
        "Find the BEP",
        "Flag these rows from the top, until precision equals recall and neither is 0.",
        row_table(scored),
        [
            Blank(
                "Rows flagged",
                counts.flagged,
                [
                    (5, "Not half of the rows, but as many as are positive."),
                    (counts.tp, "Those are the catches. Count the false alarms too."),
                ],
                exact=True,
            ),
            Blank(
                "BEP",
                point.value,
                [
                    (point.threshold, "That is the threshold. The BEP is the precision there."),
                    (accuracy(counts), AS_ACCURACY),
                    (0, "Both are 0 only before anything is caught."),
                ],
            ),
        ],
        [
            f"Precision is TP / flagged, and recall is TP / {positives}. So flag {positives} rows.",
            f"The top {positives} hold {counts.tp} of the positives.",
            f"Both are {counts.tp}/{positives} = {short(point.value)}.",
        ],
    )


def mean_of_precisions(random: Random) -> Exercise:
    scored = some_rows(random, 3, rows=7)
    every, ap = [top(scored, rows) for rows in range(1, 8)], average_precision(scored.ranking)
    caught = [counts for counts, (_, truth) in zip(every, scored.rows, strict=True) if truth]
    fractions = [f"{each.tp}/{each.flagged}" for each in caught]
    slips = [
        (3 * ap, "That is the sum. Divide it by the number of positives."),
        (
            sum(map(precision, every)) / 7,
            "That is the mean over every row. Take the precision only at each positive.",
        ),
        (precision(caught[-1]), "That is the precision at the last positive alone."),
    ]
    return Exercise(
        "Average precision",
        "Flag these rows from the top, and note the precision each time a positive is caught.",
        row_table(scored),
        [Blank("Average precision", ap, slips)],
        [
            f"The positives are at the ranks {', '.join(str(each.flagged) for each in caught)}.",
            f"The precisions there are {', '.join(fractions)}.",
            f"Their mean is ({' + '.join(fractions)}) / 3 = {short(ap)}.",
        ],
    )


def next_roc_point(random: Random) -> Exercise:
    scored, flagged = some_rows(random, random.choice((4, 6))), random.randint(2, 7)
    before, after = top(scored, flagged), top(scored, flagged + 1)
    m, n = after.positives, after.negatives
    swapped = "The axes are swapped: negatives go across, and positives up."
    of_flags = "That divides by the rows flagged. Each rate divides by its own class."
    all_rows = "That divides by all ten rows. Each rate divides by its own class."

    def rate(label: str, now: float, was: float, other: float, rows: float) -> Blank:
        stayed = [(was, "That is where the curve was. The next row moves it along this axis.")] * (was != now)
        return Blank(
            label, now, [(other, swapped), (rows / 10, all_rows), (rows / after.flagged, of_flags), *stayed]
        )

    moves = ", ".join("up" if truth else "right" for _, truth in scored.rows[:flagged])
    step = (
        f"positive, so the curve goes up 1/{m}"
        if after.tp > before.tp
        else f"negative, so the curve goes right 1/{n}"
    )
    return Exercise(
        "Place the next ROC point",
        f"The top {flagged} rows are flagged. Flag one more. Where is the ROC curve now?",
        row_table(scored),
        [
            rate("FPR (across)", fpr(after), fpr(before), recall(after), after.fp),
            rate("TPR (up)", recall(after), recall(before), fpr(after), after.tp),
        ],
        [
            f"There are {m} positives and {n} negatives.",
            f"The top {flagged} take the curve {moves}, to ({before.fp}/{n}, {before.tp}/{m}).",
            f"The next row is {step}, to ({after.fp}/{n}, {after.tp}/{m}).",
            f"In decimals, that is {short(fpr(after))} across and {short(recall(after))} up.",
        ],
        roc_grid=(round(n), round(m)),
    )


def count_the_pairs(random: Random) -> Exercise | None:
    m, n = random.choice(((3, 4), (3, 5), (4, 4), (4, 5)))
    positive = sorted((each / 10 for each in random.sample(range(3, 10), m)), reverse=True)
    negative = sorted((each / 10 for each in random.sample(range(1, 9), n)), reverse=True)
    if sum(a == b for a, b in product(positive, negative)) != 1:
        return None
    auc = metrics.roc_auc_score([1] * m + [0] * n, positive + negative)
    won = round(2 * auc * m * n) / 2
    each_wins = [sum((a > b) + (a == b) / 2 for b in negative) for a in positive]
    ties = [
        (won - 0.5, "A tie counts as half, not as a loss."),
        (won + 0.5, "A tie counts as half, not as a win."),
    ]
    return Exercise(
        "Count the pairs behind AUC",
        "Pair each positive with each negative. The positive wins if it scores higher, and a tie counts as "
        "half.",
        [["Positives", *positive], ["Negatives", *negative]],
        [
            Blank(
                "Pairs",
                m * n,
                [
                    (m + n, "That is the number of rows. Multiply the two classes."),
                    ((m + n) * (m + n - 1) / 2, "Count only the pairs of a positive and a negative."),
                ],
                exact=True,
            ),
            Blank("Pairs won", won, [*ties, (m * n - won, "Those are the pairs lost.")], exact=True),
            Blank(
                "AUC",
                auc,
                [*((wins / (m * n), slip) for wins, slip in ties), (1 - auc, "That is the share lost.")],
            ),
        ],
        [
            f"{m} positives and {n} negatives make {m} × {n} = {m * n} pairs.",
            f"In turn, the positives beat {' + '.join(map(short, each_wins))} = {short(won)} negatives.",
            f"AUC is {short(won)}/{m * n} = {short(auc)}.",
        ],
    )


def same_recall(random: Random) -> Exercise:
    wanted, models = random.choice((3, 4)), {name: some_rows(random, 5) for name in "AB"}
    reached = {
        name: next(counts for rows in range(1, 11) if (counts := top(scored, rows)).tp == wanted)
        for name, scored in models.items()
    }
    blanks = [
        Blank(
            f"Precision of {name}",
            precision(counts),
            [
                (recall(counts), AS_RECALL),
                (precision(reached[other]), f"That is the precision of {other}."),
                (wanted / 10, "That divides by all ten rows. Precision divides by those flagged."),
            ],
        )
        for (name, counts), other in zip(reached.items(), "BA", strict=True)
    ]
    return Exercise(
        "Compare at equal recall",
        "Two models have ranked the same ten rows. Flag from the top of each, and stop as soon as recall "
        f"is {20 * wanted}%.",
        [["", *range(1, 11)], *([name, *row_table(scored)[1][1:]] for name, scored in models.items())],
        blanks,
        [
            f"Five rows are positive, so a recall of {20 * wanted}% means catching {wanted}.",
            *(
                f"{name} gets there at rank {counts.flagged}: a precision of {wanted}/{counts.flagged} = "
                f"{short(precision(counts))}."
                for name, counts in reached.items()
            ),
        ],
    )


def count_the_cost(random: Random) -> Exercise | None:
    scored, flagged = some_rows(random, random.randint(4, 6)), random.randint(3, 7)
    prices, counts = Prices(fp=random.randint(2, 3), fn=random.randint(4, 9)), top(scored, flagged)
    if not (counts.fp and counts.fn):
        return None
    cost, threshold = total_cost(counts, prices), scored.rows[flagged - 1][0]
    slips = [
        (
            total_cost(counts, Prices(prices.fn, prices.fp)),
            "The prices are swapped. A miss is a positive that is not flagged.",
        ),
        (counts.fp + counts.fn, "That is the number of mistakes. Give each its price."),
        (total_cost(top(scored, flagged - 1), prices), AT_THE_THRESHOLD),
    ]
    return Exercise(
        "Count the cost",
        f"A false alarm costs {prices.fp} and a miss {prices.fn}. Flag every row whose score is at least "
        f"{threshold:g}.",
        row_table(scored),
        [Blank("Cost", cost, slips, exact=True)],
        [
            f"The first {flagged} rows are flagged. Those marked − among them are false alarms: {counts.fp}.",
            f"Those marked + among the others are misses: {counts.fn}.",
            f"The cost is {prices.fp} × {counts.fp} + {prices.fn} × {counts.fn} = {short(cost)}.",
        ],
    )
