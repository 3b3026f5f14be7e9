"""Exercises on several classes, and on clusters."""

import math
from random import Random

import numpy as np

from dashboard.lessons.kit.exercises import short
from dashboard.lessons.kit.lesson import Blank, Exercise
from dashboard.lessons.kit.partitions import table_of, table_of_counts
from metrics.class_counts import F1, PRECISION, RECALL, macro, micro, per_class, weighted
from metrics.clustering import ari, entropy, entropy_predicted, entropy_true, mi, nmi, pairs, rand

ANIMALS = ("cat", "dog", "fox")


def two_averages(random: Random) -> Exercise:
    right = (random.randint(5, 9), random.randint(2, 4), random.randint(1, 2))
    cells = [[right[i] if i == j else random.choice((0, 0, 1, 2, 4)) for j in range(3)] for i in range(3)]
    counts, rows = table_of_counts(np.array(cells)).class_counts, int(np.sum(cells))
    each, mean, pooled = per_class(counts, F1, 0), macro(counts, F1), micro(counts, F1)
    p, r = macro(counts, PRECISION), macro(counts, RECALL)
    by_rows = (weighted(counts, F1), "That is the weighted F1, where each class counts by its rows.")
    fractions = (
        f"{name} {2 * tp:g}/{2 * tp + fp + fn:g}"
        for name, tp, fp, fn in zip(ANIMALS, counts.tp, counts.fp, counts.fn, strict=True)
    )
    return Exercise(
        "Macro and micro F1",
        "The truth is down the side, and the model's answer across the top.",
        [["", *ANIMALS], *([f"Truly {name}", *line] for name, line in zip(ANIMALS, cells, strict=True))],
        [
            Blank(
                "Macro F1",
                mean,
                [
                    (
                        2 * p * r / (p + r),
                        "That is the F1 of the mean precision and the mean recall. Macro F1 is the mean of "
                        "the F1s.",
                    ),
                    (pooled, "That is micro F1. Macro gives each class one vote."),
                ],
            ),
            Blank(
                "Micro F1",
                pooled,
                [
                    (mean, "That is the mean of the F1s. Micro pools the counts first, and takes one F1."),
                    by_rows,
                ],
            ),
        ],
        [
            "A class's F1 is twice its right answers, over the sum of its line and its column: "
            f"{', '.join(fractions)}.",
            f"Macro F1 is their mean: ({' + '.join(map(short, each))}) / 3 = {short(mean)}.",
            f"Pooled, each mistake is one FP and one FN, so micro F1 is the accuracy: {sum(right)}/{rows} = "
            f"{short(pooled)}.",
        ],
    )


def _entropy_sum(sizes: np.ndarray) -> str:
    return "−" + " − ".join(f"{size:g}/{sizes.sum():g} ln {size:g}/{sizes.sum():g}" for size in sizes if size)


def shared_information(random: Random) -> Exercise:
    cells = [[random.randint(3, 7), random.randint(0, 3)], [random.randint(0, 1), random.randint(2, 6)]]
    table = table_of_counts(np.array(cells))
    classes, clusters, shared = entropy_true(table), entropy_predicted(table), mi(table)
    in_bits = "That is in bits. Use the natural logarithm."
    return Exercise(
        "Entropy, MI and NMI",
        "The table counts the rows of each class in each cluster. Use natural logarithms, and a calculator.",
        [["", "Cluster A", "Cluster B"], ["Circles", *cells[0]], ["Squares", *cells[1]]],
        [
            Blank(
                "Entropy of the classes",
                classes,
                [
                    (classes / math.log(2), in_bits),
                    (classes / math.log(10), "That is in base 10. Use the natural logarithm."),
                    (-classes, "The minus sign in −Σ p ln p is missing."),
                ],
            ),
            Blank(
                "MI",
                shared,
                [
                    (shared / math.log(2), in_bits),
                    (classes - shared, "That is the conditional entropy. MI is the uncertainty that goes."),
                ],
            ),
            Blank(
                "NMI",
                nmi(table),
                [(nmi(table) / 2, "That divides by the sum of the entropies. Divide by their mean.")],
            ),
        ],
        [
            f"H(classes) = {_entropy_sum(table.true_sizes)} = {short(classes)}.",
            *(
                f"Inside cluster {name}, the entropy is {_entropy_sum(sizes)} = {short(entropy(sizes))}."
                for name, sizes in zip("AB", np.transpose(cells), strict=True)
            ),
            f"Weighted by the clusters' rows, that is the conditional entropy, {short(classes - shared)}. MI "
            f"is the rest of H(classes): {short(shared)}.",
            f"H(clusters) = {_entropy_sum(table.predicted_sizes)} = {short(clusters)}.",
            f"NMI = 2 × {short(shared)} / ({short(classes)} + {short(clusters)}) = {short(nmi(table))}.",
        ],
    )


def pairs_behind_ari(random: Random) -> Exercise | None:
    rows = random.choice((6, 7))
    classes = sorted(random.choices(range(2), k=rows))
    clusters = [each if random.random() < 0.5 else random.randrange(3) for each in classes]
    table = table_of(np.array(classes), np.array(clusters))
    if not 2 <= sum(classes) <= rows - 2 or len(set(clusters)) < 2 or not (counted := pairs(table)):
        return None
    most, adjusted = counted.maximum, ari(table)

    def count(label: str, right: int, *slips: tuple[float, str]) -> Blank:
        return Blank(
            label,
            right,
            [(2 * right, "That counts each pair twice, once in each order."), *slips],
            exact=True,
        )

    def added(sizes: np.ndarray) -> str:
        return " + ".join(f"{size * (size - 1) / 2:g}" for size in sizes if size)

    return Exercise(
        "Count the pairs behind ARI",
        "Each column is one row. Count the pairs of rows that are together.",
        [["Class", *("ab"[each] for each in classes)], ["Cluster", *(each + 1 for each in clusters)]],
        [
            count("In the same class", counted.true, (counted.predicted, "Those are in the same cluster.")),
            count("In the same cluster", counted.predicted, (counted.true, "Those are in the same class.")),
            count(
                "Together in both",
                counted.both,
                (counted.both + counted.neither, "That includes the pairs that are apart in both."),
            ),
            Blank(
                "ARI",
                adjusted,
                [
                    (rand(table), "That is the Rand index. ARI adjusts it for chance."),
                    (counted.both / most, "Take the pairs expected by chance off the top and the bottom."),
                ],
            ),
        ],
        [
            f"A group of n rows holds n(n − 1)/2 pairs, so all {rows} rows make {counted.total}.",
            f"The classes hold {added(table.true_sizes)} = {counted.true}, and the clusters "
            f"{added(table.predicted_sizes)} = {counted.predicted}.",
            f"The groups that share both hold {added(table.cells)} = {counted.both}.",
            f"Chance gives {counted.true} × {counted.predicted} / {counted.total} = "
            f"{short(counted.expected)}, and the most is ({counted.true} + {counted.predicted}) / 2 = "
            f"{short(most)}.",
            f"ARI = ({counted.both} − {short(counted.expected)}) / ({short(most)} − "
            f"{short(counted.expected)}) = {short(adjusted)}.",
        ],
    )
