"""Settings are kept under the file's names, and a page reads and writes them under the display names."""

import re
from collections.abc import Callable, Mapping
from dataclasses import astuple, replace

from dashboard.settings.values import Filter, Plain, Settings, read_rule
from metrics.costs import Costs, Term

Renaming = Mapping[tuple[str, str], str]
"""From a kind and a name to the other name."""
_OPTIONS = {
    "slices_column": "column",
    "slices_crossed_with": "column",
    "filter_column": "column",
    "compare_baseline": "model",
}
"""Those whose value is a name, with its kind."""
_WITH_SETTINGS = re.compile(r"(.+?)( \S+=.+)")


def to_shown(settings: Settings) -> Renaming:
    return {(each.kind, each.name): each.shown for each in settings.names}


def to_filed(settings: Settings) -> Renaming:
    return {(each.kind, each.shown): each.name for each in settings.names}


def other_name(names: Renaming, kind: str, name: str) -> str:
    """Return the other name. A stacked model such as `GCN seed=0` follows the name of its method."""
    if kind == "model" and (kind, name) not in names and (parts := _WITH_SETTINGS.fullmatch(name)):
        return names.get((kind, parts[1]), parts[1]) + parts[2]
    return names.get((kind, name), name)


def as_shown(settings: Settings) -> Settings:
    return _renamed(settings, to_shown(settings))


def as_filed(settings: Settings) -> Settings:
    return _renamed(settings, to_filed(settings))


def edited(settings: Settings, apply: Callable[[Settings], Settings]) -> Settings:
    """After what a control does, which may be to change the names themselves."""
    return _renamed(apply(as_shown(settings)), to_filed(settings))


def with_aliases_resolved(settings: Settings, aliases: Mapping[str, str]) -> Settings:
    """Return the settings with each alias replaced by the name of its column, or of that column's model."""
    if not aliases:
        return settings
    renaming = {(kind, alias): name for alias, name in aliases.items() for kind in ("column", "model")}
    roles = settings.roles
    truth, predicted, scores = (
        columns and tuple(aliases.get(name, name) for name in columns)
        for columns in (roles.truth, roles.predicted, roles.scores)
    )
    weight, count = (name and aliases.get(name, name) for name in (roles.weight, roles.count))
    roles = replace(roles, truth=truth, predicted=predicted, scores=scores, weight=weight, count=count)
    names = (replace(name, name=renaming.get((name.kind, name.name), name.name)) for name in settings.names)
    return _renamed(replace(settings, roles=roles, names=tuple(names)), renaming)


def _renamed(settings: Settings, names: Renaming) -> Settings:
    if not names:
        return settings

    def other(kind: str, name: str) -> str:
        return other_name(names, kind, name)

    def kept(each: Filter) -> Filter:
        return replace(each, column=other("column", each.column))

    def priced(costs: Costs) -> Costs:
        terms = (Term.parse(each) for each in astuple(costs))
        return Costs(*(each._replace(column=other("column", each.column)).stored for each in terms))

    def ruled(rule: str) -> str:
        return priced(costs).rule if (costs := read_rule(rule).costs) and costs.columns else rule

    def option(key: str, value: Plain) -> tuple[str, Plain]:
        own, colon, model = key.partition(":")
        return own + colon + other("model", model), other(
            _OPTIONS[key], str(value)
        ) if key in _OPTIONS else value

    thresholds = (
        replace(
            each,
            model=other("model", each.model),
            label=each.label and other("class", each.label),
            value=ruled(each.value) if isinstance(each.value, str) else each.value,
            rule=each.rule and ruled(each.rule),
            rows=each.rows and replace(each.rows, filters=tuple(map(kept, each.rows.filters))),
        )
        for each in settings.thresholds
    )
    roles = settings.roles
    return replace(
        settings,
        roles=replace(
            roles,
            positive=roles.positive and other("class", roles.positive),
            flipped=tuple(other("model", each) for each in roles.flipped),
            unit=roles.unit and other("column", roles.unit),
        ),
        filters=tuple(map(kept, settings.filters)),
        tune_on=settings.tune_on and kept(settings.tune_on),
        by=tuple(re.sub(r"[^,*×]+", lambda part: other("column", part[0]), each) for each in settings.by),
        model=settings.model and other("model", settings.model),
        current=settings.current and other("model", settings.current),
        baseline=settings.baseline and other("model", settings.baseline),
        label=settings.label and other("class", settings.label),
        threshold=ruled(settings.threshold) if isinstance(settings.threshold, str) else settings.threshold,
        thresholds=tuple(thresholds),
        costs=settings.costs and priced(settings.costs),
        class_costs=tuple(
            replace(each, label=other("class", each.label), costs=priced(each.costs))
            for each in settings.class_costs
        ),
        scenarios=tuple(replace(each, slider=other("model", each.slider)) for each in settings.scenarios),
        options=tuple(sorted(dict(option(*each) for each in settings.options).items())),
    )
