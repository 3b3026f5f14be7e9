"""Read sets of labels: `a|b`, `a, b`, `['a', 'b']`, `[0, 1, 1]`, or one yes/no column per label."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from dashboard.findings import Finding, undo
from dashboard.intake.column import Column, Labels
from dashboard.intake.headers import token_spans, without_case_or_spaces
from dashboard.intake.lists import parse_list
from dashboard.intake.parsing import SPREADSHEET_ERRORS, format_cell, is_missing, normalise_label
from dashboard.intake.roles.classes import as_boolean, encode_labels, natural_sort
from dashboard.intake.roles.column_blocks import check_class_count
from dashboard.intake.roles.draft import PredictionsDraft, invalid_cell_error
from dashboard.intake.vocabulary import EMPTY_SET_MARKERS, INDICATOR_VALUES, SEPARATORS
from dashboard.messages import Message
from dashboard.phrases import quoted


def find_separator(columns: Sequence[Column], *, known_lists: bool = False) -> str | None:
    """Find the separator between labels. Unless `known_lists`, the parts must also behave like labels."""
    cells = {name for col in columns if col.kind != "list" for name in col.labels().names}
    for delimiter in (*SEPARATORS, *([" "] if known_lists else [])):
        if not any(delimiter in cell for cell in cells):
            continue
        split = [{part.strip() for part in cell.split(delimiter)} - {""} for cell in cells]
        uses = Counter(part for parts in split for part in parts)
        combined = [part for parts in split if len(parts) > 1 for part in parts]
        # A label recurs in other combinations, but the halves of "Korea, South" do not.
        recurring = sum(uses[part] > 1 for part in combined) / max(1, len(combined))
        if known_lists and delimiter != " ":
            return delimiter
        if recurring >= (0.3 if delimiter == "|" else 0.7) and len({len(parts) for parts in split}) > 1:
            return delimiter
    return None


def multi_hot(column: Column) -> np.ndarray | None:
    """Return the cells as a matrix if each is a vector of 0s and 1s, with one position per label."""
    if column.kind != "list" or (vectors := column.matrix()) is None or vectors.shape[1] < 2:
        return None
    return vectors if np.isin(vectors[~np.isnan(vectors)], (0, 1)).all() else None


def _split_cell(cell: str, delimiter: str | None) -> list[str]:
    if cell == "set()" or cell.casefold() == "nan":
        return []
    items = parse_list(cell)
    parts = map(format_cell, items) if items is not None else cell.split(delimiter) if delimiter else [cell]
    return list(filter(None, map(normalise_label, parts)))


def labels_in(column: Column, delimiter: str | None) -> tuple[str, ...]:
    if (vectors := multi_hot(column)) is not None:
        return tuple(map(str, range(vectors.shape[1])))
    return natural_sort({part for cell in column.labels().names for part in _split_cell(cell, delimiter)})


def labels_in_lists(column: Column) -> tuple[str, ...]:
    """Return the labels in a column that is known to hold lists, inferring the separator from it alone."""
    return labels_in(column, find_separator([column], known_lists=True))


def read_label_lists(
    draft: PredictionsDraft, headers: Sequence[str], known: Sequence[str] = ()
) -> dict[str, tuple[tuple[str, ...], np.ndarray]]:
    """Return each list column's labels and indicator matrix. Labels in `known` fix the preferred spelling."""
    columns = [draft.table.columns[name] for name in headers]
    by_column = {}
    for column in columns:
        if (vectors := multi_hot(column)) is not None:
            by_column[column.name] = labels_in(column, None), vectors == 1
    columns = [col for col in columns if col.name not in by_column]
    delimiter = find_separator(columns, known_lists=True)
    cells = [[_split_cell(cell, delimiter) for cell in col.labels().names] for col in columns]
    if "empty-sets" not in draft.table.undone:
        _clear_none_labels(draft, columns, cells, known)
    used = [tuple(dict.fromkeys(part for parts in split for part in parts)) for split in cells]
    if columns:
        label_lists = ([tuple(known)] if known else []) + used
        encoded = encode_labels(
            [Labels(np.arange(len(names)), names) for names in label_lists], undone=draft.table.undone
        )
        draft.findings += encoded.findings
        check_class_count(encoded.classes, headers)
        for column, split, parts, codes in zip(
            columns, cells, used, encoded.columns[-len(columns) :], strict=True
        ):
            position = dict(zip(parts, codes.tolist(), strict=True))
            # Add a row for empty cells, and a column for parts that mean "missing".
            indicators = np.zeros((len(split) + 1, len(encoded.classes) + 1), dtype=bool)
            for row, row_parts in enumerate(split):
                indicators[row, [position[part] for part in row_parts]] = True
            by_column[column.name] = encoded.classes, indicators[:, :-1][column.labels().codes]
            failed = [
                name.lower() in SPREADSHEET_ERRORS and position[name] < 0 for name in column.labels().names
            ]
            draft.record_missing("labels", [column.name], column.labels().map(failed, False))
    return {name: by_column[name] for name in headers}


def _clear_none_labels(
    draft: PredictionsDraft, columns: Sequence[Column], cells: list[list[list[str]]], known: Sequence[str]
) -> None:
    """Treat `none` as an empty set, unless it appears beside other labels or has its own column."""
    labels = {
        without_case_or_spaces(part) for split in cells for parts in split if len(parts) > 1 for part in parts
    }
    labels |= {
        without_case_or_spaces(header[start:end])
        for header in (*known, *(draft.roles.scores or ()))
        for start, end in token_spans(header)
    }
    none_words, words, rows = EMPTY_SET_MARKERS - (labels - {"-"}), set(), np.zeros(len(draft.table), bool)
    for column, split in zip(columns, cells, strict=True):
        for code, parts in enumerate(split):
            if len(parts) == 1 and without_case_or_spaces(parts[0]) in none_words:
                words.add(parts.pop())
                rows |= column.labels().codes == code
    if words:
        text = Message(
            "Treated {words} as an empty set of labels in {rows:,} of {total:,} rows.",
            words=quoted(sorted(words)),
            rows=rows.sum(),
            total=len(rows),
        )
        draft.findings.append(Finding.note("empty-sets", text, undo("empty-sets", "Keep it as a label")))


def read_indicator_columns(draft: PredictionsDraft, headers: Sequence[str]) -> np.ndarray:
    """Read yes/no columns as an indicator matrix. An all-blank row has no labels, and `n/a` is missing."""
    values = np.empty((len(draft.table), len(headers)), dtype=np.int8, order="F")
    empty, unknown = -1, -2
    for i, header in enumerate(headers):
        labels = draft.table.columns[header].labels()
        lookup = []
        for position, name in enumerate(labels.names):
            meaning = INDICATOR_VALUES.get(name.casefold(), as_boolean(name))
            if meaning is None and not is_missing(name):
                row = int((labels.codes == position).argmax())
                raise invalid_cell_error(draft.table, header, row, "a value that is neither yes nor no")
            lookup.append(unknown if meaning is None else meaning)
        values[:, i] = labels.map(lookup, empty, np.int8)
    # A blank beside an explicit no is missing. If only the yeses are marked, a blank means no.
    partly_empty = (values == empty).any(axis=1) & (values == 0).any(axis=1)
    draft.record_missing("yes/no value for a label", headers, partly_empty | (values == unknown).any(axis=1))
    return values == 1
