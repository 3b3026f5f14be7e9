"""One table from several files with the same columns, as Spark writes it, or as tuning rows come."""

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
from dashboard.intake.formats.content import Content, Members
from dashboard.intake.formats.typed import from_python
from dashboard.intake.headers import unique_name
from dashboard.intake.refusals import NoRows, check_shape
from dashboard.intake.table import DataTable
from dashboard.intake.tidy.decimals import as_comma_text
from dashboard.phrases import quoted
from dashboard.settings import Filter, Reading


def stack(members: Members, tidy: Callable[[Content, Reading], DataTable], reading: Reading) -> DataTable:
    """A folder such as `fold=3` gives its rows a column `fold`."""
    parts: dict[str, DataTable] = {}
    rows = 0
    for name, read in members.items():
        try:
            part = _with_keys(tidy(read(reading), reading), name)
        except NoRows:
            continue
        except InputError as error:
            error.name_source(name)
            raise
        first_name, first = next(iter(parts.items()), (name, part))
        if part.columns.keys() != first.columns.keys():
            raise InputError(
                f"'{first_name}' has the columns {quoted(first.columns)}, "
                f"but '{name}' has {quoted(part.columns)}, so they are not parts of one table. "
                "Open one of the files instead."
            )
        check_shape(rows := rows + len(part), len(part.columns))
        parts[name] = part
        # A part of two rows is too short to tell by itself.
        reading = replace(reading, header=part.has_header)
    if not parts:
        raise NoRows("None of the files holds any rows. Check the job that wrote them.")
    if len(parts) == 1:
        return first

    said = f"{len(parts):,} files were read as one table, with their rows numbered from 1 throughout."
    notes = [Finding.note("parts", said)]
    notes += dict.fromkeys(note for part in parts.values() for note in part.findings_at("info"))
    warnings = [each.about(name) for name, part in parts.items() for each in part.findings_at("warning")]
    columns = {key: stacked([part.columns.pop(key) for part in parts.values()]) for key in [*first.columns]}
    dropped = sum(part.dropped for part in parts.values())
    findings = (*notes[:10], *warnings[:10])
    return DataTable(columns, first.has_header, findings, dropped=dropped, undone=reading.undone)


def with_tuning_rows(table: DataTable, more: DataTable) -> DataTable:
    """`more` under the table, with a column that says which file each row is from."""
    if len(table.columns.keys() & more.columns.keys()) < 2:
        raise InputError(
            f"The tuning rows need the columns of '{table.name}' ({quoted(table.columns)}), "
            f"but '{more.name}' has {quoted(more.columns)}. Give both files the same headers."
        )
    sizes, columns = (len(table), len(more)), {}
    for name, column in table.columns.items():
        below = (
            more.columns[name]
            if name in more.columns
            else Column(name, pa.nulls(len(more), column.cells.type))
        )
        columns[name] = replace(stacked([column, below]), namesake=column.namesake)
    marker = unique_name("source file", columns)
    codes = from_numpy(np.repeat(np.arange(2, dtype=np.int32), sizes))
    columns[marker] = Column(
        marker, pa.DictionaryArray.from_arrays(codes, from_texts([table.name, more.name]))
    )
    check_shape(sum(sizes), len(columns))
    return replace(
        table,
        columns=columns,
        findings=(*table.findings, *(each.about(more.name) for each in more.findings)),
        origins=(*table.origins, replace(more.origins[0], columns=())),
        numbering=np.concatenate([each.row_numbers(np.arange(len(each))) for each in (table, more)]),
        delimiter=None,
        dropped=table.dropped + more.dropped,
        tuning=Filter(marker, (more.name,)),
    )


def _with_keys(table: DataTable, name: str) -> DataTable:
    columns = dict(table.columns)
    for folder in PurePosixPath(name).parts[:-1]:
        key, equals, value = map(unquote, folder.partition("="))
        if key and equals and key not in columns:
            known = value not in ("", "__HIVE_DEFAULT_PARTITION__")
            codes = from_numpy(np.zeros(len(table), np.int32), np.full(len(table), known))
            columns[key] = Column(key, pa.DictionaryArray.from_arrays(codes, from_texts([value or key])))
    return replace(table, columns=columns)


def stacked(pieces: list[Column]) -> Column:
    """Parts may differ in decimal mark, and in type, as when one holds only whole numbers or empty cells."""
    cells = [piece.cells for piece in pieces]
    decimal = "," if any(piece.decimal == "," for piece in pieces) else "."
    mixed = len({each.type for each in cells}) > 1
    if mixed and any(map(is_list, cells)):
        cells = [from_python([items for piece in pieces for items in piece.lists()])]
    elif decimal == ",":
        cells = [*map(as_comma_text, pieces)]
    elif mixed:
        cells = [each.cast(pa.large_string()) for each in cells]
    return type(pieces[0])(pieces[0].name, contiguous(pa.chunked_array(cells)), decimal)
