"""A table as it was read: named columns that can each be seen as numbers, labels or text."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from dashboard.findings import Finding
from dashboard.intake.column import Column
from dashboard.settings import Filter

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Origin:
    """A source: a file, or one among several sheets that were read from a file."""

    file: str
    label: str
    """What messages and options call it: `a.csv`, or `book.xlsx:sheet`."""
    name: str
    """What its columns are named after, where an earlier source has their headers."""
    sheet: str | None = None
    sheets: Sequence[str] = ()
    """All those of its file, any of which `Reading.sheet` can name."""
    rows: int = 0
    columns: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    """The columns of the joined table that its rows were matched on."""
    join_on: tuple[str, ...] = ()
    """How it was joined to the earlier sources, as values of `Reading.join_on`. It is empty for the first."""
    join_columns: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The pairs of columns that the page offers for that join, as value: label."""


@dataclass(frozen=True, eq=False)
class DataTable:
    columns: dict[str, Column]
    has_header: bool = True
    """Without one, the columns are named "1", "2", ..."""
    findings: tuple[Finding, ...] = ()
    """What had to be tidied or left out."""
    name: str = ""
    digest: str = ""
    """SHA-256 of the bytes."""
    origins: tuple[Origin, ...] = ()
    numbering: int | np.ndarray = field(default=1, repr=False)
    """The first row's number or, where the numbers have gaps, every row's."""
    delimiter: str | None = None
    """Set where the file is ordinary delimited UTF-8 with its header on top, as any CSV reader expects."""
    dropped: int = 0
    """How many rows of the files are not here, as they were uneven or had no partner in a join."""
    unmatched: tuple["DataTable", ...] = ()
    """The rows that a join left out: a table for each side, under the headers of this table."""
    original: "DataTable | None" = None
    """Where rows have been added for one choice of roles, such as unmatched ones: the table without them."""
    matched_rows: int | None = None
    """Where unmatched or absent rows have been put under the others: how many those others are."""
    output_column: str | None = None
    """Where several regression outputs have each been given rows of their own: the column that names them."""
    undone: tuple[str, ...] = ()
    """The codes of the findings whose reading the user has taken back."""
    tuning: Filter | None = None
    """Picks the rows that came from a file for choosing the threshold."""
    models: tuple[Origin, ...] = ()
    """Where a program has said which columns make up each model."""
    tally: np.ndarray | None = None
    """Where an engine has counted: how many of the user's rows each line is."""
    cells: Mapping[str, np.ndarray] = field(default_factory=dict)
    """For each column of scores that it has grouped, what `tidy.tallies.CELL` lists."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """The columns that are named after their file, by the numbered name that settings may use for them."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def origin_of(self, column: str) -> Origin | None:
        return next((origin for origin in self.origins if column in origin.columns), None)

    def source_of(self, column: str) -> str:
        """What the source of this column is called."""
        return origin.label if (origin := self.origin_of(column)) else self.name

    def with_columns(self, columns: Iterable[Column]) -> "DataTable":
        """Each in the place of the column of its name, if there is one."""
        return replace(self, columns=self.columns | {column.name: column for column in columns})

    def findings_at(self, level: str) -> list[Finding]:
        return [each for each in self.findings if each.level == level]

    def take(self, rows: np.ndarray) -> "DataTable":
        """Some of the rows, given as positions or as a mask. They keep their numbers."""
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        tally = None if self.tally is None else self.tally[rows]
        cells = {name: each[rows] for name, each in self.cells.items()}
        part = replace(self, columns=columns, numbering=self.row_numbers(rows), tally=tally, cells=cells)
        return replace(part, unmatched=(), original=None, matched_rows=None)

    def rows_in(self, lines: np.ndarray) -> int:
        """How many of the user's rows stand at these positions."""
        return len(lines) if self.tally is None else int(self.tally[lines].sum())

    def is_tuning(self, rows: np.ndarray) -> np.ndarray:
        """Which of these rows came from a file of tuning rows."""
        if self.tuning is None:
            return np.zeros(len(rows), bool)
        labels = self.columns[self.tuning.column].labels()
        return labels.map((name in self.tuning.values for name in labels.names), False)[rows]

    def group_codes(self, rows: np.ndarray, columns: Sequence[str]) -> np.ndarray:
        """Number these rows from 0, so that rows share a number if they agree in all the columns."""
        group = np.zeros(len(rows), np.int64)
        for name in columns:
            labels = self.columns[name].labels()
            keys = group * (len(labels.names) + 1) + labels.codes[rows] + 1
            if keys.max(initial=0) <= 4 * len(rows):  # Counting is several times faster than sorting.
                group = (np.cumsum(np.bincount(keys) > 0) - 1)[keys]
            else:
                group = np.unique(keys, return_inverse=True)[1]
        return group

    def row_numbers(self, rows: np.ndarray) -> np.ndarray:
        """The numbers by which the user knows these rows: those that an editor or a spreadsheet shows."""
        rows = np.asarray(rows)
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.int64)
        return self.numbering[rows] if isinstance(self.numbering, np.ndarray) else rows + self.numbering

    def frame(self, rows: np.ndarray) -> "pd.DataFrame":
        """Those rows for showing or downloading, indexed by row number."""
        import pandas as pd

        shown = {name: _shown(column, rows) for name, column in self.columns.items()}
        return pd.DataFrame(shown, index=pd.Index(self.row_numbers(rows), name="row"))


def _shown(whole: Column, rows: np.ndarray) -> Any:
    """Numbers where that loses nothing, and the cells' own text otherwise."""
    import pandas as pd

    column = whole.take(rows)
    if whole.kind != "number" or len(column.numbers().text_rows):
        return column.texts()
    values = column.numbers().values
    known = values[~np.isnan(values)]
    if (known != np.rint(known)).any() or np.isinf(known).any():
        return values
    padded = any(name[0] == "0" and name[1:2].isdigit() for name in column.labels().names)
    if padded or (np.abs(known) >= 2**53).any():
        return column.texts()
    return values.astype(np.int64) if len(known) == len(values) else pd.array(values, dtype="Int64")
