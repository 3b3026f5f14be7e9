"""Abstention: making no prediction for the rows whose confidence is below a threshold."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.blocks import (
    Chart,
    DragTarget,
    Grid,
    Heading,
    HtmlBlock,
    Panel,
    Sentence,
    Slot,
    Tile,
    Tiles,
    Track,
)
from dashboard.display.charts.scores import Scale, distribution_chart
from dashboard.display.live.stops import Frame, Mark, Stops
from dashboard.display.thresholds import shortest_between, slider_range, stop_values, threshold_text
from dashboard.evaluation import Evaluation, cached
from dashboard.settings import Option
from dashboard.tasks.multiclass.evaluation import confidences, predicted_codes
from metrics import rules
from metrics.abstention import Abstention, SelectiveResult

DEFAULT_COVERAGE = 0.9
TARGET_ACCURACIES = (0.9, 0.95, 0.99, 0.999)


@cached
def abstention_of(evaluation: Evaluation) -> Abstention:
    is_correct = predicted_codes(evaluation) == evaluation.predictions.truth
    return Abstention.of(is_correct, confidences(evaluation), evaluation.predictions.sample_weight)


def confidence_threshold_option(evaluation: Evaluation) -> Option[float]:
    """Return the option that stores this model's confidence threshold."""
    return Option(f"abstain_below:{evaluation.model.name}", -math.inf)


def confidence_for(abstention: Abstention, coverage: float) -> float:
    """Return a round confidence threshold that gives at least this coverage."""
    ranking = abstention.ranking
    index = int(np.searchsorted(abstention.curve()[0], coverage - 1e-12))
    low, high = slider_range(ranking)
    if index + 1 == len(ranking.thresholds):
        return low
    below, score = np.clip(ranking.thresholds[[index + 1, index]], low, high).tolist()
    return shortest_between(below, score)


def confidence_to_reach(abstention: Abstention, accuracy: float) -> float | None:
    """Return the lowest confidence threshold that reaches this accuracy, if there is one."""
    choice = rules.choose(abstention.ranking, rules.parse_rule(f"precision:{accuracy}"))
    return choice.threshold if choice.met and math.isfinite(choice.threshold) else None


def _marks(abstention: Abstention) -> list[Mark]:
    full_coverage = confidence_for(abstention, 1)
    thresholds = {
        target: confidence_to_reach(abstention, target)
        for target in TARGET_ACCURACIES
        if target > abstention.at(-np.inf).accuracy
    }
    marks = [
        Mark(f"{100 * target:g}% accuracy", threshold, hint="The highest coverage that reaches this accuracy")
        for target, threshold in thresholds.items()
        if threshold is not None
    ]
    return [Mark("Full coverage", full_coverage), *marks[:2]]


def abstention_sentence(answered: SelectiveResult) -> str:
    if not answered.coverage:
        return "The model abstains on every row."
    accuracy = formatting.percent(answered.accuracy, 1)
    if not answered.abstained:
        return f"Accuracy is {accuracy} at 100% coverage, with no abstentions."
    coverage, abstained = formatting.percent(answered.coverage), formatting.counted(answered.abstained)
    return f"Accuracy is {accuracy} at {coverage} coverage. The model abstains on {abstained}."


def _frame(answered: SelectiveResult) -> Frame:
    return {
        "x_coverage": round(answered.coverage, 5),
        "x_accuracy": round(answered.accuracy, 5),
        "sentence": abstention_sentence(answered),
        "coverage": formatting.number(answered.coverage),
        "answered_accuracy": formatting.number(answered.accuracy),
        "wrong_answers": formatting.count(answered.incorrect),
        "abstained": formatting.count(answered.abstained),
    }


def confidence_chart(abstention: Abstention) -> Chart:
    chart = distribution_chart(abstention.ranking, Scale.of(abstention.ranking), ("incorrect", "correct"))
    caption = (
        "Confidence of correct and incorrect predictions, scaled separately. "
        "The model abstains left of the line."
    )
    return replace(chart, title="Confidence distribution", caption=caption)


def coverage_chart(abstention: Abstention, colour: str) -> Chart:
    coverage, accuracy = abstention.curve()
    overall = float(accuracy[-1])
    # Accuracy is very noisy at low coverage, so that part must not set the axis range.
    lowest = float(accuracy[np.searchsorted(coverage, 0.02) :].min())
    height = max(1 - lowest, 0.01)
    coverage, scaled = theme.downsampled(coverage, (accuracy - lowest) / height)
    x, y = Slot("x_coverage"), Slot("x_accuracy")
    tooltip = "Coverage %{x:.1%}<br>Accuracy %{y:.1%}<extra></extra>"
    data = [
        theme.reference_line([0, 1], [overall] * 2),
        theme.text_labels(
            [0.01], [overall], [f"no abstention: {formatting.percent(overall, 1)}"], at="top right"
        ),
        theme.line(coverage.round(4), (lowest + scaled * height).round(5), colour, hovertemplate=tooltip),
        theme.handle(x, y, colour),
    ]
    layout = theme.layout(
        theme.axis("Coverage (share of rows predicted)", range=[-0.02, 1.02], tickformat=".0%"),
        theme.axis(
            "Selective accuracy",
            range=[1 - 1.12 * height, 1 + 0.08 * height],
            tickformat=".1~%",
            automargin=True,
        ),
    )
    caption = "Moving left, the model abstains on more of its least confident rows."
    return Chart("Accuracy vs. coverage", caption, data, layout, 280, DragTarget(x=x))


@cached
def _panel(evaluation: Evaluation) -> Panel:
    abstention = abstention_of(evaluation)
    ranking, default = abstention.ranking, confidence_for(abstention, DEFAULT_COVERAGE)
    stops = Stops(
        stop_values(ranking, special=[default]),
        lambda threshold: _frame(abstention.at(threshold)),
        partial(threshold_text, ranking),
        Scale.of(ranking).place,
        _marks(abstention),
    )

    def tiles(*parts: tuple[str, str, str]) -> Tiles:
        return Tiles([Tile(label, Slot(key), detail, key) for key, label, detail in parts])

    numbers: list[HtmlBlock] = [
        tiles(
            ("coverage", "Coverage", "share of rows predicted"),
            ("answered_accuracy", "Selective accuracy", "on the rows predicted"),
        ),
        tiles(
            ("wrong_answers", "Errors", f"{formatting.count(ranking.negatives)} with no abstention"),
            ("abstained", "Abstentions", "rows left for manual review"),
        ),
        Sentence("A row's confidence is the score of its predicted class.", "caption"),
    ]
    blocks: list[HtmlBlock] = [
        Heading("Abstaining on low-confidence predictions"),
        Sentence(Slot("sentence"), "lead"),
        Track(confidence_chart(abstention)),
        Grid([coverage_chart(abstention, evaluation.colour), numbers], min_width=340),
    ]
    return Panel(
        "abstention", stops, default, blocks, "Confidence", confidence_threshold_option(evaluation).apply
    )


def abstention_panel(evaluation: Evaluation) -> Panel:
    panel, chosen = _panel(evaluation), evaluation.settings.get(confidence_threshold_option(evaluation))
    return replace(panel, value=chosen) if math.isfinite(chosen) else panel
