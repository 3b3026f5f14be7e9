"""Multi-output regression. Each output gets rows of its own, and counts as a data set, so none is pooled."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from dashboard.errors import InputError
from dashboard.intake.arrays import from_numpy, from_texts
from dashboard.intake.column import Column
from dashboard.intake.headers import parse, unique_name
from dashboard.intake.refusals import check_shape
from dashboard.intake.roles.draft import Draft
from dashboard.intake.roles.survey import outputs_of
from dashboard.intake.table import DataTable
from dashboard.phrases import quoted
from dashboard.settings import Roles


def has_several_outputs(table: DataTable, roles: Roles) -> bool:
    truth = roles.truth or ()
    return roles.task == "regression" and (
        len(truth) > 1 or any(table.columns[name].kind == "list" for name in truth)
    )


def one_output_a_row(table: DataTable, roles: Roles) -> tuple[DataTable, Roles]:
    """Return the longer table, and roles in which one column for each model holds all its outputs."""
    truth, draft = roles.truth or (), Draft(table, roles)
    true_values = draft.matrix(truth, "truth")
    width = true_values.shape[1]
    matrices = {truth[0]: true_values}
    for columns in _by_model(table, truth, outputs_of(roles)):
        if (values := draft.matrix(columns, "prediction")).shape[1] != width:
            raise InputError(
                f"The truth has {width} outputs, but there are {values.shape[1]} in {quoted(columns)}. "
                "Give each output a prediction, in the same order (--predicted), or choose one (--truth)."
            )
        matrices[_model_name(columns, [*table.columns, *matrices])] = values
    check_shape(len(table) * width, len(table.columns))
    outputs = truth if len(truth) > 1 else [str(position) for position in range(width)]
    codes = from_numpy(np.repeat(np.arange(width, dtype=np.int32), len(table)))
    marker = Column(
        unique_name("output", table.columns), pa.DictionaryArray.from_arrays(codes, from_texts(outputs))
    )
    stacked = (Column(name, from_numpy(values.ravel("F"))) for name, values in matrices.items())
    longer = table.take(np.tile(np.arange(len(table)), width)).with_columns([*stacked, marker])
    first, *models = matrices
    return replace(longer, original=table.original or table, output_column=marker.name), replace(
        roles, truth=(first,), predicted=tuple(models), scores=()
    )


def _model_name(columns: list[str], taken: list[str]) -> str:
    """Return the words that a model's headers share, as `rf pred` of `rf_pred_fat` and `rf_pred_salt`."""
    if len(columns) == 1:
        return columns[0]
    first, *others = (re.findall(r"[^\W\d_]\w*?(?=_|\b)", name) for name in columns)
    return unique_name(
        " ".join(word for word in first if all(word in words for words in others)) or "model", taken
    )


def _by_model(table: DataTable, truth: tuple[str, ...], outputs: tuple[str, ...]) -> list[list[str]]:
    """Group the predictions by model, each in the order of the truth: by their headers, or else as given."""
    if any(table.columns[name].kind == "list" for name in outputs):
        return [[name] for name in outputs]
    models = [[*outputs[start : start + len(truth)]] for start in range(0, len(outputs), len(truth))]
    stems = [parse(name).stem for name in truth]
    named = [[name for name in outputs if stem and stem <= parse(name).stem] for stem in stems]
    is_named = (
        sorted(name for own in named for name in own) == sorted(outputs) and len({*map(len, named)}) == 1
    )
    return [[*columns] for columns in zip(*named, strict=True)] if is_named else models
