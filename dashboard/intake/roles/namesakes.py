"""Reading a source that repeats earlier headers under those headers, just as it would be read alone."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from dashboard.errors import InputError
from dashboard.intake.predictions import Model
from dashboard.intake.roles.blocks import arranged
from dashboard.intake.roles.classes import in_order
from dashboard.intake.roles.detected import Unsure
from dashboard.intake.roles.draft import Draft
from dashboard.intake.roles.survey import in_0_1, outputs_of
from dashboard.intake.table import DataTable, Origin
from dashboard.settings import Roles


def read_each(table: DataTable, roles: Roles, read: Callable[[Draft], None]) -> Draft:
    """`read` is the task's. The models of all the sources end up in one draft."""
    repeated = [name for name in outputs_of(roles) if table.columns[name].namesake]
    apart = [origin for origin in table.models or table.origins if not {*origin.columns}.isdisjoint(repeated)]
    common = [name for name in outputs_of(roles) if all(name not in each.columns for each in apart)]
    if not apart and not any(table.columns[name].namesake for name in roles.truth or ()):
        read(draft := Draft(table, roles))
        return draft
    drafts = [_read_as_alone(table, roles, common, None, read)] if common else []
    for origin in apart:
        roles = replace(roles, positive=drafts[0].positive.value) if drafts and drafts[0].positive else roles
        own = [name for name in outputs_of(roles) if name in origin.columns]
        drafts.append(_read_as_alone(table, roles, own, origin, read))
    first, *others = drafts
    if roles.task in ("multiclass", "multilabel") and any(each.classes != first.classes for each in others):
        classes = in_order({name for each in drafts for name in each.classes})
        for each in drafts:
            _put_on(each, classes)
    for each in others:
        first.models += each.models
        first.findings += each.findings
        first.gaps += each.gaps
        first.positive_is_a_guess |= each.positive_is_a_guess
    return first


def _read_as_alone(
    table: DataTable,
    roles: Roles,
    outputs: Sequence[str],
    origin: Origin | None,
    read: Callable[[Draft], None],
) -> Draft:
    truth = {name: table.columns[name].namesake or name for name in roles.truth or ()}
    headers = {name: table.columns[name].namesake or name for name in outputs}
    headers = {name: f"{own} predicted" if own in truth.values() else own for name, own in headers.items()}

    def renamed(columns: Sequence[str] | None) -> tuple[str, ...]:
        return tuple(headers[name] for name in columns or () if name in headers)

    view = table.with_columns(
        replace(table.columns[name], name=own) for name, own in (truth | headers).items()
    )
    own_roles = replace(
        roles, truth=(*truth.values(),), predicted=renamed(roles.predicted), scores=renamed(roles.scores)
    )
    draft = Draft(view, replace(own_roles, flipped=renamed(roles.flipped)), origin)
    try:
        read(draft)
    except InputError as error:
        if isinstance(error, Unsure):
            error.best = replace(roles, positive=error.best.positive)
        if origin:
            error.name_source(origin.label)
        raise
    column_of = {own: name for name, own in headers.items()}
    for at, model in enumerate(draft.models):
        title = model.name
        if origin:
            title = origin.name if len(draft.models) == 1 else f"{model.name} ({origin.name})"
        labels = column_of.get(model.label_column or "")
        draft.models[at] = replace(model, name=column_of.get(model.name, title), label_column=labels)
    if origin:
        draft.findings = [each.about(origin.label) for each in draft.findings]
    return draft


def _put_on(draft: Draft, classes: tuple[str, ...]) -> None:
    """One model may predict a class that the other never heard of."""
    own = draft.classes
    lookup, known = np.array([*map(classes.index, own), -1], np.int32), np.isin(classes, own)

    def moved(values: np.ndarray) -> np.ndarray:
        if values.ndim == 1:
            return lookup[values]
        wider = arranged(values, own, classes)
        return wider if in_0_1(values) else np.where(known, wider, -np.inf)

    draft.truth, draft.classes = moved(draft.truth), classes
    for at, model in enumerate(draft.models):
        predicted, scores = (
            None if each is None else moved(each) for each in (model.predicted, model.scores)
        )
        draft.models[at] = Model(model.name, predicted, scores)
