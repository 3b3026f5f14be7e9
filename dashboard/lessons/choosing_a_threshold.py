"""Costs move the best threshold, and one that is tuned on a sample does worse on the next."""

import math
from collections.abc import Sequence

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.charts.curves import roc_guides, roc_line
from dashboard.display.thresholds import roundest
from dashboard.lessons.exercises.drags import cheapest_threshold
from dashboard.lessons.exercises.rankings import count_the_cost
from dashboard.lessons.kit.drawing import FRESH, TUNED, dots, knob, lines, log_place
from dashboard.lessons.kit.examples import calibrated_ranking, sample_ranking
from dashboard.lessons.kit.formulas import Formula, cells, count_formula, fraction, rate, spaced, term
from dashboard.lessons.kit.lesson import Experiment, Lesson, Picture, Question, Scene, Step
from dashboard.lessons.kit.outcomes import dotted_matrix, roc_picture, score_strip, threshold_axis
from dashboard.lessons.kit.scored import SCORES, Scored, by_threshold
from metrics.counts import Counts
from metrics.money import Prices, total_cost
from metrics.probability import why_not_probabilities
from metrics.ranking import Ranking

_CHANCES = np.arange(1, 100, 2) / 100
PAYMENTS = Scored(
    calibrated_ranking(_CHANCES, 100 * np.ceil(20 * (1 - _CHANCES) ** 3)),
    ("genuine", "fraud"),
    noun="payment",
)
MISS = 4
PRICES = Prices(fp=1, fn=MISS)
MISSES = (0.1, 0.15, 0.2, 0.25, 0.33, 0.5, 0.67, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 9, 12, 15, 20, 25, 35, 50)
SAMPLES = 40


def _cheapest(scored: Scored, miss: float) -> float:
    return scored.threshold_for(f"cost:1,{miss}")


def _roundest(ranking: Ranking, threshold: float) -> float:
    """The shortest number that flags the same rows."""
    below = ranking.thresholds[ranking.thresholds < threshold]
    return roundest(float(below[0]), threshold) if len(below) else threshold


def _cost_formula(counts: Counts, miss: float) -> Formula:
    working = (spaced(cells("fp", each), f"+ {miss:g} ×", cells("fn", each)) for each in (None, counts))
    return count_formula("cost", "Cost", total_cost(counts, Prices(1, miss)), tuple(working))


def adding_up(scored: Scored = PAYMENTS) -> Experiment:
    strip, best = score_strip(scored), _cheapest(scored, MISS)
    thresholds = sorted({*scored.thresholds, best})
    every = [*map(scored.ranking.counts_at, thresholds)]
    costs = [total_cost(counts, PRICES) for counts in every]
    series = {
        "Total": (theme.INK, costs),
        "Misses": (theme.FN, [MISS * counts.fn for counts in every]),
        "False alarms": (theme.FP, [counts.fp for counts in every]),
    }
    axes = threshold_axis(scored), theme.axis("Cost", range=[0, 1.05 * max(costs)])
    trend = lines(
        "The cost of each threshold",
        "One kind of mistake grows as the other shrinks.",
        axes,
        [*map(scored.scale.place, thresholds)],
        series,
        300,
    )

    def scene(threshold: float) -> Scene:
        at = thresholds.index(threshold)
        counts, extra = every[at], costs[at] - min(costs)
        verdict = (
            "No threshold costs less."
            if math.isclose(costs[at], min(costs))
            else f"A {'lower' if best < threshold else 'higher'} threshold would save up to "
            f"{formatting.count(extra)}."
        )
        sentence = (
            f"{formatting.counted(counts.fp, 'false alarm')} and "
            f"{formatting.counted(counts.fn, 'miss', 'misses')} "
            f"cost {formatting.count(costs[at])}. {verdict}"
        )
        pictures = [trend(at), dotted_matrix(scored, counts, 300)]
        return Scene(pictures, [_cost_formula(counts, MISS)], sentence, strip(threshold))

    return by_threshold(scored, scene, {"Cheapest": best})


def moving_the_best(scored: Scored = PAYMENTS) -> Experiment:
    ranking, roc = scored.ranking, [*roc_guides(), *roc_line(scored.curves, width=3)]
    layout = theme.layout(threshold_axis(scored), theme.unit_axis("Cost, as a share of the highest"))

    def scene(miss: float) -> Scene:
        best = _cheapest(scored, miss)
        thresholds, counts = sorted({*scored.thresholds, best}), ranking.counts_at(best)
        costs = np.array([total_cost(ranking.counts_at(each), Prices(1, miss)) for each in thresholds])
        shares, x = (costs / costs.max()).round(4), scored.scale.place(best)
        lowest = shares[thresholds.index(best)]
        curve = [
            theme.line(np.round([*map(scored.scale.place, thresholds)], 4), shares, theme.INK, width=2.75),
            theme.guide([x, x], [0, lowest]),
            knob(x, lowest),
        ]
        pictures = [
            Picture(
                "The cost of each threshold", "The ring is the cheapest. Drag it.", curve, layout, None, x=x
            ),
            roc_picture("The model stays, and the best point moves along it.", roc, counts),
        ]
        in_theory = Formula("in_theory", "If calibrated", 1 / (1 + miss), (fraction("1", f"1 + {miss:g}"),))
        formulas = [
            Formula("threshold", "Cheapest", _roundest(ranking, best), write=formatting.exact),
            *([] if why_not_probabilities(ranking.thresholds) else [in_theory]),
            rate("recall", counts),
        ]
        sentence = (
            f"Where a miss costs {miss:g} and a false alarm 1, it pays to flag "
            f"{formatting.percent(counts.flagged / counts.total)} of the {scored.noun}s."
        )
        return Scene(pictures, formulas, sentence)

    place, jumps = log_place(MISSES[0], MISSES[-1]), {"Equal": 1.0, "Nine times": 9.0}
    return Experiment("A miss costs", MISSES, MISS, scene, "{:g}".format, place, jumps)


def _per_hundred(ranking: Ranking, thresholds: Sequence[float]) -> list[float]:
    return [100 * total_cost(counts, PRICES) / counts.total for counts in map(ranking.counts_at, thresholds)]


def next_sample(scored: Scored = PAYMENTS) -> Experiment:
    # Enough rows for five positives, or a rare class would leave nothing to tune on.
    size = min(50 * math.ceil(scored.ranking.total / scored.ranking.positives / 10), 20_000)
    random, numbers = np.random.default_rng(1), range(1, SAMPLES + 1)
    pairs = [[sample_ranking(scored.ranking, size, random) for _ in range(2)] for _ in numbers]
    chosen = [_cheapest(Scored(tuning), MISS) for tuning, _ in pairs]
    costs = np.array(
        [[_per_hundred(each, [at])[0] for each in pair] for pair, at in zip(pairs, chosen, strict=True)]
    )
    height = [0, 1.6 * costs.max() or 1]
    curves = theme.layout(threshold_axis(scored), theme.axis("Cost per 100 rows", range=height), legend=True)
    history = theme.layout(
        theme.axis("Try", range=[0, SAMPLES + 1]),
        theme.axis("Cost per 100 rows", range=[0, 1.1 * costs.max() or 1]),
    )

    def scene(number: float) -> Scene:
        tries = int(number)
        threshold, (here, there) = chosen[tries - 1], costs[tries - 1]
        thresholds, x = sorted({*scored.thresholds, threshold}), scored.scale.place(threshold)
        places = np.round([*map(scored.scale.place, thresholds)], 4)
        tuning, fresh = (np.round(_per_hundred(each, thresholds), 3) for each in pairs[tries - 1])
        both = [
            theme.line(places, tuning, TUNED, width=2.75, name="Tuning rows"),
            theme.line(places, fresh, FRESH, width=2.75, style="dash", name="Next sample"),
            theme.line([x, x], height, theme.INK, width=1.5),
            dots([x, x], [here, there], [TUNED, FRESH], ["circle", "square"], 13),
        ]
        so_far, mean = numbers[:tries], costs[:tries].mean(axis=0)
        tried = [
            theme.segments(
                [(n, a, n, b) for n, (a, b) in zip(so_far, costs, strict=False)],
                theme.faded(theme.MUTED, 0.5),
            ),
            dots(so_far, costs[:tries, 0], theme.faded(TUNED, 0.6), size=7),
            dots(so_far, costs[:tries, 1], theme.faded(FRESH, 0.6), "square", 7),
            theme.line([0, SAMPLES + 1], [mean[0]] * 2, TUNED, width=3),
            theme.line([0, SAMPLES + 1], [mean[1]] * 2, FRESH, width=3, style="dash"),
        ]
        pictures = [
            Picture(
                f"Two samples of {size:,} rows",
                "The line is the cheapest threshold on the tuning rows.",
                both,
                curves,
                350,
            ),
            Picture(
                "Every try so far",
                "Circles are where it was tuned, and squares the next sample. The lines are their means.",
                tried,
                history,
                350,
                x=number,
            ),
        ]
        means = spaced(term(f"{mean[1]:.2f}", FRESH), "−", term(f"{mean[0]:.2f}", TUNED))
        formulas = [
            count_formula("tuned", "Where it was tuned", here, colour=TUNED),
            count_formula("fresh", "On the next sample", there, colour=FRESH),
            Formula("optimism", "Mean gap so far", mean[1] - mean[0], (means,), write="{:+z.2f}".format),
        ]
        worse, better = (int(np.sum(sign * np.diff(costs[:tries]) > 1e-9)) for sign in (1, -1))
        sentence = (
            f"In {formatting.counted(tries, 'try', 'tries')}, the tuned threshold has cost more on the next "
            "sample "
            f"{formatting.counted(worse, 'time')}, and less {formatting.counted(better, 'time')}."
        )
        return Scene(pictures, formulas, sentence)

    # It opens on a try whose gap is the usual one.
    gaps = np.diff(costs).ravel()
    start = min(numbers[SAMPLES // 2 :], key=lambda number: abs(gaps[number - 1] - gaps.mean()))
    return Experiment("Try", numbers, start, scene, jumps={"First": 1, f"All {SAMPLES}": SAMPLES})


LESSON = Lesson(
    [
        Step(
            "Add up the cost",
            f"Say that a miss costs {MISS} and a false alarm 1. Then each threshold has a price. Drag to "
            "the cheapest.",
            adding_up,
            SCORES,
            "A synthetic model gives each payment its probability of fraud.",
            "The rows are as they are, but the costs are the lesson's own.",
        ),
        Step(
            "Costs move the best point",
            "The costlier a miss, the less sure you need be before you flag. If a miss costs as much as k "
            "false alarms, and the probabilities are calibrated (they come true as often as they say), the "
            "best threshold is 1 / (1 + k). So 0.5 is best only where the two cost the same.",
            moving_the_best,
            SCORES,
            "These scores go in steps of 0.02.",
            "The rows are as they are, but the costs are the slider's.",
        ),
        Step(
            "The next sample",
            f"A miss costs {MISS} again. Pick the cheapest threshold on one small sample, and use it on the "
            "next. The pick has fitted the first sample's luck, which does not come back. One try can go "
            "either way, so make many.",
            next_sample,
            SCORES,
            altered="The samples are drawn from its rows at random, and the costs are the lesson's own.",
        ),
    ],
    "Keeping 0.5 because it is the default, or reporting the cost on the rows that chose the threshold. "
    "Choose with your own costs on one set of rows, and confirm on another.",
    [
        Question(
            "A miss costs nine times a false alarm, and the probabilities are calibrated. Where is the "
            "best threshold?",
            ("0.1", "0.5", "0.9"),
            "0.1",
            "At 0.1, flagging costs 0.9 × 1 on average, and not flagging 0.1 × 9. Above it, flagging is "
            "the cheaper.",
        ),
        Question(
            "You tune a threshold on 100 rows. On average, what does it cost on the next 100?",
            ("Less", "The same", "More"),
            "More",
            "The cheapest of many thresholds was partly the luckiest. More tuning rows shrink the gap.",
        ),
    ],
    [count_the_cost, cheapest_threshold],
)
