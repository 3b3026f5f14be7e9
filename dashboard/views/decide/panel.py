"""The Decide page's slider, with its chart and its live numbers. A review band adds a second handle."""

from dataclasses import replace
from functools import partial
from typing import Any

from dashboard.display import theme
from dashboard.display.blocks import Chart, Grid, LowerHandle, Panel, Slot, Track
from dashboard.display.charts.scores import HANDLE, distribution_chart
from dashboard.display.live.stops import LOWER_PLACE, Stops
from dashboard.display.thresholds import stop_values
from dashboard.evaluation import Evaluation, cached
from dashboard.evaluation.money import CostSummary, cost_ledger, cost_summary
from dashboard.evaluation.thresholds import threshold_formatter
from dashboard.phrases import Affixes
from dashboard.settings import Settings
from dashboard.tasks.common import threshold_slider
from dashboard.views.decide import comparison
from dashboard.views.decide.charts import cost_chart
from dashboard.views.decide.goals import COST_GOAL, selected_goal, set_manually, set_review_from
from metrics.costs import Costs


@cached
def _stops(
    evaluation: Evaluation,
    costs: Costs | None,
    currency: Affixes,
    review_cost: float,
    spacing: str,
    has_band: bool,
) -> Stops:
    ranking, scale = evaluation.ranking, threshold_slider.slider_scale(evaluation, spacing)
    summary = CostSummary(cost_ledger(evaluation, costs), currency, review_cost) if costs else None

    def frame(threshold: float) -> dict[str, Any]:
        return comparison.live_slots(ranking, summary, threshold, has_band=has_band)

    values = stop_values(ranking, special=[evaluation.threshold])
    return Stops(values, frame, threshold_formatter(evaluation), scale.place)


@cached
def _distributions(evaluation: Evaluation, spacing: str) -> Chart:
    scale = threshold_slider.slider_scale(evaluation, spacing)
    return distribution_chart(evaluation.ranking, scale, evaluation.classes, height=150)


def _chart(
    evaluation: Evaluation, recommended: Evaluation | None, summary: CostSummary | None, stops: Stops
) -> Chart:
    spacing = evaluation.settings.get(threshold_slider.SPACING)
    if summary:
        best = recommended and cost_summary(recommended)
        star = (recommended.threshold, best.total(recommended.threshold)) if recommended and best else None
        chart = cost_chart(summary, threshold_slider.slider_scale(evaluation, spacing), stops.ordered, star)
    else:
        chart = _distributions(evaluation, spacing)
    if evaluation.review_from is None:
        return chart
    bottom, top = chart.layout["yaxis"]["range"]
    shade = theme.box(Slot(LOWER_PLACE), HANDLE, bottom, top, theme.faded(theme.GOOD, 0.18))
    subject = chart.caption if summary else "Scores by true class."
    caption = f"{subject} Rows in the shaded band are reviewed, and rows above it are flagged."
    return replace(chart, data=[*chart.data, shade], caption=caption)


def decision_panel(evaluation: Evaluation, recommended: Evaluation | None) -> Panel:
    settings, edge = evaluation.settings, evaluation.review_from
    summary = cost_summary(evaluation) if selected_goal(evaluation) is COST_GOAL else None
    currency, spacing = settings.wording.affixes, settings.get(threshold_slider.SPACING)
    costs = summary.ledger.costs if summary else None
    stops = _stops(evaluation, costs, currency, settings.review_cost or 0.0, spacing, edge is not None)
    lower = None
    if edge is not None:
        sums = comparison.sum_formats(summary)
        lower = LowerHandle("Review from", edge, partial(set_review_from, evaluation), sums, currency)

    def on_release(settings: Settings, threshold: float) -> Settings:
        return set_manually(evaluation, settings, threshold, evaluation.with_settings(settings).review_from)

    blocks = (
        Track(_chart(evaluation, recommended, summary, stops), threshold_slider.spacing_switch(spacing)),
        Grid(comparison.tables(evaluation, recommended, summary), min_width=320),
    )
    return Panel("decide", stops, evaluation.threshold, blocks, on_release=on_release, lower=lower)
