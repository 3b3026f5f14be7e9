"""A file's settings as stored in the browser, with its name and headers but none of its rows."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

from dashboard.evaluation.cache import cached
from dashboard.intake.predictions import Predictions
from dashboard.intake.source import DataSource
from dashboard.intake.table import DataTable
from dashboard.lessons.kit.class_options import without_class_options
from dashboard.settings import Settings
from dashboard.settings.file import dump_settings, parse_settings
from dashboard.ui.scales import ScoreScale, score_scale


@dataclass(frozen=True)
class Snapshot:
    files: tuple[str, ...]
    size: int
    sample: str | None
    columns: tuple[str, ...]
    positive: str | None
    settings: Settings
    digest: str = ""
    """The SHA-256 of the file. Like `scales`, it is empty in snapshots stored by earlier releases."""
    scales: tuple[ScoreScale, ...] = ()

    @classmethod
    def of(cls, source: DataSource, predictions: Predictions, settings: Settings) -> Self:
        files, columns = tuple(file.name for file in source.files), tuple(predictions.table.columns)
        positive, digest = predictions.positive_class, predictions.table.digest
        return cls(
            files, source.size, source.sample, columns, positive, settings, digest, _scales(predictions)
        )

    @property
    def name(self) -> str:
        return " + ".join(self.files)

    def has_same_names(self, source: DataSource) -> bool:
        return self.sample == source.sample and {*self.files} == {file.name for file in source.files}

    def difference_from(self, table: DataTable) -> str:
        """Return why these settings would mean something else on the table, or "" if they would not."""
        if {*self.columns} != {*table.columns}:
            return "different columns"
        if not all(scale.matches(score_scale(table, scale.column)) for scale in self.scales):
            return "scores on a different scale"
        return ""

    def in_order(self, source: DataSource) -> DataSource:
        """Sort the source's files into the stored order, which determines the models' names."""
        return replace(
            source, files=tuple(sorted(source.files, key=lambda file: self.files.index(file.name)))
        )

    @property
    def portable_settings(self) -> Settings:
        """The settings with the positive class made explicit.

        In another file a different class may be the minority, which would change what the costs mean.
        """
        return replace(self.settings, roles=replace(self.settings.roles, positive=self.positive))

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"settings": dump_settings(self.settings).decode()}


@cached
def _scales(predictions: Predictions) -> tuple[ScoreScale, ...]:
    table = predictions.table
    return tuple(score_scale(table, name) for name in predictions.roles.scores or () if name in table.columns)


def parse_snapshots(stored: Iterable[Any]) -> list[Snapshot]:
    """Parse stored snapshots, skipping any that are corrupt or come from a later release."""
    snapshots = []
    for entry in stored:
        with suppress(ValueError, TypeError, KeyError, AttributeError):
            files, columns = (tuple(map(str, entry[key])) for key in ("files", "columns"))
            sample, positive = (entry[key] and str(entry[key]) for key in ("sample", "positive"))
            size, digest = int(entry["size"]), str(entry.get("digest", ""))
            scales = tuple(
                ScoreScale(column, str(kind), int(magnitude))
                for column, kind, magnitude in entry.get("scales", ())
                if column in columns
            )
            settings = without_class_options(parse_settings(entry["settings"].encode()))
            snapshots.append(Snapshot(files, size, sample, columns, positive, settings, digest, scales))
    return snapshots
