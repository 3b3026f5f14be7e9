"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from datetime import datetime, time
from typing import Any

from dashboard.errors import InputError
from dashboard.intake.formats.delimited import read_delimited
from dashboard.intake.formats.dialect import Record
from dashboard.intake.refusals import check_shape, choose, empty_file
from dashboard.intake.spelling import text_of
from dashboard.intake.table import DataTable
from dashboard.intake.tidy.header import header_words
from dashboard.intake.tidy.rows import from_rows
from dashboard.settings import Reading

_EXTENT = re.compile(rb'<dimension ref="([A-Z]+)(\d+):([A-Z]+)(\d+)"')


def is_workbook(archive: zipfile.ZipFile) -> bool:
    names = set(archive.namelist())
    return bool(names & {"xl/workbook.xml", "xl/workbook.bin"}) or {"mimetype", "content.xml"} <= names


def check_extents(archive: zipfile.ZipFile) -> None:
    """One stray cell in a far corner would have the reader set aside memory for every cell up to it."""
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            with archive.open(name) as sheet:
                if extent := _EXTENT.search(sheet.read(4096)):
                    left, right = (
                        sum((c - 64) * 26**n for n, c in enumerate(extent[at][::-1])) for at in (1, 3)
                    )
                    check_shape(int(extent[4]) - int(extent[2]) + 1, right - left + 1)


def read_workbook(data: bytes, reading: Reading) -> DataTable:
    try:
        names, sheet, grid = _chosen_sheet(data, reading.sheet)
    except (InputError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # A panic in the Rust reader is not an Exception.
        raise InputError(
            "The workbook cannot be read: it is damaged, has a password, or is another kind of Office file. "
            "Save it again as .xlsx with no password, or as CSV."
        ) from error
    mark = reading.decimal or "."
    rows = [Record(at + 1, [_text(cell, mark) for cell in cells]) for at, cells in enumerate(grid)]
    top = next((at for at, row in enumerate(rows) if any(row.cells)), len(rows))
    left = min(
        (next(at for at, cell in enumerate(row.cells) if cell) for row in rows if any(row.cells)), default=0
    )
    rows = [row._replace(cells=row.cells[left:]) for row in rows[top:]]
    if rows and len(rows[0].cells) == 1 and re.search("[,;\t]", rows[0].cells[0]):
        # A CSV that Excel opened with the wrong delimiter has each whole line in one cell.
        table = read_delimited(("\n" * top + "\n".join(row.cells[0] for row in rows)).encode(), reading)
    else:
        table = from_rows(rows, reading)
    return table.picked("sheet", sheet, names)


def _chosen_sheet(data: bytes, wanted: str | None) -> tuple[list[str], str, list[list[Any]]]:
    """The sheet asked for, else the only one that looks like predictions, else the only one with a table."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    about = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in about]
    if wanted is not None:
        name = choose("sheet", names, wanted)
        sheet = book.get_sheet_by_name(name)
    else:
        sheets = {each.name: book.get_sheet_by_name(each.name) for each in about}
        merit = {}
        for each in about:
            if (sheet := sheets[each.name]).height:
                top = [[cell for cell in row if isinstance(cell, str)] for row in sheet.to_python(nrows=20)]
                is_table = sheet.height > 1 and sheet.width > 1
                named = min(max(map(header_words, top)), 2)
                merit[each.name] = (is_table, each.visible == SheetVisibleEnum.Visible, named == 2)
        if not merit:
            raise empty_file()
        name = choose("sheet", [name for name in merit if merit[name] == max(merit.values())], None)
        sheet = sheets[name]
    check_shape(sheet.height, sheet.width)
    return names, name, sheet.to_python(skip_empty_area=False)


def _text(cell: Any, decimal: str) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return text_of(cell).replace(".", decimal) if isinstance(cell, float) else text_of(cell)
