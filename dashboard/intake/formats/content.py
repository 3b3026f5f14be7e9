"""What a reader finds in a file: cells as they stand, with nothing known yet of titles, headers or totals."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa

from dashboard.findings import Finding
from dashboard.settings import Reading

TOP_ROWS = 200
Advance = Callable[[float], None]
"""Is told what share of a file has been read."""


class Record(NamedTuple):
    number: int
    """The row that a spreadsheet would put it in."""
    cells: list[str]
    end: int = 0
    """Where the next one begins, in the bytes of a text."""


class Slab(NamedTuple):
    """Many rows of one width, from row `number` on."""

    number: int
    columns: list[pa.ChunkedArray]


@dataclass(frozen=True)
class TextRows:
    """Rows of text. Any title and header are among the `top` rows."""

    top: list[Record]
    rest: Iterable[Record | Slab] = ()
    names: list[str] | None = None
    """Where the format declares its columns, so that every row is data."""
    delimiter: str | None = None
    ordinary: bool = False
    """Whether any CSV reader would cut the top rows in the same way."""
    merged: Sequence[tuple[int, range]] = ()
    """Cells that span rows: each one's column, and the numbers of its rows."""
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Typed:
    """Columns that bring their own names and types."""

    columns: list[tuple[str, pa.Array]]
    has_header: bool = True
    written: bool = False
    """Whether the file is text, whose quoted numbers may have decimal commas."""
    periods: dict[str, str] = field(default_factory=dict)
    """The frequency of each column that counts pandas periods."""
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Lines(Typed):
    """Plain text, as one column with a row for each line."""

    @property
    def cells(self) -> pa.Array:
        return self.columns[0][1]


@dataclass(frozen=True)
class Parts:
    """Files whose rows make up one table, as Spark and other engines write it."""

    members: "Members"


@dataclass(frozen=True)
class Bundle:
    """Several tables in one file, of which `what` is the word for one: sheet, file or table."""

    what: str
    members: "Members"
    likely: Sequence[str]
    """Those that look most like predictions."""
    spare: Sequence[str] = ()
    """Other tables, which may hold what a likely one lacks."""
    findings: tuple[Finding, ...] = ()


Content = TextRows | Typed | Parts | Bundle
Members = dict[str, Callable[[Reading], Content]]
"""Each is read only when it is wanted."""


def usual_width(rows: Sequence[Record]) -> int:
    """The number of cells that most rows have. Lines of one cell count only if there is nothing else."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    seen_last = {len(row.cells): at for at, row in enumerate(rows)}
    return max(
        widths, key=lambda width: (widths[width], width if len(rows) < 4 else seen_last[width]), default=1
    )
