"""Exercises on multiclass classification and clustering."""

import math
from random import Random

import numpy as np

from dashboard.lessons.kit.exercises import rounded
from dashboard.lessons.kit.lesson import Blank, Exercise
from dashboard.lessons.kit.partitions import contingency_from_counts, contingency_from_labels
from metrics.class_counts import F1, PRECISION, RECALL, macro, micro, per_class, weighted
from metrics.clustering import ari, entropy, entropy_predicted, entropy_true, mi, nmi, pairs, rand

ANIMALS = ("cat", "dog", "fox")


def two_averages(random: Random) -> Exercise:
    """Ask for the macro and micro F1 of a confusion matrix with three classes."""
    correct = (random.randint(5, 9), random.randint(2, 4), random.randint(1, 2))
    cells = [[correct[i] if i == j else random.choice((0, 0, 1, 2, 4)) for j in range(3)] for i in range(3)]
    counts, total = contingency_from_counts(np.array(cells)).class_counts, int(np.sum(cells))
    scores, macro_f1, micro_f1 = per_class(counts, F1, 0), macro(counts, F1), micro(counts, F1)
    p, r = macro(counts, PRECISION), macro(counts, RECALL)
    fractions = (
        f"{name} {2 * tp:g}/{2 * tp + fp + fn:g}"
        for name, tp, fp, fn in zip(ANIMALS, counts.tp, counts.fp, counts.fn, strict=True)
    )
    return Exercise(
        "Macro and micro F1",
        "In this confusion matrix, rows are true classes and columns are predicted classes. Compute macro F1 "
        "(the unweighted mean of the per-class F1 scores) and micro F1 (from TP, FP and FN summed over the "
        "classes).",
        [["", *ANIMALS], *([f"Actual {name}", *row] for name, row in zip(ANIMALS, cells, strict=True))],
        [
            Blank(
                "Macro F1",
                macro_f1,
                [
                    (
                        2 * p * r / (p + r),
                        "That is the F1 of the mean precision and the mean recall. Macro F1 is the mean of "
                        "the per-class F1 scores.",
                    ),
                    (micro_f1, "That is micro F1. Macro F1 weights every class equally."),
                ],
            ),
            Blank(
                "Micro F1",
                micro_f1,
                [
                    (macro_f1, "That is macro F1. Micro F1 sums the counts first, then computes one F1."),
                    (weighted(counts, F1), "That is weighted F1, which weights each class by its support."),
                ],
            ),
        ],
        [
            "A class's F1 is 2 × its diagonal cell / (its row total + its column total): "
            f"{', '.join(fractions)}.",
            f"Macro F1 is their mean: ({' + '.join(map(rounded, scores))}) / 3 = {rounded(macro_f1)}.",
            f"Each error is one FP and one FN, so micro F1 equals accuracy: {sum(correct)}/{total} = "
            f"{rounded(micro_f1)}.",
        ],
    )


def _entropy_terms(sizes: np.ndarray) -> str:
    return "−" + " − ".join(f"{size:g}/{sizes.sum():g} ln {size:g}/{sizes.sum():g}" for size in sizes if size)


def shared_information(random: Random) -> Exercise:
    """Ask for the class entropy, MI and NMI of a contingency table."""
    cells = [[random.randint(3, 7), random.randint(0, 3)], [random.randint(0, 1), random.randint(2, 6)]]
    table = contingency_from_counts(np.array(cells))
    classes, clusters, mutual = entropy_true(table), entropy_predicted(table), mi(table)
    bits_hint = "That is in bits (base 2). Use the natural logarithm."
    return Exercise(
        "Entropy, MI and NMI",
        "The table counts each class (circles, squares) in each cluster. Compute the class entropy and the "
        "mutual information (MI) with natural logarithms. For NMI, divide MI by the arithmetic mean of "
        "H(classes) and H(clusters). You will need a calculator.",
        [["", "Cluster A", "Cluster B"], ["Circles", *cells[0]], ["Squares", *cells[1]]],
        [
            Blank(
                "H(classes), in nats",
                classes,
                [
                    (classes / math.log(2), bits_hint),
                    (classes / math.log(10), "That is in base 10. Use the natural logarithm."),
                    (-classes, "The minus sign in −Σ p ln p is missing."),
                ],
            ),
            Blank(
                "MI, in nats",
                mutual,
                [
                    (mutual / math.log(2), bits_hint),
                    (classes - mutual, "That is the conditional entropy. Subtract it from H(classes)."),
                ],
            ),
            Blank(
                "NMI",
                nmi(table),
                [(nmi(table) / 2, "You divided by the sum of the entropies. Divide by their mean.")],
            ),
        ],
        [
            f"H(classes) = {_entropy_terms(table.true_sizes)} = {rounded(classes)}.",
            *(
                f"Within cluster {name}, the entropy is {_entropy_terms(sizes)} = {rounded(entropy(sizes))}."
                for name, sizes in zip("AB", np.transpose(cells), strict=True)
            ),
            f"Their mean, weighted by cluster size, is the conditional entropy: {rounded(classes - mutual)}. "
            f"MI = H(classes) − conditional entropy = {rounded(mutual)}.",
            f"H(clusters) = {_entropy_terms(table.predicted_sizes)} = {rounded(clusters)}.",
            f"NMI = 2 × {rounded(mutual)} / ({rounded(classes)} + {rounded(clusters)}) = "
            f"{rounded(nmi(table))}.",
        ],
    )


def pairs_behind_ari(random: Random) -> Exercise | None:
    """Ask for the pair counts of a small clustering, and its ARI."""
    size = random.choice((6, 7))
    classes = sorted(random.choices(range(2), k=size))
    clusters = [label if random.random() < 0.5 else random.randrange(3) for label in classes]
    table = contingency_from_labels(np.array(classes), np.array(clusters))
    if not 2 <= sum(classes) <= size - 2 or len(set(clusters)) < 2 or not (counts := pairs(table)):
        return None
    expected, maximum = rounded(counts.expected), rounded(counts.maximum)

    def pair_count(label: str, answer: int, wrong_answer: float, hint: str) -> Blank:
        ordered = (2 * answer, "That counts each pair twice, once in each order.")
        return Blank(label, answer, [ordered, (wrong_answer, hint)], exact=True)

    def pair_terms(sizes: np.ndarray) -> str:
        return " + ".join(f"{n * (n - 1) / 2:g}" for n in sizes if n)

    return Exercise(
        "Compute the ARI",
        "Each column is one item, with its true class and its cluster. Count the unordered pairs of items "
        "that have the same class, the same cluster, and both. Then compute the adjusted Rand index (ARI).",
        [["Class", *("ab"[label] for label in classes)], ["Cluster", *(label + 1 for label in clusters)]],
        [
            pair_count("Same-class pairs", counts.true, counts.predicted, "Those share a cluster."),
            pair_count("Same-cluster pairs", counts.predicted, counts.true, "Those share a class."),
            pair_count(
                "Pairs sharing both",
                counts.both,
                counts.both + counts.neither,
                "That includes the pairs that differ in both class and cluster.",
            ),
            Blank(
                "ARI",
                ari(table),
                [
                    (rand(table), "That is the Rand index. ARI adjusts it for chance."),
                    (
                        counts.both / counts.maximum,
                        "Subtract the expected count from both the numerator and the denominator.",
                    ),
                ],
            ),
        ],
        [
            f"A group of n items contains n(n − 1)/2 pairs, so {size} items make {counts.total} pairs.",
            f"Same class: {pair_terms(table.true_sizes)} = {counts.true}. Same cluster: "
            f"{pair_terms(table.predicted_sizes)} = {counts.predicted}.",
            f"Same class and cluster: {pair_terms(table.cells)} = {counts.both}.",
            f"The expected count is {counts.true} × {counts.predicted} / {counts.total} = {expected}, and "
            f"the maximum is ({counts.true} + {counts.predicted}) / 2 = {maximum}.",
            f"ARI = ({counts.both} − {expected}) / ({maximum} − {expected}) = {rounded(ari(table))}.",
        ],
    )
