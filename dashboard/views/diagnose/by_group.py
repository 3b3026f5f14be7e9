"""The groups of one column: the answer in a sentence, and the chart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Button, Chart, Drawn, Select, Switch
from dashboard.evaluation import Evaluation, group_scores, groups
from dashboard.evaluation.group_gaps import GroupGap
from dashboard.evaluation.group_scores import GroupScore
from dashboard.evaluation.group_verdict import (
    GroupSearch,
    Voice,
    group_verdict,
    search_groups,
    with_its_class,
)
from dashboard.evaluation.groups import Group, Grouping
from dashboard.progress import Progress, silent
from dashboard.settings import Settings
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
    search: GroupSearch | None
    """None where the file has nothing to search but folds."""

    @property
    def named(self) -> GroupGap | None:
        return self.search.named if self.search else None

    def is_weakest(self, group: Group) -> bool:
        """Whether the verdict names it, and by the metric on show."""
        gap = self.named
        return (
            self.split.kind != "folds" and gap is not None and (gap.group, gap.metric) == (group, self.metric)
        )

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


def answer(view: GroupView) -> tuple[str, str]:
    """The lead, and what it rests on."""
    metric, gap = view.metric, view.named
    if view.split.kind == "folds" and (spread := group_scores.spread([each.value for each in view.scored])):
        mean, deviation = (formatting.metric_value(metric, each) for each in spread)
        folds = formatting.counted(sum(math.isfinite(each.value) for each in view.scored), "fold")
        lead = f"{metric.name} averages {mean} over {folds}, with a standard deviation of {deviation}."
        lead = with_its_class(view.evaluation, lead)
        if gap is None or gap.metric != metric:
            return lead, ""
        how = "further under the rest than" if gap.beyond_chance else "within what"
        return lead, f"The worst fold, {phrases.clipped(gap.group.name)}, is {how} chance allows."
    if view.search is None:
        return f"{metric.name} has a value in too few folds to compare them.", ""
    verdict = group_verdict(view.search, Voice())
    return verdict.headline, verdict.numbers


def closer_look(view: GroupView) -> list[Drawn]:
    if (gap := view.named) is None or not gap.is_a_fault or view.split.kind == "folds":
        return []
    return [keep_button(f"Keep only the rows {Voice().where(gap)}", gap.group)]


def group_view(evaluation: Evaluation, progress: Progress = silent) -> GroupView | None:
    """By the picked column, else by that of the group that the verdict names, else by the likeliest."""
    metric, search = group_scores.group_judge(evaluation), search_groups(evaluation, progress)
    folds = evaluation.predictions.slices[:1]
    splits = search.splits if search else [group_scores.grouping_of(evaluation, name) for name in folds]
    if metric is None or not splits:
        return None
    split = (
        search.named.split if search and search.named else max(splits, key=lambda each: len(each.groups) > 1)
    )
    return GroupView(evaluation, metric, split, group_scores.scored(evaluation, metric, split), search)


def controls(evaluation: Evaluation) -> list[Block]:
    first = "Find the weakest" if evaluation.predictions.slices else "Choose a column"
    columns, picked = groups.columns_of(evaluation.predictions), group_scores.picked_columns(evaluation)

    def pick(settings: Settings, name: str) -> Settings:
        return (
            settings.set(group_scores.COLUMN, name)
            .set(group_scores.BINNED, True)
            .set(group_scores.SECOND_COLUMN, "")
        )

    def cross(settings: Settings, name: str) -> Settings:
        settings = settings.set(group_scores.SECOND_COLUMN, name)
        group_scores.searched_groupings(evaluation.with_settings(settings))  # Too many groups are refused.
        return settings

    found: list[Block] = [
        Select("Slice by", {"": first, **{name: name for name in columns}}, "".join(picked[:1]), pick)
    ]
    if picked:
        others = {"": "Nothing", **{name: name for name in columns if name != picked[0]}}
        found.append(Select("Cross with", others, "".join(picked[1:]), cross))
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
    if len(view.split.columns) > 1 or not groups.can_bin(view.evaluation.predictions, column):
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
    keep = partial(reduce, Settings.with_filter, group.filters)
    return Button(label, keep, "Keep only these rows, on every page")
