"""The groups of one column: the answer in a sentence, and the chart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Button, Chart, Drawn, Select, Sentence, Switch
from dashboard.evaluation import Evaluation, group_scores, groups
from dashboard.evaluation.group_scores import GroupScore, Weakest
from dashboard.evaluation.groups import Group, Grouping
from dashboard.progress import Progress, silent
from dashboard.views.diagnose.charts import Point, groups_chart
from metrics.catalogue import Metric

MOST_SHOWN = 15


@dataclass(frozen=True)
class GroupView:
    """One model's rows, split by the column on show."""

    evaluation: Evaluation
    metric: Metric
    split: Grouping
    scored: Sequence[GroupScore]
    weakest: Weakest | None

    def is_weakest(self, group: Group) -> bool:
        return self.split.kind != "folds" and self.weakest is not None and self.weakest.group == group.name

    def shown(self) -> list[GroupScore]:
        """Bins and folds keep their order; values go from the weakest, and the unjudged come last."""
        if self.split.kind != "values" and len(self.scored) <= MOST_SHOWN:
            return list(self.scored)
        ranked = sorted(self.scored, key=self.weakness)
        kept = sorted(ranked, key=lambda each: not self.is_weakest(each.group))[:MOST_SHOWN]
        return sorted(kept, key=self.weakness)

    def weakness(self, each: GroupScore) -> tuple[bool, float]:
        return (True, -each.group.size) if each.unjudged else (False, self.metric.merit(each.value))

    def metrics(self) -> list[Metric]:
        """The one that judges, then the other chosen ones."""
        return list(dict.fromkeys([self.metric, *self.evaluation.chosen.values()]))


def answer(view: GroupView) -> str:
    metric, found, column = view.metric, view.weakest, phrases.clipped(view.split.column, 40)
    if view.split.kind == "folds" and (spread := group_scores.spread([each.value for each in view.scored])):
        mean, deviation = (formatting.metric_value(metric, each) for each in spread)
        folds = formatting.counted(sum(math.isfinite(each.value) for each in view.scored), "fold")
        return f"{metric.name} averages {mean} over {folds}, with a standard deviation of {deviation}."
    if found is None:
        if len(view.scored) == 1:
            return f"All these rows fall in one group of {column}, so there is nothing to compare."
        if unjudged := [each for each in view.scored if each.unjudged]:
            if not all(each.small for each in unjudged):
                return f"{metric.name} has a value in too few groups of {column} to name the weakest."
            which = "every group" if len(unjudged) == len(view.scored) else "every group but one"
            return f"No weak spot can be named: {which} of {column} is too small to judge by {metric.name}."
        return f"{metric.name} has no finite value over all rows, so no group can be set against it."
    where = f"{column} is {phrases.clipped(found.group, 40)}"
    value, overall = (formatting.metric_value(metric, each) for each in (found.value, found.overall))
    gap = f"{metric.name} is {value} on those {formatting.counted(found.rows)}, against {overall} overall"
    if found.beyond_chance:
        return f"It is {'weakest' if found.lowest else 'most clearly weak'} where {where}: {gap}."
    if metric.merit(found.value) >= metric.merit(found.overall):
        return f"No group of {column} that is large enough to judge does worse than the whole."
    return f"No group is clearly weak. The worst is where {where}: {gap}."


def grounds(view: GroupView) -> list[Drawn]:
    """What the answer rests on, and the way to look closer."""
    if not view.weakest:
        return []
    if view.split.kind == "folds":
        verdict = "further under the rest than" if view.weakest.beyond_chance else "within what"
        return [
            Sentence(f"The worst fold, {phrases.clipped(view.weakest.group)}, is {verdict} chance allows.")
        ]
    columns = phrases.listed(group_scores.searched_columns(view.evaluation), 4)
    among = f"the {view.weakest.searched:,} groups of {columns} that are large enough to judge"
    if not view.weakest.beyond_chance:
        return [Sentence(f"A gap of that size can arise by chance among {among}.")]
    group = next(group for group in view.split.groups if view.is_weakest(group))
    label = f"Keep only the rows where {phrases.clipped(view.split.column)} is {phrases.clipped(group.name)}"
    return [
        Sentence(f"The gap is beyond chance, even as the worst of {among}."),
        keep_button(label, group),
    ]


def group_view(evaluation: Evaluation, progress: Progress = silent) -> GroupView | None:
    """By the picked column, else by that of the weakest group, else by the likeliest."""
    metric, weakest = group_scores.group_judge(evaluation), group_scores.weakest(evaluation, progress)
    likely = group_scores.searched_columns(evaluation) or evaluation.predictions.slices
    columns = [weakest.column] if weakest else likely[: group_scores.MOST_SEARCHED]
    if metric is None or not columns:
        return None
    splits = (group_scores.grouping_of(evaluation, column) for column in columns)
    split = next((each for each in splits if len(each.groups) > 1), None)
    split = split or group_scores.grouping_of(evaluation, columns[0])
    return GroupView(evaluation, metric, split, group_scores.scored(evaluation, metric, split), weakest)


def controls(evaluation: Evaluation) -> list[Block]:
    first = "Find the weakest" if evaluation.predictions.slices else "Choose a column"
    found: list[Block] = [
        Select(
            "Slice by",
            {"": first, **{name: name for name in groups.columns_of(evaluation.predictions)}},
            group_scores.picked_column(evaluation) or "",
            lambda settings, name: settings.set(group_scores.COLUMN, name).set(group_scores.BINNED, True),
        )
    ]
    if metric := group_scores.group_judge(evaluation):
        choices = {key: each.name for key, each in group_scores.judges(evaluation).items()}
        hint = "The list has the metrics that are picked in the sidebar."
        found.append(Select("Judge by", choices, metric.key, group_scores.JUDGE_BY.apply, hint))
    return found


def chart(view: GroupView, progress: Progress = silent) -> Chart:
    evaluation, metric, shown = view.evaluation, view.metric, view.shown()
    found = group_scores.measured(evaluation, [metric.key], [each.group for each in shown], progress)
    points = [
        Point(
            each.group.name,
            each.group.size,
            *values[metric.key],
            "unjudged" if each.unjudged else "weakest" if view.is_weakest(each.group) else "plain",
        )
        for each, values in zip(shown, found, strict=True)
    ]
    drawn = groups_chart(view.split.column, metric, points, evaluation.value(metric.key), evaluation.colour)
    if len(shown) < len(view.scored):
        drawn = replace(drawn, caption=f"{drawn.caption} {which_shown(view)}")
    return replace(drawn, switch=_binning(view))


def _binning(view: GroupView) -> Switch | None:
    column = view.split.column
    if not groups.can_bin(view.evaluation.predictions, column):
        return None
    return Switch(
        "Group by",
        {True: "range", False: "value"},
        view.split.kind == "bins",
        lambda settings, binned: settings.set(group_scores.COLUMN, column).set(group_scores.BINNED, binned),
    )


def which_shown(view: GroupView) -> str:
    judged = sum(not each.unjudged for each in view.scored)
    which = "weakest" if judged >= MOST_SHOWN else "largest"
    return f"These are the {MOST_SHOWN} {which} of {len(view.scored):,} groups."


def keep_button(label: str, group: Group) -> Button:
    kept = group.filter
    assert kept is not None
    return Button(label, lambda settings: settings.with_filter(kept), "Keep only these rows, on every page")
