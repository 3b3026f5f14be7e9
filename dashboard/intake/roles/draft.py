"""Read the chosen columns in full, and record which rows have missing values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.headers import Header
from dashboard.intake.parsing import is_missing
from dashboard.intake.predictions import MissingKind, Model
from dashboard.intake.roles.ambiguity import PositiveClass
from dashboard.intake.roles.profiles import output_columns
from dashboard.intake.table import DataTable, Origin
from dashboard.intake.vocabulary import Cue
from dashboard.messages import Message, Names
from dashboard.phrases import quoted
from dashboard.settings import Roles


class RowFinding(NamedTuple):
    """A finding that may exclude some `rows`. `reason` is a noun phrase for what those rows have."""

    finding: Finding
    reason: str = ""
    rows: np.ndarray | None = None


class MissingCells(NamedTuple):
    """A boolean mask of the table's rows that lack a value. The masks of different columns may overlap."""

    reason: str
    rows: np.ndarray
    kind: MissingKind


@dataclass(eq=False)
class PredictionsDraft:
    """A task's arrays for every row of the table, before incomplete rows are excluded."""

    table: DataTable
    roles: Roles
    origin: Origin | None = None
    """The source of the predictions, if it repeats the headers of an earlier source."""
    truth: np.ndarray = field(init=False)
    models: list[Model] = field(default_factory=list)
    classes: tuple[str, ...] = ()
    positive: PositiveClass | None = None
    findings: list[Finding] = field(default_factory=list)
    missing_cells: list[MissingCells] = field(default_factory=list)
    positive_is_a_guess: bool = False

    @property
    def truth_column(self) -> str:
        columns = self.roles.truth or ()
        if len(columns) != 1:
            cause = f"A {self.roles.task} task needs one truth column, not {len(columns)}."
            raise InputError(cause, "Choose a single column.", "--truth")
        return columns[0]

    def note(self, code: str, text: str, subject: Names | str = "") -> None:
        self.findings.append(replace(Finding.note(code, text), subject=format(subject)))

    def warn(self, code: str, text: str) -> None:
        self.findings.append(Finding.warning(code, text))

    def record_missing(self, value_name: str, columns: Sequence[str], rows: np.ndarray) -> None:
        if not rows.any():
            return
        is_output = columns[0] in output_columns(self.roles)
        is_class = value_name == "prediction" and self.roles.task in ("binary", "multiclass")
        reason = Message("no {value} in {columns}", value=value_name, columns=Names.columns(columns, 3))
        if self.origin and is_output:
            reason = Message("{reason} of '{source}'", reason=reason, source=self.origin.label)
        kind: MissingKind = "class" if is_class else "prediction" if is_output else "label"
        self.missing_cells.append(
            MissingCells(reason, rows, "weight" if value_name in ("weight", "count") else kind)
        )

    def numbers(self, column: str, value_name: str) -> np.ndarray:
        """Read a numeric column, recording its empty rows as missing. Text raises an `InputError`."""
        values = read_numbers(self.table, column)
        self.record_missing(value_name, [column], np.isnan(values))
        return values

    def matrix(self, columns: Sequence[str], value_name: str) -> np.ndarray:
        """Read several numeric columns, or one column of vectors, as a matrix."""
        if len(columns) == 1 and self.table.columns[columns[0]].kind == "list":
            values = _read_vectors(self.table, columns[0])
        else:
            values = np.empty((len(self.table), len(columns)), order="F")
            for i, column in enumerate(columns):
                values[:, i] = read_numbers(self.table, column)
        self.record_missing(value_name, columns, np.isnan(values).any(axis=1))
        return values


def read_numbers(table: DataTable, column: str) -> np.ndarray:
    numbers = table.columns[column].numbers()
    if len(numbers.text_rows):
        raise invalid_cell_error(table, column, int(numbers.text_rows[0]), "text")
    return numbers.values


def invalid_cell_error(table: DataTable, column: str, row: int, description: str) -> InputError:
    """Return the error for an invalid cell. `description` is a noun phrase, such as "a negative weight"."""
    rows = np.array([row])
    # The rows of a table that an engine has aggregated have no numbers that the user would recognise.
    template = (
        "Column {column} has {description} in row {row} ({cell})."
        if table.row_counts is None
        else "Column {column} has {description} ({cell})."
    )
    cell, number = quoted(table.take(rows).columns[column].texts()), table.row_numbers(rows)[0]
    cause = Message(template, column=Names.columns(column), description=description, row=number, cell=cell)
    return InputError(cause, "Fix or clear that cell, or choose another column.")


def _read_vectors(table: DataTable, name: str) -> np.ndarray:
    column = table.columns[name]
    if (values := column.matrix()) is not None:
        return values
    cells = column.lists()
    width = next((len(cell) for cell in cells if cell), 1)
    for row, (cell, text) in enumerate(zip(cells, column.texts(), strict=True)):
        if cell is not None and len(cell) != width:
            raise invalid_cell_error(table, name, row, f"a list of {len(cell)} items instead of {width}")
        if any(isinstance(item, str) and not is_missing(item) for item in cell or [text]):
            raise invalid_cell_error(table, name, row, "text")
    cause = Message("Column {column} does not contain lists of numbers.", column=Names.columns(name))
    raise InputError(cause, "Choose another column.")


def pair_scores_with_labels(
    scores: Sequence[Header], labels: Sequence[Header], agreement: Callable[[int, int], float]
) -> list[tuple[int | None, int | None]]:
    """Return each model as indices into `scores` and `labels`, paired by header or else by agreement."""
    if len(scores) == len(labels) == 1 and not _name_different_models(scores[0], labels[0]):
        return [(0, 0)]
    matches = []
    for i, score in enumerate(scores):
        for j, label in enumerate(labels):
            has_same_stem, rate = score.stem == label.stem, agreement(i, j)
            if has_same_stem or (rate >= 0.95 and not _name_different_models(score, label)):
                matches.append((not (has_same_stem and score.stem), -rate, i, j))
    partner: dict[int, int] = {}
    for *_, i, j in sorted(matches):
        if i not in partner and j not in partner.values():
            partner[i] = j
    unpaired = [(None, j) for j in range(len(labels)) if j not in partner.values()]
    return [*((i, partner.get(i)) for i in range(len(scores))), *unpaired]


def _name_different_models(a: Header, b: Header) -> bool:
    return a.has_cue(Cue.MODEL) and b.has_cue(Cue.MODEL) and not (a.stem <= b.stem or b.stem <= a.stem)


def model_name(scores: Sequence[str], predicted: str | None, title: str = "") -> str:
    """Name a model after its only score column, or else its label column, or else `title`."""
    return scores[0] if len(scores) == 1 else predicted or title or "model"
