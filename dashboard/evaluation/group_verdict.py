"""Whether the model treats some group of rows unlike the others, in words. It states facts, and no more."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dashboard import phrases
from dashboard.display import formatting
from dashboard.evaluation import group_gaps, group_scores
from dashboard.evaluation.core import Evaluation
from dashboard.evaluation.group_gaps import GroupGap
from dashboard.evaluation.group_rates import RATES, rates_now
from dashboard.evaluation.groups import CROSS, Grouping
from dashboard.evaluation.verdicts import FAULT, FINE, UNKNOWN, Verdict
from dashboard.progress import Progress, silent
from metrics.catalogue import Metric

_FOLLOW_THE_POSITIVES = ("flag_rate", "precision")
"""These differ between groups that have other shares of positives, even where the errors do not."""
_MOST_NAMED = 3
_LEADS = {
    "fpr": "It raises more false alarms",
    "fnr": "It misses more",
    "precision": "More of its flags are wrong",
    "flag_rate": "It flags at another rate",
}


@dataclass(frozen=True, eq=False)
class GroupSearch:
    evaluation: Evaluation
    """Of the class that is opened, if one is."""
    metric: Metric
    splits: tuple[Grouping, ...]
    faults: Sequence[GroupGap]
    """For each column and metric, the largest gap that is beyond chance and matters. The worst is first."""
    suspect: GroupGap | None
    """Failing those, a gap that is beyond chance, or else the weakest group's."""
    open_questions: Sequence[Metric]
    """Where there is no fault, the metrics in which one is not ruled out."""

    @property
    def named(self) -> GroupGap | None:
        return self.faults[0] if self.faults else self.suspect

    @property
    def metrics(self) -> list[Metric]:
        return list(dict.fromkeys([self.metric, *group_gaps.rates_to_test(self.evaluation)]))


def search_groups(evaluation: Evaluation, progress: Progress = silent) -> GroupSearch | None:
    """None where there is no column to search, or no metric to judge by."""
    evaluation = evaluation.opened
    metric, splits = group_scores.group_judge(evaluation), group_scores.searched_groupings(evaluation)
    if metric is None or not splits:
        return None
    rates = group_gaps.rates_to_test(evaluation)
    defined = math.isfinite(evaluation.value(metric.key))
    judged = list(group_gaps.judged_groups(evaluation, metric, splits, progress)) if defined else []
    tests = len(judged) + sum(group_gaps.rate_tests(each, splits) for each in rates)
    gaps, unsettled = [group_gaps.weakest(evaluation, metric, judged, tests)] if judged else [], []
    for rate in rates:
        found = [group_gaps.rate_gaps(evaluation, rate, split, tests) for split in splits]
        gaps += [gap for own, _ in found for gap in own]
        unsettled += [] if all(ruled_out for _, ruled_out in found) else [rate]
    gaps.sort(key=_urgency)
    faults = {(gap.split, gap.metric): gap for gap in reversed(gaps) if gap.is_a_fault}
    if not faults and not (
        judged and all(group_gaps.shortfall_is_ruled_out(evaluation, metric, each) for each in splits)
    ):
        unsettled.insert(0, metric)
    ordered = sorted(faults.values(), key=_urgency)
    return GroupSearch(
        evaluation, metric, splits, ordered, next(iter(gaps), None), list(dict.fromkeys(unsettled))
    )


def _urgency(gap: GroupGap) -> tuple[bool, bool, bool, float]:
    """Errors come before other rates, and named groups before bins of a number, which may be an input.

    After that, a gap counts for more the larger it is, and the more rows there are on both of its sides.
    """
    rows, total = gap.group.size, sum(each.size for each in gap.split.groups)
    weight = abs(gap.value - gap.others) / (gap.size or 1) * math.sqrt(rows * (1 - rows / total))
    return not gap.beyond_chance, gap.metric.key in _FOLLOW_THE_POSITIVES, gap.split.kind == "bins", -weight


def _name(metric: Metric) -> str:
    return f"the {RATES[metric.key].lower()}" if metric.key in RATES else phrases.uncapitalised(metric.name)


def _size(evaluation: Evaluation, metric: Metric) -> str:
    size = group_gaps.size_of(evaluation, metric)
    written = formatting.points(size) if metric.key in RATES else formatting.rounded(size)
    return f"{written} in {_name(metric)}"


@dataclass(frozen=True)
class Voice:
    """How to speak of a group. A report may not give its name."""

    names_groups: bool = True

    def where(self, gap: GroupGap) -> str:
        if not self.names_groups:
            return f"in one group by {phrases.class_names([gap.split.column], [0])}"
        names = gap.group.name.split(CROSS, len(gap.split.columns) - 1)
        pairs = zip(gap.split.columns, names, strict=True)
        return "where " + " and ".join(
            f"{phrases.clipped(a, 40)} is {phrases.clipped(b, 40)}" for a, b in pairs
        )

    def figures(self, gap: GroupGap) -> str:
        if gap.metric.key in RATES:
            value, others = formatting.percents_apart(gap.value, gap.others, 1)
        else:
            value, others = formatting.apart(gap.metric, gap.value, gap.others)
        rows = formatting.counted(gap.group.size)
        return f"{_name(gap.metric)} is {value} in that group of {rows}, against {others} for the others"


def group_verdict(search: GroupSearch, voice: Voice) -> Verdict:
    verdict = _fault(search, voice) if search.faults else _no_fault(search, voice)
    return replace(verdict, headline=with_its_class(search.evaluation, verdict.headline))


def with_its_class(evaluation: Evaluation, text: str) -> str:
    if (label := evaluation.predictions.label) is None:
        return text
    return f"For {phrases.class_names([label], [0])} against the rest, {phrases.uncapitalised(text)}"


def _columns(search: GroupSearch) -> str:
    return phrases.class_names([each.column for each in search.splits], range(len(search.splits)), 4)


def _searched(search: GroupSearch) -> str:
    groups = formatting.counted(sum(len(group_gaps.large_groups(each)) for each in search.splits), "group")
    return f"{groups} by {_columns(search)}"


def _fault(search: GroupSearch, voice: Voice) -> Verdict:
    evaluation, (gap, *more) = search.evaluation, search.faults
    text = f"{_LEADS.get(gap.metric.key, 'It does worse')} {voice.where(gap)}: {voice.figures(gap)}."
    grounds = [
        f"That is beyond chance, even after a search of {_searched(search)}.",
        f"The smallest gap that matters is {_size(evaluation, gap.metric)}.",
    ]
    if gap.metric.key in _FOLLOW_THE_POSITIVES and evaluation.task.thresholds:
        shares = rates_now(evaluation, [gap.group]).figures("prevalence")
        there, others = formatting.percents_apart(shares["value"].item(), shares["others"].item(), 1)
        # In the headline, which is all that a report shows: a model can differ so and be right.
        text += f" This rate follows the share of positives, which is {there} there and {others} elsewhere."
    others_named = sorted(dict.fromkeys(each.group for each in more), key=lambda each: each is not gap.group)
    for group in others_named[:_MOST_NAMED]:
        own = [each for each in more if each.group is group]
        where = "That group also differs" if group is gap.group else f"It also differs {voice.where(own[0])},"
        grounds.append(f"{where} in {phrases.listed([_name(each.metric) for each in own])}.")
    return Verdict(FAULT, text, " ".join(grounds))


def _no_fault(search: GroupSearch, voice: Voice) -> Verdict:
    evaluation, gap = search.evaluation, search.suspect
    things = evaluation.independent()
    columns = _columns(search)
    if all(len(each.groups) == 1 for each in search.splits):
        return Verdict(
            UNKNOWN,
            f"All these rows fall in one group by {columns}, so there is nothing to compare.",
            "",
        )
    if not any(map(group_gaps.large_groups, search.splits)):
        return Verdict(UNKNOWN, f"Every group by {columns} is too small to judge.", "")
    worst = ""
    if gap and gap.beyond_chance:
        worst = f"A smaller gap is beyond chance {voice.where(gap)}: {voice.figures(gap)}."
    elif gap and gap.metric.merit(gap.others - gap.value) > 0:
        worst = f"It does worst {voice.where(gap)}: {voice.figures(gap)}. That may be chance."
    small = sum(
        len(each.groups) - len(group_gaps.large_groups(each))
        for each in search.splits
        if len(each.groups) > 1
    )
    left = f" {formatting.counted(small, 'group')} could not be judged." if small else ""
    if not search.open_questions:
        sizes = phrases.listed([_size(evaluation, each) for each in search.metrics], 5)
        which = "that is large enough to judge " if small else ""
        text = f"No group by {columns} {which}differs from the others by a gap that matters."
        return Verdict(FINE, text, f"The smallest gap that matters is {sizes}.{left} {worst}".strip())
    known = [each for each in search.open_questions if math.isfinite(evaluation.value(each.key))]
    sizes = phrases.listed([_size(evaluation, each) for each in known], 5, "or")
    text = f"No group clearly differs by a gap that matters, but there are too few {things} to rule one out."
    if not known:
        return Verdict(
            UNKNOWN, f"{search.metric.name} has no finite value here, so it cannot tell groups apart.", worst
        )
    return Verdict(
        UNKNOWN, text, f"{worst} Among {_searched(search)}, a gap of {sizes} is not ruled out.{left}".strip()
    )
