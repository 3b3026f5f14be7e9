"""A table as it was read: named columns that can each be seen as numbers, labels or text."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from dashboard.findings import Finding
from dashboard.intake.column import Column, Kind, Labels, Numbers
from dashboard.intake.spelling import MISSING, is_missing
from dashboard.phrases import quoted

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["MISSING", "Column", "DataTable", "Kind", "Labels", "Numbers", "is_missing"]


@dataclass(frozen=True, eq=False)
class DataTable:
    name: str
    digest: str
    """SHA-256 of the bytes."""
    columns: dict[str, Column]
    has_header: bool = True
    """Without one, the columns are named "1", "2", ..."""
    findings: tuple[Finding, ...] = ()
    """What had to be tidied or left out. They can quote a row's id, so they are for the analyst alone."""
    sheets: tuple[str, ...] = ()
    """The sheets of a workbook or the members of an archive, any of which `Reading.sheet` can name."""
    sheet: str | None = None
    """The one that was read."""
    numbering: int | np.ndarray = field(default=1, repr=False)
    """The first row's number or, where the numbers have gaps, every row's."""
    delimiter: str | None = None
    """Set where the file is ordinary delimited UTF-8 with its header on top, as any CSV reader expects."""
    dropped: int = 0
    """How many rows of the files are not here, as they were uneven or had no partner in a join."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def picked(self, what: str, name: str, among: Sequence[str]) -> "DataTable":
        """As the sheet, member or table of that name."""
        said = (
            [Finding.note("chosen-table", f"The {what} {quoted([name])} was read.")] if len(among) > 1 else []
        )
        return replace(self, sheets=tuple(among), sheet=name, findings=(*said, *self.findings))

    def findings_at(self, level: str, file: str = "") -> list[Finding]:
        """The notes or the warnings; each after the name of its `file`, where there are several."""
        found = (each for each in self.findings if each.level == level)
        return [replace(each, text=f"In '{file}': {each.text}") if file else each for each in found]

    def take(self, rows: np.ndarray) -> "DataTable":
        """Some of the rows, given as positions or as a mask. They keep their numbers."""
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return replace(self, columns=columns, numbering=self.row_numbers(rows))

    def row_numbers(self, rows: np.ndarray) -> np.ndarray:
        """The numbers by which the user knows these rows: those that an editor or a spreadsheet shows."""
        rows = np.asarray(rows)
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.int64)
        return self.numbering[rows] if isinstance(self.numbering, np.ndarray) else rows + self.numbering

    def frame(self, rows: np.ndarray) -> "pd.DataFrame":
        """Those rows for showing or downloading, indexed by row number."""
        import pandas as pd

        shown = {name: _shown(column.take(rows)) for name, column in self.columns.items()}
        return pd.DataFrame(shown, index=pd.Index(self.row_numbers(rows), name="row"))


def _shown(column: Column) -> Any:
    """Numbers where that loses nothing, and the cells' own text otherwise."""
    import pandas as pd

    if column.kind != "number" or len(column.numbers().text_rows):
        return column.texts()
    values = column.numbers().values
    known = values[~np.isnan(values)]
    if (known != np.rint(known)).any() or np.isinf(known).any():
        return values
    padded = any(name[0] == "0" and name[1:2].isdigit() for name in column.labels().names)
    if padded or (np.abs(known) >= 2**53).any():
        return column.texts()
    return values.astype(np.int64) if len(known) == len(values) else pd.array(values, dtype="Int64")
