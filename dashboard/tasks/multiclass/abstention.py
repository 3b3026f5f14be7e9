"""Abstaining where the model is unsure: the confidence that an answer needs, and its slider."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.blocks import (
    Chart,
    Drawn,
    Grid,
    Grip,
    Heading,
    Panel,
    Sentence,
    Slot,
    Tile,
    Tiles,
    Track,
)
from dashboard.display.charts.scores import Scale, distribution_chart
from dashboard.display.live.stops import Frame, Mark, Stops
from dashboard.display.thresholds import roundest, stop_values, threshold_text, track_ends
from dashboard.evaluation import Evaluation, cached
from dashboard.settings import Option
from dashboard.tasks.multiclass.evaluation import answers, confidences
from metrics import rules
from metrics.abstention import Abstention, Answered

FIRST_COVERAGE = 0.9
TARGETS = (0.9, 0.95, 0.99, 0.999)


@cached
def abstention_of(evaluation: Evaluation) -> Abstention:
    right = answers(evaluation) == evaluation.predictions.truth
    return Abstention.of(right, confidences(evaluation), evaluation.predictions.sample_weight)


def abstain_below(evaluation: Evaluation) -> Option[float]:
    """The confidence that this model's answers need, once the user has set one."""
    return Option(f"abstain_below:{evaluation.model.name}", -math.inf)


def confidence_for(abstention: Abstention, coverage: float) -> float:
    """A short number at which at least this share of the rows is answered."""
    ranking = abstention.ranking
    at = int(np.searchsorted(abstention.curve()[0], coverage - 1e-12))
    low, high = track_ends(ranking)
    if at + 1 == len(ranking.thresholds):
        return low
    below, score = np.clip(ranking.thresholds[[at + 1, at]], low, high).tolist()
    return roundest(below, score)


def confidence_to_reach(abstention: Abstention, accuracy: float) -> float | None:
    """The lowest confidence at which this share of the answers is right, if there is one."""
    choice = rules.choose(abstention.ranking, rules.parse_rule(f"precision:{accuracy}"))
    return choice.threshold if choice.met and math.isfinite(choice.threshold) else None


def _marks(abstention: Abstention) -> list[Mark]:
    everything = confidence_for(abstention, 1)
    reached = {
        target: confidence_to_reach(abstention, target)
        for target in TARGETS
        if target > abstention.at(-np.inf).accuracy
    }
    marks = [
        Mark(f"{100 * target:g}% right", least, hint="Answer as many rows as this accuracy allows")
        for target, least in reached.items()
        if least is not None
    ]
    return [Mark("Answer all", everything), *marks[:2]]


def abstention_sentence(answered: Answered) -> str:
    if not answered.coverage:
        return "Abstains on every row."
    right = formatting.percent(answered.accuracy, 1)
    if not answered.abstained:
        return f"Answers every row, and is right on {right} of them."
    share, passed = formatting.percent(answered.coverage), formatting.counted(answered.abstained)
    return f"Answers {share} of rows and is right on {right} of those; it abstains on {passed}."


def _frame(answered: Answered) -> Frame:
    return {
        "x_coverage": round(answered.coverage, 5),
        "x_accuracy": round(answered.accuracy, 5),
        "sentence": abstention_sentence(answered),
        "coverage": formatting.number(answered.coverage),
        "answered_accuracy": formatting.number(answered.accuracy),
        "wrong_answers": formatting.count(answered.wrong),
        "abstained": formatting.count(answered.abstained),
    }


def confidence_chart(abstention: Abstention) -> Chart:
    chart = distribution_chart(abstention.ranking, Scale.of(abstention.ranking), ("wrong", "right"))
    caption = (
        "Confidence of right and wrong answers, each on its own scale. Left of the line, the model abstains."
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


@cached
def _panel(evaluation: Evaluation) -> Panel:
    abstention = abstention_of(evaluation)
    ranking, first = abstention.ranking, confidence_for(abstention, FIRST_COVERAGE)
    stops = Stops(
        stop_values(ranking, special=[first]),
        lambda least: _frame(abstention.at(least)),
        partial(threshold_text, ranking),
        Scale.of(ranking).place,
        _marks(abstention),
    )

    def tiles(*parts: tuple[str, str, str]) -> Tiles:
        return Tiles([Tile(label, Slot(key), detail, key) for key, label, detail in parts])

    numbers: list[Drawn] = [
        tiles(
            ("coverage", "Coverage", "share of rows answered"),
            ("answered_accuracy", "Accuracy of the answers", "share of those that are right"),
        ),
        tiles(
            ("wrong_answers", "Wrong answers", f"{formatting.count(ranking.negatives)} if it answers all"),
            ("abstained", "Abstentions", "rows left for a person"),
        ),
        Sentence("A row's confidence is the score of its predicted class.", "caption"),
    ]
    blocks: list[Drawn] = [
        Heading("Abstain where unsure"),
        Sentence(Slot("sentence"), "lead"),
        Track(confidence_chart(abstention)),
        Grid([coverage_chart(abstention, evaluation.colour), numbers], least=340),
    ]
    return Panel("abstention", stops, first, blocks, "Confidence", abstain_below(evaluation).apply)


def abstention_panel(evaluation: Evaluation) -> Panel:
    panel, chosen = _panel(evaluation), evaluation.settings.get(abstain_below(evaluation))
    return replace(panel, value=chosen) if math.isfinite(chosen) else panel
