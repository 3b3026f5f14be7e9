"""The refusals that several readers share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from dashboard.errors import InputError
from dashboard.findings import Remedy
from dashboard.intake import limits
from dashboard.settings.values import OwnKey, SourceOption

ASK = "ask"
"""As a value of `Reading.encoding` or `Reading.join_on`, it raises a question in place of a default."""
_FOR_ONE = "--read"
_FEWER = "Keep only the truth, the predictions and the columns to slice by."


class Ambiguous(InputError):
    """The file can be read in several ways. `candidates` are values of `Reading.<field>`, with words.

    `previews` has the same keys, and says briefly what each choice would give. It may be empty.
    """

    def __init__(
        self,
        message: str,
        field: OwnKey,
        candidates: Mapping[str, str],
        previews: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.field, self.candidates, self.source = field, candidates, ""
        self.previews = previews or {}
        flag = field.replace("_", "-")
        self.option = f"--{flag} or --no-{flag}" if field == "header" else f"--{flag}"

    def __str__(self) -> str:
        return f"{self.message} ({self.option})."

    @property
    def answers(self) -> list[Remedy]:
        """Each for the source that raised the question, and for no other."""
        return [
            replace(for_source(self.source, self.field, value, label), preview=self.previews.get(value, ""))
            for value, label in self.candidates.items()
        ]


def for_source(source: str, field: OwnKey, value: str, label: str) -> Remedy:
    """Return a remedy that sets a reading option for one source."""
    return Remedy(label, _FOR_ONE, (SourceOption(source, field, value),))


@contextmanager
def asking_about(source: str, *, among_several: bool = True) -> Iterator[None]:
    """A refusal says which source it is about, and a question is answered for that source alone."""
    try:
        yield
    except InputError as error:
        if isinstance(error, Ambiguous) and not error.source:
            error.source = source
            error.option = f"{_FOR_ONE} {source}:{error.field}=…" if among_several else error.option
        if among_several and not error.names_a_source:
            error.name_source(source)
        raise


def check_shape(rows: int, columns: int) -> None:
    if columns > limits.MAX_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns, and the limit is {limits.MAX_COLUMNS:,}. {_FEWER}"
        )
    if rows > limits.MAX_ROWS:
        raise InputError(
            f"The table has more than {limits.MAX_ROWS:,} rows, which is the limit. "
            "Group the rows by label and score, and add a count column."
        )
    if rows * columns > limits.MAX_CELLS:
        raise InputError(f"The table has more than {limits.MAX_CELLS:,} cells, which is the limit. {_FEWER}")


def check_unpacked(size: int) -> None:
    if size > limits.MAX_UNPACKED_BYTES:
        raise InputError(
            f"The file unpacks to more than {limits.MAX_UNPACKED_BYTES / 1024**2:,.0f} MB, "
            "which is the limit. Keep only the rows and columns that are needed."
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


def header_only(subject: str = "The file") -> NoRows:
    return NoRows(f"{subject} has a header but no rows. Add a row for each prediction.")


def badly_cut(fault: str) -> InputError:
    remedy = "Put quotes round cells that hold the delimiter, or choose the right delimiter (--delimiter)."
    return InputError(f"{fault} {remedy}")


def not_a_table(what: str) -> InputError:
    return InputError(
        f"The file is {what}, not a table. Save the predictions as CSV, Excel, Parquet or JSON."
    )


@contextmanager
def refused_if_damaged(what: str) -> Iterator[None]:
    """Around a library's reader. Each has many ways of its own to report a broken file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"The {what} is damaged or cut short. Save or download it again.") from error
