"""Where the data comes from: uploads, paths, samples or four typed counts."""

import csv
import io
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path

from dashboard.errors import InputError
from dashboard.intake.reading import read_bytes, read_path
from dashboard.intake.table import DataTable
from dashboard.intake.tidy.joining import join
from dashboard.progress import Progress
from dashboard.settings import Reading, Roles, Settings

FILE_VARIABLE = "BREAKEVEN_FILE"
"""How `breakeven FILE` names its file to the app. Only whoever starts the app can set it."""


@dataclass(frozen=True, eq=False)
class File:
    name: str
    content: bytes | Path

    def read(self, reading: Reading, progress: Progress | None) -> DataTable:
        if isinstance(self.content, Path):
            return read_path(self.content, reading, progress)
        return read_bytes(self.content, self.name, reading, progress)


@dataclass(frozen=True, eq=False)
class DataSource:
    """One file, or several whose rows are matched on an id."""

    files: tuple[File, ...]
    sample: str | None = None

    @property
    def name(self) -> str:
        return " + ".join(file.name for file in self.files)

    def extends(self, other: "DataSource | None") -> bool:
        """Whether this is `other`, perhaps with more files joined to it."""
        return other is not None and self.files[: len(other.files)] == other.files

    def read(self, reading: Reading, progress: Progress | None = None) -> DataTable:
        # A sheet belongs to the first file; the other choices describe how the user's tools write.
        first, *others = self.files
        tables = (file.read(replace(reading, sheet=None), progress) for file in others)
        return reduce(
            lambda left, right: join(left, right, reading.join_on), tables, first.read(reading, progress)
        )


def from_paths(*paths: Path) -> DataSource:
    return DataSource(tuple(File(path.name, path) for path in paths))


def from_counts(tp: int, fp: int, fn: int, tn: int) -> tuple[DataSource, Settings]:
    """A confusion matrix as four rows with a count column."""
    if not tp + fp + fn + tn:
        raise InputError("All four counts are 0. Enter at least one row.")
    yes, no = "positive", "negative"
    text = io.StringIO()
    rows = [(yes, yes, tp), (no, yes, fp), (yes, no, fn), (no, no, tn)]
    csv.writer(text).writerows([("truth", "predicted", "count"), *rows])
    roles = Roles("binary", ("truth",), ("predicted",), (), positive=yes, count="count")
    return DataSource((File("Typed counts", text.getvalue().encode()),)), Settings(roles=roles)
