"""Reading sets of labels: `a|b`, `a, b`, `['a', 'b']`, `[0, 1, 1]`, or a yes-or-no column for each."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from dashboard.findings import Finding, undo
from dashboard.intake.column import Column, Labels
from dashboard.intake.headers import spans, squeeze
from dashboard.intake.lists import parse_list
from dashboard.intake.roles.blocks import check_size
from dashboard.intake.roles.classes import encode, in_order, sign
from dashboard.intake.roles.draft import Draft, bad_cell
from dashboard.intake.spelling import ERRORS, is_missing, label_of, text_of
from dashboard.intake.vocabulary import EMPTY_SET, SEPARATORS, TICKS
from dashboard.phrases import quoted, row_count


def separator(columns: Sequence[Column], *, told: bool = False) -> str | None:
    """What parts the labels in a cell. Unless `told` that there are lists, the parts must act like labels."""
    cells = {name for column in columns if column.kind != "list" for name in column.labels().names}
    for mark in (*SEPARATORS, *([" "] if told else [])):
        if not any(mark in cell for cell in cells):
            continue
        split = [{part.strip() for part in cell.split(mark)} - {""} for cell in cells]
        uses = Counter(part for parts in split for part in parts)
        joined = [part for parts in split if len(parts) > 1 for part in parts]
        # A label turns up in other company; the halves of a class such as "Korea, South" do not.
        recurring = sum(uses[part] > 1 for part in joined) / max(1, len(joined))
        if told and mark != " ":
            return mark
        if recurring >= (0.3 if mark == "|" else 0.7) and len({len(parts) for parts in split}) > 1:
            return mark
    return None


def multi_hot(column: Column) -> np.ndarray | None:
    """The cells as a matrix, if each is a vector of 0 and 1 with a place for each label."""
    if column.kind != "list" or (vectors := column.matrix()) is None or vectors.shape[1] < 2:
        return None
    return vectors if np.isin(vectors[~np.isnan(vectors)], (0, 1)).all() else None


def _parts(cell: str, mark: str | None) -> list[str]:
    if cell == "set()" or cell.casefold() == "nan":
        return []
    items = parse_list(cell)
    parts = map(text_of, items) if items is not None else cell.split(mark) if mark else [cell]
    return list(filter(None, map(label_of, parts)))


def labels_in(column: Column, mark: str | None) -> tuple[str, ...]:
    if (vectors := multi_hot(column)) is not None:
        return tuple(map(str, range(vectors.shape[1])))
    return in_order({part for cell in column.labels().names for part in _parts(cell, mark)})


def own_labels(column: Column) -> tuple[str, ...]:
    """Of a column that is known to hold lists, with no other to show the separator."""
    return labels_in(column, separator([column], told=True))


def listed_labels(
    draft: Draft, headers: Sequence[str], known: Sequence[str] = ()
) -> dict[str, tuple[tuple[str, ...], np.ndarray]]:
    """For each column of lists, the labels and which rows have them. `known` are spelled as the truth's."""
    columns = [draft.table.columns[name] for name in headers]
    found = {}
    for column in columns:
        if (vectors := multi_hot(column)) is not None:
            found[column.name] = labels_in(column, None), vectors == 1
    columns = [column for column in columns if column.name not in found]
    mark = separator(columns, told=True)
    cells = [[_parts(cell, mark) for cell in column.labels().names] for column in columns]
    if "empty-sets" not in draft.table.undone:
        _empty_the_nones(draft, columns, cells, known)
    used = [tuple(dict.fromkeys(part for parts in each for part in parts)) for each in cells]
    if columns:
        spelt = ([tuple(known)] if known else []) + used
        coded = encode([Labels(np.arange(len(each)), each) for each in spelt], undone=draft.table.undone)
        draft.findings += coded.findings
        check_size(coded.classes, headers)
        for column, split, parts, codes in zip(
            columns, cells, used, coded.columns[bool(known) :], strict=True
        ):
            position = dict(zip(parts, codes.tolist(), strict=True))
            # One more row for an empty cell, and one more column for a part that means "missing".
            marks = np.zeros((len(split) + 1, len(coded.classes) + 1), dtype=bool)
            for row, each in enumerate(split):
                marks[row, [position[part] for part in each]] = True
            found[column.name] = coded.classes, marks[:, :-1][column.labels().codes]
            failed = [name.lower() in ERRORS and position[name] < 0 for name in column.labels().names]
            draft.lacks("labels", [column.name], column.labels().map(failed, False))
    return {name: found[name] for name in headers}


def _empty_the_nones(
    draft: Draft, columns: Sequence[Column], cells: list[list[list[str]]], known: Sequence[str]
) -> None:
    """`none` is no label, unless it stands beside other labels or has a column of its own."""
    labels = {squeeze(part) for each in cells for parts in each if len(parts) > 1 for part in parts}
    labels |= {
        squeeze(header[start:end])
        for header in (*known, *(draft.roles.scores or ()))
        for start, end in spans(header)
    }
    nones, words, rows = EMPTY_SET - (labels - {"-"}), set(), np.zeros(len(draft.table), bool)
    for column, split in zip(columns, cells, strict=True):
        for at, parts in enumerate(split):
            if len(parts) == 1 and squeeze(parts[0]) in nones:
                words.add(parts.pop())
                rows |= column.labels().codes == at
    if words:
        text = f"{quoted(sorted(words))} was read as no label in {row_count(rows.sum())}."
        draft.findings.append(Finding.note("empty-sets", text, undo("empty-sets", "Keep it as a label")))


def flag_columns(draft: Draft, headers: Sequence[str]) -> np.ndarray:
    """Yes-or-no columns side by side. A row of empty cells has no labels; `n/a` means unknown."""
    said = np.empty((len(draft.table), len(headers)), dtype=np.int8, order="F")
    empty, unknown = -1, -2
    for i, header in enumerate(headers):
        labels = draft.table.columns[header].labels()
        lookup = []
        for position, name in enumerate(labels.names):
            meaning = TICKS.get(name.casefold(), sign(name))
            if meaning is None and not is_missing(name):
                raise bad_cell(
                    draft.table, header, int((labels.codes == position).argmax()), "neither yes nor no"
                )
            lookup.append(unknown if meaning is None else meaning)
        said[:, i] = labels.map(lookup, empty, np.int8)
    # An empty cell beside one that says no is a gap. Where only the yeses are ticked, it is a no.
    partly = (said == empty).any(axis=1) & (said == 0).any(axis=1)
    draft.lacks("yes or no for a label", headers, partly | (said == unknown).any(axis=1))
    return said == 1
