"""The refusals that several readers share."""

from collections.abc import Iterable, Sequence

from dashboard.errors import InputError
from dashboard.intake import limits


class Ambiguous(InputError):
    """The file can be read in several ways. Setting `Reading.<field>` to one of `candidates` settles it."""

    def __init__(self, message: str, field: str, candidates: Sequence[str | bool]) -> None:
        super().__init__(message)
        self.field = field
        self.candidates = tuple(candidates)


def listed(items: Iterable[object], most: int = 5) -> str:
    """A few examples for a message, with text in quotes and cut short."""
    shown = []
    for item in items:
        if len(shown) == most:
            return ", ".join(shown) + ", …"
        shown.append(
            f"'{item if len(item) <= 40 else item[:39] + '…'}'" if isinstance(item, str) else str(item)
        )
    return ", ".join(shown)


def check_shape(rows: int, columns: int) -> None:
    if columns > limits.MAX_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns, and the limit is {limits.MAX_COLUMNS:,}. "
            "Keep only the truth, the predictions and the columns to slice by."
        )
    if rows > limits.MAX_ROWS:
        raise InputError(
            f"The table has more than {limits.MAX_ROWS:,} rows, which is the limit. "
            "Group the rows by label and score, and add a count column."
        )
    if rows * columns > limits.MAX_CELLS:
        raise InputError(
            f"The table has more than {limits.MAX_CELLS:,} cells, which is the limit. "
            "Keep only the truth, the predictions and the columns to slice by."
        )


def check_unpacked(size: int) -> None:
    if size > limits.MAX_UNPACKED_BYTES:
        raise InputError(
            f"The file unpacks to more than {limits.MAX_UNPACKED_BYTES / 1024**2:,.0f} MB, which is the limit. "
            "Keep only the columns that are needed, or save it as Parquet."
        )
