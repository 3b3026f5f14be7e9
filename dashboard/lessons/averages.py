"""Macro, micro and weighted averages; one label a row against several; and mAP."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

import metrics
from dashboard import phrases
from dashboard.display import formatting, theme
from dashboard.display.charts.scores import HANDLE
from dashboard.evaluation import Evaluation
from dashboard.lessons.exercises.classes import two_averages
from dashboard.lessons.kit.drawing import bars, dots, knob, label, lines, on_track
from dashboard.lessons.kit.formulas import Formula, cells, f1_fraction, fraction, spaced, term
from dashboard.lessons.kit.lesson import DataRequirement, Experiment, Lesson, Picture, Question, Scene, Step
from dashboard.lessons.kit.outcomes import outcome
from metrics.class_counts import F1, ClassCounts, macro, micro, per_class, weighted
from metrics.contingency import Contingency

AVERAGES = {"Macro": (macro, theme.BEP), "Micro": (micro, theme.INK), "Weighted": (weighted, theme.series(4))}
TOPICS = ("sport", "money", "travel", "health")


class Classes(NamedTuple):
    counts: ClassCounts
    names: Sequence[str]


def _classes(evaluation: Evaluation) -> Classes | None:
    if not (evaluation.task.one_vs_rest and Contingency in evaluation.summaries):
        return None
    counts = evaluation.summary(Contingency).class_counts
    kept = np.flatnonzero(counts.present)
    fits = len(kept) > 1 and counts.tp.any()
    return Classes(counts.take(kept), [evaluation.classes[i] for i in kept]) if fits else None


_ANIMALS = np.repeat([0, 1, 2], [40, 15, 5])
ANIMALS = Classes(Contingency.of(_ANIMALS, _ANIMALS, 3, 3).class_counts, ("cat", "dog", "fox"))


def _mosaic(counts: ClassCounts, names: Sequence[str], spoiled: int) -> Picture:
    edges, scores = (
        np.append(0, np.cumsum(counts.positives)) / counts.positives.sum(),
        per_class(counts, F1, 0),
    )
    middles, named = (edges[:-1] + edges[1:]) / 2, np.flatnonzero(np.diff(edges) > 0.07).tolist()
    # The spoiled class may be too narrow for a tick, so it is named above the bars.
    middle = middles[spoiled]
    side = "top right" if middle < 0.3 else "top left" if middle > 0.7 else "top center"
    pointer = [
        theme.guide([middle] * 2, [scores[spoiled], 1.02], theme.INK),
        label(middle, 1.05, f"spoiled: <b>{theme.literal(names[spoiled], 16)}</b>", side),
    ]
    gaps = np.minimum(np.diff(edges) / 4, 0.004)
    blocks = [
        theme.box(edges[i], edges[i + 1] - gaps[i], 0, scores[i], theme.faded(theme.series(i), 0.75))
        for i in range(len(names))
    ]
    ticks = {
        "tickvals": middles[named],
        "ticktext": [theme.literal(names[i], 8) for i in named],
        "tickangle": 0,
    }
    layout = theme.layout(
        theme.bare_axis(0, 1, title="Width is the number of rows", **ticks),
        theme.unit_axis("F1", range=[-0.02, 1.12]),
    )
    data = [*blocks, *pointer, knob(middle, scores[spoiled], theme.INK)]
    return Picture(
        "F1 of each class",
        "Macro reads the heights; weighted reads the area.",
        data,
        layout,
        310,
        y=scores[spoiled],
    )


def _spoil(classes: Classes, *, small: bool) -> Experiment:
    """Rows that were right become the next class in size, or the largest."""
    start, names = classes
    by_size = np.argsort(start.positives, kind="stable").tolist()
    scoring = [i for i in by_size if start.tp[i]]
    spoiled = scoring[0 if small else -1]
    taker, right = next(i for i in reversed(by_size) if i != spoiled), float(start.tp[spoiled])
    countable = right <= 40 and right.is_integer()
    moved = np.unique(np.linspace(0, right, 41).round(0 if right.is_integer() else 6)).tolist()
    lost, gained = (np.arange(len(names)) == i for i in (spoiled, taker))
    every = [
        ClassCounts(start.tp - n * lost, start.fp + n * gained, start.fn + n * lost, start.tn - n * gained)
        for n in moved
    ]
    series = {
        name: (colour, [average(each, F1) for each in every]) for name, (average, colour) in AVERAGES.items()
    }
    axes = theme.axis("Rows spoiled", range=[0, right]), theme.unit_axis("")
    trend = lines(
        "The three averages", "The steeper the line, the more that average cares.", axes, moved, series, 310
    )
    victim, other = phrases.clipped(names[spoiled]), phrases.clipped(names[taker])

    def strip(wrong: float) -> Picture:
        is_wrong, colour = np.arange(right) < wrong, theme.series(spoiled)
        rows = dots(
            (np.arange(right) + 0.5) / right,
            [0] * int(right),
            np.where(is_wrong, theme.FN, colour),
            np.where(is_wrong, "x", "circle"),
            16 if right < 20 else 9,
        )
        return Picture(
            "Rows",
            f"Each dot is one “{victim}”. A cross is now called “{other}”.",
            [rows],
            on_track((-1, 1)),
            26,
            x=HANDLE,
        )

    def scene(wrong: float) -> Scene:
        at = moved.index(wrong)
        counts, now = every[at], {name: values[at] for name, (_, values) in series.items()}
        scores, pooled = (
            [term(f"{f:.2f}", theme.series(i)) for i, f in enumerate(per_class(counts, F1, 0))],
            counts.pooled(),
        )
        sized = [
            spaced(f"{formatting.count(size)} ×", score)
            for size, score in zip(counts.positives, scores, strict=True)
        ]
        plus, few = spaced(" + ").join, len(names) <= 3
        workings = {
            "Macro": fraction(plus(scores) if few else "sum of the F1s", str(len(names))),
            "Micro": f1_fraction(pooled),
            "Weighted": fraction(
                plus(sized) if few else "sum of rows × F1", formatting.count(pooled.positives)
            ),
        }
        falls = {name: values[0] - now[name] for name, (_, values) in series.items()}
        return Scene(
            [_mosaic(counts, names, spoiled), trend(at)],
            [
                Formula(f"f1_{name.lower()}", name, now[name], (workings[name],), AVERAGES[name][1])
                for name in AVERAGES
            ],
            f"Spoiling {formatting.counted(wrong)} of “{victim}”, "
            f"{formatting.percent(wrong / pooled.positives)} of all rows, takes "
            f"{falls['Macro']:z.3f} off macro F1 and {falls['Micro']:z.3f} off micro F1."
            if wrong
            else f"No row of “{victim}” is spoiled yet.",
            strip(wrong) if countable else None,
        )

    return Experiment("Rows spoiled", moved, moved[len(moved) // 2], scene)


def small_class(classes: Classes = ANIMALS) -> Experiment:
    return _spoil(classes, small=True)


def large_class(classes: Classes = ANIMALS) -> Experiment:
    return _spoil(classes, small=False)


def _by_topic(topics: Sequence[str], x: theme.Figure) -> theme.Figure:
    names = theme.bare_axis(len(topics) - 0.4, -0.6, tickvals=list(range(len(topics))), ticktext=topics)
    return theme.layout(x, names)


def several_labels() -> Experiment:
    truth = np.array(
        [[mark == "x" for mark in line] for line in ("xx.x..x.x.", "x.xx.x..xx", ".xx.xx.x.x", "x..xx.xxx.")]
    ).T
    slips = np.array([1, 1, 2, 2, 3, 0, 3, 0, 1, 3])
    article, topic = np.indices(truth.shape).reshape(2, -1)

    def scene(slipped: float) -> Scene:
        predicted, some = truth.copy(), np.arange(int(slipped))
        predicted[some, slips[some]] ^= True
        kinds = [*map(outcome, truth.ravel(), predicted.ravel())]
        shapes = {"tp": "circle", "fn": "x", "fp": "square", "tn": "circle"}
        colours = [theme.LINE if kind == "tn" else theme.OUTCOMES[kind] for kind in kinds]
        data = [
            theme.box(0.5, slipped + 0.5, -0.5, 3.5, theme.faded(theme.FN, 0.08)),
            dots(article + 1, topic, colours, [shapes[kind] for kind in kinds], 16),
        ]
        caption = "Blue is a right tag, a cross a missed tag, and a square a false one."
        layout = _by_topic(
            TOPICS, theme.bare_axis(0.5, 10.5, title="Article", tickvals=list(range(1, 11)), tickangle=0)
        )
        pooled, exact = ClassCounts.of(truth, predicted).pooled(), metrics.accuracy_score(truth, predicted)
        pooled_f1 = metrics.f1_score(truth, predicted, average="micro")
        picture = Picture("Ten articles, four topics", caption, data, layout, x=slipped + 0.5)
        wholly_right = (fraction("wholly right", "articles"), fraction(f"{10 - slipped:g}", "10"))
        loss = metrics.hamming_loss(truth, predicted)
        formulas = [
            Formula("accuracy", "Accuracy", exact, wholly_right),
            Formula("f1_micro", "Micro F1", pooled_f1, (f1_fraction(pooled),)),
            Formula("hamming_loss", "Hamming loss", loss, (fraction(cells("fp fn", pooled), "40"),)),
        ]
        sentence = (
            f"{exact:.0%} of the articles have exactly the right tags. Micro F1 gives credit tag by tag, "
            f"and is {pooled_f1:.3f}."
        )
        return Scene([picture], formulas, sentence)

    return Experiment("Articles with a slip", range(11), 4, scene)


def mean_ap() -> Experiment:
    ranks = np.arange(1, 17)
    fixed = [np.isin(ranks, [1, 2, 3, 4, 6, 7, 8, 11]), np.isin(ranks, [1, 2, 4, 5, 9])]

    def scene(rank: float) -> Scene:
        truth = np.array([*fixed, ranks == rank])
        scores = np.tile(-ranks, (3, 1)).T
        each = metrics.average_precision_score(truth.T, scores, average=None)
        mean, colours = (
            metrics.average_precision_score(truth.T, scores, average="macro"),
            [*map(theme.series, range(3))],
        )
        data = [
            dots(ranks, [i] * len(ranks), np.where(truth[i], colours[i], theme.LINE), size=15)
            for i in range(3)
        ]
        layout = _by_topic(
            TOPICS[:3],
            theme.bare_axis(0.4, 16.6, title="Rank by the topic's score", tickvals=[1, 4, 8, 12, 16]),
        )
        terms = spaced(" + ").join(
            term(f"{ap:.2f}", colour) for ap, colour in zip(each, colours, strict=True)
        )
        caption = "Coloured articles truly have the topic. Drag the last."
        areas = [*zip(TOPICS, each, colours, strict=False), ("mAP", mean, theme.BEP)]
        pictures = [
            Picture("A ranking for each topic", caption, [*data, knob(rank, 2, colours[2])], layout, x=rank),
            bars("Average precision", "Each topic counts once, however rare.", areas),
        ]
        formulas = [
            Formula("average_precision", "AP of travel", each[2], (fraction("1", f"{rank:g}"),), colours[2]),
            Formula("mean_average_precision", "mAP", mean, (fraction(terms, "3"),), theme.BEP),
        ]
        sentence = (
            f"The only travel article is ranked {rank:g} of 16. That one article decides a third of the mAP."
        )
        return Scene(pictures, formulas, sentence)

    return Experiment("Rank of the article", ranks.tolist(), 3, scene)


SEVERAL_CLASSES = DataRequirement(
    "three or more classes, one to a row, with some rows right", "digits", _classes
)
LESSON = Lesson(
    [
        Step(
            "Spoil a small class",
            "Macro F1 gives each class one vote. Micro pools the counts, so each row has one vote. "
            "Weighted counts each class's F1 by its rows. Get the smallest class wrong, and see which of "
            "them notices.",
            small_class,
            SEVERAL_CLASSES,
            "A model starts out right about 40 cats, 15 dogs and 5 foxes.",
            altered="The slider turns right answers into wrong ones, in the smallest class that has any. "
            "At 0, the numbers are your own.",
        ),
        Step(
            "Spoil a large class",
            "Get the largest class wrong, and compare the slopes. Micro and weighted follow the rows, and "
            "no class has more of them.",
            large_class,
            SEVERAL_CLASSES,
            "Here are the same sixty animals.",
            altered="The slider turns right answers into wrong ones, in the largest class that has any. At "
            "0, the numbers are your own.",
        ),
        Step(
            "Multiclass or multilabel",
            "With one label a row, each error is one FP and one FN, so micro F1 is just accuracy. With any "
            "number of labels a row, the two part: accuracy needs every tag right. Add one slip to each "
            "article in turn.",
            several_labels,
        ),
        Step(
            "mAP",
            "With scores, each label ranks the rows and has its own average precision (AP). Their "
            "arithmetic mean is the mean average precision (mAP): a macro average that needs no threshold.",
            mean_ap,
        ),
    ],
    "Saying that micro F1 is accuracy. That holds only when each row has exactly one label. And “F1” alone "
    "is not a result for several classes: say which average it is.",
    [
        Question(
            "All five foxes are called cats, and the other 55 animals are right. Which F1 is lowest?",
            ("Macro", "Micro", "Weighted"),
            "Macro",
            "The foxes' F1 of 0 is a third of the macro vote, which falls to 0.647. Micro is still 0.917.",
        ),
        Question(
            "Every article has one of its four tags wrong. What is the accuracy?",
            ("0", "0.25", "0.75"),
            "0",
            "No article is wholly right. The Hamming loss, which counts tag by tag, is only 0.25.",
        ),
    ],
    [two_averages],
)
