"""Error costs determine the best threshold, and a threshold tuned on one sample does worse on new data."""

import math
from collections.abc import Sequence

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.charts.curves import roc_guides, roc_line
from dashboard.display.thresholds import shortest_between
from dashboard.lessons.exercises.rankings import count_the_cost
from dashboard.lessons.exercises.thresholds import cheapest_threshold
from dashboard.lessons.kit.drawing import HELD_OUT, TUNED, dots, drag_handle, line_picture, log_scale
from dashboard.lessons.kit.examples import calibrated_ranking, sample_ranking
from dashboard.lessons.kit.formulas import (
    Formula,
    cell_sum,
    count_formula,
    fraction,
    rate_formula,
    spaced,
    term,
)
from dashboard.lessons.kit.lesson import Experiment, Lesson, Picture, Question, Scene, Step
from dashboard.lessons.kit.outcomes import dotted_matrix, roc_picture, score_strip, threshold_axis
from dashboard.lessons.kit.scored import BINARY_SCORES, ScoredRows, threshold_experiment
from metrics.cost_matrix import CostMatrix, total_cost
from metrics.counts import Counts
from metrics.probability import why_not_probabilities
from metrics.ranking import Ranking

_PROBABILITIES = np.arange(1, 100, 2) / 100
PAYMENTS = ScoredRows(
    calibrated_ranking(_PROBABILITIES, 100 * np.ceil(20 * (1 - _PROBABILITIES) ** 3)),
    ("genuine", "fraud"),
    noun="payment",
)
FN_COST = 4
COSTS = CostMatrix(fp=1, fn=FN_COST)
FN_COSTS = (0.1, 0.15, 0.2, 0.25, 0.33, 0.5, 0.67, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 9, 12, 15, 20, 25, 35, 50)
TRIALS = 40


def _best_threshold(scored: ScoredRows, fn_cost: float) -> float:
    return scored.threshold_for(f"cost:1,{fn_cost}")


def _shortest_equivalent(ranking: Ranking, threshold: float) -> float:
    """Return the threshold with the fewest digits that gives the same predictions."""
    below = ranking.thresholds[ranking.thresholds < threshold]
    return shortest_between(float(below[0]), threshold) if len(below) else threshold


def _cost_formula(counts: Counts) -> Formula:
    steps = (
        spaced(cell_sum("fp", cells), f"+ {FN_COST} ×", cell_sum("fn", cells)) for cells in (None, counts)
    )
    return count_formula("cost", "Total cost", total_cost(counts, COSTS), tuple(steps))


def cost_by_threshold(scored: ScoredRows = PAYMENTS) -> Experiment:
    strip, best = score_strip(scored), _best_threshold(scored, FN_COST)
    thresholds = sorted({*scored.thresholds, best})
    all_counts = [*map(scored.ranking.counts_at, thresholds)]
    costs = [total_cost(counts, COSTS) for counts in all_counts]
    series = {
        "Total": (theme.INK, costs),
        "FN cost": (theme.FN, [FN_COST * counts.fn for counts in all_counts]),
        "FP cost": (theme.FP, [counts.fp for counts in all_counts]),
    }
    trend = line_picture(
        "Cost by threshold",
        "One type of error increases as the other decreases.",
        (threshold_axis(scored), theme.axis("Cost", range=[0, 1.05 * max(costs)])),
        [*map(scored.scale.place, thresholds)],
        series,
        300,
    )

    def scene(threshold: float) -> Scene:
        index = thresholds.index(threshold)
        counts, cost = all_counts[index], costs[index]
        if math.isclose(cost, min(costs)):
            advice = "No threshold costs less."
        elif best < threshold:
            advice = f"A lower threshold would save up to {formatting.count(cost - min(costs))}."
        else:
            advice = f"A higher threshold would save up to {formatting.count(cost - min(costs))}."
        sentence = (
            f"{formatting.counted(counts.fp, 'false positive')} and "
            f"{formatting.counted(counts.fn, 'false negative')} cost {formatting.count(cost)}. {advice}"
        )
        pictures = [trend(index), dotted_matrix(scored, counts, 300)]
        return Scene(pictures, [_cost_formula(counts)], sentence, strip(threshold))

    return threshold_experiment(scored, scene, {"Lowest cost": best})


def cost_ratio(scored: ScoredRows = PAYMENTS) -> Experiment:
    ranking, roc = scored.ranking, [*roc_guides(), *roc_line(scored.curves, width=3)]
    layout = theme.layout(threshold_axis(scored), theme.unit_axis("Cost, relative to the maximum"))

    def scene(fn_cost: float) -> Scene:
        best = _best_threshold(scored, fn_cost)
        thresholds, counts = sorted({*scored.thresholds, best}), ranking.counts_at(best)
        costs = np.array(
            [total_cost(ranking.counts_at(value), CostMatrix(1, fn_cost)) for value in thresholds]
        )
        relative, x = (costs / costs.max()).round(4), scored.scale.place(best)
        lowest = relative[thresholds.index(best)]
        curve = [
            theme.line(np.round([*map(scored.scale.place, thresholds)], 4), relative, theme.INK, width=2.75),
            theme.reference_line([x, x], [0, lowest]),
            drag_handle(x, lowest),
        ]
        pictures = [
            Picture(
                "Cost by threshold", "The ring marks the lowest cost. Drag it.", curve, layout, None, x=x
            ),
            roc_picture("The curve is fixed, and the best point moves along it.", roc, counts),
        ]
        shown = _shortest_equivalent(ranking, best)
        formulas = [Formula("threshold", "Best threshold", shown, format_value=formatting.exact)]
        if not why_not_probabilities(ranking.thresholds):
            steps = (fraction("1", f"1 + {fn_cost:g}"),)
            formulas.append(Formula("in_theory", "Best if calibrated", 1 / (1 + fn_cost), steps))
        sentence = (
            f"If a false negative costs {fn_cost:g} and a false positive costs 1, it is cheapest to predict "
            f"{formatting.percent(counts.flagged / counts.total)} of the rows positive."
        )
        return Scene(pictures, [*formulas, rate_formula("recall", counts)], sentence)

    position, shortcuts = log_scale(FN_COSTS[0], FN_COSTS[-1]), {"Equal costs": 1.0, "9 times": 9.0}
    return Experiment(
        "Cost of a false negative", FN_COSTS, FN_COST, scene, "{:g}".format, position, shortcuts
    )


def _cost_per_100_rows(ranking: Ranking, thresholds: Sequence[float]) -> list[float]:
    return [100 * total_cost(counts, COSTS) / counts.total for counts in map(ranking.counts_at, thresholds)]


def validation_and_test(scored: ScoredRows = PAYMENTS) -> Experiment:
    # Each sample needs about five positives, or a rare class would leave nothing to tune on.
    size = min(50 * math.ceil(scored.ranking.total / scored.ranking.positives / 10), 20_000)
    random, trials = np.random.default_rng(1), range(1, TRIALS + 1)
    splits = [[sample_ranking(scored.ranking, size, random) for _ in range(2)] for _ in trials]
    tuned = [_best_threshold(ScoredRows(validation), FN_COST) for validation, _ in splits]
    costs = np.array(
        [
            [_cost_per_100_rows(sample, [threshold])[0] for sample in split]
            for split, threshold in zip(splits, tuned, strict=True)
        ]
    )
    y_range = [0, 1.6 * costs.max() or 1]
    curve_layout = theme.layout(
        threshold_axis(scored), theme.axis("Cost per 100 rows", range=y_range), legend=True
    )
    history_layout = theme.layout(
        theme.axis("Trial", range=[0, TRIALS + 1]),
        theme.axis("Cost per 100 rows", range=[0, 1.1 * costs.max() or 1]),
    )
    curve_caption = "The vertical line is the best threshold on the validation set."
    history_caption = "Circles are validation costs and squares are test costs. The lines are their means."

    def scene(value: float) -> Scene:
        trial = int(value)
        threshold, (validation_cost, test_cost) = tuned[trial - 1], costs[trial - 1]
        thresholds, x = sorted({*scored.thresholds, threshold}), scored.scale.place(threshold)
        positions = np.round([*map(scored.scale.place, thresholds)], 4)
        validation, test = (
            np.round(_cost_per_100_rows(sample, thresholds), 3) for sample in splits[trial - 1]
        )
        curves = [
            theme.line(positions, validation, TUNED, width=2.75, name="Validation set"),
            theme.line(positions, test, HELD_OUT, width=2.75, style="dash", name="Test set"),
            theme.line([x, x], y_range, theme.INK, width=1.5),
            dots([x, x], [validation_cost, test_cost], [TUNED, HELD_OUT], ["circle", "square"], 13),
        ]
        so_far, (validation_mean, test_mean) = trials[:trial], costs[:trial].mean(axis=0)
        history = [
            theme.segments(
                [(n, a, n, b) for n, (a, b) in zip(so_far, costs, strict=False)],
                theme.faded(theme.MUTED, 0.5),
            ),
            dots(so_far, costs[:trial, 0], theme.faded(TUNED, 0.6), size=7),
            dots(so_far, costs[:trial, 1], theme.faded(HELD_OUT, 0.6), "square", 7),
            theme.line([0, TRIALS + 1], [validation_mean] * 2, TUNED, width=3),
            theme.line([0, TRIALS + 1], [test_mean] * 2, HELD_OUT, width=3, style="dash"),
        ]
        pictures = [
            Picture(f"Two samples of {size:,} rows", curve_caption, curves, curve_layout, 350),
            Picture("All trials so far", history_caption, history, history_layout, 350, x=value),
        ]
        steps = (spaced(term(f"{test_mean:.2f}", HELD_OUT), "−", term(f"{validation_mean:.2f}", TUNED)),)
        optimism = test_mean - validation_mean
        formulas = [
            count_formula("tuned", "Validation cost", validation_cost, colour=TUNED),
            count_formula("held_out", "Test cost", test_cost, colour=HELD_OUT),
            Formula("optimism", "Mean difference", optimism, steps, format_value="{:+z.2f}".format),
        ]
        higher, lower = (int(np.sum(sign * np.diff(costs[:trial]) > 1e-9)) for sign in (1, -1))
        sentence = (
            f"In {formatting.counted(trial, 'trial')}, the test cost was higher than the validation cost "
            f"{formatting.counted(higher, 'time')}, and lower {formatting.counted(lower, 'time')}."
        )
        return Scene(pictures, formulas, sentence)

    # Start on a trial whose difference is typical.
    differences = np.diff(costs).ravel()
    initial = min(trials[TRIALS // 2 :], key=lambda trial: abs(differences[trial - 1] - differences.mean()))
    return Experiment(
        "Number of trials", trials, initial, scene, shortcuts={"First": 1, f"All {TRIALS}": TRIALS}
    )


LESSON = Lesson(
    [
        Step(
            "Total cost",
            f"A false negative (FN) costs {FN_COST} and a false positive (FP) costs 1. Find the threshold "
            "with the lowest total cost.",
            cost_by_threshold,
            BINARY_SCORES,
            "A synthetic model scores payments for fraud.",
            "This step uses the data unchanged, with the lesson's own costs.",
        ),
        Step(
            "The cost ratio",
            "The more a false negative costs, the lower the best threshold. If it costs k times as much as a "
            "false positive, and the probabilities are calibrated (they match observed frequencies), the "
            "best threshold is 1 / (1 + k). So 0.5 is best only for equal costs.",
            cost_ratio,
            BINARY_SCORES,
            "These scores are spaced 0.02 apart.",
            "This step uses the data unchanged, with the slider's costs.",
        ),
        Step(
            "Validation and test sets",
            "Each trial tunes the threshold on one sample (the validation set) and evaluates it on another "
            "(the test set). Tuning also fits the validation set's noise, which is called overfitting, so "
            f"the validation cost is optimistic: too low on average. A false negative still costs {FN_COST}.",
            validation_and_test,
            BINARY_SCORES,
            data_note="This step draws random samples from the data, and uses the lesson's own costs.",
        ),
    ],
    "Keeping 0.5 because it is the default, or reporting the cost on the data that was used to tune the "
    "threshold. Tune on a validation set with your own costs, and report on a separate test set.",
    [
        Question(
            "A false negative costs nine times as much as a false positive, and the probabilities are "
            "calibrated. What is the best threshold?",
            ("0.1", "0.5", "0.9"),
            "0.1",
            "At a probability of 0.1, the expected cost is 0.9 × 1 for predicting positive and 0.1 × 9 for "
            "predicting negative. Above 0.1, predicting positive is cheaper.",
        ),
        Question(
            "You tune a threshold on 100 rows. On average, how much does it cost on 100 new rows?",
            ("Less", "The same", "More"),
            "More",
            "The best of many thresholds was best partly by chance. A larger validation set reduces the "
            "difference.",
        ),
    ],
    [count_the_cost, cheapest_threshold],
)
