"""The ROC curve as a walk down the ranking, and what its four corners mean."""

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.charts.curves import roc_guides
from dashboard.display.theme import Figure
from dashboard.lessons.exercises.drags import spend_false_alarms
from dashboard.lessons.exercises.rankings import next_roc_point
from dashboard.lessons.kit.drawing import label
from dashboard.lessons.kit.examples import EMAIL_SCORES, EMAILS, emails
from dashboard.lessons.kit.formulas import Formula, rate
from dashboard.lessons.kit.lesson import Experiment, Lesson, Picture, Question, Scene, Step
from dashboard.lessons.kit.outcomes import dotted_matrix, ranking_strip, roc_picture, roc_point, roc_so_far
from dashboard.lessons.kit.own_rows import OWN_ROWS
from dashboard.lessons.kit.scored import SCORES, Scored, down_the_ranking
from metrics.counts import Counts

WITH_A_TIE = emails([60 if score == 55 else score for score in EMAIL_SCORES])
CORNERS = {
    (0, 0): ("Flag none", "Nothing is flagged: no false alarm, and no catch. Every ROC curve starts here."),
    (0, 1): ("Perfect", "All the spam is caught with no false alarm. Only a perfect ranking gets here."),
    (1, 1): (
        "Flag all",
        "Everything is flagged: all caught, and every false alarm. Every ROC curve ends here.",
    ),
    (1, 0): ("All wrong", "Every decision is wrong. Do the opposite, and you have a perfect model."),
}


def _rates(counts: Counts) -> list[Formula]:
    return [rate("recall", counts, "Up: TPR"), rate("fpr", counts, "Across: FPR")]


def _on_grid(scored: Scored, caption: str, data: list[Figure], counts: Counts) -> Picture:
    """Where the rows can be counted, the grid has a line for each."""
    if not scored.rows:
        return roc_picture(caption, data, counts)
    ups, acrosses = (np.linspace(0, 1, round(rows) + 1) for rows in (counts.positives, counts.negatives))
    grid = theme.segments([*((0, y, 1, y) for y in ups), *((x, 0, x, 1) for x in acrosses)], theme.LINE, 1)
    picture = roc_picture(caption, [grid, *data], counts)
    for axis in ("xaxis", "yaxis"):
        picture.layout[axis]["showgrid"] = False
    return picture


def _last_step(scored: Scored, counts: Counts) -> str:
    if not counts.flagged:
        return "Nothing is flagged yet, so the walk starts at the bottom left."
    m, n = formatting.count(counts.positives), formatting.count(counts.negatives)
    walked = (
        f"So far the walk has gone up {formatting.count(counts.tp)} of {m} "
        f"and right {formatting.count(counts.fp)} of {n}."
    )
    if not scored.rows:
        return walked
    last = scored.rows[round(counts.flagged) - 1][0]
    truths = [truth for score, truth in scored.rows if score == last]
    up, right = truths.count(True), truths.count(False)
    if up and right:
        return f"A tie, so the step is diagonal: up {up}/{m} and right {right}/{n} at once. {walked}"
    if up:
        return f"The last one flagged is positive: up {up}/{m}. {walked}"
    return f"The last one flagged is negative: right {right}/{n}. {walked}"


def walk(scored: Scored = WITH_A_TIE) -> Experiment:
    strip = ranking_strip(scored)

    def scene(counts: Counts) -> Scene:
        data = [*roc_guides(), roc_so_far(scored, counts)]
        picture = _on_grid(scored, "The sooner it climbs, the better the ranking.", data, counts)
        return Scene([picture], _rates(counts), _last_step(scored, counts), strip(counts))

    return down_the_ranking(scored, scene, {})


def corners() -> Experiment:
    m, n = int(EMAILS.ranking.positives), int(EMAILS.ranking.negatives)
    edge = [(tp, 0) for tp in range(m)] + [(m, fp) for fp in range(n)]
    edge += [(m - tp, n - fp) for tp, fp in edge]
    every = [Counts(tp, fp, m - tp, n - fp) for tp, fp in edge]
    names = [
        label(
            abs(x - 0.04),
            abs(y - 0.04),
            f"<b>{name}</b>",
            f"{'bottom' if y else 'top'} {'left' if x else 'right'}",
        )
        for (x, y), (name, _) in CORNERS.items()
    ]

    def scene(steps: float) -> Scene:
        counts = every[int(steps)]
        across, up = roc_point(counts)
        side = "above the diagonal, so better" if up > across else "below the diagonal, so worse"
        usual = (
            f"It catches {up:.0%} of the spam and flags {across:.0%} of the wanted mail: {side} than "
            "guessing."
        )
        sentence = next((text for corner, (_, text) in CORNERS.items() if corner == (across, up)), usual)
        picture = _on_grid(EMAILS, "Drag the point round the edge.", [*roc_guides(), *names], counts)
        return Scene([picture, dotted_matrix(EMAILS, counts, 360)], _rates(counts), sentence)

    places = [*map(roc_point, every)]
    jumps = {name: float(places.index(corner)) for corner, (name, _) in CORNERS.items()}
    return Experiment("Steps round the edge", range(len(every)), m, scene, jumps=jumps)


LESSON = Lesson(
    [
        Step(
            "Step down the ranking",
            "With m positives and n negatives, go down the ranking: step up 1/m for a positive, right 1/n "
            "for a negative, and diagonally for a tie. Up is the true positive rate (TPR), across the "
            "false positive rate.",
            walk,
            SCORES,
            "Here are 8 spam and 12 wanted emails.",
        ),
        Step(
            "The four corners",
            "Every point in the square is a confusion matrix. Two corners need no model at all, and the "
            "diagonal between them is what flagging at random gets.",
            corners,
        ),
        OWN_ROWS,
    ],
    "Swapping the axes. The false positive rate goes across and the true positive rate up. Each divides by "
    "its own true class, so the false positive rate is not the share of flags that are wrong.",
    [
        Question(
            "The next row in the ranking is a negative. Which way does the curve go?",
            ("Up", "Right", "Down"),
            "Right",
            "It is one more false alarm and no new catch. Neither count can shrink, so the curve never goes "
            "down or left.",
        ),
        Question(
            "A model gives every row the same score. What is its ROC curve?",
            ("The diagonal", "The left and top edges", "The bottom and right edges"),
            "The diagonal",
            "All the rows are one tie, so the walk is a single step from (0, 0) to (1, 1). The area under it "
            "is 0.5.",
        ),
    ],
    [next_roc_point, spend_false_alarms],
)
