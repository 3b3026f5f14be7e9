"""Which test suits the runs on one data set. That depends on which rows they share."""

import math
import statistics
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from dashboard.evaluation.core import Evaluation
from dashboard.evaluation.group_scores import evidence_for
from dashboard.evaluation.intervals import sampling_of
from dashboard.intake.roles.stacking import is_shuffled
from metrics.catalogue import Metric
from metrics.uncertainty import Difference
from metrics.uncertainty.pairs import metric_differences
from metrics.uncertainty.runs import corrected_t_test, resampled_t_test

SHARED = "The runs share one test set, so the test covers training noise only, not the choice of test rows."
BY_ID = "The runs split the same rows again, so the test resamples those rows by id as well."
FOLDS = "The folds share training rows, so the test has Nadeau and Bengio's correction."
UNKNOWN_SPLIT = (
    "No id shows which rows the runs share. The test has Nadeau and Bengio's correction, "
    "as if each run tested on half of the rows."
)
ON_ROWS = "Where there is one run, or runs do not vary, the test is over the rows and omits training noise."
UNEVEN = "In some runs the methods were scored on different numbers of rows, which can favour one."
_RESAMPLES, _FEWEST_RESAMPLES, _BUDGET = 100, 20, 30_000_000


@dataclass(frozen=True, eq=False)
class ScoredRun:
    evaluation: Evaluation
    cases: np.ndarray | None
    """A number for the id of each of its rows."""

    def has_the_rows_of(self, other: "ScoredRun") -> bool:
        """By their ids; or else by their truth, unless that is sorted and so the same for any rows."""
        ours, theirs = self.evaluation.predictions, other.evaluation.predictions
        if self.cases is not None and other.cases is not None:
            return np.array_equal(self.cases, other.cases)
        if np.array_equal(ours.rows, theirs.rows):
            return True
        return np.array_equal(ours.truth, theirs.truth) and is_shuffled(ours, np.arange(len(ours)))

    @property
    def things(self) -> np.ndarray:
        """What a resample draws: the rows' units, or else their ids."""
        things = self.cases if (unit := self.evaluation.predictions.unit) is None else unit
        assert things is not None
        return things


@dataclass(frozen=True, eq=False)
class RunDesign:
    runs: Mapping[tuple[str, str], ScoredRun]
    """By method and run."""
    folds: int
    _draws: dict[tuple[ScoredRun, Metric], np.ndarray] = field(default_factory=dict)

    @cached_property
    def kind(self) -> str:
        by_method: dict[str, list[ScoredRun]] = {}
        for (method, _), run in self.runs.items():
            by_method.setdefault(method, []).append(run)
        if all(all(map(first.has_the_rows_of, others)) for first, *others in by_method.values()):
            return SHARED
        cases = [[each.cases for each in own if each.cases is not None] for own in by_method.values()]
        if not all(cases):
            return FOLDS if self.folds > 1 else UNKNOWN_SPLIT
        # Where only a few rows are missing here and there, it is one test set still.
        spread = max(len(np.unique(np.concatenate(own))) / statistics.median(map(len, own)) for own in cases)
        return BY_ID if spread > 1.02 else SHARED

    @cached_property
    def uneven(self) -> bool:
        """Whether, in some run, one method was scored on more rows than another."""
        sizes = {(name, run.evaluation.predictions.size) for (_, name), run in self.runs.items()}
        return len(sizes) > len(dict(sizes))

    @cached_property
    def _resamples(self) -> np.ndarray:
        """How often each id or unit is drawn, with a line for each resample."""
        affordable = _BUDGET // sum(len(each.things) for each in self.runs.values())
        size = max(each.things.max() for each in self.runs.values()) + 1
        shape = (max(min(_RESAMPLES, affordable), _FEWEST_RESAMPLES), size)
        return np.random.default_rng(0).poisson(1, shape).astype(np.uint8)

    def _resampled(self, run: ScoredRun, metric: Metric) -> np.ndarray:
        if (run, metric) not in self._draws:
            source, weights = (
                evidence_for(run.evaluation, metric).source(),
                run.evaluation.predictions.sample_weight,
            )
            summarise, read = source.summariser(*source.columns), metric.reads[source.kind]
            masses = (times[run.things] * (1.0 if weights is None else weights) for times in self._resamples)
            self._draws[run, metric] = np.array(
                [read(summarise(mass)) if mass.any() else math.nan for mass in masses]
            )
        return self._draws[run, metric]

    def test(
        self, metric: Metric, a: Mapping[str, ScoredRun], b: Mapping[str, ScoredRun]
    ) -> tuple[Difference, str]:
        """One method's runs minus another's, and the words for how. Signed errors go by their size."""
        common = [name for name in a if name in b]
        paired = len(common) > 1 or len(a) == len(b) == len(common)
        sides = [[own[name] for name in (common if paired else own)] for own in (a, b)]
        plain = np.abs if metric.direction == "zero" else np.positive
        ours, theirs = (plain([run.evaluation.value(metric.key) for run in side]) for side in sides)
        series = [(ours - theirs).tolist()] if paired else [ours.tolist(), theirs.tolist()]
        if self.kind == BY_ID:
            x, y = (np.mean([plain(self._resampled(run, metric)) for run in side], axis=0) for side in sides)
            test = resampled_t_test(series, x - y)
        else:
            test = corrected_t_test(series, {SHARED: 0, FOLDS: 1 / max(self.folds - 1, 1)}.get(self.kind, 1))
        first, second = sides[0][0], sides[1][0]
        if test.interval or metric.direction == "zero" or not first.has_the_rows_of(second):
            return test, self.kind if test.interval else ""
        sources = (evidence_for(each.evaluation, metric).source() for each in (first, second))
        sampling = replace(sampling_of(first.evaluation.predictions), effort=0.3)
        return metric_differences(next(sources), next(sources), [metric], sampling)[metric.key], ON_ROWS
