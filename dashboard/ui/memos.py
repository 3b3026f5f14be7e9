"""A file's settings as the browser keeps them: with its name and its headers, but with none of its rows."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

from dashboard.intake.predictions import Predictions
from dashboard.intake.source import DataSource
from dashboard.settings import Settings
from dashboard.settings.file import dump_settings, parse_settings


@dataclass(frozen=True)
class Memo:
    files: tuple[str, ...]
    size: int
    sample: str | None
    columns: tuple[str, ...]
    positive: str | None
    settings: Settings

    @classmethod
    def of(cls, source: DataSource, predictions: Predictions, settings: Settings) -> Self:
        files, columns = tuple(file.name for file in source.files), tuple(predictions.table.columns)
        return cls(files, source.size, source.sample, columns, predictions.positive_class, settings)

    @property
    def name(self) -> str:
        return " + ".join(self.files)

    def names(self, source: DataSource) -> bool:
        return self.sample == source.sample and {*self.files} == {file.name for file in source.files}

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


def parse_memos(stored: Iterable[Any]) -> list[Memo]:
    """Without any that is damaged, or comes from a later release."""
    memos = []
    for each in stored:
        with suppress(ValueError, TypeError, KeyError, AttributeError):
            files, columns = (tuple(map(str, each[key])) for key in ("files", "columns"))
            sample, positive = (each[key] and str(each[key]) for key in ("sample", "positive"))
            settings = parse_settings(each["settings"].encode())
            memos.append(Memo(files, int(each["size"]), sample, columns, positive, settings))
    return memos
