"""The trade-off between precision and recall, and the mean that follows the weaker."""

import math

from dashboard.display import formatting, theme
from dashboard.lessons.exercises.drags import reach_a_recall
from dashboard.lessons.exercises.rates import precision_recall_f1
from dashboard.lessons.kit.drawing import bare, label, lines
from dashboard.lessons.kit.examples import ABOUT_EMAILS, EMAILS
from dashboard.lessons.kit.formulas import Formula, fraction, harmonic_fraction, rate, spaced, term
from dashboard.lessons.kit.lesson import BEP_JUMP, Experiment, Lesson, Picture, Question, Scene, Step
from dashboard.lessons.kit.outcomes import outcome_dots, score_strip, threshold_axis
from dashboard.lessons.kit.scored import COUNTABLE, SCORES, Scored, by_threshold
from metrics.counts import Counts, f1, precision, recall

PRECISION, RECALL, F1 = theme.series(2), theme.series(1), theme.BEP
ACROSS = 10


def _two_questions(scored: Scored, counts: Counts) -> Picture:
    data = []
    for top, words, other in (
        (0, "<b>Precision</b> looks at the flagged", "fp"),
        (4.6, "<b>Recall</b> looks at the positives", "fn"),
    ):
        group = counts.tp + getattr(counts, other)
        drawn = round(group) if scored.rows or not group else COUNTABLE
        caught = round(drawn * counts.tp / group) if group else 0
        outcomes = ["tp"] * caught + [other] * (drawn - caught)
        x, y = (
            [i % ACROSS for i in range(len(outcomes))],
            [top + 1.5 + i // ACROSS for i in range(len(outcomes))],
        )
        data += [
            theme.box(-0.7, ACROSS - 0.3, top - 0.2, top + 4.1, theme.SURFACE),
            label(-0.4, top + 0.45, words, "middle right"),
            outcome_dots(x, y, outcomes, 19),
        ]
    caption = f"Each group is scaled to {COUNTABLE} dots."
    if scored.rows:
        caption = f"Each dot is one {scored.noun}. The caught ones are in both groups."
    return Picture("Two groups", caption, data, bare((-0.7, ACROSS - 0.3), (8.7, -0.2)), 300)


def trade_off(scored: Scored = EMAILS) -> Experiment:
    strip, thresholds = score_strip(scored), scored.thresholds
    every = [scored.ranking.counts_at(threshold) for threshold in thresholds]
    both = lines(
        "At every threshold",
        "Recall can only fall. Precision tends to rise, with dips.",
        (threshold_axis(scored), theme.unit_axis("")),
        [scored.scale.place(threshold) for threshold in thresholds],
        {"Precision": (PRECISION, [*map(precision, every)]), "Recall": (RECALL, [*map(recall, every)])},
        300,
    )

    def scene(threshold: float) -> Scene:
        at = thresholds.index(threshold)
        counts = every[at]
        sentence = (
            f"{formatting.percent(precision(counts))} of the flags are right, and they catch "
            f"{formatting.percent(recall(counts))} of the positives."
            if counts.flagged
            else "Nothing is flagged, so recall is 0, and precision has nothing to divide by."
        )
        formulas = [rate("precision", counts, colour=PRECISION), rate("recall", counts, colour=RECALL)]
        return Scene([_two_questions(scored, counts), both(at)], formulas, sentence, strip(threshold))

    return by_threshold(scored, scene, {BEP_JUMP: scored.threshold_for("bep")})


def harmonic_mean() -> Experiment:
    # Nine flags in ten are right, however many of the 100 positives are caught.
    every = [Counts(caught, caught / 9, 100 - caught, 100) for caught in range(1, 101)]
    recalls = [*map(recall, every)]
    plain = [(precision(counts) + recall(counts)) / 2 for counts in every]
    means = lines(
        "Two means of precision and recall",
        "Precision is held at 0.9. The arithmetic mean never goes under 0.45, but F1 goes to 0.",
        (theme.unit_axis("Recall"), theme.unit_axis("")),
        recalls,
        {"F1": (F1, [*map(f1, every)]), "Arithmetic mean": (theme.MUTED, plain), "Recall": (RECALL, recalls)},
        380,
    )

    def scene(share: float) -> Scene:
        at = recalls.index(share)
        counts = every[at]
        p, r = term(f"{precision(counts):.2f}", PRECISION), term(f"{share:.2f}", RECALL)
        letters = term("P", PRECISION), term("R", RECALL)
        working = harmonic_fraction(*letters), harmonic_fraction(p, r)
        reading = (
            "Where the two are equal, so are both means."
            if math.isclose(f1(counts), plain[at])
            else f"The arithmetic mean is {plain[at]:.3f}; F1 leans to the weaker, and is {f1(counts):.3f}."
        )
        return Scene(
            [means(at)],
            [
                Formula("f1", "F1", f1(counts), working, F1),
                Formula(
                    "plain", "Arithmetic mean", plain[at], (fraction(spaced(p, "+", r), "2"),), theme.MUTED
                ),
            ],
            f"The model is right in 90% of its flags and catches {share:.0%} of the positives. {reading}",
        )

    return Experiment(
        "Recall", recalls, 0.3, scene, "{:.2f}".format, lambda share: share, {"Weak": 0.05, "Equal": 0.9}
    )


LESSON = Lesson(
    [
        Step(
            "The trade-off",
            "Precision asks how many of the flags are right. Recall asks how many of the positives are "
            "caught. Both count the catches, but divide by different things. Drag the threshold to trade one "
            "for the other.",
            trade_off,
            SCORES,
            ABOUT_EMAILS,
        ),
        Step(
            "F1 follows the weaker",
            "F1 is the harmonic mean of precision (P) and recall (R). It is high only when both are, so a "
            "model cannot earn it by flagging just its one surest case. Drag recall down and compare.",
            harmonic_mean,
        ),
    ],
    "Swapping the denominators. Precision divides by the flagged rows, TP + FP. Recall divides by the truly "
    "positive rows, TP + FN. Neither looks at the true negatives.",
    [
        Question(
            "A filter flags 10 emails. 8 of them are spam, and it misses 32 other spam. What is its recall?",
            ("0.2", "0.25", "0.8"),
            "0.2",
            "Recall is 8 / (8 + 32). The 0.8 is its precision, 8 / 10.",
        ),
        Question(
            "Lower the threshold on the twenty emails from 0.85 to 0.75. Recall rises. What does "
            "precision do?",
            ("It rises", "It stays", "It falls"),
            "It rises",
            "Both new flags are spam, so precision goes from 3 of 4 to 5 of 6. The trade-off is a tendency, "
            "not a law.",
        ),
    ],
    [precision_recall_f1, reach_a_recall],
)
