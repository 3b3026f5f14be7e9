"""Carrying settings over when a source is added, renamed or removed, or when the roles change."""

from dataclasses import replace
from typing import Any

from dashboard.evaluation.rules import with_costs
from dashboard.intake import with_new_source
from dashboard.intake.predictions import Predictions
from dashboard.intake.table import DataTable
from dashboard.settings import Roles, Settings
from dashboard.settings.derived import source_name
from dashboard.settings.names import with_moved_columns
from dashboard.ui.history import History
from dashboard.views.assigning import COLUMN_ROLES, ROW_ROLES, columns_with

_DEPEND_ON_THE_TRUTH = ("predicted", "scores", "positive", "flipped", "minus_one")


def _identities(table: DataTable) -> dict[tuple[str, str | None, str], str]:
    """Map what identifies each source and column (its file, sheet and header) to its current name."""
    names = {(origin.file, origin.sheet, ""): origin.name for origin in table.origins[1:]}
    headers = dict.fromkeys(table.aliases.values(), "1")
    return names | {
        (origin.file, origin.sheet, headers.get(name) or table.columns[name].same_header_as or name): name
        for origin in table.origins
        for name in origin.columns
    }


def to_other_sources(settings: Settings, before: DataTable, after: DataTable) -> Settings:
    """Follow each column to its new name, and drop the settings of a column that was removed."""
    new_names = _identities(after)
    moves = {name: new_names.get(identity) for identity, name in _identities(before).items()}
    # A removed column passes its role to a new one of the same name, unless that was another model.
    moves |= {
        name: name
        for name in moves
        if moves[name] is None and name in after.columns and name not in moves.values()
    }
    moves |= {name: moves.get(name) or name for name in settings.roles.truth or () if name in after.columns}
    moved = with_moved_columns(settings, moves)
    roles = moved.roles
    if (settings.roles.scores or settings.roles.predicted) and not (roles.scores or roles.predicted):
        roles = replace(roles, scores=None, predicted=None)
    if len(after.origins) > len(before.origins):
        roles = with_new_source(after, roles)
    return replace(moved, roles=roles)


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
    """On a return to an earlier truth or task, restore the predictions and positive class that it had.

    The cluster, weight and count columns are kept. One that was mistaken for the truth gets its role back.
    """
    roles = wanted.roles
    if not (entry := earlier_choice(roles, now.roles, settled, history)):
        return wanted
    earlier, asked = entry[0], entry[1].roles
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
    """Return the roles that determine what a threshold or a cost means."""
    return roles.task, roles.truth, roles.positive, roles.flipped


def to_other_roles(settings: Settings, before: Predictions, after: Predictions, history: History) -> Settings:
    """Drop the settings that depended on the old roles, and restore those that the new roles had before."""
    earlier = dict(history.by_roles).get(after.roles) if after.roles != before.roles else None
    if earlier is None and _problem(after.roles) != _problem(before.roles):
        similar = (saved for roles, saved in history.by_roles if _problem(roles) == _problem(after.roles))
        earlier = next(similar, None)
    if (before.task, before.classes) != (after.task, after.classes):
        swapped = before.positive_class is not None and before.classes == after.classes[::-1]
        settings = _for_other_classes(settings, earlier, same_task=before.task == after.task, swapped=swapped)
    for saved in earlier.thresholds if earlier else ():
        if all((now.model, now.label) != (saved.model, saved.label) for now in settings.thresholds):
            settings = settings.with_saved_threshold(saved.model, saved.label, saved)
    models = {model.name for model in after.models}
    thresholds = tuple(
        threshold for threshold in settings.thresholds if source_name(threshold.model) in models
    )
    model, current = (
        name if name and source_name(name) in models else None for name in (settings.model, settings.current)
    )
    return replace(settings, thresholds=thresholds, model=model, current=current)


def _for_other_classes(
    now: Settings, earlier: Settings | None, *, same_task: bool, swapped: bool
) -> Settings:
    rules = tuple(
        saved for saved in now.thresholds if same_task and isinstance(saved.value, str) and not saved.label
    )
    restored = earlier or Settings(
        metrics=now.metrics if same_task else None,
        model=now.model,
        threshold=now.threshold if same_task and isinstance(now.threshold, str) else None,
        thresholds=rules,
        costs=now.costs,
    )
    settings = replace(
        now,
        metrics=now.metrics if same_task else restored.metrics,
        model=now.model or restored.model,
        label=restored.label,
        threshold=restored.threshold,
        thresholds=restored.thresholds,
        costs=restored.costs,
        class_costs=restored.class_costs,
        per_row_rules=restored.per_row_rules,
        calibration_maps=restored.calibration_maps,
        calibrate=now.calibrate if same_task else restored.calibrate,
        review_from=restored.review_from,
        wording=replace(now.wording, positive=restored.wording.positive),
        scenarios=restored.scenarios,
    )
    if swapped and (
        costs := now.costs or next((rule.costs for rule in now.threshold_rules if rule.costs), None)
    ):
        return with_costs(settings, None, costs.swapped())
    return settings
