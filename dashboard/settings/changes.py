"""The difference between two settings, as a list of changes that can each be named, or made alone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

from dashboard.settings.spelling import replaced
from dashboard.settings.values import Option, Settings
from metrics.costs import Costs

_FIELDS = {
    ("reading",): "how the file is read",
    ("roles", "task"): "task",
    ("roles", "truth"): "truth",
    ("roles", "predicted"): "predictions",
    ("roles", "scores"): "scores",
    ("roles", "positive"): "positive class",
    ("roles", "weight"): "weight",
    ("roles", "count"): "count",
    ("roles", "flipped"): "flipped scores",
    ("roles", "leave_out"): "rows left out",
    ("roles", "unit"): "unit",
    ("roles", "dataset"): "column of data sets",
    ("roles", "method"): "column of methods",
    ("roles", "run"): "columns of runs",
    ("roles", "missing"): "missing predictions",
    ("roles", "minus_one"): "meaning of -1",
    ("metrics",): "metrics",
    ("model",): "model on show",
    ("label",): "class on show",
    ("wording", "title"): "title",
    ("wording", "rows"): "word for the rows",
    ("wording", "positive"): "words for positive",
    ("wording", "flag"): "words for flagged",
    ("wording", "currency"): "currency or unit",
    ("wording", "notes"): "notes",
    ("wording", "row"): "word for one row",
    ("wording", "side"): "side of the unit",
    ("wording", "per"): "scale of the sums",
    ("current",): "current model",
    ("names",): "display names",
    ("by",): "columns to group by",
    ("scenarios",): "scenarios",
    ("tune_on",): "tuning rows",
    ("confidence",): "confidence",
    ("review_from",): "review band",
    ("review_capacity",): "review capacity",
    ("review_cost",): "cost of a review",
    ("require",): "checks",
    ("require_each",): "checks on each group",
    ("baseline",): "baseline",
    ("margin",): "margin",
    ("cautious",): "caution of the checks",
}
_COSTS = {
    "fp": "cost of a false alarm",
    "fn": "cost of a miss",
    "tp": "gain from a catch",
    "tn": "gain from a cleared row",
}


@dataclass(frozen=True)
class Change:
    field: str
    """The field of `Settings` that it is in."""
    name: str
    apply: Callable[[Settings], Settings]


def changes(before: Settings, after: Settings) -> Iterator[Change]:
    """Causes come before their effects: a new cost before the threshold that follows it."""
    for path, name in _FIELDS.items():
        if (value := reduce(getattr, path, after)) != reduce(getattr, path, before):
            yield Change(path[0], name, partial(replaced, path=path, value=value))
    for column in dict.fromkeys(each.column for each in (*after.filters, *before.filters)):
        if (kept := after.filter_on(column)) != before.filter_on(column):
            yield Change("filters", f"filter on {column}", partial(Settings.with_filter, kept=kept))
    labels = dict.fromkeys(each.label for each in (*after.class_costs, *before.class_costs))
    for label in (None, *labels):
        old, new = (own.costs_for(label) or Costs() for own in (before, after))
        if differing := [name for key, name in _COSTS.items() if getattr(old, key) != getattr(new, key)]:
            name = differing[0] if len(differing) == 1 else "costs"
            yield Change("costs", name, partial(Settings.with_costs, label=label, costs=new))
    yield from (_option(*each) for each in after.options if each not in before.options)
    yield from _thresholds(before, after)


def _option(key: str, value: Any) -> Change:
    name = key.partition(":")[0].replace("_", " ")
    return Change("options", name, lambda settings: settings.set(Option(key, value), value))


def _thresholds(before: Settings, after: Settings) -> Iterator[Change]:
    if after.threshold != before.threshold:
        yield Change("threshold", "threshold", partial(replace, threshold=after.threshold))
    old, new = ({(each.model, each.label): each for each in own.thresholds} for own in (before, after))
    for model, label in new | old:
        if (chosen := new.get((model, label))) != (was := old.get((model, label))):
            band = chosen and was and chosen.value == was.value and chosen.review_from != was.review_from
            apply = partial(Settings.with_chosen, model=model, label=label, chosen=chosen)
            yield Change("thresholds", "review band" if band else f"threshold of {label or model}", apply)
