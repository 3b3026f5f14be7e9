"""The checked predictions that everything after intake reads."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from dashboard.findings import Finding
from dashboard.intake.table import DataTable
from dashboard.settings import Filter, Roles
from metrics.catalogue.record import TaskName


@dataclass(frozen=True)
class Reason:
    """What was chosen for one field of `Roles`, and why. For the task and the positive class, see `Roles`."""

    role: Literal["task", "truth", "predicted", "scores", "positive", "weight", "count", "unit"]
    columns: tuple[str, ...]
    text: str


@dataclass(frozen=True, eq=False)
class LeftOut:
    """Rows of the table (positions from 0) that were not used, and why."""

    reason: str
    rows: np.ndarray


@dataclass(frozen=True, eq=False)
class Incomplete:
    """Rows of the table (positions from 0) that lack a value. Unlike `LeftOut`, they follow the filters."""

    reason: str
    """Completes "rows have", as in "no score in 'p'"."""
    rows: np.ndarray
    lacks: Literal["label", "weight", "class", "prediction"]
    """The truth; a weight or a count; a predicted class; or any other prediction."""

    @property
    def is_unpredicted(self) -> bool:
        return self.lacks in ("class", "prediction")


@dataclass(frozen=True, eq=False)
class Model:
    """One model's output. `predicted` has the form of the truth; a text model's is one text a row."""

    name: str
    predicted: np.ndarray | None = None
    scores: np.ndarray | None = None
    """float64. Binary: one a row, higher for the positive class. Else a column for each of `classes`."""
    clusters: tuple[str, ...] = ()
    """Clustering: the names behind the codes in `predicted`."""
    token_logprobs: np.ndarray | None = None
    """Text: an array of natural logs for each row."""
    token_loss: np.ndarray | None = None
    """Text: two columns, each row's summed loss in nats and its number of tokens."""
    rows: np.ndarray | None = None
    """Where each prediction stands in the table, if the models have rows of their own."""
    grouped: np.ndarray | None = None
    """Where an engine has grouped the scores, each is a lower stop. This has each line's `upper` stop, its
    `mean` score, and its mean `brier` and `log_loss`."""
    label_column: str | None = None
    """Binary: the column of `predicted`, which names those labels if they become a model of their own."""
    is_separated: bool = False
    """Binary: these labels came with scores that do not reproduce them, and which are another model now."""
    unanswered: np.ndarray | None = None
    """Binary: a mask of the rows whose predicted label is blank, if there are any."""
    percent: bool = False
    """The scores are percentages, or their negatives."""

    def take(self, rows: np.ndarray) -> Self:
        arrays: dict[str, Any] = {k: v[rows] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **arrays)


@dataclass(frozen=True, eq=False)
class RunLayout:
    """The columns that say which data set, method and run each row is from."""

    dataset: str | None
    method: str | None
    seeds: tuple[str, ...]
    """Those that tell apart runs that may hold the same cases."""
    folds: tuple[str, ...]
    """Those that share the cases out."""
    predictions: "Predictions"
    """Every row, before any models that are stacked in rows were lined up."""
    conditions: tuple[str, ...] = ()
    """Further settings of the experiment, such as a training ratio. Each makes a data set of its own."""

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(filter(None, [self.dataset, *self.conditions, self.method, *self.seeds, *self.folds]))

    @property
    def run_columns(self) -> tuple[str, ...]:
        """The columns that separate whole runs. The folds of one run are pooled."""
        return tuple(name for name in self.columns if name not in self.folds)

    @cached_property
    def values(self) -> dict[str, list[str]]:
        rows = self.predictions
        if rows.table.tuning:  # A file of tuning rows holds no run, and may lack these columns.
            rows = rows.take(~rows.table.is_tuning(rows.rows))
        return {name: rows.values_of(name) for name in self.columns}


@dataclass(frozen=True)
class SplitColumn:
    """The column that assigns rows to the training, validation and test sets, with its values for each."""

    name: str
    training: tuple[str, ...]
    validation: tuple[str, ...]
    test: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class DefaultRows:
    """What the defaults added to the user's choice of rows."""

    loaded: "Predictions"
    """All the rows, from which these were selected."""
    filters: tuple[Filter, ...]
    tune_on: Filter | None


@dataclass(frozen=True, eq=False)
class Predictions:
    """Truth and predictions, row for row, with nothing missing.

    | task                   | truth                                             |
    | ---------------------- | ------------------------------------------------- |
    | binary                 | bool; `classes` is (negative, positive)           |
    | multiclass, clustering | integer codes into `classes`                      |
    | multilabel             | bool, with a column for each of `classes`         |
    | regression             | float64                                           |
    | text                   | objects: each row's tuple of references, maybe () |
    """

    task: TaskName
    truth: np.ndarray
    models: tuple[Model, ...]
    table: DataTable
    rows: np.ndarray
    """Where each row stands in `table`."""
    roles: Roles
    """The roles as they were settled, with nothing left to find."""
    classes: tuple[str, ...] = ()
    weight: np.ndarray | None = None
    count: np.ndarray | None = None
    label: str | None = None
    """Set where this is one class of a larger problem against the rest."""
    slices: tuple[str, ...] = ()
    """Columns to group the rows by, the likeliest first."""
    findings: tuple[Finding, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    reasons: tuple[Reason, ...] = ()
    stacked_by: tuple[str, ...] = ()
    """The columns that name the models, where each has rows of its own."""
    tuning: "Predictions | None" = None
    """Other rows, on which rules choose their thresholds."""
    unit: np.ndarray | None = None
    """A number from 0 for each row. Rows with the same one are not independent."""
    possible_units: tuple[str, ...] = ()
    """Ids that repeat, until the user has said what the unit is."""
    experiment: RunLayout | None = None
    asked: Roles = field(default_factory=Roles)
    """The roles that the user fixed. The rest of `roles` are defaults."""
    incomplete: tuple[Incomplete, ...] = ()
    no_answer: int | None = None
    """Multiclass: the position in `classes` that stands for a missing prediction counted as an error."""
    positive_is_a_guess: bool = False
    """Nothing in the file says which class the scores are for, so the rarer class was taken."""
    split: SplitColumn | None = None
    possible_split: SplitColumn | None = None
    """A column that reads like a split but may be a feature, and so is only offered."""
    quantile_column: str | None = None
    """Set where a forecast has a row for each quantile."""
    default_rows: DefaultRows | None = None
    filed: "Predictions | None" = None
    """Where these have display names: the same under the file's own."""
    cache: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)
    """Results worked out from these rows. They live and die with them, so no other visitor can get them."""

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def row_count(self) -> int:
        """The rows of the user's table that are in use, whatever a count column says of them."""
        return self.table.rows_in(self.rows)

    @property
    def sample_weight(self) -> np.ndarray | None:
        """What each row weighs in a metric: its weight times its count."""
        if self.weight is None or self.count is None:
            return self.count if self.weight is None else self.weight
        return self.weight * self.count

    @property
    def positive_class(self) -> str | None:
        return self.classes[1] if self.task == "binary" else None

    @property
    def size(self) -> float:
        return self.size_of(slice(None))

    def size_of(self, rows: np.ndarray | slice) -> float:
        """How many rows these stand for: each as many as its count, whatever it weighs."""
        return len(self.rows[rows]) if self.count is None else float(self.count[rows].sum())

    @property
    def dropped(self) -> int:
        """How many rows were left out in all: while the files were read, and for what they lack."""
        return self.table.dropped + sum(self.table.rows_in(each.rows) for each in self.left_out)

    def size_in_table(self, rows: np.ndarray) -> int:
        """How many cases these rows of the table stand for, whether or not they are in use."""
        if self.count is None or not self.roles.count:
            return len(rows)
        return int(np.nansum(self.table.columns[self.roles.count].numbers().values[rows]))

    @property
    def unpredicted(self) -> int:
        """How many labelled cases have no prediction."""
        return sum(self.size_in_table(gap.rows) for gap in self.incomplete if gap.is_unpredicted)

    @property
    def labelled(self) -> float:
        """How many cases have a truth: those that are scored, and those skipped for lack of a prediction."""
        return self.size if self.roles.missing == "wrong" else self.size + self.unpredicted

    def values_of(self, column: str) -> list[str]:
        """Those that these rows have, in the file's order. "" is an empty cell."""
        labels = self.table.columns[column].labels()
        first = np.full(len(labels.names) + 1, len(self))
        np.minimum.at(first, labels.codes[self.rows], np.arange(len(self)))
        names = (*labels.names, "")
        return [names[code] for code in np.argsort(first)[: np.count_nonzero(first < len(self))]]

    def finding(self, code: str) -> Finding | None:
        return next((each for each in self.findings if each.code == code), None)

    def with_findings(self, *more: Finding, replacing: Collection[str] = ()) -> Self:
        standing = (each for each in self.findings if each.code not in replacing)
        return replace(self, findings=(*standing, *more))

    def on_rows_of(self, model: Model) -> Self:
        """For listing rows of the file: with `rows` as this model's own, where the models are stacked."""
        return self if model.rows is None else replace(self, rows=model.rows)

    def model(self, name: str | None) -> Model:
        """The model of that name, or the first."""
        return next((model for model in self.models if model.name == name), self.models[0])

    def take(self, rows: np.ndarray) -> Self:
        """The same problem on some of the rows, given as positions or as a mask."""
        return replace(
            self,
            truth=self.truth[rows],
            models=tuple(model.take(rows) for model in self.models),
            rows=self.rows[rows],
            weight=None if self.weight is None else self.weight[rows],
            count=None if self.count is None else self.count[rows],
            unit=None if self.unit is None else self.unit[rows],
        )
