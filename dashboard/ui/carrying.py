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
from dashboard.views.assigning import COLUMN_ROLES, ROW_ROLES, columns_with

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


def with_columns_in_use(asked: Roles, settled: Roles) -> Roles:
    """Fill the roles that were left to detection with the open data's columns, unless they are taken."""
    taken = {name for role in COLUMN_ROLES for name in columns_with(asked, role)}
    filled: dict[str, Any] = {}
    for role in COLUMN_ROLES:
        free = tuple(name for name in columns_with(settled, role) if name not in taken)
        if free and getattr(asked, role) is None:
            filled[role] = free[0] if role in ROW_ROLES else free
    return replace(asked, **filled)


def earlier_choice(
    wanted: Roles, now: Roles, settled: Roles, history: History
) -> tuple[Roles, Settings] | None:
    """Find the entry of the history that a change of the truth or the task returns to."""
    truth, current = set(wanted.truth or settled.truth or ()), set(settled.truth or ())
    task = wanted.task if wanted.task != now.task else None
    only_confirmed = truth == current and task in (None, settled.task)
    if only_confirmed or (wanted.task, wanted.truth) == (now.task, now.truth):
        return None
    entries = [(roles, settings) for roles, settings in history.by_roles if task in (None, roles.task)]
    picked = truth - current

    def is_picked_again(earlier: Roles) -> bool:
        # A header picks one column, and adds it if the wrong truth led to a task that takes several.
        columns = set(earlier.truth or ())
        is_second_reference = current <= truth and earlier.task == settled.task
        return bool(picked) and picked <= columns and columns.isdisjoint(current) and not is_second_reference

    matches = [entry for entry in entries if set(entry[0].truth or ()) == truth]
    return next(iter(matches or [entry for entry in entries if is_picked_again(entry[0])]), None)


def back_to_roles(wanted: Settings, now: Settings, settled: Roles, history: History) -> Settings:
    """Going back to an earlier truth or task restores the predictions and positive class that went with it.

    The unit, the weight and the count are kept, and one that was taken for the truth gets its role back.
    """
    roles = wanted.roles
    if not (found := earlier_choice(roles, now.roles, settled, history)):
        return wanted
    earlier, asked = found[0], found[1].roles
    restored = {role: getattr(asked, role) for role in _DEPEND_ON_THE_TRUTH}
    restored["task"] = roles.task if roles.task != now.roles.task else asked.task
    restored["truth"] = roles.truth and earlier.truth
    needed = {*(earlier.truth or ()), *(earlier.predicted or ()), *(earlier.scores or ())}
    for role in ROW_ROLES:
        column = getattr(roles, role)
        if column is None or column in needed:
            restored[role] = getattr(asked, role)
    return replace(wanted, roles=replace(roles, **restored))


def _problem(roles: Roles) -> tuple[object, ...]:
    """The roles that decide what a threshold or a cost means."""
    return roles.task, roles.truth, roles.positive, roles.flipped


def to_other_roles(settings: Settings, before: Predictions, after: Predictions, history: History) -> Settings:
    """What meant something only under the old roles goes, and what the new ones had before comes back."""
    earlier = dict(history.by_roles).get(after.roles) if after.roles != before.roles else None
    if earlier is None and _problem(after.roles) != _problem(before.roles):
        alike = (own for roles, own in history.by_roles if _problem(roles) == _problem(after.roles))
        earlier = next(alike, None)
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
