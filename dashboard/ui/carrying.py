"""Settings carried over to data that has changed: a source added, renamed or removed, or other roles."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from dashboard.evaluation.rules import with_costs
from dashboard.intake import with_new_source
from dashboard.intake.predictions import Predictions
from dashboard.intake.table import DataTable
from dashboard.settings import Roles, Settings
from dashboard.ui.history import History

_DEPEND_ON_THE_TRUTH = ("predicted", "scores", "positive", "flipped", "minus_one")


def _identities(table: DataTable) -> dict[tuple[str, str | None, str], str]:
    """What each source and column is now called, by what stays the same: file, sheet and header."""
    names = {(origin.file, origin.sheet, ""): origin.name for origin in table.origins[1:]}
    headers = dict.fromkeys(table.aliases.values(), "1")
    return names | {
        (origin.file, origin.sheet, headers.get(name) or table.columns[name].namesake or name): name
        for origin in table.origins
        for name in origin.columns
    }


def to_other_sources(settings: Settings, before: DataTable, after: DataTable) -> Settings:
    """What names a column follows it to its new name, and goes where the column has gone."""
    now = _identities(after)
    moved = {name: now.get(identity) for identity, name in _identities(before).items()}
    # A column that has gone hands its role to one that has its name, unless that was another model.
    moved |= {
        name: name
        for name in moved
        if moved[name] is None and name in after.columns and name not in moved.values()
    }
    truth = {name: name for name in settings.roles.truth or () if name in after.columns}
    settings = _renamed(settings, moved | {name: moved.get(name) or name for name in truth})
    added = len(after.origins) > len(before.origins)
    return replace(settings, roles=with_new_source(after, settings.roles)) if added else settings


def _renamed(settings: Settings, moved: Mapping[str, str | None]) -> Settings:
    def one(name: str | None) -> str | None:
        return moved.get(name, name) if name else None

    def many(names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return names and (tuple(filter(None, map(one, names))) or None)

    roles = settings.roles
    changes: dict[str, Any] = {
        role: many(getattr(roles, role)) for role in ("truth", "predicted", "scores", "run")
    }
    for role in ("weight", "count", "unit", "dataset", "method"):
        changes[role] = getattr(roles, role) and one(getattr(roles, role))
    changes["flipped"] = many(roles.flipped) or ()
    if (roles.scores or roles.predicted) and not (changes["scores"] or changes["predicted"]):
        changes |= {"scores": None, "predicted": None}
    return replace(
        settings,
        roles=replace(roles, **changes),
        model=one(settings.model),
        current=one(settings.current),
        tune_on=replace(kept, column=tuned)
        if (kept := settings.tune_on) and (tuned := one(kept.column))
        else (None if settings.tune_on else settings.tune_on),
        filters=tuple(
            replace(each, column=column) for each in settings.filters if (column := one(each.column))
        ),
        thresholds=tuple(
            replace(each, model=name) for each in settings.thresholds if (name := one(each.model))
        ),
        scenarios=tuple(
            replace(each, slider=name) for each in settings.scenarios if (name := one(each.slider))
        ),
    )


def back_to_roles(wanted: Settings, now: Settings, settled: Roles, history: History) -> Settings:
    """Going back to an earlier truth or task restores the predictions and positive class that went with it.

    Roles that describe the rows, such as the unit and the weight, do not depend on the truth and are kept.
    """
    roles = wanted.roles
    truth = roles.truth or settled.truth
    task = roles.task if roles.task != now.roles.task else None
    only_confirmed = truth == settled.truth and task in (None, settled.task)
    if only_confirmed or (roles.task, roles.truth) == (now.roles.task, now.roles.truth):
        return wanted
    for earlier, settings in history.by_roles:
        if earlier.truth == truth and task in (None, earlier.task):
            restored = {role: getattr(settings.roles, role) for role in _DEPEND_ON_THE_TRUTH}
            return replace(wanted, roles=replace(roles, task=task or settings.roles.task, **restored))
    return wanted


def to_other_roles(settings: Settings, before: Predictions, after: Predictions, history: History) -> Settings:
    """What meant something only under the old roles goes, and what the new ones had before comes back."""
    earlier = dict(history.by_roles).get(after.roles) if after.roles != before.roles else None
    if (before.task, before.classes) != (after.task, after.classes):
        swapped = before.positive_class is not None and before.classes == after.classes[::-1]
        settings = _for_other_classes(settings, earlier, same_task=before.task == after.task, swapped=swapped)
    for each in earlier.thresholds if earlier else ():
        if all((own.model, own.label) != (each.model, each.label) for own in settings.thresholds):
            settings = settings.with_chosen(each.model, each.label, each)
    models = {model.name for model in after.models}
    thresholds = tuple(each for each in settings.thresholds if each.model in models)
    model, current = (name if name in models else None for name in (settings.model, settings.current))
    return replace(settings, thresholds=thresholds, model=model, current=current)


def _for_other_classes(
    now: Settings, earlier: Settings | None, *, same_task: bool, swapped: bool
) -> Settings:
    rules = tuple(
        each for each in now.thresholds if same_task and isinstance(each.value, str) and not each.label
    )
    own = earlier or Settings(
        metrics=now.metrics if same_task else None,
        model=now.model,
        threshold=now.threshold if same_task and isinstance(now.threshold, str) else None,
        thresholds=rules,
        costs=now.costs,
    )
    settings = replace(
        now,
        metrics=now.metrics if same_task else own.metrics,
        model=now.model or own.model,
        label=own.label,
        threshold=own.threshold,
        thresholds=own.thresholds,
        costs=own.costs,
        class_costs=own.class_costs,
        review_from=own.review_from,
        wording=replace(now.wording, positive=own.wording.positive),
        scenarios=own.scenarios,
    )
    if swapped and (costs := now.costs or next((each.costs for each in now.bare_rules if each.costs), None)):
        return with_costs(settings, None, costs.swapped())
    return settings
