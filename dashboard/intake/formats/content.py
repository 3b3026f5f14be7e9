"""The raw cells that a reader returns, before titles, headers and totals are identified."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import pyarrow as pa

from dashboard.findings import Finding
from dashboard.settings import Reading

TOP_ROWS = 200
ReportProgress = Callable[[float], None]
"""A callback that receives the fraction of the file read so far."""


class TextRow(NamedTuple):
    number: int
    """The row number that a spreadsheet would show."""
    cells: list[str]
    end: int = 0
    """The byte offset at which the next row begins."""
    padded_cells: list[str] | None = None
    """The cells with their padding, which other programs read as part of a header."""


class RowBlock(NamedTuple):
    """Consecutive rows of equal width, stored by column and starting at row `number`."""

    number: int
    columns: list[pa.ChunkedArray]


@dataclass(frozen=True)
class TextRows:
    """Rows of text. Any title and header are among the `top` rows."""

    top: list[TextRow]
    rest: Iterable[TextRow | RowBlock] = ()
    names: list[str] | None = None
    """The column names, if the format declares them. Every row is then data."""
    delimiter: str | None = None
    is_standard_csv: bool = False
    """Whether a standard CSV reader would parse the top rows in the same way."""
    merged: Sequence[tuple[int, range]] = ()
    """The column position and the row numbers of each cell that is merged across rows."""
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class TypedColumns:
    """Columns from a format that stores their names and types."""

    columns: list[tuple[str, pa.Array]]
    has_header: bool = True
    is_text_format: bool = False
    """Whether the format is text, so that quoted numbers may have decimal commas."""
    periods: dict[str, str] = field(default_factory=dict)
    """The frequency of each pandas period column."""
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class TextLines(TypedColumns):
    """Plain text, as one column with a row for each line."""

    @property
    def cells(self) -> pa.Array:
        return self.columns[0][1]


@dataclass(frozen=True)
class Partitions:
    """Files whose rows form one table, as written by Spark and similar engines."""

    members: "Members"


@dataclass(frozen=True)
class TableCollection:
    """Several tables in one file, such as the sheets of a workbook."""

    member_type: Literal["sheet", "file", "table"]
    members: "Members"
    likely: Sequence[str]
    """The members most likely to contain predictions."""
    others: Sequence[str] = ()
    """Other members, which may contain the columns that a likely one is missing."""
    findings: tuple[Finding, ...] = ()


FileContent = TextRows | TypedColumns | Partitions | TableCollection
Members = dict[str, Callable[[Reading], FileContent]]
"""A reader for each member, by name, so that members are read lazily."""


def modal_width(rows: Sequence[TextRow]) -> int:
    """Return the most common number of cells per row. Single-cell rows count only if there are no others."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    last_position = {len(row.cells): position for position, row in enumerate(rows)}
    return max(
        widths, key=lambda width: (widths[width], width if len(rows) < 4 else last_position[width]), default=1
    )
