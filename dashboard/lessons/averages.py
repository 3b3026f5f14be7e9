"""Macro, micro and weighted averages, multilabel metrics, and mean average precision."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

import metrics
from dashboard import phrases
from dashboard.display import formatting, theme
from dashboard.display.charts.scores import HANDLE
from dashboard.evaluation import Evaluation
from dashboard.lessons.exercises.classes import two_averages
from dashboard.lessons.kit.drawing import bar_picture, dots, drag_handle, label, line_picture, strip_layout
from dashboard.lessons.kit.formulas import Formula, cell_sum, f1_fraction, fraction, spaced, term
from dashboard.lessons.kit.lesson import DataRequirement, Experiment, Lesson, Picture, Question, Scene, Step
from dashboard.lessons.kit.outcomes import outcome
from metrics.class_counts import F1, ClassCounts, macro, micro, per_class, weighted
from metrics.contingency import Contingency

AVERAGES = {"Macro": (macro, theme.BEP), "Micro": (micro, theme.INK), "Weighted": (weighted, theme.series(4))}
TOPICS = ("sport", "money", "travel", "health")


class NamedClassCounts(NamedTuple):
    counts: ClassCounts
    names: Sequence[str]


def _read_classes(evaluation: Evaluation) -> NamedClassCounts | None:
    if not (evaluation.task.one_vs_rest and Contingency in evaluation.summaries):
        return None
    counts = evaluation.summary(Contingency).class_counts
    present = np.flatnonzero(counts.present)
    if len(present) < 2 or not counts.tp.any():
        return None
    return NamedClassCounts(counts.take(present), [evaluation.classes[i] for i in present])


_LABELS = np.repeat([0, 1, 2], [40, 15, 5])
ANIMALS = NamedClassCounts(Contingency.of(_LABELS, _LABELS, 3, 3).class_counts, ("cat", "dog", "fox"))


def _per_class_picture(counts: ClassCounts, names: Sequence[str], target: int) -> Picture:
    """Draw each class as a bar whose height is its F1 and whose width is its support."""
    edges = np.append(0, np.cumsum(counts.positives)) / counts.positives.sum()
    scores = per_class(counts, F1, 0)
    centres, labelled = (edges[:-1] + edges[1:]) / 2, np.flatnonzero(np.diff(edges) > 0.07).tolist()
    # The target class may be too narrow for a tick label, so it is named above the bars.
    x = centres[target]
    anchor = "top right" if x < 0.3 else "top left" if x > 0.7 else "top center"
    pointer = [
        theme.reference_line([x] * 2, [scores[target], 1.02], theme.INK),
        label(x, 1.05, f"errors added to <b>{theme.escape_for_plotly(names[target], 16)}</b>", anchor),
    ]
    gaps = np.minimum(np.diff(edges) / 4, 0.004)
    bars = [
        theme.box(edges[i], edges[i + 1] - gaps[i], 0, scores[i], theme.faded(theme.series(i), 0.75))
        for i in range(len(names))
    ]
    ticks = {
        "tickvals": centres[labelled],
        "ticktext": [theme.escape_for_plotly(names[i], 8) for i in labelled],
        "tickangle": 0,
    }
    layout = theme.layout(
        theme.bare_axis(0, 1, title="Width is the support (number of rows)", **ticks),
        theme.unit_axis("F1", range=[-0.02, 1.12]),
    )
    data = [*bars, *pointer, drag_handle(x, scores[target], theme.INK)]
    caption = "Macro F1 is the mean height; weighted F1 is the area."
    return Picture("F1 per class", caption, data, layout, 310, y=scores[target])


def _add_errors(classes: NamedClassCounts, *, smallest: bool) -> Experiment:
    """Return an experiment that misclassifies rows of the smallest or largest class as the largest other."""
    original, names = classes
    by_size = np.argsort(original.positives, kind="stable").tolist()
    candidates = [i for i in by_size if original.tp[i]]
    target = candidates[0 if smallest else -1]
    confused_with, correct = next(i for i in reversed(by_size) if i != target), float(original.tp[target])
    has_strip = correct <= 40 and correct.is_integer()
    error_counts = np.unique(np.linspace(0, correct, 41).round(0 if correct.is_integer() else 6)).tolist()
    loses, gains = (np.arange(len(names)) == i for i in (target, confused_with))
    all_counts = [
        ClassCounts(
            original.tp - n * loses, original.fp + n * gains, original.fn + n * loses, original.tn - n * gains
        )
        for n in error_counts
    ]
    series = {
        name: (colour, [average(counts, F1) for counts in all_counts])
        for name, (average, colour) in AVERAGES.items()
    }
    trend = line_picture(
        "The three averages",
        "A steeper line is more sensitive to these errors.",
        (theme.axis("Errors added", range=[0, correct]), theme.unit_axis("")),
        error_counts,
        series,
        310,
    )
    target_name, other_name = phrases.clipped(names[target]), phrases.clipped(names[confused_with])

    def strip(errors: float) -> Picture:
        is_error = np.arange(correct) < errors
        rows = dots(
            (np.arange(correct) + 0.5) / correct,
            [0] * int(correct),
            np.where(is_error, theme.FN, theme.series(target)),
            np.where(is_error, "x", "circle"),
            16 if correct < 20 else 9,
        )
        caption = f"Each mark is one “{target_name}” row. Crosses are now predicted as “{other_name}”."
        return Picture("Rows", caption, [rows], strip_layout((-1, 1)), 26, x=HANDLE)

    def scene(errors: float) -> Scene:
        index = error_counts.index(errors)
        counts, pooled = all_counts[index], all_counts[index].pooled()
        scores = [term(f"{score:.2f}", theme.series(i)) for i, score in enumerate(per_class(counts, F1, 0))]
        products = [
            spaced(f"{formatting.count(support)} ×", score)
            for support, score in zip(counts.positives, scores, strict=True)
        ]
        plus, is_short = spaced(" + ").join, len(names) <= 3
        steps = {
            "Macro": fraction(plus(scores) if is_short else "Σ F1", str(len(names))),
            "Micro": f1_fraction(pooled),
            "Weighted": fraction(
                plus(products) if is_short else "Σ support × F1", formatting.count(pooled.positives)
            ),
        }
        formulas = [
            Formula(f"f1_{name.lower()}", name, values[index], (steps[name],), colour)
            for name, (colour, values) in series.items()
        ]
        drops = {name: values[0] - values[index] for name, (_, values) in series.items()}
        sentence = (
            f"Misclassifying {formatting.counted(errors)} of “{target_name}” "
            f"({formatting.percent(errors / pooled.positives)} of all rows) lowers macro F1 by "
            f"{drops['Macro']:z.3f} and micro F1 by {drops['Micro']:z.3f}."
            if errors
            else f"No errors have been added to “{target_name}” yet."
        )
        pictures = [_per_class_picture(counts, names, target), trend(index)]
        return Scene(pictures, formulas, sentence, strip(errors) if has_strip else None)

    return Experiment("Errors added", error_counts, error_counts[len(error_counts) // 2], scene)


def small_class(classes: NamedClassCounts = ANIMALS) -> Experiment:
    return _add_errors(classes, smallest=True)


def large_class(classes: NamedClassCounts = ANIMALS) -> Experiment:
    return _add_errors(classes, smallest=False)


def _topic_layout(topics: Sequence[str], x_axis: theme.Figure) -> theme.Figure:
    y_axis = theme.bare_axis(len(topics) - 0.4, -0.6, tickvals=list(range(len(topics))), ticktext=topics)
    return theme.layout(x_axis, y_axis)


def multilabel() -> Experiment:
    truth = np.array(
        [[mark == "x" for mark in line] for line in ("xx.x..x.x.", "x.xx.x..xx", ".xx.xx.x.x", "x..xx.xxx.")]
    ).T
    wrong_topic = np.array([1, 1, 2, 2, 3, 0, 3, 0, 1, 3])
    article, topic = np.indices(truth.shape).reshape(2, -1)
    shapes = {"tp": "circle", "fn": "x", "fp": "square", "tn": "circle"}
    layout = _topic_layout(
        TOPICS, theme.bare_axis(0.5, 10.5, title="Article", tickvals=list(range(1, 11)), tickangle=0)
    )

    def scene(errors: float) -> Scene:
        predicted, changed = truth.copy(), np.arange(int(errors))
        predicted[changed, wrong_topic[changed]] ^= True
        outcomes = [*map(outcome, truth.ravel(), predicted.ravel())]
        colours = [theme.LINE if key == "tn" else theme.OUTCOMES[key] for key in outcomes]
        data = [
            theme.box(0.5, errors + 0.5, -0.5, 3.5, theme.faded(theme.FN, 0.08)),
            dots(article + 1, topic, colours, [shapes[key] for key in outcomes], 16),
        ]
        caption = "Blue dots are true positives, crosses false negatives, and squares false positives."
        picture = Picture("10 articles, 4 labels", caption, data, layout, x=errors + 0.5)
        pooled, accuracy = ClassCounts.of(truth, predicted).pooled(), metrics.accuracy_score(truth, predicted)
        micro_f1 = metrics.f1_score(truth, predicted, average="micro")
        accuracy_steps = (fraction("exact matches", "articles"), fraction(f"{10 - errors:g}", "10"))
        loss = metrics.hamming_loss(truth, predicted)
        formulas = [
            Formula("accuracy", "Subset accuracy", accuracy, accuracy_steps),
            Formula("f1_micro", "Micro F1", micro_f1, (f1_fraction(pooled),)),
            Formula("hamming_loss", "Hamming loss", loss, (fraction(cell_sum("fp fn", pooled), "40"),)),
        ]
        sentence = (
            f"{accuracy:.0%} of the articles have all their labels correct. Micro F1 gives credit for each "
            f"correct label, and is {micro_f1:.3f}."
        )
        return Scene([picture], formulas, sentence)

    return Experiment("Articles with one wrong label", range(11), 4, scene)


def mean_ap() -> Experiment:
    ranks, colours = np.arange(1, 17), [*map(theme.series, range(3))]
    other_topics = [np.isin(ranks, [1, 2, 3, 4, 6, 7, 8, 11]), np.isin(ranks, [1, 2, 4, 5, 9])]
    scores = np.tile(-ranks, (3, 1)).T
    layout = _topic_layout(
        TOPICS[:3], theme.bare_axis(0.4, 16.6, title="Rank by that label's score", tickvals=[1, 4, 8, 12, 16])
    )

    def scene(rank: float) -> Scene:
        truth = np.array([*other_topics, ranks == rank])
        aps = metrics.average_precision_score(truth.T, scores, average=None)
        mean = metrics.average_precision_score(truth.T, scores, average="macro")
        data = [
            dots(ranks, [i] * len(ranks), np.where(truth[i], colours[i], theme.LINE), size=15)
            for i in range(3)
        ]
        data.append(drag_handle(rank, 2, colours[2]))
        terms = spaced(" + ").join(term(f"{ap:.2f}", colour) for ap, colour in zip(aps, colours, strict=True))
        caption = "Coloured articles have the label. Drag the travel article."
        bars = [*zip(TOPICS, aps, colours, strict=False), ("mAP", mean, theme.BEP)]
        pictures = [
            Picture("One ranking per label", caption, data, layout, x=rank),
            bar_picture("Average precision", "Every label has equal weight, however rare.", bars),
        ]
        formulas = [
            Formula("average_precision", "AP of travel", aps[2], (fraction("1", f"{rank:g}"),), colours[2]),
            Formula("mean_average_precision", "mAP", mean, (fraction(terms, "3"),), theme.BEP),
        ]
        sentence = (
            f"The only travel article is ranked {rank:g} of 16. It alone determines a third of the mAP."
        )
        return Scene(pictures, formulas, sentence)

    return Experiment("Rank of the travel article", ranks.tolist(), 3, scene)


MULTICLASS = DataRequirement(
    "This step needs multiclass data (three or more classes) with some correct predictions.",
    "digits",
    _read_classes,
)
LESSON = Lesson(
    [
        Step(
            "Errors in a small class",
            "Macro F1 is the unweighted mean of the classes' F1 scores. Weighted F1 weights each by its "
            "support (its number of rows). Micro F1 sums TP, FP and FN over the classes, then computes one "
            "F1. Add errors to the smallest class, and see which falls most.",
            small_class,
            MULTICLASS,
            "A model starts with 40 cats, 15 dogs and 5 foxes all correct.",
            "The slider adds errors to the smallest class that has correct predictions. At 0, the data is "
            "unchanged.",
        ),
        Step(
            "Errors in a large class",
            "Add errors to the largest class, and compare the slopes. Micro and weighted F1 now fall the "
            "most.",
            large_class,
            MULTICLASS,
            "These are the same 60 animals.",
            "The slider adds errors to the largest class that has correct predictions. At 0, the data is "
            "unchanged.",
        ),
        Step(
            "Multiclass or multilabel",
            "In multiclass data each row has one label, so micro F1 equals accuracy. In multilabel data a "
            "row can have several labels, and the two metrics differ. Subset accuracy counts a row only if "
            "all its labels are correct. Hamming loss is the fraction of individual labels that are wrong.",
            multilabel,
        ),
        Step(
            "Mean average precision",
            "Each label ranks the rows by score and has its own average precision (AP). Mean average "
            "precision (mAP) is their macro average, and needs no threshold.",
            mean_ap,
        ),
    ],
    "Saying that micro F1 always equals accuracy. That holds only when each row has exactly one label. "
    "Also, “F1” alone is ambiguous with several classes: say which average you used.",
    [
        Question(
            "All 5 foxes are predicted as cats, and the other 55 animals are correct. Which F1 is lowest?",
            ("Macro", "Micro", "Weighted"),
            "Macro",
            "The fox class has an F1 of 0 and a third of the weight in macro F1, which falls to 0.647. Micro "
            "F1 is still 0.917.",
        ),
        Question(
            "Every article has one of its four labels wrong. What is the subset accuracy?",
            ("0", "0.25", "0.75"),
            "0",
            "No article is an exact match. The Hamming loss, which counts individual labels, is only 0.25.",
        ),
    ],
    [two_averages],
)
