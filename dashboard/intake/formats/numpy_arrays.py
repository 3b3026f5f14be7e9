"""Readers for NumPy's .npy and .npz files. Pickled arrays are rejected."""

import io
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.formats.content import FileContent, TableCollection, TypedColumns
from dashboard.intake.formats.typed import from_arrow, from_python
from dashboard.intake.header_words import count_header_cells
from dashboard.intake.read_errors import check_shape, header_only_error, report_corrupt
from dashboard.phrases import quoted


def read_array(data: bytes, name: str) -> TypedColumns:
    """Read an array as one column named after the file, unless its columns look like a table."""
    values = _load_array(data, name)
    if values.ndim == 2 and not values.dtype.names:
        has_decimals = {False}
        if values.dtype.kind == "f":
            has_decimals = {bool((column != column.round()).any()) for column in values.T}
        if len(has_decimals) > 1 or not (True in has_decimals or count_header_cells([name])):
            numbered = ((str(number), from_python(column)) for number, column in enumerate(values.T, 1))
            return replace(from_arrow(numbered), has_header=False)
    return _as_columns({name: values})


def read_arrays(members: Mapping[str, bytes]) -> FileContent:
    """Read arrays of equal length as the columns of one table."""
    by_length: dict[int, dict[str, np.ndarray]] = defaultdict(dict)
    for name, data in members.items():
        values = _load_array(data, name)
        by_length[len(values)][name] = values
    groups = [by_length[length] for length in sorted(by_length, reverse=True)]
    tables = {" + ".join(arrays): arrays for arrays in groups if len(arrays) > 1} or {"": groups[0]}
    if len(tables) > 1:
        readers = {
            name: partial(lambda arrays, _: _as_columns(arrays), arrays) for name, arrays in tables.items()
        }
        return TableCollection(
            "table",
            dict(readers),
            [name for name in tables if count_header_cells([*tables[name]])] or [*tables],
        )
    (arrays,) = tables.values()
    skipped = [name for name in members if name not in arrays]
    note = Finding.note("short-lists", f"Arrays of a different length were ignored: {quoted(skipped)}.")
    return replace(_as_columns(arrays), findings=(note,) if skipped else ())


def _load_array(data: bytes, name: str) -> np.ndarray:
    if b"'|O'" in data[:4096].partition(b"\n")[0]:
        raise InputError(
            f"The array '{name}' contains pickled objects, which Breakeven never loads "
            "because they can run code.",
            "Save it with a plain dtype, for example with array.astype(str).",
        )
    with report_corrupt("NumPy file"):
        values = np.atleast_1d(np.load(io.BytesIO(data), allow_pickle=False))
    if not values.size:
        raise header_only_error()
    values = values.reshape(len(values), *(size for size in values.shape[1:] if size > 1))
    if values.ndim > 2:
        raise InputError(
            f"The array '{name}' has too many dimensions: its shape is {values.shape}.",
            "Save it with one row per sample.",
        )
    check_shape(len(values), values[0].size)
    return values


def _as_columns(arrays: Mapping[str, np.ndarray]) -> TypedColumns:
    def columns() -> Iterator[tuple[str, pa.Array]]:
        for name, values in arrays.items():
            fields = {field: values[field] for field in values.dtype.names or ()} or {name: values}
            yield from ((field, from_python(cells)) for field, cells in fields.items())

    return from_arrow(columns())
