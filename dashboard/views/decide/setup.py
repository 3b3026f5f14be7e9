"""Two folds that change the decision: which rows choose it, and whether doubtful cases go to review."""

from dataclasses import replace
from functools import partial

from dashboard.display import formatting
from dashboard.display.blocks import (
    Bar,
    Block,
    Button,
    Inline,
    MultiSelect,
    Number,
    Remove,
    Select,
    Sentence,
    Table,
    TextBox,
    TuningFile,
)
from dashboard.evaluation import Evaluation, groups
from dashboard.evaluation.money import bill_of
from dashboard.evaluation.thresholds import on_tuning_rows, threshold_shown
from dashboard.evaluation.tuning import offered_rows
from dashboard.settings import NO_TUNING, Filter, Option, Settings
from dashboard.settings.values import read_capacity, read_review_cost
from dashboard.views.decide.panel import set_edge
from metrics.catalogue import CATALOGUE

TUNE_BY = Option("tuning_column", "")
FIRST_BAND = "5%"
SIDE_BY_SIDE = ("precision", "recall", "flag_rate")


def _tuning_on(settings: Settings, rows: Filter) -> Settings:
    """A filter on the same column would leave no row to report, or none to choose."""
    return replace(settings.with_filter(Filter(rows.column)), tune_on=rows if rows.values else NO_TUNING)


def tuning_offer(evaluation: Evaluation) -> list[Block]:
    predictions = evaluation.predictions
    if predictions.tuning is not None or (rows := offered_rows(predictions)) is None:
        return []
    use = Button(f"Choose where {rows.in_words()}", partial(_tuning_on, rows=rows))
    return [Inline([use, Sentence("The other rows then confirm it.", "caption")])]


def tuning_controls(evaluation: Evaluation) -> list[Block]:
    predictions, tune_on = evaluation.predictions, evaluation.settings.tune_on
    why = "A threshold does best on the rows that chose it. Name those, and every page reports on the others."
    if predictions.table.tuning:
        return [Sentence(why, "caption"), Remove(predictions.table.origins[-1].label)]
    columns = groups.columns_of(predictions)
    wanted = (tune_on and tune_on.column, evaluation.settings.get(TUNE_BY), *columns)
    column = next(name for name in wanted if name in columns)
    picked = tune_on.values if tune_on else ()
    values = dict.fromkeys(
        [*predictions.table.columns[column].labels().names[: groups.MOST_OFFERED], *picked]
    )
    controls: list[Block] = [
        Select(
            "Column",
            {name: name for name in columns},
            column,
            lambda old, name: TUNE_BY.apply(replace(old, tune_on=NO_TUNING), name),
        ),
        MultiSelect(
            "Values that mark the tuning rows",
            {value: value for value in values},
            picked,
            lambda settings, values: _tuning_on(settings, Filter(column, values)).set(TUNE_BY, column),
        ),
    ]
    return [
        Sentence(why, "caption"),
        Bar(controls),
        TuningFile("Or a file of tuning rows, with the same columns"),
    ]


def side_by_side(evaluation: Evaluation) -> Table:
    """The tuning rows and the test rows, at one threshold."""

    def row(name: str, side: Evaluation) -> list[str]:
        bill, size = bill_of(side), side.counts.total
        totals = [bill.text(bill.total(side.threshold) * part) for part in (1, 1000 / size)] if bill else []
        shares = (formatting.percent(side.value(key), 1) for key in SIDE_BY_SIDE)
        return [name, formatting.count(side.predictions.size), *shares, *totals]

    bill = bill_of(evaluation)
    names = [*(CATALOGUE[key].name for key in SIDE_BY_SIDE), *([bill.name, "Per 1,000 rows"] if bill else [])]
    rows = [row("Tuning rows", on_tuning_rows(evaluation)), row("Test rows", evaluation)]
    return Table(["", "Rows", *names], rows, f"At a threshold of {threshold_shown(evaluation)}")


def _holding(evaluation: Evaluation, settings: Settings, capacity: str) -> Settings:
    """The band that fills the capacity now. Like the threshold, its edge then stays put."""
    settings = replace(
        settings, review_from=None, review_capacity=read_capacity(capacity) if capacity.strip() else None
    )
    if settings.review_capacity is None:
        return settings
    free = evaluation.with_settings(
        replace(settings.without_band(), review_capacity=settings.review_capacity)
    )
    return set_edge(evaluation, settings, free.with_threshold(evaluation.threshold).review_from)


def review_controls(evaluation: Evaluation) -> list[Block]:
    settings = evaluation.settings

    def start(settings: Settings) -> Settings:
        return replace(_holding(evaluation, settings, FIRST_BAND), review_capacity=None)

    def stop(settings: Settings) -> Settings:
        cleared = replace(settings, review_from=None, review_capacity=None, review_cost=None)
        return set_edge(evaluation, cleared, None)

    def set_cost(settings: Settings, cost: float | None) -> Settings:
        return replace(settings, review_cost=None if cost is None else read_review_cost(repr(cost)))

    has_band = evaluation.review_from is not None
    about = "Rows just under the threshold go to a reviewer. A second handle sets how far under."
    boxes: list[Block] = [
        TextBox(
            "The reviewers' capacity",
            settings.review_capacity or "",
            partial(_holding, evaluation),
            "such as 500, or 5%",
        ),
        Number(
            "Cost of a review",
            settings.review_cost,
            set_cost,
            "With this, the lowest cost chooses both edges of the band.",
        ),
    ]
    action = Button("Remove the band", stop) if has_band else Button("Add a band", start)
    return [Inline([action, Sentence(about, "caption")]), Bar(boxes)]
