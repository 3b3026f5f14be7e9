"""Entropy, the mutual information between classes and clusters, and its normalised form."""

import math
from dataclasses import replace
from itertools import permutations

import numpy as np

import metrics
from dashboard.display import formatting, theme
from dashboard.evaluation import Evaluation
from dashboard.lessons.exercises.classes import shared_information
from dashboard.lessons.kit.drawing import label, line_picture, log_scale, relabelled_axis
from dashboard.lessons.kit.formulas import Formula, fraction, spaced, term
from dashboard.lessons.kit.lesson import DataRequirement, Experiment, Lesson, Picture, Question, Scene, Step
from dashboard.lessons.kit.partitions import cluster_picture, contingency_from_labels, contingency_picture
from metrics.clustering import ami, entropy, entropy_predicted, entropy_true, mi, nmi
from metrics.contingency import Contingency

CLASS_COLOUR, CLUSTER_COLOUR, MI_COLOUR = theme.series(4), theme.TN, theme.BEP
MAX_CLUSTERS = 100
CLUSTERS_LABEL = "Number of clusters"


def class_entropy() -> Experiment:
    entropies = [entropy(np.array([20 - squares, squares])) for squares in range(21)]
    trend = line_picture(
        "Entropy",
        "Entropy peaks at ln 2, when the two classes are equal in size.",
        (theme.axis("Squares among 20 rows", range=[0, 20]), theme.axis("Entropy (nats)", range=[0, 0.75])),
        range(21),
        {"Entropy": (MI_COLOUR, entropies)},
    )

    def scene(value: float) -> Scene:
        squares, circles = int(value), 20 - int(value)
        terms = (
            spaced(term(f"{size / 20:g}", theme.series(i)), f"ln {size / 20:g}")
            for i, size in enumerate((circles, squares))
            if size
        )
        rows = cluster_picture(np.repeat([0, 1], [circles, squares]), np.zeros(20, int))
        rows = replace(
            rows, title="20 rows", caption="Each shape is a class. Imagine drawing one row at random."
        )
        steps = ("−Σ p ln p", spaced("−", spaced(" − ").join(terms)))
        formula = Formula("entropy_true", "Entropy", entropies[squares], steps, MI_COLOUR)
        contents = f"{formatting.counted(circles, 'circle')} and {formatting.counted(squares, 'square')}."
        meaning = (
            f"Guessing a row's class is as hard as choosing among {math.exp(formula.value):.2f} equally "
            "likely classes."
            if formula.value
            else "Every row has the same class, so there is no uncertainty and the entropy is 0."
        )
        return Scene([rows, trend(squares)], [formula], f"{contents} {meaning}")

    return Experiment("Squares among 20 rows", range(21), 4, scene)


def _entropy_bars(table: Contingency, x_max: float) -> Picture:
    classes, shared = entropy_true(table), mi(table)
    left, right = classes - shared, classes - shared + entropy_predicted(table)
    data = [
        theme.box(0, classes, 2.1, 2.6, CLASS_COLOUR),
        theme.box(left, right, 0.1, 0.6, CLUSTER_COLOUR),
        theme.box(left, classes, 0.6, 2.1, theme.faded(MI_COLOUR, 0.12)),
        theme.box(left, classes, 1.1, 1.6, MI_COLOUR),
        label(0, 2.63, "H(classes)", "top right"),
        label(left, 1.63, "MI", "top right"),
        label(left, 0.63, "H(clusters)", "top right"),
    ]
    layout = theme.layout(
        theme.axis("Entropy (nats)", range=[0, 1.02 * x_max]),
        theme.bare_axis(0, 3),
        margin={"l": 8, "r": 8, "t": 8, "b": 44},
    )
    handle_x = right if right > classes + 1e-9 else shared
    return Picture("The two entropies", "MI is their overlap.", data, layout, x=handle_x)


def _nmi_formula(table: Contingency) -> Formula:
    values = [formatting.number(measure(table)) for measure in (mi, entropy_true, entropy_predicted)]
    steps = (
        fraction(
            spaced("2 ×", term(shared, MI_COLOUR)),
            spaced(term(classes, CLASS_COLOUR), "+", term(clusters, CLUSTER_COLOUR)),
        )
        for shared, classes, clusters in (("MI", "H(classes)", "H(clusters)"), values)
    )
    return Formula("nmi", "NMI", nmi(table), tuple(steps))


def _mi_formula(table: Contingency) -> Formula:
    classes = entropy_true(table)
    symbols = spaced(term("H(classes)", CLASS_COLOUR), "− H(classes | clusters)")
    numbers = spaced(
        term(formatting.number(classes), CLASS_COLOUR), "−", formatting.number(classes - mi(table))
    )
    return Formula("mi", "MI", mi(table), (symbols, numbers), MI_COLOUR)


def _read_contingency(evaluation: Evaluation) -> Contingency | None:
    if "mi" not in evaluation.available_metrics:
        return None
    table = evaluation.summary(Contingency)
    return table if entropy_true(table) and np.count_nonzero(table.predicted_sizes) <= MAX_CLUSTERS else None


def _split_and_merge_data(original: Contingency) -> Experiment:
    """Merge the smallest clusters first, or split every cluster evenly, regardless of its rows' classes."""
    n_clusters = int(np.count_nonzero(original.predicted_sizes))
    size_rank = np.argsort(np.argsort(-original.predicted_sizes))[original.columns]
    tables = {
        k: contingency_from_labels(original.rows, np.minimum(size_rank, k - 1), original.cells)
        for k in range(1, n_clusters + 1)
    }
    for parts in range(2, 7):
        clusters = (size_rank[:, None] * parts + np.arange(parts)).ravel()
        weights = original.cells.repeat(parts) / parts
        tables[n_clusters * parts] = contingency_from_labels(original.rows.repeat(parts), clusters, weights)
    cluster_counts, position = list(tables), log_scale(1, 6 * n_clusters)
    x_axis = relabelled_axis(CLUSTERS_LABEL, {position(k): str(k) for k in (1, n_clusters, 6 * n_clusters)})
    trend = line_picture(
        "Merging and splitting",
        f"The model found {formatting.counted(n_clusters, 'cluster')}.",
        (x_axis, theme.axis(range=[-0.02, 1.05 * max(1, mi(original))])),
        [*map(position, cluster_counts)],
        {
            "MI": (MI_COLOUR, [*map(mi, tables.values())]),
            "NMI": (theme.series(2), [*map(nmi, tables.values())]),
        },
    )
    x_max = max(entropy_true(table) + entropy_predicted(table) - mi(table) for table in tables.values())

    def scene(k: float) -> Scene:
        table = tables[int(k)]
        sentence = (
            f"With {formatting.counted(k, 'cluster')}, knowing a row's cluster removes "
            f"{formatting.percent(mi(table) / entropy_true(table))} of the uncertainty about its class."
        )
        pictures = [trend(cluster_counts.index(int(k))), _entropy_bars(table, x_max)]
        return Scene(pictures, [_mi_formula(table), _nmi_formula(table)], sentence)

    shortcuts = {"Original": n_clusters}
    return Experiment(
        CLUSTERS_LABEL, cluster_counts, n_clusters, scene, position=position, shortcuts=shortcuts
    )


def split_and_merge(data: Contingency | None = None) -> Experiment:
    if data:
        return _split_and_merge_data(data)
    classes = np.repeat(np.arange(4), 6)

    def clustering(k: int) -> np.ndarray:
        if k <= 4:
            return np.minimum(classes, k - 1)
        parts = (k + 3 - classes) // 4
        return classes * 6 + np.arange(24) % 6 * parts // 6

    def scene(k: float) -> Scene:
        clusters = clustering(int(k))
        table = contingency_from_labels(classes, clusters)
        if k == 1:
            sentence = (
                "With every row in one cluster, the cluster tells you nothing about the class: MI is 0."
            )
        elif k < 4:
            sentence = (
                "Some classes share a cluster, so knowing the cluster removes only "
                f"{formatting.percent(mi(table) / entropy_true(table))} of the uncertainty about the class."
            )
        elif k == 4:
            sentence = "The clusters match the classes exactly, so NMI is 1."
        else:
            sentence = (
                "The cluster still determines the class, so MI stays at its maximum. But the extra clusters "
                "raise H(clusters), so NMI falls."
            )
        adjusted = Formula("ami", "Adjusted MI", ami(table), ("NMI adjusted for chance",))
        pictures = [cluster_picture(classes, clusters), _entropy_bars(table, math.log(24))]
        return Scene(pictures, [_mi_formula(table), _nmi_formula(table), adjusted], sentence)

    shortcuts = {"Merged": 2, "Perfect": 4, "Split": 12}
    return Experiment(CLUSTERS_LABEL, range(1, 25), 3, scene, position=log_scale(1, 24), shortcuts=shortcuts)


def relabelling() -> Experiment:
    classes, clusters = np.repeat(np.arange(3), 6), np.repeat(np.arange(3), [5, 6, 7])
    labellings = ["".join(order) for order in permutations("ABC")]

    def scene(index: float) -> Scene:
        names = labellings[int(index)]
        relabelled = np.array(["ABC".index(letter) for letter in names])[clusters]
        table = contingency_from_labels(classes, relabelled)
        accuracy = metrics.accuracy_score(classes, relabelled)
        pictures = [
            cluster_picture(classes, clusters, names),
            contingency_picture(table.dense(), "Relabelling the clusters only reorders the columns."),
        ]
        steps = (fraction("diagonal", "rows"), fraction(f"{18 * accuracy:.0f}", "18"))
        sentence = (
            f"No row has moved. With these labels accuracy is {accuracy:.0%}, but NMI is {nmi(table):.3f} "
            "with any labels."
        )
        return Scene(
            pictures, [_nmi_formula(table), Formula("accuracy", "Accuracy", accuracy, steps)], sentence
        )

    return Experiment("Cluster labels", range(6), 0, scene, lambda index: " ".join(labellings[int(index)]))


LESSON = Lesson(
    [
        Step(
            "Entropy",
            "Entropy (H) measures the uncertainty about a random row's class. Below, p is each class's "
            "proportion. With natural logarithms (ln), the unit is the nat.",
            class_entropy,
        ),
        Step(
            "Mutual information",
            "The conditional entropy, H(classes | clusters), is the uncertainty that remains once you know a "
            "row's cluster. Mutual information (MI) is the reduction in uncertainty. Splitting clusters "
            "never lowers MI, so normalised mutual information (NMI) divides it by the arithmetic mean of "
            "H(classes) and H(clusters).",
            split_and_merge,
            DataRequirement(
                f"This step needs clustering data with at least 2 true classes and at most {MAX_CLUSTERS} "
                "clusters.",
                "wine",
                _read_contingency,
            ),
            data_note="Away from “Original”, the slider merges the smallest clusters or splits each evenly.",
        ),
        Step(
            "Cluster labels are arbitrary",
            "A clustering algorithm labels its clusters arbitrarily. Try all six ways to label these three. "
            "Accuracy assumes that A means circles, B squares and C triangles. NMI depends only on which "
            "rows are grouped together, so it is permutation invariant.",
            relabelling,
        ),
    ],
    "Comparing NMI values that were normalised differently. NMI divides MI by a mean of the class entropy "
    "and the cluster entropy, not by a cross-entropy. Libraries differ on which mean, so state it. Like "
    "scikit-learn, Breakeven uses the arithmetic mean.",
    [
        Question(
            "A clustering is perfect. You split every cluster into two equal halves. What happens?",
            ("MI and NMI both fall", "MI is unchanged and NMI falls", "MI rises and NMI is unchanged"),
            "MI is unchanged and NMI falls",
            "The cluster still determines the class. But the cluster entropy has grown by ln 2, and it is in "
            "NMI's denominator.",
        ),
        Question(
            "You put every row in one cluster. What is the MI?",
            ("0", "The entropy of the classes", "1"),
            "0",
            "Every row has the same cluster, so knowing it tells you nothing about the class.",
        ),
    ],
    [shared_information],
)
