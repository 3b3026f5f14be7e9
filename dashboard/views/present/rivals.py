"""The model on show against the one in use today."""

from collections.abc import Sequence
from dataclasses import replace

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Cell, Heading, Sentence, Table
from dashboard.evaluation import Evaluation, cached_latest
from dashboard.evaluation.comparisons import comparisons, mixed_thresholds
from dashboard.evaluation.scoreboard import Scoreboard, verdict
from dashboard.evaluation.verdicts import Verdict
from dashboard.intake.predictions import Predictions
from dashboard.progress import Progress
from dashboard.views.present import sentences
from metrics.catalogue import Metric


@cached_latest
def _just(predictions: Predictions, *names: str) -> Predictions:
    return replace(predictions, models=tuple(map(predictions.model, names)))


def _pair(evaluation: Evaluation) -> Evaluation | None:
    """With the proposed model first, the current one second, and no other."""
    predictions, names = evaluation.predictions, (evaluation.model.name, evaluation.settings.current or "")
    if names[1] == names[0] or all(model.name != names[1] for model in predictions.models):
        return None
    return evaluation.with_predictions(_just(predictions, *names))


def against_the_current(evaluation: Evaluation, progress: Progress) -> Verdict | None:
    if (pair := _pair(evaluation)) is None:
        return None
    found, (proposed, current) = (
        verdict(Scoreboard.of(pair), progress),
        (each.name for each in pair.predictions.models),
    )
    return replace(found, headline=f"The proposal is {proposed}, in place of {current}. {found.headline}")


def is_behind_the_current(evaluation: Evaluation) -> bool:
    if (pair := _pair(evaluation)) is None or (judge := (board := Scoreboard.of(pair)).judge) is None:
        return False
    return board.standings(judge)[0][0] != evaluation.model.name


def comparison(evaluation: Evaluation, metrics: Sequence[Metric], progress: Progress) -> list[Block]:
    """Side by side, each at its own threshold."""
    if (pair := _pair(evaluation)) is None:
        return []
    proposed, current = pair.for_each_model()
    tests, words = (
        {each.metric: each for each in comparisons(pair, [each.key for each in metrics], progress)},
        pair.wording,
    )
    rows: list[list[str | Cell]] = []
    for metric in metrics:
        test = tests.get(metric.key)
        values = (sentences.shown(metric, each.value(metric.key), words) for each in (current, proposed))
        rows.append([metric.name, *values, Cell(test.in_words, bool(test.winner)) if test else ""])
    stories = [each.task.story(each) for each in (current, proposed)]
    frames = [story.now for story in stories]
    sizes = [
        {group.name: size for group, size in zip(story.groups, story.now.sizes, strict=True)}
        for story in stories
    ]
    for group in {each.name: each for story in reversed(stories) for each in story.groups}.values():
        rows.append(
            [
                Cell(group.name, colour=group.colour),
                *(formatting.count(own.get(group.name, 0)) for own in sizes),
                "",
            ]
        )
    if all(story.total for story in stories):
        rows.append([stories[1].total, *(sentences.total_cell(each.slots) for each in frames), ""])
    header = [
        "",
        *(
            f"{role}: {phrases.clipped(each.model.name)}"
            for role, each in (("Current", current), ("Proposed", proposed))
        ),
        "",
    ]
    found = verdict(Scoreboard.of(pair), progress)
    uneven = " Their thresholds were set in different ways, which can favour one." * any(
        mixed_thresholds(pair)
    )
    caption = found.numbers + uneven
    return [
        Heading("The current model and the proposed one", 3),
        Table(header, rows, words=(0, 3), whole=True),
        Sentence(sentences.in_own_words(caption, pair), "caption"),
    ]
