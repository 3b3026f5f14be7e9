"""The precision-recall curve point by point, with its break-even point, its area and its knee."""

import math
from collections.abc import Callable

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.charts.curves import pr_guides, pr_line
from dashboard.display.theme import Figure
from dashboard.lessons.exercises.drags import break_even_threshold
from dashboard.lessons.exercises.rankings import find_the_bep, mean_of_precisions
from dashboard.lessons.kit.drawing import dots
from dashboard.lessons.kit.examples import ABOUT_EMAILS, EMAILS, binormal
from dashboard.lessons.kit.formulas import Formula, cells, fraction, rate, spaced, term
from dashboard.lessons.kit.lesson import BEP_JUMP, Experiment, Lesson, Question, Scene, Step
from dashboard.lessons.kit.outcomes import pr_picture, pr_point, pr_so_far, ranking_strip
from dashboard.lessons.kit.own_rows import OWN_ROWS
from dashboard.lessons.kit.scored import SCORES, Scored, down_the_ranking
from metrics import rules
from metrics.counts import Counts, precision, recall
from metrics.ranking import Ranking, average_precision, break_even, pr_auc

Overlay = tuple[list[Figure], list[Formula], str]
"""What a step adds to the curve: its traces, its formulas and its sentence."""

NOTHING_YET = "Nothing is flagged yet, so precision has no value and the curve has no point."


def _walk(
    scored: Scored, caption: str, overlay: Callable[[Counts], Overlay], jumps: dict[str, str]
) -> Experiment:
    strip, whole = ranking_strip(scored), pr_line(scored.curves, theme.faded(theme.ACCENT, 0.32))

    def scene(counts: Counts) -> Scene:
        traces, formulas, sentence = overlay(counts)
        picture = pr_picture(caption, [*whole, *traces, pr_so_far(scored, counts)], counts)
        return Scene([picture], formulas, sentence if counts.flagged else NOTHING_YET, strip(counts))

    return down_the_ranking(scored, scene, jumps)


def point_by_point(scored: Scored = EMAILS) -> Experiment:
    points = [scored.ranking.counts_at(score) for score, _ in scored.rows]

    def overlay(counts: Counts) -> Overlay:
        passed = [each for each in points if each.flagged <= counts.flagged]
        sentence = (
            f"Flag the top {formatting.count(counts.flagged)}: that catches "
            f"{formatting.percent(recall(counts))} of the positives, and "
            f"{formatting.percent(precision(counts))} of the flags are right. That is "
            "one point."
        )
        drawn = dots([*map(recall, passed)], [*map(precision, passed)], theme.ACCENT, size=9)
        formulas = [rate("recall", counts, "Across: recall"), rate("precision", counts, "Up: precision")]
        return [drawn], formulas, sentence

    return _walk(scored, "A positive moves the point right; a negative drops it.", overlay, {})


def breaking_even(scored: Scored = EMAILS) -> Experiment:
    point = break_even(scored.ranking)
    marks = [
        *pr_guides(None),
        theme.bep_marker(
            point.value, point.value, "   BEP", at="middle right" if point.value < 0.85 else "bottom left"
        ),
    ]

    def overlay(counts: Counts) -> Overlay:
        flagged, positives = formatting.count(counts.flagged), formatting.count(counts.positives)
        caught = cells("tp", counts)
        if math.isclose(counts.flagged, counts.positives):
            reading = "The two fractions are the same one, and its value is the BEP."
        elif not counts.tp:
            reading = "Both are 0 only because nothing is caught yet. That is not the BEP."
        else:
            reading = (
                f"{'Precision' if counts.flagged < counts.positives else 'Recall'} divides by less, so it "
                "is the higher."
            )
        tie = "" if point.exact else " No threshold reaches the BEP here: it lies inside a tie."
        of_flagged = (fraction(cells("tp"), "flagged"), fraction(caught, flagged))
        of_positives = (fraction(cells("tp"), "positives"), fraction(caught, positives))
        formulas = [
            Formula("precision", "Precision", precision(counts), of_flagged),
            Formula("recall", "Recall", recall(counts), of_positives),
            Formula("bep", "BEP", point.value, (f"precision of the top {positives}",), theme.BEP),
        ]
        return marks, formulas, f"{flagged} flagged and {positives} positive. {reading}{tie}"

    return _walk(scored, "The curve meets the diagonal at the BEP.", overlay, {BEP_JUMP: "bep"})


def area(scored: Scored = EMAILS) -> Experiment:
    ranking = scored.ranking
    flagged = ranking.flagged
    steps = [each for each in map(ranking.counts_at, reversed(scored.thresholds)) if each.flagged]
    rises = {each.tp: each for each in reversed(steps) if each.tp}
    whole = [
        Formula("average_precision", "AP", average_precision(ranking), ("all the bars",)),
        Formula("pr_auc", "PR AUC", pr_auc(ranking), ("area under the line",)),
    ]

    def overlay(counts: Counts) -> Overlay:
        end = int(np.searchsorted(flagged, counts.flagged, "right"))
        top = Ranking(ranking.thresholds[:end], ranking.tp[:end], ranking.fp[:end])
        gathered = average_precision(top) * recall(counts) if counts.tp else 0.0
        x, y, left = [0.0], [0.0], 0.0
        for each in (rises[tp] for tp in sorted(rises) if tp <= counts.tp):
            right, height = pr_point(each)
            x += [left, right, right]
            y += [height, height, 0]
            left = right
        filled = theme.line(
            x,
            y,
            theme.PAGE,
            width=1 if scored.rows else 0,
            fill="toself",
            fillcolor=theme.faded(theme.ACCENT, 0.28),
        )
        heights = term(formatting.number(gathered * counts.positives), theme.ACCENT)
        working = (
            fraction("sum of precisions", "positives"),
            fraction(heights, formatting.count(counts.positives)),
        )
        sentence = (
            "Each positive adds a bar as high as the precision where it is caught. With "
            f"{formatting.count(counts.tp)} of {formatting.count(counts.positives)} caught, the bars cover "
            f"{formatting.percent(gathered)} of the square."
        )
        return [filled], [Formula("gathered", "Bars so far", gathered, working), *whole], sentence

    return _walk(scored, "AP adds up bars; PR AUC follows the line.", overlay, {"All caught": "recall:1"})


def knee(given: Scored | None = None) -> Experiment:
    scored = given or binormal(2.4, positives=150, negatives=850)
    ranking, last = scored.ranking, scored.curves.prevalence
    best = float(np.max(ranking.tp / ranking.flagged))
    choice, bend = (
        rules.choose(ranking, rules.parse_rule("knee")),
        ranking.counts_at(scored.threshold_for("knee")),
    )
    chord = theme.guide([0, 1], [best, last])

    def overlay(counts: Counts) -> Overlay:
        across, up = pr_point(counts)
        below = best + (last - best) * across
        if not choice.met:
            reading = choice.note if counts == bend else "This curve has no clear knee."
        elif counts == bend:
            reading = (
                "This is the knee. From here on, more recall costs more precision than it does on average."
            )
        else:
            reading = (
                f"The knee is {'still ahead' if counts.flagged < bend.flagged else 'behind you'}, at a "
                f"recall of {formatting.percent(recall(bend))}."
            )
        working = ("precision − line", spaced(formatting.number(up), "−", formatting.number(below)))
        gap = theme.line([across] * 2, [below, up], theme.GOOD, width=4)
        formulas = [rate("precision", counts), Formula("height", "Height", up - below, working, theme.GOOD)]
        where = f"Recall is {formatting.percent(across)} and precision {formatting.percent(up)}."
        return [chord, gap], formulas, f"{where} {reading}"

    return _walk(scored, "The knee is furthest above the dotted line.", overlay, {"Knee": "knee"})


LESSON = Lesson(
    [
        Step(
            "Point by point",
            "Rank the rows by score and flag them one at a time from the top. Each step has a recall and a "
            "precision, which make one point. All the points make the curve.",
            point_by_point,
            SCORES,
            ABOUT_EMAILS,
        ),
        Step(
            "The break-even point",
            "Precision and recall both have TP on top. So they are equal when they divide by the same "
            "number: when as many rows are flagged as are positive. Their value there is the break-even "
            "point (BEP).",
            breaking_even,
            SCORES,
        ),
        Step(
            "AP and the area",
            "Average precision (AP) is the mean of the precision at each positive, which is the area of "
            "these bars. A model with no skill gets about the share of rows that are positive.",
            area,
            SCORES,
        ),
        Step(
            "The knee",
            "Many curves stay high and then drop. The knee is where the drop sets in. Find it by making the "
            "point as high as you can above the straight line between the curve's ends.",
            knee,
            SCORES,
            "This synthetic model has scored 1,000 rows.",
        ),
        OWN_ROWS,
    ],
    "Taking the BEP for the best threshold. It is where false alarms and misses are equal in number, which "
    "suits a summary. If a miss costs ten times a false alarm, the best threshold is usually much lower.",
    [
        Question(
            "Of 1,000 rows, 50 are positive. How many do you flag to reach the BEP?",
            ("50", "500", "It depends on the model"),
            "50",
            "Then precision and recall are both TP / 50. The model decides how high the BEP is, but not "
            "how many rows it takes to get there.",
        ),
        Question(
            "Flag all twenty emails. Where does the curve end?",
            ("At precision 0", "At precision 0.4", "At precision 0.5"),
            "At precision 0.4",
            "With everything flagged, precision is the share of positives: 8 of 20. Every model's curve on "
            "these rows ends there.",
        ),
    ],
    [find_the_bep, mean_of_precisions, break_even_threshold],
)
