"""The line above every evaluation page: which data, which rows, which model, which class is positive."""

from dataclasses import replace

from markupsafe import Markup

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Button, Drawn, Html, Inline, Link, MultiSelect, Select, Switch
from dashboard.evaluation import core as results
from dashboard.intake.predictions import Predictions
from dashboard.intake.source import DataSource
from dashboard.settings import Filter, Settings
from dashboard.tasks.common.tiles import note_blocks

MOST_SIDE_BY_SIDE = 4


def filter_words(kept: Filter) -> str:
    if kept.values:
        return f"{kept.column} is {phrases.listed([value or '(empty)' for value in kept.values], 3)}"
    if kept.low is None:
        return f"{kept.column} is anything" if kept.high is None else f"{kept.column} is at most {kept.high}"
    if kept.high is None:
        return f"{kept.column} is at least {kept.low}"
    return f"{kept.column} is from {kept.low} to {kept.high}"


def size_words(predictions: Predictions) -> str:
    roles = predictions.roles
    size = formatting.counted(results.size_of(predictions))
    return f"{size}, weighted by {roles.weight}" if roles.weight else size


def _filter_chip(kept: Filter) -> Button:
    label = f"Only where {filter_words(kept)}  ✕"
    return Button(label, lambda settings: settings.with_filter(Filter(kept.column)), "Remove this filter")


def _choose_model(settings: Settings, name: str) -> Settings:
    return replace(settings, model=name)


def header(
    predictions: Predictions, settings: Settings, source: DataSource, *, one_model: bool
) -> list[Block]:
    """`one_model` is for the pages that show a model at a time."""
    title = Markup('<h1 class="be-name">{}</h1> <span class="be-quiet">· {} · {}</span>')
    kind = f"{predictions.task} sample" if source.sample else predictions.task
    line: list[Drawn] = [Html(title.format(source.name, kind, size_words(predictions)))]
    below: list[Block] = []
    line += map(_filter_chip, settings.filters)
    if one_model and len(predictions.models) > 1:
        names = {model.name: phrases.clipped(model.name) for model in predictions.models}
        shown = predictions.model(settings.model).name
        if len(names) <= MOST_SIDE_BY_SIDE:
            line.append(Switch("Model", names, shown, _choose_model))
        else:
            below.append(Select("Model", {each: each for each in names}, shown, _choose_model))
    if predictions.task == "binary":
        negative, positive = predictions.classes
        line.append(
            Button(
                f"Positive class: {phrases.clipped(positive)}  ⇄",
                lambda settings: replace(settings, roles=replace(settings.roles, positive=negative)),
                f"Make {negative} the positive class",
            )
        )
    return [Inline(line), *_warnings(predictions), *below]


def _warnings(predictions: Predictions) -> list[Drawn]:
    found: list[Drawn] = [*note_blocks(note for note in predictions.notes if note.level == "warning")]
    if suggested := predictions.suggested_filter:
        label = f"Keep the rows where {filter_words(suggested)}"
        found.append(Button(label, lambda settings: settings.with_filter(suggested)))
    return found


def reading_summary(predictions: Predictions) -> list[Block]:
    """What was taken for what, in a line, with the way to change it."""
    roles = predictions.roles
    taken = (("Truth", roles.truth), ("Predictions", roles.predicted), ("Scores", roles.scores))
    parts = (
        Markup('<span class="be-quiet">{}:</span> {}').format(role, phrases.listed(columns, 3))
        for role, columns in taken
        if columns
    )
    quiet = note_blocks(note for note in predictions.notes if note.level != "warning")
    return [Html(Markup("<br>").join(parts)), Link("See why, or change them", "data"), *quiet[:3]]


def metric_picker(predictions: Predictions, settings: Settings) -> MultiSelect:
    model = predictions.model(settings.model)
    return MultiSelect(
        "Metrics",
        {metric.key: metric.name for metric in results.offered(predictions, model, settings)},
        [metric.key for metric in results.chosen(predictions, model, settings)],
        lambda settings, keys: replace(settings, metrics=keys),
    )
