"""Read sources that repeat the headers of an earlier source, each as if it were the only one."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from dashboard.errors import InputError
from dashboard.intake.predictions import Model
from dashboard.intake.roles.ambiguity import AmbiguousRolesError
from dashboard.intake.roles.classes import natural_sort
from dashboard.intake.roles.column_blocks import align_columns
from dashboard.intake.roles.draft import PredictionsDraft
from dashboard.intake.roles.profiles import in_0_1, output_columns
from dashboard.intake.table import DataTable, Origin
from dashboard.settings import Roles


def read_per_source(
    table: DataTable, roles: Roles, read: Callable[[PredictionsDraft], None]
) -> PredictionsDraft:
    """Read each source with the task's `read` function, and merge all their models into one draft."""
    repeated = [name for name in output_columns(roles) if table.columns[name].same_header_as]
    separate = [
        origin for origin in table.models or table.origins if not {*origin.columns}.isdisjoint(repeated)
    ]
    common = [
        name for name in output_columns(roles) if all(name not in origin.columns for origin in separate)
    ]
    if not separate and not any(table.columns[name].same_header_as for name in roles.truth or ()):
        read(draft := PredictionsDraft(table, roles))
        return draft
    drafts = [_read_source(table, roles, common, None, read)] if common else []
    for origin in separate:
        roles = replace(roles, positive=drafts[0].positive.value) if drafts and drafts[0].positive else roles
        outputs = [name for name in output_columns(roles) if name in origin.columns]
        drafts.append(_read_source(table, roles, outputs, origin, read))
    first, *others = drafts
    if roles.task in ("multiclass", "multilabel") and any(other.classes != first.classes for other in others):
        classes = natural_sort({name for draft in drafts for name in draft.classes})
        for draft in drafts:
            _align_classes(draft, classes)
    for other in others:
        first.models += other.models
        first.findings += other.findings
        first.missing_cells += other.missing_cells
        first.positive_is_a_guess |= other.positive_is_a_guess
    return first


def _read_source(
    table: DataTable,
    roles: Roles,
    outputs: Sequence[str],
    origin: Origin | None,
    read: Callable[[PredictionsDraft], None],
) -> PredictionsDraft:
    truth = {name: table.columns[name].same_header_as or name for name in roles.truth or ()}
    headers = {name: table.columns[name].same_header_as or name for name in outputs}
    headers = {
        name: f"{header} predicted" if header in truth.values() else header
        for name, header in headers.items()
    }

    def renamed(columns: Sequence[str] | None) -> tuple[str, ...]:
        return tuple(headers[name] for name in columns or () if name in headers)

    view = table.with_columns(
        replace(table.columns[name], name=header) for name, header in (truth | headers).items()
    )
    source_roles = replace(
        roles, truth=(*truth.values(),), predicted=renamed(roles.predicted), scores=renamed(roles.scores)
    )
    draft = PredictionsDraft(view, replace(source_roles, flipped=renamed(roles.flipped)), origin)
    try:
        read(draft)
    except InputError as error:
        if isinstance(error, AmbiguousRolesError):
            error.best = replace(roles, positive=error.best.positive)
        if origin:
            error.name_source(origin.label)
        raise
    column_of = {header: name for name, header in headers.items()}
    for position, model in enumerate(draft.models):
        title = model.name
        if origin:
            title = origin.name if len(draft.models) == 1 else f"{model.name} ({origin.name})"
        labels = column_of.get(model.label_column or "")
        draft.models[position] = replace(model, name=column_of.get(model.name, title), label_column=labels)
    if origin:
        draft.findings = [finding.about(origin.label) for finding in draft.findings]
    return draft


def _align_classes(draft: PredictionsDraft, classes: tuple[str, ...]) -> None:
    """Re-encode a draft with more classes, since one model may predict a class that another never does."""
    old_classes = draft.classes
    lookup, known = np.array([*map(classes.index, old_classes), -1], np.int32), np.isin(classes, old_classes)

    def aligned(values: np.ndarray) -> np.ndarray:
        if values.ndim == 1:
            return lookup[values]
        wider = align_columns(values, old_classes, classes)
        return wider if in_0_1(values) else np.where(known, wider, -np.inf)

    draft.truth, draft.classes = aligned(draft.truth), classes
    for position, model in enumerate(draft.models):
        predicted, scores = (
            None if array is None else aligned(array) for array in (model.predicted, model.scores)
        )
        draft.models[position] = Model(model.name, predicted, scores)
