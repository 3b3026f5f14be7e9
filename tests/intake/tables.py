"""Helpers for reading a file and for describing a table's contents."""

import io
import zipfile

import numpy as np

from dashboard.settings import Reading
from tests.reading import read_bytes

CLEAN = {"label": ["yes", "no", "no", "yes", "no", "yes"], "score": [0.91, 0.25, 0.125, 0.7, 0.05, 0.6]}
ROWS = "yes,0.91\nno,0.25\nno,0.125\nyes,0.7\nno,0.05\nyes,0.6\n"
CSV = "label,score\n" + ROWS


def read(content, name="file", **reading):
    return read_bytes(content.encode() if isinstance(content, str) else content, name, Reading(**reading))


def column_values(column):
    """Return numbers, lists or labels according to the column's kind, with None for an empty cell."""
    if column.kind == "number":
        return [None if np.isnan(value) else value for value in column.numbers().values.tolist()]
    if column.kind == "list":
        return column.lists()
    labels = column.labels()
    return [labels.names[code] if code >= 0 else None for code in labels.codes]


def table_values(table):
    return {name: column_values(column) for name, column in table.columns.items()}


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def workbook(**sheets):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def parquet(columns, **options):
    import pyarrow as pa
    from pyarrow.parquet import write_table

    saved = io.BytesIO()
    write_table(pa.table(columns), saved, **options)
    return saved.getvalue()
