"""The Rand index by counting pairs, and its adjustment for chance."""

from collections import Counter
from itertools import combinations

import numpy as np

from dashboard.display import formatting, theme
from dashboard.evaluation import Evaluation
from dashboard.evaluation.cautions import class_sizes
from dashboard.lessons.exercises.classes import pairs_behind_ari
from dashboard.lessons.kit.drawing import bare, bars, lines
from dashboard.lessons.kit.formulas import Formula, count_formula, fraction, spaced, term
from dashboard.lessons.kit.lesson import DataRequirement, Experiment, Lesson, Picture, Question, Scene, Step
from dashboard.lessons.kit.partitions import boxes, class_dots, count_table, table_of, table_of_counts
from metrics.clustering import Pairs, ari, nmi, pairs, rand
from metrics.contingency import Contingency
from metrics.counts import Counts

# The textbook table, whose pair sums are 7, 13, 14 and 45.
CLASSES = np.array([0, 1, 0, 1, 1, 1, 2, 2, 2, 2])
CLUSTERS = np.array([0, 0, 1, 1, 1, 2, 2, 2, 2, 2])
BOTH, CLASS, CLUSTER, NEITHER = theme.BEP, theme.FN, theme.FP, theme.TN
KINDS = {
    (True, True): (BOTH, "shares a class and a cluster: they agree"),
    (True, False): (CLASS, "shares a class but not a cluster: they disagree"),
    (False, True): (CLUSTER, "shares a cluster but not a class: they disagree"),
    (False, False): (NEITHER, "shares neither: they agree"),
}


def _pairs(table: Contingency) -> Pairs:
    counted = pairs(table)
    assert counted is not None
    return counted


def counting() -> Experiment:
    every = list(combinations(range(10), 2))
    kinds = [(bool(CLASSES[a] == CLASSES[b]), bool(CLUSTERS[a] == CLUSTERS[b])) for a, b in every]
    angles = (np.arange(10) + 0.5 * CLUSTERS) * 2 * np.pi / 11.5
    x, y = np.sin(angles), np.cos(angles)
    arcs, band = [], {"color": theme.faded(theme.MUTED, 0.18), "width": 36, "simplify": False}
    for cluster, name in enumerate("ABC"):
        along = np.linspace(
            angles[cluster == CLUSTERS].min() - 0.17, angles[cluster == CLUSTERS].max() + 0.17, 30
        )
        arcs += [
            theme.trace(np.sin(along), np.cos(along), "lines", line=band),
            theme.words([1.24 * np.sin(along.mean())], [1.24 * np.cos(along.mean())], [name], size=16),
        ]

    def scene(checked: float) -> Scene:
        done = int(checked)
        ends, seen = [(x[a], y[a], x[b], y[b]) for a, b in every[:done]], Counter(kinds[:done])
        chords = [
            theme.segments(
                [end for end, each in zip(ends, kinds, strict=False) if each == kind],
                theme.faded(colour, 0.9 if any(kind) else 0.35),
                2.5 if any(kind) else 1,
            )
            for kind, (colour, _) in KINDS.items()
        ]
        colour, reading = KINDS[kinds[done - 1]]
        data = [
            *arcs,
            *chords,
            theme.segments(ends[-1:], colour, 7),
            class_dots(x.tolist(), y.tolist(), CLASSES, 20),
        ]
        both, only_class, only_cluster, neither = (
            term(seen[kind], colour) for kind, (colour, _) in KINDS.items()
        )
        agreed = seen[True, True] + seen[False, False]
        caption = "A shape is a class, and a grey band a cluster."
        ring = Picture("Ten rows make 45 pairs", caption, data, bare((-1.35, 1.35), (-1.35, 1.35)), None)
        together = seen[True, True]
        same_class, same_cluster = together + seen[True, False], together + seen[False, True]
        share = (fraction("agreed", "checked"), fraction(spaced(both, "+", neither), str(done)))
        formulas = [
            count_formula("both", "Together in both", together, (), BOTH),
            count_formula("true", "Same class", same_class, (spaced(both, "+", only_class),), CLASS),
            count_formula(
                "predicted", "Same cluster", same_cluster, (spaced(both, "+", only_cluster),), CLUSTER
            ),
            Formula("rand", "Rand index so far", agreed / done, share),
        ]
        so_far = f"So far the classes and the clusters agree on {formatting.counted(agreed, 'pair')}."
        return Scene([ring], formulas, f"Pair {done} of 45 {reading}. {so_far}")

    return Experiment("Pairs checked", range(1, 46), 18, scene, jumps={"All 45": 45})


def adjusting() -> Experiment:
    moves = {1: (1, 1), 2: (2, 0), 3: (5, 1), -1: (9, 0), -2: (8, 1)}

    def scene(fixed: float) -> Scene:
        clusters = CLUSTERS.copy()
        for step, (moved, cluster) in moves.items():
            if 0 < step <= fixed or fixed <= step < 0:
                clusters[moved] = cluster
        table = table_of(CLASSES, clusters)
        counted = _pairs(table)
        both, true, predicted = (
            term(counted.both, BOTH),
            term(counted.true, CLASS),
            term(counted.predicted, CLUSTER),
        )
        chance, most = f"{counted.expected:.2f}", counted.maximum
        cells = count_table(table.dense(), "A cell or a sum of n rows holds n(n − 1)/2 pairs.")
        by_chance = fraction(spaced(true, "×", predicted), str(counted.total))
        formulas = [
            Formula("expected", "By chance", counted.expected, (by_chance,), write="{:.2f}".format),
            count_formula("most", "At most", most, (fraction(spaced(true, "+", predicted), "2"),)),
            Formula("ari", "ARI", ari(table), (fraction(spaced(both, "−", chance), f"{most:g} − {chance}"),)),
        ]
        sentence = (
            f"{counted.both} pairs are together in both. {counted.true} share a class and "
            f"{counted.predicted} a cluster, out of {counted.total}, so chance alone would put {chance} "
            "together."
        )
        return Scene([boxes(CLASSES, clusters, "ABC"), cells], formulas, sentence)

    return Experiment("Rows put right", range(-2, 4), 0, scene, jumps={"Worked table": 0, "Perfect": 3})


def _class_sizes(evaluation: Evaluation) -> np.ndarray | None:
    if evaluation.summaries.keys().isdisjoint([Counts, Contingency]):
        return None
    sizes = class_sizes(evaluation.predictions).round().astype(int)
    return sizes[sizes > 0] if 1 < np.count_nonzero(sizes) <= 1000 else None


def at_random(given: np.ndarray | None = None) -> Experiment:
    sizes = np.full(10, 20) if given is None else given
    counts, random = [*range(2, 20), *range(20, 101, 4)], np.random.default_rng(0)
    tables = [table_of_counts(random.multinomial(sizes, [1 / count] * count)) for count in counts]
    scores = {"Rand index": (theme.series(1), rand), "NMI": (theme.series(2), nmi), "ARI": (BOTH, ari)}
    series = {name: (colour, [*map(score, tables)]) for name, (colour, score) in scores.items()}
    axes = theme.axis("Random clusters", range=[0, 102]), theme.unit_axis("", range=[-0.08, 1.02])
    trend = lines(
        "Scores of pure noise", "On average, ARI is 0 for any number of clusters.", axes, counts, series
    )

    def scene(count: float) -> Scene:
        at = counts.index(int(count))
        counted, now = (
            _pairs(tables[at]),
            [(name, values[at], colour) for name, (colour, values) in series.items()],
        )
        agreed = fraction(
            spaced(term(counted.both, BOTH), "+", term(counted.neither, NEITHER)), f"{counted.total:,}"
        )
        chance, most = f"{counted.expected:,.1f}", formatting.count(counted.maximum)
        pictures = [trend(at), bars("At this many clusters", "Adjusted for chance, noise scores 0.", now)]
        beyond_chance = fraction(spaced(term(counted.both, BOTH), "−", chance), f"{most} − {chance}")
        formulas = [
            Formula("rand", "Rand", now[0][1], (agreed,), now[0][2]),
            Formula("nmi", "NMI", now[1][1], colour=now[1][2]),
            Formula("ari", "ARI", now[2][1], (beyond_chance,), BOTH),
        ]
        sentence = (
            f"These {count:g} clusters know nothing. Yet they agree with the classes on "
            f"{formatting.percent(now[0][1])} of the pairs, and NMI is {formatting.number(now[1][1])}."
        )
        return Scene(pictures, formulas, sentence)

    return Experiment("Random clusters", counts, 20, scene)


LESSON = Lesson(
    [
        Step(
            "Count the pairs",
            "Take each pair of rows and ask: same class? same cluster? Where the two answers match, the "
            "clustering has that pair right. The Rand index is the share of such pairs. Check all 45.",
            counting,
        ),
        Step(
            "Adjust for chance",
            "Some pairs land together by chance. The adjusted Rand index (ARI) counts the pairs that are "
            "together in both, on a scale where chance is 0 and the most there could be is 1. Put rows "
            "right, or make it worse.",
            adjusting,
        ),
        Step(
            "Random clusters",
            "Deal the rows into clusters at random. More clusters raise NMI. With many classes of like "
            "size they raise the Rand index too, since most pairs are then apart in both.",
            at_random,
            DataRequirement("a true class for each row, from 2 to 1,000 classes", "wine", _class_sizes),
            "Here are 200 rows in ten equal classes.",
            altered="Only the sizes of its classes are used. The clusters are dealt at random, and are not "
            "your model's.",
        ),
    ],
    "Giving ARI's range as −1 to 1, or as 0 to 1. It is 0 for chance and 1 for a perfect match, and its "
    "lowest possible value is −0.5.",
    [
        Question(
            "You try 5 clusters and 50. Which score can you compare between the two?",
            ("NMI", "The Rand index", "ARI"),
            "ARI",
            "The other two would prefer 50 even if both clusterings were noise. ARI is near 0 for noise at "
            "either size.",
        ),
        Question(
            "Four rows have the classes a, a, b, b and the clusters 1, 2, 1, 2. What is the ARI?",
            ("0", "−0.5", "−1"),
            "−0.5",
            "No pair is together in both, where chance gives 2 × 2 / 6. So ARI is (0 − 2/3) / (2 − 2/3), the "
            "lowest there is.",
        ),
    ],
    [pairs_behind_ari],
)
