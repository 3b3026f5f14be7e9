"""The Decide page's controls for the validation set and the review band."""

from dataclasses import replace
from functools import partial

from dashboard.display import formatting
from dashboard.display.blocks import (
    Block,
    Button,
    Inline,
    MultiSelect,
    RemoveSource,
    Select,
    Sentence,
    Table,
    TextBox,
    Toolbar,
    ValidationUpload,
)
from dashboard.evaluation import Evaluation, groups
from dashboard.evaluation.money import cost_summary
from dashboard.evaluation.thresholds import displayed_threshold, flags_alone_note, on_validation_set
from dashboard.evaluation.tuning import suggested_validation_set
from dashboard.settings import NO_TUNING, Filter, Option, Settings
from dashboard.settings.values import read_capacity
from dashboard.views.decide.goals import set_review_from
from metrics.catalogue import CATALOGUE

VALIDATION_COLUMN = Option("tuning_column", "")
INITIAL_BAND_SIZE = "5%"
VALIDATION_METRICS = ("precision", "recall", "flag_rate")


def _with_validation_set(settings: Settings, rows: Filter) -> Settings:
    # Remove any filter on the same column, which would leave the validation set or the test set empty.
    return replace(settings.with_filter(Filter(rows.column)), tune_on=rows if rows.values else NO_TUNING)


def validation_blocks(evaluation: Evaluation, recommended: Evaluation | None) -> list[Block]:
    """Return the results on the validation set or, if the file seems to have one, an offer to use it."""
    predictions = evaluation.predictions
    if predictions.validation is not None:
        return [_validation_table(recommended or evaluation, "recommended" if recommended else "current")]
    if (rows := suggested_validation_set(predictions)) is None:
        return []
    button = Button(f"Tune where {rows.in_words()}", partial(_with_validation_set, rows=rows))
    return [Inline([button, Sentence("The remaining rows become the test set.", "caption")])]


def validation_controls(evaluation: Evaluation) -> list[Block]:
    predictions, tune_on = evaluation.predictions, evaluation.settings.tune_on
    explanation = Sentence(
        "Results are optimistic on the data that a threshold was tuned on. With a validation set, the "
        "threshold is tuned there, and every page reports the remaining rows.",
        "caption",
    )
    if predictions.table.validation_filter:
        return [explanation, RemoveSource(predictions.table.origins[-1].label)]
    columns = groups.groupable_columns(predictions)
    preferred = (tune_on and tune_on.column, evaluation.settings.get(VALIDATION_COLUMN), *columns)
    column = next(name for name in preferred if name in columns)
    selected = tune_on.values if tune_on else ()
    choices = [*predictions.table.columns[column].labels().names[: groups.MAX_FILTER_VALUES], *selected]

    def set_column(settings: Settings, name: str) -> Settings:
        return VALIDATION_COLUMN.apply(replace(settings, tune_on=NO_TUNING), name)

    def set_values(settings: Settings, values: tuple[str, ...]) -> Settings:
        return _with_validation_set(settings, Filter(column, values)).set(VALIDATION_COLUMN, column)

    controls: list[Block] = [
        Select("Column", {name: name for name in columns}, column, set_column),
        MultiSelect(
            "Values in the validation set", {value: value for value in choices}, selected, set_values
        ),
    ]
    return [
        explanation,
        Toolbar(controls),
        ValidationUpload("Or upload a validation file with the same columns"),
    ]


def _validation_table(evaluation: Evaluation, which: str) -> Table:
    """Return the results on the validation set and the test set, at the same threshold."""

    def row(name: str, split: Evaluation) -> list[str]:
        cells = [name, formatting.count(split.predictions.size)]
        cells += [formatting.percent(split.value(key), 1) for key in VALIDATION_METRICS]
        if costs := cost_summary(split):
            total = costs.total(split.threshold)
            cells += [costs.format_total(total * scale) for scale in (1, 1000 / split.counts.total)]
        return cells

    header = ["", "Rows", *(CATALOGUE[key].name for key in VALIDATION_METRICS)]
    if costs := cost_summary(evaluation):
        header += [costs.name, "Per 1,000 rows"]
    rows = [row("Validation set", on_validation_set(evaluation)), row("Test set", evaluation)]
    title = f"At the {which} threshold ({displayed_threshold(evaluation)})"
    return Table(header, rows, title, flags_alone_note(evaluation))


def _set_capacity(evaluation: Evaluation, settings: Settings, text: str) -> Settings:
    """Set the band that fills the capacity. Like the threshold, its edge is then saved as a fixed number."""
    capacity = read_capacity(text) if text.strip() else None
    settings = replace(settings, review_from=None, review_capacity=capacity)
    if capacity is None:
        return settings
    trial = evaluation.with_settings(replace(settings.without_band(), review_capacity=capacity))
    return set_review_from(evaluation, settings, trial.with_threshold(evaluation.threshold).review_from)


def review_controls(evaluation: Evaluation) -> list[Block]:
    settings = evaluation.settings

    def add_band(settings: Settings) -> Settings:
        return replace(_set_capacity(evaluation, settings, INITIAL_BAND_SIZE), review_capacity=None)

    def remove_band(settings: Settings) -> Settings:
        cleared = replace(settings, review_from=None, review_capacity=None, review_cost=None)
        return set_review_from(evaluation, cleared, None)

    def set_cost(settings: Settings, text: str) -> Settings:
        return settings.with_review_cost(text) if text.strip() else replace(settings, review_cost=None)

    explanation = "Rows just below the threshold go to manual review. A second handle sets the lower edge."
    boxes: list[Block] = [
        TextBox(
            "Review capacity",
            settings.review_capacity or "",
            partial(_set_capacity, evaluation),
            "Example: 500 or 5%",
        ),
        TextBox(
            "Cost per review",
            "" if settings.review_cost is None else f"{settings.review_cost:,.15g}",
            set_cost,
            "Example: $4",
            hint="A review is free unless this is set. If it is, the lowest-cost rule chooses both edges.",
        ),
    ]
    has_band = evaluation.review_from is not None
    button = (
        Button("Remove the review band", remove_band) if has_band else Button("Add a review band", add_band)
    )
    return [Inline([button, Sentence(explanation, "caption")]), Toolbar(boxes)]
