"""Reading the chosen columns in full, while noting what is missing from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.headers import Header
from dashboard.intake.predictions import Model
from dashboard.intake.roles.detected import PositiveClass
from dashboard.intake.roles.survey import outputs_of
from dashboard.intake.spelling import is_missing
from dashboard.intake.table import DataTable, Origin
from dashboard.intake.vocabulary import Cue
from dashboard.phrases import quoted
from dashboard.settings import Roles


class RowFinding(NamedTuple):
    """A finding on some rows. Where they are left out, it has them, and why in words that follow "it has"."""

    finding: Finding
    reason: str = ""
    rows: np.ndarray | None = None


class MissingCells(NamedTuple):
    """Like `Incomplete`, with a mask over the whole table. A row may be in several."""

    reason: str
    rows: np.ndarray
    lacks: Literal["label", "weight", "class", "prediction"]


@dataclass(eq=False)
class Draft:
    """A task's arrays over every row of the table, before the incomplete rows are left out."""

    table: DataTable
    roles: Roles
    origin: Origin | None = None
    """The source of the predictions, where they are read under the headers of an earlier one."""
    truth: np.ndarray = field(init=False)
    models: list[Model] = field(default_factory=list)
    classes: tuple[str, ...] = ()
    positive: PositiveClass | None = None
    findings: list[Finding] = field(default_factory=list)
    gaps: list[MissingCells] = field(default_factory=list)
    positive_is_a_guess: bool = False

    @property
    def truth_column(self) -> str:
        columns = self.roles.truth or ()
        if len(columns) != 1:
            raise InputError(
                f"A {self.roles.task} task needs one truth column, not {len(columns)}. Choose it (--truth)."
            )
        return columns[0]

    def note(self, code: str, text: str, about: str = "") -> None:
        self.findings.append(replace(Finding.note(code, text), subject=about))

    def warn(self, code: str, text: str) -> None:
        self.findings.append(Finding.warning(code, text))

    def lacks(self, what: str, columns: Sequence[str], rows: np.ndarray) -> None:
        if not rows.any():
            return
        is_output = columns[0] in outputs_of(self.roles)
        is_class = what == "prediction" and self.roles.task in ("binary", "multiclass")
        source = f" of '{self.origin.label}'" if self.origin and is_output else ""
        reason = f"no {what} in {quoted(columns, most=3)}{source}"
        gap = MissingCells(reason, rows, "class" if is_class else "prediction" if is_output else "label")
        self.gaps.append(gap._replace(lacks="weight") if what in ("weight", "count") else gap)

    def numbers(self, column: str, what: str) -> np.ndarray:
        """A column of numbers. Its empty rows are to be left out; text in it is an error."""
        values = numbers_of(self.table, column)
        self.lacks(what, [column], np.isnan(values))
        return values

    def matrix(self, columns: Sequence[str], what: str) -> np.ndarray:
        """Several columns of numbers side by side, or the vectors in the cells of one."""
        if len(columns) == 1 and self.table.columns[columns[0]].kind == "list":
            values = _vectors(self.table, columns[0])
        else:
            values = np.empty((len(self.table), len(columns)), order="F")
            for i, column in enumerate(columns):
                values[:, i] = numbers_of(self.table, column)
        self.lacks(what, columns, np.isnan(values).any(axis=1))
        return values


def numbers_of(table: DataTable, column: str) -> np.ndarray:
    numbers = table.columns[column].numbers()
    if len(numbers.text_rows):
        raise bad_cell(table, column, int(numbers.text_rows[0]), "text")
    return numbers.values


def bad_cell(table: DataTable, column: str, row: int, what: str) -> InputError:
    rows = np.array([row])
    cell = quoted(table.take(rows).columns[column].texts())
    if table.tally is not None:
        return InputError(
            f"Column '{column}' has {what} ({cell}). Pick another column, or correct such cells."
        )
    return InputError(
        f"Column '{column}' has {what} in row {table.row_numbers(rows)[0]} ({cell}). "
        "Pick another column, or correct or empty that cell."
    )


def _vectors(table: DataTable, name: str) -> np.ndarray:
    column = table.columns[name]
    if (values := column.matrix()) is not None:
        return values
    cells = column.lists()
    width = next((len(cell) for cell in cells if cell), 1)
    for row, (cell, text) in enumerate(zip(cells, column.texts(), strict=True)):
        if cell is not None and len(cell) != width:
            raise bad_cell(table, name, row, f"a list of {len(cell)} items instead of {width}")
        if any(isinstance(item, str) and not is_missing(item) for item in cell or [text]):
            raise bad_cell(table, name, row, "text")
    raise InputError(f"Column '{name}' holds no lists of numbers. Pick another column.")


def pair_up(
    scores: Sequence[Header], labels: Sequence[Header], agreement: Callable[[int, int], float]
) -> list[tuple[int | None, int | None]]:
    """Models as positions in `scores` and `labels`. They pair by their stem, else by agreement."""
    if len(scores) == len(labels) == 1 and not _two_models(scores[0], labels[0]):
        return [(0, 0)]
    offers = []
    for i, score in enumerate(scores):
        for j, label in enumerate(labels):
            same, agreed = score.stem == label.stem, agreement(i, j)
            if same or (agreed >= 0.95 and not _two_models(score, label)):
                offers.append((not (same and score.stem), -agreed, i, j))
    partner: dict[int, int] = {}
    for *_, i, j in sorted(offers):
        if i not in partner and j not in partner.values():
            partner[i] = j
    alone = [(None, j) for j in range(len(labels)) if j not in partner.values()]
    return [*((i, partner.get(i)) for i in range(len(scores))), *alone]


def _two_models(a: Header, b: Header) -> bool:
    """Whether each header names a model, and not the same one."""
    return a.says(Cue.MODEL) and b.says(Cue.MODEL) and not (a.stem <= b.stem or b.stem <= a.stem)


def model_name(scores: Sequence[str], predicted: str | None, title: str = "") -> str:
    """A model's only score column, else its predicted column, else `title` among several, else "model"."""
    return scores[0] if len(scores) == 1 else predicted or title or "model"
