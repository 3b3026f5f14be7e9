"""A file's settings as the browser keeps them: with its name and its headers, but with none of its rows."""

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
class Memo:
    files: tuple[str, ...]
    size: int
    sample: str | None
    columns: tuple[str, ...]
    positive: str | None
    settings: Settings
    digest: str = ""
    """The SHA-256 of the bytes. Like `scales`, it is empty in what an earlier release stored."""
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

    def names(self, source: DataSource) -> bool:
        return self.sample == source.sample and {*self.files} == {file.name for file in source.files}

    def difference_from(self, table: DataTable) -> str:
        """Say why these settings would mean something else on the table, or return an empty string."""
        if {*self.columns} != {*table.columns}:
            return "different columns"
        if not all(scale.matches(score_scale(table, scale.column)) for scale in self.scales):
            return "scores on a different scale"
        return ""

    def in_order(self, source: DataSource) -> DataSource:
        """The order of the files decides what their models are called."""
        return replace(
            source, files=tuple(sorted(source.files, key=lambda file: self.files.index(file.name)))
        )

    @property
    def for_another_file(self) -> Settings:
        """There another class may be the rarer one, and the costs would change their meaning."""
        return replace(self.settings, roles=replace(self.settings.roles, positive=self.positive))

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"settings": dump_settings(self.settings).decode()}


@cached
def _scales(predictions: Predictions) -> tuple[ScoreScale, ...]:
    table = predictions.table
    return tuple(score_scale(table, name) for name in predictions.roles.scores or () if name in table.columns)


def parse_memos(stored: Iterable[Any]) -> list[Memo]:
    """Without any that is damaged, or comes from a later release."""
    memos = []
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
            memos.append(Memo(files, size, sample, columns, positive, settings, digest, scales))
    return memos
