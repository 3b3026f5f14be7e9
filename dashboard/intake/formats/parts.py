"""One table from several files with the same columns, as Spark and other engines write it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import PurePosixPath
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.arrays import from_numpy, from_texts, is_list, whole
from dashboard.intake.formats.typed import from_python
from dashboard.intake.refusals import NoRows, check_shape
from dashboard.intake.table import Column, DataTable
from dashboard.phrases import quoted
from dashboard.settings import Reading

_TABLES = {
    ".csv",
    ".tsv",
    ".tab",
    ".parquet",
    ".pq",
    ".json",
    ".jsonl",
    ".ndjson",
    ".arff",
    ".xlsx",
    ".xls",
    ".ods",
}


def data_files(names: Iterable[str]) -> list[str]:
    """Without markers, checksums and hidden files; and without READMEs where there are tables."""
    paths = [PurePosixPath(name) for name in sorted(names)]
    shown = [path for path in paths if not any(part[0] in "._" and "=" not in part for part in path.parts)]
    tables = [
        path
        for path in shown
        if _TABLES & set(map(str.lower, path.suffixes)) or path.name.startswith("part-")
    ]
    return [str(path) for path in tables or shown]


def are_parts(names: list[str]) -> bool:
    return all(
        PurePosixPath(name).name.startswith(("part-", "part.", "data_")) or "=" in name for name in names
    )


def read_parts(names: list[str], read: Callable[[str, Reading], DataTable], reading: Reading) -> DataTable:
    """Stack the parts. A folder such as `fold=3` gives its rows a column `fold`."""
    parts: dict[str, DataTable] = {}
    rows = 0
    for name in names:
        try:
            part = _with_keys(read(name, reading), name)
        except NoRows:
            continue
        except InputError as error:
            error.args = (f"In '{name}': {error}",)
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
    warnings = [each for name, part in parts.items() for each in part.findings_at("warning", name)]
    columns = {
        key: _stacked([part.columns.pop(key) for part in parts.values()]) for key in list(first.columns)
    }
    dropped = sum(part.dropped for part in parts.values())
    return DataTable("", "", columns, first.has_header, (*notes[:10], *warnings[:10]), dropped=dropped)


def _with_keys(table: DataTable, name: str) -> DataTable:
    columns = dict(table.columns)
    for folder in PurePosixPath(name).parts[:-1]:
        key, equals, value = map(unquote, folder.partition("="))
        if key and equals and key not in columns:
            known = value not in ("", "__HIVE_DEFAULT_PARTITION__")
            codes = from_numpy(np.zeros(len(table), np.int32), np.full(len(table), known))
            columns[key] = Column(key, pa.DictionaryArray.from_arrays(codes, from_texts([value or key])))
    return replace(table, columns=columns)


def _stacked(pieces: list[Column]) -> Column:
    """Parts may differ in type, as when one holds only whole numbers or only empty cells."""
    decimal = "," if any(piece.decimal == "," for piece in pieces) else "."
    cells = [piece.cells for piece in pieces]
    if len({each.type for each in cells}) > 1:
        if any(map(is_list, cells)):
            cells = [from_python([items for piece in pieces for items in piece.lists()])]
        elif any(pa.types.is_floating(each.type) for each in cells) and not any(
            len(piece.numbers().text_rows) for piece in pieces
        ):
            cells = [from_numpy(piece.numbers().values) for piece in pieces]
        else:
            cells = [
                from_texts(piece.texts().tolist())
                if piece.kind == "boolean"
                else piece.cells.cast(pa.large_string())
                for piece in pieces
            ]
    return Column(pieces[0].name, whole(pa.chunked_array(cells)), decimal)
