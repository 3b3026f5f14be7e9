"""The trade-off between precision and recall, and their harmonic mean, F1."""

import math

from dashboard.display import formatting, theme
from dashboard.lessons.exercises.rates import precision_recall_f1
from dashboard.lessons.exercises.thresholds import reach_a_recall
from dashboard.lessons.kit.drawing import axisless_layout, label, line_picture
from dashboard.lessons.kit.examples import EMAILS, EMAILS_INTRO
from dashboard.lessons.kit.formulas import Formula, fraction, harmonic_fraction, rate_formula, spaced, term
from dashboard.lessons.kit.lesson import BEP_SHORTCUT, Experiment, Lesson, Picture, Question, Scene, Step
from dashboard.lessons.kit.outcomes import outcome_dots, score_strip, threshold_axis
from dashboard.lessons.kit.scored import BINARY_SCORES, MAX_DRAWN_ROWS, ScoredRows, threshold_experiment
from metrics.counts import Counts, f1, precision, recall

PRECISION_COLOUR, RECALL_COLOUR, F1_COLOUR = theme.series(2), theme.series(1), theme.BEP
DOTS_PER_LINE = 10


def _denominators(scored: ScoredRows, counts: Counts) -> Picture:
    data = []
    for top, heading, error in (
        (0, "<b>Precision</b>: predicted positives (TP + FP)", "fp"),
        (4.6, "<b>Recall</b>: actual positives (TP + FN)", "fn"),
    ):
        size = counts.tp + getattr(counts, error)
        dot_count = round(size) if scored.rows or not size else MAX_DRAWN_ROWS
        tp_dots = round(dot_count * counts.tp / size) if size else 0
        outcomes = ["tp"] * tp_dots + [error] * (dot_count - tp_dots)
        x = [i % DOTS_PER_LINE for i in range(dot_count)]
        y = [top + 1.5 + i // DOTS_PER_LINE for i in range(dot_count)]
        data += [
            theme.box(-0.7, DOTS_PER_LINE - 0.3, top - 0.2, top + 4.1, theme.SURFACE),
            label(-0.4, top + 0.45, heading, "middle right"),
            outcome_dots(x, y, outcomes, 19),
        ]
    caption = f"Each group is scaled to {MAX_DRAWN_ROWS} dots."
    if scored.rows:
        caption = f"Each dot is one {scored.noun}. The true positives are in both groups."
    layout = axisless_layout((-0.7, DOTS_PER_LINE - 0.3), (8.7, -0.2))
    return Picture("The two denominators", caption, data, layout, 300)


def trade_off(scored: ScoredRows = EMAILS) -> Experiment:
    strip, thresholds = score_strip(scored), scored.thresholds
    all_counts = [scored.ranking.counts_at(threshold) for threshold in thresholds]
    trend = line_picture(
        "Precision and recall by threshold",
        "As the threshold rises, recall falls and precision usually rises.",
        (threshold_axis(scored), theme.unit_axis("")),
        [scored.scale.place(threshold) for threshold in thresholds],
        {
            "Precision": (PRECISION_COLOUR, [*map(precision, all_counts)]),
            "Recall": (RECALL_COLOUR, [*map(recall, all_counts)]),
        },
        300,
    )

    def scene(threshold: float) -> Scene:
        index = thresholds.index(threshold)
        counts = all_counts[index]
        sentence = (
            f"{formatting.percent(precision(counts))} of the positive predictions are correct (precision), "
            f"and they find {formatting.percent(recall(counts))} of the actual positives (recall)."
            if counts.flagged
            else "Nothing is predicted positive, so recall is 0 and precision is undefined (0/0)."
        )
        formulas = [
            rate_formula("precision", counts, colour=PRECISION_COLOUR),
            rate_formula("recall", counts, colour=RECALL_COLOUR),
        ]
        return Scene([_denominators(scored, counts), trend(index)], formulas, sentence, strip(threshold))

    return threshold_experiment(scored, scene, {BEP_SHORTCUT: scored.threshold_for("bep")})


def harmonic_mean() -> Experiment:
    # One false positive per nine true positives holds precision at 0.9.
    all_counts = [Counts(tp, tp / 9, 100 - tp, 100) for tp in range(1, 101)]
    recalls = [*map(recall, all_counts)]
    means = [(precision(counts) + recall(counts)) / 2 for counts in all_counts]
    trend = line_picture(
        "Two means of precision and recall",
        "Precision is fixed at 0.9. The arithmetic mean stays above 0.45, but F1 falls to 0.",
        (theme.unit_axis("Recall"), theme.unit_axis("")),
        recalls,
        {
            "F1": (F1_COLOUR, [*map(f1, all_counts)]),
            "Arithmetic mean": (theme.MUTED, means),
            "Recall": (RECALL_COLOUR, recalls),
        },
        380,
    )

    def scene(value: float) -> Scene:
        index = recalls.index(value)
        counts, mean = all_counts[index], means[index]
        p, r = term(f"{precision(counts):.2f}", PRECISION_COLOUR), term(f"{value:.2f}", RECALL_COLOUR)
        symbols = term("P", PRECISION_COLOUR), term("R", RECALL_COLOUR)
        comparison = (
            "When precision equals recall, the two means are equal too."
            if math.isclose(f1(counts), mean)
            else f"Their arithmetic mean is {mean:.3f}. F1 is {f1(counts):.3f}, closer to the lower value."
        )
        formulas = [
            Formula(
                "f1", "F1", f1(counts), (harmonic_fraction(*symbols), harmonic_fraction(p, r)), F1_COLOUR
            ),
            Formula("mean", "Arithmetic mean", mean, (fraction(spaced(p, "+", r), "2"),), theme.MUTED),
        ]
        return Scene([trend(index)], formulas, f"Precision is 0.90 and recall is {value:.2f}. {comparison}")

    shortcuts = {"Low": 0.05, "Equal to precision": 0.9}
    return Experiment("Recall", recalls, 0.3, scene, "{:.2f}".format, lambda value: value, shortcuts)


LESSON = Lesson(
    [
        Step(
            "The trade-off",
            "Precision is the fraction of predicted positives that are correct. Recall is the fraction of "
            "actual positives that are found. Drag the threshold to trade one for the other. They are equal "
            "at the break-even point (BEP).",
            trade_off,
            BINARY_SCORES,
            EMAILS_INTRO,
        ),
        Step(
            "The F1 score",
            "The F1 score is the harmonic mean of precision (P) and recall (R), so it is high only when both "
            "are. Lower the recall, and compare F1 with the arithmetic mean.",
            harmonic_mean,
        ),
    ],
    "Swapping the denominators. Precision divides the true positives (TP) by the predicted positives, "
    "TP + FP. Recall divides them by the actual positives, TP + FN. Neither uses the true negatives.",
    [
        Question(
            "A filter marks 10 emails as spam, and 8 of them are. It misses 32 other spam emails. What is "
            "its recall?",
            ("0.2", "0.25", "0.8"),
            "0.2",
            "Recall is 8 / (8 + 32). The 0.8 is its precision, 8 / 10.",
        ),
        Question(
            "Lower the threshold on the 20 emails from 0.85 to 0.75. Recall rises. What happens to "
            "precision?",
            ("It rises", "It stays the same", "It falls"),
            "It rises",
            "Both added emails are spam, so precision goes from 3 of 4 to 5 of 6. Precision usually falls as "
            "recall rises, but not at every step.",
        ),
    ],
    [precision_recall_f1, reach_a_recall],
)
