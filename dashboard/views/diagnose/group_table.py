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
from dashboard.evaluation.group_rates import RATES, current_rates
from dashboard.evaluation.group_scores import GroupScore
from dashboard.progress import Progress, silent
from dashboard.tasks.common.tiles import format_interval_limits
from dashboard.views.diagnose.by_group import GroupView, filter_button, truncation_note
from metrics.catalogue import Metric
from metrics.uncertainty import Interval
from metrics.undefined import reason_of

MAX_GROUPS_WITH_INTERVALS = 100


def _value_cell(metric: Metric, value: float, interval: Interval | None, strong: bool = False) -> Cell:
    text = formatting.metric_value(metric, value)
    if interval is None or math.isnan(value):
        return Cell(text, hint=reason_of(value) or "")
    if not interval:
        return Cell(text, strong, hint=f"There is no confidence interval: {interval.reason}.")
    interval_text = tag("small", format_interval_limits(metric, interval), class_="be-under")
    return Cell(text + interval_text, strong)


def _name_cell(view: GroupView, score: GroupScore) -> Cell:
    name = phrases.clipped(score.group.name, 40)
    if score.untested_reason:
        note = "too small to test" if score.is_too_small else "not tested"
        return Cell(
            name + tag("small", note, class_="be-under"),
            hint=f"This group is not tested because {score.untested_reason}.",
        )
    if view.is_weakest(score.group) and view.reported_gap:
        note = "significantly worse" if view.reported_gap.is_significant else "worst, but not significant"
        return Cell(name + tag("small", note, class_="be-under"), strong=True, hint=score.group.name)
    return Cell(name, hint=score.group.name)


def _values(view: GroupView, metric: Metric) -> list[float]:
    return [score.value for score in group_scores.score_groups(view.evaluation, metric, view.grouping)]


def _fold_summary_rows(view: GroupView, metrics: Sequence[Metric]) -> list[list[Cell | str]]:
    spreads = [group_scores.compute_mean_and_sd(_values(view, metric)) for metric in metrics]

    def cell(metric: Metric, spread: tuple[float, float] | None, index: int) -> Cell:
        return Cell(formatting.metric_value(metric, spread[index] if spread else math.nan), strong=True)

    return [
        [
            Cell(name, strong=True),
            "",
            *(cell(*pair, index) for pair in zip(metrics, spreads, strict=True)),
            "",
        ]
        for index, name in enumerate(("Mean", "Standard deviation"))
    ]


def group_table(view: GroupView, progress: Progress = silent) -> list[Block]:
    evaluation, shown, metrics = view.evaluation, view.shown_scores(), view.metrics()
    keys, groups = [metric.key for metric in metrics], [score.group for score in shown]
    # The first metric is requested alone, as in the chart, so that both show the same interval.
    first = group_scores.group_estimates(evaluation, keys[:1], groups)
    others = group_scores.group_estimates(evaluation, keys[1:], groups, progress)
    rows: list[Sequence[Cell | Button | str]] = [
        [
            _name_cell(view, score),
            formatting.count(score.group.size),
            _value_cell(view.metric, *primary[keys[0]], strong=view.is_weakest(score.group)),
            *(_value_cell(metric, *values[metric.key]) for metric in metrics[1:]),
            ""
            if {*score.group.filters} <= {*evaluation.settings.filters}
            else filter_button("Filter", score.group),
        ]
        for score, primary, values in zip(shown, first, others, strict=True)
    ]
    if view.grouping.kind == "folds":
        rows += _fold_summary_rows(view, metrics)
    overall = evaluation.values(keys)
    size = formatting.count(sum(score.group.size for score in view.scores))
    rows.append(
        ["All rows", size, *(_value_cell(metric, overall[metric.key], None) for metric in metrics), ""]
    )
    caption = "The 95% CI is under each value. “Filter” keeps only that group's rows, on every page."
    if len(shown) < len(view.scores):
        caption = f"{truncation_note(view)} The download includes every group. {caption}"
    if example := next((score for score in reversed(shown) if score.is_too_small), None):
        name = phrases.clipped(example.group.name)
        caption += f" “{name}” is too small to test because {example.untested_reason}."
    for metric in metrics:
        if reason := reason_of(overall[metric.key]):
            caption += f" {metric.name} is undefined: {reason}."
    header = [phrases.clipped(view.grouping.column, 40), "Rows", *(metric.name for metric in metrics), ""]
    return [
        Table(header, rows, "Metrics by group", caption),
        Download("Download all groups", "groups.csv", lambda: to_csv(groups_frame(view))),
    ]


def groups_frame(view: GroupView) -> pd.DataFrame:
    """Tabulate every group's metrics. If there are very many groups, only the weakest get intervals."""
    evaluation, metrics = view.evaluation, view.metrics()
    weakest = [
        score.group for score in sorted(view.scores, key=view.weakest_first)[:MAX_GROUPS_WITH_INTERVALS]
    ]
    estimates = group_scores.group_estimates(evaluation, [metric.key for metric in metrics], weakest)
    estimates_by_group = dict(zip(weakest, estimates, strict=True))
    columns: dict[str, list[Any]] = {
        "column": [view.grouping.column] * len(view.scores),
        "group": [group.name for group in view.grouping.groups],
        "rows": [round(group.size) for group in view.grouping.groups],
    }
    for metric in metrics:
        columns[metric.key] = _values(view, metric)
        for end in ("low", "high"):
            columns[f"{metric.key}_{end}"] = [
                getattr(estimates_by_group[group][metric.key][1], end)
                if group in estimates_by_group
                else math.nan
                for group in view.grouping.groups
            ]
    if evaluation.task.thresholds:
        rates = current_rates(evaluation, view.grouping.groups)
        for key in RATES:
            for name, figures in rates.rate_statistics(key).items():
                columns[key if name == "value" else f"{key}_{name}"] = figures[:, 0].tolist()
    return pd.DataFrame(columns | {"not_judged_because": [score.untested_reason for score in view.scores]})
