"""An `Evaluation`, and the record of its `Task`. Each names the other, so the two share a module."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, TypeVar

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.blocks import Block
from dashboard.errors import InputError
from dashboard.evaluation.cache import cached_latest, cached_up_to
from dashboard.evaluation.intervals import Evidence, intervals_of
from dashboard.evaluation.story import Story
from dashboard.evaluation.verdicts import Yardstick
from dashboard.findings import Finding
from dashboard.intake import against_rest
from dashboard.intake.predictions import Model, Predictions
from dashboard.progress import Progress, silent, step_of
from dashboard.settings import Option, Settings, Threshold, Wording
from dashboard.settings.names import as_filed, other_name, to_filed
from metrics.catalogue import CATALOGUE, Metric, TaskName, for_task
from metrics.counts import Counts
from metrics.ranking import Ranking
from metrics.uncertainty import Interval
from metrics.undefined import Undefined

S = TypeVar("S")
Topic = Literal["result", "cautions", "costs", "intervals"]
"""What findings are about: how the numbers came about, how far to trust them, the costs, the intervals."""
LARGE_FILE = 100_000
NO_COLUMNS = "the file lacks the columns that it needs"


@dataclass(frozen=True, kw_only=True, eq=False)
class Task:
    """What one kind of problem can do. A page asks for an ability, and None means that the task lacks it."""

    name: TaskName
    row_nouns: tuple[str, str]
    """What one row and several rows are called, unless the presenter names them."""
    compare_by: tuple[str, ...]
    """The metrics that a verdict between models rests on, the best first."""
    judge_groups_by: tuple[str, ...]
    """Those that a group's size and class shares move least, the best first."""
    flags: tuple[Option[str], ...]
    """Its own options that the command offers."""
    prepare: Callable[[Predictions, Settings], Predictions] | None
    """The rows that its own options leave."""
    summaries: Callable[[Evaluation], Mapping[type, Summary]]
    """What this model's columns reduce to. They settle which metrics it has."""
    findings: Mapping[Topic, Callable[[Evaluation], Iterable[Finding]]]
    details: Callable[[Evaluation], dict[str, Any]]
    """More keys for the model's JSON."""
    explore: Callable[[Evaluation], list[Block]]
    mistakes: Callable[[Evaluation], list[Block]]
    """The rows that it gets wrong."""
    main_mistake: Callable[[Evaluation], str] | None
    story: Callable[[Evaluation], Story]
    yardstick: Callable[[Evaluation], Yardstick]
    """The result beside doing without the model."""
    thresholds: Callable[[Evaluation], OperatingPoint] | None
    """For a yes-or-no decision, with `Counts` and a `Ranking` among its summaries."""
    calibration: Callable[[Evaluation], Forecast] | None
    one_vs_rest: OneVsRest | None
    script: Callable[[Evaluation], Script] | None
    """scikit-learn code that gives the same numbers."""
    run_models: Callable[[Evaluation, Sequence[str], Progress], None] | None
    """Runs the pretrained models behind the chosen metrics, and may download those behind these keys."""


@dataclass(frozen=True)
class Summary:
    """One way to reduce a model's rows, such as to `Counts`. The catalogue's metrics are functions of it."""

    make: Callable[[Evaluation], Any]
    evidence: Callable[[Evaluation], Evidence]
    """The rows behind it, for intervals, tests and groups."""
    fixed: bool
    """No setting changes it, so its metrics are worked out once."""


@dataclass(frozen=True)
class OperatingPoint:
    """A finite threshold, and anything that must be said about how it came about."""

    threshold: float
    finding: Finding | None = None
    review_from: float | None = None
    """The lower edge of the review band, if there is one. It is never above the threshold."""


@dataclass(frozen=True)
class OneVsRest:
    one: str
    many: str
    """What one of the classes is called, and what several are."""
    picker: str
    threshold: Callable[[Evaluation, int], float | None] | None
    """That of the class at this position, where the task's own decisions come from thresholds."""


@dataclass(frozen=True)
class Forecast:
    """Probabilities to check against what happened, and the words for doing so."""

    evaluation: Evaluation
    title: str
    axes: tuple[str, str]
    subject: str
    """Such as "The probabilities"."""
    outcome: str
    """Completes "Where it says 40%, ... 20% of the time"."""
    too_high: str
    too_low: str
    """Each follows the subject."""
    brier: str
    """The key of its Brier score."""
    brier_without_skill: float
    searched: int = 1
    """The number of labels of which this is the worst."""


@dataclass(frozen=True)
class Script:
    text: str
    file_name: str
    """What it reads."""
    columns: Callable[[], Mapping[str, np.ndarray]] | None
    """Those of that file, where it is not the user's own."""


@dataclass(frozen=True, eq=False)
class Evaluation:
    """One model, on these rows, under these settings. It keeps no result itself, so it is cheap to make."""

    tasks: Mapping[TaskName, Task] = field(repr=False)
    """All of them, since one class against the rest is a task of another kind."""
    predictions: Predictions
    model: Model
    settings: Settings

    @property
    def task(self) -> Task:
        return self.tasks[self.predictions.task]

    # The same, but for one thing.

    def with_settings(self, settings: Settings) -> Self:
        return replace(self, settings=settings)

    def with_metrics(self, keys: tuple[str, ...] | None) -> Self:
        return self.with_settings(replace(self.settings, metrics=keys))

    def with_threshold(self, value: float | str | None) -> Self:
        return self.with_settings(self.set_threshold(self.settings, value))

    def with_predictions(self, predictions: Predictions) -> Self:
        return replace(self, predictions=predictions, model=predictions.model(self.model.name))

    def for_model(self, name: str) -> Self:
        return replace(self, model=self.predictions.model(name))

    def for_each_model(self) -> list[Self]:
        return [replace(self, model=model) for model in self.predictions.models]

    def for_class(self, name: str) -> Self:
        """One class against the rest. It starts from the threshold that it has among them."""
        alone, rest = self.with_predictions(_against_rest(self.predictions, name)), self.task.one_vs_rest
        if rest and rest.threshold and alone.chosen_threshold is None:
            return alone.with_threshold(rest.threshold(self, self.classes.index(alone.classes[1])))
        return alone

    @property
    def opened(self) -> Self:
        """The class that the user has opened, against the rest; or else all of them."""
        return self if self.opened_class is None else self.for_class(self.opened_class)

    @property
    def as_filed(self) -> Self:
        """Without any display names, for code that must run on the file."""
        if (filed := self.predictions.filed) is None:
            return self
        names, settings = to_filed(self.settings), replace(as_filed(self.settings), names=())
        model, label = other_name(names, "model", self.model.name), self.predictions.label
        whole = replace(self, predictions=filed, model=filed.model(model), settings=settings)
        return whole if label is None else whole.for_class(names.get(("class", label), label))

    @property
    def tuner(self) -> Self:
        """On the rows that choose the threshold: the tuning rows, or else these."""
        return self if self.predictions.tuning is None else self.with_predictions(self.predictions.tuning)

    @property
    def own_settings(self) -> Settings:
        """The settings without the filters and the tuning rows that the defaults added."""
        if (defaults := self.predictions.default_rows) is None:
            return self.settings
        tune_on = None if defaults.tune_on else self.settings.tune_on
        filters = tuple(kept for kept in self.settings.filters if kept not in defaults.filters)
        return replace(self.settings, filters=filters, tune_on=tune_on)

    def for_group(self, rows: np.ndarray) -> Self:
        return self.on_rows(self.predictions.take(rows))

    def on_rows(self, predictions: Predictions) -> Self:
        """Other rows of the same file, at these thresholds: a rule is not computed again."""
        group, rest = self.with_predictions(predictions), self.task.one_vs_rest
        if rest and rest.threshold:
            for at, name in enumerate(self.classes):
                kept = group.settings.with_threshold(self.model.name, name, rest.threshold(self, at))
                group = group.with_settings(kept)
        return group.with_threshold(self.threshold) if self.has_threshold else group

    # The data.

    @property
    def classes(self) -> tuple[str, ...]:
        return self.predictions.classes

    @property
    def opened_class(self) -> str | None:
        return self.settings.label if self.task.one_vs_rest and self.settings.label in self.classes else None

    @property
    def is_large(self) -> bool:
        """Whether a test on these rows takes long enough that the rest of a page should not wait for it."""
        return self.predictions.truth.size > LARGE_FILE

    @property
    def has_scores(self) -> bool:
        return self.model.scores is not None

    @property
    def scores(self) -> np.ndarray:
        if self.model.scores is None:
            raise InputError(f"'{self.model.name}' has no scores. Choose their column on the Data page.")
        return self.model.scores

    @property
    def predicted(self) -> np.ndarray:
        if self.model.predicted is None:
            raise InputError(f"'{self.model.name}' has no predictions. Choose their column on the Data page.")
        return self.model.predicted

    @property
    def scores_or_labels(self) -> np.ndarray:
        """For two classes. Labels alone count as scores of 0 and 1."""
        return self.scores if self.has_scores else self.predicted.astype(np.float64)

    @property
    def table_rows(self) -> np.ndarray:
        """Where each row stands in the file's table. Stacked models each have rows of their own."""
        return self.predictions.on_rows_of(self.model).rows

    def row_numbers(self, rows: np.ndarray) -> np.ndarray:
        """What the file calls these rows."""
        return self.predictions.table.row_numbers(self.table_rows[rows])

    @property
    def colour(self) -> str:
        return theme.series(self.predictions.models.index(self.model))

    @property
    def wording(self) -> Wording:
        """The presenter's words, with neutral ones where there are none."""
        given, positive = self.settings.wording, self.predictions.positive_class
        is_plain = positive is not None and positive.casefold() in ("1", "+1", "true", "positive", "pos")
        neutral = {
            "title": "How good is the model?",
            "rows": self.task.row_nouns[1],
            "row": self.task.row_nouns[0],
            "positive": "" if positive is None else "are positive" if is_plain else f"are “{positive}”",
            "flag": "",
        }
        words: dict[str, Any] = {name: getattr(given, name).strip() or neutral[name] for name in neutral}
        return replace(given, **words)

    def independent(self, rows: str = "rows") -> str:
        """Completes "There are too few ...": the rows or, where some belong together, their units."""
        unit = self.settings.roles.unit or self.predictions.roles.unit
        return rows if self.predictions.unit is None else f"different values of “{unit}”"

    def counted(self, rows: float) -> str:
        """Write a number of rows with the presenter's noun. One row needs no singular of it."""
        given = self.settings.wording
        if rows == 1 and given.rows.strip() and not given.row.strip():
            return f"1 of the {self.wording.rows}"
        return formatting.counted(rows, self.wording.row, self.wording.rows)

    # The metrics.

    @property
    def summaries(self) -> Mapping[type, Summary]:
        return self.task.summaries(self)

    def summary(self, kind: type[S]) -> S:
        return self.summaries[kind].make(self)

    def evidence(self, kind: type) -> Evidence:
        return self.summaries[kind].evidence(self)

    def kind_of(self, metric: Metric) -> type | None:
        """The summary that gives this metric here."""
        return next(filter(self.summaries.__contains__, metric.reads), None)

    def follows_settings(self, metric: Metric) -> bool:
        """Whether a setting, such as the threshold, can change it."""
        return (kind := self.kind_of(metric)) is not None and not self.summaries[kind].fixed

    def by_summary(self, keys: Iterable[str]) -> dict[type, tuple[Metric, ...]]:
        """The metrics that each summary gives. One that none gives is left out."""
        grouped: dict[type, tuple[Metric, ...]] = {}
        for key in sorted(set(keys)):
            if kind := self.kind_of(CATALOGUE[key]):
                grouped[kind] = (*grouped.get(kind, ()), CATALOGUE[key])
        return grouped

    @property
    def offered(self) -> dict[str, Metric]:
        """By key, the metrics that this model's columns allow."""
        kinds = self.summaries.keys()
        return {metric.key: metric for metric in for_task(self.task.name) if kinds & metric.reads.keys()}

    @property
    def chosen(self) -> dict[str, Metric]:
        """By key, the metrics that the user picked, in that order, or else the task's short list."""
        offered = self.offered
        if self.settings.metrics is None:
            return {key: metric for key, metric in offered.items() if self.task.name in metric.headline}
        return {key: offered[key] for key in self.settings.metrics if key in offered}

    def value(self, key: str) -> float:
        if (kind := self.kind_of(CATALOGUE[key])) is None:
            return Undefined(NO_COLUMNS)
        return (_fixed_value if self.summaries[kind].fixed else _value)(self, kind, key)

    def values(self, keys: Iterable[str]) -> dict[str, float]:
        return {key: self.value(key) for key in keys}

    def intervals(self, keys: Iterable[str], progress: Progress = silent) -> dict[str, Interval]:
        """The 95% intervals by key. One is false where there is none, and its `reason` says why."""
        found = dict.fromkeys(keys, Interval.absent(NO_COLUMNS))
        grouped = self.by_summary(found)
        for step, (kind, metrics) in enumerate(grouped.items()):
            told = step_of(progress, step, len(grouped), "Working out the intervals")
            found |= intervals_of(self.predictions, self.evidence(kind), metrics, progress=told)
        return found

    # The threshold, for a task that has one.

    @property
    def has_threshold(self) -> bool:
        return self.task.thresholds is not None and self.has_scores

    @property
    def chosen_threshold(self) -> float | str | None:
        """The user's number or rule."""
        return self.settings.threshold_for(self.model.name, self.predictions.label)

    @property
    def decision(self) -> Threshold | None:
        """That, with what else is known of it."""
        return self.settings.chosen_for(self.model.name, self.predictions.label)

    def set_threshold(self, settings: Settings, value: float | str | None) -> Settings:
        """What a control for this model's threshold does."""
        value = value if isinstance(value, str | None) else float(value)
        return settings.with_threshold(self.model.name, self.predictions.label, value)

    @property
    def operating_point(self) -> OperatingPoint:
        if self.task.thresholds is None:
            raise InputError(f"A {self.task.name} task has no single threshold.")
        return self.task.thresholds(self)

    @property
    def threshold(self) -> float:
        return self.operating_point.threshold

    @property
    def review_from(self) -> float | None:
        return self.operating_point.review_from if self.has_scores else None

    @property
    def ranking(self) -> Ranking:
        return self.summary(Ranking)

    @property
    def counts(self) -> Counts:
        return self.summary(Counts)

    # What the user should know.

    def findings_on(self, *topics: Topic) -> list[Finding]:
        finders = (self.task.findings[topic] for topic in topics if topic in self.task.findings)
        return [finding for find in finders for finding in find(self)]

    @property
    def findings(self) -> list[Finding]:
        """On the data, and then on this model. Whoever shows intervals adds those on "intervals"."""
        return [*self.predictions.findings, *self.findings_on("result", "cautions", "costs")]


def _value(evaluation: Evaluation, kind: type, key: str) -> float:
    return CATALOGUE[key].reads[kind](evaluation.summary(kind))


_fixed_value = cached_up_to(4096)(_value)
_against_rest = cached_latest(against_rest)
