"""A table of each group's rates against the other rows, which updates as the threshold is dragged."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from markupsafe import Markup

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Cell, HtmlBlock, Panel, Slot, Table, Track
from dashboard.display.live.markup import tag
from dashboard.display.live.stops import Frame, Stops
from dashboard.display.thresholds import stop_values
from dashboard.evaluation import Evaluation, cached
from dashboard.evaluation.group_rates import RATES, GroupRates, current_rates, rates_at
from dashboard.evaluation.groups import Group, Grouping
from dashboard.evaluation.thresholds import threshold_formatter
from dashboard.settings import Settings
from dashboard.tasks.common import threshold_slider

MAX_GROUPS, MAX_STOPS = 10, 400
_CELL = (
    '<b>{value}</b> <small class="be-quiet">{ends}</small>'
    '<i class="be-range" style="--low:{low:.2f};--at:{at:.2f};--high:{high:.2f};--others:{others:.2f}"></i>'
    '<small class="be-under">{gap}</small>'
)


def _percent(share: float) -> str:
    return formatting.percent(share, 2 if 0 < share < 0.01 else 1)


def _cell(
    scale_max: float, value: float, low: float, high: float, others: float, gap: float, ratio: float
) -> Markup:
    """Draw one rate on a bar from 0 to `scale_max`. It has only numbers, so nothing needs escaping."""
    if math.isnan(value):
        return Markup(formatting.UNDEFINED)
    ends = "no CI" if math.isnan(low) else f"{_percent(low)[:-1]} to {_percent(high)}"
    comparison = "" if math.isnan(gap) else formatting.difference_and_ratio(gap, ratio)
    positions = {"at": value, "low": low, "high": high, "others": others}
    scaled = {name: (value if math.isnan(x) else x) / scale_max for name, x in positions.items()}
    return Markup(_CELL.format(value=_percent(value), ends=ends, gap=comparison, **scaled))


def _frames(rates: GroupRates) -> list[dict[str, Markup]]:
    """Return the table's cells at each threshold."""
    frames: list[dict[str, Markup]] = [{} for _ in range(rates.inside.mass.shape[1])]
    for key in RATES:
        figures = np.stack(list(rates.rate_statistics(key).values()), axis=-1)
        scale_maxima = np.nan_to_num(figures[..., :4]).max(axis=(0, 2))
        for frame, scale_max, by_group in zip(
            frames, scale_maxima.tolist(), figures.swapaxes(0, 1).tolist(), strict=True
        ):
            frame |= {f"{key}_{index}": _cell(scale_max or 1, *row) for index, row in enumerate(by_group)}
    return frames


@cached
def _stops(evaluation: Evaluation, groups: tuple[Group, ...], spacing: str) -> Stops:
    ranking, marks = evaluation.ranking, threshold_slider.preset_marks(evaluation)
    required = [evaluation.with_settings(Settings()).threshold, *(mark.value for mark in marks)]
    values = tuple(map(float, reversed(stop_values(ranking, MAX_STOPS, required))))
    frames = dict(zip(values, _frames(rates_at(evaluation, groups, values)), strict=True))

    def frame(threshold: float) -> Frame:
        return frames.get(threshold) or _frames(rates_at(evaluation, groups, (threshold,)))[0]

    place = threshold_slider.slider_scale(evaluation, spacing).place
    return Stops(values, frame, threshold_formatter(evaluation), place, marks)


def _table(
    grouping: Grouping, groups: Sequence[Group], cells: Mapping[str, Any] | None, positive: str
) -> Table:
    def row(index: int, group: Group) -> list[Cell]:
        name = phrases.clipped(group.name, 32) + tag(
            "small", formatting.counted(group.size), class_="be-under"
        )
        slots = (f"{key}_{index}" for key in RATES)
        return [
            Cell(name, hint=group.name),
            *(Cell(cells[slot] if cells else Slot(slot), key=slot) for slot in slots),
        ]

    caption = (
        "Each rate has its 95% CI, not corrected for multiple comparisons. The tick is the rate in all "
        "the other rows, and the difference and ratio are relative to it."
    )
    if len(groups) < len(grouping.groups):
        caption += f" {len(groups)} of {len(grouping.groups):,} groups are shown."
    title = f"Rates by group (positive class “{phrases.clipped(positive, 40)}”)"
    header = [phrases.clipped(grouping.column, 40), *RATES.values()]
    return Table(
        header,
        [row(index, group) for index, group in enumerate(groups)],
        title,
        caption,
        range(len(header)),
        full_height=True,
    )


def live_rates(evaluation: Evaluation, grouping: Grouping, reported: Group | None) -> list[Block]:
    """Show the largest groups, always including the one that the verdict reports."""
    if evaluation.task.thresholds is None or len(grouping.groups) < 2 or grouping.kind == "folds":
        return []
    largest = sorted(grouping.groups, key=lambda group: (group is not reported, -group.size))[:MAX_GROUPS]
    groups, positive = tuple(group for group in grouping.groups if group in largest), evaluation.classes[1]
    if not evaluation.has_scores:
        return [_table(grouping, groups, _frames(current_rates(evaluation, groups))[0], positive)]
    spacing = evaluation.settings.get(threshold_slider.SPACING)
    blocks: list[HtmlBlock] = [
        Track(switch=threshold_slider.spacing_switch(spacing)),
        _table(grouping, groups, None, positive),
    ]
    stops = _stops(evaluation, groups, spacing)
    return [Panel("group-rates", stops, evaluation.threshold, blocks, on_release=evaluation.set_threshold)]
