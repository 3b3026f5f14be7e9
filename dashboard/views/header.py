"""The line above every evaluation page: which data, which rows, which model, which class is positive."""

from functools import partial, reduce

from markupsafe import Markup

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import (
    Bar,
    Block,
    Button,
    Drawn,
    Html,
    Inline,
    Link,
    MultiSelect,
    Select,
    Switch,
    choice,
)
from dashboard.display.findings import default_lines, finding_blocks, with_remedies
from dashboard.evaluation import Evaluation
from dashboard.evaluation.folds import fold_findings
from dashboard.evaluation.groups import EMPTY
from dashboard.findings import undo
from dashboard.intake import pooled_columns
from dashboard.intake.predictions import Predictions
from dashboard.intake.source import DataSource
from dashboard.settings import FLAGS, NO_TUNING, Filter, Reading, Settings

MOST_SIDE_BY_SIDE, MOST_LETTERS_SIDE_BY_SIDE = 4, 44


def size_words(predictions: Predictions) -> str:
    size = formatting.counted(predictions.size)
    if predictions.labelled > predictions.size:
        size = f"{formatting.count(predictions.size)} of {formatting.counted(predictions.labelled)}"
    return f"{size}, weighted by {weight}" if (weight := predictions.roles.weight) else size


def _filter_chip(kept: Filter) -> Button:
    label = f"Only where {kept.in_words()}  ✕"
    return Button(label, lambda settings: settings.with_filter(Filter(kept.column)), "Remove this filter")


def _run_pickers(evaluation: Evaluation) -> dict[str, Switch | Select]:
    """By column, the choice of one data set, method or run. A wider filter on it keeps its chip."""
    experiment, pickers = evaluation.predictions.experiment, {}
    shown = {
        column: evaluation.settings.filter_on(column) for column in pooled_columns(evaluation.predictions)
    }

    def pick(settings: Settings, kept: Filter) -> Settings:
        if kept.values:
            return settings.with_filter(kept)
        # Pooling turns the default off for every column, so the others keep their value as a filter.
        pooled = undo("pooled-runs", "").apply(settings)
        return reduce(Settings.with_filter, [*shown.values(), kept], pooled)

    for column, kept in shown.items():
        assert experiment is not None
        choices = {Filter(column, (value,)): value or EMPTY for value in experiment.values[column]}
        choices[Filter(column)] = "all"
        if kept in choices:
            pickers[column] = choice(phrases.clipped(column), choices, kept, pick, MOST_LETTERS_SIDE_BY_SIDE)
    return pickers


def _name(source: DataSource, reading: Reading) -> str:
    return " + ".join(reading.name_of(file.name, file.name) for file in source.files)


def header(evaluation: Evaluation, source: DataSource, *, one_model: bool) -> list[Block]:
    """`one_model` is for the pages that show a model at a time."""
    predictions = evaluation.predictions
    title = Markup('<h1 class="be-name">{}</h1> <span class="be-quiet">· {} · {}</span>')
    kind = f"{predictions.task} sample" if source.sample else predictions.task
    line: list[Drawn] = [
        Html(title.format(_name(source, evaluation.settings.reading), kind, size_words(predictions)))
    ]
    below: list[Block] = []
    pickers = _run_pickers(evaluation)
    own = evaluation.own_settings
    line += (
        _filter_chip(kept) for kept in own.filters if kept.column not in pickers or len(kept.values) != 1
    )
    if switches := [each for each in pickers.values() if isinstance(each, Switch)]:
        below.append(Inline(switches))
    if selects := [each for each in pickers.values() if isinstance(each, Select)]:
        below.append(Bar(selects))
    if tune_on := own.tune_on:
        stop = partial(FLAGS["--tune-on"].set, value=NO_TUNING)
        line.append(
            Button(f"Tuning where {tune_on.in_words()}  ✕", stop, "Choose the threshold on the reported rows")
        )
    if one_model and len(predictions.models) > 1:
        names = {model.name: phrases.clipped(model.name) for model in predictions.models}
        if len(names) <= MOST_SIDE_BY_SIDE:
            line.append(Switch("Model", names, evaluation.model.name, FLAGS["--model"].set))
        else:
            below.append(
                Select("Model", {each: each for each in names}, evaluation.model.name, FLAGS["--model"].set)
            )
    if predictions.positive_class is not None:
        negative, positive = predictions.classes
        swap = partial(FLAGS["--positive"].set, value=negative)
        label = f"Positive class: {phrases.clipped(positive)}  ⇄"
        line.append(Button(label, swap, f"Make {negative} the positive class"))
    # The pickers say which run is shown.
    findings = [
        found for found in (*predictions.findings, *fold_findings(evaluation)) if found.code != "first-run"
    ]
    warnings = with_remedies(found for found in findings if found.is_warning)
    return [Inline(line), *below, *default_lines(findings), *warnings]


def welcome(evaluation: Evaluation) -> Html:
    """Above a sample: what this is, and what to do."""
    rest = evaluation.task.one_vs_rest
    drags = evaluation.has_threshold or (rest and rest.threshold)
    first = "Drag the threshold’s blue handle, or upload" if drags else "Upload"
    said = Markup(
        '<p class="be-welcome"><b>Breakeven judges a model from its predictions.</b> '
        "This is a sample. {} your own file in the sidebar"
        '<span class="be-narrow"> (press » above)</span>.</p>'
    )
    return Html(said.format(first))


def reading_summary(predictions: Predictions) -> list[Block]:
    """What was taken for what, in a line, with the way to change it."""
    roles = predictions.roles
    taken = (("Truth", roles.truth), ("Predictions", roles.predicted), ("Scores", roles.scores))
    parts = (
        Markup('<span class="be-quiet">{}:</span> {}').format(role, phrases.listed(columns, 3))
        for role, columns in taken
        if columns
    )
    notes = finding_blocks(each for each in predictions.findings if not (each.is_warning or each.is_default))
    return [Html(Markup("<br>").join(parts)), Link("See why, or change them", "data"), *notes[:3]]


def metric_picker(evaluation: Evaluation) -> MultiSelect:
    """One that is not chosen shows its other names, so that typing any of them finds it."""
    chosen, names = evaluation.chosen, {}
    for key, metric in evaluation.offered.items():
        others = [] if key in chosen else [name for name in metric.aliases if name.isascii()][:3]
        names[key] = f"{metric.name} ({', '.join(others)})" if others else metric.name
    return MultiSelect("Metrics", names, list(chosen), FLAGS["--metric"].set)
