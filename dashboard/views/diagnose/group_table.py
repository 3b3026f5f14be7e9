"""Each group's metrics as a table, and as a download."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Button, Cell, Download, Table
from dashboard.display.export import to_csv
from dashboard.display.live.markup import tag
from dashboard.evaluation import group_scores
from dashboard.evaluation.group_rates import RATES, rates_now
from dashboard.evaluation.group_scores import GroupScore
from dashboard.progress import Progress, silent
from dashboard.tasks.common.tiles import interval_ends
from dashboard.views.diagnose.by_group import GroupView, keep_button, which_shown
from metrics.catalogue import Metric
from metrics.uncertainty import Interval
from metrics.undefined import reason_of

MOST_WITH_INTERVALS = 100


def _value_cell(metric: Metric, value: float, interval: Interval | None, strong: bool = False) -> Cell:
    text = formatting.metric_value(metric, value)
    if interval is None or math.isnan(value):
        return Cell(text, hint=reason_of(value) or "")
    if not interval:
        return Cell(text, strong, hint=f"There is no interval: {interval.reason}.")
    under = tag("small", interval_ends(metric, interval), class_="be-under")
    return Cell(text + under, strong)


def _name_cell(view: GroupView, each: GroupScore) -> Cell:
    name = phrases.clipped(each.group.name, 40)
    if each.unjudged:
        note = "too small to judge" if each.small else "not judged"
        return Cell(name + tag("small", note, class_="be-under"), hint=f"It is not judged: {each.unjudged}.")
    if view.is_weakest(each.group) and view.named:
        note = "clearly weak" if view.named.beyond_chance else "weakest, perhaps by chance"
        return Cell(name + tag("small", note, class_="be-under"), strong=True, hint=each.group.name)
    return Cell(name, hint=each.group.name)


def _values(view: GroupView, metric: Metric) -> list[float]:
    return [each.value for each in group_scores.scored(view.evaluation, metric, view.split)]


def _fold_lines(view: GroupView, metrics: Sequence[Metric]) -> list[list[Cell | str]]:
    spreads = [group_scores.spread(_values(view, metric)) for metric in metrics]

    def cell(metric: Metric, spread: tuple[float, float] | None, at: int) -> Cell:
        return Cell(formatting.metric_value(metric, spread[at] if spread else math.nan), strong=True)

    return [
        [Cell(name, strong=True), "", *(cell(*each, at) for each in zip(metrics, spreads, strict=True)), ""]
        for at, name in enumerate(("Mean", "Standard deviation"))
    ]


def group_table(view: GroupView, progress: Progress = silent) -> list[Block]:
    evaluation, shown, metrics = view.evaluation, view.shown(), view.metrics()
    keys, listed = [metric.key for metric in metrics], [each.group for each in shown]
    # The first is asked for alone, as the chart did, so that both show the same interval.
    first = group_scores.measured(evaluation, keys[:1], listed)
    others = group_scores.measured(evaluation, keys[1:], listed, progress)
    rows: list[Sequence[Cell | Button | str]] = [
        [
            _name_cell(view, each),
            formatting.count(each.group.size),
            _value_cell(view.metric, *judge[keys[0]], strong=view.is_weakest(each.group)),
            *(_value_cell(metric, *values[metric.key]) for metric in metrics[1:]),
            ""
            if {*each.group.filters} <= {*evaluation.settings.filters}
            else keep_button("Filter", each.group),
        ]
        for each, judge, values in zip(shown, first, others, strict=True)
    ]
    if view.split.kind == "folds":
        rows += _fold_lines(view, metrics)
    overall = evaluation.values(keys)
    size = formatting.count(sum(each.group.size for each in view.scored))
    rows.append(["All rows", size, *(_value_cell(each, overall[each.key], None) for each in metrics), ""])
    caption = "Under each value is its 95% interval. Filter keeps one group's rows, on every page."
    if len(shown) < len(view.scored):
        caption = f"{which_shown(view)} The download has them all. {caption}"
    if small := next((each for each in reversed(shown) if each.small), None):
        caption += f" “{phrases.clipped(small.group.name)}” is too small because {small.unjudged}."
    for metric in metrics:
        if reason := reason_of(overall[metric.key]):
            caption += f" {metric.name} is undefined: {reason}."
    header = [phrases.clipped(view.split.column, 40), "Rows", *(metric.name for metric in metrics), ""]
    return [
        Table(header, rows, "Each group", caption),
        Download("Download every group", "groups.csv", lambda: to_csv(groups_frame(view))),
    ]


def groups_frame(view: GroupView) -> pd.DataFrame:
    """Every group's values. With very many groups, only the weakest get intervals."""
    evaluation, metrics = view.evaluation, view.metrics()
    chosen = [each.group for each in sorted(view.scored, key=view.weakness)[:MOST_WITH_INTERVALS]]
    found = group_scores.measured(evaluation, [metric.key for metric in metrics], chosen)
    ranges = dict(zip(chosen, found, strict=True))
    columns: dict[str, list[Any]] = {
        "column": [view.split.column] * len(view.scored),
        "group": [group.name for group in view.split.groups],
        "rows": [round(group.size) for group in view.split.groups],
    }
    for metric in metrics:
        columns[metric.key] = _values(view, metric)
        for end in ("low", "high"):
            columns[f"{metric.key}_{end}"] = [
                getattr(ranges[group][metric.key][1], end) if group in ranges else math.nan
                for group in view.split.groups
            ]
    if evaluation.task.thresholds:
        rates = rates_now(evaluation, view.split.groups)
        for key in RATES:
            for name, figures in rates.figures(key).items():
                columns[key if name == "value" else f"{key}_{name}"] = figures[:, 0].tolist()
    return pd.DataFrame(columns | {"not_judged_because": [each.unjudged for each in view.scored]})
