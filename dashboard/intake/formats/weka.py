"""Weka's two formats: ARFF, and the list of predictions that its classifiers print."""

import re

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.formats.content import Record, TextRows
from dashboard.intake.lists import QUOTED
from dashboard.intake.refusals import check_shape, header_only
from dashboard.phrases import quoted

STARTS_LIKE_ARFF = re.compile(rb"(?:\s|%[^\r\n]*+)*+@(?:relation|attribute)\s", re.IGNORECASE)
PREDICTIONS_HEADER = re.compile(rb"(?:^|[\r\n]) *inst#[,;\t ]+actual[,;\t ]+predicted[,;\t ]+error")

_WORD = rf"{QUOTED}|[^\s,{{}}]+"
_ATTRIBUTE = re.compile(rf"\s*@attribute\s+({_WORD})\s*(.*)", re.IGNORECASE)
_WEIGHT = re.compile(r"(?:,|(?<=\}))\s*\{\s*([^\s{}]+)\s*\}$")
_BEFORE_COMMENT = re.compile(rf"(?:{QUOTED}|(?<=\d)%(?=\s*(?:,|$))|[^%])*+")
"""A % outside quotes starts a comment, unless it ends a value such as 12%."""
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_CLASS = r"\d+:.*?|\?"
_PRINTED_ROW = re.compile(
    rf"\s*(\d+)\s+({_CLASS})\s+({_CLASS})\s+(\+?)\s*([*\d?][-*\d.,E?\s]*?)\s*(?:\((.*)\))?\s*"
)
_PRINTED_NUMBERS = re.compile(r"\s*(\d+)\s+(\S+)\s+(\S+)\s+(\S+)\s*(?:\((.*)\))?\s*")


def read_arff(text: str) -> TextRows:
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
    data = [(number, text) for number, line in lines if (text := _without_comment(line).strip())]
    if not any(line.endswith("}") and _WEIGHT.search(line) for _, line in data):
        rows = (Record(number, _arff_cells(number, line, defaults)) for number, line in data)
        return TextRows([], rows, names, ",")
    parted = ((number, [*_WEIGHT.split(line), "1"]) for number, line in data)
    rows = (Record(n, [*_arff_cells(n, line, defaults), weight]) for n, (line, weight, *_) in parted)
    note = Finding.note("instance-weights", "The rows have weights, which were read as a column 'weight'.")
    return TextRows([], rows, [*names, "weight"], ",", findings=(note,))


def _without_comment(line: str) -> str:
    return found[0] if "%" in line and (found := _BEFORE_COMMENT.match(line)) else line


def _bare(word: str) -> str:
    if not re.fullmatch(QUOTED, word):
        return word
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), word[1:-1])


def _cells(line: str, delimiter: str) -> list[str]:
    """Weka wraps a cell in either quote and escapes as Java does, which no dialect of `csv` covers."""
    cell = rf"(?:^|{delimiter}) *({QUOTED}|[^{delimiter}]*) *(?={delimiter}|$)"
    return [_bare(word.strip()) for word in re.findall(cell, line)]


def _arff_cells(number: int, line: str, defaults: list[str]) -> list[str]:
    if not line.startswith("{"):
        cells = (
            _cells(line, ",") if "," in line or len(defaults) == 1 else [*map(_bare, re.findall(_WORD, line))]
        )
    else:
        cells = defaults.copy()
        for at, word in re.findall(rf"[{{,]\s*([0-9]{{1,9}})\s+({_WORD})", line):
            if int(at) >= len(cells):
                raise InputError(
                    f"Row {number} of the ARFF file has a value for no attribute. Correct that row."
                )
            cells[int(at)] = _bare(word)
    return ["" if cell == "?" else cell for cell in cells]


def read_predictions(text: str) -> TextRows:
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
    return TextRows([], cleaned, names, ",", findings=tuple(notes))


def _block(lines: list[tuple[int, str]]) -> tuple[list[str], list[Record]]:
    """The names and the rows from one header down to the next title."""
    header = lines[0][1].strip()
    delimiter = header[5] if re.match(r"inst#[,;\t]\S", header) else None
    if delimiter:
        names = _cells(header, delimiter)
    else:
        own, _, extra = header.replace("probability distribution", "distribution").partition("(")
        names = own.replace(",", " ").split() + (extra.rstrip(")").split(",") if extra else [])
    rows = []
    for number, line in lines[1:]:
        if line.lstrip().startswith("==="):
            break
        if not re.match(r"\s*\d", line):
            continue
        if delimiter:
            cells = _cells(line, delimiter)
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
