"""Multi-output regression. Each output gets its own rows and counts as a dataset, so none are pooled."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from dashboard.errors import InputError
from dashboard.intake.arrays import from_numpy, from_texts
from dashboard.intake.column import Column
from dashboard.intake.headers import parse, unique_name
from dashboard.intake.read_errors import check_shape
from dashboard.intake.roles.draft import PredictionsDraft
from dashboard.intake.roles.profiles import output_columns
from dashboard.intake.table import DataTable
from dashboard.messages import Message, Names
from dashboard.settings import Roles


def is_multioutput(table: DataTable, roles: Roles) -> bool:
    truth = roles.truth or ()
    return roles.task == "regression" and (
        len(truth) > 1 or any(table.columns[name].kind == "list" for name in truth)
    )


def stack_outputs(table: DataTable, roles: Roles) -> tuple[DataTable, Roles]:
    """Reshape the table to one row per output. Also return roles with a single column for each model."""
    truth, draft = roles.truth or (), PredictionsDraft(table, roles)
    true_values = draft.matrix(truth, "truth")
    width = true_values.shape[1]
    matrices = {truth[0]: true_values}
    for columns in _group_by_model(table, truth, output_columns(roles)):
        if (values := draft.matrix(columns, "prediction")).shape[1] != width:
            cause = Message(
                "The truth has {expected} outputs, but the predictions in {columns} have {actual}.",
                expected=width,
                columns=Names.columns(columns),
                actual=values.shape[1],
            )
            advice = "Choose one prediction per output, in the same order, or a single truth column."
            raise InputError(cause, advice, "--predicted", "--truth")
        matrices[_model_name(columns, [*table.columns, *matrices])] = values
    check_shape(len(table) * width, len(table.columns))
    outputs = truth if len(truth) > 1 else [str(position) for position in range(width)]
    codes = from_numpy(np.repeat(np.arange(width, dtype=np.int32), len(table)))
    output_column = Column(
        unique_name("output", table.columns), pa.DictionaryArray.from_arrays(codes, from_texts(outputs))
    )
    stacked = (Column(name, from_numpy(values.ravel("F"))) for name, values in matrices.items())
    long_table = table.take(np.tile(np.arange(len(table)), width)).with_columns([*stacked, output_column])
    first, *models = matrices
    long_table = replace(long_table, original=table.original or table, output_column=output_column.name)
    return long_table, replace(roles, truth=(first,), predicted=tuple(models), scores=())


def _model_name(columns: list[str], taken: list[str]) -> str:
    """Name a model by the words that its headers share: `rf pred` for `rf_pred_fat` and `rf_pred_salt`."""
    if len(columns) == 1:
        return columns[0]
    first, *others = (re.findall(r"[^\W\d_]\w*?(?=_|\b)", name) for name in columns)
    return unique_name(
        " ".join(word for word in first if all(word in words for words in others)) or "model", taken
    )


def _group_by_model(table: DataTable, truth: tuple[str, ...], outputs: tuple[str, ...]) -> list[list[str]]:
    """Group the predictions by model, matching them to the truth by header or else by position."""
    if any(table.columns[name].kind == "list" for name in outputs):
        return [[name] for name in outputs]
    models = [[*outputs[start : start + len(truth)]] for start in range(0, len(outputs), len(truth))]
    stems = [parse(name).stem for name in truth]
    named = [[name for name in outputs if stem and stem <= parse(name).stem] for stem in stems]
    is_named = (
        sorted(name for columns in named for name in columns) == sorted(outputs)
        and len({*map(len, named)}) == 1
    )
    return [[*columns] for columns in zip(*named, strict=True)] if is_named else models
