"""Every choice that the user has made, as one frozen value. Controls write it; all else reads it."""

from dataclasses import dataclass, replace
from typing import Generic, Self, TypeVar

from dashboard.errors import InputError
from metrics.catalogue.record import Task
from metrics.money import Prices

Plain = str | float | bool
T = TypeVar("T", str, float, bool)


@dataclass(frozen=True)
class Reading:
    """How to turn the bytes into a table. None leaves it to be found from the file."""

    sheet: str | None = None
    """A workbook's sheet, or an archive's member."""
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    join_on: str | None = None
    """The id column that matches the rows of two files."""


@dataclass(frozen=True)
class Roles:
    """Which column is what. None leaves it to be found; an empty tuple means "no such column"."""

    task: Task | None = None
    truth: tuple[str, ...] | None = None
    """One column, or several for a column per label or for several reference texts."""
    predicted: tuple[str, ...] | None = None
    scores: tuple[str, ...] | None = None
    positive: str | None = None
    weight: str | None = None
    count: str | None = None
    flipped: tuple[str, ...] = ()
    """The models whose scores are turned round, because a low score means positive."""


@dataclass(frozen=True)
class Filter:
    """Keep the rows whose `column` is one of `values` or, for numbers and dates, from `low` to `high`."""

    column: str
    values: tuple[str, ...] = ()
    low: str | None = None
    high: str | None = None


@dataclass(frozen=True)
class Threshold:
    """One model's threshold, a number or a rule such as "f1"; for one class alone where `label` names it."""

    model: str
    label: str | None
    value: float | str


@dataclass(frozen=True)
class Wording:
    """The presenter's own words. An empty one falls back on a neutral word."""

    title: str = ""
    rows: str = ""
    positive: str = ""
    flag: str = ""
    currency: str = ""
    notes: str = ""


@dataclass(frozen=True)
class Scenario:
    """A named position of the live slider."""

    name: str
    value: float
    slider: str
    """Whose slider it is, since one model's threshold means nothing to another."""


@dataclass(frozen=True)
class Option(Generic[T]):
    """A small choice that belongs to one view, declared beside the code that reads it."""

    key: str
    default: T
    among: tuple[T, ...] = ()

    def apply(self, settings: "Settings", value: T) -> "Settings":
        """What a control for this option does."""
        return settings.set(self, value)


@dataclass(frozen=True)
class Settings:
    reading: Reading = Reading()
    roles: Roles = Roles()
    filters: tuple[Filter, ...] = ()
    """A row must pass them all."""
    metrics: tuple[str, ...] | None = None
    """Catalogue keys; None is the task's short list."""
    model: str | None = None
    """The model on show; None is the first."""
    label: str | None = None
    """The class or label that is opened against the rest."""
    threshold: float | str | None = None
    """The number or rule for every model that has none in `thresholds`."""
    thresholds: tuple[Threshold, ...] = ()
    costs: Prices | None = None
    wording: Wording = Wording()
    scenarios: tuple[Scenario, ...] = ()
    options: tuple[tuple[str, Plain], ...] = ()

    def filter_on(self, column: str) -> Filter:
        """The column's filter; where it has none, one that keeps every row."""
        return next((each for each in self.filters if each.column == column), Filter(column))

    def with_filter(self, kept: Filter) -> Self:
        """Replace the filter on that column, and leave those on the others. One with no condition goes."""
        others = tuple(each for each in self.filters if each.column != kept.column)
        return replace(self, filters=others if kept == Filter(kept.column) else (*others, kept))

    def threshold_for(self, model: str, label: str | None = None) -> float | str | None:
        """The label's own threshold, else the model's, else the one for every model."""
        chosen = {(each.model, each.label): each.value for each in self.thresholds}
        return chosen.get((model, label), chosen.get((model, None), self.threshold))

    def with_threshold(self, model: str, label: str | None, value: float | str | None) -> Self:
        """Set one threshold, or forget it with None."""
        others = tuple(each for each in self.thresholds if (each.model, each.label) != (model, label))
        return replace(
            self, thresholds=others if value is None else (*others, Threshold(model, label, value))
        )

    def get(self, option: Option[T]) -> T:
        value = dict(self.options).get(option.key, option.default)
        if type(value) is int:
            value = float(value)
        if not isinstance(value, type(option.default)) or (option.among and value not in option.among):
            raise InputError(f"The setting '{option.key}' cannot be {value!r}. Remove it from the settings.")
        return value

    def set(self, option: Option[T], value: T) -> Self:
        return replace(self, options=tuple(sorted({**dict(self.options), option.key: value}.items())))
