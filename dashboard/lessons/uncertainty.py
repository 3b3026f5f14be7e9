"""Small test sets, the optimism of a tuned threshold, and what it costs a model to be overconfident."""

import math

import numpy as np

import metrics
from dashboard.display import formatting, theme
from dashboard.lessons.exercises.rates import usual_margin
from dashboard.lessons.kit.drawing import FRESH, TUNED, dots, label, lines, log_place, placed_axis
from dashboard.lessons.kit.examples import binormal, sample_ranking
from dashboard.lessons.kit.formulas import Formula, fraction, power, root, spaced, term
from dashboard.lessons.kit.lesson import Experiment, Lesson, Picture, Question, Scene, Step
from dashboard.lessons.kit.scored import SCORES, Scored
from metrics import rules
from metrics.counts import accuracy, f1
from metrics.ranking import Ranking
from metrics.uncertainty import wilson
from metrics.uncertainty.interval import Z

SIZES = (20, 25, 30, 40, 50, 70, 100, 150, 200, 300, 500, 700, 1000, 1500, 2000)
PLACE = log_place(SIZES[0], SIZES[-1])
SIZE_AXIS = placed_axis("Rows in the test set", {PLACE(size): f"{size:,}" for size in (20, 100, 500, 2000)})
SETS, REPEATS = 20, 150


def small_sets(given: Scored | None = None) -> Experiment:
    real = accuracy(given.ranking.counts_at(given.threshold)) if given else 0.8
    right = np.cumsum(np.random.default_rng(5).random((SETS, SIZES[-1])) < real, axis=1)
    layout = theme.layout(
        theme.axis("Accuracy", range=[max(real - 0.5, -0.01), min(real + 0.5, 1.01)]),
        theme.bare_axis(SETS, -2.2),
    )
    layout["margin"]["l"] = 12
    truth = [
        theme.line([real] * 2, [-1, SETS], theme.INK, width=1.5),
        label(real, -1, "real accuracy", "top center"),
    ]

    def scene(size: float) -> Scene:
        hits = right[:, int(size) - 1]
        found, spans = hits / size, [wilson(each, size) for each in hits.tolist()]
        holds = [span.low - 1e-12 <= real <= span.high + 1e-12 for span in spans]
        data = [
            theme.segments(
                [(span.low, i, span.high, i) for i, span in enumerate(spans) if holds[i] == kind],
                theme.faded(colour, 0.5),
                4,
            )
            for kind, colour in ((True, theme.ACCENT), (False, theme.FN))
        ]
        colours, shapes = np.where(holds, theme.ACCENT, theme.FN), np.where(holds, "circle", "x")
        data += [*truth, dots(found, list(range(SETS)), colours, shapes, 9)]
        margin = spaced("1.96 ×", root(fraction(f"{real:.3g} × {1 - real:.3g}", term(size, theme.ACCENT))))
        first = f"{formatting.number(spans[0].low)} to {formatting.number(spans[0].high)}"
        caption = "A dot is one set's accuracy and a bar its 95% interval. Red ones miss."
        of_the_top = fraction(formatting.count(hits[0].item()), term(size, theme.ACCENT))
        width, usual = spans[0].high - spans[0].low, Z * math.sqrt(real * (1 - real) / size)
        formulas = [
            Formula("accuracy", "The top set", found[0], (of_the_top,)),
            Formula("width", "Its interval", width, (first,), write="{:.3f} wide".format),
            Formula("margin", "Usual margin", usual, (margin,), write="±{:.3f}".format),
        ]
        lowest, highest = formatting.percent(found.min()), formatting.percent(found.max())
        sentence = (
            f"On {size:,.0f} rows, the very same model scores from {lowest} to {highest}. "
            f"{sum(holds)} of the {SETS} intervals hold its real accuracy."
        )
        return Scene([Picture("Twenty test sets", caption, data, layout, 380)], formulas, sentence)

    return Experiment("Test rows", SIZES, 50, scene, place=PLACE)


def _tuned_and_fresh(population: Ranking, size: int, random: np.random.Generator) -> tuple[float, float]:
    """Draw a test set. Its best F1, and that threshold's F1 on everyone."""
    sample = sample_ranking(population, size, random)
    threshold = rules.choose(sample, rules.parse_rule("f1")).threshold
    return f1(sample.counts_at(threshold)), f1(population.counts_at(threshold))


def tuning(given: Scored | None = None) -> Experiment:
    population, random = (
        (given or binormal(1.2, positives=2000, negatives=8000)).ranking,
        np.random.default_rng(0),
    )
    runs = [np.array([_tuned_and_fresh(population, size, random) for _ in range(REPEATS)]) for size in SIZES]
    tuned, fresh = np.mean(runs, axis=1).T.tolist()
    heights = theme.axis("F1", range=[max(min(fresh) - 0.1, 0), min(max(tuned) + 0.1, 1.02)])
    series = {"Where it was tuned": (TUNED, tuned), "On new rows": (FRESH, fresh)}
    trend = lines(
        f"The mean of {REPEATS} test sets",
        "The gap is the optimism.",
        (SIZE_AXIS, heights),
        [*map(PLACE, SIZES)],
        series,
        360,
    )
    layout = theme.layout(
        theme.bare_axis(-0.4, 1.4, tickvals=[0, 1], ticktext=list(series)), theme.unit_axis("F1")
    )

    def scene(size: float) -> Scene:
        at = SIZES.index(int(size))
        before, after = runs[at][:SETS].T
        slopes = [
            theme.segments(
                [(0, a, 1, b) for a, b in zip(before, after, strict=True)], theme.faded(theme.MUTED, 0.4), 1.5
            ),
            dots([0] * SETS, before, theme.faded(TUNED, 0.7), size=11),
            dots([1] * SETS, after, theme.faded(FRESH, 0.7), size=11),
        ]
        working = spaced(
            term(formatting.number(tuned[at]), TUNED), "−", term(formatting.number(fresh[at]), FRESH)
        )
        return Scene(
            [
                Picture("Twenty test sets", "Each line is one tuned threshold.", slopes, layout, 360),
                trend(at),
            ],
            [
                Formula("tuned", "F1 reported", tuned[at], colour=TUNED),
                Formula("fresh", "F1 on new rows", fresh[at], colour=FRESH),
                Formula("optimism", "Optimism", tuned[at] - fresh[at], (working,)),
            ],
            f"Tune on {size:,.0f} rows, and on average you report an F1 of {tuned[at]:.2f} for a threshold "
            f"that will deliver {fresh[at]:.2f}.",
        )

    return Experiment("Test rows", SIZES, 50, scene, place=PLACE)


def claimed_probability() -> Experiment:
    truth, claims = [1] * 8 + [0] * 2, [i / 100 for i in range(50, 100)]
    losses = [metrics.log_loss(truth, [claim] * 10) for claim in claims]
    briers = [metrics.brier_score_loss(truth, [claim] * 10) for claim in claims]
    axes = theme.axis("The probability claimed", range=[0.5, 1]), theme.unit_axis("Lower is better")
    series = {"Log loss": (theme.BEP, losses), "Brier score": (theme.series(2), briers)}
    trend = lines(
        "The price of a claim",
        "Both are lowest at 0.8, the share that really happens.",
        axes,
        claims,
        series,
        380,
    )

    def scene(claim: float) -> Scene:
        at, yes, no = (
            claims.index(claim),
            term(f"{claim:.2f}", theme.ACCENT),
            term(f"{1 - claim:.2f}", theme.TN),
        )
        verdict = (
            "overconfident"
            if claim > 0.8
            else "underconfident"
            if claim < 0.8
            else "calibrated, and no claim scores better"
        )
        mean_log = spaced("−", fraction(spaced("8 ln", yes, "+ 2 ln", no), "10"))
        mean_square = fraction(spaced("8 ×", power(no, "2"), "+ 2 ×", power(yes, "2")), "10")
        formulas = [
            Formula("log_loss", "Log loss", losses[at], (mean_log,), theme.BEP),
            Formula("brier", "Brier score", briers[at], (mean_square,), theme.series(2)),
        ]
        sentence = f"It says {claim:.0%} for something that happens 80% of the time. That is {verdict}."
        return Scene([trend(at)], formulas, sentence)

    return Experiment("Claimed", claims, 0.95, scene, "{:.2f}".format, jumps={"Calibrated": 0.8})


LESSON = Lesson(
    [
        Step(
            "Small test sets",
            "A test set is a sample, and another would give another number. Here one model is tested on "
            "twenty random sets. A 95% interval holds the real value about 19 times in 20. For recall, only "
            "the positive rows count, and for AUC mostly those of the rarer class.",
            small_sets,
            SCORES,
            "A model is really right 80% of the time.",
            altered="Only its accuracy is used, as if that were the real one. The twenty test sets are "
            "simulated.",
        ),
        Step(
            "Tuning on the test set",
            "Pick the threshold with the best F1 on a test set, and you have also picked up that set's "
            "luck. The luck does not come back on new rows, for which the whole data stands in here.",
            tuning,
            SCORES,
            altered="The test sets are drawn from its rows at random.",
        ),
        Step(
            "An overconfident model",
            "A probability is the model's own claim of how sure it is. It rains on eight days of ten, and "
            "a forecast gives each day the same chance. Log loss and the Brier score both reward the "
            "calibrated claim, which comes true as often as it says.",
            claimed_probability,
        ),
    ],
    "Choosing the threshold and reporting the score on the same rows. Choose on one set, and report on "
    "another. And give an interval: three decimals from a hundred rows are mostly noise.",
    [
        Question(
            "A model gets 45 of 50 right, which is 90%. How low does its 95% interval reach?",
            ("About 88%", "About 85%", "About 79%"),
            "About 79%",
            "Wilson's interval runs from 79% to 96%. Fifty rows cannot tell a fair model from a very good "
            "one.",
        ),
        Question(
            "How many rows do you need to halve the width of an interval?",
            ("2 times as many", "4 times as many", "10 times as many"),
            "4 times as many",
            "The width shrinks with the square root of the number of rows.",
        ),
    ],
    [usual_margin],
)
