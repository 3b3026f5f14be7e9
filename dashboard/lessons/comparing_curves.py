"""Either one model's curve dominates the other's, or they cross and the summary metrics may disagree."""

import math
from collections.abc import Sequence

import numpy as np

from dashboard import phrases
from dashboard.display import formatting, theme
from dashboard.display.charts.curves import PR_AXES, ROC_AXES, pr_line, roc_guides, roc_line
from dashboard.evaluation import Evaluation
from dashboard.lessons.exercises.rankings import same_recall
from dashboard.lessons.kit.drawing import dots, drag_handle, points, square_picture
from dashboard.lessons.kit.examples import binormal
from dashboard.lessons.kit.formulas import Formula, rate_fraction, spaced, term
from dashboard.lessons.kit.lesson import DataRequirement, Experiment, Lesson, Question, Scene, Step
from dashboard.lessons.kit.outcomes import pr_point, roc_point
from dashboard.lessons.kit.scored import ScoredRows, scored_models
from metrics.counts import Counts, f1, precision
from metrics.ranking import average_precision, break_even

COLOURS = (theme.series(0), theme.series(1))
SUMMARIES = {
    "area": ("AP", lambda model: average_precision(model.ranking)),
    "bep": ("BEP", lambda model: break_even(model.ranking).value),
    "f1": ("Best F1", lambda model: f1(model.ranking.counts_at(model.threshold_for("f1")))),
}


def _two_models(evaluation: Evaluation) -> list[ScoredRows] | None:
    models = scored_models(evaluation)
    return models if len(models) == 2 else None


def _with_styles(models: Sequence[ScoredRows]) -> list[tuple[ScoredRows, str, dict]]:
    return [
        (
            model,
            COLOURS[i],
            {"name": theme.escape_for_plotly(model.name, 16), "width": 3, "style": theme.dash(i)},
        )
        for i, model in enumerate(models)
    ]


def _counts_at_recall(model: ScoredRows, target: float) -> Counts:
    """Return the counts at the highest threshold whose recall is at least `target`."""
    ranking = model.ranking
    return ranking.counts_at(
        ranking.thresholds[np.searchsorted(ranking.tp, target * ranking.positives * (1 - 1e-12))]
    )


def _precision_formula(key: str, name: str, counts: Counts, colour: str) -> Formula:
    steps = (rate_fraction("precision", counts),)
    return Formula(f"precision_{key}", f"Precision of {name}", precision(counts), steps, colour)


def at_equal_recall(models: Sequence[ScoredRows]) -> Experiment:
    pr, roc = [], []
    for model, colour, style in _with_styles(models):
        pr += pr_line(model.curves, colour, **style)
        roc += roc_line(model.curves, colour, **style)
    names = [phrases.clipped(model.name, 16) for model in models]
    pr_caption = "At equal recall, the higher curve is better."
    roc_caption = "At equal recall, the curve further left is better."

    def scene(target: float) -> Scene:
        counts = [_counts_at_recall(model, target) for model in models]
        first, second = map(precision, counts)
        comparison = (
            "Their precision is equal."
            if math.isclose(first, second)
            else f"“{names[second > first]}” has the higher precision."
        )
        pr_data = [
            *pr,
            theme.line([target] * 2, [0, 1], theme.INK, width=1.5),
            points(map(pr_point, counts), COLOURS),
        ]
        roc_data = [
            *roc_guides(),
            *roc,
            theme.line([0, 1], [target] * 2, theme.INK, width=1.5),
            points(map(roc_point, counts), COLOURS),
        ]
        pictures = [
            square_picture("Precision-recall curves", pr_caption, pr_data, PR_AXES, x=target, legend=True),
            square_picture("ROC curves", roc_caption, roc_data, ROC_AXES, y=target, legend=True),
        ]
        formulas = list(map(_precision_formula, "ab", names, counts, COLOURS))
        sentence = (
            f"At {target:.0%} recall, “{names[0]}” has {formatting.counted(counts[0].fp, 'false positive')} "
            f"and “{names[1]}” has {formatting.count(counts[1].fp)}. {comparison}"
        )
        return Scene(pictures, formulas, sentence)

    return Experiment("Target recall", [i / 100 for i in range(5, 100)], 0.5, scene, "{:.2f}".format)


def dominating(models: Sequence[ScoredRows] = ()) -> Experiment:
    return at_equal_recall(models or [binormal(2, name="A"), binormal(1.1, name="B")])


def crossing(models: Sequence[ScoredRows] = ()) -> Experiment:
    return at_equal_recall(models or [binormal(1.5, 2, name="A"), binormal(1.3, 0.8, name="B")])


def summary_metrics() -> Experiment:
    model_a = binormal(1.5, 2, name="A")

    def scene(separation: float) -> Scene:
        models = [model_a, binormal(separation, 0.8, name="B")]
        data, formulas, b_wins = [theme.reference_line([0, 1], [0, 1], theme.BEP)], [], []
        for model, colour, style in _with_styles(models):
            best_f1 = pr_point(model.ranking.counts_at(model.threshold_for("f1")))
            data += [*pr_line(model.curves, colour, **style), points([best_f1], colour, "star")]
        bep_a, bep_b = (model.curves.bep for model in models)
        data += [dots([bep_a], [bep_a], COLOURS[0], "diamond", 14), drag_handle(bep_b, bep_b, COLOURS[1])]
        for key, (name, summary) in SUMMARIES.items():
            a, b = map(summary, models)
            step = spaced(term(formatting.number(b), COLOURS[1]), "−", term(formatting.number(a), COLOURS[0]))
            formulas.append(Formula(key, f"{name}: B − A", b - a, (step,), format_value="{:+z.3f}".format))
            if b > a:
                b_wins.append(name)
        if not b_wins:
            sentence = "B is not better on any of the three metrics."
        elif len(b_wins) == len(SUMMARIES):
            sentence = "B is better on all three metrics."
        else:
            sentence = (
                f"The metrics disagree: B is better only on {phrases.listed(b_wins)}. Compare the models at "
                "the recall that you need."
            )
        caption = "The BEP is on the diagonal. Stars mark the best F1."
        picture = square_picture("Precision-recall curves", caption, data, PR_AXES, bep_b, bep_b, legend=True)
        return Scene([picture], formulas, sentence)

    separations = [i / 20 for i in range(12, 45)]
    return Experiment("Class separation of B", separations, 1.3, scene, "{:.2f}".format)


TWO_MODELS = DataRequirement(
    "This step needs binary labels, with both classes present, and scores from two models.",
    "churn",
    _two_models,
)
LESSON = Lesson(
    [
        Step(
            "One curve dominates",
            "Compare two models at the same recall. A curve dominates if it is at least as good at every "
            "recall. That model is then better whatever the costs of false positives and false negatives. "
            "Look for a recall at which the other model wins.",
            dominating,
            TWO_MODELS,
            data_note="This step compares that model with the next one. Their curves may cross.",
        ),
        Step(
            "The curves cross",
            "When curves cross, neither model dominates, and the better one depends on the recall that you "
            "need. The ROC curves cross at the same recall as the precision-recall (PR) curves.",
            crossing,
            TWO_MODELS,
            "A gives some positives very high scores and misses others. B gives most positives fairly high "
            "scores.",
            "This step compares that model with the next one. Their curves may not cross.",
        ),
        Step(
            "AP, BEP and F1",
            "Summary metrics can rank crossing curves differently. Average precision (AP) covers every "
            "recall, the break-even point (BEP) is where precision equals recall, and the best F1 is each "
            "curve's best point. Improve B by moving its positives' scores further above its negatives'.",
            summary_metrics,
        ),
    ],
    "Choosing the larger area without looking at the curves. Much of an area may come from recall levels "
    "that you will never use. A small difference may also be due to chance: the Compare page tests whether "
    "it is statistically significant.",
    [
        Question(
            "A has a higher average precision than B. Does A have higher precision at every recall?",
            ("Yes", "Not always"),
            "Not always",
            "In step 2, A has the higher average precision, yet at a recall of 0.9 B has far fewer false "
            "positives.",
        ),
        Question(
            "On the same data, A's ROC curve dominates B's. Can B's PR curve be above A's anywhere?",
            ("Yes", "No"),
            "No",
            "At each recall, both have the same number of true positives, and A has no more false positives. "
            "So its precision is at least as high.",
        ),
    ],
    [same_recall],
)
