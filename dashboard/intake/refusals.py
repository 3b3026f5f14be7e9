"""The refusals that several readers share."""

from collections.abc import Sequence

from dashboard.errors import InputError
from dashboard.intake import limits
from dashboard.phrases import quoted


class Ambiguous(InputError):
    """The file can be read in several ways. Setting `Reading.<field>` to one of `candidates` settles it."""

    def __init__(self, message: str, field: str, candidates: Sequence[str | bool]) -> None:
        super().__init__(message)
        self.field = field
        self.candidates = tuple(candidates)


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
            f"The file unpacks to more than {limits.MAX_UNPACKED_BYTES / 1024**2:,.0f} MB, "
            "which is the limit. Keep only the columns that are needed, or save it as Parquet."
        )


def check_depth(depth: int) -> None:
    if depth > limits.MAX_JSON_DEPTH:
        raise InputError(
            f"The data is nested more than {limits.MAX_JSON_DEPTH} levels deep, which is the limit. "
            "Save it as one flat record for each row."
        )


class NoRows(InputError):
    """Nothing to read. That is an error in a file, but usual in one part of a folder."""


def empty_file() -> NoRows:
    return NoRows("The file is empty. Choose a file with a row for each prediction.")


def header_only() -> NoRows:
    return NoRows("The file has a header but no rows. Add a row for each prediction.")


def not_a_table(what: str) -> InputError:
    return InputError(
        f"The file is {what}, not a table. Save the predictions as CSV, Excel, Parquet or JSON."
    )


def damaged(what: str) -> InputError:
    return InputError(f"The {what} is damaged or cut short, and cannot be read. Save or download it again.")


def choose(what: str, names: Sequence[str], wanted: str | None) -> str:
    """The sheet or member that the user named, or the only one."""
    if wanted is None:
        if len(names) == 1:
            return names[0]
        message = f"The file has several {what}s that could hold the predictions: {quoted(names, 10)}."
    else:
        for same in (str, lambda name: name.strip().casefold(), lambda name: name.rpartition("/")[2]):
            if len(found := [name for name in names if same(name) == same(wanted)]) == 1:
                return found[0]
        message = f"The file has no {what} named {quoted([wanted])}. It has {quoted(names, 10)}."
    raise Ambiguous(f"{message} Choose one (--sheet).", "sheet", names)
