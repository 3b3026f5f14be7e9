"""One curve encloses the other, or they cross; and then the summaries may disagree."""

import math
from collections.abc import Sequence

import numpy as np

from dashboard import phrases
from dashboard.display import formatting, theme
from dashboard.display.charts.curves import PR_AXES, ROC_AXES, pr_line, roc_guides, roc_line
from dashboard.evaluation import Evaluation
from dashboard.lessons.exercises.rankings import same_recall
from dashboard.lessons.kit.drawing import dots, knob, points, square
from dashboard.lessons.kit.examples import binormal
from dashboard.lessons.kit.formulas import Formula, rate_fraction, spaced, term
from dashboard.lessons.kit.lesson import DataRequirement, Experiment, Lesson, Question, Scene, Step
from dashboard.lessons.kit.outcomes import pr_point, roc_point
from dashboard.lessons.kit.scored import Scored, scored_models
from metrics.counts import Counts, f1, precision
from metrics.ranking import average_precision, break_even

COLOURS = (theme.series(0), theme.series(1))
SUMMARIES = {
    "area": ("Area (AP)", lambda model: average_precision(model.ranking)),
    "bep": ("BEP", lambda model: break_even(model.ranking).value),
    "f1": ("Best F1", lambda model: f1(model.ranking.counts_at(model.threshold_for("f1")))),
}


def _pair(evaluation: Evaluation) -> list[Scored] | None:
    models = scored_models(evaluation)
    return models if len(models) == 2 else None


def _styles(models: Sequence[Scored]) -> list[tuple[Scored, str, dict]]:
    return [
        (model, COLOURS[i], {"name": theme.literal(model.name, 16), "width": 3, "style": theme.dash(i)})
        for i, model in enumerate(models)
    ]


def _reaching(model: Scored, wanted: float) -> Counts:
    """The counts at the strictest threshold whose recall is at least `wanted`."""
    ranking = model.ranking
    return ranking.counts_at(
        ranking.thresholds[np.searchsorted(ranking.tp, wanted * ranking.positives * (1 - 1e-12))]
    )


def _precision(key: str, name: str, counts: Counts, colour: str) -> Formula:
    working = rate_fraction("precision", counts)
    return Formula(f"precision_{key}", f"Precision of {name}", precision(counts), (working,), colour)


def at_equal_recall(models: Sequence[Scored]) -> Experiment:
    pr = [
        trace for model, colour, style in _styles(models) for trace in pr_line(model.curves, colour, **style)
    ]
    roc = [
        trace for model, colour, style in _styles(models) for trace in roc_line(model.curves, colour, **style)
    ]
    names = [phrases.clipped(model.name, 16) for model in models]

    def scene(wanted: float) -> Scene:
        both = [_reaching(model, wanted) for model in models]
        first, second = map(precision, both)
        verdict = "They are level" if math.isclose(first, second) else f"“{names[second > first]}” is ahead"
        on_pr = [
            *pr,
            theme.line([wanted] * 2, [0, 1], theme.INK, width=1.5),
            points(map(pr_point, both), COLOURS),
        ]
        on_roc = [
            *roc_guides(),
            *roc,
            theme.line([0, 1], [wanted] * 2, theme.INK, width=1.5),
            points(map(roc_point, both), COLOURS),
        ]
        higher = "At equal recall, the higher curve is better."
        left = "At equal recall, the curve to the left is better."
        pictures = [
            square("Precision-recall curves", higher, on_pr, PR_AXES, x=wanted, legend=True),
            square("ROC curves", left, on_roc, ROC_AXES, y=wanted, legend=True),
        ]
        formulas = list(map(_precision, "ab", names, both, COLOURS))
        sentence = (
            f"To catch {wanted:.0%} of the positives, “{names[0]}” raises "
            f"{formatting.counted(both[0].fp, 'false alarm')} and “{names[1]}” raises "
            f"{formatting.count(both[1].fp)}. {verdict} here."
        )
        return Scene(pictures, formulas, sentence)

    return Experiment("Recall wanted", [i / 100 for i in range(5, 100)], 0.5, scene, "{:.2f}".format)


def enclosing(given: Sequence[Scored] = ()) -> Experiment:
    return at_equal_recall(given or [binormal(2, name="A"), binormal(1.1, name="B")])


def crossing(given: Sequence[Scored] = ()) -> Experiment:
    return at_equal_recall(given or [binormal(1.5, 2, name="A"), binormal(1.3, 0.8, name="B")])


def one_number() -> Experiment:
    first = binormal(1.5, 2, name="A")

    def scene(skill: float) -> Scene:
        models = [first, binormal(skill, 0.8, name="B")]
        data, formulas, led = [theme.guide([0, 1], [0, 1], theme.BEP)], [], []
        for model, colour, style in _styles(models):
            best = pr_point(model.ranking.counts_at(model.threshold_for("f1")))
            data += [*pr_line(model.curves, colour, **style), points([best], colour, "star")]
        bep = [model.curves.bep for model in models]
        data += [dots(bep[:1], bep[:1], COLOURS[0], "diamond", 14), knob(bep[1], bep[1], COLOURS[1])]
        for key, (name, summary) in SUMMARIES.items():
            a, b = map(summary, models)
            working = spaced(
                term(formatting.number(b), COLOURS[1]), "−", term(formatting.number(a), COLOURS[0])
            )
            formulas.append(Formula(key, f"{name}: B − A", b - a, (working,), write="{:+z.3f}".format))
            led += [name] * (b > a)
        if 0 < len(led) < len(SUMMARIES):
            sentence = (
                f"The summaries disagree: B leads only on {phrases.listed(led)}. Ask which recall you need."
            )
        else:
            sentence = "B leads on all three summaries." if led else "B leads on none of the three summaries."
        caption = "The BEP is on the diagonal. Stars mark the best F1."
        picture = square("Precision-recall curves", caption, data, PR_AXES, bep[1], bep[1], legend=True)
        return Scene([picture], formulas, sentence)

    return Experiment("Skill of B", [i / 20 for i in range(12, 45)], 1.3, scene, "{:.2f}".format)


TWO_MODELS = DataRequirement("two classes with rows of both, and the scores of two models", "churn", _pair)
LESSON = Lesson(
    [
        Step(
            "One encloses the other",
            "Compare two models at the same recall. If one curve lies outside the other all the way, that "
            "model is the better one whatever a miss or a false alarm costs. Try to find a recall where "
            "the lead changes.",
            enclosing,
            TWO_MODELS,
            altered="It is shown beside your next model, unchanged. Their curves may well cross.",
        ),
        Step(
            "They cross",
            "Where curves cross, neither model is better outright. The winner depends on the recall that "
            "you need. The ROC curves cross at the same recall as the PR curves.",
            crossing,
            TWO_MODELS,
            "A is very sure of some positives and blind to others. B is fairly sure of all of them.",
            altered="It is shown beside your next model, unchanged. Their curves may not cross at all.",
        ),
        Step(
            "Area, BEP and F1",
            "To pick between crossing curves, people use one number. The area weighs every recall, the BEP "
            "reads one point, and the best F1 reads each curve's best point. Improve B, and see them "
            "change sides in turn.",
            one_number,
        ),
    ],
    "Picking the larger area without looking at the curves. Much of an area may come from recalls that you "
    "will never use. And a small lead may be luck: the Compare page tests that.",
    [
        Question(
            "A has a higher average precision than B. Is A more precise at every recall?",
            ("Yes", "Not always"),
            "Not always",
            "In step 2, A has the larger area, yet at a recall of 0.9 B raises far fewer false alarms.",
        ),
        Question(
            "On the same rows, A's ROC curve encloses B's. Can B's PR curve rise above A's?",
            ("Yes", "No"),
            "No",
            "At each recall both have the same catches, and A has no more false alarms. So its precision is "
            "at least as high.",
        ),
    ],
    [same_recall],
)
