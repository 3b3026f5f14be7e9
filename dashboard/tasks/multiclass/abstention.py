"""The abstention slider: its stops, and coverage against accuracy."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from dashboard.display import formatting
from dashboard.display.blocks import Apply, Chart, Grip, Slot
from dashboard.display.charts import theme
from dashboard.display.charts.scores import Scale, distribution_chart
from dashboard.display.live.stops import Frame, Mark, Stops
from dashboard.display.thresholds import stop_values, threshold_text
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Settings
from dashboard.tasks.multiclass import evaluation as multiclass
from metrics.abstention import Abstention, Answered

TARGETS = (0.9, 0.95, 0.99, 0.999)


def _marks(abstention: Abstention) -> list[Mark]:
    everything = multiclass.confidence_for(abstention, 1)
    reached = {
        target: multiclass.confidence_to_reach(abstention, target)
        for target in TARGETS
        if target > abstention.at(-np.inf).accuracy
    }
    marks = [
        Mark(f"{100 * target:g}% right", least, hint="Answer as many rows as this accuracy allows")
        for target, least in reached.items()
        if least is not None
    ]
    return [Mark("Answer all", everything), *marks[:2]]


def abstention_stops(predictions: Predictions, model: Model, frame: Callable[[Answered], Frame]) -> Stops:
    """A stop's frame is `frame` of what is answered there, with the slots of `coverage_chart` added."""
    abstention = multiclass.abstention_of(predictions, model)
    ranking = abstention.ranking

    def frame_at(least: float) -> Frame:
        answered = abstention.at(least)
        point = {"x_coverage": round(answered.coverage, 5), "x_accuracy": round(answered.accuracy, 5)}
        return {**point, **frame(answered)}

    first = multiclass.least_confidence(predictions, model, Settings())
    return Stops(
        stop_values(ranking, special=[first]),
        frame_at,
        lambda least: threshold_text(ranking, least),
        Scale.of(ranking).place,
        _marks(abstention),
    )


def set_confidence(model: Model) -> Apply:
    """What releasing the slider does."""
    option = multiclass.abstain_below(model)
    return lambda settings, value: settings.set(option, float(value))


def abstention_sentence(answered: Answered) -> str:
    if not answered.coverage:
        return "Abstains on every row."
    right = formatting.percent(answered.accuracy, 1)
    if not answered.abstained:
        return f"Answers every row, and is right on {right} of them."
    share, passed = formatting.percent(answered.coverage), formatting.counted(answered.abstained)
    return f"Answers {share} of rows and is right on {right} of those; it abstains on {passed}."


def confidence_chart(abstention: Abstention) -> Chart:
    chart = distribution_chart(abstention.ranking, Scale.of(abstention.ranking), ("wrong", "right"))
    caption = (
        "Confidence of right and wrong answers, each on its own scale. Left of the cut, the model abstains."
    )
    return replace(chart, title="Confidence of the answers", caption=caption)


def coverage_chart(abstention: Abstention, colour: str) -> Chart:
    coverage, accuracy = abstention.curve()
    overall = float(accuracy[-1])
    # The first few answers swing wildly, and must not set the scale.
    floor = float(accuracy[np.searchsorted(coverage, 0.02) :].min())
    depth = max(1 - floor, 0.01)
    coverage, scaled = theme.thinned(coverage, (accuracy - floor) / depth)
    x, y = Slot("x_coverage"), Slot("x_accuracy")
    tip = "Answers %{x:.1%}<br>Right on %{y:.1%}<extra></extra>"
    data = [
        theme.guide([0, 1], [overall] * 2),
        theme.words([0.01], [overall], [f"answering all: {formatting.percent(overall, 1)}"], at="top right"),
        theme.line(coverage.round(4), (floor + scaled * depth).round(5), colour, hovertemplate=tip),
        theme.handle(x, y, colour),
    ]
    layout = theme.layout(
        theme.axis("Coverage: rows that get an answer", range=[-0.02, 1.02], tickformat=".0%"),
        theme.axis(
            "Accuracy of the answers",
            range=[1 - 1.12 * depth, 1 + 0.08 * depth],
            tickformat=".1~%",
            automargin=True,
        ),
    )
    caption = "Moving left gives up the least confident rows first."
    return Chart("Accuracy against coverage", caption, data, layout, 280, Grip(x=x))
