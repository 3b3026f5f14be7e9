"""`evaluate`: from what a program holds to a `Job` and its files."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import narwhals.stable.v2 as nw
import pyarrow as pa

from breakeven.arrays import Columns, as_file, is_data, is_frame
from breakeven.engines import from_engine, is_for_the_engine
from breakeven.keywords import as_flags, by_our_names, refusing_in_python
from breakeven.result import Result
from dashboard.command.job import Job
from dashboard.errors import InputError
from dashboard.intake.reading import File
from dashboard.intake.source import DataSource, from_paths

_COLUMNS = {
    **{"truth": "y_true", "score": "y_score", "predicted": "y_pred"},
    **{name: name for name in ("weight", "count", "unit", "by", "dataset", "method", "run")},
}
"""The options that may be arrays, each with the header of one that has no name."""


def evaluate(data: Any = None, predictions: Any = None, /, *, name: str = "", **options: Any) -> Result:
    """Judge a model, or several.

    >>> evaluate(y_true, y_score, threshold="bep")
    >>> evaluate(y_true, {"old": old_scores, "new": new_scores}, intervals=True)
    >>> evaluate(table_or_path, truth="label", score="p", by="region")

    `predictions` are scores or answers, and `score=` or `predicted=` says which where that is in doubt. A
    table is from pandas, Arrow, Polars, DuckDB or PySpark. The options are those of `breakeven score`, with
    `_` for `-`, and a list where one repeats. `name` is what a report calls arrays or a table. Bad input
    raises `ValueError`.
    """
    with refusing_in_python():
        options = by_our_names(options)
        is_table = _is_path(data) or is_frame(data) or isinstance(data, Mapping)
        beside = options.keys() & {"score", "predicted"}
        if predictions is not None or data is None or (beside and not is_table and "truth" not in options):
            first, options = _from_arrays(data, predictions, options)
        elif _is_path(data) or is_for_the_engine(data):
            return _from_elsewhere(data, options, name)
        else:
            first, options = _from_table(data, options)
        return _from_files(first, Job.of(as_flags(options)), name)


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _from_elsewhere(data: Any, options: Mapping[str, Any], name: str) -> Result:
    if arrays := [each for each in _COLUMNS if is_data(options.get(each))]:
        raise InputError(f"Beside a path or an engine's table, {arrays[0]}= is the name of a column.")
    job = Job.of(as_flags(options))
    if _is_path(data):
        if name:
            raise InputError("A file goes by its own name. Leave name= out.")
        return _from_files(_file(data, ""), job, "")
    job, file = from_engine(nw.from_native(data).lazy(), job)
    return _from_files(file, job, name)


def _from_files(first: File, job: Job, name: str) -> Result:
    first = replace(first, name=str(name)) if name else first
    others = job.given.get("--with", [])
    others = others if isinstance(others, list | tuple) else [others]
    files = [first, *(_file(each, f"table {at}") for at, each in enumerate(others, 2))]
    tuning = [_file(job.given["--tune-file"], "tuning rows")] if "--tune-file" in job.given else []
    source = DataSource().with_files(*files, *tuning)
    return Result(job.tuned_by(source.files[-1]) if tuning else job, source)


def _file(data: Any, name: str) -> File:
    if _is_path(data):
        return from_paths(Path(data).expanduser().absolute()).files[0]
    return as_file(name, pa.table(_columns(data).cells))


def _columns(table: Any) -> Columns:
    if getattr(getattr(table, "dtype", None), "names", None):
        table = {name: table[name] for name in table.dtype.names}
    elif isinstance(table, list) and table and all(isinstance(each, Mapping) for each in table):
        names = dict.fromkeys(name for each in table for name in each)
        table = {name: [each.get(name) for each in table] for name in names}
    if not (is_frame(table) or isinstance(table, Mapping)):
        raise InputError(
            f"One {type(table).__name__} is not enough. Pass the truth and the predictions, as in "
            "evaluate(y_true, y_score), or a table or a path that has both."
        )
    columns = Columns()
    columns.add_table(table)
    return columns


def _from_table(table: Any, options: dict[str, Any]) -> tuple[File, dict[str, Any]]:
    columns = _columns(table)
    named = {name: _add(columns, options[name], name) for name in _COLUMNS if is_data(options.get(name))}
    return as_file("table", pa.table(columns.cells)), options | named


def _from_arrays(truth: Any, predictions: Any, options: dict[str, Any]) -> tuple[File, dict[str, Any]]:
    if _is_path(truth) or isinstance(predictions, str):
        raise InputError("Name the columns of a table or a path by keyword: truth='label', score='p'.")
    if truth is not None and "truth" in options:
        raise InputError("The truth is given twice. Leave truth= out.")
    models = (
        {str(name).strip(): each for name, each in predictions.items()}
        if isinstance(predictions, Mapping)
        else {}
    )
    columns, given = Columns(reserved=set(models)), options if truth is None else {"truth": truth, **options}
    named = {name: _add(columns, given[name], name) for name in _COLUMNS if name in given}
    if predictions is not None and "truth" not in named:
        raise InputError("The truth is missing. Pass it first, as in evaluate(y_true, y_score).")

    def role_of(headers: list[str]) -> str:
        answers = options.get("task") in ("regression", "clustering")
        scored = not answers and any(columns.are_scores(each, named["truth"]) for each in headers)
        named.setdefault(role := "score" if scored else "predicted", []).extend(headers)
        return role

    alone = {}
    for name, values in models.items():
        own = columns.add_model(values, name)
        plain = _COLUMNS[role_of([*own])]
        alone[name] = {header: each or plain for header, each in own.items()}
    if predictions is not None and not isinstance(predictions, Mapping):
        role_of(columns.add(predictions, _name_of(predictions) or "model", "the predictions"))
    if not named.keys() & {"score", "predicted"}:
        raise InputError("The predictions are missing. Pass them second, as in evaluate(y_true, y_score).")
    if "predicted" not in named:
        columns.check_classes_are_named(named["score"], named.get("truth", []))
    file = replace(as_file("arrays", pa.table(columns.cells)), models=alone)
    return file, {**options, "score": [], "predicted": [], **named}


def _name_of(values: Any) -> str:
    return name if isinstance(name := getattr(values, "name", None), str) and not is_frame(values) else ""


def _add(columns: Columns, values: Any, option: str) -> list[str]:
    what = "the truth" if option == "truth" else f"{option}="
    if isinstance(values, Mapping):
        return [
            header for name, each in values.items() for header in columns.add(each, str(name), f"'{name}'")
        ]
    return columns.add(values, _name_of(values) or _COLUMNS[option], what)
