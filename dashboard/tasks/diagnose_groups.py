"""The groups of one column: the answer in a sentence, the chart, and the table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from dashboard import formats
from dashboard.analysis import groups, results, slices
from dashboard.analysis.groups import Group, Grouping
from dashboard.analysis.slices import Scored, Weakest
from dashboard.blocks import (
    Block,
    Button,
    Cell,
    Chart,
    Download,
    Drawn,
    Progress,
    Select,
    Sentence,
    Switch,
    Table,
)
from dashboard.charts.diagnose import Point, groups_chart
from dashboard.export import to_csv
from dashboard.intake.predictions import Model, Predictions
from dashboard.live.markup import tag
from dashboard.settings import Settings
from dashboard.tasks import common
from metrics.catalogue import Metric
from metrics.uncertainty import Interval
from metrics.undefined import reason_of

MOST_SHOWN = 15
MOST_WITH_INTERVALS = 100


@dataclass(frozen=True)
class Sliced:
    """One model's rows, split by the column on show."""

    predictions: Predictions
    model: Model
    settings: Settings
    metric: Metric
    split: Grouping
    scored: Sequence[Scored]
    weakest: Weakest | None

    def is_weakest(self, group: Group) -> bool:
        return self.split.kind != "folds" and self.weakest is not None and self.weakest.group == group.name

    def shown(self) -> list[Scored]:
        """Bins and folds keep their order; values go from the weakest, and the unjudged come last."""
        if self.split.kind != "values" and len(self.scored) <= MOST_SHOWN:
            return list(self.scored)
        ranked = sorted(self.scored, key=self.weakness)
        kept = sorted(ranked, key=lambda each: not self.is_weakest(each.group))[:MOST_SHOWN]
        return sorted(kept, key=self.weakness)

    def weakness(self, each: Scored) -> tuple[bool, float]:
        return (True, -each.group.size) if each.unjudged else (False, slices.merit(self.metric, each.value))

    def metrics(self) -> list[Metric]:
        """The one that judges, then the other chosen ones."""
        chosen = results.chosen(self.predictions, self.model, self.settings)
        return list(dict.fromkeys([self.metric, *chosen]))


def sliced(
    predictions: Predictions, model: Model, settings: Settings, progress: Progress | None = None
) -> Sliced | None:
    """By the picked column, else by that of the weakest group, else by the likeliest."""
    metric = slices.judge_of(predictions, model, settings)
    weakest = slices.weakest(predictions, model, settings, progress)
    columns = (
        [weakest.column] if weakest else slices.searched_columns(predictions, settings) or predictions.slices
    )
    if metric is None or not columns:
        return None
    splits = (slices.grouping_of(predictions, settings, column) for column in columns[: slices.MOST_SEARCHED])
    split = next((each for each in splits if len(each.groups) > 1), None)
    split = split or slices.grouping_of(predictions, settings, columns[0])
    scored = slices.scored(predictions, model, settings, metric, split)
    return Sliced(predictions, model, settings, metric, split, scored, weakest)


def answer(view: Sliced) -> str:
    metric, found, column = view.metric, view.weakest, formats.clipped(view.split.column, 40)
    if view.split.kind == "folds" and (spread := slices.spread([each.value for each in view.scored])):
        mean, deviation = (formats.metric_value(metric, each) for each in spread)
        folds = formats.counted(sum(math.isfinite(each.value) for each in view.scored), "fold")
        text = f"Over {folds}, {metric.name} averages {mean}, with a standard deviation of {deviation}."
        if found and found.beyond_chance:
            return f"{text} Fold {formats.clipped(found.group)} is worse than chance explains."
        return text
    if found is None:
        if len(view.scored) == 1:
            return f"All these rows fall in one group of {column}, so there is nothing to compare."
        if reasons := [each.unjudged for each in view.scored if each.unjudged]:
            commonest = max(dict.fromkeys(reasons), key=reasons.count)
            return f"Too few groups of {column} can be judged to name the weakest: for most, {commonest}."
        return f"{metric.name} has no finite value over all rows, so no group can be set against it."
    where = f"{column} is {formats.clipped(found.group, 40)}"
    value, overall = (formats.metric_value(metric, each) for each in (found.value, found.overall))
    gap = f"{metric.name} is {value} on those {formats.counted(found.rows)}, against {overall} overall"
    if found.beyond_chance:
        return f"It is {'weakest' if found.lowest else 'most clearly weak'} where {where}: {gap}."
    if slices.merit(metric, found.value) >= slices.merit(metric, found.overall):
        return f"No group of {column} that is large enough to judge does worse than the whole."
    return f"No group is clearly weak. The worst is where {where}: {gap}."


def grounds(view: Sliced) -> list[Drawn]:
    """What the answer rests on, and the way to look closer."""
    if not view.weakest or view.split.kind == "folds":
        return []
    columns = formats.listed(slices.searched_columns(view.predictions, view.settings), 4)
    among = f"the {view.weakest.searched:,} groups of {columns} that are large enough to judge"
    if not view.weakest.beyond_chance:
        return [Sentence(f"Chance alone could make that the worst of {among}.")]
    group = next(group for group in view.split.groups if view.is_weakest(group))
    label = f"Keep only the rows where {formats.clipped(view.split.column)} is {formats.clipped(group.name)}"
    return [
        Sentence(f"The gap is beyond chance, even as the worst of {among}."),
        _keep(label, group, view.settings),
    ]


def controls(predictions: Predictions, model: Model, settings: Settings) -> list[Block]:
    picked, columns = slices.picked_column(predictions, settings), groups.columns_of(predictions)
    first = "The column with the weakest group" if predictions.slices else "Choose a column"
    found: list[Block] = [
        Select(
            "Slice by",
            {"": first, **{name: name for name in columns}},
            picked or "",
            lambda settings, name: settings.set(slices.COLUMN, name).set(slices.BINNED, True),
        )
    ]
    if metric := slices.judge_of(predictions, model, settings):
        choices = {each.key: each.name for each in slices.judges(predictions, model, settings)}
        hint = "The list has the metrics that are picked in the sidebar."
        found.append(
            Select("Judge by", choices, metric.key, lambda s, key: s.set(slices.JUDGE_BY, key), hint)
        )
    return found


def chart(view: Sliced, progress: Progress | None = None) -> Chart:
    predictions, model, settings, metric = view.predictions, view.model, view.settings, view.metric
    shown = view.shown()
    found = slices.measured(
        predictions, model, settings, [metric.key], [each.group for each in shown], progress
    )
    points = [
        Point(
            each.group.name,
            each.group.size,
            *values[metric.key],
            "unjudged" if each.unjudged else "weakest" if view.is_weakest(each.group) else "plain",
        )
        for each, values in zip(shown, found, strict=True)
    ]
    overall = results.values(predictions, model, settings, [metric.key])[metric.key]
    drawn = groups_chart(view.split.column, metric, points, overall, common.model_colour(predictions, model))
    if len(shown) < len(view.scored):
        drawn = replace(drawn, caption=f"{drawn.caption} {_which(view)}")
    return replace(drawn, switch=_binning(view))


def _binning(view: Sliced) -> Switch | None:
    column = view.split.column
    if not groups.can_bin(view.predictions, column):
        return None
    return Switch(
        "Group by",
        {True: "range", False: "value"},
        view.split.kind == "bins",
        lambda settings, binned: settings.set(slices.COLUMN, column).set(slices.BINNED, binned),
    )


def _which(view: Sliced) -> str:
    judged = sum(not each.unjudged for each in view.scored)
    which = "weakest" if judged >= MOST_SHOWN else "largest"
    return f"These are the {MOST_SHOWN} {which} of {len(view.scored):,} groups."


def _value_cell(metric: Metric, value: float, interval: Interval | None, strong: bool = False) -> Cell:
    text = formats.metric_value(metric, value)
    if interval is None or math.isnan(value):
        return Cell(text, hint=reason_of(value) or "")
    if not interval:
        return Cell(text, strong, hint=f"There is no interval: {interval.reason}.")
    under = tag("small", common.interval_ends(metric, interval), class_="be-under")
    return Cell(text + under, strong)


def _name_cell(view: Sliced, each: Scored) -> Cell:
    name = formats.clipped(each.group.name, 40)
    if each.unjudged:
        note = "too small to judge" if each.small else "not judged"
        return Cell(name + tag("small", note, class_="be-under"), hint=f"It is not judged: {each.unjudged}.")
    if view.is_weakest(each.group) and view.weakest:
        note = "weakest" if view.weakest.lowest else "clearly weak"
        return Cell(name + tag("small", note, class_="be-under"), strong=True, hint=each.group.name)
    return Cell(name, hint=each.group.name)


def _keep(label: str, group: Group, settings: Settings) -> Button:
    hint = "Keep only these rows, on every page"
    if settings.filter:
        hint = "Keep these rows in place of the present filter's, on every page"
    return Button(label, lambda settings: replace(settings, filter=group.filter), hint)


def _fold_lines(view: Sliced, metrics: Sequence[Metric]) -> list[list[Cell | str]]:
    predictions, model, settings = view.predictions, view.model, view.settings
    spreads = [
        slices.spread(
            [each.value for each in slices.scored(predictions, model, settings, metric, view.split)]
        )
        for metric in metrics
    ]
    return [
        [
            Cell(name, strong=True),
            "",
            *(
                Cell(formats.metric_value(metric, spread[i] if spread else math.nan), strong=True)
                for metric, spread in zip(metrics, spreads, strict=True)
            ),
            "",
        ]
        for i, name in enumerate(("Mean", "Standard deviation"))
    ]


def table(view: Sliced, progress: Progress | None = None) -> list[Block]:
    predictions, model, settings = view.predictions, view.model, view.settings
    shown, metrics = view.shown(), view.metrics()
    keys, listed = [metric.key for metric in metrics], [each.group for each in shown]
    # The first is asked for alone, as the chart did, so that both show the same interval.
    first = slices.measured(predictions, model, settings, keys[:1], listed)
    others = slices.measured(predictions, model, settings, keys[1:], listed, progress)
    rows: list[Sequence[Cell | Button | str]] = [
        [
            _name_cell(view, each),
            formats.count(each.group.size),
            _value_cell(view.metric, *judge[keys[0]], strong=view.is_weakest(each.group)),
            *(_value_cell(metric, *values[metric.key]) for metric in metrics[1:]),
            "" if each.group.filter in (None, settings.filter) else _keep("Filter", each.group, settings),
        ]
        for each, judge, values in zip(shown, first, others, strict=True)
    ]
    if view.split.kind == "folds":
        rows += _fold_lines(view, metrics)
    overall = results.values(predictions, model, settings, keys)
    size = formats.count(sum(each.group.size for each in view.scored))
    rows.append(["All rows", size, *(_value_cell(each, overall[each.key], None) for each in metrics), ""])
    caption = "Under each value is its 95% interval. Filter keeps one group's rows, on every page."
    if len(shown) < len(view.scored):
        caption = f"{_which(view)} The download has them all. {caption}"
    header = [formats.clipped(view.split.column, 40), "Rows", *(metric.name for metric in metrics), ""]
    return [
        Table(header, rows, "Each group", caption),
        Download("Download every group", "groups.csv", lambda: to_csv(groups_frame(view))),
    ]


def groups_frame(view: Sliced) -> pd.DataFrame:
    """Every group's values. With very many groups, only the weakest get intervals."""
    predictions, model, settings, metrics = view.predictions, view.model, view.settings, view.metrics()
    chosen = [each.group for each in sorted(view.scored, key=view.weakness)[:MOST_WITH_INTERVALS]]
    found = slices.measured(predictions, model, settings, [metric.key for metric in metrics], chosen)
    ranges = dict(zip(chosen, found, strict=True))
    columns: dict[str, list[Any]] = {
        "column": [view.split.column] * len(view.scored),
        "group": [group.name for group in view.split.groups],
        "rows": [round(group.size) for group in view.split.groups],
    }
    for metric in metrics:
        columns[metric.key] = [
            each.value for each in slices.scored(predictions, model, settings, metric, view.split)
        ]
        for end in ("low", "high"):
            columns[f"{metric.key}_{end}"] = [
                getattr(ranges[group][metric.key][1], end) if group in ranges else math.nan
                for group in view.split.groups
            ]
    return pd.DataFrame(columns | {"not_judged_because": [each.unjudged for each in view.scored]})
