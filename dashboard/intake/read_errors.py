"""Errors and size checks shared by the file readers."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from dashboard.errors import InputError
from dashboard.findings import Remedy
from dashboard.intake import limits
from dashboard.messages import Flag
from dashboard.settings.values import SourceKey, SourceOption

ASK = "ask"
"""As a value of `Reading.encoding` or `Reading.join_on`, it raises a question in place of a default."""
_KEEP_FEWER_COLUMNS = "Keep only the ground truth, the predictions and the columns to group by."


class AmbiguousFileError(InputError):
    """The file can be read in several ways, and the user must choose a value for `Reading.<field>`.

    `candidates` maps each value to its label, and `previews` may map it to a short description of the result.
    """

    def __init__(
        self,
        cause: str,
        advice: str,
        field: SourceKey,
        candidates: Mapping[str, str],
        previews: Mapping[str, str] | None = None,
        options: Sequence[Flag] = (),
    ) -> None:
        super().__init__(cause, advice, *(options or [Flag(f"--{field.replace('_', '-')}")]))
        self.field, self.candidates, self.source = field, candidates, ""
        self.previews = previews or {}

    @property
    def answers(self) -> list[Remedy]:
        """One remedy per candidate. Each applies only to the source that raised the question."""
        return [
            replace(
                remedy_for_source(self.source, self.field, value, label), preview=self.previews.get(value, "")
            )
            for value, label in self.candidates.items()
        ]


def remedy_for_source(source: str, field: SourceKey, value: str, label: str) -> Remedy:
    """Return a remedy that sets a reading option for one source."""
    return Remedy(label, "--read", (SourceOption(source, field, value),))


@contextmanager
def attribute_errors_to(source: str, *, is_one_of_several: bool = True) -> Iterator[None]:
    """Attribute any error to this source, so that the answer to a question applies only to it."""
    try:
        yield
    except InputError as error:
        if isinstance(error, AmbiguousFileError) and not error.source:
            error.source = source
            if is_one_of_several:
                error.options = (Flag("--read", str(SourceOption(source, error.field, "…"))),)
        if is_one_of_several and not error.has_source:
            error.name_source(source)
        raise


def check_shape(rows: int, columns: int) -> None:
    if columns > limits.MAX_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns, which exceeds the limit of {limits.MAX_COLUMNS:,}.",
            _KEEP_FEWER_COLUMNS,
        )
    if rows > limits.MAX_ROWS:
        raise InputError(
            f"The table exceeds the limit of {limits.MAX_ROWS:,} rows.",
            "Group the rows by label and score, and add a count column.",
        )
    if rows * columns > limits.MAX_CELLS:
        raise InputError(f"The table exceeds the limit of {limits.MAX_CELLS:,} cells.", _KEEP_FEWER_COLUMNS)


def check_uncompressed_size(size: int) -> None:
    if size > limits.MAX_UNCOMPRESSED_BYTES:
        raise InputError(
            f"The uncompressed file exceeds the limit of {limits.MAX_UNCOMPRESSED_BYTES / 1024**2:,.0f} MB.",
            "Keep only the rows and columns that you need.",
        )


def check_depth(depth: int) -> None:
    if depth > limits.MAX_JSON_DEPTH:
        raise InputError(
            f"The data exceeds the nesting limit of {limits.MAX_JSON_DEPTH} levels.",
            "Save it as one flat record per row.",
        )


class NoRowsError(InputError):
    """A file has no rows. This is an error for a single file, but normal for one partition of a folder."""


def empty_file_error() -> NoRowsError:
    return NoRowsError("The file is empty.", "Choose a file with one row per prediction.")


def header_only_error() -> NoRowsError:
    return NoRowsError("The file has a header but no rows.", "Add one row per prediction.")


def cell_count_error(cause: str) -> InputError:
    return InputError(
        cause, "Quote any cells that contain the delimiter, or choose another delimiter.", "--delimiter"
    )


def not_a_table_error(file_type: str) -> InputError:
    return InputError(
        f"The file is {file_type}, not a table.", "Save the predictions as CSV, Excel, Parquet or JSON."
    )


@contextmanager
def report_corrupt(file_type: str) -> Iterator[None]:
    """Convert any exception from a third-party reader into an error about a corrupt file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"The {file_type} is corrupt or truncated.", "Save or download it again.") from error
