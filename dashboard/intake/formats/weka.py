"""Weka's two formats: ARFF, and the list of predictions that its classifiers print."""

import re
from collections.abc import Iterator
from dataclasses import replace

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.formats.dialect import Dialect, Record, records
from dashboard.intake.refusals import check_shape, header_only
from dashboard.intake.table import DataTable
from dashboard.intake.tidy.header import Layout
from dashboard.intake.tidy.rows import gather, tidy
from dashboard.phrases import quoted

STARTS_LIKE_ARFF = re.compile(rb"(?:\s|%[^\r\n]*+)*+@(?:relation|attribute)\s", re.IGNORECASE)
PREDICTIONS_HEADER = re.compile(rb"(?:^|[\r\n]) *inst#[,;\t ]+actual[,;\t ]+predicted[,;\t ]+error")

_WORD = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,{}]+"""
_ATTRIBUTE = re.compile(rf"\s*@attribute\s+({_WORD})\s*(.*)", re.IGNORECASE)
_ARFF = Dialect(",", quotes="'\"", backslash=True)
_CLASS = r"\d+:.*?|\?"
_PRINTED_ROW = re.compile(
    rf"\s*(\d+)\s+({_CLASS})\s+({_CLASS})\s+(\+?)\s*([*\d?][-*\d.,E?\s]*?)\s*(?:\((.*)\))?\s*"
)
_PRINTED_NUMBERS = re.compile(r"\s*(\d+)\s+(\S+)\s+(\S+)\s+(\S+)\s*(?:\((.*)\))?\s*")


def read_arff(text: str) -> DataTable:
    lines = enumerate(re.split(r"\r\n?|\n", text), 1)
    names, defaults = [], []
    for _, line in lines:
        if line.strip().lower().startswith("@data"):
            break
        if attribute := _ATTRIBUTE.match(line):
            names.append(_bare(attribute[1]))
            # A sparse row leaves out zeros, and the zero of a nominal attribute is its first value.
            values = re.findall(_WORD, attribute[2]) if attribute[2].startswith("{") else []
            defaults.append(_bare(values[0]) if values else "0")
    if not names:
        raise InputError("The ARFF file declares no @attribute. Save it again, or save it as CSV.")
    check_shape(0, len(names))
    rows = (
        _arff_row(number, line.strip(), defaults)
        for number, line in lines
        if line.strip()[:1] not in ("", "%")
    )
    return _table(names, rows)


def _table(names: list[str], rows: Iterator[Record]) -> DataTable:
    return tidy(gather(rows, len(names)), Layout(names, True, Record(0, []), []), ",", ".")


def _bare(word: str) -> str:
    return next(records(word, _ARFF)).cells[0]


def _arff_row(number: int, line: str, defaults: list[str]) -> Record:
    if line.startswith("{"):
        cells = defaults.copy()
        for at, word in re.findall(rf"[{{,]\s*([0-9]{{1,9}})\s+({_WORD})", line):
            if int(at) >= len(cells):
                raise InputError(
                    f"Row {number} of the ARFF file has a value for no attribute. Correct that row."
                )
            cells[int(at)] = _bare(word)
    else:
        dialect = _ARFF if "," in line or len(defaults) == 1 else replace(_ARFF, delimiter=" ")
        cells = [cell.strip() for cell in next(records(line, dialect)).cells]
    return Record(number, ["" if cell == "?" else cell for cell in cells])


def read_predictions(text: str) -> DataTable:
    """Classes lose the index in `2:bad`, and a distribution becomes a column for each class."""
    lines = list(enumerate(re.split(r"\r\n?|\n", text), 1))
    starts = [at for at, (_, line) in enumerate(lines) if PREDICTIONS_HEADER.match(line.encode())]
    blocks = [_block(lines[start:]) for start in starts]
    # Weka prints the training rows first, and then the test rows, which are the ones to judge by.
    names, rows = blocks[-1]
    if not rows:
        raise header_only()
    said = f"Weka printed {len(blocks)} lists of predictions. The last was read."
    notes = [Finding.note("chosen-table", said)] if len(blocks) > 1 else []
    classes = {
        int(found[1]): found[2]
        for row in rows
        for cell in row.cells[1:3]
        if (found := re.fullmatch(r"([0-9]{1,9}):(?!\?$)(.*)", cell))
    }
    if len(set(classes.values())) < len(classes):  # Weka cuts long names short, which can make two alike.
        classes = {index: f"{index}:{name}" for index, name in classes.items()}
    if classes:
        said = f"Weka's class numbers were dropped, leaving {quoted(classes.values())}."
        notes.append(Finding.note("class-numbers", said))
        starred = [at for row in rows for at, cell in enumerate(row.cells) if at > 3 and cell.startswith("*")]
        if starred:
            extra = [name for name in names[5:] if name]
            count = max(len(row.cells) for row in rows) - 4 - len(extra)
            names = [
                *names[:4],
                *(f"probability_{classes.get(n, f'#{n}')}" for n in range(1, count + 1)),
                *extra,
            ]
        else:
            names[4:5] = ["confidence"]
    cleaned = (
        Record(row.number, [_weka_cell(at, cell, classes) for at, cell in enumerate(row.cells)])
        for row in rows
    )
    table = _table(names, cleaned)
    return replace(table, findings=(*notes, *table.findings))


def _block(lines: list[tuple[int, str]]) -> tuple[list[str], list[Record]]:
    """The names and the rows from one header down to the next title."""
    header = lines[0][1].strip()
    dialect = replace(_ARFF, delimiter=header[5]) if re.match(r"inst#[,;\t]\S", header) else None
    if dialect:
        names = next(records(header, dialect)).cells
    else:
        own, _, extra = header.replace("probability distribution", "distribution").partition("(")
        names = own.replace(",", " ").split() + (extra.rstrip(")").split(",") if extra else [])
    rows = []
    for number, line in lines[1:]:
        if line.lstrip().startswith("==="):
            break
        if not re.match(r"\s*\d", line):
            continue
        if dialect:
            cells = next(records(line, dialect)).cells
        elif found := _PRINTED_ROW.fullmatch(line):
            cells = [
                *found.groups()[:4],
                *re.split(r"[,\s]+", found[5]),
                *(found[6].split(",") if found[6] else []),
            ]
        elif found := _PRINTED_NUMBERS.fullmatch(line):
            cells = [*found.groups()[:4], *(found[5].split(",") if found[5] else [])]
        else:
            cells = line.split()
        rows.append(Record(number, [cell.strip() for cell in cells]))
    return names, rows


def _weka_cell(at: int, cell: str, classes: dict[int, str]) -> str:
    if at in (1, 2) and (found := re.match(r"([0-9]{1,9}):", cell)):
        cell = "?" if cell[found.end() :] == "?" else classes[int(found[1])]  # `1:?` is an unknown class.
    return "" if cell == "?" else cell.removeprefix("*") if at > 3 else cell
