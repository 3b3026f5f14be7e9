"""Bytes to a Table."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from dashboard.errors import InputError
from dashboard.intake.arrays import whole
from dashboard.intake.reading.problems import Ambiguous
from dashboard.intake.spelling import text_of
from dashboard.intake.table import Column, Table
from dashboard.settings import Reading

__all__ = ["Ambiguous", "from_columns", "join", "read_bytes", "read_path"]
Progress = Callable[[float, str], None]


def read_bytes(
    data: bytes, name: str, reading: Reading = Reading(), progress: Progress | None = None
) -> Table:
    parse = csv.ParseOptions(delimiter=max(",;\t", key=lambda d: data.split(b"\n", 1)[0].count(d.encode())))
    try:
        names = csv.open_csv(pa.BufferReader(data), parse_options=parse).schema.names
        convert = csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
        )
        read = csv.read_csv(pa.BufferReader(data), parse_options=parse, convert_options=convert)
    except pa.ArrowInvalid as error:
        raise InputError(f"The file is not a table: {error}") from error
    columns = {key: Column(key, whole(cells)) for key, cells in zip(names, read.columns, strict=True)}
    return Table(name, hashlib.sha256(data).hexdigest(), columns, numbering=2)


def read_path(path: Path, reading: Reading = Reading(), progress: Progress | None = None) -> Table:
    return read_bytes(path.read_bytes(), path.name, reading, progress)


def from_columns(name: str, columns: Mapping[str, Sequence[Any] | np.ndarray]) -> Table:
    def cells(values: Any) -> pa.Array:
        try:
            return pa.array(values)
        except pa.ArrowException:
            return pa.array([text_of(value) for value in values])

    digest = hashlib.sha256(repr({key: list(values) for key, values in columns.items()}).encode()).hexdigest()
    return Table(name, digest, {key: Column(key, cells(values)) for key, values in columns.items()})


def join(left: Table, right: Table, on: str | None = None) -> Table:
    raise InputError("Two files cannot be joined yet.")
