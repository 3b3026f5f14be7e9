"""The source of the data: uploads, paths, a sample, or the four counts of a confusion matrix."""

from dataclasses import dataclass, replace
from pathlib import Path

from dashboard.errors import InputError
from dashboard.intake.headers import unique_name
from dashboard.intake.reading import File
from dashboard.settings import Roles, Settings


@dataclass(frozen=True, eq=False)
class DataSource:
    """One file, or several files to be joined. Their names are unique."""

    files: tuple[File, ...] = ()
    sample: str | None = None

    @property
    def name(self) -> str:
        return " + ".join(file.name for file in self.files)

    @property
    def size(self) -> int:
        """The number of bytes held in memory."""
        return sum(len(file.content) for file in self.files if isinstance(file.content, bytes))

    def shares_a_file(self, other: "DataSource | None") -> bool:
        return other is not None and not {*self.files}.isdisjoint(other.files)

    def with_files(self, *added: File) -> "DataSource":
        files = [*self.files]
        for file in added:
            name = unique_name(file.name, [existing.name for existing in files])
            files.append(file if name == file.name else replace(file, name=name))
        return DataSource(tuple(files))

    def without(self, name: str) -> "DataSource":
        return DataSource(tuple(file for file in self.files if file.name != name))


def from_paths(*paths: Path) -> DataSource:
    # A pipe can be read only once.
    files = (
        File(path.absolute().name, path.read_bytes() if path.is_fifo() or path.is_char_device() else path)
        for path in paths
    )
    return DataSource().with_files(*files)


def from_counts(tp: int, fp: int, fn: int, tn: int) -> tuple[DataSource, Settings]:
    """Represent a binary confusion matrix as four rows with a count column."""
    if not tp + fp + fn + tn:
        raise InputError("All four counts are 0.", "Enter at least one count above 0.")
    yes, no = "positive", "negative"
    text = f"truth,predicted,count\n{yes},{yes},{tp}\n{no},{yes},{fp}\n{yes},{no},{fn}\n{no},{no},{tn}\n"
    roles = Roles("binary", ("truth",), ("predicted",), (), positive=yes, count="count")
    return DataSource((File("Typed counts", text.encode()),)), Settings(roles=roles)
