"""The Rand index, computed by counting pairs, and its adjustment for chance."""

from collections import Counter
from itertools import combinations

import numpy as np

from dashboard.display import formatting, theme
from dashboard.evaluation import Evaluation
from dashboard.evaluation.cautions import class_sizes
from dashboard.lessons.exercises.classes import pairs_behind_ari
from dashboard.lessons.kit.drawing import axisless_layout, bar_picture, line_picture
from dashboard.lessons.kit.formulas import Formula, count_formula, fraction, spaced, term
from dashboard.lessons.kit.lesson import DataRequirement, Experiment, Lesson, Picture, Question, Scene, Step
from dashboard.lessons.kit.partitions import (
    class_dots,
    cluster_picture,
    contingency_from_counts,
    contingency_from_labels,
    contingency_picture,
)
from metrics.clustering import Pairs, ari, nmi, pairs, rand
from metrics.contingency import Contingency
from metrics.counts import Counts

# This is the textbook example, whose pair counts are 7, 13, 14 and 45.
CLASSES = np.array([0, 1, 0, 1, 1, 1, 2, 2, 2, 2])
CLUSTERS = np.array([0, 0, 1, 1, 1, 2, 2, 2, 2, 2])
BOTH, CLASS, CLUSTER, NEITHER = theme.BEP, theme.FN, theme.FP, theme.TN
PAIR_TYPES = {
    (True, True): (BOTH, "Pair {number} has the same class and the same cluster: an agreement."),
    (True, False): (CLASS, "Pair {number} has the same class but different clusters: a disagreement."),
    (False, True): (CLUSTER, "Pair {number} has different classes but the same cluster: a disagreement."),
    (False, False): (NEITHER, "Pair {number} has different classes and different clusters: an agreement."),
}
"""Each type of pair, keyed by (same class, same cluster), has a colour and a description."""


def _pair_counts(table: Contingency) -> Pairs:
    counts = pairs(table)
    assert counts is not None
    return counts


def rand_index() -> Experiment:
    all_pairs = list(combinations(range(10), 2))
    pair_types = [(bool(CLASSES[a] == CLASSES[b]), bool(CLUSTERS[a] == CLUSTERS[b])) for a, b in all_pairs]
    angles = (np.arange(10) + 0.5 * CLUSTERS) * 2 * np.pi / 11.5
    x, y = np.sin(angles), np.cos(angles)
    arcs, band = [], {"color": theme.faded(theme.MUTED, 0.18), "width": 36, "simplify": False}
    for cluster, name in enumerate("ABC"):
        members = angles[cluster == CLUSTERS]
        arc = np.linspace(members.min() - 0.17, members.max() + 0.17, 30)
        arcs += [
            theme.trace(np.sin(arc), np.cos(arc), "lines", line=band),
            theme.text_labels([1.24 * np.sin(arc.mean())], [1.24 * np.cos(arc.mean())], [name], size=16),
        ]
    layout = axisless_layout((-1.35, 1.35), (-1.35, 1.35))

    def scene(value: float) -> Scene:
        checked = int(value)
        lines = [(x[a], y[a], x[b], y[b]) for a, b in all_pairs[:checked]]
        counts = Counter(pair_types[:checked])
        chords = [
            theme.segments(
                [line for line, line_type in zip(lines, pair_types, strict=False) if line_type == pair_type],
                theme.faded(colour, 0.9 if any(pair_type) else 0.35),
                2.5 if any(pair_type) else 1,
            )
            for pair_type, (colour, _) in PAIR_TYPES.items()
        ]
        colour, description = PAIR_TYPES[pair_types[checked - 1]]
        data = [
            *arcs,
            *chords,
            theme.segments(lines[-1:], colour, 7),
            class_dots(x.tolist(), y.tolist(), CLASSES, 20),
        ]
        both, only_class, only_cluster, neither = (
            term(counts[pair_type], colour) for pair_type, (colour, _) in PAIR_TYPES.items()
        )
        together, agreements = counts[True, True], counts[True, True] + counts[False, False]
        same_class, same_cluster = together + counts[True, False], together + counts[False, True]
        rand_steps = (fraction("agreements", "pairs"), fraction(spaced(both, "+", neither), str(checked)))
        formulas = [
            count_formula("both", "Same class and cluster", together, (), BOTH),
            count_formula("true", "Same class", same_class, (spaced(both, "+", only_class),), CLASS),
            count_formula(
                "predicted", "Same cluster", same_cluster, (spaced(both, "+", only_cluster),), CLUSTER
            ),
            Formula("rand", "Rand index so far", agreements / checked, rand_steps),
        ]
        caption = "Each shape is a true class, and each grey band a cluster."
        sentence = f"{description.format(number=checked)} Agreements so far: {agreements} of {checked}."
        return Scene([Picture("10 rows make 45 pairs", caption, data, layout, None)], formulas, sentence)

    return Experiment("Pairs checked", range(1, 46), 18, scene, shortcuts={"All 45": 45})


def adjustment_for_chance() -> Experiment:
    moves = {1: (1, 1), 2: (2, 0), 3: (5, 1), -1: (9, 0), -2: (8, 1)}

    def scene(corrections: float) -> Scene:
        clusters = CLUSTERS.copy()
        for step, (row, cluster) in moves.items():
            if 0 < step <= corrections or corrections <= step < 0:
                clusters[row] = cluster
        table = contingency_from_labels(CLASSES, clusters)
        counts = _pair_counts(table)
        both, true, predicted = (
            term(counts.both, BOTH),
            term(counts.true, CLASS),
            term(counts.predicted, CLUSTER),
        )
        expected, maximum = f"{counts.expected:.2f}", counts.maximum
        expected_step = fraction(spaced(true, "×", predicted), str(counts.total))
        ari_step = fraction(spaced(both, "−", expected), f"{maximum:g} − {expected}")
        formulas = [
            Formula("expected", "Expected", counts.expected, (expected_step,), format_value="{:.2f}".format),
            count_formula("maximum", "Maximum", maximum, (fraction(spaced(true, "+", predicted), "2"),)),
            Formula("ari", "ARI", ari(table), (ari_step,)),
        ]
        sentence = (
            f"Of {counts.total} pairs, {counts.true} share a class, {counts.predicted} share a cluster and "
            f"{counts.both} share both. By chance alone, {expected} would share both on average."
        )
        pictures = [
            cluster_picture(CLASSES, clusters, "ABC"),
            contingency_picture(table.dense(), "A cell or a total of n rows contains n(n − 1)/2 pairs."),
        ]
        return Scene(pictures, formulas, sentence)

    shortcuts = {"Original": 0, "Perfect": 3}
    return Experiment("Misplaced rows fixed", range(-2, 4), 0, scene, shortcuts=shortcuts)


def _read_class_sizes(evaluation: Evaluation) -> np.ndarray | None:
    if evaluation.summaries.keys().isdisjoint([Counts, Contingency]):
        return None
    sizes = class_sizes(evaluation.predictions).round().astype(int)
    return sizes[sizes > 0] if 1 < np.count_nonzero(sizes) <= 1000 else None


def random_clusters(data: np.ndarray | None = None) -> Experiment:
    sizes = np.full(10, 20) if data is None else data
    cluster_counts, random = [*range(2, 20), *range(20, 101, 4)], np.random.default_rng(0)
    tables = [contingency_from_counts(random.multinomial(sizes, [1 / k] * k)) for k in cluster_counts]
    scorers = {"Rand index": (theme.series(1), rand), "NMI": (theme.series(2), nmi), "ARI": (BOTH, ari)}
    series = {name: (colour, [*map(scorer, tables)]) for name, (colour, scorer) in scorers.items()}
    trend = line_picture(
        "Metrics of random clusterings",
        "On average, ARI is 0 for any number of clusters.",
        (theme.axis("Number of clusters", range=[0, 102]), theme.unit_axis("", range=[-0.08, 1.02])),
        cluster_counts,
        series,
    )

    def scene(k: float) -> Scene:
        index = cluster_counts.index(int(k))
        counts = _pair_counts(tables[index])
        bars = [(name, values[index], colour) for name, (colour, values) in series.items()]
        (_, rand_value, rand_colour), (_, nmi_value, nmi_colour), (_, ari_value, _) = bars
        both = term(counts.both, BOTH)
        expected, maximum = f"{counts.expected:,.1f}", formatting.count(counts.maximum)
        rand_step = fraction(spaced(both, "+", term(counts.neither, NEITHER)), f"{counts.total:,}")
        ari_step = fraction(spaced(both, "−", expected), f"{maximum} − {expected}")
        formulas = [
            Formula("rand", "Rand index", rand_value, (rand_step,), rand_colour),
            Formula("nmi", "NMI", nmi_value, colour=nmi_colour),
            Formula("ari", "ARI", ari_value, (ari_step,), BOTH),
        ]
        current = bar_picture(
            "At this number of clusters", "A metric adjusted for chance stays near 0.", bars
        )
        sentence = (
            f"These {k:g} clusters are random. Yet they agree with the classes on "
            f"{formatting.percent(rand_value)} of the pairs, and NMI is {formatting.number(nmi_value)}."
        )
        return Scene([trend(index), current], formulas, sentence)

    return Experiment("Number of random clusters", cluster_counts, 20, scene)


LESSON = Lesson(
    [
        Step(
            "The Rand index",
            "A pair of rows is an agreement if it shares both a true class and a cluster, or shares neither. "
            "The Rand index is the fraction of pairs that are agreements.",
            rand_index,
        ),
        Step(
            "Adjusting for chance",
            "Even random clusters put some pairs together correctly. The adjusted Rand index (ARI) counts "
            "the pairs that share both a class and a cluster, and rescales that count: (count − expected) / "
            "(maximum − expected). Chance scores 0 and a perfect match 1. Below 0, the slider misplaces "
            "more rows.",
            adjustment_for_chance,
        ),
        Step(
            "Random clusters",
            "Assign the rows to clusters at random. More clusters raise normalised mutual information (NMI). "
            "With many classes of similar size they also raise the Rand index, because most pairs then "
            "differ in both class and cluster.",
            random_clusters,
            DataRequirement(
                "This step needs one true class per row, and 2 to 1,000 classes.", "wine", _read_class_sizes
            ),
            "Here are 200 rows in 10 equal classes.",
            "This step uses only the class sizes. The clusters are random, not the model's.",
        ),
    ],
    "Giving ARI's range as −1 to 1, or as 0 to 1. It is 0 for chance and 1 for a perfect match, and its "
    "lowest possible value is −0.5.",
    [
        Question(
            "You try 5 clusters and then 50. Which metric compares the two results fairly?",
            ("NMI", "The Rand index", "ARI"),
            "ARI",
            "The other two would prefer 50 clusters even if both clusterings were random. ARI is near 0 for "
            "a random clustering of any size.",
        ),
        Question(
            "Four rows have the classes a, a, b, b and the clusters 1, 2, 1, 2. What is the ARI?",
            ("0", "−0.5", "−1"),
            "−0.5",
            "No pair shares both a class and a cluster, and the expected count is 2 × 2 / 6. So ARI is "
            "(0 − 2/3) / (2 − 2/3), its lowest possible value.",
        ),
    ],
    [pairs_behind_ari],
)
