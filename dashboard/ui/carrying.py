"""Settings carried over to data that has changed: a source added, renamed or removed, or other roles."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from dashboard.intake import with_new_source
from dashboard.intake.predictions import Predictions
from dashboard.intake.table import DataTable
from dashboard.settings import Settings


def _identities(table: DataTable) -> dict[tuple[str, str | None, str], str]:
    """What each source and column is now called, by what stays the same: file, sheet and header."""
    names = {(origin.file, origin.sheet, ""): origin.name for origin in table.origins[1:]}
    return names | {
        (origin.file, origin.sheet, table.columns[name].namesake or name): name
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
    changes: dict[str, Any] = {role: many(getattr(roles, role)) for role in ("truth", "predicted", "scores")}
    changes |= {"weight": one(roles.weight), "count": one(roles.count), "flipped": many(roles.flipped) or ()}
    if (roles.scores or roles.predicted) and not (changes["scores"] or changes["predicted"]):
        changes |= {"scores": None, "predicted": None}
    return replace(
        settings,
        roles=replace(roles, **changes),
        model=one(settings.model),
        filters=tuple(replace(each, column=name) for each in settings.filters if (name := one(each.column))),
        thresholds=tuple(
            replace(each, model=name) for each in settings.thresholds if (name := one(each.model))
        ),
        scenarios=tuple(
            replace(each, slider=name) for each in settings.scenarios if (name := one(each.slider))
        ),
    )


def to_other_roles(settings: Settings, before: Predictions, after: Predictions) -> Settings:
    """The settings, less those that meant something only under the roles there were before."""
    if (before.task, before.classes) != (after.task, after.classes):
        wording = replace(settings.wording, positive="")
        rules = tuple(each for each in settings.thresholds if isinstance(each.value, str) and not each.label)
        settings = replace(settings, thresholds=rules, scenarios=(), label=None, wording=wording)
    if before.task != after.task:
        settings = replace(settings, metrics=None, thresholds=())
    models = {model.name for model in after.models}
    thresholds = tuple(each for each in settings.thresholds if each.model in models)
    return replace(
        settings, thresholds=thresholds, model=settings.model if settings.model in models else None
    )
