"""Entropy, the part of it that two partitions share, and that part as a share."""

import math
from dataclasses import replace
from itertools import permutations

import numpy as np

import metrics
from dashboard.display import formatting, theme
from dashboard.evaluation import Evaluation
from dashboard.lessons.exercises.classes import shared_information
from dashboard.lessons.kit.drawing import label, lines, log_place, placed_axis
from dashboard.lessons.kit.formulas import Formula, fraction, spaced, term
from dashboard.lessons.kit.lesson import DataRequirement, Experiment, Lesson, Picture, Question, Scene, Step
from dashboard.lessons.kit.partitions import boxes, count_table, table_of
from metrics.clustering import ami, entropy, entropy_predicted, entropy_true, mi, nmi
from metrics.contingency import Contingency

CLASS_COLOUR, CLUSTER_COLOUR, SHARED = theme.series(4), theme.TN, theme.BEP
MOST_CLUSTERS = 100


def mixing() -> Experiment:
    scores = [entropy(np.array([20 - squares, squares])) for squares in range(21)]
    axes = theme.axis("Squares among the twenty", range=[0, 20]), theme.axis("Nats", range=[0, 0.75])
    trend = lines(
        "Entropy", "It peaks at ln 2, for an even mix of two.", axes, range(21), {"Entropy": (SHARED, scores)}
    )

    def scene(squares: float) -> Scene:
        sizes, at = (20 - squares, squares), int(squares)
        parts = (
            spaced(term(f"{n / 20:g}", theme.series(i)), f"ln {n / 20:g}") for i, n in enumerate(sizes) if n
        )
        bag = boxes(np.repeat([0, 1], [20 - at, at]), np.zeros(20, int))
        reading = (
            f"Guessing a row's class is as hard as picking among {math.exp(scores[at]):.2f} equally likely "
            "ones."
            if scores[at]
            else "You know a row's class before you look, so the entropy is 0."
        )
        bag = replace(bag, title="Twenty rows", caption="Draw one at random. Which shape will it be?")
        working = ("−Σ p ln p", spaced("−", spaced(" − ").join(parts)))
        formula = Formula("entropy_true", "Entropy", scores[at], working, SHARED)
        holds = f"{formatting.counted(sizes[0], 'circle')} and {formatting.counted(squares, 'square')}."
        return Scene([bag, trend(at)], [formula], f"{holds} {reading}")

    return Experiment("Squares", range(21), 4, scene)


def _overlap(table: Contingency, widest: float) -> Picture:
    classes, shared = entropy_true(table), mi(table)
    left, right = classes - shared, classes - shared + entropy_predicted(table)
    data = [
        theme.box(0, classes, 2.1, 2.6, CLASS_COLOUR),
        theme.box(left, right, 0.1, 0.6, CLUSTER_COLOUR),
        theme.box(left, classes, 0.6, 2.1, theme.faded(SHARED, 0.12)),
        theme.box(left, classes, 1.1, 1.6, SHARED),
        label(0, 2.63, "H(classes)", "top right"),
        label(left, 1.63, "MI", "top right"),
        label(left, 0.63, "H(clusters)", "top right"),
    ]
    layout = theme.layout(
        theme.axis("Nats", range=[0, 1.02 * widest]),
        theme.bare_axis(0, 3),
        margin={"l": 8, "r": 8, "t": 8, "b": 44},
    )
    return Picture(
        "The two entropies",
        "MI is the part that they share.",
        data,
        layout,
        x=right if right > classes + 1e-9 else shared,
    )


def _nmi(table: Contingency) -> Formula:
    sizes = [formatting.number(part(table)) for part in (mi, entropy_true, entropy_predicted)]
    working = (
        fraction(
            spaced("2 ×", term(shared, SHARED)),
            spaced(term(classes, CLASS_COLOUR), "+", term(clusters, CLUSTER_COLOUR)),
        )
        for shared, classes, clusters in (("MI", "H(classes)", "H(clusters)"), sizes)
    )
    return Formula("nmi", "NMI", nmi(table), tuple(working))


def _mi(table: Contingency) -> Formula:
    before = entropy_true(table)
    letters = spaced(term("H(classes)", CLASS_COLOUR), "− H(classes | cluster)")
    numbers = spaced(
        term(formatting.number(before), CLASS_COLOUR), "−", formatting.number(before - mi(table))
    )
    return Formula("mi", "MI", mi(table), (letters, numbers), SHARED)


def _table(evaluation: Evaluation) -> Contingency | None:
    if "mi" not in evaluation.offered:
        return None
    table = evaluation.summary(Contingency)
    return table if entropy_true(table) and np.count_nonzero(table.predicted_sizes) <= MOST_CLUSTERS else None


def _regrouped(own: Contingency) -> Experiment:
    """The smallest clusters merge first. A split parts every cluster evenly, whatever its rows' classes."""
    have = int(np.count_nonzero(own.predicted_sizes))
    by_size = np.argsort(np.argsort(-own.predicted_sizes))[own.columns]
    tables = {n: table_of(own.rows, np.minimum(by_size, n - 1), own.cells) for n in range(1, have + 1)}
    for parts in range(2, 7):
        pieces = (by_size[:, None] * parts + np.arange(parts)).ravel()
        tables[have * parts] = table_of(own.rows.repeat(parts), pieces, own.cells.repeat(parts) / parts)
    counts, place = list(tables), log_place(1, 6 * have)
    series = {
        "MI": (SHARED, [*map(mi, tables.values())]),
        "NMI": (theme.series(2), [*map(nmi, tables.values())]),
    }
    ticks = placed_axis("Clusters", {place(count): str(count) for count in (1, have, 6 * have)})
    axes = ticks, theme.axis(range=[-0.02, 1.05 * max(1, mi(own))])
    trend = lines(
        "Merged and split",
        f"You have {formatting.counted(have, 'cluster')}.",
        axes,
        [*map(place, counts)],
        series,
    )
    widest = max(entropy_true(each) + entropy_predicted(each) - mi(each) for each in tables.values())

    def scene(count: float) -> Scene:
        table = tables[int(count)]
        sentence = (
            f"With {formatting.counted(count, 'cluster')}, knowing a row's cluster removes "
            f"{formatting.percent(mi(table) / entropy_true(table))} of the uncertainty about its class."
        )
        return Scene(
            [trend(counts.index(int(count))), _overlap(table, widest)], [_mi(table), _nmi(table)], sentence
        )

    return Experiment("Clusters", counts, have, scene, place=place, jumps={"Mine": have})


def split_and_merge(own: Contingency | None = None) -> Experiment:
    if own:
        return _regrouped(own)
    classes = np.repeat(np.arange(4), 6)

    def clustering(count: int) -> np.ndarray:
        if count <= 4:
            return np.minimum(classes, count - 1)
        pieces = (count + 3 - classes) // 4
        return classes * 6 + np.arange(24) % 6 * pieces // 6

    def scene(count: float) -> Scene:
        clusters = clustering(int(count))
        table = table_of(classes, clusters)
        readings = {
            -1: (
                "Merged classes cannot be told apart. The box tells you only "
                f"{formatting.percent(mi(table) / entropy_true(table))} of what there is to know about the "
                "shape."
                if count > 1
                else "With every row in one box, the box tells you nothing about the shape, so MI is 0."
            ),
            0: "The clusters are the classes. Each tells you everything about the other, so NMI is 1.",
            1: (
                "The box still gives away the shape, so MI stays at its top. But the extra clusters add "
                "entropy, and NMI falls."
            ),
        }
        formulas = [_mi(table), _nmi(table), Formula("ami", "AMI", ami(table), ("NMI adjusted for chance",))]
        return Scene(
            [boxes(classes, clusters), _overlap(table, math.log(24))],
            formulas,
            readings[int(np.sign(count - 4))],
        )

    return Experiment(
        "Clusters",
        range(1, 25),
        3,
        scene,
        place=log_place(1, 24),
        jumps={"Merged": 2, "Right": 4, "Split": 12},
    )


def renaming() -> Experiment:
    classes, clusters = (
        np.repeat(np.arange(3), 6),
        np.array([0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2]),
    )
    namings = ["".join(order) for order in permutations("ABC")]

    def scene(naming: float) -> Scene:
        names = namings[int(naming)]
        renamed = np.array(["ABC".index(letter) for letter in names])[clusters]
        table, right = table_of(classes, renamed), metrics.accuracy_score(classes, renamed)
        cells = count_table(table.dense(), "The columns swap places, and that is all.")
        working = (fraction("diagonal", "rows"), fraction(f"{18 * right:.0f}", "18"))
        formulas = [_nmi(table), Formula("accuracy", "Accuracy", right, working)]
        sentence = (
            f"No row has moved. Named this way, the clusters get {right:.0%} on accuracy; NMI is "
            f"{nmi(table):.3f} under every naming."
        )
        return Scene([boxes(classes, clusters, names), cells], formulas, sentence)

    return Experiment("Names", range(6), 0, scene, lambda naming: " ".join(namings[int(naming)]))


LESSON = Lesson(
    [
        Step(
            "Entropy",
            "Entropy (H) is your uncertainty about a random row's class, from each class's share p. "
            "With natural logarithms its unit is the nat. Change the mix.",
            mixing,
        ),
        Step(
            "Split and merge",
            "Once you know the row's cluster, the uncertainty left is the conditional entropy, "
            "H(classes | cluster). Mutual information (MI) is the part that has gone. Splitting never "
            "lowers it, so NMI divides it by the mean of H(classes) and H(clusters). Merge the clusters, and "
            "split them.",
            split_and_merge,
            DataRequirement(f"two or more true classes, and up to {MOST_CLUSTERS} clusters", "wine", _table),
            altered="Away from “Mine”, the slider merges your smallest clusters, or splits each one evenly.",
        ),
        Step(
            "Names do not matter",
            "A clustering method numbers its groups as it pleases. Try all six ways to name these three. "
            "Accuracy reads A as circles, B as squares and C as triangles. NMI asks only which rows are "
            "together.",
            renaming,
        ),
    ],
    "Comparing NMIs that were normalised differently. NMI divides MI by a mean of two entropies, that of the "
    "classes and that of the clusters, and not by a cross-entropy. Libraries differ on which mean, so name "
    "it. Here it is the arithmetic one.",
    [
        Question(
            "A clustering is perfect. You split every cluster in two. What happens?",
            ("MI and NMI both fall", "MI stays and NMI falls", "MI rises and NMI stays"),
            "MI stays and NMI falls",
            "A cluster still tells you the class. But the clusters' entropy has grown by ln 2, and NMI "
            "divides by it.",
        ),
        Question(
            "You put every row in one cluster. What is the MI?",
            ("0", "The entropy of the classes", "1"),
            "0",
            "Every row has the same cluster, so knowing it tells you nothing.",
        ),
    ],
    [shared_information],
)
