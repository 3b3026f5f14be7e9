"""The precision-recall curve point by point, and its break-even point, area and knee."""

import math
from collections.abc import Callable

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.charts.curves import pr_guides, pr_line
from dashboard.display.theme import Figure
from dashboard.lessons.exercises.rankings import find_the_bep, mean_of_precisions
from dashboard.lessons.exercises.thresholds import break_even_threshold
from dashboard.lessons.kit.drawing import dots
from dashboard.lessons.kit.examples import EMAILS, EMAILS_INTRO, binormal
from dashboard.lessons.kit.formulas import Formula, cell_sum, fraction, rate_formula, spaced, term
from dashboard.lessons.kit.lesson import BEP_SHORTCUT, Experiment, Lesson, Question, Scene, Step
from dashboard.lessons.kit.outcomes import partial_pr, pr_picture, pr_point, ranking_strip
from dashboard.lessons.kit.scored import BINARY_SCORES, ScoredRows, top_k_experiment
from dashboard.lessons.kit.typed_rows import TYPED_ROWS_STEP
from metrics import rules
from metrics.counts import Counts, precision, recall
from metrics.ranking import Ranking, average_precision, break_even, pr_auc

Overlay = tuple[list[Figure], list[Formula], str]
"""These are the traces, the formulas and the sentence that a step adds to the curve."""

NO_POINT_YET = "Nothing is predicted positive yet, so precision is undefined and there is no point to plot."


def _curve_experiment(
    scored: ScoredRows, caption: str, overlay: Callable[[Counts], Overlay], shortcut_rules: dict[str, str]
) -> Experiment:
    strip, full_curve = ranking_strip(scored), pr_line(scored.curves, theme.faded(theme.ACCENT, 0.32))

    def scene(counts: Counts) -> Scene:
        traces, formulas, sentence = overlay(counts)
        picture = pr_picture(caption, [*full_curve, *traces, partial_pr(scored, counts)], counts)
        return Scene([picture], formulas, sentence if counts.flagged else NO_POINT_YET, strip(counts))

    return top_k_experiment(scored, scene, shortcut_rules)


def point_by_point(scored: ScoredRows = EMAILS) -> Experiment:
    points = [scored.ranking.counts_at(score) for score, _ in scored.rows]

    def overlay(counts: Counts) -> Overlay:
        reached = [point for point in points if point.flagged <= counts.flagged]
        sentence = (
            f"With the top {formatting.count(counts.flagged)} predicted positive, recall is "
            f"{formatting.percent(recall(counts))} and precision is {formatting.percent(precision(counts))}. "
            "That is one point on the curve."
        )
        markers = dots([*map(recall, reached)], [*map(precision, reached)], theme.ACCENT, size=9)
        formulas = [
            rate_formula("recall", counts, "Recall (x axis)"),
            rate_formula("precision", counts, "Precision (y axis)"),
        ]
        return [markers], formulas, sentence

    return _curve_experiment(scored, "A positive moves the point right; a negative, down.", overlay, {})


def break_even_point(scored: ScoredRows = EMAILS) -> Experiment:
    bep = break_even(scored.ranking)
    anchor = "middle right" if bep.value < 0.85 else "bottom left"
    markers = [*pr_guides(None), theme.bep_marker(bep.value, bep.value, "   BEP", at=anchor)]

    def overlay(counts: Counts) -> Overlay:
        predicted, actual = formatting.count(counts.flagged), formatting.count(counts.positives)
        sentences = [f"Predicted positives: {predicted}. Actual positives: {actual}."]
        if math.isclose(counts.flagged, counts.positives):
            sentences.append("The denominators are equal, so precision equals recall. This is the BEP.")
        elif not counts.tp:
            sentences.append("Both metrics are 0 because there is no true positive yet. That is not the BEP.")
        elif counts.flagged < counts.positives:
            sentences.append("Precision has the smaller denominator, so it is higher than recall.")
        else:
            sentences.append("Recall has the smaller denominator, so it is higher than precision.")
        if not bep.exact:
            sentences.append("No threshold reaches the BEP exactly, because it falls among tied scores.")
        symbol, tp = cell_sum("tp"), cell_sum("tp", counts)
        precision_steps = fraction(symbol, "predicted positives"), fraction(tp, predicted)
        recall_steps = fraction(symbol, "actual positives"), fraction(tp, actual)
        formulas = [
            Formula("precision", "Precision", precision(counts), precision_steps),
            Formula("recall", "Recall", recall(counts), recall_steps),
            Formula("bep", "BEP", bep.value, (f"precision of the top {actual}",), theme.BEP),
        ]
        return markers, formulas, " ".join(sentences)

    caption = "The curve crosses the diagonal at the BEP."
    return _curve_experiment(scored, caption, overlay, {BEP_SHORTCUT: "bep"})


def area(scored: ScoredRows = EMAILS) -> Experiment:
    ranking = scored.ranking
    flagged = ranking.flagged
    # Thresholds are in ascending order, so each TP count ends up with the highest threshold that reaches it.
    first_reached = {counts.tp: counts for counts in map(ranking.counts_at, scored.thresholds) if counts.tp}
    totals = [
        Formula("average_precision", "AP", average_precision(ranking), ("area of all the bars",)),
        Formula("pr_auc", "PR AUC", pr_auc(ranking), ("area under the curve",)),
    ]

    def overlay(counts: Counts) -> Overlay:
        end = int(np.searchsorted(flagged, counts.flagged, "right"))
        top = Ranking(ranking.thresholds[:end], ranking.tp[:end], ranking.fp[:end])
        partial_area = average_precision(top) * recall(counts) if counts.tp else 0.0
        x, y, left = [0.0], [0.0], 0.0
        for right, height in (pr_point(first_reached[tp]) for tp in sorted(first_reached) if tp <= counts.tp):
            x += [left, right, right]
            y += [height, height, 0]
            left = right
        bars = theme.line(
            x,
            y,
            theme.PAGE,
            width=1 if scored.rows else 0,
            fill="toself",
            fillcolor=theme.faded(theme.ACCENT, 0.28),
        )
        precision_sum = term(formatting.number(partial_area * counts.positives), theme.ACCENT)
        steps = (
            fraction("sum of precisions", "actual positives"),
            fraction(precision_sum, formatting.count(counts.positives)),
        )
        sentence = (
            "Each positive adds a bar whose height is the precision at its rank. With "
            f"{formatting.count(counts.tp)} of {formatting.count(counts.positives)} positives found, the "
            f"bars cover {formatting.percent(partial_area)} of the square."
        )
        return [bars], [Formula("partial_area", "Area so far", partial_area, steps), *totals], sentence

    caption = "AP sums the bars; PR AUC follows the curve."
    return _curve_experiment(scored, caption, overlay, {"Recall 100%": "recall:1"})


def knee(data: ScoredRows | None = None) -> Experiment:
    scored = data or binormal(2.4, positives=150, negatives=850)
    ranking, prevalence = scored.ranking, scored.curves.prevalence
    max_precision = float(np.max(ranking.tp / ranking.flagged))
    choice = rules.choose(ranking, rules.parse_rule("knee"))
    at_knee = ranking.counts_at(scored.threshold_for("knee"))
    chord = theme.reference_line([0, 1], [max_precision, prevalence])

    def overlay(counts: Counts) -> Overlay:
        x, y = pr_point(counts)
        chord_y = max_precision + (prevalence - max_precision) * x
        if not choice.met:
            comment = choice.note if counts == at_knee else "This curve has no clear knee."
        elif counts == at_knee:
            comment = "This is the knee. Beyond it, each gain in recall costs more precision than average."
        else:
            comment = f"The knee is at a recall of {formatting.percent(recall(at_knee))}."
        steps = ("precision − line", spaced(formatting.number(y), "−", formatting.number(chord_y)))
        gap = theme.line([x] * 2, [chord_y, y], theme.GOOD, width=4)
        formulas = [
            rate_formula("precision", counts),
            Formula("height", "Height above the line", y - chord_y, steps, theme.GOOD),
        ]
        sentence = f"Recall is {formatting.percent(x)} and precision is {formatting.percent(y)}. {comment}"
        return [chord, gap], formulas, sentence

    return _curve_experiment(scored, "The knee is furthest above the dotted line.", overlay, {"Knee": "knee"})


LESSON = Lesson(
    [
        Step(
            "Point by point",
            "The precision-recall (PR) curve plots precision against recall at every threshold. To build it, "
            "sort the rows by score and predict them positive one at a time, from the top. Each step gives "
            "one point.",
            point_by_point,
            BINARY_SCORES,
            EMAILS_INTRO,
        ),
        Step(
            "The break-even point",
            "The break-even point (BEP) is the value at which precision equals recall. Both have the true "
            "positives (TP) as their numerator, so they are equal when the number of predicted positives "
            "equals the number of actual positives.",
            break_even_point,
            BINARY_SCORES,
        ),
        Step(
            "Average precision",
            "Average precision (AP) is the mean of the precision at each positive's rank: the area of these "
            "bars. Random scores get about the fraction of rows that are positive.",
            area,
            BINARY_SCORES,
        ),
        Step(
            "The knee",
            "Many PR curves stay high and then drop steeply. The knee, or elbow, is where the drop begins: "
            "the point furthest above the straight line between the curve's ends. Move the slider to find "
            "it.",
            knee,
            BINARY_SCORES,
            "A synthetic model has scored 1,000 rows.",
        ),
        TYPED_ROWS_STEP,
    ],
    "Assuming that the BEP gives the best threshold. It is where false positives and false negatives are "
    "equal in number, which makes it a useful summary. If a false negative costs ten times as much as a "
    "false positive, the best threshold is usually much lower.",
    [
        Question(
            "Of 1,000 rows, 50 are positive. How many must you predict positive to reach the BEP?",
            ("50", "500", "It depends on the model"),
            "50",
            "Precision and recall are then both TP / 50. The model determines the value of the BEP, but not "
            "the number of predicted positives there.",
        ),
        Question(
            "You predict all 20 emails as spam. Where does the curve end?",
            ("At precision 0", "At precision 0.4", "At precision 0.5"),
            "At precision 0.4",
            "When everything is predicted positive, precision equals the prevalence: 8 of 20. Every model's "
            "curve on this data ends there.",
        ),
    ],
    [find_the_bep, mean_of_precisions, break_even_threshold],
)
