"""Excel and OpenDocument workbooks. calamine reads the values, and openpyxl what calamine leaves out."""

import io
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, time, timedelta
from functools import partial
from typing import Any

from dashboard.errors import InputError
from dashboard.findings import Finding, undo
from dashboard.intake.formats.content import TOP_ROWS, Bundle, Record, TextRows
from dashboard.intake.formats.delimited import read_delimited
from dashboard.intake.header_words import header_words
from dashboard.intake.headers import bare
from dashboard.intake.refusals import check_shape, empty_file
from dashboard.intake.spelling import text_of
from dashboard.phrases import quoted
from dashboard.settings import Reading

Files = Mapping[str, Callable[[], bytes]]
_EXTENT = re.compile(rb'<dimension ref="([A-Z]+)(\d+):([A-Z]+)(\d+)"')
_DOCUMENTATION = re.compile(
    r"readme|(?:data)?dict(?:ionary)?|codebook|glossary|legend|metrics|(?:字段|数据)?说明|数据字典",
    re.IGNORECASE,
)


def is_workbook(files: Files) -> bool:
    is_excel = "xl/workbook.xml" in files or "xl/workbook.bin" in files
    return is_excel or ("mimetype" in files and "content.xml" in files)


def read_workbook(data: bytes, files: Files) -> Bundle:
    """`files` are those inside it, where it is a zip archive."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    errors = formulas = False
    for xml in (files[name]() for name in files if re.fullmatch(r"xl/worksheets/[^/]*\.xml", name)):
        errors, formulas = errors or b' t="e"' in xml, formulas or b"</f>" in xml
        # One stray cell in a far corner would have the reader set aside memory for every cell up to it.
        if extent := _EXTENT.search(xml, 0, 4096):
            left, right = (sum((c - 64) * 26**n for n, c in enumerate(extent[at][::-1])) for at in (1, 3))
            check_shape(int(extent[4]) - int(extent[2]) + 1, right - left + 1)
    # A program that cannot calculate asks Excel to do so on opening.
    stale = formulas and re.search(rb'fullCalcOnLoad="(1|true)"', files["xl/workbook.xml"]()) is not None
    sheets, tops, visible = {}, {}, {}
    with _refused_if_unreadable():
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for each in book.sheets_metadata:
            if each.typ == SheetTypeEnum.WorkSheet and (sheet := book.get_sheet_by_name(each.name)).height:
                top = sheet.to_python(nrows=20)
                tops[each.name] = [[cell for cell in row if isinstance(cell, str) and cell] for row in top]
                visible[each.name] = each.visible == SheetVisibleEnum.Visible
                sheets[each.name] = sheet
    if not sheets:
        raise empty_file()
    merit = {
        name: (
            min(sheet.height, sheet.width) > 1,
            visible[name],
            not _is_documentation(name, tops),
            max(map(header_words, tops[name])) > 1,
        )
        for name, sheet in sheets.items()
    }
    members = {name: partial(_read_sheet, data, sheet, errors, stale) for name, sheet in sheets.items()}
    likely = [name for name in merit if merit[name] == max(merit.values())]
    spare = [name for name in sheets if visible[name] and name not in likely]
    return Bundle("sheet", dict(members), likely, spare)


def _is_documentation(name: str, tops: Mapping[str, list[list[str]]]) -> bool:
    """Return whether a sheet is named like a README, or has a row for each column of another sheet."""
    if _DOCUMENTATION.fullmatch(bare(name)):
        return True
    terms = [row[0] for row in tops[name][1:] if len(row) > 1]
    if len(set(terms)) < max(len(terms), 3):
        return False
    headers = (set(top[0]) for other, top in tops.items() if other != name)
    return any(len(header.intersection(terms)) >= 0.8 * len(terms) for header in headers)


@contextmanager
def _refused_if_unreadable() -> Iterator[None]:
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # A panic in the Rust reader is not an Exception.
        raise InputError(
            "The workbook cannot be read: it is damaged, has a password, or is another kind of Office file. "
            "Save it again as .xlsx with no password, or as CSV."
        ) from error


def _read_sheet(data: bytes, sheet: Any, errors: bool, stale: bool, reading: Reading) -> TextRows:
    check_shape(sheet.height, sheet.width)
    with _refused_if_unreadable():
        values = sheet.to_python(skip_empty_area=False)
        cells = [[_text(value, reading.decimal or ".") for value in row] for row in values]
        stale = stale and "uncalculated-formulas" not in reading.undone
        findings = _mend(cells, data, sheet.name, stale) if errors or stale else ()
        spans = sheet.merged_cell_ranges or ()
    top = next((at for at, row in enumerate(cells) if any(row)), len(cells))
    left = min((next(at for at, cell in enumerate(row) if cell) for row in cells if any(row)), default=0)
    rows = [Record(number, row[left:]) for number, row in enumerate(cells[top:], top + 1)]
    if rows and len(rows[0].cells) == 1 and re.search("[,;\t]", rows[0].cells[0]):
        # A CSV that Excel opened with the wrong delimiter has each whole line in one cell.
        lines = "\n" * top + "\n".join(row.cells[0] for row in rows)
        return replace(read_delimited(lines.encode(), reading), ordinary=False)
    merged = [
        (column - left, range(first + 1, last + 2)) for (first, column), (last, _) in spans if last > first
    ]
    return TextRows(rows[:TOP_ROWS], rows[TOP_ROWS:], merged=merged, findings=findings)


def _mend(cells: list[list[str]], data: bytes, sheet: str, stale: bool) -> tuple[Finding, ...]:
    """Put back the errors, which calamine gives as empty cells, and empty formulas that have no result."""
    import openpyxl

    formulas = []
    for row in openpyxl.load_workbook(io.BytesIO(data), read_only=True)[sheet].iter_rows(max_row=len(cells)):
        for cell in row[: len(cells[0])]:
            if cell.data_type == "e":
                cells[cell.row - 1][cell.column - 1] = cell.value
            elif cell.data_type == "f" and stale:
                formulas.append(cell)
    if not formulas or any(cells[each.row - 1][each.column - 1] not in ("", "0") for each in formulas):
        return ()
    for each in formulas:
        cells[each.row - 1][each.column - 1] = ""
    text = (
        f"The formulas in column {quoted(dict.fromkeys(each.column_letter for each in formulas))} were never "
        f"calculated, so their cells were read as empty ({len(formulas):,} in all). "
        "Open the workbook in a spreadsheet, and save it again."
    )
    remedy = undo("uncalculated-formulas", "Use the stored values")
    return (Finding.warning("uncalculated-formulas", text, remedy, "analyst"),)


def _text(cell: Any, decimal: str) -> str:
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    if isinstance(cell, timedelta):
        return f"{cell.days} days {cell % timedelta(days=1)}"
    return text_of(cell).replace(".", decimal) if isinstance(cell, float) else text_of(cell)
