"""Reader for plain text with one sentence per line, and detection of such files."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import PurePath

from dashboard.findings import Finding
from dashboard.intake.arrays import from_texts
from dashboard.intake.formats.content import TOP_ROWS, TextLines
from dashboard.intake.formats.dialect import DELIMITERS, SPACES, Dialect, top_rows
from dashboard.intake.header_words import count_header_cells
from dashboard.intake.headers import parse
from dashboard.intake.parsing import is_number
from dashboard.intake.read_errors import check_shape, empty_file_error, not_a_table_error

AS_LINES = "none"
"""As a value of `Reading.delimiter`, it makes each line one row, whatever the line contains."""
_DOCUMENT = re.compile(r"(?:readme|licen[cs]e|changelog)(?:\.txt)?|.*\.(?:md|rst)", re.IGNORECASE)
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
"""Thai, Lao, Japanese and Chinese, in which about two characters make a word."""
_WORD = re.compile(rf"[{_UNSPACED}]{{1,2}}|[^\s{_UNSPACED}]+")
_THREE_WORDS = re.compile(rf"\S +\S+ +\S|[{_UNSPACED}]{{5}}")
_SENTENCE_END = re.compile(r"[.!?。！？।][\"'”’)]*$")
_SAMPLE_BYTES = 2**16


def read_lines(text: bytes, name: str) -> TextLines:
    """Return every line as a row, including the empty ones, since files are paired line by line."""
    if _DOCUMENT.fullmatch(PurePath(name).name):
        raise not_a_table_error("prose")
    if not text.strip():
        raise empty_file_error()
    end = "\n" if b"\n" in text else "\r"
    lines = [line.rstrip("\r") for line in text.decode().removesuffix(end).split(end)]
    check_shape(len(lines), 1)
    note = Finding.note("plain-text", "The file is plain text, so each line was read as one row.")
    return TextLines([("1", from_texts(lines))], has_header=False, findings=(note,))


def trim_trailing_blanks(text: TextLines, length: int) -> TextLines:
    """Return the first `length` lines if all later lines are empty, and otherwise the whole text."""
    surplus = text.cells[length:]
    return replace(text, columns=[("1", text.cells[:length])]) if surplus.null_count == len(surplus) else text


def is_plain_text(text: bytes, name: str) -> bool:
    """Return whether the first lines are sentences or code that no delimiter splits into columns."""
    head = text[:_SAMPLE_BYTES].decode(errors="ignore")
    if is_named_like_table(name) and (head.startswith('"') or '\n"' in head):
        return False
    lines = [line.strip() for line in head.splitlines()[:TOP_ROWS] if line.strip()]
    if not lines or _starts_with_header(lines[0], name):
        return False
    has_sentences = sum(bool(_THREE_WORDS.search(line)) for line in lines) >= 0.4 * len(lines)
    if not has_sentences or 4 * len(set(lines)) < len(lines):
        return False
    sample = "\n".join(lines).encode()
    return not any(_has_columns(sample, delimiter, name) for delimiter in DELIMITERS if delimiter in head)


def is_named_like_table(name: str) -> bool:
    return name.lower().endswith((".csv", ".tsv"))


def _starts_with_header(line: str, name: str) -> bool:
    if is_named_like_table(name):
        return not _THREE_WORDS.search(line) or count_header_cells([line]) > 0
    is_name = re.fullmatch(r"[\w ]+", line) and count_header_cells([line])
    return bool(is_name) and (not parse(line).stem or (line.isascii() and " " not in line))


def _has_columns(sample: bytes, delimiter: str, name: str) -> bool:
    records = top_rows(sample, Dialect(delimiter, padded=True))
    rows = [record.cells[:-1] if record.cells[-1] == "" else record.cells for record in records]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return False
    ((width, count),) = widths.most_common(1)
    has_equal_widths = count >= 0.7 * len(rows)
    if any(
        _is_header(row, delimiter)
        for row in (rows[:20] if delimiter != SPACES or has_equal_widths else rows[:1])
    ):
        return True
    columns = [*zip(*(row for row in rows if len(row) == width), strict=True)]
    has_numbers = any(sum(map(is_number, cells)) > 0.7 * count for cells in columns)
    if delimiter == SPACES:
        is_punctuated = any(_SENTENCE_END.search(cell) for cell in columns[-1])
        return has_equal_widths and not is_punctuated and (has_numbers or width <= 3)
    if not has_equal_widths:
        return has_numbers and count > 2 and count >= 0.4 * len(rows)
    # Sentences can all have the same number of commas, but then a space follows each one.
    is_punctuation = delimiter in "，；" or (
        delimiter in ",;" and not re.search(delimiter.encode() + rb"\S", sample)
    )
    ends_in_labels = all(
        len(_WORD.findall(cell)) <= 2 and not _SENTENCE_END.search(cell) for cell in columns[-1]
    )
    return not is_punctuation or has_numbers or ends_in_labels or is_named_like_table(name)


def _is_header(cells: list[str], delimiter: str) -> bool:
    """Return whether the cells are short names, at least two of which are typical header words."""
    if not all(re.fullmatch(r"[\w .()/#%-]*", cell) and len(_WORD.findall(cell)) <= 3 for cell in cells):
        return False
    needed = max(2, len(cells) / 2) if delimiter == SPACES else 2
    return not _SENTENCE_END.search("".join(cells)) and count_header_cells(cells) >= needed
