"""Confidence intervals on small test sets, the optimism of a tuned threshold, and proper scoring rules."""

import math

import numpy as np

import metrics
from dashboard.display import formatting, theme
from dashboard.lessons.exercises.rates import usual_margin
from dashboard.lessons.kit.drawing import (
    HELD_OUT,
    TUNED,
    dots,
    label,
    line_picture,
    log_scale,
    relabelled_axis,
)
from dashboard.lessons.kit.examples import binormal, sample_ranking
from dashboard.lessons.kit.formulas import Formula, fraction, power, root, spaced, term
from dashboard.lessons.kit.lesson import Experiment, Lesson, Picture, Question, Scene, Step
from dashboard.lessons.kit.scored import BINARY_SCORES, ScoredRows
from metrics import rules
from metrics.counts import accuracy, f1
from metrics.ranking import Ranking
from metrics.uncertainty import wilson
from metrics.uncertainty.interval import Z

SIZES = (20, 25, 30, 40, 50, 70, 100, 150, 200, 300, 500, 700, 1000, 1500, 2000)
SIZE_SCALE = log_scale(SIZES[0], SIZES[-1])
SIZE_LABEL = "Rows in the test set"
SIZE_AXIS = relabelled_axis(SIZE_LABEL, {SIZE_SCALE(size): f"{size:,}" for size in (20, 100, 500, 2000)})
SETS_SHOWN, REPEATS = 20, 150


def confidence_intervals(scored: ScoredRows | None = None) -> Experiment:
    true_accuracy = accuracy(scored.ranking.counts_at(scored.threshold)) if scored else 0.8
    running_correct = np.cumsum(
        np.random.default_rng(5).random((SETS_SHOWN, SIZES[-1])) < true_accuracy, axis=1
    )
    layout = theme.layout(
        theme.axis("Accuracy", range=[max(true_accuracy - 0.5, -0.01), min(true_accuracy + 0.5, 1.01)]),
        theme.bare_axis(SETS_SHOWN, -2.2),
    )
    layout["margin"]["l"] = 12
    true_line = [
        theme.line([true_accuracy] * 2, [-1, SETS_SHOWN], theme.INK, width=1.5),
        label(true_accuracy, -1, "true accuracy", "top center"),
    ]
    caption = "Each dot is one test set's accuracy, with its 95% CI. Red intervals miss the true value."

    def scene(size: float) -> Scene:
        correct = running_correct[:, int(size) - 1]
        estimates, intervals = correct / size, [wilson(count, size) for count in correct.tolist()]
        covers = [ci.low - 1e-12 <= true_accuracy <= ci.high + 1e-12 for ci in intervals]
        data = [
            theme.segments(
                [(ci.low, i, ci.high, i) for i, ci in enumerate(intervals) if covers[i] == covering],
                theme.faded(colour, 0.5),
                4,
            )
            for covering, colour in ((True, theme.ACCENT), (False, theme.FN))
        ]
        colours, shapes = np.where(covers, theme.ACCENT, theme.FN), np.where(covers, "circle", "x")
        data += [*true_line, dots(estimates, list(range(SETS_SHOWN)), colours, shapes, 9)]
        first, n = intervals[0], term(size, theme.ACCENT)
        accuracy_step = fraction(formatting.count(correct[0].item()), n)
        bounds = f"{formatting.number(first.low)} to {formatting.number(first.high)}"
        margin = Z * math.sqrt(true_accuracy * (1 - true_accuracy) / size)
        margin_step = spaced("1.96 ×", root(fraction(f"{true_accuracy:.3g} × {1 - true_accuracy:.3g}", n)))
        formulas = [
            Formula("accuracy", "Accuracy on the first set", estimates[0], (accuracy_step,)),
            Formula(
                "width", "Its 95% CI", first.high - first.low, (bounds,), format_value="{:.3f} wide".format
            ),
            Formula("margin", "Margin of error", margin, (margin_step,), format_value="±{:.3f}".format),
        ]
        lowest, highest = formatting.percent(estimates.min()), formatting.percent(estimates.max())
        sentence = (
            f"On test sets of {size:,.0f} rows, the same model's accuracy ranges from {lowest} to {highest}. "
            f"{sum(covers)} of the {SETS_SHOWN} intervals contain the true accuracy."
        )
        return Scene([Picture("20 test sets", caption, data, layout, 380)], formulas, sentence)

    return Experiment(SIZE_LABEL, SIZES, 50, scene, position=SIZE_SCALE)


def _tuned_and_true_f1(population: Ranking, size: int, random: np.random.Generator) -> tuple[float, float]:
    """Tune the threshold on a random sample, and return its F1 on that sample and on the population."""
    sample = sample_ranking(population, size, random)
    threshold = rules.choose(sample, rules.parse_rule("f1")).threshold
    return f1(sample.counts_at(threshold)), f1(population.counts_at(threshold))


def tuning_on_the_test_set(scored: ScoredRows | None = None) -> Experiment:
    population = (scored or binormal(1.2, positives=2000, negatives=8000)).ranking
    random = np.random.default_rng(0)
    trials = [
        np.array([_tuned_and_true_f1(population, size, random) for _ in range(REPEATS)]) for size in SIZES
    ]
    tuned, held_out = np.mean(trials, axis=1).T.tolist()
    f1_axis = theme.axis("F1", range=[max(min(held_out) - 0.1, 0), min(max(tuned) + 0.1, 1.02)])
    series = {"On the test set": (TUNED, tuned), "On new data": (HELD_OUT, held_out)}
    trend = line_picture(
        f"Mean of {REPEATS} test sets",
        "The gap between the lines is the optimistic bias.",
        (SIZE_AXIS, f1_axis),
        [*map(SIZE_SCALE, SIZES)],
        series,
        360,
    )
    layout = theme.layout(
        theme.bare_axis(-0.4, 1.4, tickvals=[0, 1], ticktext=list(series)), theme.unit_axis("F1")
    )

    def scene(size: float) -> Scene:
        index = SIZES.index(int(size))
        reported, actual = tuned[index], held_out[index]
        before, after = trials[index][:SETS_SHOWN].T
        slopes = [
            theme.segments(
                [(0, a, 1, b) for a, b in zip(before, after, strict=True)], theme.faded(theme.MUTED, 0.4), 1.5
            ),
            dots([0] * SETS_SHOWN, before, theme.faded(TUNED, 0.7), size=11),
            dots([1] * SETS_SHOWN, after, theme.faded(HELD_OUT, 0.7), size=11),
        ]
        step = spaced(
            term(formatting.number(reported), TUNED), "−", term(formatting.number(actual), HELD_OUT)
        )
        return Scene(
            [Picture("20 test sets", "Each line is one tuned threshold.", slopes, layout, 360), trend(index)],
            [
                Formula("tuned", "F1 on the test set", reported, colour=TUNED),
                Formula("held_out", "F1 on new data", actual, colour=HELD_OUT),
                Formula("optimism", "Optimistic bias", reported - actual, (step,)),
            ],
            f"If you tune on {size:,.0f} test rows, on average you report an F1 of {reported:.2f} for a "
            f"threshold that achieves {actual:.2f} on new data.",
        )

    return Experiment(SIZE_LABEL, SIZES, 50, scene, position=SIZE_SCALE)


def proper_scoring_rules() -> Experiment:
    truth, probabilities = [1] * 8 + [0] * 2, [i / 100 for i in range(50, 100)]
    log_losses = [metrics.log_loss(truth, [probability] * 10) for probability in probabilities]
    briers = [metrics.brier_score_loss(truth, [probability] * 10) for probability in probabilities]
    trend = line_picture(
        "Loss by predicted probability",
        "Both are lowest at 0.8, the observed frequency.",
        (
            theme.axis("Predicted probability of rain", range=[0.5, 1]),
            theme.unit_axis("Loss (lower is better)"),
        ),
        probabilities,
        {"Log loss": (theme.BEP, log_losses), "Brier score": (theme.series(2), briers)},
        380,
    )

    def scene(probability: float) -> Scene:
        index = probabilities.index(probability)
        rain, dry = term(f"{probability:.2f}", theme.ACCENT), term(f"{1 - probability:.2f}", theme.TN)
        if probability > 0.8:
            comment = "It is overconfident."
        elif probability < 0.8:
            comment = "It is underconfident."
        else:
            comment = "It is calibrated, and no other probability has a lower loss."
        mean_log = spaced("−", fraction(spaced("8 ln", rain, "+ 2 ln", dry), "10"))
        mean_square = fraction(spaced("8 ×", power(dry, "2"), "+ 2 ×", power(rain, "2")), "10")
        formulas = [
            Formula("log_loss", "Log loss", log_losses[index], (mean_log,), theme.BEP),
            Formula("brier", "Brier score", briers[index], (mean_square,), theme.series(2)),
        ]
        sentence = f"The forecast is {probability:.0%} for an event that happens 80% of the time. {comment}"
        return Scene([trend(index)], formulas, sentence)

    return Experiment(
        "Predicted probability",
        probabilities,
        0.95,
        scene,
        "{:.2f}".format,
        shortcuts={"Calibrated": 0.8},
    )


LESSON = Lesson(
    [
        Step(
            "Confidence intervals",
            "A test set is a random sample, so another would give a different result. A 95% confidence "
            "interval (CI) is a range that contains the true value for about 19 test sets in 20. Its width "
            "depends on the number of rows: for recall only the positives count, and for AUC mostly the "
            "rarer class.",
            confidence_intervals,
            BINARY_SCORES,
            "This model's true accuracy is 80%.",
            "This step treats the model's accuracy as the true value, and simulates 20 test sets.",
        ),
        Step(
            "Tuning on the test set",
            "Tuning the threshold on the test set fits its noise, so the reported F1 has an optimistic bias: "
            "it is higher than on new data. The full dataset stands in for new data.",
            tuning_on_the_test_set,
            BINARY_SCORES,
            data_note="This step draws random test sets from the data.",
        ),
        Step(
            "Log loss and Brier score",
            "It rains on 8 days out of 10, and a forecast gives every day the same probability. Log loss is "
            "the mean of −ln(probability given to what happened), and the Brier score is the mean squared "
            "error. Both are proper scoring rules: they are lowest when you predict the true probability.",
            proper_scoring_rules,
        ),
    ],
    "Tuning the threshold and reporting the metric on the same data. Tune on a validation set, and report on "
    "a separate test set. Give a confidence interval too: with 100 rows, even the second decimal is noise.",
    [
        Question(
            "A model gets 45 of 50 rows correct, which is 90%. What is the lower end of its 95% CI?",
            ("About 88%", "About 85%", "About 79%"),
            "About 79%",
            "The Wilson interval, which these charts use, is 79% to 96%. Fifty rows cannot distinguish a "
            "moderate model from a very good one.",
        ),
        Question(
            "How many rows do you need to halve the width of a confidence interval?",
            ("2 times as many", "4 times as many", "10 times as many"),
            "4 times as many",
            "The width is proportional to 1 / √n, where n is the number of rows.",
        ),
    ],
    [usual_margin],
)
