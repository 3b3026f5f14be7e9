"""The Decide page's slider, with its chart and its live numbers. A review band adds a second handle."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal

from dashboard.display import formatting, theme
from dashboard.display.blocks import (
    Cell,
    Chart,
    Grid,
    HtmlBlock,
    LowerHandle,
    Panel,
    Slot,
    Table,
    Tile,
    Tiles,
    Track,
)
from dashboard.display.charts.scores import HANDLE, distribution_chart
from dashboard.display.live.stops import LOWER_PLACE, Stops, both_handles
from dashboard.display.thresholds import stop_values
from dashboard.evaluation import Evaluation, cached
from dashboard.evaluation.money import CostSummary, cost_ledger, cost_summary
from dashboard.evaluation.thresholds import rule_choice, threshold_formatter
from dashboard.phrases import Affixes
from dashboard.settings import Settings, read_rule
from dashboard.tasks.common import threshold_slider
from dashboard.views.decide.charts import cost_chart
from dashboard.views.decide.goals import COST_GOAL, selected_goal, set_manually
from metrics import counts as rates
from metrics.costs import Costs
from metrics.counts import Counts
from metrics.undefined import reason_of

OUTCOMES = {"tp": "True positives", "fp": "False positives", "fn": "False negatives"}
RATES = {"precision": rates.precision, "recall": rates.recall}
ACTIONS = {"pass": ("Pass", theme.TN), "review": ("Review", theme.GOOD), "flag": ("Flag", theme.ACCENT)}
BAND_COLUMNS: dict[str, tuple[str, Literal["count", "percent", "money"]]] = {
    "rows": ("Rows", "count"),
    "share": ("Share of rows", "percent"),
    "positives": ("Positives", "count"),
}
"""The header and the number format of each column of the review band's table."""


def _amount_column(summary: CostSummary) -> str:
    """Return the column that the cost of a false negative or a true positive refers to, if any."""
    _, fn, tp, _ = summary.ledger.costs.terms
    return fn.column or tp.column


def _count_slots(counts: Counts) -> dict[str, Any]:
    """Return each tile's value in the slot `KEY`, and the text below it in `KEY_detail`."""
    slots = {key: formatting.count(getattr(counts, key)) for key in OUTCOMES}
    for key, rate in RATES.items():
        slots |= {key: formatting.number(rate(counts)), f"{key}_detail": reason_of(rate(counts)) or ""}
    class_sizes = {"tp": counts.positives, "fn": counts.positives, "fp": counts.negatives}
    return slots | {f"{key}_detail": f"of {formatting.count(size)}" for key, size in class_sizes.items()}


def _cost_slots(summary: CostSummary, threshold: float, rows: float) -> dict[str, Any]:
    costs = summary.ledger.by_outcome(threshold)
    slots: dict[str, Any] = {
        "total": summary.format_total(costs.total),
        "x_total": summary.sign * costs.total,
        "total_detail": f"{summary.format_total(1000 * costs.total / rows)} per 1,000 rows",
    }
    for key in OUTCOMES:
        if cost := getattr(costs, key):
            slots[f"{key}_detail"] = f"{'cost' if cost > 0 else 'gain'} {summary.format_money(abs(cost))}"
    if column := _amount_column(summary):
        amounts = summary.ledger.amounts[column].counts_at(threshold)
        slots["money_caught"] = summary.format_money(amounts.tp)
        slots["money_caught_detail"] = (
            f"{formatting.percent(rates.recall(amounts))} of {summary.format_money(amounts.positives)}"
        )
    return slots


def _band_slots(counts: Counts, summary: CostSummary | None, threshold: float) -> dict[str, Any]:
    """Return the slots that depend on both handles, each as one term for the upper and one for the lower."""
    slots: dict[str, Any] = {}
    for column, above, total in (
        ("rows", counts.flagged, counts.total),
        ("share", counts.flagged / counts.total, 1),
        ("positives", counts.tp, counts.positives),
    ):
        slots |= both_handles(f"pass_{column}", 0, total - above)
        slots |= both_handles(f"review_{column}", -above, above)
        slots |= both_handles(f"flag_{column}", above, 0)
    if summary and (column := _amount_column(summary)):
        slots |= both_handles("money_caught", 0, summary.ledger.amounts[column].counts_at(threshold).tp)
    if summary and summary.review_cost is not None:
        upper, lower = summary.ledger.split(threshold, threshold, summary.review_cost)
        slots |= both_handles("total", summary.sign * upper, summary.sign * lower)
    return slots


@cached
def _stops_and_chart(
    evaluation: Evaluation,
    costs: Costs | None,
    currency: Affixes,
    review_cost: float | None,
    spacing: str,
    has_band: bool,
) -> tuple[Stops, Chart]:
    ranking, scale = evaluation.ranking, threshold_slider.slider_scale(evaluation, spacing)
    summary = CostSummary(cost_ledger(evaluation, costs), currency, review_cost) if costs else None

    def frame(threshold: float) -> dict[str, Any]:
        counts = ranking.counts_at(threshold)
        slots = _count_slots(counts)
        if summary:
            slots |= _cost_slots(summary, threshold, counts.total)
        if has_band:
            slots |= _band_slots(counts, summary, threshold)
        return slots

    values = stop_values(ranking, special=[evaluation.threshold])
    stops = Stops(values, frame, threshold_formatter(evaluation), scale.place)
    if summary and not has_band:
        best = rule_choice(evaluation.tuning_evaluation, summary.ledger.costs.rule).threshold
        on_validation = evaluation.tuning_evaluation is not evaluation
        return stops, cost_chart(summary, scale, stops.ordered, best, on_validation=on_validation)
    chart = distribution_chart(ranking, scale, evaluation.classes, height=150)
    if has_band:
        shade = theme.box(Slot(LOWER_PLACE), HANDLE, -1.5, 1.5, theme.faded(theme.GOOD, 0.18))
        caption = "Scores by true class. Rows in the shaded band are reviewed, and rows above it are flagged."
        chart = replace(chart, data=[*chart.data, shade], caption=caption)
    return stops, chart


def _band_table() -> Table:
    rows = [
        [
            Cell(name, colour=colour),
            *(Cell(Slot(f"{action}_{column}"), key=f"{action}_{column}") for column in BAND_COLUMNS),
        ]
        for action, (name, colour) in ACTIONS.items()
    ]
    header = ["Decision", *(title for title, _ in BAND_COLUMNS.values())]
    return Table(header, rows, caption="Reviewers are assumed to decide every case correctly.")


def set_review_from(evaluation: Evaluation, settings: Settings, edge: float | None) -> Settings:
    """Move the lower edge of the review band. The threshold keeps its value and, where possible, its rule."""
    saved = evaluation.with_settings(settings).saved_threshold
    if saved is None or isinstance(saved.value, str) or saved.label != evaluation.predictions.label:
        return set_manually(evaluation, settings, evaluation.threshold, edge)
    if saved.rule and read_rule(saved.rule).costs and evaluation.settings.review_cost is not None:
        return set_manually(evaluation, settings, saved.value, edge)  # The rule chose both edges together.
    edge = None if edge is None else min(float(edge), saved.value)
    return settings.with_saved_threshold(saved.model, saved.label, replace(saved, review_from=edge))


def decision_panel(evaluation: Evaluation) -> Panel:
    settings, edge = evaluation.settings, evaluation.review_from
    summary = cost_summary(evaluation) if selected_goal(evaluation) is COST_GOAL else None
    costs = summary.ledger.costs if summary else None
    currency, spacing = settings.wording.affixes, settings.get(threshold_slider.SPACING)
    stops, chart = _stops_and_chart(
        evaluation, costs, currency, settings.review_cost, spacing, edge is not None
    )
    labels = {"total": summary.name} if summary else {key: key.capitalize() for key in RATES}
    if summary and _amount_column(summary):
        labels["money_caught"] = "Amount detected"
    tiles = [Tile(label, Slot(key), Slot(f"{key}_detail"), key) for key, label in (labels | OUTCOMES).items()]
    numbers: HtmlBlock = Tiles(tiles)
    lower = None
    if edge is not None:
        sums = {
            f"{action}_{column}": form for action in ACTIONS for column, (_, form) in BAND_COLUMNS.items()
        }
        if summary and summary.review_cost is not None:
            sums["total"], tiles[0] = "money", replace(tiles[0], detail="including reviews")
        if "money_caught" in labels:
            sums["money_caught"], tiles[1] = "money", replace(tiles[1], detail="flagged or reviewed")
        lower = LowerHandle("Review from", edge, partial(set_review_from, evaluation), sums, currency)
        numbers = Grid(
            [_band_table(), Tiles([tile for tile in tiles if tile.key not in OUTCOMES])], min_width=320
        )

    def on_release(settings: Settings, threshold: float) -> Settings:
        return set_manually(evaluation, settings, threshold, evaluation.with_settings(settings).review_from)

    blocks = (Track(chart, threshold_slider.spacing_switch(spacing)), numbers)
    return Panel("decide", stops, evaluation.threshold, blocks, on_release=on_release, lower=lower)
