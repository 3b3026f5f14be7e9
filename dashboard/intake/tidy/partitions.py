"""Concatenating files with the same columns: the partitions of a folder, or a separate validation file."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePosixPath
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.arrays import contiguous, from_numpy, from_texts, is_list
from dashboard.intake.column import Column
from dashboard.intake.formats.content import FileContent, Members
from dashboard.intake.formats.typed import from_python
from dashboard.intake.headers import unique_name
from dashboard.intake.read_errors import NoRowsError, check_shape
from dashboard.intake.table import DataTable
from dashboard.intake.tidy.decimals import as_comma_text
from dashboard.messages import Message, Names
from dashboard.settings import Filter, Reading


def concatenate_partitions(
    members: Members, tidy: Callable[[FileContent, Reading], DataTable], reading: Reading
) -> DataTable:
    """Read the partitions as one table. A folder name such as `fold=3` adds a column `fold`."""
    parts: dict[str, DataTable] = {}
    rows = 0
    for name, read in members.items():
        try:
            part = _with_partition_keys(tidy(read(reading), reading), name)
        except NoRowsError:
            continue
        except InputError as error:
            error.name_source(name)
            raise
        first_name, first = next(iter(parts.items()), (name, part))
        if part.columns.keys() != first.columns.keys():
            raise InputError(
                Message(
                    "The files cannot be read as one table: '{first}' has the columns {expected}, "
                    "but '{name}' has {actual}.",
                    first=first_name,
                    expected=Names.columns(first.columns),
                    name=name,
                    actual=Names.columns(part.columns),
                ),
                "Open one of the files instead.",
            )
        check_shape(rows := rows + len(part), len(part.columns))
        parts[name] = part
        # A partition may be too short for header detection, so reuse this result.
        reading = replace(reading, header=part.has_header)
    if not parts:
        raise NoRowsError("None of the files contains any rows.", "Check the job that wrote them.")
    if len(parts) == 1:
        return first

    message = Message(
        "{count:,} files were read as one table, with rows numbered consecutively from 1.", count=len(parts)
    )
    notes = [Finding.note("parts", message)]
    notes += dict.fromkeys(note for part in parts.values() for note in part.findings_at("info"))
    warnings = [
        warning.about(name) for name, part in parts.items() for warning in part.findings_at("warning")
    ]
    columns = {
        key: concatenate_columns([part.columns.pop(key) for part in parts.values()])
        for key in [*first.columns]
    }
    dropped = sum(part.dropped for part in parts.values())
    findings = (*notes[:10], *warnings[:10])
    return DataTable(columns, first.has_header, findings, dropped=dropped, undone=reading.undone)


def append_validation_set(table: DataTable, validation: DataTable) -> DataTable:
    """Append the rows of a validation file, and add a column that names each row's file."""
    if len(table.columns.keys() & validation.columns.keys()) < 2:
        raise InputError(
            Message(
                "The validation set needs the columns of '{test}' ({expected}), "
                "but '{validation}' has {actual}.",
                test=table.name,
                expected=Names.columns(table.columns),
                validation=validation.name,
                actual=Names.columns(validation.columns),
            ),
            "Use the same headers in both files.",
        )
    sizes, columns = (len(table), len(validation)), {}
    for name, column in table.columns.items():
        appended = (
            validation.columns[name]
            if name in validation.columns
            else Column(name, pa.nulls(len(validation), column.cells.type))
        )
        columns[name] = replace(concatenate_columns([column, appended]), same_header_as=column.same_header_as)
    source_column = unique_name("source file", columns)
    codes = from_numpy(np.repeat(np.arange(2, dtype=np.int32), sizes))
    columns[source_column] = Column(
        source_column, pa.DictionaryArray.from_arrays(codes, from_texts([table.name, validation.name]))
    )
    check_shape(sum(sizes), len(columns))
    return replace(
        table,
        columns=columns,
        findings=(*table.findings, *(finding.about(validation.name) for finding in validation.findings)),
        origins=(*table.origins, replace(validation.origins[0], columns=())),
        numbering=np.concatenate(
            [source.row_numbers(np.arange(len(source))) for source in (table, validation)]
        ),
        delimiter=None,
        dropped=table.dropped + validation.dropped,
        validation_filter=Filter(source_column, (validation.name,)),
    )


def _with_partition_keys(table: DataTable, name: str) -> DataTable:
    columns = dict(table.columns)
    for folder in PurePosixPath(name).parts[:-1]:
        key, equals, value = map(unquote, folder.partition("="))
        if key and equals and key not in columns:
            is_valid = value not in ("", "__HIVE_DEFAULT_PARTITION__")
            codes = from_numpy(np.zeros(len(table), np.int32), np.full(len(table), is_valid))
            columns[key] = Column(key, pa.DictionaryArray.from_arrays(codes, from_texts([value or key])))
    return replace(table, columns=columns)


def concatenate_columns(pieces: list[Column]) -> Column:
    """Concatenate columns, which may differ in decimal separator or in type (integer and float, say)."""
    cells = [piece.cells for piece in pieces]
    decimal = "," if any(piece.decimal == "," for piece in pieces) else "."
    mixed = len({array.type for array in cells}) > 1
    if mixed and any(map(is_list, cells)):
        cells = [from_python([items for piece in pieces for items in piece.lists()])]
    elif decimal == ",":
        cells = [*map(as_comma_text, pieces)]
    elif mixed:
        cells = [array.cast(pa.large_string()) for array in cells]
    first = pieces[0]
    return type(first)(first.name, contiguous(pa.chunked_array(cells)), decimal, header=first.header)
