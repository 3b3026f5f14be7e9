"""Each group's rates beside those of the other rows, following the threshold as it is dragged."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from markupsafe import Markup

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Cell, Drawn, Panel, Slot, Table, Track
from dashboard.display.live.markup import tag
from dashboard.display.live.stops import Frame, Stops
from dashboard.display.thresholds import stop_values
from dashboard.evaluation import Evaluation, cached
from dashboard.evaluation.group_rates import RATES, GroupRates, rates_at, rates_now
from dashboard.evaluation.groups import Group, Grouping
from dashboard.evaluation.thresholds import threshold_writer
from dashboard.settings import Settings
from dashboard.tasks.common import track

MOST_GROUPS, MOST_STOPS = 10, 400
_CELL = (
    '<b>{value}</b> <small class="be-quiet">{ends}</small>'
    '<i class="be-range" style="--low:{low:.2f};--at:{at:.2f};--high:{high:.2f};--others:{others:.2f}"></i>'
    '<small class="be-under">{gap}</small>'
)


def _percent(share: float) -> str:
    return formatting.percent(share, 1 + (0 < share < 0.01))


def _cell(
    reach: float, value: float, low: float, high: float, others: float, gap: float, ratio: float
) -> Markup:
    """It holds numbers alone, so nothing needs escaping. A bar runs from 0 to `reach`."""
    if math.isnan(value):
        return Markup(formatting.UNDEFINED)
    ends = "no interval" if math.isnan(low) else f"{_percent(low)[:-1]} to {_percent(high)}"
    apart = "" if math.isnan(gap) else formatting.against_the_others(gap, ratio)
    places = {"at": value, "low": low, "high": high, "others": others}
    scaled = {name: (value if math.isnan(each) else each) / reach for name, each in places.items()}
    return Markup(_CELL.format(value=_percent(value), ends=ends, gap=apart, **scaled))


def _frames(rates: GroupRates) -> list[dict[str, Markup]]:
    """One for each threshold."""
    frames: list[dict[str, Markup]] = [{} for _ in range(rates.own.mass.shape[1])]
    for key in RATES:
        figures = np.stack(list(rates.figures(key).values()), axis=-1)
        reaches = np.nan_to_num(figures[..., :4]).max(axis=(0, 2))
        for frame, reach, lines in zip(
            frames, reaches.tolist(), figures.swapaxes(0, 1).tolist(), strict=True
        ):
            frame |= {f"{key}_{at}": _cell(reach or 1, *line) for at, line in enumerate(lines)}
    return frames


@cached
def _stops(evaluation: Evaluation, groups: tuple[Group, ...], spacing: str) -> Stops:
    ranking, marks = evaluation.ranking, track.usual_marks(evaluation)
    special = [evaluation.with_settings(Settings()).threshold, *(mark.value for mark in marks)]
    values = tuple(map(float, reversed(stop_values(ranking, MOST_STOPS, special))))
    frames = dict(zip(values, _frames(rates_at(evaluation, groups, values)), strict=True))

    def frame(threshold: float) -> Frame:
        return frames.get(threshold) or _frames(rates_at(evaluation, groups, (threshold,)))[0]

    place = track.scale_of(evaluation, spacing).place
    return Stops(values, frame, threshold_writer(evaluation), place, marks)


def _table(split: Grouping, groups: Sequence[Group], cells: Mapping[str, Any] | None, positive: str) -> Table:
    def line(at: int, group: Group) -> list[Cell]:
        name = phrases.clipped(group.name, 32) + tag(
            "small", formatting.counted(group.size), class_="be-under"
        )
        slots = (f"{key}_{at}" for key in RATES)
        return [
            Cell(name, hint=group.name),
            *(Cell(cells[slot] if cells else Slot(slot), key=slot) for slot in slots),
        ]

    caption = (
        "Each rate has its 95% interval, and under it the gap and the ratio to all the other rows, "
        "whose rate is the tick. These intervals do not allow for the search."
    )
    if len(groups) < len(split.groups):
        caption += f" These are {len(groups)} of {len(split.groups):,} groups."
    title = f"Flagging {phrases.class_names([positive], [0])} in each group"
    header = [phrases.clipped(split.column, 40), *RATES.values()]
    return Table(
        header, [line(*each) for each in enumerate(groups)], title, caption, range(len(header)), whole=True
    )


def live_rates(evaluation: Evaluation, split: Grouping, named: Group | None) -> list[Block]:
    """The largest groups, and always the one that the verdict names."""
    if evaluation.task.thresholds is None or len(split.groups) < 2 or split.kind == "folds":
        return []
    largest = sorted(split.groups, key=lambda each: (each is not named, -each.size))[:MOST_GROUPS]
    groups, positive = tuple(each for each in split.groups if each in largest), evaluation.classes[1]
    if not evaluation.has_scores:
        return [_table(split, groups, _frames(rates_now(evaluation, groups))[0], positive)]
    spacing = evaluation.settings.get(track.SPACING)
    blocks: list[Drawn] = [Track(switch=track.spacing_switch(spacing)), _table(split, groups, None, positive)]
    stops = _stops(evaluation, groups, spacing)
    return [Panel("group-rates", stops, evaluation.threshold, blocks, on_release=evaluation.set_threshold)]
