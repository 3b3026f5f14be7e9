"""Performance by group: the verdict, the controls and the chart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Button, Chart, HtmlBlock, Select, Switch
from dashboard.evaluation import Evaluation, group_scores, groups
from dashboard.evaluation.group_gaps import GroupGap
from dashboard.evaluation.group_scores import GroupScore
from dashboard.evaluation.group_verdict import GroupSearch, group_verdict, search_groups, where_clause
from dashboard.evaluation.groups import Group, Grouping
from dashboard.evaluation.verdicts import INCONCLUSIVE, Verdict, p_equals, with_class_label
from dashboard.progress import Progress, silent
from dashboard.settings import FLAGS, Settings
from dashboard.views.diagnose.charts import GroupPoint, groups_chart
from dashboard.views.tolerances import tolerance_box
from metrics.catalogue import Metric

MAX_SHOWN_GROUPS = 15


@dataclass(frozen=True)
class GroupView:
    """One model's scores on the groups of the column that is shown."""

    evaluation: Evaluation
    metric: Metric
    grouping: Grouping
    scores: Sequence[GroupScore]
    search: GroupSearch | None
    """None if folds are the only column to group by."""

    @property
    def reported_gap(self) -> GroupGap | None:
        return self.search.reported_gap if self.search else None

    def is_weakest(self, group: Group) -> bool:
        """Return whether the verdict reports this group, on the metric that is shown."""
        if self.grouping.kind == "folds" or (gap := self.reported_gap) is None:
            return False
        return gap.group is group and gap.metric == self.metric

    def shown_scores(self) -> list[GroupScore]:
        """Return the groups to show. Bins and folds keep their order, and categories go weakest first."""
        if self.grouping.kind != "values" and len(self.scores) <= MAX_SHOWN_GROUPS:
            return list(self.scores)
        ranked = sorted(self.scores, key=self.weakest_first)
        shown = sorted(ranked, key=lambda score: not self.is_weakest(score.group))[:MAX_SHOWN_GROUPS]
        return sorted(shown, key=self.weakest_first)

    def weakest_first(self, score: GroupScore) -> tuple[bool, float]:
        """Return a sort key that puts tested groups first, weakest first, and then the rest by size."""
        return (
            (True, -score.group.size) if score.untested_reason else (False, self.metric.oriented(score.value))
        )

    def metrics(self) -> list[Metric]:
        """Return the metric that is shown, followed by the other selected metrics."""
        return list(dict.fromkeys([self.metric, *self.evaluation.selected_metrics.values()]))


def verdict(view: GroupView) -> Verdict:
    """Return the verdict on the groups or, for cross-validation folds, their mean and SD."""
    metric, gap, values = view.metric, view.reported_gap, [score.value for score in view.scores]
    if view.grouping.kind == "folds" and (spread := group_scores.compute_mean_and_sd(values)):
        mean, sd = (formatting.metric_value(metric, value) for value in spread)
        headline = (
            f"{metric.name} is {mean} ± {sd} (mean ± SD) over {sum(map(math.isfinite, values)):,} folds."
        )
        numbers = ""
        if gap is not None and gap.metric == metric:
            fold, p = phrases.clipped(gap.group.name), p_equals(gap.p)
            if gap.is_significant:
                numbers = f"The worst fold, {fold}, is significantly worse than the others ({p})."
            else:
                numbers = f"The worst fold, {fold}, is not significantly worse than the others ({p})."
        details = "The folds share training data, so the SD is not a confidence interval."
        return with_class_label(
            Verdict(INCONCLUSIVE, headline, numbers, details), view.evaluation.predictions.label
        )
    if view.search is None:
        return Verdict(INCONCLUSIVE, f"{metric.name} is defined in fewer than two folds.")
    return group_verdict(view.search)


def filter_shortcut(view: GroupView) -> list[HtmlBlock]:
    """Offer to filter every page to the group in which the verdict found a fault."""
    if (gap := view.reported_gap) is None or not gap.is_fault or view.grouping.kind == "folds":
        return []
    return [filter_button(f"Keep only the rows {where_clause(gap)}", gap.group)]


def group_view(evaluation: Evaluation, progress: Progress = silent) -> GroupView | None:
    """Group by the selected column, or else the one that the verdict reports, or else the most likely one."""
    metric, search = group_scores.group_metric(evaluation), search_groups(evaluation, progress)
    folds = evaluation.predictions.slices[:1]
    groupings = search.groupings if search else [group_scores.grouping_of(evaluation, name) for name in folds]
    if metric is None or not groupings:
        return None
    if search and search.reported_gap:
        grouping = search.reported_gap.grouping
    else:
        grouping = max(groupings, key=lambda candidate: len(candidate.groups) > 1)
    return GroupView(
        evaluation, metric, grouping, group_scores.score_groups(evaluation, metric, grouping), search
    )


def controls(evaluation: Evaluation, view: GroupView | None) -> list[Block]:
    automatic = "Automatic" if evaluation.predictions.slices else "Choose a column"
    columns, selected = (
        groups.groupable_columns(evaluation.predictions),
        group_scores.selected_columns(evaluation),
    )

    def select_column(settings: Settings, name: str) -> Settings:
        settings = settings.set(group_scores.COLUMN, name).set(group_scores.BINNED, True)
        return settings.set(group_scores.SECOND_COLUMN, "")

    def cross_with(settings: Settings, name: str) -> Settings:
        settings = settings.set(group_scores.SECOND_COLUMN, name)
        group_scores.searched_groupings(evaluation.with_settings(settings))  # Raises if there are too many.
        return settings

    def select_metric(settings: Settings, key: str) -> Settings:
        # A tolerance is in one metric's units, so it does not carry over to another metric.
        return FLAGS["--group-tolerance"].set(settings.set(group_scores.GROUP_METRIC, key), None)

    choices = {"": automatic, **{name: name for name in columns}}
    blocks: list[Block] = [Select("Group by", choices, "".join(selected[:1]), select_column)]
    if selected:
        choices = {"": "Nothing", **{name: name for name in columns if name != selected[0]}}
        blocks.append(Select("Cross with", choices, "".join(selected[1:]), cross_with))
    if metric := group_scores.group_metric(evaluation):
        choices = {key: option.name for key, option in group_scores.group_metric_choices(evaluation).items()}
        hint = "Select more metrics in the sidebar to add them to this list."
        blocks.append(Select("Metric", choices, metric.key, select_metric, hint))
    if view and view.search and view.grouping.kind != "folds":
        hint = (
            "The smallest difference between groups that matters in practice, in each tested metric's units."
        )
        blocks.append(tolerance_box("Group tolerance", "--group-tolerance", evaluation.settings, hint))
    return blocks


def chart(view: GroupView, progress: Progress = silent) -> Chart:
    evaluation, metric, scores = view.evaluation, view.metric, view.shown_scores()
    estimates = group_scores.group_estimates(
        evaluation, [metric.key], [score.group for score in scores], progress
    )
    points = [
        GroupPoint(
            score.group.name,
            score.group.size,
            *by_key[metric.key],
            "untested" if score.untested_reason else "weakest" if view.is_weakest(score.group) else "plain",
        )
        for score, by_key in zip(scores, estimates, strict=True)
    ]
    figure = groups_chart(
        view.grouping.column, metric, points, evaluation.value(metric.key), evaluation.colour
    )
    if len(scores) < len(view.scores):
        figure = replace(figure, caption=f"{figure.caption} {truncation_note(view)}")
    return replace(figure, switch=_binning_switch(view))


def _binning_switch(view: GroupView) -> Switch | None:
    column = view.grouping.column
    if len(view.grouping.columns) > 1 or not groups.can_bin(view.evaluation.predictions, column):
        return None
    return Switch(
        "Groups",
        {True: "bins", False: "values"},
        view.grouping.kind == "bins",
        lambda settings, binned: settings.set(group_scores.COLUMN, column).set(group_scores.BINNED, binned),
    )


def truncation_note(view: GroupView) -> str:
    if sum(not score.untested_reason for score in view.scores) >= MAX_SHOWN_GROUPS:
        return f"The {MAX_SHOWN_GROUPS} weakest of {len(view.scores):,} groups are shown."
    return f"The {MAX_SHOWN_GROUPS} largest of {len(view.scores):,} groups are shown."


def filter_button(label: str, group: Group) -> Button:
    add_filters = partial(reduce, Settings.with_filter, group.filters)
    return Button(label, add_filters, "Keep only these rows, on every page")
