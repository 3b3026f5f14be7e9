"""Readers for Weka's ARFF files and for the predictions that its classifiers print."""

import re

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.formats.content import TextRow, TextRows
from dashboard.intake.lists import QUOTED
from dashboard.intake.read_errors import check_shape, header_only_error
from dashboard.messages import Message, Names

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
            names.append(_unquote(attribute[1]))
            # A sparse row omits zeros, and the zero of a nominal attribute is its first value.
            values = re.findall(_WORD, attribute[2]) if attribute[2].startswith("{") else []
            defaults.append(_unquote(values[0]) if values else "0")
    if not names:
        raise InputError("The ARFF file has no @attribute lines.", "Save it again, or save it as CSV.")
    check_shape(0, len(names))
    data = [(number, text) for number, line in lines if (text := _without_comment(line).strip())]
    if not any(line.endswith("}") and _WEIGHT.search(line) for _, line in data):
        rows = (TextRow(number, _arff_cells(number, line, defaults)) for number, line in data)
        return TextRows([], rows, names, ",")
    weighted = ((number, [*_WEIGHT.split(line), "1"]) for number, line in data)
    rows = (TextRow(n, [*_arff_cells(n, line, defaults), weight]) for n, (line, weight, *_) in weighted)
    note = Finding.note("instance-weights", "The instance weights were read as a column named 'weight'.")
    return TextRows([], rows, [*names, "weight"], ",", findings=(note,))


def _without_comment(line: str) -> str:
    return match[0] if "%" in line and (match := _BEFORE_COMMENT.match(line)) else line


def _unquote(word: str) -> str:
    if not re.fullmatch(QUOTED, word):
        return word
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), word[1:-1])


def _split_cells(line: str, delimiter: str) -> list[str]:
    """Split a line. Weka uses either quote and Java-style escapes, which no `csv` dialect supports."""
    cell = rf"(?:^|{delimiter}) *({QUOTED}|[^{delimiter}]*) *(?={delimiter}|$)"
    return [_unquote(word.strip()) for word in re.findall(cell, line)]


def _arff_cells(number: int, line: str, defaults: list[str]) -> list[str]:
    if not line.startswith("{"):
        cells = (
            _split_cells(line, ",")
            if "," in line or len(defaults) == 1
            else [*map(_unquote, re.findall(_WORD, line))]
        )
    else:
        cells = defaults.copy()
        for position, word in re.findall(rf"[{{,]\s*([0-9]{{1,9}})\s+({_WORD})", line):
            if int(position) >= len(cells):
                raise InputError(
                    f"Row {number} of the ARFF file has a value for an undeclared attribute.", "Fix that row."
                )
            cells[int(position)] = _unquote(word)
    return ["" if cell == "?" else cell for cell in cells]


def read_predictions(text: str) -> TextRows:
    """Read printed predictions, dropping the index in `2:bad` and giving each class a probability column."""
    lines = list(enumerate(re.split(r"\r\n?|\n", text), 1))
    starts = [position for position, (_, line) in enumerate(lines) if PREDICTIONS_HEADER.match(line.encode())]
    blocks = [_read_block(lines[start:]) for start in starts]
    # Weka prints the training set first and the test set last.
    names, rows = blocks[-1]
    if not rows:
        raise header_only_error()
    message = Message("Weka printed {count} lists of predictions. Only the last was read.", count=len(blocks))
    notes = [Finding.note("chosen-table", message)] if len(blocks) > 1 else []
    classes = {
        int(match[1]): match[2]
        for row in rows
        for cell in row.cells[1:3]
        if (match := re.fullmatch(r"([0-9]{1,9}):(?!\?$)(.*)", cell))
    }
    if len(set(classes.values())) < len(classes):  # Weka truncates long names, so two can collide.
        classes = {index: f"{index}:{name}" for index, name in classes.items()}
    if classes:
        class_names = Names.classes(classes.values())
        message = Message("Weka's class indices were removed, leaving {classes}.", classes=class_names)
        notes.append(Finding.note("class-numbers", message))
        starred = [
            position
            for row in rows
            for position, cell in enumerate(row.cells)
            if position > 3 and cell.startswith("*")
        ]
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
        TextRow(row.number, [_clean_cell(position, cell, classes) for position, cell in enumerate(row.cells)])
        for row in rows
    )
    return TextRows([], cleaned, names, ",", findings=tuple(notes))


def _read_block(lines: list[tuple[int, str]]) -> tuple[list[str], list[TextRow]]:
    """Return the column names and the rows between one header and the next section title."""
    header = lines[0][1].strip()
    delimiter = header[5] if re.match(r"inst#[,;\t]\S", header) else None
    if delimiter:
        names = _split_cells(header, delimiter)
    else:
        standard, _, extra = header.replace("probability distribution", "distribution").partition("(")
        names = standard.replace(",", " ").split() + (extra.rstrip(")").split(",") if extra else [])
    rows = []
    for number, line in lines[1:]:
        if line.lstrip().startswith("==="):
            break
        if not re.match(r"\s*\d", line):
            continue
        if delimiter:
            cells = _split_cells(line, delimiter)
        elif match := _PRINTED_ROW.fullmatch(line):
            cells = [
                *match.groups()[:4],
                *re.split(r"[,\s]+", match[5]),
                *(match[6].split(",") if match[6] else []),
            ]
        elif match := _PRINTED_NUMBERS.fullmatch(line):
            cells = [*match.groups()[:4], *(match[5].split(",") if match[5] else [])]
        else:
            cells = line.split()
        rows.append(TextRow(number, [cell.strip() for cell in cells]))
    return names, rows


def _clean_cell(position: int, cell: str, classes: dict[int, str]) -> str:
    if position in (1, 2) and (match := re.match(r"([0-9]{1,9}):", cell)):
        cell = "?" if cell[match.end() :] == "?" else classes[int(match[1])]  # `1:?` is an unknown class.
    return "" if cell == "?" else cell.removeprefix("*") if position > 3 else cell
